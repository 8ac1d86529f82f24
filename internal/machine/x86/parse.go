// Package x86 describes x86-64 instructions for the machine model. What they
// read and write comes from the instruction table in package isa.
package x86

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
)

// ParseATT describes the next instruction of a loop, given in AT&T syntax.
func (d *Describer) ParseATT(text string) (machine.Instruction, error) {
	return d.parse(isa.Parse, text)
}

// ParseIntel describes the next instruction of a loop, given in Intel syntax.
func (d *Describer) ParseIntel(text string) (machine.Instruction, error) {
	return d.parse(isa.ParseIntel, withoutStringOperands(text))
}

func (d *Describer) parse(parser func(string, func(string) int32) (isa.Inst, error), text string) (machine.Instruction, error) {
	inst, err := parser(untimed.Replace(withoutBitField(withNamedTarget(withoutHints(text)))), func(name string) int32 { return int32(machine.SymbolNamed(name)) })
	if failure, ok := errors.AsType[*isa.ParseError](err); ok {
		return machine.Instruction{}, failure.Reason
	}
	return d.Describe(&inst), nil
}

// untimed drops segments and relocations that the assembler lacks and that take no time.
var untimed = strings.NewReplacer("%cs:", "", "%ds:", "", "%es:", "", "%ss:", "",
	"@tlsld", "", "@TLSLD", "", "@dtpoff", "", "@DTPOFF", "", "@TLVP", "", "@SECREL32", "", "@GOTOFF", "")

// hints are the prefixes that only pad, guard or choose an encoding.
var hints = []string{"notrack", "bnd", "data16", "rex64", "cs", "ds", "{vex}", "{vex3}", "{evex}"}

func withoutHints(text string) string {
	for {
		end := strings.IndexAny(text, " \t")
		if end < 0 || !slices.Contains(hints, text[:end]) {
			return text
		}
		text = strings.TrimSpace(text[end:])
	}
}

// withNamedTarget gives a label to a branch that a disassembler wrote with an address.
func withNamedTarget(text string) string {
	words := strings.Fields(text)
	if len(words) < 2 || FlowOf(words[0]) == machine.Next || FlowOf(words[0]) == machine.Leave {
		return text
	}
	if _, err := strconv.ParseUint(strings.TrimPrefix(words[1], "0x"), 16, 64); err == nil {
		return words[0] + " target"
	}
	return text
}

// withoutBitField respells extrq and insertq with two immediates, which the
// instruction table cannot hold, as the forms that take them from a register.
func withoutBitField(text string) string {
	if !strings.HasPrefix(text, "extrq") && !strings.HasPrefix(text, "insertq") {
		return text
	}
	words := strings.Fields(strings.ReplaceAll(text, ",", " "))
	registers := slices.DeleteFunc(words[1:], func(word string) bool { return !strings.Contains(word, "xmm") })
	if len(registers) == 1 {
		registers = append(registers, registers[0])
	}
	return words[0] + " " + strings.Join(registers, ",")
}

// withoutStringOperands respells a string instruction whose operands only tell its size.
func withoutStringOperands(text string) string {
	if !strings.Contains(text, "es:") {
		return text
	}
	words := strings.Fields(strings.ToLower(text))
	at, sized := slices.IndexFunc(words, isStringMnemonic), slices.Index(words, "ptr")
	if at < 0 || sized <= at {
		return text
	}
	size := words[sized-1][strings.LastIndexByte(words[sized-1], ',')+1:] + " "
	return strings.Join(append(words[:at], words[at][:4]+size[:1]), " ")
}

func isStringMnemonic(word string) bool {
	return len(word) >= 4 && len(word) <= 5 && slices.Contains([]string{"movs", "stos", "lods", "cmps", "scas"}, word[:4])
}

// FlowOf tells where control goes after a lower-case mnemonic, in either syntax.
func FlowOf(mnemonic string) machine.Flow {
	switch mnemonic {
	case "jmp", "jmpq":
		return machine.Jump
	case "call", "callq":
		return machine.Call
	case "ret", "retq", "ud2", "hlt":
		return machine.Leave
	}
	if strings.HasPrefix(mnemonic, "j") || strings.HasPrefix(mnemonic, "loop") {
		return machine.Branch
	}
	return machine.Next
}

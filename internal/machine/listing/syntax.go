package listing

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/aarch64"
	"github.com/whet-compiler/whet/internal/machine/x86"
)

// Syntax is a way of writing instructions.
type Syntax uint8

// The syntaxes. Text that names no register that whet knows is Undecided.
const (
	Undecided Syntax = iota
	ATT
	Intel
	AArch64
	// Foreign is for an architecture that whet has no model of.
	Foreign
)

// Architecture returns the instruction set that the syntax is for, or "".
func (s Syntax) Architecture() machine.Architecture {
	return [...]machine.Architecture{ATT: machine.X86, Intel: machine.X86, AArch64: machine.AArch64, Foreign: ""}[s]
}

func (s Syntax) flowOf(mnemonic string) machine.Flow {
	if s == AArch64 {
		return aarch64.FlowOf(mnemonic)
	}
	return x86.FlowOf(mnemonic)
}

// detectSyntax lets the lines vote by the registers that they name.
func (l *Listing) detectSyntax(spans ...Span) Syntax {
	const enough = 40
	var votes [Foreign + 1]int
	for _, span := range spans {
		for _, line := range l.lines[span.First-1 : span.Last] {
			if vote := syntaxOf(line); vote != Undecided {
				if votes[vote]++; votes[vote] == enough {
					return vote
				}
			}
		}
	}
	// RISC-V shares s0 and the like with AArch64, and 32-bit Arm shares r8 with x86.
	if votes[Foreign] > votes[ATT]+votes[Intel]+votes[AArch64] {
		return Foreign
	}
	return Syntax(slices.Index(votes[:], slices.Max(votes[:])))
}

func syntaxOf(line string) Syntax {
	if end := strings.IndexAny(line, "#;/\""); end >= 0 {
		line = line[:end]
	}
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return r <= ' ' || strings.ContainsRune(",()[]{}+-*", r) })
	if len(words) < 2 || words[0][0] == '.' && !strings.HasSuffix(words[0], ":") {
		return Undecided
	}
	for _, word := range words[1:] {
		name, hasPercent := strings.CutPrefix(word, "%")
		switch _, isX86 := isa.ParseRegister(name); {
		case word == "sp":
		case isX86 && hasPercent:
			return ATT
		case isX86 || word == "ptr":
			return Intel
		case aarch64.IsRegister(word):
			return AArch64
		case isForeignRegister(name):
			return Foreign
		}
	}
	return Undecided
}

// isForeignRegister knows the commonest registers of RISC-V, MIPS, POWER and 32-bit Arm.
func isForeignRegister(word string) bool {
	file := strings.TrimRight(word, "0123456789")
	return len(file) < len(word) && slices.Contains([]string{"a", "t", "r", "f", "fa", "ft", "$a", "$t", "$f"}, file)
}

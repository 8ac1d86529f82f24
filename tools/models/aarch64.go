package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/aarch64"
)

// aarch64Samples finds the forms of AArch64 by disassembling. The low ten bits of
// an instruction are nearly always two registers, so it first tries every value of
// the others, and then varies the registers of each find to bring out the aliases.
func (l llvm) aarch64Samples() ([]sample, error) {
	const nop = 0xd503201f
	words := []uint32{nop}
	for high := range uint32(1 << 22) {
		if group := high >> 15 & 0xf; group == 2 || group > 3 { // the others are SME or unallocated
			words = append(words, high<<10)
		}
	}
	found := finds{index: map[machine.Form]int{}}
	if err := l.disassemble(words, found.add); err != nil {
		return nil, err
	}
	words = nil
	for _, word := range found.words {
		for _, third := range []uint32{word >> 16 & 31, 1, 4, 31} {
			for _, second := range []uint32{1, 4, 16, 30, 31} {
				for _, first := range []uint32{2, 8, 16, 24, 31} {
					words = append(words, word&^(31<<16|1023)|third<<16|second<<5|first)
				}
			}
		}
	}
	err := l.disassemble(words, found.add)
	return found.samples, err
}

// finds keeps for each form the instruction with the most distinct registers, which is no idiom.
type finds struct {
	index   map[machine.Form]int
	samples []sample
	words   []uint32
	scores  []int
}

var branchTarget = regexp.MustCompile(`0x[0-9a-f]+ <.*`)

func (f *finds) add(word uint32, text string) {
	if text, _, _ = strings.Cut(text, "//"); strings.Contains(text, "<") {
		text = branchTarget.ReplaceAllString(text, "target")
	}
	form, updatesBase, err := aarch64.FormOf(text)
	if err != nil || updatesBase || strings.Contains(text, separator) {
		return
	}
	at, seen := f.index[form]
	if !seen {
		at, f.index[form] = len(f.samples), len(f.samples)
		f.samples, f.words, f.scores = append(f.samples, sample{}), append(f.words, word), append(f.scores, -1)
	}
	// The first round has only register 0 in its low bits, so its first find will do.
	if !seen || word&1023 != 0 {
		if score := distinctRegisters(text); score > f.scores[at] {
			f.samples[at], f.scores[at] = sample{form: form, text: strings.Clone(text)}, score
		}
	}
}

var registerNumber = regexp.MustCompile(`\b[xwbhsdqvzp](\d+)\b`)

func distinctRegisters(text string) int {
	var numbers []string
	for _, match := range registerNumber.FindAllStringSubmatch(text, -1) {
		numbers = append(numbers, match[1])
	}
	slices.Sort(numbers)
	return len(slices.Compact(numbers))
}

// features covers the instructions of every AArch64 processor that has a model.
const features = "+v9a,+sve2,+sve-bitperm,+aes,+sha2,+sha3,+sm4,+bf16,+i8mm,+fp16fml,+dotprod"

// disassemble calls visit for each word that is an instruction.
func (l llvm) disassemble(words []uint32, visit func(word uint32, text string)) error {
	directory, err := os.MkdirTemp("", "whet-models-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(directory) }()
	code, err := binary.Append(nil, binary.LittleEndian, words)
	if err != nil {
		return err
	}
	raw, object := filepath.Join(directory, "words"), filepath.Join(directory, "words.o")
	if err := os.WriteFile(raw, code, 0o600); err != nil {
		return err
	}
	if _, err := l.run("llvm-objcopy", "", "-I", "binary", "-O", "elf64-littleaarch64", "--rename-section=.data=.text,code", raw, object); err != nil {
		return err
	}
	listing, err := l.run("llvm-objdump", "", "-dz", "--no-leading-addr", "--no-show-raw-insn", "--no-print-imm-hex", "--mcpu=generic", "--mattr="+features, object)
	if err != nil {
		return err
	}
	next := 0
	for line := range strings.Lines(listing) {
		if indent, text, ok := strings.Cut(line, "\t"); ok && strings.TrimSpace(indent) == "" && next < len(words) {
			if !strings.HasPrefix(text, "<unknown>") {
				visit(words[next], strings.TrimSpace(text))
			}
			next++
		}
	}
	if next != len(words) {
		return fmt.Errorf("llvm-objdump listed %d of %d words", next, len(words))
	}
	return nil
}

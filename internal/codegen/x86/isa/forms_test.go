package isa

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// oneSymbol calls every symbol "target".
type oneSymbol struct{}

func (oneSymbol) AppendSymbol(text []byte, _ int32) []byte { return append(text, "target"...) }
func (oneSymbol) AppendLabel(text []byte, _ int32) []byte  { return append(text, ".L"...) }

func firstSymbol(string) int32 { return 0 }

func printed(inst *Inst) string { return string(Lookup(inst).Print(nil, inst, oneSymbol{})) }

// everyForm returns samples for which Lookup chooses each form in the table.
func everyForm(t *testing.T) []Inst {
	const perForm = 24
	s := sampler{rand.New(rand.NewPCG(1, 2))}
	var insts []Inst
	for i := range forms {
		found := 0
		for tries := 0; found < perForm && tries < 100*perForm; tries++ {
			if inst := s.sample(&forms[i]); Lookup(&inst) == &forms[i] {
				insts = append(insts, inst)
				found++
			}
		}
		if found == 0 {
			t.Errorf("Lookup never chooses form %d, of %v", i, forms[i].Op)
		}
	}
	return insts
}

// slotSize exceeds the longest instruction, so one mismatch shifts no other.
const slotSize = 16

// assembleWithGNU returns the code for the lines, each in a slot padded with 0xcc.
func assembleWithGNU(t *testing.T, lines []string) []byte {
	t.Helper()
	var source bytes.Buffer
	for _, line := range lines {
		fmt.Fprintf(&source, "%s; .balign %d, 0xcc\n", line, slotSize)
	}
	path := filepath.Join(t.TempDir(), "forms.o")
	as := exec.Command("as", "--64", "-o", path)
	as.Stdin = &source
	if out, err := as.CombinedOutput(); err != nil {
		t.Fatalf("as: %v\n%s", err, out)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func compareWithGNU(t *testing.T, lines []string, insts []Inst) {
	t.Helper()
	code := assembleWithGNU(t, lines)
	reported := map[*Form]bool{}
	for i := range insts {
		f := Lookup(&insts[i])
		got, _ := f.Encode(nil, &insts[i])
		got = append(got, bytes.Repeat([]byte{0xcc}, slotSize-len(got))...)
		if want := code[i*slotSize:][:slotSize]; !bytes.Equal(got, want) && !reported[f] {
			reported[f] = true
			t.Errorf("%s: got %x, GNU as gives %x", lines[i], got, want)
		}
	}
}

// extensionNames are GNU as's names, in the order of the Extension constants.
const extensionNames = "sse4.2 popcnt lzcnt movbe bmi bmi2 avx avx2 fma f16c avx512f avx512vl avx512bw avx512dq avx512cd " +
	"avx512vbmi avx512_vbmi2 avx512_vnni avx512ifma avx512_bitalg avx512_vpopcntdq adx aes pclmul rdrnd rdseed clflushopt clwb " +
	"gfni avx512_bf16 sse4a avx512_fp16"

// allowOnly returns directives after which GNU as refuses other extensions. Every
// processor at x86-64-v3 has the few that are always allowed.
func allowOnly(needs Extension) string {
	text := ".arch nocona; .arch .xsave; .arch .rdtscp; .arch .prfchw; .arch .ibt; "
	for i, name := range strings.Fields(extensionNames) {
		if needs>>i&1 != 0 {
			text += ".arch ." + name + "; "
		}
	}
	return text
}

func TestEveryFormEncodesAsGNUAsDoes(t *testing.T) {
	insts := everyForm(t)
	lines := make([]string, len(insts))
	for i := range insts {
		lines[i] = allowOnly(Lookup(&insts[i]).Needs) + printed(&insts[i])
	}
	compareWithGNU(t, lines, insts)
}

func TestEveryFormParsesBack(t *testing.T) {
	reported := map[Op]bool{}
	for _, inst := range everyForm(t) {
		text := printed(&inst)
		if got, err := Parse(text, firstSymbol); got != inst && !reported[inst.Op] {
			reported[inst.Op] = true
			t.Errorf("%s: parsed as %+v (%v), want %+v", text, got, err, inst)
		}
	}
}

package x86_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// The oracle is the set of macros that clang defines for each name that it knows.
func TestCPUsAgreeWithClang(t *testing.T) {
	for _, name := range []string{
		"x86-64-v2", "x86-64-v3", "x86-64-v4", "ivybridge", "haswell", "skylake", "skylake-avx512", "cooperlake", "cannonlake",
		"tigerlake", "alderlake", "sapphirerapids", "sierraforest", "tremont", "knl", "bdver3", "bdver4", "znver1", "znver3", "znver4",
	} {
		macros, err := exec.Command("clang-19", "-march="+name, "-dM", "-E", "-x", "c", "/dev/null").Output()
		if err != nil {
			t.Fatal(name, err)
		}
		has := func(features ...string) bool {
			return !slices.ContainsFunc(features, func(f string) bool { return !strings.Contains(string(macros), " __"+f+"__ ") })
		}
		cpu, err := x86.LookupCPU(name)
		switch {
		case !has("AVX2", "FMA", "F16C", "BMI", "BMI2", "LZCNT", "MOVBE"):
			if err == nil || !strings.Contains(err.Error(), "older than x86-64-v3") {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
		case err != nil:
			t.Error(err)
		case cpu.AVX512 != has("AVX512F", "AVX512VL", "AVX512BW", "AVX512DQ", "AVX512CD") || cpu.VBMI != has("AVX512VBMI"):
			t.Errorf("%+v does not have the features that clang gives it", cpu)
		}
	}
	if _, err := x86.LookupCPU("zen"); err == nil || !strings.Contains(err.Error(), "znver3") {
		t.Errorf("an unknown name gives %v, without the known ones", err)
	}
}

// The vectorizer counts on these proportions.
func TestCosts(t *testing.T) {
	narrow, wide := &x86.CPU{}, &x86.CPU{AVX512: true}
	cost := func(machine target.Target, op ir.Op, t ir.Type) int { return machine.Cost(op, t, t) }
	if got, want := cost(narrow, ir.OpFAdd, ir.F64.Vector(16)), 4*cost(narrow, ir.OpFAdd, ir.F64.Vector(4)); got != want {
		t.Errorf("four registers cost %d, want %d", got, want)
	}
	if got, scalars := cost(narrow, ir.OpSDiv, ir.I32.Vector(8)), 8*cost(narrow, ir.OpSDiv, ir.I32); got <= scalars {
		t.Errorf("dividing lane by lane costs %d, no more than the %d of the scalars", got, scalars)
	}
	if with, without := cost(wide, ir.OpSMax, ir.I64.Vector(4)), cost(narrow, ir.OpSMax, ir.I64.Vector(4)); with >= without {
		t.Errorf("an instruction costs %d, and its emulation %d", with, without)
	}
}

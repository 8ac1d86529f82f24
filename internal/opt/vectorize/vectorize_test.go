package vectorize_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/codegen"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/exectest"
	"github.com/whet-compiler/whet/internal/filetest"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/llvm"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

func TestFiles(t *testing.T) { filetest.Each(t, filetest.Passes) }

// eagerCPU makes vector operations free, so that every legal loop is vectorized.
type eagerCPU struct{ *x86.CPU }

func (c eagerCPU) Model() target.Model { return eagerModel{c.CPU.Model()} }

type eagerModel struct{ target.Model }

func (m eagerModel) TimingOf(v *ir.Value) target.Timing {
	for _, arg := range v.Args() {
		if v.Type.IsVector() || arg.Type.IsVector() {
			return target.Timing{}
		}
	}
	// Without latencies no chain sets the pace.
	timing := m.Model.TimingOf(v)
	timing.Latency = 0
	timing.Work.Add(&timing.Work, 9)
	return timing
}

// wideCPU asks for vectors of 512 bits, which the legalizer splits so that they run anywhere.
type wideCPU struct{ *x86.CPU }

func (wideCPU) VectorBits() int { return 512 }

// The oracle is the system's C compiler, on the same source.
func TestKernels(t *testing.T) {
	dir := t.TempDir()
	source := exectest.Output(t, "clang-19", "-O2", "-Xclang", "-disable-llvm-passes", "-ffp-contract=off", "-S", "-emit-llvm", "-o", "-", "testdata/kernels.c")
	driver := filepath.Join(dir, "driver.o")
	exectest.Output(t, "cc", "-w", "-fwrapv", "-c", "testdata/driver.c", "-o", driver)
	cpu, err := x86.LookupCPU("x86-64-v3")
	must(t, err)
	for name, machine := range map[string]target.Target{"avx2": cpu, "eager": eagerCPU{cpu}, "wide": wideCPU{cpu}} {
		t.Run(name, func(t *testing.T) {
			m, err := llvm.Read("kernels.ll", source, llvm.Options{})
			must(t, err)
			remarks, err := opt.Run(m, opt.Options{Target: machine, Optimize: true, Verify: true, Remarks: true})
			must(t, err)
			if name == "avx2" {
				checkOutcomes(t, remarks)
			}
			object, err := codegen.Compile(m, codegen.Options{CPU: cpu, Optimize: true, Verify: true})
			must(t, err)
			program := filepath.Join(dir, name)
			must(t, os.WriteFile(program+".o", object, 0o644))
			exectest.Output(t, "cc", driver, program+".o", "-lm", "-o", program)
			if differences := exectest.Output(t, program); differences != "" {
				t.Error(differences)
			}
		})
	}
}

func checkOutcomes(t *testing.T, remarks []pass.Remark) {
	kernels, err := os.ReadFile("testdata/kernels.c")
	must(t, err)
	for _, match := range regexp.MustCompile(`\((vector|scalar), (\w+),`).FindAllSubmatch(kernels, -1) {
		outcome, name := string(match[1]), string(match[2])
		i := slices.IndexFunc(remarks, func(r pass.Remark) bool { return r.Function == name && r.Pass == "vectorize" })
		switch {
		case i < 0:
			t.Errorf("%s has no remark", name)
		case remarks[i].Applied != (outcome == "vector"):
			t.Errorf("%s should be %s code: %s", name, outcome, remarks[i].Message)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

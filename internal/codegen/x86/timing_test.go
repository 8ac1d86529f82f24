package x86

import (
	"testing"

	"github.com/whet-compiler/whet/internal/ir"
)

func TestEveryProcessorPricesEveryStep(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range CPUNames()[1:] {
		cpu, err := LookupCPU(name)
		if err != nil {
			t.Fatal(err)
		}
		if tuned := cpu.tunedAs().Name; !seen[tuned] {
			seen[tuned] = true
			cpu.Model()
			for s := intAdd; s < numSteps; s++ {
				for size, timing := range cpu.model.steps[s] {
					if timing.Work.Dispatch() == 0 {
						t.Errorf("%s has no price for %q in %c registers", tuned, stepExamples[s], registerNames[size])
					}
				}
			}
		}
	}
}

// The figures are those of AMD's and Intel's optimization guides.
func TestTimings(t *testing.T) {
	for _, c := range []struct {
		cpu     string
		op      ir.Op
		t       ir.Type
		latency int
		cycles  float32
	}{
		{"znver3", ir.OpAdd, ir.I64, 1, 0.25},
		{"znver3", ir.OpMul, ir.I64, 3, 1},
		{"znver3", ir.OpFAdd, ir.F64, 3, 0.5},
		{"znver3", ir.OpFMul, ir.F64.Vector(16), 3, 2},
		{"znver3", ir.OpFDiv, ir.F64.Vector(4), 13, 4.5},
		{"znver3", ir.OpLoad, ir.F32.Vector(8), 7, 0.5},
		{"skylake", ir.OpFAdd, ir.F32.Vector(8), 4, 0.5},
		{"haswell", ir.OpFAdd, ir.F32.Vector(8), 3, 1},
		{"haswell", ir.OpMul, ir.I32.Vector(8), 10, 2},
	} {
		got := (&CPU{Name: c.cpu}).Model().Timing(c.op, c.t, c.t)
		if got.Latency != c.latency || got.Work.Cycles() != c.cycles {
			t.Errorf("%s %s on %s takes %d cycles, one each %v; want %d and %v", c.op, c.t, c.cpu, got.Latency, got.Work.Cycles(), c.latency, c.cycles)
		}
	}
}

func BenchmarkModel(b *testing.B) {
	for b.Loop() {
		(&CPU{Name: "native"}).Model()
	}
}

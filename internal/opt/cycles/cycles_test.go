package cycles_test

import (
	"testing"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/opt/cycles"
)

// On a Zen 3 an addition or a multiplication takes 3 cycles, and a division starts every 4.5.
func TestBounds(t *testing.T) {
	for body, want := range map[string]float32{
		"%x1: f64 = fadd %x, %k\n %y1: f64 = fadd %y, %k":                         3,
		"%p: f64 = fmul %x, %k\n %x1: f64 = fadd %p, %k\n %y1: f64 = fadd %y, %k": 6,
		// The chain goes through both phis, and so around the loop twice.
		"%p: f64 = fmul %y, %k\n %x1: f64 = fadd %p, %k\n %y1: f64 = fadd %x, %k":                       4.5,
		"%p: f64 = fdiv %k, 3\n %q: f64 = fdiv %k, 7\n %x1: f64 = fadd %x, %p\n %y1: f64 = fadd %y, %q": 9,
	} {
		m, err := irtext.Parse("loop.wir", "func @f(%k: f64, %again: i1) {\nentry:\n jump loop\nloop:\n"+
			" %x: f64 = phi entry: 0, loop: %x1\n %y: f64 = phi entry: 0, loop: %y1\n "+body+"\n branch %again, loop, done\ndone:\n return\n}\n")
		if err != nil {
			t.Fatal(err)
		}
		f := m.Symbols()[0].Func
		var e cycles.Estimator
		e.Start((&x86.CPU{Name: "znver3"}).Model())
		e.AddLoop(analysis.Loops(f).Loops[0], analysis.Dominators(f))
		if got := e.Predict(); got.Cycles() != want {
			t.Errorf("%s\ntakes %v cycles, want %v", body, got.Cycles(), want)
		}
	}
}

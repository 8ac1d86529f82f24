package ir_test

import (
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
)

// addLadder adds a function whose rungs all leave to one block, with as many instructions removed as kept.
func addLadder(m *ir.Module, name string, rungs int) *ir.Func {
	number := []ir.Param{{Type: ir.I64}}
	f := m.NewFunc(m.NewSymbol(name), &ir.Signature{Params: number, Results: number})
	at, exit := f.StartBody(), f.NewBlock()
	x, result := f.Params[0], exit.NewPhi(ir.I64)
	for i := range int64(rungs) {
		b, next := ir.AtEnd(at), f.NewBlock()
		b.Binary(ir.OpMul, x, x).Remove()
		f.NewValue(ir.OpXor, ir.I64, x, x) // never placed
		x = b.Binary(ir.OpAdd, x, f.Const(ir.I64, i+1))
		b.Branch(b.Compare(ir.EQ, x, f.Params[0]), exit, next)
		result.AddArg(x)
		at = next
	}
	f.SetValueName(x, "last")
	ir.AtEnd(at).Emit(ir.OpReturn, ir.Void, x)
	ir.AtEnd(exit).Emit(ir.OpReturn, ir.Void, result)
	return f
}

func TestCompactKeepsFunctionsWhileOthersReuseTheirMemory(t *testing.T) {
	m, pool := ir.NewModule("ladders"), new(ir.Pool)
	for i, rungs := range []int{700, 1, 300, 20, 700} {
		addLadder(m, string(rune('a'+i)), rungs)
	}
	want := irtext.Module(m)
	for _, f := range slices.Concat(m.Funcs(), m.Funcs()) {
		f.Borrow(pool)
		f.Compact(pool)
	}
	if got := irtext.Module(m); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, f := range m.Funcs() {
		if err := verify.Func(f); err != nil {
			t.Error(err)
		}
		live := len(f.Params) + len(f.Constants()) + len(slices.Collect(f.Values()))
		if f.NumValues() != live {
			t.Errorf("%s has %d IDs for %d values", f.Name(), f.NumValues(), live)
		}
	}
}

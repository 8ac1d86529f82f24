package ssa

import (
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/ir"
)

func newFunc() *ir.Func {
	m := ir.NewModule("test")
	f := m.NewFunc(m.NewSymbol("f"), ir.NewSignature(ir.Void, ir.I1, ir.I32))
	f.StartBody()
	return f
}

func randomGraph(random *rand.Rand) *ir.Func {
	f := newFunc()
	for range 1 + random.IntN(12) {
		f.NewBlock()
	}
	pick := func() *ir.Block { return f.Blocks[1+random.IntN(len(f.Blocks)-1)] }
	for _, b := range f.Blocks {
		ir.AtEnd(b).Branch(f.Params[0], pick(), pick())
	}
	f.RemoveUnreachable()
	return f
}

// The oracle is a walk through the graph that keeps the variable and runs the phis.
func TestUpdaterAgreesWithRandomWalks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var u Updater
	for round := range 2000 {
		f := randomGraph(random)
		u.Start(f, ir.I32)
		definitions := map[*ir.Block]*ir.Value{}
		for _, b := range f.Blocks {
			if random.IntN(4) == 0 {
				definitions[b] = f.Const(ir.I32, int64(b.ID))
				u.Define(b, definitions[b])
			}
		}
		for _, i := range random.Perm(len(f.Blocks)) {
			u.AtStart(f.Blocks[i])
		}
		held := map[*ir.Value]*ir.Value{}
		read := func(v *ir.Value) *ir.Value {
			if v.Op == ir.OpPhi {
				return held[v]
			}
			return v
		}
		want := f.Undef(ir.I32)
		for b, step := f.Entry(), 0; step < 50; step++ {
			if read(u.AtStart(b)) != want {
				t.Fatalf("round %d: wrong value at step %d", round, step)
			}
			if v := definitions[b]; v != nil {
				want = v
			}
			e := b.Succs[random.IntN(2)]
			b = e.Block
			for phi := range b.Phis() {
				held[phi] = read(phi.Arg(e.Index))
			}
		}
		for _, phi := range u.Phis() {
			if TrivialPhiValue(phi) != nil {
				t.Fatalf("round %d: a trivial phi is left", round)
			}
		}
	}
}

func TestRemoveIfDeadKeepsEffectsAndSharedValues(t *testing.T) {
	f := newFunc()
	b := ir.AtEnd(f.Entry())
	shared := b.Neg(f.Params[1])
	chain := shared
	for range 1000 {
		chain = b.Binary(ir.OpAdd, chain, chain)
	}
	store := b.Store(b.Alloca(4, 4), shared, 4)
	b.Return()
	if RemoveIfDead(store) || !RemoveIfDead(chain) || shared.Next() != store {
		t.Fatal("the chain alone should go")
	}
}

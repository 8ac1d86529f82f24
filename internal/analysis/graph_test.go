package analysis_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
)

// randomGraph may have unreachable blocks, repeated edges and irreducible cycles.
func randomGraph(seed uint64) *ir.Func {
	random := rand.New(rand.NewPCG(seed, 1))
	m := ir.NewModule("graph")
	f := m.NewFunc(m.NewSymbol("f"), ir.NewSignature(ir.Void, ir.I1))
	f.StartBody()
	for range 1 + random.IntN(14) {
		f.NewBlock()
	}
	pick := func() *ir.Block { return f.Blocks[1+random.IntN(len(f.Blocks)-1)] }
	for _, b := range f.Blocks {
		switch random.IntN(8) {
		case 0:
			ir.AtEnd(b).Return()
		case 1, 2:
			ir.AtEnd(b).Jump(pick())
		default:
			ir.AtEnd(b).Branch(f.Params[0], pick(), pick())
		}
	}
	return f
}

func reaches(from, to, avoiding *ir.Block) bool {
	seen := []*ir.Block{from}
	for i := 0; i < len(seen) && from != avoiding; i++ {
		if seen[i] == to {
			return true
		}
		for _, e := range seen[i].Succs {
			if e.Block != avoiding && !slices.Contains(seen, e.Block) {
				seen = append(seen, e.Block)
			}
		}
	}
	return false
}

func dominates(a, b *ir.Block) bool {
	return reaches(b.Func.Entry(), b, nil) && !reaches(b.Func.Entry(), b, a)
}

func TestDominanceMatchesItsDefinition(t *testing.T) {
	for seed := range uint64(400) {
		f := randomGraph(seed)
		dom := analysis.Dominators(f)
		for _, a := range f.Blocks {
			for _, b := range f.Blocks {
				if dom.Dominates(a, b) != dominates(a, b) {
					t.Fatalf("seed %d, b%d and b%d:\n%s", seed, a.ID, b.ID, irtext.Func(f))
				}
			}
		}
	}
}

func TestLoopsMatchTheirDefinition(t *testing.T) {
	for seed := range uint64(400) {
		f := randomGraph(seed)
		nest := analysis.Loops(f)
		for _, header := range nest.Order {
			for _, b := range nest.Order {
				want := slices.ContainsFunc(header.Preds, func(e ir.Edge) bool {
					return dominates(header, e.Block) && (b == header || reaches(b, e.Block, header))
				})
				loop := nest.Of(header)
				if !nest.IsHeader(header) && want || nest.IsHeader(header) && (loop.Contains(b) != want || slices.Contains(loop.Blocks, b) != want) {
					t.Fatalf("seed %d, header b%d and b%d:\n%s", seed, header.ID, b.ID, irtext.Func(f))
				}
			}
			for _, e := range header.Preds {
				if !nest.Irreducible && dominates(f.Entry(), e.Block) && (nest.Place(e.Block) >= nest.Place(header)) != dominates(header, e.Block) {
					t.Fatalf("seed %d: the order is wrong at b%d:\n%s", seed, header.ID, irtext.Func(f))
				}
			}
		}
	}
}

func TestResultsFollowEdits(t *testing.T) {
	f := randomGraph(3)
	before := analysis.Dominators(f)
	middle := f.Entry().SplitEdge(0)
	if before.Contains(middle) || analysis.Dominators(f).Parent(middle) != f.Entry() {
		t.Error("only a tree made after the edit should know the new block")
	}
}

func TestProfile(t *testing.T) {
	m, err := irtext.Parse("profile", `
func @f(%c: i1) {
entry:
  branch %c, fail, outer
fail:
  trap
outer:
  jump inner
inner:
  branch unlikely %c, slow, latch
slow:
  jump latch
latch:
  branch %c, inner, next
next:
  branch %c, outer, done
done:
  return
}`)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Funcs()[0]
	profile := analysis.EstimateProfile(f)
	bounds := map[string][2]float32{"fail": {0, 0.001}, "outer": {8, 64}, "inner": {64, 4096}, "slow": {0, 16}, "done": {0.99, 1.01}}
	for _, b := range f.Blocks {
		if bound, ok := bounds[b.Name]; ok && (profile.Frequency(b) < bound[0] || profile.Frequency(b) > bound[1]) {
			t.Errorf("%s has frequency %g, want within %v", b.Name, profile.Frequency(b), bound)
		}
		if rare := b.Name == "fail" || b.Name == "slow"; profile.IsRare(b) != rare {
			t.Errorf("%s: rare is not %v", b.Name, rare)
		}
	}
}

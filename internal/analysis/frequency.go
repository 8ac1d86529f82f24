package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Profile is an estimate of how often blocks and edges run, from the branch
// heuristics of Ball and Larus, propagated as by Wu and Larus.
type Profile struct {
	frequency []float32
	common    []bool
	// The probabilities of a block's edges start at probability[firstEdge[ID]].
	firstEdge   []int32
	probability []float32
}

// Frequency returns how often b runs for each call of its function.
func (p *Profile) Frequency(b *ir.Block) float32 { return p.frequency[b.ID] }

// Probability returns the share of b's runs that leave by edge i.
func (p *Profile) Probability(b *ir.Block, i int) float32 { return p.edges(b)[i] }

// IsRare reports whether every way to b has an edge that is unlikely or leads to an error.
func (p *Profile) IsRare(b *ir.Block) bool { return !p.common[b.ID] }

func (p *Profile) edges(b *ir.Block) []float32 {
	return p.probability[p.firstEdge[b.ID]:][:len(b.Succs)]
}

// The weights of edges, where an ordinary one has 1.
const (
	coldWeight     = 1.0 / 4096
	unlikelyWeight = 1.0 / 256
	exitWeight     = 1.0 / 24
	equalWeight    = 0.6

	maxIterations = 64
	maxHeight     = 12
	maxFrequency  = 1e30
	minFrequency  = 1e-20
)

// EstimateProfile depends on instructions as well as edges, so it is not cached.
func EstimateProfile(f *ir.Func) *Profile {
	nest := Loops(f)
	p := &Profile{frequency: make([]float32, f.NumBlocks()), firstEdge: make([]int32, f.NumBlocks())}
	edges := 0
	for _, b := range nest.Order {
		p.firstEdge[b.ID] = int32(edges)
		edges += len(b.Succs)
	}
	p.probability = make([]float32, edges)
	cold := coldBlocks(f, nest.Order)
	p.common = make([]bool, f.NumBlocks())
	p.common[f.Entry().ID] = true
	for _, b := range nest.Order {
		weights := p.edges(b)
		if len(weights) == 0 {
			continue
		}
		total, most := weighEdges(weights, b, nest.Of(b), cold), slices.Max(weights)
		for i, e := range b.Succs {
			p.common[e.Block.ID] = p.common[e.Block.ID] || p.common[b.ID] && weights[i] > most*unlikelyWeight
			weights[i] /= total
		}
	}
	iterations := make([]float32, len(nest.Loops))
	for i := len(nest.Loops) - 1; i >= 0; i-- {
		iterations[i] = 1
		if loop := nest.Loops[i]; loop.Height <= maxHeight {
			iterations[i] /= max(1-p.propagate(nest, loop.Blocks, iterations), 1.0/maxIterations)
		}
	}
	p.propagate(nest, nest.Order, iterations)
	return p
}

// propagate spreads one run of the first block over a region whose inner
// loops' iterations are known, and returns how much of it comes back.
func (p *Profile) propagate(nest *LoopNest, region []*ir.Block, iterations []float32) (repeat float32) {
	for i, b := range region {
		var sum float32
		for _, e := range b.Preds {
			if i > 0 && nest.Place(e.Block) < nest.Place(b) {
				sum += p.frequency[e.Block.ID] * p.Probability(e.Block, e.Index)
			}
		}
		switch {
		case i == 0:
			sum = 1
		case nest.IsHeader(b):
			sum *= iterations[nest.Of(b).Index]
		}
		p.frequency[b.ID] = max(minFrequency, min(sum, maxFrequency))
	}
	for _, e := range region[0].Preds {
		if nest.Place(e.Block) >= nest.Place(region[0]) {
			repeat += p.frequency[e.Block.ID] * p.Probability(e.Block, e.Index)
		}
	}
	return repeat
}

// coldBlocks marks the blocks that lead only to errors and cold calls.
func coldBlocks(f *ir.Func, order []*ir.Block) []bool {
	cold := make([]bool, f.NumBlocks())
	for i := len(order) - 1; i >= 0; i-- {
		b := order[i]
		isCold := b.Last().Op != ir.OpReturn
		for _, e := range b.Succs {
			isCold = isCold && cold[e.Block.ID]
		}
		for v := b.First(); v != nil && !isCold; v = v.Next() {
			isCold = v.Op.IsCall() && v.CallAttrs().Has(ir.Cold)
		}
		cold[b.ID] = isCold
	}
	return cold
}

func weighEdges(weights []float32, b *ir.Block, loop *Loop, cold []bool) (total float32) {
	last := b.Last()
	for i, e := range b.Succs {
		weight := float32(1)
		switch {
		case len(b.Succs) == 1:
		case cold[e.Block.ID] || last.Op == ir.OpInvoke && i == 1:
			weight = coldWeight
		case last.Op == ir.OpBranch && last.Aux != 0:
			if (last.Aux == ir.Unlikely) == (i == 0) {
				weight = unlikelyWeight
			}
		case loop != nil && !loop.Contains(e.Block):
			weight = exitWeight
		case last.Op == ir.OpBranch && i == rareSide(last.Arg(0)):
			weight = equalWeight
		}
		weights[i] = weight
		total += weight
	}
	return total
}

// rareSide returns the successor that a branch on cond takes less often, or
// -1: values are seldom equal, and seldom below a bound of zero.
func rareSide(cond *ir.Value) int {
	if cond.Op != ir.OpICmp && cond.Op != ir.OpFCmp {
		return -1
	}
	c, bound := cond.Cond(), cond.Arg(1)
	switch {
	case cond.Arg(0).Op == ir.OpAnd:
		return -1
	case c == ir.EQ || c == ir.FUNO || c == ir.SLT && (bound.IsIntConst(0) || bound.IsIntConst(1)):
		return 0
	case c == ir.NE || c == ir.FUNE || c == ir.FORD || c == ir.SGT && (bound.IsIntConst(0) || bound.IsIntConst(-1)):
		return 1
	}
	return -1
}

package instrument

// Only the edges off a spanning tree are counted, and the tree's follow from
// them (Knuth and Stevenson, "Optimal Measurement Points for Program Frequency
// Counts", 1973). The tree takes the edges on which a counter would cost most.

import (
	"cmp"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

// What a counter costs, where a plain one has 1.
const (
	// conditionCost is for adding a condition's value.
	conditionCost = 1.5
	// splitCost is for one that needs a block of its own.
	splitCost = 1.25
)

// countEdges gives every edge its count.
func (f *function) countEdges() {
	inTree := f.spanningTree()
	for e := range f.edges {
		if !inTree[e] {
			f.edges[e].count = f.addProbe(f.probeFor(&f.edges[e]))
		}
	}
	f.deriveTree(inTree)
}

// spanningTree is Kruskal's. It leaves out the entry, so that calls are counted exactly even in a run that faults.
func (f *function) spanningTree() []bool {
	profile := analysis.EstimateProfile(f.Func)
	costs, order := make([]float64, len(f.edges)), make([]int32, 0, len(f.edges))
	for e := entryEdge + 1; e < len(f.edges); e++ {
		costs[e], order = f.cost(&f.edges[e], profile), append(order, int32(e))
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(costs[b], costs[a]) })
	leaders := make([]int32, len(f.nodes))
	for n := range leaders {
		leaders[n] = int32(n)
	}
	leader := func(n int32) int32 {
		for ; leaders[n] != n; n = leaders[n] {
			leaders[n] = leaders[leaders[n]]
		}
		return n
	}
	inTree := make([]bool, len(f.edges))
	for _, e := range order {
		if from, to := leader(f.edges[e].from), leader(f.edges[e].to); from != to {
			leaders[from], inTree[e] = to, true
		}
	}
	return inTree
}

func (f *function) cost(e *edge, profile *analysis.Profile) float64 {
	// These cannot be counted. They form no cycle, so the tree takes them all.
	if e.to == exitNode {
		return math.Inf(1)
	}
	b := f.nodes[e.from].block
	frequency := float64(profile.Frequency(b))
	switch {
	case e.successors == nil:
		return frequency
	case f.isFork(b):
		// Of the two, the one that needs no negation should be left to count.
		return frequency * (conditionCost + float64(e.successors[0])/16)
	case len(b.Preds) == 1 && f.isFork(b.Pred(0)) && f.isArm(b):
		return math.MaxFloat64
	}
	var probability float32
	for _, i := range e.successors {
		probability += profile.Probability(b, i)
	}
	if len(b.Succs) > len(e.successors) && len(f.nodes[e.to].in) > 1 {
		probability *= splitCost
	}
	return frequency * float64(probability)
}

// isFork reports whether b ends in a branch whose arms meet at once. Its edges are counted
// by adding the condition ahead of it, which leaves the optimizer free to remove the branch.
func (g *graph) isFork(b *ir.Block) bool {
	if b.Last().Op != ir.OpBranch || b.Succ(0) == b.Succ(1) {
		return false
	}
	behind := func(arm *ir.Block) *ir.Block {
		if g.isArm(arm) {
			return arm.Succ(0)
		}
		return arm
	}
	then, otherwise := b.Succ(0), b.Succ(1)
	return behind(then) == otherwise || behind(otherwise) == then || behind(then) == behind(otherwise)
}

func (g *graph) isArm(b *ir.Block) bool {
	return len(b.Preds) == 1 && len(b.Succs) == 1 && !g.nodes[g.pieces[b.ID].first].hasStop
}

// deriveTree finds the counts of the tree's edges from its leaves inward.
func (f *function) deriveTree(unknown []bool) {
	left := make([]int32, len(f.nodes))
	for e, isUnknown := range unknown {
		if isUnknown {
			left[f.edges[e].from]++
			left[f.edges[e].to]++
		}
	}
	for leaf := range f.nodes {
		for n := int32(leaf); n != exitNode && left[n] == 1; {
			e := f.deriveLastEdge(&f.nodes[n], unknown)
			left[e.from]--
			left[e.to]--
			n = e.from + e.to - n
		}
	}
}

// deriveLastEdge balances a node of whose edges only one is unknown, and returns that edge.
func (f *function) deriveLastEdge(n *node, unknown []bool) *edge {
	isUnknown := func(e int32) bool { return unknown[e] }
	same, opposite := n.in, n.out
	if !slices.ContainsFunc(same, isUnknown) {
		same, opposite = opposite, same
	}
	known := func(edges []int32) (values []counts.Value) {
		for _, e := range edges {
			if !unknown[e] {
				values = append(values, f.edges[e].count)
			}
		}
		return values
	}
	last := same[slices.IndexFunc(same, isUnknown)]
	f.edges[last].count, unknown[last] = f.sum(known(opposite), known(same)...), false
	return &f.edges[last]
}

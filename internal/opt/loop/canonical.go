// Package loop owns the passes that reshape loops and move code out of them,
// and the canonical form that they share with the vectorizer.
//
// A pass takes one snapshot of the dominators and the nest, and then edits
// loops that do not overlap, so its time does not grow with their number squared.
package loop

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Canonicalize gives every loop a preheader, one latch, and exit blocks that
// only that loop reaches. It reports whether it added blocks.
func Canonicalize(f *ir.Func) bool {
	nest := analysis.Loops(f)
	if len(nest.Loops) == 0 {
		return false
	}
	shape := f.Shape()
	for _, loop := range nest.Loops {
		if loop.Preheader() == nil || loop.Latch() == nil || nest.Of(loop.Latch()) != loop {
			gatherEntriesAndLatches(nest, loop)
		}
	}
	for _, b := range nest.Order {
		if !nest.IsHeader(b) {
			dedicateExit(nest, b, func(from *analysis.Loop) bool { return !from.Contains(b) })
		}
	}
	return f.Shape() != shape
}

func gatherEntriesAndLatches(nest *analysis.LoopNest, loop *analysis.Loop) {
	var entries, latches []ir.Edge
	for _, e := range loop.Header.Preds {
		if loop.Contains(e.Block) {
			latches = append(latches, e)
		} else {
			entries = append(entries, e)
		}
	}
	if len(latches) > 1 || nest.Of(latches[0].Block) != loop {
		dedicateExit(nest, gather(loop.Header, latches), func(from *analysis.Loop) bool { return from != loop })
	}
	if len(entries) > 1 || len(entries[0].Block.Succs) > 1 {
		dedicateExit(nest, gather(loop.Header, entries), func(from *analysis.Loop) bool { return !from.Contains(loop.Header) })
	}
}

// gather leads some of b's incoming edges through a new block.
func gather(b *ir.Block, edges []ir.Edge) *ir.Block {
	if len(edges) == 1 {
		return edges[0].Block.SplitEdge(edges[0].Index)
	}
	indices := make([]int, len(edges))
	for i, e := range edges {
		indices[i] = e.Block.Succs[e.Index].Index
	}
	return b.SplitPreds(indices)
}

// dedicateExit gives the edges by which a loop leaves to b a block of their
// own, unless b has no others.
func dedicateExit(nest *analysis.LoopNest, b *ir.Block, isLeft func(*analysis.Loop) bool) {
	if !slices.ContainsFunc(b.Preds, func(e ir.Edge) bool { return nest.Of(e.Block) != nest.Of(b.Pred(0)) }) {
		return
	}
	var leaving []ir.Edge
	for _, e := range b.Preds {
		if from := nest.Of(e.Block); from != nil && isLeft(from) {
			leaving = append(leaving, e)
		}
	}
	slices.SortStableFunc(leaving, func(x, y ir.Edge) int { return cmp.Compare(nest.Of(x.Block).Index, nest.Of(y.Block).Index) })
	for len(leaving) > 0 {
		n := 1
		for n < len(leaving) && nest.Of(leaving[n].Block) == nest.Of(leaving[0].Block) {
			n++
		}
		gather(b, leaving[:n])
		leaving = leaving[n:]
	}
}

// exitBlocks returns the distinct blocks that a canonical loop leaves to.
func exitBlocks(loop *analysis.Loop) []*ir.Block {
	var blocks []*ir.Block
	for _, e := range loop.Exits() {
		if to := e.Block.Succs[e.Index]; to.Index == 0 {
			blocks = append(blocks, to.Block)
		}
	}
	return blocks
}

// Close puts a canonical loop in closed form: code outside sees its values only
// through phis in its exit blocks, so it can be copied with a local edit. Close
// loops in the order of the nest; only earlier ones may have changed since the tree was made.
func Close(dom *analysis.DomTree, loop *analysis.Loop, updater *ssa.Updater) {
	exits := exitBlocks(loop)
	var outside []*ir.Use
	for v := range Values(loop) {
		outside = outside[:0]
		for use := range v.Uses() {
			if !loop.Contains(use.Block()) {
				outside = append(outside, use)
			}
		}
		if len(outside) > 0 {
			closeValue(dom, v, exits, outside, updater)
		}
	}
}

func closeValue(dom *analysis.DomTree, v *ir.Value, exits []*ir.Block, uses []*ir.Use, updater *ssa.Updater) {
	updater.Start(v.Block.Func, v.Type)
	var phis []*ir.Value
	for _, exit := range exits {
		if !dom.Dominates(v.Block, exit) {
			continue
		}
		phi := exit.NewPhi(v.Type)
		for range exit.Preds {
			phi.AddArg(v)
		}
		updater.Define(exit, phi)
		phis = append(phis, phi)
	}
	for _, use := range uses {
		if i := slices.IndexFunc(phis, func(phi *ir.Value) bool { return dom.Dominates(phi.Block, use.Block()) }); i >= 0 {
			use.Set(phis[i])
		} else {
			use.Set(updater.AtEnd(use.Block()))
		}
	}
	for _, phi := range phis {
		ssa.RemoveIfDead(phi)
	}
}

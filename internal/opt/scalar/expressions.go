package scalar

// These three passes are the textbook's uses of equal expressions (Aho, Lam,
// Sethi and Ullman, "Compilers", 8.5 and 9.2 to 9.5). In SSA form nothing kills
// an expression, so each dataflow problem becomes a search of the graph.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// maxSearch bounds the blocks that one question about an expression may visit.
const maxSearch = 256

// LVN simplifies each instruction, and replaces it with an equal one earlier in its block.
//
// It assumes nothing, and guarantees to leave every edge.
func LVN(ctx *pass.Context, f *ir.Func) (changed bool) {
	for _, b := range analysis.ReversePostorder(f) {
		earlier := map[uint64][]*ir.Value{}
		for v := range b.Values() {
			if !isRepeatable(v) {
				continue
			}
			if simpler := simplify.Value(ctx, v); simpler != nil {
				if changed = true; simpler != v {
					v.ReplaceWith(simpler)
					continue
				}
			}
			alike := earlier[hash(v)]
			if i := slices.IndexFunc(alike, func(w *ir.Value) bool { return sameComputation(v, w) }); i >= 0 {
				replaceByEqual(v, alike[i])
				changed = true
			} else {
				earlier[hash(v)] = append(alike, v)
			}
		}
	}
	return changed
}

func replaceByEqual(v, equal *ir.Value) {
	weaken(equal, v)
	v.ReplaceWith(equal)
}

// searcher answers questions about one group of equal instructions.
type searcher struct {
	dom *analysis.DomTree
	// computed gives the group's first instruction in each block.
	computed ir.Table[ir.BlockID, *ir.Value]
	seen     ir.Table[ir.BlockID, bool]
	queue    []*ir.Block
	updater  ssa.Updater
}

// eachGroup offers improve the groups of equal instructions, each in the order of
// the dominator tree. Improving one can make the users of its members equal.
func eachGroup(ctx *pass.Context, f *ir.Func, improve func(*searcher, []*ir.Value) bool) (changed bool) {
	const mostRounds = 8
	s := pass.Scratch[searcher](ctx)
	s.dom = analysis.Dominators(f)
	for round, progress := 0, true; progress && round < mostRounds; round++ {
		progress = false
		for _, group := range s.groups() {
			s.computed.Clear()
			for _, v := range slices.Backward(group) {
				s.computed.Set(v.Block.ID, v)
			}
			progress = improve(s, group) || progress
		}
		changed = changed || progress
	}
	return changed
}

func (s *searcher) groups() (groups [][]*ir.Value) {
	byHash := map[uint64][]int{}
	for _, b := range s.dom.Preorder {
		for v := range b.Values() {
			if !isRepeatable(v) {
				continue
			}
			alike := byHash[hash(v)]
			if i := slices.IndexFunc(alike, func(g int) bool { return sameComputation(v, groups[g][0]) }); i >= 0 {
				groups[alike[i]] = append(groups[alike[i]], v)
			} else {
				byHash[hash(v)], groups = append(alike, len(groups)), append(groups, []*ir.Value{v})
			}
		}
	}
	return slices.DeleteFunc(groups, func(group []*ir.Value) bool { return len(group) == 1 })
}

// everyPathComputes follows edges from a block, and reports whether each path
// meets the expression before it ends, or comes back without having met it.
func (s *searcher) everyPathComputes(from *ir.Block, edges func(*ir.Block) []ir.Edge) bool {
	s.seen.Clear()
	s.queue = append(s.queue[:0], from)
	for i := 0; i < len(s.queue); i++ {
		if i == maxSearch || len(edges(s.queue[i])) == 0 {
			return false
		}
		for _, e := range edges(s.queue[i]) {
			if !s.computed.Has(e.Block.ID) && !s.seen.Has(e.Block.ID) {
				s.seen.Set(e.Block.ID, true)
				s.queue = append(s.queue, e.Block)
			}
		}
	}
	return true
}

// Available replaces an instruction that every path to it has computed, with phis where the paths differ.
//
// It assumes nothing, and guarantees that no path gains an instruction.
func Available(ctx *pass.Context, f *ir.Func) bool {
	return eachGroup(ctx, f, (*searcher).removeAvailable)
}

func (s *searcher) removeAvailable(group []*ir.Value) bool {
	var redundant []*ir.Value
	s.updater.Start(group[0].Block.Func, group[0].Type)
	for _, v := range group {
		if s.computed.Get(v.Block.ID) != v || s.everyPathComputes(v.Block, func(b *ir.Block) []ir.Edge { return b.Preds }) {
			redundant = append(redundant, v)
		} else {
			s.updater.Define(v.Block, v)
		}
	}
	for _, v := range redundant {
		weaken(group[0], v)
	}
	for _, v := range redundant {
		v.ReplaceWith(s.updater.AtEnd(v.Block))
	}
	for _, v := range group[1:] {
		if len(redundant) > 0 && v.Block != nil {
			weaken(v, group[0])
		}
	}
	return len(redundant) > 0
}

// Busy moves equal instructions up to a branch after which every path computes them, and merges them there.
//
// It assumes nothing, and guarantees that no path that ends gains an instruction. What may trap stays.
func Busy(ctx *pass.Context, f *ir.Func) bool { return eachGroup(ctx, f, (*searcher).hoistBusy) }

func (s *searcher) hoistBusy(group []*ir.Value) bool {
	if !group[0].CanSpeculate() {
		return false
	}
	for i := 1; i < len(group); i++ {
		first := group[i-1]
		above := s.dom.Common(first.Block, group[i].Block)
		if s.computed.Has(above.ID) || !s.everyPathComputes(above, func(b *ir.Block) []ir.Edge { return b.Succs }) {
			continue
		}
		first.MoveBefore(above.Last())
		for _, v := range group {
			if v != first && s.dom.Dominates(above, v.Block) {
				replaceByEqual(v, first)
			}
		}
		return true
	}
	return false
}

package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Sink moves a computation down to its uses when they run less often.
//
// It assumes that no later pass hoists code. It guarantees that nothing moves
// into a loop, and that a load passes no write. It is the late schedule of
// Click, "Global Code Motion / Global Value Numbering" (1995).
func Sink(_ *pass.Context, f *ir.Func) (changed bool) {
	if len(f.Blocks) == 1 {
		return false
	}
	s := sinker{analysis.Dominators(f), analysis.Loops(f), analysis.EstimateProfile(f)}
	for _, b := range slices.Backward(s.dom.Preorder) {
		memoryChanges := false
		for v := range b.Backward() {
			isLoad := v.Op == ir.OpLoad && v.IsSimple() && !memoryChanges
			memoryChanges = memoryChanges || v.MayWrite()
			if !isLoad && (!v.Op.IsPure() || isPinned(v)) {
				continue
			}
			if to := s.destination(v, isLoad); to != nil {
				v.MoveBefore(to.Body())
				changed = true
			}
		}
	}
	return changed
}

type sinker struct {
	dom     *analysis.DomTree
	loops   *analysis.LoopNest
	profile *analysis.Profile
}

// destination returns the coldest block between v and its uses, or nil if that
// is its own. A load goes no further than the next block.
func (s sinker) destination(v *ir.Value, isLoad bool) (best *ir.Block) {
	const mostUses, mostLevels = 16, 32
	if v.NumUses() == 0 || v.NumUses() > mostUses {
		return nil
	}
	var lowest *ir.Block
	for use := range v.Uses() {
		b := use.Block()
		if b == v.Block || s.dom.Depth(b) > s.dom.Depth(v.Block)+mostLevels {
			return nil
		}
		if lowest != nil {
			b = s.dom.Common(lowest, b)
		}
		lowest = b
	}
	// A small gain does not pay for keeping the arguments alive.
	limit := 0.9 * s.profile.Frequency(v.Block)
	for b := lowest; b != v.Block; b = s.dom.Parent(b) {
		loop := s.loops.Of(b)
		if loop != nil && !loop.Contains(v.Block) || isLoad && (len(b.Preds) != 1 || b.Pred(0) != v.Block) {
			continue
		}
		if frequency := s.profile.Frequency(b); frequency < limit {
			best, limit = b, frequency
		}
	}
	return best
}

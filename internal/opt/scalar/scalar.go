// Package scalar owns the passes over values and control flow that know
// nothing of memory or loops. This file holds what several of them use.
package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// headerSet holds the blocks that an edge leads back to: the headers of loops,
// and an entry of every other cycle. It is much cheaper than the loop nest.
type headerSet struct{ isHeader ir.Table[ir.BlockID, bool] }

func (h *headerSet) find(reversePostorder []*ir.Block) {
	h.isHeader.Clear()
	for _, b := range reversePostorder {
		h.isHeader.Set(b.ID, false)
		for _, e := range b.Succs {
			if h.isHeader.Has(e.Block.ID) {
				h.isHeader.Set(e.Block.ID, true)
			}
		}
	}
}

func (h *headerSet) has(b *ir.Block) bool { return h.isHeader.Get(b.ID) }

// translate returns what v is when b is entered from predecessor i, if it is one of b's phis.
func translate(v *ir.Value, b *ir.Block, i int) *ir.Value {
	if v.Op == ir.OpPhi && v.Block == b {
		return v.Arg(i)
	}
	return v
}

// takeEdge turns a branch or switch into a jump along one edge.
func takeEdge(b *ir.Block, edge int) {
	cond := b.Last().Arg(0)
	b.JumpToSucc(edge)
	ssa.RemoveIfDead(cond)
}

// edgeTaken returns the edge along which a branch or switch leaves for a constant.
func edgeTaken(terminator, constant *ir.Value) int {
	if terminator.Op == ir.OpBranch {
		return int(1 + constant.Aux)
	}
	return slices.Index(terminator.Cases(), constant.Aux) + 1
}

// cost returns the target's estimate for an instruction that has arguments.
func cost(ctx *pass.Context, v *ir.Value) int {
	arg := v.Type
	if v.Op.Shape() == ir.ShapeConversion || v.Op.Shape() == ir.ShapeIntTest || v.Op == ir.OpICmp || v.Op == ir.OpFCmp || v.Op == ir.OpReduce || v.Op == ir.OpExtract {
		arg = v.Arg(0).Type
	}
	return ctx.Target.Cost(v.Op, v.Type, arg)
}

// speculationCost returns the cost of running all of b but its terminator where
// the program would not. It is above the budget if that is unsafe.
func speculationCost(ctx *pass.Context, b *ir.Block, budget int) (total int) {
	for v := b.Body(); v != b.Last() && total <= budget; v = v.Next() {
		safe := v.CanSpeculate() || v.Op == ir.OpLoad && v.IsSimple() && analysis.Dereferenceable(b.Func, v.Arg(0), v.Type.Size())
		if !safe {
			return budget + 1
		}
		if v.Op != ir.OpPtrAdd || v.Arg(1).Op != ir.OpConst {
			total += cost(ctx, v)
		}
	}
	return total
}

// isPinned reports whether v depends on a floating-point environment that its function may change.
func isPinned(v *ir.Value) bool {
	return v.Block.Func.Attrs.Has(ir.StrictFP) && (v.Type.IsFloat() || v.NumArgs() > 0 && v.Arg(0).Type.IsFloat())
}

// hoistBody moves all of b, which has one predecessor, but its terminator before an instruction.
func hoistBody(b *ir.Block, before *ir.Value) {
	resolvePhis(b)
	for b.First() != b.Last() {
		b.First().MoveBefore(before)
	}
}

// weaken leaves on kept only the promises that also hold for an instruction that it is to stand for.
func weaken(kept, other *ir.Value) {
	kept.Flags &= other.Flags
	kept.SetAlign(min(kept.Align(), other.Align()))
	if kept.Tag != other.Tag {
		kept.Tag = analysis.CommonTag(kept.Tag, other.Tag)
	}
}

// sameComputation reports whether two instructions do the same to the same arguments.
func sameComputation(v, w *ir.Value) bool {
	if v.Op != w.Op || v.Type != w.Type {
		return false
	}
	if v.Op == ir.OpICmp || v.Op == ir.OpFCmp {
		cond, same := analysis.ComparisonOf(w, true).Over(v.Arg(0), v.Arg(1))
		return same && cond == v.Cond()
	}
	if !v.SameOperation(w) {
		return false
	}
	if v.Op.IsCommutative() && v.Arg(0) == w.Arg(1) && v.Arg(1) == w.Arg(0) {
		return true
	}
	for i, arg := range v.Args() {
		if arg != w.Arg(i) {
			return false
		}
	}
	return true
}

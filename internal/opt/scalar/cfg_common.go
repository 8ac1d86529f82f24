package scalar

// This part of CFG shares code that both sides of a branch run.

import "github.com/whet-compiler/whet/internal/ir"

// isShareable reports whether one copy of v may stand for two.
func isShareable(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpStore:
		return v.IsSimple()
	case ir.OpCall:
		return v.Type != ir.Tuple && !v.Has(ir.MustTail) && !v.CallAttrs().Has(ir.ReturnsTwice)
	}
	return v.Op.IsPure()
}

// hoistCommonCode moves the instructions with which both successors start above the branch.
func hoistCommonCode(b *ir.Block) (changed bool) {
	left, right := b.Succ(0), b.Succ(1)
	if len(left.Preds) != 1 || len(right.Preds) != 1 || left == b || right == b {
		return false
	}
	for {
		v, w := left.First(), right.First()
		if !isShareable(v) || !isShareable(w) || !sameComputation(v, w) {
			return changed
		}
		v.MoveBefore(b.Last())
		weaken(v, w)
		w.ReplaceWith(v)
		changed = true
	}
}

// sinkCommonCode moves the instructions with which both predecessors end into
// their join, which heads no loop. Each may cost one new phi.
func sinkCommonCode(join *ir.Block) (changed bool) {
	if len(join.Preds) != 2 {
		return false
	}
	left, right := join.Pred(0), join.Pred(1)
	if left.Last().Op != ir.OpJump || right.Last().Op != ir.OpJump {
		return false
	}
	for sinkPair(join, left.Last().Prev(), right.Last().Prev()) {
		changed = true
	}
	return changed
}

func sinkPair(join *ir.Block, v, w *ir.Value) bool {
	if v == nil || w == nil || !isShareable(v) || !isShareable(w) || !v.SameOperation(w) {
		return false
	}
	merge := v.OnlyUser()
	if v.NumUses()+w.NumUses() > 0 && (merge == nil || merge != w.OnlyUser() || merge.Op != ir.OpPhi || merge.Block != join) {
		return false
	}
	differing := -1
	for i, arg := range v.Args() {
		if arg != w.Arg(i) {
			if differing >= 0 || arg.Type != w.Arg(i).Type || !mayVary(v, i) || !mayVary(w, i) {
				return false
			}
			differing = i
		}
	}
	if differing >= 0 {
		phi := join.NewPhi(v.Arg(differing).Type)
		phi.AddArg(v.Arg(differing))
		phi.AddArg(w.Arg(differing))
		v.SetArg(differing, phi)
	}
	v.MoveBefore(join.Body())
	weaken(v, w)
	if merge != nil {
		merge.ReplaceWith(v)
	}
	w.Remove()
	return true
}

// mayVary reports whether argument i of v can become a phi without making v
// dearer, or hiding what it calls or which memory it touches.
func mayVary(v *ir.Value, i int) bool {
	arg := v.Arg(i)
	switch {
	case v.Op == ir.OpStore:
		return i == 1
	case v.Op == ir.OpCall || v.Op == ir.OpLoad || arg.Type.IsPtr():
		return false
	case v.Op == ir.OpAdd || v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor || v.Type.IsFloat() && v.Op.Shape() != ir.ShapeSpecial:
		return true
	}
	return !arg.IsConstant()
}

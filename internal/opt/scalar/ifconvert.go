package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// IfConvert turns a branch between two cheap arms into selects.
//
// It assumes that CFG and Thread have run, and leaves alone branches that the
// source calls likely. It guarantees that what it makes unconditional cannot
// trap and has no effect. See Allen et al., "Conversion of Control Dependence to
// Data Dependence" (1983).
func IfConvert(ctx *pass.Context, f *ir.Func) (changed bool) {
	if !simplify.Allows(ctx.Target, ir.OpSelect, ir.I64) {
		return false
	}
	for _, b := range analysis.ReversePostorder(f) {
		// A converted branch may be followed by another, or be the arm of one.
		for len(b.Succs) == 2 && (convertBranch(ctx, b) || convertBridge(ctx, b)) {
			if changed = true; len(b.Succs) == 1 && len(b.Preds) == 1 {
				b = b.Pred(0)
			}
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

// conversionBudget is what the arms and selects may cost together: about a
// third of a mispredicted branch.
const conversionBudget = 6

// ArmOf returns the block that only edge i of b enters, if it ends in a jump,
// and the edge along which that way goes on.
func ArmOf(b *ir.Block, i int) (*ir.Block, ir.Edge) {
	if arm := b.Succ(i); len(arm.Preds) == 1 && arm.Last().Op == ir.OpJump {
		return arm, arm.Succs[0]
	}
	return nil, b.Succs[i]
}

func convertBranch(ctx *pass.Context, b *ir.Block) bool {
	branch := b.Last()
	thenArm, then := ArmOf(b, 0)
	elseArm, otherwise := ArmOf(b, 1)
	join := then.Block
	if branch.Op != ir.OpBranch || branch.Aux != 0 || join != otherwise.Block {
		return false
	}
	total := mergeCost(ctx, then, otherwise)
	arms := [...]*ir.Block{thenArm, elseArm}
	for _, arm := range arms {
		if arm != nil {
			if comparesPointers(branch.Arg(0)) && startsWithLoad(arm) {
				return false
			}
			total += speculationCost(ctx, arm, conversionBudget)
		}
	}
	if total > conversionBudget {
		return false
	}
	for _, arm := range arms {
		if arm != nil {
			hoistBody(arm, branch)
		}
	}
	for phi := range join.Phis() {
		if x, y := phi.Arg(then.Index), phi.Arg(otherwise.Index); x != y {
			phi.SetArg(then.Index, ir.Before(branch).Select(branch.Arg(0), x, y))
		}
	}
	b.JumpToSucc(0)
	if elseArm != nil {
		elseArm.ClearTerminator()
	}
	for b.Last().Op == ir.OpJump && len(b.Succ(0).Preds) == 1 {
		b.MergeSucc()
	}
	return true
}

// convertBridge is for two tests of which the second may skip a cheap arm that
// both lead to. It makes one test of them, so that the arm can be converted next.
func convertBridge(ctx *pass.Context, b *ir.Block) bool {
	first := b.Last()
	for side := 0; side < 2 && first.Op == ir.OpBranch && first.Aux == 0; side++ {
		middle, direct := b.Succ(side), b.Succs[1-side]
		arm, second := direct.Block, middle.Last()
		if len(middle.Preds) != 1 || second.Op != ir.OpBranch || second.Aux != 0 || len(arm.Preds) != 2 || arm.Last().Op != ir.OpJump {
			continue
		}
		toArm := slices.IndexFunc(middle.Succs, func(e ir.Edge) bool { return e.Block == arm })
		if toArm < 0 || middle.Succ(1-toArm) != arm.Succ(0) || arm.Succ(0) == arm || !arm.HasPhis() ||
			speculationCost(ctx, middle, conversionBudget)+mergeCost(ctx, direct, middle.Succs[toArm]) > conversionBudget/2 ||
			speculationCost(ctx, arm, conversionBudget)+mergeCost(ctx, arm.Succs[0], middle.Succs[1-toArm]) > conversionBudget {
			continue
		}
		hoistBody(middle, first)
		at, enters := ir.Before(first), first.Arg(0)
		choose := func(ifMiddle, otherwise *ir.Value) *ir.Value {
			if side == 0 {
				return at.Select(enters, ifMiddle, otherwise)
			}
			return at.Select(enters, otherwise, ifMiddle)
		}
		for phi := range arm.Phis() {
			through := middle.Succs[toArm].Index
			phi.SetArg(through, choose(phi.Arg(through), phi.Arg(direct.Index)))
		}
		second.SetArg(0, choose(second.Arg(0), b.Func.Bool(toArm == 0)))
		b.JumpToSucc(side)
		b.MergeSucc()
		resolvePhis(arm)
		return true
	}
	return false
}

// mergeCost is that of the selects for the phis of a block that two edges enter.
func mergeCost(ctx *pass.Context, one, other ir.Edge) (total int) {
	for phi := range one.Block.Phis() {
		if phi.Arg(one.Index) != phi.Arg(other.Index) {
			total += selectCost(ctx, phi.Type)
		}
	}
	return total
}

func selectCost(ctx *pass.Context, t ir.Type) int {
	if t.IsFloat() && t.ElemBits() > 64 {
		return conversionBudget + 1
	}
	return ctx.Target.Cost(ir.OpSelect, t, t)
}

func comparesPointers(cond *ir.Value) bool {
	return cond.Op == ir.OpICmp && cond.Cond().IsEquality() && cond.Arg(0).Type == ir.Ptr
}

// startsWithLoad reports whether an arm starts by reading memory. Behind a test
// of pointers that is often a union, as in a short string, whose other member may just
// have been written in part. Such a load stalls, and such a branch is predicted.
func startsWithLoad(arm *ir.Block) bool {
	v := arm.First()
	if v.Op == ir.OpPtrAdd {
		v = v.Next()
	}
	return v.Op == ir.OpLoad
}

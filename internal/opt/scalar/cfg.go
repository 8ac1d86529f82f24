package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// CFG tidies the control-flow graph: it folds branches that can go only one
// way, merges and bypasses blocks, and shares code between the arms of a branch.
//
// It assumes nothing. It guarantees that every loop keeps its header and hints,
// and that no two loops come to share a header. It extends Clean, from Cooper
// and Torczon, "Engineering a Compiler", section 10.2.2.
func CFG(ctx *pass.Context, f *ir.Func) bool {
	// Each round finishes what it can reach, so that more are seldom of use.
	const mostRounds = 8
	c := pass.Scratch[cleaner](ctx)
	c.ctx, c.f = ctx, f
	changed := cutAfterNoReturn(f)
	for range mostRounds {
		shape := f.Shape()
		if !c.round() {
			break
		}
		if changed = true; f.Shape() != shape {
			f.RemoveUnreachable()
		}
	}
	return changed
}

type cleaner struct {
	ctx     *pass.Context
	f       *ir.Func
	headers headerSet
	chain   []*ir.Block
}

func (c *cleaner) round() (changed bool) {
	order := analysis.ReversePostorder(c.f)
	c.headers.find(order)
	for _, b := range order {
		if !c.headers.has(b) {
			b.Hints = 0
		}
		if len(b.Preds) == 1 && resolvePhis(b) {
			changed = true
		}
		for c.isLive(b) && c.improve(b) {
			changed = true
		}
	}
	// Backwards, so that a chain of empty joins moves each edge once.
	for _, b := range slices.Backward(order) {
		if c.isLive(b) && (c.pruneDeadEnd(b) || !c.headers.has(b) && sinkCommonCode(b) || c.bypass(b)) {
			changed = true
		}
	}
	return changed
}

// isLive reports whether b has a predecessor. One that has lost them all gives
// up its own edges at once, so that the blocks after it are tidied in this round.
func (c *cleaner) isLive(b *ir.Block) bool {
	if len(b.Preds) > 0 || b == c.f.Entry() {
		return true
	}
	b.ClearTerminator()
	return false
}

// improve makes one change at the end of b.
func (c *cleaner) improve(b *ir.Block) bool {
	switch b.Last().Op {
	case ir.OpJump:
		if next := b.Succ(0); next != b && len(next.Preds) == 1 {
			b.MergeSucc()
			return true
		}
	case ir.OpBranch:
		return foldBranch(b) || hoistCommonCode(b) || c.formSwitch(b) || c.mergeConditions(b)
	case ir.OpSwitch:
		return c.reduceSwitch(b) || c.formSwitch(b)
	case ir.OpInvoke:
		return demoteInvoke(b)
	}
	return false
}

// resolvePhis removes the phis of a block with one predecessor, unless that is the block itself.
func resolvePhis(b *ir.Block) bool {
	changed := b.HasPhis() && b.Pred(0) != b
	if changed {
		b.RemoveSinglePhis()
	}
	return changed
}

func foldBranch(b *ir.Block) bool {
	switch cond := b.Last().Arg(0); {
	case cond.IsIntConst(0):
		takeEdge(b, 1)
	case cond.IsConstant() || b.Succs[0].SameDestination(b.Succs[1]):
		takeEdge(b, 0)
	default:
		return false
	}
	return true
}

// bypass sends the predecessors of a block that only jumps straight to where it jumps.
func (c *cleaner) bypass(b *ir.Block) bool {
	if b.Body().Op != ir.OpJump || b.First().Op.IsProjection() || b == c.f.Entry() || b.Succ(0) == b {
		return false
	}
	next, index := b.Succ(0), b.Succs[0].Index
	// A loop keeps its one entry and one latch, and a switch its one place for the moves of phis.
	if len(b.Preds) > 1 && (c.headers.has(b) || c.headers.has(next) || next.HasPhis() && slices.ContainsFunc(b.Preds, isSwitchEdge)) {
		return false
	}
	for phi := range b.Phis() {
		for use := range phi.Uses() {
			if use.User().Op != ir.OpPhi || use.Block() != b {
				return false
			}
		}
	}
	for last := len(b.Preds) - 1; last >= 0; last-- {
		for phi := range next.Phis() {
			phi.AddArg(translate(phi.Arg(index), b, last))
		}
		b.Pred(last).Redirect(b.Preds[last].Index, next)
	}
	b.ClearTerminator()
	return true
}

func isSwitchEdge(e ir.Edge) bool { return e.Block.Last().Op == ir.OpSwitch }

// cutAfterNoReturn ends blocks at calls that do not return.
func cutAfterNoReturn(f *ir.Func) (changed bool) {
	for _, b := range f.Blocks {
		for v := b.First(); v != nil; v = v.Next() {
			if v.Op == ir.OpCall && v.CallAttrs().Has(ir.NoReturn) && v.Next().Op != ir.OpUnreachable {
				endAfter(v)
				changed = true
			}
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

func endAfter(call *ir.Value) {
	b := call.Block
	b.ClearTerminator()
	for b.Last() != call {
		discard(b.Last())
	}
	ir.AtEnd(b).At(call.Pos).Emit(ir.OpUnreachable, ir.Void)
}

// discard removes an instruction that never runs to any effect.
func discard(v *ir.Value) {
	if v.NumUses() > 0 {
		v.ReplaceUses(v.Block.Func.Undef(v.Type))
	}
	v.Remove()
}

// pruneDeadEnd removes what surely leads to an unreachable instruction.
func (c *cleaner) pruneDeadEnd(b *ir.Block) (changed bool) {
	end := b.Last()
	if end.Op != ir.OpUnreachable {
		return false
	}
	// Calls and volatile accesses stay: they may be how the program stops.
	for v := end.Prev(); v != nil && !v.Op.IsCall() && v.IsSimple(); v = end.Prev() {
		discard(v)
		changed = true
	}
	if b.First() != end {
		return changed
	}
	for i := len(b.Preds) - 1; i >= 0; i = min(i, len(b.Preds)) - 1 {
		pred, edge := b.Pred(i), b.Preds[i].Index
		switch last := pred.Last(); {
		case last.Op == ir.OpJump:
			pred.ClearTerminator()
			ir.AtEnd(pred).At(end.Pos).Emit(ir.OpUnreachable, ir.Void)
		case last.Op == ir.OpBranch:
			takeEdge(pred, 1-edge)
		case last.Op == ir.OpSwitch && edge > 0:
			pred.RemoveCase(edge - 1)
		default:
			continue
		}
		changed = true
	}
	return changed
}

// demoteInvoke makes a call of an invoke whose handler is never entered, or does nothing.
func demoteInvoke(b *ir.Block) bool {
	invoke := b.Last()
	if !invoke.CallAttrs().Has(ir.NoUnwind) && !onlyResumes(invoke) {
		return false
	}
	plain := *invoke.Call()
	plain.Clauses = nil
	args := make([]*ir.Value, invoke.NumArgs())
	for i, arg := range invoke.Args() {
		args[i] = arg
	}
	builder := ir.Before(invoke)
	call := builder.Call(ir.OpCall, &plain, args...)
	for use := range invoke.Uses() {
		if part := use.User(); part.Op == ir.OpResult {
			part.ReplaceWith(builder.Result(call, int(part.Aux)))
		} else {
			discard(part)
		}
	}
	b.JumpToSucc(0)
	return true
}

// onlyResumes reports whether all that an invoke does about an exception is to pass it on.
func onlyResumes(invoke *ir.Value) bool {
	if slices.ContainsFunc(invoke.Call().Clauses, func(c ir.Clause) bool { return c.Kind != ir.Cleanup }) {
		return false
	}
	handler := invoke.Block.Succ(1)
	end, from := handler.Body(), -1
	if end.Op == ir.OpJump {
		end, from = handler.Succ(0).Body(), handler.Succs[0].Index
	}
	if end.Op != ir.OpResume {
		return false
	}
	exception := end.Arg(0)
	if from >= 0 {
		exception = translate(exception, end.Block, from)
	}
	return exception.Op == ir.OpException && exception.Arg(0) == invoke
}

// mergeConditions turns two branches that share a destination into one, if the second is cheap.
func (c *cleaner) mergeConditions(b *ir.Block) bool {
	first := b.Last()
	// A loop's own test stays plain for the loop passes, and a phi for threading.
	if first.Aux != 0 || c.headers.has(b) || first.Arg(0).Op == ir.OpPhi || !simplify.Allows(c.ctx.Target, ir.OpSelect, ir.I64) {
		return false
	}
	for i, e := range b.Succs {
		next := e.Block
		second := next.Last()
		if len(next.Preds) != 1 || next == b || second.Op != ir.OpBranch || second.Aux != 0 || c.headers.has(next.Succ(0)) || c.headers.has(next.Succ(1)) {
			continue
		}
		shared := slices.IndexFunc(next.Succs, func(e ir.Edge) bool { return e.SameDestination(b.Succs[1-i]) })
		// The comparison, and one step towards it.
		const budget = 2
		if shared < 0 || speculationCost(c.ctx, next, budget) > budget || !feedsOnlyItsBranch(next) {
			continue
		}
		hoistBody(next, first)
		builder, cond := ir.Before(first), second.Arg(0)
		if shared != 1-i {
			cond = builder.Not(cond)
		}
		first.SetArg(0, builder.Binary([...]ir.Op{ir.OpAnd, ir.OpOr}[i], first.Arg(0), cond))
		next.JumpToSucc(1 - shared)
		c.bypass(next)
		return true
	}
	return false
}

func feedsOnlyItsBranch(b *ir.Block) bool {
	for v := b.First(); v != b.Last(); v = v.Next() {
		if user := v.OnlyUser(); user == nil || user.Block != b {
			return false
		}
	}
	return true
}

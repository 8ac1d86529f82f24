package latency

import (
	"cmp"
	"iter"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Balance regroups sums, and the other associative operations on integers, so
// that the operand which a loop waits for longest joins last.
//
// It assumes that no later pass regroups or needs the flags of what it rebuilds.
// It guarantees the same number of operations. See Baer and Bovet, "Compilation
// of Arithmetic Expressions for Parallel Computations" (1968).
func Balance(ctx *pass.Context, f *ir.Func) bool {
	changed := eachLoop(ctx, f, 0, isTreeRoot, func(t *tuner) bool {
		p := t.predict(t.addAsItIs)
		return p.Carried >= nearlyBound*p.Work.Cycles() && t.balance(loop.Values(t.loop))
	})
	for _, b := range f.Blocks {
		changed = balanceLongBlock(ctx, b) || changed
	}
	return changed
}

// nearlyBound is the share of its ports' time that code must wait for results. Otherwise it only pays for longer live ranges.
const nearlyBound = 0.6

// balanceLongBlock is for code that is too long for the core to overlap with what follows, such as unrolled rounds.
func balanceLongBlock(ctx *pass.Context, b *ir.Block) bool {
	size, trees := 0, 0
	for v := b.First(); v != nil; v = v.Next() {
		if size++; isTreeRoot(v) {
			trees++
		}
	}
	if size <= maxLoopSize || trees < size/maxLeaves/2 {
		return false
	}
	t := pass.Scratch[tuner](ctx)
	t.model = ctx.Target.Model()
	t.estimator.Start(t.model)
	for v := range b.Values() {
		t.addAsItIs(v)
	}
	p := t.estimator.Predict()
	return p.Path >= nearlyBound*p.Work.Cycles() && t.balance(b.Values())
}

const maxLeaves = 16

func isRegroupable(v *ir.Value) bool {
	return (v.Op == ir.OpAdd || v.Op == ir.OpXor || v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op >= ir.OpSMin && v.Op <= ir.OpUMax) &&
		(v.Type == ir.I32 || v.Type == ir.I64 || v.Type == ir.I16 || v.Type == ir.I8)
}

// isPartOf reports whether v is only a step towards its user.
func isPartOf(v, user *ir.Value) bool {
	return v.Op == user.Op && v.Block == user.Block && v.NumUses() == 1
}

func isTreeRoot(v *ir.Value) bool {
	return isRegroupable(v) && (v.NumUses() != 1 || !isPartOf(v, v.OnlyUser())) && (isPartOf(v.Arg(0), v) || isPartOf(v.Arg(1), v))
}

// operand is a leaf of a tree, or some of them combined.
type operand struct {
	*ir.Value
	ready float32
	// before is the old tree's earliest step at which it is available, counted from the root.
	before int
}

// balance goes through the code of the latest prediction, and keeps its times up to date.
func (t *tuner) balance(code iter.Seq[*ir.Value]) (changed bool) {
	t.ready.Clear()
	for v := range code {
		if v.Op == ir.OpPhi {
			t.ready.Set(v.ID, t.estimator.Ready(v))
			continue
		}
		var start float32
		for _, arg := range v.Args() {
			start = max(start, t.ready.Get(arg.ID))
		}
		t.ready.Set(v.ID, start+float32(t.model.TimingOf(v).Latency))
		changed = isTreeRoot(v) && t.regroup(v) || changed
	}
	return changed
}

// regroup rebuilds a tree by combining its two earliest operands again and again, if that makes it earlier.
func (t *tuner) regroup(root *ir.Value) bool {
	steps, leaves := t.takeApart(root)
	if leaves == nil {
		return false
	}
	latency := float32(t.model.Timing(root.Op, root.Type, root.Type).Latency)
	reduce := func(operands []operand, combine func(x, y operand) *ir.Value) operand {
		for len(operands) > 1 {
			slices.SortStableFunc(operands, func(x, y operand) int { return cmp.Compare(x.ready, y.ready) })
			x, y := operands[0], operands[1]
			operands = append(operands[2:], operand{combine(x, y), y.ready + latency, min(x.before, y.before)})
		}
		return operands[0]
	}
	if reduce(slices.Clone(leaves), func(_, _ operand) *ir.Value { return nil }).ready >= t.ready.Get(root.ID) {
		return false
	}
	result := reduce(leaves, func(x, y operand) *ir.Value {
		first, second := y.Value, x.Value
		if first.IsConstant() || x.Op != ir.OpLoad && y.Op == ir.OpLoad {
			first, second = second, first
		}
		return ir.Before(steps[min(x.before, y.before)]).Binary(root.Op, first, second)
	})
	t.ready.Set(result.ID, result.ready)
	root.ReplaceUses(result.Value)
	ssa.RemoveIfDead(root)
	return true
}

// takeApart returns a tree's steps, from the last to the first, and its leaves, unless it is too large or too spread out.
func (t *tuner) takeApart(root *ir.Value) (steps []*ir.Value, leaves []operand) {
	for v, missing, passed := root, 1, 0; missing > 0; v, passed = v.Prev(), passed+1 {
		if len(steps) == maxLeaves-1 || passed == maxLoopSize {
			return nil, nil
		}
		if v != root && (!isPartOf(v, root) || !slices.Contains(steps, v.OnlyUser())) {
			continue
		}
		missing--
		for _, arg := range v.Args() {
			if isPartOf(arg, root) {
				missing++
			} else {
				leaves = append(leaves, operand{arg, t.ready.Get(arg.ID), len(steps)})
			}
		}
		steps = append(steps, v)
	}
	return steps, leaves
}

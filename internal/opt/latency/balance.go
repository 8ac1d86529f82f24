package latency

import (
	"cmp"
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
	return eachLoop(ctx, f, isTreeRoot, (*tuner).balance)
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

func (t *tuner) balance() (changed bool) {
	// A loop that is bound by its ports only pays for longer live ranges.
	const nearlyBound = 0.7
	if p := t.predict(t.addAsItIs); p.Carried < nearlyBound*p.Work.Cycles() {
		return false
	}
	for v := range loop.Values(t.loop) {
		if isTreeRoot(v) && t.regroup(v) {
			changed = true
			t.predict(t.addAsItIs)
		}
	}
	return changed
}

// regroup rebuilds a tree by combining its two earliest operands again and again, if that makes it earlier.
func (t *tuner) regroup(root *ir.Value) bool {
	steps, leaves := t.takeApart(root)
	if len(leaves) > maxLeaves {
		return false
	}
	latency := float32(t.Target.Model().Timing(root.Op, root.Type, root.Type).Latency)
	reduce := func(operands []operand, combine func(x, y operand) *ir.Value) operand {
		for len(operands) > 1 {
			slices.SortStableFunc(operands, func(x, y operand) int { return cmp.Compare(x.ready, y.ready) })
			x, y := operands[0], operands[1]
			operands = append(operands[2:], operand{combine(x, y), y.ready + latency, min(x.before, y.before)})
		}
		return operands[0]
	}
	old := t.readyAsGrouped(root, latency)
	if reduce(slices.Clone(leaves), func(_, _ operand) *ir.Value { return nil }).ready >= old {
		return false
	}
	result := reduce(leaves, func(x, y operand) *ir.Value {
		first, second := y.Value, x.Value
		if first.IsConstant() || x.Op != ir.OpLoad && y.Op == ir.OpLoad {
			first, second = second, first
		}
		return ir.Before(steps[min(x.before, y.before)]).Binary(root.Op, first, second)
	})
	root.ReplaceUses(result.Value)
	ssa.RemoveIfDead(root)
	return true
}

// takeApart returns a tree's steps, from the last to the first, and its leaves.
func (t *tuner) takeApart(root *ir.Value) (steps []*ir.Value, leaves []operand) {
	for v, missing := root, 1; missing > 0; v = v.Prev() {
		if v != root && (!isPartOf(v, root) || !slices.Contains(steps, v.OnlyUser())) {
			continue
		}
		missing--
		for _, arg := range v.Args() {
			if isPartOf(arg, root) {
				missing++
			} else {
				leaves = append(leaves, operand{arg, t.estimator.Ready(arg), len(steps)})
			}
		}
		steps = append(steps, v)
	}
	return steps, leaves
}

func (t *tuner) readyAsGrouped(step *ir.Value, latency float32) (ready float32) {
	for _, arg := range step.Args() {
		if isPartOf(arg, step) {
			ready = max(ready, t.readyAsGrouped(arg, latency))
		} else {
			ready = max(ready, t.estimator.Ready(arg))
		}
	}
	return ready + latency
}

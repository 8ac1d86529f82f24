package nest

// A loop's guard keeps invariant loads from leaving the loops around it. A nest
// is only worth transforming if its loops run, so the tree assumes that they
// do, and treats as parameters all that then comes out.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// earlyStep is an instruction to run before the nest or, for a branch, the successor that it must take.
type earlyStep struct {
	*ir.Value
	successor int
}

func (l *lifter) isInvariant(v *ir.Value) bool { return l.root.IsInvariant(v) || l.isEarly[v] }

// takeEarly moves an instruction before the nest, if the nest is sure to run it and it always gives the same.
func (l *lifter) takeEarly(v *ir.Value) bool {
	if l.choices > 0 || v.HasEffects() {
		return false
	}
	for _, arg := range v.Args() {
		if !l.isInvariant(arg) {
			return false
		}
	}
	if v.Op == ir.OpLoad {
		for w := range loop.Values(l.root) {
			if l.Aliases.MayEverModify(w, analysis.LocationOf(v)) {
				return false
			}
		}
	}
	l.early, l.isEarly[v] = append(l.early, earlyStep{Value: v}), true
	return true
}

// assumeGuard returns the edge into a loop, if b ends in that loop's invariant guard, and assumes that it is taken.
func (l *lifter) assumeGuard(b *ir.Block) (ir.Edge, bool) {
	condition := b.Last().Arg(0)
	if l.choices > 0 || condition.Op != ir.OpICmp || !l.isInvariant(condition) {
		return ir.Edge{}, false
	}
	entered := func(e ir.Edge) *analysis.Loop {
		if e.Block.Last().Op != ir.OpJump || len(e.Block.Preds) != 1 {
			return nil
		}
		if next := e.Block.Succ(0); l.Nest.IsHeader(next) && !l.Nest.Of(next).Contains(b) {
			return l.Nest.Of(next)
		}
		return nil
	}
	i := slices.IndexFunc(b.Succs, func(e ir.Edge) bool { return entered(e) != nil })
	if i < 0 || entered(b.Succs[1-i]) != nil || !l.boundsAny(condition, entered(b.Succs[i])) {
		return ir.Edge{}, false
	}
	l.early = append(l.early, earlyStep{b.Last(), i})
	return b.Succs[i], true
}

// boundsAny tells a guard from a test of some option: it compares what a loop's bound, or an inner one's, is made of.
func (l *lifter) boundsAny(condition *ir.Value, guarded *analysis.Loop) bool {
	const reach = 6
	var isMadeOf func(v *ir.Value, depth int) bool
	isMadeOf = func(v *ir.Value, depth int) bool {
		if v.IsConstant() {
			return false
		}
		found := v == condition.Arg(0) || v == condition.Arg(1)
		for i := 0; i < v.NumArgs() && !found && depth < reach && v.Op != ir.OpLoad; i++ {
			found = isMadeOf(v.Arg(i), depth+1)
		}
		return found
	}
	test := guarded.Latch().Last()
	return test.Op == ir.OpBranch && isMadeOf(test.Arg(0), 0) ||
		slices.ContainsFunc(guarded.Children, func(inner *analysis.Loop) bool { return l.boundsAny(condition, inner) })
}

// runEarly emits the early steps.
func (e *emitter) runEarly(require func(*ir.Value)) {
	e.Cloner.Start(e.f, e.f)
	for _, step := range e.early {
		if step.Op != ir.OpBranch {
			e.Cloner.Map(step.Value, e.b.Repeat(step.Value, e.Cloner.Value))
		} else if condition := e.Cloner.Value(step.Arg(0)); step.successor == 0 {
			require(condition)
		} else {
			require(e.b.Not(condition))
		}
	}
}

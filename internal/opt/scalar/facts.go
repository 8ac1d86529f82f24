package scalar

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// facts holds what is known of values because of the edges that lead to the
// current block. Blocks are entered in the dominator tree's preorder.
type facts struct {
	dom *analysis.DomTree
	// stack holds the facts of the block's dominators, outermost first, after an unused entry.
	stack []fact
	// latest is the place in stack of each value's newest fact, or 0.
	latest ir.Table[ir.ValueID, int32]
	block  *ir.Block
}

type fact struct {
	subject *ir.Value
	scope   *ir.Block
	// earlier is the place of the subject's previous fact.
	earlier    int32
	comparison analysis.Comparison
	// interval sums up this fact and the earlier ones. Its Width is 0 if it says nothing.
	interval analysis.Interval
}

func (k *facts) reset(dom *analysis.DomTree) {
	k.dom, k.stack = dom, append(k.stack[:0], fact{})
	k.latest.Clear()
}

func (k *facts) enter(b *ir.Block) {
	for top := len(k.stack) - 1; top > 0 && !k.dom.Dominates(k.stack[top].scope, b); top-- {
		k.latest.Set(k.stack[top].subject.ID, k.stack[top].earlier)
		k.stack = k.stack[:top]
	}
	k.block = b
	if from, ok := onlyEntry(k.dom, b); ok {
		edgeFacts(from, k.add)
	}
}

// onlyEntry returns the one edge into b that is not a back edge, as its source and index there.
func onlyEntry(dom *analysis.DomTree, b *ir.Block) (from ir.Edge, ok bool) {
	for _, e := range b.Preds {
		if !dom.Dominates(b, e.Block) {
			if ok {
				return from, false
			}
			from, ok = e, true
		}
	}
	return from, ok
}

// edgeFacts passes on what holds when a block is left along one of its edges.
func edgeFacts(from ir.Edge, learn func(analysis.Comparison)) {
	switch last := from.Block.Last(); last.Op {
	case ir.OpBranch:
		const depth = 3
		conditionFacts(from.Block.Func, last.Arg(0), from.Index == 0, depth, learn)
	case ir.OpSwitch:
		const mostExclusions = 4
		x, cond, values := last.Arg(0), ir.NE, last.Cases()
		if from.Index > 0 {
			cond, values = ir.EQ, values[from.Index-1:from.Index]
		}
		for _, value := range values[:min(len(values), mostExclusions)] {
			learn(analysis.Comparison{Op: ir.OpICmp, Cond: cond, X: x, Y: from.Block.Func.Const(x.Type, value)})
		}
	}
}

func conditionFacts(f *ir.Func, cond *ir.Value, truth bool, depth int, learn func(analysis.Comparison)) {
	isComparison := cond.Op == ir.OpICmp || cond.Op == ir.OpFCmp
	// Most comparisons serve only their branch, and nobody will ask about them.
	if !isComparison || cond.NumUses() > 1 {
		learn(analysis.Comparison{Op: ir.OpICmp, Cond: ir.EQ, X: cond, Y: f.Bool(truth)})
	}
	switch {
	case isComparison:
		learn(analysis.ComparisonOf(cond, truth))
	case depth > 0 && (cond.Op == ir.OpAnd && truth || cond.Op == ir.OpOr && !truth):
		conditionFacts(f, cond.Arg(0), truth, depth-1, learn)
		conditionFacts(f, cond.Arg(1), truth, depth-1, learn)
	}
}

func (k *facts) add(c analysis.Comparison) {
	x, r := c.Interval()
	if x == nil {
		k.push(c.X, c, analysis.Interval{})
		k.push(c.Y, c, analysis.Interval{})
		return
	}
	k.push(x, c, r)
	if x != c.X {
		k.push(c.X, c, r.Plus(c.X.Arg(1).Aux))
	}
}

func (k *facts) push(subject *ir.Value, c analysis.Comparison, r analysis.Interval) {
	if subject.IsConstant() {
		return
	}
	earlier := k.latest.Get(subject.ID)
	if before := k.stack[earlier].interval; r.Width == 0 {
		r = before
	} else if before.Width != 0 && before.Overlaps(r) {
		r, _ = before.Intersect(r)
	}
	k.latest.Set(subject.ID, int32(len(k.stack)))
	k.stack = append(k.stack, fact{subject, k.block, earlier, c, r})
}

// constant returns the constant that v must be here, or nil.
func (k *facts) constant(v *ir.Value) *ir.Value {
	if r := &k.stack[k.latest.Get(v.ID)].interval; r.Width != 0 && r.Span == 0 && (v.Type.IsInt() || r.Low == 0) {
		return k.block.Func.Const(v.Type, r.First())
	}
	return nil
}

// interval returns the numbers that an integer or pointer of at most 64 bits can be here.
func (k *facts) interval(v *ir.Value) analysis.Interval {
	r := analysis.IntervalOf(v)
	narrow := func(tested analysis.Interval) {
		if tested.Width != 0 && tested.Overlaps(r) {
			r, _ = r.Intersect(tested)
		}
	}
	narrow(k.tested(v))
	if v.Op == ir.OpZExt || v.Op == ir.OpSExt {
		switch source := k.tested(v.Arg(0)); {
		case source.Width == 0:
		case v.Op == ir.OpSExt && source.First() <= source.Last():
			narrow(analysis.Between(source.First(), source.Last(), r.Width))
		case v.Op == ir.OpZExt && uint64(source.First()) <= uint64(source.Last()):
			narrow(analysis.Between(int64(source.Low), int64(source.Low+source.Span), r.Width))
		}
	}
	return r
}

func (k *facts) tested(v *ir.Value) analysis.Interval { return k.stack[k.latest.Get(v.ID)].interval }

// decide reports whether the facts settle a comparison, and how.
func (k *facts) decide(question analysis.Comparison) (result, known bool) {
	if len(k.stack) == 1 || question.X.Type.IsVector() {
		return false, false
	}
	if x, want := question.Interval(); x != nil {
		if result, known = k.interval(x).Within(want); known {
			return result, true
		}
	}
	const mostFacts = 8
	for i, left := k.latest.Get(question.X.ID), mostFacts; i != 0 && left > 0 && !known; i, left = k.stack[i].earlier, left-1 {
		result, known = k.stack[i].comparison.Implies(question)
	}
	return result, known
}

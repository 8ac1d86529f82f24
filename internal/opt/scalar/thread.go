package scalar

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Thread sends an edge past a branch or switch whose outcome it settles, through
// a copy of the instructions in between.
//
// It assumes nothing. It guarantees that loops keep one entry, since it copies no
// header, and that growth is bounded. See Mueller and Whalley, "Avoiding
// Conditional Branches by Code Replication" (1995).
func Thread(ctx *pass.Context, f *ir.Func) (changed bool) {
	t := pass.Scratch[threader](ctx)
	t.f, t.dom, t.budget = f, analysis.Dominators(f), 64+f.NumValues()/2
	order := analysis.ReversePostorder(f)
	t.headers.find(order)
	t.copied.Clear()
	// Repairing a value with a distant use walks all the way there.
	const walksPerBlock = 256
	t.updater.Walked = 0
	for _, b := range order {
		if t.updater.Walked > walksPerBlock*len(order) {
			break
		}
		if len(b.Preds) > 1 && isChoice(b.Last()) && !t.headers.has(b) && t.threadBlock(b) {
			changed = true
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

type threader struct {
	f       *ir.Func
	dom     *analysis.DomTree
	headers headerSet
	// budget is how many more instructions may be copied.
	budget  int
	routes  []route
	indices []int
	copies  ir.Table[ir.ValueID, *ir.Value]
	copied  ir.Table[ir.BlockID, struct{}]
	updater ssa.Updater
}

// route says that what enters a block from an edge leaves it along another.
type route struct {
	from ir.Edge
	exit int
}

// copyCost returns how many instructions threading b would copy, or false if it cannot or should not.
func copyCost(b *ir.Block) (count int, ok bool) {
	const mostInstructions, mostPhis = 6, 32
	phis := 0
	for v := b.First(); v != b.Last(); v = v.Next() {
		switch {
		case v.Op == ir.OpPhi:
			phis++
		case v.Type == ir.Tuple || v.Op == ir.OpAsm || v.Op == ir.OpCall && v.CallAttrs().Has(ir.ReturnsTwice):
			return 0, false
		case v.OnlyUser() != b.Last():
			count++
		}
		if count > mostInstructions || phis > mostPhis {
			return 0, false
		}
	}
	return count, true
}

func (t *threader) threadBlock(b *ir.Block) (changed bool) {
	size, ok := copyCost(b)
	// Finding each edge's case is a search.
	const mostPairs = 1 << 16
	if !ok || len(b.Preds)*len(b.Succs) > mostPairs {
		return false
	}
	t.routes = t.routes[:0]
	for i, e := range b.Preds {
		const depth = 3
		if constant := t.evaluate(b.Last().Arg(0), b, i, depth); constant != nil && constant.Op == ir.OpConst {
			t.routes = append(t.routes, route{e, edgeTaken(b.Last(), constant)})
		}
	}
	slices.SortStableFunc(t.routes, func(x, y route) int { return x.exit - y.exit })
	for routes := t.routes; len(routes) > 0 && t.budget >= size; t.budget -= size {
		exit := routes[0].exit
		for t.indices = t.indices[:0]; len(routes) > 0 && routes[0].exit == exit; routes = routes[1:] {
			t.indices = append(t.indices, routes[0].from.Block.Succs[routes[0].from.Index].Index)
		}
		if changed = true; len(t.indices) == len(b.Preds) {
			takeEdge(b, exit)
			break
		}
		t.divert(b, b.SplitPreds(t.indices), exit)
	}
	return changed
}

// evaluate returns the constant that v is in b when that is entered from predecessor i, or nil.
func (t *threader) evaluate(v *ir.Value, b *ir.Block, i, depth int) *ir.Value {
	if v.Block != b || v.Op == ir.OpPhi {
		return t.valueOnEdge(translate(v, b, i), b, i)
	}
	if depth == 0 || !v.Op.IsPure() || v.NumArgs() == 0 || v.NumArgs() > 2 {
		return nil
	}
	if question := analysis.ComparisonOf(v, true); question.X != nil && entersFromOutside(question.X, b) && entersFromOutside(question.Y, b) {
		question.X, question.Y = translate(question.X, b, i), translate(question.Y, b, i)
		return cmp.Or(simplify.Fold(v, question.X, question.Y), t.decide(question, b, i))
	}
	first := t.evaluate(v.Arg(0), b, i, depth-1)
	switch {
	case first != nil && v.NumArgs() == 1:
		return simplify.Fold(v, first)
	case first != nil && absorbs(v.Op, first):
		return first
	case first == nil && v.Op != ir.OpAnd && v.Op != ir.OpOr:
		return nil
	}
	second := t.evaluate(v.Arg(1), b, i, depth-1)
	switch {
	case second != nil && absorbs(v.Op, second):
		return second
	case first == nil || second == nil:
		return nil
	}
	return simplify.Fold(v, first, second)
}

func entersFromOutside(v *ir.Value, b *ir.Block) bool { return v.Block != b || v.Op == ir.OpPhi }

// valueOnEdge returns the constant that a value from outside b is on the way in, or nil.
func (t *threader) valueOnEdge(v *ir.Value, b *ir.Block, i int) (constant *ir.Value) {
	if v.IsConstant() {
		return v
	}
	if question := analysis.ComparisonOf(v, true); question.X != nil {
		return t.decide(question, b, i)
	}
	t.factsOnEdge(b, i, func(c analysis.Comparison) {
		if c.Op == ir.OpICmp && c.Cond == ir.EQ && c.X == v && c.Y.Op == ir.OpConst {
			constant = c.Y
		}
	})
	return constant
}

func (t *threader) decide(question analysis.Comparison, b *ir.Block, i int) (constant *ir.Value) {
	if question.X.Type.IsVector() {
		return nil
	}
	if question.Op == ir.OpICmp && question.X == question.Y {
		return t.f.Bool(question.Cond&ir.Equal != 0)
	}
	if x, want := question.Interval(); x != nil {
		if result, known := analysis.IntervalOf(x).Within(want); known {
			return t.f.Bool(result)
		}
	}
	t.factsOnEdge(b, i, func(c analysis.Comparison) {
		if result, known := c.Implies(question); known {
			constant = t.f.Bool(result)
		}
	})
	return constant
}

// factsOnEdge passes on what the nearest tests before an edge into b have shown.
// The old dominators still serve, but for the blocks that have been copied.
func (t *threader) factsOnEdge(b *ir.Block, i int, learn func(analysis.Comparison)) {
	const mostSteps = 6
	edgeFacts(b.Preds[i], learn)
	at := b.Pred(i)
	for step := 0; step < mostSteps && at != nil && !t.copied.Has(at.ID); step++ {
		switch {
		case len(at.Preds) == 1:
			edgeFacts(at.Preds[0], learn)
			at = at.Pred(0)
		case t.dom.Contains(at):
			at = t.dom.Parent(at)
		default:
			return
		}
	}
}

// divert fills bridge, which jumps to b, with a copy of b, and points it at one of b's successors.
func (t *threader) divert(b, bridge *ir.Block, exit int) {
	t.copied.Set(b.ID, struct{}{})
	t.copies.Clear()
	copyOf := func(v *ir.Value) *ir.Value { return cmp.Or(t.copies.Get(v.ID), v) }
	for v := b.First(); v != b.Last(); v = v.Next() {
		if v.Op == ir.OpPhi {
			t.copies.Set(v.ID, v.Arg(bridge.Succs[0].Index))
			continue
		}
		t.copies.Set(v.ID, ir.Before(bridge.Last()).Repeat(v, copyOf))
	}
	out := b.Succs[exit]
	bridge.Redirect(0, out.Block)
	for phi := range out.Block.Phis() {
		phi.AddArg(copyOf(phi.Arg(out.Index)))
	}
	for v := b.First(); v != b.Last(); v = v.Next() {
		t.updater.Start(t.f, v.Type)
		t.updater.Define(b, v)
		t.updater.Define(bridge, copyOf(v))
		for use := range v.Uses() {
			if use.Block() != b {
				t.updater.RewriteUse(use)
			}
		}
	}
	ssa.RemoveIfDead(copyOf(b.Last().Arg(0)))
}

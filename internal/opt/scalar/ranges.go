package scalar

import (
	"math"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Ranges finds signed bounds for every integer, around loops and through the
// tests that guard them, and uses them to make extensions, divisions and
// comparisons cheaper.
//
// It assumes nothing, and gives up on a function whose bounds do not settle in a
// few rounds. It guarantees that a flag which it adds holds where the instruction
// stands. It is Cousot and Cousot's interval analysis with widening, "Static
// Determination of Dynamic Properties of Programs" (1976).
func Ranges(ctx *pass.Context, f *ir.Func) bool {
	const mostRounds = 10
	if !hasRangeWork(f) {
		return false
	}
	r := pass.Scratch[ranger](ctx)
	r.dom, r.changed = analysis.Dominators(f), false
	r.known.Clear()
	r.inputs.Clear()
	r.growths.Clear()
	for range mostRounds {
		if r.grew = false; !r.walk(r.evaluate) {
			r.walk(r.narrow)
			r.walk(r.improve)
			return r.changed
		}
	}
	return false
}

// hasRangeWork reports whether a function divides, or extends signs in a loop.
func hasRangeWork(f *ir.Func) bool {
	for _, b := range f.Blocks {
		for v := b.First(); v != nil; v = v.Next() {
			if v.Op.IsDivision() || v.Op == ir.OpSExt && v.Arg(0).Op != ir.OpLoad && len(f.Blocks) > 1 && analysis.Loops(f).Of(b) != nil {
				return true
			}
		}
	}
	return false
}

type ranger struct {
	dom   *analysis.DomTree
	facts facts
	known ir.Table[ir.ValueID, bounds]
	// inputs holds what has reached a phi since it was last evaluated.
	inputs ir.Table[ir.ValueID, bounds]
	// growths counts how often a phi has had to grow for an edge that leads back.
	growths ir.Table[ir.ValueID, int8]
	// assumed holds on the edge, or the side of a select, that is in hand.
	assumed       []analysis.Comparison
	grew, changed bool
}

// walk visits every instruction with its block's facts, and reports whether a loop's phi outgrew its bounds.
func (r *ranger) walk(visit func(*ir.Value)) bool {
	r.facts.reset(r.dom)
	for _, b := range r.dom.Preorder {
		r.facts.enter(b)
		for v := range b.Values() {
			visit(v)
		}
	}
	return r.grew
}

// of returns the bounds that a value has wherever it is.
func (r *ranger) of(v *ir.Value) bounds {
	switch {
	case v.Op == ir.OpConst:
		return bounds{v.Aux, v.Aux}
	case r.known.Has(v.ID):
		return r.known.Get(v.ID)
	}
	return allNumbers(v.Type)
}

// here returns the bounds that a value has in the block in hand.
func (r *ranger) here(v *ir.Value) bounds {
	const mostFacts = 4
	result := r.of(v)
	if v.Op == ir.OpConst {
		return result
	}
	for i, left := r.facts.latest.Get(v.ID), mostFacts; i != 0 && left > 0; i, left = r.facts.stack[i].earlier, left-1 {
		result = r.refine(result, v, r.facts.stack[i].comparison)
	}
	for _, c := range r.assumed {
		result = r.refine(result, v, c)
	}
	return result
}

func (r *ranger) refine(old bounds, v *ir.Value, c analysis.Comparison) bounds {
	switch {
	case c.X == v:
		return old.given(c.Cond, r.of(c.Y))
	case c.Y == v:
		return old.given(c.Cond.Swapped(), r.of(c.X))
	}
	if x, tested := c.Interval(); x == v && tested.First() <= tested.Last() {
		return old.clipped(bounds{tested.First(), tested.Last()})
	}
	return old
}

func (r *ranger) assume(c analysis.Comparison) { r.assumed = append(r.assumed, c) }

// evaluate lets bounds grow from those of the round before.
func (r *ranger) evaluate(v *ir.Value) {
	if v.Op == ir.OpPhi && r.known.Has(v.ID) && r.inputs.Has(v.ID) {
		r.inputs.Set(v.ID, r.inputs.Get(v.ID).union(r.known.Get(v.ID)))
	}
	r.narrow(v)
}

// narrow gives a value the bounds that follow from its arguments. Once nothing grows, that wins back some of what widening lost.
func (r *ranger) narrow(v *ir.Value) {
	switch {
	case v.Op.IsTerminator():
		for i := range v.Block.Succs {
			r.send(v.Block, i)
		}
	case !hasBounds(v.Type):
	case v.Op == ir.OpPhi:
		r.known.Set(v.ID, r.received(v))
		r.inputs.Set(v.ID, noNumbers)
	default:
		r.known.Set(v.ID, r.compute(v))
	}
}

func (r *ranger) received(phi *ir.Value) bounds {
	if r.inputs.Has(phi.ID) {
		return r.inputs.Get(phi.ID)
	}
	return noNumbers
}

// send passes the arguments of phis along an edge.
func (r *ranger) send(from *ir.Block, i int) {
	edge := from.Succs[i]
	if !edge.Block.HasPhis() {
		return
	}
	edgeFacts(ir.Edge{Block: from, Index: i}, r.assume)
	leadsBack := r.dom.Index(edge.Block) <= r.dom.Index(from)
	for phi := edge.Block.First(); phi.Op == ir.OpPhi; phi = phi.Next() {
		if !hasBounds(phi.Type) {
			continue
		}
		input := r.here(phi.Arg(edge.Index))
		if old := r.of(phi); leadsBack && !input.within(old) {
			input, r.grew = r.widen(phi, old, input), true
		}
		r.inputs.Set(phi.ID, r.received(phi).union(input))
	}
	r.assumed = r.assumed[:0]
}

// widen moves a bound that keeps growing to -1 or 0, or else to the end of the type.
func (r *ranger) widen(phi *ir.Value, old, input bounds) bounds {
	growths, all := r.growths.Get(phi.ID), allNumbers(phi.Type)
	r.growths.Set(phi.ID, min(growths+1, 2))
	switch {
	case growths == 0 && input.high-input.low > 1:
		// The input's own definition may bound it, as a remainder's does.
		return input
	case input.low < old.low && input.low >= -1:
		input.low = min(input.low, 0)
	case input.low < old.low:
		input.low = all.low
	}
	if input.high > old.high {
		input.high = all.high
	}
	return input
}

func (r *ranger) compute(v *ir.Value) bounds {
	switch {
	case v.Op == ir.OpSelect:
		return r.side(v, true).union(r.side(v, false))
	case v.Op == ir.OpZExt && v.Arg(0).Type == ir.I1:
		return bounds{0, 1}
	case !v.Op.IsPure() || v.NumArgs() == 0 || !hasBounds(v.Arg(0).Type) || v.Op == ir.OpFreeze:
		return allNumbers(v.Type)
	}
	x := r.here(v.Arg(0))
	if x.isEmpty() {
		return noNumbers
	}
	if v.Op.Shape() != ir.ShapeIntBinary {
		return unaryBounds(v, x)
	}
	if y := r.here(v.Arg(1)); !y.isEmpty() {
		return binaryBounds(v, x, y)
	}
	return noNumbers
}

// side returns the bounds of what a select chooses when its condition is true, or false.
func (r *ranger) side(choice *ir.Value, truth bool) bounds {
	arg := choice.Arg(2)
	if truth {
		arg = choice.Arg(1)
	}
	r.assume(analysis.ComparisonOf(choice.Arg(0), truth))
	result := r.here(arg)
	r.assumed = r.assumed[:0]
	return result
}

func (r *ranger) improve(v *ir.Value) {
	if !v.Op.IsDivision() && v.Op != ir.OpSExt && v.Op != ir.OpUIToFP && v.Op != ir.OpICmp || !hasBounds(v.Arg(0).Type) {
		return
	}
	switch x := r.here(v.Arg(0)); {
	case x.isEmpty():
	case v.Op == ir.OpICmp:
		r.decide(v, x, r.here(v.Arg(1)))
	case x.low < 0:
	case v.Op == ir.OpSExt:
		v.Reset(ir.OpZExt, v.Arg(0))
		v.Flags, r.changed = ir.NonNeg, true
	case v.Op == ir.OpUIToFP:
		v.Flags, v.Settled, r.changed = v.Flags|ir.NonNeg, false, true
	default:
		r.improveDivision(v, x, r.here(v.Arg(1)))
	}
}

func (r *ranger) decide(v *ir.Value, x, y bounds) {
	if canHold := !x.given(v.Cond(), y).isEmpty(); canHold == x.given(v.Cond().Negated(ir.OpICmp), y).isEmpty() {
		v.ReplaceWith(v.Block.Func.Bool(canHold))
		r.changed = true
	}
}

// improveDivision is for a dividend that is not negative.
func (r *ranger) improveDivision(v *ir.Value, x, y bounds) {
	if y.low < 0 || y.isEmpty() {
		return
	}
	op, b, dividend, divisor := unsignedDivision(v.Op), ir.Before(v), v.Arg(0), v.Arg(1)
	switch {
	case op == ir.OpURem && x.high/2 < y.low:
		v.Reset(ir.OpUMin, dividend, b.Binary(ir.OpSub, dividend, divisor))
	case v.Type == ir.I64 && max(x.high, y.high) <= math.MaxUint32 && (y.low != y.high || y.low&(y.low-1) != 0):
		narrow := divideNarrowly(b, op, dividend, divisor)
		r.known.Set(narrow.ID, r.of(v))
		v.ReplaceWith(narrow)
	case v.Op != op:
		v.Op, v.Settled = op, false
	default:
		return
	}
	r.changed = true
}

func unsignedDivision(op ir.Op) ir.Op {
	if op == ir.OpSRem || op == ir.OpURem {
		return ir.OpURem
	}
	return ir.OpUDiv
}

// divideNarrowly is for 64-bit numbers that fit in 32.
func divideNarrowly(b ir.Builder, op ir.Op, x, y *ir.Value) *ir.Value {
	return b.Emit(ir.OpZExt, ir.I64, b.Binary(op, b.Emit(ir.OpTrunc, ir.I32, x), b.Emit(ir.OpTrunc, ir.I32, y)))
}

package analysis

import "github.com/whet-compiler/whet/internal/ir"

// claim is "low < high", or "low <= high", between numbers of one type.
type claim struct {
	low, high      Affine
	width          int
	strict, signed bool
}

// holdsOnEntry reports whether "a cond b" is known whenever a loop is entered.
// The condition is an ordering.
func (in *Inductions) holdsOnEntry(loop *Loop, cond ir.Cond, t ir.Type, a, b Affine) bool {
	const maxDominators = 16
	if cond&ir.Greater != 0 {
		a, b = b, a
	}
	c := claim{a, b, t.Bits(), cond&ir.Equal == 0, cond.IsSigned()}
	if a.IsConst() && b.IsConst() {
		if c.signed {
			return a.Const < b.Const || !c.strict && a.Const == b.Const
		}
		return uint64(a.Const) < uint64(b.Const) || !c.strict && a.Const == b.Const
	}
	if !c.strict && a.IsConst() && a.Const == lastValue(c.width, ordering(false, c.signed)) || in.follows(c, Affine{}) {
		return true
	}
	block := loop.Header
	for range maxDominators {
		if block = in.dom.Parent(block); block == nil {
			break
		}
		if len(block.Preds) == 1 && block.Pred(0).Last().Op == ir.OpBranch &&
			in.implies(block.Pred(0).Last().Arg(0), block.Preds[0].Index == 0, c) {
			return true
		}
	}
	return false
}

// implies reports whether a claim follows from a condition's outcome.
func (in *Inductions) implies(condition *ir.Value, outcome bool, c claim) bool {
	if condition.Op == ir.OpAnd && outcome || condition.Op == ir.OpOr && !outcome {
		x, y := condition.Arg(0), condition.Arg(1)
		return x.Op == ir.OpICmp && in.implies(x, outcome, c) || y.Op == ir.OpICmp && in.implies(y, outcome, c)
	}
	if condition.Op != ir.OpICmp || !HasAffineType(condition.Arg(0)) {
		return false
	}
	cond, low, high := condition.Cond(), condition.Arg(0), condition.Arg(1)
	if !outcome {
		cond = cond.Negated(ir.OpICmp)
	}
	if cond == ir.NE && high.IsIntConst(0) {
		cond = ir.UGT
	}
	if cond.IsEquality() {
		return false
	}
	if cond&ir.Greater != 0 {
		low, high = high, low
	}
	width, strict, signed := low.Type.Bits(), cond&ir.Equal == 0, cond.IsSigned()
	if width == c.width && signed == c.signed && in.Of(high).Equal(c.high) {
		known := in.Of(low)
		if known.Equal(c.low) && (strict || !c.strict) {
			return true
		}
		if known.IsConst() && c.low.IsConst() && c.low.Const >= 0 && c.low.Const < known.Const {
			return true
		}
	}
	a, b := in.Extended(low, signed), in.Extended(high, signed)
	if !in.fits(a, 64, signed || width < 64) || !in.fits(b, 64, signed || width < 64) {
		return false
	}
	slack := in.Sub(b, a)
	if strict {
		slack = slack.Plus(-1)
	}
	return in.follows(c, slack)
}

// follows reports whether a claim holds given that slack is not negative.
func (in *Inductions) follows(c claim, slack Affine) bool {
	if !in.fits(c.low, c.width, c.signed) || !in.fits(c.high, c.width, c.signed) {
		return false
	}
	// Constants near the ends of the range would overflow below.
	if !in.fits(c.low, 61, true) || !in.fits(c.high, 61, true) || !in.fits(slack, 61, true) {
		return false
	}
	margin, ok := in.bounds(in.Sub(in.Sub(c.high, c.low), slack))
	return ok && (margin.low > 0 || margin.low == 0 && !c.strict)
}

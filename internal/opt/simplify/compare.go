package simplify

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// comparison decides an integer comparison from what its arguments can be.
func (s *simplifier) comparison(v *ir.Value) *ir.Value {
	x, y := v.Arg(0), v.Arg(1)
	if x.Type.IsPtr() && v.Cond().IsEquality() && areDistinctObjects(x, y) {
		return s.f.Const(v.Type, flagOf(v.Cond() == ir.NE))
	}
	if !isNarrowInt(y) {
		return nil
	}
	if result, known := analysis.IntervalOf(x).Decides(v.Cond(), y.Aux); known {
		return s.f.Const(v.Type, flagOf(result))
	}
	if v.Cond().IsEquality() && (x.Op == ir.OpAnd || x.Op == ir.OpOr || x.Op == ir.OpShl) {
		if k := analysis.KnownBits(x); k.Zero&y.Uint()|k.One&^y.Uint() != 0 {
			return s.f.Const(v.Type, flagOf(v.Cond() == ir.NE))
		}
	}
	return nil
}

// areDistinctObjects reports whether x lies in a stack slot and y in another
// slot or a global. An address just past an object may be that of the next.
func areDistinctObjects(x, y *ir.Value) bool {
	slotOf := func(pointer *ir.Value) *ir.Value {
		if base, offset := analysis.SplitOffset(pointer); base.Op == ir.OpAlloca && uint64(offset) < uint64(base.Aux) {
			return base
		}
		return nil
	}
	slot := slotOf(x)
	return slot != nil && (y.Op == ir.OpAddr || slotOf(y) != nil && slotOf(y) != slot)
}

// mergeComparisons turns the and or or of two comparisons into one. An or is
// treated as the and of the opposites, negated.
func (s *simplifier) mergeComparisons(v *ir.Value) *ir.Value {
	a, b := v.Arg(0), v.Arg(1)
	if a.Op == v.Op && a.NumUses() == 1 && b.Op == ir.OpICmp {
		return s.mergeIntoChain(v, a, b)
	}
	if a.Op != b.Op || a.Op != ir.OpICmp && a.Op != ir.OpFCmp {
		return nil
	}
	truth := v.Op == ir.OpAnd
	if second, same := analysis.ComparisonOf(b, true).Over(a.Arg(0), a.Arg(1)); same {
		if merged := s.mergeConditions(v, a, second); merged != nil {
			return merged
		}
	}
	x, first := analysis.ComparisonOf(a, truth).Interval()
	y, second := analysis.ComparisonOf(b, truth).Interval()
	if x != nil && x == y && x.Type.IsInt() {
		return s.mergeIntervals(v, x, first, second)
	}
	if merged := s.mergeBoundsCheck(v, a, b); merged != nil {
		return merged
	}
	return s.mergeBoundsCheck(v, b, a)
}

// mergeIntoChain regroups (p op q) op last when q and last test the same value.
func (s *simplifier) mergeIntoChain(v, chain, last *ir.Value) *ir.Value {
	truth := v.Op == ir.OpAnd
	x, first := analysis.ComparisonOf(chain.Arg(1), truth).Interval()
	y, second := analysis.ComparisonOf(last, truth).Interval()
	if x == nil || x != y || !x.Type.IsInt() || !first.Overlaps(second) || !s.allows(ir.OpUDiv, x.Type) {
		return nil
	}
	if _, exact := first.Intersect(second); !exact {
		return nil
	}
	return s.become(v, form{op: v.Op}, chain.Arg(0), s.binary(v, v.Op, chain.Arg(1), last))
}

// mergeConditions merges the comparison a with another condition on the same arguments.
func (s *simplifier) mergeConditions(v, a *ir.Value, second ir.Cond) *ir.Value {
	first := a.Cond()
	if !analysis.SameOrder(first, second, a.Op) {
		return nil
	}
	outcomes := (first | second) &^ ir.Unsigned
	if v.Op == ir.OpAnd {
		outcomes = first & second &^ ir.Unsigned
	}
	if outcomes == 0 || outcomes.Negated(a.Op) == 0 {
		return s.f.Const(v.Type, flagOf(outcomes != 0))
	}
	if isUnsigned(first | second) {
		outcomes = unsigned(outcomes)
	}
	return s.become(v, form{op: a.Op, cond: outcomes}, a.Arg(0), a.Arg(1))
}

func (s *simplifier) mergeIntervals(v, x *ir.Value, first, second analysis.Interval) *ir.Value {
	if !first.Overlaps(second) {
		return s.f.Const(v.Type, flagOf(v.Op == ir.OpOr))
	}
	r, exact := first.Intersect(second)
	if !exact {
		return nil
	}
	if v.Op == ir.OpOr {
		r = r.Complement()
	}
	test := func(cond ir.Cond, x *ir.Value, n int64) *ir.Value {
		return s.become(v, form{op: ir.OpICmp, cond: cond}, x, s.f.Const(x.Type, n))
	}
	switch {
	case r.Span == 0:
		return test(ir.EQ, x, r.First())
	case r.Complement().Span == 0:
		return test(ir.NE, x, r.First()-1)
	case r.First() == analysis.MinSigned(r.Width):
		return test(ir.SLE, x, r.Last())
	case r.Last() == analysis.MaxSigned(r.Width):
		return test(ir.SGE, x, r.First())
	case !s.allows(ir.OpUDiv, x.Type):
		return nil
	case r.Last() == -1:
		return test(ir.UGE, x, r.First())
	case v.Op == ir.OpOr:
		r = r.Complement()
		return test(ir.UGT, s.binary(v, ir.OpAdd, x, s.f.Const(x.Type, -r.First())), int64(r.Span))
	}
	return test(ir.ULE, s.binary(v, ir.OpAdd, x, s.f.Const(x.Type, -r.First())), int64(r.Span))
}

// mergeBoundsCheck turns 0 <= x && x < n into one unsigned comparison. The sign
// of n must not rest on a flag, since n may be poison where x is negative.
func (s *simplifier) mergeBoundsCheck(v, sign, bound *ir.Value) *ir.Value {
	truth := v.Op == ir.OpAnd
	x, r := analysis.ComparisonOf(sign, truth).Interval()
	if x == nil || r != analysis.Between(0, analysis.MaxSigned(r.Width), r.Width) || bound.Arg(0) != x {
		return nil
	}
	n, cond := bound.Arg(1), analysis.ComparisonOf(bound, truth).Cond
	if n.Op != ir.OpZExt || n.Has(ir.NonNeg) || !isNeverPoison(n.Arg(0)) && n.Arg(0).Op != ir.OpLoad || cond != ir.SLT && cond != ir.SLE {
		return nil
	}
	return s.become(v, form{op: ir.OpICmp, cond: unsigned(bound.Cond())}, x, n)
}

package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Interval is a run of integers of at most 64 bits that may wrap around, so it
// serves signed and unsigned numbers alike. It is never empty.
type Interval struct {
	// It holds Low, Low+1 and so on up to Low+Span, modulo 2 to the Width.
	Low, Span uint64
	Width     int
}

// Between returns the interval that runs up from low to high.
func Between(low, high int64, width int) Interval {
	return Interval{ir.ZeroExtend(low, width), ir.ZeroExtend(high-low, width), width}
}

// MinSigned returns the least signed integer of a width of at most 64.
func MinSigned(width int) int64 { return -1 << (width - 1) }

// MaxSigned returns the greatest signed integer of a width of at most 64.
func MaxSigned(width int) int64 { return ^MinSigned(width) }

// satisfying returns the numbers x for which "x cond n" holds, unless there are none.
func satisfying(cond ir.Cond, n int64, width int) (Interval, bool) {
	least, greatest := MinSigned(width), MaxSigned(width)
	if cond&ir.Unsigned != 0 {
		least, greatest = 0, -1
	}
	switch cond &^ ir.Unsigned {
	case ir.EQ:
		return Between(n, n, width), true
	case ir.NE:
		return Between(n+1, n-1, width), true
	case ir.SLT:
		return Between(least, n-1, width), n != least
	case ir.SLE:
		return Between(least, n, width), true
	case ir.SGT:
		return Between(n+1, greatest, width), n != greatest
	}
	return Between(n, greatest, width), true
}

// First returns the number at which it starts, sign-extended.
func (r Interval) First() int64 { return ir.SignExtend(int64(r.Low), r.Width) }

// Last returns the number at which it ends, sign-extended.
func (r Interval) Last() int64 { return ir.SignExtend(int64(r.Low+r.Span), r.Width) }

// IsFull reports whether it holds every number.
func (r Interval) IsFull() bool { return r.Span == LowMask(r.Width) }

// IsNonNegative reports whether it holds no negative number.
func (r Interval) IsNonNegative() bool { return Between(0, MaxSigned(r.Width), r.Width).Covers(r) }

// Has reports whether it holds n.
func (r Interval) Has(n int64) bool { return r.distance(uint64(n)) <= r.Span }

func (r Interval) distance(n uint64) uint64 { return (n - r.Low) & LowMask(r.Width) }

// Covers reports whether it holds all of other.
func (r Interval) Covers(other Interval) bool {
	return r.IsFull() || other.Span <= r.Span && r.distance(other.Low) <= r.Span-other.Span
}

// Overlaps reports whether the two share a number.
func (r Interval) Overlaps(other Interval) bool { return r.Has(other.First()) || other.Has(r.First()) }

// Plus returns the interval moved up by n.
func (r Interval) Plus(n int64) Interval { return Between(r.First()+n, r.Last()+n, r.Width) }

// Complement returns the numbers that an interval that is not full lacks.
func (r Interval) Complement() Interval { return Between(r.Last()+1, r.First()-1, r.Width) }

// Intersect returns an interval that covers what two overlapping intervals
// share, and whether it holds nothing else.
func (r Interval) Intersect(other Interval) (shared Interval, exact bool) {
	switch {
	case r.Covers(other):
		return other, true
	case other.Covers(r):
		return r, true
	case !other.Has(r.First()):
		return Between(other.First(), r.Last(), r.Width), true
	case !r.Has(other.First()):
		return Between(r.First(), other.Last(), r.Width), true
	case r.Span < other.Span:
		return r, false
	}
	return other, false
}

// Decides reports whether "x cond n" has the same result for every x in the interval, and which.
func (r Interval) Decides(cond ir.Cond, n int64) (result, known bool) {
	holds, possible := satisfying(cond, n, r.Width)
	if !possible {
		return false, true
	}
	return r.Within(holds)
}

// Within reports whether r lies wholly inside or wholly outside other, and which.
func (r Interval) Within(other Interval) (inside, known bool) {
	inside = other.Covers(r)
	return inside, inside || !other.Overlaps(r)
}

// IntervalOf returns the numbers that the definition of v, an integer or
// pointer of at most 64 bits, allows.
func IntervalOf(v *ir.Value) Interval {
	width := v.Type.ElemBits()
	switch v.Op {
	case ir.OpConst:
		return Between(v.Aux, v.Aux, width)
	case ir.OpSExt, ir.OpAShr:
		if narrow := width - SignBits(v) + 1; !IsNonNegative(v) {
			return Between(MinSigned(narrow), MaxSigned(narrow), width)
		}
	case ir.OpURem, ir.OpSRem, ir.OpUMin, ir.OpUMax, ir.OpSMin, ir.OpSMax:
		if limit, ok := v.Arg(1).IntConst(); ok {
			return limitedBy(v.Op, limit, width)
		}
	}
	if v.Type.IsPtr() && isNonNull(v) {
		return Between(1, -1, width)
	}
	k := KnownBits(v)
	return Between(int64(k.One), int64(^k.Zero), width)
}

func limitedBy(op ir.Op, limit int64, width int) Interval {
	switch {
	case op == ir.OpURem:
		return Between(0, limit-1, width)
	case op == ir.OpSRem && limit > 0:
		return Between(1-limit, limit-1, width)
	case op == ir.OpUMin:
		return Between(0, limit, width)
	case op == ir.OpUMax:
		return Between(limit, -1, width)
	case op == ir.OpSMin:
		return Between(MinSigned(width), limit, width)
	case op == ir.OpSMax:
		return Between(limit, MaxSigned(width), width)
	}
	return Between(0, -1, width)
}

// isNonNull reports whether a pointer's definition rules out null.
func isNonNull(v *ir.Value) bool {
	for depth := 0; depth < bitsDepth && v.Op == ir.OpPtrAdd && v.Has(ir.InBounds); depth++ {
		v = v.Arg(0)
	}
	switch v.Op {
	case ir.OpAlloca, ir.OpDynAlloca:
		return true
	case ir.OpAddr, ir.OpThreadAddr:
		return v.Symbol().Linkage != ir.Weak || v.Symbol().IsDefined()
	case ir.OpParam:
		// A parameter does not know its function, but its users do.
		for use := range v.Uses() {
			b := use.User().Block
			return b != nil && b.Func.Sig.Params[v.Aux].Attrs&(ir.NonNull|ir.ByVal|ir.StructRet) != 0
		}
	case ir.OpCall:
		return v.Call().Sig.Results[0].Attrs&ir.NonNull != 0
	case ir.OpResult:
		return v.Arg(0).Call().Sig.Results[v.Aux].Attrs&ir.NonNull != 0
	}
	return false
}

package scalar

import (
	"math"
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// The arithmetic of signed bounds, for Ranges.

// bounds holds the signed numbers from low to high, and none if low is the greater.
type bounds struct{ low, high int64 }

var noNumbers = bounds{math.MaxInt64, math.MinInt64}

func allNumbers(t ir.Type) bounds {
	return bounds{analysis.MinSigned(t.Bits()), analysis.MaxSigned(t.Bits())}
}

func hasBounds(t ir.Type) bool { return t.IsInt() && !t.IsVector() && t.Bits() <= 64 && t != ir.I1 }

func (r bounds) isEmpty() bool            { return r.low > r.high }
func (r bounds) within(other bounds) bool { return other.low <= r.low && r.high <= other.high }
func (r bounds) union(other bounds) bounds {
	return bounds{min(r.low, other.low), max(r.high, other.high)}
}

func (r bounds) clipped(other bounds) bounds {
	if r = (bounds{max(r.low, other.low), min(r.high, other.high)}); r.isEmpty() {
		return noNumbers
	}
	return r
}

// given narrows r to the numbers x for which "x cond y" can hold.
func (r bounds) given(cond ir.Cond, y bounds) bounds {
	switch {
	case r.isEmpty() || y.isEmpty():
		return noNumbers
	case cond == ir.NE && y.low == y.high && r.low == y.low:
		cond = ir.SGT
	case cond == ir.NE && y.low == y.high && r.high == y.low:
		cond = ir.SLT
	case cond == ir.NE, cond&ir.Unsigned != 0 && (y.low < 0 || cond&ir.Greater != 0 && r.low < 0):
		return r
	case cond&ir.Unsigned != 0:
		r.low = max(r.low, 0)
	}
	gap := int64(1 - cond&ir.Equal)
	if cond&ir.Greater == 0 {
		r.high = min(r.high, saturatingSum(y.high, -gap))
	}
	if cond&ir.Less == 0 {
		r.low = max(r.low, saturatingSum(y.low, gap))
	}
	return r.clipped(r)
}

func saturatingSum(x, y int64) int64 {
	if sum := x + y; (sum < x) == (y < 0) {
		return sum
	}
	return x>>63 ^ math.MaxInt64
}

func saturatingDifference(x, y int64) int64 {
	if difference := x - y; (difference > x) == (y < 0) {
		return difference
	}
	return x>>63 ^ math.MaxInt64
}

func saturatingProduct(x, y int64) int64 {
	high, low := bits.Mul64(uint64(max(x, -x)), uint64(max(y, -y)))
	if high == 0 && low <= math.MaxInt64 {
		return x * y
	}
	return (x^y)>>63 ^ math.MaxInt64
}

func (r bounds) times(y bounds) bounds {
	a, b, c, d := saturatingProduct(r.low, y.low), saturatingProduct(r.low, y.high), saturatingProduct(r.high, y.low), saturatingProduct(r.high, y.high)
	return bounds{min(a, b, c, d), max(a, b, c, d)}
}

// wrapped returns the bounds of an instruction whose exact results, saturated to 64 bits, lie in r.
func (r bounds) wrapped(v *ir.Value) bounds {
	all := allNumbers(v.Type)
	if v.Has(ir.NSW) || r.within(all) && r.low != math.MinInt64 && r.high != math.MaxInt64 {
		return r.clipped(all)
	}
	return all
}

// upToMask returns the numbers that need no more bits than n, which is not negative.
func upToMask(n int64) bounds { return bounds{0, int64(analysis.LowMask(bits.Len64(uint64(n))))} }

// binaryBounds returns what an operation can give, from what its arguments can be.
func binaryBounds(v *ir.Value, x, y bounds) bounds {
	natural := x.low >= 0 && y.low >= 0
	switch op := v.Op; {
	case op == ir.OpAdd:
		return bounds{saturatingSum(x.low, y.low), saturatingSum(x.high, y.high)}.wrapped(v)
	case op == ir.OpSub:
		return bounds{saturatingDifference(x.low, y.high), saturatingDifference(x.high, y.low)}.wrapped(v)
	case op == ir.OpMul:
		return x.times(y).wrapped(v)
	case op == ir.OpShl || op == ir.OpLShr || op == ir.OpAShr:
		return shiftBounds(v, x, y.clipped(bounds{0, int64(v.Type.Bits() - 1)}))
	case op == ir.OpSMin, op == ir.OpUMin && natural:
		return bounds{min(x.low, y.low), min(x.high, y.high)}
	case op == ir.OpSMax, op == ir.OpUMax && natural:
		return bounds{max(x.low, y.low), max(x.high, y.high)}
	case op == ir.OpAnd && natural:
		return bounds{0, min(x.high, y.high)}
	case (op == ir.OpOr || op == ir.OpXor) && natural:
		return upToMask(max(x.high, y.high))
	case (op == ir.OpSDiv || op == ir.OpUDiv) && natural:
		return bounds{x.low / max(y.high, 1), x.high / max(y.low, 1)}
	case op == ir.OpSDiv && y.low > 0:
		return bounds{min(x.low/y.low, x.low/y.high), max(x.high/y.low, x.high/y.high)}
	case (op == ir.OpSRem || op == ir.OpURem) && natural:
		return bounds{0, min(x.high, max(y.high, 1)-1)}
	case op == ir.OpURem && y.low >= 0:
		return bounds{0, max(y.high, 1) - 1}
	case op == ir.OpSRem && y.low > 0:
		return bounds{max(min(x.low, 0), 1-y.high), min(max(x.high, 0), y.high-1)}
	case (op == ir.OpAnd || op == ir.OpUMin) && y.low >= 0:
		return bounds{0, y.high}
	case (op == ir.OpAnd || op == ir.OpUMin || op == ir.OpSRem || op == ir.OpURem || op == ir.OpUDiv) && x.low >= 0:
		return bounds{0, x.high}
	case op == ir.OpUDiv && y.low > 1:
		return bounds{0, int64(analysis.LowMask(v.Type.Bits()) / uint64(y.low))}
	}
	return allNumbers(v.Type)
}

func shiftBounds(v *ir.Value, x, amount bounds) bounds {
	switch {
	case amount.isEmpty():
	case v.Op == ir.OpShl && amount.high < 63:
		return x.times(bounds{1 << amount.low, 1 << amount.high}).wrapped(v)
	case v.Op == ir.OpAShr || v.Op == ir.OpLShr && x.low >= 0:
		return bounds{min(x.low>>amount.low, x.low>>amount.high), max(x.high>>amount.low, x.high>>amount.high)}
	case v.Op == ir.OpLShr && amount.low > 0:
		return bounds{0, int64(analysis.LowMask(v.Type.Bits()) >> amount.low)}
	}
	return allNumbers(v.Type)
}

// unaryBounds is binaryBounds for an operation on one integer.
func unaryBounds(v *ir.Value, x bounds) bounds {
	switch op := v.Op; {
	case op == ir.OpSExt, (op == ir.OpZExt || op == ir.OpAbs) && x.low >= 0, op == ir.OpTrunc && x.within(allNumbers(v.Type)):
		return x
	case op == ir.OpZExt:
		return bounds{0, int64(analysis.LowMask(v.Arg(0).Type.Bits()))}
	case op == ir.OpAbs && x.low > allNumbers(v.Type).low:
		return bounds{0, max(-x.low, x.high)}
	case (op == ir.OpCtlz || op == ir.OpCttz || op == ir.OpPopcount) && v.Type.Bits() >= 8:
		return bounds{0, int64(v.Type.Bits())}
	}
	return allNumbers(v.Type)
}

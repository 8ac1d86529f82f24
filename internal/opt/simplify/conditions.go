package simplify

// These functions serve the patterns, conditions and results of rules.

import (
	"math"
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

func isInt(v *ir.Value, n int64) bool { return v.IsIntConst(n) }

func isNarrowInt(v *ir.Value) bool {
	return v.Op == ir.OpConst && v.Type.ElemBits() <= 64 && !v.Type.IsFloat()
}

func isShiftAmount(v *ir.Value) bool {
	return v.Op == ir.OpConst && uint64(v.Aux) < uint64(v.Type.ElemBits())
}

func isFloatConst(v *ir.Value) bool {
	_, ok := v.FloatConst()
	return ok
}

func floatOf(v *ir.Value) float64 {
	x, _ := v.FloatConst()
	return x
}

// isFloat tells the two zeros apart.
func isFloat(v *ir.Value, x float64) bool {
	return isFloatConst(v) && math.Float64bits(floatOf(v)) == math.Float64bits(x)
}

func negativeZero() float64 { return math.Copysign(0, -1) }

// hasExactReciprocal reports whether x and 1/x are both normal powers of two in f32, and so in f64.
func hasExactReciprocal(x float64) bool {
	fraction, exponent := math.Frexp(x)
	return math.Abs(fraction) == 0.5 && -125 <= exponent && exponent <= 127
}

func fitsSingle(x float64) bool { return float64(float32(x)) == x }

// convertsExactly reports whether a float type holds every value of the integer x.
func convertsExactly(x *ir.Value, t ir.Type) bool {
	return t.Elem() == ir.F32 && width(x) <= 24 || t.Elem() == ir.F64 && width(x) <= 53
}

func width(v *ir.Value) int { return v.Type.ElemBits() }

func isBool(v *ir.Value) bool { return width(v) == 1 }

func lowMask[N int | int64](n N) int64 { return int64(analysis.LowMask(int(n))) }

func isPowerOfTwo(c int64, width int) bool { return bits.OnesCount64(ir.ZeroExtend(c, width)) == 1 }

func log2(c int64) int64 { return int64(bits.TrailingZeros64(uint64(c))) }

// fitsUnsigned reports whether c is the zero extension of a number of x's type.
func fitsUnsigned(c int64, x *ir.Value) bool { return c >= 0 && c <= lowMask(width(x)) }

// fitsSigned reports whether c is the sign extension of a number of x's type.
func fitsSigned(c int64, x *ir.Value) bool { return ir.SignExtend(c, width(x)) == c }

// unsigned returns the condition that orders unsigned numbers as cond orders its own.
func unsigned(cond ir.Cond) ir.Cond {
	if cond.IsEquality() {
		return cond
	}
	return cond | ir.Unsigned
}

func isUnsigned(cond ir.Cond) bool { return cond&ir.Unsigned != 0 }

// keepsOrder reports whether an operation's flags rule out the wrapping that would upset cond.
func keepsOrder(v *ir.Value, cond ir.Cond) bool {
	return cond.IsSigned() && v.Has(ir.NSW) || isUnsigned(cond) && v.Has(ir.NUW)
}

func wrapFlags(v *ir.Value) ir.Flags { return v.Flags & (ir.NSW | ir.NUW) }

// flagIf returns the flag if v has it and the condition holds.
func flagIf(v *ir.Value, flag ir.Flags, condition bool) ir.Flags {
	if condition {
		return v.Flags & flag
	}
	return 0
}

// chainFlags returns the flags that stay when two additions or multiplications
// of constants become one.
func chainFlags(outer, inner *ir.Value) ir.Flags {
	test := ir.OpSAddOverflow
	if outer.Op == ir.OpMul {
		test = ir.OpSMulOverflow
	}
	fits := !overflows(test, outer.Arg(1).Aux, inner.Arg(1).Aux, width(outer))
	return inner.Flags & (outer.Flags&ir.NUW | flagIf(outer, ir.NSW|ir.InBounds, fits))
}

// mayRegroup reports whether dropping v's flags is harmless. NSW on a narrow
// number is what later lets its sign extension move out of a loop.
func mayRegroup(v *ir.Value) bool { return !v.Has(ir.NSW) || width(v) >= 64 }

// isNeverPoison reports whether v is a value that no speculation can have spoiled.
func isNeverPoison(v *ir.Value) bool { return v.Op == ir.OpParam || v.Op == ir.OpFreeze }

// leadingZeros returns how many of v's highest bits are known to be zero.
func leadingZeros(v *ir.Value) int { return analysis.KnownBits(v).LeadingZeros(width(v)) }

func isNaN(x float64) bool { return math.IsNaN(x) }

func isInfinity(x float64, sign int) bool { return math.IsInf(x, sign) }

// flagOf returns a boolean as an i1 constant holds it.
func flagOf(b bool) int64 {
	if b {
		return -1
	}
	return 0
}

// holdsAlways reports whether x's definition makes "x cond c" true.
func holdsAlways(x *ir.Value, cond ir.Cond, c int64) bool {
	result, known := analysis.IntervalOf(x).Decides(cond, c)
	return known && result
}

// isBound reports whether d is c, or its neighbour that satisfies the strict "d cond c".
func isBound(cond ir.Cond, c, d int64, width int) bool {
	step := int64(1)
	if cond&ir.Less != 0 {
		step = -1
	}
	return c == d || compareInts(cond, d, c) && d == ir.SignExtend(c+step, width)
}

// isAmountMask reports whether masking with c reduces a shift amount modulo the width.
func isAmountMask(c int64, width int) bool { return c > 0 && int(c) == width-1 && c&(c+1) == 0 }

func areDisjoint(x, y *ir.Value) bool {
	zeros := analysis.KnownBits(y).Zero
	return zeros != 0 && zeros|analysis.KnownBits(x).Zero == analysis.LowMask(width(x))
}

// isBytePiece reports whether v looks like a step in putting bytes together.
func isBytePiece(v *ir.Value) bool {
	switch v.Op {
	case ir.OpShl, ir.OpLShr:
		return v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux%8 == 0
	case ir.OpOr, ir.OpAnd, ir.OpZExt:
		return true
	}
	return false
}

// isIndex reports whether v serves only to be scaled, or added to a pointer.
func isIndex(v *ir.Value) bool {
	user := v.OnlyUser()
	return user != nil && (user.Op == ir.OpPtrAdd || (user.Op == ir.OpShl || user.Op == ir.OpMul) && user.Arg(1).Op == ir.OpConst)
}

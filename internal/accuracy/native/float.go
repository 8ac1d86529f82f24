package native

import (
	"cmp"
	"math"
	"math/bits"
	"structs"
	"unsafe"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Float is MPFR's number, in Go's memory. Copying, comparing and converting are
// done here, which is quicker than a call. Floats that meet have one precision.
type Float struct {
	_         structs.HostLayout
	precision int64
	sign      int32
	// The magnitude is in [1/2, 1) times 2 to the exponent.
	exponent int64
	first    *uint64
}

const (
	limbBits = 64

	zeroExponent     = math.MinInt64 + 1
	nanExponent      = math.MinInt64 + 2
	infiniteExponent = math.MinInt64 + 3
	// exponentLimit is where MPFR overflows and underflows by default.
	exponentLimit = 1<<30 - 1
)

// NewFloats returns zeros of a precision that is a multiple of 64.
//
//go:noinline
func NewFloats(count, precision int) []Float {
	each := precision / limbBits
	floats, limbs := make([]Float, count), make([]uint64, count*each)
	for i := range floats {
		floats[i] = Float{precision: int64(precision), sign: 1, exponent: zeroExponent, first: &limbs[i*each]}
	}
	return floats
}

func (x *Float) limbs() []uint64 { return unsafe.Slice(x.first, x.precision/limbBits) }

// IsNaN reports whether x is not a number.
func (x *Float) IsNaN() bool { return x.exponent == nanExponent }

// IsInf reports whether x is infinite.
func (x *Float) IsInf() bool { return x.exponent == infiniteExponent }

// IsExtreme reports whether x is at either end of MPFR's range.
func (x *Float) IsExtreme() bool {
	return x.exponent >= exponentLimit || x.exponent <= -exponentLimit && x.exponent > infiniteExponent
}

// Sign is -1, 0 or 1.
func (x *Float) Sign() int {
	if x.exponent == zeroExponent {
		return 0
	}
	return int(x.sign)
}

// Exponent is the least e with |x| < 2^e; it is very small for zero, and very large for infinity.
func (x *Float) Exponent() int64 {
	switch x.exponent {
	case zeroExponent:
		return -2 * exponentLimit
	case infiniteExponent:
		return 2 * exponentLimit
	}
	return x.exponent
}

// Set copies y.
func (x *Float) Set(y *Float) {
	x.sign, x.exponent = y.sign, y.exponent
	copy(x.limbs(), y.limbs())
}

// SetNegated sets x to -y.
func (x *Float) SetNegated(y *Float) {
	x.Set(y)
	x.sign = -x.sign
}

// SetFloat sets x to a value, exactly. A zero is positive.
func (x *Float) SetFloat(value float64) {
	x.sign = 1
	if value < 0 {
		x.sign = -1
	}
	switch {
	case value == 0:
		x.exponent = zeroExponent
	case math.IsInf(value, 0):
		x.exponent = infiniteExponent
	default:
		fraction, exponent := math.Frexp(value)
		limbs := x.limbs()
		clear(limbs)
		x.exponent, limbs[len(limbs)-1] = int64(exponent), math.Float64bits(fraction)<<11|1<<63
	}
}

// Compare orders two numbers.
func (x *Float) Compare(y *Float) int {
	sign := x.Sign()
	if sign != y.Sign() || sign == 0 {
		return cmp.Compare(sign, y.Sign())
	}
	if x.exponent != y.exponent || x.IsInf() {
		return sign * cmp.Compare(x.Exponent(), y.Exponent())
	}
	a, b := x.limbs(), y.limbs()
	for i := len(a) - 1; i >= 0; i-- {
		if a[i] != b[i] {
			return sign * cmp.Compare(a[i], b[i])
		}
	}
	return 0
}

// LowestBit is the largest e such that x is a multiple of 2^e; it is very large for zero.
func (x *Float) LowestBit() int64 {
	if x.exponent > infiniteExponent {
		for i, limb := range x.limbs() {
			if limb != 0 {
				return x.exponent - x.precision + int64(i*limbBits+bits.TrailingZeros64(limb))
			}
		}
	}
	return 2 * exponentLimit
}

// Nearest rounds x to a format, once.
func (x *Float) Nearest(format expr.Format) float64 {
	_, minExponent := math.Frexp(format.MinNormal())
	exponent := x.Exponent()
	kept := int64(format.Digits()) - max(0, int64(minExponent)-exponent)
	switch {
	case kept < 0:
		return 0
	case exponent > 1024:
		return math.Inf(x.Sign())
	}
	limbs := x.limbs()
	top := limbs[len(limbs)-1]
	significand := top >> (limbBits - kept)
	isHalf, isBeyond := top<<kept>>63 == 1, x.LowestBit() < exponent-kept-1
	if isHalf && (isBeyond || significand&1 == 1) {
		significand++
	}
	return format.Round(float64(x.sign) * math.Ldexp(float64(significand), int(exponent-kept)))
}

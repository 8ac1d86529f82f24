package legalize

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// Division by a constant follows Granlund and Montgomery, "Division by
// Invariant Integers using Multiplication", PLDI 1994.
func isRemainder(op ir.Op) bool { return op == ir.OpSRem || op == ir.OpURem }

// division describes a division by a constant.
type division struct {
	dividend *ir.Value
	// magnitude is the divisor without its sign.
	magnitude        uint64
	signed, negative bool
	exact            bool
}

// multiplicationOverhead is about what the shifts and corrections around a
// multiplication by the reciprocal cost.
const multiplicationOverhead = 4

// divideByConstant rewrites a division or remainder if its divisor is a
// constant and something cheaper will do, and reports whether it did.
func (l *legalizer) divideByConstant(v *ir.Value) bool {
	x, divisor, t := v.Arg(0), v.Arg(1), v.Type
	width := t.ElemBits()
	if divisor.Op != ir.OpConst || divisor.Aux == 0 || width == 1 || width > wordBits && divisor.Aux < 0 {
		return false
	}
	d := division{dividend: x, magnitude: divisor.Uint(), exact: v.Has(ir.Exact)}
	d.signed = v.Op.IsSignedDivision() && (divisor.Aux < 0 || activeBits(x) == width)
	if d.signed && divisor.Aux < 0 {
		d.magnitude, d.negative = uint64(-divisor.Aux), true
	}
	isPower := d.magnitude&(d.magnitude-1) == 0
	if l.target.Cost(v.Op, t, t) <= l.target.Cost(ir.OpMul, t, t)+multiplicationOverhead ||
		!isPower && (!l.isLegal(t.Elem()) || l.target.Action(ir.OpUMulHi, t, t) == target.Call) {
		return false
	}
	if isRemainder(v.Op) {
		v.ReplaceWith(l.remainder(d, isPower))
		return true
	}
	quotient := l.quotient(d, isPower)
	if d.negative {
		quotient = l.neg(quotient)
	}
	v.ReplaceWith(quotient)
	return true
}

func (l *legalizer) remainder(d division, isPower bool) *ir.Value {
	x := d.dividend
	switch {
	case !isPower:
		return l.sub(x, l.binaryConst(ir.OpMul, l.quotient(d, false), int64(d.magnitude)))
	case d.signed:
		return l.sub(x, l.binaryConst(ir.OpAnd, l.biasTowardZero(d), -int64(d.magnitude)))
	}
	return l.binaryConst(ir.OpAnd, x, int64(d.magnitude-1))
}

// quotient divides by the divisor's magnitude.
func (l *legalizer) quotient(d division, isPower bool) *ir.Value {
	x, zeros := d.dividend, bits.TrailingZeros64(d.magnitude)
	switch {
	case d.exact && d.signed:
		return l.binaryConst(ir.OpMul, l.ashr(x, zeros), int64(oddInverse(d.magnitude>>zeros)))
	case d.exact || isPower && !d.signed:
		return l.binaryConst(ir.OpMul, l.lshr(x, zeros), int64(oddInverse(d.magnitude>>zeros)))
	case isPower:
		return l.ashr(l.biasTowardZero(d), zeros)
	case d.signed:
		return l.signedQuotient(x, d.magnitude)
	}
	return l.unsignedQuotient(x, d.magnitude)
}

// biasTowardZero adds one less than the divisor, a power of two, to a negative dividend.
func (l *legalizer) biasTowardZero(d division) *ir.Value {
	x, zeros := d.dividend, bits.TrailingZeros64(d.magnitude)
	width := x.Type.ElemBits()
	switch zeros {
	case 0:
		return x
	case 1:
		return l.add(x, l.lshr(x, width-1))
	}
	return l.add(x, l.lshr(l.signs(x), width-zeros))
}

// oddInverse returns the inverse of an odd number modulo 2^64, by Newton's method.
func oddInverse(n uint64) uint64 {
	inverse := n
	for range 5 {
		inverse *= 2 - n*inverse
	}
	return inverse
}

// reciprocal finds the least shift for which, with m = 2^(width+shift)/divisor
// rounded up, x*m >> (width+shift) is x/divisor for all x up to 2^precision.
// It returns the low width bits of m, and whether those are all of it.
func reciprocal(divisor uint64, width, precision int) (multiplier uint64, shift int, fits bool) {
	var high, low, rest uint64 = 0, 0, 1
	for power := 1; ; power++ {
		// One step of long division, which keeps high:low = 2^power / divisor.
		high, low = high<<1|low>>63, low<<1
		if rest >= divisor-rest {
			rest, low = rest-(divisor-rest), low|1
		} else {
			rest *= 2
		}
		if slack := power - precision; power >= width && (slack >= 64 || divisor-rest <= 1<<slack) {
			low, carry := bits.Add64(low, 1, 0)
			multiplier = ir.ZeroExtend(int64(low), width)
			return multiplier, power - width, high+carry == 0 && multiplier == low
		}
	}
}

// fitsWordProduct reports whether the product of two values of type t fits one word.
func fitsWordProduct(t ir.Type) bool { return !t.IsVector() && t.Bits() <= wordBits/2 }

func (l *legalizer) unsignedQuotient(x *ir.Value, divisor uint64) *ir.Value {
	t, width := x.Type, x.Type.ElemBits()
	precision := max(1, activeBits(x))
	if bits.Len64(divisor) == width {
		return l.zext(t, l.compareConst(ir.UGE, x, int64(divisor)))
	}
	multiplier, shift, fits := reciprocal(divisor, width, precision)
	switch zeros := bits.TrailingZeros64(divisor); {
	case fits && fitsWordProduct(t):
		return l.trunc(t, l.lshr(l.binaryConst(ir.OpMul, l.zext(word, x), int64(multiplier)), width+shift))
	case fits:
		return l.lshr(l.binaryConst(ir.OpUMulHi, x, int64(multiplier)), shift)
	case zeros > 0:
		return l.unsignedQuotient(l.lshr(x, zeros), divisor>>zeros)
	case fitsWordProduct(t):
		return l.trunc(t, l.unsignedQuotient(l.zext(word, x), divisor))
	}
	// The multiplier's missing top bit adds x, in a way that cannot overflow.
	high := l.binaryConst(ir.OpUMulHi, x, int64(multiplier))
	return l.lshr(l.add(l.lshr(l.sub(x, high), 1), high), shift-1)
}

func (l *legalizer) signedQuotient(x *ir.Value, divisor uint64) *ir.Value {
	t, width := x.Type, x.Type.ElemBits()
	multiplier, shift, _ := reciprocal(divisor, width, width-1)
	var floor *ir.Value
	if fitsWordProduct(t) {
		floor = l.trunc(t, l.ashr(l.binaryConst(ir.OpMul, l.sext(word, x), int64(multiplier)), width+shift))
	} else {
		floor = l.binaryConst(ir.OpSMulHi, x, int64(multiplier))
		if bits.Len64(multiplier) == width {
			floor = l.add(floor, x) // the multiplier was taken as negative
		}
		floor = l.ashr(floor, shift)
	}
	return l.add(floor, l.lshr(x, width-1))
}

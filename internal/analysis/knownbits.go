package analysis

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
)

// bitsDepth is how many instructions deep a question about bits looks.
const bitsDepth = 5

// Known says which bits of an integer, or of every lane, are zero and which
// are one, unless it is poison. Bits past the width are in neither mask.
type Known struct{ Zero, One uint64 }

// LowMask returns a mask of the n lowest bits.
func LowMask(n int) uint64 { return ir.ZeroExtend(-1, n) }

// highMask returns a mask of the n highest bits of a width.
func highMask(n, width int) uint64 { return LowMask(width) &^ LowMask(max(width-n, 0)) }

// TrailingZeros returns how many of the lowest bits are zero.
func (k Known) TrailingZeros() int { return bits.TrailingZeros64(^k.Zero) }

// LeadingZeros returns how many of the highest bits of a width are zero.
func (k Known) LeadingZeros(width int) int {
	if width > 64 {
		return 0
	}
	return width - bits.Len64(^k.Zero&LowMask(width))
}

func (k Known) meet(other Known) Known { return Known{k.Zero & other.Zero, k.One & other.One} }

func (k Known) not() Known { return Known{k.One, k.Zero} }

// KnownBits returns what v's definition says of its bits. It knows nothing of
// pointers, floats and integers wider than 64 bits.
func KnownBits(v *ir.Value) Known { return knownBits(v, bitsDepth) }

// IsNonNegative reports whether an integer's sign bit is known to be clear.
func IsNonNegative(v *ir.Value) bool {
	if v.Type.ElemBits() > 64 {
		return v.Op == ir.OpZExt || v.Op == ir.OpConst && v.Aux >= 0
	}
	return KnownBits(v).LeadingZeros(v.Type.ElemBits()) > 0
}

// ShiftAmount returns the amount of a shift by a constant less than its width.
func ShiftAmount(shift *ir.Value) (int, bool) {
	amount := shift.Arg(1)
	return int(amount.Aux), amount.Op == ir.OpConst && uint64(amount.Aux) < uint64(shift.Type.ElemBits())
}

func knownBits(v *ir.Value, depth int) Known {
	width := v.Type.ElemBits()
	if width > 64 || !v.Type.IsInt() {
		return Known{}
	}
	mask := LowMask(width)
	if v.Op == ir.OpConst {
		return Known{^uint64(v.Aux) & mask, uint64(v.Aux) & mask}
	}
	if depth == 0 {
		return Known{}
	}
	k := knownFromOperation(v, width, depth-1)
	return Known{k.Zero & mask, k.One & mask}
}

func knownFromOperation(v *ir.Value, width, depth int) Known {
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpUDiv, ir.OpURem, ir.OpSRem,
		ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return knownBinary(v, knownBits(v.Arg(0), depth), knownBits(v.Arg(1), depth), width)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return knownShift(v, knownBits(v.Arg(0), depth), width)
	case ir.OpTrunc, ir.OpSplat, ir.OpExtract:
		return knownBits(v.Arg(0), depth)
	case ir.OpZExt:
		k := knownBits(v.Arg(0), depth)
		k.Zero |= ^LowMask(v.Arg(0).Type.ElemBits())
		return k
	case ir.OpSExt:
		return knownBits(v.Arg(0), depth).shiftSigned(v.Arg(0).Type.ElemBits(), 0)
	case ir.OpSelect:
		if k := knownBits(v.Arg(2), depth); k != (Known{}) {
			return k.meet(knownBits(v.Arg(1), depth))
		}
	case ir.OpCtlz, ir.OpCttz, ir.OpPopcount:
		return Known{Zero: ^LowMask(bits.Len(uint(width)))}
	case ir.OpAbs:
		if v.Has(ir.NSW) || signBits(v.Arg(0), depth) > 1 {
			return Known{Zero: highMask(1, width)}
		}
	case ir.OpPhi:
		return knownPhi(v, width, min(depth, 2))
	}
	return Known{}
}

func (k Known) shiftSigned(width, amount int) Known {
	shift := func(mask uint64) uint64 { return uint64(ir.SignExtend(int64(mask), width) >> amount) }
	return Known{shift(k.Zero), shift(k.One)}
}

func knownBinary(v *ir.Value, x, y Known, width int) Known {
	sign := highMask(1, width)
	var k Known
	switch v.Op {
	case ir.OpAnd:
		k = Known{x.Zero | y.Zero, x.One & y.One}
	case ir.OpOr:
		k = Known{x.Zero & y.Zero, x.One | y.One}
	case ir.OpXor:
		k = Known{x.Zero&y.Zero | x.One&y.One, x.Zero&y.One | x.One&y.Zero}
	case ir.OpAdd, ir.OpSub:
		if v.Op == ir.OpSub {
			y = y.not()
			k = knownSum(x, y, 1)
		} else {
			k = knownSum(x, y, 0)
		}
		if v.Has(ir.NSW) {
			k.Zero |= x.Zero & y.Zero & sign &^ k.One
		}
	case ir.OpMul:
		k.Zero = LowMask(x.TrailingZeros() + y.TrailingZeros())
		if high, largest := bits.Mul64(^x.Zero&LowMask(width), ^y.Zero&LowMask(width)); high == 0 {
			k.Zero |= ^LowMask(bits.Len64(largest))
		}
		if v.Has(ir.NSW) && (x.Zero&y.Zero&sign != 0 || v.Arg(0) == v.Arg(1)) {
			k.Zero |= sign
		}
	case ir.OpUDiv:
		k.Zero = ^LowMask(bits.Len64(^x.Zero & LowMask(width) / max(y.One, 1)))
	case ir.OpSRem:
		k.Zero = highMask(x.LeadingZeros(width), width)
	case ir.OpURem, ir.OpUMin:
		k.Zero = highMask(max(x.LeadingZeros(width), y.LeadingZeros(width)), width)
	case ir.OpSMax:
		k = x.meet(y)
		k.Zero |= (x.Zero | y.Zero) & sign
	case ir.OpSMin:
		k = x.meet(y)
		if x.Zero&y.Zero&sign != 0 {
			k.Zero |= highMask(max(x.LeadingZeros(width), y.LeadingZeros(width)), width)
		}
	default:
		k = x.meet(y)
	}
	return k
}

// knownSum compares the least and the greatest sum: where their carries agree
// and both addends are known, so is the result.
func knownSum(x, y Known, carry uint64) Known {
	greatest, least := ^x.Zero+^y.Zero+carry, x.One+y.One+carry
	carries := ^(greatest ^ x.Zero ^ y.Zero) | (least ^ x.One ^ y.One)
	known := (x.Zero | x.One) & (y.Zero | y.One) & carries
	return Known{^greatest & known, least & known}
}

func knownShift(v *ir.Value, x Known, width int) Known {
	amount, constant := ShiftAmount(v)
	var k Known
	switch {
	case v.Op == ir.OpShl:
		k.Zero = LowMask(x.TrailingZeros())
		if constant {
			k = Known{x.Zero<<amount | LowMask(amount), x.One << amount}
		}
		if v.Has(ir.NSW) {
			k.Zero |= x.Zero & highMask(1, width) &^ k.One
		}
	case !constant:
		k.Zero = highMask(x.LeadingZeros(width), width)
	case v.Op == ir.OpLShr:
		k = Known{x.Zero>>amount | highMask(amount, width), x.One >> amount}
	default:
		k = x.shiftSigned(width, amount)
	}
	return k
}

// knownPhi merges the inputs. An input that adds to the phi itself keeps the
// trailing zeros that the step has, and a clear sign if it only counts up.
func knownPhi(phi *ir.Value, width, depth int) Known {
	const mostInputs = 4
	if phi.NumArgs() > mostInputs || phi.NumArgs() == 0 {
		return Known{}
	}
	k := Known{^uint64(0), ^uint64(0)}
	for i := 0; i < phi.NumArgs() && k != (Known{}); i++ {
		input := phi.Arg(i)
		if input.Op != ir.OpAdd || input.Arg(0) != phi {
			k = k.meet(knownBits(input, depth))
			continue
		}
		step := knownBits(input.Arg(1), depth)
		kept := LowMask(step.TrailingZeros())
		if input.Has(ir.NSW) {
			kept |= step.Zero & highMask(1, width)
		}
		k = k.meet(Known{kept, LowMask(step.TrailingZeros())})
	}
	return k
}

// SignBits returns how many of an integer's highest bits, at least one, are known to be equal.
func SignBits(v *ir.Value) int { return signBits(v, bitsDepth) }

func signBits(v *ir.Value, depth int) int {
	width := v.Type.ElemBits()
	if v.Op == ir.OpConst {
		return width - bits.Len64(uint64(v.Aux^v.Aux>>63))
	}
	if depth == 0 {
		return 1
	}
	depth--
	switch v.Op {
	case ir.OpSExt:
		return width - v.Arg(0).Type.ElemBits() + signBits(v.Arg(0), depth)
	case ir.OpTrunc:
		return max(1, signBits(v.Arg(0), depth)-v.Arg(0).Type.ElemBits()+width)
	case ir.OpAShr:
		if amount, ok := ShiftAmount(v); ok {
			return min(width, signBits(v.Arg(0), depth)+amount)
		}
		return signBits(v.Arg(0), depth)
	case ir.OpShl:
		if amount, ok := ShiftAmount(v); ok {
			return max(1, signBits(v.Arg(0), depth)-amount)
		}
	case ir.OpAdd, ir.OpSub:
		return max(1, commonSignBits(v.Arg(0), v.Arg(1), depth)-1)
	case ir.OpMul:
		return max(1, signBits(v.Arg(0), depth)+signBits(v.Arg(1), depth)-width-1)
	case ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax:
		return commonSignBits(v.Arg(0), v.Arg(1), depth)
	case ir.OpSelect:
		return commonSignBits(v.Arg(1), v.Arg(2), depth)
	case ir.OpSplat:
		return signBits(v.Arg(0), depth)
	case ir.OpZExt:
		return width - v.Arg(0).Type.ElemBits() + knownBits(v.Arg(0), depth).LeadingZeros(v.Arg(0).Type.ElemBits())
	}
	return max(1, knownBits(v, depth+1).LeadingZeros(width))
}

func commonSignBits(x, y *ir.Value, depth int) int {
	if n := signBits(y, depth); n > 1 {
		return min(n, signBits(x, depth))
	}
	return 1
}

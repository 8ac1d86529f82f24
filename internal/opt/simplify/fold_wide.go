package simplify

import (
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

func powerOfTwo(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(n)) }

// unsignedOf returns the bits of a scalar constant as a number.
func unsignedOf(c *ir.Value) *big.Int {
	bytes := []byte(c.Bytes())
	slices.Reverse(bytes)
	return new(big.Int).SetBytes(bytes)
}

func signedOf(c *ir.Value) *big.Int {
	n := unsignedOf(c)
	if n.Bit(c.Type.Bits()-1) != 0 {
		n.Sub(n, powerOfTwo(c.Type.Bits()))
	}
	return n
}

// littleEndian returns n, wrapped to the scalar type t, as a constant's bytes.
func littleEndian(n *big.Int, t ir.Type) []byte {
	bytes := new(big.Int).Mod(n, powerOfTwo(t.Bits())).FillBytes(make([]byte, t.Size()))
	slices.Reverse(bytes)
	return bytes
}

// limits returns the least and greatest number of a width.
func limits(signed bool, width int) (least, greatest *big.Int) {
	least = new(big.Int)
	if signed {
		width--
		least.Neg(powerOfTwo(width))
	}
	return least, new(big.Int).Sub(powerOfTwo(width), big.NewInt(1))
}

// clamp returns the number of a width that is nearest to n.
func clamp(n *big.Int, signed bool, width int) *big.Int {
	least, greatest := limits(signed, width)
	switch {
	case n.Cmp(least) < 0:
		return least
	case n.Cmp(greatest) > 0:
		return greatest
	}
	return n
}

func (o folder) readsSigned() bool {
	switch o.op {
	case ir.OpSDiv, ir.OpSRem, ir.OpAShr, ir.OpSMin, ir.OpSMax, ir.OpSMulHi, ir.OpSAddSat, ir.OpSSubSat,
		ir.OpSAddOverflow, ir.OpSSubOverflow, ir.OpSMulOverflow, ir.OpAbs, ir.OpSExt, ir.OpSIToFP:
		return true
	}
	return o.op == ir.OpICmp && ir.Cond(o.aux).IsSigned()
}

func (o folder) number(c *ir.Value) *big.Int {
	if o.readsSigned() {
		return signedOf(c)
	}
	return unsignedOf(c)
}

// foldWide folds an operation on integers of any width.
func (o folder) foldWide(t ir.Type, first, second, third *ir.Value) *ir.Value {
	x, y, width := o.number(first), o.number(second), first.Type.Bits()
	var result *big.Int
	switch o.op {
	case ir.OpICmp:
		return o.f.Bool(ir.Cond(o.aux)&outcome(x.Cmp(y)) != 0)
	case ir.OpSAddOverflow, ir.OpUAddOverflow, ir.OpSSubOverflow, ir.OpSMulOverflow, ir.OpUMulOverflow:
		exact := exactBinary(o.op, x, y)
		return o.f.Bool(clamp(exact, o.readsSigned(), width) != exact)
	case ir.OpSAddSat, ir.OpUAddSat, ir.OpSSubSat, ir.OpUSubSat:
		result = clamp(exactBinary(o.op, x, y), o.readsSigned(), width)
	case ir.OpSMulHi, ir.OpUMulHi:
		result = x.Rsh(x.Mul(x, y), uint(width))
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		if y.Sign() == 0 {
			return nil
		}
		quotient, remainder := x.QuoRem(x, y, new(big.Int))
		if result = remainder; o.op == ir.OpSDiv || o.op == ir.OpUDiv {
			result = quotient
		}
		if clamp(quotient, o.readsSigned(), width) != quotient {
			return nil
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if y = unsignedOf(second); y.Cmp(big.NewInt(int64(width))) >= 0 {
			return o.f.Undef(t)
		}
		result = exactBinary(o.op, x, y)
	case ir.OpFShl, ir.OpFShr:
		right := new(big.Int).Mod(unsignedOf(third), big.NewInt(int64(width))).Int64()
		if o.op == ir.OpFShl {
			right = int64(width) - right
		}
		result = x.Lsh(x, uint(width)).Or(x, y).Rsh(x, uint(right))
	default:
		if o.op.Shape() == ir.ShapeIntBinary {
			result = exactBinary(o.op, x, y)
		} else {
			result = wideUnary(o.op, x, first.Type)
		}
	}
	return o.f.ConstData(t, string(littleEndian(result, t)))
}

// exactBinary computes without wrapping.
func exactBinary(op ir.Op, x, y *big.Int) *big.Int {
	result := new(big.Int)
	switch op {
	case ir.OpAdd, ir.OpSAddSat, ir.OpUAddSat, ir.OpSAddOverflow, ir.OpUAddOverflow:
		return result.Add(x, y)
	case ir.OpSub, ir.OpSSubSat, ir.OpUSubSat, ir.OpSSubOverflow:
		return result.Sub(x, y)
	case ir.OpMul, ir.OpSMulOverflow, ir.OpUMulOverflow:
		return result.Mul(x, y)
	case ir.OpAnd:
		return result.And(x, y)
	case ir.OpOr:
		return result.Or(x, y)
	case ir.OpXor:
		return result.Xor(x, y)
	case ir.OpShl:
		return result.Lsh(x, uint(y.Int64()))
	case ir.OpLShr, ir.OpAShr:
		return result.Rsh(x, uint(y.Int64()))
	}
	if wantsLeast := op == ir.OpSMin || op == ir.OpUMin; wantsLeast == (x.Cmp(y) < 0) {
		return x
	}
	return y
}

func wideUnary(op ir.Op, x *big.Int, t ir.Type) *big.Int {
	result, width := new(big.Int), t.Bits()
	switch op {
	case ir.OpAbs:
		return result.Abs(x)
	case ir.OpCtlz:
		return result.SetInt64(int64(width - x.BitLen()))
	case ir.OpCttz:
		return result.SetInt64(int64(result.SetBit(x, width, 1).TrailingZeroBits()))
	case ir.OpByteSwap:
		return result.SetBytes(littleEndian(x, t))
	case ir.OpPopcount:
		for i := range width {
			result.Add(result, big.NewInt(int64(x.Bit(i))))
		}
		return result
	case ir.OpBitReverse:
		for i := range width {
			result.SetBit(result, width-1-i, x.Bit(i))
		}
		return result
	}
	// Conversions keep the number.
	return x
}

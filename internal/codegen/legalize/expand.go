package legalize

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// expand returns v's result by way of simpler operations, or nil if there is no
// way. The recipes hold for any width, and lane by lane for vectors. Most are
// from Warren's Hacker's Delight.
func (l *legalizer) expand(v *ir.Value) *ir.Value {
	if v.NumArgs() == 0 {
		return nil
	}
	x := v.Arg(0)
	if v.Op == ir.OpFreeze {
		if x.Op == ir.OpUndef {
			return l.Zero(x.Type)
		}
		return x
	}
	if x.Type.Elem() == ir.I1 {
		if logic := l.expandBit(v); logic != nil {
			return logic
		}
	}
	switch v.Op.Shape() {
	case ir.ShapeIntUnary:
		return l.expandUnary(v.Op, x)
	case ir.ShapeIntBinary:
		if v.Op == ir.OpUMulHi || v.Op == ir.OpSMulHi {
			return l.multiplyHighByHalves(v.Op, x, v.Arg(1))
		}
		return l.expandBinary(v.Op, x, v.Arg(1))
	case ir.ShapeIntTernary:
		return l.expandFunnel(v.Op, x, v.Arg(1), v.Arg(2))
	case ir.ShapeIntTest:
		return l.expandOverflow(v.Op, x, v.Arg(1))
	case ir.ShapeFloatUnary, ir.ShapeFloatBinary:
		return l.expandFloat(v)
	case ir.ShapeConversion:
		return l.expandConversion(v)
	}
	if v.Op == ir.OpReduce {
		return l.expandReduce(v)
	}
	return nil
}

// bitLogic returns the logical operation that op amounts to on i1, or OpInvalid.
func bitLogic(op ir.Op) ir.Op {
	switch op {
	case ir.OpXor, ir.OpAdd, ir.OpSub:
		return ir.OpXor
	case ir.OpAnd, ir.OpMul, ir.OpSMax, ir.OpUMin:
		return ir.OpAnd
	case ir.OpOr, ir.OpSMin, ir.OpUMax:
		return ir.OpOr
	}
	return ir.OpInvalid
}

// expandBit turns an operation on i1 into logic.
func (l *legalizer) expandBit(v *ir.Value) *ir.Value {
	x := v.Arg(0)
	if logic := bitLogic(v.Op); logic != ir.OpInvalid {
		return l.binary(logic, x, v.Arg(1))
	}
	switch v.Op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpAbs, ir.OpFShl:
		return x
	case ir.OpFShr:
		return v.Arg(1)
	case ir.OpSRem, ir.OpURem:
		return l.Const(x.Type, 0)
	case ir.OpICmp:
		return l.compareBits(v.Cond(), x, v.Arg(1))
	case ir.OpSelect:
		return l.chooseBits(x, v.Arg(1), v.Arg(2))
	}
	return nil
}

func (l *legalizer) compareBits(cond ir.Cond, x, y *ir.Value) *ir.Value {
	if cond.IsSigned() {
		cond = cond.Swapped() // true is -1
	}
	switch cond &^ ir.Unsigned {
	case ir.EQ:
		return l.xor(x, l.not(y))
	case ir.NE:
		return l.xor(x, y)
	case ir.SLT:
		return l.and(l.not(x), y)
	case ir.SLE:
		return l.or(l.not(x), y)
	case ir.SGT:
		return l.and(x, l.not(y))
	}
	return l.or(x, l.not(y))
}

func (l *legalizer) chooseBits(cond, then, otherwise *ir.Value) *ir.Value {
	switch {
	case then.IsIntConst(-1):
		return l.or(cond, otherwise)
	case otherwise.IsIntConst(-1):
		return l.or(l.not(cond), then)
	}
	return l.or(l.and(cond, then), l.and(l.not(cond), otherwise))
}

func (l *legalizer) expandUnary(op ir.Op, x *ir.Value) *ir.Value {
	width := x.Type.ElemBits()
	switch op {
	case ir.OpAbs:
		signs := l.signs(x)
		return l.sub(l.xor(x, signs), signs)
	case ir.OpCttz:
		return l.Unary(ir.OpPopcount, l.and(l.not(x), l.binaryConst(ir.OpAdd, x, -1)))
	case ir.OpCtlz:
		for shift := 1; shift < width; shift *= 2 {
			x = l.or(x, l.lshr(x, shift))
		}
		return l.Unary(ir.OpPopcount, l.not(x))
	case ir.OpBitReverse:
		if width > 8 {
			x = l.Unary(ir.OpByteSwap, x)
		}
		for i, pattern := range [...]int64{0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f} {
			mask := l.Const(x.Type, pattern)
			x = l.or(l.and(l.lshr(x, 1<<i), mask), l.shl(l.and(x, mask), 1<<i))
		}
		return x
	case ir.OpByteSwap:
		if x.Type.IsVector() {
			return l.swapLaneBytes(x)
		}
	}
	return nil
}

func (l *legalizer) expandBinary(op ir.Op, x, y *ir.Value) *ir.Value {
	switch op {
	case ir.OpSMin:
		return l.choose(l.compare(ir.SLT, x, y), x, y)
	case ir.OpSMax:
		return l.choose(l.compare(ir.SGT, x, y), x, y)
	case ir.OpUMin:
		return l.choose(l.compare(ir.ULT, x, y), x, y)
	case ir.OpUMax:
		return l.choose(l.compare(ir.UGT, x, y), x, y)
	case ir.OpUAddSat:
		return l.add(l.binary(ir.OpUMin, x, l.not(y)), y)
	case ir.OpUSubSat:
		return l.sub(l.binary(ir.OpUMax, x, y), y)
	case ir.OpSAddSat:
		return l.saturate(ir.OpSAddOverflow, x, y, l.add(x, y))
	case ir.OpSSubSat:
		return l.saturate(ir.OpSSubOverflow, x, y, l.sub(x, y))
	case ir.OpShl:
		if y.Op == ir.OpConst && y.Uint() < wordBits {
			return l.Binary(ir.OpMul, x, l.Const(x.Type, 1<<y.Aux))
		}
	case ir.OpAShr:
		if y.IsIntConst(int64(x.Type.ElemBits() - 1)) {
			return l.sext(x.Type, l.compareConst(ir.SLT, x, 0))
		}
		sign := l.binary(ir.OpLShr, l.signBit(x.Type), y)
		return l.sub(l.xor(l.binary(ir.OpLShr, x, y), sign), sign)
	}
	return nil
}

// saturate clamps a sum or difference, which can only overflow on x's side of zero.
func (l *legalizer) saturate(test ir.Op, x, y, wrapped *ir.Value) *ir.Value {
	limit := l.xor(l.signs(x), l.not(l.signBit(x.Type)))
	return l.choose(l.Emit(test, x.Type.WithElem(ir.I1), x, y), limit, wrapped)
}

func (l *legalizer) expandOverflow(op ir.Op, x, y *ir.Value) *ir.Value {
	switch op {
	case ir.OpUAddOverflow:
		return l.compare(ir.ULT, l.add(x, y), x)
	case ir.OpSAddOverflow:
		sum := l.add(x, y)
		return l.compareConst(ir.SLT, l.and(l.xor(sum, x), l.xor(sum, y)), 0)
	case ir.OpSSubOverflow:
		return l.compareConst(ir.SLT, l.and(l.xor(x, y), l.xor(x, l.sub(x, y))), 0)
	case ir.OpUMulOverflow:
		return l.compareConst(ir.NE, l.binary(ir.OpUMulHi, x, y), 0)
	}
	return l.compare(ir.NE, l.binary(ir.OpSMulHi, x, y), l.signs(l.mul(x, y)))
}

func (l *legalizer) expandFunnel(op ir.Op, high, low, amount *ir.Value) *ir.Value {
	width := high.Type.ElemBits()
	if amount.Op == ir.OpConst && (amount.Aux >= 0 || width <= wordBits) {
		left := int(amount.Uint() % uint64(width))
		if op == ir.OpFShr {
			left = width - left
		}
		switch left {
		case 0:
			return high
		case width:
			return low
		}
		return l.or(l.shl(high, left), l.lshr(low, width-left))
	}
	amount = l.binaryConst(ir.OpURem, amount, int64(width))
	// The other half moves in two steps, since one of the full width is poison.
	rest := l.sub(l.Const(amount.Type, int64(width-1)), amount)
	if op == ir.OpFShl {
		return l.or(l.binary(ir.OpShl, high, amount), l.binary(ir.OpLShr, l.lshr(low, 1), rest))
	}
	return l.or(l.binary(ir.OpShl, l.shl(high, 1), rest), l.binary(ir.OpLShr, low, amount))
}

func (l *legalizer) expandFloat(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	bitsOf := func(x *ir.Value) *ir.Value { return l.Reinterpret(t.AsInt(), x) }
	switch v.Op {
	case ir.OpFNeg:
		return l.Reinterpret(t, l.xor(bitsOf(x), l.signBit(t.AsInt())))
	case ir.OpFAbs:
		return l.Reinterpret(t, l.and(bitsOf(x), l.not(l.signBit(t.AsInt()))))
	case ir.OpCopySign:
		sign := l.signBit(t.AsInt())
		return l.Reinterpret(t, l.or(l.and(bitsOf(x), l.not(sign)), l.and(bitsOf(v.Arg(1)), sign)))
	case ir.OpRound:
		return l.expandRound(v)
	case ir.OpMinimum, ir.OpMaximum:
		y := v.Arg(1)
		order, sign := ir.FOLT, ir.SLT
		if v.Op == ir.OpMaximum {
			order, sign = ir.FOGT, ir.SGE
		}
		winsTie := l.and(l.Compare(ir.FOEQ, x, y), l.compareConst(sign, bitsOf(x), 0))
		best := l.choose(l.or(l.Compare(order, x, y), winsTie), x, y)
		return l.choose(l.Compare(ir.FUNO, x, y), l.Binary(ir.OpFAdd, x, y), best)
	}
	return nil
}

// expandRound adds the last number before one half: a full half would carry
// that number itself up to 1.
func (l *legalizer) expandRound(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	if l.Attrs.Has(ir.StrictFP) {
		// The addition depends on the rounding mode.
		if t.IsVector() {
			return l.scalarize(v)
		}
		return l.callLibrary(v)
	}
	almostHalf := l.Const(t, l.Float(t, 0.5).Aux-1)
	return l.Unary(ir.OpRoundToZero, l.Binary(ir.OpFAdd, x, l.Binary(ir.OpCopySign, almostHalf, x)))
}

func (l *legalizer) expandConversion(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	switch v.Op {
	case ir.OpTrunc:
		if x.Op == ir.OpSExt && x.Arg(0).Type == t {
			return x.Arg(0)
		}
		return l.compareConst(ir.EQ, l.binaryConst(ir.OpAnd, x, 1), 1)
	case ir.OpZExt:
		return l.neg(l.sext(t, x))
	case ir.OpFPToUI:
		top := t.ElemBits() - 1
		limit := l.float(x.Type, math.Ldexp(1, top))
		isLarge := l.Compare(ir.FOGE, x, limit)
		reduced := l.Binary(ir.OpFSub, x, l.choose(isLarge, limit, l.Zero(x.Type)))
		return l.xor(l.Emit(ir.OpFPToSI, t, reduced), l.choose(isLarge, l.signBit(t), l.Const(t, 0)))
	case ir.OpSIToFP:
		return l.wordsToDoubles(v)
	case ir.OpUIToFP:
		return l.unsignedToFloat(v)
	}
	return nil
}

func (l *legalizer) unsignedToFloat(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	width := x.Type.ElemBits()
	convert := func(x *ir.Value) *ir.Value { return l.Emit(ir.OpSIToFP, t, x) }
	switch {
	case t.IsVector() && width == wordBits:
		return l.wordsToDoubles(v)
	case v.Has(ir.NonNeg) || activeBits(x) < width:
		return convert(x)
	case t.IsVector() && t.ElemBits() > width && !l.Attrs.Has(ir.StrictFP):
		return l.Binary(ir.OpFSub, l.plant(t, l.zext(t.AsInt(), x), 0x1p52), l.Float(t, 0x1p52))
	case t.ElemBits() >= width:
		// Each half converts exactly, so only the sum rounds.
		high := l.Binary(ir.OpFMul, convert(l.lshr(x, width/2)), l.float(t, math.Ldexp(1, width/2)))
		return l.Binary(ir.OpFAdd, high, convert(l.and(x, l.lowBits(x.Type, width/2))))
	}
	// Halve a large number, keeping its last bit so that it rounds the same way.
	isLarge := l.compareConst(ir.SLT, x, 0)
	result := convert(l.choose(isLarge, l.or(l.lshr(x, 1), l.binaryConst(ir.OpAnd, x, 1)), x))
	return l.choose(isLarge, l.Binary(ir.OpFAdd, result, result), result)
}

// wordsToDoubles converts i64 to f64 by planting each half in the mantissa of a
// power of two, which is then subtracted exactly.
func (l *legalizer) wordsToDoubles(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	if l.Attrs.Has(ir.StrictFP) {
		// Rounding down, the sum would turn 0 into -0.
		return l.scalarize(v)
	}
	highBase := 0x1p84
	if v.Op == ir.OpSIToFP {
		highBase += 0x1p63
	}
	high := l.Binary(ir.OpFSub, l.plant(t, l.lshr(x, 32), highBase), l.Float(t, highBase+0x1p52))
	return l.Binary(ir.OpFAdd, high, l.plant(t, l.and(x, l.lowBits(x.Type, 32)), 0x1p52))
}

// plant returns the doubles of type t whose bits are those of base, with the low ones flipped by x.
func (l *legalizer) plant(t ir.Type, x *ir.Value, base float64) *ir.Value {
	return l.Reinterpret(t, l.binaryConst(ir.OpXor, x, int64(math.Float64bits(base))))
}

package legalize

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// apply takes an action on an operation, and reports whether that changed anything.
func (l *legalizer) apply(action target.Action, v *ir.Value) bool {
	switch action {
	case target.Legal:
		return false
	case target.Promote:
		l.promote(v)
	case target.Expand:
		l.replace(v, l.expand(v))
	case target.Call:
		l.replace(v, l.callLibrary(v))
	}
	return true
}

// replace puts a rewrite in v's place. If there is none, v is refused.
func (l *legalizer) replace(v, rewrite *ir.Value) {
	if rewrite == nil {
		l.refuse(v)
		return
	}
	v.ReplaceWith(rewrite)
}

// promote does an operation on legal types in the next wider type.
func (l *legalizer) promote(v *ir.Value) {
	t, arg := v.Type, characteristicType(v)
	switch {
	case t.Elem() == ir.F16 || arg.Elem() == ir.F16:
		l.promoteHalf(v)
	case v.Op == ir.OpLoad:
		v.ReplaceWith(l.trunc(t, l.loadPiece(v, ir.I8, 0)))
	case v.Op == ir.OpStore:
		v.SetArg(1, l.zext(ir.I8, v.Arg(1)))
	case v.Op.Shape() == ir.ShapeConversion && t.IsInt():
		l.promoteInteger(v, t.WithElem(widerWord(t)))
	case t.IsVector() && v.Op.Shape() != ir.ShapeConversion:
		l.promoteInteger(v, t.WithElem(ir.Int(max(8, 2*arg.ElemBits()))))
	default:
		l.promoteInteger(v, t.WithElem(widerWord(arg)))
	}
}

// widerWord returns the first of i32 and i64 that is wider than t's elements.
func widerWord(t ir.Type) ir.Type {
	if t.ElemBits() < 32 {
		return ir.I32
	}
	return ir.I64
}

// promoteHalf computes with f16 in a type wide enough that rounding twice does no harm.
func (l *legalizer) promoteHalf(v *ir.Value) {
	wide := v.Type.WithElem(ir.F32)
	if v.Op == ir.OpFMA {
		wide = v.Type.WithElem(ir.F64)
	}
	args := v.CopyArgs()
	for i, arg := range args {
		if arg.Type.Elem() == ir.F16 {
			args[i] = l.Emit(ir.OpFPExt, wide, arg)
		}
	}
	if v.Type.Elem() == ir.F16 {
		v.ReplaceWith(l.Emit(ir.OpFPTrunc, v.Type, l.repeat(v, wide, args...)))
	} else {
		v.ReplaceWith(l.repeat(v, v.Type, args...))
	}
}

// anyExtension is the extension for an operation that ignores upper bits.
const anyExtension = ir.OpInvalid

// extensionFor returns how an operation's arguments must be widened.
func extensionFor(v *ir.Value) ir.Op {
	switch v.Op {
	case ir.OpAShr, ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax, ir.OpAbs, ir.OpSMulHi, ir.OpSIToFP, ir.OpSwitch,
		ir.OpSAddOverflow, ir.OpSSubOverflow, ir.OpSMulOverflow:
		return ir.OpSExt
	case ir.OpICmp:
		if v.Cond().IsSigned() {
			return ir.OpSExt
		}
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpShl, ir.OpSelect, ir.OpCttz, ir.OpByteSwap,
		ir.OpBitReverse:
		return anyExtension
	}
	return ir.OpZExt
}

func (l *legalizer) widen(extend ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	if extend == anyExtension {
		return l.zext(t, l.promoted(x))
	}
	return l.resize(extend, t, x)
}

// promoteInteger does an operation on integers in the wider type wide.
func (l *legalizer) promoteInteger(v *ir.Value, wide ir.Type) {
	if v.Op == ir.OpSwitch {
		v.SetArg(0, l.sext(wide, v.Arg(0)))
		return
	}
	result := l.inWiderType(v, wide)
	if result != nil && v.Type.IsInt() {
		result = l.trunc(v.Type, result)
	}
	l.replace(v, result)
}

// inWiderType returns v's result, which may have further, arbitrary bits above.
func (l *legalizer) inWiderType(v *ir.Value, wide ir.Type) *ir.Value {
	extend := extensionFor(v)
	arg := func(i int) *ir.Value { return l.widen(extend, wide, v.Arg(i)) }
	narrow := characteristicType(v).ElemBits()
	spare := wide.ElemBits() - narrow
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem,
		ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return l.binary(v.Op, arg(0), arg(1))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return l.binary(v.Op, arg(0), l.zext(wide, v.Arg(1)))
	case ir.OpAbs, ir.OpPopcount:
		return l.Unary(v.Op, arg(0))
	case ir.OpCtlz:
		return l.binaryConst(ir.OpAdd, l.Unary(v.Op, arg(0)), int64(-spare))
	case ir.OpCttz:
		return l.Unary(v.Op, l.or(arg(0), l.powerOfTwo(wide, narrow)))
	case ir.OpByteSwap, ir.OpBitReverse:
		return l.lshr(l.Unary(v.Op, arg(0)), spare)
	case ir.OpICmp:
		return l.compare(v.Cond(), arg(0), arg(1))
	case ir.OpSelect:
		return l.choose(v.Arg(0), arg(1), arg(2))
	case ir.OpSMulHi, ir.OpUMulHi:
		return l.lshr(l.fullProduct(v, wide), narrow)
	case ir.OpSMulOverflow, ir.OpUMulOverflow:
		return l.exceeds(extend, l.fullProduct(v, wide), narrow)
	case ir.OpSAddOverflow, ir.OpUAddOverflow:
		return l.exceeds(extend, l.add(arg(0), arg(1)), narrow)
	case ir.OpSSubOverflow:
		return l.exceeds(extend, l.sub(arg(0), arg(1)), narrow)
	case ir.OpFPToSI, ir.OpFPToUI:
		return l.Emit(ir.OpFPToSI, wide, v.Arg(0))
	case ir.OpSIToFP, ir.OpUIToFP:
		return l.Emit(ir.OpSIToFP, v.Type, arg(0))
	}
	return l.expand(v)
}

// fullProduct multiplies v's arguments exactly, in wide if that is wide enough.
func (l *legalizer) fullProduct(v *ir.Value, wide ir.Type) *ir.Value {
	wide = wide.WithElem(l.intType(max(wide.ElemBits(), 2*v.Arg(0).Type.ElemBits())))
	extend := extensionFor(v)
	return l.mul(l.resize(extend, wide, v.Arg(0)), l.resize(extend, wide, v.Arg(1)))
}

// exceeds tests whether x is other than the extension of its low bits.
func (l *legalizer) exceeds(extend ir.Op, x *ir.Value, low int) *ir.Value {
	if extend == ir.OpSExt {
		x = l.add(x, l.powerOfTwo(x.Type, low-1))
	}
	return l.compareConst(ir.NE, l.lshr(x, low), 0)
}

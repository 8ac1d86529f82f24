package ptx

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

const convertible = integers | 1<<u8 | 1<<s8 | floats | 1<<f16

var wholeRoundings = map[string]ir.Op{".rni": ir.OpRoundEven, ".rzi": ir.OpRoundToZero, ".rmi": ir.OpFloor, ".rpi": ir.OpCeil}

func convert(t *translator) {
	to := t.types[0]
	if to == f16x2 && t.typ == f32 {
		x := t.sources("tt")
		t.setResult(t.pack(t.floatToFloat(f16, x[1]), t.floatToFloat(f16, x[0])))
		return
	}
	if !convertible.has(to) {
		t.unsupported()
	}
	x := t.sources("t")[0]
	switch fromFloat, toFloat := x.Type.IsFloat(), to.ir().IsFloat(); {
	case fromFloat && toFloat:
		x = t.floatToFloat(to, x)
	case fromFloat:
		x = t.floatToInteger(to, x)
	case toFloat:
		x = t.integerToFloat(to, x)
	default:
		x = t.integerToInteger(to, x)
	}
	t.write(t.operands[0], x, to.extension())
}

// flushSingle applies a conversion's .ftz, which is only about single precision.
func (t *translator) flushSingle(x *ir.Value) *ir.Value {
	if t.has(".ftz") && x.Type == ir.F32 {
		return t.flush(x)
	}
	return x
}

func (t *translator) floatToFloat(to dataType, x *ir.Value) *ir.Value {
	x = t.flushSingle(x)
	if op, found := choice(t, wholeRoundings); found {
		x = t.b.Unary(op, x)
	}
	if to.bits() < x.Type.Bits() {
		x = t.round(to.ir(), x, nil, requiredChoice(t, directions))
	}
	return t.clampIfAsked(t.flushSingle(t.resizeFloat(to.ir(), x)))
}

// limits gives the least and the greatest value of an integer type.
func limits(of dataType) (least int64, greatest uint64) {
	if of.isSigned() {
		return -1 << (of.bits() - 1), 1<<(of.bits()-1) - 1
	}
	return 0, math.MaxUint64 >> (64 - of.bits())
}

// floatToInteger saturates. A NaN gives the top bit alone from a double or in 64 bits, and otherwise zero.
func (t *translator) floatToInteger(to dataType, x *ir.Value) *ir.Value {
	t.has(".sat")
	b, typ := t.b, to.ir()
	forNaN := b.Zero(typ)
	if t.typ == f64 || to.bits() == 64 {
		forNaN = b.Const(typ, -1<<(to.bits()-1))
	}
	if x = t.flushSingle(x); x.Type == ir.F16 {
		x = t.resizeFloat(ir.F32, x)
	}
	if op := requiredChoice(t, wholeRoundings); op != ir.OpRoundToZero {
		x = b.Unary(op, x)
	}
	least, greatest := limits(to)
	result := b.Emit(to.bySign(ir.OpFPToSI, ir.OpFPToUI), typ, x)
	result = b.Select(t.compareFloat(ir.FOLE, x, float64(least)), b.Const(typ, least), result)
	result = b.Select(t.compareFloat(ir.FOGE, x, float64(greatest)+1), b.Const(typ, int64(greatest)), result)
	return b.Select(b.Compare(ir.FUNO, x, x), forNaN, result)
}

func (t *translator) integerToFloat(to dataType, x *ir.Value) *ir.Value {
	t.has(".ftz")
	op, way := t.typ.bySign(ir.OpSIToFP, ir.OpUIToFP), requiredChoice(t, directions)
	exact := ir.F64
	if t.typ.bits() == 64 {
		exact = ir.F128
	}
	if way == toNearest || to.ir() == exact {
		return t.clampIfAsked(t.b.Emit(op, to.ir(), x))
	}
	return t.clampIfAsked(t.round(to.ir(), t.b.Emit(op, exact, x), nil, way))
}

func (t *translator) integerToInteger(to dataType, x *ir.Value) *ir.Value {
	if t.has(".sat") {
		least, greatest := limits(to)
		fromLeast, fromGreatest := limits(t.typ)
		if least > fromLeast {
			x = t.b.BinaryConst(ir.OpSMax, x, least)
		}
		if greatest < fromGreatest {
			x = t.b.BinaryConst(t.typ.bySign(ir.OpSMin, ir.OpUMin), x, int64(greatest))
		}
	}
	return t.b.Resize(t.typ.extension(), to.ir(), x)
}

package x86

import (
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// precisions is an instruction in its single- and double-precision forms.
type precisions struct{ single, double isa.Op }

func (p precisions) of(t ir.Type) isa.Op {
	if t.Elem() == ir.F32 {
		return p.single
	}
	return p.double
}

var (
	floatOps = [ir.NumOps]precisions{
		ir.OpFAdd: {isa.VADDSS, isa.VADDSD}, ir.OpFSub: {isa.VSUBSS, isa.VSUBSD},
		ir.OpFMul: {isa.VMULSS, isa.VMULSD}, ir.OpFDiv: {isa.VDIVSS, isa.VDIVSD},
		ir.OpMinNum: {isa.VMINSS, isa.VMINSD}, ir.OpMaxNum: {isa.VMAXSS, isa.VMAXSD},
		ir.OpSqrt: {isa.VSQRTSS, isa.VSQRTSD}, ir.OpFCmp: {isa.VUCOMISS, isa.VUCOMISD},
		ir.OpSIToFP: {isa.VCVTSI2SS, isa.VCVTSI2SD}, ir.OpFPToSI: {isa.VCVTTSS2SI, isa.VCVTTSD2SI},
		ir.OpUIToFP: {isa.VCVTUSI2SS, isa.VCVTUSI2SD}, ir.OpFPToUI: {isa.VCVTTSS2USI, isa.VCVTTSD2USI},
	}
	floatRound    = precisions{isa.VROUNDSS, isa.VROUNDSD}
	floatMask     = precisions{isa.VCMPSS, isa.VCMPSD}
	floatBlend    = precisions{isa.VBLENDVPS, isa.VBLENDVPD}
	floatFusedAdd = [2][2]precisions{
		{{isa.VFMADD231SS, isa.VFMADD231SD}, {isa.VFMSUB231SS, isa.VFMSUB231SD}},
		{{isa.VFNMADD231SS, isa.VFNMADD231SD}, {isa.VFNMSUB231SS, isa.VFNMSUB231SD}},
	}
)

// roundingControl is the immediate of the round instructions. Bit 3 hides
// the inexact exception, which only rint raises.
var roundingControl = [ir.NumOps]int64{ir.OpRoundEven: 8, ir.OpFloor: 9, ir.OpCeil: 10, ir.OpRoundToZero: 11, ir.OpRint: 4}

// floatPredicates is the immediate of the compare instructions, in its quiet form.
var floatPredicates = [ir.Unsigned]int64{
	ir.FOEQ: 0, ir.FUNO: 3, ir.FUNE: 4, ir.FORD: 7, ir.FUEQ: 8, ir.FONE: 12, ir.FOLT: 17,
	ir.FOLE: 18, ir.FUGE: 21, ir.FUGT: 22, ir.FULT: 25, ir.FULE: 26, ir.FOGE: 29, ir.FOGT: 30,
}

func (s *selector) selectFloat(v *ir.Value) {
	out, t, x := s.define(v), v.Type, v.Arg(0)
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		y := v.Arg(1)
		if v.Op.IsCommutative() && s.canFold(x) && !s.canFold(y) {
			x, y = y, x
		}
		s.emit(floatOps[v.Op].of(t), out, s.use(x), s.useOrLoad(y))
	case ir.OpSqrt:
		s.emit(floatOps[v.Op].of(t), out, s.use(x), s.use(x))
	case ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRint, ir.OpRoundEven:
		s.emit(floatRound.of(t), out, s.use(x), s.use(x), imm(roundingControl[v.Op]))
	case ir.OpFNeg:
		s.emit(isa.VXORPS, out, s.use(x), s.signMask(t, true))
	case ir.OpFAbs:
		s.emit(isa.VANDPS, out, s.use(x), s.signMask(t, false))
	case ir.OpCopySign:
		magnitude := s.compute(isa.VANDPS, t, s.use(x), s.signMask(t, false))
		s.emit(isa.VORPS, out, magnitude, s.compute(isa.VANDPS, t, s.use(v.Arg(1)), s.signMask(t, true)))
	case ir.OpMinNum, ir.OpMaxNum:
		s.selectMinNum(v)
	case ir.OpFMA:
		s.selectFMA(v)
	default:
		s.illegal(v)
	}
}

// signMask returns a 16-byte constant with each lane's sign bit, or all its other bits.
func (s *selector) signMask(t ir.Type, sign bool) isa.Operand {
	size := int(t.Elem().Size())
	lane := strings.Repeat("\xff", size-1) + "\x7f"
	if sign {
		lane = strings.Repeat("\x00", size-1) + "\x80"
	}
	return s.vectorConstant(ir.I8.Vector(16), strings.Repeat(lane, 16/size))
}

// constantLimit returns the argument of a minnum or maxnum that may win against
// a NaN and in a tie, so that one instruction is enough, and the other; or nil.
func constantLimit(x, y *ir.Value) (other, limit *ir.Value) {
	if c, known := x.FloatConst(); known && c == c {
		return y, x
	}
	if c, known := y.FloatConst(); known && c == c && c != 0 {
		return x, y
	}
	return nil, nil
}

// selectMinNum relies on the instructions giving their second source if either is NaN, or both are zeros.
func (s *selector) selectMinNum(v *ir.Value) {
	op := floatOps[v.Op].of(v.Type)
	if other, limit := constantLimit(v.Arg(0), v.Arg(1)); limit != nil {
		s.emit(op, s.define(v), s.use(other), s.use(limit))
		return
	}
	x, y := s.use(v.Arg(0)), s.use(v.Arg(1))
	chosen := s.compute(op, v.Type, y, x)
	isNaN := s.compute(floatMask.of(v.Type), v.Type, x, x, imm(floatPredicates[ir.FUNO]))
	s.emit(floatBlend.of(v.Type), s.define(v), chosen, y, isNaN)
}

// withoutNegation returns what v negates and 1, or v and 0.
func withoutNegation(v *ir.Value) (*ir.Value, int) {
	if v.Op == ir.OpFNeg {
		return v.Arg(0), 1
	}
	return v, 0
}

func (s *selector) selectFMA(v *ir.Value) {
	x, negateX := withoutNegation(v.Arg(0))
	y, negateY := withoutNegation(v.Arg(1))
	addend, subtract := withoutNegation(v.Arg(2))
	if s.canFold(x) {
		x, y = y, x
	}
	s.emit(floatFusedAdd[negateX^negateY][subtract].of(v.Type), updating(s.define(v), s.use(addend)), s.use(x), s.useOrLoad(y))
}

// chooseFloat selects on a comparison of the same type without a branch.
func (s *selector) chooseFloat(v *ir.Value) {
	test, then, otherwise := v.Arg(0), v.Arg(1), v.Arg(2)
	cond, x, y := test.Cond(), test.Arg(0), test.Arg(1)
	if cond&ir.Unordered != 0 {
		cond, then, otherwise = cond.Negated(ir.OpFCmp), otherwise, then
	}
	out, t := s.define(v), v.Type
	if op, first, second := floatExtreme(test, v.Arg(1), v.Arg(2)); first != nil {
		s.emit(floatOps[op].of(t), out, s.use(first), s.use(second))
		return
	}
	mask := s.compute(floatMask.of(t), t, s.use(x), s.useOrLoad(y), imm(floatPredicates[cond]))
	switch zero := s.f.Zero(t); zero {
	case otherwise:
		s.emit(isa.VANDPS, out, mask, s.use(then))
	case then:
		s.emit(isa.VANDNPS, out, mask, s.use(otherwise))
	default:
		s.emit(floatBlend.of(t), out, s.use(otherwise), s.use(then), mask)
	}
}

// blendOnFlags selects between floats by a mask made from the flags. A select
// is the optimizer's word that a branch would be a gamble.
func (s *selector) blendOnFlags(v *ir.Value, holds isa.Cond) {
	bits := s.temp(ir.I64)
	s.emit(isa.CMOVCC, updating(bits, s.intConstant(ir.I64, 0)), s.intConstant(ir.I64, -1)).Cond = holds
	mask := s.compute(isa.VMOVQ, ir.F64, bits)
	s.emit(floatBlend.of(v.Type), s.define(v), s.use(v.Arg(2)), s.use(v.Arg(1)), mask)
}

package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// With AVX-512 a mask is the low bits of a mask register, under arbitrary ones.
// Without, it never has a register: a comparison is selected with the sext that
// follows it, and a mask's user reads the lanes that a trunc made it of.

var (
	equalOps           = widths{isa.VPCMPEQB, isa.VPCMPEQW, isa.VPCMPEQD, isa.VPCMPEQQ}
	greaterOps         = widths{isa.VPCMPGTB, isa.VPCMPGTW, isa.VPCMPGTD, isa.VPCMPGTQ}
	signedCompareOps   = widths{isa.VPCMPB, isa.VPCMPW, isa.VPCMPD, isa.VPCMPQ}
	unsignedCompareOps = widths{isa.VPCMPUB, isa.VPCMPUW, isa.VPCMPUD, isa.VPCMPUQ}
	maskToLanesOps     = widths{isa.VPMOVM2B, isa.VPMOVM2W, isa.VPMOVM2D, isa.VPMOVM2Q}
	lanesToMaskOps     = widths{isa.VPMOVB2M, isa.VPMOVW2M, isa.VPMOVD2M, isa.VPMOVQ2M}
	signsToBitsOps     = widths{isa.VPMOVMSKB, isa.VPMOVMSKB, isa.VMOVMSKPS, isa.VMOVMSKPD}
	blendBySignOps     = widths{isa.VPBLENDVB, isa.VPBLENDVB, isa.VBLENDVPS, isa.VBLENDVPD}
	blendByMaskOps     = laneOps{
		widths{isa.VPBLENDMB, isa.VPBLENDMW, isa.VPBLENDMD, isa.VPBLENDMQ}, precisions{isa.VBLENDMPS, isa.VBLENDMPD},
	}
	maskedMoveOps = laneOps{
		widths{isa.VMOVDQU8, isa.VMOVDQU16, isa.VMOVDQU32, isa.VMOVDQU64}, precisions{isa.VMOVUPS, isa.VMOVUPD},
	}
)

// intPredicates is the immediate of AVX-512's integer comparisons.
var intPredicates = [ir.Unordered]int64{ir.EQ: 0, ir.SLT: 1, ir.SLE: 2, ir.NE: 4, ir.SGE: 5, ir.SGT: 6}

// maskType returns a type whose register holds a comparison of values of type t.
func (s *selector) maskType(t ir.Type) ir.Type {
	if s.CPU.AVX512 {
		return t.WithElem(ir.I1)
	}
	return t
}

// maskValue computes a mask in a mask register.
func (s *selector) maskValue(v *ir.Value) isa.Operand {
	t, x := v.Type, v.Arg(0)
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		return s.compareLanes(v)
	case ir.OpTrunc:
		return s.compute(lanesToMaskOps.of(x.Type), t, s.held(x))
	case ir.OpShuffle:
		return s.regroupMask(v)
	case ir.OpAnd:
		return s.andMasks(x, v.Arg(1))
	case ir.OpOr, ir.OpXor:
		if v.IsNot() {
			return s.compute(isa.KNOTQ, t, s.held(x))
		}
		return s.compute(s.logicOp(v.Op, t), t, s.held(x), s.held(v.Arg(1)))
	}
	return isa.Operand{}
}

func (s *selector) andMasks(x, y *ir.Value) isa.Operand {
	for range 2 {
		switch {
		case s.absorbs(y, ir.OpICmp) || s.absorbs(y, ir.OpFCmp):
			both := s.compareLanes(y)
			s.masked(s.held(x), 0)
			return both
		case y.IsNot():
			return s.compute(s.logicOp(andNot, x.Type), x.Type, s.held(y.Arg(0)), s.held(x))
		}
		x, y = y, x
	}
	return s.compute(s.logicOp(ir.OpAnd, x.Type), x.Type, s.held(x), s.held(y))
}

// regroupMask takes a run of lanes from a mask, or concatenates two: the only
// shuffles of masks that the legalizer leaves.
func (s *selector) regroupMask(v *ir.Value) isa.Operand {
	t, low := v.Type, s.held(v.Arg(0))
	lanes := v.Arg(0).Type.Lanes()
	switch {
	case keepsLanes(v):
		return low
	case t.Lanes() < lanes:
		return s.compute(isa.KSHIFTRQ, t, low, imm(int64(v.ShuffleMask()[0])))
	case lanes >= 8:
		return s.compute(widths{isa.KUNPCKBW, isa.KUNPCKWD, isa.KUNPCKDQ}[widthIndex(lanes/8)], t, s.held(v.Arg(1)), low)
	}
	high := s.compute(isa.KSHIFTLQ, t, s.held(v.Arg(1)), imm(int64(lanes)))
	return s.compute(isa.KORQ, t, s.firstLanes(low, lanes), high)
}

// firstLanes clears all but the first lanes of a mask register.
func (s *selector) firstLanes(mask isa.Operand, lanes int) isa.Operand {
	whole := ir.I1.Vector(64)
	return s.compute(isa.KANDQ, whole, mask, s.maskConstant(whole, 1<<lanes-1))
}

// compareLanes emits a comparison that one instruction can do.
func (s *selector) compareLanes(v *ir.Value) isa.Operand {
	cond, x, y := v.Cond(), v.Arg(0), v.Arg(1)
	if s.canFold(x) && !s.canFold(y) {
		cond, x, y = cond.Swapped(), y, x
	}
	t := x.Type
	if v.Op == ir.OpFCmp {
		return s.compute(packedFloatOps[ir.OpFCmp].of(t), s.maskType(t), s.held(x), s.vectorSource(y), imm(floatPredicates[cond]))
	}
	ops := signedCompareOps
	if cond&ir.Unsigned != 0 {
		ops = unsignedCompareOps
	}
	return s.compute(ops.of(t), v.Type, s.held(x), s.vectorSource(y), imm(intPredicates[cond&^ir.Unsigned]))
}

// isDirect reports whether AVX2 computes a condition on integers of type t
// itself, rather than its opposite.
func isDirect(cond ir.Cond, t ir.Type) bool {
	isStrict := cond&ir.Equal == 0
	if cond&ir.Unsigned != 0 && t.ElemBits() < 64 {
		return !isStrict
	}
	return cond == ir.EQ || isStrict && cond != ir.NE
}

// compareIntLanes emits a comparison whose condition isDirect.
func (s *selector) compareIntLanes(cond ir.Cond, x, y *ir.Value) isa.Operand {
	t := x.Type
	if cond&ir.Less != 0 {
		cond, x, y = cond.Swapped(), y, x
	}
	switch cond {
	case ir.EQ:
		return s.binaryLanes(equalOps.of(t), x, y, true)
	case ir.SGT:
		return s.binaryLanes(greaterOps.of(t), x, y, false)
	case ir.UGE:
		return s.lanewise(equalOps.of(t), s.binaryLanes(packedIntOps[ir.OpUMax].of(t), x, y, false), s.held(x))
	}
	flipped := func(v *ir.Value) isa.Operand {
		if v.Op == ir.OpConst {
			return s.repeated(t, vectorBytes(t), v.Aux^-1<<63)
		}
		return s.intLogic(ir.OpXor, s.signBits(t), s.vectorSource(v))
	}
	return s.lanewise(greaterOps.of(t), flipped(x), flipped(y))
}

// maskToLanes makes each lane of a t all ones or zero.
func (s *selector) maskToLanes(t ir.Type, mask *ir.Value) isa.Operand {
	switch {
	case s.CPU.AVX512:
		return s.compute(maskToLanesOps.of(t), t, s.held(mask))
	case mask.Op == ir.OpFCmp:
		return s.compareLanes(mask)
	case isDirect(mask.Cond(), t):
		return s.compareIntLanes(mask.Cond(), mask.Arg(0), mask.Arg(1))
	}
	return s.intLogic(ir.OpXor, s.oppositeOf(mask), s.repeated(t, vectorBytes(t), -1))
}

func (s *selector) oppositeOf(comparison *ir.Value) isa.Operand {
	return s.compareIntLanes(comparison.Cond().Negated(ir.OpICmp), comparison.Arg(0), comparison.Arg(1))
}

// isComplemented reports whether v's complement is cheaper to get than v.
func (s *selector) isComplemented(v *ir.Value) bool {
	return v.IsNot() || !s.CPU.AVX512 && s.absorbs(v, ir.OpSExt) && v.Arg(0).Op == ir.OpICmp && !isDirect(v.Arg(0).Cond(), v.Type)
}

// complementOf returns the complement of a value that isComplemented.
func (s *selector) complementOf(v *ir.Value) isa.Operand {
	if v.IsNot() {
		return s.held(v.Arg(0))
	}
	return s.oppositeOf(v.Arg(0))
}

// carrierOf returns the value whose register stands for a mask.
func (s *selector) carrierOf(mask *ir.Value) *ir.Value {
	if s.CPU.AVX512 {
		return mask
	}
	return mask.Arg(0)
}

// comparisonIn returns the comparison that a mask's carrier holds, or nil.
func comparisonIn(carrier *ir.Value) *ir.Value {
	if carrier.Op == ir.OpSExt {
		carrier = carrier.Arg(0)
	}
	if carrier.Op == ir.OpICmp || carrier.Op == ir.OpFCmp {
		return carrier
	}
	return nil
}

// signsOf returns a register whose lanes have the signs of a carrier's, for
// instructions that read nothing else.
func (s *selector) signsOf(carrier *ir.Value) isa.Operand {
	if test := comparisonIn(carrier); !s.CPU.AVX512 && test != nil && test.Op == ir.OpICmp && test.Cond() == ir.SLT &&
		test.Arg(1).IsIntConst(0) && carrier.Type.Elem() != ir.I16 {
		return s.held(test.Arg(0))
	}
	return s.held(carrier)
}

// blendByMask selects lane by lane.
func (s *selector) blendByMask(v *ir.Value) isa.Operand {
	t, carrier, then, otherwise := v.Type, s.carrierOf(v.Arg(0)), v.Arg(1), v.Arg(2)
	if op, x, y := floatExtreme(comparisonIn(carrier), then, otherwise); x != nil {
		return s.binaryLanes(packedFloatOps[op].of(t), x, y, false)
	}
	var mask isa.Operand
	switch {
	case s.isComplemented(carrier):
		mask, then, otherwise = s.complementOf(carrier), otherwise, then
	case isZeroVector(then) || isZeroVector(otherwise):
		mask = s.held(carrier)
	default:
		mask = s.signsOf(carrier)
	}
	switch {
	case s.CPU.AVX512 && isZeroVector(otherwise):
		kept := s.lanewise(maskedMoveOps.of(t), s.vectorSource(then))
		s.masked(mask, isa.Zeroing)
		return kept
	case !s.CPU.AVX512 && isZeroVector(otherwise):
		return s.lanewise(s.logicOp(ir.OpAnd, t), mask, s.vectorSource(then))
	case !s.CPU.AVX512 && isZeroVector(then):
		return s.lanewise(s.logicOp(andNot, t), mask, s.vectorSource(otherwise))
	}
	return s.blend(t, mask, s.vectorSource(then), s.held(otherwise))
}

// floatExtreme returns the minimum or maximum instruction, and its sources,
// that does the same as a choice on a comparison. The sources are nil if none does.
func floatExtreme(test, then, otherwise *ir.Value) (op ir.Op, x, y *ir.Value) {
	if test == nil || test.Op != ir.OpFCmp {
		return op, nil, nil
	}
	cond, x, y := test.Cond(), test.Arg(0), test.Arg(1)
	if cond&ir.Unordered != 0 {
		cond, then, otherwise = cond.Negated(ir.OpFCmp), otherwise, then
	}
	if then == y && otherwise == x {
		cond, x, y = cond.Swapped(), y, x
	}
	switch {
	case then != x || otherwise != y:
	case cond == ir.FOLT:
		return ir.OpMinNum, x, y
	case cond == ir.FOGT:
		return ir.OpMaxNum, x, y
	}
	return op, nil, nil
}

// blend chooses between lanes of type t by a mask register, or by signs.
func (s *selector) blend(t ir.Type, mask, then, otherwise isa.Operand) isa.Operand {
	if mask.Kind == isa.Vec {
		return s.lanewise(blendBySignOps.of(t), otherwise, then, mask)
	}
	chosen := s.lanewise(blendByMaskOps.of(t), otherwise, then)
	s.masked(mask, 0)
	return chosen
}

// maskToBits returns an i64 with a bit for each lane of a mask, and zeros above.
func (s *selector) maskToBits(mask *ir.Value) isa.Operand {
	lanes, carrier := mask.Type.Lanes(), s.carrierOf(mask)
	set, moved := s.temp(ir.I64), max(8, lanes)
	if s.CPU.AVX512 {
		s.emit(widths{isa.KMOVB, isa.KMOVW, isa.KMOVD, isa.KMOVQ}[widthIndex(moved/8)], sized(set, max(4, moved/8)), s.held(mask))
	} else {
		signs, t := s.signsOf(carrier), carrier.Type
		moved = int(signs.Size) / laneBytes(t)
		if t.Elem() == ir.I16 {
			signs, moved = s.lanewise(isa.VPACKSSWB, sized(signs, 16), s.chunk(t, signs, 16, int(signs.Size)/32)), 16
		}
		s.emit(signsToBitsOps.of(t), sized(set, 4), signs)
	}
	if moved == lanes {
		return set
	}
	trimmed := s.temp(ir.I64)
	s.emit(isa.AND, updating(sized(trimmed, 4), set), imm(1<<lanes-1))
	return trimmed
}

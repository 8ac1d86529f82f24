package x86

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

var packedIntOps = [ir.NumOps]widths{
	ir.OpAdd:     {isa.VPADDB, isa.VPADDW, isa.VPADDD, isa.VPADDQ},
	ir.OpPtrAdd:  {3: isa.VPADDQ},
	ir.OpSub:     {isa.VPSUBB, isa.VPSUBW, isa.VPSUBD, isa.VPSUBQ},
	ir.OpMul:     {1: isa.VPMULLW, 2: isa.VPMULLD, 3: isa.VPMULLQ},
	ir.OpSMulHi:  {1: isa.VPMULHW},
	ir.OpUMulHi:  {1: isa.VPMULHUW},
	ir.OpSMin:    {isa.VPMINSB, isa.VPMINSW, isa.VPMINSD, isa.VPMINSQ},
	ir.OpSMax:    {isa.VPMAXSB, isa.VPMAXSW, isa.VPMAXSD, isa.VPMAXSQ},
	ir.OpUMin:    {isa.VPMINUB, isa.VPMINUW, isa.VPMINUD, isa.VPMINUQ},
	ir.OpUMax:    {isa.VPMAXUB, isa.VPMAXUW, isa.VPMAXUD, isa.VPMAXUQ},
	ir.OpSAddSat: {isa.VPADDSB, isa.VPADDSW},
	ir.OpUAddSat: {isa.VPADDUSB, isa.VPADDUSW},
	ir.OpSSubSat: {isa.VPSUBSB, isa.VPSUBSW},
	ir.OpUSubSat: {isa.VPSUBUSB, isa.VPSUBUSW},
	ir.OpAbs:     {isa.VPABSB, isa.VPABSW, isa.VPABSD, isa.VPABSQ},
	ir.OpCtlz:    {2: isa.VPLZCNTD, 3: isa.VPLZCNTQ},
	ir.OpShl:     {1: isa.VPSLLVW, 2: isa.VPSLLVD, 3: isa.VPSLLVQ},
	ir.OpLShr:    {1: isa.VPSRLVW, 2: isa.VPSRLVD, 3: isa.VPSRLVQ},
	ir.OpAShr:    {1: isa.VPSRAVW, 2: isa.VPSRAVD, 3: isa.VPSRAVQ},
}

// uniformShiftOps shift all lanes by one amount. Bytes are shifted as words.
var uniformShiftOps = [ir.OpAShr + 1]widths{
	ir.OpShl:  {isa.VPSLLW, isa.VPSLLW, isa.VPSLLD, isa.VPSLLQ},
	ir.OpLShr: {isa.VPSRLW, isa.VPSRLW, isa.VPSRLD, isa.VPSRLQ},
	ir.OpAShr: {1: isa.VPSRAW, 2: isa.VPSRAD, 3: isa.VPSRAQ},
}

var (
	packedFloatOps = [ir.NumOps]precisions{
		ir.OpFAdd: {isa.VADDPS, isa.VADDPD}, ir.OpFSub: {isa.VSUBPS, isa.VSUBPD},
		ir.OpFMul: {isa.VMULPS, isa.VMULPD}, ir.OpFDiv: {isa.VDIVPS, isa.VDIVPD},
		ir.OpMinNum: {isa.VMINPS, isa.VMINPD}, ir.OpMaxNum: {isa.VMAXPS, isa.VMAXPD},
		ir.OpSqrt: {isa.VSQRTPS, isa.VSQRTPD}, ir.OpFCmp: {isa.VCMPPS, isa.VCMPPD},
	}
	packedRound     = precisions{isa.VROUNDPS, isa.VROUNDPD}
	packedRoundEVEX = precisions{isa.VRNDSCALEPS, isa.VRNDSCALEPD}
	// packedFusedAdd is indexed by whether the product and the addend are negated.
	packedFusedAdd = [2][2]precisions{
		{{isa.VFMADD231PS, isa.VFMADD231PD}, {isa.VFMSUB231PS, isa.VFMSUB231PD}},
		{{isa.VFNMADD231PS, isa.VFNMADD231PD}, {isa.VFNMSUB231PS, isa.VFNMSUB231PD}},
	}
)

func (s *selector) floatLanes(v *ir.Value) isa.Operand {
	t, x := v.Type, v.Arg(0)
	switch op := packedFloatOps[v.Op].of(t); v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return s.binaryLanes(op, x, v.Arg(1), v.Op.IsCommutative())
	case ir.OpSqrt:
		return s.lanewise(op, s.vectorSource(x))
	case ir.OpFloor, ir.OpCeil, ir.OpRoundToZero, ir.OpRint, ir.OpRoundEven:
		round := packedRound
		if s.CPU.AVX512 {
			round = packedRoundEVEX
		}
		return s.lanewise(round.of(t), s.vectorSource(x), imm(roundingControl[v.Op]))
	case ir.OpFNeg:
		return s.lanewise(isa.VXORPS, s.signBits(t), s.vectorSource(x))
	case ir.OpFAbs:
		return s.lanewise(isa.VANDNPS, s.signBits(t), s.vectorSource(x))
	case ir.OpMinNum, ir.OpMaxNum:
		return s.minNumLanes(op, x, v.Arg(1))
	case ir.OpFMA:
		x, negateX := withoutNegation(x)
		y, negateY := withoutNegation(v.Arg(1))
		addend, subtract := withoutNegation(v.Arg(2))
		if s.canFold(x) {
			x, y = y, x
		}
		return s.update(packedFusedAdd[negateX^negateY][subtract].of(t), s.held(addend), s.held(x), s.vectorSource(y))
	}
	return isa.Operand{}
}

// signBits returns a register with only the top bit of each lane of t.
func (s *selector) signBits(t ir.Type) isa.Operand {
	return s.repeated(t, vectorBytes(t), -1<<(t.ElemBits()-1))
}

// minNumLanes relies on the instruction giving its second source if either is NaN.
func (s *selector) minNumLanes(op isa.Op, x, y *ir.Value) isa.Operand {
	if other, limit := constantLimit(x, y); limit != nil {
		return s.lanewise(op, s.held(other), s.held(limit))
	}
	t, first, second := x.Type, s.held(x), s.held(y)
	isNaN := s.compute(packedFloatOps[ir.OpFCmp].of(t), s.maskType(t), first, first, imm(floatPredicates[ir.FUNO]))
	return s.blend(t, isNaN, second, s.lanewise(op, second, first))
}

func (s *selector) integerLanes(v *ir.Value) isa.Operand {
	t, x, op := v.Type, v.Arg(0), packedIntOps[v.Op].of(v.Type)
	switch {
	case v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor:
		return s.logicLanes(v)
	case v.Op == ir.OpShl || v.Op == ir.OpLShr || v.Op == ir.OpAShr:
		return s.shiftLanes(v)
	case v.Op == ir.OpPopcount:
		return s.countLaneBits(t, s.held(x))
	case v.Op == ir.OpMul && t.Elem() == ir.I8:
		return s.multiplyBytes(s.held(x), s.held(v.Arg(1)))
	case v.Op == ir.OpMul && t.Elem() == ir.I64:
		return s.multiplyQuadwords(x, v.Arg(1))
	case v.Op == ir.OpMul && t.Elem() == ir.I32 && fitWords(x, v.Arg(1)):
		return s.binaryLanes(isa.VPMADDWD, x, v.Arg(1), true)
	case v.Op == ir.OpSub && t.ElemBits() <= 16 && isAverage(v):
		return s.binaryLanes(widths{isa.VPAVGB, isa.VPAVGW}.of(t), x.Arg(0), x.Arg(1), true)
	case (v.Op == ir.OpSMulHi || v.Op == ir.OpUMulHi) && t.Elem() == ir.I32:
		return s.multiplyHighDoublewords(v)
	case op == isa.NoOp:
		return isa.Operand{}
	case v.NumArgs() == 1:
		return s.lanewise(op, s.vectorSource(x))
	}
	return s.binaryLanes(op, x, v.Arg(1), v.Op.IsCommutative() || v.Op == ir.OpPtrAdd)
}

// fitWords reports whether two doublewords are signed words, one of them not
// negative, so that multiplying their upper words adds nothing.
func fitWords(x, y *ir.Value) bool {
	return analysis.SignBits(x) > 16 && analysis.SignBits(y) > 16 && (analysis.IsNonNegative(x) || analysis.IsNonNegative(y))
}

// isAverage reports whether a difference is (x|y) - (x^y)>>1: the mean, rounded up.
func isAverage(v *ir.Value) bool {
	either, half := v.Arg(0), v.Arg(1)
	return either.Op == ir.OpOr && half.Op == ir.OpLShr && half.Arg(1).IsIntConst(1) && half.Arg(0).Op == ir.OpXor &&
		half.Arg(0).Arg(0) == either.Arg(0) && half.Arg(0).Arg(1) == either.Arg(1)
}

// logicLanes works in the unit that made its arguments, since passing data
// between the integer and floating-point units takes a cycle.
func (s *selector) logicLanes(v *ir.Value) isa.Operand {
	x, y, domain := v.Arg(0), v.Arg(1), v.Type
	if isFromFloats(v, 3) {
		domain = ir.F32
	}
	if v.Op == ir.OpAnd && !s.isComplemented(x) {
		x, y = y, x
	}
	if v.Op == ir.OpAnd && s.isComplemented(x) {
		return s.lanewise(s.logicOp(andNot, domain), s.complementOf(x), s.vectorSource(y))
	}
	return s.binaryLanes(s.logicOp(v.Op, domain), x, y, true)
}

// isFromFloats reports whether v is logic on the bits of floats or on their comparisons.
func isFromFloats(v *ir.Value, depth int) bool {
	switch v.Op {
	case ir.OpBitcast:
		return v.Arg(0).Type.IsFloat()
	case ir.OpSExt:
		return v.Arg(0).Op == ir.OpFCmp
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return depth > 0 && (isFromFloats(v.Arg(0), depth-1) || isFromFloats(v.Arg(1), depth-1))
	}
	return false
}

func (s *selector) shiftLanes(v *ir.Value) isa.Operand {
	t, x, amount := v.Type, v.Arg(0), v.Arg(1)
	size := vectorBytes(t)
	var count isa.Operand
	switch {
	case amount.IsIntConst(1) && v.Op == ir.OpShl:
		return s.lanewise(packedIntOps[ir.OpAdd].of(t), s.held(x), s.held(x))
	case amount.Op == ir.OpConst:
		count = imm(amount.Aux & 63)
	case t.ElemBits() >= 32 || t.ElemBits() == 16 && s.CPU.AVX512:
		return s.binaryLanes(packedIntOps[v.Op].of(t), x, amount, false)
	default:
		count = s.lanewise(conversionOp(ir.OpZExt, t, ir.I64), sized(s.held(amount), 16))
	}
	op := uniformShiftOps[v.Op].of(t)
	shifted := s.lanewise(op, s.held(x), count)
	if t.Elem() != ir.I8 {
		return shifted
	}
	// The bits that crossed from the neighbouring byte must go.
	switch {
	case count.Kind != isa.Imm:
		kept := s.lanewise(op, s.repeated(ir.I16, 16, 0xff), count)
		return s.intLogic(ir.OpAnd, shifted, s.compute(isa.VPBROADCASTB, filling(t, size), kept))
	case v.Op == ir.OpShl:
		return s.intLogic(ir.OpAnd, shifted, s.repeated(t, size, 0xff<<count.Value))
	}
	return s.intLogic(ir.OpAnd, shifted, s.repeated(t, size, 0xff>>count.Value))
}

// multiplyBytes multiplies the even and the odd bytes apart, as words.
func (s *selector) multiplyBytes(x, y isa.Operand) isa.Operand {
	low := s.repeated(ir.I16, int(x.Size), 0xff)
	even := s.intLogic(ir.OpAnd, s.lanewise(isa.VPMULLW, x, y), low)
	odd := s.lanewise(isa.VPMULLW, s.lanewise(isa.VPSRLW, x, imm(8)), s.intLogic(andNot, low, y))
	return s.intLogic(ir.OpOr, even, odd)
}

func hasZeroUpperHalf(v *ir.Value) bool { return analysis.KnownBits(v).LeadingZeros(64) >= 32 }

// multiplyQuadwords makes do with products of 32 bits wherever it can.
func (s *selector) multiplyQuadwords(x, y *ir.Value) isa.Operand {
	narrowX, narrowY := hasZeroUpperHalf(x), hasZeroUpperHalf(y)
	switch {
	case narrowX && narrowY:
		return s.binaryLanes(isa.VPMULUDQ, lowHalves(x), lowHalves(y), true)
	case analysis.SignBits(x) > 32 && analysis.SignBits(y) > 32:
		return s.binaryLanes(isa.VPMULDQ, x, y, true)
	case s.CPU.AVX512:
		return s.binaryLanes(isa.VPMULLQ, x, y, true)
	case narrowX:
		x, y, narrowY = y, x, true
	}
	cross := s.lanewise(isa.VPMULUDQ, s.upperHalves(x), s.held(y))
	if !narrowY {
		cross = s.lanewise(isa.VPADDQ, cross, s.lanewise(isa.VPMULUDQ, s.held(x), s.upperHalves(y)))
	}
	return s.lanewise(isa.VPADDQ, s.lanewise(isa.VPMULUDQ, s.held(x), s.held(y)), s.lanewise(isa.VPSLLQ, cross, imm(32)))
}

// lowHalves skips a mask that changes nothing in the low 32 bits of a lane.
func lowHalves(v *ir.Value) *ir.Value {
	if v.Op == ir.OpAnd && v.Arg(1).Op == ir.OpConst && int32(v.Arg(1).Aux) == -1 {
		return v.Arg(0)
	}
	return v
}

// upperHalves moves the upper 32 bits of every 64 to the lower, and leaves any above.
func (s *selector) upperHalves(v *ir.Value) isa.Operand {
	switch {
	case v.Op == ir.OpConst && v.Type.Elem() == ir.I32:
		return s.held(v)
	case v.Op == ir.OpConst:
		return s.repeated(ir.I64, vectorBytes(v.Type), v.Aux>>32)
	}
	return s.lanewise(isa.VPSRLQ, s.held(v), imm(32))
}

func (s *selector) multiplyHighDoublewords(v *ir.Value) isa.Operand {
	op, x, y := isa.VPMULUDQ, v.Arg(0), v.Arg(1)
	if v.Op == ir.OpSMulHi {
		op = isa.VPMULDQ
	}
	even, odd := s.lanewise(op, s.held(x), s.held(y)), s.lanewise(op, s.upperHalves(x), s.upperHalves(y))
	lanes := int(even.Size) / 4
	return s.shuffle(newShuffle(ir.I32, even, odd, func(i int) int { return i | 1 + i%2*lanes }))
}

// nibbleBits is how many bits each number below 16 has.
const nibbleBits = "\x00\x01\x01\x02\x01\x02\x02\x03\x01\x02\x02\x03\x02\x03\x03\x04"

// countLaneBits looks up the count of each half byte, and sums those of a lane.
func (s *selector) countLaneBits(t ir.Type, x isa.Operand) isa.Operand {
	size := int(x.Size)
	lookUp := func(x isa.Operand) isa.Operand {
		return s.lanewise(isa.VPSHUFB, s.repeatedBytes(size, nibbleBits), s.intLogic(ir.OpAnd, x, s.repeated(ir.I8, size, 15)))
	}
	counts := s.lanewise(isa.VPADDB, lookUp(x), lookUp(s.lanewise(isa.VPSRLW, x, imm(4))))
	if t.Elem() == ir.I64 {
		return s.lanewise(isa.VPSADBW, counts, s.repeated(t, size, 0))
	}
	if t.ElemBits() >= 16 {
		counts = s.lanewise(isa.VPMADDUBSW, counts, s.repeated(ir.I8, size, 1))
	}
	if t.Elem() == ir.I32 {
		counts = s.lanewise(isa.VPMADDWD, counts, s.repeated(ir.I16, size, 1))
	}
	return counts
}

package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// packedConversions holds each conversion by the width of its argument's
// lanes, and then of its result's.
var packedConversions = [ir.OpBitcast + 1][4]widths{
	ir.OpZExt: {
		{1: isa.VPMOVZXBW, 2: isa.VPMOVZXBD, 3: isa.VPMOVZXBQ}, {2: isa.VPMOVZXWD, 3: isa.VPMOVZXWQ}, {3: isa.VPMOVZXDQ},
	},
	ir.OpSExt: {
		{1: isa.VPMOVSXBW, 2: isa.VPMOVSXBD, 3: isa.VPMOVSXBQ}, {2: isa.VPMOVSXWD, 3: isa.VPMOVSXWQ}, {3: isa.VPMOVSXDQ},
	},
	ir.OpTrunc:   {1: {isa.VPMOVWB}, 2: {isa.VPMOVDB, isa.VPMOVDW}, 3: {isa.VPMOVQB, isa.VPMOVQW, isa.VPMOVQD}},
	ir.OpFPExt:   {1: {2: isa.VCVTPH2PS}, 2: {3: isa.VCVTPS2PD}},
	ir.OpFPTrunc: {2: {1: isa.VCVTPS2PH}, 3: {2: isa.VCVTPD2PS}},
	ir.OpSIToFP:  {2: {2: isa.VCVTDQ2PS, 3: isa.VCVTDQ2PD}, 3: {2: isa.VCVTQQ2PS, 3: isa.VCVTQQ2PD}},
	ir.OpUIToFP:  {2: {2: isa.VCVTUDQ2PS, 3: isa.VCVTUDQ2PD}, 3: {2: isa.VCVTUQQ2PS, 3: isa.VCVTUQQ2PD}},
	ir.OpFPToSI:  {2: {2: isa.VCVTTPS2DQ, 3: isa.VCVTTPS2QQ}, 3: {2: isa.VCVTTPD2DQ, 3: isa.VCVTTPD2QQ}},
	ir.OpFPToUI:  {2: {2: isa.VCVTTPS2UDQ, 3: isa.VCVTTPS2UQQ}, 3: {2: isa.VCVTTPD2UDQ, 3: isa.VCVTTPD2UQQ}},
}

func conversionOp(op ir.Op, from, to ir.Type) isa.Op {
	return packedConversions[op][widthIndex(laneBytes(from))].of(to)
}

func (s *selector) convertVector(v *ir.Value) isa.Operand {
	t, x := v.Type, v.Arg(0)
	switch {
	case v.Op == ir.OpBitcast:
		return s.reinterpret(t, x)
	case isMask(x.Type):
		return s.maskToLanes(t, x)
	case v.Op == ir.OpTrunc && !s.CPU.AVX512:
		return s.truncateLanes(t, x)
	}
	switch op := conversionOp(v.Op, x.Type, t); {
	case op == isa.NoOp:
		return isa.Operand{}
	case op == isa.VCVTPS2PH:
		return s.compute(op, t, s.held(x), imm(roundingControl[ir.OpRint]))
	case v.Op != ir.OpTrunc && max(t.Size(), x.Type.Size()) >= 16 && s.canFold(throughBitcasts(x)):
		return s.compute(op, t, s.folded(throughBitcasts(x), int(x.Type.Size())))
	default:
		return s.compute(op, t, s.held(x))
	}
}

// reinterpret moves the bits of x to the kind of register that holds a t.
func (s *selector) reinterpret(t ir.Type, x *ir.Value) isa.Operand {
	out := s.temp(t)
	if s.canFold(x) {
		s.load(out, t, s.folded(x, 0))
	} else if from := s.held(x); from.Kind == out.Kind {
		return from
	} else {
		s.moveBetweenFiles(out, from, int(t.Size()))
	}
	return out
}

// truncateLanes picks the low bytes of each lane.
func (s *selector) truncateLanes(t ir.Type, x *ir.Value) isa.Operand {
	ratio := x.Type.ElemBits() / t.ElemBits()
	sh := newShuffle(t, s.held(x), s.held(x), func(i int) int {
		if i < t.Lanes() {
			return i * ratio
		}
		return anyByte
	})
	sh.fit = packingsOf(x)
	return s.shuffle(sh)
}

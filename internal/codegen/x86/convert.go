package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// selectConversion handles the scalar conversions that are not free.
func (s *selector) selectConversion(v *ir.Value) {
	out, x := s.define(v), v.Arg(0)
	switch v.Op {
	case ir.OpTrunc:
		s.emit(isa.AND, updating(out, s.use(x)), imm(1))
	case ir.OpZExt, ir.OpSExt:
		s.extend(out, x, v.Op == ir.OpSExt)
	case ir.OpSIToFP, ir.OpUIToFP:
		// The instruction merges into a register; a zeroed one waits for nothing.
		s.emit(floatOps[v.Op].of(v.Type), out, s.vectorConstant(v.Type, ""), s.useOrLoad(x))
	case ir.OpFPToSI, ir.OpFPToUI:
		s.emit(floatOps[v.Op].of(x.Type), out, s.useOrLoad(x))
	case ir.OpFPExt, ir.OpFPTrunc:
		s.convertPrecision(out, v.Type, x)
	case ir.OpBitcast:
		s.moveBetweenFiles(out, s.use(x), int(v.Type.Size()))
	default:
		s.illegal(v)
	}
}

func (s *selector) convertPrecision(out isa.Operand, to ir.Type, x *ir.Value) {
	const currentRounding = 4
	switch from := s.use(x); {
	case x.Type == ir.F16:
		s.emit(isa.VCVTPH2PS, out, from)
	case to == ir.F16:
		s.emit(isa.VCVTPS2PH, out, from, imm(currentRounding))
	case to == ir.F64:
		s.emit(isa.VCVTSS2SD, out, from, from)
	default:
		s.emit(isa.VCVTSD2SS, out, from, from)
	}
}

// moveBetweenFiles copies up to 8 bytes between a general and a vector register.
func (s *selector) moveBetweenFiles(out, from isa.Operand, size int) {
	if size == 8 {
		s.emit(isa.VMOVQ, out, from)
	} else {
		s.emit(isa.VMOVD, out, from)
	}
}

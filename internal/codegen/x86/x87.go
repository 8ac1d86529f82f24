package x86

import (
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// Each f80 value has a slot in the frame, and the x87 stack is empty between
// IR instructions, so the register allocator never meets it. A phi has a
// second slot, which its predecessors write.

const (
	x87Size = 10
	x87Slot = 16
)

var (
	st0 = isa.Operand{Kind: isa.X87, Reg: isa.ST0}
	st1 = isa.Operand{Kind: isa.X87, Reg: isa.ST1}

	x87Ops = [ir.NumOps]isa.Op{
		ir.OpFAdd: isa.FADDP, ir.OpFSub: isa.FSUBP, ir.OpFMul: isa.FMULP, ir.OpFDiv: isa.FDIVP,
		ir.OpFNeg: isa.FCHS, ir.OpFAbs: isa.FABS, ir.OpSqrt: isa.FSQRT,
	}
)

func (s *selector) x87Memory(v *ir.Value) isa.Operand {
	switch {
	case v.Op == ir.OpUndef:
		return s.x87Memory(s.f.Zero(ir.F80))
	case v.IsConstant():
		return sized(s.pooled(v.Bytes()+strings.Repeat("\x00", x87Slot-x87Size)), x87Size)
	}
	return s.place(v, x87Size)
}

func (s *selector) pushX87(v *ir.Value) { s.emit(isa.FLD, s.x87Memory(v)) }

func (s *selector) popX87(v *ir.Value) { s.emit(isa.FSTP, s.place(v, x87Size)) }

func (s *selector) phiInbox(phi *ir.Value) isa.Operand {
	return displaced(s.place(phi, 0), x87Slot, x87Size)
}

// sendX87Phis writes the f80 arguments of the phis that b jumps to.
func (s *selector) sendX87Phis(b *ir.Block) {
	for phi := range b.Succ(0).Phis() {
		if phi.Type == ir.F80 {
			s.storeValue(s.phiInbox(phi), phi.Arg(b.Succs[0].Index))
		}
	}
}

func (s *selector) selectX87(v *ir.Value) {
	switch v.Op {
	case ir.OpStore:
		s.storeValue(s.address(v.Arg(0), 0), v.Arg(1))
		return
	case ir.OpFPTrunc, ir.OpFPToSI:
		s.narrowX87(v)
		return
	case ir.OpLoad:
		s.emit(isa.FLD, s.address(v.Arg(0), x87Size))
	case ir.OpPhi:
		s.emit(isa.FLD, s.phiInbox(v))
	case ir.OpFPExt, ir.OpSIToFP:
		op, scratch := isa.FLD, s.place(v, int(v.Arg(0).Type.Size()))
		if v.Op == ir.OpSIToFP {
			op = isa.FILD
		}
		s.storeValue(scratch, v.Arg(0))
		s.emit(op, scratch)
	case ir.OpSelect:
		chosen := s.temp(ir.Ptr)
		then := s.compute(isa.LEA, ir.Ptr, sized(s.x87Memory(v.Arg(1)), 0))
		otherwise := s.compute(isa.LEA, ir.Ptr, sized(s.x87Memory(v.Arg(2)), 0))
		holds := s.testOneFlag(v.Arg(0))
		s.emit(isa.CMOVCC, updating(chosen, otherwise), then).Cond = holds
		s.emit(isa.FLD, mem(chosen.Reg, 0, x87Size))
	case ir.OpFNeg, ir.OpFAbs, ir.OpSqrt:
		s.pushX87(v.Arg(0))
		s.emit(x87Ops[v.Op])
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		s.pushX87(v.Arg(0))
		s.pushX87(v.Arg(1))
		s.emit(x87Ops[v.Op], st1, st0)
	default:
		s.illegal(v)
		return
	}
	s.popX87(v)
}

func (s *selector) narrowX87(v *ir.Value) {
	op := isa.FSTP
	if v.Op == ir.OpFPToSI {
		op = isa.FISTTP
	}
	scratch := mem(localsBase, s.frame.reserve(8, 8), int(v.Type.Size()))
	s.pushX87(v.Arg(0))
	s.emit(op, scratch)
	s.load(s.define(v), v.Type, scratch)
}

func (s *selector) compareX87(x, y *ir.Value) {
	s.pushX87(y)
	s.pushX87(x)
	s.emit(isa.FUCOMIP, st0, st1)
	s.emit(isa.FSTP, st0)
}

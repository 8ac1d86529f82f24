package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

func (s *selector) selectTerminator(v *ir.Value) {
	switch v.Op {
	case ir.OpJump:
		s.sendX87Phis(v.Block)
		s.emitKind(kindJump)
	case ir.OpBranch:
		test := s.test(v.Arg(0))
		s.emitKind(test.kind).Cond = test.cond
	case ir.OpSwitch:
		s.selectTable(v)
	case ir.OpInvoke:
		s.emitCall(v, kindInvoke)
	case ir.OpReturn:
		if call := s.tailCallBefore(v); call != nil {
			s.current = call
			s.checkGuard()
			s.emitCall(call, kindTailCall)
			return
		}
		s.selectReturn(v)
	case ir.OpResume:
		s.callLibrary("_Unwind_Resume", s.reg(v.Arg(0)))
		s.emit(isa.UD2).kind = kindStop
	default:
		// The trap also keeps the return address of a last call inside the function.
		s.emit(isa.UD2).kind = kindStop
	}
}

// selectTable jumps through a table of offsets from the table itself, which
// needs no relocation at load time.
func (s *selector) selectTable(v *ir.Value) {
	table := s.newLabel()
	base := s.remat(ir.Ptr, isa.LEA, 8, isa.Operand{Kind: isa.Mem, Reloc: isa.LocalLabel, Sym: table})
	offset := s.compute(isa.MOVSXD, ir.I64, sized(indexed(base.Reg, s.reg(v.Arg(0)), 4), 4))
	target := s.temp(ir.Ptr)
	s.emit(isa.ADD, updating(target, offset), base)
	s.emit(isa.JMP, target).kind = kindTable
	s.tables = append(s.tables, jumpTable{table, v.Block})
}

type jumpTable struct {
	label int32
	block *ir.Block
}

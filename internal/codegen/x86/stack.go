package x86

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxFrameSize keeps every offset in the frame within a displacement.
const maxFrameSize = 1 << 30

// layOutLocals places what the function keeps in its frame, apart from spills.
func (s *selector) layOutLocals() {
	f := s.f
	s.frame = frame{incoming: placeArguments(f.Sig), align: stackAlign, saveArea: -1, guard: -1}
	s.frame.keepPointer, s.frame.misalignedEntry = f.Attrs.Has(ir.KeepFrame), f.Attrs.Has(ir.RealignStack)
	for i, param := range f.Sig.Params {
		if param.Attrs&ir.ByVal != 0 || param.Type == ir.F80 {
			state := &s.values[f.Params[i].ID]
			state.base, state.offset, s.frame.hasObjects = incomingBase, s.frame.incoming.locations[i].offset, true
		}
	}
	var allocas []*ir.Value
	for v := range f.Values() {
		switch v.Op {
		case ir.OpAlloca:
			allocas = append(allocas, v)
		case ir.OpDynAlloca, ir.OpStackRestore:
			s.frame.dynamic, s.frame.hasObjects = true, true
		case ir.OpFrameAddress, ir.OpReturnAddress:
			s.frame.keepPointer = s.frame.keepPointer || v.Op == ir.OpFrameAddress || v.Aux > 0
		case ir.OpVaStart:
			if s.frame.hasObjects = true; s.frame.saveArea < 0 {
				s.frame.saveArea = s.frame.reserve(int64(saveAreaSize), stackAlign)
			}
		case ir.OpCall, ir.OpInvoke:
			if v.CallAttrs().Has(ir.ReturnsTwice) {
				s.frame.returnsTwice, s.frame.hasObjects = true, true
			}
		}
		if v.Type == ir.F80 {
			size := int64(x87Slot)
			if v.Op == ir.OpPhi {
				size *= 2
			}
			s.values[v.ID].base, s.values[v.ID].offset = localsBase, s.frame.reserve(size, x87Slot)
		}
	}
	// Small objects go nearest the stack pointer, where offsets are short.
	slices.SortStableFunc(allocas, func(a, b *ir.Value) int { return cmp.Compare(a.Aux, b.Aux) })
	for _, v := range allocas {
		s.values[v.ID].base, s.values[v.ID].offset = localsBase, s.frame.reserve(max(v.Aux, 1), v.Align())
		s.frame.hasObjects = true
	}
	if f.Attrs.Has(ir.StackGuard) && s.frame.hasObjects {
		s.frame.guard = s.frame.reserve(8, 8)
	}
	if s.frame.locals > maxFrameSize {
		s.err = f.Unsupported(0, "a stack frame larger than 1 GiB")
	}
}

func (s *selector) selectStackOp(v *ir.Value) {
	switch v.Op {
	case ir.OpDynAlloca:
		s.selectDynAlloca(v)
	case ir.OpStackSave:
		s.emit(isa.MOV, s.define(v), gpr(isa.RSP, 8))
	case ir.OpStackRestore:
		s.emit(isa.MOV, gpr(isa.RSP, 8), s.use(v.Arg(0)))
	case ir.OpFrameAddress:
		s.emit(isa.LEA, s.define(v), mem(s.callerFrame(v.Aux), 0, 0))
	case ir.OpReturnAddress:
		if v.Aux == 0 {
			s.emit(isa.MOV, s.define(v), mem(incomingBase, -8, 8))
		} else {
			s.emit(isa.MOV, s.define(v), mem(s.callerFrame(v.Aux), 8, 8))
		}
	default:
		s.illegal(v)
	}
}

// callerFrame follows the chain of frame pointers.
func (s *selector) callerFrame(levels int64) isa.Reg {
	const maxLevels = 1 << 16
	pointer := isa.RBP
	for range min(levels, maxLevels) {
		pointer = s.compute(isa.MOV, ir.Ptr, mem(pointer, 0, 8)).Reg
	}
	return pointer
}

func (s *selector) selectDynAlloca(v *ir.Value) {
	slack := max(v.Align(), stackAlign) - stackAlign
	size := s.temp(ir.I64)
	s.emit(isa.AND, updating(size, s.compute(isa.LEA, ir.I64, mem(s.reg(v.Arg(0)), slack+stackAlign-1, 0))), imm(-stackAlign))
	s.sequence(func(e *emitter, regs []isa.Reg) { e.growStackBy(regs[0]) })
	s.pin(pin{reg: s.newVirt(ir.I64), role: regalloc.Def, tie: 2})
	s.pin(pin{reg: size.Reg})
	start := s.compute(isa.LEA, ir.Ptr, mem(dynamicBase, slack, 0))
	s.emit(isa.AND, updating(s.define(v), start), imm(-max(v.Align(), stackAlign)))
}

// canary loads the C library's secret from the thread's control block.
func (s *selector) canary() isa.Operand {
	const canaryOffset = 0x28
	value := s.temp(ir.I64)
	s.emit(isa.MOV, value, mem(isa.NoReg, canaryOffset, 8)).Prefix = isa.FS
	return value
}

// checkGuard stops the program if the word above the locals was overwritten.
func (s *selector) checkGuard() {
	if s.frame.guard < 0 {
		return
	}
	fail := s.symbolic(isa.Label, isa.PLT, s.f.Module.LibraryFunc("__stack_chk_fail", ir.NewSignature(ir.Void)))
	s.emit(isa.CMP, mem(localsBase, s.frame.guard, 8), s.canary())
	s.sequence(func(e *emitter, _ []isa.Reg) {
		intact := e.newLabel()
		e.jumpIf(isa.CondE, intact)
		e.put(isa.CALL, fail)
		e.put(isa.LABEL, label(intact))
	}).kind = kindCall
}

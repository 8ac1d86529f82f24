package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// The System V calling convention. The front end has already classified
// structs into scalars, ByVal pointers and StructRet pointers. Results beyond
// the ABI's two of each kind go where LLVM puts them.
var (
	argumentRegs      = [...]isa.Reg{isa.RDI, isa.RSI, isa.RDX, isa.RCX, isa.R8, isa.R9}
	generalResultRegs = [...]isa.Reg{isa.RAX, isa.RDX, isa.RCX, isa.RSI, isa.RDI, isa.R8, isa.R9, isa.R10}
)

const (
	vectorArgumentRegs = 8
	x87ResultRegs      = 2
	stackAlign         = 16
)

// location is a register or, if that is NoReg, an offset among the stack arguments.
type location struct {
	reg    isa.Reg
	offset int64
}

// passing is where the arguments of a call go.
type passing struct {
	locations []location
	// general and vector count the registers taken.
	general, vector       int
	stackSize, stackAlign int64
}

func placeArguments(sig *ir.Signature) passing {
	params := sig.Params
	p := passing{locations: make([]location, len(params)), stackAlign: stackAlign}
	for i, param := range params {
		kind, _ := registerType(param.Type)
		size, align := param.Type.Size(), int64(8)
		switch {
		case param.Attrs&ir.ByVal != 0:
			size, align = param.Size, param.Align
		case param.Type == ir.F80:
			size, align = x87Slot, x87Slot
		case i > 0 && params[i-1].Attrs&ir.Paired != 0 && p.locations[i-1].reg == isa.NoReg:
		case param.Attrs&ir.Paired != 0 && p.general+2 > len(argumentRegs):
			align = 16
		case sig.Variadic && size > 16:
			// The save area has no room for a wide vector. LLVM treats the named ones alike.
			align = size
		case kind == isa.GPR && p.general < len(argumentRegs):
			p.locations[i].reg = argumentRegs[p.general]
			p.general++
			continue
		case kind == isa.Vec && p.vector < vectorArgumentRegs:
			p.locations[i].reg = isa.X0 + isa.Reg(p.vector)
			p.vector++
			continue
		default:
			align = size
		}
		p.locations[i].offset = ir.AlignUp(p.stackSize, max(align, 8))
		p.stackSize = p.locations[i].offset + ir.AlignUp(size, 8)
		p.stackAlign = max(p.stackAlign, align)
	}
	return p
}

// resultRegs hands out the registers for a function's results in turn.
type resultRegs struct{ general, vector, x87 int }

// next returns NoReg when there are too many.
func (r *resultRegs) next(t ir.Type) isa.Reg {
	switch kind, _ := registerType(t); {
	case t == ir.F80:
		if r.x87++; r.x87 <= x87ResultRegs {
			return isa.ST0
		}
	case kind == isa.Vec:
		if r.vector++; r.vector <= vectorArgumentRegs {
			return isa.X0 + isa.Reg(r.vector-1)
		}
	case kind == isa.GPR:
		if r.general++; r.general <= len(generalResultRegs) {
			return generalResultRegs[r.general-1]
		}
	}
	return isa.NoReg
}

// passed returns the register that holds v as a parameter's attributes demand.
func (s *selector) passed(v *ir.Value, attrs ir.ParamAttrs) isa.Reg {
	if attrs&(ir.SignExt|ir.ZeroExt) != 0 && v.Type.IsInt() && !v.Type.IsVector() {
		return s.extended(v, attrs&ir.SignExt != 0).Reg
	}
	return s.reg(v)
}

// The register save area of a variadic function, and the fields of a va_list.
const (
	savedGeneralSize = 8 * len(argumentRegs)
	saveAreaSize     = savedGeneralSize + 16*vectorArgumentRegs

	vaGeneralOffset = 0
	vaVectorOffset  = 4
	vaStackArea     = 8
	vaSaveArea      = 16
)

// receiveParams starts the entry block.
func (s *selector) receiveParams() {
	incoming := s.frame.incoming
	s.emitKind(kindMarker)
	for i, param := range s.f.Params {
		if at := incoming.locations[i].reg; at != isa.NoReg && s.values[param.ID].reg != isa.NoReg {
			s.pinDef(s.values[param.ID].reg, at)
		}
	}
	if s.frame.saveArea >= 0 {
		s.saveVariadicRegisters()
	}
	for i, param := range s.f.Params {
		state := s.values[param.ID]
		if at := incoming.locations[i]; at.reg == isa.NoReg && state.reg != isa.NoReg && state.base == isa.NoReg {
			s.load(s.define(param), param.Type, mem(incomingBase, at.offset, 0))
		}
	}
	if s.frame.guard >= 0 {
		s.emit(isa.MOV, mem(localsBase, s.frame.guard, 8), s.canary())
	}
}

// saveVariadicRegisters adds the argument registers that no parameter took to
// the latest instruction, and stores them.
func (s *selector) saveVariadicRegisters() {
	type saved struct {
		value  isa.Operand
		t      ir.Type
		offset int
	}
	var all []saved
	receive := func(t ir.Type, at isa.Reg, offset int) {
		all = append(all, saved{s.temp(t), t, offset})
		s.pinDef(all[len(all)-1].value.Reg, at)
	}
	for i := s.frame.incoming.general; i < len(argumentRegs); i++ {
		receive(ir.I64, argumentRegs[i], 8*i)
	}
	for i := s.frame.incoming.vector; i < vectorArgumentRegs; i++ {
		receive(ir.F128, isa.X0+isa.Reg(i), savedGeneralSize+16*i)
	}
	for _, register := range all {
		s.store(mem(localsBase, s.frame.saveArea+int64(register.offset), 0), register.t, register.value)
	}
}

func (s *selector) selectVaStart(v *ir.Value) {
	list, incoming := s.address(v.Arg(0), 0), s.frame.incoming
	s.emit(isa.MOV, displaced(list, vaGeneralOffset, 4), imm(int64(8*incoming.general)))
	s.emit(isa.MOV, displaced(list, vaVectorOffset, 4), imm(int64(savedGeneralSize+16*incoming.vector)))
	s.emit(isa.MOV, displaced(list, vaStackArea, 8), s.compute(isa.LEA, ir.Ptr, mem(incomingBase, incoming.stackSize, 0)))
	s.emit(isa.MOV, displaced(list, vaSaveArea, 8), s.compute(isa.LEA, ir.Ptr, mem(localsBase, s.frame.saveArea, 0)))
}

func (s *selector) selectReturn(v *ir.Value) {
	s.checkGuard()
	var regs resultRegs
	var pins []pin
	for i, result := range v.Args() {
		switch at := regs.next(result.Type); at {
		case isa.NoReg:
			s.unsupported("returning this many values")
		case isa.ST0:
		default:
			if result.Op != ir.OpUndef {
				pins = append(pins, pin{reg: s.passed(result, s.f.Sig.Results[i].Attrs), allowed: regSet(at)})
			}
		}
	}
	for i := v.NumArgs() - 1; i >= 0; i-- {
		if v.Arg(i).Type == ir.F80 {
			s.pushX87(v.Arg(i))
		}
	}
	if pointer := structResult(s.f); pointer != nil && regs.general == 0 {
		pins = append(pins, pin{reg: s.reg(pointer), allowed: regSet(isa.RAX)})
	}
	s.emit(isa.RET).kind = kindReturn
	for _, p := range pins {
		s.pin(p)
	}
}

// structResult returns the parameter that points to room for the result, which
// the function must also return, or nil.
func structResult(f *ir.Func) *ir.Value {
	for i, param := range f.Sig.Params {
		if param.Attrs&ir.StructRet != 0 {
			return f.Params[i]
		}
	}
	return nil
}

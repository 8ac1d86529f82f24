package x86

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// inlineAsm is a piece of inline assembly. The allocator sees it as one
// instruction with pins; its text is read once they have their registers.
type inlineAsm struct {
	call     *ir.Value
	operands []*asmOperand
	clobbers regalloc.RegSet
	pins     []pin
}

func (s *selector) selectInlineAsm(v *ir.Value) {
	operands, clobbers, err := parseConstraints(v)
	if err == nil {
		err = placeOperands(operands, s.CPU)
	}
	if err != nil {
		s.unsupported("inline assembly with " + err.Error())
		return
	}
	a := &inlineAsm{call: v, operands: operands, clobbers: clobbers}
	for _, o := range operands {
		s.locateAsmOperand(a, o)
	}
	a.ownClobbers(s)
	in := s.sequence(a.expand)
	in.clobbers = clobbers
	if text := v.Call().Name; strings.Contains(text, "push") || strings.Contains(text, "call") {
		// It writes below the stack pointer, where a leaf function keeps its locals.
		in.kind = kindCall
	}
	for _, p := range a.pins {
		s.pin(p)
	}
	for _, o := range operands {
		if o.output && o.kind != isa.Mem {
			s.receiveAsmOutput(a, o)
		}
	}
}

// addPin returns the number that stands for the pin's register in a location.
func (a *inlineAsm) addPin(p pin) isa.Reg {
	if free := p.allowed &^ a.clobbers; free != 0 {
		p.allowed = free
	}
	a.pins = append(a.pins, p)
	return firstVirt + isa.Reg(len(a.pins)-1)
}

func (a *inlineAsm) pinOf(o *asmOperand) *pin { return &a.pins[o.location.Reg-firstVirt] }

// ownClobbers defines the clobbered registers that the function must save for its caller.
func (a *inlineAsm) ownClobbers(s *selector) {
	for r := isa.RAX; r <= isa.R15; r++ {
		only := regSet(r)
		isOutput := func(p pin) bool { return p.allowed == only && p.role != regalloc.Use }
		if a.clobbers&calleeSaved&only != 0 && !slices.ContainsFunc(a.pins, isOutput) {
			a.addPin(pin{reg: s.newVirt(ir.I64), allowed: only, role: regalloc.Def})
		}
	}
}

func (s *selector) locateAsmOperand(a *inlineAsm, o *asmOperand) {
	isTiedInput := o.partner != nil && !o.output
	switch {
	case o.kind == isa.None:
	case o.kind == isa.Imm && o.value.Op == ir.OpAddr:
		o.location = displaced(s.symbolic(isa.Imm, isa.PCRel, o.value.Symbol()), o.value.Aux, 0)
	case o.kind == isa.Imm:
		o.location = imm(immediateOf(o.value))
	case o.kind == isa.Mem && isTiedInput:
		o.location = o.partner.location
		s.storeValue(s.address(o.partner.pointer, 0), o.value)
	case o.kind == isa.Mem:
		o.location = s.asmMemory(o)
		for _, r := range []*isa.Reg{&o.location.Reg, &o.location.Index} {
			if *r >= firstVirt {
				*r = a.addPin(pin{reg: *r, allowed: allGeneral})
			}
		}
	case o.output:
		p := pin{reg: s.asmOutputRegister(a, o), allowed: o.allowed, role: regalloc.Def}
		if o.early {
			p.role = regalloc.EarlyDef
		}
		o.location = isa.Operand{Kind: o.kind, Reg: a.addPin(p)}
	case isTiedInput:
		o.location = isa.Operand{Kind: o.kind, Reg: a.addPin(pin{reg: s.asmInputRegister(o), allowed: o.partner.allowed})}
		a.pinOf(o.partner).tie = uint8(len(a.pins))
	default:
		o.location = isa.Operand{Kind: o.kind, Reg: a.addPin(pin{reg: s.asmInputRegister(o), allowed: o.allowed})}
	}
}

func (s *selector) asmMemory(o *asmOperand) isa.Operand {
	if o.pointer != nil {
		return s.address(o.pointer, 0)
	}
	size := max(x87Slot, o.t.Size())
	address := mem(localsBase, s.frame.reserve(size, size), 0)
	s.storeValue(address, o.value)
	return address
}

// carrierType returns the type of a register of a kind that holds the bits of a t.
func carrierType(t ir.Type, kind isa.Kind) ir.Type {
	if own, _ := registerType(t); own == kind {
		return t
	}
	return [...]ir.Type{isa.GPR: ir.I64, isa.Vec: ir.F64, isa.Mask: ir.I1.Vector(64)}[kind]
}

// transfer copies up to 64 bits between a general register and one of another kind.
func (s *selector) transfer(to, from isa.Operand) {
	op := isa.VMOVQ
	if to.Kind == isa.Mask || from.Kind == isa.Mask {
		op = isa.KMOVQ
	}
	s.emit(op, sized(to, max(8, int(to.Size))), sized(from, max(8, int(from.Size))))
}

func (s *selector) asmInputRegister(o *asmOperand) isa.Reg {
	var value isa.Operand
	if o.pointer != nil {
		value = s.temp(o.t)
		s.load(value, o.t, s.address(o.pointer, 0))
	} else {
		value = s.use(o.value)
	}
	if value.Kind == o.kind {
		return value.Reg
	}
	carrier := s.temp(carrierType(o.t, o.kind))
	s.transfer(carrier, value)
	return carrier.Reg
}

func (s *selector) asmOutputRegister(a *inlineAsm, o *asmOperand) isa.Reg {
	if carrier := carrierType(o.t, o.kind); carrier != o.t || o.pointer != nil {
		return s.newVirt(carrier)
	}
	return s.defineResult(a.call, o.result).Reg
}

// receiveAsmOutput takes an output from the flags or its register to where it belongs.
// No instruction here changes the flags, which a later output may need.
func (s *selector) receiveAsmOutput(a *inlineAsm, o *asmOperand) {
	destination := func() isa.Operand {
		if o.pointer != nil {
			return s.temp(o.t)
		}
		return s.defineResult(a.call, o.result)
	}
	var value isa.Operand
	switch carrier := carrierType(o.t, max(o.kind, isa.GPR)); {
	case o.kind == isa.None:
		value = destination()
		s.widenFlag(value, when(o.cond))
	case carrier != o.t:
		value = destination()
		s.transfer(value, operandFor(a.pinOf(o).reg, carrier))
	default:
		value = operandFor(a.pinOf(o).reg, o.t)
	}
	if o.pointer != nil {
		s.store(s.address(o.pointer, 0), o.t, value)
	}
}

// widenFlag makes an integer, 0 or 1, of a test.
func (s *selector) widenFlag(out isa.Operand, t flagTest) {
	bit := s.temp(ir.I1)
	s.setFromFlags(bit, t)
	s.emit(isa.MOVZX, sized(out, 4), sized(bit, 1))
}

// defineResult returns the register into which a call's result is computed.
func (s *selector) defineResult(call *ir.Value, index int) isa.Operand {
	if result := resultsOf(call)[index]; result != nil {
		return s.define(result)
	}
	return s.temp(call.Call().Sig.Results[index].Type)
}

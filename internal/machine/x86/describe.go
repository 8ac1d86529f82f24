package x86

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
)

// The carry is renamed apart from the other flags, since inc and dec keep it.
const (
	carry = machine.FirstReg + machine.Reg(isa.BH) + 1 + iota
	otherFlags
)

// Describer describes the instructions of one loop, in order. The zero value is ready.
type Describer struct {
	// stackTop is the x87 register that st(0) now names.
	stackTop int
}

// description is one instruction on its way to steps.
type description struct {
	*Describer
	inst   *isa.Inst
	form   *isa.Form
	result machine.Instruction

	operation machine.Step
	// memory is the operand that is accessed, and role says how; 0 is not at all.
	memory isa.Operand
	role   isa.Role
}

// Describe splits an instruction, for which isa.Lookup must find a form, into
// a load, an operation, and a store's address and data.
func (d *Describer) Describe(inst *isa.Inst) machine.Instruction {
	name := FormOf(inst)
	s := description{Describer: d, inst: inst, form: isa.Lookup(inst), operation: machine.Step{Form: name}}
	s.result = machine.Instruction{Mnemonic: name.Mnemonic, Flow: FlowOf(name.Mnemonic), TestsFlags: inst.Op == isa.JCC}
	if s.form.Needs&^isa.LevelV3&(isa.ExtADX-1) != 0 {
		s.result.Extension = "AVX-512"
	}
	if inst.Op == isa.FXCH {
		return s.exchangeStack()
	}
	s.addReads()
	d.stackTop -= max(stackEffect(name.Mnemonic), 0)
	s.addWrites()
	d.stackTop -= min(stackEffect(name.Mnemonic), 0)
	s.operation.Value = s.value()
	s.findIdiom()
	s.addSteps()
	return s.result
}

func (d *Describer) reg(r isa.Reg) machine.Reg {
	switch {
	case r == isa.NoReg || r == isa.RIP:
		return machine.NoReg
	case isa.ST0 <= r && r <= isa.ST7:
		r = isa.ST0 + (r-isa.ST0+isa.Reg(d.stackTop))&7
	case r >= isa.AH:
		r += isa.RAX - isa.AH
	}
	return machine.FirstReg + machine.Reg(r)
}

func isRegister(o *isa.Operand) bool { return isa.GPR <= o.Kind && o.Kind <= isa.X87 }

func (s *description) addReads() {
	reads := &s.operation.Reads
	for i := range s.inst.Args[:s.inst.N] {
		switch o, role := &s.inst.Args[i], s.form.Role(s.inst, i); {
		case s.inst.Op == isa.NOP:
		case o.Kind == isa.Mem && s.form.AddressOnly:
			*reads = append(*reads, s.addressRegisters(o)...)
		case o.Kind == isa.Mem:
			s.memory, s.role = *o, role
		// A write to 8 or 16 bits is merged with the rest of the register.
		case isRegister(o) && (role&isa.Read != 0 || o.Kind == isa.GPR && o.Size < 4):
			*reads = append(*reads, s.reg(o.Reg))
		}
	}
	if s.inst.Mask != isa.NoReg {
		*reads = append(*reads, s.reg(s.inst.Mask))
	}
	flags := s.form.FlagsRead
	if s.inst.Op == isa.JCC || s.inst.Op == isa.SETCC || s.inst.Op == isa.CMOVCC {
		flags = s.inst.Cond.Flags()
	}
	*reads = s.appendImplicit(*reads, s.form.Reads, flags)
}

// callerSaved is what a call may overwrite under both System V's and Microsoft's conventions.
const callerSaved = isa.RegSet(1<<(isa.RAX-1) | 1<<(isa.RCX-1) | 1<<(isa.RDX-1) | 0xf<<(isa.R8-1) | 0x3f<<(isa.X0-1))

func (s *description) addWrites() {
	writes := &s.operation.Writes
	if s.role&isa.Write != 0 {
		*writes = append(*writes, machine.Computed)
	}
	for i := range s.inst.Args[:s.inst.N] {
		if o := &s.inst.Args[i]; isRegister(o) && s.form.Roles[i]&isa.Write != 0 {
			*writes = append(*writes, s.reg(o.Reg))
		}
	}
	if s.inst.Mask != isa.NoReg && s.form.MaskRole()&isa.Write != 0 {
		*writes = append(*writes, s.reg(s.inst.Mask))
	}
	*writes = s.appendImplicit(*writes, s.form.Writes, s.form.FlagsWritten)
	if s.inst.Op == isa.CALL {
		*writes = s.appendImplicit(*writes, callerSaved, isa.StatusFlags)
	}
}

// appendImplicit leaves out the stack pointer, which the front end keeps track of.
func (s *description) appendImplicit(to []machine.Reg, registers isa.RegSet, flags isa.Flags) []machine.Reg {
	for r := isa.RAX; registers>>(r-1) != 0; r++ {
		if registers.Has(r) && r != isa.RSP {
			to = append(to, s.reg(r))
		}
	}
	if flags&isa.FlagC != 0 {
		to = append(to, carry)
	}
	if flags&isa.StatusFlags&^isa.FlagC != 0 {
		to = append(to, otherFlags)
	}
	return to
}

func (s *description) addressRegisters(o *isa.Operand) []machine.Reg {
	return slices.DeleteFunc([]machine.Reg{s.reg(o.Reg), s.reg(o.Index)}, func(r machine.Reg) bool { return r == machine.NoReg })
}

func (s *description) address(o *isa.Operand) machine.Sum {
	return machine.Sum{Base: s.reg(o.Reg), Index: s.reg(o.Index), Scale: int64(max(o.Scale, 1)), Offset: o.Value, Symbol: machine.Symbol(o.Sym)}
}

// value returns the result as a sum, for the operations that addresses are made with.
func (s *description) value() *machine.Sum {
	target, source := &s.inst.Args[0], &s.inst.Args[1]
	held := func(o *isa.Operand) machine.Reg {
		if o.Kind == isa.Mem {
			return machine.Loaded
		}
		return s.reg(o.Reg)
	}
	var constant int64
	var symbol machine.Symbol
	if source.Kind == isa.Imm {
		constant, symbol = source.Value, machine.Symbol(source.Sym)
	}
	switch op := s.inst.Op; {
	case op == isa.CDQE:
		return &machine.Sum{Base: s.reg(isa.RAX)}
	case op == isa.PUSH:
		return &machine.Sum{Base: held(target)}
	case op == isa.POP:
		return &machine.Sum{Base: machine.Loaded}
	case target.Size < 4:
	case op == isa.MOV || op == isa.MOVSXD:
		return &machine.Sum{Base: held(source), Offset: constant, Symbol: symbol}
	case op == isa.LEA:
		return new(s.address(source))
	case op == isa.ADD:
		return &machine.Sum{Base: held(target), Index: held(source), Scale: 1, Offset: constant}
	case op == isa.SUB:
		return &machine.Sum{Base: held(target), Index: held(source), Scale: -1, Offset: -constant}
	case op == isa.INC:
		return &machine.Sum{Base: held(target), Offset: 1}
	case op == isa.DEC:
		return &machine.Sum{Base: held(target), Offset: -1}
	case op == isa.NEG:
		return &machine.Sum{Index: held(target), Scale: -1}
	case op == isa.SHL && source.Kind == isa.Imm:
		return &machine.Sum{Index: held(target), Scale: 1 << (constant & 63)}
	case op == isa.IMUL && s.inst.N == 3:
		return &machine.Sum{Index: held(source), Scale: s.inst.Args[2].Value}
	}
	return nil
}

func (s *description) findIdiom() {
	inst, operation := s.inst, &s.operation
	if inst.N < 2 || inst.Mask != isa.NoReg || s.role != 0 {
		return
	}
	left, right := inst.Args[inst.N-2], inst.Args[inst.N-1]
	whole := left.Size >= 4 && left.Kind == right.Kind
	switch independent, zero := selfCancelling(s.result.Mnemonic); {
	case !whole:
	case independent && left == right:
		if operation.Reads = nil; zero {
			operation.Idiom, operation.Value = machine.Zeroing, &machine.Sum{}
		}
	case inst.Op == isa.MOV && left != right:
		operation.Idiom = machine.GeneralMove
	case IsVectorMove(s.result.Mnemonic) && left != right:
		operation.Idiom = machine.VectorMove
	}
}

func (s *description) addSteps() {
	inst := s.inst
	loads, stores := s.role&isa.Read != 0, s.role&isa.Write != 0
	if kin, ok := RegisterForm(inst); ok && loads && inst.Mask != isa.NoReg {
		s.operation.Form = kin // even a plain load needs an operation to apply the mask
	} else {
		s.operation.Kin = kin
	}
	if inst.Prefix&isa.Lock != 0 || inst.Op == isa.XCHG && stores {
		s.operation.Form = machine.Form{Mnemonic: "lock", Operands: machine.NoOperands}
	}
	hasImmediate := slices.ContainsFunc(inst.Args[:inst.N], func(o isa.Operand) bool { return o.Kind == isa.Imm })
	s.result.Fusible = s.role == 0 || !stores && !hasImmediate && !s.memory.RIPRelative()
	s.result.Unlaminates = loads && s.memory.Index != isa.NoReg && inst.N > 2
	s.result.Repeats = inst.Prefix&(isa.Rep|isa.RepNE) != 0 && s.form.FlagsRead == isa.FlagD

	source, target := s.memory, s.memory
	stack := isa.Operand{Kind: isa.Mem, Size: 8, Reg: isa.RSP}
	switch inst.Op {
	case isa.POP:
		loads, source = true, stack
	case isa.PUSH:
		stack.Value = -8
		stores, target = true, stack
		s.operation.Writes = []machine.Reg{machine.Computed}
	}
	if loads {
		load := s.transfer(machine.Load, "load", &source)
		load.Reads, load.Writes = s.addressRegisters(&source), []machine.Reg{machine.Loaded}
		s.operation.Reads = append(s.operation.Reads, machine.Loaded)
		s.add(load)
	}
	s.add(s.operation)
	if stores {
		store := s.transfer(machine.Store, "store", &target)
		store.Reads, store.Value = []machine.Reg{machine.Computed}, &machine.Sum{Base: machine.Computed}
		s.add(machine.Step{
			Form: machine.Form{Mnemonic: "address", Operands: store.Form.Operands}, Kin: machine.Form{Mnemonic: "address", Operands: store.Kin.Operands},
			Reads: s.addressRegisters(&target), Lanes: store.Lanes,
		}, store)
	}
	if inst.Op == isa.PUSH || inst.Op == isa.POP {
		pointer := s.reg(isa.RSP)
		s.add(machine.Step{Idiom: machine.Bookkeeping, Writes: []machine.Reg{pointer}, Value: &machine.Sum{Base: pointer, Offset: cmp.Or(stack.Value, 8)}})
	}
}

func (s *description) add(steps ...machine.Step) { s.result.Steps = append(s.result.Steps, steps...) }

// transfer returns a load or a store, without its registers.
func (s *description) transfer(kind machine.Kind, mnemonic string, o *isa.Operand) machine.Step {
	step := machine.Step{Kind: kind, Access: machine.Access{Address: s.address(o), Size: cmp.Or(s.form.MemorySize(), int(o.Size))}}
	access := &step.Access
	access.Vector = s.result.Mnemonic[0] == 'f' || slices.ContainsFunc(s.inst.Args[:s.inst.N], func(o isa.Operand) bool { return o.Kind == isa.Vec || o.Kind == isa.Mask })
	switch {
	case s.inst.IndexSize != 0:
		step.Lanes, access.Size = gatherLanes(s.inst, s.form, s.result.Mnemonic), 0
	case s.inst.Prefix&isa.Broadcast != 0:
		access.Size = s.form.ElementSize()
	case s.inst.Prefix&(isa.FS|isa.GS) != 0:
		access.Address.Symbol += machine.SymbolNamed("thread")
	}
	class := "r"
	if access.Vector {
		class = vectorKind(access.Size)
	}
	step.Kin = machine.Form{Mnemonic: mnemonic, Operands: class}
	if step.Form = step.Kin; o.Index != isa.NoReg {
		step.Form.Operands += ",indexed"
	}
	return step
}

// exchangeStack describes fxch, which only renames.
func (s *description) exchangeStack() machine.Instruction {
	top, other := s.reg(isa.ST0), s.reg(cmp.Or(s.inst.Args[0].Reg, isa.ST1))
	for _, move := range [][2]machine.Reg{{machine.Computed, top}, {top, other}, {other, machine.Computed}} {
		s.add(machine.Step{Idiom: machine.Bookkeeping, Writes: move[:1], Reads: move[1:]})
	}
	return s.result
}

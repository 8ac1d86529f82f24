package regalloc

import (
	"cmp"
	"slices"
)

// request asks for one register: for a use, a definition, or a tied pair.
type request struct {
	use, def *Operand
	allowed  RegSet
	priority int // lowest first
}

// relocation is a value that lives on after an instruction in a new register.
type relocation struct {
	resident
	worth float32
}

// instructionPlan holds the choices for one instruction before any is carried out.
type instructionPlan struct {
	requests  []request
	reader    [64]Virt // what each of inputs must hold
	inputs    RegSet
	outputs   RegSet
	early     RegSet // outputs that no other use may share
	clobbers  RegSet
	operandAt RegSet // where the uses are before the instruction

	displaced, relocated []relocation
}

// allocateWithMoves handles any instruction. It picks a register for every
// operand, the most constrained first, then rescues the values in the way, and
// brings everything into place with one parallel move.
func (a *Allocator) allocateWithMoves(instr *Instr, operands []Operand, inMemory int, clobbers RegSet) bool {
	a.inputs, a.outputs, a.early, a.clobbers = 0, 0, 0, clobbers
	a.collectRequests(operands, inMemory)
	for _, req := range a.requests {
		var r Reg
		switch {
		case req.def == nil:
			r = a.placeUse(req)
		case req.use != nil:
			r = a.placeTied(req)
		case instr.Copy && req.def == &operands[0]:
			r = a.placeDef(req, operands[1].Reg)
		default:
			r = a.placeDef(req, NoReg)
		}
		if r == NoReg {
			return false
		}
		a.grant(req, r)
	}
	a.carryOut()
	for _, req := range a.requests {
		if req.def != nil {
			a.write(req.def)
		}
	}
	return true
}

func (a *Allocator) collectRequests(operands []Operand, inMemory int) {
	a.requests, a.operandAt = a.requests[:0], 0
	var tied [4]uint64
	for k := range operands {
		if tie := operands[k].Tie; tie != 0 {
			tied[(tie-1)/64] |= 1 << ((tie - 1) % 64)
		}
	}
	for k := range operands {
		op := &operands[k]
		req := request{allowed: a.allowed(op)}
		switch {
		case op.Role == Use && (k == inMemory || k < 256 && tied[k/64]>>(k%64)&1 != 0):
			continue
		case op.Role == Use:
			req.use = op
		case op.Tie != 0:
			req.def, req.use = op, &operands[op.Tie-1]
			req.allowed &= a.allowed(req.use)
		default:
			req.def = op
			if op.Role == EarlyDef && !req.allowed.single() {
				req.allowed &^= a.clobbers
			}
		}
		if req.use != nil {
			a.operandAt |= only(req.use.Reg)
		}
		req.priority = req.allowed.count()*4 + a.stage(req)
		at := len(a.requests)
		a.requests = append(a.requests, req)
		for ; at > 0 && a.requests[at-1].priority > req.priority; at-- {
			a.requests[at] = a.requests[at-1]
		}
		a.requests[at] = req
	}
}

// stage orders equally constrained requests: uses that need not move, other
// uses, early definitions, and last the definitions that may reuse an input.
func (a *Allocator) stage(req request) int {
	switch {
	case req.use == nil && req.def.Role == Def:
		return 3
	case req.use == nil:
		return 2
	case req.allowed.has(req.use.Reg) && (req.def == nil || a.values[req.use.Virt].nextUse == dead):
		return 0
	}
	return 1
}

func (a *Allocator) grant(req request, r Reg) {
	if req.use != nil {
		req.use.Reg, a.reader[r] = r, req.use.Virt
		a.inputs |= only(r)
	}
	if req.def != nil {
		req.def.Reg = r
		a.outputs |= only(r)
		if req.def.Role == EarlyDef {
			a.early |= only(r)
		}
	}
}

// copies returns the inputs that already read v.
func (a *Allocator) copies(v Virt) (regs RegSet) {
	for r := range a.inputs.all {
		if a.reader[r] == v {
			regs |= only(r)
		}
	}
	return regs
}

func (a *Allocator) placeUse(req request) Reg {
	val, copies := &a.values[req.use.Virt], a.copies(req.use.Virt)
	regs := req.allowed &^ a.early &^ (a.inputs &^ copies)
	switch {
	case regs.has(val.reg):
		return val.reg
	case regs&copies != 0:
		return (regs & copies).lowest()
	}
	free := regs &^ a.occupied
	if val.nextUse != dead {
		free = free.preferring(^(a.outputs | a.clobbers))
	}
	return a.acquire(val, free, regs.preferring(^a.operandAt))
}

func (a *Allocator) placeTied(req request) Reg {
	source, def := &a.values[req.use.Virt], &a.values[req.def.Virt]
	regs := req.allowed &^ a.outputs
	if req.def.Role == EarlyDef {
		regs &^= a.inputs
	} else {
		regs &^= a.inputs &^ a.copies(req.use.Virt)
	}
	if r := a.claim(def); regs.has(r) && (r == source.reg || !a.operandAt.has(r) && regs&^a.occupied != 0) {
		return r
	}
	if regs.has(source.reg) {
		// If the result belongs where the source is, the source is the one to move.
		if r, _ := a.destination(def); source.nextUse == dead || r == source.reg {
			return source.reg
		}
	}
	return a.acquire(def, regs&^a.occupied, regs.preferring(^a.operandAt|only(source.reg)))
}

func (a *Allocator) placeDef(req request, copied Reg) Reg {
	val, regs := &a.values[req.def.Virt], req.allowed&^a.outputs
	if req.def.Role == EarlyDef {
		regs &^= a.inputs
		return a.acquire(val, regs&^a.occupied, regs.preferring(^a.operandAt))
	}
	free := regs &^ (a.occupied | a.inputs)
	if !regs.single() {
		for r := range (regs & (a.inputs | a.operandAt | a.clobbers) &^ free).all {
			if other := a.occupant(r); a.clobbers.has(r) || other.nextUse == dead || other.reg != r && other.reg != NoReg {
				free |= only(r)
			}
		}
	}
	if r := a.claim(val); regs.has(r) && (free != 0 || r == val.hint) {
		return r
	}
	return a.acquire(val, free.preferring(only(copied)), regs)
}

// occupant returns the value that r holds when the instruction starts.
func (a *Allocator) occupant(r Reg) *value {
	if a.inputs.has(r) {
		return &a.values[a.reader[r]]
	}
	return &a.values[a.holder[r]]
}

// acquire picks one of the free registers, or else the one among taken whose
// value is worth least.
func (a *Allocator) acquire(val *value, free, taken RegSet) Reg {
	switch {
	case free.single():
		return free.lowest()
	case free != 0:
		return a.choose(val, free)
	case taken.single():
		return taken.lowest()
	}
	r, _ := a.victim(taken)
	return r
}

func (a *Allocator) victim(regs RegSet) (victim Reg, least float32) {
	victim = NoReg
	for r := range regs.all {
		var worth float32
		if val := a.occupant(r); val.nextUse != dead {
			worth = a.worth(val)
		}
		if victim == NoReg || worth < least {
			victim, least = r, worth
		}
	}
	return victim, least
}

// carryOut emits the plan's stores and moves, and leaves the register file as
// it is after the instruction, without the definitions.
func (a *Allocator) carryOut() {
	destroyed := a.outputs | a.clobbers
	leaving := a.occupied & destroyed
	a.relocated, a.displaced = a.relocated[:0], a.displaced[:0]
	for r := range a.inputs.all {
		v := a.reader[r]
		val := &a.values[v]
		a.addMove(move{to: location(r), from: a.source(val), virt: v})
		if a.occupied.has(r) && a.holder[r] != v {
			leaving |= only(r)
		}
		if val.reg == NoReg && val.nextUse != dead && only(r) == firstOf(a.copies(v)&^destroyed) {
			a.relocated = append(a.relocated, relocation{resident: resident{v, r, true}})
		}
	}
	for r := range (leaving | a.operandAt).all {
		v := a.holder[r]
		if a.values[v].nextUse == dead {
			leaving |= only(r)
		} else if leaving.has(r) {
			moved := relocation{resident: resident{v, r, a.stored.has(r)}}
			if copies := a.copies(v) &^ destroyed; copies != 0 {
				moved.reg = copies.lowest()
				a.relocated = append(a.relocated, moved)
			} else {
				a.displaced = append(a.displaced, moved)
			}
		}
	}
	leaving |= a.rescue(a.occupied&^leaving, destroyed|a.inputs)

	a.emitMoves(a.instr, a.occupied&^leaving)
	a.vacate(leaving)
	for _, moved := range a.relocated {
		a.occupy(moved.reg, moved.virt, moved.stored)
	}
}

func firstOf(regs RegSet) RegSet { return regs & -regs }

// source returns where a value can be read.
func (a *Allocator) source(val *value) location {
	switch {
	case val.reg != NoReg:
		return location(val.reg)
	case val.remat:
		return nowhere
	}
	return slotLocation(ownSlot)
}

// rescue finds the displaced values another register, or stores them. It
// returns those of the staying registers that it took from lesser values.
func (a *Allocator) rescue(staying, reserved RegSet) (evicted RegSet) {
	if len(a.displaced) > 1 {
		for k := range a.displaced {
			if val := &a.values[a.displaced[k].virt]; a.classRegs[val.class]&^(staying|reserved) != 0 {
				a.displaced[k].worth = a.worth(val)
			}
		}
		slices.SortStableFunc(a.displaced, func(x, y relocation) int { return cmp.Compare(y.worth, x.worth) })
	}
	for _, moved := range a.displaced {
		val, from := &a.values[moved.virt], moved.reg
		regs := a.classRegs[val.class] &^ reserved
		// A register that the next call destroys is no use to a value needed after it.
		call := a.nextCall < val.nextUse
		if call {
			regs &= a.shelters(val) | a.result.Used&a.machine.CalleeSaved
			if moved.stored && val.nextUse == beyondBlock {
				regs &^= a.homes &^ only(val.home)
			}
		}
		moved.reg = NoReg
		if val.remat {
			continue
		} else if free := regs &^ staying; free != 0 {
			moved.reg = a.choose(val, free)
		} else if !call {
			if r, least := a.victim(regs); r != NoReg && least*2 < a.worth(val) {
				a.store(r)
				evicted |= only(r)
				moved.reg = r
			}
		}
		if moved.reg == NoReg {
			a.store(from)
			continue
		}
		reserved |= only(moved.reg)
		a.addMove(move{to: location(moved.reg), from: location(from), virt: moved.virt})
		a.relocated = append(a.relocated, moved)
	}
	return evicted
}

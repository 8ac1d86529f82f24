package regalloc

// allocateInstr gives instruction i its registers, and reports whether it could.
func (a *Allocator) allocateInstr(i int32) bool {
	a.instr = i
	if a.nextCall < i {
		a.findNextCall()
	}
	instr, operands := &a.f.Instrs[i], a.f.operands(i)
	inRegisters := true
	for k := range operands {
		op := &operands[k]
		val := &a.values[op.Virt]
		if val.remat && op.Role != Use {
			op.Reg = NoReg
			return true
		}
		val.nextUse = a.nextUses[int(instr.First)+k]
		if val.remat && val.nextUse == beyondBlock && !a.liveIn(val, a.block) {
			val.nextUse = dead
		}
		op.Reg = val.reg
		inRegisters = inRegisters && (op.Role != Use || op.Reg != NoReg)
	}
	if instr.Commutes {
		a.commute(instr, operands)
	}
	inMemory := -1
	if !inRegisters {
		inMemory = memoryOperand(operands)
	}
	clobbers := instr.Clobbers
	if i == a.f.Blocks[a.block].End-1 {
		for _, succ := range a.f.Blocks[a.block].Succs {
			clobbers |= a.f.arrivals(succ)
		}
	}
	return clobbers == 0 && a.allocateInPlace(instr, operands, inMemory) ||
		a.allocateWithMoves(instr, operands, inMemory, clobbers)
}

// arrivals returns the registers in which values arrive at the head of block b.
func (f *Func) arrivals(b int32) (regs RegSet) {
	block := &f.Blocks[b]
	if len(block.Preds) > 1 || f.Instrs[block.First].Clobbers != 0 {
		return 0
	}
	for _, op := range f.operands(block.First) {
		if op.Role == Use || !op.Allowed.single() {
			return 0
		}
		regs |= op.Allowed
	}
	return regs
}

// commute swaps the two commuting uses if that saves a move or a load.
func (a *Allocator) commute(instr *Instr, operands []Operand) {
	var def *value
	at := -1
	for k := range operands {
		if op := &operands[k]; op.Tie != 0 {
			def, at = &a.values[op.Virt], int(op.Tie)-1
			break
		} else if op.Role == Use && at < 0 {
			at = k
		}
	}
	first, second := &operands[at], &operands[at+1]
	if def == nil {
		instr.Swapped = second.MemoryOK && first.Reg == NoReg && second.Reg != NoReg
	} else {
		instr.Swapped = a.tieCost(def, second.Virt, first.Virt, second.MemoryOK) < a.tieCost(def, first.Virt, second.Virt, second.MemoryOK)
	}
	if instr.Swapped {
		first.Virt, second.Virt = second.Virt, first.Virt
		first.Reg, second.Reg = second.Reg, first.Reg
	}
}

// tieCost counts, in halves, the instructions that it takes to overwrite tied.
func (a *Allocator) tieCost(def *value, tied, other Virt, otherMayFold bool) (cost int) {
	if a.values[other].reg == NoReg && !otherMayFold {
		cost = 2
	}
	val := &a.values[tied]
	if val.reg == NoReg || val.nextUse != dead {
		return cost + 2
	}
	if r, _ := a.destination(def); r == val.reg || r == NoReg && def.hint == val.reg {
		return cost
	}
	return cost + 1
}

// memoryOperand picks the use that stays in memory, or returns -1.
func memoryOperand(operands []Operand) int {
candidates:
	for k, op := range operands {
		if op.Role != Use || !op.MemoryOK || op.Reg != NoReg {
			continue
		}
		for j, other := range operands {
			if int(other.Tie) == k+1 || j != k && other.Virt == op.Virt {
				continue candidates
			}
		}
		return k
	}
	return -1
}

// allocateInPlace handles the common instruction: its uses are where they may
// be, and its one definition finds a free register. Otherwise it returns false
// and has changed nothing.
func (a *Allocator) allocateInPlace(instr *Instr, operands []Operand, inMemory int) bool {
	var def *Operand
	var dying RegSet
	for k := range operands {
		switch op := &operands[k]; {
		case op.Role == Def && def == nil:
			def = op
		case k == inMemory:
		case op.Role != Use || op.Reg == NoReg || op.Allowed != 0 && !op.Allowed.has(op.Reg):
			return false
		case a.values[op.Virt].nextUse == dead:
			dying |= only(op.Reg)
		}
	}
	if def == nil {
		a.vacate(dying)
		return true
	}
	free := a.allowed(def) &^ (a.occupied &^ dying)
	if r := a.claim(&a.values[def.Virt]); r != NoReg {
		free &= only(r)
	}
	if def.Tie != 0 {
		free &= only(operands[def.Tie-1].Reg)
	} else if instr.Copy {
		free = free.preferring(only(operands[1].Reg))
	}
	if free == 0 {
		return false
	}
	if def.Reg = free.lowest(); !free.single() {
		def.Reg = a.choose(&a.values[def.Virt], free)
	}
	a.vacate(dying)
	a.write(def)
	return true
}

func (a *Allocator) allowed(op *Operand) RegSet {
	regs := a.classRegs[a.values[op.Virt].class]
	if op.Allowed != 0 {
		regs &= op.Allowed
	}
	return regs
}

// write enters a definition into the register file.
func (a *Allocator) write(def *Operand) {
	val := &a.values[def.Virt]
	a.result.Used |= only(def.Reg)
	if val.nextUse != dead {
		a.define(val, def.Reg)
		a.occupy(def.Reg, def.Virt, false)
	}
}

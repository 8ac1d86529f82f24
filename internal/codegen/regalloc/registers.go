package regalloc

// resident is a value in a register at the edge of a block.
type resident struct {
	virt   Virt
	reg    Reg
	stored bool
}

// registerFile is the state of the walk. A live value is in at most one
// register between instructions; if it is in none, its slot holds it.
type registerFile struct {
	holder   [64]Virt
	occupied RegSet
	stored   RegSet // occupied by values that could leave without a store

	block, instr int32
	frequency    float32
	nextCall     int32  // the first call at or after instr, or beyondBlock
	arguments    RegSet // the fixed uses of nextCall
	loop         int32
	homes        RegSet // occupied at the header of loop

	residents []resident
	spilled   []Virt // the values that need a slot
}

func (a *Allocator) occupy(r Reg, v Virt, stored bool) {
	a.holder[r], a.values[v].reg = v, r
	a.occupied |= only(r)
	a.result.Used |= only(r)
	if stored || a.values[v].remat {
		a.stored |= only(r)
	}
}

func (a *Allocator) vacate(regs RegSet) {
	for r := range regs.all {
		a.values[a.holder[r]].reg = NoReg
	}
	a.occupied &^= regs
	a.stored &^= regs
}

// snapshot records the register file in residents.
func (a *Allocator) snapshot() span {
	first := len(a.residents)
	for r := range a.occupied.all {
		a.residents = append(a.residents, resident{a.holder[r], r, a.stored.has(r)})
	}
	return spanFrom(a.residents, first)
}

func (a *Allocator) restore(state span) {
	a.vacate(a.occupied)
	for _, r := range part(a.residents, state) {
		a.occupy(r.reg, r.virt, r.stored)
	}
}

// enterBlock sets up the register file for the head of block b.
func (a *Allocator) enterBlock(b int32) {
	block := &a.f.Blocks[b]
	a.block, a.instr, a.frequency = b, block.First, block.Frequency
	a.findNextCall()
	if a.isHeader(b) {
		a.switchLoop(a.f.Loops[block.Loop].Parent)
	} else {
		a.switchLoop(block.Loop)
	}

	if len(block.Preds) > 1 {
		a.enterJoin()
		a.switchLoop(block.Loop)
	} else if len(block.Preds) == 1 {
		a.inherit(block.Preds[0])
	}
	a.loadFirstUses()
}

// inherit takes over what the only predecessor has in registers and still lives.
func (a *Allocator) inherit(pred int32) {
	if a.blocks[pred].rank != a.blocks[a.block].rank-1 {
		a.restore(a.blocks[pred].exit)
	}
	var ended RegSet
	for r := range a.occupied.all {
		val := &a.values[a.holder[r]]
		if val.nextUse = beyondBlock; !a.liveIn(val, a.block) {
			ended |= only(r)
		}
	}
	a.vacate(ended)
}

// loadFirstUses sets nextUse for the values that the block uses but that none
// of its instructions defines.
func (a *Allocator) loadFirstUses() {
	for _, e := range part(a.exposures, a.blocks[a.block].exposures) {
		a.values[e.virt].nextUse = e.first
	}
	for _, phi := range a.f.Blocks[a.block].Phis {
		if val := &a.values[phi.Def]; val.lastLocalUse >= 0 {
			val.nextUse = val.firstLocalUse
		}
	}
}

func (a *Allocator) findNextCall() {
	a.nextCall, a.arguments = beyondBlock, 0
	if !a.blocks[a.block].hasCall {
		return
	}
	for i := a.instr; i < a.f.Blocks[a.block].End; i++ {
		if a.f.Instrs[i].Call {
			a.nextCall = i
			for _, op := range a.f.operands(i) {
				if op.Role == Use && op.Allowed.single() {
					a.arguments |= op.Allowed
				}
			}
			return
		}
	}
}

// switchLoop makes the registers at a loop's header the homes of their values,
// to which they must have returned by the back edge.
func (a *Allocator) switchLoop(loop int32) {
	if loop == a.loop {
		return
	}
	for _, r := range a.headerResidents() {
		a.values[r.virt].home = NoReg
	}
	a.loop, a.homes = loop, 0
	for _, r := range a.headerResidents() {
		a.values[r.virt].home = r.reg
		a.homes |= only(r.reg)
	}
}

func (a *Allocator) headerResidents() []resident {
	if a.loop < 0 {
		return nil
	}
	return part(a.residents, a.blocks[a.f.Loops[a.loop].Header].entry)
}

// store makes sure that the slot of the value in r holds it. The edit is
// dropped later if one store after the definition turns out cheaper.
func (a *Allocator) store(r Reg) {
	if a.stored.has(r) {
		return
	}
	a.stored |= only(r)
	a.chargeSpill(a.holder[r], a.frequency)
	a.edits = append(a.edits, Edit{Before: a.instr, Kind: Spill, To: NoReg, From: r, Virt: a.holder[r], Slot: ownSlot})
}

func (a *Allocator) chargeSpill(v Virt, frequency float32) {
	val := &a.values[v]
	val.spillCost += frequency
	if !val.needsSlot {
		val.needsSlot = true
		a.spilled = append(a.spilled, v)
	}
}

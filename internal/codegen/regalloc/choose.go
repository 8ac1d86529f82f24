package regalloc

const (
	// maxPhiChain bounds the walk from a value through the phis it flows into.
	maxPhiChain = 6
	// freshSaveCrossing is how often a value must cross a call, for each run of
	// the function, to be worth saving one more register.
	freshSaveCrossing = 0.3
	// coldRatio is the relative frequency below which a path counts as cold.
	coldRatio = 1.0 / 8
	// likelyRatio is the one from which it counts as the usual path.
	likelyRatio = 0.6
	// rematPrice is the cost of recreating a value, as a fraction of a reload.
	rematPrice = 0.5
	// farDistance stands for any use so many instructions away that the order of
	// the blocks says little about it.
	farDistance = 100
)

// destination returns the register of the nearest placed phi that the value flows
// into, which is NoReg for one in memory. Failing that, it returns a guess.
func (a *Allocator) destination(val *value) (r Reg, placed bool) {
	guess := NoReg
	for range maxPhiChain {
		if val.flowsTo == NoVirt {
			break
		}
		if val = &a.values[val.flowsTo]; val.placed && (val.firstReg != NoReg || guess == NoReg) {
			return val.firstReg, true
		} else if guess == NoReg {
			guess = val.firstReg
		}
	}
	return guess, false
}

// define records the register in which a value starts. Phis that it flows into
// and that have no better guide will steer their other inputs to the same one.
func (a *Allocator) define(val *value, r Reg) {
	val.firstReg = r
	if to, placed := a.destination(val); to != NoReg || placed {
		return
	}
	for range maxPhiChain {
		if val.flowsTo == NoVirt {
			break
		}
		val = &a.values[val.flowsTo]
		val.firstReg = r
	}
}

// claim returns a register that a new value should take even at the price of a
// move, or NoReg. That move spares it one later: on a back edge, which is best
// left empty, or into the argument of a call that evicts the occupant anyway.
func (a *Allocator) claim(val *value) Reg {
	if val.flowsTo != NoVirt && val.flowWeight >= a.frequency*likelyRatio {
		switch r := a.values[val.flowsTo].home; {
		case r == NoReg || !a.outlastsCalls(val, r):
		case a.occupied.has(r) && a.values[a.holder[r]].flowsTo != val.flowsTo:
			return r
		case !a.occupied.has(r) && val.nextUse >= a.f.Blocks[a.block].End-1:
			return r
		}
	}
	if val.nextUse == a.nextCall && (a.arguments & a.occupied).has(val.hint) && val.crossing == 0 &&
		a.values[a.holder[val.hint]].nextUse > a.nextCall {
		return val.hint
	}
	return NoReg
}

// outlastsCalls reports whether a value would rarely lose register r to a call.
func (a *Allocator) outlastsCalls(val *value, r Reg) bool {
	return val.crossing < a.frequency*coldRatio || a.machine.CalleeSaved.has(r)
}

// unsaved returns the callee-saved registers that the function has not paid for.
func (a *Allocator) unsaved() RegSet { return a.machine.CalleeSaved &^ a.result.Used }

// shelters returns the callee-saved registers that are worth their price to a value.
func (a *Allocator) shelters(val *value) RegSet {
	crossing := val.crossing
	if val.flowsTo != NoVirt {
		crossing += a.values[val.flowsTo].crossing
	}
	switch {
	case crossing <= a.frequency*coldRatio:
		return 0
	case crossing < freshSaveCrossing:
		return a.machine.CalleeSaved & a.result.Used
	}
	return a.machine.CalleeSaved
}

// choose returns the best of some free registers for a value.
func (a *Allocator) choose(val *value, free RegSet) Reg {
	if free.has(val.home) {
		return val.home
	}
	sheltered := free & a.shelters(val)
	if r, placed := a.destination(val); free.has(r) && (sheltered == 0 || sheltered.has(r) || placed && val.crossing < a.frequency) {
		return r
	}
	if (val.needsSlot || val.remat) && a.nextCall >= val.nextUse {
		// It can be fetched again, so it should not stand in the way of the back edge.
		sheltered &^= a.homes
	}
	if sheltered != 0 {
		return a.cheapest(val.class, sheltered.preferring(^a.homes).preferring(a.result.Used))
	}
	if free.has(val.hint) {
		return val.hint
	}
	if a.frequency <= 1 {
		free = free.preferring(^a.unsaved())
	}
	free = free.preferring(^val.avoid).preferring(^a.homes)
	return a.cheapest(val.class, free.preferring(^a.unsaved()).preferring(^a.arguments).preferring(^a.machine.CalleeSaved))
}

func (a *Allocator) cheapest(class Class, regs RegSet) Reg {
	for _, r := range a.machine.Classes[class] {
		if regs.has(r) {
			return r
		}
	}
	return NoReg
}

// worth rates keeping a value in a register: the memory accesses that this
// saves, divided by how long the register is tied up before it pays off.
func (a *Allocator) worth(val *value) float32 {
	saving := float32(1)
	if val.remat {
		saving = rematPrice
	} else if val.reg != NoReg && !a.stored.has(val.reg) {
		saving = 1.5
	}
	block := &a.f.Blocks[a.block]
	distance := val.nextUse - a.instr
	chance := float32(1)
	if val.nextUse == beyondBlock {
		var further int32
		chance, further = a.outlook(val, a.blocks[a.block].rank+1)
		distance = block.End - a.instr + further
	}
	if leaves := val.nextUse == beyondBlock || val.nextUse == block.End-1 && len(block.Succs) == 1; leaves && val.flowsTo != NoVirt {
		if r, placed := a.destination(val); placed && r == NoReg {
			chance *= coldRatio // it has to be stored anyway
		} else if placed && val.flowWeight >= a.frequency*likelyRatio {
			chance = 1
		}
	}
	saving *= chance
	if a.instr < a.nextCall && a.nextCall < val.nextUse && !a.machine.CalleeSaved.has(val.reg) {
		saving *= coldRatio
	}
	return saving / float32(distance+2)
}

// outlook estimates the chance that a value is needed in a register again, in
// the blocks of the current loop from the given rank on or by its back edge,
// and how many instructions away that is.
func (a *Allocator) outlook(val *value, rank int32) (chance float32, distance int32) {
	chance, distance = coldRatio*coldRatio, farDistance
	if val.global >= 0 {
		end := int32(len(a.order))
		if a.loop >= 0 {
			end = a.loops[a.loop].ranks.end
		}
		if first, last := a.firstUseFrom(val, rank), a.firstUseFrom(val, end); first < last {
			use := &a.foreignUses[first]
			if weight := float32(a.foreignUses[last].before - use.before); weight < a.frequency {
				chance = max(chance, weight/a.frequency)
			} else {
				chance = 1
			}
			ahead := a.position(a.order[use.rank], a.exposures[use.exposure].first) - a.blocks[a.order[rank]].position
			distance = min(distance, ahead)
		}
	}
	if val.home != NoReg {
		chance = 1
	}
	return chance, distance
}

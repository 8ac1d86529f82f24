package regalloc

import (
	"cmp"
	"slices"
)

// candidate is a value that may be in a register at the head of a join.
type candidate struct {
	virt Virt
	// reg is where most predecessors have it, by frequency; lead is the margin.
	reg      Reg
	lead     float32
	shelter  Reg     // a callee-saved register that one has it in, if more calls lie ahead
	agreeing int32   // predecessors that have it in reg
	held     float32 // the frequency of the predecessors that need no load
	unstored float32 // the frequency of those that would need a store
	dirty    bool    // whether there is any of the latter
	weight   float32 // its claim to a register

	// At a loop header:
	accesses                    float32 // see weighLoopUses
	lastRegion                  int32   // the first block of the last region that uses it
	limit                       float32 // its accesses if that region needs a reload
	leastCrossing, mostCrossing float32 // see phiCrossing
	tiesUp                      bool    // a phi that needs its register for most of an iteration
	sheltered                   bool    // it should have a callee-saved register
}

type joinState struct {
	candidates []candidate
	arriving   float32 // the frequency of the predecessors allocated so far
	voters     int32
	merged     blockInfo // see summarize
}

// enterJoin chooses the register file at the head of a block with several
// predecessors. collectTransfers later makes every edge conform.
func (a *Allocator) enterJoin() {
	block := &a.f.Blocks[a.block]
	a.pollPredecessors()
	if a.isHeader(a.block) && a.loops[block.Loop].height <= maxPlannedHeight {
		a.planLoop()
	} else {
		a.followMajority()
	}
	for _, phi := range block.Phis {
		val := &a.values[phi.Def]
		val.placed, val.firstReg = true, val.reg
		if val.reg != NoReg {
			a.define(val, val.reg)
		} else if !val.unused() {
			a.chargeSpill(phi.Def, 0)
		}
	}
	a.blocks[a.block].entry = a.snapshot()
}

// candidateFor returns the entry of a value, which it adds if need be.
func (a *Allocator) candidateFor(v Virt) *candidate {
	val := &a.values[v]
	if int(val.scratch) >= len(a.candidates) || a.candidates[val.scratch].virt != v {
		val.scratch = int32(len(a.candidates))
		a.candidates = append(a.candidates, candidate{virt: v, reg: NoReg, shelter: NoReg})
	}
	return &a.candidates[val.scratch]
}

// pollPredecessors lists what the predecessors allocated so far have in
// registers, and empties the register file.
func (a *Allocator) pollPredecessors() {
	block := &a.f.Blocks[a.block]
	a.candidates, a.arriving, a.voters = a.candidates[:0], 0, 0
	for index, pred := range block.Preds {
		if a.blocks[pred].rank >= a.blocks[a.block].rank {
			continue
		}
		frequency := a.f.Blocks[pred].Frequency
		a.arriving += frequency
		a.voters++
		a.restore(a.blocks[pred].exit)
		var continuing RegSet
		for r := range a.occupied.all {
			if a.liveIn(&a.values[a.holder[r]], a.block) {
				continuing |= only(r)
				c := a.candidateFor(a.holder[r])
				c.vote(r, frequency, a.stored.has(r))
				if a.machine.CalleeSaved.has(r) && a.values[c.virt].crossing > frequency+a.frequency/2 {
					c.shelter = r
				}
			}
		}
		for _, phi := range block.Phis {
			if a.values[phi.Def].unused() {
				continue
			}
			c, input := a.candidateFor(phi.Def), phi.Inputs[index]
			switch {
			case input != NoVirt && (a.occupied &^ continuing).has(a.values[input].reg):
				c.vote(a.values[input].reg, frequency, false)
			case input == NoVirt || a.values[input].remat || a.values[input].reg != NoReg:
				c.vote(NoReg, frequency, false)
			}
			c.dirty = true
		}
	}
	a.vacate(a.occupied)
}

// vote counts one predecessor, by Boyer and Moore's majority vote. NoReg
// stands for a predecessor to which all registers are the same.
func (c *candidate) vote(r Reg, frequency float32, stored bool) {
	c.held += frequency
	if !stored {
		c.unstored, c.dirty = c.unstored+frequency, true
	}
	switch {
	case r == NoReg:
	case r == c.reg:
		c.lead += frequency
		c.agreeing++
	case frequency > c.lead || c.reg == NoReg:
		c.reg, c.lead, c.agreeing = r, frequency-c.lead, 1
	default:
		c.lead -= frequency
	}
}

// followMajority keeps what the frequent predecessors have, where they have it,
// so that the rare ones pay for the differences.
func (a *Allocator) followMajority() {
	disputed := a.candidates[:0]
	for _, c := range a.candidates {
		if c.agreeing == a.voters && !a.occupied.has(c.reg) {
			a.seat(&c, c.reg)
		} else if a.worthKeeping(&c) {
			c.weight = c.held + c.lead
			disputed = append(disputed, c)
		}
	}
	a.candidates = disputed
	a.sortCandidates()
	a.seatCandidates(func(c *candidate, val *value, free RegSet) Reg {
		// Each of these is where it has to go sooner or later.
		switch r, placed := a.destination(val); {
		case free.has(val.home):
			return val.home
		case placed && free.has(r) && a.outlastsCalls(val, r):
			return r
		case free.has(c.shelter) && !a.machine.CalleeSaved.has(c.reg) && a.loop < 0:
			return c.shelter
		}
		return NoReg
	})
	a.seatCandidates(func(c *candidate, _ *value, free RegSet) Reg {
		if free.has(c.reg) {
			return c.reg
		}
		return NoReg
	})
	a.seatCandidates(func(_ *candidate, val *value, free RegSet) Reg { return a.choose(val, free) })
}

// worthKeeping weighs loading a value on the edges that lack it against
// storing it on the others and loading it when it is next needed.
func (a *Allocator) worthKeeping(c *candidate) bool {
	val, missing := &a.values[c.virt], a.arriving-c.held
	switch {
	case missing <= c.held*coldRatio:
		return true
	case c.held <= missing*coldRatio && val.home == NoReg:
		return false
	}
	var chance float32
	if last := a.lastUseIn(val, a.block); last >= 0 && a.nextCall >= a.firstUseHere(val) {
		chance = 1
	} else if a.nextCall == beyondBlock || a.machine.CalleeSaved.has(c.reg) {
		chance, _ = a.outlook(val, a.blocks[a.block].rank)
	}
	return missing < chance*a.arriving+c.unstored/2 || chance == 1
}

// firstUseHere returns the first use of a value that the current block uses.
func (a *Allocator) firstUseHere(val *value) int32 {
	if val.block == a.block {
		return val.firstLocalUse
	}
	return a.exposures[a.foreignUses[a.firstUseFrom(val, a.blocks[a.block].rank)].exposure].first
}

func (a *Allocator) sortCandidates() {
	slices.SortFunc(a.candidates, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(y.weight, x.weight), cmp.Compare(x.virt, y.virt))
	})
}

// seatCandidates offers the free registers to each candidate that has none.
func (a *Allocator) seatCandidates(pick func(c *candidate, val *value, free RegSet) Reg) {
	for k := range a.candidates {
		c := &a.candidates[k]
		val := &a.values[c.virt]
		if free := a.classRegs[val.class] &^ a.occupied; val.reg == NoReg && free != 0 {
			if r := pick(c, val, free); r != NoReg {
				a.seat(c, r)
			}
		}
	}
}

func (a *Allocator) seat(c *candidate, r Reg) {
	a.occupy(r, c.virt, !c.dirty)
	a.values[c.virt].nextUse = beyondBlock
}

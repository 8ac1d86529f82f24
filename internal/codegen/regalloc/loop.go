package regalloc

import "iter"

// maxPlannedHeight bounds the nesting inside a loop that gets a plan of its
// own, so that each block is surveyed a constant number of times.
const maxPlannedHeight = 8

// loopSurvey describes the demand for registers inside a loop. Frequencies in
// it are capped at the header's: one eviction an iteration relieves them all.
type loopSurvey struct {
	frequency float32
	calls     float32
	contested RegSet
	// shortage[class][k] is how often the loop's own values leave no room for
	// more than k of the header's values; callShortage is the same for the
	// callee-saved registers at calls.
	shortage, callShortage [maxClasses][65]float32
}

// planLoop chooses the values that stay in registers around the loop whose
// header is the current block. Loads and stores move to the entry edges.
func (a *Allocator) planLoop() {
	ranks := a.loops[a.f.Blocks[a.block].Loop].ranks
	var survey loopSurvey
	a.surveyLoop(&survey, ranks)
	a.weighLoopUses(ranks)
	for k := range a.candidates {
		c := &a.candidates[k]
		if c.weight = a.loopGain(c); a.values[c.virt].remat {
			c.weight *= rematPrice
		}
	}
	a.sortCandidates()
	a.admitCandidates(&survey)

	var wanted RegSet
	for _, c := range a.candidates {
		wanted |= only(c.reg)
		if val := &a.values[c.virt]; val.remat {
			val.hoistedUntil = max(val.hoistedUntil, ranks.end)
		}
	}
	calleeSaved := a.machine.CalleeSaved
	a.seatCandidates(func(c *candidate, _ *value, free RegSet) Reg {
		if c.sheltered && (free & calleeSaved).has(c.reg) {
			return c.reg
		}
		return NoReg
	})
	a.seatCandidates(func(c *candidate, val *value, free RegSet) Reg {
		if free &= calleeSaved; c.sheltered && free != 0 {
			return a.choose(val, free.preferring(^wanted))
		}
		return NoReg
	})
	unsuitable := func(val *value) RegSet {
		if val.block == a.block {
			return survey.contested & val.avoid &^ only(val.hint)
		}
		return survey.contested
	}
	a.seatCandidates(func(c *candidate, val *value, free RegSet) Reg {
		if (free &^ unsuitable(val)).has(c.reg) {
			return c.reg
		}
		return NoReg
	})
	a.seatCandidates(func(c *candidate, val *value, free RegSet) Reg {
		if free = free.preferring(^unsuitable(val)); free.has(c.reg) {
			return c.reg
		}
		return a.choose(val, free)
	})

	// An invariant that the loop will often evict is stored once, on the way in.
	if survey.calls > a.arriving {
		for r := range (a.occupied &^ calleeSaved).all {
			if a.values[a.holder[r]].block != a.block {
				a.stored |= only(r)
			}
		}
	}
}

// region is a block of a loop, or one of the loops directly inside it. Such a
// loop makes its own plan, so all that it costs the outer one is paid on entry.
type region struct {
	blocks    []int32
	frequency float32
}

func (a *Allocator) regions(ranks span) iter.Seq[region] {
	return func(yield func(region) bool) {
		for rank := ranks.first; rank < ranks.end; {
			b := a.order[rank]
			next := region{a.order[rank : rank+1], a.f.Blocks[b].Frequency}
			if rank > ranks.first && a.isHeader(b) {
				inner := &a.loops[a.f.Blocks[b].Loop]
				next = region{part(a.order, inner.ranks), inner.entries}
			}
			if !yield(next) {
				return
			}
			rank += int32(len(next.blocks))
		}
	}
}

// summarize merges what is known about a region's blocks, the cold ones aside.
func (a *Allocator) summarize(r region) *blockInfo {
	if len(r.blocks) == 1 {
		return &a.blocks[r.blocks[0]]
	}
	merged := &a.merged
	*merged = blockInfo{}
	for _, b := range r.blocks {
		if info := &a.blocks[b]; a.f.Blocks[b].Frequency > r.frequency*coldRatio {
			merged.contested |= info.contested
			merged.hasCall = merged.hasCall || info.hasCall
			for class := range maxClasses {
				merged.pressure[class] = max(merged.pressure[class], info.pressure[class])
				merged.callPressure[class] = max(merged.callPressure[class], info.callPressure[class])
			}
		}
	}
	return merged
}

func (a *Allocator) surveyLoop(survey *loopSurvey, ranks span) {
	survey.frequency = a.frequency
	atHeader, _ := a.liveCounts(a.block)
	crossing := atHeader
	for _, phi := range a.f.Blocks[a.block].Phis {
		if val := &a.values[phi.Def]; !val.unused() {
			atHeader[val.class]++
			if _, most := a.phiCrossing(phi, ranks); most > 0 {
				crossing[val.class]++
			}
		}
	}
	for r := range a.regions(ranks) {
		info, frequency := a.summarize(r), r.frequency
		if frequency > a.frequency*coldRatio {
			survey.contested |= info.contested
		}
		if info.hasCall {
			survey.calls += frequency
		}
		for class, regs := range a.classRegs[:len(a.machine.Classes)] {
			room := int32(regs.count()) - max(0, info.pressure[class]-atHeader[class])
			survey.shortage[class][max(0, room)] += frequency
			if info.hasCall {
				room = int32((regs & a.machine.CalleeSaved).count()) - max(0, info.callPressure[class]-crossing[class])
				survey.callShortage[class][max(0, room)] += frequency
			}
		}
	}
	survey.calls = min(survey.calls, a.frequency)
	for class, regs := range a.machine.Classes {
		var short, shortAtCalls float32
		for k := range len(regs) {
			short += survey.shortage[class][k]
			shortAtCalls += survey.callShortage[class][k]
			survey.shortage[class][k] = min(short, a.frequency)
			survey.callShortage[class][k] = min(shortAtCalls, a.frequency)
		}
	}
}

// phiCrossing returns how often calls are crossed by a header phi or by the
// values that replace it: the lesser and the greater of the two.
func (a *Allocator) phiCrossing(phi Phi, ranks span) (least, most float32) {
	own, next := a.values[phi.Def].crossing, float32(0)
	for index, pred := range a.f.Blocks[a.block].Preds {
		if input := phi.Inputs[index]; input != NoVirt && a.blocks[pred].rank >= ranks.first {
			next = max(next, a.values[input].crossing)
		}
	}
	return min(own, next), max(own, next)
}

// weighLoopUses counts for each candidate the loads and stores that the
// loop would run if it lived in memory. It adds the values that are not in a
// register yet, constants among them.
func (a *Allocator) weighLoopUses(ranks span) {
	header := &a.f.Blocks[a.block]
	for r := range a.regions(ranks) {
		for _, b := range r.blocks {
			for _, e := range part(a.exposures, a.blocks[b].exposures) {
				val := &a.values[e.virt]
				if val.block >= 0 && a.blocks[val.block].rank >= ranks.first && (!val.phi || val.block != a.block) {
					continue
				}
				c := a.candidateFor(e.virt)
				if c.lastRegion != r.blocks[0] {
					c.lastRegion, c.limit = r.blocks[0], c.accesses+r.frequency
				}
				c.accesses = min(c.accesses+e.weight*a.f.Blocks[b].Frequency, c.limit)
			}
		}
	}
	for _, phi := range header.Phis {
		val := &a.values[phi.Def]
		if val.unused() {
			continue
		}
		c := a.candidateFor(phi.Def)
		c.accesses += min(val.localWeight, plainUseWeight) * a.frequency
		for index, pred := range header.Preds {
			if a.blocks[pred].rank >= ranks.first && phi.Inputs[index] != phi.Def {
				c.accesses += a.f.Blocks[pred].Frequency
			}
		}
		c.leastCrossing, c.mostCrossing = a.phiCrossing(phi, ranks)
		c.tiesUp = !a.restsMostly(phi, ranks)
	}
}

// restsMostly reports whether a header phi dies so early, and is replaced so late,
// that its register serves other values for most of an iteration.
func (a *Allocator) restsMostly(phi Phi, ranks span) bool {
	val, last := &a.values[phi.Def], a.order[ranks.end-1]
	if val.global >= 0 {
		return false
	}
	length := a.position(last, a.f.Blocks[last].End) - a.blocks[a.block].position
	for index, pred := range a.f.Blocks[a.block].Preds {
		if input := phi.Inputs[index]; input != NoVirt && a.blocks[pred].rank >= ranks.first {
			next := &a.values[input]
			if next.block >= 0 && 2*(a.position(next.block, next.definedAt)-a.position(a.block, val.lastLocalUse)) < length {
				return false
			}
		}
	}
	return true
}

// loopGain counts the memory accesses that a register saves a candidate. Having
// one on entry spares it a reload after the loop, and lacking one costs a load.
func (a *Allocator) loopGain(c *candidate) float32 {
	return c.accesses + c.held + c.unstored/2 - (a.arriving - c.held)
}

// admitCandidates keeps, heaviest first, the candidates that save more in a
// register than the evictions that they cause would cost.
func (a *Allocator) admitCandidates(survey *loopSurvey) {
	var taken, sheltered [maxClasses]int
	admitted := a.candidates[:0]
	for _, c := range a.candidates {
		val := &a.values[c.virt]
		class := val.class
		if taken[class] == len(a.machine.Classes[class]) {
			continue
		}
		gain, shortage := a.loopGain(&c), survey.shortage[class][taken[class]]
		if c.tiesUp {
			shortage *= 2 // evicting it takes a store as well
		}
		if gain <= shortage || shortage > a.arriving && c.accesses <= shortage {
			continue
		}

		reloads, shelterGain := survey.calls, min(gain, survey.calls)
		if val.block == a.block {
			reloads, shelterGain = min(c.leastCrossing, survey.calls), 2*min(c.mostCrossing, survey.calls)
		} else if val.remat {
			shelterGain *= rematPrice
		}
		shelters := a.classRegs[class] & a.machine.CalleeSaved
		price := 2 * survey.callShortage[class][sheltered[class]]
		if sheltered[class] >= (shelters & a.result.Used).count() {
			price += freshSaveCrossing
		}
		if c.sheltered = sheltered[class] < shelters.count() && shelterGain > price; c.sheltered {
			sheltered[class]++
		} else if reloads > 0 && min(gain, survey.frequency) <= reloads {
			continue
		}
		taken[class]++
		admitted = append(admitted, c)
	}
	a.candidates = admitted
}

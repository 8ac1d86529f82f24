package regalloc

import "github.com/whet-compiler/whet/internal/reuse"

const (
	// maxHazardsSeen bounds how many hazards one live range in a block looks at.
	maxHazardsSeen = 8
	// maxValuesWarned bounds the values that learn of the hazards of a block that
	// they only pass through. With more, nearly all of them are in memory.
	maxValuesWarned = 256
)

// hazard is an instruction that wants particular registers for itself.
type hazard struct {
	regs  RegSet // empty for a call
	calls int32  // how many of the block's hazards so far are calls
}

type preferenceScan struct {
	// nextUses gives, for each operand, its value's next use after the instruction.
	nextUses []int32
	hazards  []hazard // of the scanned block, last first, after an empty one
	live     [maxClasses]int32
}

// collectPreferences walks the code backwards to learn what lies ahead of each
// value: its next uses, the register it should end up in, and the calls and
// clobbers that it must survive. It also measures each block's pressure.
func (a *Allocator) collectPreferences() {
	a.nextUses = reuse.Resized(a.nextUses, len(a.f.Operands))
	for rank := len(a.order) - 1; rank >= 0; rank-- {
		b := a.order[rank]
		block := &a.f.Blocks[b]
		a.hazards = append(a.hazards[:0], hazard{})
		_, a.live = a.liveCounts(b)
		a.scanPhiInputs(b)
		a.blocks[b].pressure = a.live
		for i := block.End - 1; i >= block.First; i-- {
			a.scanInstr(b, i)
		}
		if len(a.hazards) > 1 {
			a.closeRangesAtEntry(b)
		}
	}
}

// scanned returns a value with nextUse valid for the scan of block b. Its
// scratch field is the last hazard that lies beyond its live range.
func (a *Allocator) scanned(v Virt, b int32) *value {
	val := &a.values[v]
	if val.scannedIn != b {
		val.scannedIn, val.nextUse, val.scratch = b, dead, 0
		if _, out := a.liveAt(val, b); out || val.remat {
			val.nextUse = beyondBlock
		}
	}
	return val
}

func (a *Allocator) scanPhiInputs(b int32) {
	block := &a.f.Blocks[b]
	phis, index := a.outgoingPhis(b)
	for _, phi := range phis {
		input := phi.Inputs[index]
		if input == NoVirt || a.values[input].remat {
			continue
		}
		val := a.scanned(input, b)
		if val.nextUse == dead {
			a.live[val.class]++
			if input != phi.Def {
				val.flowInto(phi.Def, block.Frequency)
			}
		}
		val.nextUse = block.End - 1
	}
}

func (v *value) flowInto(phi Virt, frequency float32) {
	if phi != NoVirt && frequency >= v.flowWeight {
		v.flowsTo, v.flowWeight = phi, frequency
	}
}

func (v *value) suggest(r Reg, frequency float32) {
	if r != NoReg && frequency >= v.hintWeight {
		v.hint, v.hintWeight = r, frequency
	}
}

func (a *Allocator) scanInstr(b, i int32) {
	instr, info, frequency := &a.f.Instrs[i], &a.blocks[b], a.f.Blocks[b].Frequency
	operands, nextUses := a.f.operands(i), a.nextUses[instr.First:instr.End]
	var fixed RegSet
	var early [maxClasses]int32
	for k := range operands {
		op := &operands[k]
		val := a.scanned(op.Virt, b)
		nextUses[k] = val.nextUse
		if op.Allowed.single() {
			fixed |= op.Allowed
		}
		if op.Role == Use || val.remat {
			continue
		}
		if val.nextUse != dead {
			a.closeRange(val, frequency)
			a.live[val.class]--
		}
		if op.Role == EarlyDef && op.Tie == 0 {
			early[val.class]++
		}
		a.inheritFromDef(instr, operands, k, b)
	}
	if instr.Call {
		fixed = 0
	}
	a.noteHazard(instr, fixed, info)

	for k := range operands {
		op := &operands[k]
		if op.Role != Use {
			continue
		}
		val := &a.values[op.Virt]
		if val.nextUse == dead {
			val.scratch = int32(len(a.hazards) - 1)
			a.live[val.class]++
		}
		val.nextUse = i
		if op.Allowed.single() {
			val.suggest(op.Allowed.lowest(), frequency)
		} else if val.avoid |= fixed; op.Allowed != 0 {
			val.avoid |= ^op.Allowed
		}
		info.pressure[val.class] = max(info.pressure[val.class], a.live[val.class]+early[val.class])
	}
}

func (a *Allocator) noteHazard(instr *Instr, fixed RegSet, info *blockInfo) {
	calls := a.hazards[len(a.hazards)-1].calls
	if instr.Call {
		a.hazards = append(a.hazards, hazard{calls: calls + 1})
		info.hasCall = true
		for class, count := range a.live {
			info.callPressure[class] = max(info.callPressure[class], count)
		}
	} else if regs := fixed | instr.Clobbers; regs != 0 {
		a.hazards = append(a.hazards, hazard{regs, calls})
		info.contested |= regs
	}
}

// inheritFromDef passes a definition's wishes to the dying uses whose register
// it may take over.
func (a *Allocator) inheritFromDef(instr *Instr, operands []Operand, k int, b int32) {
	var sources []Operand
	switch tie := int(operands[k].Tie); {
	case tie != 0 && instr.Commutes:
		sources = operands[tie-1 : tie+1]
	case tie != 0:
		sources = operands[tie-1 : tie]
	case instr.Copy && k == 0:
		sources = operands[1:2]
	}
	def, frequency := &a.values[operands[k].Virt], a.f.Blocks[b].Frequency
	for index := range sources {
		source := a.scanned(sources[index].Virt, b)
		if source.nextUse != dead || source.class != def.class {
			continue
		}
		source.flowInto(def.flowsTo, def.flowWeight)
		if allowed := operands[k].Allowed; allowed.single() {
			source.suggest(allowed.lowest(), frequency)
			continue
		}
		source.suggest(def.hint, def.hintWeight)
		if index == 0 {
			source.avoid |= def.avoid
			source.crossing += def.crossing
		}
	}
}

// closeRange charges a value with the hazards between the scan's position and
// the end of its range in the block.
func (a *Allocator) closeRange(val *value, frequency float32) {
	inside := a.hazards[val.scratch+1:]
	if len(inside) == 0 {
		return
	}
	val.crossing += frequency * float32(inside[len(inside)-1].calls-a.hazards[val.scratch].calls)
	for _, h := range inside[max(0, len(inside)-maxHazardsSeen):] {
		val.avoid |= h.regs
	}
}

func (a *Allocator) closeRangesAtEntry(b int32) {
	block, info := &a.f.Blocks[b], &a.blocks[b]
	for _, phi := range block.Phis {
		if val := a.scanned(phi.Def, b); val.nextUse != dead {
			a.closeRange(val, block.Frequency)
		}
	}
	for _, e := range part(a.exposures, info.exposures) {
		val := &a.values[e.virt]
		if _, out := a.liveAt(val, b); !out && !val.remat {
			a.closeRange(val, block.Frequency)
		}
	}
	crossing, warned := block.Frequency*float32(a.hazards[len(a.hazards)-1].calls), 0
	for _, word := range part(a.liveWords, info.live) {
		for val := range a.globalsIn(word.chunk, word.in&word.out) {
			val.crossing += crossing
			val.avoid |= info.contested
			warned++
		}
		if warned > maxValuesWarned {
			break
		}
	}
}

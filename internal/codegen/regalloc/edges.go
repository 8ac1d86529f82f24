package regalloc

import (
	"cmp"
	"slices"
)

// transfer carries a value along an edge into a join. NoReg stands for its slot.
type transfer struct {
	source, target Virt
	from, to       Reg
	stored         bool // the source's slot holds it as well
}

type edgeTables struct {
	transfers      []transfer
	definedSpills  []Edit
	allocatedEdits []Edit
}

// collectTransfers lists what each edge into a join must do.
func (a *Allocator) collectTransfers() {
	a.transfers = a.transfers[:0]
	for b := range int32(len(a.blocks)) {
		succs := a.f.Blocks[b].Succs
		if len(succs) != 1 || len(a.f.Blocks[succs[0]].Preds) == 1 {
			continue
		}
		first := len(a.transfers)
		a.restore(a.blocks[b].exit)
		a.transferLiveValues(b, succs[0])
		phis, index := a.outgoingPhis(b)
		for _, phi := range phis {
			if def := &a.values[phi.Def]; phi.Inputs[index] != NoVirt && !def.unused() {
				a.addTransfer(phi.Inputs[index], phi.Def, def.firstReg)
			}
		}
		if !slices.ContainsFunc(a.transfers[first:], func(t transfer) bool { return t.from != t.to || t.to == NoReg }) {
			a.transfers = a.transfers[:first]
		}
		a.blocks[b].transfers = spanFrom(a.transfers, first)
	}
}

func (a *Allocator) transferLiveValues(pred, join int32) {
	unstored := a.occupied &^ a.stored
	for _, r := range part(a.residents, a.blocks[join].entry) {
		if val := &a.values[r.virt]; val.block != join {
			a.addTransfer(r.virt, r.virt, r.reg)
			if !r.stored {
				unstored &^= only(val.reg)
			}
		}
	}
	for r := range unstored.all {
		if v := a.holder[r]; a.liveIn(&a.values[v], join) {
			a.chargeSpill(v, a.f.Blocks[pred].Frequency)
			a.addTransfer(v, v, NoReg)
		}
	}
}

func (a *Allocator) addTransfer(source, target Virt, to Reg) {
	from := a.values[source].reg
	a.transfers = append(a.transfers, transfer{source, target, from, to, from == NoReg || a.stored.has(from)})
}

// placeSpills decides for each value between the stores at its evictions and
// one store after its definition, and lists the latter in program order.
func (a *Allocator) placeSpills() {
	a.definedSpills = a.definedSpills[:0]
	for _, v := range a.spilled {
		val := &a.values[v]
		if val.firstReg != NoReg && val.spillCost >= a.f.Blocks[val.block].Frequency {
			val.spilledAtOnce = true
			a.definedSpills = append(a.definedSpills,
				Edit{Before: val.definedAt + 1, Kind: Spill, To: NoReg, From: val.firstReg, Virt: v, Slot: ownSlot})
		}
	}
	slices.SortFunc(a.definedSpills, func(x, y Edit) int {
		return cmp.Or(cmp.Compare(x.Before, y.Before), cmp.Compare(x.Virt, y.Virt))
	})
}

// writeEdits merges the stores after definitions, the edits of the walk and
// the moves on edges into the result.
func (a *Allocator) writeEdits() {
	a.placeSpills()
	a.allocatedEdits, a.edits = a.edits, a.result.Edits
	a.prepareMover(len(a.slotSizes))
	spills := a.definedSpills
	flushSpills := func(before int32) {
		for ; len(spills) > 0 && spills[0].Before <= before; spills = spills[1:] {
			a.edits = append(a.edits, spills[0])
		}
	}
	for b := range a.blocks {
		for _, edit := range part(a.allocatedEdits, a.blocks[b].edits) {
			flushSpills(edit.Before)
			if edit.Kind != Spill || edit.Slot != ownSlot || !a.values[edit.Virt].spilledAtOnce {
				a.edits = append(a.edits, edit)
			}
		}
		terminator := a.f.Blocks[b].End - 1
		flushSpills(terminator)
		if transfers := part(a.transfers, a.blocks[b].transfers); len(transfers) > 0 {
			for _, t := range transfers {
				a.addEdgeMove(t)
			}
			a.emitMoves(terminator, 0)
		}
	}
	a.result.Edits, a.edits = a.edits, a.allocatedEdits
	a.layOutSlots()
}

func (a *Allocator) addEdgeMove(t transfer) {
	source := &a.values[t.source]
	m := move{to: location(t.to), from: location(t.from), virt: t.source, storedAs: t.target}
	if t.to == NoReg {
		slot := a.values[t.target].slot
		if slot == source.slot && (t.stored || source.spilledAtOnce) {
			return
		}
		m.to = slotLocation(slot)
	}
	if t.from == NoReg {
		if m.from = slotLocation(source.slot); source.slot < 0 {
			m.from = nowhere
		}
	}
	a.addMove(m)
}

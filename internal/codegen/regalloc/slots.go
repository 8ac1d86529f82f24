package regalloc

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/reuse"
)

// maxInterferenceTests bounds the work of merging two slot groups.
const maxInterferenceTests = 1024

// slotGroup is a set of values that share a slot. There is one for each entry
// of spilled, whose index the value's scratch field holds.
type slotGroup struct {
	leader, next int32 // the group it has joined; the next member, or -1
	members      int32
	start, end   int32 // positions that enclose the members' live ranges
}

// slotAffinity is a phi input that needs no copy if it shares the phi's slot.
type slotAffinity struct {
	phi, input Virt
	frequency  float32
}

type slotTables struct {
	groups       []slotGroup
	affinities   []slotAffinity
	starts, ends []int32
	unseen       []uint64
	freeSlots    [8][]int32 // by the logarithm of their size
	slotSizes    []int32
	slotOffsets  []int32
}

// assignSlots numbers the slots of the spilled values.
func (a *Allocator) assignSlots() {
	a.slotSizes = reuse.Zeroed(a.slotSizes, int(firstValueSlot))
	if a.f.ReturnsTwice {
		for _, v := range a.spilled {
			a.values[v].slot = a.newSlot(v)
		}
	} else if len(a.spilled) > 0 {
		a.measureSpilledRanges()
		a.mergePhiSlots()
		a.packGroups()
	}
}

func (a *Allocator) newSlot(v Virt) int32 {
	a.slotSizes = append(a.slotSizes, int32(a.f.Virts[v].Size))
	return int32(len(a.slotSizes) - 1)
}

func (a *Allocator) measureSpilledRanges() {
	a.groups = reuse.Resized(a.groups, len(a.spilled))
	a.unseen = reuse.Zeroed(a.unseen, len(a.classMasks))
	for index, v := range a.spilled {
		val := &a.values[v]
		val.scratch = int32(index)
		group := slotGroup{leader: int32(index), next: -1, members: 1, start: a.position(val.block, val.definedAt)}
		if val.global < 0 {
			group.end = a.position(val.block, val.lastLocalUse)
		} else {
			a.unseen[val.global/64] |= 1 << (val.global % 64)
		}
		a.groups[index] = group
	}
	for _, b := range slices.Backward(a.order) {
		for _, word := range part(a.liveWords, a.blocks[b].live) {
			for val := range a.globalsIn(word.chunk, word.in&a.unseen[word.chunk]) {
				a.groups[val.scratch].end = a.position(b, a.f.Blocks[b].End)
			}
			a.unseen[word.chunk] &^= word.in
		}
	}
}

// mergePhiSlots lets phis in memory share the slots of their inputs, most
// frequent edge first.
func (a *Allocator) mergePhiSlots() {
	a.affinities = a.affinities[:0]
	for b := range a.blocks {
		for _, t := range part(a.transfers, a.blocks[b].transfers) {
			if t.to == NoReg && t.source != t.target && a.values[t.source].needsSlot && a.f.Virts[t.source].Size == a.f.Virts[t.target].Size {
				a.affinities = append(a.affinities, slotAffinity{t.target, t.source, a.f.Blocks[b].Frequency})
			}
		}
	}
	slices.SortStableFunc(a.affinities, func(x, y slotAffinity) int { return cmp.Compare(y.frequency, x.frequency) })
	for _, affinity := range a.affinities {
		large, small := a.groups[a.values[affinity.phi].scratch].leader, a.groups[a.values[affinity.input].scratch].leader
		if a.groups[large].members < a.groups[small].members {
			large, small = small, large
		}
		if large != small && !a.groupsInterfere(large, small) {
			a.mergeGroups(large, small)
		}
	}
}

func (a *Allocator) groupsInterfere(first, second int32) bool {
	x, y := &a.groups[first], &a.groups[second]
	if x.end <= y.start || y.end <= x.start {
		return false
	}
	if int(x.members)*int(y.members) > maxInterferenceTests {
		return true
	}
	for i := first; i >= 0; i = a.groups[i].next {
		for j := second; j >= 0; j = a.groups[j].next {
			if v, w := &a.values[a.spilled[i]], &a.values[a.spilled[j]]; a.liveAtDefinition(v, w) || a.liveAtDefinition(w, v) {
				return true
			}
		}
	}
	return false
}

// liveAtDefinition reports whether val is live just after other is defined. In
// SSA form, two values interfere only if that holds one way or the other.
func (a *Allocator) liveAtDefinition(val, other *value) bool {
	in, out := a.liveAt(val, other.block)
	if !in && (val.block != other.block || val.definedAt > other.definedAt) {
		return false
	}
	return out || a.lastUseIn(val, other.block) > other.definedAt
}

func (a *Allocator) mergeGroups(into, from int32) {
	last := from
	for member := from; member >= 0; member = a.groups[member].next {
		a.groups[member].leader, last = into, member
	}
	group, merged := &a.groups[into], a.groups[from]
	a.groups[last].next, group.next = group.next, from
	group.members += merged.members
	group.start, group.end = min(group.start, merged.start), max(group.end, merged.end)
}

// packGroups gives groups of one size whose ranges are apart the same slot.
func (a *Allocator) packGroups() {
	a.starts = a.starts[:0]
	for index, group := range a.groups {
		if group.leader == int32(index) {
			a.starts = append(a.starts, int32(index))
		}
	}
	a.ends = append(a.ends[:0], a.starts...)
	slices.SortFunc(a.starts, func(x, y int32) int { return cmp.Compare(a.groups[x].start, a.groups[y].start) })
	slices.SortFunc(a.ends, func(x, y int32) int { return cmp.Compare(a.groups[x].end, a.groups[y].end) })
	for size := range a.freeSlots {
		a.freeSlots[size] = a.freeSlots[size][:0]
	}
	freeList := func(v Virt) *[]int32 { return &a.freeSlots[bits.TrailingZeros8(a.f.Virts[v].Size)] }

	ends := a.ends
	for _, leader := range a.starts {
		for ; a.groups[ends[0]].end < a.groups[leader].start; ends = ends[1:] {
			v := a.spilled[ends[0]]
			*freeList(v) = append(*freeList(v), a.values[v].slot)
		}
		var slot int32
		if free := freeList(a.spilled[leader]); len(*free) > 0 {
			slot, *free = (*free)[len(*free)-1], (*free)[:len(*free)-1]
		} else {
			slot = a.newSlot(a.spilled[leader])
		}
		for member := leader; member >= 0; member = a.groups[member].next {
			a.values[a.spilled[member]].slot = slot
		}
	}
}

// layOutSlots turns slot numbers into offsets. Small slots come first, where
// offsets are short.
func (a *Allocator) layOutSlots() {
	result := &a.result
	copy(a.slotSizes, a.emergencySize[:])
	a.slotOffsets = reuse.Resized(a.slotOffsets, len(a.slotSizes))
	result.SpillAlign = 1
	for size := int32(1); size <= 128; size *= 2 {
		for slot, slotSize := range a.slotSizes {
			if slotSize == size {
				a.slotOffsets[slot] = (result.SpillSize + size - 1) &^ (size - 1)
				result.SpillSize, result.SpillAlign = a.slotOffsets[slot]+size, size
			}
		}
	}
	result.Slots = reuse.Resized(result.Slots, len(a.values))
	for v := range result.Slots {
		result.Slots[v] = -1
	}
	for _, v := range a.spilled {
		result.Slots[v] = a.slotOffsets[a.values[v].slot]
	}
	for k := range result.Edits {
		switch edit := &result.Edits[k]; {
		case edit.Kind != Spill && edit.Kind != Reload:
		case edit.Slot == ownSlot:
			edit.Slot = result.Slots[edit.Virt]
		default:
			edit.Slot = a.slotOffsets[edit.Slot]
		}
	}
}

package regalloc

import "github.com/whet-compiler/whet/internal/reuse"

// What a use gains when its value is in a register, as a fraction of a reload.
const (
	plainUseWeight  = 1
	memoryUseWeight = 0.4 // the load folds into the instruction
	copyUseWeight   = 0.3 // an argument or phi input: the load may replace a move
)

// exposure sums up a block's uses of a value that it does not define.
type exposure struct {
	virt        Virt
	first, last int32
	weight      float32 // at most one reload, which serves the whole block
}

// foreignUse is an exposure seen from its value.
type foreignUse struct {
	rank     int32
	exposure int32
	// before is the weight, times frequency, of the value's earlier entries.
	before float64
}

type useTables struct {
	exposures   []exposure
	globals     []Virt
	foreignUses []foreignUse
	useSpans    []span // of foreignUses, by global; a closing entry follows each
}

// collectUses finds every definition, and the uses that lie in another block.
// A phi input counts as a use by the predecessor's terminator.
func (a *Allocator) collectUses() {
	a.exposures, a.globals, a.useSpans = a.exposures[:0], a.globals[:0], a.useSpans[:0]
	for _, b := range a.order {
		block, first := &a.f.Blocks[b], len(a.exposures)
		a.blocks[b].exposures.first = int32(first)
		for _, phi := range block.Phis {
			def := &a.values[phi.Def]
			def.block, def.definedAt, def.phi = b, block.First-1, true
		}
		for i := block.First; i < block.End; i++ {
			operands := a.f.operands(i)
			for k := range operands {
				op := &operands[k]
				if val := &a.values[op.Virt]; op.Role == Use {
					a.noteUse(b, i, op.Virt, useWeight(op, val))
				} else if !val.remat {
					val.block, val.definedAt = b, i
				}
			}
		}
		phis, index := a.outgoingPhis(b)
		for _, phi := range phis {
			if input := phi.Inputs[index]; input != NoVirt && !a.values[input].remat {
				a.noteUse(b, block.End-1, input, copyUseWeight)
			}
		}
		a.blocks[b].exposures = spanFrom(a.exposures, first)
	}
	a.indexForeignUses()
}

func useWeight(op *Operand, val *value) float32 {
	switch {
	case op.Allowed.single() && val.remat:
		return 0
	case op.Allowed.single():
		return copyUseWeight
	case op.MemoryOK:
		return memoryUseWeight
	}
	return plainUseWeight
}

func (a *Allocator) noteUse(b, i int32, v Virt, weight float32) {
	val := &a.values[v]
	if val.block == b {
		if val.lastLocalUse < 0 {
			val.firstLocalUse = i
		}
		val.lastLocalUse = i
		val.localWeight += weight
		return
	}
	if known := val.scratch; known >= a.blocks[b].exposures.first && int(known) < len(a.exposures) && a.exposures[known].virt == v {
		e := &a.exposures[known]
		e.last, e.weight = i, min(e.weight+weight, plainUseWeight)
		return
	}
	val.scratch = int32(len(a.exposures))
	a.exposures = append(a.exposures, exposure{v, i, i, weight})
	if val.remat {
		return
	}
	if val.global < 0 {
		val.global = int32(len(a.globals))
		a.globals = append(a.globals, v)
		a.useSpans = append(a.useSpans, span{})
	}
	a.useSpans[val.global].end++
}

// indexForeignUses sorts the exposures by value, and within a value by rank.
func (a *Allocator) indexForeignUses() {
	total := int32(0)
	for g, counted := range a.useSpans {
		a.useSpans[g] = span{total, total}
		total += counted.end + 1
	}
	a.foreignUses = reuse.Zeroed(a.foreignUses, int(total))
	for rank, b := range a.order {
		frequency := a.f.Blocks[b].Frequency
		for index := a.blocks[b].exposures.first; index < a.blocks[b].exposures.end; index++ {
			e := &a.exposures[index]
			g := a.values[e.virt].global
			if g < 0 {
				continue
			}
			at := a.useSpans[g].end
			a.useSpans[g].end++
			use := &a.foreignUses[at]
			use.rank, use.exposure = int32(rank), index
			a.foreignUses[at+1].before = use.before + float64(e.weight*frequency)
		}
	}
}

// firstUseFrom returns the index in foreignUses of a global value's first entry
// with at least the given rank, or else of its closing entry.
func (a *Allocator) firstUseFrom(val *value, rank int32) int32 {
	low, high := a.useSpans[val.global].first, a.useSpans[val.global].end
	for low < high {
		if middle := (low + high) / 2; a.foreignUses[middle].rank < rank {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// lastUseIn returns the last instruction of block b that uses the value, or -1.
func (a *Allocator) lastUseIn(val *value, b int32) int32 {
	if val.block == b {
		return val.lastLocalUse
	}
	if val.global >= 0 {
		rank := a.blocks[b].rank
		if at := a.firstUseFrom(val, rank); at < a.useSpans[val.global].end && a.foreignUses[at].rank == rank {
			return a.exposures[a.foreignUses[at].exposure].last
		}
	}
	return -1
}

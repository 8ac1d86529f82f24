package regalloc

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/reuse"
)

// liveWord tells which of 64 consecutive global values are live at the two
// ends of a block. A block stores only its nonempty words, so the sets cost
// neither blocks times values nor one entry for each live value.
//
// A phi is not live into its block, nor its inputs out of the predecessors.
type liveWord struct {
	in, out      uint64
	chunk, block int32
}

type liveness struct {
	liveWords  []liveWord
	classMasks [][maxClasses]uint64 // by chunk

	unsorted []liveWord
	flows    []chunkFlow // by block; all zero between chunks
	reached  []int32
	pending  []uint64 // a bit for each block
}

type chunkFlow struct{ in, out, defined uint64 }

// computeLiveness solves liveness for 64 values at a time, visiting only the
// blocks in which one of them lives.
func (a *Allocator) computeLiveness() {
	chunks := (len(a.globals) + 63) / 64
	a.classMasks = reuse.Zeroed(a.classMasks, chunks)
	a.flows = reuse.Zeroed(a.flows, len(a.blocks))
	a.pending = reuse.Zeroed(a.pending, (len(a.blocks)+63)/64)
	a.unsorted = a.unsorted[:0]
	for chunk := range chunks {
		a.seedChunk(chunk)
		for a.sweepPending() {
		}
		if len(a.unsorted)+len(a.reached) > cap(a.unsorted) {
			// Append would grow a large table by small steps, copying it each time.
			a.unsorted = slices.Grow(a.unsorted, len(a.unsorted)+len(a.reached))
		}
		for _, b := range a.reached {
			a.unsorted = append(a.unsorted, liveWord{a.flows[b].in, a.flows[b].out, int32(chunk), b})
			a.blocks[b].live.end++
			a.flows[b] = chunkFlow{}
		}
	}

	total := int32(0)
	for b := range a.blocks {
		count := a.blocks[b].live.end
		a.blocks[b].live = span{total, total}
		total += count
	}
	a.liveWords = reuse.Resized(a.liveWords, int(total))
	for _, word := range a.unsorted {
		live := &a.blocks[word.block].live
		a.liveWords[live.end] = word
		live.end++
	}
}

func (a *Allocator) seedChunk(chunk int) {
	a.reached = a.reached[:0]
	for g := chunk * 64; g < min(chunk*64+64, len(a.globals)); g++ {
		val, bit := &a.values[a.globals[g]], uint64(1)<<(g%64)
		a.classMasks[chunk][val.class] |= bit
		if val.block >= 0 {
			a.reach(val.block).defined |= bit
		}
		for _, use := range part(a.foreignUses, a.useSpans[g]) {
			b := a.order[use.rank]
			a.reach(b).in |= bit
			a.pending[b/64] |= 1 << (b % 64)
		}
	}
}

func (a *Allocator) reach(b int32) *chunkFlow {
	if a.flows[b] == (chunkFlow{}) {
		a.reached = append(a.reached, b)
	}
	return &a.flows[b]
}

// sweepPending passes live-in sets to predecessors, last block first, and
// reports whether a back edge has left more to do.
func (a *Allocator) sweepPending() (again bool) {
	for index := len(a.pending) - 1; index >= 0; index-- {
		for a.pending[index] != 0 {
			bit := bits.Len64(a.pending[index]) - 1
			a.pending[index] &^= 1 << bit
			in := a.flows[index*64+bit].in
			for _, pred := range a.f.Blocks[index*64+bit].Preds {
				flow := a.reach(pred)
				flow.out |= in
				if added := in &^ flow.defined &^ flow.in; added != 0 {
					flow.in |= added
					a.pending[pred/64] |= 1 << (pred % 64)
					again = again || int(pred/64) > index
				}
			}
		}
	}
	return again
}

// liveAt reports whether a value is live into and out of block b.
func (a *Allocator) liveAt(val *value, b int32) (in, out bool) {
	if val.global < 0 {
		return false, false
	}
	chunk, bit := val.global>>6, uint64(1)<<(val.global&63)
	for low, high := a.blocks[b].live.first, a.blocks[b].live.end; low < high; {
		middle := (low + high) >> 1
		switch word := &a.liveWords[middle]; {
		case word.chunk == chunk:
			return word.in&bit != 0, word.out&bit != 0
		case word.chunk < chunk:
			low = middle + 1
		default:
			high = middle
		}
	}
	return false, false
}

// liveIn reports whether a value may keep its register into block b. A Remat
// value has no live range: it is kept through the loop that hoisted it.
func (a *Allocator) liveIn(val *value, b int32) bool {
	if val.remat {
		return a.blocks[b].rank < val.hoistedUntil
	}
	in, _ := a.liveAt(val, b)
	return in
}

// liveCounts counts the values of each class that are live into and out of block b.
func (a *Allocator) liveCounts(b int32) (in, out [maxClasses]int32) {
	for _, word := range part(a.liveWords, a.blocks[b].live) {
		for class := range a.machine.Classes {
			mask := a.classMasks[word.chunk][class]
			in[class] += int32(bits.OnesCount64(word.in & mask))
			out[class] += int32(bits.OnesCount64(word.out & mask))
		}
	}
	return in, out
}

// globalsIn iterates over the values whose bits are set in one word of a chunk.
func (a *Allocator) globalsIn(chunk int32, word uint64) func(func(*value) bool) {
	return func(yield func(*value) bool) {
		for ; word != 0 && yield(&a.values[a.globals[int(chunk)*64+bits.TrailingZeros64(word)]]); word &= word - 1 {
		}
	}
}

package regalloc

import "github.com/whet-compiler/whet/internal/reuse"

// loopInfo is what the allocator knows about a natural loop.
type loopInfo struct {
	ranks   span    // of its blocks, the header first
	size    int32   // in blocks, with those of its inner loops
	height  int32   // the levels of loops inside it
	entries float32 // how often it is entered
}

// orderBlocks refines the reverse postorder so that each loop is contiguous,
// which turns "is it used in this loop" into a comparison of ranks.
func (a *Allocator) orderBlocks() {
	f := a.f
	a.loops = reuse.Zeroed(a.loops, len(f.Loops))
	for b := range f.Blocks {
		if loop := f.Blocks[b].Loop; loop >= 0 {
			a.loops[loop].size++
		}
	}
	for loop := len(f.Loops) - 1; loop >= 0; loop-- {
		if parent := f.Loops[loop].Parent; parent >= 0 {
			a.loops[parent].size += a.loops[loop].size
			a.loops[parent].height = max(a.loops[parent].height, a.loops[loop].height+1)
		}
	}

	var outside span
	claim := func(loop, count int32) int32 {
		ranks := &outside
		if loop >= 0 {
			ranks = &a.loops[loop].ranks
		}
		ranks.end += count
		return ranks.end - count
	}
	a.order = reuse.Resized(a.order, len(f.Blocks))
	for b := range int32(len(f.Blocks)) {
		loop := f.Blocks[b].Loop
		if a.isHeader(b) {
			first := claim(f.Loops[loop].Parent, a.loops[loop].size)
			a.loops[loop].ranks = span{first, first}
		}
		a.blocks[b].rank = claim(loop, 1)
		a.order[a.blocks[b].rank] = b
		for index, pred := range f.Blocks[b].Preds {
			a.blocks[pred].predIndex = int32(index)
		}
	}

	position := int32(0)
	for _, b := range a.order {
		a.blocks[b].position = position
		position += f.Blocks[b].End - f.Blocks[b].First
		for _, succ := range f.Blocks[b].Succs {
			if a.isHeader(succ) && a.blocks[succ].rank > a.blocks[b].rank {
				a.loops[f.Blocks[succ].Loop].entries += f.Blocks[b].Frequency
			}
		}
	}
}

func (a *Allocator) isHeader(b int32) bool {
	loop := a.f.Blocks[b].Loop
	return loop >= 0 && a.f.Loops[loop].Header == b
}

// position places instruction i of block b in the allocator's order.
func (a *Allocator) position(b, i int32) int32 {
	return a.blocks[b].position + i - a.f.Blocks[b].First
}

// outgoingPhis returns the phis that block b feeds, and its index in their inputs.
func (a *Allocator) outgoingPhis(b int32) ([]Phi, int32) {
	if succs := a.f.Blocks[b].Succs; len(succs) == 1 {
		return a.f.Blocks[succs[0]].Phis, a.blocks[b].predIndex
	}
	return nil, 0
}

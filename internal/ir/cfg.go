package ir

import "slices"

// AddSucc appends an edge. The caller appends an argument to each phi of to.
func (b *Block) AddSucc(to *Block) {
	b.Succs = append(b.Succs, Edge{})
	b.connect(len(b.Succs)-1, to)
}

func (b *Block) connect(i int, to *Block) {
	b.Succs[i] = Edge{to, len(to.Preds)}
	to.Preds = append(to.Preds, Edge{b, i})
	b.Func.shape++
}

// disconnect removes the far end of edge i and its phi arguments. The last
// predecessor takes its place.
func (b *Block) disconnect(i int) {
	to, index := b.Succ(i), b.Succs[i].Index
	last := len(to.Preds) - 1
	moved := to.Preds[last]
	to.Preds[index] = moved
	moved.Block.Succs[moved.Index].Index = index
	to.Preds = to.Preds[:last]
	for phi := range to.Phis() {
		phi.SetArg(index, phi.Arg(last))
		phi.TruncateArgs(last)
	}
	b.Func.shape++
}

// setSucc stores an edge whose far end exists as successor i.
func (b *Block) setSucc(i int, e Edge) {
	b.Succs[i] = e
	e.Block.Preds[e.Index] = Edge{b, i}
	b.Func.shape++
}

// Redirect points edge i at another block, as its last predecessor. The old
// phi arguments go; the caller appends one to each phi of to.
func (b *Block) Redirect(i int, to *Block) {
	b.disconnect(i)
	b.connect(i, to)
}

// ClearTerminator removes the terminator and its edges.
func (b *Block) ClearTerminator() {
	for i := range b.Succs {
		b.disconnect(i)
	}
	b.Succs = b.Succs[:0]
	if b.last != nil && b.last.Op.IsTerminator() {
		b.last.Remove()
	}
}

// JumpToSucc turns the terminator into a jump along edge keep.
func (b *Block) JumpToSucc(keep int) {
	for i := range b.Succs {
		if i != keep {
			b.disconnect(i)
		}
	}
	b.setSucc(0, b.Succs[keep])
	b.Succs = b.Succs[:1]
	b.last.Reset(OpJump)
	b.last.Type = Void
}

// SwapSuccs exchanges a branch's successors. The caller negates its condition.
func (b *Block) SwapSuccs() {
	first, second := b.Succs[0], b.Succs[1]
	b.setSucc(0, second)
	b.setSucc(1, first)
	b.last.Aux = -b.last.Aux
}

// AddCase adds a case to b's switch, as AddSucc does an edge.
func (b *Block) AddCase(value int64, to *Block) {
	b.last.detail = append(b.last.Cases(), SignExtend(value, b.last.Arg(0).Type.Bits()))
	b.AddSucc(to)
}

// RemoveCase removes case i of b's switch. The last case takes its place.
func (b *Block) RemoveCase(i int) {
	cases := b.last.Cases()
	last := len(cases) - 1
	b.disconnect(i + 1)
	if i != last {
		cases[i] = cases[last]
		b.setSucc(i+1, b.Succs[last+1])
	}
	b.last.detail, b.Succs = cases[:last], b.Succs[:last+1]
}

// SplitEdge puts a new block on edge i and returns it. Phi arguments keep
// their places, and an invoke's projections move into it.
func (b *Block) SplitEdge(i int) *Block {
	old := b.Succs[i]
	middle := b.Func.NewBlock()
	for v := old.Block.first; v != nil && v.Op.IsProjection(); v = old.Block.first {
		v.MoveToEnd(middle)
	}
	middle.insert(b.Func.NewValue(OpJump, Void), nil)
	middle.Succs = middle.Succs[:1]
	middle.setSucc(0, old)
	b.connect(i, middle)
	return middle
}

// SplitPreds gathers some predecessors, given by index, in a new block that
// jumps to b as its last predecessor, and returns that block.
func (b *Block) SplitPreds(indices []int) *Block {
	if len(b.Preds) == 1 {
		return b.Pred(0).SplitEdge(b.Preds[0].Index)
	}
	middle := b.Func.NewBlock()
	var merged []*Value
	for phi := range b.Phis() {
		input := phi.Arg(indices[0])
		if slices.ContainsFunc(indices, func(i int) bool { return phi.Arg(i) != input }) {
			input = middle.NewPhi(phi.Type)
			for _, i := range indices {
				input.AddArg(phi.Arg(i))
			}
		}
		merged = append(merged, input)
	}
	edges := make([]Edge, len(indices))
	for n, i := range indices {
		edges[n] = b.Preds[i]
	}
	for _, e := range edges {
		e.Block.Redirect(e.Index, middle)
	}
	AtEnd(middle).Jump(b)
	for phi := range b.Phis() {
		phi.AddArg(merged[0])
		merged = merged[1:]
	}
	return middle
}

// SplitBefore moves v, what follows it and b's outgoing edges to a new block,
// which it returns. The caller gives b a new terminator.
func (b *Block) SplitBefore(v *Value) *Block {
	tail := b.Func.NewBlock()
	tail.takeFrom(b, v)
	return tail
}

// RemoveSinglePhis deletes the phis of a block that has one predecessor.
func (b *Block) RemoveSinglePhis() {
	for phi := range b.Phis() {
		phi.ReplaceWith(phi.Arg(0))
	}
}

// MergeSucc appends the block that b jumps to, which has no other predecessor.
// That block is left empty for Func.RemoveUnreachable.
func (b *Block) MergeSucc() {
	next := b.Succ(0)
	next.RemoveSinglePhis()
	b.ClearTerminator()
	b.takeFrom(next, next.first)
}

// takeFrom moves from's instructions, starting at v, and its edges to the end of b.
func (b *Block) takeFrom(from *Block, v *Value) {
	for v != nil {
		next := v.next
		v.MoveToEnd(b)
		v = next
	}
	b.Succs = append(b.Succs[:0], from.Succs...)
	from.Succs = from.Succs[:0]
	for i, e := range b.Succs {
		b.setSucc(i, e)
	}
}

// RemoveUnreachable deletes the blocks that the entry does not reach, and
// reports whether there were any. It is the only way that blocks go.
func (f *Func) RemoveUnreachable() bool {
	// The constant capacities keep most functions' tables on the stack.
	reached := append(make([]bool, 0, 1024), make([]bool, f.NumBlocks())...)
	reached[f.Entry().ID] = true
	left := len(f.Blocks)
	for work := append(make([]*Block, 0, 64), f.Entry()); len(work) > 0; left-- {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		for _, e := range b.Succs {
			if !reached[e.Block.ID] {
				reached[e.Block.ID] = true
				work = append(work, e.Block)
			}
		}
	}
	if left == 0 {
		return false
	}
	for _, b := range f.Blocks {
		if !reached[b.ID] {
			b.ClearTerminator()
		}
	}
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *Block) bool {
		if reached[b.ID] {
			return false
		}
		for v := range b.Values() {
			v.Remove()
		}
		return true
	})
	f.shape++
	return true
}

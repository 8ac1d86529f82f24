package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/reuse"
)

// Loop is a natural loop: a header, and the blocks that it dominates and that lead back to it.
type Loop struct {
	Header   *ir.Block
	Parent   *Loop
	Children []*Loop
	// Blocks holds those of inner loops too. The header is first, each block
	// precedes its successors but for back edges, and inner loops are contiguous.
	Blocks []*ir.Block
	// Index is its place in LoopNest.Loops, and Depth is 1 for an outermost loop.
	Index, Depth int
	// Height is 0 for an innermost loop. Work that visits all of a loop's blocks
	// stays linear only if it skips loops above some height.
	Height int

	nest *LoopNest
	// above is some enclosing loop: a short cut while the nest is being found.
	above *Loop
	// Blocks is nest.Order[start:start+size].
	start, size int32
}

// LoopNest is a function's natural loops. A cycle with several entries is not one.
type LoopNest struct {
	// Loops lists each loop before those within it.
	Loops []*Loop
	// Order is a reverse postorder in which every loop is contiguous.
	Order []*ir.Block
	// Irreducible says that some cycle is not a natural loop.
	Irreducible bool

	innermost []*Loop
	place     []int32
	// arranged is the storage of Order, if there are loops.
	arranged []*ir.Block
}

// Loops returns f's loop nest.
func Loops(f *ir.Func) *LoopNest {
	c := cacheOf(f)
	if c.loops == nil {
		c.loops = c.buffers.nests.take()
		c.loops.compute(f, c.buffers)
	}
	return c.loops
}

func (n *LoopNest) compute(f *ir.Func, buffers *Buffers) {
	order := ReversePostorder(f)
	n.Loops, n.Order, n.Irreducible = n.Loops[:0], order, false
	n.innermost, n.place = reuse.Zeroed(n.innermost, f.NumBlocks()), reuse.Zeroed(n.place, f.NumBlocks())
	for i, b := range order {
		n.place[b.ID] = int32(i)
	}
	work := buffers.work
	for i, header := range slices.Backward(order) {
		for _, e := range header.Preds {
			switch {
			case n.place[e.Block.ID] < int32(i):
			case Dominators(f).Dominates(header, e.Block):
				work = append(work, e.Block)
			default:
				n.Irreducible = true
			}
		}
		if len(work) > 0 {
			work = n.discover(Dominators(f), header, work)
		}
	}
	if buffers.work = work; len(n.Loops) > 0 {
		n.arrange(order)
	}
}

// addLoop reuses a loop of the nest's earlier life, if there is one.
func (n *LoopNest) addLoop(header *ir.Block) *Loop {
	count := len(n.Loops)
	n.Loops = slices.Grow(n.Loops, 1)[:count+1]
	if n.Loops[count] == nil {
		n.Loops[count] = new(Loop)
	}
	loop := n.Loops[count]
	*loop = Loop{Header: header, Children: loop.Children[:0], nest: n, size: 1}
	return loop
}

// discover walks back from the latches in work. Inner loops are already known.
func (n *LoopNest) discover(dom *DomTree, header *ir.Block, work []*ir.Block) []*ir.Block {
	loop := n.addLoop(header)
	n.innermost[header.ID] = loop
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if inner := n.innermost[b.ID]; inner == nil {
			n.innermost[b.ID] = loop
			loop.size++
		} else {
			if inner = inner.outermostSoFar(); inner == loop {
				continue
			}
			inner.Parent, inner.above, loop.Height = loop, loop, max(loop.Height, inner.Height+1)
			loop.size += inner.size
			b = inner.Header
		}
		for _, e := range b.Preds {
			if dom.Contains(e.Block) {
				work = append(work, e.Block)
			}
		}
	}
	return work
}

func (l *Loop) outermostSoFar() *Loop {
	for ; l.above != nil; l = l.above {
		if l.above.above != nil {
			l.above = l.above.above
		}
	}
	return l
}

// arrange makes each loop contiguous in Order, and links the tree.
func (n *LoopNest) arrange(order []*ir.Block) {
	n.arranged = reuse.Resized(n.arranged, len(order))
	n.Order = n.arranged
	n.Loops = n.Loops[:0]
	var outside int32
	take := func(loop *Loop, count int32) int32 {
		if loop == nil {
			outside += count
			return outside - count
		}
		filled := int32(len(loop.Blocks))
		loop.Blocks = loop.Blocks[:filled+count]
		return loop.start + filled
	}
	for _, b := range order {
		loop := n.innermost[b.ID]
		if loop != nil && loop.Header == b {
			loop.start = take(loop.Parent, loop.size)
			loop.Blocks = n.Order[loop.start : loop.start : loop.start+loop.size]
			loop.Index, loop.Depth = len(n.Loops), 1
			n.Loops = append(n.Loops, loop)
			if parent := loop.Parent; parent != nil {
				loop.Depth += parent.Depth
				parent.Children = append(parent.Children, loop)
			}
		}
		n.place[b.ID] = take(loop, 1)
		n.Order[n.place[b.ID]] = b
	}
}

// Of returns the innermost loop that holds b, or nil.
func (n *LoopNest) Of(b *ir.Block) *Loop {
	if int(b.ID) >= len(n.innermost) {
		return nil
	}
	return n.innermost[b.ID]
}

// Depth returns how many loops hold b.
func (n *LoopNest) Depth(b *ir.Block) int {
	if loop := n.Of(b); loop != nil {
		return loop.Depth
	}
	return 0
}

// Place returns b's index in Order.
func (n *LoopNest) Place(b *ir.Block) int { return int(n.place[b.ID]) }

// IsHeader reports whether b heads a loop.
func (n *LoopNest) IsHeader(b *ir.Block) bool { return n.Of(b) != nil && n.Of(b).Header == b }

// Contains reports whether b is in the loop. Nil and blocks newer than the nest are not.
func (l *Loop) Contains(b *ir.Block) bool {
	return b != nil && l.nest.Of(b) != nil && uint32(l.nest.place[b.ID]-l.start) < uint32(l.size)
}

// IsInvariant reports whether v is defined outside the loop.
func (l *Loop) IsInvariant(v *ir.Value) bool { return !l.Contains(v.Block) }

// onlyEdge returns the index of the header's one edge from inside, or from outside, or -1.
func (l *Loop) onlyEdge(inside bool) int {
	found := -1
	for i, e := range l.Header.Preds {
		if l.Contains(e.Block) == inside {
			if found >= 0 {
				return -1
			}
			found = i
		}
	}
	return found
}

// EntryIndex returns which of the header's predecessors enters the loop, or -1 if several do.
func (l *Loop) EntryIndex() int { return l.onlyEdge(false) }

// LatchIndex returns which of the header's predecessors is the back edge, or -1 if several are.
func (l *Loop) LatchIndex() int { return l.onlyEdge(true) }

// Preheader returns the only block that enters the loop, if it goes nowhere else, or nil.
func (l *Loop) Preheader() *ir.Block {
	if i := l.EntryIndex(); i >= 0 && len(l.Header.Pred(i).Succs) == 1 {
		return l.Header.Pred(i)
	}
	return nil
}

// Latch returns the source of the only back edge, or nil.
func (l *Loop) Latch() *ir.Block {
	if i := l.LatchIndex(); i >= 0 {
		return l.Header.Pred(i)
	}
	return nil
}

// Exits returns the edges that leave the loop, as a block within it and an index into its Succs.
func (l *Loop) Exits() []ir.Edge {
	var exits []ir.Edge
	for _, b := range l.Blocks {
		for i, e := range b.Succs {
			if !l.Contains(e.Block) {
				exits = append(exits, ir.Edge{Block: b, Index: i})
			}
		}
	}
	return exits
}

// IsIncrement reports whether v is a sum that steps the phi that it feeds.
// Looking through it would keep the counter's old value alive beside the new.
func IsIncrement(v *ir.Value) bool {
	if v.Op != ir.OpAdd && v.Op != ir.OpPtrAdd {
		return false
	}
	phi := v.Arg(0)
	return phi.Op == ir.OpPhi && phi.NumArgs() == 2 && (phi.Arg(0) == v || phi.Arg(1) == v)
}

package ir

import "iter"

// BlockID numbers a function's blocks densely, for side tables.
type BlockID int32

// Block is a basic block: phis, other instructions, and one terminator.
type Block struct {
	ID BlockID
	// Hints are about the loop that this block heads. A pass that gives a loop
	// another header moves them.
	Hints LoopHints
	Func  *Func
	// Name is the user's name for it, if any.
	Name string
	// Preds and Succs change only through Block's methods. Two blocks may be
	// joined by several edges, each with its own phi arguments.
	Preds, Succs []Edge

	first, last *Value
	// Most blocks have few edges, which then need no allocation.
	predStore, succStore [2]Edge
}

// Edge is one end of a control-flow edge.
type Edge struct {
	// Block is at the other end.
	Block *Block
	// Index is this edge's place in that block's opposite list, and so, in
	// Succs, the index of its phi arguments.
	Index int
}

// SameDestination reports whether two of Succs lead to one block with the same phi arguments.
func (e Edge) SameDestination(other Edge) bool {
	if e.Block != other.Block {
		return false
	}
	for phi := range e.Block.Phis() {
		if phi.Arg(e.Index) != phi.Arg(other.Index) {
			return false
		}
	}
	return true
}

// RepeatPhiArgs gives the edge that was last added to e's block the phi arguments of e.
func (e Edge) RepeatPhiArgs() {
	for phi := range e.Block.Phis() {
		phi.AddArg(phi.Arg(e.Index))
	}
}

// LoopHints record what the source, or an earlier pass, says about a loop.
type LoopHints uint8

// The hints.
const (
	// HintIndependent says that no iteration touches memory that another writes.
	HintIndependent LoopHints = 1 << iota
	// HintVectorize asks for vector code whatever its estimated cost.
	HintVectorize
	HintNoVectorize
	HintUnroll
	HintNoUnroll
	// HintFinite says that the loop ends, unless it has effects.
	HintFinite
	// HintLeftover says that the loop does only the few iterations that a copy of it leaves out.
	HintLeftover
)

// Pred returns predecessor i.
func (b *Block) Pred(i int) *Block { return b.Preds[i].Block }

// Succ returns successor i.
func (b *Block) Succ(i int) *Block { return b.Succs[i].Block }

// First returns the first instruction, or nil.
func (b *Block) First() *Value { return b.first }

// Last returns the last instruction: the terminator, once the block is whole.
func (b *Block) Last() *Value { return b.last }

// Body returns the first instruction after the phis and an invoke's
// projections, which is the earliest place to insert before.
func (b *Block) Body() *Value {
	v := b.first
	for v != nil && (v.Op == OpPhi || v.Op.IsProjection()) {
		v = v.next
	}
	return v
}

// Values yields the instructions in order. The loop may remove any of them and
// move the one that it was given; it does not see those inserted next to that one.
func (b *Block) Values() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for v := b.first; v != nil; {
			next := v.next
			if v.Op != OpInvalid && !yield(v) {
				return
			}
			v = next
		}
	}
}

// Backward is Values in reverse.
func (b *Block) Backward() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for v := b.last; v != nil; {
			prev := v.prev
			if v.Op != OpInvalid && !yield(v) {
				return
			}
			v = prev
		}
	}
}

// Phis is Values, stopping after the phis.
func (b *Block) Phis() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for v := range b.Values() {
			if v.Op != OpPhi || !yield(v) {
				return
			}
		}
	}
}

// HasPhis reports whether the block starts with a phi.
func (b *Block) HasPhis() bool { return b.first != nil && b.first.Op == OpPhi }

// NewPhi adds a phi that has no arguments yet.
func (b *Block) NewPhi(t Type) *Value {
	phi := b.Func.NewValue(OpPhi, t)
	phi.args = b.Func.newUses(max(2, len(b.Preds)))[:0]
	b.insert(phi, b.first)
	return phi
}

// insert puts v before next, or last if next is nil.
func (b *Block) insert(v, next *Value) {
	v.Block, v.next = b, next
	if next != nil {
		v.prev, next.prev = next.prev, v
	} else {
		v.prev, b.last = b.last, v
	}
	if v.prev != nil {
		v.prev.next = v
	} else {
		b.first = v
	}
}

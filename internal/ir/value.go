package ir

import (
	"iter"
	"math/bits"
)

// ValueID numbers a function's values densely, for side tables.
type ValueID int32

// Flags refine an operation.
type Flags uint16

// The flags. Those up to NonNeg make the result poison when they do not hold.
const (
	NSW      Flags = 1 << iota // no signed wrap
	NUW                        // no unsigned wrap
	Exact                      // a division or right shift loses no bits
	InBounds                   // a ptradd stays within its object
	Disjoint                   // an or's arguments share no bit, so it is also an add
	NonNeg                     // a zext's or uitofp's argument is not negative
	Volatile
	Reassoc  // the user allows this float operation to be regrouped
	Contract // the user allows this float operation to be fused
	MustTail // a call that must reuse the caller's frame

	// PoisonFlags must go when an operation's arguments may take new values.
	PoisonFlags = NSW | NUW | Exact | InBounds | Disjoint | NonNeg
)

// Ordering is the memory order of an atomic operation.
type Ordering uint8

// The orderings.
const (
	NotAtomic Ordering = iota
	Relaxed
	Acquire
	Release
	AcqRel
	SeqCst
)

// Likelihood is what the source says about a branch's condition.
type Likelihood = int64

// The likelihoods; 0 is unknown.
const (
	Likely   Likelihood = 1
	Unlikely Likelihood = -1
)

// Value is an instruction, a constant or a parameter.
type Value struct {
	ID    ValueID
	Type  Type
	Op    Op
	Order Ordering
	Flags Flags
	Pos   Pos
	// Aux is a number whose meaning depends on Op.
	Aux int64
	// Block is nil for constants, parameters and removed instructions.
	Block *Block

	prev, next *Value
	args       []Use
	firstUse   *Use
	numUses    int32
	alignLog   uint8
	// Settled says that the simplifier found nothing to do here. It is cleared
	// when an argument changes, or when at most one use is left.
	Settled bool
	// Tag is a memory access's type for alias analysis, or nil.
	Tag *AccessTag
	// detail is a *Symbol, *Call, string, []int32 or []int64, by Op.
	detail any
}

// Use is one argument slot of an instruction. It is valid until that
// instruction gains or loses an argument.
type Use struct {
	def, user  *Value
	prev, next *Use
	index      int32
}

// User returns the instruction that holds the slot.
func (u *Use) User() *Value { return u.user }

// Index returns which of the user's arguments this is.
func (u *Use) Index() int { return int(u.index) }

// Block returns where the value is needed: for a phi, the predecessor.
func (u *Use) Block() *Block {
	if u.user.Op == OpPhi {
		return u.user.Block.Pred(u.Index())
	}
	return u.user.Block
}

// Set puts another value in the slot.
func (u *Use) Set(def *Value) {
	u.unlink()
	u.link(def)
}

func (u *Use) link(def *Value) {
	u.def, u.prev, u.next = def, nil, def.firstUse
	if u.next != nil {
		u.next.prev = u
	}
	def.firstUse = u
	def.numUses++
	u.user.Settled = false
}

func (u *Use) unlink() {
	if u.prev != nil {
		u.prev.next = u.next
	} else {
		u.def.firstUse = u.next
	}
	if u.next != nil {
		u.next.prev = u.prev
	}
	if u.def.numUses--; u.def.numUses <= 1 {
		u.def.Settled = false
	}
	u.user.Settled = false
}

// NumArgs returns the number of arguments.
func (v *Value) NumArgs() int { return len(v.args) }

// Arg returns argument i.
func (v *Value) Arg(i int) *Value { return v.args[i].def }

// Args yields each argument with its index.
func (v *Value) Args() iter.Seq2[int, *Value] {
	return func(yield func(int, *Value) bool) {
		for i := range v.args {
			if !yield(i, v.args[i].def) {
				return
			}
		}
	}
}

// CopyArgs returns the arguments in a new slice.
func (v *Value) CopyArgs() []*Value {
	args := make([]*Value, len(v.args))
	for i := range args {
		args[i] = v.args[i].def
	}
	return args
}

// SetArg replaces argument i.
func (v *Value) SetArg(i int, arg *Value) { v.args[i].Set(arg) }

// SwapArgs exchanges arguments i and j.
func (v *Value) SwapArgs(i, j int) {
	a, b := v.Arg(i), v.Arg(j)
	v.SetArg(i, b)
	v.SetArg(j, a)
}

// AddArg appends an argument.
func (v *Value) AddArg(arg *Value) {
	n := len(v.args)
	if n == cap(v.args) {
		v.moveArgs(make([]Use, n, max(4, 2*n)))
	}
	v.args = v.args[:n+1]
	v.args[n] = Use{user: v, index: int32(n)}
	v.args[n].link(arg)
}

func (v *Value) moveArgs(to []Use) {
	for i := range v.args {
		v.args[i].unlink()
		to[i] = Use{user: v, index: int32(i)}
		to[i].link(v.args[i].def)
	}
	v.args = to
}

// TruncateArgs keeps the first n arguments.
func (v *Value) TruncateArgs(n int) {
	for i := n; i < len(v.args); i++ {
		v.args[i].unlink()
	}
	v.args = v.args[:n]
}

// Reset turns v into another operation of the same type, in place.
func (v *Value) Reset(op Op, args ...*Value) {
	v.TruncateArgs(0)
	v.Op, v.Aux, v.Flags, v.Order, v.alignLog, v.Tag, v.detail = op, 0, 0, NotAtomic, 0, nil, nil
	for _, arg := range args {
		v.AddArg(arg)
	}
}

// NumUses returns how many argument slots hold v.
func (v *Value) NumUses() int { return int(v.numUses) }

// OnlyUser returns the user of a value with exactly one use, else nil.
func (v *Value) OnlyUser() *Value {
	if v.numUses != 1 {
		return nil
	}
	return v.firstUse.user
}

// Uses yields the slots that hold v. The loop may change the slot that it was
// given, but no other use of v.
func (v *Value) Uses() iter.Seq[*Use] {
	return func(yield func(*Use) bool) {
		for u := v.firstUse; u != nil; {
			next := u.next
			if !yield(u) {
				return
			}
			u = next
		}
	}
}

// ReplaceUses makes every user of v use other.
func (v *Value) ReplaceUses(other *Value) {
	for v != other && v.firstUse != nil {
		v.firstUse.Set(other)
	}
}

// ReplaceWith makes every user of v use other, and removes v.
func (v *Value) ReplaceWith(other *Value) {
	v.ReplaceUses(other)
	v.Remove()
}

// Remove deletes an instruction. Its users, if any, must be deleted too.
// Block.ClearTerminator removes a terminator with its edges.
func (v *Value) Remove() {
	v.TruncateArgs(0)
	v.detach()
	v.Op = OpInvalid
}

// Next returns the following instruction in the block, or nil.
func (v *Value) Next() *Value { return v.next }

// Prev returns the preceding instruction in the block, or nil.
func (v *Value) Prev() *Value { return v.prev }

// MoveBefore places an instruction, new or already placed, before another.
func (v *Value) MoveBefore(next *Value) {
	v.detach()
	next.Block.insert(v, next)
}

// MoveToEnd places an instruction last in b, after any terminator.
func (v *Value) MoveToEnd(b *Block) {
	v.detach()
	b.insert(v, nil)
}

// detach keeps v's own links, so that a loop that stands on v can go on.
func (v *Value) detach() {
	b := v.Block
	if b == nil {
		return
	}
	if v.prev != nil {
		v.prev.next = v.next
	} else {
		b.first = v.next
	}
	if v.next != nil {
		v.next.prev = v.prev
	} else {
		b.last = v.prev
	}
	v.Block = nil
}

// Has reports whether v has all of the flags.
func (v *Value) Has(flags Flags) bool { return v.Flags&flags == flags }

// WithFlags adds flags and returns v.
func (v *Value) WithFlags(flags Flags) *Value {
	v.Flags |= flags
	return v
}

// Align returns the alignment in bytes of an allocation, or the one that an
// access may assume of all its addresses.
func (v *Value) Align() int64 { return 1 << v.alignLog }

// SetAlign sets the alignment to the largest power of two that divides n.
func (v *Value) SetAlign(n int64) { v.alignLog = uint8(bits.TrailingZeros64(uint64(max(n, 1)))) }

// Cond returns the condition of a comparison.
func (v *Value) Cond() Cond { return Cond(v.Aux) }

// SubOp returns the operation that OpReduce or OpAtomicRMW applies.
func (v *Value) SubOp() Op { return Op(v.Aux) }

// Symbol returns the symbol of OpAddr or OpThreadAddr.
func (v *Value) Symbol() *Symbol { return v.detail.(*Symbol) }

// ShuffleMask returns, for each lane of a shuffle, its index in the two
// arguments laid end to end, or -1 for any value. It must not be modified.
func (v *Value) ShuffleMask() []int32 { return v.detail.([]int32) }

// Cases returns a switch's distinct values, sign-extended like constants.
func (v *Value) Cases() []int64 { return v.detail.([]int64) }

// Call returns the description of a call. It may be shared: use SetCall to change it.
func (v *Value) Call() *Call { return v.detail.(*Call) }

// SetCall replaces the description of a call.
func (v *Value) SetCall(call *Call) { v.detail = call }

// DataType returns the type that an instruction computes or stores.
func (v *Value) DataType() Type {
	if v.Op == OpStore {
		return v.Arg(1).Type
	}
	return v.Type
}

// IsNot reports whether v inverts every bit of its first argument.
func (v *Value) IsNot() bool { return v.Op == OpXor && v.Arg(1).IsIntConst(-1) }

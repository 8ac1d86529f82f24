package analysis

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// PointerUses is a set of things that a function does with a pointer.
type PointerUses uint8

// The uses. Once a pointer is Captured, anything else may happen unseen.
const (
	ReadThrough PointerUses = 1 << iota
	WrittenThrough
	// Captured says that a copy may outlive the instruction that took it.
	Captured
	// Passed says that a call is given it, if only for the while.
	Passed
	Returned
	// Compared says that the address matters, as a number.
	Compared
	// Ordered says that an access is volatile or atomic.
	Ordered
)

// PointerWalker follows pointers to their uses. It may be reused.
type PointerWalker struct {
	// Derived holds the last walk's pointer, and what is computed from it.
	Derived []*ir.Value
	// Captures holds the instructions at which it found the pointer Captured.
	Captures []*ir.Value
	seen     ir.Table[ir.ValueID, struct{}]
}

// Walk returns the uses of a pointer and of those computed from it. It stops
// early when it has found one of those in enough.
func (w *PointerWalker) Walk(pointer *ir.Value, enough PointerUses) (uses PointerUses) {
	w.seen.Clear()
	w.Derived, w.Captures = append(w.Derived[:0], pointer), w.Captures[:0]
	w.seen.Set(pointer.ID, struct{}{})
	for i := 0; i < len(w.Derived); i++ {
		for use := range w.Derived[i].Uses() {
			user := use.User()
			if user.Op != ir.OpPtrAdd && user.Op != ir.OpPhi && user.Op != ir.OpSelect && user.Op != ir.OpSplat {
				these := ClassifyUse(use)
				if these&Captured != 0 {
					w.Captures = append(w.Captures, user)
				}
				if uses |= these; uses&enough != 0 {
					return uses
				}
			} else if !w.seen.Has(user.ID) {
				w.seen.Set(user.ID, struct{}{})
				w.Derived = append(w.Derived, user)
			}
		}
	}
	return uses
}

// ClassifyUse says what an instruction does with the pointer in one of its slots.
func ClassifyUse(use *ir.Use) (uses PointerUses) {
	user, isAddress := use.User(), use.Index() == 0
	switch user.Op {
	case ir.OpLoad, ir.OpMaskedLoad, ir.OpGather, ir.OpPrefetch:
		uses = ReadThrough
	case ir.OpStore, ir.OpMaskedStore, ir.OpScatter, ir.OpMemset, ir.OpVaStart:
		uses = WrittenThrough
	case ir.OpAtomicRMW, ir.OpCmpXchg:
		uses = ReadThrough | WrittenThrough
	case ir.OpMemcpy, ir.OpMemmove:
		if uses = WrittenThrough; !isAddress {
			uses, isAddress = ReadThrough, true
		}
	case ir.OpICmp:
		return Compared
	case ir.OpPtrToInt:
		if onlyMeasures(user) {
			return Compared
		}
		return Captured
	case ir.OpReturn:
		return Returned
	case ir.OpCall, ir.OpInvoke, ir.OpIntrinsic:
		return classifyArgument(user, use.Index())
	default:
		return Captured
	}
	switch {
	case !isAddress:
		return Captured
	case !user.IsSimple():
		return uses | Ordered
	}
	return uses
}

// onlyMeasures reports whether an address, as an integer, is only compared or masked to its low bits.
func onlyMeasures(address *ir.Value) bool {
	const pageSize = 4096
	for use := range address.Uses() {
		user := use.User()
		if user.Op != ir.OpICmp && (user.Op != ir.OpAnd || user.Arg(1).Op != ir.OpConst || user.Arg(1).Uint() >= pageSize) {
			return false
		}
	}
	return true
}

func classifyArgument(call *ir.Value, index int) PointerUses {
	param, attrs := ArgAttrs(call, index), call.CallAttrs()
	switch {
	case param&ir.ByVal != 0:
		return ReadThrough
	case param&ir.NoCapture == 0 && (!attrs.Has(ir.NoWrite|ir.NoUnwind) || len(call.Call().Sig.Results) > 0):
		return Captured
	case param&ir.ReadOnly != 0 || attrs&ir.NoWrite != 0:
		return Passed | ReadThrough
	}
	return Passed | ReadThrough | WrittenThrough
}

// Writes returns the stores, fills and copies that can only write to the
// object of the last walk.
func (w *PointerWalker) Writes() (writes []*ir.Value) {
	for _, pointer := range w.Derived {
		if UnderlyingObject(pointer) != w.Derived[0] {
			continue
		}
		for use := range pointer.Uses() {
			if ClassifyUse(use) == WrittenThrough {
				writes = append(writes, use.User())
			}
		}
	}
	return writes
}

// UseOrder lets a local object count as private at the instructions that
// cannot follow a capture of it. Until the next Reset no instruction may move,
// and the function must not call setjmp.
func (a *Aliases) UseOrder(nest *LoopNest) {
	if !nest.Irreducible {
		a.nest = nest
	}
}

// isPrivateAt reports whether an object is private until after an instruction has run.
func (a *Aliases) isPrivateAt(object, at *ir.Value) bool {
	if a.isPrivate(object) {
		return true
	}
	if a.nest == nil || !isLocal(object) {
		return false
	}
	if !a.numbered {
		a.numberInstructions()
	}
	if !a.firstCapture.Has(object.ID) {
		a.firstCapture.Set(object.ID, a.findFirstCapture(object))
	}
	return a.position.Has(at.ID) && a.position.Get(at.ID) < a.firstCapture.Get(object.ID)
}

// numberInstructions gives each a number that no later one is below: a whole loop has one.
func (a *Aliases) numberInstructions() {
	a.numbered = true
	var position int32
	for _, b := range a.nest.Order {
		inLoop := a.nest.Of(b) != nil
		if a.nest.IsHeader(b) && a.nest.Depth(b) == 1 {
			position++
		}
		for v := b.First(); v != nil; v = v.Next() {
			if !inLoop {
				position++
			}
			a.position.Set(v.ID, position)
		}
	}
}

func (a *Aliases) findFirstCapture(object *ir.Value) int32 {
	a.walker.Walk(object, 0)
	first := int32(math.MaxInt32)
	for _, capture := range a.walker.Captures {
		first = min(first, a.position.Get(capture.ID))
	}
	return first
}

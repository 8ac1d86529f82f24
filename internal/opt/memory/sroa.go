package memory

// Scalar replacement of aggregates.
//
// It assumes nothing. Afterwards a stack slot remains only if its address
// escapes, it is indexed by a variable, an access is volatile or atomic, or its
// accesses overlap in a way that no register can hold. As in C, only volatile
// variables keep what was assigned to them between setjmp and longjmp.
//
// Slots are cut where their accesses begin and end (Jambor, "The new
// intraprocedural Scalar Replacement of Aggregates", GCC Summit 2010). Cutting
// a copy gives the slot at its other end new accesses, so fields and their
// types travel along chains of copies before anything is promoted.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// maxRounds bounds how deep a chain of slots that point to slots is followed.
const maxRounds = 8

type replacer struct {
	f        *ir.Func
	promoter promoter
	queue    []*ir.Value
	queued   ir.Table[ir.ValueID, bool]

	// The rest describes the slot in hand.
	slot     *ir.Value
	pointers []slotPointer
	merges   []*ir.Value
	accesses []access
	cuts     []int64
	parts    []part
}

// ReplaceScalars turns stack slots into SSA values.
func ReplaceScalars(ctx *pass.Context, f *ir.Func) bool {
	r := pass.Scratch[replacer](ctx)
	r.f = f
	changed := r.promoter.promote(f)
	for range maxRounds {
		split := r.splitAll()
		if !split && !r.promoter.exposedSlot {
			break
		}
		changed = r.promoter.promote(f) || split || changed
	}
	return changed
}

func (r *replacer) splitAll() (changed bool) {
	r.queue = r.queue[:0]
	r.queued.Clear()
	for v := r.f.Entry().First(); v != nil; v = v.Next() {
		r.enqueue(v)
	}
	for i := 0; i < len(r.queue); i++ {
		slot := r.queue[i]
		r.queued.Set(slot.ID, false)
		if _, whole := wholeType(slot); !whole {
			changed = r.split(slot) || changed
		}
	}
	return changed
}

// enqueue asks for another look at the slot that a pointer leads into, if any.
func (r *replacer) enqueue(pointer *ir.Value) {
	if pointer.Op == ir.OpAlloca && !r.queued.Get(pointer.ID) {
		r.queued.Set(pointer.ID, true)
		r.queue = append(r.queue, pointer)
	}
}

func (r *replacer) touch(pointer *ir.Value) { r.enqueue(analysis.UnderlyingObject(pointer)) }

func (r *replacer) split(slot *ir.Value) (changed bool) {
	r.slot = slot
	if !r.collect() {
		return false
	}
	if len(r.merges) > 0 {
		for _, merge := range r.merges {
			if merge.Op != ir.OpInvalid {
				r.loadBeforeMerge(merge)
			}
		}
		r.enqueue(slot)
		return true
	}
	r.partition()
	if len(r.parts) == 1 && r.parts[0].typ == ir.Void && r.parts[0].size() == slot.Aux {
		return false
	}
	r.rewrite()
	return true
}

// slotPointer is the slot's address plus a constant.
type slotPointer struct {
	value  *ir.Value
	offset int64
}

// span is a range of a slot's bytes.
type span struct{ begin, end int64 }

func (s span) size() int64 { return s.end - s.begin }

func (s span) intersect(t span) span { return span{max(s.begin, t.begin), min(s.end, t.end)} }

// accessKind says what may be done to an access.
type accessKind uint8

const (
	// A whole access computes with its value, so it is never cut.
	whole accessKind = iota
	// A moved access is a load or store whose bits only pass through.
	moved
	// A bulk access is a copy or a fill.
	bulk
	// A pinned access needs its bytes to stay in memory, side by side.
	pinned
)

type access struct {
	span
	user *ir.Value
	// arg is which of the user's arguments is the address.
	arg    int
	typ    ir.Type
	kind   accessKind
	writes bool
}

// collect lists the slot's accesses, and reports whether it has no other use.
func (r *replacer) collect() bool {
	r.pointers = append(r.pointers[:0], slotPointer{r.slot, 0})
	r.accesses, r.merges = r.accesses[:0], r.merges[:0]
	for i := 0; i < len(r.pointers); i++ {
		pointer := r.pointers[i]
		for use := range pointer.value.Uses() {
			switch user := use.User(); {
			case user.Op == ir.OpPtrAdd && user.Arg(1).Op == ir.OpConst:
				r.pointers = append(r.pointers, slotPointer{user, pointer.offset + user.Arg(1).Aux})
			case user.Op == ir.OpSelect || user.Op == ir.OpPhi:
				if !r.canLoadBeforeMerge(user) {
					return false
				}
				r.merges = append(r.merges, user)
			case !r.addAccess(use, pointer.offset):
				return false
			}
		}
	}
	return true
}

func (r *replacer) addAccess(use *ir.Use, offset int64) bool {
	user := use.User()
	a := access{user: user, arg: use.Index()}
	var size int64
	switch {
	case !user.IsSimple():
		return false
	case user.Op == ir.OpLoad:
		a.typ, size = user.Type, user.Type.Size()
		if canCut(a.typ) && isOnlyMoved(user) {
			a.kind = moved
		}
	case user.Op == ir.OpStore && a.arg == 0:
		a.typ, size, a.writes = user.Arg(1).Type, user.Arg(1).Type.Size(), true
		if canCut(a.typ) {
			a.kind = moved
		}
	case user.Op == ir.OpMemset || isCopy(user):
		a.kind, size, a.writes = bulk, analysis.LocationOf(user).Size, a.arg == 0
		if other := user.Arg(1 - a.arg); isCopy(user) && r.isOwn(other) || !isCopy(user) && other.Op != ir.OpConst {
			a.kind = pinned
		}
	case user.Op.IsCall() && analysis.ArgAttrs(user, a.arg)&ir.ByVal != 0:
		a.kind, size = pinned, user.Call().Sig.Params[a.arg-user.FirstCallArg()].Size
	default:
		return false
	}
	a.span = span{offset, offset + size}
	r.accesses = append(r.accesses, a)
	return size > 0 && offset >= 0 && offset <= r.slot.Aux-size
}

// isOwn reports whether a pointer is an offset from the slot in hand.
func (r *replacer) isOwn(pointer *ir.Value) bool {
	for pointer.Op == ir.OpPtrAdd {
		pointer = pointer.Arg(0)
	}
	return pointer == r.slot
}

func isCopy(v *ir.Value) bool { return v.Op == ir.OpMemcpy || v.Op == ir.OpMemmove }

// canCut reports whether calling conventions pack several fields into type t.
func canCut(t ir.Type) bool {
	return isPlainBits(t) && t.Size() <= wordSize && (t.IsInt() || t.IsVector())
}

func isOnlyMoved(load *ir.Value) bool {
	for use := range load.Uses() {
		if op := use.User().Op; op != ir.OpStore && op != ir.OpReturn && op != ir.OpCall && op != ir.OpInvoke {
			return false
		}
	}
	return true
}

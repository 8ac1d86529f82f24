package memory

// Dead store elimination.
//
// It assumes nothing. A store, fill or copy goes if every path from it
// overwrites its bytes, frees them or leaves their frame before anything may
// read them: liveness for memory (Knoop, Rüthing and Steffen, "Partial dead code
// elimination", PLDI 1994), decided for each store by a bounded search. Slots
// and allocations that are never read go with all their writes.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

type storeRemover struct {
	f       *ir.Func
	aliases analysis.Aliases
	// later holds what is written or freed by the instructions visited so far.
	later footprints
	// done marks the blocks visited so far, from the last. An edge to any other closes a cycle.
	done ir.Table[ir.BlockID, int]
	// callsSetjmp says that any call may go on to other code in this function.
	callsSetjmp bool
	lostEdges   bool

	pointers, users []*ir.Value

	// The rest describes the search in hand.
	location analysis.Location
	// inFrame says that the location is gone once the function is left.
	inFrame bool
	// looped says that SSA values may since have changed their meaning.
	looped bool
	// overwritten has a bit for each byte that is, in the store's own block.
	overwritten uint64
	budget      int
	visited     ir.Table[ir.BlockID, bool]
	queue       []*ir.Block
}

// RemoveStores deletes the writes that nothing can observe.
func RemoveStores(ctx *pass.Context, f *ir.Func) (changed bool) {
	e := pass.Scratch[storeRemover](ctx)
	e.f, e.callsSetjmp, e.lostEdges = f, callsSetjmp(f), false
	for v := range f.Values() {
		if v.Op == ir.OpAlloca || v.Type == ir.Ptr && allocationOf(v) != nil {
			changed = e.removeUnread(v) || changed
		}
	}
	if e.lostEdges {
		f.RemoveUnreachable()
	}
	e.aliases.Reset(f)
	e.later.reset(f)
	e.done.Clear()
	for place, b := range slices.Backward(analysis.ReversePostorder(f)) {
		e.done.Set(b.ID, place)
		for v := range b.Backward() {
			changed = e.visit(v) || changed
		}
	}
	return changed
}

func callsSetjmp(f *ir.Func) bool {
	for _, c := range f.Constants() {
		if c.Op != ir.OpAddr || c.Symbol().Func == nil {
			continue
		}
		for use := range c.Uses() {
			if call := use.User(); call.Op.IsCall() && call.CallAttrs()&ir.ReturnsTwice != 0 {
				return true
			}
		}
	}
	return false
}

func isPlainWrite(v *ir.Value) bool {
	return (v.Op == ir.OpStore || v.Op == ir.OpMemset || isCopy(v)) && v.IsSimple()
}

func (e *storeRemover) visit(v *ir.Value) (removed bool) {
	if isRelease(v) {
		e.later.add(&e.aliases, analysis.Location{Pointer: v.Arg(1), Size: analysis.Onward}, 0)
	}
	if !isPlainWrite(v) {
		return false
	}
	e.location = analysis.LocationOf(v)
	e.inFrame = e.aliases.AllObjects(e.location.Pointer, func(object *ir.Value) bool {
		return object.Op == ir.OpAlloca || object.Op == ir.OpParam && e.f.Sig.Params[object.Aux].Attrs&ir.ByVal != 0
	})
	if (e.inFrame || e.later.mayHave(&e.aliases, e.location)) && e.isDead(v) {
		v.Remove()
		return true
	}
	e.later.add(&e.aliases, e.location, 0)
	return false
}

func (e *storeRemover) isDead(store *ir.Value) bool {
	e.budget, e.looped, e.overwritten, e.queue = searchBudget, false, 0, e.queue[:0]
	e.visited.Clear()
	if !e.search(store.Next(), true) {
		return false
	}
	for i := 0; i < len(e.queue); i++ {
		if !e.search(e.queue[i].First(), false) {
			return false
		}
	}
	return true
}

// search reports whether the location is unread from v to the end of its
// block. It queues the successors unless the location dies first.
func (e *storeRemover) search(v *ir.Value, isOwnBlock bool) bool {
	b := v.Block
	for ; v != nil; v = v.Next() {
		if e.budget--; v.Op.IsPure() || v.Op == ir.OpPhi {
			if e.budget < 0 {
				return false
			}
			continue
		}
		if e.budget -= aliasCost; !e.looped && isRelease(v) && v.Arg(1) == analysis.UnderlyingObject(e.location.Pointer) {
			return true
		}
		if e.budget < 0 || e.mayObserve(v) {
			return false
		}
		if !e.looped && isPlainWrite(v) && e.overwrites(analysis.LocationOf(v), isOwnBlock) {
			return true
		}
	}
	return e.follow(b)
}

func (e *storeRemover) mayObserve(v *ir.Value) bool {
	if v.MayNotContinue() && (!e.inFrame || e.callsSetjmp) {
		return true
	}
	if e.looped {
		return e.aliases.MayEverRead(v, e.location)
	}
	return e.aliases.MayRead(v, e.location)
}

// overwrites reports whether a write leaves nothing of the location. Partial writes may add up.
func (e *storeRemover) overwrites(write analysis.Location, addUp bool) bool {
	size := e.location.Size
	begin, known := e.aliases.Gap(e.location, write)
	if !known || !write.IsExact() || !e.location.IsExact() || begin >= size || begin <= -write.Size {
		return false
	}
	covered := span{begin, begin + write.Size}.intersect(span{0, size})
	if addUp && size <= 64 {
		e.overwritten |= (1<<covered.size() - 1) << covered.begin
		return e.overwritten == 1<<size-1
	}
	return covered.size() == size
}

func (e *storeRemover) follow(b *ir.Block) bool {
	if len(b.Succs) == 0 {
		return e.inFrame
	}
	for _, edge := range b.Succs {
		next := edge.Block
		if !e.done.Has(next.ID) || e.done.Get(next.ID) <= e.done.Get(b.ID) {
			if !e.inFrame {
				return false
			}
			if !e.looped && e.aliases.DependsOn(e.location, func(v *ir.Value) bool { return v.Block != nil && v.Op != ir.OpAlloca }) {
				// What was searched may be reached again with other values.
				e.looped = true
				e.visited.Clear()
			}
		}
		if e.budget--; !e.visited.Has(next.ID) {
			e.visited.Set(next.ID, true)
			e.queue = append(e.queue, next)
		}
	}
	return true
}

package memory

// Redundant load elimination.
//
// It assumes that equal address arithmetic has been merged, or is linear. A load
// goes if, on every path to it, its bytes were last loaded, stored, filled or
// copied by an instruction that says what they are. If one edge lacks the value
// it is loaded there, so no path gains a load. A store of what memory already
// holds goes too, as does a call that only reads and repeats another.
//
// Each load searches backwards, for a bounded number of steps, and translates
// its address through phis (Bodík, Gupta and Soffa, "Load-reuse analysis:
// design and evaluation", PLDI 1999).

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// predecessorLimit is the most edges into a block that are searched one by one.
const predecessorLimit = 64

type forwarder struct {
	f    *ir.Func
	nest *analysis.LoopNest
	// numBlocks tells the blocks that the nest knows from those added since.
	numBlocks ir.BlockID
	history   history
	// carry allows a value to come from another address expression in the previous iteration.
	carry   bool
	updater ssa.Updater
	changed bool

	// The rest describes the search in hand. join is the first block with
	// several predecessors above the load, and atJoin the location there.
	typ     ir.Type
	join    *ir.Block
	atJoin  analysis.Location
	visited ir.Table[ir.BlockID, int32]
	queue   []blockVisit
}

// blockVisit is a search of a block from its end.
type blockVisit struct {
	block    *ir.Block
	location analysis.Location
	source   source
}

// ForwardLoads removes loads whose values are known. It makes no iteration of
// a loop depend on an earlier one's addresses, which would hinder vectorizing.
func ForwardLoads(ctx *pass.Context, f *ir.Func) bool {
	return pass.Scratch[forwarder](ctx).run(f, false)
}

// CarryLoads is ForwardLoads for innermost loops, and also keeps a[i] in a register for the next iteration's a[i-1].
func CarryLoads(ctx *pass.Context, f *ir.Func) bool { return pass.Scratch[forwarder](ctx).run(f, true) }

func (w *forwarder) run(f *ir.Func, carry bool) bool {
	w.f, w.nest, w.carry, w.changed = f, analysis.Loops(f), carry, false
	if carry && len(w.nest.Loops) == 0 {
		return false
	}
	w.numBlocks = ir.BlockID(f.NumBlocks())
	w.history.reset(f)
	if !callsSetjmp(f) {
		w.history.aliases.UseOrder(w.nest)
	}
	for place, b := range w.nest.Order {
		if loop := w.nest.Of(b); carry && (loop == nil || len(loop.Children) > 0) {
			continue
		}
		w.history.startBlock(b, place)
		for v := range b.Values() {
			switch {
			case v.Op == ir.OpLoad && v.IsSimple():
				w.visitLoad(v)
			case v.Op == ir.OpStore && v.IsSimple() && w.isRedundantStore(v):
				v.Remove()
				w.changed = true
			case v.Op == ir.OpCall && isReadingCall(v):
				w.visitCall(v)
			default:
				w.history.record(v)
			}
		}
	}
	return w.changed
}

func (w *forwarder) visitLoad(load *ir.Value) {
	location, b := analysis.LocationOf(load), load.Block
	value := load
	if load.NumUses() > 0 {
		if known := w.knownValue(load, location); known != nil {
			load.ReplaceWith(known)
			value, w.changed = known, true
		}
	}
	w.history.recordValue(b, location, value, value != load)
}

// searchChain searches up from the point reached in b, while blocks have one
// predecessor. It returns the last block searched.
func (w *forwarder) searchChain(b *ir.Block, location analysis.Location, t ir.Type) (*ir.Block, source) {
	for {
		found := w.history.search(b, location, t)
		if found.outcome != transparent || len(b.Preds) != 1 || b.HasPhis() {
			return b, found
		}
		if w.history.aliases.DependsOn(location, func(v *ir.Value) bool { return v.Block == b }) {
			return b, source{outcome: clobbered}
		}
		b = b.Pred(0)
	}
}

func (w *forwarder) knownValue(load *ir.Value, location analysis.Location) *ir.Value {
	if chosen := w.chosenValue(load, location); chosen != nil {
		return chosen
	}
	if !w.isWorthSearching(load, location) {
		return nil
	}
	w.history.budget = searchBudget
	top, found := w.searchChain(load.Block, location, load.Type)
	switch {
	case found.outcome == available:
		return found.value(ir.Before(load), load)
	case found.outcome == clobbered || len(top.Preds) == 0 || len(top.Preds) > predecessorLimit:
		return nil
	}
	w.typ, w.join, w.atJoin, w.queue = load.Type, top, location, w.queue[:0]
	w.visited.Clear()
	return w.mergeValues(load)
}

// chosenValue serves a load from one of two addresses whose values are both known, as after std::min.
func (w *forwarder) chosenValue(load *ir.Value, location analysis.Location) *ir.Value {
	choice := location.Pointer
	if choice.Op != ir.OpSelect {
		return nil
	}
	var found [2]source
	for i := range found {
		location.Pointer, w.history.budget = choice.Arg(1+i), searchBudget
		if _, found[i] = w.searchChain(load.Block, location, load.Type); found[i].outcome != available {
			return nil
		}
	}
	b := ir.Before(load)
	return b.Select(choice.Arg(0), found[0].value(b, load), found[1].value(b, load))
}

// isWorthSearching is false for most loads that no other access could serve.
func (w *forwarder) isWorthSearching(load *ir.Value, location analysis.Location) bool {
	aliases := &w.history.aliases
	if w.history.seen.mayHave(aliases, location) {
		return true
	}
	loop := w.nest.Of(load.Block)
	if aliases.DependsOn(location, func(v *ir.Value) bool { return v.Op == ir.OpPhi && (w.carry || !w.nest.IsHeader(v.Block)) }) {
		return true
	}
	return loop != nil && !aliases.DependsOn(location, func(v *ir.Value) bool { return loop.Contains(v.Block) })
}

// mergeValues returns the load's value from those that reach the join, if at most one edge has none.
func (w *forwarder) mergeValues(load *ir.Value) *ir.Value {
	missing := -1
	for _, thorough := range [...]bool{false, true} {
		for i := range w.join.Preds {
			if i == missing || thorough && w.searchEdge(i) {
				continue
			}
			if _, hopeful := w.crossEdge(w.join, i, w.atJoin); hopeful && !thorough {
				continue
			}
			if missing >= 0 || !w.canLoadOnEdge(load, i) {
				return nil
			}
			missing = i
		}
	}
	if len(w.queue) == 0 {
		return nil
	}
	var added *ir.Value
	if missing >= 0 {
		added = w.loadOnEdge(load, missing)
	}
	w.updater.Start(w.f, load.Type)
	for _, visit := range w.queue {
		if visit.source.outcome == available {
			w.updater.Define(visit.block, visit.source.value(ir.Before(visit.block.Last()).At(load.Pos), load))
		}
	}
	if added != nil {
		w.updater.Define(added.Block, added)
	}
	return w.updater.AtStart(w.join)
}

// searchEdge reports whether the value is known on every path through one edge
// into the join. If so, the blocks that it searched stay in the queue.
func (w *forwarder) searchEdge(i int) bool {
	start := len(w.queue)
	ok := w.enqueue(w.join, i, w.atJoin)
	for n := start; ok && n < len(w.queue); n++ {
		b, location := w.queue[n].block, w.queue[n].location
		w.queue[n].source = w.history.searchWhole(b, location, w.typ)
		switch outcome := w.queue[n].source.outcome; {
		case outcome == available:
		case outcome == clobbered || len(b.Preds) == 0:
			ok = false
		case b == w.join:
			ok = w.isSame(location, w.atJoin)
		default:
			for pred := 0; ok && pred < len(b.Preds); pred++ {
				ok = w.enqueue(b, pred, location)
			}
		}
	}
	if !ok {
		for _, visit := range w.queue[start:] {
			w.visited.Set(visit.block.ID, 0)
		}
		w.queue = w.queue[:start]
	}
	return ok
}

func (w *forwarder) isSame(x, y analysis.Location) bool {
	gap, known := w.history.aliases.Gap(x, y)
	return known && gap == 0
}

// crossEdge translates a location to predecessor i. There is no hope of its
// value if that block comes before all accesses to it.
func (w *forwarder) crossEdge(b *ir.Block, i int, location analysis.Location) (_ analysis.Location, hopeful bool) {
	h, pred := &w.history, b.Pred(i)
	translated, ok := h.aliases.Translate(location, b, i)
	if !ok || !w.carry && translated != location && w.nest.IsHeader(b) {
		return translated, false
	}
	first, found := h.seen.since(&h.aliases, translated)
	if !found {
		first = h.place
	}
	return translated, pred.ID >= w.numBlocks || w.nest.Place(pred) >= int(first)
}

// enqueue asks for a search of predecessor i, and reports whether it may yet find the value.
func (w *forwarder) enqueue(b *ir.Block, i int, location analysis.Location) bool {
	translated, hopeful := w.crossEdge(b, i, location)
	if w.history.budget--; !hopeful || w.history.budget < 0 {
		return false
	}
	pred := b.Pred(i)
	if n := w.visited.Get(pred.ID); n != 0 {
		return w.queue[n-1].location == translated || w.isSame(w.queue[n-1].location, translated)
	}
	w.queue = append(w.queue, blockVisit{block: pred, location: translated})
	w.visited.Set(pred.ID, int32(len(w.queue)))
	return true
}

// canLoadOnEdge reports whether loading on edge i into the join is safe, and no slower.
func (w *forwarder) canLoadOnEdge(load *ir.Value, i int) bool {
	if _, ok := w.history.aliases.Translate(w.atJoin, w.join, i); !ok || len(w.join.Preds) == 1 {
		return false
	}
	if w.nest.IsHeader(w.join) && w.nest.Of(w.join).Contains(w.join.Pred(i)) {
		return false
	}
	for b := load.Block; b != w.join; b = b.Pred(0) {
		if len(b.Pred(0).Succs) > 1 || w.history.mayStop(b.Pred(0)) {
			return false
		}
	}
	return !w.history.mayStop(load.Block)
}

func (w *forwarder) loadOnEdge(load *ir.Value, i int) *ir.Value {
	location, _ := w.history.aliases.Translate(w.atJoin, w.join, i)
	b := ir.Before(edgeBlock(w.join, i).Last()).At(load.Pos)
	added := b.Load(load.Type, w.history.aliases.EmitPointer(b, location), load.Align())
	added.Tag = load.Tag
	w.history.recordAdded(added)
	return added
}

func (w *forwarder) isRedundantStore(store *ir.Value) bool {
	location, value := analysis.LocationOf(store), store.Arg(1)
	if value.Op == ir.OpUndef {
		return true
	}
	if value.Op != ir.OpLoad && value.Op != ir.OpConst || !w.history.seen.mayHave(&w.history.aliases, location) {
		return false
	}
	// A store with another type would change what later accesses may alias.
	w.history.budget = searchBudget / 4
	_, found := w.searchChain(store.Block, location.Untyped(), value.Type)
	return found.outcome == available && found.is(value) && analysis.TagsMayAlias(found.tag, location.Tag)
}

func isReadingCall(call *ir.Value) bool {
	return call.CallAttrs()&(ir.NoWrite|ir.NoRead) == ir.NoWrite && call.Type != ir.Void && call.Type != ir.Tuple && !call.Has(ir.MustTail)
}

func (w *forwarder) visitCall(call *ir.Value) {
	if earlier := w.history.findCall(call); earlier != nil {
		call.ReplaceWith(earlier)
		w.changed = true
		return
	}
	w.history.record(call)
}

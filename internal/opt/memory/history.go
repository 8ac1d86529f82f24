package memory

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// One search may spend searchBudget, at aliasCost for a question to alias
// analysis and 1 for anything else.
const (
	searchBudget = 600
	aliasCost    = 4
)

// event is a write, a call that reads, or the knowledge that a location holds a value.
type event struct {
	// instruction is nil for the last kind.
	instruction *ir.Value
	value       *ir.Value
	pointer     *ir.Value
	tag         *ir.AccessTag
	family      uint32
	previous    int32
	// byTag says that the value may rest on what the tag rules out. A speculated
	// load can have the wrong tag, so such a value serves only loads with the same.
	byTag bool
}

// blockHistory is a block's events, last first.
type blockHistory struct {
	last int32
	// mayStop says that a call among them may not return.
	mayStop bool
}

// history lists what each block does to memory, so that searches skip all else.
type history struct {
	aliases analysis.Aliases
	events  []event
	// blocks holds, for the current one, only the events so far; whole has them all.
	blocks   ir.Table[ir.BlockID, blockHistory]
	current  *ir.Block
	whole    blockHistory
	hasWhole bool
	// seen holds the locations of the events so far, by the place of their block in the pass's order.
	seen   footprints
	place  int32
	budget int
}

func (h *history) reset(f *ir.Func) {
	h.aliases.Reset(f)
	h.events = append(h.events[:0], event{})
	h.blocks.Clear()
	h.seen.reset(f)
}

func (h *history) startBlock(b *ir.Block, place int) {
	h.blocks.Set(b.ID, blockHistory{})
	h.current, h.place, h.hasWhole = b, int32(place), false
}

func (h *history) push(list *blockHistory, e event) {
	e.previous, list.last = list.last, int32(len(h.events))
	h.events = append(h.events, e)
}

func (h *history) pushValue(list *blockHistory, l analysis.Location, value *ir.Value, byTag bool) {
	family, _ := h.aliases.Fingerprint(l)
	h.push(list, event{value: value, pointer: l.Pointer, tag: l.Tag, family: family, byTag: byTag && l.Tag != nil})
}

func (h *history) pushInstruction(list *blockHistory, v *ir.Value) {
	switch {
	case v.Op == ir.OpLoad && v.IsSimple():
		h.pushValue(list, analysis.LocationOf(v), v, true)
	case v.Op.IsCall() || v.MayWrite():
		list.mayStop = list.mayStop || v.MayNotContinue()
		h.push(list, event{instruction: v})
	}
}

// record adds an instruction other than a simple load to the current block's events.
func (h *history) record(v *ir.Value) {
	if v.Op.IsPure() || v.Op == ir.OpPhi {
		return
	}
	list := h.blocks.Get(h.current.ID)
	h.pushInstruction(&list, v)
	h.blocks.Set(h.current.ID, list)
	if v.Op == ir.OpStore || v.Op == ir.OpMemset || isCopy(v) {
		h.seen.add(&h.aliases, analysis.LocationOf(v), h.place)
	} else if isCallTo(v, "calloc") {
		h.seen.add(&h.aliases, analysis.Location{Pointer: v, Size: analysis.Onward}, h.place)
	}
}

// recordValue says that a location holds a value at the end of b's events: one that was loaded there, or forwarded.
func (h *history) recordValue(b *ir.Block, l analysis.Location, value *ir.Value, forwarded bool) {
	list := h.blocks.Get(b.ID)
	h.pushValue(&list, l, value, forwarded)
	h.blocks.Set(b.ID, list)
	h.seen.add(&h.aliases, l, h.place)
}

// recordAdded notes a load that was put at the end of a block.
func (h *history) recordAdded(load *ir.Value) {
	if b := load.Block; b != h.current && h.blocks.Has(b.ID) {
		h.recordValue(b, analysis.LocationOf(load), load, false)
	}
}

func (h *history) list(b *ir.Block) (list blockHistory) {
	for v := b.First(); v != nil; v = v.Next() {
		h.pushInstruction(&list, v)
	}
	return list
}

// of returns a block's events, listing them if the pass has not come to it.
func (h *history) of(b *ir.Block) blockHistory {
	if !h.blocks.Has(b.ID) {
		h.blocks.Set(b.ID, h.list(b))
	}
	return h.blocks.Get(b.ID)
}

func (h *history) mayStop(b *ir.Block) bool { return h.of(b).mayStop }

// outcome is what a search finds.
type outcome uint8

const (
	transparent outcome = iota
	clobbered
	available
)

// source says where a load's bytes are: at an offset in a value or in what a
// memcpy copies, or else that all of them are one byte.
type source struct {
	outcome outcome
	fill    byte
	from    *ir.Value
	offset  int64
	tag     *ir.AccessTag
}

// value computes what the load would give.
func (s source) value(b ir.Builder, load *ir.Value) *ir.Value {
	switch {
	case s.from == nil:
		return repeatedByte(b.Func, load.Type, s.fill)
	case isCopy(s.from):
		b = ir.Before(s.from).At(load.Pos)
		early := b.Load(load.Type, b.Offset(s.from.Arg(1), s.offset), s.from.Align()|s.offset)
		early.Tag = analysis.PartTag(s.from.Tag, s.offset, load.Type.Size())
		return early
	}
	return extractBits(b, s.from, s.offset, load.Type)
}

// is reports whether the bytes are known to be those of a value.
func (s source) is(value *ir.Value) bool {
	return s.from == value || s.from == nil && s.fill == 0 && value.Op == ir.OpConst && value.Aux == 0
}

// search looks back from the point that the pass has reached in b, or from its end.
func (h *history) search(b *ir.Block, l analysis.Location, t ir.Type) source {
	return h.searchList(h.of(b), l, t)
}

// searchWhole looks back from the end of b.
func (h *history) searchWhole(b *ir.Block, l analysis.Location, t ir.Type) source {
	if b != h.current {
		return h.search(b, l, t)
	}
	if !h.hasWhole {
		h.whole, h.hasWhole = h.list(b), true
	}
	return h.searchList(h.whole, l, t)
}

func (h *history) searchList(list blockHistory, l analysis.Location, t ir.Type) source {
	family, _ := h.aliases.Fingerprint(l)
	for at := list.last; at != 0 && h.budget > 0; h.budget-- {
		e := &h.events[at]
		at = e.previous
		if v := e.instruction; v != nil {
			if h.budget -= aliasCost; h.aliases.MayModify(v, l) {
				return h.writtenBy(v, l, t)
			}
		} else if e.family == family && e.value.Op != ir.OpInvalid && (!e.byTag || e.tag == l.Tag) {
			if found := h.within(analysis.Location{Pointer: e.pointer, Tag: e.tag}, e.value, l, t); found.outcome == available {
				return found
			}
		}
	}
	if h.budget--; h.budget < 0 {
		return source{outcome: clobbered}
	}
	return source{}
}

// within finds a location in a value that is known to lie at another.
func (h *history) within(holder analysis.Location, value *ir.Value, l analysis.Location, t ir.Type) source {
	if offset, known := h.aliases.Gap(holder, l); known && canExtract(value.Type, offset, t) {
		return source{outcome: available, from: value, offset: offset, tag: holder.Tag}
	}
	return source{outcome: clobbered}
}

// writtenBy says what a write that may touch the location leaves there.
func (h *history) writtenBy(write *ir.Value, l analysis.Location, t ir.Type) source {
	var written analysis.Location
	switch {
	case !write.IsSimple():
	case write.Op == ir.OpStore:
		return h.within(analysis.LocationOf(write), write.Arg(1), l, t)
	case write.Op == ir.OpMemset && write.Arg(1).Op == ir.OpConst, isCopy(write) && h.isWorthBypassing(write):
		written = analysis.LocationOf(write)
	case isCallTo(write, "calloc") && analysis.UnderlyingObject(l.Pointer) == write:
		return source{outcome: available}
	}
	if written.Pointer != nil && written.IsExact() && isPlainBits(t) {
		if offset, known := h.aliases.Gap(written, l); known && offset >= 0 && offset <= written.Size-l.Size {
			if write.Op == ir.OpMemset {
				return source{outcome: available, fill: byte(write.Arg(1).Aux)}
			}
			return source{outcome: available, from: write, offset: offset}
		}
	}
	return source{outcome: clobbered}
}

// isWorthBypassing reports whether reading a copy's source may leave the copy dead, or give a constant.
func (h *history) isWorthBypassing(v *ir.Value) bool {
	slot := analysis.UnderlyingObject(v.Arg(0))
	return slot.Op == ir.OpAlloca && h.aliases.IsPrivate(slot) || h.aliases.IsConstant(v.Arg(1))
}

// findCall returns an earlier call that gives the same result as one that only reads.
func (h *history) findCall(call *ir.Value) *ir.Value {
	budget := searchBudget / aliasCost
	for b := call.Block; budget > 0; b, budget = b.Pred(0), budget-1 {
		for at := h.of(b).last; at != 0 && budget > 0; at, budget = h.events[at].previous, budget-1 {
			switch v := h.events[at].instruction; {
			case v == nil:
			case isSameCall(v, call):
				return v
			case v.MayWrite() && h.disturbs(v, call):
				return nil
			}
		}
		if len(b.Preds) != 1 {
			break
		}
	}
	return nil
}

func (h *history) disturbs(write, call *ir.Value) bool {
	if write.Op == ir.OpStore && write.IsSimple() {
		return h.aliases.MayRead(call, analysis.LocationOf(write))
	}
	return true
}

func isSameCall(v, call *ir.Value) bool {
	if v.Op != ir.OpCall || !v.SameOperation(call) {
		return false
	}
	for i, arg := range v.Args() {
		if arg != call.Arg(i) {
			return false
		}
	}
	return true
}

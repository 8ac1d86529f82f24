package loop

// Pinning is for a loop that loads a pointer or a bound anew in each iteration,
// because its stores might change it: "image->data[i] = x" with bytes, which may
// be part of anything. A test before the loop shows that the stores stay clear
// of those places, and then they are loaded once. Otherwise a copy runs as it
// was. That gives the loop a trip count and regular addresses, which the
// vectorizer needs. It expects rotated loops whose invariants have left.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

const (
	maxPinSize, maxPins = 300, 80
	maxPinChecks        = 12
	// nearby is how far apart two fields may be for one test to cover both.
	nearby = 256
	// Stores that rise within both of these bounds stay below the end of memory.
	maxPinnedTrips, maxRisingStep = 1 << 40, 1 << 20
)

// pin is an instruction of the loop, and a value from before the loop that stands in for it at its uses.
type pin struct {
	original, early *ir.Value
	uses            []*ir.Use
}

type pinner struct {
	*Tools
	loop   *analysis.Loop
	stores []*ir.Value
	// fixed lists the loads whose addresses were invariant from the start.
	fixed []*ir.Value
	pins  []pin
}

// Pin is the pass that loads a loop's pointers and bounds once, behind overlap checks.
func Pin(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil || t.Nest.Irreducible {
		return changed
	}
	p := pass.Scratch[pinner](ctx)
	p.Tools = t
	for p.loop = range t.Innermost() {
		if !p.isCandidate() || p.isRegular() {
			continue
		}
		p.pinAll()
		overlap := p.check()
		for _, each := range p.pins {
			for _, use := range each.uses {
				use.Set(each.original)
			}
		}
		if overlap == nil {
			for _, each := range slices.Backward(p.pins) {
				ssa.RemoveIfDead(each.early)
			}
			continue
		}
		ctx.Remark("pin", f, Pos(p.loop), true, "loop copied: its pointers and bounds are loaded once, unless its stores may reach them")
		Close(p.Dom, p.loop, &p.Updater)
		p.duplicate(p.loop, ir.Before(p.loop.Preheader().Last()).Not(overlap)).Aux = ir.Likely
		p.Cloner.Block(p.loop.Header).Hints |= leftover
		for _, each := range p.pins {
			each.original.ReplaceWith(each.early)
		}
		changed = true
	}
	return changed
}

// isCandidate lists the loop's stores, and reports whether it does nothing else, and has a load to pin.
func (p *pinner) isCandidate() bool {
	p.stores, p.fixed, p.pins = p.stores[:0], p.fixed[:0], p.pins[:0]
	for v := range Values(p.loop) {
		switch {
		case v.Op == ir.OpStore && v.IsSimple():
			p.stores = append(p.stores, v)
		case v.Op == ir.OpLoad && v.IsSimple():
			if analysis.HasAffineType(v) && p.loop.IsInvariant(v.Arg(0)) {
				p.fixed = append(p.fixed, v)
			}
		case v.HasEffects() && !v.Op.IsTerminator() && !simplify.IsSqrtCall(v):
			return false
		}
	}
	if len(p.fixed) == 0 || len(p.stores) == 0 || p.loop.Header.Hints&ir.HintNoVectorize != 0 || p.sizeOf(p.loop.Blocks...) > maxPinSize {
		return false
	}
	exits := p.loop.Exits()
	return len(exits) == 1 && exits[0].Block == p.loop.Latch()
}

// isRegular reports whether the loop has a trip count, and its accesses move evenly.
func (p *pinner) isRegular() bool {
	in := p.Focus(p.loop)
	for v := range Values(p.loop) {
		if v.Op == ir.OpLoad || v.Op == ir.OpStore {
			if _, ok := in.Recurrence(v.Arg(0), p.loop); !ok {
				return false
			}
		}
	}
	return in.Trips(p.loop).Exact() != nil
}

// pinAll goes on while one pin makes another possible.
func (p *pinner) pinAll() {
	for before := -1; before < len(p.pins); {
		before = len(p.pins)
		stored := false
		for v := range Values(p.loop) {
			stored = stored || v.Op == ir.OpStore
			if v.NumUses() == 0 || !analysis.HasAffineType(v) || len(p.pins) == maxPins {
				continue
			}
			var early *ir.Value
			switch {
			case v.Op == ir.OpLoad && p.Dom.Dominates(v.Block, p.loop.Latch()):
				early = p.earlyLoad(v, stored)
			case v.CanSpeculate():
				early = p.earlyCopy(v)
			case v.Op == ir.OpPhi && v.Block == p.loop.Header:
				// The load for the next iteration may have been made for the exit test.
				if first := v.Arg(p.loop.EntryIndex()); p.Inductions.Of(first).Equal(p.Inductions.Of(v.Arg(p.loop.LatchIndex()))) {
					early = first
				}
			}
			if early != nil {
				p.pins = append(p.pins, pin{v, early, slices.Collect(v.Uses())})
				v.ReplaceUses(early)
				p.Focus(p.loop)
			}
		}
	}
}

// earlyCopy computes v before the loop if it no longer depends on anything in it, or returns nil.
func (p *pinner) earlyCopy(v *ir.Value) *ir.Value {
	for _, arg := range v.Args() {
		if !p.loop.IsInvariant(arg) {
			return nil
		}
	}
	return ir.Before(p.loop.Preheader().Last()).Repeat(v, func(arg *ir.Value) *ir.Value { return arg })
}

// earlyLoad finds or makes a load of the same place before the loop, or returns nil.
func (p *pinner) earlyLoad(load *ir.Value, afterStore bool) *ir.Value {
	in, end := &p.Inductions, p.loop.Preheader().Last()
	r, ok := in.Recurrence(load.Arg(0), p.loop)
	if !ok || !r.Step.IsZero() {
		return nil
	}
	for v, steps := end, 0; steps < maxPinSize && !v.MayWrite(); steps++ {
		if v.Op == ir.OpLoad && v.Type == load.Type && in.Of(v.Arg(0)).Equal(r.Start) {
			return v
		}
		if b := v.Block; v.Prev() != nil {
			v = v.Prev()
		} else if len(b.Preds) == 1 {
			v = b.Pred(0).Last()
		} else {
			break
		}
	}
	// If the store changes the address, the old one may not be readable.
	if afterStore && !slices.Contains(p.fixed, load) {
		return nil
	}
	early := ir.Before(end).At(load.Pos).Load(load.Type, in.Expander().Expand(r.Start, ir.Ptr), load.Align())
	early.Tag = load.Tag
	return early
}

// check returns whether a store may reach a pinned place, or nil if that cannot be told or pinning gains nothing.
func (p *pinner) check() (overlap *ir.Value) {
	if len(p.pins) == 0 || !p.isRegular() {
		return nil
	}
	var read, written []analysis.Footprint
	for _, each := range p.pins {
		if each.original.Op == ir.OpLoad {
			read = p.cover(read, each.early)
		}
	}
	for _, store := range p.stores {
		written = p.cover(written, store)
	}
	count := p.Inductions.Trips(p.loop).Exact()
	if len(read)*len(written) > maxPinChecks || count.Max < minVersionTrips || slices.ContainsFunc(written, func(f analysis.Footprint) bool { return f.Step.IsZero() }) {
		return nil
	}
	e := p.Inductions.Expander()
	for _, x := range read {
		for _, y := range written {
			overlap = e.Either(overlap, e.Overlap(x, y, count))
		}
	}
	if overlap == nil {
		return nil
	}
	// A loop may cut its own bound short, so the stores that a pinned one foretells can wrap around memory.
	f := p.loop.Header.Func
	if count.Max > maxPinnedTrips {
		overlap = e.Either(overlap, e.Compare(ir.UGT, e.Count(count, 0), f.Const(ir.I64, maxPinnedTrips)))
	}
	for _, y := range written {
		if !y.Step.IsConst() || y.Step.Const < 0 || y.Step.Const > maxRisingStep {
			last := e.After(analysis.Recurrence{Start: p.Inductions.Address(y.Start), Step: y.Step}, count, ir.I64)
			overlap = e.Either(overlap, e.Compare(ir.SLT, last, f.Zero(ir.I64)))
		}
	}
	return overlap
}

// cover widens one of some footprints to hold an access's, or adds that.
func (p *pinner) cover(all []analysis.Footprint, access *ir.Value) []analysis.Footprint {
	own, _ := p.Inductions.Footprint(analysis.LocationOf(access), p.loop)
	for i := range all {
		f := &all[i]
		if gap := own.Start.Const - f.Start.Const; f.Step.Equal(own.Step) && f.Start.SameTerms(own.Start) && -nearby <= gap && gap <= nearby {
			f.Low, f.High = min(f.Low, gap), max(f.High, gap+own.High)
			return all
		}
	}
	return append(all, own)
}

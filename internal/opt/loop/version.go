package loop

// Versioning takes the trip through memory out of a recurrence such as
// "q[i] += x" or "p[j] = f(p[j-1])" when other stores of the loop may overlap it
// (Byler et al., "Multiple Version Loops", 1987). It tests for overlap before
// the loop; if there is none, the load takes the value that the last iteration
// stored, and otherwise an unchanged copy runs. Every store stays. It expects
// rotated loops that the vectorizer has passed over.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	maxVersionSize   = 100
	maxVersionChecks = 6
	minVersionTrips  = 8
)

type affineAccess struct {
	*ir.Value
	analysis.Footprint
}

// handover is a load of what a store wrote in the iteration before.
type handover struct{ load, store *affineAccess }

type versioner struct {
	*Tools
	accesses  []affineAccess
	handovers []handover
	// checks pair the loads of handovers with the stores that must not reach them.
	checks []handover
}

// Version is the pass that carries values in registers behind overlap checks.
func Version(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	// Within an irreducible cycle, a load may follow a store of the same iteration.
	if t == nil || !t.canExpand() || t.Nest.Irreducible {
		return changed
	}
	v := pass.Scratch[versioner](ctx)
	v.Tools = t
	for loop := range t.Innermost() {
		if loop.Header.Hints&ir.HintNoVectorize != 0 || !v.findAccesses(loop) {
			continue
		}
		v.findHandovers(loop)
		if len(v.handovers) == 0 || t.sizeOf(loop.Blocks...) > maxVersionSize {
			continue
		}
		if count := t.Inductions.Trips(loop).Exact(); count != nil && count.Block == loop.Latch() && count.Max >= minVersionTrips {
			v.transform(loop, count)
			changed = true
		}
	}
	return changed
}

// findAccesses lists a loop's affine accesses, and reports whether they include all that it writes.
func (v *versioner) findAccesses(loop *analysis.Loop) bool {
	v.accesses = v.accesses[:0]
	in := v.Focus(loop)
	for access := range Values(loop) {
		isAccess := (access.Op == ir.OpLoad || access.Op == ir.OpStore) && access.IsSimple()
		if isAccess {
			var footprint analysis.Footprint
			if footprint, isAccess = in.Footprint(analysis.LocationOf(access), loop); isAccess {
				v.accesses = append(v.accesses, affineAccess{access, footprint})
			}
		}
		if !isAccess && (access.MayWrite() || access.MayNotContinue()) || len(v.accesses) > maxVersionSize {
			return false
		}
	}
	return true
}

func (v *versioner) findHandovers(loop *analysis.Loop) {
	v.handovers, v.checks = v.handovers[:0], v.checks[:0]
	for i := range v.accesses {
		// The load comes first, so it cannot see this iteration's store.
		for j := i + 1; j < len(v.accesses) && v.accesses[i].Op == ir.OpLoad; j++ {
			h := handover{&v.accesses[i], &v.accesses[j]}
			if before := len(v.checks); v.isHandover(loop, h) {
				if v.addChecks(h) {
					v.handovers = append(v.handovers, h)
					break
				}
				v.checks = v.checks[:before]
			}
		}
	}
}

func (v *versioner) isHandover(loop *analysis.Loop, h handover) bool {
	return h.store.Op == ir.OpStore && h.store.Arg(1).Type == h.load.Type && h.store.Step.Equal(h.load.Step) &&
		v.Inductions.AddScaled(h.load.Start, h.load.Step, 1).Equal(h.store.Start) &&
		v.Dom.Dominates(h.load.Block, h.store.Block) && v.Dom.Dominates(h.store.Block, loop.Latch())
}

// addChecks reports whether a few checks can keep the other stores from a handover.
func (v *versioner) addChecks(h handover) bool {
	for i := range v.accesses {
		other := &v.accesses[i]
		if other.Op != ir.OpStore || other == h.store ||
			v.Aliases.NeverOverlap(analysis.LocationOf(other.Value), analysis.LocationOf(h.load.Value)) {
			continue
		}
		if other.Start.SameTerms(h.load.Start) && other.Step.Equal(h.load.Step) {
			// Only this iteration's store and the last one's can come between.
			overlaps := func(a *affineAccess) bool {
				gap := other.Start.Const - a.Start.Const
				return gap < a.High && -gap < other.High
			}
			if !other.Step.IsConst() || slices.ContainsFunc([]*affineAccess{h.load, h.store}, overlaps) {
				return false
			}
			continue
		}
		v.checks = append(v.checks, handover{h.load, other})
	}
	return len(v.checks) <= maxVersionChecks
}

func (v *versioner) transform(loop *analysis.Loop, count *analysis.ExitCount) {
	e := v.Inductions.Expander()
	var overlap *ir.Value
	for _, c := range v.checks {
		overlap = e.Either(overlap, e.Overlap(c.load.Footprint, c.store.Footprint, count))
	}
	firsts := make([]*ir.Value, len(v.handovers))
	for i, h := range v.handovers {
		firsts[i] = e.Expand(h.load.Start, ir.Ptr)
	}
	if overlap != nil {
		Close(v.Dom, loop, &v.Updater)
		v.duplicate(loop, ir.Before(loop.Preheader().Last()).Not(overlap)).Aux = ir.Likely
		v.Cloner.Block(loop.Header).Hints |= ir.HintNoUnroll
	}
	for i, h := range v.handovers {
		first := ir.Before(loop.Preheader().Last()).At(h.load.Pos).Load(h.load.Type, firsts[i], h.load.Align())
		first.Tag = h.load.Tag
		phi := loop.Header.NewPhi(first.Type)
		setIncoming(loop, phi, first, h.store.Arg(1))
		h.load.ReplaceWith(phi)
	}
}

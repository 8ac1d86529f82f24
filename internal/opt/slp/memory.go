package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// recentInstructions is how far back a store may still be on its way to the cache,
	// and recentIterations the same around a loop.
	recentInstructions = 200
	recentIterations   = 4
	// The chances that a load meets a recent store of which little is known, and one that the caller made.
	unknownStoreRisk = 0.3
	callerStoreRisk  = 0.03
)

func (g *graph) areConsecutive(accesses []*ir.Value) bool {
	first := accesses[0]
	for i, v := range accesses {
		distance, known := g.Aliases.Distance(first.Arg(0), v.Arg(0))
		if !known || distance != int64(i)*first.DataType().Size() || v.DataType() != first.DataType() {
			return false
		}
	}
	return true
}

// byAddress returns some loads in the order of their addresses, or nil if they are not such.
func (g *graph) byAddress(lanes []*ir.Value) []*ir.Value {
	if lanes[0].Op != ir.OpLoad || !areAlike(lanes) {
		return nil
	}
	sorted := slices.Clone(lanes)
	slices.SortStableFunc(sorted, func(x, y *ir.Value) int {
		distance, _ := g.Aliases.Distance(y.Arg(0), x.Arg(0))
		return int(min(1, max(-1, distance)))
	})
	return sorted
}

// isOrdered reports whether an instruction's place depends on more than its arguments.
func isOrdered(v *ir.Value) bool {
	return !v.CanSpeculate() && v.Op != ir.OpPhi && !v.Op.IsProjection()
}

func isPlainAccess(v *ir.Value) bool {
	return (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.IsSimple()
}

// mustPrecede reports whether two ordered instructions cannot change places.
func (s *vectorizer) mustPrecede(earlier, later *ir.Value) bool {
	access, other := later, earlier
	if !isPlainAccess(access) {
		access, other = earlier, later
	}
	if !isPlainAccess(access) || other.MayNotContinue() || !other.IsSimple() {
		return true
	}
	location := analysis.LocationOf(access)
	if later.Op != ir.OpLoad {
		location = location.Untyped()
	}
	switch {
	case other.Op.IsPure():
		return false
	case !isPlainAccess(other) && !other.Op.IsCall():
		return true
	}
	return s.Aliases.MayModify(other, location) || access.Op == ir.OpStore && s.Aliases.MayRead(other, location)
}

// canStoreTogether reports whether every store can wait for the last.
func (g *graph) canStoreTogether(stores []*ir.Value) bool {
	return !g.isDivided(stores, func(_ *ir.Value, _ []*ir.Value) bool { return true })
}

// canLoadTogether reports whether nothing must come after one load and before another.
func (g *graph) canLoadTogether(loads []*ir.Value) bool {
	return !g.isDivided(loads, func(between *ir.Value, later []*ir.Value) bool {
		return slices.ContainsFunc(later, func(load *ir.Value) bool { return g.mustPrecede(between, load) })
	})
}

// isDivided reports whether an instruction between some accesses must follow an earlier one, and holds back the later ones.
func (g *graph) isDivided(accesses []*ir.Value, holdsBack func(between *ir.Value, later []*ir.Value) bool) bool {
	sorted := slices.Clone(accesses)
	slices.SortFunc(sorted, func(x, y *ir.Value) int { return int(g.placeOf(x).position - g.placeOf(y).position) })
	passed := 0
	for v := sorted[0]; passed < len(sorted); v = v.Next() {
		switch g.steps--; {
		case v == sorted[passed]:
			passed++
		case !isOrdered(v) || v.Op == ir.OpLoad && v.IsSimple() && sorted[0].Op == ir.OpLoad:
		case slices.ContainsFunc(sorted[:passed], func(access *ir.Value) bool { return g.mustPrecede(access, v) }) && holdsBack(v, sorted[passed:]):
			return true
		}
	}
	return false
}

// hazard is a recent store that a vector load would have to wait for, unless it becomes a store of the same bytes.
type hazard struct {
	store *ir.Value
	risk  float32
	// lane is which of the load's lanes it writes, or -1 if that is unknown.
	lane int
}

// stallRisk returns the chance that a pack of loads needs parts of several recent stores.
func (g *graph) stallRisk(p *pack) float32 {
	if !p.knowsHazards {
		p.knowsHazards = true
		g.findHazards(p)
	}
	risk := p.baseRisk
	for _, h := range p.hazards {
		if owner := g.builder(h.store); owner == nil || h.lane >= 0 && owner.lanes[h.lane] != h.store {
			risk = max(risk, h.risk)
		}
	}
	return risk
}

func (g *graph) findHazards(p *pack) {
	load := p.lanes[0]
	object, around := analysis.UnderlyingObject(load.Arg(0)), g.Nest.Of(load.Block)
	switch {
	case g.Aliases.IsConstant(load.Arg(0)):
		return
	case object.Op == ir.OpAlloca && !g.Aliases.IsPrivate(object):
		p.baseRisk = unknownStoreRisk
	case around == nil:
		p.baseRisk = callerStoreRisk
	}
	var step analysis.Recurrence
	moves := false
	if around != nil && len(around.Children) == 0 {
		g.inductions.Focus(g.Dom, around)
		step, moves = g.inductions.Recurrence(load.Arg(0), around)
	}
	// Going backward, and around the loop, meets the latest stores first.
	v, _ := g.ends(p.lanes)
	for count, wrapped := 0, false; count < recentInstructions && (!wrapped || v != load); count++ {
		if b := v.Block; v.Prev() != nil {
			v = v.Prev()
		} else if around != nil && b == around.Header && around.Latch() != nil && !wrapped {
			v, wrapped = around.Latch().Last(), true
		} else if len(b.Preds) > 0 {
			v = b.Pred(len(b.Preds) - 1).Last()
		} else {
			break
		}
		if v.Op != ir.OpStore || !analysis.SameObject(object, analysis.UnderlyingObject(v.Arg(0))) {
			continue
		}
		distance, known := g.Aliases.Distance(load.Arg(0), v.Arg(0))
		switch {
		case known && !wrapped:
			p.noteOverlap(v, distance)
		case known && moves && step.Step.IsConst():
			for back := range int64(recentIterations) {
				p.noteOverlap(v, distance-(back+1)*step.Step.Const)
			}
		case moves && known:
		case known:
			p.noteOverlap(v, distance)
		case v.DataType() == load.Type && slices.ContainsFunc(p.lanes, func(lane *ir.Value) bool {
			return g.Aliases.Alias(analysis.LocationOf(lane), analysis.LocationOf(v)) != analysis.NoAlias
		}):
			p.hazards = append(p.hazards, hazard{v, unknownStoreRisk, -1})
		}
	}
	g.steps -= recentInstructions / 4
}

// noteOverlap adds a store that lies some bytes after the start of a pack of loads, if it writes only part of them.
func (p *pack) noteOverlap(store *ir.Value, distance int64) {
	size, stored := p.lanes[0].Type.Size(), store.DataType().Size()
	whole := size * int64(len(p.lanes))
	if distance < whole && distance+stored > 0 && (distance > 0 || distance+stored < whole) {
		p.hazards = append(p.hazards, hazard{store, 1, int(max(0, distance) / size)})
	}
}

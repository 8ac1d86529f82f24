package vectorize

import (
	"math/bits"
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	minChecks    = 8
	maxChecks    = 40
	widestVector = 256
	// farApart keeps the arithmetic on offsets and steps from overflowing.
	farApart = 1 << 40
	// A load that straddles stores fewer vectors back than this waits for them to reach the cache.
	forwardingVectors = 8
)

// check is a test, at run time, that two regions do not overlap in a way that matters.
type check struct {
	first, second int
	// These say whose accesses may be made before the other's, within a vector iteration.
	firstLeads, secondLeads bool
	// reordered says that some pair is not made in the order of the source.
	reordered bool
}

func (p *plan) checkDependences() refusal {
	for _, call := range p.roots {
		for _, a := range p.accesses {
			if p.Aliases.MayEverModify(call, analysis.LocationOf(a.Value)) {
				return "the access" + p.at(a.Value) + " may be to errno, which sqrt sets; compile with -fno-math-errno"
			}
		}
	}
	p.formGroups()
	why := p.testPairs()
	if why != "" && p.dissolveGroups() {
		why = p.testPairs()
	}
	return why
}

func (p *plan) testPairs() refusal {
	p.maxLanes, p.smoothLanes, p.checks = widestVector, widestVector, p.checks[:0]
	p.findRegions()
	for j := range p.accesses {
		for i := range j {
			a, b := &p.accesses[i], &p.accesses[j]
			if a.Op == ir.OpLoad && b.Op == ir.OpLoad || p.Aliases.NeverOverlap(analysis.LocationOf(a.Value), analysis.LocationOf(b.Value)) {
				continue
			}
			if why := p.testPair(a, b); why != "" {
				return why
			}
		}
	}
	// A larger body can repay more.
	limit := min(maxChecks, minChecks+len(p.accesses))
	if p.loop.Header.Hints&ir.HintVectorize != 0 {
		limit = maxChecks
	}
	if len(p.checks) > limit {
		return "its arrays may overlap, and ruling that out would take " + refusal(strconv.Itoa(len(p.checks))) +
			" checks; declare the pointers restrict, or use #pragma omp simd"
	}
	return ""
}

func (p *plan) findRegions() {
	p.regions = p.regions[:0]
	for i := range p.accesses {
		a := &p.accesses[i]
		if !a.affine {
			continue
		}
		moving, offset := a.address, a.address.Start.Const
		if max(offset, -offset) > farApart {
			offset = 0
		}
		moving.Start.Const -= offset
		a.region = slices.IndexFunc(p.regions, func(r analysis.Footprint) bool { return r.Start.Equal(moving.Start) && r.Step.Equal(moving.Step) })
		if a.region < 0 {
			a.region, p.regions = len(p.regions), append(p.regions, analysis.Footprint{Recurrence: moving, Low: offset, High: offset})
		}
		r := &p.regions[a.region]
		r.Low, r.High = min(r.Low, offset), max(r.High, offset+a.size())
	}
}

// testPair considers two accesses that may overlap, of which a comes first in the body.
func (p *plan) testPair(a, b *access) refusal {
	// The promise is about different iterations, so it does not let accesses trade
	// places. Nor does it cover a private or reduction variable, which has one copy.
	independent := p.loop.Header.Hints&ir.HintIndependent != 0 && p.order(a) < p.order(b) && !p.mayBeLocal(a) && !p.mayBeLocal(b)
	sameRegion := a.affine && b.affine && a.region == b.region
	step := a.address.Step
	switch {
	case sameRegion && step.IsConst() && max(step.Const, -step.Const) < farApart:
		return p.testDistance(a, b)
	case independent:
		return ""
	case !a.affine || !b.affine:
		return "the " + p.name(a) + " and the " + p.name(b) + " may overlap, and an address that depends on data cannot be checked" +
			"; if iterations are independent, use restrict or #pragma omp simd"
	case sameRegion:
		return "the " + p.name(a) + " and the " + p.name(b) + " move by a stride that may be zero" +
			"; if iterations are independent, use #pragma omp simd"
	}
	first, second := min(a.region, b.region), max(a.region, b.region)
	i := slices.IndexFunc(p.checks, func(c check) bool { return c.first == first && c.second == second })
	if i < 0 {
		i, p.checks = len(p.checks), append(p.checks, check{first: first, second: second})
	}
	c := &p.checks[i]
	c.firstLeads, c.secondLeads = c.firstLeads || a.region == first, c.secondLeads || a.region == second
	c.reordered = c.reordered || p.order(a) > p.order(b)
	return ""
}

func (p *plan) name(a *access) refusal { return refusal(a.Op.String()) + p.at(a.Value) }

// testDistance limits the lanes so that two accesses of one region keep their order wherever they overlap.
func (p *plan) testDistance(a, b *access) refusal {
	gap, step := b.address.Start.Const-a.address.Start.Const, a.address.Step.Const
	if step == 0 {
		if gap >= a.size() || -gap >= b.size() {
			return ""
		}
		return "every iteration's " + p.name(a) + " and " + p.name(b) + " are to one place; use a local variable"
	}
	// They overlap when b runs some iterations later than a, and -b.size < gap + step*later < a.size.
	for offset := 1 - b.size(); offset < a.size(); offset++ {
		if (offset-gap)%step != 0 {
			continue
		}
		later := (offset - gap) / step
		distance := max(later, -later)
		if uint64(distance) > p.count.Max || distance == 0 && p.order(a) >= p.order(b) && (a.merged && a.position == b.position || p.excludes(a.Block, b.Block)) {
			continue
		}
		from, to := a, b
		if later < 0 {
			from, to = b, a
		}
		if p.order(from) >= p.order(to) {
			p.maxLanes = int(min(int64(p.maxLanes), 1<<bits.Len64(uint64(distance))>>1))
		}
		if p.maxLanes < 2 {
			return "the " + p.name(to) + " depends on the " + p.name(from) + " of the iteration before"
		}
		if from.Op == ir.OpStore && to.Op == ir.OpLoad && distance > 0 && !p.avoidStall(distance) {
			return "the " + p.name(to) + " would straddle, and wait for, the " + p.name(from) + " of a recent iteration"
		}
	}
	return ""
}

// avoidStall limits the lanes so that a load takes the whole of a recent store, and reports whether enough are left.
func (p *plan) avoidStall(distance int64) bool {
	for lanes := 2; lanes <= p.smoothLanes && p.loop.Header.Hints&ir.HintVectorize == 0; lanes *= 2 {
		if distance%int64(lanes) != 0 && distance/int64(lanes) < forwardingVectors {
			p.smoothLanes = lanes / 2
		}
	}
	return p.smoothLanes > 1
}

// oftenFails reports whether a check is between parts of one array that move differently.
func (p *plan) oftenFails(c check) bool {
	x, y := &p.regions[c.first], &p.regions[c.second]
	return !x.Step.Equal(y.Step) && p.Inductions.Base(x.Start) == p.Inductions.Base(y.Start)
}

// conflict returns whether some check fails for vectors of a width.
func (p *plan) conflict(e analysis.Expander, lanes int) (either *ir.Value) {
	for _, c := range p.checks {
		x, y := &p.regions[c.first], &p.regions[c.second]
		var fails *ir.Value
		if step := x.Step.Const; x.Step.IsConst() && x.Step.Equal(y.Step) && step != 0 && max(step, -step) < farApart {
			fails = p.tooClose(e, c, lanes)
		} else {
			fails = e.Overlap(*x, *y, p.count)
		}
		either = e.Either(either, fails)
	}
	return either
}

// tooClose tests two regions that move together. They conflict only if, within
// one vector, the leader's access of a later iteration meets the other's of an
// earlier one, so a loop may still update an array in place.
func (p *plan) tooClose(e analysis.Expander, c check, lanes int) *ir.Value {
	x, y, in := &p.regions[c.first], &p.regions[c.second], &p.Inductions
	// x's iteration is from least to most ahead of y's.
	least, most := int64(1-lanes), int64(lanes-1)
	switch {
	case c.reordered || c.firstLeads && c.secondLeads:
	case c.firstLeads:
		least = 1
	default:
		most = -1
	}
	step := x.Step.Const
	low, high := x.Low+min(least*step, most*step)-y.High+1, x.High+max(least*step, most*step)-y.Low
	distance := in.Sub(in.Address(y.Start), in.Address(x.Start))
	return e.Compare(ir.ULT, e.Expand(distance.Plus(-low), ir.I64), p.f.Const(ir.I64, high-low))
}

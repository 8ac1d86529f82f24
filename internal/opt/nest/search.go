package nest

import (
	"fmt"
	"slices"
)

// moves is a set of transformations.
type moves uint8

const (
	canJam moves = 1 << iota
	canSink
	canTile
	allMoves = canJam | canSink | canTile
)

const (
	// worthwhile is the share of a loop's predicted time that a transformation must get below.
	worthwhile = 0.85
	// leastCycles is the time below which a loop is left alone.
	leastCycles = 400
	// maxCopies bounds the product of the factors by which the loops around a statement are unrolled.
	maxCopies = 8
)

// plan is a way to run a statement.
type plan struct {
	list      body
	decisions []decision
}

type decision struct {
	loop *node
	move moves
	what string
	// before and after are the predicted cycles for each of the innermost iterations that there were.
	before, after float64
	// longEnough is negative if the loop is too short to gain.
	longEnough form
}

// candidate is a transformed loop. Its list is nil if the transformation would be wrong.
type candidate struct {
	move       moves
	list       body
	what       string
	copies     int64
	leastTrips int64
}

// improve returns the quickest way to run the statement at a site, around
// which loops may still be unrolled by a factor. It tries the outer loops'
// transformations first, each with the best for the loops that it leaves within.
func (n *nest) improve(s *site, copies int64) plan {
	x := s.node()
	if !x.hasInnerLoop() || n.isSpent() {
		return plan{list: body{x}}
	}
	var best plan
	best.list = body{s.rewrite(func(inner *site) body {
		// What a strip leaves over is worth no more copies of its code, and no remark.
		if x.isStrip && inner.isOtherwise {
			return n.improve(inner, 1).list
		}
		p := n.improve(inner, copies)
		best.decisions = append(best.decisions, p.decisions...)
		return p.list
	})}
	if x.kind != repeat || x.allowed == 0 {
		return best
	}
	original := n.cycles(s, body{x})
	if original < leastCycles {
		return best
	}
	bound := worthwhile * n.cycles(s, best.list)
	for _, c := range n.candidates(s, copies) {
		if c.list == nil || sizeOf(c.list...) > maxTransformedSize {
			continue
		}
		p := n.improveAll(s, c.list, copies/c.copies)
		if after := n.cycles(s, p.list); after < bound {
			iterations := n.iterations(body{x})
			d := decision{x, c.move, c.what, original / iterations, after / iterations, x.mostTrips}
			if !d.longEnough.IsConst() {
				d.longEnough = d.longEnough.Plus(-c.leastTrips)
			}
			best, bound = plan{p.list, append([]decision{d}, p.decisions...)}, (worthwhile+1)/2*after
		}
	}
	return best
}

// improveAll improves each of the statements that replace the one at a site.
func (n *nest) improveAll(s *site, replacement body, copies int64) (p plan) {
	list := slices.Concat(s.list[:s.index], replacement, s.list[s.index+1:])
	for i := s.index; i < len(list)-(len(s.list)-s.index-1); {
		inner := n.improve(&site{s.outer, list, i, s.isOtherwise}, copies)
		list = slices.Replace(list, i, i+1, inner.list...)
		p.list, p.decisions, i = append(p.list, inner.list...), append(p.decisions, inner.decisions...), i+len(inner.list)
	}
	return p
}

// candidates lists the transformations that may help the loop at a site, simplest first.
func (n *nest) candidates(s *site, copies int64) (list []candidate) {
	const maxSkew = 2
	const leastLanes, smallTile, largeTile = 8, 32, 128
	x := s.node()
	trips := n.expectedTrips(s)
	waits := n.waitsInside(s)
	// Nothing can be said of the caches when subscripts depend on data.
	if !waits && slices.ContainsFunc(innerReferences(x), func(r reference) bool { return n.anySymbol(r.form, (*variable).isData) }) {
		return nil
	}
	if x.allowed&canJam != 0 && (waits || n.hasWorkToShare(x)) {
		for factor := int64(2); factor <= min(copies, 4) && float64(2*factor) <= trips; factor *= 2 {
			jammed, what := n.jam(s, factor, 0), fmt.Sprintf("unrolled %d times and jammed", factor)
			// Only a recurrence repays the extra loops of a skew.
			for skew := int64(1); jammed == nil && waits && skew <= maxSkew && heightOf(x.body) == 1; skew++ {
				jammed, what = n.jam(s, factor, skew), fmt.Sprintf("unrolled %d times, skewed by %d and jammed", factor, skew)
			}
			list = append(list, candidate{canJam, jammed, what, factor, factor})
		}
	}
	if x.allowed&canSink != 0 && trips >= leastLanes && (waits || n.hasLanesToFill(x)) {
		list = append(list, candidate{canSink, n.sink(s), "moved innermost", 1, leastLanes})
	}
	for _, width := range [...]int64{smallTile, largeTile} {
		if x.allowed&canTile != 0 && trips >= float64(2*width) && n.missesCache(s) {
			list = append(list, candidate{canTile, n.tile(s, width), fmt.Sprintf("tiled by %d with the loops within it", width), 1, 0})
		}
	}
	return list
}

// heightOf returns how deeply some statements' loops nest.
func heightOf(list body) (height int) {
	for _, x := range list {
		inner := max(heightOf(x.body), heightOf(x.otherwise))
		if x.kind == repeat {
			inner++
		}
		height = max(height, inner)
	}
	return height
}

package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// strip is a loop cut into runs of consecutive iterations, called lanes, whose
// inner loops have been brought into step. So far nothing has been reordered.
type strip struct {
	*nest
	site    *site
	outside variables
	width   int64
	// skew is how many iterations of an innermost loop each lane runs behind the one before.
	skew int64
	// strips counts the runs, and lanes is a loop over one of them. Neither has contents.
	strips, lanes *node
	// guards must hold for a run to be done as aligned says.
	guards  []form
	aligned body
}

// stepOf returns how much a loop's only test falls in each iteration, or 0 if it has several.
func (n *nest) stepOf(x *node) int64 {
	if len(x.tests) != 1 {
		return 0
	}
	return -n.factor(x.tests[0], x.result).Step.Const
}

func (n *nest) newStrip(s *site, width, skew int64) *strip {
	x := s.node()
	p := &strip{nest: n, site: s, outside: n.seenOutside(s), width: width, skew: skew}
	p.strips, p.lanes = n.cut(x, width)
	contents := n.rename(privateTo(x.body, p.outside)).putting(x.result, p.iteration(p.lanes.result)).copy(x.body)
	p.aligned = p.align(s.holding(p.lanes.with(contents, nil)), true).body
	return p
}

// cut returns empty loops over the runs of a loop's iterations, and over one run.
func (n *nest) cut(x *node, width int64) (strips, lanes *node) {
	strips = &node{kind: repeat, pos: x.pos, result: n.newSymbol(true)}
	lanes = &node{kind: repeat, pos: x.pos, result: n.newSymbol(true), hints: x.hints & ir.HintVectorize, mostTrips: x.mostTrips}
	start := n.times(width, strips.result)
	lanes.tests = []form{n.times(-1, lanes.result).Plus(width - 1)}
	for _, test := range x.tests {
		strips.tests = append(strips.tests, n.substitute(test, x.result, start))
		lanes.tests = append(lanes.tests, n.substitute(test, x.result, n.add(start, n.times(1, lanes.result))))
	}
	return strips, lanes
}

// iteration returns the original counter's value in a lane.
func (p *strip) iteration(lane *variable) form {
	return p.add(p.times(p.width, p.strips.result), p.times(1, lane))
}

// align rewrites the contents of the statement at a site so that as many loops as can be are
// alike in all lanes. together says that where one lane runs those contents, all do.
func (p *strip) align(s *site, together bool) *node {
	lane := p.lanes.result
	return s.rewrite(func(inner *site) body {
		x := inner.node()
		if !holdsLoop(x) {
			return body{x}
		}
		if x.kind == repeat {
			if pieces := p.splitLoop(inner, together); pieces != nil {
				return pieces
			}
		} else if len(x.tests) == 1 && x.tests[0].Mentions(lane.symbol) && p.guard(x.tests[0]) {
			return p.align(inner, together).body
		}
		differs := p.readsAny(x, func(v *variable) bool { return v == lane || v.isData() })
		return body{p.align(inner, together && !differs)}
	})
}

// guard makes a test hold in every lane, if that can be known when a run begins.
func (p *strip) guard(test form) bool {
	moving := p.factor(test, p.lanes.result)
	known := moving.Step.IsConst() && p.isLinear(test)
	p.eachSymbol(moving.Start, func(v *variable) { known = known && (v == p.strips.result || v.outside != nil || p.outside[v]) })
	if known {
		p.guards = keepLeast(p.guards, moving.Start.Plus(min(0, moving.Step.Const*(p.width-1))))
	}
	return known
}

// splitLoop divides the loop at a site into the iterations that all lanes have in common,
// and those before and after, which each lane runs on its own. It returns nil if it leaves the loop whole.
func (p *strip) splitLoop(s *site, together bool) body {
	const steepest = 4
	x := s.node()
	if p.stepOf(x) != 1 {
		return nil
	}
	lane := p.lanes.result
	trips := p.factor(p.factor(x.tests[0], x.result).Start.Plus(1), lane)
	slope := trips.Step.Const
	// A loop that gets shorter mostly does so by starting later, so lanes are in step at their ends.
	lag := max(0, -slope)
	if x.isInnermost() {
		lag += p.skew
	}
	common := trips.Start.Plus(-lag * (p.width - 1))
	if !trips.Step.IsConst() || max(slope, -slope) > steepest || lag == 0 && slope == 0 {
		return nil
	}
	// A loop runs at least once. So does the common part if it is all of the first lane's, and that lane gets here.
	if runs := lag == 0 && together && p.isLinear(common); !runs && !p.guard(common.Plus(-1)) {
		return nil
	}
	front, back := p.times(-lag, lane).Plus(lag*(p.width-1)), p.times(lag+slope, lane)
	private := privateTo(x.body, p.seenOutside(s))
	part := func(start, count form, allowed moves) *node {
		y := &node{kind: repeat, pos: x.pos, result: p.newSymbol(true), hints: x.hints, allowed: allowed, mostTrips: x.mostTrips}
		y.tests = []form{p.sub(count.Plus(-1), p.times(1, y.result))}
		y.body = p.rename(private).putting(x.result, p.add(start, p.times(1, y.result))).copy(x.body)
		return y
	}
	few := func(start, count form) body {
		y := part(start, count, 0)
		y.hints |= ir.HintNoVectorize | ir.HintNoUnroll
		return decided(&node{kind: choose, pos: x.pos, tests: []form{count.Plus(-1)}, body: body{y}})
	}
	aligned := p.align(s.holding(part(front, common, x.allowed)), together)
	return slices.Concat(few(form{}, front), body{aligned}, few(p.add(front, common), back))
}

// laneSite returns a place for the loop over lanes in which the guards hold, for dependence tests.
func (p *strip) laneSite() *site {
	strips := *p.site
	strips.list = body{p.strips}
	strips.index = 0
	return &site{outer: &site{outer: &strips, list: body{{kind: choose, tests: p.guards}}}, list: body{p.lanes}}
}

// overLanes returns a loop that runs some statements in each lane, with private variables of its own.
func (p *strip) overLanes(contents body, r *renaming) *node {
	lanes := *p.lanes
	lanes.result = p.newSymbol(true)
	r.putting(p.lanes.result, p.times(1, lanes.result))
	lanes.tests, lanes.body = r.forms(lanes.tests), r.copy(contents)
	return &lanes
}

// finish returns the loop over runs, given the code for one whose guards hold.
// Other runs are done as before, by a loop that may be transformed in the given ways.
func (p *strip) finish(guarded body, allowed moves) body {
	x := p.site.node()
	r := p.rename(privateTo(x.body, p.outside))
	leftover := p.overLanes(r.putting(x.result, p.iteration(p.lanes.result)).copy(x.body), p.rename(nil))
	leftover.allowed = allowed
	choice := &node{kind: choose, pos: x.pos, tests: p.guards, body: guarded, otherwise: body{leftover}, isStrip: true}
	return p.simplified(p.strips.with(decided(choice), nil))
}

// simplified returns a loop, or its contents if it runs only once.
func (n *nest) simplified(x *node) body {
	for _, test := range x.tests {
		if again := n.substitute(test, x.result, form{Const: 1}); again.IsConst() && again.Const < 0 {
			return n.rename(nil).putting(x.result, form{}).copy(x.body)
		}
	}
	return body{x}
}

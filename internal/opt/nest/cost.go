package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

const (
	// usualSize is what a parameter is taken to be, and usualTrips a count of which nothing is known.
	usualSize, usualTrips = 1000, 16
	// The cycles that it takes to start and end a loop, beside its iterations.
	scalarOverhead, vectorOverhead = 6, 20
)

// guessParameters gives each its usual value. One that shortens a loop is a start or a margin, and so is small.
func (n *nest) guessParameters(tree body) {
	const smallShare = 16
	for _, v := range n.symbols {
		if v != nil && v.outside != nil {
			v.usual = usualSize
		}
	}
	for x := range walk(tree...) {
		for i := 0; x.kind == repeat && i < len(x.tests[0].Terms); i++ {
			if t := x.tests[0].Terms[i]; t.Coefficient < 0 && n.symbols[t.Factors[0]].outside != nil {
				n.symbols[t.Factors[0]].usual = usualSize / smallShare
			}
		}
	}
}

// expected returns a form's value for parameters of the usual size, halfway through the loops that have been entered.
func (n *nest) expected(f form) float64 {
	sum := float64(f.Const)
	for _, t := range f.Terms {
		product := float64(t.Coefficient)
		for _, u := range t.Unknowns() {
			product *= n.symbols[u].usual
		}
		sum += product
	}
	return sum
}

// enter returns how often a loop is expected to run, and notes its counter's middle value.
func (n *nest) enter(x *node) (trips float64) {
	for i, test := range x.tests {
		moving := n.factor(test, x.result)
		count := (n.expected(moving.Start) + 1) / float64(-moving.Step.Const)
		if !n.isLinear(test) {
			count = usualTrips
		}
		if i == 0 || count < trips {
			trips = count
		}
	}
	trips = max(1, trips)
	x.result.usual = (trips - 1) / 2
	return trips
}

// enterAround enters the loops around a site.
func (n *nest) enterAround(s *site) {
	if s.outer != nil {
		if n.enterAround(s.outer); s.outer.node().kind == repeat {
			n.enter(s.outer.node())
		}
	}
}

func (n *nest) expectedTrips(s *site) float64 {
	n.enterAround(s)
	return n.enter(s.node())
}

// iterations returns how often the innermost loops among some statements run their bodies.
func (n *nest) iterations(list body) (count float64) {
	for _, x := range list {
		if x.kind == repeat {
			trips := n.enter(x)
			count += trips * max(1, n.iterations(x.body))
		} else if x.isStrip {
			count += n.iterations(x.body)
		} else {
			count += max(n.iterations(x.body), n.iterations(x.otherwise))
		}
	}
	return count
}

// cycles predicts the time of some statements that stand at a site.
func (n *nest) cycles(s *site, list body) float64 {
	n.enterAround(s)
	return n.computeCycles(s.outer, list, s.isOtherwise) + n.memoryCycles(list)
}

// computeCycles is the time if all data are in the nearest cache.
func (n *nest) computeCycles(outer *site, list body, isOtherwise bool) (cycles float64) {
	var work target.Work
	for i, x := range list {
		switch s := (&site{outer, list, i, isOtherwise}); {
		case x.isInnermost():
			cycles += n.innermost(s).total(n.enter(x))
		case x.kind == repeat:
			trips := n.enter(x)
			cycles += scalarOverhead + trips*(1+n.computeCycles(s, x.body, false))
		case x.kind == choose && x.isStrip:
			cycles += n.computeCycles(s, x.body, false)
		case x.kind == choose:
			cycles += max(n.computeCycles(s, x.body, false), n.computeCycles(s, x.otherwise, true))
		default:
			timing := n.timing(x, 0)
			work.Add(&timing.Work, 1)
		}
	}
	return cycles + float64(work.Cycles())
}

// pace is the time of an innermost loop's iteration.
type pace struct {
	// issue is the bound that the ports set, and chain that of the longest recurrence.
	issue, chain float64
	// vector is the time in a vector loop, or 0 if there can be none.
	vector float64
	lanes  int
}

func (p pace) total(trips float64) float64 {
	// The core starts on the next run of a loop while this many cycles of the last are unfinished.
	const overlap = 40
	cycles := scalarOverhead + max(trips*p.issue, trips*p.chain-overlap)
	if p.vector > 0 && trips >= float64(p.lanes) {
		cycles = min(cycles, vectorOverhead+trips*p.vector)
	}
	return cycles
}

// waitsInside reports whether an innermost loop within the statement at a site is bound by a recurrence.
func (n *nest) waitsInside(s *site) (waits bool) {
	if s.node().isInnermost() {
		p := n.innermost(s)
		return p.chain > p.issue/worthwhile
	}
	s.rewrite(func(inner *site) body {
		waits = waits || holdsLoop(inner.node()) && n.waitsInside(inner)
		return body{inner.node()}
	})
	return waits
}

// innermost returns the pace of the loop at a site.
func (n *nest) innermost(s *site) pace {
	x := s.node()
	if p, known := n.paces[x]; known {
		return p
	}
	moving, held := n.movingIn(x)
	p := pace{issue: n.issueCycles(x, moving, held, 0), chain: n.chainCycles(x, moving)}
	if p.lanes = n.lanesOf(x, moving); p.lanes > 1 && n.isParallel(s) {
		p.vector = n.issueCycles(x, moving, held, p.lanes) / float64(p.lanes)
	}
	n.paces[x] = p
	return p
}

// movingIn returns the statements that stay in a loop, and the variables that they read but do not assign.
func (n *nest) movingIn(x *node) (moving body, held []*variable) {
	_, times := assignedIn(x)
	changes := func(v *variable) bool { return times[v] > 0 }
	for y := range walk(x.body...) {
		if y.result != nil && y.kind != load && times[y.result] == 1 && !n.readsAny(y, changes) {
			times[y.result] = 0
			continue
		}
		moving = append(moving, y)
	}
	for _, y := range moving {
		for _, v := range y.args {
			if !changes(v) && v.typ.IsFloat() && !slices.Contains(held, v) {
				held = append(held, v)
			}
		}
	}
	return moving, held
}

// carriedBy lists the variables that take a value from one iteration to the next.
func (n *nest) carriedBy(moving body) (carried []*variable) {
	_, pending := assignedIn(moving...)
	for _, y := range moving {
		n.eachRead(y, func(v *variable) {
			if pending[v] > 0 {
				carried, pending[v] = append(carried, v), 0
			}
		})
		pending[y.result] = 0
	}
	return carried
}

// lanesOf returns how many iterations a vector could hold, if memory allows.
func (n *nest) lanesOf(x *node, moving body) int {
	widest := 8
	_, changing := assignedIn(moving...)
	for _, y := range moving {
		if y.kind == compute && y.source.Op == ir.OpCall && !y.source.HasEffects() {
			return 1
		}
		if y.isAccess() || y.kind == compute {
			widest = max(widest, y.value().typ.Bits())
		}
		// Gathers seldom pay, and under a condition only neighbouring elements do without them.
		if y.isAccess() && (n.isScattered(y, changing) || !slices.Contains(x.body, y) && !n.isContiguous(y, x)) {
			return 1
		}
	}
	// Only integers may be summed in another order.
	isOrdered := slices.ContainsFunc(n.carriedBy(moving), func(v *variable) bool { return !v.typ.IsInt() })
	if widest > 64 || x.hints&ir.HintNoVectorize != 0 || isOrdered {
		return 1
	}
	return n.Target.VectorBits() / widest
}

// timing is that of a statement on vectors of some lanes, or on scalars if that is 0.
func (n *nest) timing(x *node, lanes int) target.Timing {
	model := n.Target.Model()
	switch x.kind {
	case assign:
		return target.Timing{}
	case evaluate, choose:
		return model.Timing(ir.OpAdd, ir.I32.Vector(lanes), ir.I32.Vector(lanes))
	case load:
		return model.Timing(ir.OpLoad, x.result.typ.Vector(lanes), x.result.typ.Vector(lanes))
	case store:
		return model.Timing(ir.OpStore, ir.Void, x.args[1].typ.Vector(lanes))
	}
	op, t, arg := x.source.Op, x.source.Type, x.source.Type
	switch {
	case op == ir.OpCall:
		op = ir.OpSqrt
	case lanes == 0 && x.source.Block != nil:
		return model.TimingOf(x.source)
	case op != ir.OpSelect && len(x.args) > 0:
		arg = x.args[0].typ
	}
	return model.Timing(op, t.Vector(lanes), arg.Vector(lanes))
}

// issueCycles is how long one iteration, or one vector of them, keeps the busiest ports.
func (n *nest) issueCycles(x *node, moving body, held []*variable, lanes int) float64 {
	const temporaries, maxStreams = 3, 12
	model := n.Target.Model()
	var work target.Work
	add := func(timing target.Timing, times int) { work.Add(&timing.Work, float32(times)) }
	var streams []form
	for _, y := range moving {
		if y.isAccess() && !slices.ContainsFunc(streams, y.form.SameTerms) {
			streams = append(streams, y.form)
		}
		if !y.isAccess() || lanes == 0 || n.isContiguous(y, x) {
			add(n.timing(y, lanes), 1)
			continue
		}
		// Each lane's element moves alone, and takes a shuffle and an addition to its address.
		t := y.accessType()
		add(n.timing(y, 0), lanes)
		add(model.Timing(ir.OpShuffle, t.Vector(lanes), t.Vector(lanes)), lanes-1)
		add(model.Timing(ir.OpAdd, ir.I64, ir.I64), lanes)
	}
	carried := len(n.carriedBy(moving))
	registers := n.Target.Registers(ir.F64) - temporaries
	add(model.Timing(ir.OpLoad, ir.F64.Vector(lanes), ir.F64.Vector(lanes)), max(0, len(held)+carried-registers))
	add(model.Timing(ir.OpStore, ir.Void, ir.F64.Vector(lanes)), max(0, carried-registers))
	add(model.Timing(ir.OpLoad, ir.I64, ir.I64), max(0, len(streams)-maxStreams))
	add(model.Timing(ir.OpAdd, ir.I64, ir.I64), 1)
	return float64(work.Cycles())
}

// isScattered reports whether an address depends on data that a loop changes.
func (n *nest) isScattered(access *node, changing map[*variable]int) bool {
	return changing[access.args[0]] > 0 || n.mentionsAny(access.form, changing)
}

// isContiguous reports whether a loop takes an access from one element to the next.
func (n *nest) isContiguous(access, x *node) bool {
	step := n.factor(access.form, x.result).Step
	return step.IsConst() && max(step.Const, -step.Const) == access.accessType().Size()
}

// chainCycles runs a few iterations as fast as their results allow, and returns the pace at which they settle.
func (n *nest) chainCycles(x *node, moving body) float64 {
	const warmUp, measured = 2, 2
	feeders := n.feedersIn(x, moving)
	latencies := make([]float64, len(moving))
	for i, y := range moving {
		if y.kind == compute {
			latencies[i] = float64(n.timing(y, 0).Latency)
		}
	}
	ready, done := map[*variable]float64{}, make([]float64, len(moving))
	var earlier float64
	for iteration := range warmUp + measured {
		if iteration == warmUp {
			earlier = slices.Max(append(done, 0))
		}
		for i, y := range moving {
			var start float64
			n.eachRead(y, func(v *variable) { start = max(start, ready[v]) })
			if feeder := feeders[i]; feeder >= 0 {
				start = max(start, done[feeder]+float64(n.core.Forward))
			}
			if done[i] = start + latencies[i]; y.result != nil {
				ready[y.result] = done[i]
			}
		}
	}
	return (slices.Max(append(done, 0)) - earlier) / measured
}

// feedersIn gives, for each load of what a store wrote one iteration before, that store's index, and otherwise -1.
func (n *nest) feedersIn(x *node, moving body) []int {
	feeders := make([]int, len(moving))
	for i, y := range moving {
		feeders[i] = -1
		if y.kind == load && y.array.written {
			next := n.add(y.form, n.factor(y.form, x.result).Step)
			feeders[i] = slices.IndexFunc(moving, func(w *node) bool {
				return w.kind == store && w.array == y.array && w.form.Equal(next)
			})
		}
	}
	return feeders
}

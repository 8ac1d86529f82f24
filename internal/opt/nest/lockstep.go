package nest

// The lanes of a strip can run in lock step: they enter the inner loops
// together, and take turns only at the code between. Interchange,
// unroll-and-jam, tiling and outer-loop vectorization all do that, so they share
// one test, which is that of Callahan, Cocke and Kennedy, "Estimating Interlock
// and Improving Balance for Pipelined Architectures" (1988).

import "slices"

// phase is either a loop or choice that lanes enter together, or statements that they run in turn.
type phase struct {
	entered         *node
	body, otherwise []*phase

	// uniform statements give the same in every lane, and run once, before the rest.
	uniform, varying body
}

// lockstep is a strip's contents in phases.
type lockstep struct {
	*strip
	phases []*phase
	// turns lists the phases that are not entered, in order.
	turns []*phase

	enters      func(*node) bool
	assignments map[*variable]int
	isUniform   variables
	stores      []reference
	references  []turnReference
}

// turnReference is an access in a turn.
type turnReference struct {
	reference
	turn int
	// entered holds the counters of the entered loops around it.
	entered []*variable
}

// inLockStep divides a strip into phases that enter the uniform loops and choices for which enters is true.
// It returns nil if that would change what the code does.
func (p *strip) inLockStep(enters func(*node) bool) *lockstep {
	l := &lockstep{strip: p, enters: enters, isUniform: variables{}}
	_, l.assignments = assignedIn(p.aligned...)
	l.stores = slices.DeleteFunc(referencesIn(p.aligned, body{p.lanes}), func(r reference) bool { return r.kind != store })
	l.phases = l.divide(p.aligned, body{p.lanes}, nil)
	if !slices.ContainsFunc(l.phases, entersLoop) || !l.keepsSharedVariables() || !l.keepsDependences() {
		return nil
	}
	return l
}

func entersLoop(ph *phase) bool {
	return ph.entered != nil && ph.entered.kind == repeat ||
		slices.ContainsFunc(ph.body, entersLoop) || slices.ContainsFunc(ph.otherwise, entersLoop)
}

func (l *lockstep) varies(v *variable) bool {
	return v == l.lanes.result || l.assignments[v] > 0 && !l.isUniform[v]
}

func (l *lockstep) divide(list, within body, entered []*variable) (phases []*phase) {
	var turn *phase
	for _, x := range list {
		if holdsLoop(x) && l.enters(x) && !l.readsAny(x, func(v *variable) bool { return v != x.result && l.varies(v) }) {
			inner := entered
			if x.kind == repeat {
				l.isUniform[x.result], inner = true, append(slices.Clip(entered), x.result)
			}
			ph := &phase{entered: x, body: l.divide(x.body, append(slices.Clip(within), x), inner)}
			ph.otherwise = l.divide(x.otherwise, within, inner)
			phases, turn = append(phases, ph), nil
			continue
		}
		if turn == nil {
			turn = &phase{}
			phases, l.turns = append(phases, turn), append(l.turns, turn)
		}
		if l.givesTheSame(x, within) {
			l.isUniform[x.result], turn.uniform = true, append(turn.uniform, x)
			continue
		}
		turn.varying = append(turn.varying, x)
		for _, r := range referencesIn(body{x}, within) {
			l.references = append(l.references, turnReference{r, len(l.turns), entered})
		}
	}
	return phases
}

// givesTheSame reports whether a statement may run once for all lanes.
func (l *lockstep) givesTheSame(x *node, within body) bool {
	if x.result == nil || x.kind == repeat || l.assignments[x.result] > 1 || l.outside[x.result] || l.readsAny(x, l.varies) {
		return false
	}
	s := l.laneSite()
	mayChangeIt := func(w reference) bool { return l.meet(s, reference{x, within}, w).isPossible() }
	return x.kind != load || !slices.ContainsFunc(l.stores, mayChangeIt)
}

// keepsSharedVariables reports whether lanes still see each other's assignments in order. They
// do if each variable that they share stays within one turn, which no entered loop repeats.
func (l *lockstep) keepsSharedVariables() bool {
	turnOf := map[*variable]*phase{}
	var check func(phases []*phase, repeated bool) bool
	check = func(phases []*phase, repeated bool) bool {
		kept := true
		for _, ph := range phases {
			if ph.entered != nil {
				inner := repeated || ph.entered.kind == repeat
				kept = kept && check(ph.body, inner) && check(ph.otherwise, inner)
			}
			for x := range walk(ph.varying...) {
				l.eachMention(x, func(v *variable) {
					if l.outside[v] && l.assignments[v] > 0 {
						kept, turnOf[v] = kept && !repeated && (turnOf[v] == nil || turnOf[v] == ph), ph
					}
				})
			}
		}
		return kept
	}
	return check(l.phases, false)
}

// keepsDependences reports whether no lane can overtake an earlier one on the way to the same memory.
func (l *lockstep) keepsDependences() bool {
	s, lane := l.laneSite(), l.lanes.result
	for _, a := range l.references {
		for _, b := range l.references {
			common := 0
			for common < min(len(a.entered), len(b.entered)) && a.entered[common] == b.entered[common] {
				common++
			}
			if l.isSpent() {
				return false
			}
			if common == 0 && b.turn >= a.turn {
				continue
			}
			m := l.meet(s, a.reference, b.reference).precedes(first, lane, lane)
			if !m.isPossible() {
				continue
			}
			for _, counter := range a.entered[:common] {
				if m.mayPrecede(second, counter) {
					return false
				}
				m.coincide(counter)
			}
			if b.turn < a.turn && m.isPossible() {
				return false
			}
		}
	}
	return true
}

// build returns the statements of some phases, given a way to run a turn in every lane, and the moves that entered loops keep.
func build(phases []*phase, kept moves, inLanes func(*phase) body) (list body) {
	for _, ph := range phases {
		if ph.entered != nil {
			x := ph.entered.with(build(ph.body, kept, inLanes), build(ph.otherwise, kept, inLanes))
			x.allowed &= kept
			list = append(list, x)
		} else if list = append(list, ph.uniform...); len(ph.varying) > 0 {
			list = append(list, inLanes(ph)...)
		}
	}
	return list
}

// laneVariables lists the variables of which each lane needs its own.
func (l *lockstep) laneVariables(list body) []*variable {
	return slices.DeleteFunc(privateTo(list, l.outside), l.isUniform.has)
}

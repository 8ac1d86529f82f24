package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/analysis/polyhedron"
)

// reference is an access with the loops and choices whose tests hold there,
// outermost first, from some site inward.
type reference struct {
	*node
	within body
}

// referencesIn lists the accesses of some statements that lie within some loops.
func referencesIn(list, within body) (references []reference) {
	for _, x := range list {
		if x.isAccess() {
			references = append(references, reference{x, within})
		} else if x.kind == repeat || x.kind == choose {
			references = append(references, referencesIn(x.body, append(slices.Clip(within), x))...)
			references = append(references, referencesIn(x.otherwise, within)...)
		}
	}
	return references
}

// mayConflict reports whether two accesses are not plainly independent of each other.
func mayConflict(a, b *node) bool {
	return (a.kind == store || b.kind == store) && (a.array == b.array || slices.Contains(a.array.entangled, b.array))
}

// areApart reports whether two accesses touch different bytes while all counters stand still.
func (n *nest) areApart(a, b *node) bool {
	if a.array != b.array {
		return !slices.Contains(a.array.entangled, b.array)
	}
	if !a.array.staysPut() {
		return false
	}
	if gap := b.form.Const - a.form.Const; a.form.SameTerms(b.form) {
		return gap >= a.accessType().Size() || gap <= -b.accessType().Size()
	}
	for d := 1; d < len(a.subscripts); d++ {
		if a.subscripts[d].SameTerms(b.subscripts[d]) && a.subscripts[d].Const != b.subscripts[d].Const {
			return true
		}
	}
	return false
}

// The two runs of a pair's accesses, which each have their own counters, and what they share.
const (
	first = iota
	second
	shared
)

type column struct {
	factors [len(analysis.AffineTerm{}.Factors)]analysis.Unknown
	side    int
}

// meeting is the condition under which two accesses touch the same byte, in
// one iteration of the loops around a site. Callers narrow it by an order.
type meeting struct {
	*nest
	pair    [2]reference
	columns []column
	rows    []polyhedron.Inequality
}

// meet returns the meeting of two references, or nil if there is none. It lasts until the next call.
func (n *nest) meet(s *site, a, b reference) *meeting {
	if !mayConflict(a.node, b.node) {
		return nil
	}
	m := &n.meeting
	m.nest, m.pair, m.columns, m.rows = n, [2]reference{a, b}, m.columns[:0], m.rows[:0]
	if a.array != b.array || a.subscripts == nil {
		return m
	}
	for d := range a.subscripts {
		var slack [2]int64
		if d == 0 {
			slack = [2]int64{a.accessType().Size() - 1, b.accessType().Size() - 1}
		}
		m.atMost(second, b.subscripts[d], first, a.subscripts[d].Plus(slack[first]))
		m.atMost(first, a.subscripts[d], second, b.subscripts[d].Plus(slack[second]))
	}
	for x := range s.around() {
		m.requireTests(x, shared)
	}
	for side, r := range m.pair {
		for _, x := range r.within {
			m.requireTests(x, side)
		}
	}
	return m
}

func (m *meeting) requireTests(x *node, side int) {
	for _, test := range x.tests {
		m.atMost(side, form{}, side, test)
	}
	if x.kind == repeat {
		m.atMost(side, form{}, side, m.times(1, x.result))
	}
}

// atMost requires that one side's form be at most another side's. What the solver cannot take is left out.
func (m *meeting) atMost(lowSide int, low form, highSide int, high form) {
	row := polyhedron.Inequality{Const: high.Const - low.Const}
	if m.isLinear(low) && m.isLinear(high) && m.addTerms(&row, low, lowSide, -1) && m.addTerms(&row, high, highSide, 1) {
		m.rows = append(m.rows, row)
	}
}

func (m *meeting) addTerms(row *polyhedron.Inequality, f form, side int, sign int64) bool {
	const maxFactor = 1 << 24
	for _, t := range f.Terms {
		c := column{t.Factors, shared}
		isItsLoop := func(x *node) bool { return x.kind == repeat && x.result.symbol == t.Factors[0] }
		if side != shared && slices.ContainsFunc(m.pair[side].within, isItsLoop) {
			c.side = side
		}
		i := slices.Index(m.columns, c)
		if i < 0 && len(m.columns) < polyhedron.MaxVariables {
			i, m.columns = len(m.columns), append(m.columns, c)
		}
		if i < 0 || t.Coefficient > maxFactor || t.Coefficient < -maxFactor {
			return false
		}
		row.Coefficients[i] += int32(sign * t.Coefficient)
	}
	return true
}

// isPossible reports whether the requirements so far may be met.
func (m *meeting) isPossible() bool {
	return m != nil && !m.solver.Contradicts(m.rows, len(m.columns))
}

// precedes requires that one side's counter be less than the other's.
func (m *meeting) precedes(side int, earlier, later *variable) *meeting {
	if m != nil {
		m.atMost(side, m.times(1, earlier).Plus(1), second-side, m.times(1, later))
	}
	return m
}

// coincide requires that a loop be in the same iteration on both sides.
func (m *meeting) coincide(counter *variable) {
	m.atMost(first, m.times(1, counter), second, m.times(1, counter))
	m.atMost(second, m.times(1, counter), first, m.times(1, counter))
}

// mayPrecede reports whether the requirements may be met with one side in an earlier iteration of a loop.
func (m *meeting) mayPrecede(side int, counter *variable) bool {
	before := len(m.rows)
	possible := m.precedes(side, counter, counter).isPossible()
	m.rows = m.rows[:before]
	return possible
}

// isParallel reports whether no iteration of the loop at a site touches memory that another writes.
func (n *nest) isParallel(s *site) bool {
	counter, references := s.node().result, referencesIn(body{s.node()}, nil)
	for i, a := range references {
		for _, b := range references[:i+1] {
			if m := n.meet(s, a, b); m != nil && (m.mayPrecede(first, counter) || a.node != b.node && m.mayPrecede(second, counter)) {
				return false
			}
		}
	}
	return true
}

// Package polyhedron owns the question whether linear inequalities have a
// solution in integers. It is Fourier-Motzkin elimination with the rounding of
// Pugh's "The Omega Test" (1991), but without that test's exhaustive last
// resort, so it may fail to show that there is none.
package polyhedron

import "slices"

const (
	// MaxVariables bounds the variables of a system.
	MaxVariables = 23
	// maxCoefficient and maxConstant keep the sum of two products within an int64.
	maxCoefficient = 1 << 20
	maxConstant    = 1 << 41
	maxRows        = 200
)

// Inequality says that Const plus the sum of each variable times its coefficient is not negative.
type Inequality struct {
	Const        int64
	Coefficients [MaxVariables]int32
}

// Solver keeps buffers from one question to the next.
type Solver struct {
	rows, earlier []Inequality
	// Steps counts the inequalities considered so far, for callers with a budget.
	Steps int
}

// Contradicts reports whether no integers satisfy all of the inequalities,
// which mention only the given number of variables. It may err toward false.
func (s *Solver) Contradicts(system []Inequality, variables int) bool {
	s.rows = s.rows[:0]
	for i := range system {
		if s.combine(&system[i], 1, &Inequality{}, 0, variables) {
			return true
		}
	}
	for {
		v := s.cheapest(variables)
		if v < 0 {
			return false
		}
		if s.eliminate(v, variables) {
			return true
		}
	}
}

// cheapest returns the variable whose elimination adds the fewest rows, or -1 if none is left.
func (s *Solver) cheapest(variables int) int {
	var above, below [MaxVariables]int
	for i := range s.rows {
		for v, c := range s.rows[i].Coefficients[:variables] {
			if c > 0 {
				below[v]++
			} else if c < 0 {
				above[v]++
			}
		}
	}
	best, least := -1, 0
	for v := range variables {
		if added := above[v]*below[v] - above[v] - below[v]; above[v]+below[v] > 0 && (best < 0 || added < least) {
			best, least = v, added
		}
	}
	return best
}

// eliminate replaces the bounds on a variable by what they imply, and reports a contradiction.
func (s *Solver) eliminate(v, variables int) bool {
	s.rows, s.earlier = s.earlier[:0], s.rows
	for i := range s.earlier {
		if s.earlier[i].Coefficients[v] == 0 {
			s.rows = append(s.rows, s.earlier[i])
		}
	}
	for i := range s.earlier {
		lower := &s.earlier[i]
		for j := 0; lower.Coefficients[v] > 0 && j < len(s.earlier); j++ {
			upper := &s.earlier[j]
			if upper.Coefficients[v] < 0 && s.combine(lower, -int64(upper.Coefficients[v]), upper, int64(lower.Coefficients[v]), variables) {
				return true
			}
		}
	}
	return false
}

// combine adds the row m*x + n*y, and reports whether that is false on its face.
// A row that is too large is dropped, which can only leave more solutions.
func (s *Solver) combine(x *Inequality, m int64, y *Inequality, n int64, variables int) bool {
	s.Steps++
	var sums [MaxVariables]int64
	var divisor int64
	for v := range variables {
		sums[v] = m*int64(x.Coefficients[v]) + n*int64(y.Coefficients[v])
		for rest := max(sums[v], -sums[v]); rest != 0 && divisor != 1; {
			divisor, rest = rest, divisor%rest
		}
	}
	row := Inequality{Const: m*x.Const + n*y.Const}
	if divisor == 0 {
		return row.Const < 0
	}
	if divisor > 1 {
		row.Const = FloorDivide(row.Const, divisor)
	}
	for v, sum := range sums[:variables] {
		if sum == 0 {
			continue
		}
		if sum /= divisor; max(sum, -sum) > maxCoefficient {
			return false
		}
		row.Coefficients[v] = int32(sum)
	}
	if row.Const > maxConstant || row.Const < -maxConstant {
		return false
	}
	if i := slices.IndexFunc(s.rows, func(r Inequality) bool { return r.Coefficients == row.Coefficients }); i >= 0 {
		s.rows[i].Const = min(s.rows[i].Const, row.Const)
	} else if len(s.rows) < maxRows {
		s.rows = append(s.rows, row)
	}
	return false
}

// FloorDivide rounds a quotient down. The divisor is positive.
func FloorDivide(dividend, divisor int64) int64 {
	if dividend%divisor < 0 {
		return dividend/divisor - 1
	}
	return dividend / divisor
}

// Package series owns Laurent expansions of formulas, with symbolic coefficients.
// What has no such expansion, as log(x) at 0, stays in the coefficients as it is.
package series

import (
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/algebra"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Center is where a formula is expanded.
type Center string

// The centers.
const (
	Zero             Center = "0"
	PositiveInfinity Center = "+∞"
	NegativeInfinity Center = "-∞"
)

// series is the sum of terms[i] t^(low+i), and unknown terms beyond. The small
// quantity t is the variable at zero, and one over its magnitude at infinity.
type series struct {
	low   int
	terms []algebra.Poly
}

func (s series) end() int { return s.low + len(s.terms) }

func (s series) at(power int) algebra.Poly {
	if power < s.low {
		return nil
	}
	return s.terms[power-s.low]
}

type expander struct {
	*algebra.Ring
	variable *expr.Node
	center   Center
	order    int
	// expanded holds the series of the nodes that depend on the variable.
	expanded map[*expr.Node]series
}

// Expand returns truncations of a formula's series, of rising length up to
// order terms. The variable may be any subexpression.
func Expand(ring *algebra.Ring, root, variable *expr.Node, center Center, order int) []*expr.Node {
	e := &expander{ring, variable, center, order, map[*expr.Node]series{}}
	t := e.constant(algebra.Ratio(1, 1))
	if t.low = 1; center != Zero {
		t.low = -1
	}
	if center == NegativeInfinity {
		t.terms[0] = algebra.Ratio(-1, 1)
	}
	e.expanded[variable] = t
	for _, n := range expr.Order(root) {
		depends := slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return e.expanded[arg].terms != nil })
		if depends && n != variable && !e.Failed {
			e.expanded[n] = e.expand(n)
		}
	}
	if e.Failed {
		return nil
	}
	return e.truncations(e.of(root))
}

func (e *expander) of(n *expr.Node) series {
	if s, ok := e.expanded[n]; ok {
		return s
	}
	if n.Op == expr.Number || n.Cost() <= 8 {
		return e.constant(e.From(n))
	}
	return e.constant(e.Atom(n))
}

func (e *expander) constant(c algebra.Poly) series {
	s := series{terms: make([]algebra.Poly, e.order)}
	s.terms[0] = c
	return s
}

func (e *expander) ratio(a, b int) series { return e.constant(algebra.Ratio(a, b)) }

// trim drops the leading terms that are zero.
func (e *expander) trim(s series) series {
	for len(s.terms) > 0 && e.IsZero(s.terms[0]) {
		s = series{s.low + 1, s.terms[1:]}
	}
	return s
}

func (e *expander) add(a, b series) series {
	sum, end := series{low: min(a.low, b.low), terms: []algebra.Poly{}}, min(a.end(), b.end())
	for power := sum.low; power < end; power++ {
		sum.terms = append(sum.terms, e.Add(a.at(power), b.at(power)))
	}
	return e.trim(sum)
}

func (e *expander) scale(s series, factor algebra.Poly) series {
	scaled := series{s.low, make([]algebra.Poly, len(s.terms))}
	for i, term := range s.terms {
		scaled.terms[i] = e.Mul(term, factor)
	}
	return e.trim(scaled)
}

func (e *expander) negate(s series) series { return e.scale(s, algebra.Ratio(-1, 1)) }

func (e *expander) multiply(a, b series) series {
	product := series{a.low + b.low, make([]algebra.Poly, min(len(a.terms), len(b.terms)))}
	for k := range product.terms {
		for i := 0; i <= k; i++ {
			product.terms[k] = e.Add(product.terms[k], e.Mul(a.terms[i], b.terms[k-i]))
		}
	}
	return e.trim(product)
}

// unitPower returns s over its leading term, to the power p/q, by J. C. P. Miller's recurrence.
func (e *expander) unitPower(s series, p, q int) series {
	if s = e.trim(s); len(s.terms) == 0 {
		e.Failed = true
		return e.ratio(1, 1)
	}
	unit, result := e.scale(s, e.Inverse(s.terms[0])), series{0, make([]algebra.Poly, len(s.terms))}
	result.terms[0] = algebra.Ratio(1, 1)
	for k := 1; k < len(unit.terms); k++ {
		for i := 1; i <= k; i++ {
			if term := e.Mul(unit.terms[i], result.terms[k-i]); term != nil {
				result.terms[k] = e.Add(result.terms[k], e.Mul(term, algebra.Ratio(i*p-(k-i)*q, k*q)))
			}
		}
	}
	return result
}

func (e *expander) power(s series, k int) series {
	s = e.trim(s)
	result := e.unitPower(s, k, 1)
	if e.Failed {
		return result
	}
	result.low = s.low * k
	return e.scale(result, e.Power(s.terms[0], k))
}

func (e *expander) derivative(s series) series {
	result := series{s.low - 1, make([]algebra.Poly, len(s.terms))}
	for i, term := range s.terms {
		result.terms[i] = e.Mul(term, algebra.Ratio(s.low+i, 1))
	}
	return e.trim(result)
}

// integral returns the series that starts at a constant and has a derivative without a pole.
func (e *expander) integral(start algebra.Poly, derivative series) series {
	if derivative.low < 0 {
		e.Failed = true
		return e.constant(start)
	}
	result := series{derivative.low + 1, make([]algebra.Poly, len(derivative.terms))}
	for i, term := range derivative.terms {
		result.terms[i] = e.Mul(term, algebra.Ratio(1, result.low+i))
	}
	if start == nil {
		return result
	}
	return e.add(e.constant(start), result)
}

// truncations writes the first terms in Horner's form: every short length, and some of the longer.
func (e *expander) truncations(s series) (formulas []*expr.Node) {
	var powers []int
	var coefficients []*expr.Node
	for i, term := range s.terms {
		if e.IsZero(term) {
			continue
		}
		if e.center == NegativeInfinity && (s.low+i)%2 != 0 {
			term = e.Sub(nil, term)
		}
		powers, coefficients = append(powers, s.low+i), append(coefficients, e.Expr(term))
		if count := len(powers); !e.Failed && (count <= 8 || count%2 == 0) {
			formulas = append(formulas, e.horner(powers, coefficients))
		}
	}
	if len(formulas) == 0 && !e.Failed {
		return []*expr.Node{e.variable.Graph.Int(0)}
	}
	return formulas
}

func (e *expander) horner(powers []int, coefficients []*expr.Node) *expr.Node {
	last := len(powers) - 1
	sum := coefficients[last]
	for i := last - 1; i >= 0; i-- {
		if step := e.variable.Power(powers[i+1] - powers[i]); e.center == Zero {
			sum = sum.TimesPlus(step, coefficients[i])
		} else {
			sum = coefficients[i].Plus(sum.Over(step))
		}
	}
	return e.timesPower(sum, powers[0])
}

// timesPower multiplies by t^k up to its sign, a factor at a time so that nothing overflows early.
func (e *expander) timesPower(n *expr.Node, k int) *expr.Node {
	apply := (*expr.Node).Times
	if k > 0 != (e.center == Zero) {
		apply = (*expr.Node).Over
	}
	if k = max(k, -k); k > 4 {
		return apply(n, e.variable.Power(k))
	}
	for range k {
		n = apply(n, e.variable)
	}
	return n
}

package search

import (
	"math"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

// total is what the search minimizes.
func (s *search) total(c *candidate, price, caution float64) float64 {
	total := price * float64(c.cost)
	for i := range s.points {
		total += s.loss(c, i, caution)
	}
	return total
}

// shrink replaces parts of a program by others that it computes anyway, where that pays.
// This drops needless corrections and branches, and lets branches share the better form of a value.
func (s *search) shrink(c *candidate, price float64) *candidate {
	defer s.timed("shrinking", time.Now())
	const maxTrials = 120
	if c == s.original || c.cost > maxRewritten {
		return c
	}
	shrunk, least := c, s.total(c, price, s.caution)
	trials := s.substitutions(c.formula)
	// From the root down, a change leaves the remaining nodes as they were.
	for _, trial := range trials[:min(len(trials), maxTrials)] {
		formula := shrunk.formula.Replace(trial).Tidied()
		if formula.Cost() >= shrunk.cost {
			continue
		}
		next := s.derive(formula, c, "simplified", 0)
		if total := s.total(next, price, s.caution); total < least {
			shrunk, least = next, total
		}
	}
	return shrunk
}

// substitutions lists the pairs of a formula's parts that mostly have the same value.
func (s *search) substitutions(formula *expr.Node) (trials []map[*expr.Node]*expr.Node) {
	const count = 32
	var inputs [][]float64
	for i := 0; i < len(s.points); i += len(s.points)/count + 1 {
		inputs = append(inputs, s.points[i].Inputs)
	}
	for _, point := range s.points {
		if point.Kind == sample.Ordinary && len(inputs) < 2*count {
			inputs = append(inputs, point.Inputs)
		}
	}
	evaluator, tolerance := s.arithmetic.On(inputs), math.Sqrt(s.graph.Format.Epsilon())
	agree := func(a, b []float64, sign float64) bool {
		same := 0
		for i := range a {
			if math.Abs(a[i]-sign*b[i]) < tolerance*math.Abs(a[i]) {
				same++
			}
		}
		return 5*same >= 3*len(a)
	}
	nodes := slices.DeleteFunc(expr.Order(formula), func(n *expr.Node) bool { return n.Op.IsTest() })
	for _, n := range slices.Backward(nodes) {
		var others []*expr.Node
		if n.Op == expr.If {
			others = append(others, n.Args[1:]...)
		}
		for _, m := range nodes {
			if m == n || len(n.Args) == 0 {
				continue
			} else if agree(evaluator.Values(n), evaluator.Values(m), 1) {
				others = append(others, m)
			} else if agree(evaluator.Values(n), evaluator.Values(m), -1) {
				others = append(others, m.Negated())
			}
		}
		for _, m := range distinct(others) {
			// A replacement that is made from n must stay as it is.
			if m != n {
				trials = append(trials, map[*expr.Node]*expr.Node{m: m, n: m})
			}
		}
	}
	s.otherSteps += len(nodes) * len(nodes) * len(inputs)
	return trials
}

package search

import (
	"math"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/compensate"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/reshape"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// finish applies to the most useful candidates the changes that rewriting would undo.
func (s *search) finish(favourites []*candidate) {
	defer s.timed("finishing", time.Now())
	only := []*candidate{s.original}
	for _, c := range distinct(favourites, s.cover(only, 4, price/4, 0, truncated), s.cover(only, 4, price/4, s.caution, 0), s.leaders(2, price, 0)) {
		if c.isFinished || s.isExhausted() {
			continue
		}
		c.isFinished = true
		s.offer(s.foldConstants(c.formula), c, "constants computed exactly", 0)
		s.mirror(c)
		if c.traits&compensated != 0 {
			continue
		}
		s.compensate(c)
		for _, rescaled := range best(s.rescale(c), 2, func(c *candidate) float64 { return -c.meanLoss }) {
			if rescaled.meanLoss < c.meanLoss {
				s.compensate(rescaled)
			}
		}
	}
}

// rescale offers forms that keep clear of overflow and underflow.
func (s *search) rescale(c *candidate) (offered []*candidate) {
	const how, maxVariables = "scaled by a power of two", 5
	if !slices.ContainsFunc(c.errors, func(bits float32) bool { return bits > 16 }) {
		return nil
	}
	offered = append(offered, s.offer(reshape.Roots(c.formula), c, how, 0))
	variables := c.formula.Variables()
	subsets := [][]*expr.Node{variables}
	if len(variables) <= maxVariables {
		subsets = [][]*expr.Node{nil}
		for _, variable := range variables {
			for _, subset := range subsets {
				subsets = append(subsets, append(slices.Clip(subset), variable))
			}
		}
	}
	for _, subset := range subsets {
		if len(subset) > 0 && !s.isExhausted() {
			offered = append(offered, s.offer(reshape.Homogeneous(c.formula, subset), c, how, 0))
		}
	}
	return slices.DeleteFunc(offered, func(c *candidate) bool { return c == nil })
}

// compensate offers forms that recover the rounding errors which the culprits magnify.
func (s *search) compensate(c *candidate) {
	// Compensation cannot help where everything has overflowed.
	var inputs [][]float64
	for i, point := range slices.Backward(s.points) {
		isPlain := point.Kind == sample.Ordinary || point.Kind == sample.Bits && i%4 == 0
		if c.errors[i] > 1 && (isPlain || c.errors[i] < float32(s.graph.Format.Digits()) && len(inputs) < 40) {
			inputs = append(inputs, point.Inputs)
		}
	}
	culprits := s.culprits(c.formula, inputs)
	for _, depth := range []int{1, 2, 3, 12} {
		for count := range culprits {
			for _, chosen := range [][]*expr.Node{culprits[count : count+1], culprits[:count+1]} {
				if s.isExhausted() {
					return
				}
				compensator := compensate.New(s)
				s.offer(c.formula.Rewrite(func(old, n *expr.Node) *expr.Node {
					if !slices.Contains(chosen, old) {
						return n
					}
					// Errors are recovered from the plain form if that reaches all the way down.
					if depth > 3 {
						n = old
					}
					return compensator.Operation(n, depth)
				}), c, "rounding errors compensated", compensated)
			}
		}
	}
}

// Dominates reports whether |a| is at least |b| on every point of the pool where both are finite.
func (s *search) Dominates(a, b *expr.Node) bool {
	larger := s.evaluator.Values(a)
	for i, smaller := range s.evaluator.Values(b) {
		if math.Abs(larger[i]) < math.Abs(smaller) {
			return false
		}
	}
	return true
}

// Residual returns what a constant formula's computed value lacks of the truth.
func (s *search) Residual(constant *expr.Node) *expr.Node {
	if s.residuals[constant] == nil {
		s.residuals[constant] = s.graph.Int(0)
		if computed := s.evaluator.Values(constant)[0]; !constant.IsRepresentable() && math.Abs(computed) <= math.MaxFloat64 {
			if residual := s.exactly(constant.Apply(expr.Sub, s.graph.Float(computed))); residual != nil {
				s.residuals[constant] = residual
			}
		}
	}
	return s.residuals[constant]
}

// exactly returns the float nearest to a constant formula, or nil if there is none.
func (s *search) exactly(constant *expr.Node) *expr.Node {
	machine := truth.New(s.mpfr, constant)
	value, outcome := machine.Value(nil)
	if s.otherSteps += machine.Steps; outcome != truth.Known || math.IsInf(value, 0) {
		return nil
	}
	return s.graph.Float(value)
}

// foldConstants replaces each largest constant part by its correctly rounded
// value. An input that can have only one value is a constant.
func (s *search) foldConstants(formula *expr.Node) *expr.Node {
	pinned := map[*expr.Node]*expr.Node{}
	for _, variable := range formula.Variables() {
		if low, high := s.sampler.Extent(variable.Index); low == high {
			pinned[variable] = s.graph.Float(low)
		}
	}
	formula = formula.Replace(pinned)
	parts, values := []*expr.Node{formula}, map[*expr.Node]*expr.Node{}
	for _, n := range expr.Order(formula) {
		if n.Uses != 0 {
			parts = append(parts, n.Args...)
		}
	}
	for _, n := range distinct(parts) {
		if n.Uses == 0 && len(n.Args) > 0 && !n.Op.IsTest() && !s.isExhausted() {
			values[n] = s.exactly(n)
		}
	}
	return formula.Replace(values)
}

// symmetry is a change of inputs under which the true value stays the same, or changes sign.
type symmetry struct {
	// first and second change places; if they are the same, it changes sign.
	first, second *expr.Node
	isOdd         bool
}

// findSymmetries tests the true values for each one. A mistake costs nothing, since all candidates are scored.
func (s *search) findSymmetries() {
	const maxVariables, trials = 6, 6
	variables := s.problem.Body.Variables()
	variables = variables[:min(len(variables), maxVariables)]
	for i, first := range variables {
		for _, second := range variables[i:] {
			isEven, isOdd := true, first == second
			for trial := 0; trial < trials && (isEven || isOdd) && !s.isExhausted(); trial++ {
				point := s.points[trial*len(s.points)/trials]
				inputs := slices.Clone(point.Inputs)
				if inputs[first.Index], inputs[second.Index] = inputs[second.Index], inputs[first.Index]; first == second {
					inputs[first.Index] = -inputs[first.Index]
				}
				image, outcome := s.sampler.Label(inputs, point.Kind)
				ok := outcome == truth.Known
				isEven, isOdd = isEven && ok && image.Truth == point.Truth, isOdd && ok && image.Truth == -point.Truth
			}
			if isEven || isOdd {
				s.symmetries = append(s.symmetries, symmetry{first, second, !isEven})
			}
		}
	}
}

// mirror offers a candidate that is good on one side of a symmetry for use on both.
func (s *search) mirror(c *candidate) {
	if c.traits&mirrored != 0 {
		return
	}
	for _, each := range s.symmetries {
		a, b := each.first, each.second
		larger, smaller, sign := a.Apply(expr.Fmax, b), a.Apply(expr.Fmin, b), s.graph.Int(1)
		if a == b {
			larger, smaller = a.Abs(), a.Abs().Negated()
		}
		if each.isOdd {
			sign = sign.Apply(expr.Copysign, a)
		}
		s.offer(sign.Times(c.formula.Replace(map[*expr.Node]*expr.Node{b: smaller, a: larger})), c, "mirrored by symmetry", mirrored)
		if each.isOdd {
			sign = sign.Negated()
		}
		s.offer(sign.Times(c.formula.Replace(map[*expr.Node]*expr.Node{b: larger, a: smaller})), c, "mirrored by symmetry", mirrored)
	}
}

package search

import (
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

const (
	// In the first rounds the branches are chosen afresh, and in the rest the last program is only guarded.
	branchRounds = 5
	guardRounds  = 5
	// Caution starts here, and is multiplied after each attack that succeeds.
	firstCaution  = 0.01
	cautionGrowth = 2.5
)

// settle returns a program that breaches the promise at no point that was ever
// drawn or that a last attack could find, and unseen points to measure it on.
func (s *search) settle() (program, []sample.Point) {
	s.maxSteps += finishSteps - rewriteSteps
	s.findSymmetries()
	s.caution = firstCaution
	s.finish(nil)
	var base program
	for round := range branchRounds + guardRounds {
		if round < branchRounds {
			s.finish(base.parts)
			s.prune()
			base = s.branch(price)
		}
		p := base
		if round >= branchRounds || round > 1 && s.isBreached(p.formula, s.points) {
			p = s.guard(base)
		}
		if s.attack(p) == 0 && !s.isBreached(p.formula, s.points) {
			unseen := s.drawUnseen()
			if !s.isBreached(p.formula, unseen) {
				return p, unseen
			}
			s.learnFrom(p.formula, unseen)
		}
		s.caution *= cautionGrowth
	}
	// Nothing is worse than a NaN.
	original := s.original.formula
	if slices.ContainsFunc(s.baseline, func(x float64) bool { return x != x }) && base.formula != original {
		return program{original.Apply(expr.IsNaN).Apply(expr.If, base.formula, original), distinct(base.parts, []*candidate{s.original})}, nil
	}
	return s.unchanged(), nil
}

// risks returns a formula's risk at each point.
func (s *search) risks(formula *expr.Node, points []sample.Point) []float32 {
	evaluator := s.arithmetic.On(sample.Inputs(points))
	values, baseline := evaluator.Values(formula), evaluator.Values(s.original.formula)
	risks := make([]float32, len(points))
	for i, point := range points {
		risks[i] = risk(s.graph.Format, values[i], baseline[i], point.Truth)
	}
	return risks
}

func (s *search) isBreached(formula *expr.Node, points []sample.Point) bool {
	return slices.Contains(s.risks(formula, points), 1)
}

// attack looks for inputs on which a program is worse than the original. It adds
// what it finds to the pool, and returns the number of breaches.
func (s *search) attack(p program) (breaches int) {
	defer s.timed("attack", time.Now())
	if p.formula == s.original.formula {
		return 0
	}
	var found []sample.Point
	limit := s.sampler.Steps() + attackSteps
	for _, inputs := range s.suspects(p, s.proposals(p)) {
		if s.sampler.Steps() > limit {
			break
		}
		if point, ok := s.sampler.Label(inputs, sample.Hostile); ok {
			found = append(found, point)
		}
	}
	return s.learnFrom(p.formula, found)
}

// learnFrom adds the riskiest of some points to the pool, with a few others, and counts the breaches.
func (s *search) learnFrom(formula *expr.Node, points []sample.Point) (breaches int) {
	const maxRisky, maxOthers = 120, 40
	risks := s.risks(formula, points)
	indices, risky := make([]int, len(points)), 0
	for i, risk := range risks {
		if indices[i] = i; risk > 1e-3 {
			risky++
		}
		if risk >= 1 {
			breaches++
		}
	}
	var lessons []sample.Point
	for _, i := range best(indices, min(risky, maxRisky)+maxOthers, func(i int) float64 { return float64(risks[i]) }) {
		lessons = append(lessons, sample.Point{Inputs: points[i].Inputs, Truth: points[i].Truth, Kind: sample.Hostile})
	}
	s.learn(lessons)
	return breaches
}

// proposals returns inputs of every kind: fresh ones, the neighbours of those
// that were risky for any part, and those around roots, poles and thresholds.
func (s *search) proposals(p program) (inputs [][]float64) {
	// A long program gets fewer, so that the work is bounded.
	count := max(8, min(1000, 400_000/(p.formula.Cost()+s.original.cost)))
	nodes := slices.DeleteFunc(expr.Order(p.formula, s.original.formula), func(n *expr.Node) bool {
		return n.Uses == 0 || !n.Op.IsSum() && !n.Op.IsTest() && !n.Op.IsLibrary()
	})
	for _, n := range nodes {
		if n.Op.IsTest() {
			nodes = append(nodes, n, n)
		}
	}
	valid := sample.Inputs(s.points)
	crossings := s.sampler.Crossings(s.arithmetic, nodes, valid, count/20)
	var risky [][]float64
	for i, point := range s.points {
		if point.Kind == sample.Hostile && slices.ContainsFunc(p.parts, func(c *candidate) bool { return i < len(c.risks) && c.risks[i] > 0 }) {
			risky = append(risky, point.Inputs)
		}
	}
	for i := range count {
		inputs = append(inputs, s.sampler.Propose(sample.Bits), s.sampler.Propose(sample.Ordinary), s.sampler.Propose(sample.Special))
		if i < len(crossings) {
			inputs = append(inputs, crossings[i])
		}
		if len(risky) > 0 && i%2 == 0 {
			inputs = append(inputs, s.sampler.Mutate(risky[i/2%len(risky)]))
		}
	}
	return slices.DeleteFunc(inputs, func(each []float64) bool { return each == nil })
}

// suspects keeps the inputs whose true value is worth proving, the likeliest
// breaches first. There is none where the two programs agree, or the original is NaN.
func (s *search) suspects(p program, inputs [][]float64) (suspects [][]float64) {
	evaluator, format := s.arithmetic.On(inputs), s.graph.Format
	ours, theirs := evaluator.Estimates(p.formula)[p.formula], evaluator.Estimates(s.original.formula)[s.original.formula]
	var doubtful, others []int
	for i, value := range ours.Values {
		switch original := theirs.Values[i]; {
		case original != original || format.Distance(value, original) <= maxULP/2:
		case s.arithmetic.Bits(ours, i) > 2.5:
			doubtful = append(doubtful, i)
		default:
			others = append(others, i)
		}
	}
	doubtful = best(doubtful, 500, func(i int) float64 { return min(0, s.arithmetic.Bits(ours, i)-s.arithmetic.Bits(theirs, i)) })
	// The estimate does not see what a series leaves out, but then the original's own estimate may contradict it.
	count := 100
	if slices.ContainsFunc(p.parts, func(c *candidate) bool { return c.traits&truncated != 0 }) {
		count = 500
	}
	others = best(others, count, func(i int) float64 {
		return format.Error(ours.Values[i], theirs.Values[i]) - 2*s.arithmetic.Bits(theirs, i)
	})
	for i := range max(len(doubtful), len(others)) {
		for _, list := range [][]int{doubtful, others} {
			if i < len(list) {
				suspects = append(suspects, inputs[list[i]])
			}
		}
	}
	return suspects
}

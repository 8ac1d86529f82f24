package search

import (
	"math"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

const (
	// In the first rounds the branches are chosen afresh, and in the rest the last program is only guarded.
	branchRounds = 5
	guardRounds  = 5
	// Caution starts here, and is multiplied after each attack that succeeds.
	firstCaution  = 0.02
	cautionGrowth = 2.5
)

// settle returns a program that breaches the promise at no point that was ever
// drawn or that a last attack could find, and unseen points to measure it on.
func (s *search) settle() (*candidate, []sample.Point) {
	s.maxSteps += finishSteps - rewriteSteps
	s.findSymmetries()
	s.caution = firstCaution
	s.finish(nil)
	base := s.original
	for round := range branchRounds + guardRounds {
		if round < branchRounds {
			s.finish(append([]*candidate{base}, base.parts...))
			s.prune(base)
			base = s.branch(price)
		}
		// Finishing a program with branches mends them all at once.
		if round == 0 && !base.isFinished {
			s.finish([]*candidate{base})
			base = s.branch(price)
		}
		p := base
		if round >= branchRounds || round > 1 && s.isBreached(p.formula, s.points) {
			p = s.guard(base)
		}
		if s.attack(p) == 0 && !s.isBreached(p.formula, s.points) {
			unseen := s.drawUnseen()
			neglected := s.neglected(p, unseen)
			if len(neglected) == 0 && !s.isBreached(p.formula, unseen) {
				return p, unseen
			}
			for _, kind := range neglected {
				s.emphasis[kind] += 2
			}
			s.learnFrom(p.formula, unseen)
		}
		s.caution *= cautionGrowth
	}
	// Nothing is worse than a NaN.
	original := s.original.formula
	if slices.ContainsFunc(s.baseline, func(x float64) bool { return x != x }) && base.formula != original {
		return s.derive(original.Apply(expr.IsNaN).Apply(expr.If, base.formula, original), base, "used only where the original is NaN", 0), nil
	}
	return s.original, nil
}

// neglected lists the kinds of point on which a program has bought its other gains with many small losses.
func (s *search) neglected(p *candidate, points []sample.Point) (kinds []sample.Kind) {
	const maxMeanBitsWorse = 0.25
	result := Result{Points: points}
	before, after := s.measure(s.original, points), s.measure(p, points)
	for _, kind := range []sample.Kind{sample.Bits, sample.Ordinary} {
		was, _ := result.Mean(before, kind)
		if is, _ := result.Mean(after, kind); is > was+maxMeanBitsWorse {
			kinds = append(kinds, kind)
		}
	}
	return kinds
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
func (s *search) attack(p *candidate) (breaches int) {
	defer s.timed("attack", time.Now())
	if p.formula == s.original.formula {
		return 0
	}
	found := s.label(s.suspects(p, s.proposals(p)), attackSteps)
	// Around a near miss, the original may be luckier or the program worse.
	const climbs, starts, neighbours = 2, 24, 16
	for range climbs {
		risks := s.risks(p.formula, found)
		if slices.Contains(risks, 1) {
			break
		}
		var inputs [][]float64
		for _, i := range riskiest(risks, starts) {
			for n := 0; n < neighbours && risks[i] > 0; n++ {
				inputs = append(inputs, s.sampler.Nudge(found[i].Inputs))
			}
		}
		found = append(found, s.label(s.suspects(p, inputs), attackSteps/4)...)
	}
	return s.learnFrom(p.formula, found)
}

// label proves the true values of suspects, for as long as the steps last.
func (s *search) label(suspects []sample.Point, steps int) (points []sample.Point) {
	limit := s.sampler.Steps() + steps
	for _, suspect := range suspects {
		if s.sampler.Steps() > limit {
			break
		}
		switch point, outcome := s.sampler.Label(suspect.Inputs, sample.Hostile); {
		case outcome == truth.Known:
			points = append(points, point)
		case outcome == truth.Undecided && !math.IsInf(suspect.Truth, 0):
			// Without a proof, a finite result is not to be changed.
			points = append(points, suspect)
		}
	}
	return points
}

// riskiest returns the indices of the highest risks.
func riskiest(risks []float32, count int) []int {
	indices := make([]int, len(risks))
	for i := range indices {
		indices[i] = i
	}
	return best(indices, count, func(i int) float64 { return float64(risks[i]) })
}

// learnFrom adds the riskiest of some points to the pool, with a few others, and counts the breaches.
func (s *search) learnFrom(formula *expr.Node, points []sample.Point) (breaches int) {
	const maxRisky, maxOthers = 120, 40
	risks := s.risks(formula, points)
	risky := 0
	for _, risk := range risks {
		if risk > 1e-3 {
			risky++
		}
		if risk >= 1 {
			breaches++
		}
	}
	var lessons []sample.Point
	for _, i := range riskiest(risks, min(risky, maxRisky)+maxOthers) {
		lessons = append(lessons, sample.Point{Inputs: points[i].Inputs, Truth: points[i].Truth, Kind: sample.Hostile})
	}
	s.learn(lessons)
	return breaches
}

// proposals returns inputs of every kind: fresh ones, the neighbours of those
// that are risky or were just learnt, and those around roots, poles and thresholds.
func (s *search) proposals(p *candidate) (inputs [][]float64) {
	// A long program gets fewer, so that the work is bounded.
	count := max(8, min(2000, 600_000/(p.formula.Cost()+s.original.cost)))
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
		if point.Kind == sample.Hostile && (p.risks[i] > 0 || i >= len(s.points)-100) {
			risky = append(risky, point.Inputs)
		}
	}
	for i := range count {
		inputs = append(inputs, s.sampler.Propose(sample.Bits), s.sampler.Propose(sample.Ordinary), s.sampler.Propose(sample.Special))
		if i%2 == 1 {
			inputs = append(inputs, s.sampler.Corner())
		}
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
// Until it is proved, each has the original's result for its truth.
func (s *search) suspects(p *candidate, inputs [][]float64) (suspects []sample.Point) {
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
	doubtful = best(doubtful, 1200, func(i int) float64 {
		return min(2*maxBitsWorse, s.arithmetic.Bits(ours, i)-s.arithmetic.Bits(theirs, i))
	})
	// The estimate does not see what a series leaves out, but then the original's own estimate may contradict it.
	count := 200
	if p.traits&truncated != 0 {
		count = 800
	}
	others = best(others, count, func(i int) float64 {
		return format.Error(ours.Values[i], theirs.Values[i]) - 2*s.arithmetic.Bits(theirs, i)
	})
	for i := range max(len(doubtful), len(others)) {
		for _, list := range [][]int{doubtful, others} {
			if i < len(list) {
				suspects = append(suspects, sample.Point{Inputs: inputs[list[i]], Truth: theirs.Values[list[i]]})
			}
		}
	}
	return suspects
}

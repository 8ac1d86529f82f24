package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

// traits say what has been done to a candidate.
type traits uint8

const (
	truncated traits = 1 << iota // it is a series, so right only in places
	compensated
	mirrored
	respelled
)

// candidate is a formula that may be good on some inputs.
type candidate struct {
	formula *expr.Node
	cost    int
	// It was made from a parent, or by joining parts.
	parent *candidate
	parts  []*candidate
	how    string
	traits traits
	// errors and risks are by point. A risk of 1 or more is a breach of the promise.
	errors, risks []float32
	// meanLoss is the weighted sum of the errors.
	meanLoss                float64
	isRewritten, isFinished bool
}

// derivations returns how each branch was found, and then what was done to the whole.
func (c *candidate) derivations() (all [][]Step) {
	steps := []Step{{c.how, c.formula}}
	for ; c.parent != nil; c = c.parent {
		steps = slices.Insert(steps, 0, Step{c.parent.how, c.parent.formula})
	}
	for _, part := range c.parts {
		for _, derivation := range part.derivations() {
			if !slices.ContainsFunc(all, func(other []Step) bool { return slices.Equal(other, derivation) }) {
				all = append(all, derivation)
			}
		}
	}
	return append(all, steps)
}

// pool is the candidates and the points on which they are compared.
type pool struct {
	points    []sample.Point
	weights   []float64
	evaluator *ieee.Evaluator
	// baseline is the original's result at each point.
	baseline   []float64
	original   *candidate
	candidates []*candidate
	isKnown    map[*expr.Node]bool
	// caution is the bits of mean error that one point at full risk outweighs.
	caution float64
	// emphasis is how many times each kind of point's weight has been doubled.
	emphasis [sample.NumKinds]int
}

// weigh gives each kind of point its share of the mean.
func weigh(points []sample.Point) []float64 {
	shares := [sample.NumKinds]float64{sample.Bits: 1, sample.Ordinary: 1, sample.Special: 0.25, sample.Hostile: 0.05}
	var counts [sample.NumKinds]float64
	for _, point := range points {
		counts[point.Kind]++
	}
	weights := make([]float64, len(points))
	for i, point := range points {
		if !math.IsInf(point.Truth, 0) {
			weights[i] = shares[point.Kind] / counts[point.Kind]
		}
	}
	return weights
}

// The promise: no result is both more than maxULP from the truth and more than maxBitsWorse than the original's.
const maxULP, maxBitsWorse = 8, 2

// isBreach reports whether a result breaks the promise, given the original's and the truth.
func isBreach(format expr.Format, got, original, truth float64) bool {
	isFar := got != got || format.Distance(got, truth) > maxULP
	return isFar && format.Error(got, truth) > format.Error(original, truth)+maxBitsWorse
}

// risk is 1 for a breach, and otherwise the chance of one nearby: wherever a
// rewrite has errors of its own, the original is now and then right by luck.
func risk(format expr.Format, got, original, truth float64) float32 {
	const nearULP = maxULP - 2
	off := format.Distance(got, truth)
	switch {
	case off <= nearULP || original != original:
		return 0
	case isBreach(format, got, original, truth):
		return 1
	case format.Distance(got, original) <= max(nearULP/2, off/16):
		return 0 // they share their error
	}
	return float32(min(0.25, math.Exp2(format.Error(got, truth)-format.Error(original, truth)-maxBitsWorse)))
}

// discounted makes little of the last two bits, which few would pay for with a longer
// program, and no difference between results without a right digit.
func discounted(format expr.Format, bits float64) float64 {
	if bits > float64(format.Digits()-2) {
		return float64(format)
	}
	return max(0.4*bits, bits-1.2)
}

// score extends a candidate's errors and risks to the last points of the pool, on which the evaluator runs.
func (s *search) score(c *candidate, evaluator *ieee.Evaluator) {
	start, format := len(c.errors), s.graph.Format
	values := evaluator.Values(c.formula)
	c.errors, c.risks = slices.Grow(c.errors, len(values)), slices.Grow(c.risks, len(values))
	for i, value := range values {
		truth := s.points[start+i].Truth
		c.errors = append(c.errors, float32(discounted(format, format.Error(value, truth))))
		c.risks = append(c.risks, risk(format, value, s.baseline[start+i], truth))
	}
	evaluator.Release()
	s.otherSteps += 30*len(values) + 300*c.cost
	c.meanLoss = 0
	for i, weight := range s.weights {
		c.meanLoss += weight * float64(c.errors[i])
	}
}

// learn adds points to the pool.
func (s *search) learn(points []sample.Point) {
	s.points = append(s.points, points...)
	s.weights, s.evaluator = weigh(s.points), s.arithmetic.On(sample.Inputs(s.points))
	for i, point := range s.points {
		s.weights[i] = math.Ldexp(s.weights[i], s.emphasis[point.Kind])
	}
	added := s.arithmetic.On(sample.Inputs(points))
	s.baseline = append(s.baseline, added.Values(s.original.formula)...)
	for _, c := range s.candidates {
		s.score(c, added)
	}
}

// offer adds a formula to the pool, unless it is known or there is no time left.
func (s *search) offer(formula *expr.Node, parent *candidate, how string, gained traits) *candidate {
	if formula == nil || s.isKnown[formula] || s.isExhausted() {
		return nil
	}
	if formula.Cost() > 3*s.original.cost+150 {
		return nil
	}
	c := s.derive(formula, parent, how, gained)
	s.admit(c)
	return c
}

func (s *search) admit(c *candidate) {
	if !slices.Contains(s.candidates, c) {
		s.candidates, s.isKnown[c.formula] = append(s.candidates, c), true
	}
}

// derive returns a scored candidate that is not in the pool.
func (s *search) derive(formula *expr.Node, parent *candidate, how string, gained traits) *candidate {
	c := &candidate{formula: formula, cost: formula.Cost(), parent: parent, how: how, traits: parent.traits | gained}
	s.score(c, s.evaluator)
	return c
}

// loss is what a candidate costs at a point. A breach that was seen counts for more than a chance of one.
func (s *search) loss(c *candidate, point int, caution float64) float64 {
	const breachFactor = 4
	loss, risk := s.weights[point]*float64(c.errors[point]), float64(c.risks[point])
	if risk >= 1 {
		risk *= breachFactor
	}
	return loss + caution*risk
}

// cover greedily picks up to count candidates that, each used where it is best, lose least for their cost.
// It starts from the given ones, and takes none that has one of the traits without.
func (s *search) cover(given []*candidate, count int, price, caution float64, without traits) []*candidate {
	least := make([]float64, len(s.points))
	for i := range least {
		least[i] = s.weights[i]*float64(s.graph.Format) + caution
	}
	gainOf := func(c *candidate) float64 {
		gain := -price * float64(c.cost)
		for i := range least {
			gain += max(0, least[i]-s.loss(c, i, caution))
		}
		s.otherSteps += 3 * len(least)
		return gain
	}
	// A gain only falls as others are picked, so the last one known bounds it.
	bounds := slices.Repeat([]float64{math.Inf(1)}, len(s.candidates))
	chosen := slices.Clone(given)
	for done := 0; len(chosen) < len(given)+count; {
		for ; done < len(chosen); done++ {
			for i := range least {
				least[i] = min(least[i], s.loss(chosen[done], i, caution))
			}
		}
		best, most := -1, 0.0
		for i, c := range s.candidates {
			if c.traits&without == 0 && bounds[i] > most {
				if bounds[i] = gainOf(c); bounds[i] > most {
					best, most = i, bounds[i]
				}
			}
		}
		if best < 0 {
			break
		}
		chosen = append(chosen, s.candidates[best])
	}
	return chosen
}

// leaders returns the count candidates that are best on their own.
func (s *search) leaders(count int, price, caution float64) []*candidate {
	totals := map[*candidate]float64{}
	for _, c := range s.candidates {
		totals[c] = s.total(c, price, caution)
	}
	return best(s.candidates, count, func(c *candidate) float64 { return -totals[c] })
}

// best returns the count items of the highest merit, the earlier of equals first.
func best[T any](items []T, count int, merit func(T) float64) []T {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(merit(b), merit(a)) })
	return items[:min(count, len(items))]
}

// distinct joins lists, without repeats.
func distinct[T comparable](lists ...[]T) (all []T) {
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}

// prune keeps the candidates that are useful at some price and caution.
func (s *search) prune(kept *candidate) {
	only := []*candidate{s.original}
	s.candidates = distinct(only, []*candidate{kept}, s.leaders(12, price/4, 0), s.leaders(6, 4*price, 0), s.leaders(6, price, s.caution),
		s.cover(nil, 12, price/30, 0, 0), s.cover(nil, 8, price, 0, 0), s.cover(nil, 6, price/4, 0, truncated),
		s.cover(only, 10, price/10, s.caution, 0), s.cover(only, 6, 2*price, s.caution, 0))
}

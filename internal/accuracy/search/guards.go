package search

// The tests that keep a repair to the inputs where it is safe. A reader must
// be able to believe them, so they compare something that the formulas compute
// anyway with zero or a round number.

import (
	"math"
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

const (
	maxTests = 3
	// These are in units of cost: a breach that a test lets through, the chance of one, a threshold
	// other than 0 or 1, and each power of ten that it is away from 1, since such a one follows today's data.
	breachWorth, riskWorth, thresholdWorth, decadeWorth = 30, 8, 1.5, 0.7
)

// guarded returns a formula behind the tests that spare it every breach among the trials, or nil if there are none.
func (m *mender) guarded(formula *expr.Node) *expr.Node {
	risks := m.risksAt(formula, m.trials)
	if !slices.Contains(risks, 1) {
		return formula
	}
	// What it costs to use the formula at each trial, and not the original.
	costs := make([]float64, len(m.trials))
	before, after := m.errorsAt(m.original.formula, m.trials[:m.numNear]), m.errorsAt(formula, m.trials[:m.numNear])
	for i, risk := range risks {
		if costs[i] = riskWorth * float64(risk); risk >= 1 {
			costs[i] = breachWorth
		} else if i < m.numNear {
			costs[i] += (m.worth(after[i]) - m.worth(before[i])) / float64(m.numNear)
		}
	}
	// A narrow threshold that happens to cut off several kinds of breach is worse than a test of a sign for each.
	var chosen *expr.Node
	least := math.Inf(1)
	for _, numSigns := range []int{maxTests, 1, 0} {
		tests := m.tests(formula, costs, numSigns)
		if tests == nil {
			continue
		}
		condition := tests[0].formula
		for _, t := range tests[1:] {
			condition = condition.Apply(expr.And, t.formula)
		}
		guarded := choice(condition, formula, m.original.formula)
		if demerit := m.demerit(m.original, guarded); demerit < least {
			chosen, least = guarded, demerit
		}
	}
	return chosen
}

// chosenTest is a test with its outcome at each trial.
type chosenTest struct {
	formula *expr.Node
	passes  []float64
}

// tests adds the best one, the first few of them about signs, until no breach is left.
// Then it chooses each again for what the others let through, which widens its threshold.
func (m *mender) tests(formula *expr.Node, costs []float64, numSigns int) (tests []chosenTest) {
	left := func(tests []chosenTest) []float64 {
		left := slices.Clone(costs)
		for _, t := range tests {
			for i, passes := range t.passes {
				left[i] *= passes
			}
		}
		return left
	}
	for slices.Contains(left(tests), breachWorth) {
		next := m.bestTest(formula, left(tests), len(tests) < numSigns)
		if next.formula == nil || len(tests) == maxTests {
			return nil
		}
		tests = append(tests, next)
	}
	for i := range tests[:len(tests)-1] {
		others := slices.Delete(slices.Clone(tests), i, i+1)
		if again := m.bestTest(formula, left(others), i < numSigns); again.formula != nil && !slices.Contains(left(append(others, again)), breachWorth) {
			tests[i] = again
		}
	}
	return tests
}

// choice leaves outside the branches a last step that they share.
func choice(test, yes, no *expr.Node) *expr.Node {
	if yes.Op == expr.Div && no.Op == expr.Div && yes.Args[1] == no.Args[1] {
		return choice(test, yes.Args[0], no.Args[0]).Over(no.Args[1])
	}
	return test.Apply(expr.If, yes, no)
}

// bestTest returns the test that saves most and holds wherever the repair is needed.
func (m *mender) bestTest(formula *expr.Node, costs []float64, onlySigns bool) (chosen chosenTest) {
	atTrials, atNeeded := m.arithmetic.On(sample.Inputs(m.trials)), m.arithmetic.On(sample.Inputs(m.needed))
	shared, own, most := expr.Order(m.original.formula), expr.Order(formula), 0.0
	for _, feature := range expr.Order(m.original.formula, formula) {
		if feature.Uses&^m.Fixed == 0 || feature.Op.IsTest() || isContrived(feature) && !slices.Contains(shared, feature) {
			continue
		}
		// What only the repair computes needs a name of its own, and what only the original does takes time.
		awkwardness := 0.0
		if feature.Op != expr.Variable {
			awkwardness = 1 + 0.15*float64(feature.Cost())
			if !slices.Contains(shared, feature) {
				awkwardness += 0.5
			} else if !slices.Contains(own, feature) {
				awkwardness += 0.4 * float64(feature.Cost())
			}
		}
		for _, t := range testsOf(feature, atNeeded.Values(feature)) {
			if onlySigns && t.rounded != 0 {
				continue
			}
			saving := -awkwardness - t.awkwardness
			for i, x := range atTrials.Values(feature) {
				if !t.holds(x) {
					saving += costs[i]
				}
			}
			if saving > most {
				chosen, most = chosenTest{formula: t.formula(feature)}, saving
			}
		}
	}
	if chosen.formula != nil {
		chosen.passes = atTrials.Values(chosen.formula)
	}
	return chosen
}

// isContrived reports whether a value is only a multiple of another, or part of a series.
func isContrived(feature *expr.Node) bool {
	isNumber := func(n *expr.Node) bool { return n.Op == expr.Number }
	return feature.Op == expr.Neg || feature.Op == expr.Mul && slices.ContainsFunc(feature.Args, isNumber) ||
		slices.ContainsFunc(expr.Order(feature), func(n *expr.Node) bool { return isNumber(n) && !n.IsRepresentable() })
}

// test compares a value, or its magnitude, with a bound. A NaN fails every test but Not, which stands for !=.
type test struct {
	op                   expr.Op
	bound                *big.Rat
	rounded              float64
	ofMagnitude, isAbove bool
	awkwardness          float64
}

func (t test) holds(x float64) bool {
	if t.ofMagnitude {
		x = math.Abs(x)
	}
	switch {
	case t.op == expr.IsFinite:
		return math.Abs(x) <= math.MaxFloat64
	case t.op == expr.Not || t.op == expr.Equal:
		return x == t.rounded == (t.op == expr.Equal)
	case x == t.rounded:
		return t.op == expr.LessEqual
	case t.isAbove:
		return x > t.rounded
	}
	return x < t.rounded
}

func (t test) formula(feature *expr.Node) *expr.Node {
	if t.op == expr.IsFinite {
		return feature.Apply(t.op)
	}
	bound := feature.Graph.Number(t.bound)
	if t.ofMagnitude {
		feature = feature.Abs()
	}
	switch {
	case t.op == expr.Not:
		return feature.Apply(expr.Equal, bound).Apply(expr.Not)
	case t.isAbove:
		return bound.Apply(t.op, feature)
	}
	return feature.Apply(t.op, bound)
}

func thresholdAwkwardness(bound float64) float64 {
	if bound = math.Abs(bound); bound == 0 || bound == 1 {
		return 0
	}
	return thresholdWorth + decadeWorth*min(20, math.Abs(math.Log10(bound)))
}

// testsOf lists the tests that all of a feature's values pass.
func testsOf(feature *expr.Node, values []float64) []test {
	zero, format := new(big.Rat), feature.Graph.Format
	tests := []test{
		{op: expr.Less, bound: zero, isAbove: true}, {op: expr.Less, bound: zero},
		{op: expr.LessEqual, bound: zero, isAbove: true}, {op: expr.LessEqual, bound: zero},
		{op: expr.Not, bound: zero, awkwardness: 0.5}, {op: expr.Equal, bound: zero, awkwardness: 4}, {op: expr.IsFinite, awkwardness: 0.5},
	}
	for _, text := range []string{
		"1", "0.5", "2", "0.25", "0.1", "10", "0.05", "0.02", "0.01", "100", "500", "1e-3", "1e3", "1e-4", "1e4", "1e-6", "1e6", "1e-8", "1e8",
		"1e-10", "1e10", "1e-15", "1e15", "1e-30", "1e30", "1e-100", "1e100", "1e-150", "1e150", "1e-300", "1e300",
	} {
		bound, _ := new(big.Rat).SetString(text)
		if rounded := format.Nearest(bound); rounded >= format.MinNormal() && rounded <= format.Max() {
			t := test{op: expr.Less, bound: bound, rounded: rounded, awkwardness: 0.3 + thresholdAwkwardness(rounded)}
			above, small, large, aboveNegative, belowNegative := t, t, t, t, t
			above.isAbove, small.ofMagnitude, large.ofMagnitude, large.isAbove = true, true, true, true
			small.awkwardness, large.awkwardness = t.awkwardness+0.3, t.awkwardness+0.3
			belowNegative.bound, belowNegative.rounded = new(big.Rat).Neg(bound), -rounded
			aboveNegative.bound, aboveNegative.rounded, aboveNegative.isAbove = belowNegative.bound, -rounded, true
			tests = append(tests, t, above, small, large, aboveNegative, belowNegative)
		}
	}
	return slices.DeleteFunc(tests, func(t test) bool { return slices.ContainsFunc(values, func(x float64) bool { return !t.holds(x) }) })
}

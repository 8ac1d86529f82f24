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
	// These are in units of cost: a breach that a test lets through, the chance of one, and a threshold other than 0 or 1.
	breachWorth, riskWorth, thresholdWorth = 30, 8, 1.5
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
	// A threshold that happens to cut off two kinds of breach may be worse than a test of the sign for each.
	bySigns := m.guardedBy(formula, slices.Clone(costs), slices.Clone(risks), true)
	byAny, plain := m.guardedBy(formula, costs, risks, false), new(candidate)
	if byAny == nil || bySigns != nil && m.demerit(plain, bySigns) <= m.demerit(plain, byAny)+2*thresholdWorth {
		return bySigns
	}
	return byAny
}

// guardedBy adds the best test until no breach is left. It uses up the costs and risks.
func (m *mender) guardedBy(formula *expr.Node, costs []float64, risks []float32, onlySigns bool) *expr.Node {
	var condition *expr.Node
	for range maxTests {
		test, passes := m.bestTest(formula, costs, onlySigns)
		if test == nil {
			return nil
		}
		if condition != nil {
			test = condition.Apply(expr.And, test)
		}
		condition = test
		for i := range costs {
			if passes[i] == 0 {
				costs[i], risks[i] = 0, 0
			}
		}
		if !slices.Contains(risks, 1) {
			return choice(condition, formula, m.original.formula)
		}
	}
	return nil
}

// choice leaves outside the branches a last step that they share.
func choice(test, yes, no *expr.Node) *expr.Node {
	if yes.Op == expr.Div && no.Op == expr.Div && yes.Args[1] == no.Args[1] {
		return choice(test, yes.Args[0], no.Args[0]).Over(no.Args[1])
	}
	return test.Apply(expr.If, yes, no)
}

// bestTest returns the test that saves most and holds wherever the repair is needed, with its outcome at each trial.
func (m *mender) bestTest(formula *expr.Node, costs []float64, onlySigns bool) (chosen *expr.Node, passes []float64) {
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
				chosen, most = t.formula(feature), saving
			}
		}
	}
	if chosen == nil {
		return nil, nil
	}
	return chosen, atTrials.Values(chosen)
}

// isContrived reports whether a value is only a multiple of another, or part of a series.
func isContrived(feature *expr.Node) bool {
	isNumber := func(n *expr.Node) bool { return n.Op == expr.Number }
	return feature.Op == expr.Neg || feature.Op == expr.Mul && slices.ContainsFunc(feature.Args, isNumber) ||
		slices.ContainsFunc(expr.Order(feature), func(n *expr.Node) bool { return isNumber(n) && !n.IsRepresentable() })
}

// test compares a value, or its magnitude, with a bound. A NaN fails every test but Equal, which stands for !=.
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
	case t.op == expr.Equal:
		return x != t.rounded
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
	case t.op == expr.Equal:
		return feature.Apply(t.op, bound).Apply(expr.Not)
	case t.isAbove:
		return bound.Apply(t.op, feature)
	}
	return feature.Apply(t.op, bound)
}

// testsOf lists the tests that all of a feature's values pass.
func testsOf(feature *expr.Node, values []float64) []test {
	zero, format := new(big.Rat), feature.Graph.Format
	tests := []test{
		{op: expr.Less, bound: zero, isAbove: true}, {op: expr.Less, bound: zero},
		{op: expr.LessEqual, bound: zero, isAbove: true}, {op: expr.LessEqual, bound: zero},
		{op: expr.Equal, bound: zero, awkwardness: 0.5}, {op: expr.IsFinite, awkwardness: 0.5},
	}
	for _, text := range []string{
		"1", "0.5", "2", "0.25", "0.1", "10", "0.05", "0.02", "0.01", "100", "500", "1e-3", "1e3", "1e-4", "1e4", "1e-6", "1e6", "1e-8", "1e8",
		"1e-10", "1e10", "1e-15", "1e15", "1e-30", "1e30", "1e-100", "1e100", "1e-150", "1e150", "1e-300", "1e300",
	} {
		bound, _ := new(big.Rat).SetString(text)
		if rounded := format.Nearest(bound); rounded >= format.MinNormal() && rounded <= format.Max() {
			t := test{op: expr.Less, bound: bound, rounded: rounded, awkwardness: 0.3}
			if rounded != 1 {
				t.awkwardness = thresholdWorth
			}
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

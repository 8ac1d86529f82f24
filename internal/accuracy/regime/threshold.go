package regime

import (
	"math"
	"strconv"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// tests returns the condition that ends each segment but the last, and moves to their
// right segments the few points that a rounder threshold puts on the other side.
func (l *learner) tests(feature *Feature, segments []segment) (tests []*expr.Node) {
	for i := range segments[1:] {
		left, right := &segments[i], &segments[i+1]
		both := left.points[:len(left.points)+len(right.points)]
		low := feature.keys[both[l.slack(feature, both, len(left.points)-1, -1, len(left.points)/2, left.option, right.option)]]
		high := feature.keys[both[l.slack(feature, both, len(left.points), 1, len(right.points)/2, right.option, left.option)]]
		// Stay clear of both ends of the gap, and further from the end where the unsafe option fails.
		from, to := 0.25, 0.75
		if left.option == 0 {
			from, to = 0.6, 0.95
		} else if right.option == 0 {
			from, to = 0.05, 0.4
		}
		test, last := threshold(feature.formula, low, high, from, to)
		cut := 0
		for feature.keys[both[cut]] <= last {
			cut++
		}
		left.points, right.points, tests = both[:cut], both[cut:], append(tests, test)
	}
	return tests
}

// slack returns the first point, going from start by step, that cannot change options almost for free.
func (l *learner) slack(feature *Feature, order []int32, start, step, limit, own, other int) int {
	change, firm := 0.0, start
	for i := start; (i-start)*step < limit-1; i += step {
		if change += l.row(order[i])[other] - l.row(order[i])[own]; change > l.price/2 {
			break
		}
		if feature.keys[order[i]] != feature.keys[order[i+step]] {
			firm = i + step
		}
	}
	return firm
}

// threshold returns a test that holds at the key low and fails at high, and the last key where it
// holds. Its constant is the plainest between the fractions from and to of the way.
func threshold(feature *expr.Node, low, high int64, from, to float64) (*expr.Node, int64) {
	g := feature.Graph
	format := g.Format
	if high == nanKey(format) && low >= format.Ordinal(format.Max()) {
		return feature.Apply(expr.IsNaN).Apply(expr.Not), high - 1
	}
	atMost := func(bound float64) (*expr.Node, int64) {
		return feature.Apply(expr.LessEqual, g.Float(bound)), format.Ordinal(bound)
	}
	for _, landmark := range []float64{0, 1, -1} {
		if key := format.Ordinal(landmark); low <= key && key < high && (landmark != 0 || low < 0 || high == 1) {
			return atMost(landmark)
		} else if key == high && (landmark == 0 || key-low < 1<<(format.Digits()/2)) {
			return feature.Apply(expr.Less, g.Float(landmark)), key - 1
		}
	}
	gap := float64(uint64(high - 1 - low))
	first, last := low+int64(uint64(gap*from)), low+int64(uint64(gap*to))
	centre := format.FromOrdinal(first + int64(uint64(last-first)/2))
	decade, _ := strconv.ParseFloat("1e"+strconv.Itoa(int(math.Round(math.Log10(math.Abs(centre))))), 64)
	candidates := []float64{math.Copysign(decade, centre)}
	for digits := range 17 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(centre, 'e', digits, 64), 64)
		candidates = append(candidates, rounded)
	}
	for _, candidate := range candidates {
		if key := format.Ordinal(format.Round(candidate)); first <= key && key <= last {
			return atMost(format.Round(candidate))
		}
	}
	return atMost(centre)
}

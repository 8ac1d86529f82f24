// Package regime owns the choice of branches: which formula to use on which
// inputs. One split is found by dynamic programming over the points in order of
// a feature, and its parts are then split again, on any feature.
package regime

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Option is a formula and what is lost by using it at each point.
type Option struct {
	Formula *expr.Node
	Loss    []float64
}

// Feature is a quantity that a branch can test.
type Feature struct {
	formula *expr.Node
	// keys are its ordinals at each point, and order lists the points by key.
	keys  []int64
	order []int32
}

// Features is a list of features, no two of which put the points in the same order.
type Features struct {
	list []Feature
	seen map[uint64]bool
}

// Len is the number of features.
func (f *Features) Len() int { return len(f.list) }

// Add offers a feature with its values at the points.
func (f *Features) Add(formula *expr.Node, values []float64) {
	format := formula.Graph.Format
	type entry struct {
		key   int64
		point int32
	}
	entries := make([]entry, len(values))
	feature := Feature{formula, make([]int64, len(values)), make([]int32, len(values))}
	for i, value := range values {
		feature.keys[i] = min(format.Ordinal(value), nanKey(format))
		entries[i] = entry{feature.keys[i], int32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return int(a.point - b.point)
	})
	hash := uint64(0)
	for i, e := range entries {
		feature.order[i], hash = e.point, hash*0x9e3779b97f4a7c15+uint64(e.point)
	}
	if f.seen == nil {
		f.seen = map[uint64]bool{}
	}
	if !f.seen[hash] && entries[0].key != entries[len(entries)-1].key {
		f.list, f.seen[hash] = append(f.list, feature), true
	}
}

// nanKey puts NaN above everything, since it fails every test "at most".
func nanKey(format expr.Format) int64 { return format.Ordinal(math.Inf(1)) + 1 }

// Program is a formula with branches.
type Program struct {
	Formula *expr.Node
	// Used lists the options in it.
	Used []int
	Loss float64
}

const (
	maxDepth = 5
	// coarseness is the share of the avoidable loss that a cut must save. What it
	// leaves is often better split on another feature than sliced thinly on this one.
	coarseness = 0.04
	// branchCost is the cost of an if and its comparison.
	branchCost = 5
)

// Infer returns a program with little loss plus price times cost. The first
// option is the safe one: where points leave room, a threshold favours it.
func Infer(options []Option, features *Features, price float64) Program {
	l := &learner{options: options, features: features.list, price: price}
	points := make([]int32, len(options[0].Loss))
	for i := range points {
		points[i] = int32(i)
		for _, option := range options {
			l.losses = append(l.losses, option.Loss[i])
		}
	}
	l.isMember = make([]bool, len(points))
	return l.grow(points, map[*expr.Node]bool{}, 0)
}

type learner struct {
	options  []Option
	features []Feature
	price    float64
	// losses has a row for each point.
	losses   []float64
	isMember []bool
}

func (l *learner) row(point int32) []float64 {
	return l.losses[int(point)*len(l.options):][:len(l.options)]
}

// extraCost prices the nodes of a formula that are not yet paid for.
func (l *learner) extraCost(formula *expr.Node, paid map[*expr.Node]bool) float64 {
	cost := 0
	for _, n := range expr.Order(formula) {
		if !paid[n] {
			cost += n.Op.Cost()
		}
	}
	return l.price * float64(cost)
}

func including(paid map[*expr.Node]bool, formulas ...*expr.Node) map[*expr.Node]bool {
	paid = maps.Clone(paid)
	for _, n := range expr.Order(formulas...) {
		paid[n] = true
	}
	return paid
}

func (l *learner) total(p Program, paid map[*expr.Node]bool) float64 {
	return p.Loss + l.extraCost(p.Formula, paid)
}

// single returns the best program without a branch, and the least loss that any could have.
func (l *learner) single(points []int32, paid map[*expr.Node]bool) (best Program, floor float64) {
	sums := make([]float64, len(l.options))
	for _, point := range points {
		for i, loss := range l.row(point) {
			sums[i] += loss
		}
		floor += slices.Min(l.row(point))
	}
	least := math.Inf(1)
	for i, option := range l.options {
		if p := (Program{option.Formula, []int{i}, sums[i]}); l.total(p, paid) < least {
			best, least = p, l.total(p, paid)
		}
	}
	return best, floor
}

func (l *learner) grow(points []int32, paid map[*expr.Node]bool, depth int) Program {
	single, floor := l.single(points, paid)
	if depth == maxDepth || single.Loss-floor < l.price*branchCost {
		return single
	}
	// The options mostly share parts, so each is charged for what it adds to the best one.
	feature, segments := l.bestSplit(points, including(paid, single.Formula), max(l.price*branchCost, coarseness*(single.Loss-floor)))
	if len(segments) < 2 {
		return single
	}
	tests := l.tests(feature, segments)
	chosen := slices.Clone(tests)
	for _, s := range segments {
		chosen = append(chosen, l.options[s.option].Formula)
	}
	inner := including(paid, chosen...)
	var split Program
	for i, s := range slices.Backward(segments) {
		part := l.grow(s.points, inner, depth+1)
		inner = including(inner, part.Formula)
		if split.Formula != nil && split.Formula != part.Formula {
			part.Formula = tests[i].Apply(expr.If, part.Formula, split.Formula)
		}
		split = Program{part.Formula, append(part.Used, split.Used...), part.Loss + split.Loss}
	}
	if l.total(split, paid) < l.total(single, paid) {
		return split
	}
	return single
}

// segment is a run of points, in a feature's order, that use one option.
type segment struct {
	option int
	points []int32
}

func (l *learner) bestSplit(points []int32, paid map[*expr.Node]bool, toBranch float64) (best *Feature, segments []segment) {
	clear(l.isMember)
	for _, point := range points {
		l.isMember[point] = true
	}
	entry := make([]float64, len(l.options))
	for i, option := range l.options {
		entry[i] = l.extraCost(option.Formula, paid)
	}
	least, order := math.Inf(1), make([]int32, 0, len(points))
	var bestOrder []int32
	for i := range l.features {
		feature := &l.features[i]
		order = order[:0]
		for _, point := range feature.order {
			if l.isMember[point] {
				order = append(order, point)
			}
		}
		// Earlier features are plainer, so they win near ties.
		if total := l.partition(feature, order, entry, toBranch, nil) + l.extraCost(feature.formula, paid); total < least-l.price {
			best, least, bestOrder = feature, total, append(bestOrder[:0], order...)
		}
	}
	if best == nil {
		return nil, nil
	}
	from := make([]int16, (len(points)+1)*len(l.options))
	l.partition(best, bestOrder, entry, toBranch, from)
	option, end := int(from[len(points)*len(l.options)]-1), len(points)
	for i := len(points) - 1; i >= 0; i-- {
		if previous := int(from[i*len(l.options)+option]) - 1; previous >= 0 || i == 0 {
			segments, option, end = append(segments, segment{option, bestOrder[i:end]}), previous, i
		}
	}
	slices.Reverse(segments)
	return best, segments
}

// partition returns the least loss and cost of cutting ordered points into segments. If from is
// given, it records 1 plus the option that came before, for each point and option that starts one.
func (l *learner) partition(feature *Feature, order []int32, entry []float64, toBranch float64, from []int16) float64 {
	totals := slices.Clone(entry)
	leader := 0
	for i, point := range order {
		if i > 0 && feature.keys[point] != feature.keys[order[i-1]] {
			base := totals[leader] + toBranch
			for option, cost := range entry {
				if base+cost < totals[option] {
					if totals[option] = base + cost; from != nil {
						from[i*len(entry)+option] = int16(leader + 1)
					}
				}
			}
		}
		least := math.Inf(1)
		for option, loss := range l.row(point) {
			if totals[option] += loss; totals[option] < least {
				leader, least = option, totals[option]
			}
		}
	}
	if from != nil {
		from[len(order)*len(entry)] = int16(leader + 1)
	}
	return totals[leader]
}

package sample

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
)

// landmarks lists the magnitudes at which formulas tend to change their ways.
func landmarks(problem *expr.Problem) []float64 {
	format := problem.Graph.Format
	values := []float64{
		0, 0, 0, 1, 1, 1, 2, 0.5, math.Pi, math.Pi / 2, 2 * math.Pi, math.E, 1 / format.Epsilon(), format.Epsilon(),
		format.Max(), format.MinNormal(), math.Sqrt(format.Max()), math.Sqrt(format.MinNormal()), math.Log(format.Max()),
	}
	for _, n := range expr.Order(problem.Body, problem.Pre) {
		if n.Op == expr.Number && len(values) < 40 {
			values = append(values, n.Rounded)
		}
	}
	return values
}

// Mutate returns inputs that have one or more of the given ones moved to a special place.
func (s *Sampler) Mutate(inputs []float64) []float64 {
	inputs = slices.Clone(inputs)
	if len(inputs) == 0 {
		return inputs
	}
	chosen := s.random.IntN(len(inputs))
	for i := range inputs {
		if i == chosen || s.random.IntN(3) == 0 {
			inputs[i] = s.specialValue(inputs, i)
		}
	}
	return inputs
}

func (s *Sampler) specialValue(inputs []float64, variable int) float64 {
	edges := s.boxes[s.random.IntN(len(s.boxes))].spans[variable]
	low, high := s.Extent(variable)
	sign := float64(2*s.random.IntN(2) - 1)
	var value float64
	switch choice := s.random.IntN(12); {
	case choice < 3:
		value = s.near(sign * s.landmarks[s.random.IntN(len(s.landmarks))])
	case choice < 5:
		value = s.near(sign * inputs[s.random.IntN(len(inputs))])
	case choice < 6:
		value = s.near([]float64{low, high, s.format.FromOrdinal(edges.low), s.format.FromOrdinal(edges.high)}[s.random.IntN(4)])
	case choice < 7:
		value = sign * float64(s.random.IntN(12))
	case choice < 8:
		value = max(low, -10) + s.random.Float64()*(min(high, 10)-max(low, -10))
	case choice < 9:
		value = math.Ldexp(inputs[variable]*(1+s.random.Float64()), s.random.IntN(17)-8)
	default:
		reach := s.format.Digits() + 12
		value = sign * math.Ldexp(1+s.random.Float64(), s.random.IntN(2*reach)-reach)
	}
	for _, candidate := range []float64{value, -value} {
		if candidate = s.format.Round(candidate); low <= candidate && candidate <= high {
			return s.format.FromOrdinal(s.format.Ordinal(candidate)) // without a negative zero
		}
	}
	return inputs[variable]
}

// Corner returns inputs that are all, or nearly all, at zero, one or an end of the format at once.
func (s *Sampler) Corner() []float64 {
	inputs := s.Propose(Special)
	// Few values at a time make equal inputs likely.
	var values [2]float64
	for i := range values {
		values[i] = []float64{0, 0, 1, s.format.Max(), s.format.FromOrdinal(1), s.format.MinNormal()}[s.random.IntN(6)]
	}
	for i := range inputs {
		low, high := s.Extent(i)
		value := values[s.random.IntN(len(values))]
		if value != 0 && s.random.IntN(2) == 0 {
			value = s.near(value)
		}
		if s.random.IntN(2) == 0 {
			value = -value
		}
		if s.random.IntN(4) != 0 && !math.IsNaN(value) {
			inputs[i] = s.format.FromOrdinal(s.format.Ordinal(min(high, max(low, value))))
		}
	}
	return inputs
}

// Nudge returns inputs close to the given ones, or within a few times of them.
func (s *Sampler) Nudge(inputs []float64) []float64 {
	inputs = slices.Clone(inputs)
	for i, x := range inputs {
		moved := s.near(x)
		if s.random.IntN(4) == 0 {
			moved = s.format.Round(x * math.Exp2(6*s.random.Float64()-3))
		}
		if math.Abs(moved) <= s.format.Max() && moved != 0 {
			inputs[i] = moved
		}
	}
	return inputs
}

// near returns x, or a value at a distance whose logarithm is evenly spread.
func (s *Sampler) near(x float64) float64 {
	if s.random.IntN(3) == 0 {
		return x
	}
	reach := int64(1) << s.random.IntN(s.format.Digits())
	return s.format.FromOrdinal(s.format.Ordinal(x) + s.random.Int64N(2*reach+1) - reach)
}

// crossing is a search for where a subexpression changes sign.
type crossing struct {
	node     *expr.Node
	from, to []float64
	// isPositive is the sign at from.
	isPositive bool
}

// Crossings returns inputs at every distance from places where one of the
// nodes changes sign or truth: roots, poles and the thresholds of branches.
// It bisects between valid inputs on opposite sides, in at most count searches.
func (s *Sampler) Crossings(arithmetic *ieee.Arithmetic, nodes []*expr.Node, valid [][]float64, count int) (found [][]float64) {
	searches := s.startCrossings(arithmetic.On(valid), nodes, valid, count)
	for step := range int(s.format) {
		middles := make([][]float64, len(searches))
		for i, search := range searches {
			middles[i] = make([]float64, len(search.from))
			for j := range search.from {
				middles[i][j] = s.format.FromOrdinal(middle(s.format.Ordinal(search.from[j]), s.format.Ordinal(search.to[j])))
			}
		}
		evaluator := arithmetic.On(middles)
		for i := range searches {
			if search := &searches[i]; evaluator.Values(search.node)[i] > 0 == search.isPositive {
				search.from = middles[i]
			} else {
				search.to = middles[i]
			}
			// The first steps cover most of the distance, and the last is the place itself.
			if step < 16 || s.random.IntN(6) == 0 || step == int(s.format)-1 {
				found = append(found, middles[i])
			}
		}
	}
	s.random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	return found
}

func (s *Sampler) startCrossings(evaluator *ieee.Evaluator, nodes []*expr.Node, valid [][]float64, count int) (searches []crossing) {
	for attempt := 0; attempt < 4*count && len(searches) < count && len(nodes) > 0; attempt++ {
		node, from := nodes[s.random.IntN(len(nodes))], s.random.IntN(len(valid))
		values := evaluator.Values(node)
		// Of a few points on the other side, the nearest is likeliest to be reached through valid inputs.
		best, nearest := -1, math.Inf(1)
		for range 24 {
			to := s.random.IntN(len(valid))
			if values[to] > 0 == (values[from] > 0) {
				continue
			}
			distance := 0.0
			for i, x := range valid[to] {
				distance += float64(s.format.Distance(x, valid[from][i]))
			}
			if distance < nearest {
				best, nearest = to, distance
			}
		}
		if best >= 0 {
			searches = append(searches, crossing{node, valid[from], valid[best], values[from] > 0})
		}
	}
	return searches
}

package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// nearTrials is the number of inputs like the observed on which formulas are compared.
const nearTrials = 256

// domain is where a program's formula is checked: zero, and each sign of every magnitude from 2^-reach to 2^reach.
// It takes in a third of the format's binades, in which a product of three inputs is in range, and all that is near the observed.
type domain struct {
	format expr.Format
	use    Use
	reach  int
	random *rand.Rand
}

func newDomain(format expr.Format, use Use) domain {
	const margin = 16
	_, top := math.Frexp(format.Max())
	d := domain{format, use, top * 5 / 16, rand.New(rand.NewPCG(2, 0))}
	for _, inputs := range use.Observed {
		for _, x := range inputs {
			_, exponent := math.Frexp(x)
			d.reach = min(top, max(d.reach, exponent+margin, margin-exponent))
		}
	}
	return d
}

func (d domain) isFixed(variable int) bool { return d.use.Fixed>>variable&1 != 0 }

// confine moves inputs into the domain.
func (d domain) confine(inputs []float64) []float64 {
	inputs = slices.Clone(inputs)
	for i, x := range inputs {
		if fraction, exponent := math.Frexp(x); d.isFixed(i) {
			inputs[i] = d.use.Observed[0][i]
		} else if math.IsInf(x, 0) || math.IsNaN(x) {
			inputs[i] = 1
		} else {
			inputs[i] = d.format.Round(math.Ldexp(fraction, exponent%(d.reach+1)))
		}
	}
	return inputs
}

// around returns inputs that another run might well have: the observed with some of them scaled, negated, or of ordinary size.
func (d domain) around(count int) (all [][]float64) {
	for range count {
		inputs := slices.Clone(d.use.Observed[d.random.IntN(len(d.use.Observed))])
		for i, x := range inputs {
			switch _, exponent := math.Frexp(x); d.random.IntN(6) {
			case 0:
			case 1:
				x = math.Copysign(math.Exp2(10*d.random.Float64()-5), x)
			case 2, 3:
				// Anywhere on the way to 1.
				x *= math.Exp2(-float64(exponent) * d.random.Float64())
			default:
				x *= math.Exp2(16*d.random.Float64() - 8)
			}
			if inputs[i] = d.format.Round(x); d.random.IntN(8) == 0 {
				inputs[i] = -inputs[i]
			}
		}
		all = append(all, d.confine(inputs))
	}
	return all
}

// remotePoints returns some from all over the format, and some near the observed at which the original rightly gives NaN.
func (m *mender) remotePoints() []sample.Point {
	const count = 48
	var far [][]float64
	for _, inputs := range m.around(count) {
		if i := m.random.IntN(max(1, len(inputs))); i < len(inputs) && !m.isFixed(i) {
			inputs[i] = math.Copysign(m.format.FromOrdinal(m.random.Int64N(m.format.Ordinal(m.format.Max()))), inputs[i])
			far = append(far, inputs)
		}
	}
	points, near := m.labelAll(far, sample.Hostile), m.around(count)
	allowed := m.arithmetic.On(near).Values(m.problem.Pre)
	for i, result := range m.arithmetic.On(near).Values(m.original.formula) {
		if math.IsNaN(result) && allowed[i] != 0 {
			if _, outcome := m.sampler.Label(near[i], sample.Hostile); outcome == truth.Undefined {
				points = append(points, sample.Point{Inputs: near[i], Truth: result})
			}
		}
	}
	return points
}

// corners returns an observed input, and one of moderate size, with one or two variables at a value where formulas break down.
func (m *mender) corners() (inputs [][]float64) {
	observed := m.observed[len(m.observed)/2].Inputs
	for _, base := range [][]float64{observed, m.confine(slices.Repeat([]float64{0.75}, len(observed)))} {
		for _, value := range []float64{math.Inf(1), math.Inf(-1), math.NaN(), 0, 1, -1} {
			for i := range base {
				for j := range base[:i+1] {
					if changed := slices.Clone(base); !m.isFixed(i) && !m.isFixed(j) {
						changed[i], changed[j] = value, value
						inputs = append(inputs, changed)
					}
				}
			}
		}
	}
	return inputs
}

// limits returns the corners, each with the original's result for its truth if it has no other.
// An infinite result need be kept only if such inputs can also give a finite one, as -inf does in log(exp(a) + exp(b)).
func (m *mender) limits() (points []sample.Point) {
	inputs := m.corners()
	results := m.arithmetic.On(inputs).Values(m.original.formula)
	allowed := m.arithmetic.On(inputs).Values(m.problem.Pre)
	isAbsorbed := map[[2]float64]bool{}
	for _, wantsFinite := range []bool{true, false} {
		for k, result := range results {
			i := slices.IndexFunc(inputs[k], func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) })
			isFinite := math.Abs(result) <= math.MaxFloat64
			switch {
			case isFinite != wantsFinite || allowed[k] == 0:
				continue
			case i < 0:
				if point, outcome := m.sampler.Label(inputs[k], sample.Hostile); outcome == truth.Known {
					result = point.Truth
				} else if !isFinite {
					continue
				}
			case math.IsNaN(inputs[k][i]):
			case isFinite:
				isAbsorbed[[2]float64{float64(i), inputs[k][i]}] = true
			case math.IsNaN(result) || !isAbsorbed[[2]float64{float64(i), inputs[k][i]}]:
				continue
			}
			points = append(points, sample.Point{Inputs: inputs[k], Truth: result, Kind: sample.Hostile})
		}
	}
	return points
}

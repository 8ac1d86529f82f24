package search

import (
	"math"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// TestMend checks each repair on the observed inputs, and on a grid of others that the search has not chosen.
func TestMend(t *testing.T) {
	for _, c := range []struct {
		formula  string
		observed []float64
		maxCost  int
	}{
		{"1 - exp(-x)", []float64{1e-12}, 6},
		{"sqrt(x*x + y*y)", []float64{1e200, 1e199}, 5},
		{"(-b + sqrt(b*b - 4*a*c)) / (2*a)", []float64{1e7, 1, -1}, 28},
		{"(pow(1 + r, n) - 1) / r", []float64{1e-11, 100}, 28},
		{"log(exp(a) + exp(b))", []float64{-900, -901}, 36},
	} {
		t.Run(c.formula, func(t *testing.T) {
			t.Parallel()
			problem, use := accuracytest.Problem(t, c.formula, ""), Use{Cycles: func(*expr.Node) float64 { return 0 }}
			for i := range 8 {
				var inputs []float64
				for k, x := range c.observed {
					inputs = append(inputs, x*(1+float64(i*(k+1))/97))
				}
				use.Observed = append(use.Observed, inputs)
			}
			mended, err := Mend(problem, use)
			if err != nil || mended.Formula == nil {
				t.Fatal("no repair: ", err)
			} else if !mended.IsPlain || mended.Formula.Cost() > c.maxCost {
				t.Errorf("the repair costs %d:\n%s", mended.Formula.Cost(), emit.Statements(mended.Formula, problem.Variables))
			}
			points := append(use.Observed, grid(len(c.observed))...)
			evaluator, machine := accuracytest.Evaluator(t, expr.Binary64, points...), truth.New(accuracytest.MPFR(t), problem.Body)
			for i, got := range evaluator.Values(mended.Formula) {
				original := evaluator.Values(problem.Body)[i]
				exact, outcome := machine.Value(points[i])
				if outcome == truth.Known && isBreach(expr.Binary64, got, original, exact) || i < len(use.Observed) && expr.Binary64.Error(got, exact) > goodBits {
					t.Errorf("at %v it gives %g, the original %g, and the truth is %g", points[i], got, original, exact)
				}
			}
			if len(c.observed) == 2 && c.observed[0] < 0 {
				if got := accuracytest.Evaluator(t, expr.Binary64, []float64{math.Inf(-1), math.Inf(-1)}).Values(mended.Formula)[0]; !math.IsInf(got, -1) {
					t.Errorf("the logarithm of no probability is %g", got)
				}
			}
		})
	}
}

func grid(dimensions int) [][]float64 {
	if dimensions == 0 {
		return [][]float64{nil}
	}
	var points [][]float64
	for _, rest := range grid(dimensions - 1) {
		for _, x := range []float64{0, 1, -1, 3e-40, 0.07, -0.7, 2, -3, 360, -1.1e9, 7e50} {
			points = append(points, append([]float64{x}, rest...))
		}
	}
	return points
}

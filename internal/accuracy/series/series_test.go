package series

import (
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/algebra"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// TestConvergence checks that the longest truncation gives the true value, at points where the first terms alone would not.
func TestConvergence(t *testing.T) {
	points := map[Center][]float64{Zero: {1e-3, -2e-3}, PositiveInfinity: {3000}, NegativeInfinity: {-3000}}
	for center, formulas := range map[Center][]string{
		Zero: {
			"x - sin(x)", "1/x - 1/tan(x)", "exp(x + y) - exp(y)", "cos(x + y) - cos(y)", "log(1 + x) - x", "log1p(x*y) / x",
			"sqrt(x*x + x**4) - fabs(x)", "cbrt(1 + x) - 1", "asin(x) - atan(x)", "acos(x) - asinh(x) + atanh(x)", "erf(x) - erfc(x)",
			"cosh(x) - tanh(x) - sinh(x + y)", "pow(1 + x, y) - expm1(x)", "log2(2 + x) + log10(x*x)", "hypot(x, y) + x - y", "fma(x, x, x) / (x + x**3)",
		},
		PositiveInfinity: {"sqrt(x + 1) - sqrt(x)", "log(x + 1) - log(x)", "atan(x + 1) - atan(x)", "cbrt(x + 1) - cbrt(x)", "x * log1p(x + y)"},
		NegativeInfinity: {"x + sqrt(x*x + y)", "atan(x) + 1/(x - 1)", "fabs(x + y) / (x + 1)", "cbrt(x + y)"},
	} {
		for _, formula := range formulas {
			body := accuracytest.Problem(t, formula, "").Body
			truncations := Expand(algebra.NewRing(body.Graph, 100000), body, body.Graph.Variable(0), center, 10)
			if len(truncations) < 2 {
				t.Errorf("%s has %d truncations at %s", formula, len(truncations), center)
				continue
			}
			for _, x := range points[center] {
				want, _ := truth.New(accuracytest.MPFR(t), body).Value([]float64{x, 0.7})
				got, _ := truth.New(accuracytest.MPFR(t), truncations[len(truncations)-1]).Value([]float64{x, 0.7})
				if expr.Binary64.Distance(got, want) > 2 {
					t.Errorf("%s at %g: the series gives %g, want %g", formula, x, got, want)
				}
			}
		}
	}
}

package egraph

import (
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/rules"
)

// TestExtraction gives a formula, a point, and the form that is best there.
func TestExtraction(t *testing.T) {
	for _, c := range []struct {
		start string
		x, y  float64
		want  string
	}{
		{"(x + y) - x", 1, 1e-20, "y"},
		{"x * (2/3 + 1/3) + (y - y)", 1, 2, "x"},
		{"exp(x) - 1", 1e-20, 0, "expm1(x)"},
		{"sqrt(x*x + y*y)", 1e200, 1e200, "hypot(x, y)"},
		{"exp(log(x) + log(y))", 1e100, 1e100, "x * y"},
		{"log((1 + x) / (1 - x))", 0.999999, 0, "2 * atanh(x)"},
		{"x * y / x", 1e200, 1e200, "y"},
		// The conjugate's divisor is zero for every positive x, which must not make the sum zero.
		{"sqrt(x*x) + x", 3, 0, "fabs(x) + x"},
	} {
		start, want, variables := accuracytest.Pair(t, c.start, c.want)
		probes := accuracytest.Evaluator(t, expr.Binary64,
			[]float64{0.3, 0.7}, []float64{-0.6, 1.9}, []float64{2.3, -0.4}, []float64{-1.7, -3.1}, []float64{0.8, 2.6}, []float64{1.4, 0.2})
		g := New(start.Graph, probes, make([]bool, 2))
		root := g.Add(start)
		g.Saturate(rules.All(), Limits{Rounds: 6, Nodes: 2000})
		if got := g.Extractor().Extract(root, probes.On([][]float64{{c.x, c.y}}), 1, 0.05); got != want {
			t.Errorf("%s: got %s, want %s", c.start, emit.Excerpt(got, variables), c.want)
		}
	}
}

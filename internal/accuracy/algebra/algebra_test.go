package algebra

import (
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/emit"
)

func TestNormalize(t *testing.T) {
	for _, c := range []struct {
		start     string
		isShifted bool
		want      string
	}{
		{"(x + 1)**2 - x*x - 1", false, "2 * x"},
		{"1/x - 1/(x + 1)", false, "1 / (x * (x + 1))"},
		{"(x*x - y*y) / (x - y)", false, "x + y"},
		{"(sqrt(x) + 1) * (sqrt(x) - 1) - x", false, "-1"},
		{"exp(x) - 2 + exp(-x)", true, "expm1(x) * expm1(x) / (expm1(x) + 1)"},
		{"1 - cos(x)", true, "2 * (sin(0.5 * x) * sin(0.5 * x))"},
	} {
		start, want, variables := accuracytest.Pair(t, c.start, c.want)
		if got, cancelled := NewRing(start.Graph, 1000).Normalize(start, c.isShifted); got != want || !cancelled {
			t.Errorf("%s: got %s, cancelled %t, want %s", c.start, emit.Excerpt(got, variables), cancelled, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, formula := range []string{"(a + b + c + d + f)**12", "1 / (x - x)", "((x**12)**12)**12"} {
		start := accuracytest.Problem(t, formula, "").Body
		if got, _ := NewRing(start.Graph, 100000).Normalize(start, false); got != nil {
			t.Errorf("%s has a normal form", formula)
		}
	}
}

package sample

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

func newSampler(t *testing.T, formula, pre string) (*Sampler, error) {
	return New(accuracytest.MPFR(t), accuracytest.Problem(t, formula, pre), 0)
}

func TestTightRegions(t *testing.T) {
	for _, c := range []struct {
		formula, pre string
		holds        func(x, y float64) bool
	}{
		{"x + y", "1 < x < 1.000001 && fabs(y - 5) < 1e-9", func(x, y float64) bool { return 1 < x && x < 1.000001 && math.Abs(y-5) < 1e-9 }},
		{"x + y", "(x - 3)**2 + (y + 4)**2 < 1e-4", func(x, y float64) bool { return math.Hypot(x-3, y+4) < 0.01 }},
		{"x + y", "x == 0.1 && y == 2 || x == 7 && y == -1", func(x, y float64) bool { return x == 0.1 && y == 2 || x == 7 && y == -1 }},
		{"sqrt(x - 1000) + sqrt(1000.001 - x) + y", "", func(x, _ float64) bool { return 1000 <= x && x <= 1000.001 }},
	} {
		s, err := newSampler(t, c.formula, c.pre)
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range []Kind{Bits, Special} {
			points := s.Draw(kind, 50, 1e8)
			if len(points) != 50 || slices.ContainsFunc(points, func(p Point) bool { return !c.holds(p.Inputs[0], p.Inputs[1]) }) {
				t.Errorf("%s where %s: got %v", c.formula, c.pre, points)
			}
		}
	}
}

func TestEmptyRegions(t *testing.T) {
	if _, err := newSampler(t, "x", "x*x < 0 || 1 < x < 0.5"); !errors.Is(err, ErrUnsatisfiable) {
		t.Errorf("got %v", err)
	}
	if _, err := newSampler(t, "log(x)", "x < 0"); !errors.Is(err, ErrUndefined) {
		t.Errorf("got %v", err)
	}
}

func TestDistributions(t *testing.T) {
	s, err := newSampler(t, "x", "x > -1")
	if err != nil {
		t.Fatal(err)
	}
	share := func(kind Kind, holds func(x float64) bool) (share float64) {
		for _, point := range s.Draw(kind, 4000, 1e9) {
			if holds(point.Inputs[0]) {
				share += 1.0 / 4000
			}
		}
		return share
	}
	// A third of the bit patterns above -1 are negative.
	if got := share(Bits, func(x float64) bool { return x < 0 }); math.Abs(got-1.0/3) > 0.03 {
		t.Errorf("%g of the bit patterns are negative", got)
	}
	if got := share(Ordinary, func(x float64) bool { return math.Abs(x) < 1e-3 || math.Abs(x) > 1e3 }); got > 0 {
		t.Errorf("%g of the ordinary points are not", got)
	}
	for _, landmark := range []float64{0, 1, math.Nextafter(-1, 0)} {
		if share(Special, func(x float64) bool { return x == landmark }) == 0 {
			t.Errorf("%g is never drawn", landmark)
		}
	}
}

func TestCrossingsReachRoots(t *testing.T) {
	problem := accuracytest.Problem(t, "x*x - 2", "x > 0")
	s, err := New(accuracytest.MPFR(t), problem, 0)
	if err != nil {
		t.Fatal(err)
	}
	found := s.Crossings(accuracytest.Evaluator(t, expr.Binary64).Arithmetic, []*expr.Node{problem.Body}, Inputs(s.Draw(Bits, 20, 1e8)), 2)
	if !slices.ContainsFunc(found, func(p []float64) bool { return expr.Binary64.Distance(p[0], math.Sqrt2) <= 1 }) {
		t.Errorf("none of %v is the root", found)
	}
}

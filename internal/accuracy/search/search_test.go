package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

func improve(t *testing.T, problem *expr.Problem, options Options) *Result {
	t.Helper()
	result, err := Improve(problem, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// TestFormulas checks each answer on points from another seed: its mean error
// over bit patterns and over ordinary sizes, and that it is nowhere worse.
func TestFormulas(t *testing.T) {
	for _, c := range []struct {
		formula, pre string
		bits         float64
	}{
		{"1/sqrt(1 - v*v) - 1", "fabs(v) < 1", 1},
		{"x**3 / (exp(x) - 1)", "0 < x < 700", 1},
		{"1/tanh(x) - 1/x", "", 1},
		{"p * r / (1 - (1 + r)**-n)", "1 < p < 1e7, 0 < r < 1, 1 <= n <= 600", 1},
		{"-p*log(p) - (1 - p)*log(1 - p)", "0 < p < 1", 1},
		{"sqrt(r*r + h*h) - r", "r > 0, h > 0", 1},
		{"x / sqrt(x*x + y*y + z*z)", "", 1},
		{"log(cosh(x))", "", 1},
		{"1 - erf(x)", "", 1},
		{"(x - sin(x)) / x**3", "fabs(x) < 100", 1},
		{"2*a*b / (a + b)", "a > 0, b > 0", 1},
		{"cos(d * PI / 180)", "", 1},
		{"a*d - b*c", "1 < a < 2, 1 < b < 2, 1 < c < 2, 1 < d < 2", 0.5},
		{"exp(-x*x / 2) / sqrt(2*PI)", "1 < x < 30", 1},
		{"acos(1 - x)", "", 1},
		{"log(1 - exp(-x))", "x > 0", 1},
		{"x > 1 ? sqrt(x*x + 1) - x : exp(x) - 1", "", 1},
		{"(FPCore (x) :precision binary32 (- (/ 1 (- 1 x)) (/ 1 (+ 1 x))))", "", 1},
		{"(FPCore (x y) (im (exp (* (complex x y) (complex x y)))))", "fabs(x) < 20, fabs(y) < 20", 2},
	} {
		t.Run(c.formula, func(t *testing.T) {
			t.Parallel()
			problem := accuracytest.Problem(t, c.formula, c.pre)
			result := improve(t, problem, Options{})
			sampler, err := sample.New(accuracytest.MPFR(t), problem, 77)
			if err != nil {
				t.Fatal(err)
			}
			for kind := range sample.Hostile {
				points := sampler.Draw(kind, 1000, 1e9)
				format := problem.Graph.Format
				evaluator := accuracytest.Evaluator(t, format, sample.Inputs(points)...)
				before, mean := evaluator.Values(problem.Body), 0.0
				for i, after := range evaluator.Values(result.Best.Formula) {
					if mean += format.Error(after, points[i].Truth) / float64(len(points)); isBreach(format, after, before[i], points[i].Truth) {
						t.Errorf("at %v: %g became %g, and the truth is %g", points[i].Inputs, before[i], after, points[i].Truth)
					}
				}
				if reported, _ := result.Mean(result.Best, kind); kind != sample.Special && (mean > c.bits || mean > reported+0.5) {
					t.Errorf("kind %d: %.2f bits, of which %.2f were reported", kind, mean, reported)
				}
			}
			if t.Failed() {
				t.Log(emit.Statements(result.Best.Formula, problem.Variables))
			}
		})
	}
}

func TestAccurateFormulasStay(t *testing.T) {
	for _, formula := range []string{"x + y", "x * y", "log1p(x)", "exp(x) * 2", "fma(x, y, z)", "1 / 3"} {
		problem := accuracytest.Problem(t, formula, "")
		if best := improve(t, problem, Options{}).Best.Formula; best != problem.Body {
			t.Errorf("%s became %s", formula, emit.Statements(best, problem.Variables))
		}
	}
}

func TestNamesChangeNothing(t *testing.T) {
	var answers []string
	for _, formula := range []string{"(sqrt(a*a + b) - a) / b", "(sqrt(t2*t2 + t1) - t2) / t1"} {
		best := improve(t, accuracytest.Problem(t, formula, ""), Options{}).Best.Formula
		answers = append(answers, emit.Statements(best, []string{"x", "y"}))
	}
	if answers[0] != answers[1] {
		t.Errorf("got %q", answers)
	}
}

func TestFrontier(t *testing.T) {
	result := improve(t, accuracytest.Problem(t, "(exp(x) - 1 - x) / (x*x)", "fabs(x) < 50"), Options{Frontier: true})
	if len(result.Frontier) < 2 || !slices.ContainsFunc(result.Frontier, func(p Program) bool { return p.Formula == result.Best.Formula }) {
		t.Fatalf("%d programs, or the best is not among them", len(result.Frontier))
	}
	for i, p := range result.Frontier[1:] {
		if cheaper := result.Frontier[i]; p.Formula.Cost() < cheaper.Formula.Cost() || result.Overall(p) >= result.Overall(cheaper) {
			t.Errorf("program %d is no better than the one before", i+1)
		}
	}
}

func TestDiagnosis(t *testing.T) {
	for formula, want := range map[string]string{
		"2 * (exp(x) - 1)":     "exp(x) - 1: its terms cancel",
		"sqrt(x*x + 1) * 0.25": "x * x: it overflows",
		"3 + 0*x + sin(x / 3)": "sin(x / 3): it magnifies the rounding of its argument",
	} {
		problem := accuracytest.Problem(t, formula, "")
		d := improve(t, problem, Options{OnlyMeasure: true}).Diagnosis
		if got := emit.Excerpt(d.Culprit, problem.Variables) + ": " + d.Cause; got != want || expr.Binary64.Error(d.Computed, d.Worst.Truth) < 40 {
			t.Errorf("%s: got %s at %v", formula, got, d.Worst)
		}
	}
}

// TestHugeFormula has one bad part among thousands of operations.
func TestHugeFormula(t *testing.T) {
	var terms []string
	for i := range 1500 {
		terms = append(terms, fmt.Sprintf("%d/(x + %d)", 1+i%7, i+1))
	}
	problem := accuracytest.Problem(t, "(exp(x) - 1) * ("+strings.Join(terms, " + ")+")", "0 < x < 1")
	result := improve(t, problem, Options{})
	before, _ := result.Mean(result.Original, sample.Bits)
	if after, _ := result.Mean(result.Best, sample.Bits); before < 40 || after > 6 {
		t.Errorf("from %.1f to %.1f bits", before, after)
	}
}

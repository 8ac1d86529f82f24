package fpcore

import (
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/ieee"
)

func TestInfix(t *testing.T) {
	for text, want := range map[string]string{
		"math.log(x, 2) * e**2": "(* (/ (log x) (log 2)) (pow e 2))",
		"a - b - c * d / e":     "(- (- a b) (/ (* c d) e))",
		"-x**2 + 2^-y^z":        "(+ (- (pow x 2)) (pow 2 (- (pow y z))))",
		"math.Sqrt(x) * math.Pi + np.arctan2(y, math.e)": "(+ (* (sqrt x) PI) (atan2 y E))",
		"std::abs(p->x) + sqrtf(v[i]) * 1.5f + M_SQRT2":  "(+ (+ (fabs p->x) (* (sqrt v_i) 1.5)) SQRT2)",
		"0 < x <= 1e-3, y != 0x1p-3":                     "(and (and (< 0 x) (<= x 1e-3)) (!= y 0x1p-3))",
		"x > 0 && !(y < 1) ? ln(x) : |y|":                "(if (and (> x 0) (not (< y 1))) (log x) (fabs y))",
		"a if not b < 1 or a > 2 else .5 # note":         "(if (or (not (< b 1)) (> a 2)) a .5)",
		"double d = (double) b*b; return d / 1_000.;":    "(let* ((d (* b b))) (/ d 1000.))",
		"\ufeffs := x + 1\r\ny = erf(s) − π\r\n":         "(let* ((s (+ x 1))) (- (erf s) PI))",
	} {
		core := ReadInfix("f", text)
		if core.Err != nil || core.body.String() != want {
			t.Errorf("%q: got %v, %v, want %s", text, core.body, core.Err, want)
		}
	}
	if problem, err := ReadInfix("f", "t = z*e; t + a + z").Problem(); err != nil || !slices.Equal(problem.Variables, []string{"z", "e", "a"}) {
		t.Errorf("got %v, %v", problem, err)
	}
}

// TestValues evaluates the last core of each text at x = 3.
func TestValues(t *testing.T) {
	arithmetic, err := ieee.New(64)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]float64{
		"(FPCore (x) (- (+ x 1 2) (* x) (/ 4) (- x)))":                          5.75,
		"(FPCore (x) (let ([x 1] [y x]) (let* ([x 5] [z x]) (+ y z))))":         8,
		"(FPCore (x) (+ 010/4 0x1.8p1 -.5e1 (digits 3 -1 2)))":                  2,
		"(FPCore (x) (if (and (> 4 x 2) (!= 1 x 1.5) (not (!= 1 x 1))) 1 2))":   1,
		"(FPCore f (a b) (- a b)) (FPCore (x) :alt (no such) (f (f x 1) x))":    -1,
		"\ufeff; c\r\n(FPCore ((! :precision binary64 PI)) (! :a b (cast PI)))": 3,
		"(FPCore (x) (im (/ (* (complex x 1) (conj (complex 1 2))) (+ 1 I))))":  -5,
		"(FPCore (x) (re (sqrt (complex x 4))))":                                2,
		"(FPCore (x) (fabs (exp (log (complex 0 1)))))":                         1,
	} {
		cores := Read("f", text)
		problem, err := cores[len(cores)-1].Problem()
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := arithmetic.On([][]float64{{3}}).Values(problem.Body)[0]; got != want {
			t.Errorf("%s: got %g, want %g", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"(FPCore (x) (+ x y))":                        "1:18: error: unbound variable y",
		"(FPCore (x)\n  (sine x))":                    "2:4: error: unknown function sine",
		"(FPCore (x) (pow x))":                        "1:13: error: pow takes 2 arguments, not 1",
		"(FPCore (x) (+ x (< x 1)))":                  "1:18: error: expected a real number, but this is a truth value",
		"(FPCore (x) (complex x x))":                  "1:13: error: expected a real number, but this is a complex number",
		"(FPCore (x x) x)":                            "1:12: error: there are two arguments named x",
		"(FPCore (x) (let ([y 1)) y))":                "1:23: error: this ) would close a [",
		"(FPCore (x) :name \"a x)":                    "1:19: error: this string is never closed",
		"(FPCore (x) :pre x)":                         "1:1: error: the body is missing",
		"(FPCore (x) :precision binary80 x)":          "1:24: error: the precision binary80 is not supported",
		"(FPCore (x) (! :precision binary32 x))":      "1:13: error: a formula that mixes precisions",
		"(FPCore f (x) (f x))":                        "1:16: error: unknown function f",
		"(FPCore (x) 1e999999999999999999999)":        "1:13: error: the exponent of",
		"(FPCore (x) 1/0)":                            "1:13: error: 1/0 is not a number",
		"(FPCore (x) " + strings.Repeat("(", 200_000): "nested more than",
		"e^x - 1":   "1:1: error: this e could be",
		"2 x":       "1:3: error: expected an operator",
		"2x":        "1:1: error: 2x is not a number",
		"sqrt(x":    "1:7: error: expected , or ), but the formula ends",
		"x % 2":     "1:3: error: % means different things",
		"":          "1:1: error: expected a number",
		"x < 1 + 2": "1:3: error: expected a real number",
	} {
		core := ReadInfix("f", text)
		if IsFPCore(text) {
			core = Read("f", text)[0]
		}
		if _, err := core.Problem(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("(FPCore f (x) :pre (< 0 x) (let* ([y (+ x 1/2)]) (if (< y 1) (re (exp (complex y 1))) (for ([i 2]) ([s 0 i]) s))))")
	f.Add("d = b**2 - 4*a[0]*c; d if d > 0 else |math.exp(-d)|")
	f.Fuzz(func(t *testing.T, text string) {
		for _, core := range append(Read("f", text), ReadInfix("f", text)) {
			if problem, err := core.Problem(); (err == nil) == (problem == nil) {
				t.Errorf("got %v and %v", problem, err)
			}
		}
		if module, err := Program("f", text); (err == nil) == (module == nil) {
			t.Errorf("got %v and %v", module, err)
		}
	})
}

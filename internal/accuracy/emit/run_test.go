package emit_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/search"
)

// trial is a function of at most three inputs, points, and the errors that whet reports there.
type trial struct {
	emit.Function
	points []sample.Point
	errors []float64
}

// makeTrials returns every operation on its own in both formats, and some improved formulas.
func makeTrials(t *testing.T) (trials []trial) {
	add := func(formula string, options search.Options) {
		problem := accuracytest.Problem(t, formula, "")
		result, err := search.Improve(problem, options)
		if err != nil {
			t.Fatal(formula, err)
		}
		each := trial{Function: emit.Function{
			Problem: problem, Body: result.Best.Formula, Identifier: fmt.Sprintf("trial%d", len(trials)), Comment: []string{formula, "a\nb */ \\"},
		}}
		for i := 0; i < len(result.Points); i += 5 {
			each.points, each.errors = append(each.points, result.Points[i]), append(each.errors, result.Best.Errors[i])
		}
		trials = append(trials, each)
	}
	for op := expr.Add; op <= expr.Signbit; op++ {
		parameters := strings.Join([]string{"x", "return", "X"}[:op.Arity()], " ")
		body := fmt.Sprintf("(%s %s)", op, parameters)
		if op.IsTest() {
			body = fmt.Sprintf("(+ 1 (if (and (not %s) (or TRUE (< x 1))) (- x) 2))", body)
		}
		if op == expr.Lgamma {
			body = ":pre (> x -2) " + body // only the C library is accurate at the negative zeros
		}
		add(fmt.Sprintf("(FPCore (%s) %s)", parameters, body), search.Options{OnlyMeasure: true})
		if op <= expr.Fma || op == expr.Exp || op == expr.Pow || op == expr.IsNormal {
			add(fmt.Sprintf("(FPCore (%s) :precision binary32 %s)", parameters, body), search.Options{OnlyMeasure: true})
		}
	}
	// A compiler that fused or regrouped would make these more accurate, or less.
	add("(FPCore (x) :pre (< 1 x 2) (- (fma x x (- (* x x))) (- (* x x) (* x x))))", search.Options{OnlyMeasure: true})
	add("(FPCore (x y) :pre (< 0.99 x 1 y 1.01) (pow x (* 60000 y)))", search.Options{OnlyMeasure: true})
	for _, formula := range []string{
		"(sqrt(b*b - 4*a*c) - b) / (2*a)", "sin(x + y) - sin(x)", "(1 + x)**y - 1", "1/tanh(x) - 1/x", "log(1 + exp(x))", "cos(d * PI / 180)",
		"(FPCore (a b c) :pre (< 1 a 1.1 b 1.2 c 1.3) (- (* a c) (* b b)))",
		"(FPCore (a b) :precision binary32 :pre (< 1 a 2 b 4) (- (* a a a) (* b 1.1)))",
	} {
		add(formula, search.Options{})
	}
	return trials
}

// runner has a program read lines of a function's number and three inputs, and print each result.
type runner struct {
	name, language, file string
	// main holds the calls at %s, each made by call from a number, a name and arguments, each made by argument from a type and a name.
	main, call, argument string
	types                [2]string
	command              string
	// isExact says that it uses the C library, and so must give the same bits.
	isExact bool
}

const cMain = `#include <stdio.h>
int main(void) { int n; double a, b, c, r = 0; while (scanf("%%d %%lf %%lf %%lf", &n, &a, &b, &c) == 4) { %s printf("%%.17g\n", r); } }`

const goMain = `func main() {
	for { var n int; var a, b, c, r float64
		if _, err := fmt.Scan(&n, &a, &b, &c); err != nil { return }
		%s
		fmt.Println(r) } }`

func runners() []runner {
	c := runner{"gcc", "c", "f.c", cMain, "if (n == %d) r = %s(%s);", "(%s)%s", [2]string{"float", "double"}, "gcc -O2 -march=native -Wall -Werror f.c -lm && ./a.out", true}
	clang := c
	clang.name, clang.command = "clang-19", "clang-19 -O2 -march=native -Wall -Werror f.c -lm && ./a.out"
	golang := runner{"go", "go", "f.go", goMain, "if n == %d { r = float64(%s(%s)) };", "%s(%s)", [2]string{"float32", "float64"}, "GOAMD64=v3 go run f.go", false}
	return []runner{c, clang, golang,
		{"python3", "python", "f.py", "import sys\nfor line in sys.stdin:\n    n, a, b, c = map(float, line.split())\n%s    print(repr(r))\n",
			"    if n == %d: r = %s(%s)\n", "%s%s", [2]string{}, "python3 f.py", true},
		{"node", "js", "f.js", `for (const line of require("fs").readFileSync(0, "utf8").trim().split("\n")) {
			let [n, a, b, c, r] = line.split(" ").map(Number); %s console.log(r); }`, "if (n == %d) r = %s(%s);", "%s%s", [2]string{}, "node f.js", false},
		{"rustc", "rust", "f.rs", `fn main() { for line in std::io::stdin().lines() {
			let v: Vec<f64> = line.unwrap().split(' ').map(|s| s.parse().unwrap()).collect();
			let (n, a, b, c, mut r) = (v[0] as i32, v[1], v[2], v[3], 0.0); %s println!("{:e}", r); } }`,
			"if n == %d { r = %s(%s) as f64; }", "%[2]s as %[1]s", [2]string{"f32", "f64"}, "rustc -A warnings -C opt-level=1 -C target-cpu=native f.rs && ./f", false},
		{"gfortran", "fortran", "f.f90", "use formulas\nreal(8) a, b, c, r\ndo\nread(*, *, end=9) n, a, b, c\n%sprint '(es30.18e3)', r\nend do\n9 end\n",
			"if (n == %d) r = %s(%s)\n", "real(%[2]s, %[1]s)", [2]string{"4", "8"}, "gfortran -O2 -march=native f.f90 && ./a.out", true},
		{"julia", "julia", "f.jl", "for line in eachline()\nn, a, b, c = parse.(Float64, split(line))\n%send\n",
			"n == %d && println(Float64(%s(%s)))\n", "%s(%s)", [2]string{"Float32", "Float64"}, "julia --compile=min f.jl", false},
	}
}

func (r runner) run(t *testing.T, trials []trial) []string {
	var functions []emit.Function
	var calls, input strings.Builder
	for i, each := range trials {
		var arguments []string
		for _, name := range []string{"a", "b", "c"}[:len(each.Problem.Variables)] {
			arguments = append(arguments, fmt.Sprintf(r.argument, r.types[each.Body.Graph.Format/expr.Binary64], name))
		}
		functions = append(functions, each.Function)
		fmt.Fprintf(&calls, r.call, i, each.Identifier, strings.Join(arguments, ", "))
		for _, point := range each.points {
			var inputs [3]float64
			copy(inputs[:], point.Inputs)
			fmt.Fprintln(&input, i, inputs[0], inputs[1], inputs[2])
		}
	}
	code, err := emit.File(r.language, functions)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("sh", "-c", r.command)
	command.Dir, command.Stdin = t.TempDir(), strings.NewReader(input.String())
	code = strings.Replace(code, "package main\n", "package main\nimport \"fmt\"\n", 1) + fmt.Sprintf(r.main, calls.String())
	if err := os.WriteFile(filepath.Join(command.Dir, r.file), []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%.2000s", err, output)
	}
	return strings.Fields(string(output))
}

// TestOutputsRun compares each language's errors with those that whet reports.
func TestOutputsRun(t *testing.T) {
	trials := makeTrials(t)
	for _, r := range runners() {
		t.Run(r.name, func(t *testing.T) {
			if _, err := exec.LookPath(r.name); err != nil && strings.Contains("rustc gfortran julia", r.name) {
				t.Skip(err)
			}
			results := r.run(t, trials)
			for _, each := range trials {
				excess, once := 0.0, new(sync.Once)
				for i, point := range each.points {
					got, _ := strconv.ParseFloat(results[i], 64)
					if strings.Contains(strings.ToLower(results[i]), "nan") {
						got = math.NaN()
					}
					more := each.Body.Graph.Format.Error(got, point.Truth) - each.errors[i]
					// Another library may be a few ULP off, which an ill-conditioned formula magnifies.
					if excess += more / float64(len(each.points)); r.isExact && more != 0 || each.Body.Cost() <= 5 && more > 4 {
						once.Do(func() { t.Errorf("%s at %v: got %g, want %g", each.Comment[0], point.Inputs, got, point.Truth) })
					}
				}
				if results = results[len(each.points):]; excess > 0.5 {
					t.Errorf("%s has %.2f bits more error than reported", each.Comment[0], excess)
				}
			}
		})
	}
}

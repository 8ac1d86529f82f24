package optimize_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
	"github.com/whet-compiler/whet/internal/bril/interp"
	"github.com/whet-compiler/whet/internal/bril/optimize"
	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/opt"
)

// optimized runs the passes, or without any the pipeline, and reads the result back from its text.
func optimized(t testing.TB, p *bril.Program, passes ...string) *bril.Program {
	t.Helper()
	unit, err := toir.ForBril(p)
	if err != nil {
		t.Fatal(err)
	}
	result, _, err := optimize.Run(unit, opt.Options{Optimize: true, Passes: passes, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	result = briltest.Parse(t, "optimized.bril", result.Text())
	if err := bril.Check(result).Err(); err != nil {
		t.Fatalf("%v\n%s", err, result.Text())
	}
	return result
}

func run(t testing.TB, p *bril.Program, args []string) (output string, count int64) {
	t.Helper()
	var out strings.Builder
	count, err := interp.Run(p, args, &out)
	if err != nil {
		t.Fatalf("with arguments %v: %v", args, err)
	}
	return out.String(), count
}

func linked(t *testing.T, c briltest.Case) *bril.Program {
	t.Helper()
	p, err := bril.Link(briltest.Parse(t, c.Path, c.Text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestLanguageTests(t *testing.T) {
	for _, c := range briltest.Corpus(t, "test/interp") {
		t.Run(c.Name, func(t *testing.T) {
			p, args := linked(t, c), slices.DeleteFunc(c.Args, func(arg string) bool { return arg == "-p" })
			compare(t, p, optimized(t, p), args)
			compare(t, p, optimized(t, p, opt.ToSSA), args)
			if !strings.Contains(c.Name, "dynamic") {
				compareNative(t, p, build(t, p, true), args)
			}
		})
	}
}

// compare checks that two programs print the same for each list of arguments.
func compare(t *testing.T, original, changed *bril.Program, argumentLists ...[]string) {
	t.Helper()
	for _, args := range argumentLists {
		want, _ := run(t, original, args)
		var got strings.Builder
		if _, err := interp.Run(changed, args, &got); err != nil || got.String() != want {
			t.Fatalf("with arguments %v, got (%v)\n%s\nwant\n%s\nfrom\n%s", args, err, &got, want, changed.Text())
		}
	}
}

// ratios collects how many instructions programs execute, over how many they did.
type ratios struct {
	logSum, worst float64
	count         int
	worstName     string
}

func (r *ratios) add(name string, ratio float64) {
	r.logSum, r.count = r.logSum+math.Log(ratio), r.count+1
	if ratio > r.worst {
		r.worst, r.worstName = ratio, name
	}
}

func (r *ratios) check(t *testing.T, what string, mean, worst float64) {
	measured := math.Exp(r.logSum / float64(r.count))
	t.Logf("%s: geometric mean %.3f of %d, worst %.3f (%s)", what, measured, r.count, r.worst, r.worstName)
	if measured > mean || r.worst > worst {
		t.Errorf("%s: want a mean of at most %.2f, and none above %.2f", what, mean, worst)
	}
}

// TestBenchmarks prints the figures of docs/bril.md when run with -v.
func TestBenchmarks(t *testing.T) {
	var withArguments, without, roundTrip ratios
	for _, c := range briltest.Corpus(t, "benchmarks") {
		t.Run(c.Name, func(t *testing.T) {
			p := linked(t, c)
			want, before := run(t, p, c.Args)
			ratio := func(p *bril.Program) float64 {
				got, after := run(t, p, c.Args)
				if got != want {
					t.Fatalf("prints\n%s\nand not\n%s", got, want)
				}
				return float64(max(after, 1)) / float64(before)
			}
			full, trip := ratio(optimized(t, p)), ratio(optimized(t, optimized(t, p, opt.ToSSA), opt.FromSSA))
			t.Logf("%s: %d instructions, optimized %.3f, through SSA %.3f, arguments %v", c.Name, before, full, trip, c.Args)
			if roundTrip.add(c.Name, trip); len(p.Function("main").Params) > 0 {
				withArguments.add(c.Name, full)
			} else {
				without.add(c.Name, full)
			}
		})
	}
	withArguments.check(t, "with arguments", 0.65, 1.05)
	without.check(t, "without arguments", 0.65, 1.05)
	roundTrip.check(t, "through SSA", 1, 1)
}

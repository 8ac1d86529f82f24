package rules

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// counterexample returns a point where the left side has a value and the right side another or none.
func counterexample(t *testing.T, rule Rule) []float64 {
	random := rand.New(rand.NewPCG(3, 3))
	from, to := truth.New(accuracytest.MPFR(t), rule.From), truth.New(accuracytest.MPFR(t), rule.To)
	for checked, tries := 0, 0; checked < 24; tries++ {
		point := make([]float64, MaxVariables)
		for i := range point {
			if point[i] = math.Ldexp(random.NormFloat64(), random.IntN(4)-1); rule.NonNegative != nil && rule.NonNegative.Index == i {
				point[i] = math.Abs(point[i])
			}
		}
		if tries > 2000 {
			t.Fatalf("%s: the left side is almost never defined", rule.Name)
		}
		if want, outcome := from.Value(point); outcome == truth.Known {
			if got, outcome := to.Value(point); outcome != truth.Known || rule.From.Graph.Format.Distance(got, want) > 0 {
				return point
			}
			checked++
		}
	}
	return nil
}

func TestEveryRuleHolds(t *testing.T) {
	names := map[string]bool{}
	for _, rule := range All() {
		if point := counterexample(t, rule); point != nil {
			t.Errorf("%s fails at %v", rule.Name, point)
		}
		if names[rule.Name] {
			t.Errorf("two rules are named %s", rule.Name)
		}
		names[rule.Name] = true
	}
}

func TestWrongRulesAreCaught(t *testing.T) {
	wrong, err := Parse("sign: sqrt(a * a) => a\ndomain: log(a * b) => log(a) + log(b)\nclose: sin(a) => sin(a) * (1 + 1e-15)")
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range wrong {
		if counterexample(t, rule) == nil {
			t.Errorf("%s passes", rule.Name)
		}
	}
	if _, err := Parse("invention: a - a <=> b - b"); err == nil {
		t.Error("a rule may invent a variable")
	}
}

func TestRewrite(t *testing.T) {
	parsed, err := Parse("log1p: log(1 + a) => log1p(a)")
	if err != nil {
		t.Fatal(err)
	}
	from, want, _ := accuracytest.Pair(t, "log(x * y + 1)", "log1p(x * y)")
	if parsed[0].Rewrite(from) != want || parsed[0].Rewrite(from.Apply(expr.Log)) != nil {
		t.Error("the rule matches wrongly")
	}
}

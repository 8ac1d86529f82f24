package regime

import (
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// TestInfer hides a rule on two of three features, and checks that the program follows it, unless branches cost too much.
func TestInfer(t *testing.T) {
	right := func(p []float64) int {
		if p[0] < 0 {
			return 0
		} else if 2 < p[2] && p[2] < 5 {
			return 1
		}
		return 2
	}
	g, random := expr.NewGraph(expr.Binary64), rand.New(rand.NewPCG(4, 4))
	options := []Option{{Formula: g.Int(0)}, {Formula: g.Int(1)}, {Formula: g.Int(2)}}
	var points [][]float64
	for range 400 {
		point := []float64{random.NormFloat64(), random.NormFloat64(), 8 * random.Float64()}
		points = append(points, point)
		for i := range options {
			options[i].Loss = append(options[i].Loss, min(1, float64(i^right(point))))
		}
	}
	evaluator, features := accuracytest.Evaluator(t, expr.Binary64, points...), new(Features)
	for i := range 3 {
		features.Add(g.Variable(i), evaluator.Values(g.Variable(i)))
	}
	program := Infer(options, features, 0.1)
	for i, got := range evaluator.Values(program.Formula) {
		if int(got) != right(points[i]) {
			t.Errorf("at %v: option %g", points[i], got)
		}
	}
	if cost := program.Formula.Cost(); program.Loss != 0 || cost != 1+3*branchCost {
		t.Errorf("the loss is %g and the cost %d", program.Loss, cost)
	}
	if dear := Infer(options, features, 100); dear.Formula != g.Int(0) {
		t.Errorf("at a high price the cost is %d", dear.Formula.Cost())
	}
}

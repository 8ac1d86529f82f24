package truth

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/accuracy/accuracytest"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

func TestValues(t *testing.T) {
	for _, c := range []struct {
		formula string
		x, want float64
		outcome Outcome
	}{
		{"sqrt(x+1) - sqrt(x)", 0x1p1000, 0x1p-501, Known},
		{"(1 + x) - 1", 5e-324, 5e-324, Known},
		{"(1 - cos(x)) / (x*x)", 1e-300, 0.5, Known},
		{"x*x / x", 1e300, 1e300, Known},
		{"sin(x)", 1e22, -0.8522008497671888, Known},
		{"sin(PI * x)", 3, 0, Known},
		{"x + 0.1 * 3 - 0.3", 0, 0, Known},
		{"exp(x)", 1e300, math.Inf(1), Known},
		{"1 / (1 + exp(x))", 1e300, 0, Known},
		{"x < 0 ? log(-x) : sqrt(x)", 4, 2, Known},
		{"pow(x, 3)", -2, -8, Known},
		{"pow(x, 1/3)", -8, 0, Undefined},
		{"log(x)", 0, 0, Undefined},
		{"1 / (x - 1)", 1, 0, Undefined},
		{"asin(x)", 1.5, 0, Undefined},
		{"tgamma(x)", -2, 0, Undefined},
		{"exp(x) / (1 + exp(x))", 1e300, 0, Undecided},
		{"sqrt(x) * sqrt(x) == x ? 1 : 2", 2, 0, Undecided},
	} {
		got, outcome := New(accuracytest.MPFR(t), accuracytest.Problem(t, c.formula, "").Body).Value([]float64{c.x})
		if got != c.want || outcome != c.outcome {
			t.Errorf("%s at %g: got %g, outcome %d, want %g, outcome %d", c.formula, c.x, got, outcome, c.want, c.outcome)
		}
	}
}

// TestOperations checks each operation against the C library at points, and that its range on a box holds those points' values.
func TestOperations(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	draw := func() float64 {
		if random.IntN(3) == 0 {
			return float64(random.IntN(13)-6) / 2
		}
		return float64(float32(math.Ldexp(random.NormFloat64(), random.IntN(7)-3)))
	}
	for _, format := range []expr.Format{expr.Binary32, expr.Binary64} {
		for op := expr.Add; op <= expr.Signbit; op++ {
			g := expr.NewGraph(format)
			formula := g.Apply(op, []*expr.Node{g.Variable(0), g.Variable(1), g.Variable(2)}[:op.Arity()]...)
			machine, known := New(accuracytest.MPFR(t), formula), 0
			for range 300 {
				var point, low, high [3]float64
				for i := range point {
					point[i] = draw()
					low[i], high[i] = point[i]-math.Abs(draw())*float64(random.IntN(2))/4, point[i]+math.Abs(draw())*float64(random.IntN(2))/4
				}
				value, outcome := machine.Value(point[:])
				computed := accuracytest.Evaluator(t, format, point[:]).Values(formula)[0]
				if outcome != Known {
					if math.Abs(computed) < math.Inf(1) && op != expr.Atan2 {
						t.Errorf("%s%v has outcome %d, but is %g", op, point, outcome, computed)
					}
					continue
				}
				if known++; format.Distance(value, computed) > 8 {
					t.Errorf("%s%v in %s: got %g, and the C library %g", op, point, format, value, computed)
				}
				if least, most, outcome := machine.Range(low[:], high[:]); outcome == Undefined || !(least <= value && value <= most) {
					t.Errorf("%s from %v to %v is in [%g, %g], outcome %d, but at %v it is %g", op, low, high, least, most, outcome, point, value)
				}
			}
			if known < 50 {
				t.Errorf("%s is known at only %d points", op, known)
			}
		}
	}
}

func TestNothingIsAllocated(t *testing.T) {
	machine := New(accuracytest.MPFR(t), accuracytest.Problem(t, "(exp(x) - 1) / sin(x * PI) + pow(x, 0.3)", "").Body)
	point := []float64{1e-200}
	if count := testing.AllocsPerRun(20, func() { machine.Value(point) }); count > 0 {
		t.Errorf("%g allocations", count)
	}
}

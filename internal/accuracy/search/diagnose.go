package search

import (
	"math"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// Diagnosis says where the original loses accuracy.
type Diagnosis struct {
	// Culprit is the subexpression at fault, and Cause what happens there.
	Culprit *expr.Node
	Cause   string
	// Worst is an input that shows it, where the original gives Computed.
	Worst    sample.Point
	Computed float64
}

// diagnose finds the operation with the most local error: what it gets wrong
// even when its operands are correctly rounded.
func (s *search) diagnose() *Diagnosis {
	defer s.timed("diagnosis", time.Now())
	const count, noticeable = 12, 4
	var poor []int
	for i, bits := range s.original.errors {
		if bits > noticeable {
			poor = append(poor, i)
		}
	}
	machine, blame := truth.New(s.mpfr, s.problem.Body), map[*expr.Node]float64{}
	var findings []Diagnosis
	for i := 0; i < len(poor) && machine.Steps < drawSteps; i += len(poor)/count + 1 {
		finding := s.examine(machine, poor[i])
		findings = append(findings, finding)
		blame[finding.Culprit] += float64(s.original.errors[poor[i]])
	}
	if len(poor) == 0 {
		return nil
	}
	// Of inputs that are about equally bad, the one nearest to 1 is the most telling.
	findings = append(findings, s.examine(machine, best(poor, 1, func(i int) float64 { return s.severity(s.points[i], s.baseline[i]) })[0]))
	return &best(findings, 1, func(d Diagnosis) float64 { return 1000*blame[d.Culprit] + s.severity(d.Worst, d.Computed) })[0]
}

func (s *search) severity(point sample.Point, computed float64) float64 {
	severity := min(s.graph.Format.Error(computed, point.Truth), float64(s.graph.Format.Digits()))
	for _, x := range point.Inputs {
		_, exponent := math.Frexp(x)
		severity -= math.Abs(float64(exponent)) / 1000
	}
	return severity
}

func (s *search) examine(machine *truth.Machine, point int) Diagnosis {
	d := Diagnosis{s.problem.Body, "rounding errors add up", s.points[point], s.baseline[point]}
	if s.problem.Spec != s.problem.Body {
		d.Cause = "it is not the function of its :spec"
	}
	exact, most := machine.Intermediates(d.Worst.Inputs), 2.0
	for _, n := range expr.Order(s.problem.Body) {
		isUnknown := func(n *expr.Node) bool { _, ok := exact[n]; return !ok }
		if len(n.Args) == 0 || isUnknown(n) || slices.ContainsFunc(n.Args, isUnknown) {
			continue
		}
		var local [1]float64
		operand := func(i int) []float64 { return []float64{exact[n.Args[i%len(n.Args)]]} }
		s.arithmetic.Apply(n.Op, local[:], operand(0), operand(1), operand(2))
		if bits := s.graph.Format.Error(local[0], exact[n]); bits > most {
			most = bits
			d.Culprit, d.Cause = s.explain(n, exact)
		}
	}
	return d
}

// explain says why an operation has local error. An overflow is the fault of the operand where it began.
func (s *search) explain(n *expr.Node, exact map[*expr.Node]float64) (*expr.Node, string) {
	isHuge := func(n *expr.Node) bool { return math.IsInf(exact[n], 0) }
	isTiny := func(n *expr.Node) bool {
		return n.Uses != 0 && len(n.Args) > 0 && math.Abs(exact[n]) < s.graph.Format.MinNormal()
	}
	origin := func(isBad func(*expr.Node) bool) *expr.Node {
		for i := slices.IndexFunc(n.Args, isBad); i >= 0; i = slices.IndexFunc(n.Args, isBad) {
			n = n.Args[i]
		}
		return n
	}
	switch {
	case slices.ContainsFunc(n.Args, isHuge):
		return origin(isHuge), "it overflows"
	case slices.ContainsFunc(n.Args, isTiny):
		return origin(isTiny), "it underflows"
	case n.Op.IsSum():
		return n, "its terms cancel"
	case n.Op.IsTest():
		return n, "rounding changes its outcome"
	}
	return n, "it magnifies the rounding of its argument"
}

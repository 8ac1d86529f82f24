// Package truth owns ground truth. It evaluates a formula in interval
// arithmetic at rising precision, until both ends round to the same float,
// which proves that float to be the correctly rounded real value.
package truth

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
)

// precisions are tried in turn. From 2304 bits on, any two doubles add exactly.
var precisions = [...]int{128, 256, 512, 832, 1280, 2304, 4608, 9216}

// maxPointSteps is the work on one point after which no higher precision is tried.
const maxPointSteps = 100e6

// Outcome says what is known of a formula's value.
type Outcome uint8

// The outcomes.
const (
	// Known means that the value is proved. It may round to infinity.
	Known Outcome = iota
	// Undefined means that there is no real value, as for log(-1) or 1/0.
	Undefined
	// Undecided means that no precision within reach settles it.
	Undecided
)

type instruction struct {
	node *expr.Node
	args [3]int
}

// Machine evaluates one formula. Once a precision has been used, it allocates nothing.
type Machine struct {
	mpfr   *native.MPFR
	format expr.Format
	code   []instruction
	levels [len(precisions)]*level
	// Steps counts the work done, in floating-point additions.
	Steps int
}

// New compiles a formula.
func New(mpfr *native.MPFR, root *expr.Node) *Machine {
	m := &Machine{mpfr: mpfr, format: root.Graph.Format}
	registers := map[*expr.Node]int{}
	var compile func(root *expr.Node)
	compile = func(root *expr.Node) {
		for _, n := range expr.Order(root) {
			if _, done := registers[n]; done {
				continue
			}
			in := instruction{node: n}
			for i, arg := range n.Args {
				in.args[i] = registers[arg]
			}
			if n.Definition != nil {
				compile(n.Definition)
				in.args[0] = registers[n.Definition]
			}
			registers[n] = len(m.code)
			m.code = append(m.code, in)
		}
	}
	compile(root)
	return m
}

// run evaluates the formula on the box from low to high, and returns the registers.
func (m *Machine) run(index int, low, high []float64) []interval {
	l, isNew := m.levels[index], m.levels[index] == nil
	if isNew {
		l = newLevel(m, len(m.code), precisions[index])
		m.levels[index] = l
	}
	for i, in := range m.code {
		out := &l.registers[i]
		switch n := in.node; {
		case n.Op == expr.Variable:
			out.set(low[n.Index], high[n.Index])
		case n.Uses == 0 && !isNew:
		case n.Definition != nil:
			out.copyFrom(&l.registers[in.args[0]])
		case len(n.Args) == 0:
			l.constant(out, n)
		default:
			l.apply(n.Op, out, &l.registers[in.args[0]], &l.registers[in.args[1]], &l.registers[in.args[2]])
		}
	}
	return l.registers
}

// refine runs at rising precision until done accepts the registers or no precision can help.
func (m *Machine) refine(point []float64, done func(registers []interval) bool) {
	// Cancellation usually runs as deep as the inputs are far from 1.
	wanted := 0
	for _, x := range point {
		_, exponent := math.Frexp(x)
		wanted = max(wanted, exponent, -exponent)
	}
	limit := m.Steps + maxPointSteps
	for index, precision := range precisions {
		if index > 0 && precision < wanted+64 || m.Steps > limit {
			continue
		}
		registers := m.run(index, point, point)
		if result := &registers[len(registers)-1]; done(registers) || result.undefined || result.stuck {
			return
		}
	}
}

// Value returns the correctly rounded value at a point. A truth value is 0 or 1.
func (m *Machine) Value(point []float64) (value float64, outcome Outcome) {
	m.refine(point, func(registers []interval) bool {
		value, outcome = registers[len(registers)-1].rounded(m.format)
		return outcome != Undecided
	})
	return value, outcome
}

// Intermediates returns the correctly rounded values of the subexpressions, where they are known.
func (m *Machine) Intermediates(point []float64) map[*expr.Node]float64 {
	values := map[*expr.Node]float64{}
	m.refine(point, func(registers []interval) bool {
		isSettled := true
		for i := range registers {
			value, outcome := registers[i].rounded(m.format)
			if outcome == Known {
				values[m.code[i].node] = value
			}
			isSettled = isSettled && (outcome != Undecided || registers[i].stuck)
		}
		return isSettled
	})
	return values
}

// Range bounds the rounded values on a box. The outcome is Known if the
// formula is defined all over it, and Undefined if it is defined nowhere.
func (m *Machine) Range(low, high []float64) (least, most float64, outcome Outcome) {
	registers := m.run(0, low, high)
	result := &registers[len(registers)-1]
	switch {
	case result.undefined:
		return 0, 0, Undefined
	case result.doubtful:
		outcome = Undecided
	}
	return result.low.Nearest(m.format), result.high.Nearest(m.format), outcome
}

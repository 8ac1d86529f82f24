// Package ieee owns running formulas in floating point, as C would, on many
// points at once, and estimating how far rounding takes them from the truth.
package ieee

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
)

// Arithmetic is the operations of a format. Truth values are 0 and 1.
type Arithmetic struct {
	Format expr.Format
	libm   *native.Libm
	// Steps counts the work done, in additions.
	Steps int
}

// New returns the arithmetic of a format.
func New(format expr.Format) (*Arithmetic, error) {
	libm, err := native.LoadLibm(format)
	return &Arithmetic{Format: format, libm: libm}, err
}

// libraryCallSteps is about how many additions a library call is worth.
const libraryCallSteps = 16

// Apply computes an operation on columns. Those beyond its arity must repeat x.
func (a *Arithmetic) Apply(op expr.Op, out, x, y, z []float64) {
	x, y, z = x[:len(out)], y[:len(out)], z[:len(out)]
	a.Steps += len(out)
	switch {
	case op == expr.Add:
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case op == expr.Sub:
		for i := range out {
			out[i] = x[i] - y[i]
		}
	case op == expr.Mul:
		for i := range out {
			out[i] = x[i] * y[i]
		}
	case op == expr.Div:
		for i := range out {
			out[i] = x[i] / y[i]
		}
	case op.IsLibrary():
		a.Steps += libraryCallSteps * len(out)
		a.libm.Apply(op, out, x, y)
	default:
		for i := range out {
			out[i] = a.scalar(op, x[i], y[i], z[i])
		}
	}
	if a.Format == expr.Binary32 {
		// Rounding twice is harmless: binary64 has more than twice the digits.
		for i := range out {
			out[i] = float64(float32(out[i]))
		}
	}
}

func (a *Arithmetic) scalar(op expr.Op, x, y, z float64) float64 {
	switch op {
	case expr.Neg:
		return -x
	case expr.Fabs:
		return math.Abs(x)
	case expr.Sqrt:
		return math.Sqrt(x)
	case expr.Fma:
		if a.Format == expr.Binary32 {
			return sumRoundedToOdd(float64(x*y), z)
		}
		return math.FMA(x, y, z)
	case expr.Fmax:
		return choose(x > y || y != y, x, y)
	case expr.Fmin:
		return choose(x < y || y != y, x, y)
	case expr.Copysign:
		return math.Copysign(x, y)
	case expr.Floor:
		return math.Floor(x)
	case expr.Ceil:
		return math.Ceil(x)
	case expr.Trunc:
		return math.Trunc(x)
	case expr.Round:
		return math.Round(x)
	case expr.Nearbyint:
		return math.RoundToEven(x)
	case expr.If:
		return choose(x != 0, y, z)
	}
	return choose(a.holds(op, x, y), 1, 0)
}

func (a *Arithmetic) holds(op expr.Op, x, y float64) bool {
	switch op {
	case expr.Less:
		return x < y
	case expr.LessEqual:
		return x <= y
	case expr.Equal:
		return x == y
	case expr.IsNaN:
		return x != x
	case expr.IsInf:
		return math.IsInf(x, 0)
	case expr.IsFinite:
		return math.Abs(x) <= math.MaxFloat64
	case expr.IsNormal:
		return math.Abs(x) <= math.MaxFloat64 && math.Abs(x) >= a.Format.MinNormal()
	case expr.Signbit:
		return math.Signbit(x)
	case expr.And:
		return x != 0 && y != 0
	case expr.Or:
		return x != 0 || y != 0
	}
	return x == 0
}

func choose(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}

// sumRoundedToOdd returns x + y in a form that can be rounded again without harm.
func sumRoundedToOdd(x, y float64) float64 {
	sum := x + y
	part := sum - x
	if lost := (x - (sum - part)) + (y - part); math.Abs(lost) > 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// Evaluator runs formulas on a fixed list of points, and remembers every subexpression.
type Evaluator struct {
	*Arithmetic
	points  [][]float64
	columns map[*expr.Node][]float64
	// cheap lists the remembered nodes that are not library calls.
	cheap []*expr.Node
	spare [][]float64
}

// On returns an evaluator for points, each of which has a value for every variable.
func (a *Arithmetic) On(points [][]float64) *Evaluator {
	return &Evaluator{Arithmetic: a, points: points, columns: map[*expr.Node][]float64{}}
}

// Values returns a formula's result at each point. The column is good until Release.
func (e *Evaluator) Values(n *expr.Node) []float64 {
	if column, known := e.columns[n]; known {
		return column
	}
	var args [3][]float64
	for i := range args {
		if args[i] = args[0]; i < len(n.Args) {
			args[i] = e.Values(n.Args[i])
		}
	}
	column := e.newColumn()
	switch n.Op {
	case expr.Variable:
		for i, point := range e.points {
			column[i] = point[n.Index]
		}
	case expr.Number, expr.Named:
		for i := range column {
			column[i] = n.Rounded
		}
	default:
		e.Apply(n.Op, column, args[0], args[1], args[2])
	}
	if e.columns[n] = column; !n.Op.IsLibrary() && n.Op != expr.Variable {
		e.cheap = append(e.cheap, n)
	}
	return column
}

func (e *Evaluator) newColumn() []float64 {
	if last := len(e.spare) - 1; last >= 0 {
		column := e.spare[last]
		e.spare = e.spare[:last]
		return column
	}
	return make([]float64, len(e.points))
}

// Release frees the columns that are quick to compute again.
func (e *Evaluator) Release() {
	for _, n := range e.cheap {
		e.spare = append(e.spare, e.columns[n])
		delete(e.columns, n)
	}
	e.cheap = e.cheap[:0]
}

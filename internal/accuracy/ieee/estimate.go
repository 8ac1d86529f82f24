package ieee

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Estimate is a computed value at several points, and the absolute error that
// rounding may have put in it. It is a first-order running error analysis: it
// steers the search and needs no ground truth, but it never scores an answer.
// An infinite value without error stands for a true value beyond the format's range.
type Estimate struct {
	Values, Errors []float64
}

// Estimates analyzes every subexpression of a formula at the evaluator's points.
func (e *Evaluator) Estimates(root *expr.Node) map[*expr.Node]Estimate {
	estimates := map[*expr.Node]Estimate{}
	for _, n := range expr.Order(root) {
		out := Estimate{e.Values(n), make([]float64, len(e.points))}
		if len(n.Args) > 0 {
			var args [3]Estimate
			for i := range args {
				args[i] = estimates[n.Args[i%len(n.Args)]]
			}
			e.Propagate(n.Op, out, &args)
		} else if n.Op != expr.Variable && !n.IsRepresentable() {
			for i, value := range out.Values {
				out.Errors[i] = e.rounding(value)
			}
		}
		estimates[n] = out
	}
	return estimates
}

// rounding is the error of rounding a result to value.
func (a *Arithmetic) rounding(value float64) float64 {
	if magnitude := math.Abs(value); magnitude >= 2*a.Format.MinNormal() {
		return magnitude * (a.Format.Epsilon() / 2)
	}
	return a.Format.FromOrdinal(1)
}

// Bits is the estimate's error at a point, on the scale of Format.Error.
func (a *Arithmetic) Bits(estimate Estimate, i int) float64 {
	value, err := estimate.Values[i], estimate.Errors[i]
	ulps := 1 + err/a.rounding(value)/2
	if !(ulps < 0x1p62) || value != value {
		return 64
	}
	// A float's bits are a piecewise linear logarithm.
	return float64(math.Float64bits(ulps)-math.Float64bits(1)) / (1 << 52)
}

// Propagate fills in the errors of an operation's values. Unused arguments must hold some column.
func (a *Arithmetic) Propagate(op expr.Op, out Estimate, args *[3]Estimate) {
	a.Steps += 8 * len(out.Values)
	for i, value := range out.Values {
		x := operand{args[0].Values[i], args[0].Errors[i]}
		y := operand{args[1].Values[i], args[1].Errors[i]}
		z := operand{args[2].Values[i], args[2].Errors[i]}
		var err float64
		switch {
		case op == expr.If:
			err = choose(x.value != 0, y.err, z.err)
		case op.IsTest():
		case math.IsInf(value, 0) || math.IsInf(x.value, 0) || math.IsInf(y.value, 0):
			err = a.errorAtInfinity(op, value, x, y, z)
		default:
			if err = inherited(op, value, x, y, z); a.rounds(op, value, x, y) {
				err += a.rounding(value)
			}
		}
		out.Errors[i] = choose(err == err && value == value, err, math.Inf(1))
	}
}

type operand struct{ value, err float64 }

func (x operand) isRough() bool { return !(x.err <= math.Abs(x.value)/2) || math.IsInf(x.err, 0) }

func (x operand) isPowerOfTwo() bool { return x.err == 0 && math.Float64bits(x.value)<<12 == 0 }

func (a *Arithmetic) rounds(op expr.Op, value float64, x, y operand) bool {
	switch op {
	case expr.Add, expr.Sub:
		return value != 0
	case expr.Mul, expr.Div:
		isScaling := y.isPowerOfTwo() || op == expr.Mul && x.isPowerOfTwo()
		return x != operand{} && y != operand{} && (!isScaling || math.Abs(value) < a.Format.MinNormal())
	case expr.Fmod, expr.Remainder:
		return false
	case expr.Exp2:
		return value == 0 || x.value != math.Trunc(x.value)
	}
	return op == expr.Sqrt || op == expr.Fma || op.IsLibrary()
}

func (a *Arithmetic) errorAtInfinity(op expr.Op, value float64, x, y, z operand) float64 {
	isInherited := math.IsInf(x.value, 0) || math.IsInf(y.value, 0)
	isSound := !math.IsInf(x.err+y.err+z.err, 0)
	switch {
	case op == expr.Div && value == 0 && !y.isRough():
		return (math.Abs(x.value)+x.err)/a.Format.Max() + a.rounding(0)
	case op == expr.Fmin || op == expr.Fmax || op == expr.Copysign:
		return x.err + y.err
	case op == expr.Add || op == expr.Sub:
		// A huge term might have brought an overflow back into range.
		isSound = isSound && (!isInherited || min(math.Abs(x.value), math.Abs(y.value)) < a.Format.Max()/1024)
	case x.isRough() || y.isRough() || op == expr.Div && y.value == 0:
		isSound = false
	case !isInherited:
	case op == expr.Mul || op == expr.Fma:
		isSound = isSound && min(math.Abs(x.value), math.Abs(y.value)) >= 1
	case op == expr.Div:
		isSound = math.Abs(y.value) <= 1
	case op == expr.Sqrt || op == expr.Cbrt || op == expr.Pow || op == expr.Atan2 || op == expr.Asinh || op == expr.Acosh || expr.Log <= op && op <= expr.Log1p:
		isSound = false
	}
	return choose(isSound, choose(math.IsInf(value, 0), 0, a.rounding(value)), math.Inf(1))
}

// inherited is the error that the operands pass on.
func inherited(op expr.Op, value float64, x, y, z operand) float64 {
	result, a, b := math.Abs(value), math.Abs(x.value), math.Abs(y.value)
	switch op {
	case expr.Add, expr.Sub, expr.Fdim:
		return x.err + y.err
	case expr.Mul:
		return a*y.err + (b+y.err)*x.err
	case expr.Fma:
		return a*y.err + (b+y.err)*x.err + z.err
	case expr.Div:
		return choose(y.isRough(), math.Inf(1), x.err/b+result*(y.err/b))
	case expr.Fmax, expr.Fmin:
		return choose(value == x.value, x.err, y.err)
	case expr.Copysign:
		return x.err + choose(y.isRough(), 2*result, 0)
	case expr.Hypot:
		return choose(result == 0, x.err+y.err, (a+x.err)/result*x.err+(b+y.err)/result*y.err)
	case expr.Fmod, expr.Remainder:
		return x.err + a/b*y.err
	case expr.Atan2:
		radius := max(a, b)
		return b/radius*(x.err/radius) + a/radius*(y.err/radius)
	case expr.Pow:
		if a == 0 {
			return x.err
		}
		return choose(x.isRough(), math.Inf(1), exponentialError(result, math.Log(a)*y.value, b*(x.err/a)+math.Abs(math.Log(a))*y.err))
	}
	if x.err == 0 {
		return 0
	}
	return inheritedByFunction(op, result, x)
}

// exponentialError is the error of a result that is exp(exponent), given the exponent's.
func exponentialError(result, exponent, err float64) float64 {
	if err < 0.5 {
		return result * err
	}
	return math.Exp(exponent + err)
}

func inheritedByFunction(op expr.Op, result float64, x operand) float64 {
	a := math.Abs(x.value)
	switch op {
	case expr.Sqrt:
		return x.err / (2*result + math.Sqrt(x.err))
	case expr.Cbrt:
		return choose(x.isRough(), math.Cbrt(x.err), result*(x.err/a)/3)
	case expr.Exp, expr.Exp2:
		return exponentialError(result, x.value, x.err)
	case expr.Expm1:
		return exponentialError(1+math.Copysign(result, x.value), x.value, x.err)
	case expr.Sinh, expr.Cosh:
		return exponentialError(choose(op == expr.Sinh, max(1, result), result*min(1, a+x.err)), a, x.err)
	case expr.Log, expr.Log2, expr.Log10:
		return choose(x.isRough(), math.Inf(1), x.err/a)
	case expr.Log1p:
		return x.err / max(0, 1+x.value-x.err)
	case expr.Sin, expr.Cos:
		return min(2, x.err*(math.Sqrt(1-result*result)+x.err))
	case expr.Tan:
		return x.err * (1 + result*result)
	case expr.Asin, expr.Acos, expr.Acosh:
		return x.err / math.Sqrt(math.Abs(1-a)+x.err) / math.Sqrt(1+a)
	case expr.Atan:
		nearest := max(0, a-x.err)
		return x.err / max(1, nearest) / max(1, nearest)
	case expr.Asinh:
		return x.err / max(1, a-x.err)
	case expr.Atanh:
		return x.err / max(0, 1-a-x.err) / (1 + a)
	case expr.Tanh, expr.Erf:
		return x.err * choose(x.isRough(), 1, 1-result*result)
	case expr.Erfc:
		return x.err * result * choose(x.value < 0, 2-result, 1+2*a)
	case expr.Tgamma, expr.Lgamma:
		return x.err * choose(op == expr.Tgamma, result, 1) * (math.Log1p(a) + 1/a)
	case expr.Floor, expr.Ceil, expr.Trunc, expr.Round, expr.Nearbyint:
		return math.Floor(x.err)
	}
	return x.err
}

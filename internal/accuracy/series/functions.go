package series

import (
	"github.com/whet-compiler/whet/internal/accuracy/algebra"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// maxPower bounds the constant exponents that are expanded as such.
const maxPower = 40

func (e *expander) expand(n *expr.Node) series {
	if n.Op == expr.If || n.Op.IsTest() {
		return e.constant(e.Atom(n))
	}
	a, b := e.trim(e.of(n.Args[0])), e.trim(e.of(n.Args[len(n.Args)-1]))
	switch n.Op {
	case expr.Add:
		return e.add(a, b)
	case expr.Sub:
		return e.add(a, e.negate(b))
	case expr.Neg:
		return e.negate(a)
	case expr.Mul:
		return e.multiply(a, b)
	case expr.Div:
		return e.multiply(a, e.power(b, -1))
	case expr.Fma:
		return e.add(e.multiply(a, e.of(n.Args[1])), b)
	case expr.Hypot:
		return e.root(e.add(e.multiply(a, a), e.multiply(b, b)), 2)
	}
	if len(a.terms) > 0 {
		if result, ok := e.function(n, a, b); ok {
			return result
		}
	}
	return e.constant(e.Atom(n))
}

func (e *expander) function(n *expr.Node, a, b series) (series, bool) {
	switch n.Op {
	case expr.Sqrt:
		return e.root(a, 2), true
	case expr.Cbrt:
		return e.root(a, 3), true
	case expr.Fabs:
		return e.scale(a, e.sign(a)), true
	case expr.Log:
		return e.logarithm(a), true
	case expr.Log2, expr.Log10:
		base := map[expr.Op]string{expr.Log2: "LN2", expr.Log10: "LN10"}[n.Op]
		return e.scale(e.logarithm(a), e.Inverse(e.Atom(n.Graph.Named(base)))), true
	case expr.Log1p:
		if a.low < 0 {
			return e.logarithm(e.add(a, e.ratio(1, 1))), true
		}
	case expr.Pow:
		if k, ok := n.Args[1].Integer(); ok && max(k, -k) <= maxPower {
			return e.power(a, k), true
		}
		return e.analytic(expr.Exp, e.multiply(b, e.logarithm(a)))
	case expr.Atan:
		if a.low < 0 {
			rest, ok := e.analytic(n.Op, e.power(a, -1))
			return e.add(e.constant(e.Mul(e.sign(a), e.Atom(n.Graph.Named("PI_2")))), e.negate(rest)), ok
		}
	}
	return e.analytic(n.Op, a)
}

// valueAt returns a function of a coefficient, worked out where that is easy.
func (e *expander) valueAt(op expr.Op, c algebra.Poly) algebra.Poly {
	x := e.Expr(c)
	switch {
	case x.Is(0) && (op == expr.Exp || op == expr.Cos || op == expr.Cosh || op == expr.Erfc):
		return algebra.Ratio(1, 1)
	case x.Is(0) && op == expr.Acos:
		return e.Atom(x.Graph.Named("PI_2"))
	case x.Is(0):
		return nil
	}
	return e.Atom(x.Apply(op))
}

// analytic expands a function around its argument's constant term.
func (e *expander) analytic(op expr.Op, a series) (series, bool) {
	if a.low < 0 || a.end() < 1 {
		return a, false
	}
	one := e.ratio(1, 1)
	at := func(op expr.Op) algebra.Poly { return e.valueAt(op, a.at(0)) }
	onePlusSquare := func(sign int) series { return e.add(one, e.scale(e.multiply(a, a), algebra.Ratio(sign, 1))) }
	var slope series
	switch op {
	case expr.Exp, expr.Expm1:
		even, odd := e.evenAndOdd(a, 1)
		return e.add(e.constant(at(op)), e.scale(e.add(e.add(even, odd), e.ratio(-1, 1)), at(expr.Exp))), true
	case expr.Sin, expr.Cos, expr.Tan:
		return e.wave(a, -1, at(expr.Sin), at(expr.Cos), op-expr.Sin), true
	case expr.Sinh, expr.Cosh, expr.Tanh:
		return e.wave(a, 1, at(expr.Sinh), at(expr.Cosh), op-expr.Sinh), true
	case expr.Log1p:
		slope = e.power(e.add(one, a), -1)
	case expr.Atan:
		slope = e.power(onePlusSquare(1), -1)
	case expr.Atanh:
		slope = e.power(onePlusSquare(-1), -1)
	case expr.Asin, expr.Acos:
		slope = e.power(e.root(onePlusSquare(-1), 2), -1)
	case expr.Asinh:
		slope = e.power(e.root(onePlusSquare(1), 2), -1)
	case expr.Erf, expr.Erfc:
		bell, _ := e.analytic(expr.Exp, e.negate(e.multiply(a, a)))
		slope = e.scale(bell, e.Atom(e.variable.Graph.Named("M_2_SQRTPI")))
	default:
		return a, false
	}
	if op == expr.Acos || op == expr.Erfc {
		slope = e.negate(slope)
	}
	return e.integral(at(op), e.multiply(slope, e.derivative(a))), slope.low >= 0
}

// evenAndOdd returns cosh and sinh of a without its constant term, or cos and sin if sign is -1.
func (e *expander) evenAndOdd(a series, sign int) (even, odd series) {
	length := min(a.end(), e.order+1)
	even, odd = series{0, make([]algebra.Poly, length)}, series{0, make([]algebra.Poly, length)}
	even.terms[0] = algebra.Ratio(1, 1)
	for k := 1; k < length; k++ {
		for i := 1; i <= k; i++ {
			if a.at(i) != nil {
				even.terms[k] = e.Add(even.terms[k], e.Mul(e.Mul(a.at(i), odd.terms[k-i]), algebra.Ratio(sign*i, k)))
				odd.terms[k] = e.Add(odd.terms[k], e.Mul(e.Mul(a.at(i), even.terms[k-i]), algebra.Ratio(i, k)))
			}
		}
	}
	return even, e.trim(odd)
}

// wave returns the sine, cosine or tangent (which is 0, 1 or 2), circular or hyperbolic by sign.
func (e *expander) wave(a series, sign int, sineAtStart, cosineAtStart algebra.Poly, which expr.Op) series {
	even, odd := e.evenAndOdd(a, sign)
	sine := e.add(e.scale(even, sineAtStart), e.scale(odd, cosineAtStart))
	cosine := e.add(e.scale(even, cosineAtStart), e.scale(odd, e.Mul(sineAtStart, algebra.Ratio(sign, 1))))
	switch which {
	case 0:
		return sine
	case 1:
		return cosine
	}
	return e.multiply(sine, e.power(cosine, -1))
}

// leading returns c t^k as a formula.
func (e *expander) leading(c algebra.Poly, k int) *expr.Node {
	if e.center == NegativeInfinity && k%2 != 0 {
		c = e.Sub(nil, c)
	}
	return e.timesPower(e.Expr(c), k)
}

// sign returns the sign of a's leading term.
func (e *expander) sign(a series) algebra.Poly {
	leading := e.Expr(a.terms[0])
	if e.center == Zero && a.low%2 != 0 {
		leading = leading.Times(e.variable)
	}
	if leading.Op == expr.Number {
		return algebra.Ratio(leading.Exact.Sign(), 1)
	}
	return e.Root(leading.Graph.Int(1).Apply(expr.Copysign, leading), 2, algebra.Ratio(1, 1))
}

// root returns a square or cube root. The part of t's power that does not divide stays under it.
func (e *expander) root(a series, degree int) series {
	result := e.unitPower(a, 1, degree)
	if a = e.trim(a); e.Failed {
		return result
	}
	result.low = a.low / degree
	factor, isExact := e.SquareRoot(a.terms[0])
	switch radicand := e.leading(a.terms[0], a.low%degree); {
	case radicand.Is(1):
		factor = algebra.Ratio(1, 1)
	case degree == 3:
		factor = e.From(radicand.Apply(expr.Cbrt))
	case !isExact || a.low%2 != 0:
		factor = e.From(radicand.Apply(expr.Sqrt))
	}
	if degree == 2 {
		factor = e.Mul(factor, e.sign(series{result.low, []algebra.Poly{algebra.Ratio(1, 1)}}))
	}
	return e.scale(result, factor)
}

func (e *expander) logarithm(a series) series {
	unit := series{0, a.terms}
	var start algebra.Poly
	if size := e.Expr(a.terms[0]).Abs(); !size.Is(1) {
		start = e.Atom(size.Apply(expr.Log))
	}
	if a.low != 0 {
		magnitude, power := e.variable.Abs(), a.low
		if e.center == PositiveInfinity {
			magnitude = e.variable
		}
		if e.center != Zero {
			power = -power
		}
		start = e.Add(start, e.Mul(algebra.Ratio(power, 1), e.Atom(magnitude.Apply(expr.Log))))
	}
	return e.integral(start, e.multiply(e.derivative(unit), e.power(unit, -1)))
}

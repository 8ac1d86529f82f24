package algebra

import (
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Normalize expands a formula, brings it over one denominator, and nests it
// again. It returns nil if that is too much work, and says whether terms cancelled.
// If isShifted, exp and cos are first written as 1 plus what is left.
func (r *Ring) Normalize(n *expr.Node, isShifted bool) (normal *expr.Node, cancelled bool) {
	r.isShifted = isShifted
	if normal = r.Expr(r.From(n)); r.Failed {
		return nil, false
	}
	return normal, r.cancelled
}

// maxExpanded is the highest power that is multiplied out.
const maxExpanded = 12

// From returns a formula as a polynomial.
func (r *Ring) From(n *expr.Node) Poly {
	p, ok := r.known[n]
	if !ok && !r.Failed {
		p = r.convert(n)
		r.known[n] = p
	}
	return p
}

func (r *Ring) convert(n *expr.Node) Poly {
	arg := func(i int) Poly { return r.From(n.Args[i]) }
	switch n.Op {
	case expr.Number:
		return Constant(n.Exact)
	case expr.Add:
		return r.Add(arg(0), arg(1))
	case expr.Sub:
		return r.Sub(arg(0), arg(1))
	case expr.Neg:
		return r.Sub(nil, arg(0))
	case expr.Mul:
		return r.Mul(arg(0), arg(1))
	case expr.Fma:
		return r.Add(r.Mul(arg(0), arg(1)), arg(2))
	case expr.Div:
		return r.Mul(arg(0), r.reciprocal(n.Args[1]))
	case expr.Sqrt:
		return r.Root(n, 2, arg(0))
	case expr.Cbrt:
		return r.Root(n, 3, arg(0))
	case expr.Fabs:
		return r.Root(n, 2, r.Power(arg(0), 2))
	case expr.Hypot:
		return r.Root(n, 2, r.Add(r.Power(arg(0), 2), r.Power(arg(1), 2)))
	case expr.Pow:
		if k, ok := n.Args[1].Integer(); ok && max(k, -k) <= maxExpanded {
			return r.Power(arg(0), k)
		}
	case expr.Exp:
		return r.exponential(arg(0))
	case expr.Expm1:
		if r.isShifted {
			return r.Sub(r.exponential(arg(0)), Ratio(1, 1))
		}
	case expr.Cos, expr.Cosh:
		if r.isShifted {
			odd, factor := expr.Sin, Ratio(-2, 1)
			if n.Op == expr.Cosh {
				odd, factor = expr.Sinh, Ratio(2, 1)
			}
			half := r.Atom(r.graph.Ratio(1, 2).Times(n.Args[0]).Apply(odd))
			return r.Add(Ratio(1, 1), r.Mul(factor, r.Power(half, 2)))
		}
	}
	return r.Atom(n)
}

// reciprocal inverts factor by factor, so that a denominator is not multiplied out.
func (r *Ring) reciprocal(n *expr.Node) Poly {
	if r.Steps++; r.Steps > r.maxSteps {
		r.Failed = true
		return nil
	}
	switch n.Op {
	case expr.Mul:
		return r.Mul(r.reciprocal(n.Args[0]), r.reciprocal(n.Args[1]))
	case expr.Div:
		return r.Mul(r.reciprocal(n.Args[0]), r.From(n.Args[1]))
	case expr.Pow:
		if k, ok := n.Args[1].Integer(); ok && 0 < k && k <= maxExpanded {
			return r.Power(r.reciprocal(n.Args[0]), k)
		}
	}
	return r.Inverse(r.From(n))
}

// exponential turns exp of a sum into a product of powers.
func (r *Ring) exponential(exponent Poly) Poly {
	product := Ratio(1, 1)
	for _, t := range exponent {
		power := t.coefficient.Sign()
		if k, ok := r.graph.Number(t.coefficient).Integer(); ok && max(k, -k) <= 3 {
			power = k
		}
		argument := r.Expr(r.Mul(Poly{t}, Ratio(1, power)))
		factor := r.Atom(argument.Apply(expr.Exp))
		if r.isShifted {
			factor = r.Add(Ratio(1, 1), r.Atom(argument.Apply(expr.Expm1)))
		}
		product = r.Mul(product, r.Power(factor, power))
	}
	return product
}

// Expr returns a polynomial as a formula over one denominator.
func (r *Ring) Expr(p Poly) *expr.Node {
	sum, common := r.factor(p)
	if len(sum) == 0 || r.Failed {
		return r.graph.Int(0)
	}
	// A coefficient that all terms have is written once.
	if lead := sum[0].coefficient; !slices.ContainsFunc(sum, func(t term) bool { return new(big.Rat).Abs(t.coefficient).Cmp(lead) != 0 }) {
		sum, common.coefficient = r.Mul(sum, Constant(new(big.Rat).Inv(lead))), multiply(common.coefficient, lead)
	}
	above, below := r.graph.Number(common.coefficient).Times(r.horner(sum)), r.graph.Int(1)
	for i, a := range r.atoms {
		if power := int(common.powers[i]); power > 0 {
			above = above.Times(a.power(power))
		} else {
			below = below.Times(a.power(-power))
		}
	}
	return above.Over(below)
}

func (a atom) power(k int) *expr.Node {
	if k > 0 && (a.node.Op == expr.Sqrt || a.node.Op == expr.Cbrt) && a.degree > 0 {
		return a.node.Args[0].Power(k / a.degree).Times(a.node.Power(k % a.degree))
	}
	return a.node.Power(k)
}

// horner nests a sum without negative powers, taking out first the atom that most terms have.
func (r *Ring) horner(p Poly) *expr.Node {
	if c, ok := p.Rational(); ok {
		return r.graph.Number(c)
	}
	commonest, most := 0, 0
	for i := range r.atoms {
		count := 0
		for _, t := range p {
			if t.powers[i] > 0 {
				count++
			}
		}
		if count > most {
			commonest, most = i, count
		}
	}
	var with, without Poly
	for _, t := range p {
		if t.powers[commonest] > 0 {
			with = append(with, t)
		} else {
			without = append(without, t)
		}
	}
	if most == 0 {
		r.Failed = true // a power has passed the range of its type
		return r.graph.Int(0)
	}
	var common term
	with = with.withoutCommon(commonest, &common)
	return r.horner(with).Times(r.atoms[commonest].power(int(common.powers[commonest]))).Plus(r.horner(without))
}

// SquareRoot returns the root of p without a radical, if p is one term and a perfect square.
func (r *Ring) SquareRoot(p Poly) (Poly, bool) {
	if len(p) != 1 {
		return nil, false
	}
	coefficient, ok := ExactRoot(p[0].coefficient)
	if !ok {
		return nil, false
	}
	root := Constant(coefficient)
	for i, power := range p[0].powers {
		if power%2 != 0 {
			return nil, false
		} else if power != 0 {
			root = r.Mul(root, r.Power(r.From(r.atoms[i].node.Abs()), int(power/2)))
		}
	}
	return root, true
}

// ExactRoot returns the square root of a number, if that is rational.
func ExactRoot(c *big.Rat) (*big.Rat, bool) {
	if c.Sign() < 0 {
		return nil, false
	}
	root := new(big.Rat).SetFrac(new(big.Int).Sqrt(c.Num()), new(big.Int).Sqrt(c.Denom()))
	return root, new(big.Rat).Mul(root, root).Cmp(c) == 0
}

// Package compensate owns compensated arithmetic: it recovers the rounding
// errors that an operation would magnify, and adds them back. The error-free
// sums and products are those of Knuth, Dekker, and Ogita, Rump and Oishi.
//
// A compensated formula equals the original in the reals only trivially, so
// rewriting it would undo the work.
package compensate

import "github.com/whet-compiler/whet/internal/accuracy/expr"

// Facts is what compensation needs to know from outside.
type Facts interface {
	// Residual returns what a constant formula's computed value lacks of the truth.
	Residual(constant *expr.Node) *expr.Node
	// Dominates reports whether |a| is at least |b| on all inputs.
	Dominates(a, b *expr.Node) bool
}

// Compensator rewrites operations, and shares the errors that it has worked out between them.
type Compensator struct {
	facts Facts
	known map[*expr.Node]pair
}

// New returns a compensator.
func New(facts Facts) *Compensator { return &Compensator{facts, map[*expr.Node]pair{}} }

// pair is a computed value, and a formula for the small amount that it is short by.
type pair struct{ value, lack *expr.Node }

// Operation returns n with the errors of its operands, down to a depth, taken into account.
func (c *Compensator) Operation(n *expr.Node, depth int) *expr.Node {
	if len(n.Args) == 0 || n.Op == expr.If || n.Op.IsTest() {
		return n
	}
	if n.Op.IsSum() {
		return c.cancellation(n, depth)
	}
	x, one := c.split(n.Args[0], depth), n.Graph.Int(1)
	of := func(op expr.Op) *expr.Node { return x.value.Apply(op) }
	if n.Op == expr.Pow {
		y := c.split(n.Args[1], depth)
		exponent := y.value.Times(x.lack.Over(x.value)).Plus(x.value.Abs().Apply(expr.Log).Times(y.lack))
		if exponent.Is(0) {
			return n
		}
		return x.value.Apply(n.Op, y.value).Times(exponent.Apply(expr.Exp))
	}
	if x.lack.Is(0) {
		return n
	}
	// The sine and cosine use the whole addition formula, since what a huge argument lacks is not small.
	switch n.Op {
	case expr.Sin:
		return of(expr.Sin).TimesPlus(x.lack.Apply(expr.Cos), of(expr.Cos).Times(x.lack.Apply(expr.Sin)))
	case expr.Cos:
		return of(expr.Cos).Times(x.lack.Apply(expr.Cos)).Minus(of(expr.Sin).Times(x.lack.Apply(expr.Sin)))
	case expr.Tan:
		rest := x.lack.Apply(expr.Tan)
		return of(n.Op).Plus(rest).Over(of(n.Op).Negated().TimesPlus(rest, one))
	case expr.Exp:
		return of(n.Op).Times(one.Plus(x.lack).Abs())
	case expr.Log:
		return of(n.Op).Plus(x.lack.Over(x.value))
	case expr.Log1p:
		return of(n.Op).Plus(x.lack.Over(one.Plus(x.value)))
	case expr.Expm1:
		return of(expr.Exp).TimesPlus(x.lack, of(n.Op))
	case expr.Sinh:
		return of(expr.Cosh).TimesPlus(x.lack, of(n.Op))
	case expr.Cosh:
		return of(expr.Sinh).TimesPlus(x.lack, of(n.Op))
	case expr.Erfc:
		return of(n.Op).Minus(n.Graph.Named("M_2_SQRTPI").Times(x.value.Power(2).Negated().Apply(expr.Exp)).Times(x.lack))
	case expr.Acos, expr.Asin:
		side := one.Minus(x.value).Minus(x.lack).Times(one.Plus(x.value).Plus(x.lack)).Apply(expr.Sqrt)
		if n.Op == expr.Acos {
			return side.Apply(expr.Atan2, x.value)
		}
		return x.value.Apply(expr.Atan2, side)
	}
	return n
}

// cancellation compensates a sum. Where it cancels it is exact, so only its terms' errors matter.
func (c *Compensator) cancellation(n *expr.Node, depth int) *expr.Node {
	if n.Op == expr.Fma {
		return c.fused(n.Args[0], n.Args[1], c.split(n.Args[2], depth), depth)
	}
	a, b := n.Args[0], n.Args[1]
	if n.Op == expr.Sub {
		b = b.Negated()
	}
	for range 2 {
		if x, y, ok := factors(a); ok {
			return c.fused(x, y, c.split(b, depth), depth)
		}
		a, b = b, a
	}
	x, y := c.split(a, depth), c.split(b, depth)
	return x.value.Plus(y.value).Plus(x.lack.Plus(y.lack))
}

// factors takes apart a product that rounds.
func factors(n *expr.Node) (x, y *expr.Node, ok bool) {
	switch {
	case n.Op == expr.Neg:
		if x, y, ok = factors(n.Args[0]); ok {
			return x.Negated(), y, true
		}
	case n.Op == expr.Mul && !n.Args[0].IsPowerOfTwo() && !n.Args[1].IsPowerOfTwo():
		return n.Args[0], n.Args[1], true
	case n.Op == expr.Pow:
		if k, isInteger := n.Args[1].Integer(); isInteger && 2 <= k && k <= 8 {
			return n.Args[0].Power(k / 2), n.Args[0].Power(k - k/2), true
		}
	}
	return nil, nil, false
}

func (c *Compensator) fused(a, b *expr.Node, addend pair, depth int) *expr.Node {
	x, y := c.split(a, depth-1), c.split(b, depth-1)
	return x.value.Apply(expr.Fma, y.value, addend.value).Plus(crossTerms(x, y, addend.lack))
}

// crossTerms adds to rest what a product lacks because its factors do.
func crossTerms(x, y pair, rest *expr.Node) *expr.Node {
	if x == y {
		return x.value.Plus(x.value).TimesPlus(x.lack, rest)
	}
	return x.value.TimesPlus(y.lack, y.value.TimesPlus(x.lack, rest))
}

func (c *Compensator) split(n *expr.Node, depth int) pair {
	p, ok := c.known[n]
	switch {
	case ok:
		return p
	case n.Uses == 0:
		p = pair{n, c.facts.Residual(n)}
	case depth <= 0:
		return pair{n, n.Graph.Int(0)}
	default:
		p = c.splitOperation(n, depth)
	}
	c.known[n] = p
	return p
}

func (c *Compensator) splitOperation(n *expr.Node, depth int) pair {
	arg := func(i int) pair { return c.split(n.Args[i], depth-1) }
	switch n.Op {
	case expr.Neg:
		return c.split(n.Args[0], depth).negated()
	case expr.Fabs:
		x := c.split(n.Args[0], depth)
		return pair{x.value.Abs(), x.lack.Times(n.Graph.Int(1).Apply(expr.Copysign, x.value))}
	case expr.Add:
		return c.sum(arg(0), arg(1))
	case expr.Sub:
		return c.sum(arg(0), arg(1).negated())
	case expr.Fma:
		return c.sum(product(arg(0), arg(1)), arg(2))
	case expr.Mul:
		if n.Args[0].IsPowerOfTwo() || n.Args[1].IsPowerOfTwo() {
			depth++
		}
		return product(arg(0), arg(1))
	case expr.Div:
		x, y := arg(0), arg(1)
		quotient, rest := x.value.Over(y.value), x.lack
		if !y.value.IsPowerOfTwo() {
			rest = rest.Plus(quotient.Negated().Apply(expr.Fma, y.value, x.value))
		}
		return pair{quotient, quotient.Negated().TimesPlus(y.lack, rest).Over(y.value)}
	case expr.Sqrt:
		x := arg(0)
		root := x.value.Apply(n.Op)
		twice := root.Plus(root).Apply(expr.Fmax, n.Graph.Float(n.Graph.Format.MinNormal()))
		return pair{root, root.Negated().Apply(expr.Fma, root, x.value).Plus(x.lack).Over(twice)}
	case expr.Pow:
		if x, y, ok := factors(n); ok {
			return product(c.split(x, depth), c.split(y, depth))
		}
	}
	return pair{n, n.Graph.Int(0)}
}

func (p pair) negated() pair { return pair{p.value.Negated(), p.lack.Negated()} }

func product(x, y pair) pair {
	value := x.value.Times(y.value)
	if x.value.IsPowerOfTwo() || y.value.IsPowerOfTwo() {
		return pair{value, crossTerms(x, y, value.Graph.Int(0))}
	}
	return pair{value, crossTerms(x, y, x.value.Apply(expr.Fma, y.value, value.Negated()))}
}

func (c *Compensator) sum(x, y pair) pair {
	a, b := x.value, y.value
	total := a.Plus(b)
	var lost *expr.Node
	switch {
	case c.facts.Dominates(a, b):
		lost = a.Minus(total).Plus(b)
	case c.facts.Dominates(b, a):
		lost = b.Minus(total).Plus(a)
	default:
		part := total.Minus(a)
		lost = a.Minus(total.Minus(part)).Plus(b.Minus(part))
	}
	return pair{total, lost.Plus(x.lack.Plus(y.lack))}
}

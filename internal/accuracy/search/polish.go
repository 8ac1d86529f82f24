package search

// The search finds accurate forms, and cares little how they read. These are
// the same forms as a person would write them. They compete like any others.

import (
	"math"
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

// polish offers plainer spellings of the most useful candidates.
func (m *mender) polish() {
	m.maxSteps += rewriteSteps
	for _, c := range distinct(m.leaders(10, price, 0), m.leaders(4, price/8, 0), m.cover(nil, 6, price/4, 0, truncated), m.soundest(8)) {
		forms := []*expr.Node{c.formula}
		for _, respell := range []func(*expr.Node) *expr.Node{unfused, withSquaresFactored, m.withSignsAsObserved, m.withOriginalParts, withFactorsGathered} {
			for _, form := range forms {
				forms = append(forms, respell(form))
			}
		}
		for _, form := range distinct(forms, m.grafts(forms[len(forms)-1]), m.grafts(c.formula)) {
			m.offer(form, c, "respelled", respelled)
		}
	}
}

// grafts returns the original with one part replaced by a part of a rewrite that mostly has its value.
func (m *mender) grafts(formula *expr.Node) (forms []*expr.Node) {
	const numCompared = 48
	evaluator, parts := m.arithmetic.On(sample.Inputs(m.trials[:min(m.numNear, numCompared)])), expr.Order(m.original.formula)
	for _, n := range expr.Order(formula) {
		for _, part := range parts[:len(parts)-1] {
			if part.Uses != n.Uses || !part.Op.IsSum() && !part.Op.IsLibrary() || slices.Contains(parts, n) {
				continue
			}
			for _, graft := range []*expr.Node{n, n.Negated()} {
				same, theirs := 0, evaluator.Values(part)
				for i, x := range evaluator.Values(graft) {
					if math.Abs(x-theirs[i]) < math.Sqrt(m.graph.Format.Epsilon())*math.Abs(x) {
						same++
					}
				}
				if 4*same > len(theirs) {
					forms = append(forms, m.original.formula.With(part, graft))
				}
			}
		}
	}
	return forms
}

// soundest returns the candidates that are best on the poor points alone.
func (m *mender) soundest(count int) []*candidate {
	return best(m.candidates, count, func(c *candidate) float64 {
		merit := -price * float64(c.cost)
		for _, bits := range c.errors[:len(m.poor)] {
			merit -= float64(bits) / float64(len(m.poor))
		}
		if c.traits&truncated != 0 {
			merit -= price * seriesPenalty
		}
		return merit
	})
}

func unfused(formula *expr.Node) *expr.Node {
	return formula.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.Fma {
			return n
		}
		product := n.Args[0].Times(n.Args[1])
		for i, factor := range n.Args[:2] {
			if factor.Op == expr.Neg || factor.Op == expr.Number && factor.Rounded < 0 {
				return n.Args[2].Minus(factor.Negated().Times(n.Args[1-i]))
			}
		}
		if n.Args[2].Op == expr.Number {
			return n.Args[2].Plus(product)
		}
		return product.Plus(n.Args[2])
	})
}

func withSquaresFactored(formula *expr.Node) *expr.Node {
	isSquare := func(n *expr.Node) bool { return n.Op == expr.Mul && n.Args[0] == n.Args[1] }
	return formula.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.Sub || !isSquare(n.Args[0]) || !isSquare(n.Args[1]) {
			return n
		}
		a, b := n.Args[0].Args[0], n.Args[1].Args[0]
		return a.Minus(b).Times(a.Plus(b))
	})
}

// withSignsAsObserved drops the magnitudes of variables that have not been negative. A guard will see to the rest.
func (m *mender) withSignsAsObserved(formula *expr.Node) *expr.Node {
	return formula.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op == expr.Fabs && n.Args[0].Op == expr.Variable && !slices.ContainsFunc(m.poor, func(p sample.Point) bool { return p.Inputs[n.Args[0].Index] < 0 }) {
			return n.Args[0]
		}
		return n
	})
}

// withOriginalParts puts back the user's own parts where the rewrite computes the same in another way.
func (m *mender) withOriginalParts(formula *expr.Node) *expr.Node {
	const numCompared = 48
	evaluator := m.arithmetic.On(sample.Inputs(slices.Concat(m.poor, m.trials[:min(m.numNear, numCompared)])))
	agree := func(a, b *expr.Node, sign float64) bool {
		same, theirs := 0, evaluator.Values(b)
		for i, x := range evaluator.Values(a) {
			if math.Abs(x-sign*theirs[i]) <= 8*m.graph.Format.Epsilon()*math.Abs(x) {
				same++
			} else if i < len(m.poor) {
				return false
			}
		}
		return 10*(len(theirs)-same) <= numCompared
	}
	parts := expr.Order(m.original.formula)
	return formula.Rewrite(func(old, n *expr.Node) *expr.Node {
		for _, part := range parts {
			switch {
			case len(old.Args) == 0 || old.Op.IsTest() || part.Uses != old.Uses || slices.Contains(parts, old):
			case agree(old, part, 1):
				return part
			case agree(old, part, -1):
				return part.Negated()
			}
		}
		return n
	})
}

// withFactorsGathered writes each run of products and quotients as a number, times some factors, over some others.
func withFactorsGathered(formula *expr.Node) *expr.Node {
	g := formula.Graph
	return formula.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.Mul && n.Op != expr.Div && n.Op != expr.Neg {
			return n
		}
		number, sides := big.NewRat(1, 1), [2][]*expr.Node{}
		var gather func(n *expr.Node, side int)
		gather = func(n *expr.Node, side int) {
			switch {
			case n.Op == expr.Number && side == 0:
				number.Mul(number, n.Exact)
			case n.Op == expr.Number && n.Exact.Sign() != 0:
				number.Quo(number, n.Exact)
			case n.Op == expr.Neg:
				number.Neg(number)
				gather(n.Args[0], side)
			case n.Op == expr.Mul && n.Args[0] != n.Args[1]:
				gather(n.Args[0], side)
				gather(n.Args[1], side)
			case n.Op == expr.Div:
				gather(n.Args[0], side)
				gather(n.Args[1], 1-side)
			case slices.Contains(sides[1-side], n):
				i := slices.Index(sides[1-side], n)
				sides[1-side] = slices.Delete(sides[1-side], i, i+1)
			default:
				sides[side] = append(sides[side], n)
			}
		}
		gather(n, 0)
		products := [2]*expr.Node{g.Number(number), g.Int(1)}
		for side, factors := range sides {
			for _, factor := range factors {
				products[side] = products[side].Times(factor)
			}
		}
		return products[0].Over(products[1])
	})
}

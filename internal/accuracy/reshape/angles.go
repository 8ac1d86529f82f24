package reshape

import (
	"math/big"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// multiple is a formula as ratio * π^power * rest.
type multiple struct {
	ratio *big.Rat
	power int
	rest  *expr.Node
}

func asMultiple(n *expr.Node, depth int) multiple {
	one := n.Graph.Int(1)
	switch {
	case n.Op == expr.Number && n.Exact.Sign() != 0:
		return multiple{n.Exact, 0, one}
	case n.Name == "PI" || n.Name == "PI_2" || n.Name == "PI_4":
		return multiple{big.NewRat(1, map[string]int64{"PI": 1, "PI_2": 2, "PI_4": 4}[n.Name]), 1, one}
	case depth == 0:
	case n.Op == expr.Neg:
		m := asMultiple(n.Args[0], depth-1)
		return multiple{new(big.Rat).Neg(m.ratio), m.power, m.rest}
	case n.Op == expr.Mul || n.Op == expr.Div:
		a, b := asMultiple(n.Args[0], depth-1), asMultiple(n.Args[1], depth-1)
		if n.Op == expr.Div {
			return multiple{new(big.Rat).Quo(a.ratio, b.ratio), a.power - b.power, a.rest.Over(b.rest)}
		}
		return multiple{new(big.Rat).Mul(a.ratio, b.ratio), a.power + b.power, a.rest.Times(b.rest)}
	}
	return multiple{one.Exact, 0, n}
}

// Angles reduces each angle that is a multiple of π, such as one in degrees, to a
// quarter turn before it is multiplied. The reduction is exact, and the product is not.
func Angles(root *expr.Node) *expr.Node {
	g := root.Graph
	return root.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.Sin && n.Op != expr.Cos && n.Op != expr.Tan || n.Uses == 0 {
			return n
		}
		const maxDepth = 6
		angle := asMultiple(n.Args[0], maxDepth)
		if angle.power != 1 {
			return n
		}
		halfTurn := g.Number(new(big.Rat).Inv(angle.ratio)).Abs()
		if !halfTurn.IsRepresentable() {
			angle, halfTurn = multiple{big.NewRat(1, 1), 1, g.Number(angle.ratio).Times(angle.rest)}, g.Int(1)
		}
		turns := func(a, b int64) *expr.Node { return g.Number(new(big.Rat).Mul(halfTurn.Exact, big.NewRat(2*a, b))) }
		reduced, radians := angle.rest.Apply(expr.Remainder, turns(1, 1)), g.Named("PI").Over(halfTurn)
		folded := reduced.Abs().Apply(expr.Fmin, halfTurn.Minus(reduced.Abs())).Apply(expr.Copysign, reduced)
		sine := g.Int(angle.ratio.Sign()).Times(radians.Times(folded).Apply(expr.Sin))
		cosine := radians.Times(turns(1, 4).Minus(reduced.Abs())).Apply(expr.Sin)
		return map[expr.Op]*expr.Node{expr.Sin: sine, expr.Cos: cosine, expr.Tan: sine.Over(cosine)}[n.Op]
	})
}

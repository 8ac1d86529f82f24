// Package reshape owns the rewrites that need a view of a whole formula:
// scaling against overflow, and exact reduction of angles.
package reshape

import (
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// scaleFor returns a power of two near the largest magnitude to the power -1/root.
// Scaling by it does not round, so a formula keeps its bits where nothing overflowed.
func scaleFor(magnitudes []*expr.Node, root int) *expr.Node {
	g := magnitudes[0].Graph
	largest := magnitudes[0]
	for _, magnitude := range append(magnitudes[1:], g.Float(g.Format.MinNormal())) {
		largest = largest.Apply(expr.Fmax, magnitude)
	}
	return g.Ratio(-1, root).Times(largest.Apply(expr.Log2)).Apply(expr.Round).Apply(expr.Exp2)
}

// degrees returns twice the degree of each subexpression that is homogeneous in some variables.
func degrees(order []*expr.Node, variables uint64) map[*expr.Node]int {
	doubled := map[*expr.Node]int{}
	for _, n := range order {
		if n.Uses&variables == 0 {
			doubled[n] = 0
		} else if !slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { _, ok := doubled[arg]; return !ok }) {
			if degree, ok := degreeOf(n, doubled); ok && max(degree, -degree) <= 32 {
				doubled[n] = degree
			}
		}
	}
	return doubled
}

func degreeOf(n *expr.Node, doubled map[*expr.Node]int) (int, bool) {
	if n.Op == expr.Variable {
		return 2, true
	}
	first, last := doubled[n.Args[0]], doubled[n.Args[len(n.Args)-1]]
	switch n.Op {
	case expr.Add, expr.Sub, expr.Neg, expr.Fabs, expr.Hypot, expr.Fmax, expr.Fmin:
		return first, first == last
	case expr.Mul:
		return first + last, true
	case expr.Div:
		return first - last, true
	case expr.Fma:
		return last, first+doubled[n.Args[1]] == last
	case expr.Sqrt:
		return first / 2, first%2 == 0
	case expr.Cbrt:
		return first / 3, first%3 == 0
	case expr.Copysign:
		return first, true
	case expr.Atan2:
		return 0, first == last
	case expr.Pow:
		if k, ok := n.Args[1].Integer(); ok {
			return first * k, true
		}
	}
	return 0, first == 0 && last == 0 && n.Op != expr.If && !n.Op.IsTest()
}

// Homogeneous scales some variables to about 1 in the largest parts of a formula that are
// homogeneous in them and might overflow, and scales those parts back afterwards.
func Homogeneous(root *expr.Node, variables []*expr.Node) *expr.Node {
	var mask uint64
	var magnitudes []*expr.Node
	for _, variable := range variables {
		mask, magnitudes = mask|variable.Uses, append(magnitudes, variable.Abs())
	}
	order := expr.Order(root)
	doubled := degrees(order, mask)
	isRisky, isNeeded := map[*expr.Node]bool{}, map[*expr.Node]bool{root: true}
	for _, n := range order {
		isRisky[n] = n.Uses&mask != 0 && len(n.Args) > 0 && n.Op != expr.Neg && n.Op != expr.Fabs &&
			(n.Op == expr.Mul || n.Op == expr.Div || n.Op == expr.Pow || n.Op == expr.Fma || slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return isRisky[arg] }))
	}
	var parts []*expr.Node
	unit := 2
	for _, n := range slices.Backward(order) {
		if degree, ok := doubled[n]; ok && isNeeded[n] && isRisky[n] && n.Uses&mask == mask {
			if parts = append(parts, n); degree%2 != 0 {
				unit = 1
			}
			continue
		}
		for _, arg := range n.Args {
			isNeeded[arg] = isNeeded[arg] || isNeeded[n]
		}
	}
	scale := scaleFor(magnitudes, 2/unit)
	scaled, replacements := map[*expr.Node]*expr.Node{}, map[*expr.Node]*expr.Node{}
	for _, variable := range variables {
		scaled[variable] = variable.Times(scale.Power(2 / unit))
	}
	for _, part := range parts {
		replacements[part] = unscale(part.Replace(scaled), scale, doubled[part]/unit)
	}
	return root.Replace(replacements)
}

// unscale divides by a power of the scale, which itself might overflow.
func unscale(n, scale *expr.Node, power int) *expr.Node {
	for ; power > 0; power-- {
		n = n.Over(scale)
	}
	for ; power < 0; power++ {
		n = n.Times(scale)
	}
	return n
}

// Roots scales the terms under each square root of a sum of products, so that the largest is about 1.
func Roots(root *expr.Node) *expr.Node {
	return root.Rewrite(func(_, n *expr.Node) *expr.Node {
		if n.Op != expr.Sqrt || n.Uses == 0 || n.Cost() > 200 {
			return n
		}
		var magnitudes []*expr.Node
		hasProduct := false
		eachProduct(n.Args[0], func(a, b *expr.Node) (*expr.Node, *expr.Node) {
			magnitude := a.Abs()
			if a != b {
				magnitude = rootOfMagnitude(a).Times(rootOfMagnitude(b))
			}
			if !slices.Contains(magnitudes, magnitude) {
				magnitudes = append(magnitudes, magnitude)
			}
			hasProduct = hasProduct || a.Uses != 0 && b.Uses != 0
			return a, b
		})
		if !hasProduct {
			return n
		}
		scale := scaleFor(magnitudes, 1)
		return eachProduct(n.Args[0], func(a, b *expr.Node) (*expr.Node, *expr.Node) {
			return scaleFactor(a, scale), scaleFactor(b, scale)
		}).Apply(expr.Sqrt).Over(scale)
	})
}

// constantFactor returns which argument of a product is a constant, or -1.
func constantFactor(n *expr.Node) int {
	if n.Op != expr.Mul {
		return -1
	}
	return slices.IndexFunc(n.Args, func(arg *expr.Node) bool { return arg.Uses == 0 })
}

func rootOfMagnitude(n *expr.Node) *expr.Node {
	if i := constantFactor(n); i >= 0 {
		return rootOfMagnitude(n.Args[1-i])
	} else if n.Uses == 0 {
		return n.Graph.Int(1)
	}
	return n.Abs().Apply(expr.Sqrt)
}

// scaleFactor scales inside a constant multiple, which might overflow first.
func scaleFactor(n, scale *expr.Node) *expr.Node {
	if i := constantFactor(n); i >= 0 {
		return n.Args[i].Times(scaleFactor(n.Args[1-i], scale))
	}
	return n.Times(scale)
}

// eachProduct rebuilds a sum with the two factors of each term changed.
func eachProduct(n *expr.Node, change func(a, b *expr.Node) (*expr.Node, *expr.Node)) *expr.Node {
	switch i := constantFactor(n); {
	case n.Op == expr.Add || n.Op == expr.Sub:
		return eachProduct(n.Args[0], change).Apply(n.Op, eachProduct(n.Args[1], change))
	case n.Op == expr.Neg:
		return eachProduct(n.Args[0], change).Apply(n.Op)
	case n.Op == expr.Fma && (n.Args[0].Uses == 0 || n.Args[1].Uses == 0):
		return eachProduct(n.Args[0].Apply(expr.Mul, n.Args[1]).Apply(expr.Add, n.Args[2]), change)
	case n.Op == expr.Fma:
		a, b := change(n.Args[0], n.Args[1])
		return a.Apply(n.Op, b, eachProduct(n.Args[2], change))
	case i >= 0:
		return n.Args[i].Times(eachProduct(n.Args[1-i], change))
	case n.Op == expr.Mul:
		return (*expr.Node).Times(change(n.Args[0], n.Args[1]))
	case n.Op == expr.Pow && n.Args[1].Is(2):
		return (*expr.Node).Times(change(n.Args[0], n.Args[0]))
	}
	return (*expr.Node).Times(change(n, n.Graph.Int(1)))
}

package expr

import (
	"math"
	"math/big"
)

// The methods here build formulas as one would by hand, leaving out zeros and ones.

// Apply returns an operation on n and further arguments, exactly as given.
func (n *Node) Apply(op Op, rest ...*Node) *Node {
	args := [3]*Node{n}
	return n.Graph.Apply(op, args[:1+copy(args[1:], rest)]...)
}

// Integer returns the value of a constant that is a small integer.
func (n *Node) Integer() (int, bool) {
	if n.Op != Number || !n.Exact.IsInt() || math.Abs(n.Rounded) > 1<<20 {
		return 0, false
	}
	return int(n.Rounded), true
}

// Is reports whether n is the constant k.
func (n *Node) Is(k int) bool {
	value, ok := n.Integer()
	return ok && value == k
}

// IsPowerOfTwo reports whether multiplying by n never rounds, short of underflow.
func (n *Node) IsPowerOfTwo() bool {
	switch n.Op {
	case Exp2:
		return n.Args[0].Op == Round
	case Mul:
		return n.Args[0] == n.Args[1] && n.Args[0].IsPowerOfTwo()
	}
	fraction, _ := math.Frexp(math.Abs(n.Rounded))
	return n.Op == Number && fraction == 0.5 && n.IsRepresentable()
}

// IsRepresentable reports whether n is a constant that the format holds exactly.
func (n *Node) IsRepresentable() bool {
	return n.Op == Number && !math.IsInf(n.Rounded, 0) && new(big.Rat).SetFloat64(n.Rounded).Cmp(n.Exact) == 0
}

// Negated returns -n.
func (n *Node) Negated() *Node {
	switch n.Op {
	case Number:
		return n.Graph.Number(new(big.Rat).Neg(n.Exact))
	case Neg:
		return n.Args[0]
	}
	return n.Apply(Neg)
}

// Abs returns |n|.
func (n *Node) Abs() *Node {
	switch {
	case n.Op == Number:
		return n.Graph.Number(new(big.Rat).Abs(n.Exact))
	case n.Op == Neg:
		return n.Args[0].Abs()
	case n.Op == Fabs || n.Op == Sqrt || n.Op == Hypot || n.Op == Exp || n.Op == Mul && n.Args[0] == n.Args[1]:
		return n
	}
	return n.Apply(Fabs)
}

// Plus returns n + m.
func (n *Node) Plus(m *Node) *Node {
	switch {
	case n.Is(0):
		return m
	case m.Is(0):
		return n
	case m.Op == Neg:
		return n.Apply(Sub, m.Args[0])
	case n.Op == Neg:
		return m.Apply(Sub, n.Args[0])
	}
	return n.Apply(Add, m)
}

// Minus returns n - m.
func (n *Node) Minus(m *Node) *Node {
	if m.Op == Number && m.Exact.Sign() > 0 && !n.Is(0) {
		return n.Apply(Sub, m)
	}
	return n.Plus(m.Negated())
}

// Times returns n * m.
func (n *Node) Times(m *Node) *Node {
	switch {
	case n.Is(0) || m.Is(1):
		return n
	case m.Is(0) || n.Is(1):
		return m
	case n.Is(-1):
		return m.Negated()
	case m.Is(-1):
		return n.Negated()
	}
	return n.Apply(Mul, m)
}

// Over returns n / m.
func (n *Node) Over(m *Node) *Node {
	if n.Is(0) || m.Is(1) {
		return n
	}
	return n.Apply(Div, m)
}

// TimesPlus returns n * m + addend, rounded once.
func (n *Node) TimesPlus(m, addend *Node) *Node {
	if product := n.Times(m); addend.Is(0) || product.Op != Mul || product == n || product == m {
		return product.Plus(addend)
	}
	return n.Apply(Fma, m, addend)
}

// Power returns n to a power that is not negative.
func (n *Node) Power(k int) *Node {
	switch {
	case k == 0:
		return n.Graph.Int(1)
	case k <= 3:
		return n.Power(k - 1).Times(n)
	}
	return n.Apply(Pow, n.Graph.Int(k))
}

// Tidied returns n without its products by one, sums with zero, and branches that make no difference.
func (n *Node) Tidied() *Node {
	return n.Rewrite(func(_, n *Node) *Node {
		switch {
		case n.Op == Sub && n.Args[0] == n.Args[1]:
			return n.Graph.Int(0)
		case n.Op == If && n.Args[1] == n.Args[2]:
			return n.Args[1]
		case n.Op == Add:
			return n.Args[0].Plus(n.Args[1])
		case n.Op == Sub:
			return n.Args[0].Minus(n.Args[1])
		case n.Op == Neg:
			return n.Args[0].Negated()
		case n.Op == Mul:
			return n.Args[0].Times(n.Args[1])
		case n.Op == Div:
			return n.Args[0].Over(n.Args[1])
		case n.Op == Fma:
			return n.Args[0].TimesPlus(n.Args[1], n.Args[2])
		}
		return n
	})
}

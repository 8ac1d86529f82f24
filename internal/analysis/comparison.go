package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Comparison is the statement "X Cond Y", which need not be an instruction.
// Its Op is OpICmp or OpFCmp; the zero value states nothing.
type Comparison struct {
	Op   ir.Op
	Cond ir.Cond
	X, Y *ir.Value
}

// ComparisonOf returns what holds when v is a comparison that gives the result truth.
func ComparisonOf(v *ir.Value, truth bool) Comparison {
	if v.Op != ir.OpICmp && v.Op != ir.OpFCmp {
		return Comparison{}
	}
	c := Comparison{v.Op, v.Cond(), v.Arg(0), v.Arg(1)}
	if !truth {
		c.Cond = c.Cond.Negated(v.Op)
	}
	return c
}

// Interval recognizes a comparison of x, or of x plus a constant, with a
// constant. It returns the values of x, neither none nor all, for which it
// holds. For anything else x is nil.
func (c Comparison) Interval() (x *ir.Value, r Interval) {
	if c.Op != ir.OpICmp || c.Y.Op != ir.OpConst || c.Y.Type.ElemBits() > 64 {
		return nil, r
	}
	r, possible := satisfying(c.Cond, c.Y.Aux, c.Y.Type.ElemBits())
	if !possible || r.IsFull() {
		return nil, r
	}
	if c.X.Op == ir.OpAdd && c.X.Arg(1).Op == ir.OpConst {
		return c.X.Arg(0), r.Plus(-c.X.Arg(1).Aux)
	}
	return c.X, r
}

// Over returns the condition with x on the left, if it is x and y that are compared.
func (c Comparison) Over(x, y *ir.Value) (ir.Cond, bool) {
	if c.X == x && c.Y == y {
		return c.Cond, true
	}
	return c.Cond.Swapped(), c.X == y && c.Y == x
}

// Implies reports whether c decides the question, and how.
func (c Comparison) Implies(question Comparison) (result, known bool) {
	if c.Op != question.Op || c.Op == ir.OpInvalid {
		return false, false
	}
	if asked, same := question.Over(c.X, c.Y); same && SameOrder(c.Cond, asked, c.Op) {
		have, asked := c.Cond&^ir.Unsigned, asked&^ir.Unsigned
		if have&^asked == 0 || have&asked == 0 {
			return have&asked != 0, true
		}
	}
	x, have := c.Interval()
	if y, want := question.Interval(); x != nil && x == y {
		return have.Within(want)
	}
	return false, false
}

// SameOrder reports whether two conditions of op mean the same by less and greater.
func SameOrder(a, b ir.Cond, op ir.Op) bool {
	return op == ir.OpFCmp || (a^b)&ir.Unsigned == 0 || a.IsEquality() || b.IsEquality()
}

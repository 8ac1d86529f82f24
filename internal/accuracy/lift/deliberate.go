package lift

// Some code wants rounding errors. Kahan's and Neumaier's sums, Knuth's
// two-sum, Veltkamp's splitting and rounding by a magic constant all take away
// again what they have just added, which is pointless on paper. Such values
// count as exact inputs of whatever uses them.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxAddends bounds the length of a sum that is followed.
const maxAddends = 6

type addend struct {
	value *ir.Value
	sign  int
}

func (s *scan) findDeliberate() {
	sums := map[*ir.Value][]addend{}
	addends := func(v *ir.Value, sign int) (list []addend) {
		v = s.same(v)
		whole, isSum := sums[v]
		if !isSum {
			whole = []addend{{v, 1}}
		}
		for _, a := range whole {
			list = append(list, addend{a.value, a.sign * sign})
		}
		return list
	}
	for _, b := range s.loops.Order {
		for v := range b.Values() {
			op, operands := OperationOf(v)
			switch {
			case isConversion(v):
				sums[v] = addends(v.Arg(0), 1)
			case op == expr.Neg:
				sums[v] = addends(v.Arg(0), -1)
			case op == expr.Add || op == expr.Sub:
				left, right := addends(v.Arg(0), 1), addends(v.Arg(1), 1)
				if op == expr.Sub {
					right = addends(v.Arg(1), -1)
				}
				if total := s.combine(v, left, right); len(total) <= maxAddends {
					sums[v] = total
				}
			case op == expr.Fma:
				if rest := addends(operands[2], 1); len(rest) == 1 && s.isProductOf(rest[0].value, addends(operands[0], 1), addends(operands[1], 1)) {
					s.markDeliberate(v, rest[0].value)
				}
			}
		}
	}
}

// combine adds up the two sides of v, and notes whether one of them is taken away whole.
func (s *scan) combine(v *ir.Value, left, right []addend) []addend {
	total, cancelled, byConstant := slices.Clone(left), 0, false
	for _, a := range right {
		if i := slices.Index(total, addend{a.value, -a.sign}); i >= 0 {
			total, cancelled = slices.Delete(total, i, i+1), cancelled+1
			byConstant = a.value.Op == ir.OpConst || a.value.Op == ir.OpFreeze
		} else {
			total = append(total, a)
		}
	}
	if cancelled > 0 && cancelled == min(len(left), len(right)) {
		s.markDeliberate(v, v.Arg(0), v.Arg(1))
		s.Rounders[v] = byConstant
	}
	return total
}

// isProductOf reports whether v is the rounded product of x and y, but for its sign.
func (s *scan) isProductOf(v *ir.Value, x, y []addend) bool {
	if v.Op != ir.OpFMul || len(x) != 1 || len(y) != 1 {
		return false
	}
	a, b := s.same(v.Arg(0)), s.same(v.Arg(1))
	return a == x[0].value && b == y[0].value || a == y[0].value && b == x[0].value
}

// markDeliberate takes the value that recovers a rounding error, and those that have made it.
func (s *scan) markDeliberate(recovery *ir.Value, rounded ...*ir.Value) {
	s.isRecovery[recovery] = true
	for _, v := range append(rounded, recovery) {
		for s.isDeliberate[s.same(v)] = true; isConversion(v); s.isDeliberate[s.same(v)] = true {
			v = v.Arg(0)
		}
	}
}

// holdsRecovery reports whether v is a recovered rounding error, or a sum or choice of such.
func (s *scan) holdsRecovery(v *ir.Value, depth int) bool {
	if v = s.same(v); s.isRecovery[v] {
		return true
	}
	if depth > 0 && (v.Op == ir.OpPhi || v.Op == ir.OpSelect || isAddition(v) || isConversion(v)) {
		for _, arg := range v.Args() {
			if s.holdsRecovery(arg, depth-1) {
				return true
			}
		}
	}
	return false
}

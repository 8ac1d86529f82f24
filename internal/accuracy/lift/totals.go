package lift

import (
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// Total is what a loop has summed or multiplied, where an operation could bring it back from beyond the format's range.
type Total struct {
	Function *Function
	// Value is the loop's, and User takes its logarithm or its root, or divides by it.
	Value *ir.Value
	User  *Term
	Name  string
	// IsProduct says that the loop multiplies.
	IsProduct bool
}

func (s *scan) findTotals() {
	for _, b := range s.loops.Order {
		for v := range b.Values() {
			t := s.terms[v]
			if _, isCopy := s.copies[v]; isCopy || t == nil || t.Value != v || t.Op != expr.Log && t.Op != expr.Log2 && t.Op != expr.Log10 && t.Op != expr.Sqrt && t.Op != expr.Div {
				continue
			}
			total := t.Args[len(t.Args)-1]
			if total.Op == expr.Div && total.Args[0].IsTotal {
				total = total.Args[0] // a mean
			}
			if total.Kind != Input || total.Value.Op != ir.OpPhi {
				continue
			}
			if isProduct := isMultiplied(total.Value); isProduct || total.IsTotal {
				s.Totals = append(s.Totals, &Total{&s.described.Function, total.Value, t, total.Name, isProduct})
			}
		}
	}
}

func isMultiplied(phi *ir.Value) bool {
	for _, arg := range phi.Args() {
		if arg.Op == ir.OpFMul && (arg.Arg(0) == phi || arg.Arg(1) == phi) {
			return true
		}
	}
	return false
}

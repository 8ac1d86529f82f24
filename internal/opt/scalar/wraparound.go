package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Wraparound gives a remainder that steps round a ring, as (i + 1) % n does, a
// branch past the division for a dividend that is already less than the divisor.
//
// It assumes that no later pass turns branches into selects. It guarantees that
// a division by zero still happens.
func Wraparound(_ *pass.Context, f *ir.Func) (changed bool) {
	var rings []*ir.Value
	for v := range f.Values() {
		if (v.Op == ir.OpURem || v.Op == ir.OpSRem) && hasBounds(v.Type) && !v.Arg(1).IsConstant() && isSmallStep(v.Arg(0)) {
			rings = append(rings, v)
		}
	}
	// The last goes first, so that splitting a block moves no instruction twice.
	for _, v := range slices.Backward(rings) {
		bypassRemainder(v)
	}
	return len(rings) > 0
}

func isSmallStep(v *ir.Value) bool {
	const largest = 4
	if v.Op == ir.OpSExt || v.Op == ir.OpZExt {
		v = v.Arg(0)
	}
	if v.Op != ir.OpAdd || v.Arg(1).Op != ir.OpConst || v.Arg(1).Uint() > largest {
		return false
	}
	// A product or a hash plus one is not a place in a ring.
	from := v.Arg(0).Op
	return from == ir.OpPhi || from == ir.OpLoad || from == ir.OpParam || from == ir.OpTrunc || from == ir.OpURem || from == ir.OpSRem
}

func bypassRemainder(v *ir.Value) {
	head, dividend, limit := v.Block, v.Arg(0), v.Arg(1)
	join, divide := head.SplitBefore(v), head.Func.NewBlock()
	b := ir.AtEnd(head).At(v.Pos)
	if v.Op == ir.OpSRem {
		limit = b.BinaryConst(ir.OpSMax, limit, 0)
	}
	b.Branch(b.Compare(ir.ULT, dividend, limit), join, divide).Aux = ir.Likely
	v.MoveToEnd(divide)
	ir.AtEnd(divide).At(v.Pos).Jump(join)
	result := join.NewPhi(v.Type)
	v.ReplaceUses(result)
	result.AddArg(dividend)
	result.AddArg(v)
}

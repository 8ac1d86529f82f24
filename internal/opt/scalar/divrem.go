package scalar

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// DivRem computes a remainder from the quotient of the same numbers, so that
// there is one division instead of two.
//
// It assumes that GVN has run, and that the target finds dividing dearer than
// multiplying and subtracting. It guarantees that a division moves up only to a
// remainder that would trap with it. The identity is that of C17 6.5.5.
func DivRem(ctx *pass.Context, f *ir.Func) (changed bool) {
	for v := range f.Values() {
		if v.Op != ir.OpSRem && v.Op != ir.OpURem ||
			cost(ctx, v) <= ctx.Target.Cost(ir.OpMul, v.Type, v.Type)+ctx.Target.Cost(ir.OpSub, v.Type, v.Type) {
			continue
		}
		if quotient := quotientFor(v); quotient != nil {
			b := ir.Before(v)
			v.ReplaceWith(b.Binary(ir.OpSub, v.Arg(0), b.Binary(ir.OpMul, quotient, v.Arg(1))))
			changed = true
		}
	}
	return changed
}

// quotientFor finds the division that goes with a remainder, and makes it dominate that.
func quotientFor(remainder *ir.Value) *ir.Value {
	const mostUses = 32
	op, x, y := ir.OpUDiv, remainder.Arg(0), remainder.Arg(1)
	if remainder.Op == ir.OpSRem {
		op = ir.OpSDiv
	}
	if x.NumUses() > mostUses {
		return nil
	}
	for use := range x.Uses() {
		quotient := use.User()
		if quotient.Op != op || quotient.Arg(0) != x || quotient.Arg(1) != y {
			continue
		}
		switch dom := analysis.Dominators(remainder.Block.Func); {
		case quotient.Block == remainder.Block && ssa.Precedes(quotient, remainder):
		case dom.Dominates(remainder.Block, quotient.Block):
			quotient.MoveBefore(remainder)
		case !dom.Dominates(quotient.Block, remainder.Block):
			continue
		}
		quotient.Flags = 0
		return quotient
	}
	return nil
}

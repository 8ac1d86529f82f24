package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Bypass adds a quick way past a division. A remainder that steps round a ring,
// as (i + 1) % n does, is its dividend while that is less than the divisor. On a
// processor that divides 64 bits slowly, small numbers are divided in 32.
//
// It assumes that no later pass turns branches into selects. It guarantees that
// a division by zero still happens.
func Bypass(ctx *pass.Context, f *ir.Func) (changed bool) {
	var divisions []*ir.Value
	for v := range f.Values() {
		if v.Op.IsDivision() && hasBounds(v.Type) && !v.Arg(1).IsConstant() {
			divisions = append(divisions, v)
		}
	}
	// The last goes first, so that splitting a block moves no instruction twice.
	for _, v := range slices.Backward(divisions) {
		switch {
		case (v.Op == ir.OpURem || v.Op == ir.OpSRem) && isSmallStep(v.Arg(0)):
			bypassRemainder(v)
		case v.Type == ir.I64 && ctx.Target.Model().TimingOf(v).Latency >= slowDivision:
			bypassWide(v)
		default:
			continue
		}
		changed = true
	}
	return changed
}

// slowDivision is the latency from which a processor is taken to divide a bit or two at a time.
const slowDivision = 30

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
	b, dividend, limit := ir.Before(v), v.Arg(0), v.Arg(1)
	if v.Op == ir.OpSRem {
		limit = b.BinaryConst(ir.OpSMax, limit, 0)
	}
	addShortcut(v, b.Compare(ir.ULT, dividend, limit), func(ir.Builder) *ir.Value { return dividend }).Aux = ir.Likely
}

func bypassWide(v *ir.Value) {
	b, x, y, op := ir.Before(v), v.Arg(0), v.Arg(1), unsignedDivision(v.Op)
	areSmall := b.Compare(ir.EQ, b.BinaryConst(ir.OpLShr, b.Binary(ir.OpOr, x, y), 32), b.Zero(ir.I64))
	addShortcut(v, areSmall, func(b ir.Builder) *ir.Value { return divideNarrowly(b, op, x, y) })
}

// addShortcut computes v in another way if a condition holds, and returns the branch.
func addShortcut(v, cond *ir.Value, compute func(ir.Builder) *ir.Value) *ir.Value {
	head := v.Block
	join, quick, slow := head.SplitBefore(v), head.Func.NewBlock(), head.Func.NewBlock()
	result := join.NewPhi(v.Type)
	v.ReplaceUses(result)
	v.MoveToEnd(slow)
	result.AddArg(compute(ir.AtEnd(quick).At(v.Pos)))
	result.AddArg(v)
	ir.AtEnd(quick).At(v.Pos).Jump(join)
	ir.AtEnd(slow).At(v.Pos).Jump(join)
	return ir.AtEnd(head).At(v.Pos).Branch(cond, quick, slow)
}

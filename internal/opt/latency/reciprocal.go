package latency

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Reciprocals replaces an unsigned division in a counted loop, by a number that
// the loop does not change, with multiplications by a reciprocal found before it.
//
// It assumes that Ranges has made unsigned what it can. It guarantees exact
// results for every divisor but zero. See Barrett's reduction (1986), and Lemire,
// Kaser and Kurz, "Faster Remainder by Direct Computation" (2019).
func Reciprocals(ctx *pass.Context, f *ir.Func) bool {
	return eachLoop(ctx, f, 1, isVariableDivision, (*tuner).multiplyByReciprocals)
}

func isVariableDivision(v *ir.Value) bool {
	return (v.Op == ir.OpUDiv || v.Op == ir.OpURem) && (v.Type == ir.I32 || v.Type == ir.I64) && !v.Arg(1).IsConstant()
}

func (t *tuner) multiplyByReciprocals() (changed bool) {
	var reciprocals map[*ir.Value]*ir.Value
	for v := range loop.Values(t.loop) {
		if !isVariableDivision(v) || t.Nest.Of(v.Block) != t.loop || !t.loop.IsInvariant(v.Arg(1)) || !t.Dom.Dominates(v.Block, t.loop.Latch()) {
			continue
		}
		divisor, outermost := v.Arg(1), t.loop
		for steps := 0; outermost.Parent != nil && outermost.Parent.IsInvariant(divisor) && steps < maxSteps; steps++ {
			outermost = outermost.Parent
		}
		// A loop that stops when it finds something may not repay the one division that is left.
		if outermost == t.loop && t.Focus(t.loop).Trips(t.loop).Exact() == nil {
			continue
		}
		if !changed {
			reciprocals, changed = map[*ir.Value]*ir.Value{}, true
		}
		before := ir.Before(outermost.Preheader().Last()).At(v.Pos)
		wide := before.Resize(ir.OpZExt, ir.I64, divisor)
		if reciprocals[divisor] == nil {
			safe := before.BinaryConst(ir.OpUMax, before.Unary(ir.OpFreeze, wide), 1)
			reciprocals[divisor] = before.Binary(ir.OpUDiv, before.Const(ir.I64, -1), safe)
		}
		t.Remark("reciprocals", before.Func, v.Pos, true, "a division of %d cycles becomes multiplications", t.model.TimingOf(v).Latency)
		v.ReplaceWith(divide(v, before, wide, reciprocals[divisor]))
	}
	return changed
}

// divide is given the divisor in 64 bits, and the greatest 64-bit number over it.
func divide(v *ir.Value, before ir.Builder, divisor, reciprocal *ir.Value) *ir.Value {
	b := ir.Before(v)
	x := b.Resize(ir.OpZExt, ir.I64, v.Arg(0))
	switch {
	case v.Type == ir.I32 && v.Op == ir.OpUDiv:
		return b.Emit(ir.OpTrunc, ir.I32, b.Binary(ir.OpUMulHi, b.BinaryConst(ir.OpAdd, x, 1), reciprocal))
	case v.Type == ir.I32:
		fraction := b.Binary(ir.OpMul, x, before.BinaryConst(ir.OpAdd, reciprocal, 1))
		return b.Emit(ir.OpTrunc, ir.I32, b.Binary(ir.OpUMulHi, fraction, divisor))
	}
	// The estimate is the quotient, or one less.
	estimate := b.Binary(ir.OpUMulHi, x, reciprocal)
	rest := b.Binary(ir.OpSub, x, b.Binary(ir.OpMul, estimate, divisor))
	if v.Op == ir.OpURem {
		return b.Binary(ir.OpUMin, rest, b.Binary(ir.OpSub, rest, divisor))
	}
	return b.Binary(ir.OpAdd, estimate, b.Emit(ir.OpZExt, ir.I64, b.Compare(ir.UGE, rest, divisor)))
}

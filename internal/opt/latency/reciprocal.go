package latency

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// maxHoistedLevels bounds the loops out of which a reciprocal is taken.
const maxHoistedLevels = 8

// Reciprocals replaces a division in a counted loop, by a number that
// the loop does not change, with multiplications by a reciprocal found before it.
//
// It assumes that Ranges has made unsigned what it can, since a signed 64-bit
// division would gain nothing. It guarantees exact
// results for every divisor but zero. See Barrett's reduction (1986), and Lemire,
// Kaser and Kurz, "Faster Remainder by Direct Computation" (2019).
func Reciprocals(ctx *pass.Context, f *ir.Func) bool {
	return eachLoop(ctx, f, 1, isVariableDivision, (*tuner).multiplyByReciprocals)
}

func isVariableDivision(v *ir.Value) bool {
	return (isSigned(v) && v.Type == ir.I32 || (v.Op == ir.OpUDiv || v.Op == ir.OpURem) && (v.Type == ir.I32 || v.Type == ir.I64)) && !v.Arg(1).IsConstant()
}

func isSigned(division *ir.Value) bool { return division.Op == ir.OpSDiv || division.Op == ir.OpSRem }

func (t *tuner) multiplyByReciprocals() (changed bool) {
	for v := range loop.Values(t.loop) {
		if !isVariableDivision(v) || t.Nest.Of(v.Block) != t.loop || !t.loop.IsInvariant(v.Arg(1)) || !t.Dom.Dominates(v.Block, t.loop.Latch()) {
			continue
		}
		divisor, outermost := v.Arg(1), t.loop
		for steps := 0; outermost.Parent != nil && outermost.Parent.IsInvariant(divisor) && steps < maxHoistedLevels; steps++ {
			outermost = outermost.Parent
		}
		// A loop that stops when it finds something may not repay the one division that is left.
		if outermost == t.loop && t.Focus(t.loop).Trips(t.loop).Exact() == nil {
			continue
		}
		t.Remark("reciprocals", v.Block.Func, v.Pos, true, "a division of %d cycles becomes multiplications", t.model.TimingOf(v).Latency)
		v.ReplaceWith(divide(v, ir.Before(outermost.Preheader().Last()).At(v.Pos)))
		changed = true
	}
	return changed
}

// divide is given a builder before the loop. Divisions by the same number repeat what they put there, for GVN to share.
func divide(v *ir.Value, before ir.Builder) *ir.Value {
	b, x, divisor := ir.Before(v), v.Arg(0), v.Arg(1)
	if isSigned(v) {
		divisor = before.Unary(ir.OpAbs, divisor)
	}
	divisor = before.Resize(ir.OpZExt, ir.I64, divisor)
	reciprocal := before.Binary(ir.OpUDiv, before.Const(ir.I64, -1), before.BinaryConst(ir.OpUMax, before.Unary(ir.OpFreeze, divisor), 1))
	narrowQuotient := func(x *ir.Value) *ir.Value {
		return b.Emit(ir.OpTrunc, ir.I32, b.Binary(ir.OpUMulHi, b.BinaryConst(ir.OpAdd, b.Emit(ir.OpZExt, ir.I64, x), 1), reciprocal))
	}
	narrowRemainder := func(extend ir.Op, roundUp *ir.Value) *ir.Value {
		fraction := b.Binary(ir.OpMul, b.Emit(extend, ir.I64, x), before.Binary(ir.OpAdd, reciprocal, roundUp))
		return b.Emit(ir.OpTrunc, ir.I32, b.Binary(ir.OpUMulHi, fraction, divisor))
	}
	switch {
	case v.Type == ir.I64:
		return divideWide(v, reciprocal)
	case v.Op == ir.OpUDiv:
		return narrowQuotient(x)
	case v.Op == ir.OpURem:
		return narrowRemainder(ir.OpZExt, b.Const(ir.I64, 1))
	case v.Op == ir.OpSDiv:
		signs := b.BinaryConst(ir.OpAShr, b.Binary(ir.OpXor, x, v.Arg(1)), 31)
		return b.Binary(ir.OpSub, b.Binary(ir.OpXor, narrowQuotient(b.Unary(ir.OpAbs, x)), signs), signs)
	}
	// A negative dividend needs a reciprocal that is strictly too large, even for a power of two.
	less := before.BinaryConst(ir.OpAdd, divisor, -1)
	isPower := before.Compare(ir.EQ, before.Binary(ir.OpAnd, divisor, less), b.Zero(ir.I64))
	rest := narrowRemainder(ir.OpSExt, before.Select(isPower, b.Const(ir.I64, 2), b.Const(ir.I64, 1)))
	return b.Binary(ir.OpSub, rest, b.Binary(ir.OpAnd, b.BinaryConst(ir.OpAShr, x, 31), before.Emit(ir.OpTrunc, ir.I32, less)))
}

func divideWide(v, reciprocal *ir.Value) *ir.Value {
	b, x, divisor := ir.Before(v), v.Arg(0), v.Arg(1)
	// The estimate is the quotient, or one less.
	estimate := b.Binary(ir.OpUMulHi, x, reciprocal)
	rest := b.Binary(ir.OpSub, x, b.Binary(ir.OpMul, estimate, divisor))
	if v.Op == ir.OpURem {
		return b.Binary(ir.OpUMin, rest, b.Binary(ir.OpSub, rest, divisor))
	}
	return b.Binary(ir.OpAdd, estimate, b.Emit(ir.OpZExt, ir.I64, b.Compare(ir.UGE, rest, divisor)))
}

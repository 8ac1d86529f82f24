package probe

import (
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/ir"
)

// guard counts the times that a total is out of range, as a tally's Additions. The run in higher precision
// computes it again in long double, whose range is far wider, and gives the decimal logarithm of that as the Truth.
func (in *instrumenter) guard(total *lift.Total) *Tally {
	tally := in.plan.newTally()
	b := rarely(total.User.Value, []func(ir.Builder) *ir.Value{
		func(b ir.Builder) *ir.Value { return isOutOfRange(b, total.Value, false) },
		func(b ir.Builder) *ir.Value { return isOutOfRange(b, total.Value, true) },
	})
	logarithm := b.Zero(ir.F64)
	if in.errorOf != nil {
		magnitude := b.Unary(ir.OpFAbs, extender{}.extended(b.Func, total.Value))
		logarithm = b.Emit(ir.OpFPTrunc, ir.F64, b.CallLibrary("log10l", ir.Stateless, ir.F80, magnitude))
	}
	callRuntime(b, "escape", ir.Void, b.Const(ir.I64, tally.offset), widen(b, total.Value), logarithm)
	return tally
}

// extender holds the copies in long double of some values.
type extender map[*ir.Value]*ir.Value

// extended computes a value again, through phis and arithmetic, as far as a bounded number of instructions go.
func (copies extender) extended(f *ir.Func, v *ir.Value) *ir.Value {
	const maxCopies = 100
	if copies[v] != nil {
		return copies[v]
	}
	b := ir.Before(f.Entry().First())
	if v.Block != nil {
		b = after(v)
	}
	op, operands := lift.OperationOf(v)
	isConversion := (v.Op == ir.OpFPExt || v.Op == ir.OpFPTrunc) && isReal(v.Arg(0))
	copies[v] = b.Emit(ir.OpFPExt, ir.F80, v)
	switch {
	case len(copies) > maxCopies:
	case v.Op == ir.OpPhi:
		copies[v] = v.Block.NewPhi(ir.F80)
		for _, arg := range v.Args() {
			copies[v].AddArg(copies.extended(f, arg))
		}
	case isConversion:
		copies[v] = copies.extended(f, v.Arg(0))
	case op.IsLibrary() || expr.Add <= op && op <= expr.Sqrt:
		// A loop leads back here before the operands are known, so they are filled in afterwards.
		args := slices.Repeat([]*ir.Value{f.Undef(ir.F80)}, len(operands))
		if op.IsLibrary() {
			copies[v] = b.CallLibrary(op.String()+"l", ir.Stateless, ir.F80, args...)
		} else {
			copies[v] = b.Emit(lift.Instruction(op), ir.F80, args...)
		}
		for i, operand := range operands {
			copies[v].SetArg(copies[v].FirstCallArg()+i, copies.extended(f, operand))
		}
	}
	return copies[v]
}

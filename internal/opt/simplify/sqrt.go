package simplify

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Sqrt is the pass that computes square roots in line, and calls the library
// only for a negative argument, so that errno is still set.
//
// It assumes that Func has replaced the calls whose argument cannot be
// negative, and that it runs once, late, since it adds branches. It guarantees
// the same results and errno. The test is the one of C17 7.12.7.5.
func Sqrt(ctx *pass.Context, f *ir.Func) bool {
	var calls []*ir.Value
	for v := range f.Values() {
		if IsSqrtCall(v) && !v.CallAttrs().Has(ir.Cold) {
			calls = append(calls, v)
		}
	}
	// From the last, so that each split moves few instructions.
	for i := len(calls) - 1; i >= 0; i-- {
		// The root of a float that is rounded back to a float needs no double precision.
		if root := guardRoot(calls[i]); root.NumUses() == 1 && root.OnlyUser().Op == ir.OpFPTrunc {
			start(ctx, f).applyRules(root.OnlyUser())
			ssa.RemoveIfDead(root)
		}
	}
	return len(calls) > 0
}

// IsSqrtCall reports whether v calls the C library's sqrt or sqrtf.
func IsSqrtCall(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Type.IsFloat() && v.NumArgs() == 2 && mathName(v, libraryName(v)) == "sqrt"
}

func guardRoot(call *ir.Value) *ir.Value {
	head, x := call.Block, call.Arg(1)
	rest, slow := head.SplitBefore(call.Next()), head.Func.NewBlock()
	call.MoveToEnd(slow)
	cold := *call.Call()
	cold.Attrs |= ir.Cold
	call.SetCall(&cold)
	b := ir.AtEnd(head).At(call.Pos)
	root := b.Unary(ir.OpSqrt, x)
	b.Branch(b.Compare(ir.FOLT, x, b.Zero(x.Type)), slow, rest).Aux = ir.Unlikely
	ir.AtEnd(slow).At(call.Pos).Jump(rest)
	// The library's result is the same NaN, and using ours spares a phi.
	call.ReplaceUses(root)
	return root
}

// signDepth is how many instructions deep isNeverNegative looks.
const signDepth = 6

// isNeverNegative reports whether a float is never less than zero. It may be a NaN or minus zero.
func isNeverNegative(v *ir.Value, depth int) bool {
	if x, ok := v.FloatConst(); ok {
		return x >= 0
	}
	if depth == 0 {
		return false
	}
	all := func(first int) bool {
		for i := first; i < v.NumArgs(); i++ {
			if !isNeverNegative(v.Arg(i), depth-1) {
				return false
			}
		}
		return true
	}
	switch v.Op {
	case ir.OpFAbs, ir.OpSqrt, ir.OpUIToFP:
		return true
	case ir.OpSIToFP:
		return analysis.IsNonNegative(v.Arg(0))
	case ir.OpFMul:
		return v.Arg(0) == v.Arg(1) || all(0)
	case ir.OpFMA:
		return v.Arg(0) == v.Arg(1) && all(2)
	case ir.OpFAdd, ir.OpFPExt, ir.OpFPTrunc, ir.OpMaxNum, ir.OpMinNum:
		return all(0)
	case ir.OpFDiv:
		return floatOf(v.Arg(1)) > 0 && isNeverNegative(v.Arg(0), depth-1)
	case ir.OpSelect:
		return all(1)
	case ir.OpPhi:
		return v.NumArgs() == 2 && isGrowingSum(v, 0, depth-1) && isGrowingSum(v, 1, depth-1)
	}
	return false
}

// isGrowingSum reports whether input i of a phi is never negative if the phi was not.
func isGrowingSum(phi *ir.Value, i, depth int) bool {
	input := phi.Arg(i)
	if input.Op == ir.OpFAdd && input.Arg(0) == phi {
		input = input.Arg(1)
	}
	return isNeverNegative(input, depth)
}

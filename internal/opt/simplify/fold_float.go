package simplify

import (
	"cmp"
	"math"
	"math/big"

	"github.com/whet-compiler/whet/internal/ir"
)

// foldFloat folds an operation whose result or argument is a float. It computes
// f32 in f64, whose 53 bits are enough that rounding twice changes no sum,
// product, quotient or root (Figueroa, "When is double rounding innocuous?", 1995).
func (o folder) foldFloat(t ir.Type, first, second, third *ir.Value) *ir.Value {
	if o.f.Attrs.Has(ir.StrictFP) || t.IsFloat() && t != ir.F32 && t != ir.F64 {
		return nil
	}
	if o.op == ir.OpSIToFP || o.op == ir.OpUIToFP {
		return o.rounded(t, new(big.Float).SetInt(o.number(first)))
	}
	x, ok := first.FloatConst()
	if !ok {
		return nil
	}
	y, _ := second.FloatConst()
	z, _ := third.FloatConst()
	sign := int64(-1) << (first.Type.Bits() - 1)
	switch o.op {
	case ir.OpFNeg:
		return o.f.Const(t, first.Aux^sign)
	case ir.OpFAbs:
		return o.f.Const(t, first.Aux&^sign)
	case ir.OpCopySign:
		return o.f.Const(t, first.Aux&^sign|second.Aux&sign)
	case ir.OpFCmp:
		if math.IsNaN(x) || math.IsNaN(y) {
			return o.f.Bool(ir.Cond(o.aux)&ir.Unordered != 0)
		}
		return o.f.Bool(ir.Cond(o.aux)&outcome(cmp.Compare(x, y)) != 0)
	case ir.OpFPToSI, ir.OpFPToUI:
		return o.truncated(t, x)
	}
	result := floatResult(o.op, x, y, z)
	switch {
	case math.IsNaN(result):
		return nil
	case o.op == ir.OpFMA && t == ir.F32 && result != 0 && !math.IsInf(result, 0):
		// The product is exact in f64, and this many bits hold any sum of two f64.
		const exactBits = 2200
		return o.rounded(t, new(big.Float).SetPrec(exactBits).Add(big.NewFloat(x*y), big.NewFloat(z)))
	}
	return o.f.Float(t, result)
}

// floatResult uses only those of Go's functions that IEEE 754 defines exactly.
// It returns a NaN for what must not be folded.
func floatResult(op ir.Op, x, y, z float64) float64 {
	switch op {
	case ir.OpFAdd:
		return x + y
	case ir.OpFSub:
		return x - y
	case ir.OpFMul:
		return x * y
	case ir.OpFDiv:
		return x / y
	case ir.OpFRem:
		return math.Mod(x, y)
	case ir.OpFMA:
		return math.FMA(x, y, z)
	case ir.OpSqrt:
		return math.Sqrt(x)
	case ir.OpFloor:
		return math.Floor(x)
	case ir.OpCeil:
		return math.Ceil(x)
	case ir.OpRoundToZero:
		return math.Trunc(x)
	case ir.OpRound:
		return math.Round(x)
	case ir.OpRint, ir.OpRoundEven:
		return math.RoundToEven(x)
	case ir.OpFPExt, ir.OpFPTrunc:
		return x
	}
	switch {
	case (op == ir.OpMinNum || op == ir.OpMaxNum) && x == y && math.Signbit(x) != math.Signbit(y):
		// C lets the machine choose between zeros.
		return math.NaN()
	case op == ir.OpMinNum || op == ir.OpMinimum:
		return min(x, y)
	}
	return max(x, y)
}

func (o folder) rounded(t ir.Type, exact *big.Float) *ir.Value {
	if t == ir.F32 {
		single, _ := exact.Float32()
		return o.f.Float(t, float64(single))
	}
	double, _ := exact.Float64()
	return o.f.Float(t, double)
}

// truncated converts to an integer. A number out of range is left to the
// machine, so that programs that rely on what it gives behave as unoptimized.
func (o folder) truncated(t ir.Type, x float64) *ir.Value {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	n, _ := big.NewFloat(x).Int(nil)
	if clamp(n, o.op == ir.OpFPToSI, t.Bits()) != n {
		return nil
	}
	return o.f.ConstData(t, string(littleEndian(n, t)))
}

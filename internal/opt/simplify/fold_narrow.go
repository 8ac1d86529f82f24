package simplify

import (
	"cmp"
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// outcome turns the result of cmp.Compare into a condition's bit.
func outcome(order int) ir.Cond { return [...]ir.Cond{ir.Less, ir.Equal, ir.Greater}[order+1] }

// compareInts compares sign-extended numbers, which keep their unsigned order too.
func compareInts(cond ir.Cond, x, y int64) bool {
	if cond&ir.Unsigned != 0 {
		return cond&outcome(cmp.Compare(uint64(x), uint64(y))) != 0
	}
	return cond&outcome(cmp.Compare(x, y)) != 0
}

// foldNarrow folds an operation on integers and pointers of at most 64 bits.
func (o folder) foldNarrow(t ir.Type, x, y, z *ir.Value) *ir.Value {
	width := x.Type.Bits()
	switch o.op {
	case ir.OpICmp:
		return o.f.Bool(compareInts(ir.Cond(o.aux), x.Aux, y.Aux))
	case ir.OpSAddOverflow, ir.OpUAddOverflow, ir.OpSSubOverflow, ir.OpSMulOverflow, ir.OpUMulOverflow:
		return o.f.Bool(overflows(o.op, x.Aux, y.Aux, width))
	case ir.OpSDiv, ir.OpSRem, ir.OpUDiv, ir.OpURem:
		signed := o.op.IsSignedDivision()
		if y.Aux == 0 || signed && y.Aux == -1 && x.Aux == analysis.MinSigned(width) {
			return nil
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if y.Uint() >= uint64(width) {
			return o.f.Undef(t)
		}
	case ir.OpFShl, ir.OpFShr:
		left := z.Uint() % uint64(width)
		if o.op == ir.OpFShr {
			left = uint64(width) - left
		}
		return o.f.Const(t, int64(x.Uint()<<left|y.Uint()>>(uint64(width)-left)))
	}
	if o.op.Shape() == ir.ShapeIntBinary || o.op == ir.OpPtrAdd {
		return o.f.Const(t, narrowBinary(o.op, x.Aux, y.Aux, width))
	}
	return o.f.Const(t, narrowUnary(o.op, x.Aux, width))
}

func narrowUnary(op ir.Op, x int64, width int) int64 {
	u := ir.ZeroExtend(x, width)
	switch op {
	case ir.OpAbs:
		return max(x, -x)
	case ir.OpCtlz:
		return int64(width - bits.Len64(u))
	case ir.OpCttz:
		return int64(min(width, bits.TrailingZeros64(u)))
	case ir.OpPopcount:
		return int64(bits.OnesCount64(u))
	case ir.OpByteSwap:
		return int64(bits.ReverseBytes64(u) >> (64 - width))
	case ir.OpBitReverse:
		return int64(bits.Reverse64(u) >> (64 - width))
	case ir.OpZExt:
		return int64(u)
	}
	// The other conversions keep the sign-extended number.
	return x
}

func narrowBinary(op ir.Op, x, y int64, width int) int64 {
	ux, uy := ir.ZeroExtend(x, width), ir.ZeroExtend(y, width)
	switch op {
	case ir.OpAdd, ir.OpPtrAdd:
		return x + y
	case ir.OpSub:
		return x - y
	case ir.OpMul:
		return x * y
	case ir.OpSDiv:
		return x / y
	case ir.OpUDiv:
		return int64(ux / uy)
	case ir.OpSRem:
		return x % y
	case ir.OpURem:
		return int64(ux % uy)
	case ir.OpAnd:
		return x & y
	case ir.OpOr:
		return x | y
	case ir.OpXor:
		return x ^ y
	case ir.OpShl:
		return x << uy
	case ir.OpLShr:
		return int64(ux >> uy)
	case ir.OpAShr:
		return x >> uy
	case ir.OpSMin:
		return min(x, y)
	case ir.OpSMax:
		return max(x, y)
	case ir.OpUMin:
		return int64(min(ux, uy))
	case ir.OpUMax:
		return int64(max(ux, uy))
	case ir.OpUMulHi:
		high, low := bits.Mul64(ux, uy)
		return int64(high<<(64-width) | low>>width)
	case ir.OpSMulHi:
		return narrowBinary(ir.OpUMulHi, x, y, width) - x>>63&y - y>>63&x
	}
	return saturate(op, x, y, width)
}

func saturate(op ir.Op, x, y int64, width int) int64 {
	signedLimit := analysis.MaxSigned(width) ^ x>>63
	switch {
	case op == ir.OpSAddSat && overflows(ir.OpSAddOverflow, x, y, width),
		op == ir.OpSSubSat && overflows(ir.OpSSubOverflow, x, y, width):
		return signedLimit
	case op == ir.OpUAddSat && overflows(ir.OpUAddOverflow, x, y, width):
		return -1
	case op == ir.OpUSubSat && uint64(x) < uint64(y):
		return 0
	case op == ir.OpSAddSat || op == ir.OpUAddSat:
		return x + y
	}
	return x - y
}

// overflows evaluates one of the overflow tests on sign-extended numbers.
func overflows(test ir.Op, x, y int64, width int) bool {
	switch test {
	case ir.OpSAddOverflow:
		sum := ir.SignExtend(x+y, width)
		return (sum^x)&(sum^y) < 0
	case ir.OpSSubOverflow:
		return (x^y)&(x^ir.SignExtend(x-y, width)) < 0
	case ir.OpUAddOverflow:
		return ir.ZeroExtend(x+y, width) < ir.ZeroExtend(x, width)
	case ir.OpSMulOverflow:
		return ir.SignExtend(narrowBinary(ir.OpSMulHi, x, y, width), width) != ir.SignExtend(x*y, width)>>63
	}
	return narrowBinary(ir.OpUMulHi, x, y, width) != 0
}

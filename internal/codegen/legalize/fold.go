package legalize

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
)

// No optimizer runs after the legalizer, so the builders here fold what
// splitting exposes: above all, words that are zero.

// smallConst returns the value of an integer constant of at most 64 bits a lane.
func smallConst(v *ir.Value) (int64, bool) {
	return v.Aux, v.Op == ir.OpConst && v.Type.IsInt() && v.Type.ElemBits() <= wordBits
}

// binary makes an integer operation whose type is its arguments'.
func (l *legalizer) binary(op ir.Op, x, y *ir.Value) *ir.Value {
	if op.IsCommutative() && x.Op == ir.OpConst {
		x, y = y, x
	}
	if folded := l.foldConstants(op, x, y); folded != nil {
		return folded
	}
	if folded := l.foldIdentity(op, x, y); folded != nil {
		return folded
	}
	return l.Binary(op, x, y)
}

func (l *legalizer) foldConstants(op ir.Op, x, y *ir.Value) *ir.Value {
	a, knownA := smallConst(x)
	b, knownB := smallConst(y)
	if !knownA || !knownB {
		return nil
	}
	switch op {
	case ir.OpAdd:
		return l.Const(x.Type, a+b)
	case ir.OpSub:
		return l.Const(x.Type, a-b)
	case ir.OpMul:
		return l.Const(x.Type, a*b)
	case ir.OpAnd:
		return l.Const(x.Type, a&b)
	case ir.OpOr:
		return l.Const(x.Type, a|b)
	case ir.OpXor:
		return l.Const(x.Type, a^b)
	case ir.OpShl:
		return l.Const(x.Type, a<<y.Uint())
	case ir.OpLShr:
		return l.Const(x.Type, int64(x.Uint()>>y.Uint()))
	case ir.OpAShr:
		return l.Const(x.Type, a>>y.Uint())
	}
	return nil
}

func (l *legalizer) foldIdentity(op ir.Op, x, y *ir.Value) *ir.Value {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpPtrAdd:
		if y.IsIntConst(0) {
			return x
		}
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if y.IsIntConst(0) || x.IsIntConst(0) || op == ir.OpAShr && isSignSplat(x) {
			return x
		}
	case ir.OpOr:
		if y.IsIntConst(0) {
			return x
		} else if y.IsIntConst(-1) {
			return y
		}
	case ir.OpAnd:
		if y.IsIntConst(0) {
			return y
		} else if y.IsIntConst(-1) || coversActiveBits(y, x) {
			return x
		}
	case ir.OpMul:
		if y.IsIntConst(0) {
			return y
		} else if y.IsIntConst(1) {
			return x
		}
	}
	return nil
}

// isSignSplat reports whether every bit of x is a copy of one sign.
func isSignSplat(x *ir.Value) bool {
	return x.Op == ir.OpAShr && x.Arg(1).IsIntConst(int64(x.Type.ElemBits()-1))
}

// coversActiveBits reports whether mask is a constant that keeps every bit that x may have.
func coversActiveBits(mask, x *ir.Value) bool {
	n, known := smallConst(mask)
	return known && bits.TrailingZeros64(^uint64(n)) >= activeBits(x)
}

// activeBits returns a number of low bits above which x is known to be zero.
func activeBits(x *ir.Value) int { return activeBitsWithin(x, 4) }

func activeBitsWithin(x *ir.Value, depth int) int {
	width := x.Type.ElemBits()
	if _, known := smallConst(x); known {
		return bits.Len64(x.Uint())
	}
	if depth == 0 {
		return width
	}
	of := func(i int) int { return activeBitsWithin(x.Arg(i), depth-1) }
	switch x.Op {
	case ir.OpZExt, ir.OpTrunc:
		return min(width, of(0))
	case ir.OpAnd:
		return min(of(0), of(1))
	case ir.OpOr, ir.OpXor:
		return max(of(0), of(1))
	case ir.OpShl, ir.OpLShr:
		amount, known := smallConst(x.Arg(1))
		switch {
		case !known || amount < 0 || amount >= int64(width):
		case x.Op == ir.OpShl:
			return min(width, of(0)+int(amount))
		default:
			return max(0, of(0)-int(amount))
		}
	}
	return width
}

func (l *legalizer) binaryConst(op ir.Op, x *ir.Value, n int64) *ir.Value {
	return l.binary(op, x, l.Const(x.Type, n))
}

func (l *legalizer) add(x, y *ir.Value) *ir.Value { return l.binary(ir.OpAdd, x, y) }
func (l *legalizer) sub(x, y *ir.Value) *ir.Value { return l.binary(ir.OpSub, x, y) }
func (l *legalizer) mul(x, y *ir.Value) *ir.Value { return l.binary(ir.OpMul, x, y) }
func (l *legalizer) and(x, y *ir.Value) *ir.Value { return l.binary(ir.OpAnd, x, y) }
func (l *legalizer) or(x, y *ir.Value) *ir.Value  { return l.binary(ir.OpOr, x, y) }
func (l *legalizer) xor(x, y *ir.Value) *ir.Value { return l.binary(ir.OpXor, x, y) }
func (l *legalizer) not(x *ir.Value) *ir.Value    { return l.binaryConst(ir.OpXor, x, -1) }
func (l *legalizer) neg(x *ir.Value) *ir.Value    { return l.sub(l.Const(x.Type, 0), x) }

func (l *legalizer) shl(x *ir.Value, n int) *ir.Value  { return l.binaryConst(ir.OpShl, x, int64(n)) }
func (l *legalizer) lshr(x *ir.Value, n int) *ir.Value { return l.binaryConst(ir.OpLShr, x, int64(n)) }
func (l *legalizer) ashr(x *ir.Value, n int) *ir.Value { return l.binaryConst(ir.OpAShr, x, int64(n)) }

// signs copies x's sign into every bit.
func (l *legalizer) signs(x *ir.Value) *ir.Value { return l.ashr(x, x.Type.ElemBits()-1) }

// powerOfTwo returns the integer of type t that has only bit n.
func (l *legalizer) powerOfTwo(t ir.Type, n int) *ir.Value { return l.shl(l.Const(t, 1), n) }

// signBit returns the least signed integer of type t.
func (l *legalizer) signBit(t ir.Type) *ir.Value { return l.powerOfTwo(t, t.ElemBits()-1) }

// lowBits returns the integer of type t that has its n low bits set.
func (l *legalizer) lowBits(t ir.Type, n int) *ir.Value {
	return l.lshr(l.Const(t, -1), t.ElemBits()-n)
}

// resize truncates an integer, or widens it with extend.
func (l *legalizer) resize(extend ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	if n, known := smallConst(x); known && (t.ElemBits() <= wordBits || n >= 0) {
		if extend == ir.OpZExt {
			n = int64(x.Uint())
		}
		return l.Const(t, n)
	}
	if (x.Op == ir.OpZExt || x.Op == ir.OpSExt) && x.Arg(0).Type == t {
		return x.Arg(0)
	}
	return l.Resize(extend, t, x)
}

func (l *legalizer) zext(t ir.Type, x *ir.Value) *ir.Value { return l.resize(ir.OpZExt, t, x) }
func (l *legalizer) sext(t ir.Type, x *ir.Value) *ir.Value { return l.resize(ir.OpSExt, t, x) }

// trunc narrows an integer, unless it has type t already.
func (l *legalizer) trunc(t ir.Type, x *ir.Value) *ir.Value { return l.resize(ir.OpZExt, t, x) }

// compare makes an integer comparison.
func (l *legalizer) compare(cond ir.Cond, x, y *ir.Value) *ir.Value {
	a, knownA := smallConst(x)
	b, knownB := smallConst(y)
	switch {
	case knownA && knownB:
		outcome := ir.Greater
		if a == b {
			outcome = ir.Equal
		} else if cond&ir.Unsigned == 0 && a < b || cond&ir.Unsigned != 0 && x.Uint() < y.Uint() {
			outcome = ir.Less
		}
		return l.truth(x.Type, cond&outcome != 0)
	case knownA:
		return l.compare(cond.Swapped(), y, x)
	case knownB && b == 0 && (cond == ir.ULT || cond == ir.UGE):
		return l.truth(x.Type, cond == ir.UGE)
	}
	return l.Compare(cond, x, y)
}

func (l *legalizer) compareConst(cond ir.Cond, x *ir.Value, n int64) *ir.Value {
	return l.compare(cond, x, l.Const(x.Type, n))
}

// truth returns a constant outcome of comparing values of type t.
func (l *legalizer) truth(t ir.Type, holds bool) *ir.Value {
	return l.Const(t.WithElem(ir.I1), l.Bool(holds).Aux)
}

// choose makes a select.
func (l *legalizer) choose(cond, then, otherwise *ir.Value) *ir.Value {
	switch {
	case then == otherwise || cond.IsIntConst(-1):
		return then
	case cond.IsIntConst(0):
		return otherwise
	}
	return l.Select(cond, then, otherwise)
}

// float returns a number that an f32 holds exactly, or an f64 for the wider types.
func (l *legalizer) float(t ir.Type, x float64) *ir.Value {
	if t.ElemBits() > 64 {
		return l.Emit(ir.OpFPExt, t, l.Float(ir.F64, x))
	}
	return l.Float(t, x)
}

// repeat makes an operation like v, on other arguments and with another type.
func (l *legalizer) repeat(v *ir.Value, t ir.Type, args ...*ir.Value) *ir.Value {
	return l.EmitAux(v.Op, t, v.Aux, args...).WithFlags(v.Flags)
}

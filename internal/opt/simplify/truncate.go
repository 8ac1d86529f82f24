package simplify

import (
	"math/big"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// narrowDepth is how many instructions deep a computation is narrowed.
const narrowDepth = 6

// truncation finds the wanted bits where they came from, or computes them in the narrow type.
func (s *simplifier) truncation(v *ir.Value) *ir.Value {
	x, t := v.Arg(0), v.Type
	if x.Block == nil || x.Op == ir.OpLoad {
		return nil
	}
	if piece := s.findPiece(v); piece != nil {
		return piece
	}
	if width(x) <= 64 {
		if simpler := s.demand(v, x, analysis.LowMask(width(v)), demandDepth); simpler != nil {
			return s.become(v, form{op: ir.OpTrunc}, simpler)
		}
	}
	// One truncation may remain, since one goes.
	if isPowerOfTwo(int64(width(v)), 64) && width(v) >= 8 && isNarrowable(x, t) && countTruncations(x, t, narrowDepth) <= 1 {
		return s.narrowed(v, x, narrowDepth)
	}
	return nil
}

// isNarrowable reports whether the low bits of x follow from the low bits of
// its arguments by the same operation in type t, and nothing else needs x.
func isNarrowable(x *ir.Value, t ir.Type) bool {
	if x.NumUses() != 1 {
		return false
	}
	lost := width(x) - t.ElemBits()
	switch x.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		return true
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		amount, constant := analysis.ShiftAmount(x)
		return constant && amount < t.ElemBits() && (x.Op == ir.OpShl ||
			x.Op == ir.OpLShr && leadingZeros(x.Arg(0)) >= lost || x.Op == ir.OpAShr && analysis.SignBits(x.Arg(0)) > lost)
	case ir.OpUMin, ir.OpUMax:
		return leadingZeros(x.Arg(0)) >= lost && leadingZeros(x.Arg(1)) >= lost
	case ir.OpSMin, ir.OpSMax:
		return analysis.SignBits(x.Arg(0)) > lost && analysis.SignBits(x.Arg(1)) > lost
	}
	return false
}

// countTruncations returns how many truncations computing x in type t would add.
func countTruncations(x *ir.Value, t ir.Type, depth int) int {
	switch {
	case x.IsConstant(), x.Op == ir.OpTrunc && x.NumUses() == 1:
		return 0
	case x.Op == ir.OpZExt || x.Op == ir.OpSExt:
		if x.NumUses() == 1 || x.Arg(0).Type == t {
			return 0
		}
	case depth > 0 && isNarrowable(x, t):
		last := x.NumArgs() - 1
		return countTruncations(x.Arg(last-1), t, depth-1) + countTruncations(x.Arg(last), t, depth-1)
	}
	return 1
}

// narrowed builds the truncation of x to v's type.
func (s *simplifier) narrowed(v, x *ir.Value, depth int) *ir.Value {
	if depth == 0 || !isNarrowable(x, v.Type) {
		return s.build(v, v.Type, form{op: ir.OpTrunc}, x)
	}
	last := x.NumArgs() - 1
	left, right := s.narrowed(v, x.Arg(last-1), depth-1), s.narrowed(v, x.Arg(last), depth-1)
	if x.Op == ir.OpSelect {
		return s.build(v, v.Type, form{op: ir.OpSelect}, x.Arg(0), left, right)
	}
	return s.binary(v, x.Op, left, right)
}

// field is a run of bits of a value. Without a value they are zero.
type field struct {
	value         *ir.Value
	offset, width int
}

// findPiece undoes the packing of several values into an integer or a vector.
func (s *simplifier) findPiece(v *ir.Value) *ir.Value {
	if v.Type.IsVector() {
		return nil
	}
	direct := field{v.Arg(0), 0, width(v)}
	if direct.value.Op == ir.OpLShr {
		direct, _ = direct.source()
	}
	found := direct.origin()
	switch x := found.value; {
	case x == nil:
		return s.f.Zero(v.Type)
	case x.Op == ir.OpBitcast && x.Arg(0).Type.IsVector() && width(x.Arg(0)) == found.width && found.offset%found.width == 0:
		vector := x.Arg(0)
		lane := s.build(v, vector.Type.Elem(), form{op: ir.OpExtract}, vector, s.f.Const(ir.I64, int64(found.offset/found.width)))
		return s.become(v, form{op: ir.OpBitcast}, lane)
	case found == direct:
		return nil
	default:
		return s.become(v, form{op: ir.OpTrunc}, s.binary(v, ir.OpLShr, x, s.f.Const(x.Type, int64(found.offset))))
	}
}

// origin follows a field back as far as it is copied whole.
func (f field) origin() field {
	// Enough for the eight pieces of a byte swap.
	budget := 48
	return f.trace(&budget)
}

func (f field) trace(budget *int) field {
	for *budget > 0 && f.value != nil {
		*budget--
		if f.value.Op == ir.OpOr {
			left := field{f.value.Arg(0), f.offset, f.width}.trace(budget)
			right := field{f.value.Arg(1), f.offset, f.width}.trace(budget)
			switch {
			case left.value == nil:
				return right
			case right.value == nil:
				return left
			}
		}
		from, ok := f.source()
		if !ok {
			break
		}
		f = from
	}
	return f
}

// source returns the field of an argument that f copies, or f and false.
func (f field) source() (field, bool) {
	x, from := f.value, f
	switch x.Op {
	case ir.OpZExt, ir.OpTrunc:
	case ir.OpShl, ir.OpLShr:
		amount, constant := analysis.ShiftAmount(x)
		if !constant {
			return f, false
		}
		if from.offset += amount; x.Op == ir.OpShl {
			from.offset = f.offset - amount
		}
	case ir.OpAnd:
		switch f.countOnes(x.Arg(1)) {
		case 0:
			return field{}, true
		case f.width:
		default:
			return f, false
		}
	default:
		return f, false
	}
	from.value = x.Arg(0)
	switch end := from.offset + f.width; {
	case end <= 0 || from.offset >= width(from.value):
		return field{}, true
	case from.offset < 0 || end > width(from.value):
		return f, false
	}
	return from, true
}

// countOnes returns how many bits of a mask are set at f's place, or -1 if it is not a constant.
func (f field) countOnes(mask *ir.Value) int {
	if mask.Op != ir.OpConst && mask.Op != ir.OpConstData {
		return -1
	}
	var number *big.Int
	if mask.Op == ir.OpConstData {
		number = unsignedOf(mask)
	}
	count := 0
	for i := f.offset; i < f.offset+f.width; i++ {
		if number == nil && mask.Aux>>i&1 != 0 || number != nil && number.Bit(i) != 0 {
			count++
		}
	}
	return count
}

// byteSwap recognizes an or whose bytes are those of one value in reverse.
func (s *simplifier) byteSwap(v *ir.Value) *ir.Value {
	w := width(v)
	if v.Type.IsVector() || w%16 != 0 || w > 16 && v.Arg(0).Op != ir.OpOr && v.Arg(1).Op != ir.OpOr {
		return nil
	}
	var whole *ir.Value
	for offset := 0; offset < w; offset += 8 {
		part := field{v, offset, 8}.origin()
		if part.value == nil || part.offset != w-8-offset || whole != nil && part.value != whole {
			return nil
		}
		whole = part.value
	}
	return s.become(v, form{op: ir.OpByteSwap}, s.build(v, v.Type, form{op: ir.OpZExt}, whole))
}

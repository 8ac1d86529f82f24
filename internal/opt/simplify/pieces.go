package simplify

import (
	"math/big"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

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
	case ir.OpByteSwap:
		if f.width != 8 || f.offset%8 != 0 {
			return f, false
		}
		from.offset = width(x) - 8 - f.offset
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
	if !mask.IsNumber() {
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

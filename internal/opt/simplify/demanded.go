package simplify

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// demandDepth is how many instructions deep a search for idle operations goes.
const demandDepth = 4

// useKnownBits simplifies a mask, an or or a shift from what is known of its
// arguments' bits, and from which of them it looks at.
func (s *simplifier) useKnownBits(v *ir.Value) *ir.Value {
	w := width(v)
	if w > 64 {
		return nil
	}
	all := analysis.LowMask(w)
	x, y := v.Arg(0), v.Arg(1)
	if v.Op == ir.OpOr {
		if !v.Has(ir.Disjoint) && areDisjoint(x, y) {
			return v.WithFlags(ir.Disjoint)
		}
		if isBytePiece(x) && isBytePiece(y) {
			if whole := s.assembleBytes(v); whole != nil {
				return whole
			}
		}
	}
	if y.Op != ir.OpConst || x.Block == nil {
		return nil
	}
	if simpler := bypass(s.f, v, all); simpler != nil {
		return simpler
	}
	if simpler := s.demand(v, x, demandedOfFirst(v, all), demandDepth); simpler != nil {
		return s.become(v, form{op: v.Op}, simpler, y)
	}
	return nil
}

// demandedOfFirst returns the bits of v's first argument on which some bits of v depend.
func demandedOfFirst(v *ir.Value, mask uint64) uint64 {
	all := analysis.LowMask(width(v))
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return analysis.LowMask(bits.Len64(mask))
	case ir.OpXor:
		return mask
	case ir.OpAnd, ir.OpOr:
		if other := v.Arg(1); other.Op != ir.OpConst {
			return mask
		} else if v.Op == ir.OpAnd {
			return mask & other.Uint()
		}
		return mask &^ v.Arg(1).Uint()
	}
	amount, constant := analysis.ShiftAmount(v)
	switch {
	case !constant:
		return all
	case v.Op == ir.OpShl:
		return mask >> amount
	case v.Op == ir.OpAShr && mask&^(all>>amount) != 0:
		return mask<<amount&all | all&^(all>>1)
	}
	return mask << amount & all
}

// bypass returns a constant or an argument of x that has the same bits under the mask, or nil.
func bypass(f *ir.Func, x *ir.Value, mask uint64) *ir.Value {
	switch x.Op {
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd:
		left, right := analysis.KnownBits(x.Arg(0)), analysis.KnownBits(x.Arg(1))
		if isNeutral(x.Op, left, right, mask) {
			return x.Arg(0)
		}
		if isNeutral(x.Op, right, left, mask) {
			return x.Arg(1)
		}
		if x.Op == ir.OpAnd && mask&^(left.Zero|right.Zero) == 0 {
			return f.Zero(x.Type)
		}
	case ir.OpShl, ir.OpLShr, ir.OpZExt:
		if k := analysis.KnownBits(x); mask&^(k.Zero|k.One) == 0 {
			return f.Const(x.Type, int64(k.One))
		}
	}
	return nil
}

// isNeutral reports whether combining kept with other leaves its bits under the mask alone.
func isNeutral(op ir.Op, kept, other analysis.Known, mask uint64) bool {
	switch op {
	case ir.OpAnd:
		return mask&^(kept.Zero|other.One) == 0
	case ir.OpOr:
		return mask&^(kept.One|other.Zero) == 0
	case ir.OpXor:
		return mask&^other.Zero == 0
	}
	return other.TrailingZeros() >= bits.Len64(mask)
}

// demand returns something simpler than x that has the same bits under the
// mask, or nil. It builds before v, and changes no instruction.
func (s *simplifier) demand(v, x *ir.Value, mask uint64, depth int) *ir.Value {
	if x.Block == nil || mask == analysis.LowMask(width(x)) {
		return nil
	}
	if simpler := bypass(s.f, x, mask); simpler != nil {
		return simpler
	}
	if depth == 0 || x.NumUses() != 1 {
		return nil
	}
	switch x.Op {
	case ir.OpSExt, ir.OpZExt:
		narrow := x.Arg(0)
		if x.Op == ir.OpSExt && bits.Len64(mask) <= width(narrow) {
			return s.build(v, x.Type, form{op: ir.OpZExt}, narrow)
		}
	case ir.OpAShr, ir.OpShl, ir.OpLShr:
		amount, constant := analysis.ShiftAmount(x)
		if x.Op == ir.OpAShr && constant && bits.Len64(mask)+amount <= width(x) {
			return s.binary(v, ir.OpLShr, x.Arg(0), x.Arg(1))
		}
		if first := s.demand(v, x.Arg(0), demandedOfFirst(x, mask), depth-1); first != nil {
			return s.binary(v, x.Op, first, x.Arg(1))
		}
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub, ir.OpMul:
		needed := demandedOfFirst(x, mask)
		if first := s.demand(v, x.Arg(0), needed, depth-1); first != nil {
			return s.binary(v, x.Op, first, x.Arg(1))
		}
		if second := s.demand(v, x.Arg(1), needed, depth-1); second != nil {
			return s.binary(v, x.Op, x.Arg(0), second)
		}
	}
	return nil
}

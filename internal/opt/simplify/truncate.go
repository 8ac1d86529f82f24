package simplify

import (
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

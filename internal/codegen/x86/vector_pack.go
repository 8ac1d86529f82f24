package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// The packing instructions halve the width of the lanes of two registers. They
// saturate, so they only truncate lanes whose values fit.

// packings is a set of rows of packOps.
type packings uint8

var packOps = [...]struct {
	op isa.Op
	// unit is the size of the result's lanes.
	unit   int
	signed bool
}{{isa.VPACKSSWB, 1, true}, {isa.VPACKUSWB, 1, false}, {isa.VPACKSSDW, 2, true}, {isa.VPACKUSDW, 2, false}}

// packingsOf returns the instructions that would not saturate on v's register.
func packingsOf(v *ir.Value) (fit packings) {
	uniform := uniformBytes(v, searchDepth)
	v = underBitcasts(v)
	for i, pack := range packOps {
		fits := v.Op == ir.OpUndef || pack.signed && uniform >= 2*pack.unit
		if !fits && v.Type.IsInt() && v.Type.ElemBits() == 16*pack.unit {
			fits = laneBounds(v, searchDepth).fits(8*pack.unit, pack.signed)
		}
		if fits {
			fit |= 1 << i
		}
	}
	return fit
}

func underBitcasts(v *ir.Value) *ir.Value {
	for v.Op == ir.OpBitcast {
		v = v.Arg(0)
	}
	return v
}

// bounds are the least and the greatest value that any lane may have, as signed numbers.
type bounds struct{ low, high int64 }

func (b bounds) fits(width int, signed bool) bool {
	if signed {
		return analysis.MinSigned(width) <= b.low && b.high <= analysis.MaxSigned(width)
	}
	return b.low >= 0 && b.high < 1<<width
}

// laneBounds sees through what comes before a narrowing: clamps, and other narrowings.
func laneBounds(v *ir.Value, depth int) bounds {
	width := v.Type.ElemBits()
	switch {
	case v.Op == ir.OpConst:
		return bounds{v.Aux, v.Aux}
	case depth == 0:
	case v.Op == ir.OpSMin:
		x, y := laneBounds(v.Arg(0), depth-1), laneBounds(v.Arg(1), depth-1)
		return bounds{min(x.low, y.low), min(x.high, y.high)}
	case v.Op == ir.OpSMax:
		x, y := laneBounds(v.Arg(0), depth-1), laneBounds(v.Arg(1), depth-1)
		return bounds{max(x.low, y.low), max(x.high, y.high)}
	case v.Op == ir.OpUMin && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux >= 0:
		return bounds{0, v.Arg(1).Aux}
	case v.Op == ir.OpShuffle && !slices.ContainsFunc(v.ShuffleMask(), func(pick int32) bool { return pick%2 > 0 }):
		first, second, wide := underBitcasts(v.Arg(0)), underBitcasts(v.Arg(1)), ir.Int(2*width)
		if width < 64 && first.Type.Elem() == wide && second.Type.Elem() == wide {
			x, y := laneBounds(first, depth-1), laneBounds(second, depth-1)
			if both := (bounds{min(x.low, y.low), max(x.high, y.high)}); both.fits(width, true) {
				return both
			}
		}
	}
	if zeros := analysis.KnownBits(v).LeadingZeros(width); zeros > 0 {
		return bounds{0, 1<<(width-zeros) - 1}
	}
	used := width - analysis.SignBits(v) + 1
	return bounds{analysis.MinSigned(used), analysis.MaxSigned(used)}
}

// isPacking reports whether the shuffle truncates lanes that some instruction packs as they are.
func (sh byteShuffle) isPacking() bool {
	for i, pack := range packOps {
		if sh.fit>>i&1 != 0 && sh.fits(func(i int) int { return i/pack.unit*2*pack.unit + i%pack.unit }) {
			return true
		}
	}
	return false
}

// packLowHalves takes the even bytes or words of each block of both sources.
func (s *selector) packLowHalves(sh byteShuffle) isa.Operand {
	x, y := sh.sources[0], sh.sources[1]
	for i, pack := range packOps {
		unit := pack.unit
		switch {
		case !sh.fits(func(i int) int { return i/8%2*sh.size() + i&^15 + i%8/unit*2*unit + i%unit }):
		case sh.fit>>i&1 != 0:
			return s.lanewise(pack.op, x, y)
		case !pack.signed:
			low := s.repeated(ir.Int(16*unit), sh.size(), 1<<(8*unit)-1)
			return s.lanewise(pack.op, s.intLogic(ir.OpAnd, x, low), s.intLogic(ir.OpAnd, y, low))
		}
	}
	return isa.Operand{}
}

// searchDepth bounds how far uniformBytes and laneBounds look.
const searchDepth = 5

// uniformBytes returns a size such that each aligned run of so many bytes in v
// is all ones or zero, or 0.
func uniformBytes(v *ir.Value, depth int) int {
	of := func(i int) int { return uniformBytes(v.Arg(i), depth-1) }
	switch {
	case v.Op == ir.OpUndef || v.IsIntConst(0) || v.IsIntConst(-1):
		return 8
	case depth == 0:
	case v.Op == ir.OpSExt && (isMask(v.Arg(0).Type) || of(0) >= laneBytes(v.Arg(0).Type)):
		return laneBytes(v.Type)
	case v.Op == ir.OpBitcast:
		return of(0)
	case v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor:
		return min(of(0), of(1))
	case v.Op == ir.OpShuffle:
		return min(of(0), of(1), laneBytes(v.Type))
	}
	return 0
}

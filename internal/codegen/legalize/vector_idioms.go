package legalize

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// Some forms that are fine at any length as a whole would split badly. They
// are rewritten first, where that is always a gain.

// rewriteIdiom reports whether it replaced v.
func (l *legalizer) rewriteIdiom(v *ir.Value) bool {
	var better *ir.Value
	switch {
	case v.Op == ir.OpInsert:
		better = l.gatherInserts(v)
	case v.Op == ir.OpVector || v.Op == ir.OpSplat:
		better = l.buildFromFewer(v)
	case v.Op == ir.OpShuffle:
		better = l.interleaveByHalves(v)
	case v.Op == ir.OpAdd:
		better = l.subtractNegation(v)
	case v.Op == ir.OpTrunc && (v.Arg(0).Op == ir.OpLShr || v.Arg(0).Op == ir.OpAShr) && !isMask(v.Type) && !l.isScalarized(v.Type):
		better = l.computeNarrow(v.Type, v.Arg(0))
	}
	if better != nil {
		v.ReplaceWith(better)
	}
	return better != nil
}

// gatherInserts turns the last of a chain of inserts into a constant into one vector.
func (l *legalizer) gatherInserts(v *ir.Value) *ir.Value {
	if next := v.OnlyUser(); next != nil && next.Op == ir.OpInsert {
		return nil
	}
	lanes, base := make([]*ir.Value, v.Type.Lanes()), v
	for ; base.Op == ir.OpInsert && (base == v || base.NumUses() == 1); base = base.Arg(0) {
		index := base.Arg(2)
		if index.Op != ir.OpConst || index.Uint() >= uint64(len(lanes)) {
			return nil
		}
		if lanes[index.Aux] == nil {
			lanes[index.Aux] = base.Arg(1)
		}
	}
	if !base.IsConstant() || base == v.Arg(0) {
		return nil
	}
	for i, lane := range lanes {
		if lane == nil {
			lanes[i] = l.ConstLane(base, i)
		}
	}
	return l.Emit(ir.OpVector, v.Type, lanes...)
}

// buildFromFewer turns a vector of scalars into a shuffle if they all come from
// two vectors, or into a splat if they are the same.
func (l *legalizer) buildFromFewer(v *ir.Value) *ir.Value {
	var only *ir.Value
	var sources []*ir.Value
	isSplat, isShuffle := v.Op == ir.OpVector, true
	mask := slices.Repeat([]int32{-1}, v.Type.Lanes())
	for i := range mask {
		lane := v.Arg(i % v.NumArgs())
		if lane.Op == ir.OpUndef {
			continue
		}
		isSplat, only = isSplat && (only == nil || only == lane), lane
		// The stage has been over the extracts, so their lanes are valid constants.
		if isShuffle = isShuffle && lane.Op == ir.OpExtract && len(sources) <= 2; isShuffle {
			source := lane.Arg(0)
			if !slices.Contains(sources, source) {
				sources = append(sources, source)
			}
			mask[i] = int32(slices.Index(sources, source)*source.Type.Lanes()) + int32(lane.Arg(1).Aux)
		}
	}
	switch {
	case only == nil:
		return l.Undef(v.Type)
	case isShuffle && len(sources) <= 2 && sources[0].Type == sources[len(sources)-1].Type:
		return l.Shuffle(sources[0], sources[len(sources)-1], mask)
	case isSplat:
		return l.Splat(only, v.Type.Lanes())
	}
	return nil
}

// interleaveByHalves interleaves four or eight runs of lanes in rounds that each
// interleave two, if they take several registers: then no part of a result
// draws on more than two.
func (l *legalizer) interleaveByHalves(v *ir.Value) *ir.Value {
	mask := v.ShuffleMask()
	lanes := len(mask)
	if lanes != 2*v.Arg(0).Type.Lanes() || isMask(v.Type) || l.isScalarized(v.Type) || lanes < 4*l.partLanes(v.Type) {
		return nil
	}
	interleaving := func(ways int) []int32 {
		picks := make([]int32, lanes)
		for i := range picks {
			picks[i] = int32(i%ways*(lanes/ways) + i/ways)
		}
		return picks
	}
	for ways := 4; ways <= 8 && lanes%ways == 0; ways *= 2 {
		if slices.Equal(mask, interleaving(ways)) {
			pairs := l.Shuffle(v.Arg(0), v.Arg(1), interleaving(2))
			return l.Shuffle(l.subvector(pairs, 0, lanes/2), l.subvector(pairs, lanes/2, lanes/2), interleaving(ways/2))
		}
	}
	return nil
}

// subtractNegation turns x + -y into x - y, which is how counting the true
// lanes of a mask comes out of the expansion of zext.
func (l *legalizer) subtractNegation(v *ir.Value) *ir.Value {
	for i, arg := range v.Args() {
		if arg.Op == ir.OpSub && isZero(arg.Arg(0)) {
			return l.sub(v.Arg(1-i), arg.Arg(1))
		}
	}
	return nil
}

// narrowed returns the value of type t whose extension x is, or nil.
func (l *legalizer) narrowed(extend ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	if x.Op == extend && x.Arg(0).Type == t {
		return x.Arg(0)
	}
	if x.Op == ir.OpConst && l.resize(extend, x.Type, l.Const(t, x.Aux)) == x {
		return l.Const(t, x.Aux)
	}
	return nil
}

// computeNarrow returns the low bits, a t, of a right shift without the wider
// lanes that C's promotions ask for: if it takes the upper half of a product,
// or an average.
func (l *legalizer) computeNarrow(t ir.Type, shift *ir.Value) *ir.Value {
	x, amount, width := shift.Arg(0), shift.Arg(1), t.ElemBits()
	if x.Op == ir.OpAdd && amount.IsIntConst(1) {
		return cmp.Or(l.average(ir.OpZExt, t, x), l.average(ir.OpSExt, t, x))
	}
	if x.Op != ir.OpMul || !amount.IsIntConst(int64(width)) || x.Type.ElemBits() < 2*width || x.Type.ElemBits() > wordBits {
		return nil
	}
	for _, form := range [...]struct{ extend, op ir.Op }{{ir.OpZExt, ir.OpUMulHi}, {ir.OpSExt, ir.OpSMulHi}} {
		a, b := l.narrowed(form.extend, t, x.Arg(0)), l.narrowed(form.extend, t, x.Arg(1))
		if a != nil && b != nil && l.target.Action(form.op, t, t) == target.Legal {
			return l.binary(form.op, a, b)
		}
	}
	return nil
}

// average returns half of a sum of two extended values of type t, and perhaps of 1.
func (l *legalizer) average(extend ir.Op, t ir.Type, sum *ir.Value) *ir.Value {
	var terms []*ir.Value
	roundsUp := false
	for _, side := range sum.Args() {
		parts := []*ir.Value{side}
		if side.Op == ir.OpAdd {
			parts = side.CopyArgs()
		}
		for _, part := range parts {
			if part.IsIntConst(1) && !roundsUp {
				roundsUp = true
			} else if part.Op == extend && part.Arg(0).Type == t {
				terms = append(terms, part.Arg(0))
			} else {
				return nil
			}
		}
	}
	if len(terms) != 2 {
		return nil
	}
	x, y, shift := terms[0], terms[1], ir.OpLShr
	if extend == ir.OpSExt {
		shift = ir.OpAShr
	}
	half := l.binaryConst(shift, l.xor(x, y), 1)
	if roundsUp {
		return l.sub(l.or(x, y), half)
	}
	return l.add(l.and(x, y), half)
}

// multiplyHighByHalves makes the upper half of a product from the products of halves
// (Warren, "Hacker's Delight", section 8-2).
func (l *legalizer) multiplyHighByHalves(op ir.Op, x, y *ir.Value) *ir.Value {
	half := x.Type.ElemBits() / 2
	low := func(v *ir.Value) *ir.Value { return l.binaryConst(ir.OpAnd, v, 1<<half-1) }
	xLow, xHigh, yLow, yHigh := low(x), l.lshr(x, half), low(y), l.lshr(y, half)
	first := l.add(l.mul(xHigh, yLow), l.lshr(l.mul(xLow, yLow), half))
	second := l.add(l.mul(xLow, yHigh), low(first))
	high := l.add(l.add(l.mul(xHigh, yHigh), l.lshr(first, half)), l.lshr(second, half))
	if op == ir.OpSMulHi {
		high = l.sub(l.sub(high, l.and(l.signs(x), y)), l.and(l.signs(y), x))
	}
	return high
}

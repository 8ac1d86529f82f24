package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// A mask, a vector of i1, is split like a vector of integers of some width, and
// its parts take one of two forms. With mask registers they are predicates:
// vectors of i1. Without, they are those integers, each lane all ones or zero.
// Either form turns into the other by a sext, or by a trunc of such lanes.

func isMask(t ir.Type) bool { return t.Elem() == ir.I1 && t.Lanes() > 1 }

// maskForm names a mask in lanes of one width.
type maskForm struct {
	mask  *ir.Value
	width int
}

// maskInLanes returns a mask's parts as integers of a width.
func (s *splitter) maskInLanes(mask *ir.Value, width int) []*ir.Value {
	t := mask.Type.WithElem(ir.Int(width))
	lanes := s.partLanes(t)
	if mask.IsConstant() {
		numbers := make([]int64, t.Lanes())
		for i := range numbers {
			numbers[i] = s.ConstLane(mask, i).Aux
		}
		return s.chunks(s.ConstLanes(t, numbers), lanes)
	}
	widen := func(x *ir.Value) *ir.Value { return s.Emit(ir.OpSExt, t.Vector(lanes), x) }
	if s.hasMaskRegisters {
		return each(s.chunks(mask, lanes), widen)
	}
	have := mask.Arg(0).Type.ElemBits()
	if have == width {
		return mask.CopyArgs()
	}
	if s.convertedBlock != s.Block() {
		s.converted, s.convertedBlock = map[maskForm][]*ir.Value{}, s.Block()
	}
	form := maskForm{mask, width}
	if s.converted[form] == nil {
		if have < width {
			s.converted[form] = each(s.chunks(mask, lanes), widen)
		} else {
			s.converted[form] = s.truncateParts(mask.CopyArgs(), width)
		}
	}
	return s.converted[form]
}

// predicates returns a mask as vectors of i1 of a length, for data of a width.
func (s *splitter) predicates(mask *ir.Value, width, lanes int) []*ir.Value {
	if s.hasMaskRegisters {
		return s.chunks(mask, lanes)
	}
	return each(s.regroup(s.maskInLanes(mask, width), lanes, countParts(mask.Type, lanes)), s.toPredicate)
}

func (s *splitter) toPredicate(x *ir.Value) *ir.Value {
	return s.Emit(ir.OpTrunc, x.Type.WithElem(ir.I1), x)
}

// defineMask splits an operation whose result is a mask.
func (s *splitter) defineMask(v *ir.Value) {
	width := s.widths.of(v)
	lanes := s.partLanes(v.Type.WithElem(ir.Int(width)))
	inLanes, predicate := ir.Int(width).Vector(lanes), ir.I1.Vector(lanes)
	var parts []*ir.Value
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		parts = s.lanewise(v, lanes)
	case ir.OpPhi:
		part := inLanes
		if s.hasMaskRegisters {
			part = predicate
		}
		parts = s.splitPhi(v, part, countParts(v.Type, lanes))
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		if s.hasMaskRegisters {
			parts = s.lanewise(v, lanes)
		} else {
			parts = zip(s.maskInLanes(v.Arg(0), width), s.maskInLanes(v.Arg(1), width),
				func(x, y *ir.Value) *ir.Value { return s.binary(v.Op, x, y) })
		}
	case ir.OpBitcast:
		for i := range countParts(v.Type, lanes) {
			parts = append(parts, s.bitsToMask(s.lshr(v.Arg(0), i*lanes), inLanes))
		}
	case ir.OpSplat, ir.OpVector, ir.OpInsert, ir.OpShuffle:
		parts = s.arrangeLanes(v, inLanes,
			func(x *ir.Value) []*ir.Value { return s.partsInLanes(x, width) },
			func(x *ir.Value) *ir.Value { return s.sext(inLanes.Elem(), x) })
	default:
		s.refuse(v)
		return
	}
	s.bundle(v, each(parts, func(x *ir.Value) *ir.Value {
		switch {
		case isMask(x.Type) == s.hasMaskRegisters:
			return x
		case s.hasMaskRegisters:
			return s.toPredicate(x)
		}
		return s.Emit(ir.OpSExt, inLanes, x)
	})...)
}

// partsInLanes is maskInLanes for any vector of i1, even one of a single lane.
func (s *splitter) partsInLanes(x *ir.Value, width int) []*ir.Value {
	if isMask(x.Type) {
		return s.maskInLanes(x, width)
	}
	return []*ir.Value{s.sext(ir.Int(width), s.parts(x)[0])}
}

// consumeMask splits an operation whose first argument is a mask, and whose result is none.
func (s *splitter) consumeMask(v *ir.Value) {
	mask, width := v.Arg(0), v.Type.ElemBits()
	switch v.Op {
	case ir.OpSExt:
		s.join(v, s.maskInLanes(mask, width))
	case ir.OpSelect:
		then, otherwise := s.parts(v.Arg(1)), s.parts(v.Arg(2))
		parts := s.predicates(mask, width, s.partLanes(v.Type))
		for i, predicate := range parts {
			parts[i] = s.repeat(v, then[i].Type, predicate, then[i], otherwise[i])
		}
		s.join(v, parts)
	case ir.OpBitcast:
		v.ReplaceWith(s.maskToBits(mask, v.Type))
	case ir.OpExtract:
		v.ReplaceWith(s.maskLane(mask, int(v.Arg(1).Aux)))
	case ir.OpShuffle:
		lane, length := s.Undef(ir.I1), mask.Type.Lanes()
		if pick := int(v.ShuffleMask()[0]); pick >= 0 {
			lane = s.maskLane(v.Arg(pick/length), pick%length)
		}
		s.bundle(v, lane)
	default:
		s.refuse(v)
	}
}

func (s *splitter) maskLane(mask *ir.Value, lane int) *ir.Value {
	if mask.IsConstant() {
		return s.ConstLane(mask, lane)
	}
	parts := s.ownPredicates(mask)
	lanes := parts[0].Type.Lanes()
	return s.trunc(ir.I1, s.lshr(s.predicateBits(parts[lane/lanes]), lane%lanes))
}

// ownPredicates returns a mask as predicates in whatever parts it has.
func (s *splitter) ownPredicates(mask *ir.Value) []*ir.Value {
	switch {
	case mask.IsConstant():
		return each(s.maskInLanes(mask, 8), s.toPredicate)
	case !isBundle(mask):
		return []*ir.Value{mask}
	case s.hasMaskRegisters:
		return mask.CopyArgs()
	}
	return each(mask.CopyArgs(), s.toPredicate)
}

// maskToBits returns the integer of type t that has a bit for each lane.
func (s *splitter) maskToBits(mask *ir.Value, t ir.Type) *ir.Value {
	wide := ir.Int((t.Bits() + wordBits - 1) &^ (wordBits - 1))
	set := s.Const(wide, 0)
	for i, part := range s.ownPredicates(mask) {
		set = s.or(set, s.shl(s.zext(wide, s.predicateBits(part)), i*part.Type.Lanes()))
	}
	return s.trunc(t, set)
}

// bitsToMask makes a predicate of the low bits of an integer, by way of lanes
// of type t if there are no mask registers.
func (s *splitter) bitsToMask(set *ir.Value, t ir.Type) *ir.Value {
	lanes, width := t.Lanes(), t.ElemBits()
	if s.hasMaskRegisters {
		return s.intrinsic(target.BitsToMask, ir.Stateless, t.WithElem(ir.I1), 1, s.zext(word, set))[0]
	}
	// Each lane gets the piece of the integer that holds its bit, and tests that bit.
	holder := ir.Int(max(lanes, width))
	spread := s.Reinterpret(t, s.Splat(s.zext(holder, set), t.Bits()/holder.Bits()))
	pieces, selectors := make([]int32, lanes), make([]int64, lanes)
	for i := range lanes {
		pieces[i], selectors[i] = int32(i/width), 1<<(i%width)
	}
	if lanes > width {
		spread = s.Shuffle(spread, s.Undef(t), pieces)
	}
	selector := s.ConstLanes(t, selectors)
	return s.Compare(ir.EQ, s.and(spread, selector), selector)
}

func (s *splitter) predicateBits(predicate *ir.Value) *ir.Value {
	return s.intrinsic(target.MaskToBits, ir.Stateless, word, 1, predicate)[0]
}

// unbundleMaskArguments hands legal masks whole to an intrinsic or inline assembly.
func (s *splitter) unbundleMaskArguments(v *ir.Value) {
	for i, arg := range v.Args() {
		if isBundle(arg) && isMask(arg.Type) && s.isLegal(arg.Type) {
			v.SetArg(i, s.chunks(arg, arg.Type.Lanes())[0])
		}
	}
}

// maskWidths holds the lane width chosen for each mask. A comparison has that
// of its arguments. Masks that are made from each other form a group, which
// takes the width that most of its comparisons and users have.
type maskWidths struct {
	// numValues bounds the IDs of the values that existed at the time.
	numValues ir.ValueID
	groups    map[*ir.Value]*maskGroup
}

// maskGroup is a node of a union-find forest.
type maskGroup struct {
	parent *maskGroup
	// votes counts the wishes for each of laneWidths.
	votes [len(laneWidths)]int
}

// laneWidths are in order of preference.
var laneWidths = [...]int{32, 8, 16, 64}

func isComparison(v *ir.Value) bool { return v.Op == ir.OpICmp || v.Op == ir.OpFCmp }

func chooseMaskWidths(f *ir.Func) maskWidths {
	w := maskWidths{ir.ValueID(f.NumValues()), map[*ir.Value]*maskGroup{}}
	for v := range f.Values() {
		for _, arg := range v.Args() {
			switch {
			case !isMask(arg.Type) || arg.IsConstant():
			case isMask(v.Type) && isComparison(arg):
				w.group(v).vote(arg.Arg(0).Type)
			case isMask(v.Type):
				w.group(v).merge(w.group(arg))
			case v.Type.IsVector():
				w.group(arg).vote(v.Type)
			case v.Op == ir.OpMaskedStore || v.Op == ir.OpScatter:
				w.group(arg).vote(v.Arg(1).Type)
			}
		}
	}
	return w
}

func (w maskWidths) group(mask *ir.Value) *maskGroup {
	g := w.groups[mask]
	if g == nil {
		g = &maskGroup{}
		g.parent = g
		w.groups[mask] = g
	}
	for g.parent != g {
		g.parent = g.parent.parent
		g = g.parent
	}
	return g
}

func (g *maskGroup) vote(data ir.Type) {
	if i := slices.Index(laneWidths[:], data.ElemBits()); i >= 0 {
		g.votes[i]++
	}
}

func (g *maskGroup) merge(other *maskGroup) {
	if g == other {
		return
	}
	other.parent = g
	for i, votes := range other.votes {
		g.votes[i] += votes
	}
}

func (w maskWidths) of(mask *ir.Value) int {
	if isComparison(mask) {
		return mask.Arg(0).Type.ElemBits()
	}
	votes := w.group(mask).votes[:]
	return laneWidths[slices.Index(votes, slices.Max(votes))]
}

package simplify

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// extraction finds a lane where it was put in.
func (s *simplifier) extraction(v *ir.Value) *ir.Value {
	vector, index := v.Arg(0), v.Arg(1)
	if vector.Op == ir.OpSplat {
		return vector.Arg(0)
	}
	if index.Op != ir.OpConst || index.Uint() >= uint64(vector.Type.Lanes()) {
		return nil
	}
	extract := form{op: ir.OpExtract}
	switch lane := int(index.Aux); vector.Op {
	case ir.OpVector:
		return vector.Arg(lane)
	case ir.OpInsert:
		if vector.Arg(2) == index {
			return vector.Arg(1)
		}
		if vector.Arg(2).Op == ir.OpConst {
			return s.become(v, extract, vector.Arg(0), index)
		}
	case ir.OpShuffle:
		from, lanes := int(vector.ShuffleMask()[lane]), vector.Arg(0).Type.Lanes()
		if from < 0 {
			return s.f.Undef(v.Type)
		}
		// A machine may add and subtract by turns in one instruction.
		if x, y := vector.Arg(0).Op, vector.Arg(1).Op; min(x, y) == ir.OpFAdd && max(x, y) == ir.OpFSub {
			return nil
		}
		return s.become(v, extract, vector.Arg(from/lanes), s.f.Const(ir.I64, int64(from%lanes)))
	case ir.OpSelect:
		if cond := vector.Arg(0); !cond.Type.IsVector() && isAssembled(vector.Arg(1)) && isAssembled(vector.Arg(2)) {
			then, otherwise := s.build(v, v.Type, extract, vector.Arg(1), index), s.build(v, v.Type, extract, vector.Arg(2), index)
			return s.become(v, form{op: ir.OpSelect}, cond, then, otherwise)
		}
	case ir.OpBitcast:
		return s.extractFromCast(v, vector.Arg(0), lane)
	}
	return nil
}

// isAssembled reports whether a vector's lanes are at hand as scalars.
func isAssembled(vector *ir.Value) bool {
	return vector.Op == ir.OpInsert || vector.Op == ir.OpVector || vector.Op == ir.OpSplat || vector.IsConstant()
}

// extractFromCast looks through a bitcast whose argument was assembled from pieces.
func (s *simplifier) extractFromCast(v, whole *ir.Value, lane int) *ir.Value {
	var bits *ir.Value
	switch {
	case whole.Type.Lanes() == v.Arg(0).Type.Lanes() && isAssembled(whole):
		bits = s.build(v, whole.Type.Elem(), form{op: ir.OpExtract}, whole, v.Arg(1))
	case !whole.Type.IsVector() && (whole.Op == ir.OpOr || whole.Op == ir.OpZExt || whole.Op == ir.OpShl):
		shifted := s.binary(v, ir.OpLShr, whole, s.f.Const(whole.Type, int64(lane*width(v))))
		bits = s.build(v, v.Type.AsInt(), form{op: ir.OpTrunc}, shifted)
	default:
		return nil
	}
	return s.become(v, form{op: ir.OpBitcast}, bits)
}

// shuffle recognizes a shuffle that changes nothing, and one that repeats an inserted lane.
func (s *simplifier) shuffle(v *ir.Value) *ir.Value {
	mask, lanes := v.ShuffleMask(), v.Arg(0).Type.Lanes()
	matches := func(want func(lane int) int) bool {
		for lane, from := range mask {
			if from >= 0 && int(from) != want(lane) {
				return false
			}
		}
		return true
	}
	for i, arg := range v.Args() {
		if arg.Type == v.Type && matches(func(lane int) int { return i*lanes + lane }) {
			return arg
		}
	}
	if first := v.Arg(0); first.Op == ir.OpInsert && first.Arg(2).IsIntConst(0) && matches(func(int) int { return 0 }) {
		return s.become(v, form{op: ir.OpSplat}, first.Arg(1))
	}
	return nil
}

// insertion recognizes the end of a chain of inserts that sets every lane.
func (s *simplifier) insertion(v *ir.Value) *ir.Value {
	if user := v.OnlyUser(); user != nil && user.Op == ir.OpInsert {
		return nil
	}
	count := 0
	for link := v; link.Op == ir.OpInsert && (link == v || link.NumUses() == 1); link = link.Arg(0) {
		count++
	}
	if count < v.Type.Lanes() {
		return nil
	}
	lanes := make([]*ir.Value, v.Type.Lanes())
	link := v
	for range lanes {
		index := link.Arg(2)
		if index.Op != ir.OpConst || index.Uint() >= uint64(len(lanes)) || lanes[index.Aux] != nil {
			return nil
		}
		lanes[index.Aux], link = link.Arg(1), link.Arg(0)
	}
	return s.become(v, form{op: ir.OpVector}, lanes...)
}

// assembly recognizes a vector that repeats one scalar, or takes all its lanes from one or two others.
func (s *simplifier) assembly(v *ir.Value) *ir.Value {
	repeats, extracts := v.Op == ir.OpVector, true
	for _, lane := range v.Args() {
		repeats = repeats && lane == v.Arg(0)
		extracts = extracts && lane.Op == ir.OpExtract && lane.Arg(0).Type == v.Type &&
			lane.Arg(1).Op == ir.OpConst && lane.Arg(1).Uint() < uint64(v.Type.Lanes())
	}
	if repeats {
		return s.become(v, form{op: ir.OpSplat}, v.Arg(0))
	}
	if !extracts {
		return nil
	}
	var sources []*ir.Value
	mask := make([]int32, v.Type.Lanes())
	for i := range mask {
		lane := v.Arg(i % v.NumArgs())
		if !slices.Contains(sources, lane.Arg(0)) {
			sources = append(sources, lane.Arg(0))
		}
		if len(sources) > 2 {
			return nil
		}
		mask[i] = int32(slices.Index(sources, lane.Arg(0))*len(mask) + int(lane.Arg(1).Aux))
	}
	sources = append(sources, s.f.Undef(v.Type))
	return s.adopt(ir.Before(v).Shuffle(sources[0], sources[1], mask))
}

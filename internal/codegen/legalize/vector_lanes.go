package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// arrangeLanes returns the parts, of type part, of a splat, vector, insert or
// shuffle. It gets those of its arguments from partsOf, and the lane that
// stands for a scalar from laneOf.
func (s *splitter) arrangeLanes(v *ir.Value, part ir.Type, partsOf func(*ir.Value) []*ir.Value, laneOf func(*ir.Value) *ir.Value) []*ir.Value {
	lanes := lanesOf(part)
	switch v.Op {
	case ir.OpSplat:
		splat := laneOf(v.Arg(0))
		if lanes > 1 {
			splat = s.Splat(splat, lanes)
		}
		return slices.Repeat([]*ir.Value{splat}, countParts(v.Type, lanes))
	case ir.OpInsert:
		parts, lane := slices.Clone(partsOf(v.Arg(0))), int(v.Arg(2).Aux)
		if lanes == 1 {
			parts[lane] = laneOf(v.Arg(1))
		} else {
			parts[lane/lanes] = s.Insert(parts[lane/lanes], laneOf(v.Arg(1)), lane%lanes)
		}
		return parts
	case ir.OpVector:
		var parts []*ir.Value
		for scalars := range slices.Chunk(each(v.CopyArgs(), laneOf), lanes) {
			parts = append(parts, s.buildPart(part, scalars))
		}
		return parts
	}
	sources := slices.Concat(partsOf(v.Arg(0)), partsOf(v.Arg(1)))
	// The second argument's lanes start after the padding of the first.
	length := int32(v.Arg(0).Type.Lanes())
	padding := int32(len(sources)/2*lanesOf(sources[0].Type)) - length
	var parts []*ir.Value
	for picks := range slices.Chunk(v.ShuffleMask(), lanes) {
		mask := slices.Repeat([]int32{-1}, lanes)
		for i, pick := range picks {
			if pick >= length {
				pick += padding
			}
			mask[i] = pick
		}
		parts = append(parts, s.pickLanes(part, sources, mask))
	}
	return parts
}

// buildPart makes a part of its first lanes.
func (s *splitter) buildPart(part ir.Type, scalars []*ir.Value) *ir.Value {
	if !part.IsVector() {
		return scalars[0]
	}
	padding := slices.Repeat([]*ir.Value{s.Undef(part.Elem())}, part.Lanes()-len(scalars))
	return s.Emit(ir.OpVector, part, slices.Concat(scalars, padding)...)
}

// pickLanes makes a part of lanes from any number of sources, laid end to end.
func (s *splitter) pickLanes(part ir.Type, sources []*ir.Value, mask []int32) *ir.Value {
	if !part.IsVector() || !sources[0].Type.IsVector() {
		scalars := make([]*ir.Value, len(mask))
		for i, pick := range mask {
			scalars[i] = s.Undef(part.Elem())
			if pick >= 0 {
				scalars[i] = s.extract(sources, int(pick))
			}
		}
		return s.buildPart(part, scalars)
	}
	length := int32(sources[0].Type.Lanes())
	var used []*ir.Value
	for _, pick := range mask {
		if pick >= 0 && sources[pick/length].Op != ir.OpUndef && !slices.Contains(used, sources[pick/length]) {
			used = append(used, sources[pick/length])
		}
	}
	// Each pair of sources is shuffled into place, then blended with those before.
	result := s.Undef(part)
	blend := slices.Repeat([]int32{-1}, len(mask))
	for pair := range slices.Chunk(used, 2) {
		pair = append(pair, s.Undef(pair[0].Type))
		picks, merged := slices.Repeat([]int32{-1}, len(mask)), slices.Clone(blend)
		for i, pick := range mask {
			if which := slices.Index(pair[:2], sources[max(pick, 0)/length]); pick >= 0 && which >= 0 {
				picks[i], merged[i], blend[i] = int32(which)*length+pick%length, int32(len(mask)+i), int32(i)
			}
		}
		result = s.shuffle(result, s.shuffle(pair[0], pair[1], picks), merged)
	}
	return result
}

// shuffle makes a shuffle, unless some value is the answer already.
func (l *legalizer) shuffle(x, y *ir.Value, mask []int32) *ir.Value {
	t, length := x.Type.Vector(len(mask)), int32(x.Type.Lanes())
	var only *ir.Value
	inPlace := t == x.Type
	for i, pick := range mask {
		source := x
		if pick >= length {
			source = y
		}
		if pick < 0 || source.Op == ir.OpUndef {
			continue
		}
		if only != nil && only != source {
			return l.Shuffle(x, y, mask)
		}
		only, inPlace = source, inPlace && pick%length == int32(i)
	}
	switch {
	case only == nil:
		return l.Undef(t)
	case inPlace:
		return only
	case only.Op == ir.OpConst:
		return l.Const(t, only.Aux)
	case only.Op == ir.OpSplat:
		return l.Splat(only.Arg(0), len(mask))
	}
	return l.Shuffle(x, y, mask)
}

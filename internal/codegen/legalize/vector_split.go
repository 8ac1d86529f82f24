package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// A vector of an illegal type is a bundle of parts, all of one legal type:
// vectors, of which the last may end in lanes of padding, or scalars.

// splitter is the stage that splits vectors.
type splitter struct {
	*legalizer
	// hasMaskRegisters says that masks are legal types.
	hasMaskRegisters bool
	widths           maskWidths
	// converted keeps masks in the other widths that the block in hand wanted.
	converted      map[maskForm][]*ir.Value
	convertedBlock *ir.Block
}

func (l *legalizer) splitVectors() {
	if l.err != nil {
		return
	}
	s := &splitter{legalizer: l, hasMaskRegisters: l.isLegal(ir.I1.Vector(2)), widths: chooseMaskWidths(l.Func)}
	results := l.lowerOwnSignature(s)
	l.walk(func(v *ir.Value) bool {
		switch {
		case isBoundary(v):
			s.unbundleMaskArguments(v)
			// New projections may follow, so the walk must find its place again.
			return l.lowerBoundary(s, v, results)
		case involvesVectors(v) && s.needsSplitting(v):
			s.splitOperation(v)
			l.changed = true
		}
		return false
	})
	l.finishPhis(func(input, like *ir.Value) []*ir.Value {
		if isMask(input.Type) && !s.hasMaskRegisters {
			return s.maskInLanes(input, like.Type.ElemBits())
		}
		return s.chunks(input, lanesOf(like.Type))
	})
}

func (s *splitter) needsSplitting(v *ir.Value) bool {
	if v.Op == ir.OpResult || v.ID >= s.widths.numValues {
		return false
	}
	needs := func(x *ir.Value) bool { return isBundle(x) || isMask(x.Type) || s.applies(x.Type) }
	for _, arg := range v.Args() {
		if needs(arg) {
			return true
		}
	}
	return needs(v) || v.Op == ir.OpLoad && s.loadLanes(v) < v.Type.Lanes()
}

// loadLanes returns the length of the pieces in which to load a vector. If it
// is only loaded to be widened, they are those that the widening takes.
func (s *splitter) loadLanes(v *ir.Value) int {
	lanes := s.partLanes(v.Type)
	if user := v.OnlyUser(); user != nil && v.IsSimple() && user.Op.Shape() == ir.ShapeConversion &&
		user.Op != ir.OpBitcast && !isMask(user.Type) {
		return min(lanes, s.partLanes(user.Type))
	}
	return lanes
}

// lanesOf counts a scalar as one lane.
func lanesOf(t ir.Type) int { return max(1, t.Lanes()) }

// shaped returns a vector of t's elements, or for one lane a scalar.
func shaped(t ir.Type, lanes int) ir.Type {
	if lanes == 1 {
		return t.Elem()
	}
	return t.Vector(lanes)
}

// partLanes returns the length of the parts of a vector that is no mask.
func (l *legalizer) partLanes(t ir.Type) int {
	_, part := l.target.TypeAction(t)
	return lanesOf(part)
}

// countParts returns how many parts of a length hold a vector of type t.
func countParts(t ir.Type, lanes int) int { return (t.Lanes() + lanes - 1) / lanes }

func (s *splitter) applies(t ir.Type) bool { return t.IsVector() && !s.isLegal(t) }

func (s *splitter) lower(p ir.Param) []ir.Param {
	lanes := s.partLanes(p.Type)
	return repeatParam(p, shaped(p.Type, lanes), countParts(p.Type, lanes))
}

func (s *splitter) split(x *ir.Value, _ ir.Param) []*ir.Value { return s.parts(x) }

// join replaces v with its parts.
func (s *splitter) join(v *ir.Value, parts []*ir.Value) {
	if len(parts) == 1 && parts[0].Type == v.Type {
		v.ReplaceWith(parts[0])
	} else {
		s.bundle(v, parts...)
	}
}

// parts returns a vector that is no mask in the parts that suit its type.
func (s *splitter) parts(x *ir.Value) []*ir.Value { return s.chunks(x, s.partLanes(x.Type)) }

// chunks returns a vector in parts of a given length.
func (s *splitter) chunks(x *ir.Value, lanes int) []*ir.Value {
	count := countParts(x.Type, lanes)
	switch {
	case x.IsConstant():
		return s.constantChunks(x, lanes, count)
	case isBundle(x):
		return s.regroup(x.CopyArgs(), lanes, count)
	}
	return s.regroup([]*ir.Value{x}, lanes, count)
}

func (s *splitter) constantChunks(x *ir.Value, lanes, count int) []*ir.Value {
	t := shaped(x.Type, lanes)
	switch x.Op {
	case ir.OpUndef:
		return slices.Repeat([]*ir.Value{s.Undef(t)}, count)
	case ir.OpConst:
		return slices.Repeat([]*ir.Value{s.Const(t, x.Aux)}, count)
	}
	size := lanes * int(t.Elem().Size())
	bytes := make([]byte, size*count)
	copy(bytes, x.Bytes())
	chunks := make([]*ir.Value, count)
	for i := range chunks {
		chunks[i] = s.ConstData(t, string(bytes[i*size:][:size]))
	}
	return chunks
}

// regroup cuts or concatenates parts into count parts of another length.
func (s *splitter) regroup(parts []*ir.Value, lanes, count int) []*ir.Value {
	have := lanesOf(parts[0].Type)
	if have > lanes {
		pieces := make([]*ir.Value, count)
		for i := range pieces {
			pieces[i] = s.subvector(parts[i*lanes/have], i*lanes%have, lanes)
		}
		return pieces
	}
	for ; have < lanes; have *= 2 {
		parts = s.pairwise(parts, func(x, y *ir.Value) *ir.Value { return s.shuffle(x, y, ir.LaneRange(0, 2*have)) })
	}
	return parts[:count]
}

// pairwise combines neighbouring parts. One left over is paired with an undefined value.
func (s *splitter) pairwise(parts []*ir.Value, combine func(x, y *ir.Value) *ir.Value) []*ir.Value {
	if len(parts)%2 != 0 {
		parts = append(slices.Clip(parts), s.Undef(parts[0].Type))
	}
	pairs := make([]*ir.Value, len(parts)/2)
	for i := range pairs {
		pairs[i] = combine(parts[2*i], parts[2*i+1])
	}
	return pairs
}

func (s *splitter) splitOperation(v *ir.Value) {
	switch {
	case isMask(v.Type):
		s.defineMask(v)
	case v.NumArgs() > 0 && isMask(v.Arg(0).Type):
		s.consumeMask(v)
	case v.Op == ir.OpMaskedLoad || v.Op == ir.OpMaskedStore || v.Op == ir.OpGather || v.Op == ir.OpScatter:
		s.splitMaskedAccess(v)
	case v.Op == ir.OpStore:
		for i, part := range s.parts(v.Arg(1)) {
			s.storePiece(v, part, int64(i)*part.Type.Size())
		}
		v.Remove()
	case v.Op == ir.OpExtract:
		v.ReplaceWith(s.extract(s.parts(v.Arg(0)), int(v.Arg(1).Aux)))
	default:
		s.join(v, s.splitValue(v))
	}
}

func (s *splitter) extract(parts []*ir.Value, lane int) *ir.Value {
	lanes := lanesOf(parts[0].Type)
	return s.lane(parts[lane/lanes], lane%lanes)
}

// splitValue returns the parts of the result of an operation that involves no mask.
func (s *splitter) splitValue(v *ir.Value) []*ir.Value {
	lanes := s.partLanes(v.Type)
	part, count := shaped(v.Type, lanes), countParts(v.Type, lanes)
	switch v.Op {
	case ir.OpPhi:
		return s.splitPhi(v, part, count)
	case ir.OpLoad:
		return s.splitLoad(v, s.loadLanes(v))
	case ir.OpSplat, ir.OpVector, ir.OpInsert, ir.OpShuffle:
		return s.arrangeLanes(v, part, s.parts, func(x *ir.Value) *ir.Value { return x })
	case ir.OpBitcast:
		return each(s.parts(v.Arg(0)), func(x *ir.Value) *ir.Value { return s.Reinterpret(part, x) })
	case ir.OpTrunc:
		return s.truncateParts(s.parts(v.Arg(0)), v.Type.ElemBits())
	}
	common := min(lanes, s.partLanes(v.Arg(0).Type))
	return s.regroup(s.lanewise(v, common), lanes, count)
}

// lanewise repeats an operation on parts of a given length.
func (s *splitter) lanewise(v *ir.Value, lanes int) []*ir.Value {
	chunks := make([][]*ir.Value, v.NumArgs())
	for i, arg := range v.Args() {
		chunks[i] = s.chunks(arg, lanes)
	}
	results, args := make([]*ir.Value, len(chunks[0])), make([]*ir.Value, len(chunks))
	for n := range results {
		for i := range args {
			args[i] = chunks[i][n]
		}
		results[n] = s.repeat(v, shaped(v.Type, lanes), args...)
	}
	return results
}

func (s *splitter) splitLoad(v *ir.Value, lanes int) []*ir.Value {
	part := shaped(v.Type, lanes)
	parts := make([]*ir.Value, countParts(v.Type, lanes))
	for i := range parts {
		parts[i] = s.loadPiece(v, part, int64(i)*part.Size())
	}
	return parts
}

// truncateParts narrows lanes to a width. While there are several parts, it
// packs the low halves of the lanes of two into one.
func (s *splitter) truncateParts(parts []*ir.Value, width int) []*ir.Value {
	for t := parts[0].Type; t.ElemBits() > width; t = parts[0].Type {
		if len(parts) == 1 {
			return []*ir.Value{s.Emit(ir.OpTrunc, t.WithElem(ir.Int(width)), parts[0])}
		}
		halves := ir.Int(t.ElemBits() / 2).Vector(2 * t.Lanes())
		even := ir.LaneRange(0, halves.Lanes())
		for i := range even {
			even[i] *= 2
		}
		parts = s.pairwise(parts, func(x, y *ir.Value) *ir.Value {
			return s.Shuffle(s.Reinterpret(halves, x), s.Reinterpret(halves, y), even)
		})
	}
	return parts
}

func (s *splitter) splitMaskedAccess(v *ir.Value) {
	maskIndex, dataIndex := maskedOperands(v)
	address, t := v.Arg(0), v.Arg(dataIndex).Type
	lanes := s.partLanes(t)
	var addresses []*ir.Value
	if address.Type.IsVector() {
		lanes = min(lanes, s.partLanes(address.Type))
		addresses = s.chunks(address, lanes)
	}
	masks := s.predicates(v.Arg(maskIndex), t.ElemBits(), lanes)
	results := s.chunks(v.Arg(dataIndex), lanes)
	for i, data := range results {
		var args [3]*ir.Value
		var offset int64
		if addresses != nil {
			args[0] = addresses[i]
		} else {
			offset = int64(i) * data.Type.Size()
			args[0] = s.binary(ir.OpPtrAdd, address, s.Const(ir.I64, offset))
		}
		args[maskIndex], args[dataIndex] = masks[i], data
		result := data.Type
		if v.Type == ir.Void {
			result = ir.Void
		}
		results[i] = accessLike(s.repeat(v, result, args[:]...), v, offset)
	}
	if v.Type == ir.Void {
		v.Remove()
		return
	}
	s.join(v, s.regroup(results, s.partLanes(t), countParts(t, s.partLanes(t))))
}

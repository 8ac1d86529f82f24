package legalize

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// rewriteVectorAccess leaves only plain loads and stores of vectors that fill
// their parts, so that no access touches a byte outside its value. It reports
// whether v, which moves a value of type t, was of another kind.
func (l *legalizer) rewriteVectorAccess(v *ir.Value, t ir.Type) bool {
	if t.ElemBits()%8 != 0 || v.Order != ir.NotAtomic {
		if v.Op == ir.OpAtomicRMW && v.SubOp() != ir.OpInvalid {
			l.refuse(v)
		} else {
			l.accessAsInteger(v, t)
		}
		return true
	}
	lanes := t.Lanes()
	if lanes%l.partLanes(t) == 0 {
		return false
	}
	head := ceilPowerOfTwo(lanes) / 2
	tail, offset := lanes-head, int64(head)*t.Elem().Size()
	if v.Op == ir.OpStore {
		l.storePiece(v, l.subvector(v.Arg(1), 0, head), 0)
		l.storePiece(v, l.subvector(v.Arg(1), head, tail), offset)
		v.Remove()
		return true
	}
	whole := l.subvector(l.loadPiece(v, t.Vector(head), 0), 0, lanes)
	if tail == 1 {
		v.ReplaceWith(l.Insert(whole, l.loadPiece(v, t.Elem(), offset), head))
		return true
	}
	rest := l.subvector(l.loadPiece(v, t.Vector(tail), offset), 0, lanes)
	v.ReplaceWith(l.Shuffle(whole, rest, append(ir.LaneRange(0, head), ir.LaneRange(lanes, tail)...)))
	return true
}

// maskedOperands returns which arguments of a masked access, gather or scatter
// are its mask and its data: what is stored, or the value of the other lanes.
func maskedOperands(v *ir.Value) (mask, data int) {
	if v.Type == ir.Void {
		return 2, 1
	}
	return 1, 2
}

// rewriteMaskedAccess reports whether a masked access to data of type t had to be rewritten.
func (l *legalizer) rewriteMaskedAccess(v *ir.Value, t ir.Type) bool {
	maskIndex, dataIndex := maskedOperands(v)
	mask, isIndexed := v.Arg(maskIndex), v.Arg(0).Type.IsVector()
	switch {
	case !isIndexed && mask.IsIntConst(-1) && v.Op == ir.OpMaskedLoad:
		v.ReplaceWith(l.loadPiece(v, t, 0))
	case !isIndexed && mask.IsIntConst(-1):
		l.storePiece(v, v.Arg(dataIndex), 0)
		v.Remove()
	case !isIndexed && t.ElemBits()%8 != 0:
		l.refuse(v)
	case l.isScalarized(t) || l.target.Action(v.Op, v.Type, t) != target.Legal ||
		v.Op == ir.OpGather && mask.IsConstant() && l.target.Cost(v.Op, t, t) > t.Lanes()*l.target.Cost(ir.OpInsert, t, t):
		l.accessLanes(v, mask, v.Arg(dataIndex))
	case t.Lanes()%l.partLanes(t) != 0:
		l.padMaskedAccess(v, t)
	default:
		return false
	}
	return true
}

// padMaskedAccess lengthens an access to whole parts with lanes that are off.
func (l *legalizer) padMaskedAccess(v *ir.Value, t ir.Type) {
	lanes, part := t.Lanes(), l.partLanes(t)
	padded := ir.LaneRange(0, (lanes+part-1)/part*part)
	if len(padded) > ir.MaxLanes {
		l.refuse(v)
		return
	}
	for i := lanes; i < len(padded); i++ {
		padded[i] = int32(lanes)
	}
	args := each(v.CopyArgs(), func(x *ir.Value) *ir.Value {
		switch {
		case isMask(x.Type):
			return l.Shuffle(x, l.Const(x.Type, 0), padded)
		case x.Type.IsVector():
			return l.subvector(x, 0, len(padded))
		}
		return x
	})
	if v.Type == ir.Void {
		accessLike(l.repeat(v, ir.Void, args...), v, 0)
		v.Remove()
		return
	}
	v.ReplaceWith(l.subvector(accessLike(l.repeat(v, t.Vector(len(padded)), args...), v, 0), 0, lanes))
}

// accessLanes does a masked access one lane at a time. It needs no branches:
// the lanes that are off go to the stack instead.
func (l *legalizer) accessLanes(v, mask, data *ir.Value) {
	t := data.Type
	isOn := l.maskLanes(mask)
	loaded := make([]*ir.Value, t.Lanes())
	for i := range loaded {
		address, offset := v.Arg(0), int64(0)
		if address.Type.IsVector() {
			address = l.addressLane(address, i, addressDepth)
		} else {
			offset = int64(i) * t.Elem().Size()
			address = l.binary(ir.OpPtrAdd, address, l.Const(ir.I64, offset))
		}
		if !isOn[i].IsIntConst(-1) {
			address = l.choose(isOn[i], address, l.scratch(t.Elem().Size()))
		}
		var access *ir.Value
		if v.Type == ir.Void {
			access = l.Emit(ir.OpStore, ir.Void, address, l.lane(data, i))
		} else {
			access = l.Emit(ir.OpLoad, t.Elem(), address)
		}
		access.SetAlign(v.Align() | offset | scratchAlign)
		loaded[i] = access
	}
	if v.Type == ir.Void {
		v.Remove()
		return
	}
	result := l.Emit(ir.OpVector, t, loaded...)
	if data.Op != ir.OpUndef {
		result = l.choose(mask, result, data)
	}
	v.ReplaceWith(result)
}

// maskLanes returns each lane of a mask as an i1.
func (l *legalizer) maskLanes(mask *ir.Value) []*ir.Value {
	lanes := make([]*ir.Value, mask.Type.Lanes())
	if mask.IsConstant() || !isMask(mask.Type) {
		for i := range lanes {
			lanes[i] = l.lane(mask, i)
		}
		return lanes
	}
	set := l.Reinterpret(ir.Int(len(lanes)), mask)
	for i := range lanes {
		lanes[i] = l.compareConst(ir.NE, l.and(set, l.powerOfTwo(set.Type, i)), 0)
	}
	return lanes
}

// addressDepth bounds how much of an address is computed anew for each lane.
const addressDepth = 5

// addressLane returns one lane of a vector of addresses. It repeats as scalars
// the steps that an addressing mode does for free.
func (l *legalizer) addressLane(x *ir.Value, i, depth int) *ir.Value {
	isUniform := func(x *ir.Value) bool { return x.IsConstant() || x.Op == ir.OpSplat }
	switch {
	case depth == 0:
	case x.Op == ir.OpLoad && x.IsSimple() && x.Type.ElemBits()%8 == 0:
		here := l.Builder
		l.Builder = ir.Before(x)
		index := l.loadPiece(x, x.Type.Elem(), int64(i)*x.Type.Elem().Size())
		l.Builder = here
		return index
	case x.Op == ir.OpSExt || x.Op == ir.OpZExt:
		return l.resize(x.Op, x.Type.Elem(), l.addressLane(x.Arg(0), i, depth-1))
	case x.Op == ir.OpPtrAdd && (isUniform(x.Arg(0)) || isUniform(x.Arg(1))),
		x.Op == ir.OpAnd && x.Arg(1).Op == ir.OpConst && x.Type.ElemBits() >= 32,
		(x.Op == ir.OpShl || x.Op == ir.OpMul) && x.Arg(1).Op == ir.OpConst && x.Type.Elem() == word:
		return l.binary(x.Op, l.addressLane(x.Arg(0), i, depth-1), l.addressLane(x.Arg(1), i, depth-1))
	}
	return l.lane(x, i)
}

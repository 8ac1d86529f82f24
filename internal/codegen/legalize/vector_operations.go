package legalize

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// This stage rewrites vector operations before their types are split, so that
// the recipes may use any length and the choice of masks sees all of them.

// maskArguments passes a mask as LLVM does: as integers that fill 128 bits.
type maskArguments struct{ *legalizer }

func (maskArguments) applies(t ir.Type) bool { return isMask(t) }

func (maskArguments) lower(p ir.Param) []ir.Param {
	return []ir.Param{{Type: p.Type.WithElem(ir.Int(max(8, 128/ceilPowerOfTwo(p.Type.Lanes()))))}}
}

func (c maskArguments) split(x *ir.Value, p ir.Param) []*ir.Value {
	return []*ir.Value{c.sext(c.lower(p)[0].Type, x)}
}

func (c maskArguments) join(v *ir.Value, parts []*ir.Value) { v.ReplaceWith(c.trunc(v.Type, parts[0])) }

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

func (l *legalizer) rewriteVectorOperations() {
	c := maskArguments{l}
	results := l.lowerOwnSignature(c)
	l.walk(func(v *ir.Value) bool {
		if isBoundary(v) {
			return v.Op != ir.OpIntrinsic && v.Op != ir.OpAsm && l.lowerBoundary(c, v, results)
		}
		return involvesVectors(v) && (l.rewriteIdiom(v) || l.rewriteVectorOperation(v))
	})
}

func involvesVectors(v *ir.Value) bool {
	return v.Type.IsVector() || v.Op == ir.OpExtract || characteristicType(v).IsVector()
}

// isScalarized reports whether t is a vector whose lanes are kept as scalars.
func (l *legalizer) isScalarized(t ir.Type) bool {
	_, part := l.target.TypeAction(t)
	return t.IsVector() && !part.IsVector()
}

// rewriteVectorOperation reports whether v had to be rewritten.
func (l *legalizer) rewriteVectorOperation(v *ir.Value) bool {
	t, arg := v.Type, characteristicType(v)
	switch v.Op {
	case ir.OpPhi, ir.OpShuffle, ir.OpVector, ir.OpSplat, ir.OpResult:
		return false
	case ir.OpFreeze, ir.OpReduce:
		return l.apply(target.Expand, v)
	case ir.OpExtract, ir.OpInsert:
		return l.rewriteLaneAccess(v)
	case ir.OpBitcast:
		return l.rewriteBitcast(v)
	case ir.OpLoad, ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		return l.rewriteVectorAccess(v, arg)
	case ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather, ir.OpScatter:
		return l.rewriteMaskedAccess(v, arg)
	}
	action := target.Call
	switch {
	case l.isScalarized(t) || l.isScalarized(arg):
	case v.Op == ir.OpSelect && !v.Arg(0).Type.IsVector():
		v.SetArg(0, l.Splat(v.Arg(0), t.Lanes()))
		return true
	case v.Op.IsDivision() && l.divideByConstant(v):
		return true
	default:
		action = l.target.Action(v.Op, t, arg)
	}
	if action == target.Call {
		v.ReplaceWith(l.scalarize(v))
		return true
	}
	return l.apply(action, v)
}

// scalarize does an operation one lane at a time.
func (l *legalizer) scalarize(v *ir.Value) *ir.Value {
	args := make([]*ir.Value, v.NumArgs())
	lanes := make([]*ir.Value, v.Type.Lanes())
	for lane := range lanes {
		for i, arg := range v.Args() {
			args[i] = l.lane(arg, lane)
		}
		lanes[lane] = l.repeat(v, v.Type.Elem(), args...)
	}
	return l.Emit(ir.OpVector, v.Type, lanes...)
}

// lane returns one lane of a vector, or a scalar itself.
func (l *legalizer) lane(x *ir.Value, i int) *ir.Value {
	switch {
	case !x.Type.IsVector():
		return x
	case x.IsConstant():
		return l.ConstLane(x, i)
	case x.Op == ir.OpSplat:
		return x.Arg(0)
	case x.Op == ir.OpVector:
		return x.Arg(i)
	}
	return l.Extract(x, i)
}

// subvector returns count lanes of x from first on, or one lane as a scalar.
// Lanes past the end of x are arbitrary.
func (l *legalizer) subvector(x *ir.Value, first, count int) *ir.Value {
	if count == 1 {
		return l.lane(x, first)
	}
	mask := ir.LaneRange(first, count)
	for i := x.Type.Lanes() - first; i < count; i++ {
		mask[i] = -1
	}
	return l.shuffle(x, l.Undef(x.Type), mask)
}

// rewriteLaneAccess rewrites an extract or insert whose lane is not a valid constant.
func (l *legalizer) rewriteLaneAccess(v *ir.Value) bool {
	x, index := v.Arg(0), v.Arg(v.NumArgs()-1)
	lanes, width := x.Type.Lanes(), x.Type.ElemBits()
	switch {
	case index.Op == ir.OpConst && index.Uint() < uint64(lanes):
		return false
	case index.Op == ir.OpConst || index.Op == ir.OpUndef:
		v.ReplaceWith(l.Undef(v.Type))
	case v.Op == ir.OpInsert:
		if l.isScalarized(x.Type) || bits.Len(uint(lanes)) > width {
			width = 32
		}
		numbers := make([]int64, lanes)
		for i := range numbers {
			numbers[i] = int64(i)
		}
		t := ir.Int(width)
		isChosen := l.Compare(ir.EQ, l.Splat(l.trunc(t, index), lanes), l.ConstLanes(t.Vector(lanes), numbers))
		v.ReplaceWith(l.Select(isChosen, l.Splat(v.Arg(1), lanes), x))
	case width%8 != 0:
		bytes := ir.Int(8 * int(v.Type.Size()))
		v.ReplaceWith(l.trunc(v.Type, l.Emit(ir.OpExtract, bytes, l.sext(x.Type.WithElem(bytes), x), index)))
	default:
		// A lane out of range gives poison, but must not fault.
		room, size := int64(ceilPowerOfTwo(lanes)), v.Type.Size()
		slot := l.scratch(room * size)
		l.Store(slot, x, scratchAlign)
		offset := l.binaryConst(ir.OpMul, l.binaryConst(ir.OpAnd, index, room-1), size)
		v.ReplaceWith(l.Load(v.Type, l.Binary(ir.OpPtrAdd, slot, offset), scratchAlign|size))
	}
	return true
}

// rewriteBitcast leaves only bitcasts that splitting can do part by part: among
// ordinary vectors, among legal types, and between a mask and an integer.
func (l *legalizer) rewriteBitcast(v *ir.Value) bool {
	x, t := v.Arg(0), v.Type
	isOrdinary := func(t ir.Type) bool { return t.IsVector() && !isMask(t) && !l.isScalarized(t) }
	vector, other := x.Type, t
	if !vector.IsVector() {
		vector, other = other, vector
	}
	switch {
	case t == x.Type:
		v.ReplaceWith(x)
	case isOrdinary(vector) && (isOrdinary(other) || l.isLegal(vector) && l.isLegal(other) && !other.IsVector()):
		return false
	case other.IsVector() || other.IsFloat():
		l.bitcastThrough(v, l.intType(t.Bits()))
	case isMask(vector):
		return false
	case isOrdinary(vector) && vector.ElemBits() < wordBits && t.Bits()%wordBits == 0:
		l.bitcastThrough(v, word.Vector(t.Bits()/wordBits))
	case t.IsVector():
		lanes := make([]*ir.Value, t.Lanes())
		for i := range lanes {
			lanes[i] = l.Reinterpret(t.Elem(), l.trunc(t.Elem().AsInt(), l.lshr(x, i*t.ElemBits())))
		}
		v.ReplaceWith(l.Emit(ir.OpVector, t, lanes...))
	default:
		whole := l.Const(t, 0)
		for i := range vector.Lanes() {
			whole = l.or(whole, l.shl(l.zext(t, l.Reinterpret(vector.Elem().AsInt(), l.lane(x, i))), i*vector.ElemBits()))
		}
		v.ReplaceWith(whole)
	}
	return true
}

func (l *legalizer) bitcastThrough(v *ir.Value, middle ir.Type) {
	v.ReplaceWith(l.Reinterpret(v.Type, l.Reinterpret(middle, v.Arg(0))))
}

// swapLaneBytes reverses the bytes within each lane.
func (l *legalizer) swapLaneBytes(x *ir.Value) *ir.Value {
	size := int(x.Type.Size())
	if size > ir.MaxLanes {
		return nil
	}
	mask := ir.LaneRange(0, size)
	for i := range mask {
		mask[i] ^= int32(x.Type.Elem().Size() - 1)
	}
	bytes := l.Reinterpret(ir.I8.Vector(size), x)
	return l.Reinterpret(x.Type, l.Shuffle(bytes, l.Undef(bytes.Type), mask))
}

// expandReduce folds a vector in halves.
func (l *legalizer) expandReduce(v *ir.Value) *ir.Value {
	op, x := v.SubOp(), v.Arg(0)
	if isMask(x.Type) {
		return l.reduceMask(bitLogic(op), x)
	}
	var leftovers []*ir.Value
	for x.Type.Lanes() > 1 {
		lanes := x.Type.Lanes()
		if lanes%2 != 0 {
			leftovers = append(leftovers, l.lane(x, lanes-1))
		}
		if lanes == 2 && x.Type.IsInt() && l.isLegal(x.Type) && l.target.Cost(op, x.Type, x.Type) == 1 {
			// Only one lane then has to cross to the integer registers.
			x = l.lane(l.Binary(op, x, l.subvector(x, 1, 2)), 0)
			break
		}
		x = l.Binary(op, l.subvector(x, 0, lanes/2), l.subvector(x, lanes/2, lanes/2))
	}
	x = l.lane(x, 0)
	for _, leftover := range leftovers {
		x = l.Binary(op, x, leftover)
	}
	return x
}

func (l *legalizer) reduceMask(logic ir.Op, mask *ir.Value) *ir.Value {
	set := l.Reinterpret(ir.Int(mask.Type.Lanes()), mask)
	switch logic {
	case ir.OpAnd:
		return l.compareConst(ir.EQ, set, -1)
	case ir.OpOr:
		return l.compareConst(ir.NE, set, 0)
	}
	return l.trunc(ir.I1, l.Unary(ir.OpPopcount, set))
}

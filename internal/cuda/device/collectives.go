package device

import "github.com/whet-compiler/whet/internal/ir"

// This file builds the rest of PTX's collective instructions from the operations.

// BarrierOr is a barrier that gives whether any thread passed true.
func BarrierOr(b ir.Builder, predicate *ir.Value) *ir.Value {
	return b.Compare(ir.NE, Emit(b, BarrierCount, predicate), b.Const(ir.I32, 0))
}

// BarrierAnd is a barrier that gives whether every thread passed true.
func BarrierAnd(b ir.Builder, predicate *ir.Value) *ir.Value {
	return b.Not(BarrierOr(b, b.Not(predicate)))
}

// Any gives whether any member passed true.
func Any(b ir.Builder, members, predicate *ir.Value) *ir.Value {
	return b.Compare(ir.NE, Emit(b, Ballot, members, predicate), b.Const(ir.I32, 0))
}

// All gives whether every member passed true.
func All(b ir.Builder, members, predicate *ir.Value) *ir.Value {
	return b.Not(Any(b, members, b.Not(predicate)))
}

// Unanimous gives whether all members passed the same.
func Unanimous(b ir.Builder, members, predicate *ir.Value) *ir.Value {
	return b.Binary(ir.OpOr, All(b, members, predicate), b.Not(Any(b, members, predicate)))
}

// ShuffleMode says how a shuffle finds its source lane.
type ShuffleMode uint8

// The modes of PTX's shfl.
const (
	ShuffleIndex ShuffleMode = iota
	ShuffleUp
	ShuffleDown
	ShuffleButterfly
)

// Shuffle is PTX's shfl.sync on an i32 or f32. Bits 0 to 4 of control limit the
// source lane, and bits 8 to 12 mask the lane bits that pick a segment.
func Shuffle(b ir.Builder, mode ShuffleMode, members, value, operand, control *ir.Value) (result, inRange *ir.Value) {
	lane := Emit(b, Lane)
	operand = b.BinaryConst(ir.OpAnd, operand, WarpSize-1)
	segment := b.BinaryConst(ir.OpAnd, b.BinaryConst(ir.OpLShr, control, 8), WarpSize-1)
	within := b.BinaryConst(ir.OpXor, segment, WarpSize-1)
	first := b.Binary(ir.OpAnd, lane, segment)
	limit := b.Binary(ir.OpOr, first, b.Binary(ir.OpAnd, control, within))
	var source *ir.Value
	cond := ir.SLE
	switch mode {
	case ShuffleIndex:
		source = b.Binary(ir.OpOr, first, b.Binary(ir.OpAnd, operand, within))
	case ShuffleUp:
		source, cond = b.Binary(ir.OpSub, lane, operand), ir.SGE
	case ShuffleDown:
		source = b.Binary(ir.OpAdd, lane, operand)
	case ShuffleButterfly:
		source = b.Binary(ir.OpXor, lane, operand)
	}
	inRange = b.Compare(cond, source, limit)
	bits := Emit(b, Exchange, members, b.Reinterpret(ir.I32, value), b.Select(inRange, source, lane))
	return b.Reinterpret(value.Type, bits), inRange
}

// MatchAny gives the members whose i32 or i64 equals the caller's.
func MatchAny(b ir.Builder, members, value *ir.Value) *ir.Value {
	same := members
	for bit := range value.Type.Bits() {
		isSet := b.Emit(ir.OpTrunc, ir.I1, b.BinaryConst(ir.OpLShr, value, int64(bit)))
		set := Emit(b, Ballot, members, isSet)
		same = b.Binary(ir.OpAnd, same, b.Select(isSet, set, b.Not(set)))
	}
	return b.Binary(ir.OpAnd, same, Emit(b, Ballot, members, b.Bool(true)))
}

// MatchAll gives the members if they all passed the same, and otherwise 0.
func MatchAll(b ir.Builder, members, value *ir.Value) (mask, same *ir.Value) {
	same = b.Compare(ir.EQ, MatchAny(b, members, value), Emit(b, Ballot, members, b.Bool(true)))
	return b.Select(same, members, b.Const(ir.I32, 0)), same
}

// Reduce combines the members' i32 values with a commutative operation.
func Reduce(b ir.Builder, op ir.Op, members, value *ir.Value) *ir.Value {
	own := b.Binary(ir.OpShl, b.Const(ir.I32, 1), Emit(b, Lane))
	others := b.Binary(ir.OpAnd, Emit(b, Ballot, members, b.Bool(true)), b.Not(own))
	total := value
	for lane := range int64(WarpSize) {
		takesPart := b.Emit(ir.OpTrunc, ir.I1, b.BinaryConst(ir.OpLShr, others, lane))
		total = b.Select(takesPart, b.Binary(op, total, Emit(b, Exchange, members, value, b.Const(ir.I32, lane))), total)
	}
	return total
}

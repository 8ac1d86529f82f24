package memory

// These functions do in registers what overlapping accesses do in little-endian memory.

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// wordSize is the most bytes that are taken apart with shifts at no great cost.
const wordSize = 8

// isPlainBits reports whether t is whole bytes that may be given another type cheaply.
func isPlainBits(t ir.Type) bool {
	if t.IsFloat() {
		return t.Elem() == ir.F32 || t.Elem() == ir.F64
	}
	return t.ElemBits()%8 == 0 && t.ElemBits() <= 128
}

// canExtract reports whether extractBits and insertBits can reach a value of
// type t at an offset within one of type container.
func canExtract(container ir.Type, offset int64, t ir.Type) bool {
	switch {
	case container == t:
		return offset == 0
	case !isPlainBits(container) || !isPlainBits(t) || offset < 0 || offset+t.Size() > container.Size():
		return false
	}
	return container.Size() == t.Size() || container.Size() <= wordSize || !container.IsVector() || isLaneAligned(container, offset, t)
}

func isLaneAligned(container ir.Type, offset int64, t ir.Type) bool {
	lane := t.Elem().Size()
	return container.IsVector() && offset%lane == 0 && container.Size()%lane == 0 && lane&(lane-1) == 0
}

// asLanes returns a vector with lanes as wide as t's, and which of them lies at the offset.
func asLanes(b ir.Builder, vector *ir.Value, offset int64, t ir.Type) (*ir.Value, int) {
	lane := t.Elem()
	if lane.ElemBits() != vector.Type.ElemBits() {
		if lane.IsPtr() {
			lane = lane.AsInt()
		}
		vector = b.Reinterpret(lane.Vector(vector.Type.Bits()/lane.Bits()), vector)
	}
	return vector, int(offset / lane.Size())
}

// extractBits returns what a load of type t would find at an offset in a stored value.
func extractBits(b ir.Builder, value *ir.Value, offset int64, t ir.Type) *ir.Value {
	switch {
	case value.Type == t:
		return value
	case value.Op == ir.OpUndef:
		return b.Undef(t)
	case value.IsNumber():
		return b.ConstData(t, value.Bytes()[offset:offset+t.Size()])
	case value.Type.Size() == t.Size():
		return b.Reinterpret(t, value)
	case isLaneAligned(value.Type, offset, t):
		vector, lane := asLanes(b, value, offset, t)
		if t.IsVector() {
			return b.Reinterpret(t, b.Shuffle(vector, b.Undef(vector.Type), ir.LaneRange(lane, t.Lanes())))
		}
		return b.Reinterpret(t, b.Extract(vector, lane))
	}
	value = b.Reinterpret(ir.Int(value.Type.Bits()), value)
	if offset > 0 {
		value = b.BinaryConst(ir.OpLShr, value, 8*offset)
	}
	return b.Reinterpret(t, b.Emit(ir.OpTrunc, ir.Int(t.Bits()), value))
}

// insertBits returns a value as it would be after a narrower piece was stored at an offset in it.
func insertBits(b ir.Builder, value *ir.Value, offset int64, piece *ir.Value) *ir.Value {
	if isLaneAligned(value.Type, offset, piece.Type) {
		vector, lane := asLanes(b, value, offset, piece.Type)
		piece = b.Reinterpret(piece.Type.WithElem(vector.Type.Elem()), piece)
		return b.Reinterpret(value.Type, insertLanes(b, vector, lane, piece))
	}
	wide := ir.Int(value.Type.Bits())
	keep := []byte(strings.Repeat("\xff", int(wide.Size())))
	clear(keep[offset : offset+piece.Type.Size()])
	kept := b.Binary(ir.OpAnd, b.Reinterpret(wide, value), b.ConstData(wide, string(keep)))
	return b.Reinterpret(value.Type, b.Binary(ir.OpOr, kept, placeBits(b, wide, offset, piece)))
}

func insertLanes(b ir.Builder, vector *ir.Value, first int, piece *ir.Value) *ir.Value {
	if !piece.Type.IsVector() {
		return b.Insert(vector, piece, first)
	}
	lanes := vector.Type.Lanes()
	widen, blend := ir.LaneRange(-first, lanes), ir.LaneRange(0, lanes)
	for i := range lanes {
		if i < first || i >= first+piece.Type.Lanes() {
			widen[i] = -1
		} else {
			blend[i] += int32(lanes)
		}
	}
	return b.Shuffle(vector, b.Shuffle(piece, b.Undef(piece.Type), widen), blend)
}

// placeBits returns an integer that holds the piece at an offset, and is zero elsewhere.
func placeBits(b ir.Builder, wide ir.Type, offset int64, piece *ir.Value) *ir.Value {
	piece = b.Emit(ir.OpZExt, wide, b.Reinterpret(ir.Int(piece.Type.Bits()), piece))
	if offset > 0 {
		piece = b.BinaryConst(ir.OpShl, piece, 8*offset)
	}
	return piece
}

// joinBits returns the value of type t that consists of several pieces, lowest first.
func joinBits(b ir.Builder, t ir.Type, pieces []*ir.Value) *ir.Value {
	areLanes := t.IsVector()
	for _, piece := range pieces {
		areLanes = areLanes && piece.Type.Size() == t.Elem().Size()
	}
	if areLanes {
		for i, piece := range pieces {
			pieces[i] = b.Reinterpret(t.Elem(), piece)
		}
		return b.Emit(ir.OpVector, t, pieces...)
	}
	wide := ir.Int(t.Bits())
	joined, offset := placeBits(b, wide, 0, pieces[0]), pieces[0].Type.Size()
	for _, piece := range pieces[1:] {
		joined = b.Binary(ir.OpOr, joined, placeBits(b, wide, offset, piece)).WithFlags(ir.Disjoint)
		offset += piece.Type.Size()
	}
	return b.Reinterpret(t, joined)
}

// repeatedByte returns the constant of a type of whole bytes that a fill leaves.
func repeatedByte(f *ir.Func, t ir.Type, fill byte) *ir.Value {
	if fill == 0 {
		return f.Zero(t)
	}
	return f.ConstData(t, strings.Repeat(string([]byte{fill}), int(t.Size())))
}

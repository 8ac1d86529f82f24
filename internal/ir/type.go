// Package ir owns the intermediate representation, typed SSA with vectors,
// and its builder. docs/ir.md describes the language.
//
// Functions share nothing that changes, so different functions of a module may
// be rewritten on different goroutines.
package ir

import "strconv"

// Type is a scalar or a vector of scalars. There are no aggregates: front ends
// take them apart. Types compare with ==.
type Type uint32

const (
	kindInt = iota + 1
	kindFloat
	kindPtr
	kindTuple

	bitsShift  = 3
	lanesShift = 19
)

// The widest integer and the longest vector.
const (
	MaxIntBits = 1<<(lanesShift-bitsShift) - 1
	MaxLanes   = 1<<(32-lanesShift) - 1
)

// The common types.
const (
	Void Type = 0
	I1   Type = kindInt | 1<<bitsShift
	I8   Type = kindInt | 8<<bitsShift
	I16  Type = kindInt | 16<<bitsShift
	I32  Type = kindInt | 32<<bitsShift
	I64  Type = kindInt | 64<<bitsShift
	I128 Type = kindInt | 128<<bitsShift
	F16  Type = kindFloat | 16<<bitsShift
	F32  Type = kindFloat | 32<<bitsShift
	F64  Type = kindFloat | 64<<bitsShift
	F80  Type = kindFloat | 80<<bitsShift
	F128 Type = kindFloat | 128<<bitsShift
	Ptr  Type = kindPtr | 64<<bitsShift
	// Tuple is the type of a call whose results are read by OpResult.
	Tuple Type = kindTuple
)

// Int returns the integer type of a width from 1 to MaxIntBits.
func Int(bits int) Type { return kindInt | Type(bits)<<bitsShift }

// Vector returns a vector of t's element type; 0 lanes give the scalar.
func (t Type) Vector(lanes int) Type { return t.Elem() | Type(lanes)<<lanesShift }

// Elem returns a vector's element type, or a scalar itself.
func (t Type) Elem() Type { return t & (1<<lanesShift - 1) }

// WithElem returns a type of t's shape with another element type.
func (t Type) WithElem(elem Type) Type { return elem.Vector(t.Lanes()) }

// Lanes returns a vector's length, and 0 for a scalar.
func (t Type) Lanes() int { return int(t >> lanesShift) }

// IsVector reports whether t is a vector.
func (t Type) IsVector() bool { return t.Lanes() != 0 }

// IsInt reports whether t is an integer or a vector of them.
func (t Type) IsInt() bool { return t.kind() == kindInt }

// IsFloat reports whether t is a floating-point type or a vector of them.
func (t Type) IsFloat() bool { return t.kind() == kindFloat }

// IsPtr reports whether t is a pointer or a vector of them.
func (t Type) IsPtr() bool { return t.kind() == kindPtr }

func (t Type) kind() Type { return t & (1<<bitsShift - 1) }

// ElemBits returns the width of a scalar, or of one lane.
func (t Type) ElemBits() int { return int(t.Elem() >> bitsShift) }

// Bits returns the width of the whole value.
func (t Type) Bits() int { return t.ElemBits() * max(1, t.Lanes()) }

// Size returns how many bytes a load or store of t touches. Lanes are packed.
func (t Type) Size() int64 { return int64(t.Bits()+7) / 8 }

// AsInt returns the integer type with t's shape and widths.
func (t Type) AsInt() Type { return t.WithElem(Int(t.ElemBits())) }

func (t Type) String() string {
	if t.IsVector() {
		return t.Elem().String() + "x" + strconv.Itoa(t.Lanes())
	}
	switch t.kind() {
	case kindInt:
		return "i" + strconv.Itoa(t.Bits())
	case kindFloat:
		return "f" + strconv.Itoa(t.Bits())
	case kindPtr:
		return "ptr"
	case kindTuple:
		return "tuple"
	}
	return "void"
}

// SignExtend returns the low bits of x as a signed number.
func SignExtend(x int64, bits int) int64 {
	if bits >= 64 {
		return x
	}
	return x << (64 - bits) >> (64 - bits)
}

// ZeroExtend returns the low bits of x as an unsigned number.
func ZeroExtend(x int64, bits int) uint64 {
	if bits >= 64 {
		return uint64(x)
	}
	return uint64(x) & (1<<bits - 1)
}

// AlignUp rounds n up to a multiple of align, a power of two.
func AlignUp(n, align int64) int64 { return (n + align - 1) &^ (align - 1) }

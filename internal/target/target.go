// Package target owns the questions that passes and the legalizer may ask of
// a machine: which types and operations it has, and what they cost.
package target

import "github.com/whet-compiler/whet/internal/ir"

// Action is what must happen to a type or an operation before a target takes it.
type Action uint8

// The actions.
const (
	// Legal needs nothing.
	Legal Action = iota
	// Promote computes in a wider type.
	Promote
	// Expand uses several narrower values, or simpler operations.
	Expand
	// Call uses a library function or, on vectors, one scalar operation a lane.
	Call
)

// Address is the form base + index*Scale + Offset; Scale is 0 without an index.
type Address struct {
	Scale, Offset int64
}

// Target describes a machine. Its methods may be called in parallel.
type Target interface {
	// TypeAction says what to do with values of type t, and the type to do it
	// with: the wider integer, the integer that holds one part, or the vector
	// (or scalar) that holds some lanes. Promote on a vector of i1 says that
	// the target keeps masks in integer lanes as wide as the data.
	TypeAction(t ir.Type) (Action, ir.Type)
	// Action says what to do with an operation on legal types. Its result has
	// type t and the argument that characterizes it has type arg: the source of
	// a conversion, what is compared, reduced or stored, the element type for a
	// vector shifted by the same amount in every lane, and otherwise t.
	Action(op ir.Op, t, arg ir.Type) Action
	// Cost estimates the throughput cost of an operation on any types, as for
	// Action and after legalizing, in units of one integer addition.
	Cost(op ir.Op, t, arg ir.Type) int
	// Model returns the predictor of cycles, which is nil if the target is
	// interpreted. The first call reads it, so a pass asks only once it has found work.
	Model() Model
	// LegalAddress reports whether a load or store takes such an address at no cost.
	LegalAddress(a Address) bool
	// Registers returns how many registers can hold values of type t.
	Registers(t ir.Type) int
	// ReturnsInRegisters reports whether a function can give such results, of
	// any types, without going through memory.
	ReturnsInRegisters(results []ir.Param) bool
	// VectorBits returns the vector width that loops should use, or 0 if there are no vectors.
	VectorBits() int
	// IsInterpreted reports whether the cost of a program is the number of
	// instructions that it executes, constants, copies and jumps included, and
	// whether it is an error to load what has not been stored.
	IsInterpreted() bool
}

// The names of the intrinsics that the legalizer and the vectorizer leave for a target to select.
const (
	// AddWords and SubtractWords take the words of two integers, each lowest
	// first, and give as many words as one of them has.
	AddWords      = "add.words"
	SubtractWords = "subtract.words"
	// SignedLessWords and UnsignedLessWords take the same, and give an i1.
	SignedLessWords   = "signed.less.words"
	UnsignedLessWords = "unsigned.less.words"
	// SignedProduct and UnsignedProduct give both words of a product, low first.
	SignedProduct   = "signed.product"
	UnsignedProduct = "unsigned.product"
	// CmpXchgPair is OpCmpXchg on two words. It takes the address, the expected
	// words and the new ones, low before high, and gives the old ones.
	CmpXchgPair = "cmpxchg.pair"
	// SumByteDistances takes two legal vectors of unsigned bytes, of 128 bits or more,
	// and gives in each i64 the sum of the distances between the bytes in its place.
	SumByteDistances = "sum.byte.distances"
	// SumProductPairs does the same with the products of signed i16, in each i32.
	SumProductPairs = "sum.product.pairs"
	// MaskToBits gives an i64 with one bit for each lane of a mask, and zeros above.
	MaskToBits = "mask.to.bits"
	// BitsToMask makes a mask of the low bits of an i64. Only a target with
	// legal vectors of i1 meets it.
	BitsToMask = "bits.to.mask"
)

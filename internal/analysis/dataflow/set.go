package dataflow

import (
	"iter"
	"math/bits"
	"slices"
)

// Set holds integers below a size that is fixed when it is made. Sets that are used together have the same size.
type Set []uint64

// NewSet returns an empty set.
func NewSet(size int) Set { return make(Set, (size+63)/64) }

// FullSet returns the set of all integers below size.
func FullSet(size int) Set {
	s := NewSet(size)
	for i := range s {
		s[i] = ^uint64(0) >> max(0, 64*(i+1)-size)
	}
	return s
}

// Has reports whether n is a member.
func (s Set) Has(n int) bool { return s[n/64]>>(n%64)&1 != 0 }

// Add makes n a member.
func (s Set) Add(n int) { s[n/64] |= 1 << (n % 64) }

// Remove makes n no member.
func (s Set) Remove(n int) { s[n/64] &^= 1 << (n % 64) }

// RemoveAll removes the members of another set.
func (s Set) RemoveAll(other Set) {
	for i, word := range other {
		s[i] &^= word
	}
}

// Next returns the least member that is at least n, or -1.
func (s Set) Next(n int) int {
	for ; n/64 < len(s); n += 64 - n%64 {
		if rest := s[n/64] >> (n % 64); rest != 0 {
			return n + bits.TrailingZeros64(rest)
		}
	}
	return -1
}

// All yields the members in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := s.Next(0); n >= 0 && yield(n); {
			n = s.Next(n + 1)
		}
	}
}

// Union returns a new set of what is in either.
func (s Set) Union(other Set) Set {
	result := slices.Clone(s)
	for i, word := range other {
		result[i] |= word
	}
	return result
}

// Intersection returns a new set of what is in both.
func (s Set) Intersection(other Set) Set {
	result := slices.Clone(s)
	for i, word := range other {
		result[i] &= word
	}
	return result
}

// SomePath returns a problem about what holds on at least one path, such as
// liveness. Nothing holds at its boundary. The caller adds the transfer function.
func SomePath(size int) Problem[Set] {
	return Problem[Set]{Boundary: NewSet(size), Initial: NewSet(size), Meet: Set.Union, Equal: slices.Equal[Set]}
}

// EveryPath is like SomePath, for what holds on all paths, such as availability.
func EveryPath(size int) Problem[Set] {
	return Problem[Set]{Boundary: NewSet(size), Initial: FullSet(size), Meet: Set.Intersection, Equal: slices.Equal[Set]}
}

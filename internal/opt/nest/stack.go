package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// These bound the bytes that one loop's variables take as arrays. Recursion multiplies a frame.
const maxExpandedBytes, maxRecursiveExpandedBytes = 20 << 10, 256

// stack is the space for a function's expanded variables. Its nests never run at once, so they share it.
type stack struct {
	limit int64
	// all holds the allocas so far, and free those that the nest in hand has not taken.
	all, free []*ir.Value
}

func newStack(isRecursive bool) *stack {
	if isRecursive {
		return &stack{limit: maxRecursiveExpandedBytes}
	}
	return &stack{limit: maxExpandedBytes}
}

func (s *stack) startNest() { s.free = slices.Clone(s.all) }

// take returns space that nothing else in the nest uses.
func (s *stack) take(b ir.Builder, bytes int64) *ir.Value {
	const lineAlign = 64
	if i := slices.IndexFunc(s.free, func(alloca *ir.Value) bool { return alloca.Aux == bytes }); i >= 0 {
		alloca := s.free[i]
		s.free = slices.Delete(s.free, i, i+1)
		return alloca
	}
	s.all = append(s.all, b.Alloca(bytes, lineAlign))
	return s.all[len(s.all)-1]
}

package ir

import "math/bits"

// Pool holds the memory that Func.Compact frees, for other functions to take.
// It belongs to one goroutine. The zero value is empty.
type Pool struct {
	values spareChunks[Value]
	uses   spareChunks[Use]
	blocks spareChunks[Block]

	// These serve Compact, by old ID.
	movedValues []*Value
	movedBlocks []*Block
}

// Borrow makes f take its memory from a pool, or from the heap again if that is nil.
func (f *Func) Borrow(pool *Pool) {
	f.values.spare, f.uses.spare, f.blocks.spare = nil, nil, nil
	if pool != nil {
		f.values.spare, f.uses.spare, f.blocks.spare = &pool.values, &pool.uses, &pool.blocks
	}
}

// Release gives the memory of f's blocks and instructions to a pool. Only its
// signature and attributes may be read afterwards.
func (f *Func) Release(pool *Pool) {
	pool.values.give(f.values.restart())
	pool.uses.give(f.uses.restart())
	pool.blocks.give(f.blocks.restart())
	f.Borrow(nil)
	f.Blocks, f.Params, f.floating = nil, nil, nil
}

// A chunk of class c has 1<<c - 1 nodes, which leaves room for the allocator's header.
const (
	smallestClass = 3
	largestClass  = 8
)

type spareChunks[T any] [largestClass + 1][][]T

// store cuts nodes from chunks, which keeps the allocator and collector idle.
type store[T any] struct {
	free   []T
	chunks [][]T
	spare  *spareChunks[T]
}

// cut takes n zeroed nodes. A new chunk has room for about as many as are expected.
func (s *store[T]) cut(n, expected int) []T {
	if len(s.free) < n {
		class := max(bits.Len(uint(n)), min(bits.Len(uint(expected))-1, largestClass), smallestClass)
		if class > largestClass {
			return make([]T, n)
		}
		s.free = s.spare.take(class)
		s.chunks = append(s.chunks, s.free)
	}
	nodes := s.free[:n:n]
	s.free = s.free[n:]
	return nodes
}

// restart gives up the chunks so far, and returns them.
func (s *store[T]) restart() [][]T {
	old := s.chunks
	s.free, s.chunks = nil, nil
	return old
}

func (s *spareChunks[T]) take(class int) []T {
	if s == nil || len(s[class]) == 0 {
		return make([]T, 1<<class-1)
	}
	last := len(s[class]) - 1
	chunk := s[class][last]
	s[class] = s[class][:last]
	clear(chunk)
	return chunk
}

func (s *spareChunks[T]) give(chunks [][]T) {
	for _, chunk := range chunks {
		class := bits.Len(uint(len(chunk)))
		s[class] = append(s[class], chunk)
	}
}

// Package analysis owns what passes ask about a function: graph order,
// dominators, loops, frequencies, dataflow, aliasing and induction variables.
//
// Results that depend only on the control-flow graph are cached on the
// function and recomputed when its shape has changed, so asking is always
// right. A result is a snapshot: it knows nothing of later edits, and must not
// be modified. In a pass it lasts until the pass returns.
package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Buffers hold results that are no longer needed, whose memory serves the next
// ones. They belong to one goroutine. The zero value is empty.
type Buffers struct {
	searches recycler[search]
	trees    recycler[DomTree]
	nests    recycler[LoopNest]

	// These are needed only while a result is computed.
	stack  []searchFrame
	placed []int32
	work   []*ir.Block
}

// Lend makes f's analyses use the buffers until TakeBack.
func (b *Buffers) Lend(f *ir.Func) { f.Cache = &cache{buffers: b} }

// Recycle ends the life of the results that edits have outdated.
func (b *Buffers) Recycle() {
	b.searches.recycle()
	b.trees.recycle()
	b.nests.recycle()
}

// TakeBack ends the life of all of f's results.
func (b *Buffers) TakeBack(f *ir.Func) {
	cacheOf(f).outdate()
	b.Recycle()
	f.Cache = nil
}

type recycler[T any] struct {
	// outdated ones may still be read, as snapshots.
	outdated, spare []*T
}

func (r *recycler[T]) take() *T {
	last := len(r.spare) - 1
	if last < 0 {
		return new(T)
	}
	result := r.spare[last]
	r.spare = r.spare[:last]
	return result
}

func (r *recycler[T]) outdate(result *T) {
	// The collector gets the rest, since Recycle may never be called.
	const mostKept = 4
	if result != nil && len(r.outdated) < mostKept {
		r.outdated = append(r.outdated, result)
	}
}

func (r *recycler[T]) recycle() {
	r.spare, r.outdated = append(r.spare, r.outdated...), r.outdated[:0]
}

type cache struct {
	buffers    *Buffers
	shape      uint32
	search     *search
	dominators *DomTree
	loops      *LoopNest
}

func cacheOf(f *ir.Func) *cache {
	c, _ := f.Cache.(*cache)
	if c == nil {
		c = &cache{buffers: new(Buffers)}
		f.Cache = c
	}
	if c.shape != f.Shape() {
		c.outdate()
		c.shape = f.Shape()
	}
	return c
}

func (c *cache) outdate() {
	c.buffers.searches.outdate(c.search)
	c.buffers.trees.outdate(c.dominators)
	c.buffers.nests.outdate(c.loops)
	c.search, c.dominators, c.loops = nil, nil, nil
}

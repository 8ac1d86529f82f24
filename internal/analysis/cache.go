// Package analysis owns what passes ask about a function: graph order,
// dominators, loops, frequencies, dataflow, aliasing and induction variables.
//
// Results that depend only on the control-flow graph are cached on the
// function and recomputed when its shape has changed, so asking is always
// right. A result is a snapshot: it knows nothing of later edits, and must not
// be modified.
package analysis

import "github.com/whet-compiler/whet/internal/ir"

type cache struct {
	shape      uint32
	order      []*ir.Block
	dominators *DomTree
	loops      *LoopNest
}

func cacheOf(f *ir.Func) *cache {
	c, _ := f.Cache.(*cache)
	if c == nil {
		c = &cache{}
		f.Cache = c
	}
	if c.shape != f.Shape() {
		*c = cache{shape: f.Shape()}
	}
	return c
}

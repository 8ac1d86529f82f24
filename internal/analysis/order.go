package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/reuse"
)

// search is a depth-first search of a function's graph.
type search struct {
	reversePostorder []*ir.Block
	// number gives each block's index in nodes, which are in preorder from 1. Zero is none.
	number []int32
	nodes  []searchNode
}

// searchNode is a block in the search's tree. Its idom and ancestor start as its parent there.
type searchNode struct {
	block                       *ir.Block
	idom, semi, ancestor, label int32
}

type searchFrame struct {
	left   []ir.Edge
	number int32
}

// ReversePostorder returns the reachable blocks, each before its successors
// but for back edges, and first successors early.
func ReversePostorder(f *ir.Func) []*ir.Block { return cacheOf(f).searched(f).reversePostorder }

func (c *cache) searched(f *ir.Func) *search {
	if c.search == nil {
		c.search = c.buffers.searches.take()
		c.buffers.stack = c.search.run(f, c.buffers.stack[:0])
	}
	return c.search
}

func (s *search) run(f *ir.Func, stack []searchFrame) []searchFrame {
	order := slices.Grow(s.reversePostorder[:0], len(f.Blocks))
	number := reuse.Zeroed(s.number, f.NumBlocks())
	nodes := append(slices.Grow(s.nodes[:0], len(f.Blocks)+1), searchNode{}, searchNode{block: f.Entry(), semi: 1, label: 1})
	number[f.Entry().ID] = 1
	for stack = append(stack, searchFrame{f.Entry().Succs, 1}); len(stack) > 0; {
		top := &stack[len(stack)-1]
		last := len(top.left) - 1
		if last < 0 {
			order = append(order, nodes[top.number].block)
			stack = stack[:len(stack)-1]
			continue
		}
		next := top.left[last].Block
		if top.left = top.left[:last]; number[next.ID] == 0 {
			n := int32(len(nodes))
			number[next.ID] = n
			nodes = append(nodes, searchNode{block: next, idom: top.number, ancestor: top.number, semi: n, label: n})
			stack = append(stack, searchFrame{next.Succs, n})
		}
	}
	slices.Reverse(order)
	s.reversePostorder, s.number, s.nodes = order, number, nodes
	return stack
}

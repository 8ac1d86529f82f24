package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// ReversePostorder returns the reachable blocks, each before its successors
// but for back edges, and first successors early.
func ReversePostorder(f *ir.Func) []*ir.Block {
	c := cacheOf(f)
	if c.order == nil {
		c.order = postorder(f)
		slices.Reverse(c.order)
	}
	return c.order
}

func postorder(f *ir.Func) []*ir.Block {
	type frame struct {
		block *ir.Block
		left  int
	}
	order := make([]*ir.Block, 0, len(f.Blocks))
	seen := make([]bool, f.NumBlocks())
	seen[f.Entry().ID] = true
	stack := append(make([]frame, 0, 32), frame{f.Entry(), len(f.Entry().Succs)})
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order = append(order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if next := top.block.Succ(top.left); !seen[next.ID] {
			seen[next.ID] = true
			stack = append(stack, frame{next, len(next.Succs)})
		}
	}
	return order
}

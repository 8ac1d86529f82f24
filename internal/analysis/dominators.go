package analysis

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/reuse"
)

// DomTree is a function's dominator tree. Unreachable blocks are not in it.
type DomTree struct {
	nodes []domNode
	// Preorder lists the blocks so that each is followed by those it
	// dominates, with siblings in reverse postorder.
	Preorder []*ir.Block
}

type domNode struct {
	parent *ir.Block
	// The block's subtree is Preorder[index:index+size].
	index, size, depth int32
}

// Dominators returns f's dominator tree.
func Dominators(f *ir.Func) *DomTree {
	c := cacheOf(f)
	if c.dominators == nil {
		c.dominators = c.buffers.trees.take()
		c.dominators.compute(c.searched(f), c.buffers)
	}
	return c.dominators
}

func (t *DomTree) compute(s *search, buffers *Buffers) {
	order := s.reversePostorder
	t.nodes, t.Preorder = reuse.Zeroed(t.nodes, len(s.number)), reuse.Resized(t.Preorder, len(order))
	t.findParents(s.nodes, s.number)
	for i := len(order) - 1; i >= 0; i-- {
		node := &t.nodes[order[i].ID]
		node.size++
		if node.parent != nil {
			t.nodes[node.parent.ID].size += node.size
		}
	}
	placed := reuse.Zeroed(buffers.placed, len(t.nodes))
	buffers.placed = placed
	for _, b := range order {
		node := &t.nodes[b.ID]
		if p := node.parent; p != nil {
			node.index = t.nodes[p.ID].index + 1 + placed[p.ID]
			node.depth = t.nodes[p.ID].depth + 1
			placed[p.ID] += node.size
		}
		t.Preorder[node.index] = b
	}
}

// findParents is the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck.
// The simpler iterative algorithm is quadratic on a long chain of tests that
// all leave to one block.
func (t *DomTree) findParents(nodes []searchNode, number []int32) {
	path := make([]int32, 0, 64)
	for n := int32(len(nodes)) - 1; n > 1; n-- {
		for _, e := range nodes[n].block.Preds {
			pred := number[e.Block.ID]
			if pred > n {
				path = compress(nodes, pred, n, path[:0])
				pred = nodes[nodes[pred].label].semi
			}
			if pred != 0 {
				nodes[n].semi = min(nodes[n].semi, pred)
			}
		}
	}
	for n := 2; n < len(nodes); n++ {
		node := &nodes[n]
		for node.idom > node.semi {
			node.idom = nodes[node.idom].idom
		}
		t.nodes[node.block.ID].parent = nodes[node.idom].block
	}
}

// compress labels v with the node of least semidominator among its ancestors
// numbered above limit, and shortens that path.
func compress(nodes []searchNode, v, limit int32, path []int32) []int32 {
	for ; nodes[v].ancestor > limit; v = nodes[v].ancestor {
		path = append(path, v)
	}
	for i := len(path) - 1; i >= 0; i-- {
		node := &nodes[path[i]]
		above := &nodes[node.ancestor]
		if nodes[above.label].semi < nodes[node.label].semi {
			node.label = above.label
		}
		node.ancestor = above.ancestor
	}
	return path
}

// Contains reports whether b existed and was reachable when the tree was made.
func (t *DomTree) Contains(b *ir.Block) bool {
	return int(b.ID) < len(t.nodes) && t.nodes[b.ID].size > 0
}

// Parent returns b's immediate dominator, or nil for the entry.
func (t *DomTree) Parent(b *ir.Block) *ir.Block { return t.nodes[b.ID].parent }

// Depth returns the number of blocks that strictly dominate b.
func (t *DomTree) Depth(b *ir.Block) int { return int(t.nodes[b.ID].depth) }

// Index returns b's place in Preorder.
func (t *DomTree) Index(b *ir.Block) int { return int(t.nodes[b.ID].index) }

// Subtree returns b and the blocks that it dominates, in preorder.
func (t *DomTree) Subtree(b *ir.Block) []*ir.Block {
	node := &t.nodes[b.ID]
	return t.Preorder[node.index : node.index+node.size]
}

// Dominates reports whether every path from the entry to b passes a. A block dominates itself.
func (t *DomTree) Dominates(a, b *ir.Block) bool {
	above, below := &t.nodes[a.ID], &t.nodes[b.ID]
	return below.size > 0 && uint32(below.index-above.index) < uint32(above.size)
}

// Common returns the nearest block that dominates both a and b.
func (t *DomTree) Common(a, b *ir.Block) *ir.Block {
	for !t.Dominates(a, b) {
		a = t.Parent(a)
	}
	return a
}

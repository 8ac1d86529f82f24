package profile

import (
	"cmp"
	"slices"
)

// TreeNode is a function as it was called along one path.
type TreeNode struct {
	// Function is an index into Summary.Functions.
	Function int
	Depth    int
	Value    int64
}

// Tree returns the call tree in preorder, with the costliest callee first. It leaves out the
// cheapest nodes if there are more than limit; their cost stays in their callers.
func (p *Profile) Tree(limit int) []TreeNode {
	type node struct {
		TreeNode
		children []int
	}
	type edge struct{ parent, function int }
	_, ranks := p.hottestFirst(p.functionCosts())
	nodes, numbers := []node{{}}, map[edge]int{}
	for _, sample := range p.Samples {
		parent := 0
		for depth, frame := range sample.Stack {
			e := edge{parent, ranks[frame.Function]}
			if numbers[e] == 0 {
				numbers[e], nodes[parent].children = len(nodes), append(nodes[parent].children, len(nodes))
				nodes = append(nodes, node{TreeNode: TreeNode{Function: e.function, Depth: depth}})
			}
			parent = numbers[e]
			nodes[parent].Value += sample.Value
		}
	}
	var tooCheap int64
	if len(nodes) > limit+1 {
		values := make([]int64, len(nodes))
		for i := range nodes {
			values[i] = nodes[i].Value
		}
		slices.Sort(values)
		tooCheap = min(values[len(values)-1-limit], p.Total-1)
	}
	var tree []TreeNode
	for pending := []int{0}; len(pending) > 0; {
		number := pending[len(pending)-1]
		if number != 0 {
			tree = append(tree, nodes[number].TreeNode)
		}
		children := slices.DeleteFunc(nodes[number].children, func(child int) bool { return nodes[child].Value <= tooCheap })
		slices.SortFunc(children, func(a, b int) int {
			return cmp.Or(cmp.Compare(nodes[a].Value, nodes[b].Value), nodes[b].Function-nodes[a].Function)
		})
		pending = append(pending[:len(pending)-1], children...)
	}
	return tree
}

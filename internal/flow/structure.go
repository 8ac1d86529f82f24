package flow

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis/dataflow"
)

// Loop is a natural loop. All the back edges to one header make one loop.
type Loop struct {
	Header          int
	Blocks, Latches []int
	// Parent is the header of the loop around it, or -1. An outermost loop has Depth 1.
	Parent, Depth int
}

// Region is a set of blocks that reach each other without a back edge. It has no header, but several entries.
type Region struct {
	Blocks, Entries []int
}

func solveReachability(r *Result) {
	r.Facts = []Fact{{Text: "reachable", Name: "reachable"}}
	problem := dataflow.SomePath(1)
	problem.Boundary = dataflow.FullSet(1)
	problem.Transfer = func(_ int, reachable dataflow.Set) dataflow.Set { return reachable }
	solve(r, setLattice(problem, nil))
}

// blocksAsFacts makes each block's index the index of its fact.
func (r *Result) blocksAsFacts() {
	for _, block := range r.Function.Blocks {
		r.Facts = append(r.Facts, Fact{Text: block.Name, Name: block.Name})
	}
}

func (r *Result) dominatorProblem() dataflow.Problem[dataflow.Set] {
	problem := dataflow.EveryPath(len(r.Blocks))
	problem.Transfer = func(block int, dominators dataflow.Set) dataflow.Set {
		dominators = slices.Clone(dominators)
		dominators.Add(block)
		return dominators
	}
	return problem
}

// solveDominators gives an unreachable block only itself.
func solveDominators(r *Result) {
	r.blocksAsFacts()
	solve(r, setLattice(r.dominatorProblem(), nil))
	for i := range r.Blocks {
		if block := &r.Blocks[i]; !block.IsReachable {
			block.In, block.Out = []int{i}, []int{i}
			block.Points = slices.Repeat([][]int{{i}}, len(block.Points))
		}
	}
}

func (r *Result) dominators() []dataflow.Set {
	return dataflow.Solve(r.graph, r.dominatorProblem()).Out
}

// ImmediateDominators returns each block's parent in the dominator tree, or -1.
func (r *Result) ImmediateDominators() []int {
	dominators := r.dominators()
	parents := slices.Repeat([]int{none}, len(r.Blocks))
	order, reachable := r.graph.Order()
	for i, block := range order[:reachable] {
		// In reverse postorder a block follows its dominators, and the nearest comes last.
		for i--; i >= 0 && parents[block] == none; i-- {
			if dominators[block].Has(order[i]) {
				parents[block] = order[i]
			}
		}
	}
	return parents
}

// solveFrontiers works up the dominator tree (Cytron and others, 1991).
func solveFrontiers(r *Result) {
	r.blocksAsFacts()
	children := make([][]int, len(r.Blocks))
	for block, parent := range r.ImmediateDominators() {
		if parent != none {
			children[parent] = append(children[parent], block)
		}
	}
	l := setLattice(dataflow.SomePath(len(r.Blocks)), nil)
	l.graph = dataflow.NewGraph(0, children)
	l.Transfer = func(block int, frontier dataflow.Set) dataflow.Set {
		frontier = slices.Clone(frontier)
		for _, successor := range r.graph.Successors[block] {
			frontier.Add(successor)
		}
		for _, child := range children[block] {
			frontier.Remove(child)
		}
		return frontier
	}
	solve(r, l)
}

func solveLoops(r *Result) {
	r.blocksAsFacts()
	dominators := r.dominators()
	isBackEdge := func(from, to int) bool { return r.Blocks[from].IsReachable && dominators[from].Has(to) }
	l := setLattice(dataflow.SomePath(len(r.Blocks)), nil)
	l.Transfer = func(_ int, headers dataflow.Set) dataflow.Set { return headers }
	l.Edge = func(from, to int, headers dataflow.Set) dataflow.Set {
		headers = slices.Clone(headers)
		if headers.Remove(to); isBackEdge(from, to) {
			headers.Add(to)
		}
		return headers
	}
	solve(r, l)
	r.collectLoops(isBackEdge)
	r.collectIrreducible(isBackEdge)
}

// collectLoops lists outer loops before those within them.
func (r *Result) collectLoops(isBackEdge func(from, to int) bool) {
	bodies := make([][]int, len(r.Blocks))
	for i, block := range r.Blocks {
		for _, header := range block.In {
			bodies[header] = append(bodies[header], i)
		}
	}
	order, _ := r.graph.Order()
	for _, header := range order {
		if bodies[header] == nil {
			continue
		}
		around := r.Blocks[header].In
		loop := Loop{Header: header, Blocks: bodies[header], Parent: none, Depth: len(around)}
		for _, outer := range around {
			if len(r.Blocks[outer].In) == loop.Depth-1 {
				loop.Parent = outer
			}
		}
		for _, from := range r.Predecessors(header) {
			if isBackEdge(from, header) {
				loop.Latches = append(loop.Latches, from)
			}
		}
		r.Loops = append(r.Loops, loop)
	}
}

// collectIrreducible finds the cycles that remain without the back edges, by Kosaraju's algorithm.
func (r *Result) collectIrreducible(isBackEdge func(from, to int) bool) {
	regionOf := slices.Repeat([]int{none}, len(r.Blocks))
	order, reachable := r.graph.Order()
	for _, root := range order[:reachable] {
		if regionOf[root] != none {
			continue
		}
		regionOf[root] = root
		region := Region{Blocks: []int{root}}
		for i := 0; i < len(region.Blocks); i++ {
			block, isEntry := region.Blocks[i], false
			for _, from := range r.Predecessors(block) {
				if r.Blocks[from].IsReachable && regionOf[from] == none && !isBackEdge(from, block) {
					regionOf[from], region.Blocks = root, append(region.Blocks, from)
				}
				isEntry = isEntry || regionOf[from] != none && regionOf[from] != root
			}
			if isEntry {
				region.Entries = append(region.Entries, block)
			}
		}
		if len(region.Blocks) > 1 {
			slices.Sort(region.Blocks)
			slices.Sort(region.Entries)
			r.Irreducible = append(r.Irreducible, region)
		}
	}
}

// Package dataflow owns the one worklist solver for monotone dataflow problems
// (Kildall, 1973), over any graph and any kind of fact, and the sets of small
// integers that most problems use as facts.
package dataflow

import "slices"

// Graph has nodes numbered from 0.
type Graph struct {
	Entry                    int
	Successors, Predecessors [][]int
}

// NewGraph returns the graph with the given edges, which it keeps.
func NewGraph(entry int, successors [][]int) *Graph {
	predecessors := make([][]int, len(successors))
	for from, targets := range successors {
		for _, to := range targets {
			predecessors[to] = append(predecessors[to], from)
		}
	}
	return &Graph{entry, successors, predecessors}
}

// Order returns the nodes that the entry reaches in reverse postorder, first
// successors early, and then the others by number. It also counts the former.
func (g *Graph) Order() (order []int, reachable int) {
	type frame struct{ node, left int }
	seen := make([]bool, len(g.Successors))
	seen[g.Entry] = true
	for stack := []frame{{g.Entry, len(g.Successors[g.Entry])}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		if top.left--; top.left < 0 {
			order, stack = append(order, top.node), stack[:len(stack)-1]
		} else if next := g.Successors[top.node][top.left]; !seen[next] {
			seen[next] = true
			stack = append(stack, frame{next, len(g.Successors[next])})
		}
	}
	slices.Reverse(order)
	reachable = len(order)
	for node, isSeen := range seen {
		if !isSeen {
			order = append(order, node)
		}
	}
	return order, reachable
}

// Problem is a set of dataflow equations. The solver never changes a fact, so
// facts may share memory as long as these functions change none either.
type Problem[Fact any] struct {
	Backward bool
	// Boundary flows into the entry, or backward into each node without successors.
	Boundary Fact
	// Initial is the optimistic guess that every node starts with. It must be the identity of Meet.
	Initial Fact
	Meet    func(a, b Fact) Fact
	Equal   func(a, b Fact) bool
	// Transfer carries a fact through a node, in the problem's direction.
	Transfer func(node int, fact Fact) Fact
	// Edge, if set, carries a fact along an edge, as phis need. The edge is named in the graph's own direction.
	Edge func(from, to int, fact Fact) Fact
	// Observe, if set, is told of each step.
	Observe func(Step[Fact])
}

// Step is one visit to a node.
type Step[Fact any] struct {
	Node int
	// In and Out are the node's new facts, and Changed says whether the one that flows on is new.
	In, Out Fact
	Changed bool
	// Queued are the nodes that this step put on the worklist, and Worklist all that
	// are on it, in the order of their turns. Both are valid only during the call.
	Queued, Worklist []int
}

// Solution has the facts at the start and at the end of each node, whatever the direction.
type Solution[Fact any] struct {
	In, Out []Fact
}

// Schedule returns the first worklist. A forward problem is about paths from
// the entry, so it has the reachable nodes, in reverse postorder; the others keep
// the initial guess. A backward one has them in postorder, and then the others.
func Schedule(g *Graph, backward bool) []int {
	order, reachable := g.Order()
	if !backward {
		return order[:reachable]
	}
	slices.Reverse(order[:reachable])
	return order
}

// Solve finds the fixpoint nearest to the initial guess. It sweeps the schedule
// again and again, visiting only the nodes on the worklist, so that a bit-vector
// problem takes a few more sweeps than its loops are deep (Kam and Ullman, 1976).
func Solve[Fact any](g *Graph, p Problem[Fact]) Solution[Fact] {
	count := len(g.Successors)
	solution := Solution[Fact]{slices.Repeat([]Fact{p.Initial}, count), slices.Repeat([]Fact{p.Initial}, count)}
	incoming, outgoing, dependents := solution.In, solution.Out, g.Successors
	if p.Backward {
		incoming, outgoing, dependents = solution.Out, solution.In, g.Predecessors
	}
	work := newWorklist(Schedule(g, p.Backward), count)
	var queued []int
	for node, ok := work.take(); ok; node, ok = work.take() {
		incoming[node] = p.gather(g, node, outgoing, work)
		result := p.Transfer(node, incoming[node])
		changed := !p.Equal(result, outgoing[node])
		outgoing[node], queued = result, queued[:0]
		for _, dependent := range dependents[node] {
			if changed && work.add(dependent) {
				queued = append(queued, dependent)
			}
		}
		if p.Observe != nil {
			p.Observe(Step[Fact]{node, solution.In[node], solution.Out[node], changed, queued, work.nodes()})
		}
	}
	return solution
}

// gather meets all that flows into a node.
func (p *Problem[Fact]) gather(g *Graph, node int, outgoing []Fact, work *worklist) Fact {
	sources, isBoundary := g.Predecessors[node], node == g.Entry
	if p.Backward {
		sources, isBoundary = g.Successors[node], len(g.Successors[node]) == 0
	}
	met := p.Initial
	if isBoundary {
		met = p.Boundary
	}
	for i, source := range sources {
		fact := outgoing[source]
		switch {
		case p.Edge == nil || work.turnOf[source] < 0:
		case p.Backward:
			fact = p.Edge(node, source, fact)
		default:
			fact = p.Edge(source, node, fact)
		}
		if i == 0 && !isBoundary {
			met = fact
		} else {
			met = p.Meet(met, fact)
		}
	}
	return met
}

// worklist is a set of nodes that are taken in a fixed cyclic order.
type worklist struct {
	// turnOf is negative for a node that is not in the schedule.
	schedule, turnOf []int
	// pending is a set of turns, and next the turn from which to look for one.
	pending Set
	next    int
}

func newWorklist(schedule []int, nodes int) *worklist {
	w := &worklist{schedule: schedule, turnOf: slices.Repeat([]int{-1}, nodes), pending: FullSet(len(schedule))}
	for turn, node := range schedule {
		w.turnOf[node] = turn
	}
	return w
}

func (w *worklist) add(node int) bool {
	isNew := !w.pending.Has(w.turnOf[node])
	w.pending.Add(w.turnOf[node])
	return isNew
}

func (w *worklist) take() (int, bool) {
	turn := w.pending.Next(w.next)
	if turn < 0 {
		if turn = w.pending.Next(0); turn < 0 {
			return 0, false
		}
	}
	w.pending.Remove(turn)
	w.next = turn + 1
	return w.schedule[turn], true
}

func (w *worklist) nodes() []int {
	var thisSweep, nextSweep []int
	for turn := range w.pending.All() {
		if turn >= w.next {
			thisSweep = append(thisSweep, w.schedule[turn])
		} else {
			nextSweep = append(nextSweep, w.schedule[turn])
		}
	}
	return append(thisSweep, nextSweep...)
}

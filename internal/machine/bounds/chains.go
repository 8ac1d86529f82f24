package bounds

import (
	"cmp"
	"slices"
)

// Path is a sequence of dependent nodes: each edge leaves its From for the next edge's.
type Path []Edge

// Latency returns the cycles that it takes.
func (p Path) Latency() (cycles int) {
	for _, edge := range p {
		cycles += edge.Latency
	}
	return cycles
}

// Distance returns the iterations that it spans.
func (p Path) Distance() (iterations int) {
	for _, edge := range p {
		iterations += edge.Distance
	}
	return iterations
}

// PerIteration returns a chain's cycles per iteration.
func (p Path) PerIteration() float64 { return float64(p.Latency()) / float64(max(p.Distance(), 1)) }

// CriticalPath returns the longest path within one iteration.
func (g *Graph) CriticalPath() Path {
	starts, via := make([]int, len(g.Nodes)), make([]*Edge, len(g.Nodes))
	last, longest := -1, -1
	for i := range g.Nodes {
		for e := range g.Nodes[i].Inputs {
			if edge := &g.Nodes[i].Inputs[e]; edge.Distance == 0 && (via[i] == nil || starts[edge.From]+edge.Latency > starts[i]) {
				starts[i], via[i] = starts[edge.From]+edge.Latency, edge
			}
		}
		if end := starts[i] + g.Nodes[i].Latency; end >= longest {
			last, longest = i, end
		}
	}
	if last < 0 {
		return nil
	}
	path := Path{{From: last, Latency: g.Nodes[last].Latency}}
	for edge := via[last]; edge != nil; edge = via[edge.From] {
		path = append(path, *edge)
	}
	slices.Reverse(path)
	return path
}

// Chain is a recurrence: a set of nodes that all depend on one another, and its slowest cycle.
type Chain struct {
	Path
	Nodes []int
}

// Chains returns the loop's recurrences, the slowest first.
func (g *Graph) Chains() []Chain {
	components, owners := g.components()
	search := cycleSearch{Graph: g, owners: owners, gains: make([]int, len(g.Nodes)), via: make([]*Edge, len(g.Nodes)), walks: make([]int, len(g.Nodes))}
	var chains []Chain
	for _, nodes := range components {
		// Each cycle found is slower than the last (Dinkelbach's method), and there are only so many ratios.
		var slowest Path
		for slower := search.slowerThan(nodes, nil); slower != nil; slower = search.slowerThan(nodes, slowest) {
			slowest = slower
		}
		if slowest != nil {
			chains = append(chains, Chain{slowest, nodes})
		}
	}
	slices.SortFunc(chains, func(a, b Chain) int {
		return cmp.Or(cmp.Compare(b.PerIteration(), a.PerIteration()), a.Nodes[0]-b.Nodes[0])
	})
	return chains
}

type cycleSearch struct {
	*Graph
	owners, gains, walks []int
	via                  []*Edge
}

// slowerThan finds a cycle with more latency per iteration than a given one. With that
// rate charged for each iteration it has a positive weight, which Bellman-Ford finds.
func (s *cycleSearch) slowerThan(nodes []int, known Path) Path {
	latency, distance := known.Latency(), max(known.Distance(), 1)
	for _, node := range nodes {
		s.gains[node], s.via[node] = 0, nil
	}
	for changed := true; changed; {
		changed = false
		for _, node := range nodes {
			for e := range s.Nodes[node].Inputs {
				edge := &s.Nodes[node].Inputs[e]
				if gain := s.gains[edge.From] + edge.Latency*distance - edge.Distance*latency; s.owners[edge.From] == s.owners[node] && gain > s.gains[node] {
					s.gains[node], s.via[node], changed = gain, edge, true
				}
			}
		}
		if cycle := s.closedCycle(nodes); cycle != nil {
			return cycle
		}
	}
	return nil
}

// closedCycle returns a cycle among the best edges so far, starting at its first node, if there is one.
func (s *cycleSearch) closedCycle(nodes []int) Path {
	for _, node := range nodes {
		s.walks[node] = -1
	}
	for _, start := range nodes {
		node := start
		for ; s.walks[node] < 0 && s.via[node] != nil; node = s.via[node].From {
			s.walks[node] = start
		}
		if s.walks[node] != start {
			continue
		}
		cycle := Path{*s.via[node]}
		for cycle[len(cycle)-1].From != node {
			cycle = append(cycle, *s.via[cycle[len(cycle)-1].From])
		}
		slices.Reverse(cycle)
		first := slices.Index(cycle, slices.MinFunc(cycle, func(a, b Edge) int { return a.From - b.From }))
		return slices.Concat(cycle[first:], cycle[:first])
	}
	return nil
}

// components returns the strongly connected components, each in order, and the
// number of each node's. It is Tarjan's algorithm with a stack of its own.
func (g *Graph) components() (components [][]int, owners []int) {
	type visit struct{ node, next, height int }
	owners, lowest := make([]int, len(g.Nodes)), make([]int, len(g.Nodes))
	var visits []visit
	var open []int
	enter := func(node int) {
		open = append(open, node)
		lowest[node], visits = len(open), append(visits, visit{node: node, height: len(open)})
	}
	for root := range g.Nodes {
		if lowest[root] == 0 {
			enter(root)
		}
		for len(visits) > 0 {
			top := &visits[len(visits)-1]
			if inputs := g.Nodes[top.node].Inputs; top.next < len(inputs) {
				if from := inputs[top.next].From; lowest[from] == 0 {
					enter(from)
				} else if top.next++; owners[from] == 0 {
					lowest[top.node] = min(lowest[top.node], lowest[from])
				}
				continue
			}
			if visits = visits[:len(visits)-1]; lowest[top.node] == top.height {
				components = append(components, slices.Sorted(slices.Values(open[top.height-1:])))
				for _, node := range open[top.height-1:] {
					owners[node] = len(components)
				}
				open = open[:top.height-1]
			}
		}
	}
	return components, owners
}

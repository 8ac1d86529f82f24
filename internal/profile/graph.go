package profile

import (
	"cmp"
	"math"
	"slices"
)

// graph is who called whom, counted as Racket's profiler does. An invisible root, which
// follows the functions, calls the bottom of every stack and is called by its top.
type graph struct {
	root  int
	costs []Cost
	// The links of each function are in order of falling own.
	callers, callees [][]link
}

// link is an edge as one of its ends sees it. A function that is in a stack k times gives
// 1/k of the sample to each caller and callee, so the two ends may put a different cost on it.
type link struct {
	neighbour   int
	own, theirs float64
}

func (p *Profile) graph() *graph {
	root := len(p.Functions)
	g := &graph{root, append(p.functionCosts(), Cost{Total: p.Total}), make([][]link, root+1), make([][]link, root+1)}
	type edge struct{ caller, callee int }
	type shares struct{ caller, callee float64 }
	edges := map[edge]shares{}
	occurrences := make([]float64, root+1)
	occurrences[root] = 1
	for _, sample := range p.Samples {
		for _, frame := range sample.Stack {
			occurrences[frame.Function]++
		}
		add := func(e edge) {
			sum, value := edges[e], float64(sample.Value)
			edges[e] = shares{sum.caller + value/occurrences[e.caller], sum.callee + value/occurrences[e.callee]}
		}
		caller := root
		for _, frame := range sample.Stack {
			add(edge{caller, int(frame.Function)})
			caller = int(frame.Function)
		}
		add(edge{caller, root})
		for _, frame := range sample.Stack {
			occurrences[frame.Function] = 0
		}
	}
	for e, sum := range edges {
		g.callees[e.caller] = append(g.callees[e.caller], link{e.callee, sum.caller, sum.callee})
		g.callers[e.callee] = append(g.callers[e.callee], link{e.caller, sum.callee, sum.caller})
	}
	for _, links := range slices.Concat(g.callers, g.callees) {
		slices.SortFunc(links, func(a, b link) int { return cmp.Or(cmp.Compare(b.own, a.own), a.neighbour-b.neighbour) })
	}
	return g
}

// A function is minor if its self is no more than minorSelf of everything,
// and it is no more than minorEdge of any neighbour's total.
const minorSelf, minorEdge = 0.01, 0.02

func (g *graph) isMinor(function int) bool {
	matters := func(l link) bool { return l.theirs > minorEdge*float64(g.costs[l.neighbour].Total) }
	return float64(g.costs[function].Self) <= minorSelf*float64(g.costs[g.root].Total) &&
		!slices.ContainsFunc(g.callers[function], matters) && !slices.ContainsFunc(g.callees[function], matters)
}

// layered returns the functions by their longest path from the root, and within a layer by falling total.
func (g *graph) layered() []int {
	order, layers := g.withoutCycles(), make([]int, g.root+1)
	for _, function := range order {
		layer := 0
		for _, l := range g.callers[function] {
			layer = max(layer, layers[l.neighbour]) // a caller that comes later has no layer yet
		}
		layers[function] = layer + 1
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(layers[a]-layers[b], cmp.Compare(g.costs[b].Total, g.costs[a].Total))
	})
	return order
}

// withoutCycles puts callers before callees. Where every function that is left has a caller
// that is left, it takes the one with the least coming in from those for what goes out.
func (g *graph) withoutCycles() []int {
	waiting, in, out := make([]int, g.root+1), make([]float64, g.root+1), make([]float64, g.root+1)
	isTaken := make([]bool, g.root+1)
	for function, links := range g.callees {
		for _, l := range links {
			if l.neighbour != function && l.neighbour != g.root {
				waiting[l.neighbour]++
				in[l.neighbour], out[function] = in[l.neighbour]+l.theirs, out[function]+l.own
			}
		}
	}
	order := []int{g.root}
	isTaken[g.root] = true
	for next := 0; len(order) <= g.root; next++ {
		if next == len(order) {
			best, least := -1, math.Inf(1)
			for function := range g.root {
				if ratio := in[function] / max(out[function], math.SmallestNonzeroFloat32); !isTaken[function] && (best < 0 || ratio < least) {
					best, least = function, ratio
				}
			}
			order, isTaken[best] = append(order, best), true
		}
		for _, l := range g.callees[order[next]] {
			in[l.neighbour] -= l.theirs
			if waiting[l.neighbour]--; waiting[l.neighbour] == 0 && !isTaken[l.neighbour] {
				order, isTaken[l.neighbour] = append(order, l.neighbour), true
			}
		}
	}
	return order[1:]
}

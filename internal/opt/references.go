package opt

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// referenceGraph says which defined symbols mention which.
type referenceGraph struct {
	nodes    []*node
	bySymbol map[*ir.Symbol]*node
}

type node struct {
	symbol *ir.Symbol
	// calls is the part of references that it calls directly.
	references, calls []*node
	// uses counts the places that mention it, the last of which is in user.
	uses     int
	user     *node
	finished bool

	group *group
	// number and low are Tarjan's; rank orders callees before callers.
	number, low, rank int
}

// group is a strongly connected component of the graph.
type group struct {
	index      int
	members    []*node
	users      []*group
	waitingFor int
	// urgency is the size of the largest chain of groups that it starts.
	urgency int
	// abandoned says that something it refers to failed.
	abandoned bool
}

func newReferenceGraph(m *ir.Module) *referenceGraph {
	g := &referenceGraph{bySymbol: map[*ir.Symbol]*node{}}
	for _, s := range m.Symbols() {
		if s.IsDefined() {
			n := &node{symbol: s}
			g.nodes, g.bySymbol[s] = append(g.nodes, n), n
		}
	}
	for _, n := range g.nodes {
		switch s := n.symbol; {
		case s.Alias != nil:
			g.refer(n, s.Alias.Target, 1, false)
		case s.Data != nil:
			for _, r := range s.Data.Relocs {
				g.refer(n, r.Target, 1, false)
			}
		default:
			for _, c := range s.Func.Constants() {
				if c.Op == ir.OpAddr && c.NumUses() > 0 {
					g.refer(n, c.Symbol(), c.NumUses(), isCalled(c))
				}
			}
		}
	}
	return g
}

func isCalled(address *ir.Value) bool {
	for use := range address.Uses() {
		if use.Index() == 0 && use.User().Callee() != nil {
			return true
		}
	}
	return false
}

func (g *referenceGraph) refer(from *node, to *ir.Symbol, uses int, called bool) {
	if target := g.bySymbol[to]; target != nil {
		target.uses, target.user = target.uses+uses, from
		from.references = append(from.references, target)
		if called {
			from.calls = append(from.calls, target)
		}
	}
}

// walk is a depth-first search. enter reports whether a node is new, and
// leave is called once its edges have been followed.
func walk(roots []*node, edges func(*node) []*node, enter func(*node) bool, leave func(*node)) {
	type frame struct {
		node *node
		left []*node
	}
	stack := []frame{{left: roots}}
	for len(stack) > 1 || len(stack[0].left) > 0 {
		top := &stack[len(stack)-1]
		if len(top.left) == 0 {
			leave(top.node)
			stack = stack[:len(stack)-1]
			continue
		}
		next := top.left[0]
		if top.left = top.left[1:]; enter(next) {
			stack = append(stack, frame{next, edges(next)})
		}
	}
}

// groups finds the components with Tarjan's algorithm, each after those that it refers to.
func (g *referenceGraph) groups() []*group {
	g.rankCalleesFirst()
	var groups []*group
	var open []*node
	count := 0
	enter := func(n *node) bool {
		if n.number != 0 {
			return false
		}
		count++
		n.number, n.low, open = count, count, append(open, n)
		return true
	}
	leave := func(n *node) {
		for _, target := range n.references {
			if target.group == nil {
				n.low = min(n.low, target.low)
			}
		}
		if n.low == n.number {
			start := len(open) - 1
			for open[start] != n {
				start--
			}
			groups = append(groups, newGroup(len(groups), open[start:]))
			open = open[:start]
		}
	}
	walk(g.nodes, func(n *node) []*node { return n.references }, enter, leave)
	return groups
}

// rankCalleesFirst orders the functions for the sake of cycles, where some callee
// must come after its caller. That is then, if possible, one too large to inline.
func (g *referenceGraph) rankCalleesFirst() {
	order := postorder(g.nodes, func(n *node) []*node { return n.calls })
	postorder(order, func(n *node) []*node {
		return slices.DeleteFunc(n.calls, func(callee *node) bool { return callee.uses > 1 && !mayBeInlined(callee.symbol.Func) })
	})
}

// postorder ranks the nodes, and returns them in that order.
func postorder(nodes []*node, edges func(*node) []*node) []*node {
	for _, n := range nodes {
		n.rank = 0
	}
	order := make([]*node, 0, len(nodes))
	enter := func(n *node) bool {
		if n.rank != 0 {
			return false
		}
		n.rank = -1
		return true
	}
	walk(nodes, edges, enter, func(n *node) {
		order = append(order, n)
		n.rank = len(order)
	})
	return order
}

// mayBeInlined guesses from a function's size before it is optimized.
func mayBeInlined(f *ir.Func) bool {
	left := 64
	for range f.Values() {
		if left--; left < 0 {
			return f.Attrs&ir.AlwaysInline != 0
		}
	}
	return true
}

func newGroup(index int, members []*node) *group {
	g := &group{index: index, members: slices.Clone(members)}
	slices.SortFunc(g.members, func(a, b *node) int { return cmp.Compare(a.rank, b.rank) })
	for _, n := range members {
		n.group = g
	}
	for _, n := range members {
		for _, target := range n.references {
			if target.group != g {
				target.group.users = append(target.group.users, g)
				g.waitingFor++
			}
		}
	}
	return g
}

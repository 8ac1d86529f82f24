package instrument

// The flow graph. It is the function's, but for a block being cut where a line
// follows a stop, and for edges to one exit node from wherever flow may end.
// What enters any other node then leaves it.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

type graph struct {
	nodes []node
	edges []edge
	// pieces is indexed by block ID.
	pieces []pieces
	nest   *analysis.LoopNest
	// isCleanup marks, by ID, the blocks that only serve to pass an exception on.
	isCleanup []bool
}

// node is a block, or a piece of one.
type node struct {
	block *ir.Block
	// start is the first instruction, of any piece but the first.
	start   *ir.Value
	in, out []int32
	// hasCode says that it belongs to some line.
	hasCode, hasStop bool
}

// pieces are a block's nodes, which are consecutive.
type pieces struct{ first, last int32 }

// edge stands for all the edges from one node to another.
type edge struct {
	from, to int32
	// successors are their indices in the block that they leave, if they leave one.
	successors []int
	count      counts.Value
}

const (
	exitNode = 0
	// entryEdge leads from the exit to the start.
	entryEdge = 0
)

func (g *graph) addNode(b *ir.Block, start *ir.Value) int32 {
	g.nodes = append(g.nodes, node{block: b, start: start})
	return int32(len(g.nodes) - 1)
}

func (g *graph) addEdge(from, to int32) int32 {
	e := int32(len(g.edges))
	g.edges = append(g.edges, edge{from: from, to: to})
	g.nodes[from].out, g.nodes[to].in = append(g.nodes[from].out, e), append(g.nodes[to].in, e)
	return e
}

func (f *function) buildGraph() {
	f.RemoveUnreachable()
	f.nest, f.isCleanup = analysis.Loops(f.Func), findCleanups(f.Func)
	f.pieces, f.lineAt = make([]pieces, f.NumBlocks()), map[lineKey]*line{}
	f.addNode(nil, nil)
	for _, b := range f.Blocks {
		f.cut(b)
	}
	f.addEdge(exitNode, f.pieces[f.Entry().ID].first)
	for _, b := range f.Blocks {
		f.connect(b)
	}
}

// cut makes a block's nodes, and notes their lines.
func (f *function) cut(b *ir.Block) {
	current := f.addNode(b, nil)
	f.pieces[b.ID].first = current
	if start := f.firstLine(); b == f.Entry() && start > 0 {
		f.mark(current, site{source: f.home, number: start})
	}
	if at, found := f.bareFor(b); found {
		f.mark(current, at)
	}
	var previous lineKey
	for v := range b.Values() {
		if at, isCode := f.codeAt(v); isCode {
			// What follows a stop needs a count of its own only on another line, or to tell how often it chose.
			if f.nodes[current].hasStop && (at.key() != previous || isChoice(v)) {
				current = f.addNode(b, v)
			}
			f.mark(current, at)
			if previous = at.key(); isChoice(v) {
				f.choices = append(f.choices, choice{v, current})
			}
		}
		if f.stops.has(v) {
			f.nodes[current].hasStop = true
		}
		if v.Has(ir.MustTail) {
			break // nothing may come between it and the return
		}
	}
	f.pieces[b.ID].last = current
}

func (f *function) connect(b *ir.Block) {
	own := f.pieces[b.ID]
	// A run that is killed in a loop must not seem to have gone on behind it.
	if f.nest.IsHeader(b) && f.nest.Depth(b) == 1 {
		f.nodes[own.first].hasStop = true
	}
	for n := own.first; n <= own.last; n++ {
		if n < own.last {
			f.addEdge(n, n+1)
		}
		if f.nodes[n].hasStop || n == own.last && len(b.Succs) == 0 {
			f.addEdge(n, exitNode)
		}
	}
	for i, to := range b.Succs {
		e, exists := f.edgeBetween(b, to.Block)
		if !exists {
			e = f.addEdge(own.last, f.pieces[to.Block.ID].first)
		}
		f.edges[e].successors = append(f.edges[e].successors, i)
	}
}

// edgeBetween finds the edge between two blocks, searching the shorter list.
func (g *graph) edgeBetween(source, target *ir.Block) (int32, bool) {
	from, to := g.pieces[source.ID].last, g.pieces[target.ID].first
	list := g.nodes[to].in
	if out := g.nodes[from].out; len(out) < len(list) {
		list = out
	}
	i := slices.IndexFunc(list, func(e int32) bool { return g.edges[e].from == from && g.edges[e].to == to })
	if i < 0 {
		return 0, false
	}
	return list[i], true
}

// flow returns the count of the edge between two blocks.
func (g *graph) flow(source, target *ir.Block) counts.Value {
	e, _ := g.edgeBetween(source, target)
	return g.edges[e].count
}

// runs returns how often a node was entered.
func (f *function) runs(n int32) counts.Value {
	var terms []counts.Value
	for _, e := range f.nodes[n].in {
		terms = append(terms, f.edges[e].count)
	}
	return f.sum(terms)
}

// findCleanups marks the blocks that are reached only by unwinding, and before any handler starts.
func findCleanups(f *ir.Func) []bool {
	isCleanup := slices.Repeat([]bool{true}, f.NumBlocks())
	work := []*ir.Block{f.Entry()}
	for v := range f.Values() {
		if callee := v.Callee(); callee != nil && callee.Name() == "__cxa_begin_catch" {
			work = append(work, v.Block)
		}
	}
	for i := 0; i < len(work); i++ {
		b := work[i]
		if !isCleanup[b.ID] {
			continue
		}
		isCleanup[b.ID] = false
		for n, e := range b.Succs {
			if n == 0 || b.Last().Op != ir.OpInvoke {
				work = append(work, e.Block)
			}
		}
	}
	return isCleanup
}

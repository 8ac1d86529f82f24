package listing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// block is a run of statements that is entered only at its start.
type block struct {
	statements               []Statement
	successors, predecessors []int
	// entered and left are its times in the depth-first search, from 1.
	entered, left int
	// header is one more than the header of the first loop found to contain it.
	header int
	// weight and via describe the best path to it from that header.
	weight, via int
}

type flowGraph []block

// innermostLoops returns one path around each loop that contains no other, in the order of the text.
func innermostLoops(statements []Statement) []Loop {
	g := newFlowGraph(statements)
	var loops []Loop
	// An inner header is entered after the header around it.
	for _, header := range slices.Backward(g.search()) {
		if body, innermost := g.claimLoop(header); innermost {
			loops = append(loops, g.choosePath(header, body))
		}
	}
	slices.SortFunc(loops, func(a, b Loop) int { return cmp.Compare(a.Statements[0].Line, b.Statements[0].Line) })
	return loops
}

func endsBlock(s *Statement) bool { return s.Flow != machine.Next && s.Flow != machine.Call }

func newFlowGraph(statements []Statement) flowGraph {
	var g flowGraph
	labelled := map[string][]int{}
	start := 0
	for i := range statements {
		for _, label := range statements[i].labels {
			labelled[label] = append(labelled[label], len(g))
		}
		if i+1 == len(statements) || endsBlock(&statements[i]) || len(statements[i+1].labels) > 0 {
			g, start = append(g, block{statements: statements[start : i+1]}), i+1
		}
	}
	for i := range g {
		last := &g[i].statements[len(g[i].statements)-1]
		if last.Flow != machine.Jump && last.Flow != machine.Leave && i+1 < len(g) {
			g.link(i, i+1)
		}
		if last.Flow == machine.Jump || last.Flow == machine.Branch {
			if target, found := resolve(labelled, last.target(), i); found {
				g.link(i, target)
			}
		}
	}
	g.linkJumpTables()
	return g
}

// linkJumpTables takes a labelled block that nothing else reaches for a case of the
// nearest jump through a register before it, in the same function.
func (g flowGraph) linkJumpTables() {
	jump := -1
	for i := range g {
		first, last := &g[i].statements[0], &g[i].statements[len(g[i].statements)-1]
		if jump >= 0 && len(g[i].predecessors) == 0 && len(first.labels) > 0 && first.function == g[jump].statements[0].function {
			g.link(jump, i)
		}
		if (last.Flow == machine.Jump || last.Flow == machine.Leave) && len(g[i].successors) == 0 && syntaxOf(last.Text) != Undecided {
			jump = i
		}
	}
}

func (g flowGraph) link(from, to int) {
	g[from].successors, g[to].predecessors = append(g[from].successors, to), append(g[to].predecessors, from)
}

// resolve finds a label's block. Of several with one name it takes the nearest
// before, unless a number is followed by f.
func resolve(labelled map[string][]int, name string, from int) (int, bool) {
	direction := strings.TrimLeft(name, "0123456789")
	if direction != name {
		name = strings.TrimRight(name, "bf")
	}
	blocks := labelled[name]
	after, _ := slices.BinarySearch(blocks, from+1)
	if after > 0 && (direction != "f" || name == "f") {
		return blocks[after-1], true
	}
	if after < len(blocks) {
		return blocks[after], true
	}
	return 0, false
}

// search numbers the blocks depth first, and returns them in the order of entry.
func (g flowGraph) search() (order []int) {
	type visit struct{ block, next int }
	var stack []visit
	time := 0
	enter := func(b int) {
		if g[b].entered == 0 {
			time++
			g[b].entered, order, stack = time, append(order, b), append(stack, visit{block: b})
		}
	}
	for root := range g {
		for enter(root); len(stack) > 0; {
			if top := &stack[len(stack)-1]; top.next < len(g[top.block].successors) {
				top.next++
				enter(g[top.block].successors[top.next-1])
			} else {
				time++
				g[top.block].left, stack = time, stack[:len(stack)-1]
			}
		}
	}
	return order
}

func (g flowGraph) descends(b, ancestor int) bool {
	return g[ancestor].entered <= g[b].entered && g[b].left <= g[ancestor].left
}

// claimLoop gathers the blocks that lead back to a header. It stops at those of
// another loop, so each block is visited once.
func (g flowGraph) claimLoop(header int) (body []int, innermost bool) {
	innermost = true
	for pending := slices.Clone(g[header].predecessors); len(pending) > 0; {
		b := pending[len(pending)-1]
		switch pending = pending[:len(pending)-1]; {
		case !g.descends(b, header) || g[b].header == header+1:
		case g[b].header != 0:
			innermost = false
		default:
			g[b].header, body = header+1, append(body, b)
			pending = append(pending, g[b].predecessors...)
		}
	}
	return body, innermost && len(body) > 0
}

// callPenalty steers the path away from calls, which in an inner loop are usually for rare cases.
const callPenalty = 1 << 20

// choosePath takes the way around a loop that has the fewest calls and then the most instructions.
func (g flowGraph) choosePath(header int, body []int) Loop {
	slices.SortFunc(body, func(a, b int) int { return cmp.Compare(g[b].left, g[a].left) })
	best := func(b int) int {
		inside := slices.DeleteFunc(slices.Clone(g[b].predecessors), func(p int) bool { return g[p].header != header+1 })
		return slices.MaxFunc(inside, func(p, q int) int { return cmp.Compare(g[p].weight, g[q].weight) })
	}
	for _, b := range body {
		if b != header {
			g[b].via = best(b)
			g[b].weight = g[g[b].via].weight
		}
		for _, s := range g[b].statements {
			if g[b].weight++; s.Flow == machine.Call {
				g[b].weight -= callPenalty
			}
		}
	}
	path := []int{best(header)}
	for path[len(path)-1] != header {
		path = append(path, g[path[len(path)-1]].via)
	}
	slices.Reverse(path)
	var statements []Statement
	for i, b := range path {
		statements = append(statements, g[b].statements...)
		last := &statements[len(statements)-1]
		last.Taken = path[(i+1)%len(path)] != b+1 || last.Flow == machine.Jump || last.Flow == machine.Leave
	}
	loop := newLoop(Innermost, statements)
	loop.Body = nil
	for _, b := range slices.Sorted(slices.Values(body)) {
		loop.Body = append(loop.Body, g[b].statements...)
	}
	return loop
}

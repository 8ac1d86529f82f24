package instrument

// A line's count is gcov's: how often it was entered from elsewhere, plus how
// often a loop came back to it. Coming back to finish a statement that spans
// several lines, or to destroy its temporaries, does not count.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

type lineKey struct {
	source *source
	number int32
}

func (at site) key() lineKey { return lineKey{at.source, at.number} }

// line is a line with code of the function.
type line struct {
	lineKey
	// nodes hold that code, in the order of their numbers.
	nodes []int32
	// jumps are the columns of its break, continue, goto and return statements.
	jumps []int32
}

func (l *line) has(n int32) bool {
	_, found := slices.BinarySearch(l.nodes, n)
	return found
}

func (f *function) mark(n int32, at site) {
	l := f.lineAt[at.key()]
	if l == nil {
		l = &line{lineKey: at.key()}
		f.lineAt[l.lineKey], f.lines = l, append(f.lines, l)
	}
	if len(l.nodes) == 0 || l.nodes[len(l.nodes)-1] != n {
		l.nodes, f.nodes[n].hasCode = append(l.nodes, n), true
	}
	if isJumpKeyword(at.word()) {
		l.jumps = append(l.jumps, at.column)
	}
}

// codeAt returns the site of an instruction, if reaching it means that its line runs.
func (f *function) codeAt(v *ir.Value) (site, bool) {
	switch {
	case f.unit.isBril && v.Op != ir.OpFreeze:
	case f.isCleanup[v.Block.ID], v.Op.IsProjection():
	case v.Op == ir.OpPhi, v.Op == ir.OpAlloca, v.Op == ir.OpUnreachable:
	// A branch has the position of its statement, and its condition has code of its own.
	case v.Op == ir.OpBranch, v.Op == ir.OpSwitch:
	case isDestruction(v):
	default:
		at, found := f.siteOf(v)
		return at, found && (v.Op != ir.OpJump && v.Op != ir.OpReturn || f.isStatement(v, at))
	}
	return site{}, false
}

// isDestruction reports whether v ends a variable's life, which clang places wherever its scope ends.
func isDestruction(v *ir.Value) bool {
	if user := v.OnlyUser(); v.Op == ir.OpStackRestore || user != nil && user.Op == ir.OpStackRestore {
		return true
	}
	callee := v.Callee()
	return callee != nil && strings.HasPrefix(callee.Name(), "_ZN") && (strings.HasSuffix(callee.Name(), "D1Ev") || strings.HasSuffix(callee.Name(), "D2Ev"))
}

// isStatement tells the jumps that the user wrote from those that join blocks,
// which have the position of a keyword, or of whatever came last.
func (f *function) isStatement(jump *ir.Value, at site) bool {
	earlier := f.lineAt[at.key()]
	switch word := at.word(); word {
	case "if", "else", "for", "while", "do", "switch", "case", "default", "try":
		return false
	case "":
		return at.rest() == nil && earlier == nil && (jump.Op == ir.OpReturn || !f.nest.IsHeader(jump.Block.Succ(0)))
	default:
		// Any other word may be a macro.
		return earlier == nil || isJumpKeyword(word) && !slices.Contains(earlier.jumps, at.column)
	}
}

func isJumpKeyword(word string) bool {
	return word == "break" || word == "continue" || word == "goto" || word == "return"
}

func (f *function) describeLines() {
	d, tree := &f.unit.description, analysis.Dominators(f.Func)
	for _, l := range f.lines {
		if l.source.excludesLine(l.number) {
			continue
		}
		var terms []counts.Value
		for _, n := range f.openers(l, tree) {
			terms = f.addArrivals(terms, l, n, tree)
		}
		d.Lines = append(d.Lines, counts.Line{Place: f.place(l.source, l.number), Count: f.sum(terms)})
	}
}

// openers returns the nodes at which a pass over a line may begin: those that
// no other node of the line is sure to precede in the same iteration.
func (f *function) openers(l *line, tree *analysis.DomTree) (openers []int32) {
	nodes := slices.Clone(l.nodes)
	slices.SortStableFunc(nodes, func(a, b int32) int { return cmp.Compare(tree.Index(f.nodes[a].block), tree.Index(f.nodes[b].block)) })
	var above []*ir.Block
	for _, n := range nodes {
		b := f.nodes[n].block
		for len(above) > 0 && !tree.Dominates(above[len(above)-1], b) {
			above = above[:len(above)-1]
		}
		if loop := f.nest.Of(b); len(above) == 0 || loop != nil && !loop.Contains(above[len(above)-1]) {
			openers = append(openers, n)
		}
		above = append(above, b)
	}
	return openers
}

// addArrivals appends the counts of the edges to a node that come from another line, or close a loop.
func (f *function) addArrivals(terms []counts.Value, l *line, n int32, tree *analysis.DomTree) []counts.Value {
	// Blocks without code, such as the header of while (1), belong to the line that they lead to.
	for {
		in := f.nodes[n].in
		from := f.edges[in[0]].from
		if len(in) > 1 || from == exitNode || f.nodes[from].hasCode || len(f.nodes[from].block.Succs) > 1 || f.nodes[n].start != nil {
			break
		}
		if f.nodes[from].hasStop && !f.nest.IsHeader(f.nodes[from].block) {
			break
		}
		n = from
	}
	for _, i := range f.nodes[n].in {
		e := &f.edges[i]
		closesLoop := e.successors != nil && tree.Dominates(f.nodes[n].block, f.nodes[e.from].block)
		if closesLoop || !l.has(f.lastWithCode(e.from)) {
			terms = append(terms, e.count)
		}
	}
	return terms
}

// lastWithCode goes back from a node as long as it has no code and there is only one way.
func (g *graph) lastWithCode(n int32) int32 {
	for n != exitNode && !g.nodes[n].hasCode && len(g.nodes[n].in) == 1 {
		n = g.edges[g.nodes[n].in[0]].from
	}
	return n
}

package instrument

import (
	"bytes"
	"strings"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
)

// describeLoops records the entries and iterations of the loops that the source shows.
func (f *function) describeLoops() {
	bodies, lastLines := make([]*ir.Block, len(f.nest.Loops)), f.lastLines()
	for _, b := range f.nest.Order {
		if loop := f.nest.Of(b); loop != nil && bodies[loop.Index] == nil && strings.Contains(b.Name, ".body") {
			bodies[loop.Index] = b
		}
	}
	for _, loop := range f.nest.Loops {
		at, found := f.keywordOf(loop)
		if !found {
			continue
		}
		var entries []counts.Value
		for _, e := range f.nodes[f.pieces[loop.Header.ID].first].in {
			if !loop.Contains(f.nodes[f.edges[e].from].block) {
				entries = append(entries, f.edges[e].count)
			}
		}
		body := bodies[loop.Index]
		if body == nil {
			body = unnamedBody(loop)
		}
		d := &f.unit.description
		d.Loops = append(d.Loops, counts.Loop{
			Place: f.place(at.source, at.number), Column: at.column, LastLine: max(at.number, lastLines[loop.Index]),
			Entries: f.sum(entries), Iterations: f.runs(f.pieces[body.ID].first),
		})
	}
}

// unnamedBody guesses where the body begins, in IR without clang's names or a loop made by goto.
func unnamedBody(loop *analysis.Loop) *ir.Block {
	if header := loop.Header; header.Last().Op == ir.OpBranch && loop.Contains(header.Succ(0)) && !loop.Contains(header.Succ(1)) && header.Name == "" {
		return header.Succ(0)
	}
	return loop.Header
}

// keywordOf returns where a loop's statement starts, which is the position of the jump into it, or else where its code does.
func (f *function) keywordOf(loop *analysis.Loop) (site, bool) {
	header := loop.Header
	if f.isCleanup[header.ID] || isHousekeeping(header.Name) && !strings.HasPrefix(header.Name, "omp.inner") {
		return site{}, false
	}
	// A for loop is entered from its initializer, but its branch and its last jump are at the keyword.
	ends := []*ir.Value{header.Last()}
	for _, e := range header.Preds {
		ends = append(ends, e.Block.Last())
	}
	for _, end := range ends {
		if at, found := f.siteOf(end); found && isKeywordOf(header, at.word()) {
			return at, true
		}
	}
	for v := range header.Values() {
		if at, found := f.siteOf(v); found {
			return at, true
		}
	}
	return f.siteOf(ends[len(ends)-1])
}

// bareFor returns the site of a for statement that a block heads, if it has an
// initializer but no condition. Its line counts the iterations all the same.
func (f *function) bareFor(b *ir.Block) (site, bool) {
	if !f.nest.IsHeader(b) {
		return site{}, false
	}
	at, found := f.keywordOf(f.nest.Of(b))
	if !found || at.word() != "for" || f.lineAt[at.key()] == nil {
		return site{}, false
	}
	_, behindInitializer, _ := bytes.Cut(at.rest(), []byte(";"))
	return at, bytes.HasPrefix(bytes.TrimSpace(behindInitializer), []byte(";"))
}

// isKeywordOf goes by the header's name, if it has one: for.cond, while.body, do.body.
func isKeywordOf(header *ir.Block, word string) bool {
	return (word == "for" || word == "while" || word == "do") && (header.Name == "" || strings.Contains(header.Name, word+"."))
}

// lastLines returns, for each loop, the last line of the function's file with code in it.
func (f *function) lastLines() []int32 {
	last := make([]int32, len(f.nest.Loops))
	for _, l := range f.lines {
		for _, n := range l.nodes {
			if loop := f.nest.Of(f.nodes[n].block); loop != nil && l.source == f.home {
				last[loop.Index] = max(last[loop.Index], l.number)
			}
		}
	}
	for i := len(last) - 1; i >= 0; i-- {
		if parent := f.nest.Loops[i].Parent; parent != nil {
			last[parent.Index] = max(last[parent.Index], last[i])
		}
	}
	return last
}

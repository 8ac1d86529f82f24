// Package instrument owns the counters that measure coverage: where they go,
// what follows from them, and the run-time support that gives each thread its
// own. docs/cover-design.md gives the reasons.
package instrument

import (
	"strings"

	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ipo"
)

// Options say what belongs to the user.
type Options struct {
	// Directory is absolute, and is what relative names start from.
	Directory string
	// SystemDirectories hold the headers that are left out.
	SystemDirectories []string
	// IsBril says that the module is from toir.Native, with its instructions marked.
	IsBril bool
	// Text is that of the main source, if it came from a stream and so cannot be read again.
	Text string
}

// Unit is a translation unit on its way to counting: Count takes its modules
// before the optimizer does, and Finish afterwards.
type Unit struct {
	host        *ir.Module
	isBril      bool
	description counts.Unit
	sources     sources
	// counters stands for the running thread's counters. To the optimizer it is
	// a thread-local array whose address is known nowhere else.
	counters *ir.Symbol
}

// New starts on the unit whose object will be made from a module.
func New(host *ir.Module, options Options) *Unit {
	u := &Unit{host: host, isBril: options.IsBril}
	u.sources = newSources(options, host.SourceFile, &u.description)
	u.counters = u.define("counters", &ir.Data{Unescaped: true})
	u.counters.ThreadLocal, u.counters.Retained = true, true
	return u
}

// Count puts counters in the user's functions of an unoptimized module: the
// host's, or one of device code that will be moved into it.
func (u *Unit) Count(m *ir.Module) {
	removeCallersOfUnused(m)
	forgetPurity(m)
	ipo.AnnotateLibrary(nil, m)
	stops, resolvers := findStops(m), findResolvers(m)
	for _, f := range m.Funcs() {
		if f.Subprogram == nil || resolvers[f.Symbol] || ipo.IsNaked(f) || isImplicit(f) {
			continue
		}
		if home := u.sources.named(m, f.Subprogram.File); !home.isSystem {
			c := &function{Func: f, unit: u, stops: stops, home: home}
			c.instrument()
		}
	}
	u.counters.Data.Size = 8 * int64(max(u.description.Counters, 1))
}

// forgetPurity withdraws what the source promises of functions that may now
// count, here or in another unit, so that no call of them is dropped.
func forgetPurity(m *ir.Module) {
	const promises = ir.NoRead | ir.NoWrite | ir.ArgMemOnly
	mayCount := func(f *ir.Func) bool { return f == nil || !f.IsDeclaration() || !strings.HasPrefix(f.Name(), "__") }
	for _, s := range m.Symbols() {
		if s.Func == nil || !mayCount(s.Func) {
			continue
		}
		s.Func.Attrs &^= promises
		for v := range s.Func.Values() {
			if (v.Op == ir.OpCall || v.Op == ir.OpInvoke) && v.Call().Attrs&promises != 0 && mayCount(v.Callee()) {
				call := *v.Call()
				call.Attrs &^= promises
				v.SetCall(&call)
			}
		}
	}
}

// findResolvers finds the functions that the loader calls before threads have storage.
func findResolvers(m *ir.Module) map[*ir.Symbol]bool {
	resolvers := map[*ir.Symbol]bool{}
	for _, s := range m.Symbols() {
		if s.Alias != nil && s.Alias.Resolver {
			resolvers[s.Alias.Target] = true
		}
	}
	return resolvers
}

// outlinedByOpenMP is part of the names of the functions that hold OpenMP regions.
const outlinedByOpenMP = ".omp_outlined"

// isImplicit reports whether a function has no text of its own: a thunk, an
// implicit member or the stub that launches a kernel. Other artificial ones
// hold the user's initializers and OpenMP regions.
func isImplicit(f *ir.Func) bool {
	name := f.Name()
	return strings.Contains(name, "__device_stub__") ||
		f.Subprogram.Artificial && strings.HasPrefix(name, "_Z") && !strings.Contains(name, outlinedByOpenMP)
}

// function is one function being instrumented.
type function struct {
	*ir.Func
	unit  *Unit
	stops stops
	home  *source
	graph
	// lines lists, in the order of the text, the lines that have code.
	lines  []*line
	lineAt map[lineKey]*line
	// choices are the selects that stand for ?:.
	choices []choice
	probes  []probe
}

// instrument changes the function only once all is known, since that outdates its analyses.
func (f *function) instrument() {
	removeCounterBlocks(f.Func)
	f.buildGraph()
	f.countEdges()
	if start := f.firstLine(); start > 0 && !f.home.excludesLine(start) {
		d, name := &f.unit.description, f.Name()
		if f.unit.isBril {
			name = f.Subprogram.Name
		}
		d.Functions = append(d.Functions, counts.Function{Place: f.place(f.home, start), Name: name, Calls: f.edges[entryEdge].count})
	}
	f.describeLines()
	f.describeDecisions()
	f.describeLoops()
	if f.Module == f.unit.host {
		f.publishInLoops()
	}
	f.placeProbes()
}

// firstLine returns the line of the function's name, or 0 if the source does not define it as one.
func (f *function) firstLine() int32 {
	if f.Subprogram.Artificial || strings.Contains(f.Name(), outlinedByOpenMP) {
		return 0
	}
	return f.Subprogram.Line
}

func (f *function) place(s *source, line int32) counts.Place {
	return counts.Place{Source: f.unit.sources.index(s), Line: line}
}

func (f *function) sum(plus []counts.Value, minus ...counts.Value) counts.Value {
	return f.unit.description.Derive(counts.Sum{Plus: plus, Minus: minus})
}

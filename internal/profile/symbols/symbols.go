// Package symbols owns the way from a recording's addresses to functions and source lines:
// symbol tables, DWARF, and the frames that only the machine code can tell of.
package symbols

import (
	"cmp"
	"path/filepath"
	"strings"

	pprof "github.com/google/pprof/profile"
	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/profile/sampler"
)

// File is where a module can be read, and what to call it.
type File struct{ Path, Name string }

// stack is a list of locations from the innermost on, whose tails are shared.
type stack struct {
	location *pprof.Location
	callers  *stack
}

// call is a frame together with the one that called it.
type call struct{ caller, callee sampler.Place }

// site is a place, under the name that it was called by if that says more than its symbol.
type site struct {
	place sampler.Place
	name  string
}

type resolver struct {
	profile   *pprof.Profile
	files     []File
	modules   []*module
	calls     map[call][]site
	locations map[site]*pprof.Location
	functions map[frame]*pprof.Function
}

// Resolve returns a recording as a profile, with a mapping for each of its modules, which
// files lists. A location's address is the sampler.Place, so that no two mappings overlap.
func Resolve(recording *sampler.Recording, files []File) *pprof.Profile {
	time := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	r := &resolver{
		profile: &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, time}, PeriodType: time, Period: int64(recording.Period)},
		files:   files, modules: make([]*module, len(files)),
		calls: map[call][]site{}, locations: map[site]*pprof.Location{}, functions: map[frame]*pprof.Function{},
	}
	for number := sampler.Executable; number < len(files); number++ {
		r.profile.Mapping = append(r.profile.Mapping, &pprof.Mapping{
			ID: uint64(number), Start: uint64(sampler.At(number, 0)), Limit: uint64(sampler.At(number+1, 0)), File: files[number].Name,
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		})
	}
	stacks, isCaller := make([]*stack, len(recording.Nodes)), make([]bool, len(recording.Nodes))
	for _, node := range recording.Nodes {
		isCaller[node.Parent] = true
	}
	for i, node := range recording.Nodes {
		if node.Place == 0 { // the root, or a node that was being made when the program ended
			continue
		}
		callers, caller := stacks[node.Parent], recording.Nodes[node.Parent].Place
		if isCaller[i] {
			stacks[i] = r.push(callers, call{caller, node.Place})
		}
		if node.Samples > 0 {
			locations := r.push(callers, call{caller, r.culprit(node.Place)}).locations()
			r.profile.Sample = append(r.profile.Sample, &pprof.Sample{Value: []int64{node.Samples, node.Nanoseconds}, Location: locations})
		}
	}
	return r.profile
}

// culprit returns the place that was being waited for when a sample was taken. An interrupt
// comes once the oldest instruction has finished, and so finds the processor at the next.
func (r *resolver) culprit(place sampler.Place) sampler.Place {
	if place.Module() != 0 && !r.module(place).isStripped && r.module(place).isOnlyFallenInto(place.Address()) {
		return place - 1
	}
	return place
}

// locations lists a stack down to its thread's own first function.
func (s *stack) locations() (list []*pprof.Location) {
	for ; s != nil && (list == nil || outermostSymbol(s) != sampler.ThreadStart); s = s.callers {
		list = append(list, s.location)
	}
	return list
}

func outermostSymbol(s *stack) string {
	return s.location.Line[len(s.location.Line)-1].Function.SystemName
}

// push adds a call's frames to a stack, and drops the C library's frames above main.
func (r *resolver) push(callers *stack, c call) *stack {
	sites, isKnown := r.calls[c]
	if !isKnown {
		sites = r.explain(c)
		r.calls[c] = sites
	}
	for _, s := range sites {
		pushed := &stack{r.locate(s), callers}
		if callers != nil && outermostSymbol(pushed) == "main" && c.caller.Module() > sampler.Executable {
			pushed.callers = nil
		}
		callers = pushed
	}
	return callers
}

func (r *resolver) module(place sampler.Place) *module {
	number := place.Module()
	if r.modules[number] == nil {
		r.modules[number] = readModule(r.files[number].Path)
	}
	return r.modules[number]
}

// explain returns the frames that a call stands for, outermost first: those that were left
// by tail calls, and then its own. A library's nameless functions are part of their caller.
func (r *resolver) explain(c call) []site {
	own := site{place: c.callee}
	if c.callee.Module() == 0 {
		return []site{own}
	}
	from, to := r.module(c.caller), r.module(c.callee)
	callee := target{function: to.functionAt(c.callee.Address())}
	called := from.callee(c.caller.Address())
	var sites []site
	switch {
	case called.function != nil && called != callee && !from.isStripped:
		sites, called = followTailCalls(from, c.caller.Module(), called.function, callee, from == to)
	case called == target{} && callee.function != nil && c.callee.Module() == sampler.Executable && from != to:
		// The C library calls main through a pointer.
		if main := to.functionNamed("main"); main != nil && r.startsMain(c.caller) {
			sites = jumpSites(sampler.Executable, to.tailChains(main)[callee])
		}
	}
	switch name := called.imported; {
	case from != to && standsIn(from.functionAt(c.caller.Address()), callee.function):
		return nil
	case name != "" && (from == to && callee.function == nil || r.isLoader(c.callee)):
		own = site{name: name} // on its way there, through the PLT or the loader
	case name != "" && (callee.function == nil || to.isStripped):
		own.name = name
	case name != "" && name != callee.function.name:
		sites = append(sites, site{name: name})
	case callee.function == nil && to.isStripped && from.isStripped && c.caller.Module() != 0 && len(sites) == 0 && (from == to || to.code == nil):
		return nil
	}
	return append(sites, own)
}

func (r *resolver) isLoader(place sampler.Place) bool {
	return strings.HasPrefix(filepath.Base(r.files[place.Module()].Name), "ld-linux")
}

// standsIn reports whether a function only hands on to the one that it hides, as the sampler's do.
func standsIn(caller, callee *function) bool {
	return caller != nil && callee != nil && caller.name == callee.name
}

// startsMain reports whether a place is in the C library's start-up code, which lies just before its one exported function.
func (r *resolver) startsMain(place sampler.Place) bool {
	const reach = 256
	start := r.module(place).functionNamed("__libc_start_main")
	return start != nil && start.start-reach < place.Address() && place.Address() < start.end
}

func jumpSites(module int, chain []jump) (sites []site) {
	for _, j := range chain {
		sites = append(sites, site{place: sampler.At(module, j.address)})
	}
	return sites
}

// followTailCalls returns the frames between a called function and the one that is on the
// stack in its place, and the last jump's target if there is only one that it can have been.
func followTailCalls(m *module, number int, called *function, callee target, isLocal bool) ([]site, target) {
	chains := m.tailChains(called)
	var candidates []target
	for t := range chains {
		if t == callee || callee.function != nil && t.imported == callee.function.name {
			return jumpSites(number, chains[t]), t
		} else if t.imported != "" && (!isLocal || callee.function == nil) {
			candidates = append(candidates, t)
		}
	}
	if len(candidates) == 1 {
		return jumpSites(number, chains[candidates[0]]), candidates[0]
	}
	return []site{{place: sampler.At(number, called.start)}}, target{}
}

func (r *resolver) locate(s site) *pprof.Location {
	location := r.locations[s]
	if location != nil {
		return location
	}
	location = &pprof.Location{ID: uint64(len(r.locations) + 1)}
	if number := s.place.Module(); number != 0 {
		location.Address, location.Mapping = uint64(s.place), r.profile.Mapping[number-sampler.Executable]
	}
	for _, f := range r.framesAt(s) {
		location.Line = append(location.Line, pprof.Line{Function: r.function(f), Line: int64(f.line), Column: int64(f.column)})
	}
	r.locations[s], r.profile.Location = location, append(r.profile.Location, location)
	return location
}

func (r *resolver) framesAt(s site) []frame {
	switch {
	case s.name != "":
		return []frame{{symbol: s.name}}
	case s.place == sampler.InKernel:
		return []frame{{symbol: "[kernel]"}}
	case s.place == sampler.LostCallers:
		return []frame{{symbol: "[unknown callers]"}}
	case s.place.Module() == 0:
		return []frame{{symbol: "[unknown]"}}
	}
	m := r.module(s.place)
	var frames []frame
	if m.lines != nil {
		frames = m.lines.framesAt(s.place.Address())
	}
	if frames == nil {
		frames = []frame{{}}
	}
	outermost := &frames[len(frames)-1]
	if f := m.functionAt(s.place.Address()); f != nil {
		outermost.symbol = cmp.Or(outermost.symbol, f.name)
	}
	outermost.symbol = cmp.Or(outermost.symbol, "["+filepath.Base(r.files[s.place.Module()].Name)+"]")
	return frames
}

func (r *resolver) function(f frame) *pprof.Function {
	f.line, f.column = 0, 0
	function := r.functions[f]
	if function == nil {
		function = &pprof.Function{ID: uint64(len(r.functions) + 1), Name: demangle.Filter(f.symbol, demangle.NoParams), SystemName: f.symbol, Filename: f.file, StartLine: int64(f.firstLine)}
		r.functions[f], r.profile.Function = function, append(r.profile.Function, function)
	}
	return function
}

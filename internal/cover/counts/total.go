package counts

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/diag"
)

// Total adds up files of counts. The zero value is an empty one.
type Total struct {
	sources map[string]*sourceTotal
}

// LoopTotal is what a loop of the source did, in all instances of its function.
type LoopTotal struct {
	// Line and Column are those of its keyword, and LastLine the last with code.
	Line, Column, LastLine int32
	// Iterations counts how often its body began.
	Entries, Iterations uint64
}

type sourceTotal struct {
	// hash is that of the text from which the file of counts named origin was compiled.
	hash, origin string
	functions    []lcov.Function
	lines        map[int32]uint64
	decisions    map[spot][]uint64
	loops        map[spot]LoopTotal
}

// spot is where a decision or a loop stands.
type spot struct{ line, column, rank int32 }

func compareSpots(a, b spot) int {
	return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column), cmp.Compare(a.rank, b.rank))
}

const staleHint = "rebuild the program and run it again, or delete the file if it belongs to no build any more"

// Add adds the contents of a file. It refuses one that was compiled from another version of a source than those before it.
func (t *Total) Add(name string, contents []byte) error {
	s, err := decode(contents)
	if err != nil {
		return unreadable(name, err)
	}
	sources := make([]*sourceTotal, len(s.Sources))
	for i, source := range s.Sources {
		if sources[i], err = t.source(source, name); err != nil {
			return err
		}
	}
	if s.addTo(sources); s.damaged {
		return unreadable(name, errDamaged)
	}
	return nil
}

func unreadable(name string, reason error) error {
	return &diag.Error{Message: fmt.Sprintf("cannot read %s: %v", name, reason), Hint: "delete it, and run the program again"}
}

func (t *Total) source(source Source, origin string) (*sourceTotal, error) {
	if t.sources == nil {
		t.sources = map[string]*sourceTotal{}
	}
	known := t.sources[string(source.Path)]
	if known == nil {
		known = &sourceTotal{lines: map[int32]uint64{}, decisions: map[spot][]uint64{}, loops: map[spot]LoopTotal{}}
		t.sources[string(source.Path)] = known
	}
	if known.hash == "" {
		known.hash, known.origin = source.Hash, origin
	} else if source.Hash != "" && source.Hash != known.hash {
		return nil, &diag.Error{Message: fmt.Sprintf("%s and %s count different versions of %s", known.origin, origin, source.Path), Hint: staleHint}
	}
	return known, nil
}

func (s *solution) addTo(sources []*sourceTotal) {
	in := func(place Place, add func(*sourceTotal)) {
		if place.Source < 0 || int(place.Source) >= len(sources) || place.Line <= 0 {
			s.damaged = true
		} else {
			add(sources[place.Source])
		}
	}
	for _, f := range s.Functions {
		in(f.Place, func(to *sourceTotal) {
			to.functions = append(to.functions, lcov.Function{Name: f.Name, Line: uint32(f.Line), Count: s.count(f.Calls)})
		})
	}
	for _, line := range s.Lines {
		in(line.Place, func(to *sourceTotal) { to.lines[line.Line] += s.count(line.Count) })
	}
	for _, d := range s.Decisions {
		in(d.Place, func(to *sourceTotal) {
			at := spot{d.Line, d.Column, d.Rank}
			ways := to.decisions[at]
			ways = append(ways, make([]uint64, max(0, len(d.Ways)-len(ways)))...)
			for i, way := range d.Ways {
				ways[i] += s.count(way)
			}
			to.decisions[at] = ways
		})
	}
	for _, l := range s.Loops {
		in(l.Place, func(to *sourceTotal) {
			at := spot{line: l.Line, column: l.Column}
			sum := to.loops[at]
			to.loops[at] = LoopTotal{l.Line, l.Column, max(sum.LastLine, l.LastLine), sum.Entries + s.count(l.Entries), sum.Iterations + s.count(l.Iterations)}
		})
	}
}

// Paths returns the sources in order.
func (t *Total) Paths() []string { return slices.Sorted(maps.Keys(t.sources)) }

// CheckSources refuses counts of a source that has changed since it was compiled. One that is gone has not.
func (t *Total) CheckSources() error {
	for _, path := range t.Paths() {
		source := t.sources[path]
		if text, err := os.ReadFile(path); err == nil && source.hash != "" && Hash(text) != source.hash {
			return &diag.Error{Message: fmt.Sprintf("%s is stale: %s has changed since it was compiled", source.origin, path), Hint: staleHint}
		}
	}
	return nil
}

// AddTo adds every source's functions, lines and branches to a trace.
func (t *Total) AddTo(trace *lcov.Trace) error {
	for _, path := range t.Paths() {
		if err := trace.Add(t.section(path)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Total) section(path string) *lcov.Section {
	source := t.sources[path]
	section := &lcov.Section{Path: path, Functions: slices.Clone(source.functions)}
	for _, number := range slices.Sorted(maps.Keys(source.lines)) {
		section.Lines = append(section.Lines, lcov.Line{Number: uint32(number), Count: source.lines[number]})
	}
	var line int32
	var block uint32
	for _, at := range slices.SortedFunc(maps.Keys(source.decisions), compareSpots) {
		if block++; at.line != line {
			line, block = at.line, 0
		}
		ways := source.decisions[at]
		skipped := !slices.ContainsFunc(ways, func(count uint64) bool { return count > 0 })
		for i, count := range ways {
			section.Branches = append(section.Branches, lcov.Branch{Line: uint32(line), Block: block, Number: uint32(i), Count: count, Skipped: skipped})
		}
	}
	return section
}

// Loops returns the loops of a source, in the order of their lines.
func (t *Total) Loops(path string) (loops []LoopTotal) {
	if source := t.sources[path]; source != nil {
		for _, at := range slices.SortedFunc(maps.Keys(source.loops), compareSpots) {
			loops = append(loops, source.loops[at])
		}
	}
	return loops
}

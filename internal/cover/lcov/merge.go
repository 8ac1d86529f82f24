package lcov

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// Add adds a section's counts to those of the same test and path. Its records
// may be in any order and repeat. Add reorders them and keeps copies. It fails
// if the section is of another version of the source than those before it.
func (t *Trace) Add(section *Section) error {
	if strings.ContainsAny(section.Path+section.Test, "\r\n") {
		return &diag.Error{Message: fmt.Sprintf("a tracefile cannot name %q, which holds a line break", section.Path+section.Test)}
	}
	if t.Keep != nil && !t.Keep(section.Path) {
		return nil
	}
	file := t.files[section.Path]
	if file == nil {
		if t.files == nil {
			t.files = map[string]*File{}
		}
		file = &File{Path: section.Path, tests: map[string]*pile{}}
		t.files[section.Path] = file
	}
	if err := file.identify(section); err != nil {
		return err
	}
	var sum adder
	sum.normalize(section)
	t.reportLosses(sum, section)
	if file.tests[section.Test] == nil {
		file.tests[section.Test] = new(pile)
	}
	file.tests[section.Test].add(t, section)
	return nil
}

// Combined returns a file's coverage by all tests together. The caller must not change it.
func (t *Trace) Combined(file *File) *Section {
	if len(file.Sections) == 1 {
		return file.Sections[0]
	}
	var all pile
	for _, section := range file.Sections {
		all.add(t, section)
	}
	return all.sum(t)
}

// pile holds partial sums, each under half the size of the one before. A
// header that gets a few more template instances from each of a thousand
// sections is thus not sorted again for every one.
type pile []*Section

func (p *pile) add(t *Trace, section *Section) {
	if len(*p) == 0 || section.isMuchSmallerThan((*p)[len(*p)-1]) {
		*p = append(*p, &Section{Test: section.Test, Path: section.Path, Origin: section.Origin})
	}
	t.merge((*p)[len(*p)-1], section)
	for len(*p) > 1 && !(*p)[len(*p)-1].isMuchSmallerThan((*p)[len(*p)-2]) {
		p.mergeLast(t)
	}
}

func (p *pile) sum(t *Trace) *Section {
	for len(*p) > 1 {
		p.mergeLast(t)
	}
	return (*p)[0]
}

func (p *pile) mergeLast(t *Trace) {
	last := len(*p) - 1
	t.merge((*p)[last-1], (*p)[last])
	*p = slices.Delete(*p, last, last+1)
}

func (s *Section) isMuchSmallerThan(other *Section) bool {
	size := func(s *Section) int { return len(s.Lines) + len(s.Functions) + len(s.Branches) + len(s.Conditions) }
	return 2*size(s) < size(other)
}

func (t *Trace) reportLosses(sum adder, section *Section) {
	if sum.saturated {
		t.warn(section.Origin, "a sum of counts for %s does not fit in 64 bits, and stays at the largest that does", section.Path)
	}
	if sum.estimated {
		t.warn(section.Origin, "a section for %s has totals without records, which cannot be added; its coverage may be higher than shown", section.Path)
	}
}

// identify gives a section's version and checksums to the file, unless they contradict its own.
func (f *File) identify(section *Section) error {
	const hint = "the counts are for different versions of the source; run the tests again on one version, or --exclude the file"
	origin := section.Origin
	switch {
	case f.Version == "":
		f.Version, f.versionOrigin = section.Version, origin
	case section.Version != "" && section.Version != f.Version:
		return &diag.Error{Position: origin, Hint: hint, Message: fmt.Sprintf("%s has version %q here, but %q at %s",
			f.Path, section.Version, f.Version, f.versionOrigin)}
	}
	for i := range section.Checksums {
		section.Checksums[i].origin = &origin
	}
	var conflict error
	byLine := func(a, b Checksum) int { return cmp.Compare(a.Line, b.Line) }
	agree := func(known *Checksum, other Checksum) {
		if known.Sum != other.Sum && conflict == nil {
			conflict = &diag.Error{Position: origin, Hint: hint, Message: fmt.Sprintf("line %d of %s has checksum %s here, but %s at %s",
				known.Line, f.Path, other.Sum, known.Sum, known.origin)}
		}
	}
	f.Checksums = union(f.Checksums, distinct(section.Checksums, byLine, agree), byLine, agree)
	return conflict
}

// adder adds records, and remembers where the result is not exact.
type adder struct {
	saturated, estimated bool
}

func (a *adder) add(to *uint64, count uint64) {
	sum, carry := bits.Add64(*to, count, 0)
	if carry != 0 {
		sum, a.saturated = math.MaxUint64, true
	}
	*to = sum
}

func compareLines(a, b Line) int { return cmp.Compare(a.Number, b.Number) }

func (a *adder) addLine(to *Line, line Line) { a.add(&to.Count, line.Count) }

func compareFunctions(a, b Function) int {
	if a.Line == b.Line && a.End != b.End {
		return cmp.Compare(a.End, b.End)
	}
	return compareFunctionStarts(a, b)
}

func compareFunctionStarts(a, b Function) int {
	if a.Line != b.Line {
		return cmp.Compare(a.Line, b.Line)
	}
	return strings.Compare(a.Name, b.Name)
}

func compareFunctionNames(a, b Function) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Line, b.Line))
}

func (a *adder) addFunction(to *Function, function Function) {
	a.add(&to.Count, function.Count)
	if to.Unplaced || !function.Unplaced && function.Line < to.Line {
		to.Line, to.Unplaced = function.Line, function.Unplaced
	}
	to.End = max(to.End, function.End)
}

func compareConditions(a, b Condition) int {
	falseLast := func(c Condition) int {
		if c.Sense {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.GroupSize, b.GroupSize), cmp.Compare(a.Index, b.Index),
		strings.Compare(a.Expression, b.Expression), falseLast(a)-falseLast(b))
}

func (a *adder) addCondition(to *Condition, condition Condition) {
	a.add(&to.Count, condition.Count)
	to.Unreachable = to.Unreachable || condition.Unreachable
}

// normalize sorts a section's records and adds up the repeated ones.
func (a *adder) normalize(s *Section) {
	s.Lines = distinct(s.Lines, compareLines, a.addLine)
	s.Functions = distinct(s.Functions, compareFunctionStarts, a.addFunction)
	slices.SortFunc(s.Functions, compareFunctions)
	s.Branches = distinct(s.Branches, compareBranches, a.addBranch)
	s.Conditions = distinct(s.Conditions, compareConditions, a.addCondition)
	s.dropStatedWhereRecorded()
}

// merge adds one normalized section to another, and leaves the two sharing no memory.
func (t *Trace) merge(to, from *Section) {
	var a adder
	to.Lines = union(to.Lines, from.Lines, compareLines, a.addLine)
	to.Functions = a.mergeFunctions(to.Functions, from.Functions)
	to.Branches = a.mergeBranches(to.Branches, from.Branches)
	to.Conditions = union(to.Conditions, from.Conditions, compareConditions, a.addCondition)
	to.Aliases = to.Aliases || from.Aliases
	to.extras.add(from.extras.lines...)
	for kind, stated := range from.Stated {
		known := &to.Stated[kind]
		a.estimated = a.estimated || known.Found > 0 && stated.Found > 0
		*known = Tally{Hit: max(known.Hit, stated.Hit), Found: max(known.Found, stated.Found)}
	}
	a.estimated = to.dropStatedWhereRecorded() || a.estimated
	t.reportLosses(a, from)
}

// dropStatedWhereRecorded reports whether there were totals that records replace.
func (s *Section) dropStatedWhereRecorded() (dropped bool) {
	for kind, records := range [...]int{Lines: len(s.Lines), Functions: len(s.Functions), Branches: len(s.Branches), Conditions: len(s.Conditions)} {
		if records > 0 && s.Stated[kind].Found > 0 {
			s.Stated[kind], dropped = Tally{}, true
		}
	}
	return dropped
}

// mergeFunctions matches by name, since compilers disagree on where a function
// starts. Only a name that one side has at several lines must match by line too.
func (a *adder) mergeFunctions(to, from []Function) []Function {
	if !anyMoved(to, from) {
		return union(to, from, compareFunctions, a.addFunction)
	}
	overloaded := map[string]bool{}
	from = slices.Clone(from)
	for _, side := range [][]Function{to, from} {
		slices.SortFunc(side, compareFunctionNames)
		for i := 1; i < len(side); i++ {
			if side[i].Name == side[i-1].Name {
				overloaded[side[i].Name] = true
			}
		}
	}
	to = union(to, from, func(a, b Function) int {
		if a.Name == b.Name && !overloaded[a.Name] {
			return 0
		}
		return compareFunctionNames(a, b)
	}, a.addFunction)
	slices.SortFunc(to, compareFunctions)
	return to
}

// anyMoved reports whether each side has one name at a place where the other has not.
func anyMoved(a, b []Function) bool {
	if len(a) == 0 {
		return false
	}
	const inA, inB = 1, 2
	unmatched := map[string]int{}
	for len(a) > 0 || len(b) > 0 {
		var name string
		var side int
		switch {
		case len(b) == 0 || len(a) > 0 && compareFunctions(a[0], b[0]) < 0:
			name, side, a = a[0].Name, inA, a[1:]
		case len(a) == 0 || compareFunctions(a[0], b[0]) > 0:
			name, side, b = b[0].Name, inB, b[1:]
		default:
			a, b = a[1:], b[1:]
			continue
		}
		if unmatched[name] |= side; unmatched[name] == inA|inB {
			return true
		}
	}
	return false
}

// distinct sorts records in place and adds up those that compare equal.
func distinct[R any](records []R, compare func(a, b R) int, add func(*R, R)) []R {
	rising := 1
	for rising < len(records) && compare(records[rising-1], records[rising]) < 0 {
		rising++
	}
	if rising >= len(records) {
		return records
	}
	slices.SortFunc(records, compare)
	kept := records[:1]
	for _, record := range records[1:] {
		if last := &kept[len(kept)-1]; compare(*last, record) == 0 {
			add(last, record)
		} else {
			kept = append(kept, record)
		}
	}
	return kept
}

// union adds one sorted list of distinct records to another: in place, as long as they have the same keys.
func union[R any](to, from []R, compare func(a, b R) int, add func(*R, R)) []R {
	same := 0
	for ; same < min(len(to), len(from)) && compare(to[same], from[same]) == 0; same++ {
		add(&to[same], from[same])
	}
	if from = from[same:]; len(from) == 0 {
		return to
	}
	if same == len(to) {
		return append(to, from...)
	}
	// The spare eighth is nearly always enough for what only one side has.
	longer := max(len(to), same+len(from))
	merged := append(make([]R, 0, longer+longer/8), to[:same]...)
	for to = to[same:]; len(to) > 0 && len(from) > 0; {
		order := compare(to[0], from[0])
		if order > 0 {
			merged, from = append(merged, from[0]), from[1:]
			continue
		}
		if order == 0 {
			add(&to[0], from[0])
			from = from[1:]
		}
		merged, to = append(merged, to[0]), to[1:]
	}
	return append(append(merged, to...), from...)
}

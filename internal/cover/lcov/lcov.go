// Package lcov owns LCOV tracefiles: reading those of every common producer,
// adding them up, counting what they cover, and writing them.
package lcov

import (
	"fmt"
	"maps"
	"slices"

	"github.com/whet-compiler/whet/internal/diag"
)

// Trace is the sum of any number of tracefiles. The zero value is an empty one.
type Trace struct {
	// Keep, if set, chooses the source files whose sections are added.
	Keep func(path string) bool

	files map[string]*File
	// extras are the comments and unknown records that stood outside any section.
	extras   textSet
	warnings []Warning
}

// File is all that a trace knows about one source file.
type File struct {
	Path string
	// Version identifies the source's revision, if a section has named it.
	Version       string
	versionOrigin diag.Position
	// Checksums are in the order of their lines.
	Checksums []Checksum
	// Sections are in the order of their tests' names.
	Sections []*Section
	tests    map[string]*pile
}

// Section is the coverage of one source file by one test. In one that comes
// from a trace, the records are in the order of their lines, none is repeated,
// and the version and checksums are left to the File.
type Section struct {
	// Test may be empty.
	Test, Path, Version string
	// Origin is where the section began, for messages.
	Origin     diag.Position
	Lines      []Line
	Functions  []Function
	Branches   []Branch
	Conditions []Condition
	Checksums  []Checksum
	// Aliases says that functions with the same first and last line count as one.
	Aliases bool
	// Stated stands in for each kind of record of which the section has only totals.
	Stated Totals
	// extras are its comments and unknown records.
	extras textSet
}

// Line says how often a source line ran.
type Line struct {
	Number uint32
	Count  uint64
}

// Checksum is the MD5 of a source line, in base 64 without padding.
type Checksum struct {
	Line   uint32
	Sum    string
	origin *diag.Position
}

// Function says how often a function was entered.
type Function struct {
	// Name is the symbol, mangled.
	Name string
	// End is its last line, or 0. A file that has one needs lcov 2.
	Line, End uint32
	Count     uint64
	// Unplaced marks a count for which no record gave a line.
	Unplaced bool
}

// BranchKind is what lcov 2 knows about an edge: 0, or the letter that it writes.
type BranchKind byte

// The kinds of branch besides the ordinary one.
const (
	Exception   BranchKind = 'e'
	Fallthrough BranchKind = 'f'
)

// Branch says how often one way out of a decision was taken.
type Branch struct {
	// Block tells apart the decisions on one line, and Number the ways out of one.
	Line, Block, Number uint32
	Kind                BranchKind
	// Skipped says that the decision was never reached, which is written "-".
	Skipped bool
	// Unreachable keeps the branch out of the totals.
	Unreachable bool
	Count       uint64
	// Label, if any, is written in place of Number.
	Label string
}

// Condition says how often one term of a decision, by being true or by being
// false, settled the outcome. It is the unit of MC/DC coverage.
type Condition struct {
	// Index is the term's place among the GroupSize terms of its decision.
	Line, GroupSize, Index uint32
	Sense                  bool
	// Unreachable keeps the condition out of the totals.
	Unreachable bool
	Count       uint64
	Expression  string
}

// Files returns the source files in the order of their paths.
func (t *Trace) Files() []*File {
	files := inKeyOrder(t.files)
	for _, file := range files {
		file.Sections = nil
		for _, sections := range inKeyOrder(file.tests) {
			file.Sections = append(file.Sections, sections.sum(t))
		}
	}
	return files
}

func inKeyOrder[V any](table map[string]V) []V {
	values := make([]V, 0, len(table))
	for _, key := range slices.Sorted(maps.Keys(table)) {
		values = append(values, table[key])
	}
	return values
}

// Warning is a flaw in the input that does not stop the work.
type Warning struct {
	// Position and Message are those of the first flaw of its kind, and Repeats counts the others.
	diag.Position
	Message string
	Repeats int
	kind    string
}

func (w Warning) String() string {
	text := "warning: " + w.Message
	if w.File != "" {
		text = w.Position.String() + ": " + text
	}
	if w.Repeats > 0 {
		text += fmt.Sprintf(" (and %d more like it)", w.Repeats)
	}
	return text
}

// Warnings returns one warning for each kind of flaw met so far.
func (t *Trace) Warnings() []Warning { return t.warnings }

// warn notes a flaw, whose kind is its format.
func (t *Trace) warn(at diag.Position, format string, args ...any) {
	if i := slices.IndexFunc(t.warnings, func(w Warning) bool { return w.kind == format }); i >= 0 {
		t.warnings[i].Repeats++
		return
	}
	t.warnings = append(t.warnings, Warning{Position: at, Message: fmt.Sprintf(format, args...), kind: format})
}

// textSet holds distinct lines in the order in which they came.
type textSet struct {
	lines []string
	seen  map[string]bool
}

func (s *textSet) add(lines ...string) {
	for _, line := range lines {
		if s.seen == nil {
			s.seen = map[string]bool{}
		}
		if !s.seen[line] {
			s.seen[line] = true
			s.lines = append(s.lines, line)
		}
	}
}

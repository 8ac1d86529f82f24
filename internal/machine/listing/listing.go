// Package listing owns assembly files as text: their syntax, comments, labels
// and markers, and the choice of the loops in them. It parses no operand.
package listing

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine"
)

// Listing is the loops of one file.
type Listing struct {
	File   string
	Syntax Syntax
	Loops  []Loop
	// Compiled says that the user gave a program, and has not seen this text.
	Compiled bool
	lines    []string
	// isGNU says that the text asks GNU as for Intel syntax, where ; separates statements.
	isGNU bool
}

// Origin says how a loop was chosen.
type Origin string

// The origins.
const (
	Marked    Origin = "markers"
	Chosen    Origin = "lines"
	Innermost Origin = "innermost loop"
	Snippet   Origin = "whole text"
)

// Loop is the instructions of one iteration, in the order in which they run.
type Loop struct {
	Origin Origin
	// Label and Function are empty where the text does not tell.
	Label, Function string
	Statements      []Statement
	// Body has all its instructions in the order of the text, with those on other paths than this one.
	Body []Statement
}

// Statement is one instruction.
type Statement struct {
	Text string
	// Line counts from 1, and Offset is in bytes from the start of the line.
	Line, Offset int
	// Source is the place that a .loc directive gives for it, if any.
	Source diag.Position
	Flow   machine.Flow
	// Taken says that it branches in every iteration.
	Taken bool

	labels   []string
	function string
}

// Span is a range of lines, both included.
type Span struct{ First, Last int }

// ParseSpans reads a list such as 4,8-18,20:24.
func ParseSpans(text string) ([]Span, error) {
	var spans []Span
	for item := range strings.SplitSeq(text, ",") {
		first, last, isRange := strings.Cut(strings.ReplaceAll(item, ":", "-"), "-")
		if !isRange {
			last = first
		}
		var span Span
		// What is not a number comes out as 0.
		span.First, _ = strconv.Atoi(strings.TrimSpace(first))
		span.Last, _ = strconv.Atoi(strings.TrimSpace(last))
		if span.First < 1 || span.Last < span.First {
			return nil, fmt.Errorf("%q is not a line or a range of lines, such as 8-18", item)
		}
		spans = append(spans, span)
	}
	return spans, nil
}

// Read finds a file's loops: the chosen lines if there are any, else the marked
// regions, else the innermost loops, else the whole text.
func Read(file, text string, chosen []Span) (*Listing, error) {
	l := newListing(file, text)
	if strings.ContainsRune(text, 0) {
		return nil, l.fail("this is not assembly text").WithHint("give the compiler's output under -S, in UTF-8")
	}
	if len(chosen) > 0 {
		return l, l.readChosen(chosen)
	}
	regions, err := l.markedRegions()
	if err != nil {
		return nil, err
	}
	if len(regions) > 0 {
		return l, l.readMarked(regions)
	}
	if statements := l.findLoops(); len(statements) == 0 {
		return nil, l.fail("there are no instructions")
	} else if len(l.Loops) == 0 {
		l.addStraight(Snippet, statements)
	}
	return l, nil
}

// InnermostLoops finds the innermost loops of a compiler's output, which may have none.
func InnermostLoops(file, text string) *Listing {
	l := newListing(file, text)
	l.Compiled = true
	l.findLoops()
	return l
}

func newListing(file, text string) *Listing {
	// Text from a web page has spaces that do not break.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(diag.TrimBOM(text))
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	isGNU := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), ".intel_syntax") })
	return &Listing{File: file, lines: lines, isGNU: isGNU}
}

func (l *Listing) findLoops() []Statement {
	whole := Span{1, len(l.lines)}
	l.Syntax = l.detectSyntax(whole)
	statements := l.scan(whole)
	l.Loops = innermostLoops(statements)
	return statements
}

func (l *Listing) readChosen(spans []Span) error {
	for _, span := range spans {
		if span.Last > len(l.lines) {
			return l.fail("there is no line %d; the last is %d", span.Last, len(l.lines))
		}
	}
	l.Syntax = l.detectSyntax(spans...)
	statements := l.scan(spans...)
	if len(statements) == 0 {
		return l.fail("the chosen lines hold no instruction")
	}
	l.addStraight(Chosen, statements)
	return nil
}

func (l *Listing) readMarked(regions []Span) error {
	l.Syntax = l.detectSyntax(regions...)
	for _, region := range regions {
		statements := l.scan(region)
		if len(statements) == 0 {
			return l.errorAt(region.First-1, "there is no instruction between this marker and its end")
		}
		// Several tools' markers may surround one loop.
		if !slices.ContainsFunc(l.Loops, func(other Loop) bool {
			return other.Statements[0].Line == statements[0].Line && len(other.Statements) == len(statements)
		}) {
			l.addStraight(Marked, statements)
		}
	}
	return nil
}

// addStraight takes statements as a loop in which only the closing branch is taken.
func (l *Listing) addStraight(origin Origin, statements []Statement) {
	for i := range statements {
		s := &statements[i]
		s.Taken = s.Flow != machine.Next && (s.Flow != machine.Branch || i == len(statements)-1)
	}
	l.Loops = append(l.Loops, newLoop(origin, statements))
}

func newLoop(origin Origin, statements []Statement) Loop {
	loop := Loop{Origin: origin, Function: statements[0].function, Statements: statements, Body: statements}
	labels := statements[0].labels
	if target := statements[len(statements)-1].target(); slices.Contains(labels, target) {
		loop.Label = target
	} else if len(labels) > 0 {
		loop.Label = labels[0]
	}
	return loop
}

// Errorf returns a diagnostic at a statement.
func (l *Listing) Errorf(s *Statement, format string, args ...any) *diag.Error {
	failure := diag.At(l.File, l.lines[s.Line-1], s.Offset, format, args...)
	failure.Line = s.Line
	return failure
}

func (l *Listing) errorAt(line int, format string, args ...any) *diag.Error {
	text := l.lines[line-1]
	return l.Errorf(&Statement{Line: line, Offset: len(text) - len(strings.TrimLeft(text, " \t"))}, format, args...)
}

func (l *Listing) fail(format string, args ...any) *diag.Error {
	return &diag.Error{Position: diag.Position{File: l.File}, Message: fmt.Sprintf(format, args...)}
}

package report

import (
	"bytes"
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/diag"
)

// CoveredSource is a source file's text, if it was found.
type CoveredSource struct {
	Found bool
	Text  string
	// Notice, if any, says why the text is missing or cannot be trusted.
	Notice string
}

// WriteFile appends the page Files[i].
func (s *CoverageSite) WriteFile(to *bytes.Buffer, i int, source CoveredSource) error {
	file := s.summary.Files[i]
	section := file.Combined
	view := coverageView{
		Trail:    append(topTrail(), coverageLink{s.homes[i].name, CoverageIndex}),
		Name:     s.names[i],
		Detail:   file.Path,
		HasMarks: len(section.Branches)+len(section.Conditions) > 0,
	}
	if source.Notice != "" {
		view.Notices = append(view.Notices, source.Notice)
	}
	if section.Stated != (lcov.Totals{}) {
		view.Notices = append(view.Notices, "The tracefile has totals for this file, without the records behind them.")
	}
	// The page's own buffer has room to spare for building the rows.
	rows := markup(to.AvailableBuffer())
	length, last := rows.listing(*section, diag.TrimBOM(source.Text))
	if source.Found && last > length {
		view.Notices = append(view.Notices, fmt.Sprintf("The source ends at line %d, but there are counts up to line %d.", length, last))
	}
	view.Source, rows = template.HTML(rows), rows[:0]
	rows.functions(section.Functions)
	view.Functions = template.HTML(rows)
	return s.render(to, s.Files[i], file.Totals, view)
}

// markup builds the rows of a file's tables, which are too many for a template.
// It leaves out the end tags and quotes that HTML can do without.
type markup []byte

func (m *markup) raw(text string) *markup {
	*m = append(*m, text...)
	return m
}

func (m *markup) number(n uint64) *markup {
	*m = strconv.AppendUint(*m, n, 10)
	return m
}

// text appends what must stay text, in an element or a quoted attribute.
// Control characters and bytes that are not UTF-8 become visible signs.
func (m *markup) text(text string) *markup {
	const controlPictures = '\u2400'
	done := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c > '>' && c < utf8.RuneSelf || c == ' ' || c > '&' && c < '<' || c == '=' || c == '\t' {
			continue
		}
		m.raw(text[done:i])
		switch r, size := utf8.DecodeRuneInString(text[i:]); {
		case r == '<':
			m.raw("&lt;")
		case r == '>':
			m.raw("&gt;")
		case r == '&':
			m.raw("&amp;")
		case r == '"':
			m.raw("&quot;")
		case r < ' ':
			*m = utf8.AppendRune(*m, controlPictures+r)
		default:
			*m = utf8.AppendRune(*m, r)
			i += size - 1
		}
		done = i + 1
	}
	return m.raw(text[done:])
}

// listing appends a row for each line that has text or records. It returns
// the number of lines in the text, and the last line that it has shown.
func (m *markup) listing(rest lcov.Section, text string) (length, last uint64) {
	for {
		number := nextRecordedLine(&rest)
		var line string
		if text != "" && number > 0 {
			length++
			number = length
			line, text, _ = strings.Cut(text, "\n")
		} else if number == math.MaxUint64 {
			return length, last
		}
		last = number
		m.row(&rest, number)
		m.raw("<td>").text(strings.TrimSuffix(line, "\r")).raw("</tr>\n")
	}
}

// nextRecordedLine returns the lowest line with a record, or math.MaxUint64.
func nextRecordedLine(rest *lcov.Section) uint64 {
	next := uint64(math.MaxUint64)
	if len(rest.Lines) > 0 {
		next = uint64(rest.Lines[0].Number)
	}
	if len(rest.Branches) > 0 {
		next = min(next, uint64(rest.Branches[0].Line))
	}
	if len(rest.Conditions) > 0 {
		next = min(next, uint64(rest.Conditions[0].Line))
	}
	if len(rest.Functions) > 0 {
		next = min(next, uint64(rest.Functions[0].Line))
	}
	return next
}

// row starts a line's row, with all but its text, and takes its records from rest.
func (m *markup) row(rest *lcov.Section, number uint64) {
	m.raw("<tr id=L").number(number)
	counted := len(rest.Lines) > 0 && uint64(rest.Lines[0].Number) == number
	if counted && rest.Lines[0].Count > 0 {
		m.raw(" class=hit")
	} else if counted {
		m.raw(" class=missed")
	}
	m.raw("><th>").number(number).raw("<td>")
	for first := true; len(rest.Branches) > 0 && uint64(rest.Branches[0].Line) == number; first = false {
		if !first {
			m.raw(" ")
		}
		rest.Branches = m.block(rest.Branches)
	}
	for ; len(rest.Conditions) > 0 && uint64(rest.Conditions[0].Line) == number; rest.Conditions = rest.Conditions[1:] {
		m.condition(rest.Conditions[0])
	}
	if m.raw("<td>"); counted {
		m.number(rest.Lines[0].Count)
		rest.Lines = rest.Lines[1:]
	}
	for len(rest.Functions) > 0 && uint64(rest.Functions[0].Line) == number {
		rest.Functions = rest.Functions[1:]
	}
}

// block appends a mark for each branch of the first decision, and returns the other decisions' branches.
func (m *markup) block(branches []lcov.Branch) []lcov.Branch {
	for first := branches[0]; len(branches) > 0 && branches[0].Line == first.Line && branches[0].Block == first.Block; branches = branches[1:] {
		b := &branches[0]
		m.startMark(b.Count, b.Unreachable, b.Label)
		switch b.Kind {
		case lcov.Exception:
			m.raw(" (exception)")
		case lcov.Fallthrough:
			m.raw(" (fallthrough)")
		}
		switch {
		case b.Count > 0:
			m.raw(`">+</b>`)
		case b.Skipped:
			m.raw(`">#</b>`)
		default:
			m.raw(`">−</b>`)
		}
	}
	return branches
}

func (m *markup) condition(c lcov.Condition) {
	sign := "F"
	if c.Sense {
		sign = "T"
	}
	if c.Count == 0 {
		sign = strings.ToLower(sign)
	}
	m.startMark(c.Count, c.Unreachable, c.Expression)
	m.raw(`">`).raw(sign).raw("</b>")
}

// startMark leaves the mark's title open.
func (m *markup) startMark(count uint64, unreachable bool, label string) {
	switch m.raw("<b"); {
	case unreachable:
		m.raw(" class=unreachable")
	case count == 0:
		m.raw(" class=untaken")
	}
	if m.raw(` title="`); label != "" {
		m.text(label).raw(": ")
	}
	if m.number(count); unreachable {
		m.raw(" (unreachable)")
	}
}

func (m *markup) functions(functions []lcov.Function) {
	for _, function := range functions {
		if m.raw("<tr"); function.Count == 0 {
			m.raw(" class=missed")
		}
		m.raw("><td")
		name := readableName(function.Name)
		if name != function.Name {
			m.raw(` title="`).text(function.Name).raw(`"`)
		}
		if function.Unplaced {
			m.raw(">").text(name).raw("<td>")
		} else {
			m.raw("><a href=#L").number(uint64(function.Line)).raw(">").text(name).raw("</a><td>").number(uint64(function.Line))
		}
		m.raw("<td>").number(function.Count).raw("</tr>\n")
	}
}

// readableName demangles a symbol. llvm-cov puts the file's name before a static function's.
func readableName(symbol string) string {
	// A short symbol can stand for a name of any length.
	const log2Longest = 14
	if end := strings.LastIndexAny(symbol, ":;"); end >= 0 && strings.HasPrefix(symbol[end+1:], "_Z") {
		symbol = symbol[end+1:]
	}
	return demangle.Filter(symbol, demangle.MaxLength(log2Longest))
}

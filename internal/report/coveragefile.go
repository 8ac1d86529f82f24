package report

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/whet-compiler/whet/internal/cover/lcov"
)

// CoveredSource is a source file's text, if it was found.
type CoveredSource struct {
	Found bool
	Text  []byte
	// Notice, if any, says why the text is missing or cannot be trusted.
	Notice string
}

// AppendFile appends the page Files[i].
func (s *CoverageSite) AppendFile(page []byte, i int, source CoveredSource) ([]byte, error) {
	file := s.summary.Files[i]
	section := file.Combined
	view := coverageView{
		Trail:        append(topTrail(), coverageLink{s.homes[i].name, CoverageIndex}),
		Name:         s.names[i],
		Detail:       file.Path,
		HasMarks:     len(section.Branches)+len(section.Conditions) > 0,
		HasFunctions: len(section.Functions) > 0,
		Rows:         rowsPlace,
	}
	if source.Notice != "" {
		view.Notices = append(view.Notices, source.Notice)
	}
	if section.Stated != (lcov.Totals{}) {
		view.Notices = append(view.Notices, "The tracefile has totals for this file, without the records behind them.")
	}
	text := bytes.TrimPrefix(source.Text, []byte("\ufeff"))
	length := uint64(bytes.Count(text, []byte("\n")))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		length++
	}
	if n := len(section.Lines); source.Found && n > 0 && uint64(section.Lines[n-1].Number) > length {
		view.Notices = append(view.Notices, fmt.Sprintf("The source ends at line %d, but there are counts up to line %d.", length, section.Lines[n-1].Number))
	}
	frame, err := s.render(s.Files[i], file.Totals, view)
	if err != nil {
		return nil, err
	}
	start, frame, _ := bytes.Cut(frame, []byte(rowsPlace))
	middle, end, _ := bytes.Cut(frame, []byte(rowsPlace))
	m := markup(append(page, start...))
	m.functions(section.Functions)
	m = append(m, middle...)
	m.listing(*section, text)
	return append(m, end...), nil
}

// rowsPlace stands for a table's rows in the template's output. No escaped text can look like it.
const rowsPlace = "<!--rows-->"

// listing appends a row for each line that has text or records.
func (m *markup) listing(rest lcov.Section, text []byte) {
	if nextRecordedLine(&rest) == 0 {
		m.row(&rest, 0, nil)
	}
	var number uint64
	for line := range bytes.Lines(text) {
		number++
		m.row(&rest, number, bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))
	}
	for number = nextRecordedLine(&rest); number != math.MaxUint64; number = nextRecordedLine(&rest) {
		m.row(&rest, number, nil)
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

// row appends a line's row, and takes its records from rest. It leaves out
// the end tags and quotes that HTML can do without.
func (m *markup) row(rest *lcov.Section, number uint64, text []byte) {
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
	m.raw("<td>").escape(text).raw("</tr>\n")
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

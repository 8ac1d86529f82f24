package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
)

// Patch is the changes for one finding.
type Patch struct {
	// Code is what it adds, on one line.
	Code  string
	edits []edit
}

// edit replaces the bytes from start up to end.
type edit struct {
	file       *csource.File
	start, end int
	text       string
	// order ranks insertions at one place, and scope is the function whose code is replaced.
	order int
	scope *scope
}

// At one place, a header comes first, then a block opens, statements follow, and a block closes last.
const (
	headerOrder = iota - 2
	openingOrder
	statementOrder
	closingOrder
)

func (e edit) overlaps(other edit) bool {
	isSame := e.start == other.start && e.end == other.end && e.text == other.text
	return e.file == other.file && e.start < other.end && other.start < e.end && !isSame
}

// Add takes in the changes of another patch.
func (p *Patch) Add(other *Patch) {
	p.Code, p.edits = cmp.Or(p.Code, other.Code), append(p.edits, other.edits...)
}

// Conflicts reports whether two patches change the same code.
func (p *Patch) Conflicts(other *Patch) bool {
	return slices.ContainsFunc(p.edits, func(e edit) bool { return slices.ContainsFunc(other.edits, e.overlaps) })
}

func (p *Patch) insert(f *csource.File, at, order int, text string) {
	p.edits = append(p.edits, edit{file: f, start: at, end: at, text: text, order: order})
}

func (p *Patch) replace(s *scope, code csource.Span, text string) {
	p.edits = append(p.edits, edit{s.File, s.Tokens[code.First].Start, s.Tokens[code.Last].End, text, statementOrder, s})
}

// remove deletes some code, with its lines if nothing else is on them.
func (p *Patch) remove(s *scope, code csource.Span) {
	start, end := s.Tokens[code.First].Start, s.Tokens[code.Last].End
	if rest := s.Text[end:s.LineEnd(end)]; s.StartsLine(start) && strings.TrimSpace(rest) == "" {
		start, end = s.LineStart(start), s.LineEnd(end)
	} else if strings.TrimSpace(rest) == "" {
		start = len(strings.TrimRight(s.Text[:start], " \t"))
	} else {
		end += len(rest) - len(strings.TrimLeft(rest, " \t"))
	}
	p.edits = append(p.edits, edit{s.File, start, end, "", statementOrder, s})
}

// dropAssignment removes a value that is overwritten unread. A declaration that only the next statement assigns moves there.
func (p *Patch) dropAssignment(s *scope, name int, next csource.Span) {
	statement := s.statementAt(name)
	switch {
	case name == statement.First:
		p.remove(s, statement)
	case next.First == statement.Last+1 && s.Is(next.First, s.Tokens[name].Text) && s.IsAssignment(next.First+1):
		p.remove(s, statement)
		p.insert(s.File, s.Tokens[next.First].Start, closingOrder, s.Text[s.Tokens[statement.First].Start:s.Tokens[name].Start])
	default:
		p.edits = append(p.edits, edit{s.File, s.Tokens[name].End, s.Tokens[statement.Last].Start, "", statementOrder, s})
	}
}

// isInBlock reports whether other statements may stand beside one.
func (s *scope) isInBlock(statement csource.Span) bool { return s.Is(statement.First-1, ";", "{", "}") }

// indentStep returns one level of indentation, as the function has it, or else the code before it.
func (s *scope) indentStep() string {
	for _, code := range []csource.Span{s.body, {First: max(0, s.Tokens[s.body.First].Parent), Last: s.body.Last}, s.All()} {
		for i := code.First + 1; i < code.Last; i++ {
			if token := s.Tokens[i]; s.Is(i-1, "{") && s.StartsLine(token.Start) {
				if step, isInner := strings.CutPrefix(s.Indentation(token.Start), s.Indentation(s.Tokens[s.Tokens[i-1].Partner].Start)); isInner && step != "" {
					return step
				}
			}
		}
	}
	return "    "
}

// separator returns what goes between a statement and a new one beside it. It gives a lone body braces.
func (p *Patch) separator(s *scope, statement csource.Span) string {
	start, end := s.Tokens[statement.First].Start, s.Tokens[statement.Last].End
	newline := s.Newline()
	if s.isInOneLineBlock(statement) {
		return p.unfold(s, s.Tokens[statement.First].Parent)
	} else if s.isInBlock(statement) {
		if s.StartsLine(start) {
			return newline + s.Indentation(start)
		}
		return " "
	}
	header := s.Tokens[statement.First-1]
	outer, inner := s.Indentation(s.Tokens[header.Partner].Start), s.Indentation(start)
	opening := " {"
	if s.prefersBracesAlone() {
		opening = newline + outer + "{"
	}
	if !s.StartsLine(start) {
		inner = outer + s.indentStep()
		p.edits = append(p.edits, edit{file: s.File, start: header.End, end: start, text: opening + newline + inner, order: openingOrder})
	} else {
		p.insert(s.File, header.End, openingOrder, opening)
	}
	p.insert(s.File, s.afterComment(end), closingOrder+len(s.Text)-len(outer), newline+outer+"}")
	return newline + inner
}

// isInOneLineBlock reports whether a statement is in braces that are on one line, with no others within or around them there.
func (s *scope) isInOneLineBlock(statement csource.Span) bool {
	open := s.Tokens[statement.First].Parent
	line := func(token int) int { return s.Line(s.Tokens[token].Start) }
	block, outer := csource.Span{First: open + 1, Last: s.Tokens[open].Partner}, s.Tokens[open].Parent
	return s.isInBlock(statement) && line(open) == line(block.Last) && (!s.Is(outer, "{") || line(outer) < line(open)) && len(s.Among(s.Comments, block)) == 0
}

// unfold gives each statement of a block a line of its own, and returns what goes between them.
func (p *Patch) unfold(s *scope, open int) string {
	outer := s.Newline() + s.Indentation(s.Tokens[open].Start)
	breakBefore := func(token int, text string) {
		p.edits = append(p.edits, edit{file: s.File, start: s.Tokens[token-1].End, end: s.Tokens[token].Start, text: text, order: openingOrder})
	}
	block := csource.Span{First: open, Last: s.Tokens[open].Partner}
	for first := open + 1; first < block.Last; first = s.Statements(block, first)[1].Last + 1 {
		breakBefore(first, outer+s.indentStep())
	}
	breakBefore(block.Last, outer)
	p.edits[len(p.edits)-1].order = closingOrder
	return outer + s.indentStep()
}

// afterComment returns the end of the comment that follows an offset on its line, or else the offset.
func (s *scope) afterComment(offset int) int {
	for _, comment := range s.Comments {
		if comment.Start >= offset && comment.Start < s.LineEnd(offset) && strings.TrimSpace(s.Text[offset:comment.Start]) == "" {
			return comment.End
		}
	}
	return offset
}

func (s *scope) prefersBracesAlone() bool {
	balance := 0
	for i, token := range s.Tokens {
		if token.Text == "{" && s.Is(i-1, ")") && s.Is(s.Previous(i-1), "if", "for", "while") {
			if balance--; s.StartsLine(token.Start) {
				balance += 2
			}
		}
	}
	return balance > 0
}

// pragmasBefore returns those that apply to a statement.
func (s *scope) pragmasBefore(statement csource.Span) []csource.Token {
	return slices.DeleteFunc(s.Among(s.Directives, csource.Span{First: statement.First - 1, Last: statement.First}), func(d csource.Token) bool {
		return !strings.Contains(d.Text, "pragma")
	})
}

func (p *Patch) insertBefore(s *scope, statement csource.Span, lines ...string) {
	if len(lines) == 0 {
		return
	}
	separator, at := p.separator(s, statement), s.Tokens[statement.First].Start
	if separator == " " && strings.HasPrefix(lines[len(lines)-1], "//") {
		separator = s.Newline() + s.Indentation(at)
	}
	text := strings.Join(lines, separator) + separator
	if pragmas := s.pragmasBefore(statement); len(pragmas) > 0 {
		at, text = s.LineStart(pragmas[0].Start), s.Indentation(at)+strings.Join(lines, separator)+s.Newline()
	}
	p.insert(s.File, at, statementOrder, text)
}

func (p *Patch) insertAfter(s *scope, statement csource.Span, line string) {
	separator, at := p.separator(s, statement), s.Tokens[statement.Last].End
	if s.isInBlock(statement) && !s.isInOneLineBlock(statement) && !s.StartsLine(s.Tokens[statement.Last+1].Start) {
		separator = " "
	} else if separator != " " {
		at = s.afterComment(at)
	}
	p.insert(s.File, at, statementOrder, separator+line)
}

// needHeader includes the mathematical library, unless the file does or already uses it.
func (p *Patch) needHeader(s *scope, st style) {
	if includes(s.File, `cmath|math\.h|tgmath\.h`) || len(libraryCalls(s.File)) > 0 || s.sources.isCUDA(s.File) {
		return
	}
	line := "#include <math.h>"
	if st.prefix != "" {
		line = "#include <cmath>"
	}
	// It goes among the first system headers, in their order, or else before anything that is conditional.
	isSystem, isGuard := regexp.MustCompile(`^#\s*include\s*<`), regexp.MustCompile(`^#\s*(ifndef \w+_H\w*|define \w+\s*$|pragma once|define _)`)
	at, text := s.LineStart(s.Tokens[0].Start), line+s.Newline()+s.Newline()
	if len(s.Comments) > 0 && s.Comments[0].Start < at && !strings.Contains(s.Text[s.Comments[0].End:at], s.Newline()+s.Newline()) {
		at = s.LineStart(0)
	}
	hasSystem := false
	for _, directive := range s.Directives {
		if directive.Start > s.Tokens[0].Start || hasSystem && (!isSystem.MatchString(directive.Text) || directive.Text > line) {
			break
		}
		if isGuard.MatchString(directive.Text) {
			at, text = s.LineEnd(directive.End), s.Newline()+line+s.Newline()
			continue
		}
		at, text = s.LineStart(directive.Start), line+s.Newline()
		if !isSystem.MatchString(directive.Text) || directive.Text > line {
			break
		}
		at, hasSystem = s.LineEnd(directive.End), true
	}
	p.insert(s.File, at, headerOrder, text)
}

package listing

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// scanner splits lines into statements, and keeps what labels and directives say about them.
type scanner struct {
	syntax     Syntax
	isGNU      bool
	statements []Statement
	// next gathers what is known of the statement to come.
	next      Statement
	inComment bool
	files     map[string]string
}

func (l *Listing) scan(spans ...Span) []Statement {
	s := scanner{syntax: l.Syntax, isGNU: l.isGNU, files: map[string]string{}}
	for _, span := range spans {
		for number := span.First; number <= span.Last; number++ {
			if marker, isMarker := l.byteMarkerAt(number); isMarker {
				number = marker.last
				continue
			}
			s.next.Line = number
			s.scanLine(l.lines[number-1])
		}
	}
	return s.statements
}

func (s *scanner) scanLine(line string) {
	start, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case s.inComment:
			if start = i + 1; strings.HasPrefix(line[i:], "*/") {
				s.inComment, start = false, i+2
				i++
			}
		case c == '\\':
			i++
		case quoted || c == '"':
			quoted = quoted != (c == '"')
		case c != '/' && c != '#' && c != ';':
		case s.startsComment(line, i):
			s.take(line[:i], start)
			return
		case c == ';' || strings.HasPrefix(line[i:], "/*"):
			s.take(line[:i], start)
			s.inComment, start = c == '/', i+1
		}
	}
	s.take(line, start)
}

func (s *scanner) startsComment(line string, at int) bool {
	switch line[at] {
	case '#':
		return s.syntax != AArch64 || strings.TrimSpace(line[:at]) == ""
	case ';':
		// MASM's and Apple's comments stand apart; GNU's separator follows its statement.
		return !s.isGNU && (s.syntax == Intel || s.syntax != ATT && (at == 0 || line[at-1] <= ' '))
	}
	return strings.HasPrefix(line[at:], "//")
}

// take deals with the labels, and then the directive or instruction, in line[start:].
func (s *scanner) take(line string, start int) {
	text := s.takeLabels(strings.TrimSpace(line[start:]))
	first, rest := cutWord(text)
	second, _ := cutWord(rest)
	switch first = strings.ToLower(first); {
	// Text that is copied from a web page can have the rules of a table in it.
	case strings.Trim(text, "| \t") == "":
	case strings.EqualFold(second, "proc"):
		s.addLabel(text[:len(first)])
	case first == ".loc" || first == ".file":
		s.locate(first, rest)
	case isDirective(first, second):
	default:
		statement := s.next
		statement.Text, statement.Offset = text, start+strings.Index(line[start:], text)
		if slices.Contains([]string{"rep", "repz", "notrack", "bnd"}, first) {
			first = strings.ToLower(second)
		}
		statement.Flow = s.syntax.flowOf(first)
		s.statements, s.next.labels = append(s.statements, statement), nil
	}
}

func cutWord(text string) (word, rest string) {
	if end := strings.IndexAny(text, " \t"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

func (s *scanner) takeLabels(text string) (rest string) {
	for {
		colon := strings.IndexByte(text, ':')
		if colon > 0 && strings.ContainsAny(text[:colon], " \t(") || strings.Contains(text, "::") {
			// Only a demangled name has spaces or colons, and it stands alone.
			if colon = -1; strings.HasSuffix(text, ":") {
				colon = len(text) - 1
			}
		}
		if colon <= 0 {
			return text
		}
		s.addLabel(text[:colon])
		text = strings.TrimSpace(text[colon+1:])
	}
}

func (s *scanner) addLabel(name string) {
	s.next.labels = append(s.next.labels, name)
	if !strings.ContainsAny(name[:1], ".$L0123456789") {
		s.next.function = strings.Trim(name, `"`)
	}
}

var (
	// These make or hide instructions. They are kept as statements, which are refused if a loop has them.
	generators = strings.Fields(".inst .insn .rept .irp .irpc .macro .if .ifdef .ifndef .else .include .incbin")
	// MASM's directives come first, or after a name.
	leadingDirectives = strings.Fields("include includelib public extrn extern end align npad org comm title assume db dw dd dq")
	namingDirectives  = strings.Fields("= segment ends endp equ label db dw dd dq")
)

func isDirective(first, second string) bool {
	if first[0] == '.' {
		return !slices.Contains(generators, first)
	}
	return slices.Contains(leadingDirectives, first) || slices.Contains(namingDirectives, strings.ToLower(second))
}

// locate follows `.file NUMBER ["DIRECTORY"] "NAME"` and `.loc NUMBER LINE`.
func (s *scanner) locate(directive, arguments string) {
	file, rest := cutWord(arguments)
	if directive == ".loc" {
		digits, _ := cutWord(rest)
		line, _ := strconv.Atoi(digits) // 0 is unknown
		s.next.Source = diag.Position{File: s.files[file], Line: line}
		return
	}
	for {
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return
		}
		name, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		s.files[file], rest = path.Clean(name), strings.TrimSpace(rest[len(quoted):])
	}
}

// target returns the last word of a branch, which is its label if it has one.
func (s *Statement) target() string { return s.Text[strings.LastIndexAny(s.Text, " \t,")+1:] }

package irtext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// scanner splits text into tokens: words and numbers, names with their sigil,
// strings with their quotes, line breaks, punctuation, and "" at the end.
// An error is a panic with a *diag.Error, which Parse recovers.
type scanner struct {
	file, source string
	token        string
	// offset is where token starts.
	offset int
}

func (s *scanner) failAt(offset int, format string, args ...any) {
	panic(diag.At(s.file, s.source, offset, format, args...))
}

func (s *scanner) expected(what string) {
	found := strconv.Quote(s.token[:min(len(s.token), 40)])
	switch s.token {
	case "":
		found = "the end of the file"
	case "\n":
		found = "the end of the line"
	}
	s.failAt(s.offset, "expected %s, found %s", what, found)
}

// next returns the current token and moves past it.
func (s *scanner) next() string {
	token := s.token
	rest := strings.TrimLeft(s.source[s.offset+len(token):], " \t\r")
	if strings.HasPrefix(rest, ";") {
		comment, _, _ := strings.Cut(rest, "\n")
		rest = rest[len(comment):]
	}
	s.offset = len(s.source) - len(rest)
	s.token = rest[:s.tokenLength(rest)]
	return token
}

func (s *scanner) tokenLength(rest string) int {
	if rest == "" {
		return 0
	}
	if strings.HasPrefix(rest, "->") {
		return len("->")
	}
	n := 0
	if strings.IndexByte("%@!^+-", rest[0]) >= 0 {
		n++
	}
	if strings.HasPrefix(rest[n:], `"`) {
		quoted, err := strconv.QuotedPrefix(rest[n:])
		if err != nil {
			s.failAt(s.offset, "this string is not closed, or has a bad escape")
		}
		return n + len(quoted)
	}
	isNumber := rest[0] == '-' || '0' <= rest[0] && rest[0] <= '9'
	for n < len(rest) && (isNameByte(rest[n]) || isNumber && (rest[n] == '+' || rest[n] == '-') && rest[n-1] == 'e') {
		n++
	}
	return max(n, 1)
}

func (s *scanner) accept(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.expected(strconv.Quote(token))
	}
}

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.token, prefix) }

// atLabel reports whether a colon follows the current token.
func (s *scanner) atLabel() bool {
	ahead := *s
	ahead.next()
	return ahead.token == ":"
}

func (s *scanner) endLine() {
	if s.token != "" && s.token != "\n" {
		s.expected("the end of the line")
	}
	s.skipBlankLines()
}

func (s *scanner) skipBlankLines() {
	for s.token == "\n" {
		s.next()
	}
}

// name reads a bare or quoted name after a sigil, which may be empty.
func (s *scanner) name(sigil, what string) string {
	name, ok := strings.CutPrefix(s.token, sigil)
	if strings.HasPrefix(name, `"`) {
		name, _ = strconv.Unquote(name)
	} else if name != "" && !isNameByte(name[0]) {
		ok = false
	}
	if !ok || name == "" {
		s.expected(what)
	}
	s.next()
	return name
}

func (s *scanner) text() string {
	if !s.at(`"`) {
		s.expected("a string")
	}
	text, _ := strconv.Unquote(s.next())
	return text
}

// integer reads any 64 bits, signed or unsigned.
func (s *scanner) integer() int64 {
	n, err := strconv.ParseInt(s.token, 0, 64)
	if err != nil {
		unsigned, err := strconv.ParseUint(s.token, 0, 64)
		if err != nil {
			s.expected("an integer")
		}
		n = int64(unsigned)
	}
	s.next()
	return n
}

// count reads an integer from 0 to limit.
func (s *scanner) count(limit int64) int64 {
	offset := s.offset
	n := s.integer()
	if n < 0 || n > limit {
		s.failAt(offset, "%d is not between 0 and %d", n, limit)
	}
	return n
}

const (
	maxSize  = 1 << 47
	maxAlign = 1 << 32
)

// alignment reads "align N" if it is next, and otherwise returns 0.
func (s *scanner) alignment() int64 {
	offset := s.offset
	if !s.accept("align") {
		return 0
	}
	n := s.count(maxAlign)
	if n&(n-1) != 0 {
		s.failAt(offset, "an alignment must be a power of two")
	}
	return n
}

// choice reads one of the words if it is next and returns its index, else 0.
func (s *scanner) choice(words []string) int {
	i := slices.Index(words, s.token)
	if i <= 0 {
		return 0
	}
	s.next()
	return i
}

// bits reads any of the words and returns the set of their indices.
func (s *scanner) bits(words []string) (set uint32) {
	for {
		i := slices.Index(words, s.token)
		if i < 0 {
			return set
		}
		set |= 1 << i
		s.next()
	}
}

var scalarTypes = map[string]ir.Type{"f16": ir.F16, "f32": ir.F32, "f64": ir.F64, "f80": ir.F80, "f128": ir.F128, "ptr": ir.Ptr}

// typeNamed returns the type of values that a word names, or Void.
func typeNamed(word string) ir.Type {
	elem, length, isVector := strings.Cut(word, "x")
	t := scalarTypes[elem]
	if width, ok := strings.CutPrefix(elem, "i"); ok {
		if bits, err := strconv.Atoi(width); err == nil && 0 < bits && bits <= ir.MaxIntBits {
			t = ir.Int(bits)
		}
	}
	if !isVector {
		return t
	}
	if lanes, err := strconv.Atoi(length); err == nil && t != ir.Void && 0 < lanes && lanes <= ir.MaxLanes {
		return t.Vector(lanes)
	}
	return ir.Void
}

func (s *scanner) valueType() ir.Type {
	t := typeNamed(s.token)
	if t == ir.Void {
		s.expected("a type")
	}
	s.next()
	return t
}

package ptx

import (
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	identifier
	// directive is any word that starts with a dot, so also a type or a modifier.
	directive
	number
	quoted
	punctuation
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

// scanner stands on one token.
type scanner struct {
	source
	token token
	end   int
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$'
}

// next returns the current token and moves on.
func (s *scanner) next() token {
	current := s.token
	s.skipSpace()
	start := s.end
	kind := s.scanToken()
	s.token = token{kind, s.text[start:s.end], start}
	return current
}

func (s *scanner) skipSpace() {
	for s.end < len(s.text) {
		switch rest := s.text[s.end:]; {
		case rest[0] == ' ' || '\t' <= rest[0] && rest[0] <= '\r':
			s.end++
		case strings.HasPrefix(rest, "//"):
			s.end = s.lineEnd(s.end)
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				s.fail(s.end, "this comment never ends")
			}
			s.end += length + len("/**/")
		default:
			return
		}
	}
}

func (s *scanner) lineEnd(offset int) int {
	if length := strings.IndexByte(s.text[offset:], '\n'); length >= 0 {
		return offset + length
	}
	return len(s.text)
}

func (s *scanner) scanToken() tokenKind {
	if s.end == len(s.text) {
		return endOfText
	}
	start, first := s.end, s.text[s.end]
	s.end++
	switch {
	case isDigit(first):
		s.scanWord(".")
		if mantissa, hasExponent := strings.CutSuffix(strings.ToLower(s.text[start:s.end]), "e"); hasExponent && strings.Trim(mantissa, "0123456789.") == "" {
			s.scanWord("+", "-")
		}
		return number
	case first == '.':
		s.scanWord("::")
		return directive
	case first == '%' || isWordByte(first):
		s.scanWord()
		return identifier
	case first == '"':
		for ; s.end < len(s.text) && s.text[s.end] != '\n'; s.end++ {
			switch s.text[s.end] {
			case '"':
				s.end++
				return quoted
			case '\\':
				s.end++
			}
		}
		s.fail(start, "this string never ends")
	}
	return punctuation
}

// scanWord passes word bytes and the joiners.
func (s *scanner) scanWord(joiners ...string) {
	for start := -1; start != s.end; {
		for start = s.end; s.end < len(s.text) && isWordByte(s.text[s.end]); {
			s.end++
		}
		for _, joiner := range joiners {
			if strings.HasPrefix(s.text[s.end:], joiner) {
				s.end += len(joiner)
			}
		}
	}
}

// skipLine drops the rest of the line on which a token stood.
func (s *scanner) skipLine(from token) {
	for end := s.lineEnd(from.offset); s.token.offset < end; {
		s.next()
	}
}

// skipPast drops tokens up to and including one.
func (s *scanner) skipPast(text string) {
	for s.token.kind != endOfText && s.token.text != text {
		s.next()
	}
	s.expect(text)
}

func (s *scanner) accept(text string) bool {
	if s.token.text != text {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expected(what string) {
	if s.token.kind == endOfText {
		s.fail(s.token.offset, "expected %s, but the text ends", what)
	}
	s.fail(s.token.offset, "expected %s, not %q", what, s.token.text)
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.expected(strconv.Quote(text))
	}
}

func (s *scanner) take(kind tokenKind, what string) token {
	if s.token.kind != kind {
		s.expected(what)
	}
	return s.next()
}

// list reads items between commas, up to and including a closing token.
func (s *scanner) list(closing string, item func()) {
	if s.accept(closing) {
		return
	}
	for item(); s.accept(","); {
		item()
	}
	s.expect(closing)
}

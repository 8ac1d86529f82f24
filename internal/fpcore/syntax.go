// Package fpcore owns the languages of formulas, FPCore and infix: their
// syntax, and their translation to problems of accuracy and to the IR.
package fpcore

import (
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/diag"
)

// form is an S-expression. Infix formulas are read into the same.
type form struct {
	offset int
	// text is an atom as written, and empty for a list.
	text   string
	items  []*form
	number *big.Rat
}

func (f *form) isList() bool { return f.text == "" }

func (f *form) isString() bool { return strings.HasPrefix(f.text, `"`) }

func (f *form) isSymbol() bool { return !f.isList() && !f.isString() && f.number == nil }

// head is the symbol that a list starts with, if any.
func (f *form) head() string {
	if len(f.items) == 0 {
		return ""
	}
	return f.items[0].text
}

func (f *form) String() string {
	var text strings.Builder
	f.write(&text)
	return text.String()
}

func (f *form) write(text *strings.Builder) {
	if !f.isList() {
		text.WriteString(f.text)
		return
	}
	text.WriteByte('(')
	for i, item := range f.items {
		if i > 0 {
			text.WriteByte(' ')
		}
		item.write(text)
	}
	text.WriteByte(')')
}

// source is a text that forms point into.
type source struct{ file, text string }

// refusal carries a diagnostic from deep in a translation up to catch.
type refusal struct{ *diag.Error }

func (s *source) errorAt(offset int, format string, args ...any) *diag.Error {
	return diag.At(s.file, s.text, offset, format, args...)
}

func (s *source) fail(offset int, format string, args ...any) {
	panic(refusal{s.errorAt(offset, format, args...)})
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case refusal:
		*err = cause.Error
	default:
		panic(cause)
	}
}

// maxDepth and maxExponent keep absurd input from using up the stack or the memory.
const maxDepth, maxExponent = 100_000, 100_000

// atom classifies a token that is neither a bracket nor a string.
func (s *source) atom(offset int, text string) *form {
	f := &form{offset: offset, text: text}
	digits := strings.TrimPrefix(strings.TrimLeft(text, "+-"), ".")
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		return f
	}
	lower, marker := strings.ToLower(text), "e"
	if strings.Contains(lower, "0x") {
		marker = "p"
	}
	if _, exponent, found := strings.Cut(lower, marker); found {
		if n, _ := strconv.Atoi(exponent); n > maxExponent || n < -maxExponent {
			s.fail(offset, "the exponent of %s is too large", text)
		}
	}
	// The parts of a fraction are read apart, or leading zeros would mean octal.
	above, below, isFraction := strings.Cut(lower, "/")
	number, ok := new(big.Rat).SetString(above)
	if divisor, isNumber := new(big.Rat).SetString(below); ok && isFraction {
		if ok = isNumber && divisor.Sign() > 0; ok {
			number.Quo(number, divisor)
		}
	}
	if !ok {
		s.fail(offset, "%s is not a number", text)
	}
	f.number = number
	return f
}

// scanner reads S-expressions.
type scanner struct {
	*source
	offset int
}

// skip passes space and comments, and reports whether there is more.
func (s *scanner) skip() bool {
	for {
		s.offset = len(s.text) - len(strings.TrimLeftFunc(s.text[s.offset:], unicode.IsSpace))
		if !strings.HasPrefix(s.text[s.offset:], ";") {
			return s.offset < len(s.text)
		}
		s.skipUntil(func(r rune) bool { return r == '\n' || r == '\r' })
	}
}

func (s *scanner) skipUntil(stop func(rune) bool) {
	if length := strings.IndexFunc(s.text[s.offset:], stop); length >= 0 {
		s.offset += length
	} else {
		s.offset = len(s.text)
	}
}

func (s *scanner) atCore() bool {
	rest, isOpen := strings.CutPrefix(s.text[s.offset:], "(")
	return isOpen && strings.HasPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), "FPCore")
}

// next reads a form at the top level. After an error it moves on to the next core.
func (s *scanner) next() (f *form, err error) {
	start := s.offset
	defer func() {
		if err != nil {
			for s.offset = max(s.offset, start+1); s.skip() && !s.atCore(); s.offset++ {
			}
		}
	}()
	defer catch(&err)
	return s.read(0), nil
}

func (s *scanner) read(depth int) *form {
	start := s.offset
	switch opener := s.text[start]; opener {
	case '(', '[':
		if depth > maxDepth {
			s.fail(start, "the expression is nested more than %d deep", maxDepth)
		}
		list := &form{offset: start}
		for s.offset++; s.skip() && !s.atCore(); {
			if closer := s.text[s.offset]; closer == ')' || closer == ']' {
				if (closer == ')') != (opener == '(') {
					s.fail(s.offset, "this %c would close a %c", closer, opener)
				}
				s.offset++
				return list
			}
			list.items = append(list.items, s.read(depth+1))
		}
		s.fail(start, "this %c is never closed", opener)
	case ')', ']':
		s.fail(start, "this %c closes nothing", opener)
	case '"':
		for end := start + 1; end < len(s.text); end++ {
			switch s.text[end] {
			case '\\':
				end++
			case '"':
				s.offset = end + 1
				return &form{offset: start, text: s.text[start:s.offset]}
			}
		}
		s.fail(start, "this string is never closed")
	}
	s.skipUntil(func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`()[];"`, r) })
	text := s.text[start:s.offset]
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		s.fail(start, "this is not text in UTF-8")
	}
	return s.atom(start, text)
}

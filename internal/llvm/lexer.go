package llvm

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// token is a kind of token. Punctuation is its own character.
type token uint8

const (
	tokenEnd          token = iota
	tokenInvalid            // a character that starts nothing, or a string without its end
	tokenWord               // a keyword or a type's name
	tokenNumber             // an integer or a float, in any notation
	tokenString             // "text"
	tokenLabel              // name:
	tokenLocal              // %name
	tokenGlobal             // @name
	tokenComdat             // $name
	tokenNode               // !12
	tokenMetadataName       // !name
	tokenGroup              // #12
	tokenRecord             // #dbg_value
	tokenSummary            // ^12
)

// notNumber is the number of a token whose text is not all digits.
const notNumber = -1

// lexer holds the current token. Copying it saves the place.
type lexer struct {
	source string
	token  token
	// text has no sigil, colon or quotes. Only names have their escapes decoded.
	text string
	// number is the value of text, if that is unquoted digits and small enough.
	number     int64
	start, end int
	// nodeLimit exceeds every !number within the groups that were skipped.
	nodeLimit int64
}

const (
	classSpace = 1 << iota
	className
	classGroup // matters to skipGroup
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		classSpace: " \t\r\n",
		className:  "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-$._",
		classGroup: `()[]{}<>";!`,
	} {
		for _, c := range []byte(members) {
			table[c] = class
		}
	}
	return table
}()

func isDigit(c byte) bool { return c-'0' < 10 }

// seek makes the token at offset the current one.
func (l *lexer) seek(offset int) {
	l.end = offset
	l.next()
}

func (l *lexer) next() {
	at := skipBlank(l.source, l.end)
	l.start, l.end = at, at+1
	if at == len(l.source) {
		l.token, l.end = tokenEnd, at
		return
	}
	switch c := l.source[at]; c {
	case ',', '=', '*', '(', ')', '[', ']', '{', '}', '<', '>', ':', '|':
		l.token = token(c)
	case '%':
		l.sigilName(tokenLocal)
	case '@':
		l.sigilName(tokenGlobal)
	case '^':
		l.sigilName(tokenSummary)
	case '!':
		l.numberOrName(tokenNode, tokenMetadataName, '!')
	case '#':
		l.numberOrName(tokenGroup, tokenRecord, tokenInvalid)
	case '"':
		l.quoted(at, tokenString)
		if l.token == tokenString && l.takeColon() {
			l.text = unescape(l.text)
		}
	default:
		l.bare(c)
	}
}

// peek returns the first character of the token after the current one.
func (l *lexer) peek() byte {
	if at := skipBlank(l.source, l.end); at < len(l.source) {
		return l.source[at]
	}
	return 0
}

func skipBlank(source string, at int) int {
	for at < len(source) {
		switch c := source[at]; {
		case classes[c] == classSpace:
			at++
		case c == ';':
			at = lineEnd(source, at)
		default:
			return at
		}
	}
	return at
}

func lineEnd(source string, at int) int {
	for at < len(source) && source[at] != '\n' && source[at] != '\r' {
		at++
	}
	return at
}

// maxDigits is how many decimal digits always fit an int64.
const maxDigits = 18

// name reads the run of name characters at start.
func (l *lexer) name(start int) {
	source, at, number := l.source, start, int64(0)
	for ; at < len(source) && isDigit(source[at]); at++ {
		number = number*10 + int64(source[at]-'0')
	}
	digits := at - start
	for at < len(source) && classes[source[at]] == className {
		at++
	}
	if digits == 0 || digits > maxDigits || digits != at-start {
		number = notNumber
	}
	l.text, l.number, l.end = source[start:at], number, at
}

func (l *lexer) quoted(quote int, kind token) {
	length := strings.IndexByte(l.source[quote+1:], '"')
	if length < 0 {
		l.token, l.end = tokenInvalid, len(l.source)
		return
	}
	l.token, l.text, l.number, l.end = kind, l.source[quote+1:][:length], notNumber, quote+length+2
}

func (l *lexer) sigilName(kind token) {
	after := l.start + 1
	if after < len(l.source) && l.source[after] == '"' {
		l.quoted(after, kind)
		l.text = unescape(l.text)
	} else {
		l.token = kind
		l.name(after)
	}
	if l.text == "" {
		l.token = tokenInvalid
	}
}

func (l *lexer) numberOrName(numbered, named, alone token) {
	l.name(l.start + 1)
	switch {
	case l.number != notNumber:
		l.token = numbered
	case l.text != "":
		l.token = named
	default:
		l.token = alone
	}
}

func (l *lexer) takeColon() bool {
	if l.end == len(l.source) || l.source[l.end] != ':' {
		return false
	}
	l.token = tokenLabel
	l.end++
	return true
}

// bare reads a token that starts with no sigil.
func (l *lexer) bare(first byte) {
	l.name(l.start)
	switch {
	case l.text == "":
		_, size := utf8.DecodeRuneInString(l.source[l.start:])
		l.token, l.end = tokenInvalid, l.start+size
	case l.takeColon():
	case isDigit(first) || first == '-':
		l.token = tokenNumber
		if l.end < len(l.source) && l.source[l.end] == '+' {
			l.name(l.end + 1)
			l.text, l.number = l.source[l.start:l.end], notNumber
		}
	case first == '$':
		l.sigilName(tokenComdat)
	default:
		l.token = tokenWord
	}
}

// closer returns the bracket that ends what t opens, or 0.
func (t token) closer() byte {
	switch t {
	case '(':
		return ')'
	case '[', '{', '<':
		return byte(t) + 2
	}
	return 0
}

// skipGroup moves past the bracket that closes the current token, without
// making tokens, and reports whether there is one.
func (l *lexer) skipGroup() bool {
	source, opener, closer := l.source, byte(l.token), l.token.closer()
	for at, depth := l.end, 1; at < len(source); at++ {
		c := source[at]
		if classes[c] != classGroup {
			continue
		}
		switch c {
		case opener:
			depth++
		case closer:
			if depth--; depth == 0 {
				l.seek(at + 1)
				return true
			}
		case ';':
			at = lineEnd(source, at)
		case '"':
			l.quoted(at, tokenString)
			at = l.end - 1
		case '!':
			l.name(at + 1)
			l.nodeLimit = max(l.nodeLimit, l.number+1)
		}
	}
	l.seek(len(source))
	return false
}

// unescape decodes \\ and \XX.
func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if text[i+1] == '\\' {
				i++
			} else if code, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8); err == nil && i+2 < len(text) {
				c = byte(code)
				i += 2
			}
		}
		decoded = append(decoded, c)
	}
	return string(decoded)
}

package llvm

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/ir"
)

// The limits on input. docs/llvm-ir.md lists them.
const (
	maxNesting         = 1000
	maxParts           = 1 << 14
	maxVectorBits      = 1 << 20
	maxTypeSize        = 1 << 61
	maxAlignment       = 1 << 32
	maxInitializedSize = 1 << 30
)

// parser reads one piece of the module at a time, on one goroutine.
type parser struct {
	lexer
	*reader
	body
	metadataCache

	// function names the function being read, for messages.
	function string
	nesting  int
	// pointee is what the last type that was read points to, if it says.
	pointee llvmType
	// blockUses are the label addresses that were read, to be checked at the end.
	blockUses []blockUse
}

// problem is what is wrong with the input. The parser panics with it to leave
// the piece that it is reading.
type problem struct {
	offset        int
	message, hint string
	// inFunction marks a function's valid construct that whet cannot compile.
	inFunction bool
}

// earliest returns the problem that comes first in the file. Either may be nil.
func earliest(a, b *problem) *problem {
	if a == nil || b != nil && (b.offset < a.offset || b.offset == a.offset && b.message < a.message) {
		return b
	}
	return a
}

func problemAt(offset int, format string, args ...any) *problem {
	return &problem{offset: offset, message: fmt.Sprintf(format, args...)}
}

// attempt reads the piece at offset, and records its problem if it has one.
func (p *parser) attempt(offset int, read func()) (ok bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *problem:
			p.report(cause)
			// Entries that were left half made must not change what the next piece finds.
			p.metadataCache = metadataCache{}
		default:
			panic(cause)
		}
	}()
	p.function, p.nesting, p.constantDepth = "", 0, 0
	p.seek(offset)
	read()
	return true
}

func (p *parser) failAt(offset int, format string, args ...any) {
	panic(problemAt(offset, format, args...))
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.start, format, args...) }

// refuseAt stops at valid LLVM that whet cannot compile.
func (p *parser) refuseAt(offset int, format string, args ...any) {
	construct := fmt.Sprintf(format, args...)
	if p.function != "" {
		panic(&problem{offset: offset, message: "in function " + shorten(p.function) + ": " + construct + " is not supported", inFunction: true})
	}
	p.failAt(offset, "%s is not supported", construct)
}

func (p *parser) refuse(format string, args ...any) { p.refuseAt(p.start, format, args...) }

// undefined stops at a top-level name that nothing defines. It returns if the
// scan broke off, since the definition may lie beyond the real fault.
func (p *parser) undefined(offset int, what string) {
	if !p.brokenOff {
		p.failAt(offset, "%s %s is not defined", what, p.spelling(offset))
	}
}

// expected stops at a token that does not belong.
func (p *parser) expected(what string) {
	if p.token != tokenInvalid && p.end < len(p.source) && p.source[p.end] >= utf8.RuneSelf {
		// The fault is the character that cut this token short.
		p.next()
	}
	switch {
	case p.token == tokenEnd:
		panic(&problem{offset: p.start, message: "expected " + what + ", found the end of the file", hint: hintTruncated})
	case p.token == tokenInvalid && p.end == len(p.source) && strings.Contains(p.source[p.start:], `"`):
		panic(&problem{offset: p.start, message: "this string has no closing quote", hint: hintTruncated})
	case strings.HasPrefix(p.source[p.start:], "\u00a0"):
		panic(&problem{offset: p.start, message: "expected " + what + ", found a no-break space", hint: "text from a web page has them; replace them with plain spaces"})
	case p.token == tokenInvalid && p.source[p.start] >= utf8.RuneSelf:
		panic(&problem{offset: p.start, message: "expected " + what + ", found '" + p.spelling(p.start) + "'", hint: "outside quotes and comments LLVM IR is ASCII; the file must be UTF-8"})
	}
	p.fail("expected %s, found '%s'", what, p.spelling(p.start))
}

const hintTruncated = "the file may have been cut short"

// spelling returns the token at offset as it is written, fit for a message.
func (p *parser) spelling(offset int) string {
	at := lexer{source: p.source}
	at.seek(offset)
	return shorten(p.source[at.start:at.end])
}

// shorten makes the user's text fit for a message.
func shorten(text string) string {
	const limit = 200
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	quoted := fmt.Sprintf("%q", text)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}

func (p *parser) accept(t token) bool {
	if p.token != t {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(punctuation token) {
	if p.token != punctuation {
		p.expected("'" + string(rune(punctuation)) + "'")
	}
	p.next()
}

func (p *parser) atWord(word string) bool { return p.token == tokenWord && p.text == word }

func (p *parser) acceptWord(word string) bool {
	if !p.atWord(word) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expectWord(word string) {
	if !p.acceptWord(word) {
		p.expected("'" + word + "'")
	}
}

// take returns the text of a token of one kind.
func (p *parser) take(t token, what string) string {
	if p.token != t {
		p.expected(what)
	}
	text := p.text
	p.next()
	return text
}

func (p *parser) string() string { return unescape(p.take(tokenString, "a string")) }

// count reads a number that is not negative.
func (p *parser) count() int64 {
	if p.token != tokenNumber || !isDigit(p.text[0]) {
		p.expected("a whole number")
	}
	n := p.number
	if n == notNumber {
		if n = p.bigInteger(64).Int64(); n < 0 {
			p.fail("the number %s is too large", p.text)
		}
	}
	p.next()
	return n
}

// alignment reads the number after "align".
func (p *parser) alignment() int64 {
	at := p.start
	n := p.count()
	if n == 0 || n&(n-1) != 0 || n > maxAlignment {
		p.failAt(at, "an alignment must be a power of two up to 2^32")
	}
	return n
}

// more consumes a comma, unless it leads to the metadata that ends a statement.
func (p *parser) more() bool {
	return p.token == ',' && p.peek() != '!' && p.accept(',')
}

// inList steps through a list that ends with closer, and consumes that:
//
//	for i := 0; p.inList(i, ')'); i++ { ... }
func (p *parser) inList(index int, closer token) bool {
	if p.accept(closer) {
		return false
	}
	if index > 0 && !p.accept(',') {
		p.expected("',' or '" + string(rune(closer)) + "'")
	}
	return true
}

// skipBrackets moves past a group that starts with opener.
func (p *parser) skipBrackets(opener token) {
	at := p.start
	if p.token != opener {
		p.expect(opener)
	}
	if !p.skipGroup() {
		panic(&problem{offset: at, message: "this '" + string(rune(opener)) + "' is never closed", hint: hintTruncated})
	}
}

// enter and leave bracket each level of a construct that can nest.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		p.fail("nesting is deeper than the limit of %d", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

// addressSpace reads an optional addrspace(N). Only device code has others than 0.
func (p *parser) addressSpace() (space int64) {
	if at := p.start; p.acceptWord("addrspace") {
		p.expect('(')
		if space = int64(p.count()); space != 0 && (!p.options.Device || !isDeviceSpace(space)) {
			p.refuseAt(at, "address space %d", space)
		}
		p.expect(')')
	}
	return space
}

// symbolOf returns the symbol that a constant pointer names, or nil for null.
func (p *parser) symbolOf(v *ir.Value, offset int) *ir.Symbol {
	address, ok := link(v)
	if !ok || address.addend != 0 || address.minus != nil || v.Type != ir.Ptr {
		p.failAt(offset, "expected a global or null")
	}
	return address.target
}

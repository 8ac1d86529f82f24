package bril

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/diag"
)

// ReadText parses the text form. The name is for diagnostics.
func ReadText(name, text string) (program *Program, err error) {
	defer catchSyntaxError(&err)
	text = diag.TrimBOM(text)
	r := textReader{source: &Source{Name: name, Text: text}, text: text, known: Pos{Row: 1, Col: 1}}
	r.skip(0)
	return r.program(), nil
}

// textReader always stands at the start of a token.
type textReader struct {
	source *Source
	text   string
	at     int
	// tokenEnd is where the token before at ended.
	tokenEnd int
	// known is the last position that was counted out.
	known Pos
}

func (r *textReader) program() *Program {
	p := &Program{Source: r.source}
	for r.at < len(r.text) {
		switch pos := r.pos(); {
		case r.peek() == '@':
			p.Functions = append(p.Functions, r.function())
		case r.acceptWord("from"):
			p.Imports = append(p.Imports, r.importLine(pos))
		case r.acceptWord("struct"):
			p.Structs = append(p.Structs, r.structure())
		default:
			r.fail("a function such as @main")
		}
	}
	return p
}

func (r *textReader) importLine(pos Pos) Import {
	line, _, _ := strings.Cut(r.text[r.at:], "\n")
	path, _, closed := strings.Cut(strings.TrimPrefix(line, `"`), `"`)
	if r.peek() != '"' || !closed || path == "" {
		r.fail("a file name in double quotes")
	}
	r.skip(len(path) + 2)
	if !r.acceptWord("import") {
		r.fail("'import'")
	}
	imported := Import{Path: path, Pos: pos}
	for r.peek() != ';' {
		function := ImportedFunction{Name: r.nameAfter('@', "a function name")}
		if r.acceptWord("as") {
			function.Alias = r.nameAfter('@', "a function name")
		}
		imported.Functions = append(imported.Functions, function)
		if !r.accept(',') {
			break
		}
	}
	r.expect(';')
	return imported
}

func (r *textReader) structure() Struct {
	s := Struct{Name: r.name("the struct's name")}
	r.expect('=')
	r.expect('{')
	for !r.accept('}') {
		s.Members = append(s.Members, r.param())
		r.expect(';')
	}
	return s
}

func (r *textReader) function() *Function {
	f := &Function{Pos: r.pos(), Source: r.source}
	f.Name = r.nameAfter('@', "a function name")
	if r.accept('(') && !r.accept(')') {
		for more := true; more; more = r.accept(',') {
			f.Params = append(f.Params, r.param())
		}
		r.expect(')')
	}
	if r.accept(':') {
		f.Type = r.typeName(0)
	}
	r.expect('{')
	for !r.accept('}') {
		f.Instrs = append(f.Instrs, r.instruction())
	}
	return f
}

func (r *textReader) param() Param {
	name := r.name("a variable name")
	r.expect(':')
	return Param{Name: name, Type: r.typeName(0)}
}

func (r *textReader) typeName(depth int) Type {
	if depth > maxNesting {
		panic(diag.At(r.source.Name, r.text, r.at, "the type is nested too deeply"))
	}
	t := Type(r.name("a type"))
	if r.accept('<') {
		t += "<" + r.typeName(depth+1) + ">"
		r.expect('>')
	}
	return t
}

func (r *textReader) instruction() Instr {
	in := Instr{Pos: r.pos()}
	if r.peek() == '.' {
		in.Label = r.nameAfter('.', "a label")
		r.expect(':')
		return in
	}
	word := r.name("an instruction, a label or '}'")
	if c := r.peek(); c == ':' || c == '=' {
		if r.accept(':') {
			in.Type = r.typeName(0)
		}
		r.expect('=')
		in.Dest, word = word, r.name("an operation")
	}
	in.Op = Op(word)
	if in.Op == OpConst {
		if in.Dest == "" {
			panic(r.source.Errorf(in.Pos, "const needs a destination").WithHint("write it as x: int = const 1;"))
		}
		in.Value = r.literal()
	} else {
		r.operands(&in)
	}
	r.expect(';')
	return in
}

func (r *textReader) operands(in *Instr) {
	firstEnd, before := r.tokenEnd, r.tokenEnd
	for {
		start, end := r.at, r.tokenEnd
		switch c := r.peek(); {
		case c == '@':
			in.Funcs = append(in.Funcs, r.nameAfter('@', "a function name"))
		case c == '.':
			in.Labels = append(in.Labels, r.nameAfter('.', "a label"))
		case startsName(c):
			in.Args = append(in.Args, r.name("a variable name"))
		case (c == ':' || c == '=') && end > firstEnd:
			// The last operand began the next instruction.
			r.tokenEnd = before
			return
		case isDigit(c) || c == '-' || c == '\'':
			panic(diag.At(r.source.Name, r.text, start, "the arguments of %s must be variables", in.Op).
				WithHint("give the value a name with const first"))
		default:
			return
		}
		before = end
	}
}

func (r *textReader) literal() Literal {
	if r.peek() == '\'' {
		return r.character()
	}
	end := r.at
	for end < len(r.text) && (continuesName(r.text[end]) || r.text[end] == '+' || r.text[end] == '-') {
		end++
	}
	word := r.text[r.at:end]
	value, ok := parseNumber(word)
	switch {
	case ok:
	case word == "true" || word == "false":
		value = BoolLiteral(word == "true")
	case word == "nullptr":
		value = IntLiteral(0)
	case word == "inf":
		value = FloatLiteral(math.Inf(1))
	case word == "-inf":
		value = FloatLiteral(math.Inf(-1))
	case word == "nan":
		value = FloatLiteral(math.NaN())
	default:
		r.fail("a number, true, false or a character in single quotes")
	}
	r.skip(len(word))
	return value
}

func (r *textReader) character() Literal {
	rest := r.text[r.at+1:]
	c, size := utf8.DecodeRuneInString(rest)
	valid := c != '\n' && (c != utf8.RuneError || size > 1)
	if len(rest) > 1 && c == '\\' {
		if i := strings.IndexByte(escapeLetters, rest[1]); i >= 0 {
			c, size = rune(escapedCharacters[i]), 2
		}
	}
	if !valid || !strings.HasPrefix(rest[size:], "'") {
		panic(diag.At(r.source.Name, r.text, r.at, "a char constant holds one character").
			WithHint(`the escapes are \0, \a, \b, \t, \n, \v, \f and \r`))
	}
	r.skip(size + 2)
	return CharLiteral(c)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func startsName(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c == '%' }

func continuesName(c byte) bool { return startsName(c) || isDigit(c) || c == '.' }

// wordAt returns the name that starts at an offset, if one does.
func (r *textReader) wordAt(start int) string {
	if start == len(r.text) || !startsName(r.text[start]) {
		return ""
	}
	end := start
	for end < len(r.text) && continuesName(r.text[end]) {
		end++
	}
	return r.text[start:end]
}

func (r *textReader) name(wanted string) string {
	word := r.wordAt(r.at)
	if word == "" {
		r.fail(wanted)
	}
	r.skip(len(word))
	return word
}

func (r *textReader) nameAfter(sigil byte, wanted string) string {
	if r.peek() != sigil {
		r.fail(wanted + " that starts with " + string(sigil))
	}
	r.at++
	return r.name(wanted)
}

func (r *textReader) acceptWord(word string) bool {
	if r.wordAt(r.at) != word {
		return false
	}
	r.skip(len(word))
	return true
}

func (r *textReader) peek() byte {
	if r.at == len(r.text) {
		return 0
	}
	return r.text[r.at]
}

func (r *textReader) accept(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.skip(1)
	return true
}

func (r *textReader) expect(c byte) {
	switch {
	case r.accept(c):
	case c == ';':
		panic(diag.At(r.source.Name, r.text, r.tokenEnd, "expected ';'"))
	default:
		r.fail("'" + string(c) + "'")
	}
}

// skip passes a token of the given length, and the spaces and comments after it.
func (r *textReader) skip(length int) {
	r.at += length
	r.tokenEnd = r.at
	for inComment := false; r.at < len(r.text); r.at++ {
		switch c := r.text[r.at]; {
		case c == '#':
			inComment = true
		case c == '\n' || c == '\r':
			inComment = false
		case !inComment && c != ' ' && c != '\t' && c != '\f':
			return
		}
	}
}

func (r *textReader) pos() Pos {
	passed := r.text[r.known.offset:r.at]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		r.known.Row += strings.Count(passed, "\n")
		r.known.Col, passed = 1, passed[last+1:]
	}
	r.known.Col += utf8.RuneCountInString(passed)
	r.known.offset = r.at
	return r.known
}

func (r *textReader) fail(wanted string) { panic(r.source.unexpected(r.at, wanted)) }

// unexpected reports that something else stands where the wanted thing should.
func (s *Source) unexpected(offset int, wanted string) *diag.Error {
	if offset >= len(s.Text) {
		return diag.At(s.Name, s.Text, offset, "expected %s, but the file ends", wanted)
	}
	found, _ := utf8.DecodeRuneInString(s.Text[offset:])
	return diag.At(s.Name, s.Text, offset, "expected %s, but found %q", wanted, found)
}

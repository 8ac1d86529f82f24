package bril

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/whet-compiler/whet/internal/diag"
)

// ReadJSON parses the JSON form, and passes over keys that Bril does not
// define. It does not use a general decoder, since diagnostics need the place
// of every value, and Bril's converter writes Infinity, which is not JSON.
func ReadJSON(name, text string) (program *Program, err error) {
	defer catchSyntaxError(&err)
	text = diag.TrimBOM(text)
	r := jsonReader{source: &Source{Name: name, Text: text, IsJSON: true}, text: text}
	r.skip(0)
	if c := r.peek(); c == '@' || c == '#' {
		return nil, r.source.unexpected(r.at, "JSON").WithHint("this looks like Bril's text form; whet bril json converts it")
	}
	p := r.program()
	if r.at < len(text) {
		r.fail("the end of the file")
	}
	return p, nil
}

// jsonReader always stands at the start of a token.
type jsonReader struct {
	source    *Source
	text      string
	at, depth int
}

func (r *jsonReader) program() *Program {
	p := &Program{Source: r.source}
	start, hasFunctions := r.at, false
	r.object(func(key string) {
		switch key {
		case "functions":
			p.Functions, hasFunctions = list(r, r.function), true
		case "imports":
			p.Imports = list(r, r.importLine)
		case "structs":
			p.Structs = list(r, r.structure)
		}
	})
	r.require(hasFunctions, start, `a program needs "functions"`)
	return p
}

func (r *jsonReader) importLine() Import {
	imported := Import{Pos: Pos{offset: r.at}}
	r.object(func(key string) {
		switch key {
		case "path":
			imported.Path = r.name()
		case "functions":
			imported.Functions = list(r, r.importedFunction)
		}
	})
	r.require(imported.Path != "", imported.Pos.offset, `an import needs a "path"`)
	return imported
}

func (r *jsonReader) importedFunction() (f ImportedFunction) {
	start := r.at
	r.object(func(key string) {
		switch key {
		case "name":
			f.Name = r.name()
		case "alias":
			f.Alias = r.name()
		}
	})
	r.require(f.Name != "", start, `an imported function needs a "name"`)
	return f
}

func (r *jsonReader) structure() (s Struct) {
	r.object(func(key string) {
		switch key {
		case "name":
			s.Name = r.name()
		case "mbrs":
			s.Members = list(r, r.param)
		}
	})
	return s
}

func (r *jsonReader) function() *Function {
	f := &Function{Pos: Pos{offset: r.at}, Source: r.source}
	r.object(func(key string) {
		switch key {
		case "name":
			f.Name = r.name()
		case "args":
			f.Params = list(r, r.param)
		case "type":
			f.Type = r.typeName()
		case "instrs":
			f.Instrs = list(r, r.instruction)
		default:
			r.position(key, &f.Pos)
		}
	})
	r.require(f.Name != "", f.Pos.offset, `a function needs a "name"`)
	return f
}

func (r *jsonReader) param() (p Param) {
	start := r.at
	r.object(func(key string) {
		switch key {
		case "name":
			p.Name = r.name()
		case "type":
			p.Type = r.typeName()
		}
	})
	r.require(p.Name != "" && p.Type != Void, start, `a parameter needs a "name" and a "type"`)
	return p
}

func (r *jsonReader) instruction() Instr {
	in := Instr{Pos: Pos{offset: r.at}}
	r.object(func(key string) {
		switch key {
		case "op":
			in.Op = Op(r.name())
		case "label":
			in.Label = r.name()
		case "dest":
			in.Dest = r.name()
		case "type":
			in.Type = r.typeName()
		case "args":
			in.Args = list(r, r.name)
		case "funcs":
			in.Funcs = list(r, r.name)
		case "labels":
			in.Labels = list(r, r.name)
		case "value":
			in.Value = r.literal()
		default:
			r.position(key, &in.Pos)
		}
	})
	r.require((in.Op == OpLabel) != (in.Label == ""), in.Pos.offset, `an instruction needs either an "op" or a "label"`)
	r.require(in.Op != OpConst || in.Dest != "" && in.Value.Type != Void, in.Pos.offset, `const needs a "dest" and a "value"`)
	return in
}

func (r *jsonReader) position(key string, pos *Pos) {
	switch key {
	case "pos":
		pos.Row, pos.Col = r.rowAndColumn()
	case "pos_end":
		pos.EndRow, pos.EndCol = r.rowAndColumn()
	case "src":
		pos.Src = r.quoted()
	}
}

func (r *jsonReader) rowAndColumn() (row, column int) {
	r.object(func(key string) {
		switch key {
		case "row":
			row = r.count()
		case "col":
			column = r.count()
		}
	})
	return row, column
}

func (r *jsonReader) count() int {
	start := r.at
	n := r.literal()
	r.require(n.Type == Int && n.verbatim == "" && n.Bits <= math.MaxInt32, start, "a row or column must be a whole number")
	return int(n.Bits)
}

func (r *jsonReader) typeName() (t Type) {
	start := r.at
	if r.peek() != '{' {
		name := r.name()
		r.require(!strings.ContainsAny(name, "<>"), start, `a pointer type is an object such as {"ptr": "int"}`)
		return Type(name)
	}
	keys := 0
	r.object(func(key string) {
		r.require(key != "" && !strings.ContainsAny(key, "<>"), start, "this is not the name of a type")
		t = Type(key) + "<" + r.typeName() + ">"
		keys++
	})
	r.require(keys == 1, start, `a type object has one key, as in {"ptr": "int"}`)
	return t
}

func (r *jsonReader) literal() Literal {
	if r.peek() == '"' {
		return stringLiteral(r.quoted())
	}
	word := r.text[r.at:]
	if end := strings.IndexAny(word, ",]} \t\r\n"); end >= 0 {
		word = word[:end]
	}
	value, ok := parseNumber(word)
	switch {
	case ok:
	case word == "true" || word == "false":
		value = BoolLiteral(word == "true")
	case word == "Infinity":
		value = FloatLiteral(math.Inf(1))
	case word == "-Infinity":
		value = FloatLiteral(math.Inf(-1))
	case word == "NaN":
		value = FloatLiteral(math.NaN())
	default:
		r.fail("a number, true, false or a string")
	}
	r.skip(len(word))
	return value
}

func (r *jsonReader) name() string {
	start := r.at
	name := r.quoted()
	r.require(name != "", start, "a name cannot be empty")
	return name
}

func (r *jsonReader) quoted() string {
	if r.peek() != '"' {
		r.fail("a string")
	}
	end, plain := r.at+1, true
	for ; end < len(r.text) && r.text[end] != '"'; end++ {
		if c := r.text[end]; c == '\\' {
			end++
			plain = false
		} else if c < ' ' || c > '~' {
			plain = false
		}
	}
	r.require(end < len(r.text), r.at, "the string has no closing quote")
	text := r.text[r.at+1 : end]
	if !plain {
		var decoded string
		err := json.Unmarshal([]byte(r.text[r.at:end+1]), &decoded)
		r.require(err == nil, r.at, "the string holds a bad escape or a control character")
		text = decoded
	}
	r.skip(end + 1 - r.at)
	return text
}

// object calls field before each value. A value that field leaves unread is
// passed over, and null counts as an absent key.
func (r *jsonReader) object(field func(key string)) {
	r.sequence('{', '}', func() {
		key := r.quoted()
		r.expect(':')
		start := r.at
		if r.peek() != 'n' {
			field(key)
		}
		if r.at == start {
			r.skipValue()
		}
	})
}

func list[T any](r *jsonReader, element func() T) (elements []T) {
	r.sequence('[', ']', func() { elements = append(elements, element()) })
	return elements
}

func (r *jsonReader) sequence(opening, closing byte, element func()) {
	r.depth++
	r.require(r.depth <= maxNesting, r.at, "the JSON is nested too deeply")
	r.expect(opening)
	for first := true; r.peek() != closing; first = false {
		if !first {
			if r.peek() != ',' {
				r.fail("',' or '" + string(closing) + "'")
			}
			r.skip(1)
		}
		element()
	}
	r.skip(1)
	r.depth--
}

func (r *jsonReader) skipValue() {
	switch {
	case r.peek() == '{':
		r.object(func(string) {})
	case r.peek() == '[':
		r.sequence('[', ']', r.skipValue)
	case strings.HasPrefix(r.text[r.at:], "null"):
		r.skip(len("null"))
	default:
		r.literal()
	}
}

func (r *jsonReader) peek() byte {
	if r.at == len(r.text) {
		return 0
	}
	return r.text[r.at]
}

func (r *jsonReader) expect(c byte) {
	if r.peek() != c {
		r.fail("'" + string(c) + "'")
	}
	r.skip(1)
}

// skip passes a token of the given length and the spaces after it.
func (r *jsonReader) skip(length int) {
	r.at += length
	for c := r.peek(); c == ' ' || c == '\n' || c == '\t' || c == '\r'; c = r.peek() {
		r.at++
	}
}

func (r *jsonReader) require(condition bool, offset int, message string) {
	if !condition {
		panic(diag.At(r.source.Name, r.text, offset, "%s", message))
	}
}

func (r *jsonReader) fail(wanted string) { panic(r.source.unexpected(r.at, wanted)) }

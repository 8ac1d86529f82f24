package bril

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// JSON returns the JSON form, laid out as bril2json lays it out: sorted keys,
// two spaces to a level, and ASCII only.
func (p *Program) JSON(withPositions bool) []byte {
	w := jsonWriter{withPositions: withPositions}
	w.open('{')
	writeList(&w, "functions", p.Functions, w.function)
	if len(p.Imports) > 0 {
		writeList(&w, "imports", p.Imports, w.importLine)
	}
	if len(p.Structs) > 0 {
		writeList(&w, "structs", p.Structs, w.structure)
	}
	w.close('}')
	return append(w.out, '\n')
}

type jsonWriter struct {
	out           []byte
	depth         int
	withPositions bool
	// isEmpty says that the innermost list or object has no element yet.
	isEmpty bool
}

func (w *jsonWriter) importLine(imported Import) {
	w.open('{')
	writeList(w, "functions", imported.Functions, func(f ImportedFunction) {
		w.open('{')
		w.text("alias", f.Alias)
		w.text("name", f.Name)
		w.close('}')
	})
	w.text("path", imported.Path)
	w.close('}')
}

func (w *jsonWriter) structure(s Struct) {
	w.open('{')
	writeList(w, "mbrs", s.Members, w.param)
	w.text("name", s.Name)
	w.close('}')
}

func (w *jsonWriter) function(f *Function) {
	w.open('{')
	if len(f.Params) > 0 {
		writeList(w, "args", f.Params, w.param)
	}
	writeList(w, "instrs", f.Instrs, w.instruction)
	w.text("name", f.Name)
	w.position(f.Pos)
	w.typeName("type", f.Type)
	w.close('}')
}

func (w *jsonWriter) param(p Param) {
	w.open('{')
	w.text("name", p.Name)
	w.typeName("type", p.Type)
	w.close('}')
}

func (w *jsonWriter) instruction(in Instr) {
	w.open('{')
	w.names("args", in.Args)
	w.text("dest", in.Dest)
	w.names("funcs", in.Funcs)
	w.text("label", in.Label)
	w.names("labels", in.Labels)
	w.text("op", string(in.Op))
	w.position(in.Pos)
	w.typeName("type", in.Type)
	if in.Op == OpConst {
		w.key("value")
		w.literal(in.Value)
	}
	w.close('}')
}

func (w *jsonWriter) literal(l Literal) {
	switch {
	case l.Type == Char && l.verbatim == "":
		w.quoted(string(rune(l.Bits)))
	case l.Type == Float && math.IsNaN(l.Float()):
		w.out = append(w.out, "NaN"...)
	case l.Type == Float && math.IsInf(l.Float(), 0):
		w.out = append(w.out, strings.Replace(l.String(), "inf", "Infinity", 1)...)
	default:
		w.out = append(w.out, l.String()...)
	}
}

func (w *jsonWriter) position(pos Pos) {
	if w.withPositions {
		w.rowAndColumn("pos", pos.Row, pos.Col)
		w.rowAndColumn("pos_end", pos.EndRow, pos.EndCol)
		w.text("src", pos.Src)
	}
}

func (w *jsonWriter) rowAndColumn(key string, row, column int) {
	if row == 0 {
		return
	}
	w.key(key)
	w.open('{')
	w.key("col")
	w.out = strconv.AppendInt(w.out, int64(column), 10)
	w.key("row")
	w.out = strconv.AppendInt(w.out, int64(row), 10)
	w.close('}')
}

// typeName, text and names write nothing for an empty value.
func (w *jsonWriter) typeName(key string, t Type) {
	constructor, _, hasParameter := strings.Cut(string(t), "<")
	if !hasParameter {
		w.text(key, string(t))
		return
	}
	w.key(key)
	w.open('{')
	w.typeName(constructor, t.Element())
	w.close('}')
}

func (w *jsonWriter) text(key, value string) {
	if value != "" {
		w.key(key)
		w.quoted(value)
	}
}

func (w *jsonWriter) names(key string, names []string) {
	if len(names) > 0 {
		writeList(w, key, names, w.quoted)
	}
}

func writeList[T any](w *jsonWriter, key string, elements []T, write func(T)) {
	w.key(key)
	w.open('[')
	for _, element := range elements {
		w.nextElement()
		write(element)
	}
	w.close(']')
}

func (w *jsonWriter) key(key string) {
	w.nextElement()
	w.quoted(key)
	w.out = append(w.out, ": "...)
}

func (w *jsonWriter) open(bracket byte) {
	w.out = append(w.out, bracket)
	w.depth++
	w.isEmpty = true
}

func (w *jsonWriter) close(bracket byte) {
	w.depth--
	if !w.isEmpty {
		w.newLine()
	}
	w.out = append(w.out, bracket)
	w.isEmpty = false
}

func (w *jsonWriter) nextElement() {
	if !w.isEmpty {
		w.out = append(w.out, ',')
	}
	w.isEmpty = false
	w.newLine()
}

func (w *jsonWriter) newLine() {
	w.out = append(w.out, '\n')
	for range w.depth {
		w.out = append(w.out, "  "...)
	}
}

func (w *jsonWriter) quoted(text string) { w.out = appendQuoted(w.out, text) }

func appendQuoted(out []byte, text string) []byte {
	const special, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, c := range text {
		if i := strings.IndexRune(special, c); i >= 0 {
			out = append(out, '\\', letters[i])
		} else if c >= ' ' && c <= '~' {
			out = append(out, byte(c))
		} else {
			for _, unit := range utf16.AppendRune(nil, c) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}

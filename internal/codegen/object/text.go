package object

import (
	"debug/elf"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// text joins the sections' lines. Only now are names filled in, because a
// symbol's spelling depends on its binding.
func (f *File) text() []byte {
	var out []byte
	if f.Source != "" {
		out = append(appendString([]byte("\t.file\t"), f.Source), '\n')
	}
	for i, name := range f.debug.files {
		out = append(appendString(fmt.Appendf(out, "\t.file\t%d ", i+1), name), '\n')
	}
	for _, s := range f.sections {
		out = f.appendLines(appendSectionDirective(out, s), s)
	}
	return f.appendLines(out, f.remainingSymbols())
}

func (f *File) appendLines(out []byte, s *section) []byte {
	done := int64(0)
	for _, r := range s.relocations {
		out, done = append(out, s.bytes[done:r.offset]...), r.offset
		target := &f.symbols[r.target]
		target.referenced = true
		f.checkDefined(target)
		switch {
		case target.binding != Private && (r.use == UseSymbol || isPlainName(target.name)):
			out = f.appendName(out, target.name)
		case isPlainName(target.name):
			out = append(append(out, privatePrefix...), target.name...)
		default:
			out = strconv.AppendInt(append(out, ".L"...), int64(r.target), 10)
		}
	}
	return append(out, s.bytes[done:]...)
}

// remainingSymbols returns the lines for aliases, and for common and undefined symbols.
func (f *File) remainingSymbols() *section {
	lines := &section{}
	for i := range f.symbols {
		s, id := &f.symbols[i], symbolID(i)
		if s.hasStandIn() {
			lines.write("\t.weakref ")
			lines.writeName(id)
			lines.write(", ")
			lines.writeOwnName(id)
			lines.write("\n")
		}
		switch {
		case s.aliasOf != noSymbol:
			f.writeAttributes(lines, id)
			lines.writeDirective(".set", id, ", ")
			lines.writeExpression(&field{target: s.aliasOf, addend: s.value})
		case s.defined && s.binding == Common:
			f.writeAttributes(lines, id)
			lines.writeDirective(".comm", id, fmt.Sprintf(", %d, %d\n", s.size, s.value))
		case !s.defined && s.referenced && (s.binding == Weak || s.visibility != Default || s.hasStandIn()):
			f.writeAttributes(lines, id)
		}
	}
	return lines
}

// hasStandIn reports whether expressions use a numbered name for s, because GNU
// as misreads many quoted names there. One made by .weakref, unlike .set, gives
// way to the original in relocations.
func (s *symbol) hasStandIn() bool {
	return (s.defined || s.referenced) && s.binding != Private && !isPlainName(s.name)
}

var sectionFlagLetters = [...]struct {
	flag   elf.SectionFlag
	letter byte
}{
	{elf.SHF_ALLOC, 'a'}, {elf.SHF_WRITE, 'w'}, {elf.SHF_EXECINSTR, 'x'},
	{elf.SHF_MERGE, 'M'}, {elf.SHF_STRINGS, 'S'}, {elf.SHF_TLS, 'T'},
}

func appendSectionDirective(out []byte, s *section) []byte {
	out = append(appendQuotedIfNeeded(append(out, "\n\t.section "...), s.name), `,"`...)
	for _, l := range sectionFlagLetters {
		if s.flags&l.flag != 0 {
			out = append(out, l.letter)
		}
	}
	if s.group != "" {
		out = append(out, 'G')
	}
	out = append(append(out, `",@`...), strings.ToLower(strings.TrimPrefix(s.kind.String(), "SHT_"))...)
	if s.entrySize != 0 {
		out = strconv.AppendInt(append(out, ','), int64(s.entrySize), 10)
	}
	if s.group != "" {
		out = append(appendQuotedIfNeeded(append(out, ','), s.group), ",comdat"...)
	}
	return append(out, '\n')
}

func isPlainName(name string) bool {
	for i := range len(name) {
		c := name[i]
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '.'
		if !isLetter && (i == 0 || c != '$' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != "" && name != "."
}

func appendQuotedIfNeeded(out []byte, name string) []byte {
	if isPlainName(name) {
		return append(out, name...)
	}
	return appendString(out, name)
}

// appendName appends a symbol's name. Unlike a string, it has no escapes for
// control characters.
func (f *File) appendName(out []byte, name string) []byte {
	if isPlainName(name) {
		return append(out, name...)
	}
	if name == "" || name == "." || strings.ContainsAny(name, "\x00\n") {
		f.failf("GNU as cannot read the name %q; write an object file instead", name)
	}
	out = append(out, '"')
	for i := range len(name) {
		if name[i] == '"' || name[i] == '\\' {
			out = append(out, '\\')
		}
		out = append(out, name[i])
	}
	return append(out, '"')
}

func appendString[T string | []byte](out []byte, text T) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case isPrintable(c):
			out = append(out, c)
		default:
			out = append(out, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		}
	}
	return append(out, '"')
}

func isPrintable(c byte) bool { return ' ' <= c && c <= '~' }

func (s *section) write(text string) { s.bytes = append(s.bytes, text...) }

func (s *section) writeNumber(n int64) { s.bytes = strconv.AppendInt(s.bytes, n, 10) }

// writeName writes a symbol as part of an expression.
func (s *section) writeName(id symbolID) {
	s.relocations = append(s.relocations, relocation{offset: int64(len(s.bytes)), target: id})
}

// writeOwnName writes a symbol where it is defined or described.
func (s *section) writeOwnName(id symbolID) {
	s.writeName(id)
	s.relocations[len(s.relocations)-1].use = UseSymbol
}

func (s *section) writeLabel(id symbolID) {
	s.writeOwnName(id)
	s.write(":\n")
}

// writeDirective writes a directive whose first argument is a symbol.
func (s *section) writeDirective(directive string, id symbolID, rest string) {
	s.bytes = append(append(append(s.bytes, '\t'), directive...), '\t')
	s.writeOwnName(id)
	s.write(rest)
}

var (
	bindingDirectives    = [Private + 1]string{Global: ".globl", Weak: ".weak"}
	visibilityDirectives = [...]string{Hidden: ".hidden", Protected: ".protected"}
)

func (f *File) writeAttributes(lines *section, id symbolID) {
	s := &f.symbols[id]
	for _, directive := range [...]string{bindingDirectives[s.binding], visibilityDirectives[s.visibility]} {
		if directive != "" {
			lines.writeDirective(directive, id, "\n")
		}
	}
	if s.kind != untyped {
		lines.writeDirective(".type", id, ", @"+kinds[s.kind].text+"\n")
	}
}

func (f *File) beginText(s *section, id symbolID, align int) {
	if len(s.bytes) > 0 && f.symbols[id].kind == Func {
		s.write("\n")
	}
	f.writeAttributes(s, id)
	if align > 1 {
		s.write("\t.p2align ")
		s.writeNumber(int64(bits.TrailingZeros(uint(align))))
		s.write("\n")
	}
	s.writeLabel(id)
}

func (f *File) endText(s *section, id symbolID) {
	if f.symbols[id].binding != Private {
		s.writeDirective(".size", id, ", .-")
		s.writeName(id)
		s.write("\n")
	}
}

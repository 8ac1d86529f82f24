package irtext

import (
	"fmt"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// Module returns a module's text. Values without names are numbered in order.
func Module(m *ir.Module) string {
	var p printer
	for _, s := range m.Symbols() {
		switch {
		case s.Func != nil:
			p.function(s.Func)
		case s.Data != nil:
			p.data(s)
		default:
			p.printf("alias %s = %s", symbolName(s), offsetName(s.Alias.Target, s.Alias.Offset))
			p.wordIf(s.Alias.Resolver, "resolver")
			p.symbol(s)
			p.printf("\n")
		}
	}
	p.initializers("constructor", m.Constructors)
	p.initializers("destructor", m.Destructors)
	for _, typeInfo := range m.TypeInfos {
		p.printf("typeinfo %s\n", symbolName(typeInfo))
	}
	p.accessTypeTable()
	return strings.ReplaceAll(strings.Trim(p.text.String(), "\n"), "\n\n\n", "\n\n") + "\n"
}

// Func returns one function's text. Values and blocks without names show their
// IDs, which stay the same from one pass to the next and match the verifier's.
func Func(f *ir.Func) string {
	p := printer{showIDs: true}
	p.function(f)
	return strings.Trim(p.text.String(), "\n") + "\n"
}

type printer struct {
	text    strings.Builder
	showIDs bool

	accessTypes   []*ir.AccessType
	accessNumbers map[*ir.AccessType]int

	// These describe the current function.
	valueNames, blockNames []string
	blockRank              []int
	positions              []ir.Pos
	positionNumbers        []int
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

func (p *printer) wordIf(condition bool, word string) {
	if condition && word != "" {
		p.printf(" %s", word)
	}
}

func (p *printer) bits(set uint32, words []string) {
	for i, word := range words {
		p.wordIf(set>>i&1 != 0, word)
	}
}

func (p *printer) number(word string, n int64) {
	if n != 0 {
		p.printf(" %s %d", word, n)
	}
}

func (p *printer) quoted(word, text string) {
	if text != "" {
		p.printf(" %s %q", word, text)
	}
}

func symbolName(s *ir.Symbol) string {
	if s == nil {
		return "null"
	}
	return "@" + quoteName(s.Name)
}

func offsetName(s *ir.Symbol, offset int64) string {
	if offset == 0 {
		return symbolName(s)
	}
	return fmt.Sprintf("%s%+d", symbolName(s), offset)
}

func (p *printer) symbol(s *ir.Symbol) {
	p.wordIf(true, linkageWords[s.Linkage])
	p.wordIf(true, visibilityWords[s.Visibility])
	p.wordIf(s.DSOLocal, "local")
	p.wordIf(s.ThreadLocal, "threadlocal")
	p.wordIf(s.UnnamedAddr, "unnamed")
	p.wordIf(s.Retained, "retained")
	p.quoted("section", s.Section)
	p.quoted("comdat", s.Comdat)
	p.number("align", s.Align)
}

func (p *printer) data(s *ir.Symbol) {
	p.printf("data %s size %d", symbolName(s), s.Data.Size)
	p.wordIf(s.Data.Constant, "constant")
	p.wordIf(s.Data.Unescaped, "unescaped")
	p.symbol(s)
	if s.Data.Defined {
		p.printf(" = %q", strings.TrimRight(string(s.Data.Bytes), "\x00"))
	}
	for _, r := range s.Data.Relocs {
		p.printf(", %d: %s", r.Offset, offsetName(r.Target, r.Addend))
		p.wordIf(r.Minus != nil, "minus "+symbolName(r.Minus))
		p.wordIf(r.Size != 8, fmt.Sprint("size ", r.Size))
	}
	p.printf("\n")
}

func (p *printer) initializers(word string, list []ir.Initializer) {
	for _, entry := range list {
		p.printf("%s %d %s", word, entry.Priority, symbolName(entry.Func))
		p.wordIf(entry.Key != nil, symbolName(entry.Key))
		p.printf("\n")
	}
}

func (p *printer) accessType(t *ir.AccessType) int {
	if p.accessNumbers[t] == 0 {
		if p.accessNumbers == nil {
			p.accessNumbers = map[*ir.AccessType]int{}
		}
		p.accessTypes = append(p.accessTypes, t)
		p.accessNumbers[t] = len(p.accessTypes)
	}
	return p.accessNumbers[t]
}

func (p *printer) accessTypeTable() {
	for i := 0; i < len(p.accessTypes); i++ {
		p.printf("type !%d %q", i+1, p.accessTypes[i].Name)
		for _, field := range p.accessTypes[i].Fields {
			p.printf(", %d: !%d", field.Offset, p.accessType(field.Type))
		}
		p.printf("\n")
	}
}

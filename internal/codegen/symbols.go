package codegen

import (
	"bytes"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/ir"
)

var bindings = [...]object.Binding{
	ir.External: object.Global, ir.Internal: object.Local, ir.Private: object.Private,
	ir.Weak: object.Weak, ir.WeakODR: object.Weak, ir.LinkOnce: object.Weak, ir.LinkOnceODR: object.Weak,
	ir.Common: object.Common, ir.AvailableExternally: object.Global,
}

var visibilities = [...]object.Visibility{ir.Visible: object.Default, ir.Hidden: object.Hidden, ir.Protected: object.Protected}

// defaultAlign starts a function in a fresh fetch window, and suits any scalar.
const defaultAlign = 16

func describeSymbol(s *ir.Symbol) object.Symbol {
	described := object.Symbol{
		Name: s.Name, Binding: bindings[s.Linkage], Visibility: visibilities[s.Visibility],
		Align: int(s.Align), Section: s.Section, Comdat: s.Comdat,
	}
	switch {
	case s.Func != nil:
		described.Kind, described.Align = object.Func, max(described.Align, defaultAlign)
	case s.ThreadLocal:
		described.Kind = object.ThreadLocal
	case s.Alias != nil && s.Alias.Resolver:
		described.Kind = object.IndirectFunc
	}
	if described.Align == 0 {
		described.Align = defaultAlign
	}
	return described
}

// addSymbols adds all of a module but its functions' code.
func addSymbols(file *object.File, m *ir.Module) {
	for _, s := range m.Symbols() {
		switch {
		case !s.IsDefined() || s.Linkage == ir.AvailableExternally:
			if s.Linkage == ir.Weak || s.Visibility != ir.Visible {
				file.Declare(describeSymbol(s))
			}
		case s.Alias != nil:
			file.AddAlias(describeSymbol(s), s.Alias.Target.Name, s.Alias.Offset)
		case s.Data != nil:
			file.AddData(describeData(s))
		}
	}
	for _, entry := range m.Constructors {
		file.AddConstructor(entry.Func.Name, entry.Priority, comdatOf(entry.Key))
	}
	for _, entry := range m.Destructors {
		file.AddDestructor(entry.Func.Name, entry.Priority, comdatOf(entry.Key))
	}
}

func comdatOf(key *ir.Symbol) string {
	if key == nil {
		return ""
	}
	return key.Comdat
}

func describeData(s *ir.Symbol) *object.Data {
	data := &object.Data{Symbol: describeSymbol(s), Constant: s.Data.Constant}
	if isMergeableString(s) {
		data.CharacterSize = 1
	}
	fillTo := func(end int64) {
		known := int64(len(s.Data.Bytes))
		data.AppendBytes(s.Data.Bytes[min(data.Size(), known):min(end, known)])
		data.AppendZeros(end - data.Size())
	}
	for _, r := range s.Data.Relocs {
		if fillTo(r.Offset); r.Minus != nil {
			data.AppendDifference(int(r.Size), r.Target.Name, r.Minus.Name, r.Addend)
		} else {
			data.AppendAddress(r.Target.Name, r.Addend)
		}
	}
	fillTo(s.Data.Size)
	return data
}

func isMergeableString(s *ir.Symbol) bool {
	text := bytes.TrimRight(s.Data.Bytes, "\x00")
	return s.Data.Constant && s.UnnamedAddr && s.IsInternal() && s.Align == 1 && len(s.Data.Relocs) == 0 &&
		int64(len(text))+1 == s.Data.Size && bytes.IndexByte(text, 0) < 0
}

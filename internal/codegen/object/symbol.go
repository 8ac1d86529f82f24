package object

import "debug/elf"

// Symbol describes a name that a file defines or uses.
type Symbol struct {
	Name       string
	Kind       Kind
	Binding    Binding
	Visibility Visibility
	// Align is a definition's alignment in bytes, a power of two; 0 means 1.
	Align int
	// Section, unless empty, overrides the choice of section.
	Section string
	// Comdat, unless empty, names a group of definitions of which the linker
	// keeps one file's.
	Comdat string
}

// Kind says what a symbol stands for.
type Kind uint8

// The kinds of symbol.
const (
	Variable Kind = iota
	ThreadLocal
	Func
	// IndirectFunc is an alias of a resolver, which returns the function to call.
	IndirectFunc
	untyped
)

// Binding says who sees a symbol, and what happens if it is defined twice.
type Binding uint8

// The bindings.
const (
	Global Binding = iota
	Weak
	// Common is for zeroed variables, which the linker merges.
	Common
	Local
	// Private is Local, and left out of the symbol table if possible.
	Private
)

// Visibility says whether other shared objects see and can replace a symbol.
type Visibility uint8

// The visibilities.
const (
	Default Visibility = iota
	Hidden
	Protected
)

// symbolID indexes File.symbols.
type symbolID int32

const (
	noSymbol symbolID = 0
	// here, as the base of a difference, is the address of the field itself.
	here symbolID = -1
)

type symbol struct {
	name       string
	kind       Kind
	binding    Binding
	visibility Visibility

	defined, referenced bool
	// section is nil for an undefined or common symbol. The latter's value is
	// its alignment. Until an alias is resolved, its value is the offset.
	section     *section
	value, size int64
	aliasOf     symbolID
}

// named returns the symbol with the given name, at first an undefined global.
func (f *File) named(name string) symbolID {
	id, ok := f.byName[name]
	if !ok {
		id = symbolID(len(f.symbols))
		f.symbols = append(f.symbols, symbol{name: name, kind: untyped})
		f.byName[name] = id
	}
	return id
}

// temporary returns a new private symbol without a name.
func (f *File) temporary() symbolID {
	f.symbols = append(f.symbols, symbol{kind: untyped, binding: Private, defined: true})
	return symbolID(len(f.symbols) - 1)
}

// Declare describes a symbol that another file defines. It is needed only for
// one that is weak or has a visibility, and has no effect if nothing refers to it.
func (f *File) Declare(description Symbol) {
	id := f.named(description.Name)
	if s := &f.symbols[id]; !s.defined {
		s.binding, s.visibility = description.Binding, description.Visibility
	}
}

func (f *File) define(description *Symbol) symbolID {
	id := f.named(description.Name)
	s := &f.symbols[id]
	if s.defined {
		f.failf("symbol %q is defined twice", s.name)
	}
	if a := description.Align; a < 0 || a&(a-1) != 0 {
		f.failf("symbol %q has alignment %d, which is not a power of two", s.name, a)
	}
	s.kind, s.binding, s.visibility, s.defined = description.Kind, description.Binding, description.Visibility, true
	return id
}

// AddAlias defines a symbol at an offset from another that this file defines.
// Unless it is an IndirectFunc, it takes the other's Kind.
func (f *File) AddAlias(alias Symbol, target string, offset int64) {
	id, targetID := f.define(&alias), f.named(target)
	f.symbols[id].aliasOf, f.symbols[id].value = targetID, offset
}

// resolveAliases makes each alias refer to a definition that is not an alias.
func (f *File) resolveAliases() {
	for i := range f.symbols {
		s := &f.symbols[i]
		if s.aliasOf == noSymbol {
			continue
		}
		target := &f.symbols[s.aliasOf]
		indirect := s.kind == IndirectFunc
		for steps := 0; target.aliasOf != noSymbol && steps < len(f.symbols); steps++ {
			indirect = indirect || target.kind == IndirectFunc
			s.aliasOf, s.value = target.aliasOf, s.value+target.value
			target = &f.symbols[s.aliasOf]
		}
		if target.aliasOf != noSymbol || target.section == nil {
			f.failf("alias %q does not lead to a definition in this file", s.name)
			return
		}
		s.section, s.size, s.kind = target.section, max(target.size-s.value, 0), target.kind
		if indirect {
			s.kind = IndirectFunc
		}
	}
}

// location returns a defined symbol's offset in its section.
func (f *File) location(s *symbol) int64 {
	return s.value + f.symbols[s.aliasOf].value
}

func (s *symbol) isLocal() bool { return s.binding >= Local }

// kinds gives the ELF type of each Kind, and its name for GNU as.
var kinds = [...]struct {
	elf  elf.SymType
	text string
}{
	Variable:     {elf.STT_OBJECT, "object"},
	ThreadLocal:  {elf.STT_TLS, "tls_object"},
	Func:         {elf.STT_FUNC, "function"},
	IndirectFunc: {elf.STT_GNU_IFUNC, "gnu_indirect_function"},
	untyped:      {elf.STT_NOTYPE, ""},
}

// privatePrefix starts the names of private symbols. Temporaries are .L and a
// number, so the two cannot clash.
const privatePrefix = ".L_"

// checkDefined fails for a symbol that is used, and that no other file can define.
func (f *File) checkDefined(s *symbol) {
	if s.isLocal() && !s.defined {
		f.failf("local symbol %q is never defined", s.name)
	}
}

package ir

import (
	"cmp"
	"slices"
	"sync"
)

// Module is one translation unit.
type Module struct {
	// SourceFile names the file that it came from.
	SourceFile string
	// Directory is what relative file names in positions start from.
	Directory string
	// Constructors run before main and Destructors after it.
	Constructors, Destructors []Initializer
	// TypeInfos lists the types that handlers catch; nil is every type.
	TypeInfos []*Symbol
	// CellAddressed says that a value of any type takes one unit of address, as
	// in Bril, and that no cell is accessed with two types.
	CellAddressed bool

	mutex   sync.Mutex
	symbols []*Symbol
	implied []*Symbol
	byName  map[string]*Symbol
}

// Initializer is a function that runs at start or exit, lowest priority first.
type Initializer struct {
	Priority int
	Func     *Symbol
	// Key, if set, is a symbol in the comdat with which this entry stays or goes.
	Key *Symbol
}

// Linkage says how the linker treats a symbol.
type Linkage uint8

// The linkages. In the ODR ones, every definition behaves the same.
const (
	External Linkage = iota
	Internal
	Private // internal, and left out of the symbol table
	Weak    // on a declaration: null if nothing defines it
	WeakODR
	LinkOnce // weak, and may be dropped when unused
	LinkOnceODR
	Common
	AvailableExternally // a copy, never emitted, of a definition elsewhere
)

// Visibility says whether other shared objects see a symbol.
type Visibility uint8

// The visibilities.
const (
	Visible Visibility = iota
	Hidden
	Protected
)

// Symbol is a named address. Exactly one of Func, Data and Alias is set.
type Symbol struct {
	Name       string
	Linkage    Linkage
	Visibility Visibility
	// DSOLocal says that it ends up in the same executable or library as its users.
	DSOLocal    bool
	ThreadLocal bool
	// UnnamedAddr says that only its contents matter, not its address.
	UnnamedAddr bool
	// Retained symbols stay, unchanged, even when nothing seems to use them.
	Retained        bool
	Section, Comdat string
	// Align is in bytes; 0 leaves it to the target.
	Align int64

	Func  *Func
	Data  *Data
	Alias *Alias
}

// Data is a global variable.
type Data struct {
	// Defined is false for a declaration, whose Size may be too small.
	Defined  bool
	Constant bool
	// Unescaped says that its address is never stored, passed or returned.
	Unescaped bool
	Size      int64
	// Bytes is the start of its contents; the rest is zero.
	Bytes []byte
	// Relocs are in order of offset, over bytes that are zero.
	Relocs []Reloc
}

// Reloc stores Target + Addend - Minus, in Size bytes at Offset. Minus may be nil.
type Reloc struct {
	Offset, Addend int64
	Size           uint8
	Target, Minus  *Symbol
}

// Alias is another name for an address in this module.
type Alias struct {
	Target *Symbol
	Offset int64
	// Resolver says that Target is a function that returns the address, at load time.
	Resolver bool
}

// AccessTag is a memory access's type: a scalar at an offset within a base
// type. It is never modified.
type AccessTag struct {
	Base, Access *AccessType
	Offset       int64
	// Members is nil but for the copy of a struct, whose Base and Access are then
	// a type that includes those of all its members. The text form omits it.
	Members *[]AccessMember
}

// AccessMember gives the tag of some of the bytes that a copy moves.
type AccessMember struct {
	Offset, Size int64
	Tag          *AccessTag
}

// AccessType is a node of the source language's aliasing rules.
type AccessType struct {
	Name string
	// Fields, in order of offset, are a struct's members or the one more
	// general type of a scalar. The root has none.
	Fields []AccessField
}

// AccessField is an edge between access types.
type AccessField struct {
	Offset int64
	Type   *AccessType
}

// IsDefined reports whether this module holds a definition of the symbol.
func (s *Symbol) IsDefined() bool {
	return s.Alias != nil || s.Func != nil && !s.Func.IsDeclaration() || s.Data != nil && s.Data.Defined
}

// IsInternal reports whether only this module can name the symbol.
func (s *Symbol) IsInternal() bool { return s.Linkage == Internal || s.Linkage == Private }

// IsBulkMemoryRoutine reports whether copies and fills may become calls of it.
func (s *Symbol) IsBulkMemoryRoutine() bool {
	return s.Name == "memcpy" || s.Name == "memmove" || s.Name == "memset"
}

// IsInterposable reports whether the linker may choose a different definition, or none.
func (s *Symbol) IsInterposable() bool {
	return s.Linkage == Weak || s.Linkage == LinkOnce || s.Linkage == Common
}

// IsDiscardable reports whether the definition may go when nothing here uses it.
func (s *Symbol) IsDiscardable() bool {
	return !s.Retained && (s.IsInternal() || s.Linkage == LinkOnce || s.Linkage == LinkOnceODR || s.Linkage == AvailableExternally)
}

// NewModule returns an empty module.
func NewModule(sourceFile string) *Module {
	return &Module{SourceFile: sourceFile, byName: map[string]*Symbol{}}
}

// NewSymbol adds a symbol whose name is not taken. Only front ends and
// whole-module passes may call it.
func (m *Module) NewSymbol(name string) *Symbol {
	s := &Symbol{Name: name}
	m.symbols = append(m.symbols, s)
	m.byName[name] = s
	return s
}

// NewFunc makes s a function, so far a declaration.
func (m *Module) NewFunc(s *Symbol, sig *Signature) *Func {
	s.Func = &Func{Symbol: s, Module: m, Sig: sig}
	return s.Func
}

// Lookup returns the symbol with a name, or nil.
func (m *Module) Lookup(name string) *Symbol {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.byName[name]
}

// Imply returns the symbol with a name, first adding it through define if
// there is none. Passes may call it in parallel.
func (m *Module) Imply(name string, define func(*Symbol)) *Symbol {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	s := m.byName[name]
	if s == nil {
		s = &Symbol{Name: name}
		define(s)
		m.implied = append(m.implied, s)
		m.byName[name] = s
	}
	return s
}

// LibraryFunc returns a function of the C library or compiler runtime.
func (m *Module) LibraryFunc(name string, sig *Signature) *Symbol {
	return m.Imply(name, func(s *Symbol) { m.NewFunc(s, sig).Attrs = NoUnwind | WillReturn })
}

// Symbols returns all symbols, in an order that does not depend on scheduling.
func (m *Module) Symbols() []*Symbol {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	slices.SortFunc(m.implied, func(a, b *Symbol) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Concat(m.symbols, m.implied)
}

// Funcs returns the functions that have bodies.
func (m *Module) Funcs() []*Func {
	var funcs []*Func
	for _, s := range m.Symbols() {
		if s.Func != nil && !s.Func.IsDeclaration() {
			funcs = append(funcs, s.Func)
		}
	}
	return funcs
}

// RemoveSymbols deletes the symbols for which dead is true.
func (m *Module) RemoveSymbols(dead func(*Symbol) bool) {
	remove := func(s *Symbol) bool {
		if !dead(s) {
			return false
		}
		delete(m.byName, s.Name)
		return true
	}
	m.symbols = slices.DeleteFunc(m.symbols, remove)
	m.implied = slices.DeleteFunc(m.implied, remove)
}

// TypeID returns the selector of a type in TypeInfos, or 0 if it is not there.
func (m *Module) TypeID(typeInfo *Symbol) int { return slices.Index(m.TypeInfos, typeInfo) + 1 }

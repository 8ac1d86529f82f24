package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"os"
	"slices"
	"sort"
	"strings"
)

// function is a symbol's range of code.
type function struct {
	name       string
	start, end uint64
}

// module is an executable or a library. One that cannot be read has no functions.
type module struct {
	functions []function
	// isStripped says that only the exported functions are known.
	isStripped bool
	// code has the executable sections, and imports the name that each slot of the global offset table is bound to.
	code     []section
	imports  map[uint64]string
	lines    *lineIndex
	branches map[*function]*branches
}

type section struct {
	start uint64
	bytes []byte
	isPLT bool
}

func readModule(path string) *module {
	m := &module{isStripped: true, imports: map[uint64]string{}, branches: map[*function]*branches{}}
	contents, err := os.Open(path)
	if err != nil {
		return m
	}
	defer func() { _ = contents.Close() }()
	file, err := elf.NewFile(contents)
	if err != nil {
		return m
	}
	// Whatever table is missing leaves less that can be named.
	all, _ := file.Symbols()
	exported, _ := file.DynamicSymbols()
	m.isStripped = len(all) == 0
	m.addFunctions(slices.Concat(all, exported))
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 {
			bytes, _ := s.Data()
			m.code = append(m.code, section{s.Addr, bytes, strings.HasPrefix(s.Name, ".plt")})
		} else if s.Type == elf.SHT_RELA && s.Flags&elf.SHF_ALLOC != 0 {
			relocations, _ := s.Data()
			m.addImports(relocations, exported)
		}
	}
	if data, err := file.DWARF(); err == nil {
		m.lines = newLineIndex(data)
	}
	return m
}

// addFunctions keeps, of several names for one function, the one that a programmer would write.
func (m *module) addFunctions(symbols []elf.Symbol) {
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Section != elf.SHN_UNDEF && symbol.Size > 0 {
			m.functions = append(m.functions, function{symbol.Name, symbol.Value, symbol.Value + symbol.Size})
		}
	}
	underscores := func(name string) int { return len(name) - len(strings.TrimLeft(name, "_")) }
	slices.SortFunc(m.functions, func(a, b function) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(underscores(a.name)-underscores(b.name), len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	m.functions = slices.CompactFunc(m.functions, func(a, b function) bool { return a.start == b.start })
}

func (m *module) addImports(relocations []byte, symbols []elf.Symbol) {
	const size = 24
	for ; len(relocations) >= size; relocations = relocations[size:] {
		slot, info := binary.LittleEndian.Uint64(relocations), binary.LittleEndian.Uint64(relocations[8:])
		kind, number := elf.R_X86_64(elf.R_TYPE64(info)), int(elf.R_SYM64(info))
		if (kind == elf.R_X86_64_JMP_SLOT || kind == elf.R_X86_64_GLOB_DAT) && 0 < number && number <= len(symbols) {
			m.imports[slot] = symbols[number-1].Name
		}
	}
}

// functionAt returns nil if no symbol covers the address.
func (m *module) functionAt(address uint64) *function {
	i := sort.Search(len(m.functions), func(i int) bool { return m.functions[i].start > address }) - 1
	if i < 0 || address >= m.functions[i].end {
		return nil
	}
	return &m.functions[i]
}

func (m *module) functionNamed(name string) *function {
	if i := slices.IndexFunc(m.functions, func(f function) bool { return f.name == name }); i >= 0 {
		return &m.functions[i]
	}
	return nil
}

// codeAt returns the bytes from an address to the end of its section.
func (m *module) codeAt(address uint64) (bytes []byte, isPLT bool) {
	for _, s := range m.code {
		if offset := address - s.start; offset < uint64(len(s.bytes)) {
			return s.bytes[offset:], s.isPLT
		}
	}
	return nil, false
}

package object

import (
	"debug/elf"
	"strings"
)

type sectionKey struct{ name, group string }

type section struct {
	sectionKey
	kind  elf.SectionType
	flags elf.SectionFlag
	// entrySize is the unit of a mergeable section.
	entrySize int
	align     int
	// bytes is the contents or, in the Text format, the lines that give them.
	// There a relocation marks the place of a symbol's name.
	bytes       []byte
	relocations []relocation
	// reserved is the size of a section that takes no room in the file.
	reserved int64

	// The ELF writer's numbering: of the section, and of its symbol if it has one.
	index, symbolIndex uint32
}

// relocation asks for target - base + addend at an offset.
type relocation struct {
	offset, addend int64
	target, base   symbolID
	// kind is the ELF relocation type.
	kind uint32
	use  Use
}

const (
	readOnly   = elf.SHF_ALLOC
	writable   = elf.SHF_ALLOC | elf.SHF_WRITE
	executable = elf.SHF_ALLOC | elf.SHF_EXECINSTR
)

// specialSections lists the names, also when followed by a dot and more, that
// decide a section's type or flags.
var specialSections = [...]struct {
	name  string
	kind  elf.SectionType
	flags elf.SectionFlag
}{
	{".text", elf.SHT_PROGBITS, executable},
	{".data", elf.SHT_PROGBITS, writable},
	{".bss", elf.SHT_NOBITS, writable},
	{".tdata", elf.SHT_PROGBITS, writable | elf.SHF_TLS},
	{".tbss", elf.SHT_NOBITS, writable | elf.SHF_TLS},
	{".preinit_array", elf.SHT_PREINIT_ARRAY, writable},
	{".init_array", elf.SHT_INIT_ARRAY, writable},
	{".fini_array", elf.SHT_FINI_ARRAY, writable},
	{".note.GNU-stack", elf.SHT_PROGBITS, 0},
	{".note", elf.SHT_NOTE, 0},
}

// section returns the section with the given name and comdat group, and adds
// flags to it.
func (f *File) section(name, group string, flags elf.SectionFlag) *section {
	key := sectionKey{name, group}
	s := f.bySection[key]
	if s == nil {
		s = &section{sectionKey: key, kind: elf.SHT_PROGBITS, align: 1}
		for _, special := range specialSections {
			if rest, ok := strings.CutPrefix(name, special.name); ok && (rest == "" || rest[0] == '.') {
				s.kind, s.flags = special.kind, special.flags
				break
			}
		}
		f.bySection[key] = s
		f.sections = append(f.sections, s)
	}
	s.flags |= flags
	return s
}

// standardSection returns the part of a standard section that belongs to a group.
func (f *File) standardSection(name, group string, flags elf.SectionFlag) *section {
	if group != "" {
		name += "." + group
	}
	return f.section(name, group, flags)
}

// sectionFor returns the section of a definition that usually goes in standard.
func (f *File) sectionFor(s *Symbol, standard string, flags elf.SectionFlag) *section {
	if s.Section != "" {
		return f.section(s.Section, s.Comdat, flags)
	}
	return f.standardSection(standard, s.Comdat, flags)
}

func (f *File) mergeableSection(name string, flags elf.SectionFlag, entrySize int) *section {
	s := f.section(name, "", readOnly|elf.SHF_MERGE|flags)
	s.entrySize = entrySize
	return s
}

func (s *section) size() int64 { return s.reserved + int64(len(s.bytes)) }

func (s *section) fill(count int64, filler byte) {
	if s.kind == elf.SHT_NOBITS {
		s.reserved += count
		return
	}
	start := len(s.bytes)
	s.bytes = append(s.bytes, make([]byte, count)...)
	if filler != 0 {
		for i := start; i < len(s.bytes); i++ {
			s.bytes[i] = filler
		}
	}
}

// begin aligns the end of a section and defines a symbol there.
func (f *File) begin(s *section, id symbolID, align int) {
	align = max(align, 1)
	s.align = max(s.align, align)
	f.symbols[id].section = s
	if f.Format == Text {
		f.beginText(s, id, align)
		return
	}
	var filler byte
	if s.flags&elf.SHF_EXECINSTR != 0 {
		filler = f.architecture.Trap
	}
	s.fill(-s.size()&int64(align-1), filler)
	f.symbols[id].value = s.size()
}

// place adds contents to a section as the definition of a symbol.
func (f *File) place(s *section, id symbolID, align int, c *contents) {
	f.symbols[id].size = c.size()
	f.begin(s, id, align)
	f.extend(s, c)
	if f.Format == Text {
		f.endText(s, id)
	}
}

// extend adds contents to the end of a section.
func (f *File) extend(s *section, c *contents) {
	if f.Format == Text {
		s.writeContents(c)
		return
	}
	done := 0
	for _, field := range c.fields {
		s.bytes, done = append(s.bytes, c.bytes[done:field.at]...), field.at
		if field.target != noSymbol {
			s.relocations = append(s.relocations, relocation{
				offset: s.size(), addend: field.addend, target: field.target, base: field.base,
				kind: f.architecture.relocationFor(&field),
			})
		}
		s.fill(field.size, 0)
	}
	s.bytes = append(s.bytes, c.bytes[done:]...)
}

func (a *Architecture) relocationFor(f *field) uint32 {
	switch {
	case f.base == noSymbol && f.size == 4:
		return a.Absolute32
	case f.base == noSymbol:
		return a.Absolute64
	case f.size == 4:
		return a.Relative32
	}
	return a.Relative64
}

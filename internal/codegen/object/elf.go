package object

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
)

// The sizes of ELF64's records.
const (
	fileHeaderSize    = 64
	sectionHeaderSize = 64
	symbolSize        = elf.Sym64Size
	relocationSize    = 24
)

// The string and symbol tables come first, so that they have small numbers.
const (
	stringsIndex = 1 + iota
	symbolsIndex
	firstGroupIndex
)

// elfWriter lays out a relocatable file. Its sections are the string table, the
// symbol table, the groups, each content section followed by its relocations,
// and the extended section numbers if there are too many for a symbol's field.
type elfWriter struct {
	*File
	groups       []*group
	sectionCount uint32

	names, symbolTable, extendedIndexes []byte
	// symbolIndexes is indexed by symbolID, and 0 for a symbol that is left out.
	symbolIndexes []uint32
	localCount    uint32

	out, headers []byte
}

// group is a comdat group.
type group struct {
	signature symbolID
	members   []*section
}

func (f *File) elf() []byte {
	if f.err != nil {
		return nil
	}
	w := elfWriter{File: f, names: []byte{0}}
	for _, s := range f.sections {
		f.resolveDifferences(s)
	}
	w.numberSections()
	w.buildSymbolTable()
	w.writeSections()
	w.writeFileHeader()
	return w.out
}

// resolveDifferences computes the differences within one section, and makes the
// others relative to their own field, since ELF cannot subtract a symbol.
func (f *File) resolveDifferences(s *section) {
	kept := s.relocations[:0]
	for _, r := range s.relocations {
		if r.base != noSymbol && r.base != here {
			target, base := &f.symbols[r.target], &f.symbols[r.base]
			switch {
			case base.section != nil && base.section == target.section && (target.isLocal() || base.section != s):
				value := uint64(f.location(target) - f.location(base) + r.addend)
				if r.kind == f.architecture.Relative32 {
					binary.LittleEndian.PutUint32(s.bytes[r.offset:], uint32(value))
				} else {
					binary.LittleEndian.PutUint64(s.bytes[r.offset:], value)
				}
				continue
			case base.section == s:
				r.addend += r.offset - f.location(base)
			default:
				f.failf("ELF cannot express the distance from %q to %q in section %s", base.name, target.name, s.name)
			}
		}
		kept = append(kept, r)
	}
	s.relocations = kept
}

func (w *elfWriter) numberSections() {
	groups := map[string]*group{}
	for _, s := range w.sections {
		if s.group == "" {
			continue
		}
		if groups[s.group] == nil {
			groups[s.group] = &group{signature: w.named(s.group)}
			w.groups = append(w.groups, groups[s.group])
		}
		groups[s.group].members = append(groups[s.group].members, s)
	}
	w.sectionCount = firstGroupIndex + uint32(len(w.groups))
	for _, s := range w.sections {
		s.index = w.sectionCount
		w.sectionCount += 1 + uint32(min(len(s.relocations), 1))
	}
}

func (w *elfWriter) isExtended() bool { return w.sectionCount >= uint32(elf.SHN_LORESERVE) }

// addName adds a name to the string table and returns its offset.
func (w *elfWriter) addName(name string) uint32 {
	if name == "" {
		return 0
	}
	if strings.IndexByte(name, 0) >= 0 {
		w.failf("ELF cannot hold the name %q", name)
	}
	offset := uint32(len(w.names))
	w.names = append(append(w.names, name...), 0)
	return offset
}

func (w *elfWriter) writeSections() {
	size := len(w.symbolTable) + 2*len(w.names) + 2*sectionHeaderSize*int(w.sectionCount)
	for _, s := range w.sections {
		size += len(s.bytes) + relocationSize*len(s.relocations)
	}
	w.out = make([]byte, fileHeaderSize, fileHeaderSize+size)

	// The string table is complete, and so is written, only after all the rest.
	w.headers = make([]byte, symbolsIndex*sectionHeaderSize)
	w.writeSection(w.symbolTable, elf.Section64{
		Name: w.addName(".symtab"), Type: uint32(elf.SHT_SYMTAB),
		Link: stringsIndex, Info: w.localCount, Addralign: 8, Entsize: symbolSize,
	})
	groupName := w.addName(".group")
	for _, g := range w.groups {
		w.writeGroup(g, groupName)
	}
	for _, s := range w.sections {
		w.writeContentSection(s)
	}
	if w.isExtended() {
		w.writeSection(w.extendedIndexes, elf.Section64{
			Name: w.addName(".symtab_shndx"), Type: uint32(elf.SHT_SYMTAB_SHNDX), Link: symbolsIndex, Addralign: 4, Entsize: 4,
		})
	}
	header := elf.Section64{Name: w.addName(".strtab"), Type: uint32(elf.SHT_STRTAB), Addralign: 1}
	all := w.headers
	w.headers = all[:stringsIndex*sectionHeaderSize]
	w.writeSection(w.names, header)
	w.headers = all
}

func (w *elfWriter) writeGroup(g *group, name uint32) {
	const comdat = 1
	words := binary.LittleEndian.AppendUint32(nil, comdat)
	for _, s := range g.members {
		words = binary.LittleEndian.AppendUint32(words, s.index)
		if len(s.relocations) > 0 {
			words = binary.LittleEndian.AppendUint32(words, s.index+1)
		}
	}
	w.writeSection(words, elf.Section64{
		Name: name, Type: uint32(elf.SHT_GROUP), Link: symbolsIndex, Info: w.symbolIndexes[g.signature], Addralign: 4, Entsize: 4,
	})
}

func (w *elfWriter) writeContentSection(s *section) {
	var membership elf.SectionFlag
	if s.group != "" {
		membership = elf.SHF_GROUP
	}
	// The relocations' name ends with the section's, so the two share their bytes.
	relocationsName := uint32(len(w.names))
	w.names = append(w.names, ".rela"...)
	w.writeSection(s.bytes, elf.Section64{
		Name: w.addName(s.name), Type: uint32(s.kind), Flags: uint64(s.flags | membership),
		Size: uint64(s.reserved), Addralign: uint64(s.align), Entsize: uint64(s.entrySize),
	})
	if len(s.relocations) == 0 {
		return
	}
	records := make([]byte, 0, relocationSize*len(s.relocations))
	for i := range s.relocations {
		r := &s.relocations[i]
		index, addend := w.symbolIndexes[r.target], r.addend
		if target := &w.symbols[r.target]; index == 0 && target.section != nil {
			index, addend = target.section.symbolIndex, addend+w.location(target)
		}
		records = appendWords(records, uint64(r.offset), elf.R_INFO(index, r.kind), uint64(addend))
	}
	w.writeSection(records, elf.Section64{
		Name: relocationsName, Type: uint32(elf.SHT_RELA), Flags: uint64(elf.SHF_INFO_LINK | membership),
		Link: symbolsIndex, Info: s.index, Addralign: 8, Entsize: relocationSize,
	})
}

// writeSection adds a section's bytes, and its header with their offset and size.
func (w *elfWriter) writeSection(bytes []byte, h elf.Section64) {
	w.alignOutput()
	w.headers = appendWords(w.headers, pair(h.Name, h.Type), h.Flags, h.Addr, uint64(len(w.out)),
		h.Size+uint64(len(bytes)), pair(h.Link, h.Info), h.Addralign, h.Entsize)
	w.out = append(w.out, bytes...)
}

func (w *elfWriter) alignOutput() { w.out = append(w.out, make([]byte, -len(w.out)&7)...) }

func (w *elfWriter) writeFileHeader() {
	w.alignOutput()
	count := len(w.headers) / sectionHeaderSize
	if count >= int(elf.SHN_LORESERVE) {
		// The null section's size holds a count that the header cannot.
		const sizeField = 32
		binary.LittleEndian.PutUint64(w.headers[sizeField:], uint64(count))
		count = 0
	}
	abi := elf.ELFOSABI_NONE
	if slices.ContainsFunc(w.symbols, func(s symbol) bool { return s.kind == IndirectFunc }) {
		abi = elf.ELFOSABI_LINUX
	}
	header := elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT), byte(abi)},
		Type:  uint16(elf.ET_REL), Machine: uint16(w.architecture.Machine), Version: uint32(elf.EV_CURRENT),
		Shoff: uint64(len(w.out)), Ehsize: fileHeaderSize,
		Shentsize: sectionHeaderSize, Shnum: uint16(count), Shstrndx: stringsIndex,
	}
	if _, err := binary.Encode(w.out, binary.LittleEndian, &header); err != nil {
		w.failf("writing the ELF header: %w", err)
	}
	w.out = append(w.out, w.headers...)
}

// pair returns the word that two consecutive 32-bit fields make.
func pair(first, second uint32) uint64 { return uint64(first) | uint64(second)<<32 }

func appendWords(out []byte, words ...uint64) []byte {
	for _, word := range words {
		out = binary.LittleEndian.AppendUint64(out, word)
	}
	return out
}

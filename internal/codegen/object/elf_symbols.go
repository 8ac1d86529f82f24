package object

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
)

// buildSymbolTable lists the local symbols, then the others.
func (w *elfWriter) buildSymbolTable() {
	w.symbolIndexes = make([]uint32, len(w.symbols))
	w.addSymbol(elf.Sym64{}, 0)
	if w.Source != "" {
		w.addSymbol(elf.Sym64{Name: w.addName(w.Source), Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_FILE), Shndx: uint16(elf.SHN_ABS)}, 0)
	}
	w.markReferences()
	for i, g := range w.groups {
		// A group that is named after no symbol gets one for the purpose.
		if s := &w.symbols[g.signature]; !s.defined && !s.referenced {
			w.symbolIndexes[g.signature] = w.addSymbol(elf.Sym64{Name: w.addName(s.name)}, firstGroupIndex+uint32(i))
		} else {
			s.referenced = true
		}
	}
	w.addSymbols(true)
	w.localCount = uint32(len(w.symbolTable) / symbolSize)
	w.addSymbols(false)
}

// markReferences decides which relocations can name a section in place of a
// private symbol, and marks the targets of the rest.
func (w *elfWriter) markReferences() {
	for _, s := range w.sections {
		for i := range s.relocations {
			r := &s.relocations[i]
			target := &w.symbols[r.target]
			if r.use == UseThreadLocal && !target.defined {
				target.kind = ThreadLocal
			}
			// The linker moves the entries of a mergeable section one by one.
			home := target.section
			if target.binding != Private || home == nil || home.flags&elf.SHF_MERGE != 0 ||
				r.use != UseAddress || target.kind == IndirectFunc {
				target.referenced = true
			} else if home.symbolIndex == 0 {
				home.symbolIndex = w.addSymbol(elf.Sym64{Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_SECTION)}, home.index)
			}
		}
	}
}

var (
	elfBindings     = [Private + 1]elf.SymBind{Global: elf.STB_GLOBAL, Weak: elf.STB_WEAK, Common: elf.STB_GLOBAL}
	elfVisibilities = [...]elf.SymVis{Default: elf.STV_DEFAULT, Hidden: elf.STV_HIDDEN, Protected: elf.STV_PROTECTED}
)

func (w *elfWriter) addSymbols(local bool) {
	for id := range w.symbols {
		s := &w.symbols[id]
		if s.isLocal() != local || !s.referenced && (!s.defined || s.binding == Private) {
			continue
		}
		w.checkDefined(s)
		name := s.name
		if s.binding == Private {
			// Linkers drop names with this prefix.
			name = privatePrefix + cmp.Or(name, "constant")
		}
		entry := elf.Sym64{
			Name: w.addName(name), Info: elf.ST_INFO(elfBindings[s.binding], kinds[s.kind].elf),
			Other: uint8(elfVisibilities[s.visibility]), Value: uint64(w.location(s)), Size: uint64(s.size),
		}
		var sectionIndex uint32
		if s.section != nil {
			sectionIndex = s.section.index
		} else if s.defined {
			entry.Shndx = uint16(elf.SHN_COMMON)
		}
		w.symbolIndexes[id] = w.addSymbol(entry, sectionIndex)
	}
}

// addSymbol adds an entry, in a section unless sectionIndex is 0, and returns its index.
func (w *elfWriter) addSymbol(s elf.Sym64, sectionIndex uint32) uint32 {
	if sectionIndex >= uint32(elf.SHN_LORESERVE) {
		s.Shndx = uint16(elf.SHN_XINDEX)
	} else if sectionIndex != 0 {
		s.Shndx, sectionIndex = uint16(sectionIndex), 0
	}
	if w.isExtended() {
		w.extendedIndexes = binary.LittleEndian.AppendUint32(w.extendedIndexes, sectionIndex)
	}
	w.symbolTable = appendWords(w.symbolTable, pair(s.Name, uint32(s.Info)|uint32(s.Other)<<8|uint32(s.Shndx)<<16), s.Value, s.Size)
	return uint32(len(w.symbolTable)/symbolSize - 1)
}

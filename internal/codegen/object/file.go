// Package object owns the output file: symbols, sections and relocations, the
// unwinding, exception and debugging tables, and their two formats, relocatable
// ELF64 and text for GNU as. It knows no instruction set.
package object

import (
	"cmp"
	"debug/elf"
	"fmt"
)

// Format is the form of the output.
type Format uint8

// The formats.
const (
	ELF Format = iota
	Text
)

// Architecture is what a File must know of a little-endian 64-bit processor.
type Architecture struct {
	Machine elf.Machine
	// The relocation types for an address, and for a distance from the relocated field.
	Absolute32, Absolute64, Relative32, Relative64 uint32
	// Trap fills the space between functions.
	Trap byte
	// ReturnAddress is the DWARF column of the return address.
	ReturnAddress uint8
	// EntryFrame gives the unwinding rules at a function's first instruction.
	EntryFrame []FrameStep
}

// Options describe a File as a whole.
type Options struct {
	Format Format
	// Source names the translation unit. Directory is where relative file
	// names in debugging information start from.
	Source, Directory string
}

// File is an object file being built. Definitions and references may come in
// any order, but from one goroutine. Finish reports the first mistake.
type File struct {
	Options
	architecture Architecture
	err          error

	// symbols is indexed by symbolID.
	symbols   []symbol
	byName    map[string]symbolID
	sections  []*section
	bySection map[sectionKey]*section

	// commonEntries holds the offset of the CIE for each personality.
	commonEntries map[symbolID]int
	// typePointers holds the word that points to each typeinfo.
	typePointers map[string]symbolID
	debug        debugInfo
}

// NewFile returns an empty file.
func NewFile(architecture Architecture, options Options) *File {
	return &File{
		Options:       options,
		architecture:  architecture,
		symbols:       make([]symbol, 1),
		byName:        map[string]symbolID{},
		bySection:     map[sectionKey]*section{},
		commonEntries: map[symbolID]int{},
		typePointers:  map[string]symbolID{},
		debug:         debugInfo{fileNumbers: map[string]int{}, origins: map[functionName]int64{}},
	}
}

// Finish returns the file's bytes. Nothing may be called after it.
func (f *File) Finish() ([]byte, error) {
	f.finishDebugInfo()
	f.section(".note.GNU-stack", "", 0)
	f.resolveAliases()
	var out []byte
	if f.Format == Text {
		out = f.text()
	} else {
		out = f.elf()
	}
	if f.err != nil {
		return nil, f.err
	}
	return out, nil
}

func (f *File) failf(format string, args ...any) {
	f.err = cmp.Or(f.err, fmt.Errorf(format, args...))
}

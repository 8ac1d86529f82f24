package object

import (
	"bytes"
	"debug/elf"
	"fmt"
	"slices"
	"strconv"
)

// Data is the definition of a variable. Its Append methods give the initial value.
type Data struct {
	Symbol
	// Constant says that the program never writes it.
	Constant bool
	// CharacterSize, unless 0, says that it is a constant array of characters of
	// 1, 2 or 4 bytes whose address does not matter, so that it may be merged.
	CharacterSize int

	// The fields refer to symbols by one more than their index in names.
	contents contents
	names    []string
}

// AppendBytes appends a copy of value.
func (d *Data) AppendBytes(value []byte) {
	// Zeros that nothing precedes may turn out to need no room in the file.
	if len(d.contents.bytes) == 0 && isZero(value) {
		d.contents.addZeros(int64(len(value)))
	} else {
		d.contents.addBytes(value...)
	}
}

// AppendZeros appends count zero bytes.
func (d *Data) AppendZeros(count int64) { d.contents.addZeros(count) }

// AppendAddress appends the 64-bit address of target, plus addend.
func (d *Data) AppendAddress(target string, addend int64) {
	d.contents.addAddress(8, address{d.refer(target), addend})
}

// AppendDifference appends target - base + addend in 4 or 8 bytes. Base must be
// defined in the section of either target or this variable.
func (d *Data) AppendDifference(size int, target, base string, addend int64) {
	d.contents.addDistance(size, address{symbol: d.refer(base)}, address{d.refer(target), addend})
}

// Size returns the number of bytes appended so far.
func (d *Data) Size() int64 { return d.contents.size() }

func (d *Data) refer(name string) symbolID {
	d.names = append(d.names, name)
	return symbolID(len(d.names))
}

func isZero(value []byte) bool { return len(bytes.TrimLeft(value, "\x00")) == 0 }

func (d *Data) isZero() bool { return len(d.contents.bytes) == 0 && len(d.names) == 0 }

// largestStored bounds the memory that a variable with an initial value takes.
// Position-independent code cannot reach further in any case.
const largestStored = 1<<31 - 1

// AddData adds a variable.
func (f *File) AddData(d *Data) {
	id := f.define(&d.Symbol)
	if d.Binding == Common {
		f.symbols[id].size, f.symbols[id].value = d.Size(), int64(max(d.Align, 1))
		if !d.isZero() || d.Kind != Variable {
			f.failf("common symbol %q is not a plain zeroed variable", d.Name)
		}
		return
	}
	c := d.contents
	c.fields = slices.Clone(c.fields)
	for i := range c.fields {
		for _, id := range [...]*symbolID{&c.fields[i].target, &c.fields[i].base} {
			if *id != noSymbol {
				*id = f.named(d.names[*id-1])
			}
		}
	}
	switch s := f.dataSection(d); {
	case s.kind == elf.SHT_NOBITS && !d.isZero():
		f.failf("variable %q has an initial value, which section %s cannot hold", d.Name, s.name)
	case s.kind != elf.SHT_NOBITS && d.Size() > largestStored:
		f.failf("variable %q has an initial value of 2 GiB or more", d.Name)
	default:
		f.place(s, id, d.Align, &c)
	}
}

func (f *File) dataSection(d *Data) *section {
	name, flags := ".data", writable
	holdsAddress := slices.ContainsFunc(d.contents.fields, func(f field) bool {
		return f.target != noSymbol && f.base == noSymbol
	})
	switch {
	case d.Kind == ThreadLocal && d.isZero():
		name, flags = ".tbss", writable|elf.SHF_TLS
	case d.Kind == ThreadLocal:
		name, flags = ".tdata", writable|elf.SHF_TLS
	case d.Constant && holdsAddress:
		name = ".data.rel.ro"
	case d.Constant && d.isMergeableString():
		name = ".rodata.str" + strconv.Itoa(d.CharacterSize) + "." + strconv.Itoa(max(d.Align, 1))
		return f.mergeableSection(name, elf.SHF_STRINGS, d.CharacterSize)
	case d.Constant:
		name, flags = ".rodata", readOnly
	case d.isZero():
		name = ".bss"
	}
	return f.sectionFor(&d.Symbol, name, flags)
}

// isMergeableString checks, among the rest, that the only null character is the last.
func (d *Data) isMergeableString() bool {
	width, text := d.CharacterSize, d.contents.bytes
	if width == 0 || d.Align < width && width > 1 || d.Binding < Local || d.Section != "" || d.Comdat != "" ||
		len(d.contents.fields) != 0 || len(text) == 0 || len(text)%width != 0 {
		return false
	}
	for ; len(text) > width; text = text[width:] {
		if isZero(text[:width]) {
			return false
		}
	}
	return isZero(text)
}

// DefaultPriority is that of a constructor or destructor that asks for none.
const DefaultPriority = 65535

// AddConstructor has a function run before main, lower priorities first. With a
// comdat, it runs only if the linker keeps this file's copy of that group.
func (f *File) AddConstructor(function string, priority int, comdat string) {
	f.addToArray(".init_array", function, priority, comdat)
}

// AddDestructor has a function run at exit, lower priorities last.
func (f *File) AddDestructor(function string, priority int, comdat string) {
	f.addToArray(".fini_array", function, priority, comdat)
}

func (f *File) addToArray(name, function string, priority int, comdat string) {
	if priority != DefaultPriority {
		name = fmt.Sprintf("%s.%05d", name, priority)
	}
	f.placePointer(f.section(name, comdat, writable), f.temporary(), function)
}

// placePointer defines id as a word that holds the address of target.
func (f *File) placePointer(s *section, id symbolID, target string) {
	var c contents
	c.addAddress(8, address{symbol: f.named(target)})
	f.place(s, id, 8, &c)
}

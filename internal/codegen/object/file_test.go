package object

import (
	"bytes"
	"debug/elf"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The tests that link and run files are in package asm, which can make code.

func newTestFile(format Format) *File {
	return NewFile(Architecture{Machine: elf.EM_X86_64, Absolute64: uint32(elf.R_X86_64_64)}, Options{Format: format})
}

func variable(symbol Symbol, value string) *Data {
	d := &Data{Symbol: symbol}
	d.AppendBytes([]byte(value))
	return d
}

func readBack(t *testing.T, f *File) (*elf.File, []elf.Symbol) {
	t.Helper()
	out, err := f.Finish()
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	symbols, err := file.Symbols()
	if err != nil {
		t.Fatal(err)
	}
	return file, symbols
}

func TestPlacement(t *testing.T) {
	constant := func(d *Data, characterSize int) *Data {
		d.Constant, d.CharacterSize, d.Align = true, characterSize, characterSize
		return d
	}
	pointer := constant(&Data{Symbol: Symbol{Name: ".data.rel.ro"}}, 0)
	pointer.AppendAddress(".data", 0)
	f := newTestFile(ELF)
	// Each is named after the section where it belongs.
	all := []*Data{
		pointer,
		variable(Symbol{Name: ".data"}, "\x00\x01"),
		variable(Symbol{Name: ".bss"}, "\x00\x00"),
		variable(Symbol{Name: ".bss.v", Comdat: "v"}, "\x00"),
		variable(Symbol{Name: ".tdata", Kind: ThreadLocal}, "\x01"),
		variable(Symbol{Name: ".tbss", Kind: ThreadLocal}, "\x00"),
		variable(Symbol{Name: "mine", Section: "mine"}, "\x00"),
		constant(variable(Symbol{Name: ".rodata", Binding: Local}, "a\x00b\x00"), 1),
		constant(variable(Symbol{Name: ".rodata.str1.1", Binding: Local}, "ab\x00"), 1),
		constant(variable(Symbol{Name: ".rodata.str2.2", Binding: Local}, "a\x00b\x00\x00\x00"), 2),
	}
	for _, d := range all {
		f.AddData(d)
	}
	file, symbols := readBack(t, f)
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return s.Name == "v" })
	if len(symbols) != len(all) {
		t.Errorf("got %d symbols, want %d", len(symbols), len(all))
	}
	for _, s := range symbols {
		if got := file.Sections[s.Section].Name; got != s.Name {
			t.Errorf("%s is in %s", s.Name, got)
		}
	}
}

func TestMoreSectionsThanFitTheHeader(t *testing.T) {
	const count = 40000
	f := newTestFile(ELF)
	for i := range count {
		name := "v" + strconv.Itoa(i)
		f.AddData(variable(Symbol{Name: name, Comdat: name}, name))
	}
	file, symbols := readBack(t, f)
	extended, err := file.SectionByType(elf.SHT_SYMTAB_SHNDX).Data()
	if err != nil || len(symbols) != count {
		t.Fatalf("got %d symbols, %v", len(symbols), err)
	}
	for i, s := range symbols {
		index := uint32(s.Section)
		if s.Section == elf.SHN_XINDEX {
			index = file.ByteOrder.Uint32(extended[4*(i+1):])
		}
		if value, err := file.Sections[index].Data(); string(value) != s.Name {
			t.Fatalf("%s holds %q, %v", s.Name, value, err)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	add := func(f *File, symbol Symbol) { f.AddData(variable(symbol, "x")) }
	for want, build := range map[string]func(*File){
		"defined twice": func(f *File) { add(f, Symbol{Name: "a"}); add(f, Symbol{Name: "a"}) },
		"power of two":  func(f *File) { add(f, Symbol{Name: "a", Align: 3}) },
		"cannot hold":   func(f *File) { add(f, Symbol{Name: "a", Section: ".bss.mine"}) },
		"zeroed":        func(f *File) { add(f, Symbol{Name: "a", Binding: Common}) },
		"the name":      func(f *File) { add(f, Symbol{Name: "a\x00"}) },
		"does not lead": func(f *File) { f.AddAlias(Symbol{Name: "a"}, "b", 0); f.AddAlias(Symbol{Name: "b"}, "a", 0) },
		"never defined": func(f *File) { f.Declare(Symbol{Name: "a", Binding: Local}); f.AddConstructor("a", 1, "") },
		"2 GiB": func(f *File) {
			d := variable(Symbol{Name: "a"}, "x")
			d.AppendZeros(1 << 40)
			f.AddData(d)
		},
	} {
		for _, format := range []Format{ELF, Text} {
			f := newTestFile(format)
			build(f)
			if _, err := f.Finish(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("format %d: got %v, want an error with %q", format, err, want)
			}
		}
	}
}

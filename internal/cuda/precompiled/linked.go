package precompiled

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"hash/fnv"

	"github.com/whet-compiler/whet/internal/cuda/cudart"
	"github.com/whet-compiler/whet/internal/cuda/fatbin"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// FatBinaries are those of ELF files, which stay as they are. Their kernels go in a module of their own.
type FatBinaries []fatBinarySection

type fatBinarySection struct {
	file string
	// data is empty if it could not be read.
	data []byte
}

// Add takes a file's fat binaries, and reports whether it has any.
func (f *FatBinaries) Add(path string, file *elf.File) (found bool) {
	for _, section := range file.Sections {
		if section.Name == ".nv_fatbin" && section.Size > 0 {
			data, _ := section.Data() // Compile reports what is missing
			*f, found = append(*f, fatBinarySection{path, data}), true
		}
	}
	return found
}

// Kernels is compiled device code.
type Kernels struct {
	Module  *ir.Module
	Remarks []pass.Remark
	// Version is the major version of CUDA that made it, if its PTX tells.
	Version int
}

// Compile makes a module in which the runtime finds each container's kernels
// by its hash, in the list that modules.c describes.
func (f FatBinaries) Compile(options kernel.Options) (Kernels, error) {
	const entrySize = 16
	c := compiler{Kernels{Module: ir.NewModule("kernels")}, options}
	list := &ir.Data{Defined: true, Constant: true, Size: entrySize}
	symbol := c.Module.NewSymbol("whet_translations")
	symbol.Data, symbol.Align = list, entrySize
	for _, section := range f {
		containers, err := fatbin.ParseAll(section.data)
		if err != nil {
			return Kernels{}, explain(section.file, err)
		}
		for _, container := range containers {
			descriptor, err := c.compile(section.file, container)
			if err != nil {
				return Kernels{}, err
			}
			hash := fnv.New64a()
			hash.Write(container.Bytes)
			list.Bytes = binary.LittleEndian.AppendUint64(list.Bytes, hash.Sum64())
			list.Relocs = append(list.Relocs, ir.Reloc{Offset: int64(len(list.Bytes)), Size: 8, Target: descriptor})
			list.Bytes = binary.LittleEndian.AppendUint64(list.Bytes, 0)
			list.Size += entrySize
		}
	}
	return c.Kernels, nil
}

// Aliases returns flags for the linker that give names the meaning that they have
// in a version of CUDA, and the names that the runtime does not know.
func Aliases(names []string, version int) (flags, unknown []string) {
	for _, name := range names {
		if target := cudart.Resolve(name, version); target == "" {
			unknown = append(unknown, name)
		} else if target != name {
			flags = append(flags, fmt.Sprintf("-Wl,--defsym=%s=%s", name, target))
		}
	}
	return flags, unknown
}

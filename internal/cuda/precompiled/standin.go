package precompiled

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/whet-compiler/whet/internal/cuda/kernel"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Kernels compiles the executable's device code. The runtime finds each part by
// the hash of its container, in the list that modules.c describes.
func (e *Executable) Kernels(options kernel.Options) (*ir.Module, []pass.Remark, error) {
	c := compiler{host: ir.NewModule(e.path), options: options}
	list := c.host.NewSymbol("whet_translations")
	const entrySize = 16
	data := &ir.Data{Defined: true, Constant: true, Size: entrySize * int64(len(e.code)+1)}
	list.Data, list.Align = data, entrySize
	for _, code := range e.code {
		descriptor, _, err := c.compile(code.file, code.container)
		if err != nil {
			return nil, nil, err
		}
		hash := fnv.New64a()
		hash.Write(code.container.Bytes)
		data.Bytes = binary.LittleEndian.AppendUint64(data.Bytes, hash.Sum64())
		data.Relocs = append(data.Relocs, ir.Reloc{Offset: int64(len(data.Bytes)), Size: 8, Target: descriptor})
		data.Bytes = binary.LittleEndian.AppendUint64(data.Bytes, 0)
	}
	return c.host, c.remarks, nil
}

// VersionScript tells the linker what the stand-in exports.
func (e *Executable) VersionScript() string {
	return e.runtime + " { global: cuda*; __cuda*; local: *; };\n"
}

// LinkerFlags make a shared library of the kernels and the runtime answer to libcudart's names.
func (e *Executable) LinkerFlags() []string {
	flags := []string{"-Wl,-soname," + e.runtime}
	for _, name := range slices.Sorted(maps.Keys(e.imports)) {
		if target := e.imports[name]; target != name {
			flags = append(flags, fmt.Sprintf("-Wl,--defsym=%s=%s", name, target))
		}
	}
	return flags
}

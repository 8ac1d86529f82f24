// Package cudart owns the CUDA runtime that programs are linked with: its
// source in C, and which of NVIDIA's names it answers to.
package cudart

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/include"
	"github.com/whet-compiler/whet/internal/cuda/kernel"
)

// Architecture is the compute capability that the runtime reports, times ten.
const Architecture = 70

// RegisterFatBinary is the function that every object with device code calls.
const RegisterFatBinary = "__cudaRegisterFatBinary"

//go:embed c
var sources embed.FS

// Source returns the runtime and the kernels' support as one file of C that needs no other.
func Source() string {
	texts := map[string]string{}
	var units []string
	for _, files := range []fs.FS{include.Headers, sources, kernel.Support} {
		eachFile(files, func(name, text string) {
			if texts[name] = text; path.Ext(name) == ".c" {
				units = append(units, name)
			}
		})
	}
	var joined strings.Builder
	joined.WriteString("#define _GNU_SOURCE\n")
	var add func(name string)
	add = func(name string) {
		text := texts[name]
		texts[name] = "" // each is wanted once
		for line := range strings.Lines(text) {
			header := strings.Trim(strings.TrimPrefix(line, "#include "), "<>\"\n")
			if _, isOwn := texts[header]; isOwn {
				add(header)
			} else {
				joined.WriteString(line)
			}
		}
	}
	for _, name := range units {
		add(name)
	}
	return joined.String()
}

func eachFile(files fs.FS, visit func(name, text string)) {
	// Embedded files cannot fail to be read.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, _ error) error {
		if text, err := fs.ReadFile(files, name); err == nil {
			visit(entry.Name(), string(text))
		}
		return nil
	})
}

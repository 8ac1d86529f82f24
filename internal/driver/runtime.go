package driver

import (
	"debug/elf"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/bril/toir"
	"github.com/whet-compiler/whet/internal/cover/instrument"
	"github.com/whet-compiler/whet/internal/cuda/cudart"
	"github.com/whet-compiler/whet/internal/cuda/precompiled"
)

// runtimeNeeds are the libraries that undefined symbols call for. They are not
// all simply offered to the linker, because they may not be installed and
// reading the C++ library would double the time to link a C program.
type runtimeNeeds struct {
	cxx, atomic, openMP, bril, coverage bool
	// cuda says, of each symbol that may be CUDA's, whether an object defines it.
	cuda        map[string]bool
	fatBinaries precompiled.FatBinaries
}

// findRuntimeNeeds looks through objects and archives. What it cannot read, it leaves for the linker to report.
func findRuntimeNeeds(paths []string) runtimeNeeds {
	needs := runtimeNeeds{cuda: map[string]bool{}}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		for _, object := range objectsIn(file) {
			needs.addObject(path, object)
		}
		_ = file.Close()
	}
	return needs
}

// objectsIn returns the members of an archive, or else the file itself.
func objectsIn(file io.ReaderAt) []io.ReaderAt {
	const magic, headerSize, sizeStart, sizeEnd = "!<arch>\n", 60, 48, 58
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:len(magic)], 0); err != nil || string(header[:len(magic)]) != magic {
		return []io.ReaderAt{file}
	}
	var members []io.ReaderAt
	for offset := int64(len(magic)); ; {
		if _, err := file.ReadAt(header[:], offset); err != nil {
			return members
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(header[sizeStart:sizeEnd])), 10, 64)
		if err != nil || size < 0 {
			return members
		}
		members = append(members, io.NewSectionReader(file, offset+headerSize, size))
		offset += headerSize + size + size%2
	}
}

func (needs *runtimeNeeds) addObject(path string, contents io.ReaderAt) {
	object, err := elf.NewFile(contents)
	if err != nil || object.Type != elf.ET_REL {
		return
	}
	needs.fatBinaries.Add(path, object)
	symbols, _ := object.Symbols() // an object without symbols needs nothing
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF {
			needs.addSymbol(symbol.Name)
		}
		if cudart.MayOwn(symbol.Name) && elf.ST_BIND(symbol.Info) != elf.STB_LOCAL {
			needs.cuda[symbol.Name] = needs.cuda[symbol.Name] || symbol.Section != elf.SHN_UNDEF
		}
	}
}

func (needs runtimeNeeds) wantedOfCUDA() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(needs.cuda)), func(name string) bool { return needs.cuda[name] })
}

func (needs *runtimeNeeds) addSymbol(name string) {
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case startsWith("__cxa_atexit", "__cxa_finalize"): // these are in the C library
	case startsWith("_Z", "__cxa_", "__gxx_", "__dynamic_cast", "__once_proxy"):
		needs.cxx = true
	case name == toir.RuntimeMark:
		needs.bril = true
	case name == instrument.RuntimeMark:
		needs.coverage = true
	case startsWith("__atomic_"):
		needs.atomic = true
	case startsWith("__kmpc_", "GOMP_", "omp_get_", "omp_set_", "omp_in_", "omp_init_"):
		needs.openMP = true
	}
}

// libraries returns the arguments that follow the user's on the linker's command line.
func (needs runtimeNeeds) libraries(options LinkOptions) []string {
	args := []string{"-Wl,--push-state,--as-needed"}
	if needs.openMP {
		args = append(args, openMPLibrary()...)
	}
	if needs.cxx || options.CXX {
		args = append(args, choose(options.StaticCXX, "-l:libstdc++.a", "-lstdc++"))
	}
	if needs.atomic {
		args = append(args, "-latomic")
	}
	return append(args, "-lm", "-lpthread", "-Wl,--pop-state")
}

// linkFailure follows the linker's own messages, and names the packages that may be missing.
func (needs runtimeNeeds) linkFailure() error {
	failure := problem("linking failed")
	switch {
	case needs.openMP && lastMatch(openMPLibraryPattern) == "":
		return failure.WithHint("OpenMP needs LLVM's libomp, from the package libomp-dev on Debian or Ubuntu")
	case !onPath("ld"):
		return failure.WithHint("the linker ld is in the package binutils")
	case needs.cxx && !onPath("c++"):
		return failure.WithHint("C++ needs libstdc++, which the package g++ installs")
	}
	return failure
}

package precompiled

import (
	"debug/elf"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/cudart"
)

const (
	runtimePrefix = "libcudart.so."
	// The stand-in knows the error codes and structures of these versions.
	oldestVersion, newestVersion = 11, 13
	sharedRuntimeHint            = "build it with nvcc -cudart shared"
)

// Executable is a program from nvcc, with those of its own shared libraries that use CUDA.
type Executable struct {
	FatBinaries
	// runtime is the name by which it loads libcudart, and the version of the symbols that it wants there.
	runtime string
	aliases []string
}

// VersionScript tells the linker what a stand-in for libcudart exports.
func (e *Executable) VersionScript() string {
	return e.runtime + " { global: cuda*; __cuda*; local: *; };\n"
}

// LinkerFlags make a shared library of the kernels and the runtime answer to libcudart's names.
func (e *Executable) LinkerFlags() []string {
	return append([]string{"-Wl,-soname," + e.runtime}, e.aliases...)
}

// Open reads an executable, and refuses one that cannot run on a stand-in for libcudart.
func Open(path string) (*Executable, error) {
	e := &Executable{}
	files := []string{path}
	for i := 0; i < len(files); i++ {
		libraries, err := e.addFile(files[i])
		if err != nil {
			return nil, err
		}
		for _, library := range libraries {
			if !slices.Contains(files, library) {
				files = append(files, library)
			}
		}
	}
	if e.runtime == "" {
		return nil, problem(path, "this executable does not use the CUDA runtime").
			WithHint("whet takes an executable only for its kernels: name the program's sources or objects, or run it as it is")
	}
	return e, nil
}

// addFile returns the paths of the libraries that a file loads from outside the system's directories.
func (e *Executable) addFile(path string) ([]string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, problem(path, "this executable is truncated or damaged: %v", err).WithHint("copy it again, or %s", sharedRuntimeHint)
	}
	defer func() { _ = file.Close() }()
	if file.Machine != elf.EM_X86_64 {
		return nil, problem(path, "this executable is not for x86-64")
	}
	needed, _ := file.ImportedLibraries() // a static executable has none
	var libraries []string
	usesRuntime := false
	for _, name := range needed {
		if err := cudart.Refusal(path, name); err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, runtimePrefix) {
			usesRuntime, err = true, e.addImports(path, file, name)
		} else if library := findLibrary(path, file, name); library != "" {
			libraries = append(libraries, library)
		}
		if err != nil {
			return nil, err
		}
	}
	if e.Add(path, file) && !usesRuntime {
		return nil, problem(path, "the CUDA runtime is statically linked, so whet cannot stand in for it").WithHint(sharedRuntimeHint)
	}
	return libraries, nil
}

func (e *Executable) addImports(path string, file *elf.File, runtime string) error {
	number := strings.TrimPrefix(runtime, runtimePrefix)
	version, _ := strconv.Atoi(strings.TrimSuffix(number, ".0"))
	if version < oldestVersion || version > newestVersion {
		return problem(path, "CUDA %s is not supported, only versions %d to %d", number, oldestVersion, newestVersion)
	} else if e.runtime != "" && e.runtime != runtime {
		return problem(path, "a program that loads both %s and %s is not supported", e.runtime, runtime)
	}
	e.runtime = runtime
	symbols, err := file.ImportedSymbols()
	if err != nil {
		return problem(path, "its symbols cannot be read: %v", err)
	}
	var names []string
	for _, symbol := range symbols {
		if symbol.Library == runtime {
			names = append(names, symbol.Name)
		}
	}
	aliases, unknown := Aliases(names, version)
	e.aliases = append(e.aliases, aliases...)
	failures := make([]error, len(unknown))
	for i, name := range unknown {
		if failures[i] = cudart.Refusal(path, name); failures[i] == nil {
			failures[i] = problem("", "%s uses %s, which whet does not support", path, name)
		}
	}
	return errors.Join(failures...)
}

// findLibrary looks where the dynamic loader does before it turns to the system's directories.
func findLibrary(path string, file *elf.File, name string) string {
	before, _ := file.DynString(elf.DT_RPATH) // without them there is less to search
	after, _ := file.DynString(elf.DT_RUNPATH)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, list := range slices.Concat(before, []string{os.Getenv("LD_LIBRARY_PATH")}, after) {
			for _, directory := range filepath.SplitList(list) {
				candidates = append(candidates, filepath.Join(origin.Replace(directory), name))
			}
		}
	}
	for _, candidate := range candidates {
		if library, err := elf.Open(candidate); err == nil {
			_ = library.Close()
			if library.Machine == elf.EM_X86_64 {
				return candidate
			}
		}
	}
	return ""
}

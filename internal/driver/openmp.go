package driver

import (
	"encoding/json"
	"path/filepath"
	"slices"
)

// Debian and Ubuntu keep each LLVM release apart, and allow the OpenMP files of
// only one of them. That need not be the release of the clang in use, but its
// header and library serve any clang.
const (
	openMPHeaderPattern  = "/usr/lib/llvm-*/lib/clang/*/include/omp.h"
	openMPLibraryPattern = "/usr/lib/llvm-*/lib/libomp.so"
)

func lastMatch(pattern string) string {
	matches, _ := filepath.Glob(pattern) // only a malformed pattern fails
	if matches = slices.DeleteFunc(matches, func(path string) bool { return !isFile(path) }); len(matches) == 0 {
		return ""
	}
	return matches[len(matches)-1]
}

// exposeOpenMPHeader returns flags that let clang fall back on another
// release's omp.h. An overlay shows that file alone, since its neighbours would
// capture the #include_next lines of clang's own headers.
func (s *Session) exposeOpenMPHeader() ([]string, error) {
	header := lastMatch(openMPHeaderPattern)
	if header == "" {
		return nil, nil
	}
	const directory = "/whet-openmp"
	overlay, err := json.Marshal(map[string]any{
		"version": 0,
		"roots":   []map[string]string{{"type": "file", "name": directory + "/omp.h", "external-contents": header}},
	})
	if err != nil {
		return nil, err
	}
	path, err := s.scratchFile("openmp.yaml", overlay)
	return []string{"-ivfsoverlay", path, "-idirafter", directory}, err
}

// openMPLibrary returns the linker's arguments for LLVM's OpenMP runtime.
func openMPLibrary() []string {
	library := lastMatch(openMPLibraryPattern)
	if library == "" {
		return []string{"-lomp"}
	}
	return []string{library, "-Wl,-rpath," + filepath.Dir(library)}
}

// Package native owns the calls to MPFR and to the C library's mathematics.
// Both are loaded on first use, so whet builds without their headers.
package native

import (
	"runtime"

	"github.com/ebitengine/purego"

	"github.com/whet-compiler/whet/internal/diag"
)

// library is a shared library and where systems keep it.
type library struct {
	name, hint    string
	linux, darwin []string
}

// resolve loads the library and returns the addresses of functions. An empty name gets none.
func (l library) resolve(functions []string) ([]uintptr, error) {
	handle, err := l.open()
	addresses := make([]uintptr, len(functions))
	for i, name := range functions {
		if err == nil && name != "" {
			addresses[i], err = purego.Dlsym(handle, name)
		}
	}
	if err != nil {
		return nil, &diag.Error{Message: "cannot load " + l.name + ": " + err.Error(), Hint: l.hint}
	}
	return addresses, nil
}

func (l library) open() (handle uintptr, err error) {
	paths := l.linux
	if runtime.GOOS == "darwin" {
		paths = l.darwin
	}
	for _, path := range paths {
		if handle, err = purego.Dlopen(path, purego.RTLD_LAZY); err == nil {
			break
		}
	}
	return handle, err
}

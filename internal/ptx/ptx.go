// Package ptx owns NVIDIA's virtual assembly language, versions 6 to 9: its
// syntax, and its translation to device code in the IR. instructions.go lists
// what is accepted, and everything else is refused by name.
package ptx

import (
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// The major versions that are read.
const oldestVersion, newestVersion = 6, 9

// Read translates PTX to a module in the form that package device describes.
func Read(name, text string) (module *ir.Module, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *diag.Error:
			module, err = nil, failure
		default:
			panic(failure)
		}
	}()
	file := source{name, diag.TrimBOM(text)}
	return translate(file, parse(file)), nil
}

// source is the text that offsets point into.
type source struct {
	name, text string
}

// fail ends the reading with an error.
func (s source) fail(offset int, format string, args ...any) {
	panic(diag.At(s.name, s.text, offset, format, args...))
}

// refuse ends the reading at valid PTX that whet does not compile.
func (s source) refuse(offset int, construct string) {
	s.fail(offset, "%s is not supported", construct)
}

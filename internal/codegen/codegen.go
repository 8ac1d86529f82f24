// Package codegen owns the way from optimized IR to an object file or assembly.
package codegen

import (
	"errors"

	"github.com/whet-compiler/whet/internal/codegen/x86"
	"github.com/whet-compiler/whet/internal/ir"
)

// Options say what to generate.
type Options struct {
	CPU      *x86.CPU
	Optimize bool
	// Assembly asks for AT&T text in place of an ELF object.
	Assembly bool
	// Shared says that the code may end up in a shared library.
	Shared bool
	// Debug asks for line tables.
	Debug bool
	// Verify checks the legalized IR and the register allocation.
	Verify bool
}

// Compile generates code for a module, which it uses up.
func Compile(*ir.Module, Options) ([]byte, error) {
	return nil, errors.New("the back end is not written yet")
}

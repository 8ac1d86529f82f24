// Package llvm owns LLVM's textual IR: its syntax, and its translation to whet's IR.
package llvm

import (
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// Options say what the user allows and wants kept.
type Options struct {
	// Contract honours contract flags and fuses llvm.fmuladd.
	Contract bool
	// Reassociate honours reassoc flags.
	Reassociate bool
	// KeepNames keeps the names of values and blocks.
	KeepNames bool
}

// Read translates a module. Bad input gives a *diag.Error.
func Read(file, source string, options Options) (*ir.Module, error) {
	return nil, diag.At(file, source, 0, "LLVM IR is not supported")
}

package simplify

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// IsConstant is the pass that stops waiting for values to become constants. It
// assumes that inlining is over, and guarantees that no OpIsConstant is left.
func IsConstant(_ *pass.Context, f *ir.Func) bool { return f.AnswerIsConstant() }

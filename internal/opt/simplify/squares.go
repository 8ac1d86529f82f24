package simplify

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Squares is the pass that turns pow(x, 2) into x * x.
//
// The product is correctly rounded and the C library's result need not be: glibc's
// differs for about one number in a thousand. So the pass assumes that it runs
// first, at every level, and it guarantees that the same calls are replaced at
// each: those whose exponent is a constant in the source. Like gcc and clang, it
// does not set errno on overflow.
func Squares(_ *pass.Context, f *ir.Func) (changed bool) {
	shape := f.Shape()
	for v := range f.Values() {
		if !isSquaring(v) {
			continue
		}
		b, x := ir.Before(v), v.Arg(1)
		if t := v.Call().Sig.ResultType(); t != x.Type {
			x = b.Emit(ir.OpFPExt, t, x)
		}
		square := b.Binary(ir.OpFMul, x, x)
		if changed = true; v.Op == ir.OpCall {
			v.ReplaceWith(square)
			continue
		}
		for use := range v.Uses() {
			if part := use.User(); part.Op == ir.OpResult {
				part.ReplaceWith(square)
			}
		}
		v.Block.JumpToSucc(0)
	}
	if f.Shape() != shape {
		f.RemoveUnreachable()
	}
	return changed
}

func isSquaring(v *ir.Value) bool {
	if v.NumArgs() != 3 || v.Callee() == nil || !isFloat(v.Arg(2), 2) && !v.Arg(2).IsIntConst(2) {
		return false
	}
	from, to := v.Arg(1).Type, v.Call().Sig.ResultType()
	if from != ir.F32 && from != ir.F64 || to != from && to != ir.F64 || v.Block.Func.Attrs&(ir.StrictFP|ir.NoBuiltin) != 0 {
		return false
	}
	// C++ reaches pow through overloads of std::pow, which only convert their arguments.
	return strings.HasPrefix(v.Callee().Name(), "_ZSt3pow") || v.Op == ir.OpCall && mathName(v, libraryName(v)) == "pow"
}

package ipo

// Internal global variables.
//
// It assumes nothing. Of those whose every use it can see, the ones that are
// never written become constant, the ones that are never read lose their
// stores, and the ones that no pointer from elsewhere can reach are marked
// Unescaped for alias analysis. Calls of an alias, as C++ has for constructors,
// become calls of its function.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// maxConstantZeros is the most zeros to move to read-only data, where they fill the file.
const maxConstantZeros = 4096

// OptimizeGlobals uses what the whole module does with each internal variable.
func OptimizeGlobals(ctx *pass.Context, m *ir.Module) (changed bool) {
	for _, f := range m.Funcs() {
		changed = callThroughAliases(f) || changed
	}
	walker := pass.Scratch[analysis.PointerWalker](ctx)
	for _, s := range closedSymbols(m) {
		data := s.Data
		if data == nil || data.Constant {
			continue
		}
		var uses analysis.PointerUses
		for _, address := range s.addresses {
			uses |= walker.Walk(address, analysis.Captured)
		}
		if uses&(analysis.Captured|analysis.Returned) != 0 {
			continue
		}
		if uses&analysis.Passed == 0 && !data.Unescaped {
			data.Unescaped, changed = true, true
		}
		if uses&(analysis.WrittenThrough|analysis.Ordered) == 0 && data.Size-int64(len(data.Bytes)) <= maxConstantZeros {
			data.Constant, changed = true, true
		}
		if uses&(analysis.ReadThrough|analysis.Ordered) == 0 {
			for _, address := range s.addresses {
				walker.Walk(address, 0)
				for _, write := range walker.Writes() {
					write.Remove()
					changed = true
				}
			}
		}
	}
	return changed
}

func callThroughAliases(f *ir.Func) (changed bool) {
	for _, address := range f.Constants() {
		if address.Op != ir.OpAddr || address.Aux != 0 {
			continue
		}
		s := address.Symbol()
		if s.Alias == nil || s.Alias.Resolver || s.Alias.Offset != 0 || s.IsInterposable() || s.Alias.Target.IsInterposable() {
			continue
		}
		for use := range address.Uses() {
			if user := use.User(); use.Index() == 0 && (user.Op == ir.OpCall || user.Op == ir.OpInvoke) {
				use.Set(f.Addr(s.Alias.Target, 0))
				changed = true
			}
		}
	}
	return changed
}

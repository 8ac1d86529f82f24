package ipo

// Removal of unreachable symbols.
//
// It assumes that whatever only assembly text mentions is Retained. Afterwards
// every symbol is one that the linker may need, or is mentioned by such a one.
// A comdat stays or goes whole, since the linker picks one object's copy of it.

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Prune deletes the symbols that nothing needs.
func Prune(_ *pass.Context, m *ir.Module) bool {
	symbols := m.Symbols()
	live, comdats := make(map[*ir.Symbol]bool, len(symbols)), map[string][]*ir.Symbol{}
	var queue []*ir.Symbol
	// Instructions are searched only while some thread-local variable is in doubt.
	doubtful := 0
	keep := func(s *ir.Symbol) {
		if live[s] {
			return
		}
		if live[s], queue = true, append(queue, s); s.ThreadLocal {
			doubtful--
		}
	}
	eachRoot(m, keep)
	for _, s := range symbols {
		if s.ThreadLocal {
			doubtful++
		}
		if s.Comdat != "" {
			comdats[s.Comdat] = append(comdats[s.Comdat], s)
		}
		if s.Retained || s.IsDefined() && !s.IsDiscardable() {
			keep(s)
		}
	}
	for i := 0; i < len(queue); i++ {
		eachReference(queue[i], func(target *ir.Symbol, _ *ir.Value) { keep(target) })
		if f := queue[i].Func; f != nil && doubtful > 0 {
			for v := range f.Values() {
				if v.Op == ir.OpThreadAddr {
					keep(v.Symbol())
				}
			}
		}
		for _, member := range comdats[queue[i].Comdat] {
			keep(member)
		}
		delete(comdats, queue[i].Comdat)
	}
	m.RemoveSymbols(func(s *ir.Symbol) bool { return !live[s] })
	return len(queue) < len(symbols)
}

// DropCopies turns the functions that are here only to be inlined into declarations.
func DropCopies(_ *pass.Context, m *ir.Module) (changed bool) {
	for _, f := range m.Funcs() {
		if f.Symbol.Linkage == ir.AvailableExternally {
			f.DropBody()
			f.Symbol.Linkage, changed = ir.External, true
		}
	}
	return changed
}

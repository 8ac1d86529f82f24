package instrument

// A stop is an instruction that a thread may reach more or less often than it
// goes past it: a call that exits, unwinds, forks or blocks for good, or an
// access that may fault or be waited on.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// stops holds the defined functions that have a stop or a loop.
type stops map[*ir.Func]bool

func findStops(m *ir.Module) stops {
	found, callers := stops{}, map[*ir.Func][]*ir.Func{}
	var work []*ir.Func
	add := func(f *ir.Func) {
		if !found[f] {
			found[f], work = true, append(work, f)
		}
	}
	for _, f := range m.Funcs() {
		if nest := analysis.Loops(f); len(nest.Loops) > 0 || nest.Irreducible {
			add(f)
		}
		for v := range f.Values() {
			if callee := knownCallee(v); callee != nil {
				callers[callee] = append(callers[callee], f)
			} else if found.has(v) || v.Op == ir.OpTrap || v.Op == ir.OpResume {
				add(f)
			}
		}
	}
	for i := 0; i < len(work); i++ {
		for _, caller := range callers[work[i]] {
			add(caller)
		}
	}
	return found
}

// knownCallee returns the function that v calls, if its body shows what it does.
func knownCallee(v *ir.Value) *ir.Func {
	if callee := v.Callee(); callee != nil && !callee.IsDeclaration() && !callee.Symbol.IsInterposable() {
		return callee
	}
	return nil
}

func (s stops) has(v *ir.Value) bool {
	if callee := knownCallee(v); callee != nil {
		return s[callee]
	}
	return v.MayNotContinue() || !v.IsSimple()
}

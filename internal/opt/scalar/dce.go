package scalar

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// DCE deletes the instructions on which no effect depends, cycles of phis included.
//
// It assumes nothing, and guarantees to leave every edge. It is the mark and
// sweep of Kennedy, "A Survey of Data Flow Analysis Techniques" (1981).
func DCE(ctx *pass.Context, f *ir.Func) (changed bool) {
	m := pass.Scratch[marker](ctx)
	m.live.Clear()
	for v := range f.Values() {
		if v.HasEffects() {
			m.mark(v)
		}
	}
	for v := range f.Values() {
		if !m.live.Has(v.ID) {
			v.Remove()
			changed = true
		}
	}
	return changed
}

type marker struct {
	live ir.Table[ir.ValueID, struct{}]
	work []*ir.Value
}

func (m *marker) mark(root *ir.Value) {
	m.live.Set(root.ID, struct{}{})
	for m.work = append(m.work, root); len(m.work) > 0; {
		v := m.work[len(m.work)-1]
		m.work = m.work[:len(m.work)-1]
		for _, arg := range v.Args() {
			if arg.Block != nil && !m.live.Has(arg.ID) {
				m.live.Set(arg.ID, struct{}{})
				m.work = append(m.work, arg)
			}
		}
	}
}

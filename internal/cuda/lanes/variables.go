package lanes

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// variable may be written in many places while code is emitted. It becomes SSA at the end.
type variable struct {
	typ ir.Type
	// writes holds the last write of each block, in the order of emission.
	writes []write
	// reads are copies that stand for its value at the start of their block.
	reads []*ir.Value
}

type write struct {
	block *ir.Block
	value *ir.Value
}

func (e *emitter) newVariable(t ir.Type) *variable {
	v := &variable{typ: t}
	e.variables = append(e.variables, v)
	return v
}

func (e *emitter) write(v *variable, value *ir.Value) {
	if last := len(v.writes) - 1; last >= 0 && v.writes[last].block == e.Block() {
		v.writes = v.writes[:last]
	}
	v.writes = append(v.writes, write{e.Block(), value})
}

func (e *emitter) read(v *variable) *ir.Value {
	if last := len(v.writes) - 1; last >= 0 && v.writes[last].block == e.Block() {
		return v.writes[last].value
	}
	copied := e.Unary(ir.OpFreeze, e.Undef(v.typ))
	v.reads = append(v.reads, copied)
	return copied
}

// resolveVariables adds the phis that the variables need.
func (e *emitter) resolveVariables() {
	e.RemoveUnreachable()
	var updater ssa.Updater
	var copies []*ir.Value
	for _, v := range e.variables {
		updater.Start(e.Func, v.typ)
		for _, w := range v.writes {
			updater.Define(w.block, w.value)
		}
		for _, copied := range v.reads {
			if copied.Block != nil {
				copied.SetArg(0, updater.AtStart(copied.Block))
				copies = append(copies, copied)
			}
		}
	}
	for _, copied := range copies {
		copied.ReplaceWith(copied.Arg(0))
	}
}

package toir

// A variable that a block reads before it assigns it is at first a placeholder.
// Once every block is translated, ssa.Updater says what each stands for.

import (
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// variableKey names one of the user's variables, or a hidden companion of it.
type variableKey struct {
	name string
	// shadow marks the variable that set writes and get reads.
	shadow bool
	// isAssigned marks the truth value that tells native code whether the variable has a value.
	isAssigned bool
	// savedAt marks the copy that a speculate makes on reaching that depth.
	savedAt int
	// phi marks what the edge just taken has brought to a phi.
	phi *bril.Instr
}

type variable struct {
	name string
	typ  ir.Type
	// value is what it holds in the block that begins with holder.
	value  *ir.Value
	holder *ir.Block
	// definitions are its values at the ends of blocks, and placeholders those at their starts.
	definitions, placeholders []placed
}

type placed struct {
	block *ir.Block
	value *ir.Value
}

func (b *body) variable(key variableKey, t ir.Type) *variable {
	v := b.variables[key]
	if v == nil {
		v = &variable{name: key.name, typ: t}
		b.variables[key], b.ordered = v, append(b.ordered, v)
	}
	return v
}

// named returns one of the user's variables.
func (b *body) named(name string) *variable {
	return b.variable(variableKey{name: name}, typeOf(b.types[name]))
}

// isAssigned returns the companion of one of the user's variables in native code.
func (b *body) isAssigned(name string) *variable {
	return b.variable(variableKey{name: name, isAssigned: true}, ir.I1)
}

func (b *body) read(v *variable) *ir.Value {
	if v.holder != b.start {
		v.holder, v.value = b.start, b.NewValue(ir.OpFreeze, v.typ)
		v.placeholders = append(v.placeholders, placed{b.start, v.value})
	}
	return v.value
}

func (b *body) write(v *variable, value *ir.Value) {
	v.holder, v.value, b.assigned = b.start, value, append(b.assigned, v)
}

// closeVariables records what the block in hand leaves in the variables that it has assigned.
func (b *body) closeVariables() {
	for _, v := range b.assigned {
		v.definitions = append(v.definitions, placed{b.Block(), v.value})
	}
	b.assigned = b.assigned[:0]
}

func (b *body) resolveVariables() {
	var updater ssa.Updater
	for _, v := range b.ordered {
		updater.Start(b.Func, v.typ)
		for _, d := range v.definitions {
			updater.Define(d.block, d.value)
		}
		for _, p := range v.placeholders {
			p.value.AddArg(updater.AtStart(p.block))
		}
		for _, phi := range updater.Phis() {
			b.SetValueName(phi, v.name)
		}
	}
	for _, v := range b.ordered {
		for _, p := range v.placeholders {
			p.value.ReplaceWith(p.value.Arg(0))
		}
	}
	removeNeedlessPhis(b.Func)
}

// removeNeedlessPhis deletes the phis that were made only for the sake of copies.
func removeNeedlessPhis(f *ir.Func) {
	var work []*ir.Value
	for _, b := range f.Blocks {
		for phi := range b.Phis() {
			work = append(work, phi)
		}
	}
	phis := work
	for i := 0; i < len(work); i++ {
		if only := ssa.TrivialPhiValue(work[i]); only != nil {
			for use := range work[i].Uses() {
				if use.User().Op == ir.OpPhi {
					work = append(work, use.User())
				}
			}
			work[i].ReplaceWith(only)
		}
	}
	needed := make([]bool, f.NumValues())
	work = nil
	for v := range f.Values() {
		if v.Op != ir.OpPhi {
			work = append(work, v)
		}
	}
	for i := 0; i < len(work); i++ {
		for _, arg := range work[i].Args() {
			if arg.Op == ir.OpPhi && !needed[arg.ID] {
				needed[arg.ID], work = true, append(work, arg)
			}
		}
	}
	for _, phi := range phis {
		if !needed[phi.ID] {
			phi.Remove()
		}
	}
}

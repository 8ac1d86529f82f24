package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// edit records changes to a function's instructions, so that they can be undone.
type edit struct {
	// blocks are those that it may change, and order is their instructions as they were.
	blocks  []*ir.Block
	order   [][]*ir.Value
	touched ir.Table[ir.BlockID, bool]

	created []*ir.Value
	changed []changedUse
	removed []removedValue
}

type changedUse struct {
	user, old *ir.Value
	index     int
}

type removedValue struct {
	value *ir.Value
	op    ir.Op
	args  []*ir.Value
}

func (e *edit) start() {
	e.blocks, e.order, e.created, e.changed, e.removed = e.blocks[:0], e.order[:0], e.created[:0], e.changed[:0], e.removed[:0]
	e.touched.Clear()
}

// touch must precede the first change to a block's instructions.
func (e *edit) touch(b *ir.Block) {
	if !e.touched.Get(b.ID) {
		e.touched.Set(b.ID, true)
		e.blocks, e.order = append(e.blocks, b), append(e.order, slices.Collect(b.Values()))
	}
}

func (e *edit) made(v *ir.Value) *ir.Value {
	e.created = append(e.created, v)
	return v
}

// before lets a function build before an instruction.
func (e *edit) before(next *ir.Value, build func(ir.Builder)) {
	previous := next.Prev()
	build(ir.Before(next))
	for v := next.Prev(); v != previous; v = v.Prev() {
		e.made(v)
	}
}

func (e *edit) set(use *ir.Use, def *ir.Value) {
	e.changed = append(e.changed, changedUse{use.User(), use.User().Arg(use.Index()), use.Index()})
	use.Set(def)
}

func (e *edit) remove(v *ir.Value) {
	e.removed = append(e.removed, removedValue{v, v.Op, v.CopyArgs()})
	v.Remove()
}

func (e *edit) undo() {
	for _, r := range e.removed {
		r.value.Op = r.op
		for _, arg := range r.args {
			r.value.AddArg(arg)
		}
	}
	for _, c := range slices.Backward(e.changed) {
		c.user.SetArg(c.index, c.old)
	}
	for _, v := range e.created {
		v.Remove()
	}
	for i, b := range e.blocks {
		for _, v := range e.order[i] {
			v.MoveToEnd(b)
		}
	}
}

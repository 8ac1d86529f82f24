// Package ssa owns the tools that keep a function in SSA form while a pass
// copies or deletes its instructions.
package ssa

import "github.com/whet-compiler/whet/internal/ir"

// Updater finds which of a variable's definitions reaches a place, and adds
// the phis that this needs. It follows Braun et al., "Simple and Efficient
// Construction of Static Single Assignment Form" (2013), but decides which
// phis are trivial before it makes any.
//
// The zero value is ready for Start and may be reused. Between Start and the
// last question, the edges must not change and no definition or answer may be
// removed. All definitions come before the first question.
type Updater struct {
	f       *ir.Func
	typ     ir.Type
	defined ir.Table[ir.BlockID, *ir.Value]
	starts  ir.Table[ir.BlockID, source]
	phis    []*ir.Value
	stack   []visit
	joins   []*ir.Block
	// Walked counts the blocks visited so far, for a pass that bounds its work.
	Walked int
}

// source is what the variable holds: a value, or whatever it holds at the
// start of a block. A block that is its own source needs a phi.
type source struct {
	value *ir.Value
	block *ir.Block
}

type visit struct {
	block    *ir.Block
	nextPred int
}

// Start forgets the previous variable and begins one of type t.
func (u *Updater) Start(f *ir.Func, t ir.Type) {
	u.f, u.typ, u.phis = f, t, u.phis[:0]
	u.defined.Clear()
	u.starts.Clear()
}

// Define says that the variable holds v at the end of b.
func (u *Updater) Define(b *ir.Block, v *ir.Value) { u.defined.Set(b.ID, v) }

// Phis returns the phis made since Start.
func (u *Updater) Phis() []*ir.Value { return u.phis }

// AtEnd returns what the variable holds at the end of b.
func (u *Updater) AtEnd(b *ir.Block) *ir.Value {
	if v := u.defined.Get(b.ID); v != nil {
		return v
	}
	return u.AtStart(b)
}

// AtStart returns what the variable holds on entering b. It is undefined along
// paths without a definition.
func (u *Updater) AtStart(b *ir.Block) *ir.Value {
	if !u.starts.Has(b.ID) {
		u.explore(b)
		u.dropTrivialJoins()
		u.makePhis()
	}
	return u.startOf(b).value
}

// RewriteUse makes a use read the definition that reaches it. The definition
// given for the user's own block counts, unless it is a later instruction.
func (u *Updater) RewriteUse(use *ir.Use) {
	user, b := use.User(), use.Block()
	local := u.defined.Get(b.ID)
	switch {
	case local == user.Arg(use.Index()):
	case local != nil && user.Op != ir.OpPhi && local.Block == b && !Precedes(local, user):
		use.Set(u.AtStart(b))
	default:
		use.Set(u.AtEnd(b))
	}
}

// Precedes reports whether one instruction stands before another of the same
// block. It takes time in proportion to the distance between them.
func Precedes(first, second *ir.Value) bool {
	back, forward := second.Prev(), second
	for back != nil && back != first && forward != nil && forward != first {
		back, forward = back.Prev(), forward.Next()
	}
	return back == first || forward == nil
}

// explore walks back from b to definitions and earlier answers. It lists the
// blocks on the way as joins, predecessors first.
func (u *Updater) explore(b *ir.Block) {
	u.joins = u.joins[:0]
	u.starts.Set(b.ID, source{block: b})
	u.stack = append(u.stack, visit{block: b})
	for len(u.stack) > 0 {
		top := &u.stack[len(u.stack)-1]
		if top.nextPred == len(top.block.Preds) {
			u.Walked++
			u.joins = append(u.joins, top.block)
			u.stack = u.stack[:len(u.stack)-1]
			continue
		}
		pred := top.block.Pred(top.nextPred)
		top.nextPred++
		if !u.defined.Has(pred.ID) && !u.starts.Has(pred.ID) {
			u.starts.Set(pred.ID, source{block: pred})
			u.stack = append(u.stack, visit{block: pred})
		}
	}
}

// dropTrivialJoins keeps the joins at which different sources meet.
func (u *Updater) dropTrivialJoins() {
	for before := -1; before != len(u.joins); {
		before = len(u.joins)
		kept := u.joins[:0]
		for _, b := range u.joins {
			if only, ok := u.onlySource(b); ok {
				u.starts.Set(b.ID, only)
			} else {
				kept = append(kept, b)
			}
		}
		u.joins = kept
	}
}

func (u *Updater) onlySource(b *ir.Block) (only source, ok bool) {
	for _, e := range b.Preds {
		switch s := u.endOf(e.Block); {
		case s.block == b || s == only:
		case only != source{}:
			return source{}, false
		default:
			only = s
		}
	}
	if only == (source{}) {
		only.value = u.f.Undef(u.typ)
	}
	return only, true
}

func (u *Updater) makePhis() {
	first := len(u.phis)
	for _, b := range u.joins {
		phi := b.NewPhi(u.typ)
		u.phis = append(u.phis, phi)
		u.starts.Set(b.ID, source{value: phi})
	}
	for _, phi := range u.phis[first:] {
		for _, e := range phi.Block.Preds {
			phi.AddArg(u.endOf(e.Block).value)
		}
	}
}

func (u *Updater) endOf(b *ir.Block) source {
	if v := u.defined.Get(b.ID); v != nil {
		return source{value: v}
	}
	return u.startOf(b)
}

// startOf follows sources to their root, and shortens the path.
func (u *Updater) startOf(b *ir.Block) source {
	root := source{block: b}
	for root.block != nil && u.starts.Get(root.block.ID) != root {
		root = u.starts.Get(root.block.ID)
	}
	for b != nil && b != root.block {
		next := u.starts.Get(b.ID).block
		u.starts.Set(b.ID, root)
		b = next
	}
	return root
}

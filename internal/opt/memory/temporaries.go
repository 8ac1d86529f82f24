package memory

// These parts of copy optimization give a temporary's uses to another object.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxTemporaryUses bounds the work for a slot that many copies mention.
const maxTemporaryUses = 64

const addressMatters = analysis.Captured | analysis.Returned | analysis.Compared | analysis.Ordered

// isTemporary reports whether a copy's argument is all of a slot whose address
// does not matter. It leaves the pointers into the slot in the walker.
func (c *copyOptimizer) isTemporary(v *ir.Value, arg int) bool {
	slot := v.Arg(arg)
	return slot.Op == ir.OpAlloca && v.Arg(2).IsIntConst(slot.Aux) && slot.NumUses() <= maxTemporaryUses &&
		c.walker.Walk(slot, addressMatters)&addressMatters == 0
}

// useConstant replaces a slot that is only ever a copy of constant data by that data.
func (c *copyOptimizer) useConstant(v *ir.Value) bool {
	slot, data := v.Arg(0), v.Arg(1)
	if data.Op != ir.OpAddr || !c.aliases.IsConstant(data) || !c.isTemporary(v, 0) ||
		(data.Symbol().Align|data.Aux)%slot.Align() != 0 || data.Symbol().Align == 0 || !analysis.Dereferenceable(c.f, data, slot.Aux) {
		return false
	}
	for _, pointer := range c.walker.Derived {
		for use := range pointer.Uses() {
			user := use.User()
			if user != v && user.MayWrite() && analysis.ClassifyUse(use)&analysis.WrittenThrough != 0 {
				return false
			}
		}
	}
	v.Remove()
	slot.ReplaceWith(data)
	return true
}

// buildInPlace makes the instructions that fill a temporary, just before it is
// copied and forgotten, fill the copy's destination.
func (c *copyOptimizer) buildInPlace(v *ir.Value) bool {
	to, slot := v.Arg(0), v.Arg(1)
	if !c.isTemporary(v, 1) || analysis.UnderlyingObject(to) == slot {
		return false
	}
	first := c.firstUse(v)
	if first == nil || !c.startsAfresh(slot) || !c.canWriteEarly(v) {
		return false
	}
	base, offset := analysis.SplitOffset(to)
	switch {
	case base.Op == ir.OpAlloca && offset%slot.Align() == 0:
		base.SetAlign(max(base.Align(), slot.Align()))
	case v.Align() < slot.Align():
		return false
	}
	for _, w := range c.window {
		if c.marks.Has(w.ID) {
			w.Tag = nil // The destination may be read with other types.
		}
	}
	if base.Op == ir.OpAddr {
		offset -= base.Aux
	}
	to = ir.Before(first).Offset(base, offset)
	v.Remove()
	slot.ReplaceWith(to)
	return true
}

// firstUse returns the first of the temporary's users if they all come shortly
// before the copy in its block. It marks them, and fills the window back to that one.
func (c *copyOptimizer) firstUse(v *ir.Value) *ir.Value {
	c.marks.Clear()
	left := 0
	for _, pointer := range c.walker.Derived {
		if pointer.Op != ir.OpAlloca && pointer.Op != ir.OpPtrAdd {
			return nil
		}
		for use := range pointer.Uses() {
			if user := use.User(); user != v && !c.marks.Has(user.ID) {
				c.marks.Set(user.ID, true)
				left++
			}
		}
	}
	c.window = c.window[:0]
	for w := v.Prev(); w != nil && left > 0 && len(c.window) < windowSize; w = w.Prev() {
		if c.window = append(c.window, w); c.marks.Has(w.ID) {
			left--
		}
	}
	if left > 0 || len(c.window) == 0 {
		return nil
	}
	return c.window[len(c.window)-1]
}

// startsAfresh reports whether nothing in the window needs what the slot held before it.
func (c *copyOptimizer) startsAfresh(slot *ir.Value) bool {
	first := c.window[len(c.window)-1]
	switch {
	case first.Op == ir.OpCall && first.NumArgs() > 1 && first.Arg(1) == slot && analysis.ArgAttrs(first, 1)&ir.StructRet != 0:
		return true
	case isPlainWrite(first) && first.Arg(0) == slot && analysis.LocationOf(first).Size == slot.Aux:
		return true
	}
	nest := analysis.Loops(c.f)
	return !nest.Irreducible && nest.Of(first.Block) == nil
}

// canWriteEarly reports whether the copy's destination is at hand, and unobserved, throughout the window.
func (c *copyOptimizer) canWriteEarly(v *ir.Value) bool {
	to := analysis.LocationOf(v).Untyped()
	base, _ := analysis.SplitOffset(to.Pointer)
	diesIfLeft := base.Op == ir.OpAlloca && c.aliases.IsPrivate(base) ||
		base.Op == ir.OpParam && c.f.Sig.Params[base.Aux].Attrs&ir.StructRet != 0
	for _, w := range c.window {
		if w == base || c.aliases.MayRead(w, to) || c.aliases.MayModify(w, to) || w.MayNotContinue() && (!diesIfLeft || c.callsSetjmp) {
			return false
		}
	}
	return true
}

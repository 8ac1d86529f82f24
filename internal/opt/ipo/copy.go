package ipo

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// minSharedSlot is the size from which the copies of one callee share its slots.
// Smaller ones stay apart, so that each may yet be promoted.
const minSharedSlot = 128

// copier puts a callee's live body in the place of a call.
type copier struct {
	f    *ir.Func
	call *ir.Value
	body *liveBody
	// at is where the next instruction goes.
	at ir.Builder
	// keepsNames is for a target whose code is read by people.
	keepsNames bool

	blocks    ir.Table[ir.BlockID, *ir.Block]
	positions ir.Table[ir.Pos, ir.Pos]
	// edges are the callee's, in the order in which they were copied.
	edges []ir.Edge
	calls []*ir.Value
	// returned and unwound are where the callee's two kinds of exit lead.
	returned, unwound exit
	// sharedSlots pairs callees' slots with the caller's. Copies of one callee never
	// overlap in time, and use a slot with the same types, as a loop's iterations do.
	sharedSlots [][2]*ir.Value
}

// exit is a block with a phi for each value that reaches it.
type exit struct {
	block *ir.Block
	phis  []*ir.Value
}

func (e *exit) start(b *ir.Block) { e.block, e.phis = b, e.phis[:0] }

func (e *exit) addPhi(t ir.Type) *ir.Value {
	e.phis = append(e.phis, e.block.NewPhi(t))
	return e.phis[len(e.phis)-1]
}

// inline returns the calls that it brought in.
func (c *copier) inline(call *ir.Value, body *liveBody) []*ir.Value {
	c.f, c.call, c.body, c.at = call.Block.Func, call, body, ir.Before(call)
	c.edges, c.calls, c.unwound.block = c.edges[:0], c.calls[:0], nil
	c.blocks.Clear()
	c.positions.Clear()
	// A function that inlines itself gains none, and others may be reading its attributes by then.
	if gained := body.callee.Attrs & (ir.StackGuard | ir.StrictFP) &^ c.f.Attrs; gained != 0 {
		c.f.Attrs |= gained
	}
	c.copyByValue()
	var stack *ir.Value
	if body.needsOwnFrame {
		stack = c.at.Emit(ir.OpStackSave, ir.Ptr)
	}
	if entry := body.callee.Entry(); entry.Last().Op == ir.OpReturn && call.Op == ir.OpCall && stack == nil {
		c.copyInstructions(entry)
		c.replaceResults(func(i int) *ir.Value { return body.value(entry.Last().Arg(i)) })
		call.Remove()
		return c.calls
	}
	c.copyBlocks()
	if stack != nil {
		ir.Before(c.returned.block.Body()).Emit(ir.OpStackRestore, ir.Void, stack)
	}
	return c.calls
}

func (c *copier) copyByValue() {
	callee := c.body.callee
	for i, param := range callee.Sig.Params {
		if param.Attrs&ir.ByVal != 0 {
			slot := c.at.Alloca(param.Size, param.Align)
			c.at.Emit(ir.OpMemcpy, ir.Void, slot, c.call.Arg(1+i), c.f.Const(ir.I64, param.Size))
			c.body.values.Set(callee.Params[i].ID, slot)
		}
	}
}

// replaceResults replaces what the call gives, when it returns and when it unwinds.
func (c *copier) replaceResults(result func(i int) *ir.Value) {
	if c.call.Type != ir.Tuple && c.call.Type != ir.Void {
		c.call.ReplaceUses(result(0))
		return
	}
	for use := range c.call.Uses() {
		switch part := use.User(); part.Op {
		case ir.OpException:
			part.ReplaceWith(c.unwound.phis[0])
		case ir.OpSelector:
			part.ReplaceWith(c.unwound.phis[1])
		default:
			part.ReplaceWith(result(int(part.Aux)))
		}
	}
}

func (c *copier) copyBlocks() {
	head := c.call.Block
	c.makeExits()
	c.at = ir.AtEnd(head).At(c.call.Pos)
	for _, b := range c.body.blocks[1:] {
		clone := c.f.NewBlock()
		if clone.Hints = b.Hints; c.keepsNames {
			clone.Name = b.Name
		}
		c.blocks.Set(b.ID, clone)
	}
	for i, b := range c.body.blocks {
		if i > 0 {
			c.at = ir.AtEnd(c.blocks.Get(b.ID))
		}
		c.copyInstructions(b)
		c.copyTerminator(b)
	}
	for _, e := range c.edges {
		for phi := e.Block.First(); phi.Op == ir.OpPhi; phi = phi.Next() {
			c.body.value(phi).AddArg(c.body.value(phi.Arg(e.Index)))
		}
	}
	if len(c.returned.block.Preds) == 1 {
		for _, phi := range c.returned.phis {
			phi.ReplaceWith(phi.Arg(0))
		}
	}
}

// makeExits removes the call, and leaves its block without a terminator.
func (c *copier) makeExits() {
	head := c.call.Block
	if c.call.Op == ir.OpInvoke {
		c.returned.start(head.SplitEdge(0))
		c.unwound.start(head.SplitEdge(1))
		head.ClearTerminator()
		c.unwound.addPhi(ir.Ptr)
		c.unwound.addPhi(ir.I32)
	} else {
		c.returned.start(head.SplitBefore(c.call.Next()))
		c.call.Remove()
	}
	for _, result := range c.call.Call().Sig.Results {
		c.returned.addPhi(result.Type)
	}
	c.replaceResults(func(i int) *ir.Value { return c.returned.phis[i] })
}

// copyInstructions copies all of a block but its terminator.
func (c *copier) copyInstructions(b *ir.Block) {
	for v := b.First(); v != b.Last(); v = v.Next() {
		switch {
		case c.body.values.Has(v.ID):
		case v.Op == ir.OpAlloca:
			c.body.values.Set(v.ID, c.slotFor(v))
		case v.Op == ir.OpCall && c.unwound.block != nil && v.CallAttrs()&ir.NoUnwind == 0:
			c.copyAsInvoke(v)
		default:
			c.copyValue(v)
		}
	}
}

func (c *copier) copyValue(v *ir.Value) *ir.Value {
	clone := c.at.Place(c.f.CloneValue(v))
	clone.Pos = c.position(v.Pos)
	c.body.values.Set(v.ID, clone)
	if name := c.body.callee.ValueName(v); name != "" && c.keepsNames {
		c.f.SetValueName(clone, name)
	}
	if v.Op == ir.OpPhi {
		return clone
	}
	for _, arg := range v.Args() {
		clone.AddArg(c.body.value(arg))
	}
	if clone.Callee() != nil {
		c.calls = append(c.calls, clone)
	}
	return clone
}

func (c *copier) slotFor(slot *ir.Value) *ir.Value {
	if slot.Aux < minSharedSlot {
		return c.at.Alloca(slot.Aux, slot.Align())
	}
	i := slices.IndexFunc(c.sharedSlots, func(pair [2]*ir.Value) bool { return pair[0] == slot })
	if i < 0 {
		i, c.sharedSlots = len(c.sharedSlots), append(c.sharedSlots, [2]*ir.Value{slot, c.at.Alloca(slot.Aux, slot.Align())})
	}
	return c.sharedSlots[i][1]
}

// copyAsInvoke makes a call unwind to where the inlined invoke did.
func (c *copier) copyAsInvoke(v *ir.Value) {
	invoke := c.copyValue(v)
	invoke.Op, invoke.Type = ir.OpInvoke, ir.Tuple
	c.addClauses(invoke)
	normal, unwind := c.f.NewBlock(), c.f.NewBlock()
	invoke.Block.AddSucc(normal)
	invoke.Block.AddSucc(unwind)
	landing := ir.AtEnd(unwind).At(invoke.Pos)
	c.unwound.phis[0].AddArg(landing.Emit(ir.OpException, ir.Ptr, invoke))
	c.unwound.phis[1].AddArg(landing.Emit(ir.OpSelector, ir.I32, invoke))
	landing.Jump(c.unwound.block)
	c.at = ir.AtEnd(normal)
	if v.Type != ir.Void && v.Type != ir.Tuple {
		c.body.values.Set(v.ID, c.at.At(invoke.Pos).Result(invoke, 0))
	}
}

// addClauses lets an invoke catch, after its own exceptions, those that the inlined invoke did.
func (c *copier) addClauses(invoke *ir.Value) {
	call := *invoke.Call()
	clauses, cleansUp, isComplete := make([]ir.Clause, 0, len(call.Clauses)+1), false, false
	for _, clause := range slices.Concat(call.Clauses, c.call.Call().Clauses) {
		same := func(earlier ir.Clause) bool {
			return earlier.Kind == clause.Kind && slices.Equal(earlier.Types, clause.Types)
		}
		if clause.Kind == ir.Cleanup {
			cleansUp = true
		} else if !isComplete && !slices.ContainsFunc(clauses, same) {
			clauses, isComplete = append(clauses, clause), catchesAll(clause)
		}
	}
	if cleansUp && !isComplete {
		clauses = append(clauses, ir.Clause{Kind: ir.Cleanup})
	}
	call.Clauses = clauses
	invoke.SetCall(&call)
}

func (c *copier) copyTerminator(b *ir.Block) {
	end, succs := b.Last(), c.body.liveSuccs(b)
	switch {
	case end.Op == ir.OpReturn:
		c.leave(end, &c.returned)
	case end.Op == ir.OpResume && c.unwound.block != nil:
		c.leave(end, &c.unwound)
	case len(succs) < len(b.Succs):
		c.at.At(c.position(end.Pos)).Emit(ir.OpJump, ir.Void)
	default:
		if clone := c.copyValue(end); end.Op == ir.OpInvoke && c.unwound.block != nil {
			c.addClauses(clone)
		}
	}
	if c.f.Personality == nil && (end.Op == ir.OpInvoke || end.Op == ir.OpResume) {
		c.f.Personality = c.body.callee.Personality
	}
	for _, e := range succs {
		c.at.Block().AddSucc(c.blocks.Get(e.Block.ID))
		c.edges = append(c.edges, e)
	}
}

func (c *copier) leave(end *ir.Value, to *exit) {
	for i, arg := range end.Args() {
		to.phis[i].AddArg(c.body.value(arg))
	}
	c.at.At(c.position(end.Pos)).Jump(to.block)
}

// position returns the caller's name for one of the callee's positions.
func (c *copier) position(pos ir.Pos) ir.Pos {
	if pos == 0 {
		return c.call.Pos
	}
	if !c.positions.Has(pos) {
		place := c.body.callee.Positions[pos]
		place.InlinedAt = c.position(place.InlinedAt)
		c.positions.Set(pos, c.f.AddPosition(place))
	}
	return c.positions.Get(pos)
}

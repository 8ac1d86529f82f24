package kernel

// Splitting a gang at its barriers: it returns at each, and is resumed behind
// it. Values that live across one are kept in the gang's frame.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// pause is a barrier, between a block that ends there and one that starts there.
type pause struct{ before, after *ir.Block }

// crossing is a value that lives across some pauses.
type crossing struct {
	value  *ir.Value
	pauses []pause
	// savedOnce says that it is saved where it is defined, not at each pause.
	savedOnce bool
}

// splitAtBarriers returns how many there were.
func (g *gang) splitAtBarriers(locals []*ir.Value) int {
	pauses := g.isolateBarriers()
	if len(pauses) == 0 {
		return 0
	}
	g.frameSize = ir.I32.Size()
	dispatch := g.newEntry(locals)
	crossings := g.findCrossings(pauses)
	start := dispatch.Succ(0)
	dispatch.ClearTerminator()
	ir.AtEnd(dispatch).Switch(g.context[gangState], start)
	for i, p := range pauses {
		p.before.ClearTerminator()
		ir.AtEnd(p.before).Return(g.Const(ir.I32, int64(i+1)))
		dispatch.AddCase(int64(i+1), p.after)
	}
	var updater ssa.Updater
	for _, c := range crossings {
		g.keep(c, &updater)
	}
	g.frameSize = ir.AlignUp(g.frameSize, g.frameAlign)
	return len(pauses)
}

// isolateBarriers replaces each barrier by a jump between two blocks.
func (g *gang) isolateBarriers() (pauses []pause) {
	var barriers []*ir.Value
	for v := range g.Values() {
		if device.OpOf(v).IsBarrier() {
			barriers = append(barriers, v)
		}
	}
	for _, v := range barriers {
		before := v.Block
		after := before.SplitBefore(v)
		b := ir.AtEnd(before).At(v.Pos)
		if v.Type != ir.Void {
			counter := g.context[gangCounter]
			b.Store(counter, b.Binary(ir.OpAdd, b.Load(ir.I32, counter, 4), v.Arg(0)), 4)
			// The parameter changes from round to round, so this copy may have to be kept.
			v.ReplaceUses(ir.Before(v).Unary(ir.OpFreeze, g.context[gangCount]))
		}
		v.Remove()
		b.Jump(after)
		// The new block is where saved values will be read again.
		pauses = append(pauses, pause{before, before.SplitEdge(0)})
	}
	return pauses
}

// newEntry adds the block that every round runs. It holds what is the same in
// all rounds and takes no work: the addresses of variables.
func (g *gang) newEntry(locals []*ir.Value) *ir.Block {
	old, entry := g.Entry(), g.NewBlock()
	g.Blocks[0], g.Blocks[len(g.Blocks)-1] = entry, old
	b := ir.AtEnd(entry)
	for v := range old.Values() {
		switch {
		case slices.Contains(locals, v):
			v.ReplaceWith(b.Offset(g.context[gangFrame], g.reserve(v.Aux, v.Align())))
		case v.Op == ir.OpAlloca || v.Op == ir.OpPtrAdd && v.Arg(0).Block == nil && v.Arg(1).Block == nil:
			v.MoveToEnd(entry)
		}
	}
	b.Jump(old)
	return entry
}

func (g *gang) reserve(size, align int64) (offset int64) {
	offset = ir.AlignUp(g.frameSize, align)
	g.frameSize, g.frameAlign = offset+size, max(g.frameAlign, align)
	return offset
}

// findCrossings walks back from the uses of each value to its definition.
func (g *gang) findCrossings(pauses []pause) (crossings []crossing) {
	nest := analysis.Loops(g.Func)
	pauseBefore, hasPause := make([]*pause, g.NumBlocks()), make([]bool, len(nest.Loops))
	for i, p := range pauses {
		pauseBefore[p.after.ID] = &pauses[i]
		for loop := nest.Of(p.after); loop != nil; loop = loop.Parent {
			hasPause[loop.Index] = true
		}
	}
	var live ir.Table[ir.BlockID, struct{}]
	var work []*ir.Block
	for v := range g.Values() {
		if v.Block == g.Entry() {
			continue
		}
		live.Clear()
		for use := range v.Uses() {
			work = append(work, use.Block())
		}
		c := crossing{value: v, savedOnce: nest.Of(v.Block) == nil || hasPause[nest.Of(v.Block).Index]}
		for len(work) > 0 {
			b := work[len(work)-1]
			if work = work[:len(work)-1]; b == v.Block || live.Has(b.ID) {
				continue
			}
			live.Set(b.ID, struct{}{})
			if p := pauseBefore[b.ID]; p != nil {
				c.pauses = append(c.pauses, *p)
			}
			for _, e := range b.Preds {
				work = append(work, e.Block)
			}
		}
		if len(c.pauses) > 0 {
			crossings = append(crossings, c)
		}
	}
	return crossings
}

// keep saves a value in the frame, and reads it again after each pause.
func (g *gang) keep(c crossing, updater *ssa.Updater) {
	v, frame := c.value, g.context[gangFrame]
	// Machines keep masks in wider lanes, and no type's lanes should share a byte.
	stored := v.Type
	if stored.IsInt() && stored.ElemBits()%8 != 0 {
		stored = stored.WithElem(ir.Int(int(ir.AlignUp(int64(stored.ElemBits()), 32))))
	}
	align := min(stored.Size()&-stored.Size(), cacheLine)
	offset := g.reserve(stored.Size(), align)
	save := func(before *ir.Value) {
		b := ir.Before(before)
		b.Store(b.Offset(frame, offset), b.Resize(ir.OpSExt, stored, v), align)
	}
	switch {
	case !c.savedOnce:
		for _, p := range c.pauses {
			save(p.before.Last())
		}
	case v.Op == ir.OpPhi:
		save(v.Block.Body())
	default:
		save(v.Next())
	}
	updater.Start(g.Func, v.Type)
	updater.Define(v.Block, v)
	for _, p := range c.pauses {
		b := ir.Before(p.after.First())
		restored := b.Load(stored, b.Offset(frame, offset), align)
		if stored != v.Type && v.Type.Elem() == ir.I1 {
			restored = b.Compare(ir.SLT, restored, b.Zero(stored))
		}
		updater.Define(p.after, b.Resize(ir.OpSExt, v.Type, restored))
	}
	for _, use := range slices.Collect(v.Uses()) {
		updater.RewriteUse(use)
	}
}

package memory

// A choice between addresses, as std::min makes, keeps a slot in memory until
// it is turned into a choice between the values at those addresses.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// scanLimit bounds a search through neighbouring instructions.
const scanLimit = 32

// loadsThrough calls visit for each load at a constant offset from a pointer,
// and reports whether those are its only uses and visit accepted them all.
func loadsThrough(pointer *ir.Value, visit func(load *ir.Value, offset int64) bool) bool {
	for use := range pointer.Uses() {
		user := use.User()
		if user.Op != ir.OpPtrAdd || user.Arg(1).Op != ir.OpConst {
			if user.Op != ir.OpLoad || !user.IsSimple() || !visit(user, 0) {
				return false
			}
			continue
		}
		for inner := range user.Uses() {
			if load := inner.User(); load.Op != ir.OpLoad || !load.IsSimple() || !visit(load, user.Arg(1).Aux) {
				return false
			}
		}
	}
	return true
}

func (r *replacer) canLoadBeforeMerge(merge *ir.Value) bool {
	if merge.Op == ir.OpPhi {
		return merge.NumArgs() <= scanLimit && loadsThrough(merge, func(load *ir.Value, _ int64) bool {
			return load.Block == merge.Block && startsBlock(load)
		})
	}
	return loadsThrough(merge, func(load *ir.Value, offset int64) bool {
		end := offset + load.Type.Size()
		return offset >= 0 && r.canLoadAt(load, merge.Arg(1), end) && r.canLoadAt(load, merge.Arg(2), end)
	})
}

// startsBlock reports whether nothing with an effect comes before v in its block.
func startsBlock(v *ir.Value) bool {
	for range scanLimit {
		if v = v.Prev(); v == nil || v.Op == ir.OpPhi {
			return true
		}
		if v.HasEffects() {
			break
		}
	}
	return false
}

// canLoadAt reports whether size bytes at the pointer may be read just before at.
func (r *replacer) canLoadAt(at, pointer *ir.Value, size int64) bool {
	if pointer.Op == ir.OpSelect && pointer.Arg(1).Op != ir.OpSelect && pointer.Arg(2).Op != ir.OpSelect &&
		r.canLoadAt(at, pointer.Arg(1), size) && r.canLoadAt(at, pointer.Arg(2), size) {
		return true
	}
	for v, steps := at.Prev(), 0; v != nil && steps < scanLimit; v, steps = v.Prev(), steps+1 {
		if v.Op.IsCall() && v.MayWrite() {
			break // It may free the memory.
		}
		if (v.Op == ir.OpLoad || v.Op == ir.OpStore) && v.IsSimple() && v.Arg(0) == pointer && analysis.LocationOf(v).Size >= size {
			return true
		}
	}
	return analysis.Dereferenceable(r.f, pointer, size)
}

// loadBeforeMerge replaces a phi or select of addresses by those of the loaded values.
func (r *replacer) loadBeforeMerge(merge *ir.Value) {
	loadsThrough(merge, func(load *ir.Value, offset int64) bool {
		loadAt := func(before, pointer *ir.Value, align int64) *ir.Value {
			b := ir.Before(before).At(load.Pos)
			early := b.Load(load.Type, b.Offset(pointer, offset), align)
			early.Tag = load.Tag
			r.touch(pointer)
			return early
		}
		if merge.Op == ir.OpSelect {
			// The address that is not chosen need not be aligned.
			load.ReplaceWith(ir.Before(load).Select(merge.Arg(0), loadAt(load, merge.Arg(1), 1), loadAt(load, merge.Arg(2), 1)))
			return true
		}
		phi := merge.Block.NewPhi(load.Type)
		for i, pointer := range merge.Args() {
			phi.AddArg(loadAt(edgeBlock(merge.Block, i).Last(), pointer, load.Align()))
		}
		load.ReplaceWith(phi)
		return true
	})
	for use := range merge.Uses() {
		use.User().Remove()
	}
	merge.Remove()
}

// edgeBlock returns a block that runs exactly when b is entered from predecessor i.
func edgeBlock(b *ir.Block, i int) *ir.Block {
	if pred := b.Pred(i); len(pred.Succs) > 1 {
		return pred.SplitEdge(b.Preds[i].Index)
	}
	return b.Pred(i)
}

package loop

// Idiom recognition replaces the stores of a counted inner loop that fill or
// copy consecutive memory with one memset, memcpy or memmove before it. It
// expects rotated loops. Nothing else in the loop may touch that memory, so
// the change of order cannot be seen. A loop that is left idle is deleted.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// maxIdiomAccesses bounds the alias questions for one loop.
const maxIdiomAccesses = 32

// Idioms is the pass that finds fills and copies.
func Idioms(ctx *pass.Context, f *ir.Func) bool {
	// The library's own routines must not come to call themselves.
	if f.Attrs&ir.NoBuiltin != 0 || f.Symbol.IsBulkMemoryRoutine() {
		return false
	}
	t, changed := Prepare(ctx, f)
	if t == nil || !t.canExpand() {
		return changed
	}
	found := false
	for loop := range t.Innermost() {
		if t.replaceIdioms(loop) {
			t.removeDead(loop)
			found = true
		}
	}
	if found {
		deleteIdleLoops(ctx, f)
	}
	return changed || found
}

func (t *Tools) replaceIdioms(loop *analysis.Loop) (changed bool) {
	var store [maxIdiomAccesses]*ir.Value
	accesses := store[:0]
	for v := range Values(loop) {
		if v.MayNotContinue() || len(accesses) == maxIdiomAccesses {
			return false
		}
		if v.MayRead() || v.MayWrite() {
			accesses = append(accesses, v)
		}
	}
	t.Focus(loop)
	for _, v := range accesses {
		if v.Op == ir.OpStore && v.IsSimple() && t.Dom.Dominates(v.Block, loop.Latch()) && t.replaceStore(loop, v, accesses) {
			v.Remove()
			changed = true
		}
	}
	return changed
}

// replaceStore does before the loop what a store does in it, if it can.
func (t *Tools) replaceStore(loop *analysis.Loop, store *ir.Value, accesses []*ir.Value) bool {
	value, in := store.Arg(1), &t.Inductions
	fill := repeatedByte(store.Block.Func, value)
	isCopy := value.Op == ir.OpLoad && value.IsSimple() && value.Block == store.Block && value.NumUses() == 1
	if !isCopy && (fill == nil || !loop.IsInvariant(fill)) || value.Type.Bits()%8 != 0 {
		return false
	}
	size := value.Type.Size()
	to, ok := in.Recurrence(store.Arg(0), loop)
	if !ok || !to.Step.IsConst() || max(to.Step.Const, -to.Step.Const) != size {
		return false
	}
	count := in.Trips(loop).Exact()
	if count == nil || count.Block != loop.Latch() {
		return false
	}
	op, from := ir.OpMemset, analysis.Recurrence{}
	if isCopy {
		if from, ok = in.Recurrence(value.Arg(0), loop); !ok || !from.Step.Equal(to.Step) {
			return false
		}
		if op, ok = t.copyKind(store, to, from); !ok {
			return false
		}
	}
	if slices.ContainsFunc(accesses, func(v *ir.Value) bool {
		return v != store && v != value && v.Block != nil && t.interferes(v, store, isCopy)
	}) {
		return false
	}
	t.Remark("idioms", store.Block.Func, Pos(loop), true, "stores in loop replaced by %s", op)
	e := in.Expander()
	lowest := func(r analysis.Recurrence) *ir.Value {
		if r.Step.Const < 0 {
			return e.After(r, count, ir.Ptr)
		}
		return e.Expand(r.Start, ir.Ptr)
	}
	source, align := fill, store.Align()
	if isCopy {
		source, align = lowest(from), min(align, value.Align())
	}
	destination, bytes := lowest(to), e.Mul(e.Count(count, 1), store.Block.Func.Const(ir.I64, size))
	ir.Before(loop.Preheader().Last()).At(store.Pos).Emit(op, ir.Void, destination, source, bytes).SetAlign(align)
	return true
}

// copyKind returns the operation that copies as the loop does: memmove if it reads ahead of its writes.
func (t *Tools) copyKind(store *ir.Value, to, from analysis.Recurrence) (ir.Op, bool) {
	if t.Aliases.NeverOverlap(analysis.LocationOf(store).Untyped(), analysis.LocationOf(store.Arg(1))) {
		return ir.OpMemcpy, true
	}
	return ir.OpMemmove, to.Start.SameTerms(from.Start) && (from.Start.Const > to.Start.Const) == (to.Step.Const > 0)
}

// interferes reports whether v may touch what a store writes, or change what it copies.
func (t *Tools) interferes(v, store *ir.Value, isCopy bool) bool {
	written := analysis.LocationOf(store).Untyped()
	return t.Aliases.MayEverRead(v, written) || t.Aliases.MayEverModify(v, written) ||
		isCopy && t.Aliases.MayEverModify(v, analysis.LocationOf(store.Arg(1)))
}

// repeatedByte returns the i8 that v consists of, or nil.
func repeatedByte(f *ir.Func, v *ir.Value) *ir.Value {
	if v.Type == ir.I8 {
		return v
	}
	if v.Op != ir.OpConst || v.Type.ElemBits()%8 != 0 {
		return nil
	}
	if bytes := v.Bytes(); bytes[1:] == bytes[:len(bytes)-1] {
		return f.Const(ir.I8, int64(bytes[0]))
	}
	return nil
}

package latency

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Rows prefetches for a loop that takes vertices from a list, looks each up in
// a table, and walks the row that it finds there, as a breadth-first search or a
// product of sparse matrices does. The core cannot run ahead to the next row by
// itself, since it mispredicts where each one ends.
//
// It assumes rotated loops. It guarantees that what it reads ahead cannot fault:
// the list is read only in a page, and the table only between two entries, that
// the program has read. See Ainsworth and Jones, "Software Prefetching for
// Indirect Memory Accesses" (2017).
func Rows(ctx *pass.Context, f *ir.Func) bool {
	isIndirect := func(v *ir.Value) bool {
		if v.Op != ir.OpLoad {
			return false
		}
		l := analysis.Loops(f).Of(v.Block)
		return l.Height > 0 && sourceOf(v.Arg(0), l, maxSteps) != nil
	}
	return eachLoop(ctx, f, 1, isIndirect, (*tuner).prefetchRows)
}

const (
	// rowsAhead is how many iterations early a row is fetched. Its entry in the table is fetched twice as early.
	rowsAhead = 6
	// maxRowArrays bounds the arrays that are fetched for a row, such as its columns and its values.
	maxRowArrays = 2
	maxSteps     = 8
)

// firstOf returns v as it is in the first iteration of any loop within l.
func firstOf(v *ir.Value, l *analysis.Loop) *ir.Value {
	for _, inner := range l.Children {
		if v.Op == ir.OpPhi && v.Block == inner.Header && inner.EntryIndex() >= 0 {
			return v.Arg(inner.EntryIndex())
		}
	}
	return v
}

// sourceOf returns the load from which a loop computes v, with nothing else but invariants, or nil.
func sourceOf(v *ir.Value, l *analysis.Loop, steps int) (source *ir.Value) {
	if v = firstOf(v, l); v.Op == ir.OpLoad && v.IsSimple() && !v.Type.IsVector() && !l.IsInvariant(v) {
		return v
	}
	if steps == 0 || !v.CanSpeculate() {
		return nil
	}
	for _, arg := range v.Args() {
		if l.IsInvariant(firstOf(arg, l)) {
			continue
		}
		found := sourceOf(arg, l, steps-1)
		if found == nil || source != nil && found != source {
			return nil
		}
		source = found
	}
	return source
}

// recompute builds what v would be if its source had another value.
func (t *tuner) recompute(b ir.Builder, v, other *ir.Value) *ir.Value {
	switch v = firstOf(v, t.loop); {
	case t.loop.IsInvariant(v):
		return v
	case v.Op == ir.OpLoad:
		return other
	}
	return placeCopy(b, v, func(arg *ir.Value) *ir.Value { return t.recompute(b, arg, other) })
}

// findRows returns the load from the table, and the addresses in inner loops that start from what it finds.
func (t *tuner) findRows() (entry *ir.Value, rows []*ir.Value) {
	for _, inner := range t.loop.Children {
		for v := range loop.Values(inner) {
			if v.Op != ir.OpLoad || len(rows) == maxRowArrays || t.isSmall(v.Arg(0)) {
				continue
			}
			source := sourceOf(v.Arg(0), t.loop, maxSteps)
			isNew := !slices.ContainsFunc(rows, func(row *ir.Value) bool {
				return analysis.UnderlyingObject(row) == analysis.UnderlyingObject(v.Arg(0))
			})
			if source != nil && isNew && (source == entry || entry == nil && t.listStep(source) > 0) {
				entry, rows = source, append(rows, v.Arg(0))
			}
		}
	}
	return entry, rows
}

// listStep returns the bytes by which the loop moves through a list from which it takes a load's index, or 0.
func (t *tuner) listStep(entry *ir.Value) int64 {
	const largestStep = 32
	item := sourceOf(entry.Arg(0), t.loop, maxSteps)
	if item == nil || item.Align() < item.Type.Size() || t.Nest.Of(entry.Block) != t.loop || !t.Dom.Dominates(entry.Block, t.loop.Latch()) ||
		!t.loop.IsInvariant(analysis.UnderlyingObject(entry.Arg(0))) {
		return 0
	}
	r, ok := t.Focus(t.loop).Recurrence(item.Arg(0), t.loop)
	if !ok || !r.Step.IsConst() || r.Step.Const > largestStep || r.Step.Const%item.Type.Size() != 0 {
		return 0
	}
	return r.Step.Const
}

func (t *tuner) prefetchRows() bool {
	entry, rows := t.findRows()
	if entry == nil {
		return false
	}
	b, item, step := ir.Before(entry.Next()), sourceOf(entry.Arg(0), t.loop, maxSteps), t.listStep(entry)
	entryAhead := func(iterations int64) *ir.Value {
		return t.recompute(b, entry.Arg(0), readAhead(item, iterations*step))
	}
	emitPrefetch(b, entryAhead(2*rowsAhead))
	here, wanted := b.Reinterpret(ir.I64, entry.Arg(0)), b.Reinterpret(ir.I64, entryAhead(rowsAhead))
	safe := b.Binary(ir.OpUMin, b.Binary(ir.OpUMax, wanted, t.extreme(b, ir.OpUMin, here, -1)), t.extreme(b, ir.OpUMax, here, 0))
	start := b.Load(entry.Type, b.Reinterpret(ir.Ptr, safe), 1)
	for _, row := range rows {
		emitPrefetch(b, t.recompute(b, row, start))
	}
	t.Remark("rows", b.Func, entry.Pos, true, "the row for %d iterations later is prefetched", rowsAhead)
	return true
}

// readAhead loads from some bytes further on, wrapping around within the page. It
// does so right after the program's own load, since a later call may free the list.
func readAhead(item *ir.Value, bytes int64) *ir.Value {
	b := ir.Before(item.Next())
	here := b.Reinterpret(ir.I64, item.Arg(0))
	inPage := b.BinaryConst(ir.OpAnd, b.Binary(ir.OpXor, b.BinaryConst(ir.OpAdd, here, bytes), here), loop.PageBytes-1)
	return b.Unary(ir.OpFreeze, b.Load(item.Type, b.Reinterpret(ir.Ptr, b.Binary(ir.OpXor, here, inPage)), 1))
}

// extreme returns the least or the greatest value that v has had since the loop began.
func (t *tuner) extreme(b ir.Builder, op ir.Op, v *ir.Value, neutral int64) *ir.Value {
	phi := t.loop.Header.NewPhi(ir.I64)
	next := b.Binary(op, phi, v)
	loop.SetIncoming(t.loop, phi, b.Const(ir.I64, neutral), next)
	return next
}

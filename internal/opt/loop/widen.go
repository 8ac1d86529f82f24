package loop

// Widening, a part of induction variable simplification, moves an extension to
// 64 bits up through arithmetic that cannot wrap, until it reaches a counter,
// which then counts in 64 bits. The narrow counter becomes a truncation.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// maxWidenDepth bounds the arithmetic that an extension moves through.
const maxWidenDepth = 6

// signedness is a kind of extension.
type signedness struct {
	extend ir.Op
	noWrap ir.Flags
	// twins holds the wide equal of a narrow value, which is available wherever that is.
	twins ir.Table[ir.ValueID, *ir.Value]
	// hoisted holds a value's latest extension at the end of a preheader.
	hoisted ir.Table[ir.ValueID, *ir.Value]
}

type widened struct {
	analysis.Counter
	*signedness
}

type widener struct {
	*Tools
	signed, unsigned signedness
	extensions       []*ir.Value
	counters         []widened
}

func (w *widener) run(t *Tools) bool {
	w.Tools, w.extensions, w.counters = t, w.extensions[:0], w.counters[:0]
	w.signed.reset(ir.OpSExt, ir.NSW)
	w.unsigned.reset(ir.OpZExt, ir.NUW)
	for _, loop := range t.Nest.Loops {
		if !isWalkable(loop) || isWalkable(loop.Parent) {
			continue
		}
		t.Focus(loop)
		for v := range Values(loop) {
			if (v.Op == ir.OpSExt || v.Op == ir.OpZExt) && v.Type == ir.I64 && v.Arg(0).Block != nil {
				w.proveNoWrap(v.Arg(0), w.kindOf(v), maxWidenDepth)
				w.extensions = append(w.extensions, v)
			}
		}
	}
	for _, v := range w.extensions {
		if kind := w.kindOf(v); w.reachesCounter(v.Arg(0), kind, maxWidenDepth) {
			v.ReplaceUses(w.widen(v.Arg(0), kind, v, maxWidenDepth))
		}
	}
	// Widening a comparison may add the counter of an outer loop.
	for i := 0; i < len(w.counters); i++ {
		w.widenComparisons(w.counters[i].Phi, w.counters[i].signedness)
		w.widenComparisons(w.counters[i].Next, w.counters[i].signedness)
	}
	for _, c := range w.counters {
		c.replaceWithTruncation(c.Next)
		c.replaceWithTruncation(c.Phi)
	}
	for _, v := range w.extensions {
		ssa.RemoveIfDead(v)
	}
	return len(w.counters) > 0
}

func (s *signedness) reset(extend ir.Op, noWrap ir.Flags) {
	s.extend, s.noWrap = extend, noWrap
	s.twins.Clear()
	s.hoisted.Clear()
}

func (w *widener) kindOf(extension *ir.Value) *signedness {
	if extension.Op == ir.OpSExt || extension.Has(ir.NonNeg) && w.reachesCounter(extension.Arg(0), &w.signed, maxWidenDepth) {
		return &w.signed
	}
	return &w.unsigned
}

func isArithmetic(v *ir.Value) bool {
	return v.Op == ir.OpAdd || v.Op == ir.OpSub || v.Op == ir.OpMul || v.Op == ir.OpShl && v.Arg(1).Op == ir.OpConst ||
		v.Op == ir.OpOr && v.Has(ir.Disjoint)
}

func (s *signedness) commutesWith(v *ir.Value) bool {
	return isArithmetic(v) && (v.Has(s.noWrap) || v.Op == ir.OpOr)
}

func (w *widener) counterOf(v *ir.Value) (analysis.Counter, bool) {
	if v.Op != ir.OpPhi || !w.Nest.IsHeader(v.Block) {
		return analysis.Counter{}, false
	}
	c := analysis.CounterOf(w.Nest.Of(v.Block), v)
	if c.Next.Op == ir.OpAdd && c.Next.Arg(1) == v {
		c.Next.SwapArgs(0, 1)
	}
	return c, isPlain(c)
}

// proveNoWrap gives the arithmetic behind v the flags that the loops' bounds justify.
func (w *widener) proveNoWrap(v *ir.Value, kind *signedness, depth int) {
	c, isCounter := w.counterOf(v)
	if isCounter {
		v = c.Next
	}
	if depth == 0 || !isArithmetic(v) || w.Nest.Of(v.Block) == nil {
		return
	}
	switch in := &w.Inductions; {
	case kind.commutesWith(v):
	case in.NeverWraps(v, kind == &w.signed):
		v.Flags |= kind.noWrap
	case kind == &w.unsigned && v.Op == ir.OpAdd && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux < 0 &&
		in.Extended(v, false).Equal(in.Extended(v.Arg(0), false).Plus(v.Arg(1).Aux)):
		// Only a subtraction can say that it stops at zero.
		v.Reset(ir.OpSub, v.Arg(0), v.Block.Func.Const(v.Type, -v.Arg(1).Aux))
		v.Flags = ir.NUW
	}
	if !isCounter && kind.commutesWith(v) {
		w.proveNoWrap(v.Arg(0), kind, depth-1)
		w.proveNoWrap(v.Arg(1), kind, depth-1)
	}
}

func (w *widener) reachesCounter(v *ir.Value, kind *signedness, depth int) bool {
	if c, ok := w.counterOf(v); ok {
		return c.Next.Has(kind.noWrap)
	}
	return depth > 0 && kind.commutesWith(v) &&
		(w.reachesCounter(v.Arg(0), kind, depth-1) || w.reachesCounter(v.Arg(1), kind, depth-1))
}

// widen returns v extended to 64 bits, for use by an instruction.
func (w *widener) widen(v *ir.Value, kind *signedness, user *ir.Value, depth int) *ir.Value {
	if twin := kind.twins.Get(v.ID); twin != nil {
		return twin
	}
	if depth < 0 || !w.reachesCounter(v, kind, depth) {
		return w.extend(v, kind, user)
	}
	if c, ok := w.counterOf(v); ok {
		phi := v.Block.NewPhi(ir.I64)
		kind.twins.Set(v.ID, phi)
		w.counters = append(w.counters, widened{c, kind})
		first := w.widen(c.First, kind, c.Loop.Preheader().Last(), depth-1)
		setIncoming(c.Loop, phi, first, w.widen(c.Next, kind, c.Next, max(depth, 1)))
		return phi
	}
	x, y := w.widen(v.Arg(0), kind, v, depth-1), w.widen(v.Arg(1), kind, v, depth-1)
	// Widening a counter has widened its increment.
	if !kind.twins.Has(v.ID) {
		op, flags := v.Op, kind.noWrap|v.Flags&ir.NSW
		if op == ir.OpOr {
			op = ir.OpAdd
		}
		if op == ir.OpAdd || op == ir.OpSub {
			flags |= ir.NSW
		}
		kind.twins.Set(v.ID, ir.Before(v).Binary(op, x, y).WithFlags(flags))
	}
	return kind.twins.Get(v.ID)
}

// extend makes an extension, outside the loops in which v does not change.
func (w *widener) extend(v *ir.Value, kind *signedness, user *ir.Value) *ir.Value {
	f := user.Block.Func
	switch {
	case v.Op == ir.OpConst && kind == &w.signed:
		return f.Const(ir.I64, v.Aux)
	case v.Op == ir.OpConst:
		return f.Const(ir.I64, int64(v.Uint()))
	}
	place := user
	for loop := w.Nest.Of(user.Block); isWalkable(loop) && loop.IsInvariant(v); loop = loop.Parent {
		place = loop.Preheader().Last()
	}
	if place == user {
		return ir.Before(user).Emit(kind.extend, ir.I64, v)
	}
	if old := kind.hoisted.Get(v.ID); old == nil || !w.Dom.Dominates(old.Block, place.Block) {
		kind.hoisted.Set(v.ID, ir.Before(place).At(user.Pos).Emit(kind.extend, ir.I64, v))
	}
	return kind.hoisted.Get(v.ID)
}

// widenComparisons makes the comparisons of v with invariants and counters use v's twin.
func (w *widener) widenComparisons(v *ir.Value, kind *signedness) {
	w.work = w.work[:0]
	for use := range v.Uses() {
		if use.User().Op == ir.OpICmp {
			w.work = append(w.work, use.User())
		}
	}
	for _, compare := range w.work {
		x, y := compare.Arg(0), compare.Arg(1)
		other := x
		if x == v {
			other = y
		}
		loop := w.Nest.Of(compare.Block)
		cheap := loop != nil && loop.IsInvariant(other) || kind.twins.Has(other.ID)
		// Sign extension keeps both orders, and zero extension only its own.
		if x.Type != ir.I64 && cheap && (kind == &w.signed || !compare.Cond().IsSigned()) {
			compare.SetArg(0, w.widen(x, kind, compare, maxWidenDepth))
			compare.SetArg(1, w.widen(y, kind, compare, maxWidenDepth))
		}
	}
	w.work = w.work[:0]
}

func (s *signedness) replaceWithTruncation(v *ir.Value) {
	if v.Block == nil {
		return // It was also widened the other way.
	}
	place := v
	if v.Op == ir.OpPhi {
		place = v.Block.Body()
	}
	truncated := ir.Before(place).Emit(ir.OpTrunc, v.Type, s.twins.Get(v.ID)).WithFlags(s.noWrap)
	v.ReplaceWith(truncated)
}

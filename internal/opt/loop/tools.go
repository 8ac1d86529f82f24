package loop

import (
	"iter"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// Tools are the analyses and editors that loop passes share, with their buffers.
type Tools struct {
	*pass.Context
	Nest       *analysis.LoopNest
	Dom        *analysis.DomTree
	Inductions analysis.Inductions
	Aliases    analysis.Aliases
	Updater    ssa.Updater
	Cloner     ir.Cloner

	live ir.Table[ir.ValueID, bool]
	work []*ir.Value
}

// Prepare canonicalizes f's loops and returns tools for them, or nil if there
// are none. It reports whether that changed f.
func Prepare(ctx *pass.Context, f *ir.Func) (*Tools, bool) {
	if len(f.Blocks) == 1 || len(analysis.Loops(f).Loops) == 0 {
		return nil, false
	}
	changed := Canonicalize(f)
	t := pass.Scratch[Tools](ctx)
	t.Context, t.Nest, t.Dom = ctx, analysis.Loops(f), analysis.Dominators(f)
	t.Aliases.Reset(f)
	return t, changed
}

// Focus turns the induction analysis to a loop, and returns it.
func (t *Tools) Focus(loop *analysis.Loop) *analysis.Inductions {
	t.Inductions.Focus(t.Dom, loop)
	return &t.Inductions
}

// Innermost yields the loops that hold no others.
func (t *Tools) Innermost() iter.Seq[*analysis.Loop] {
	return func(yield func(*analysis.Loop) bool) {
		for _, loop := range t.Nest.Loops {
			if len(loop.Children) == 0 && !yield(loop) {
				return
			}
		}
	}
}

// insideOut yields the loops that are not too tall to walk, each after those within it.
func (t *Tools) insideOut() iter.Seq[*analysis.Loop] {
	return func(yield func(*analysis.Loop) bool) {
		for _, loop := range slices.Backward(t.Nest.Loops) {
			if isWalkable(loop) && !yield(loop) {
				return
			}
		}
	}
}

// isWalkable reports whether there is a loop, and its nest is not too tall to walk once for each level.
func isWalkable(loop *analysis.Loop) bool {
	return loop != nil && loop.Height <= analysis.MaxNestHeight
}

// canExpand reports whether the target has what an expander may emit.
func (t *Tools) canExpand() bool {
	return simplify.Allows(t.Target, ir.OpShl, ir.I64) && simplify.Allows(t.Target, ir.OpSelect, ir.I64)
}

// Pos returns where a loop is in the source: at its test, if that is known.
func Pos(loop *analysis.Loop) ir.Pos {
	if pos := loop.Latch().Last().Pos; pos != 0 {
		return pos
	}
	for v := range Values(loop) {
		if v.Pos != 0 {
			return v.Pos
		}
	}
	return 0
}

// Values yields a loop's instructions, as Block.Values does.
func Values(loop *analysis.Loop) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		for _, b := range loop.Blocks {
			for v := range b.Values() {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// uncopyable is a size too large for any budget.
const uncopyable = 1 << 20

// sizeOf estimates the machine instructions in some blocks. It is uncopyable if
// they hold a call that returns twice, or an invoke, whose result no phi can carry.
func (t *Tools) sizeOf(blocks ...*ir.Block) (size int) {
	for _, b := range blocks {
		for v := range b.Values() {
			switch {
			case v.Op.IsCall() && v.CallAttrs()&ir.ReturnsTwice != 0, v.Op == ir.OpInvoke:
				return uncopyable
			case v.Op.IsCall():
				size += 2 + v.NumArgs()
			case v.Op == ir.OpSwitch:
				size += len(b.Succs)
			case v.Op != ir.OpPhi && v.Op != ir.OpJump && v.Op != ir.OpPtrAdd && v.Op != ir.OpTrunc:
				size += t.vectorParts(v)
			}
		}
	}
	return size
}

// vectorParts returns how many registers the widest vector that v takes or gives needs, and at least 1.
func (t *Tools) vectorParts(v *ir.Value) int {
	bits := v.Type.Bits()
	if v.NumArgs() > 0 {
		bits = max(bits, v.Arg(v.NumArgs()-1).Type.Bits())
	}
	if bits <= 64 {
		return 1
	}
	return max(1, bits/max(64, t.Target.VectorBits()))
}

// IsUsedOutside reports whether an instruction outside a loop uses v.
func IsUsedOutside(loop *analysis.Loop, v *ir.Value) bool {
	for use := range v.Uses() {
		if !loop.Contains(use.User().Block) {
			return true
		}
	}
	return false
}

// markLive finds the values that a loop's effects and the code after it need,
// leaving out the arguments for which skip, which may be nil, is true.
func (t *Tools) markLive(loop *analysis.Loop, skip func(user *ir.Value, arg int) bool) {
	t.live.Clear()
	for v := range Values(loop) {
		if v.HasEffects() || IsUsedOutside(loop, v) {
			t.live.Set(v.ID, true)
			t.work = append(t.work, v)
		}
	}
	for len(t.work) > 0 {
		v := t.work[len(t.work)-1]
		t.work = t.work[:len(t.work)-1]
		for i, arg := range v.Args() {
			if loop.Contains(arg.Block) && !t.live.Has(arg.ID) && (skip == nil || !skip(v, i)) {
				t.live.Set(arg.ID, true)
				t.work = append(t.work, arg)
			}
		}
	}
}

// removeDead deletes what a loop does not need, counters included.
func (t *Tools) removeDead(loop *analysis.Loop) (changed bool) {
	t.markLive(loop, nil)
	for v := range Values(loop) {
		if t.live.Has(v.ID) {
			continue
		}
		for _, arg := range v.Args() {
			if arg.Block != nil && loop.IsInvariant(arg) {
				t.work = append(t.work, arg)
			}
		}
		v.Remove()
		changed = true
	}
	for _, v := range t.work {
		ssa.RemoveIfDead(v)
	}
	t.work = t.work[:0]
	return changed
}

// newCounter adds a phi to a canonical loop, and its increment to the latch.
func newCounter(loop *analysis.Loop, first, step *ir.Value) analysis.Counter {
	phi := loop.Header.NewPhi(first.Type)
	next := ir.Before(loop.Latch().Last()).Binary(Addition(first.Type), phi, step)
	setIncoming(loop, phi, first, next)
	return analysis.Counter{Loop: loop, Phi: phi, First: first, Next: next}
}

// setIncoming gives a new phi in a canonical loop's header its arguments.
func setIncoming(loop *analysis.Loop, phi, first, next *ir.Value) {
	if loop.EntryIndex() == 1 {
		first, next = next, first
	}
	phi.AddArg(first)
	phi.AddArg(next)
}

// Addition returns the operation that adds an integer to a value of type t.
func Addition(t ir.Type) ir.Op {
	if t == ir.Ptr {
		return ir.OpPtrAdd
	}
	return ir.OpAdd
}

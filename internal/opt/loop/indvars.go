package loop

// Induction variable simplification widens narrow counters, merges equal ones,
// computes the values that they have at the exit, and deletes loops that then
// do nothing (Allen, Cocke and Kennedy, "Reduction of Operator Strength",
// 1981). It expects rotated loops whose invariants have left. A loop goes only
// if it is known to end.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	// maxCounters bounds the counters of one loop that are compared with each other.
	maxCounters = 32
	// maxNestRounds bounds the passes that remove inner loops and then try their parents.
	maxNestRounds = 4
)

// IndVars is the pass that simplifies counters.
func IndVars(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil {
		return false
	}
	changed = pass.Scratch[widener](ctx).run(t) || changed
	for loop := range t.insideOut() {
		changed = t.mergeCounters(loop) || changed
		changed = t.replaceExitValues(loop) || changed
		changed = t.removeDead(loop) || changed
	}
	return deleteIdleLoops(ctx, f) || changed
}

func (t *Tools) mergeCounters(loop *analysis.Loop) (changed bool) {
	var store [maxCounters]analysis.Counter
	kept := store[:0]
	for phi := range loop.Header.Phis() {
		c := analysis.CounterOf(loop, phi)
		if !isPlain(c) || len(kept) == maxCounters {
			continue
		}
		i := slices.IndexFunc(kept, func(k analysis.Counter) bool {
			return k.First == c.First && k.Next.Op == c.Next.Op && k.Next.Arg(1) == c.Next.Arg(1)
		})
		if i < 0 {
			kept = append(kept, c)
			continue
		}
		// The first increment to run serves both.
		survivor := &kept[i]
		survivor.Next.Flags &= c.Next.Flags
		if t.runsBefore(c.Next, survivor.Next) {
			survivor.Next.MoveBefore(c.Next)
		}
		phi.ReplaceWith(survivor.Phi)
		c.Next.ReplaceWith(survivor.Next)
		changed = true
	}
	return changed
}

// isPlain reports whether one instruction takes a counter to its next value.
func isPlain(c analysis.Counter) bool {
	return (c.Next.Op == ir.OpAdd || c.Next.Op == ir.OpSub || c.Next.Op == ir.OpPtrAdd) &&
		c.Next.Arg(0) == c.Phi && c.Loop.IsInvariant(c.Next.Arg(1))
}

// runsBefore reports whether x dominates y.
func (t *Tools) runsBefore(x, y *ir.Value) bool {
	if x.Block != y.Block {
		return t.Dom.Dominates(x.Block, y.Block)
	}
	for v := x.Next(); v != nil; v = v.Next() {
		if v == y {
			return true
		}
	}
	return false
}

func (t *Tools) replaceExitValues(loop *analysis.Loop) (changed bool) {
	in := t.Focus(loop)
	for v := range Values(loop) {
		if !analysis.HasAffineType(v) || t.Nest.Of(v.Block) != loop || !IsUsedOutside(loop, v) {
			continue
		}
		count := in.Trips(loop).Exact()
		if count == nil || !changed && !t.canExpand() && !t.hasClosedForm(loop, count) {
			break
		}
		r, ok := in.Recurrence(v, loop)
		if !ok {
			continue
		}
		last := count.Bound
		if v != count.Moving || count.Stay != ir.NE || v.Type == ir.Ptr {
			last = in.Expander().After(r, count, v.Type)
		}
		for use := range v.Uses() {
			if !loop.Contains(use.User().Block) {
				use.Set(last)
			}
		}
		changed = true
	}
	return changed
}

// hasClosedForm reports whether sums and products can do all that a loop does, so that it will go.
func (t *Tools) hasClosedForm(loop *analysis.Loop, count *analysis.ExitCount) bool {
	if _, ok := t.Inductions.CountForm(count); !ok || len(loop.Children) > 0 {
		return false
	}
	for v := range Values(loop) {
		if v.HasEffects() && !v.Op.IsTerminator() {
			return false
		}
		if IsUsedOutside(loop, v) {
			if !analysis.HasAffineType(v) {
				return false
			}
			if _, ok := t.Inductions.Recurrence(v, loop); !ok {
				return false
			}
		}
	}
	return true
}

// deleteIdleLoops removes the loops that have no effect and give no value.
func deleteIdleLoops(ctx *pass.Context, f *ir.Func) (changed bool) {
	for range maxNestRounds {
		t, _ := Prepare(ctx, f)
		if t == nil {
			break
		}
		var idle []*analysis.Loop
		for loop := range t.Innermost() {
			if t.isIdle(loop) {
				idle = append(idle, loop)
			}
		}
		for _, loop := range idle {
			exit := exitBlocks(loop)[0]
			loop.Preheader().Redirect(0, exit)
			for phi := range exit.Phis() {
				phi.AddArg(phi.Arg(0))
			}
		}
		if len(idle) == 0 {
			break
		}
		changed = f.RemoveUnreachable()
	}
	return changed
}

func (t *Tools) isIdle(loop *analysis.Loop) bool {
	for v := range Values(loop) {
		if v.HasEffects() && (!v.Op.IsTerminator() || v.Op == ir.OpInvoke) || IsUsedOutside(loop, v) {
			return false
		}
	}
	exits := exitBlocks(loop)
	if len(exits) != 1 || t.Nest.Irreducible {
		return false
	}
	for phi := range exits[0].Phis() {
		for _, arg := range phi.Args() {
			if arg != phi.Arg(0) {
				return false
			}
		}
	}
	return loop.Header.Hints&ir.HintFinite != 0 || len(t.Focus(loop).Trips(loop).Counts) > 0
}

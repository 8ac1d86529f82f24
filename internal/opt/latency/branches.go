package latency

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Branches turns selects back into a branch where each iteration would wait
// longer for their condition than it loses to mispredictions. Where they stay,
// and choose what the next iteration loads, that is prefetched.
//
// It assumes that no later pass makes selects. It guarantees that only
// instructions which cannot trap move. See Mahlke et al., "Characterizing the
// Impact of Predicated Execution on Branch Prediction" (1994).
func Branches(ctx *pass.Context, f *ir.Func) bool {
	isLateChoice := func(v *ir.Value) bool { return isChoice(v) && !v.Type.IsFloat() && v.Arg(0).Block == v.Block }
	// Loops overlap, so the blocks stay as they are until all have been looked at.
	var chosen []group
	changed := eachLoop(ctx, f, 1, isLateChoice, func(t *tuner) bool {
		branches, kept := t.chooseBranches()
		chosen = append(chosen, branches...)
		return len(branches) > 0 || len(kept) > 0 && t.hasten(kept)
	})
	for _, g := range chosen {
		g.branch()
	}
	return changed
}

// isChoice reports whether v selects a scalar, or makes a number of a condition.
func isChoice(v *ir.Value) bool {
	return (v.Op == ir.OpSelect || v.Op == ir.OpZExt || v.Op == ir.OpSExt) && v.Arg(0).Type == ir.I1 &&
		!v.Type.IsVector() && v.Type.Bits() <= 64 && v.Type != ir.I1
}

// alternatives returns what a choice gives if its condition holds, and if not.
func alternatives(choice *ir.Value) (then, otherwise *ir.Value) {
	f := choice.Block.Func
	switch choice.Op {
	case ir.OpZExt:
		return f.Const(choice.Type, 1), f.Zero(choice.Type)
	case ir.OpSExt:
		return f.Const(choice.Type, -1), f.Zero(choice.Type)
	}
	return choice.Arg(1), choice.Arg(2)
}

// group is the choices of one block on one condition, in order.
type group []*ir.Value

func (g group) cond() *ir.Value { return g[0].Arg(0) }

func (t *tuner) findGroups() (groups []group) {
	const mostGroups = 4
	for v := range loop.Values(t.loop) {
		if !isChoice(v) || t.Nest.Of(v.Block) != t.loop || !t.fromMemory.Get(v.Arg(0).ID) {
			continue
		}
		if i := slices.IndexFunc(groups, func(g group) bool { return g.cond() == v.Arg(0) && g[0].Block == v.Block }); i >= 0 {
			groups[i] = append(groups[i], v)
		} else if len(groups) < mostGroups {
			groups = append(groups, group{v})
		}
	}
	return groups
}

// minWait is the delay, in cycles, below which a select always stays.
const minWait = 3

// chooseBranches charges a load from a large array twice its latency, for the
// cache misses that a branch would have let the core run into early.
func (t *tuner) chooseBranches() (chosen, kept []group) {
	groups := t.findGroups()
	if len(groups) == 0 {
		return nil, nil
	}
	selected := t.predict(t.addAsItIs)
	for _, g := range groups {
		load := t.firstLoadAfter(g)
		if load == nil {
			continue
		}
		predicted := t.predictWithBranch(g)
		wait, missRate := selected.Carried-predicted.Carried, t.missRate(g.cond())
		if wait < minWait {
			continue
		}
		if t.keepsRecord(g) {
			missRate = steadyRate
		}
		var cacheMiss float32
		if !t.isSmall(load.Arg(0)) {
			cacheMiss = float32(t.model.Timing(ir.OpLoad, ir.I64, ir.I64).Latency)
		}
		branched := t.branchCycles(max(predicted.Carried, predicted.Work.Cycles()), wait+cacheMiss, missRate)
		pays := branched < selected.Cycles()+cacheMiss && g.gather(groups)
		t.remark("branches", g[0].Pos, pays, "a branch", branched, "a conditional move", selected.Cycles()+cacheMiss)
		if pays {
			chosen = append(chosen, g)
		} else {
			kept = append(kept, g)
		}
	}
	return chosen, kept
}

// hasten shortens the wait for groups that stay selects.
func (t *tuner) hasten(groups []group) (changed bool) {
	if changed = len(t.loop.Children) == 0 && t.prefetch(groups); changed {
		t.Remark("branches", t.loop.Header.Func, groups[0][0].Pos, true, "what the next iteration may load is prefetched")
	}
	for _, g := range groups {
		for _, choice := range g {
			if sum := choice.OnlyUser(); choice.Op == ir.OpZExt && sum != nil && sum.Block == choice.Block && selectStep(sum, choice) {
				changed = true
			}
		}
	}
	return changed
}

// selectStep turns "x plus a condition" into a select, which waits two cycles less for the condition.
func selectStep(sum, step *ir.Value) bool {
	if sum.Op != ir.OpAdd && (sum.Op != ir.OpSub || sum.Arg(1) != step) {
		return false
	}
	x, cond := sum.Arg(0), step.Arg(0)
	if x == step {
		x = sum.Arg(1)
	}
	place := sum
	if (x.Block != sum.Block || x.Op == ir.OpPhi) && cond.Block == sum.Block && cond.Op != ir.OpPhi {
		place = cond
	}
	sum.Reset(ir.OpSelect, cond, ir.Before(place).BinaryConst(sum.Op, x, 1), x)
	step.Remove()
	return true
}

// remark tells why a new version of some code did or did not replace the old.
func (t *tuner) remark(pass string, pos ir.Pos, applied bool, change string, after float32, old string, before float32) {
	if !t.WantRemarks {
		return
	}
	format := "%s replaces %s: %s cycles an iteration, against %s"
	if !applied {
		format = "%s does not replace %s: %s cycles an iteration, against %s"
	}
	t.Remark(pass, t.loop.Header.Func, pos, applied, format, change, old, cycles.Format(after), cycles.Format(before))
}

func (t *tuner) predictWithBranch(g group) cycles.Prediction {
	return t.predict(func(v *ir.Value) {
		if slices.Contains(g, v) && !v.Type.IsFloat() {
			t.estimator.AddChoice(v, nil)
		} else {
			t.addAsItIs(v)
		}
	})
}

// dependents returns the loop's values that need a group's results, in that iteration or the next.
func (t *tuner) dependents(g group) map[*ir.Value]bool {
	found := map[*ir.Value]bool{}
	for work := slices.Clone(g); len(work) > 0; work = work[1:] {
		for use := range work[0].Uses() {
			if user := use.User(); !found[user] && t.loop.Contains(user.Block) {
				found[user] = true
				work = append(work, user)
			}
		}
	}
	return found
}

// firstLoadAfter returns the loop's first load whose address a group decides, or nil.
func (t *tuner) firstLoadAfter(g group) *ir.Value {
	dependents := t.dependents(g)
	for v := range loop.Values(t.loop) {
		if v.Op == ir.OpLoad && dependents[v] {
			return v
		}
	}
	return nil
}

// keepsRecord reports whether a group holds on to the best so far, which changes ever less often.
func (t *tuner) keepsRecord(g group) bool {
	dependents := t.dependents(g)
	return !slices.ContainsFunc(g, func(choice *ir.Value) bool {
		then, otherwise := alternatives(choice)
		if t.isCarried(then) && t.next(then) == choice {
			then, otherwise = otherwise, then
		}
		return !t.isCarried(otherwise) || dependents[then]
	})
}

// gather puts a group's choices next to each other, with what they need before them, if it can.
// Each of the loop's groups keeps its order.
func (g group) gather(groups []group) bool {
	var needed []*ir.Value
	for v := g[len(g)-1]; v != g[0]; v = v.Prev() {
		isNeeded := false
		for use := range v.Uses() {
			isNeeded = isNeeded || slices.Contains(g, use.User()) || slices.Contains(needed, use.User())
		}
		isLaterChoice := slices.ContainsFunc(groups, func(other group) bool { return slices.Contains(other[1:], v) })
		if isNeeded && (isLaterChoice || !v.CanSpeculate()) {
			return false
		} else if isNeeded {
			needed = append(needed, v)
		}
	}
	for use := range g[0].Uses() {
		if slices.Contains(g, use.User()) || slices.Contains(needed, use.User()) {
			return false
		}
	}
	for _, v := range slices.Backward(needed) {
		v.MoveBefore(g[0])
	}
	return true
}

// branch replaces a gathered group by a branch and phis.
func (g group) branch() {
	head, f := g[0].Block, g[0].Block.Func
	join, arms := head.SplitBefore(g[0]), [...]*ir.Block{f.NewBlock(), f.NewBlock()}
	b := ir.AtEnd(head).At(g[0].Pos)
	b.Branch(g.cond(), arms[0], arms[1])
	for _, arm := range arms {
		ir.AtEnd(arm).At(b.Pos).Jump(join)
	}
	for _, choice := range g {
		then, otherwise := alternatives(choice)
		phi := join.NewPhi(choice.Type)
		phi.AddArg(then)
		phi.AddArg(otherwise)
		choice.ReplaceWith(phi)
	}
}

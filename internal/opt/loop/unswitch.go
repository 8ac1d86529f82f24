package loop

// Unswitching moves a branch on an invariant condition out of a loop (Allen and
// Cocke, "A Catalogue of Optimizing Transformations", 1971). If the branch
// leaves the loop before it has done anything, that is free. Otherwise a small
// inner loop is copied, once for each outcome, within a budget for the
// function. It expects invariant motion to have run.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	maxUnswitchSize   = 40
	unswitchBudget    = 200
	maxUnswitchRounds = 3
)

type unswitching struct {
	loop *analysis.Loop
	// block ends in the branch.
	block   *ir.Block
	trivial bool
}

// Unswitch is the pass that moves invariant branches out of loops.
func Unswitch(ctx *pass.Context, f *ir.Func) (changed bool) {
	budget := unswitchBudget
	for range maxUnswitchRounds {
		t, prepared := Prepare(ctx, f)
		if t == nil {
			break
		}
		changed = changed || prepared
		chosen := t.chooseUnswitchings(&budget)
		if len(chosen) == 0 {
			break
		}
		for _, u := range chosen {
			Close(t.Dom, u.loop, &t.Updater)
		}
		for _, u := range chosen {
			if u.trivial {
				hoistExit(u.loop, u.block)
			} else {
				t.specialize(u.loop, u.block)
			}
		}
		f.RemoveUnreachable()
		changed = true
	}
	return changed
}

// chooseUnswitchings picks at most one branch in each outermost loop's chain of inner loops.
func (t *Tools) chooseUnswitchings(budget *int) (chosen []unswitching) {
	taken := make([]bool, len(t.Nest.Loops))
	for _, loop := range t.Nest.Loops {
		if taken[loop.Index] = loop.Parent != nil && taken[loop.Parent.Index]; taken[loop.Index] {
			continue
		}
		if isWalkable(loop) && isTrivialExit(loop) && t.sizeOf(loop.Blocks...) < uncopyable {
			chosen, taken[loop.Index] = append(chosen, unswitching{loop, loop.Header, true}), true
			continue
		}
		if len(loop.Children) > 0 {
			continue
		}
		for _, b := range loop.Blocks {
			if !branchesOnInvariant(loop, b) {
				continue
			}
			if size := t.sizeOf(loop.Blocks...); size <= min(maxUnswitchSize, *budget) {
				chosen, *budget = append(chosen, unswitching{loop, b, false}), *budget-size
			}
			break
		}
	}
	return chosen
}

func branchesOnInvariant(loop *analysis.Loop, b *ir.Block) bool {
	branch := b.Last()
	return branch.Op == ir.OpBranch && loop.IsInvariant(branch.Arg(0)) && !branch.Arg(0).IsConstant()
}

// isTrivialExit reports whether the header leaves on an invariant condition,
// having done nothing but pass on the values with which the loop began.
func isTrivialExit(loop *analysis.Loop) bool {
	header := loop.Header
	if !branchesOnInvariant(loop, header) || exitIndex(loop, header) < 0 {
		return false
	}
	for v := header.Body(); v != header.Last(); v = v.Next() {
		if v.HasEffects() || IsUsedOutside(loop, v) {
			return false
		}
	}
	return true
}

func hoistExit(loop *analysis.Loop, header *ir.Block) {
	before, branch, out := loop.Preheader(), header.Last(), exitIndex(loop, header)
	exit, entry := header.Succs[out], loop.EntryIndex()
	var targets [2]*ir.Block
	targets[out], targets[1-out] = exit.Block, before.SplitEdge(0)
	before.ClearTerminator()
	ir.AtEnd(before).At(branch.Pos).Branch(branch.Arg(0), targets[0], targets[1]).Aux = branch.Aux
	for phi := range exit.Block.Phis() {
		passed := phi.Arg(exit.Index)
		if passed.Block == header {
			passed = passed.Arg(entry)
		}
		phi.AddArg(passed)
	}
	header.JumpToSucc(1 - out)
}

// duplicate copies a closed loop with the cloner. It returns the new branch,
// which leads to the original if a condition holds, and otherwise to the copy.
func (t *Tools) duplicate(loop *analysis.Loop, condition *ir.Value) *ir.Value {
	f, before, entry := loop.Header.Func, loop.Preheader(), loop.EntryIndex()
	t.Cloner.Start(f, f)
	t.Cloner.CloneBlocks(loop.Blocks)
	original, copied := before.SplitEdge(0), f.NewBlock()
	ir.AtEnd(copied).Jump(t.Cloner.Block(loop.Header))
	for phi := range loop.Header.Phis() {
		t.Cloner.Value(phi).AddArg(phi.Arg(entry))
	}
	before.ClearTerminator()
	return ir.AtEnd(before).At(Pos(loop)).Branch(condition, original, copied)
}

// specialize copies a closed loop, and decides b's branch one way in each.
func (t *Tools) specialize(loop *analysis.Loop, b *ir.Block) {
	f, branch := b.Func, b.Last()
	condition, tested := branch.Arg(0), branch.Arg(0)
	if b != loop.Header {
		tested = ir.Before(loop.Preheader().Last()).At(branch.Pos).Unary(ir.OpFreeze, condition)
	}
	t.duplicate(loop, tested).Aux = branch.Aux
	for v := range Values(loop) {
		if (v.Op == ir.OpBranch || v.Op == ir.OpSelect) && v.Arg(0) == condition {
			v.SetArg(0, f.Bool(true))
			t.Cloner.Value(v).SetArg(0, f.Bool(false))
		}
	}
	t.Cloner.Block(b).JumpToSucc(1)
	b.JumpToSucc(0)
}

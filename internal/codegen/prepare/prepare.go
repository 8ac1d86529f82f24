// Package prepare owns the last rewrites of a function before
// instruction selection. They suit any machine with flags and indirect jumps.
package prepare

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// Func leaves a legal function in this form:
//
//   - A switch is a jump table: its argument is an i64 index, and its cases
//     count up from 0 and cover every value that can arrive.
//   - A successor of a block with several successors has no other predecessor
//     and no phis, though a switch may lead to it by several edges.
//   - Each part of a call has at most one projection.
func Func(f *ir.Func, optimize bool) {
	for _, b := range f.Blocks {
		if b.Last().Op == ir.OpSwitch {
			lowerSwitch(b)
		}
	}
	if optimize {
		splitConditions(f)
		for i := len(f.Blocks) - 1; i >= 0; i-- {
			duplicateReturn(f.Blocks[i], maxReturnDepth)
		}
	}
	f.RemoveUnreachable()
	for _, b := range f.Blocks {
		isolateSuccessors(b)
	}
	mergeProjections(f)
	if optimize {
		shapeOperands(f)
		schedule(f)
	}
}

func isolateSuccessors(b *ir.Block) {
	if len(b.Preds) == 1 {
		b.RemoveSinglePhis()
	}
	if len(b.Succs) < 2 || b.Last().Op == ir.OpSwitch {
		return
	}
	for i := range b.Succs {
		if len(b.Succ(i).Preds) > 1 {
			b.SplitEdge(i)
		}
	}
}

// mergeProjections leaves one projection for each part of a call.
func mergeProjections(f *ir.Func) {
	for v := range f.Values() {
		if !v.Op.IsProjection() {
			continue
		}
		for earlier := v.Prev(); earlier != nil && earlier.Op.IsProjection(); earlier = earlier.Prev() {
			if earlier.SameOperation(v) {
				v.ReplaceWith(earlier)
				break
			}
		}
	}
}

const maxConditionDepth = 6

// splitConditions leaves whole the conditions that have been moved out of their loops.
func splitConditions(f *ir.Func) {
	var chosen []*ir.Block
	for _, b := range f.Blocks {
		if branch := b.Last(); branch != nil && branch.Op == ir.OpBranch && isLogic(branch.Arg(0)) {
			if from := branch.Arg(0).Block; from == b || analysis.Loops(f).Of(from) == analysis.Loops(f).Of(b) {
				chosen = append(chosen, b)
			}
		}
	}
	for _, b := range chosen {
		splitCondition(b, maxConditionDepth)
	}
}

// splitCondition branches on each side of an and or an or of comparisons in
// turn, which is cheaper than moving both results out of the flags.
func splitCondition(b *ir.Block, depth int) {
	branch := b.Last()
	if branch == nil || branch.Op != ir.OpBranch || depth == 0 {
		return
	}
	cond := branch.Arg(0)
	if !isLogic(cond) || !isTest(cond, b, maxConditionDepth) {
		return
	}
	undecided := 0
	if cond.Op == ir.OpOr {
		undecided = 1
	}
	decided := b.Succs[1-undecided]
	second := b.SplitEdge(undecided)
	test := second.Last()
	test.Reset(ir.OpBranch, cond.Arg(1))
	test.Pos = branch.Pos
	second.AddSucc(decided.Block)
	decided.RepeatPhiArgs()
	if undecided == 1 {
		second.SwapSuccs()
	}
	test.Aux = branch.Aux
	if (branch.Aux == ir.Likely) != (cond.Op == ir.OpAnd) {
		branch.Aux = 0
	}
	branch.SetArg(0, cond.Arg(0))
	if cond.NumUses() == 0 {
		cond.Remove()
	}
	if test.Arg(0).Block == b && test.Arg(0).NumUses() == 1 {
		sinkTest(test.Arg(0), test, depth)
	}
	splitCondition(b, depth-1)
	splitCondition(second, depth-1)
}

func isLogic(v *ir.Value) bool { return v.Op == ir.OpAnd || v.Op == ir.OpOr }

// isTest reports whether a branch in b can set the flags for each part of a condition. A comparison of integers is redone wherever it is needed.
func isTest(v *ir.Value, b *ir.Block, depth int) bool {
	if isLogic(v) {
		return depth > 0 && isTest(v.Arg(0), b, depth-1) && isTest(v.Arg(1), b, depth-1)
	}
	return v.Op == ir.OpICmp || v.Op == ir.OpFCmp && v.Block == b && v.NumUses() == 1
}

// sinkTest moves a test, with the arithmetic that only it needs, before its user.
func sinkTest(v, user *ir.Value, depth int) {
	from := v.Block
	v.MoveBefore(user)
	for _, arg := range v.Args() {
		if depth > 0 && arg.Block == from && arg.NumUses() == 1 && arg.Op.IsPure() {
			sinkTest(arg, v, depth-1)
		}
	}
}

const maxReturnDepth = 4

// duplicateReturn gives each predecessor of a block that only returns its own
// return. That exposes tail calls, and paths that need no stack frame.
func duplicateReturn(b *ir.Block, depth int) {
	ret := b.Body()
	if ret == nil || ret.Op != ir.OpReturn || len(b.Preds) < 2 || depth == 0 {
		return
	}
	for len(b.Preds) > 0 {
		index := len(b.Preds) - 1
		results := make([]*ir.Value, ret.NumArgs())
		for i, result := range ret.Args() {
			if results[i] = result; result.Block == b {
				results[i] = result.Arg(index)
			}
		}
		pred := b.Pred(index)
		if len(pred.Succs) > 1 {
			pred = pred.SplitEdge(b.Preds[index].Index)
		}
		pred.ClearTerminator()
		ir.AtEnd(pred).At(ret.Pos).Return(results...)
		duplicateReturn(pred, depth-1)
	}
}

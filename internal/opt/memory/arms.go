package memory

// Merging of the loads in the arms of a branch.
//
// It assumes a tidy control-flow graph. When each of two arms does nothing but
// load a value for one phi, as a step down a search tree does, the arms choose an
// address and the load follows them. No path gains a load, and if-conversion
// may then remove the branch. This is cross jumping (Wulf et al., "The Design of
// an Optimizing Compiler", 1975) for instructions that differ in one argument.
// Two adjacent fields are instead both loaded, while the condition is on its way.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// maxArmSize is the most instructions in an arm that could become branchless.
const maxArmSize = 6

// MergeArmLoads turns a choice between two loaded values into a load from a chosen address.
func MergeArmLoads(_ *pass.Context, f *ir.Func) (changed bool) {
	for _, join := range f.Blocks {
		if len(join.Preds) != 2 || !join.HasPhis() {
			continue
		}
		x, y := onlyLoad(join.Pred(0)), onlyLoad(join.Pred(1))
		if x != nil && y != nil && x.Block.Pred(0) == y.Block.Pred(0) && x.Block.Pred(0).Last().Aux == 0 && x.OnlyUser() == y.OnlyUser() {
			// A switch has other ways, on which neither field may be there.
			if branch := x.Block.Pred(0).Last(); branch.Op == ir.OpBranch && areNeighbours(x, y) && waitsForLoad(branch.Arg(0), branch.Block) {
				hoistUpTo(x, branch)
				hoistUpTo(y, branch)
			} else {
				mergeLoads(x.OnlyUser(), x, y)
			}
			changed = true
		}
	}
	return changed
}

// areNeighbours reports whether two loads read adjacent fields of one struct, so that either may be read for the other.
func areNeighbours(x, y *ir.Value) bool {
	base, offsetX := analysis.SplitOffset(x.Arg(0))
	other, offsetY := analysis.SplitOffset(y.Arg(0))
	gap := offsetY - offsetX
	return base == other && max(gap, -gap) == x.Type.Size() &&
		x.Tag != nil && y.Tag != nil && x.Tag.Base == y.Tag.Base && y.Tag.Offset-x.Tag.Offset == gap
}

// waitsForLoad reports whether a condition compares what its own block has just loaded.
func waitsForLoad(cond *ir.Value, b *ir.Block) bool {
	for _, arg := range cond.Args() {
		if arg.Op == ir.OpLoad && (arg.Block == b || len(b.Preds) == 1 && arg.Block == b.Pred(0)) {
			return true
		}
	}
	return false
}

// hoistUpTo moves the start of an arm, a load included, before the branch.
func hoistUpTo(load, branch *ir.Value) {
	for arm := load.Block; load.Block == arm; {
		arm.First().MoveBefore(branch)
	}
}

// onlyLoad returns the load for a phi that is all an arm cannot do speculatively, or nil.
func onlyLoad(arm *ir.Block) (load *ir.Value) {
	if len(arm.Preds) != 1 || len(arm.Succs) != 1 {
		return nil
	}
	for v, size := arm.First(), 0; v != arm.Last(); v, size = v.Next(), size+1 {
		if v.Op == ir.OpLoad && v.IsSimple() && load == nil {
			load = v
		} else if !v.CanSpeculate() || size >= maxArmSize {
			return nil
		}
	}
	if load == nil || load.NumUses() != 1 || load.OnlyUser().Op != ir.OpPhi || load.OnlyUser().Block != arm.Succ(0) {
		return nil
	}
	// Loads from variables are better speculated, or promoted.
	if base, _ := analysis.SplitOffset(load.Arg(0)); base.Op == ir.OpAddr || analysis.UnderlyingObject(base).Op == ir.OpAlloca {
		return nil
	}
	return load
}

func mergeLoads(phi, x, y *ir.Value) {
	choose := func(first, second *ir.Value) *ir.Value {
		choice := phi.Block.NewPhi(first.Type)
		choice.AddArg(first)
		choice.AddArg(second)
		return choice
	}
	b := ir.Before(phi.Block.Body()).At(x.Pos)
	var address *ir.Value
	base, offsetX := analysis.SplitOffset(x.Arg(0))
	if other, offsetY := analysis.SplitOffset(y.Arg(0)); other == base {
		address = b.Binary(ir.OpPtrAdd, base, choose(b.Const(ir.I64, offsetX), b.Const(ir.I64, offsetY)))
	} else {
		address = choose(x.Arg(0), y.Arg(0))
	}
	load := b.Load(phi.Type, address, min(x.Align(), y.Align()))
	load.Tag = analysis.CommonTag(x.Tag, y.Tag)
	phi.ReplaceWith(load)
	ssa.RemoveIfDead(x)
	ssa.RemoveIfDead(y)
}

package scalar

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// SplitBranch turns a branch on the and or the or of two conditions into two
// branches, which spares moving each condition into a register.
//
// It assumes that CFG, which merges them, does not run again. It guarantees that
// each condition is tested at most as often as before. This is the jumping code
// of Aho, Lam, Sethi and Ullman, "Compilers", section 6.6.
func SplitBranch(_ *pass.Context, f *ir.Func) (changed bool) {
	for i := 0; i < len(f.Blocks); i++ {
		for splitBranch(f.Blocks[i]) {
			changed = true
		}
	}
	return changed
}

func splitBranch(b *ir.Block) bool {
	branch := b.Last()
	if branch.Op != ir.OpBranch {
		return false
	}
	both := branch.Arg(0)
	if both.Op != ir.OpAnd && both.Op != ir.OpOr || both.Block != b || both.NumUses() != 1 {
		return false
	}
	first, second := both.Arg(0), both.Arg(1)
	if first.Block != b && second.Block != b {
		return false
	}
	undecided := 0
	if both.Op == ir.OpOr {
		undecided = 1
	}
	decided := b.Succs[1-undecided]
	next := b.SplitEdge(undecided)
	next.AddSucc(decided.Block)
	copyPhiArgs(decided)
	test := next.Last()
	test.Reset(ir.OpBranch, second)
	if test.Pos = branch.Pos; undecided == 1 {
		next.SwapSuccs()
	}
	test.Aux = branch.Aux
	branch.SetArg(0, first)
	both.Remove()
	const depth = 4
	moveDown(second, b, test, depth)
	return true
}

// moveDown moves v from a block to just before its only user, and then what only v uses.
func moveDown(v *ir.Value, from *ir.Block, user *ir.Value, depth int) {
	if depth > 0 && v.Block == from && v.NumUses() == 1 && v.Op.IsPure() && !isPinned(v) {
		v.MoveBefore(user)
		for _, arg := range v.Args() {
			moveDown(arg, from, v, depth-1)
		}
	}
}

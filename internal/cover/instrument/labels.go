package instrument

// When it optimizes, clang sends `case X: break;` straight to the end of the
// switch, and the statement leaves no trace. It does not while it places its own
// counters, even if a filter lets it place none. The empty blocks that it then
// makes for them would pass for decisions, and are taken out again here.

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// CounterFilter is the text of a file that keeps clang from counting or mapping any function that it emits.
const CounterFilter = "fun:__whet_no_function\n"

// StatementFlags make clang emit every statement, given the path of CounterFilter.
func StatementFlags(filter string) []string {
	return []string{"-Xclang", "-fprofile-instrument=clang", "-Xclang", "-fprofile-list=" + filter, "-U__LLVM_INSTR_PROFILE_GENERATE"}
}

// removeCounterBlocks undoes what StatementFlags add to the control flow.
func removeCounterBlocks(f *ir.Func) {
	for _, b := range f.Blocks {
		switch kind := kindOf(b); {
		case !onlyJumps(b):
		case strings.HasSuffix(kind, ".rhscnt") && len(b.Preds) == 1:
			removeOperandBlock(b)
		case kind == "do.body" && kindOf(b.Succ(0)) == pastCounter:
			b.Succ(0).Name = b.Name
			bypass(b)
		}
	}
	// Going backwards moves each edge to a run of labels only once.
	for _, b := range slices.Backward(f.Blocks) {
		kind := kindOf(b)
		if (kind == "sw.bb" || kind == "sw.default" || kind == pastCounter) && onlyJumps(b) && kindOf(b.Succ(0)) == pastCounter {
			bypass(b)
		}
	}
	f.RemoveUnreachable()
}

// pastCounter is the kind of block by which the code above a label or a do loop avoids its counter.
const pastCounter = "skipcount"

// kindOf returns clang's name for a block, without the number that makes it unique.
func kindOf(b *ir.Block) string { return strings.TrimRight(b.Name, "0123456789") }

func onlyJumps(b *ir.Block) bool { return b.First().Op == ir.OpJump && b.Succ(0) != b }

// removeOperandBlock removes the block for the last operand of && or ||, and the branch if it has no other purpose.
func removeOperandBlock(b *ir.Block) {
	from, other := b.Pred(0), 1-int(b.Preds[0].Index)
	if from.Last().Op == ir.OpBranch && from.Succ(other) == b.Succ(0) {
		from.JumpToSucc(other)
	} else {
		bypass(b)
	}
}

// bypass leads the edges of a block that only jumps to where it jumps.
func bypass(b *ir.Block) {
	for to := b.Succ(0); len(b.Preds) > 0; {
		edge := b.Preds[len(b.Preds)-1]
		edge.Block.Redirect(int(edge.Index), to)
		for phi := range to.Phis() {
			phi.AddArg(phi.Arg(int(b.Succs[0].Index)))
		}
	}
}

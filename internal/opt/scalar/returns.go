package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Returns gives each edge into a short block that returns its own copy of that
// block, which needs no phis and no jump, and may show a call to be a tail call.
//
// It assumes nothing, and guarantees that no path gets longer. See Mueller and
// Whalley, "Avoiding Unconditional Jumps by Code Replication" (1992).
func Returns(ctx *pass.Context, f *ir.Func) (changed bool) {
	cloner, budget := pass.Scratch[ir.Cloner](ctx), 64+f.NumValues()/2
	work := slices.Clone(analysis.ReversePostorder(f))
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if len(b.Preds) < 2 || b.Last().Op != ir.OpReturn {
			continue
		}
		size, ok := copyCost(b)
		if !ok || size*len(b.Preds) > budget {
			continue
		}
		budget, changed = budget-size*len(b.Preds), true
		for last := len(b.Preds) - 1; last >= 0; last-- {
			cloner.Start(f, f)
			for phi := range b.Phis() {
				cloner.Map(phi, phi.Arg(last))
			}
			cloner.CloneBlocks([]*ir.Block{b})
			pred := b.Pred(last)
			pred.Redirect(b.Preds[last].Index, cloner.Block(b))
			if cloner.Block(b).Name = b.Name; pred.Last().Op == ir.OpJump {
				pred.MergeSucc()
			}
		}
	}
	f.RemoveUnreachable()
	return changed
}

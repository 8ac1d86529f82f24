package scalar

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// PRE removes a computation after a join when all paths into the join but at
// most one have already made it, and adds it to that one.
//
// It assumes that GVN has run, and leaves loop headers to the loop passes. It
// guarantees that no path gets longer or gains a trap. It is a local form of
// VanDrunen and Hosking, "Value-Based Partial Redundancy Elimination" (2004).
func PRE(ctx *pass.Context, f *ir.Func) (changed bool) {
	const mostPreds = 8
	p := pass.Scratch[partialRemover](ctx)
	p.ctx, p.dom = ctx, analysis.Dominators(f)
	order := analysis.ReversePostorder(f)
	p.headers.find(order)
	for _, b := range order {
		if len(b.Preds) < 2 || len(b.Preds) > mostPreds || p.headers.has(b) {
			continue
		}
		surelyRuns := true
		for v := range b.Values() {
			if p.isCandidate(v) && (surelyRuns || v.CanSpeculate()) && p.remove(v) {
				changed = true
			} else if v.HasEffects() {
				surelyRuns = false
			}
		}
	}
	return changed
}

type partialRemover struct {
	ctx     *pass.Context
	dom     *analysis.DomTree
	headers headerSet
	inputs  []*ir.Value
	args    []*ir.Value
}

// isCandidate leaves out what is cheaper to compute again than to keep in a
// register: conditions, addresses and free conversions.
func (p *partialRemover) isCandidate(v *ir.Value) bool {
	if !v.Op.IsPure() || isPinned(v) || v.Type.Elem() == ir.I1 || v.Type.IsPtr() || v.NumUses() == 0 {
		return false
	}
	for _, arg := range v.Args() {
		if arg.Block == v.Block && arg.Op != ir.OpPhi {
			return false
		}
	}
	return cost(p.ctx, v) > 0
}

func (p *partialRemover) remove(v *ir.Value) bool {
	join, missing, reused := v.Block, -1, false
	p.inputs = p.inputs[:0]
	for i := range join.Preds {
		p.translateArgs(v, i)
		input := simplify.Fold(v, p.args...)
		if input == nil {
			input = p.findAvailable(v, join.Pred(i))
			reused = reused || input != nil
		}
		if input == nil {
			if missing >= 0 {
				return false
			}
			missing = i
		}
		p.inputs = append(p.inputs, input)
	}
	if !reused {
		return false
	}
	if missing >= 0 {
		p.inputs[missing] = p.insert(v, missing)
	}
	phi := join.NewPhi(v.Type)
	phi.Pos = v.Pos
	for _, input := range p.inputs {
		if input.Block != nil {
			weaken(input, v)
		}
		phi.AddArg(input)
	}
	v.ReplaceWith(phi)
	return true
}

func (p *partialRemover) translateArgs(v *ir.Value, pred int) {
	p.args = p.args[:0]
	for _, arg := range v.Args() {
		p.args = append(p.args, translate(arg, v.Block, pred))
	}
}

// findAvailable looks, among the users of an argument, for v's operation on p.args by the end of pred.
func (p *partialRemover) findAvailable(v *ir.Value, pred *ir.Block) *ir.Value {
	const mostUses = 32
	rarest := slices.MinFunc(p.args, func(a, b *ir.Value) int { return a.NumUses() - b.NumUses() })
	if rarest.NumUses() > mostUses {
		return nil
	}
	for use := range rarest.Uses() {
		w := use.User()
		if w.Op == v.Op && w.SameOperation(v) && p.hasArgs(w) && (w.Block == pred || p.dominates(w.Block, pred)) {
			return w
		}
	}
	return nil
}

func (p *partialRemover) hasArgs(w *ir.Value) bool {
	for i, arg := range w.Args() {
		if arg != p.args[i] {
			return w.Op.IsCommutative() && w.Arg(0) == p.args[1] && w.Arg(1) == p.args[0]
		}
	}
	return true
}

// dominates also answers for the blocks that this pass has put on edges.
func (p *partialRemover) dominates(a, b *ir.Block) bool {
	if !p.dom.Contains(b) {
		b = b.Pred(0)
	}
	return p.dom.Contains(a) && p.dom.Dominates(a, b)
}

func (p *partialRemover) insert(v *ir.Value, pred int) *ir.Value {
	from := v.Block.Preds[pred]
	b := from.Block
	if len(b.Succs) > 1 {
		b = b.SplitEdge(from.Index)
	}
	return ir.Before(b.Last()).Repeat(v, func(arg *ir.Value) *ir.Value { return translate(arg, v.Block, pred) })
}

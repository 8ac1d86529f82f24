package loop

// Rotation turns "while (test) body" into "if (test) do body while (test)", by
// copying a small header into the preheader (loop inversion, in Muchnick's
// Advanced Compiler Design and Implementation, 18.5). It assumes nothing. Where
// it applies, the latch ends in an exit test, and the preheader runs only if
// the body does, which makes it safe to move loads there.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	maxHeaderCopy = 16
	// maxLatchFold is the size of a latch that may also run on the way out.
	maxLatchFold = 2
)

// Rotate is the pass that moves exit tests to the bottom of loops.
func Rotate(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil {
		return false
	}
	for _, loop := range t.Nest.Loops {
		latch := loop.Latch()
		if latch.Last().Op != ir.OpJump {
			continue
		}
		header := loop.Header
		foldable := t.canFoldLatch(loop, latch)
		switch {
		case exitIndex(loop, header) >= 0 && t.sizeOf(header) <= maxHeaderCopy && (!foldable || latch.First() != latch.Last()):
			t.rotate(loop)
		case foldable:
			foldLatch(latch)
		default:
			continue
		}
		changed = true
	}
	f.RemoveUnreachable()
	return changed
}

// exitIndex returns which successor of b's branch alone leaves the loop, or -1.
func exitIndex(loop *analysis.Loop, b *ir.Block) int {
	if b.Last().Op != ir.OpBranch || loop.Contains(b.Succ(0)) == loop.Contains(b.Succ(1)) {
		return -1
	}
	if loop.Contains(b.Succ(0)) {
		return 1
	}
	return 0
}

func (t *Tools) canFoldLatch(loop *analysis.Loop, latch *ir.Block) bool {
	if len(latch.Preds) != 1 || t.Nest.Of(latch.Pred(0)) != loop || exitIndex(loop, latch.Pred(0)) < 0 {
		return false
	}
	for v := range latch.Values() {
		if v != latch.Last() && (!v.CanSpeculate() || v.Type.IsFloat() || v.Op == ir.OpFCmp) {
			return false
		}
	}
	return t.sizeOf(latch) <= maxLatchFold
}

// foldLatch moves a latch's few instructions above the exit test that leads to it.
func foldLatch(latch *ir.Block) {
	from, back := latch.Preds[0], latch.Succs[0]
	for v := range latch.Values() {
		if v != latch.Last() {
			v.MoveBefore(from.Block.Last())
		}
	}
	from.Block.Redirect(from.Index, back.Block)
	back.RepeatPhiArgs()
	latch.ClearTerminator()
}

// rotate keeps the dominators of every old block but the header, which joins the latch.
func (t *Tools) rotate(loop *analysis.Loop) {
	header, preheader, latch := loop.Header, loop.Preheader(), loop.Latch()
	out := exitIndex(loop, header)
	body, exit := header.Succ(1-out), header.Succ(out)
	if len(exit.Preds) > 1 {
		exit = header.SplitEdge(out)
	}
	body.RemoveSinglePhis()
	exit.RemoveSinglePhis()

	f, entry := header.Func, loop.EntryIndex()
	t.Cloner.Start(f, f)
	for phi := range header.Phis() {
		t.Cloner.Map(phi, phi.Arg(entry))
	}
	preheader.ClearTerminator()
	for v := header.Body(); v != nil; v = v.Next() {
		t.copyInto(preheader, v)
	}
	preheader.AddSucc(header.Succ(0))
	preheader.AddSucc(header.Succ(1))

	for v := range header.Values() {
		t.mergeCopies(v, body, exit)
	}
	body.Hints, header.Hints = header.Hints, 0
	latch.MergeSucc()
}

// copyInto appends a copy of v to b, as part of the cloner's copy.
func (t *Tools) copyInto(b *ir.Block, v *ir.Value) {
	t.Cloner.Map(v, ir.AtEnd(b).Repeat(v, t.Cloner.Value))
}

// mergeCopies makes the uses of a header's value see it or its copy, through
// phis in the header's two successors.
func (t *Tools) mergeCopies(v *ir.Value, body, exit *ir.Block) {
	var store [8]*ir.Use
	uses := store[:0]
	for use := range v.Uses() {
		if use.Block() != v.Block {
			uses = append(uses, use)
		}
	}
	var phis [2]*ir.Value
	blocks := [2]*ir.Block{body, exit}
	phiIn := func(i int) *ir.Value {
		if phis[i] == nil {
			phis[i] = blocks[i].NewPhi(v.Type)
			if name := body.Func.ValueName(v); name != "" && t.Target.IsInterpreted() {
				body.Func.SetValueName(phis[i], name)
			}
			phis[i].AddArg(v)
			phis[i].AddArg(t.Cloner.Value(v))
		}
		return phis[i]
	}
	dominates := func(a, b *ir.Block) bool {
		return a == b || t.Dom.Contains(a) && t.Dom.Contains(b) && t.Dom.Dominates(a, b)
	}
	updating := false
	for _, use := range uses {
		switch at := use.Block(); {
		case dominates(body, at):
			use.Set(phiIn(0))
		case dominates(exit, at):
			use.Set(phiIn(1))
		default:
			if !updating {
				t.Updater.Start(body.Func, v.Type)
				t.Updater.Define(body, phiIn(0))
				t.Updater.Define(exit, phiIn(1))
				updating = true
			}
			use.Set(t.Updater.AtEnd(at))
		}
	}
}

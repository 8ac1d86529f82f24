package loop

// A tally is a cell of a thread's own variable to which a nest only adds, as
// coverage counters are. Each carries a dependence through all of the nest's
// loops, which could then not be rearranged. So the tallies that depend only on
// the loops' counters are distributed into a copy of the nest, which runs
// first. Little else is left in it, and its inner loops soon become closed forms.
//
// It must precede licm, which would keep the tallies in registers.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const maxTalliedHeight, maxTalliedSize = 4, 1000

// dependence says what it takes to compute a value of the nest. The copy keeps all but the last kind.
type dependence uint8

const (
	onNothing dependence = iota
	onCounters
	onSums
	onData
)

type tallier struct {
	*Tools
	root       *analysis.Loop
	dependence map[*ir.Value]dependence
	// joins holds, for a block that branches on data, where its arms meet. skipped holds the blocks between.
	joins   map[*ir.Block]*ir.Block
	skipped map[*ir.Block]bool
	// cells holds the accesses to each tally, and writers all else that writes.
	cells   map[tally][]*ir.Value
	writers []*ir.Value
}

type tally struct {
	variable *ir.Symbol
	offset   int64
}

// Tallies is the pass that takes coverage counters out of loop nests.
func Tallies(ctx *pass.Context, f *ir.Func) bool {
	if len(f.Blocks) == 1 || !slices.ContainsFunc(analysis.Loops(f).Loops, hasTallies) {
		return false
	}
	tools, changed := Prepare(ctx, f)
	var done *analysis.Loop
	for _, root := range tools.Nest.Loops {
		if tools.Nest.Irreducible || done != nil && done.Contains(root.Header) || !hasTallies(root) {
			continue
		}
		t := &tallier{
			Tools: tools, root: root, dependence: map[*ir.Value]dependence{},
			joins: map[*ir.Block]*ir.Block{}, skipped: map[*ir.Block]bool{}, cells: map[tally][]*ir.Value{},
		}
		if t.findAccesses() && t.classify() && t.distribute() {
			done = root
		}
	}
	if done != nil {
		f.RemoveUnreachable()
	}
	return changed || done != nil
}

// isThreadsOwn reports whether a pointer leads into a variable that no other thread can find.
func isThreadsOwn(pointer *ir.Value) bool {
	object := analysis.UnderlyingObject(pointer)
	return object.Op == ir.OpThreadAddr && object.Symbol().Data != nil && object.Symbol().Data.Unescaped
}

func hasTallies(root *analysis.Loop) bool {
	if root.Height == 0 || root.Height > maxTalliedHeight {
		return false
	}
	for v := range Values(root) {
		if v.Op == ir.OpStore && isThreadsOwn(v.Arg(0)) {
			return true
		}
	}
	return false
}

// findAccesses reports whether the nest is small, runs to its end, and touches tallies only where it is plain to see.
func (t *tallier) findAccesses() bool {
	var others []*ir.Value
	size := 0
	for v := range Values(t.root) {
		if size++; size > maxTalliedSize || v.MayNotContinue() || !v.IsSimple() || v.Op == ir.OpInvoke {
			return false
		}
		if cell, isTally := tallyOf(v); isTally {
			t.cells[cell] = append(t.cells[cell], v)
		} else if v.MayRead() || v.MayWrite() {
			others = append(others, v)
		}
	}
	for _, accesses := range t.cells {
		place := analysis.LocationOf(accesses[0])
		if slices.ContainsFunc(others, func(v *ir.Value) bool { return t.Aliases.MayEverRead(v, place) || t.Aliases.MayEverModify(v, place) }) {
			return false
		}
	}
	t.writers = slices.DeleteFunc(others, func(v *ir.Value) bool { return !v.MayWrite() })
	return true
}

func tallyOf(v *ir.Value) (tally, bool) {
	const size = 8
	if v.Op != ir.OpLoad && v.Op != ir.OpStore || analysis.LocationOf(v).Size != size {
		return tally{}, false
	}
	base, offset := analysis.SplitOffset(v.Arg(0))
	if base.Op != ir.OpThreadAddr || !isThreadsOwn(base) || offset%size != 0 {
		return tally{}, false
	}
	return tally{base.Symbol(), offset}, true
}

// classify finds every value's dependence, and reports whether the copy can do without the branches on data.
func (t *tallier) classify() bool {
	for changed := true; changed; {
		changed = false
		for v := range Values(t.root) {
			found := t.dependenceOf(v)
			if found <= t.dependence[v] {
				continue
			}
			t.dependence[v], changed = found, true
			if found == onData && len(v.Block.Succs) > 1 && v.Op.IsTerminator() && !t.skipped[v.Block] && !t.skipArms(v.Block) {
				return false
			}
		}
	}
	return true
}

func (t *tallier) dependenceOf(v *ir.Value) (most dependence) {
	for _, arg := range v.Args() {
		most = max(most, t.dependence[arg])
	}
	_, isTally := tallyOf(v)
	switch b := v.Block; {
	case t.skipped[b]:
		return onData
	case isTally:
		return max(most, onSums)
	case v.Op == ir.OpPhi && t.joins[t.Dom.Parent(b)] == b:
		return onData
	case v.Op == ir.OpPhi && t.Nest.IsHeader(b) && !stepsEvenly(t.Nest.Of(b), v):
		return max(most, onSums)
	case v.Op == ir.OpPhi:
		return max(most, onCounters)
	case v.Op == ir.OpAdd:
		return most
	case v.Op == ir.OpLoad && most == onNothing && !t.mayChange(v):
		return onNothing
	case most < onSums && (v.Op.IsPure() || v.Op.IsTerminator()):
		return most
	}
	return onData
}

func stepsEvenly(loop *analysis.Loop, phi *ir.Value) bool {
	next := analysis.CounterOf(loop, phi).Next
	return (next.Op == ir.OpAdd || next.Op == ir.OpSub || next.Op == ir.OpPtrAdd) && next.Arg(0) == phi && loop.IsInvariant(next.Arg(1))
}

func (t *tallier) mayChange(load *ir.Value) bool {
	return slices.ContainsFunc(t.writers, func(w *ir.Value) bool { return t.Aliases.MayEverModify(w, analysis.LocationOf(load)) })
}

// skipArms reports whether the ways out of a block meet again in the same iteration, and none is entered from elsewhere.
func (t *tallier) skipArms(fork *ir.Block) bool {
	loop := t.Nest.Of(fork)
	var join *ir.Block
	for _, b := range loop.Blocks {
		if len(b.Preds) > 1 && t.Dom.Parent(b) == fork && t.Nest.Of(b) == loop {
			join = b
		}
	}
	seen := map[*ir.Block]bool{join: true}
	for work := []*ir.Block{fork}; len(work) > 0; work = work[1:] {
		for _, e := range work[0].Succs {
			if b := e.Block; b == loop.Header || !loop.Contains(b) || !t.Dom.Dominates(fork, b) {
				return false
			} else if !seen[b] {
				seen[b], t.skipped[b], work = true, true, append(work, b)
			}
		}
	}
	t.joins[fork] = join
	return join != nil
}

// canLeave reports whether the copy can do all of a tally's accesses, and nothing else needs what they load or store.
func (t *tallier) canLeave(accesses []*ir.Value) bool {
	own := slices.Clone(accesses)
	for i := 0; i < len(own); i++ {
		for _, arg := range own[i].Args() {
			if t.dependence[arg] >= onSums && !slices.Contains(own, arg) {
				own = append(own, arg)
			}
		}
	}
	for _, v := range own {
		for use := range v.Uses() {
			if !slices.Contains(own, use.User()) {
				return false
			}
		}
		if cell, isTally := tallyOf(v); t.dependence[v] == onData || isTally && t.cells[cell][0] != accesses[0] {
			return false
		}
	}
	return true
}

// distribute reports whether any tally could leave.
func (t *tallier) distribute() bool {
	leaving := map[*ir.Value]bool{}
	for _, accesses := range t.cells {
		if t.canLeave(accesses) {
			for _, v := range accesses {
				leaving[v] = true
			}
		}
	}
	if len(leaving) == 0 {
		return false
	}
	f := t.root.Header.Func
	t.copyAhead()
	for v := range Values(t.root) {
		switch copied := t.Cloner.Value(v); {
		case v.Op == ir.OpStore && leaving[v]:
			v.Remove()
		case !v.Op.IsTerminator() && (t.dependence[v] == onData || v.Op == ir.OpStore):
			if copied.NumUses() > 0 {
				copied.ReplaceUses(f.Undef(copied.Type))
			}
			copied.Remove()
		}
	}
	for _, b := range t.root.Blocks {
		if join, copied := t.joins[b], t.Cloner.Block(b); join != nil && !t.skipped[b] {
			copied.ClearTerminator()
			ir.AtEnd(copied).Jump(t.Cloner.Block(join))
		}
	}
	return true
}

// copyAhead puts a copy of the nest before it.
func (t *tallier) copyAhead() {
	header, before, entry := t.root.Header, t.root.Preheader(), t.root.EntryIndex()
	t.Cloner.Start(header.Func, header.Func)
	t.Cloner.CloneBlocks(t.root.Blocks)
	between := before.SplitEdge(0)
	before.Redirect(0, t.Cloner.Block(header))
	for phi := range header.Phis() {
		t.Cloner.Value(phi).AddArg(phi.Arg(entry))
	}
	for _, exit := range t.root.Exits() {
		t.Cloner.Block(exit.Block).Redirect(exit.Index, between)
	}
}

package latency

import (
	"cmp"
	"iter"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/scalar"
)

// Predicate removes a branch that follows no pattern from an inner loop, even
// though its arms load and store: the step of a merge, a partition or a filter.
// Accesses that both arms make become one, at a chosen address. One that only
// one arm makes goes to a spare slot in the frame when the other arm is meant.
//
// It assumes that IfConvert has taken the cheap cases. It guarantees that the
// program's own memory sees exactly the accesses that it did. See Edelkamp and
// Weiss, "BlockQuicksort" (2016), for the gain.
func Predicate(ctx *pass.Context, f *ir.Func) bool {
	changed := eachLoop(ctx, f, 0, isFork, (*tuner).predicate)
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

const (
	maxArmSize = 16
	// spareBytes is the size of the slot, and so of the largest access.
	spareBytes = 32
	// maxLoneAccesses bounds those that have no partner in the other arm.
	maxLoneAccesses = 3
)

// fork is a branch whose two ways meet at once. One of its arms may be nil.
type fork struct {
	branch *ir.Value
	arms   [2]*ir.Block
	// ends are the two edges into the join.
	ends [2]ir.Edge
}

func isFork(v *ir.Value) (ok bool) {
	if v.Op == ir.OpBranch {
		_, ok = forkAt(v.Block)
	}
	return ok
}

func forkAt(b *ir.Block) (k fork, ok bool) {
	if k.branch = b.Last(); k.branch.Op != ir.OpBranch || k.branch.Aux != 0 {
		return k, false
	}
	for i := range k.arms {
		if k.arms[i], k.ends[i] = scalar.ArmOf(b, i); k.arms[i] != nil && !isPredicable(k.arms[i]) {
			return k, false
		}
	}
	return k, k.ends[0].Block == k.ends[1].Block
}

func isPredicable(arm *ir.Block) bool {
	for v, size := arm.First(), 0; v != arm.Last(); v, size = v.Next(), size+1 {
		if size == maxArmSize || v.Type.IsVector() || v.Type.Bits() > 64 || !v.CanSpeculate() && !isSmallAccess(v) {
			return false
		}
	}
	return true
}

func isSmallAccess(v *ir.Value) bool {
	if v.Op != ir.OpLoad && v.Op != ir.OpStore && v.Op != ir.OpMemcpy || !v.IsSimple() {
		return false
	}
	size := analysis.LocationOf(v).Size
	return size <= spareBytes && v.Align() <= spareBytes && (v.Op != ir.OpStore || size <= 8)
}

// accessPair holds an access of each arm, or of one.
type accessPair [2]*ir.Value

// pairs matches the arms' accesses in order, and counts those left alone.
func (k *fork) pairs() (pairs []accessPair, lone int) {
	var accesses [2][]*ir.Value
	for i, arm := range k.arms {
		for v := range armValues(arm) {
			if !v.Op.IsPure() {
				accesses[i] = append(accesses[i], v)
			}
		}
	}
	for x, y := accesses[0], accesses[1]; len(x)+len(y) > 0; {
		switch {
		case len(x) > 0 && len(y) > 0 && x[0].SameOperation(y[0]) && sameShape(x[0], y[0]):
			pairs, x, y = append(pairs, accessPair{x[0], y[0]}), x[1:], y[1:]
		case len(x) > len(y):
			pairs, x, lone = append(pairs, accessPair{x[0], nil}), x[1:], lone+1
		default:
			pairs, y, lone = append(pairs, accessPair{nil, y[0]}), y[1:], lone+1
		}
	}
	return pairs, lone
}

func sameShape(x, y *ir.Value) bool {
	return x.Op == ir.OpLoad || x.Arg(1).Type == y.Arg(1).Type && analysis.LocationOf(x).Size == analysis.LocationOf(y).Size
}

// armValues yields all but the jump of an arm, which may be nil.
func armValues(arm *ir.Block) iter.Seq[*ir.Value] {
	return func(yield func(*ir.Value) bool) {
		if arm == nil {
			return
		}
		for v := range arm.Values() {
			if v == arm.Last() || !yield(v) {
				return
			}
		}
	}
}

func (t *tuner) predicate() bool {
	var chosen []*ir.Block
	for _, b := range t.loop.Blocks {
		k, ok := forkAt(b)
		if !ok || !t.loop.Contains(k.ends[0].Block) || k.ends[0].Block == t.loop.Header {
			continue
		}
		counter, missRate := t.steppedCounter(&k), t.missRate(k.branch.Arg(0))
		if counter == nil {
			missRate = min(missRate, biasedRate)
		}
		// One arm alone is a rare update, such as of a shortest path, unless it appends to a list.
		_, lone := k.pairs()
		isLopsided := lone > 0 || k.arms[0] == nil || k.arms[1] == nil
		if missRate < biasedRate || lone > maxLoneAccesses || isLopsided && (counter == nil || !k.storesBy(counter) || t.readsIndirectly()) {
			continue
		}
		branched, selected := t.compareFork(&k, missRate)
		t.remark("predicate", k.branch.Pos, selected < branched, "a conditional move", selected, "a branch", branched)
		if selected < branched {
			chosen = append(chosen, b)
		}
	}
	for _, b := range chosen {
		// Forks may share a join, whose edges each flattening renumbers.
		k, _ := forkAt(b)
		k.flatten()
	}
	return len(chosen) > 0
}

// steppedCounter returns a value that the loop carries, and that just one way through a fork steps, or nil.
func (t *tuner) steppedCounter(k *fork) *ir.Value {
	for phi := range k.ends[0].Block.Phis() {
		x, y := phi.Arg(k.ends[0].Index), phi.Arg(k.ends[1].Index)
		if t.isCarried(x) {
			x, y = y, x
		}
		if t.isCarried(y) && (x.Op == ir.OpAdd || x.Op == ir.OpPtrAdd) && x.Arg(0) == y && x.Arg(1).Op == ir.OpConst {
			return y
		}
	}
	return nil
}

// readsIndirectly reports whether the loop loads from an address that it has loaded, as a search of a graph
// does. Such a load often misses the cache, and a store whose address waits for it holds up all later loads.
func (t *tuner) readsIndirectly() bool {
	for v := range loop.Values(t.loop) {
		if v.Op == ir.OpLoad && t.fromMemory.Get(v.Arg(0).ID) && !t.isSmall(v.Arg(0)) {
			return true
		}
	}
	return false
}

// storesBy reports whether an arm writes to a place that a counter gives.
func (k *fork) storesBy(counter *ir.Value) bool {
	for _, arm := range k.arms {
		for v := range armValues(arm) {
			if v.MayWrite() && derivesFrom(v.Arg(0), counter, maxArmSize/3) {
				return true
			}
		}
	}
	return false
}

func derivesFrom(v, origin *ir.Value, depth int) bool {
	for i := 0; i < v.NumArgs() && depth > 0 && v.Op.IsPure(); i++ {
		if derivesFrom(v.Arg(i), origin, depth-1) {
			return true
		}
	}
	return v == origin
}

// compareFork predicts an iteration with the branch and without.
func (t *tuner) compareFork(k *fork, missRate float32) (branched, selected float32) {
	cond, join := k.branch.Arg(0), k.ends[0].Block
	inArm := func(v *ir.Value) bool { return v.Block == k.arms[0] || v.Block == k.arms[1] }
	predicted := t.predict(func(v *ir.Value) {
		if inArm(v) {
			t.estimator.Add(v, 0.5)
		} else {
			t.addAsItIs(v)
		}
	})
	flat := t.predict(func(v *ir.Value) {
		switch {
		case v.Op == ir.OpPhi && v.Block == join, inArm(v) && v.Op == ir.OpLoad:
			t.estimator.AddChoice(v, cond)
		case inArm(v) && v.MayWrite():
			choice := t.model.Timing(ir.OpSelect, ir.Ptr, ir.Ptr)
			t.estimator.Work.Add(&choice.Work, 1)
			t.addAsItIs(v)
		case v != k.branch:
			t.addAsItIs(v)
		}
	})
	wait := max(flat.Carried-predicted.Carried, 0)
	return t.branchCycles(predicted.Cycles(), wait, missRate), flat.Cycles()
}

func (k *fork) flatten() {
	b, cond := ir.Before(k.branch), k.branch.Arg(0)
	choose := func(x, y *ir.Value) *ir.Value {
		if x == y {
			return x
		}
		return b.Select(cond, x, y)
	}
	pairs, lone := k.pairs()
	var spare *ir.Value
	if lone > 0 {
		spare = b.Alloca(spareBytes, largestAlign(pairs))
	}
	for _, pair := range pairs {
		for i, v := range pair {
			if v != nil {
				k.hoist(k.arms[i], v)
			}
		}
		pair.merge(choose, spare).MoveBefore(k.branch)
	}
	for _, arm := range k.arms {
		if arm != nil {
			k.hoist(arm, arm.Last())
		}
	}
	for phi := range k.ends[0].Block.Phis() {
		phi.SetArg(k.ends[0].Index, choose(phi.Arg(k.ends[0].Index), phi.Arg(k.ends[1].Index)))
	}
	k.branch.Block.JumpToSucc(0)
	if k.arms[1] != nil {
		k.arms[1].ClearTerminator()
	}
}

func largestAlign(pairs []accessPair) (align int64) {
	for _, pair := range pairs {
		align = max(align, cmp.Or(pair[0], pair[1]).Align())
	}
	return align
}

// hoist moves the start of an arm, up to an instruction, above the branch.
func (k *fork) hoist(arm *ir.Block, end *ir.Value) {
	for arm.First() != end {
		arm.First().MoveBefore(k.branch)
	}
}

// merge returns one access that does what the chosen arm's did.
func (p accessPair) merge(choose func(x, y *ir.Value) *ir.Value, spare *ir.Value) *ir.Value {
	kept := cmp.Or(p[0], p[1])
	for i, arg := range kept.Args() {
		isAddress := i == 0 || i == 1 && kept.Op == ir.OpMemcpy
		args := [2]*ir.Value{arg, arg}
		for side, v := range p {
			if v != nil {
				args[side] = v.Arg(i)
			} else if isAddress {
				args[side] = spare
			}
		}
		kept.SetArg(i, choose(args[0], args[1]))
	}
	if p[0] == nil || p[1] == nil {
		kept.Tag = nil
		return kept
	}
	kept.Tag = analysis.CommonTag(kept.Tag, p[1].Tag)
	kept.SetAlign(min(kept.Align(), p[1].Align()))
	p[1].ReplaceWith(kept)
	return kept
}

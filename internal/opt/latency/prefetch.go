package latency

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// A select keeps the core from running ahead into the next iteration's cache
// miss, as it would along a branch. Prefetching for both outcomes gives that back
// (Khuong and Morin, "Array Layouts for Comparison-Based Searching", 2017).

// maxLookahead bounds the instructions that compute one address in advance.
const maxLookahead = 24

// lookahead computes at the top of an iteration what values will be in later
// ones, supposing that just one group's condition always holds, or none.
type lookahead struct {
	*tuner
	groups  []group
	holding int
	copies  map[future]*ir.Value
	at      ir.Builder
}

// future is a value, some iterations ahead.
type future struct {
	*ir.Value
	iterations int
}

// prefetch fetches early the first load whose address one or two groups decide, and reports whether it could.
func (t *tuner) prefetch(groups []group) bool {
	load := t.firstLoadAfter(groups[0])
	if len(groups) > 2 || t.isSmall(load.Arg(0)) || t.advancesEvenly(groups[0]) {
		return false
	}
	// Neighbours, such as two children in a heap, share their line with their cousins.
	iterations := 1
	if len(groups) == 2 || t.choosesNeighbours(groups[0]) {
		iterations = 2
	}
	var addresses []*ir.Value
	top := t.loop.Header.Body()
	for holding := range 2 {
		l := lookahead{t, groups, holding, map[future]*ir.Value{}, ir.Before(top).At(load.Pos)}
		addresses = append(addresses, l.value(future{load.Arg(0), iterations}))
	}
	pays := !slices.Contains(addresses, nil)
	for i := 0; pays && i < len(addresses); i++ {
		emitPrefetch(ir.Before(top).At(load.Pos), addresses[i])
	}
	for v := top.Prev(); v != nil && v.Op != ir.OpPhi; v = v.Prev() {
		if ssa.IsDead(v) {
			v.Remove()
		}
	}
	return pays
}

// isSmall reports whether a pointer leads into a variable that the nearest cache holds.
func (t *tuner) isSmall(pointer *ir.Value) bool {
	room := int64(t.model.Core().L1Bytes)
	switch object := analysis.UnderlyingObject(pointer); object.Op {
	case ir.OpAlloca:
		return object.Aux <= room
	case ir.OpAddr:
		return object.Symbol().Data != nil && object.Symbol().Data.Defined && object.Symbol().Data.Size <= room
	}
	return false
}

func (t *tuner) choosesNeighbours(g group) bool {
	in := t.Focus(t.loop)
	return !slices.ContainsFunc(g, func(choice *ir.Value) bool {
		then, otherwise := alternatives(choice)
		return analysis.HasAffineType(choice) && !in.Of(then).SameTerms(in.Of(otherwise))
	})
}

// advancesEvenly reports whether a group only decides if counters take a step,
// as in a merge. The hardware follows such a walk by itself.
func (t *tuner) advancesEvenly(g group) bool {
	for v := range t.dependents(g) {
		isScaled := v.Op == ir.OpShl || v.Op == ir.OpMul || v.Op == ir.OpLShr || v.Op == ir.OpAShr || v.Op == ir.OpSDiv
		if isScaled && t.isCarriedOn(v, maxLookahead/4) {
			return false
		}
	}
	return true
}

// isCarriedOn reports whether v goes into a value for the next iteration, and not by way of memory.
func (t *tuner) isCarriedOn(v *ir.Value, depth int) bool {
	for use := range v.Uses() {
		user := use.User()
		passesOn := user.Op == ir.OpPhi || user.Op.IsPure() && user.Type != ir.I1
		if t.isCarried(user) || depth > 0 && passesOn && t.loop.Contains(user.Block) && t.isCarriedOn(user, depth-1) {
			return true
		}
	}
	return false
}

// value returns nil if the future depends on memory, or takes too much work.
func (l *lookahead) value(v future) *ir.Value {
	switch choosing := slices.IndexFunc(l.groups, func(g group) bool { return slices.Contains(g, v.Value) }); {
	case l.loop.IsInvariant(v.Value), l.isCarried(v.Value) && v.iterations == 0:
		return v.Value
	case l.isCarried(v.Value):
		return l.value(future{l.next(v.Value), v.iterations - 1})
	case choosing >= 0:
		then, otherwise := alternatives(v.Value)
		if choosing != l.holding {
			then = otherwise
		}
		return l.value(future{then, v.iterations})
	case v.Op == ir.OpPhi:
		return l.throughJoin(v)
	case l.copies[v] != nil || !v.CanSpeculate() || len(l.copies) > maxLookahead:
		return l.copies[v]
	}
	for _, arg := range v.Args() {
		if l.value(future{arg, v.iterations}) == nil {
			return nil
		}
	}
	l.copies[v] = placeCopy(l.at, v.Value, func(arg *ir.Value) *ir.Value { return l.value(future{arg, v.iterations}) })
	return l.copies[v]
}

// placeCopy repeats an instruction on other arguments, for an iteration that
// may never come, and of which the program therefore promises nothing.
func placeCopy(b ir.Builder, v *ir.Value, other func(arg *ir.Value) *ir.Value) *ir.Value {
	copied := b.Repeat(v, other)
	copied.Flags &^= ir.PoisonFlags
	return copied
}

func emitPrefetch(b ir.Builder, address *ir.Value) {
	const nearestCache = 3
	b.EmitAux(ir.OpPrefetch, ir.Void, nearestCache, address)
}

// throughJoin supposes that the way to a phi is the one that passes a group.
func (l *lookahead) throughJoin(phi future) *ir.Value {
	for i, arg := range phi.Args() {
		passes := func(g group) bool {
			return l.Dom.Dominates(g[0].Block, phi.Block.Pred(i)) && !l.Dom.Dominates(g[0].Block, phi.Block)
		}
		if slices.ContainsFunc(l.groups, passes) {
			return l.value(future{arg, phi.iterations})
		}
	}
	return nil
}

package vectorize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxFactor is the most elements of one iteration that a wide access may span.
const maxFactor = 4

// pattern is how an access's lanes lie in memory.
type pattern uint8

const (
	scattered pattern = iota // anywhere: a gather or a scatter
	contiguous
	reversed
	uniform // all at one address
	strided // evenly apart, and reached one by one
	interleaved
)

// access is a load or a store.
type access struct {
	*ir.Value
	// address holds if affine does.
	address analysis.Recurrence
	affine  bool
	pattern pattern
	masked  bool
	// position is the index of the access in whose place it is made. The members
	// of an interleaved group share one, and field says which element each is.
	position, field int
	// region is an index into the plan's regions.
	region int
}

func accessType(v *ir.Value) ir.Type {
	if v.Op == ir.OpStore {
		return v.Arg(1).Type
	}
	return v.Type
}

func (a *access) size() int64 { return accessType(a.Value).Size() }

func (p *plan) mayBeLocal(a *access) bool {
	return !p.Aliases.AllObjects(a.Arg(0), func(object *ir.Value) bool { return object.Op != ir.OpAlloca && object.Op != ir.OpDynAlloca })
}

// isFinalStore reports whether an access is a store to one place, which the
// dependence tests will show that nothing else in the loop touches.
func (a *access) isFinalStore() bool { return a.Op == ir.OpStore && a.pattern == uniform }

// factor returns how many elements an interleaved access moves by.
func (a *access) factor() int { return int(a.address.Step.Const / a.size()) }

// inStepWith reports whether two accesses are always the same distance apart.
func (a *access) inStepWith(b *access) bool {
	return a.affine && b.affine && a.address.Step.Equal(b.address.Step) && a.address.Start.SameTerms(b.address.Start)
}

func (p *plan) classifyAccesses() refusal {
	p.assumed = nil
	if p.findAddresses(); slices.ContainsFunc(p.accesses, func(a access) bool { return !a.affine }) {
		// An unsigned index may wrap, but a check can show that it does not.
		p.assumed = p.Inductions.Assuming(p.findAddresses)
	}
	for i := range p.accesses {
		a := &p.accesses[i]
		a.position, a.masked = i, !p.always(a.Block) && (a.Op == ir.OpStore || !p.isReadable(a))
		switch step := a.address.Step; {
		case !a.affine:
		case step.IsConst() && step.Const == a.size():
			a.pattern = contiguous
		case step.IsConst() && step.Const == -a.size():
			a.pattern = reversed
		case a.masked:
		case step.IsZero():
			a.pattern = uniform
		default:
			a.pattern = strided
		}
	}
	return ""
}

func (p *plan) findAddresses() {
	for i := range p.accesses {
		a := &p.accesses[i]
		a.address, a.affine = p.Inductions.Recurrence(a.Arg(0), p.loop)
	}
}

// isReadable reports whether a load could run in every iteration without a fault.
func (p *plan) isReadable(a *access) bool {
	if !a.affine {
		return false
	}
	if slices.ContainsFunc(p.accesses, func(b access) bool {
		return p.always(b.Block) && a.inStepWith(&b) && a.address.Start.Const == b.address.Start.Const && a.size() <= b.size()
	}) {
		return true
	}
	const limit = 1 << 30
	start, step := a.address.Start, a.address.Step
	base := p.Inductions.Base(start)
	if base == nil || len(start.Terms) > 1 || !step.IsConst() || max(step.Const, -step.Const) > limit || step.Const != 0 && p.count.Max > limit {
		return false
	}
	last := start.Const + step.Const*int64(p.count.Max)
	return min(start.Const, last) >= 0 && analysis.Dereferenceable(p.f, base, max(start.Const, last)+a.size())
}

// prefersMirror reports whether most accesses run backward, and nothing else depends on the order of the lanes.
func (p *plan) prefersMirror() bool {
	var count [interleaved + 1]int
	for _, a := range p.accesses {
		count[a.pattern]++
	}
	return count[reversed] > count[contiguous] && count[scattered]+count[strided]+count[interleaved] == 0 &&
		!slices.ContainsFunc(p.needed, func(v *ir.Value) bool { return p.facts.Get(v.ID).role == recurring })
}

// formGroups joins strided accesses to neighbouring elements. Loads move up to
// the first of their group, and stores, which must leave no gap, down to the last.
func (p *plan) formGroups() {
	p.overreads = false
	for i := range p.accesses {
		a := &p.accesses[i]
		if a.pattern != strided || !a.address.Step.IsConst() || a.address.Step.Const%a.size() != 0 || a.factor() < 2 || a.factor() > maxFactor {
			continue
		}
		members, lowest := p.neighbours(i)
		highest := lowest
		for _, m := range members {
			highest = max(highest, p.accesses[m].address.Start.Const)
		}
		position := i
		if a.Op == ir.OpStore {
			if position = members[len(members)-1]; len(members) < a.factor() {
				continue
			}
		}
		p.overreads = p.overreads || highest+a.size() < lowest+a.address.Step.Const
		for _, m := range members {
			b := &p.accesses[m]
			b.pattern, b.position, b.field = interleaved, position, int((b.address.Start.Const-lowest)/a.size())
		}
	}
}

// neighbours returns access i and the later ones like it that lie, each at an
// element of its own, within one step, and their lowest offset.
func (p *plan) neighbours(i int) (members []int, lowest int64) {
	a := &p.accesses[i]
	members, lowest = []int{i}, a.address.Start.Const
	highest := lowest
	for j := i + 1; j < len(p.accesses); j++ {
		b := &p.accesses[j]
		offset := b.address.Start.Const
		if b.pattern != strided || b.Op != a.Op || accessType(b.Value) != accessType(a.Value) || !a.inStepWith(b) ||
			(offset-lowest)%a.size() != 0 || uint64(max(highest, offset)-min(lowest, offset)) >= uint64(a.address.Step.Const) ||
			slices.ContainsFunc(members, func(m int) bool { return p.accesses[m].address.Start.Const == offset }) {
			continue
		}
		members, lowest, highest = append(members, j), min(lowest, offset), max(highest, offset)
	}
	return members, lowest
}

// dissolveGroups undoes formGroups, and reports whether there were any.
func (p *plan) dissolveGroups() (found bool) {
	p.overreads = false
	for i := range p.accesses {
		if a := &p.accesses[i]; a.pattern == interleaved {
			a.pattern, a.position, found = strided, i, true
		}
	}
	return found
}

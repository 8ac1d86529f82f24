package vectorize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// A wide access may span maxFactor elements of one iteration, and maxSparseFactor if it wants fewer than half of them.
const maxFactor, maxSparseFactor = 8, 4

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
	// merged says that it is one of several stores to the same element, which are made as one.
	merged bool
	// position is the index of the access in whose place it is made. The members
	// of an interleaved group share one, and field says which of its fields each is.
	position, field, fields int
	// region is an index into the plan's regions.
	region int
}

func (a *access) size() int64 { return a.DataType().Size() }

func (p *plan) mayBeLocal(a *access) bool {
	return !p.Aliases.AllObjects(a.Arg(0), func(object *ir.Value) bool { return object.Op != ir.OpAlloca && object.Op != ir.OpDynAlloca })
}

// isFinalStore reports whether an access is a store to one place, which the
// dependence tests will show that nothing else in the loop touches.
func (a *access) isFinalStore() bool { return a.Op == ir.OpStore && a.pattern == uniform }

// isDense reports whether a group's fields in one iteration are followed by those of the next.
func (a *access) isDense() bool {
	return a.address.Step.IsConst() && a.address.Step.Const == int64(a.fields)*a.size()
}

// coincides reports whether two accesses always start at the same byte.
func (a *access) coincides(b *access) bool {
	return a.inStepWith(b) && a.address.Start.Const == b.address.Start.Const
}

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
	}
	if p.mergesStores && len(p.loop.Blocks) > 1 {
		p.mergeStores()
	}
	for i := range p.accesses {
		a := &p.accesses[i]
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

// mergeStores lets the last of the stores to an element do the work of all. That needs no mask if every path has one.
func (p *plan) mergeStores() {
	for i := len(p.accesses) - 1; i >= 0; i-- {
		last := &p.accesses[i]
		isSame := func(a *access) bool {
			return a.Op == ir.OpStore && a.coincides(last) && a.DataType() == last.DataType()
		}
		if last.merged || !isSame(last) || last.address.Step.IsZero() || !slices.ContainsFunc(p.accesses[:i], func(a access) bool { return isSame(&a) }) {
			continue
		}
		masked := !p.isOnEveryPath(isSame)
		for j := range i + 1 {
			if a := &p.accesses[j]; isSame(a) {
				a.merged, a.masked, a.position = true, masked, i
			}
		}
	}
}

// isOnEveryPath reports whether each iteration makes one of some accesses.
func (p *plan) isOnEveryPath(counts func(*access) bool) bool {
	p.passed.Clear()
	for i := range p.accesses {
		if a := &p.accesses[i]; counts(a) {
			p.passed.Set(a.Block.ID, true)
		}
	}
	for _, b := range p.loop.Blocks[1:] {
		if !slices.ContainsFunc(b.Preds, func(e ir.Edge) bool { return !p.passed.Get(e.Block.ID) }) {
			p.passed.Set(b.ID, true)
		}
	}
	return p.passed.Get(p.latch.ID)
}

// excludes reports whether no iteration runs both a block and a later one.
func (p *plan) excludes(earlier, later *ir.Block) bool {
	p.passed.Clear()
	p.passed.Set(earlier.ID, true)
	for _, b := range p.loop.Blocks[1:] {
		if slices.ContainsFunc(b.Preds, func(e ir.Edge) bool { return p.passed.Get(e.Block.ID) }) {
			p.passed.Set(b.ID, true)
		}
	}
	return !p.passed.Get(later.ID)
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
	if p.isOnEveryPath(func(b *access) bool { return a.coincides(b) && a.size() <= b.size() }) {
		return true
	}
	// What lies between two elements that are close together is in the same pages.
	const near = 4096
	flanks := func(side int64) bool {
		return slices.ContainsFunc(p.accesses, func(b access) bool {
			gap := (b.address.Start.Const - a.address.Start.Const) * side
			return p.always(b.Block) && a.inStepWith(&b) && a.size() <= b.size() && gap > 0 && gap < near/2
		})
	}
	if flanks(1) && flanks(-1) {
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
		if a.pattern == strided && !a.merged && !p.formDenseGroup(i) {
			p.formSparseGroup(i)
		}
	}
}

// formDenseGroup joins the accesses that lie within one step, for one access that covers all lanes.
func (p *plan) formDenseGroup(i int) bool {
	a := &p.accesses[i]
	step := a.address.Step
	factor := step.Const / a.size()
	if !step.IsConst() || step.Const%a.size() != 0 || factor < 2 || factor > maxFactor {
		return false
	}
	members, lowest, highest := p.neighbours(i, step.Const)
	if count := int64(len(members)); a.Op == ir.OpStore && count < factor || factor > maxSparseFactor && 2*count <= factor {
		return false
	}
	p.overreads = p.overreads || highest+a.size() < lowest+step.Const
	p.join(members, lowest, int(factor))
	return true
}

// formSparseGroup joins accesses that fill a block, or half of one, for one access in each lane.
func (p *plan) formSparseGroup(i int) {
	a := &p.accesses[i]
	for span := int64(blockBytes); span >= blockBytes/2 && span > a.size(); span /= 2 {
		if members, lowest, _ := p.neighbours(i, span); int64(len(members))*a.size() == span {
			p.join(members, lowest, len(members))
			return
		}
	}
}

func (p *plan) join(members []int, lowest int64, fields int) {
	position := members[0]
	if p.accesses[position].Op == ir.OpStore {
		position = members[len(members)-1]
	}
	for _, m := range members {
		a := &p.accesses[m]
		a.pattern, a.position, a.field, a.fields = interleaved, position, int((a.address.Start.Const-lowest)/a.size()), fields
	}
}

// neighbours returns access i and the later ones like it that lie, each at an
// element of its own, within some bytes, and their lowest and highest offsets.
func (p *plan) neighbours(i int, span int64) (members []int, lowest, highest int64) {
	a := &p.accesses[i]
	members, lowest, highest = []int{i}, a.address.Start.Const, a.address.Start.Const
	for j := i + 1; j < len(p.accesses); j++ {
		b := &p.accesses[j]
		offset := b.address.Start.Const
		if b.pattern != strided || b.merged || b.Op != a.Op || b.DataType() != a.DataType() || !a.inStepWith(b) ||
			(offset-lowest)%a.size() != 0 || uint64(max(highest, offset)-min(lowest, offset)) >= uint64(span) ||
			slices.ContainsFunc(members, func(m int) bool { return p.accesses[m].address.Start.Const == offset }) {
			continue
		}
		members, lowest, highest = append(members, j), min(lowest, offset), max(highest, offset)
	}
	return members, lowest, highest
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

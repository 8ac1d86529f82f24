package vectorize

import (
	"math/bits"
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// loopCost is for counting and branching back, and branchCost for a branch that may be mispredicted.
	loopCost   = 1
	branchCost = 3
	// checkCost is for one overlap check, and stageCost for getting into and out of a vector loop.
	checkCost = 3
	stageCost = 4
	// interleavedCost is the most that interleaving may make of an iteration.
	interleavedCost = 40
	maxInterleave   = 4
	// maxInterleavedLanes keeps the main loop within reach of ordinary trip counts.
	maxInterleavedLanes = 64
	// maxEpilogue keeps the scalar remainder short.
	maxEpilogue = 8
)

// shape says how many iterations run at once: lanes times interleave in the
// main loop, and epilogue, unless it is 0, in a second one.
type shape struct {
	lanes, interleave, epilogue int
}

// estimate is the price of one vector iteration.
type estimate struct {
	lanes, cost int
	// These count registers that hold invariants, and the most that others need at once.
	fixed, temporary int
}

func (p *plan) chooseShape() (shape, refusal) {
	most := p.maxLanes
	if p.count.Max < widestVector {
		trips := p.count.Max + 1
		if p.overreads {
			trips--
		}
		most = min(most, 1<<bits.Len64(trips)>>1)
	}
	if most < 2 {
		return shape{}, "it runs too few times"
	}
	narrowest, widest := p.laneBits()
	var best estimate
	limit := min(most, p.smoothLanes, p.Target.VectorBits()/narrowest)
	for lanes := min(limit, p.Target.VectorBits()/widest); lanes <= limit; lanes *= 2 {
		trial := p.try(lanes)
		if best.lanes == 0 || (trial.cost-loopCost)*best.lanes < (best.cost-loopCost)*lanes && p.fitsRegisters(trial, 1) {
			best = trial
		}
	}
	scalar, forced := p.scalarCost(), p.loop.Header.Hints&ir.HintVectorize != 0
	// The estimates are rough, so a vector loop must win clearly.
	if best.cost*10 > scalar*best.lanes*9 && !forced {
		return shape{}, refusal(strconv.Itoa(best.lanes)+" lanes would cost "+strconv.Itoa(best.cost)+" against "+
			strconv.Itoa(scalar*best.lanes)+" for scalar code") + p.costAdvice()
	}
	if gain := scalar*best.lanes - best.cost; p.count.Max < widestVector && !forced &&
		gain*(int(p.count.Max+1)/best.lanes) < checkCost*len(p.checks)+stageCost*len(p.reductions) {
		return shape{}, "it runs too few times to repay the work around a vector loop"
	}
	return p.shapeFor(best, most), ""
}

func (p *plan) costAdvice() refusal {
	for i := range p.accesses {
		if a := &p.accesses[i]; a.pattern == scattered || a.pattern == strided {
			return "; the " + p.name(a) + " does not go through consecutive elements, which swapping loops or changing the layout may cure"
		}
	}
	return "; #pragma omp simd overrides the estimate"
}

func (p *plan) shapeFor(e estimate, most int) shape {
	s := shape{lanes: e.lanes, interleave: 1}
	copies := min(maxInterleave, min(most, maxInterleavedLanes)/e.lanes, interleavedCost/e.cost)
	for p.loop.Header.Hints&ir.HintNoUnroll == 0 && 2*s.interleave <= copies && p.fitsRegisters(e, 2*s.interleave) {
		s.interleave *= 2
	}
	if s.lanes*s.interleave > maxEpilogue || s.interleave > 1 {
		s.epilogue = min(s.lanes, maxEpilogue)
	}
	if left := int((p.count.Max + 1) % uint64(s.lanes*s.interleave)); p.count.IsConst() && !p.overreads && left < s.epilogue &&
		p.storeToAlign(s) == nil {
		s.epilogue = 0
	}
	return s
}

// alignedTrips returns the trip count from which it pays to run a few scalar iterations to align the stores.
func alignedTrips(lanes int) int64 {
	const vectors = 48
	return vectors * int64(lanes)
}

// storeToAlign returns the store of a long, simple loop over words that should
// not straddle cache lines, or nil. Arrays from one allocator, and the rows of
// one grid, tend to be misaligned alike, so its loads gain too.
func (p *plan) storeToAlign(s shape) (store *access) {
	if len(p.loop.Blocks) > 1 || p.count.Max < uint64(alignedTrips(s.lanes)) {
		return nil
	}
	for i := range p.accesses {
		a := &p.accesses[i]
		if a.pattern != uniform && (a.pattern != contiguous || a.size() < 4 || int(a.size())*8*s.lanes != p.Target.VectorBits()) {
			return nil
		}
		if store == nil && a.Op == ir.OpStore && a.pattern == contiguous {
			store = a
		}
	}
	// A loop that computes much for each access does not wait for memory.
	if len(p.needed) > 3*len(p.accesses) {
		return nil
	}
	return store
}

func (p *plan) fitsRegisters(e estimate, copies int) bool {
	return e.fixed+e.temporary*copies <= p.Target.Registers(ir.F32.Vector(e.lanes))
}

// laneBits returns the sizes of the narrowest and the widest elements that the loop moves or carries.
func (p *plan) laneBits() (narrowest, widest int) {
	narrowest = 64
	note := func(t ir.Type) {
		if t != ir.I1 {
			narrowest, widest = min(narrowest, t.Bits()), max(widest, t.Bits())
		}
	}
	for _, a := range p.accesses {
		note(accessType(a.Value))
	}
	for _, v := range p.results {
		note(v.Type)
	}
	return narrowest, max(narrowest, widest)
}

func (p *plan) costOf(v *ir.Value) int {
	arg := v.Type
	switch {
	case v.Op == ir.OpStore || v.Op == ir.OpMaskedStore || v.Op == ir.OpScatter:
		arg = v.Arg(1).Type
	case v.Op == ir.OpCall:
		return p.Target.Cost(ir.OpSqrt, v.Type, v.Type) + 1
	case v.Op == ir.OpShl || v.Op == ir.OpLShr || v.Op == ir.OpAShr:
		if amount := v.Arg(1); amount.Op == ir.OpConst || amount.Op == ir.OpSplat {
			arg = arg.Elem()
		}
	case v.Op.Shape() == ir.ShapeConversion || v.Op.Shape() == ir.ShapeIntTest || v.Op == ir.OpICmp || v.Op == ir.OpFCmp ||
		v.Op == ir.OpShuffle || v.Op == ir.OpExtract:
		arg = v.Arg(0).Type
	case v.Op == ir.OpSDiv || v.Op == ir.OpUDiv || v.Op == ir.OpSRem || v.Op == ir.OpURem:
		if v.Arg(1).Op == ir.OpConst {
			return p.Target.Cost(ir.OpUMulHi, arg, arg) + 3*p.Target.Cost(ir.OpAdd, arg, arg)
		}
	}
	return p.Target.Cost(v.Op, v.Type, arg)
}

// scalarCost prices one iteration as it stands. Conditional code runs half of
// the time, and unrolling would save the counting as well as vectors do.
func (p *plan) scalarCost() int {
	twice := 0
	for _, v := range p.needed {
		cost := p.costOf(v)
		if v.Op == ir.OpPtrAdd || (v.Op == ir.OpZExt || v.Op == ir.OpSExt) && v.Arg(0).Op == ir.OpLoad || isScaling(v) {
			cost = 0
		}
		if p.always(v.Block) {
			cost *= 2
		}
		twice += cost
	}
	for _, b := range p.loop.Blocks {
		if b != p.latch && len(b.Succs) > 1 {
			twice += 2 * branchCost
		}
	}
	return (twice + 1) / 2
}

// isScaling reports whether v is a shift that an address would absorb.
func isScaling(v *ir.Value) bool {
	return v.Op == ir.OpShl && v.OnlyUser() != nil && v.OnlyUser().Op == ir.OpPtrAdd
}

// try builds an iteration in the preheader, prices it and takes it out again,
// so that the estimate is of the very code that would run.
func (p *plan) try(lanes int) estimate {
	b, end := &p.body, p.loop.Preheader().Last()
	marker := func() *ir.Value { return ir.Before(end).Unary(ir.OpFreeze, p.f.Undef(ir.I64)) }
	start, middle := marker(), marker()
	b.index, b.first = start, start
	b.expand = func(_ analysis.Affine, t ir.Type) *ir.Value { return p.f.Undef(t) }
	b.entering = func(phi *ir.Value) *ir.Value { return p.f.Undef(phi.Type) }
	b.newPhi = func(t ir.Type) *ir.Value { return ir.Before(middle).Emit(ir.OpPhi, t) }
	b.build(p, lanes, ir.Before(middle), ir.Before(end))

	e := estimate{lanes: lanes, cost: loopCost}
	for v := middle.Next(); v != end; v = v.Next() {
		// Scalar arithmetic only makes addresses.
		if v.Type.IsVector() || !v.Op.IsPure() || v.Op == ir.OpExtract {
			e.cost += p.costOf(v)
		}
	}
	p.countRegisters(&e, middle, end)
	for end.Prev() != start {
		end.Prev().Remove()
	}
	start.Remove()
	return e
}

// countRegisters measures the trial body that lies between two instructions.
func (p *plan) countRegisters(e *estimate, after, before *ir.Value) {
	registers := func(v *ir.Value) int {
		return (v.Type.Lanes()*v.Type.ElemBits() + p.Target.VectorBits() - 1) / p.Target.VectorBits()
	}
	p.live.Clear()
	live := 0
	use := func(v *ir.Value) {
		if !p.live.Has(v.ID) {
			p.live.Set(v.ID, true)
			if v.Block == nil || v.Op == ir.OpSplat {
				e.fixed += min(1, registers(v))
			} else {
				live += registers(v)
			}
		}
	}
	for _, c := range p.body.carried {
		use(c.next)
	}
	for v := before.Prev(); v != after; v = v.Prev() {
		e.temporary = max(e.temporary, live)
		if p.live.Has(v.ID) && v.Op != ir.OpSplat {
			live -= registers(v)
		}
		for _, arg := range v.Args() {
			use(arg)
		}
	}
	e.temporary = max(e.temporary, live)
}

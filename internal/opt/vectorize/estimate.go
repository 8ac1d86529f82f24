package vectorize

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/target"
)

const (
	// A turn of a loop takes turnCycles more than its work would, and at least minTurn, for its taken branch.
	turnCycles, minTurn = 0.5, 1.5
	// imperfection is the share of the lesser of two bounds that the core fails to hide behind the greater.
	imperfection = 0.15
	// These are the shares of its runs in which a branch on data is mispredicted,
	// and one on a carried value, which tends to settle.
	dataMisses, carriedMisses = 0.08, 0.03
	// A slow masked store is skipped if no lane is on, which is taken to be so in this share of its runs.
	skippedShare = 0.5
)

// estimate is the prediction for one vector iteration.
type estimate struct {
	cycles.Prediction
	lanes int
	style style
	// misses is the time that is lost to mispredicted branches.
	misses float32
	// These count registers that hold invariants, and the most that others need at once.
	fixed, temporary int
}

// timeOf returns the cycles for each of the original iterations, if a turn does some copies of the vector iteration.
func (p *plan) timeOf(e *estimate, copies int) float32 {
	n, work := float32(copies), e.Work
	// Invariants that do not fit are loaded where they are used, and other values are stored too.
	t := ir.F32.Vector(p.Target.VectorBits() / 32)
	if excess := e.fixed + e.temporary*copies - p.Target.Registers(t); excess > 0 {
		load, store := p.model.Timing(ir.OpLoad, t, t), p.model.Timing(ir.OpStore, ir.Void, t)
		spilled := float32(max(0, excess-e.fixed)) / n
		work.Add(&load.Work, float32(min(excess, e.fixed))+2*spilled)
		work.Add(&store.Work, 2*spilled)
	}
	carried := e.Carried
	if len(p.knots) > 0 {
		carried *= n
	}
	// The copies are interleaved, so their chains overlap even if the queues hold only a part of them.
	busy, waiting := max(n*work.Cycles()+turnCycles, minTurn), e.Stalled(copies)
	return (max(busy, carried, waiting) + min(busy, waiting)*imperfection + n*e.misses) / (n * float32(e.lanes))
}

// scalarTime predicts an iteration as it stands, once its addresses cost nothing and unrolling has saved most of the counting.
func (p *plan) scalarTime() (total, carried float32) {
	e := &p.estimator
	e.Start(p.model)
	var misses float32
	for v := range p.values {
		share := float32(0.5)
		if p.always(v.Block) {
			share = 1
		}
		switch {
		case v.Op == ir.OpPhi && v.Block == p.loop.Header:
			e.Carry(v, analysis.CounterOf(p.loop, v).Next)
		case v.Op == ir.OpCall:
			root := p.model.Timing(ir.OpSqrt, v.Type, v.Type)
			e.AddAs(v, &root, share)
		case v.Op.IsTerminator() && v.NumArgs() > 0 && v.Block != p.latch:
			e.Add(v, share)
			misses += share * p.missRate(v) * float32(p.model.Core().Mispredict)
		case v.Op.IsPure() && p.isAffine(v) && !p.facts.Get(v.ID).done, v.Op == ir.OpICmp && v.OnlyUser() == p.latch.Last():
		default:
			e.Add(v, share)
		}
	}
	prediction := e.Predict()
	p.scalarPath = prediction.Path
	return max(prediction.Cycles(), 1) + min(prediction.Work.Cycles(), prediction.Overlapped)*imperfection + misses, prediction.Carried
}

func (p *plan) missRate(branch *ir.Value) float32 {
	isRegular := func(v *ir.Value) bool { return p.loop.IsInvariant(v) || p.isAffine(v) }
	switch cond := branch.Arg(0); {
	case isRegular(cond) || cond.Op == ir.OpICmp && isRegular(cond.Arg(0)) && isRegular(cond.Arg(1)):
		return 0
	case branch.Aux != 0:
		return 0
	case p.sources.Get(cond.ID) != 0:
		return carriedMisses
	}
	return dataMisses * float32(len(branch.Block.Succs)-1)
}

// try builds an iteration in the preheader, times it and takes it out again,
// so that the estimate is of the very code that would run.
func (p *plan) try(lanes int, s style) estimate {
	b, end := &p.body, p.loop.Preheader().Last()
	marker := func() *ir.Value { return ir.Before(end).Unary(ir.OpFreeze, p.f.Undef(ir.I64)) }
	start, middle := marker(), marker()
	b.index, b.first = start, start
	b.expand = func(_ analysis.Affine, t ir.Type) *ir.Value { return p.f.Undef(t) }
	b.entering = func(phi *ir.Value) *ir.Value { return p.f.Undef(phi.Type) }
	b.newPhi = func(t ir.Type) *ir.Value { return ir.Before(middle).Emit(ir.OpPhi, t) }
	b.build(p, lanes, s, ir.Before(middle), ir.Before(end))

	p.estimator.Start(p.model)
	p.marked.Clear()
	for _, c := range b.carried {
		c.phi.AddArg(c.next)
		p.estimator.Carry(c.phi, c.next)
		p.marked.Set(c.phi.ID, true)
	}
	for v := end.Prev(); v != middle; v = v.Prev() {
		if v.NumUses() == 0 && !v.HasEffects() && v != b.straying {
			v.Remove()
		}
	}
	e := estimate{lanes: lanes, style: s}
	for v := middle.Next(); v != end; v = v.Next() {
		p.addToEstimate(&e, v)
	}
	e.Prediction = p.estimator.Predict()
	p.countRegisters(&e, start, middle, end)
	for end.Prev() != start {
		end.Prev().Remove()
	}
	start.Remove()
	return e
}

func (p *plan) addToEstimate(e *estimate, v *ir.Value) {
	// Scalar arithmetic on nothing but the counter only makes addresses.
	counts := v.Type.IsVector() || !v.Op.IsPure()
	for _, arg := range v.Args() {
		counts = counts || p.marked.Has(arg.ID)
	}
	switch {
	case !counts:
		return
	case p.isSlowStore(v):
		p.estimator.Add(v, 1-skippedShare)
		e.misses += 2 * dataMisses * float32(p.model.Core().Mispredict)
	default:
		p.estimator.Add(v, 1)
	}
	p.marked.Set(v.ID, true)
}

// isSlowStore reports whether a store under a mask takes so long that it pays to test the mask first.
func (p *plan) isSlowStore(v *ir.Value) bool {
	const testCycles = 4
	if v.Op != ir.OpMaskedStore && v.Op != ir.OpScatter || v.Arg(2).IsConstant() {
		return false
	}
	timing := p.model.TimingOf(v)
	return timing.Work.Cycles() > testCycles*float32(registersFor(p.Target, v.Arg(1).Type))
}

func registersFor(machine target.Target, t ir.Type) int {
	return (t.Lanes()*t.ElemBits() + machine.VectorBits() - 1) / machine.VectorBits()
}

// countRegisters measures the trial body that lies between after and before, and whose set-up follows start.
func (p *plan) countRegisters(e *estimate, start, after, before *ir.Value) {
	p.invariant.Clear()
	for v := start; v != after; v = v.Next() {
		p.invariant.Set(v.ID, v.Op != ir.OpPhi)
	}
	p.marked.Clear()
	live := 0
	use := func(v *ir.Value) {
		if !p.marked.Has(v.ID) && v.Op != ir.OpUndef {
			p.marked.Set(v.ID, true)
			if v.Block == nil || p.invariant.Get(v.ID) {
				e.fixed += min(1, registersFor(p.Target, v.Type))
			} else {
				live += registersFor(p.Target, v.Type)
			}
		}
	}
	for _, c := range p.body.carried {
		use(c.next)
	}
	for v := before.Prev(); v != after; v = v.Prev() {
		e.temporary = max(e.temporary, live)
		if p.marked.Has(v.ID) {
			live -= registersFor(p.Target, v.Type)
		}
		for _, arg := range v.Args() {
			use(arg)
		}
	}
	e.temporary = max(e.temporary, live)
}

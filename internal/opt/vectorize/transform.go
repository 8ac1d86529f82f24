package vectorize

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// cheapChecks is the most that even a loop too short for vectors is made to run.
const cheapChecks = 2

// transform puts the checks and the vector loops before the original, which
// stays for the last few iterations and for arrays that overlap.
func (p *plan) transform(s shape) {
	loop.Close(p.Dom, p.loop, &p.Updater)
	e := p.Inductions.Expander()
	prelude := loop.NewPrelude(p.loop, e, p.count, p.overreads)
	if len(p.assumed)+len(p.checks) > cheapChecks {
		prelude.BypassIfFewer(int64(cmp.Or(s.epilogue, s.lanes)))
	}
	if len(p.assumed) > 0 {
		prelude.BypassIf(p.wraps(e))
	}
	if len(p.checks) > 0 {
		prelude.BypassIf(p.conflict(e, s.lanes*s.interleave))
	}
	if a := p.storeToAlign(s); a != nil {
		shortfall := e.Expand(p.Inductions.Scale(p.Inductions.Address(a.address.Start), -1), ir.I64)
		elements := e.Binary(ir.OpLShr, shortfall, p.f.Const(ir.I64, int64(bits.TrailingZeros64(uint64(a.size())))))
		prelude.LeadIn(p.Tools, e.Binary(ir.OpAnd, elements, p.f.Const(ir.I64, int64(s.lanes-1))), alignedTrips(s.lanes))
	}
	p.body.expand = e.Expand
	p.addStage(prelude, s.lanes*s.interleave)
	if s.epilogue > 0 {
		p.addStage(prelude, s.epilogue)
	}
	prelude.Finish()
	// A remainder is not worth unrolling, but a loop that often fails its checks is.
	if !slices.ContainsFunc(p.checks, p.oftenFails) {
		p.loop.Header.Hints |= ir.HintNoVectorize
	}
}

// wraps returns whether some assumption fails.
func (p *plan) wraps(e analysis.Expander) *ir.Value {
	// A count of 32 bits cannot take a recurrence all the way round 64.
	all := e.Count(p.count, 0)
	for _, r := range p.assumed {
		all = e.Binary(ir.OpOr, all, e.Binary(ir.OpOr, e.Expand(r.Start, ir.I64), e.After(r, p.count, ir.I64)))
	}
	return e.Compare(ir.UGT, all, p.f.Const(ir.I64, math.MaxUint32))
}

func (p *plan) addStage(prelude *loop.Prelude, lanes int) {
	stage, ok := prelude.Begin(int64(lanes))
	if !ok {
		return
	}
	b, pos := &p.body, loop.Pos(p.loop)
	b.index, b.first, b.newPhi = stage.Index, prelude.Done, stage.Header.NewPhi
	b.entering = func(phi *ir.Value) *ir.Value { return prelude.Carried[slices.Index(prelude.Phis, phi)] }
	b.build(p, lanes, ir.Before(stage.Preheader.Last()).At(pos), ir.AtEnd(stage.Header).At(pos))
	after := prelude.Repeat(stage)
	for _, c := range b.carried {
		c.phi.AddArg(c.first)
		c.phi.AddArg(c.next)
	}
	if b.negative != nil {
		after = prelude.When(after.Reduce(ir.OpOr, b.negative), p.setErrno)
	}
	reduced := make([]*ir.Value, len(p.reductions))
	for i, r := range p.reductions {
		reduced[i] = r.finish(after, b.entering(r.Phi), b.Vector(r.Next))
	}
	last := func(v *ir.Value) *ir.Value {
		if p.loop.IsInvariant(v) {
			return v
		}
		if i := slices.IndexFunc(p.reductions, func(r reduction) bool { return r.Next == v }); i >= 0 {
			return reduced[i]
		}
		if r, ok := p.Inductions.Recurrence(v, p.loop); ok && v.Type != ir.I1 {
			r.Start = p.Inductions.Sub(r.Start, r.Step)
			return b.valueAt(after, r, stage.End, v.Type)
		}
		return after.Extract(b.Vector(v), b.laneOf(lanes-1))
	}
	for i := range p.accesses {
		if a := &p.accesses[i]; a.isFinalStore() {
			like(a, after.At(a.Pos).Emit(ir.OpStore, ir.Void, b.expand(a.address.Start, ir.Ptr), last(a.Arg(1))))
		}
	}
	carried := make([]*ir.Value, len(prelude.Phis))
	for i, phi := range prelude.Phis {
		carried[i] = last(analysis.CounterOf(p.loop, phi).Next)
	}
	prelude.End(stage, carried, last)
}

// setErrno calls sqrt with a negative number. Nothing in the loop could have seen errno change sooner.
func (p *plan) setErrno(b ir.Builder) {
	root := p.roots[0]
	call := *root.Call()
	call.Attrs |= ir.Cold
	b.At(root.Pos).Call(ir.OpCall, &call, root.Arg(0), b.Float(root.Type, -1))
}

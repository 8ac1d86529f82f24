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

// transform puts the checks and the vector loops before the original, which
// stays for the last few iterations and for arrays that overlap.
func (p *plan) transform(s shape) {
	loop.Close(p.Dom, p.loop, &p.Updater)
	e := p.Inductions.Expander()
	prelude := loop.NewPrelude(p.loop, e, p.count, p.overreads)
	if least := cmp.Or(s.epilogue, s.lanes); len(p.assumed)+len(p.checks) > 0 || s.leastTrips > least || p.storeToAlign(s) != nil {
		prelude.BypassIfFewer(int64(max(least, s.leastTrips)))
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
	p.addStage(prelude, s.lanes*s.interleave, s.style)
	if s.epilogue > 0 {
		p.addStage(prelude, s.epilogue, s.style)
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

func (p *plan) addStage(prelude *loop.Prelude, lanes int, s style) {
	stage, ok := prelude.Begin(int64(lanes))
	if !ok {
		return
	}
	b, pos := &p.body, loop.Pos(p.loop)
	b.index, b.first, b.newPhi = stage.Index, prelude.Done, stage.Header.NewPhi
	b.entering = func(phi *ir.Value) *ir.Value { return prelude.Carried[slices.Index(prelude.Phis, phi)] }
	b.build(p, lanes, s, ir.Before(stage.Preheader.Last()).At(pos), ir.AtEnd(stage.Header).At(pos))
	if b.straying != nil {
		p.leaveIfStraying(prelude, stage, func(at ir.Builder, phi *ir.Value) *ir.Value {
			r, _ := p.Inductions.Recurrence(phi, p.loop)
			return b.valueAt(at, r, stage.Index, phi.Type)
		})
	}
	after := prelude.Repeat(stage)
	for _, c := range b.carried {
		c.phi.AddArg(c.first)
		c.phi.AddArg(c.next)
	}
	if b.negative != nil {
		after = prelude.When(after.Reduce(ir.OpOr, b.negative), p.setErrno)
	}
	finished := b.finishCarried(after)
	last := func(v *ir.Value) *ir.Value {
		if p.loop.IsInvariant(v) {
			return v
		}
		if final := finished[v]; final != nil {
			return final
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
	for v := range stage.Header.Backward() {
		if p.isSlowStore(v) {
			skipIfIdle(v)
		}
	}
}

// finishCarried returns, by its next value, what each reduction, choice and knot holds after a stage.
func (b *body) finishCarried(at ir.Builder) map[*ir.Value]*ir.Value {
	p, finished := b.plan, map[*ir.Value]*ir.Value{}
	for i, r := range p.reductions {
		finished[r.Next] = b.finish(at, i)
	}
	for i, c := range p.choices {
		winner := c.winner(at, b.stamps[i], b.Vector(c.members[0].Next))
		for _, m := range c.members {
			finished[m.Next] = pickLane(at, winner, b.Vector(m.Next))
		}
	}
	for i := range b.unravelled.all {
		finished[p.carried[i].Next] = b.finals[i]
	}
	return finished
}

// skipIfIdle branches around a store if no lane of its mask is on.
func skipIfIdle(store *ir.Value) {
	head := store.Block
	rest, busy := head.SplitBefore(store.Next()), head.Func.NewBlock()
	store.MoveToEnd(busy)
	ir.AtEnd(busy).At(store.Pos).Jump(rest)
	at := ir.AtEnd(head).At(store.Pos)
	at.Branch(at.Reduce(ir.OpOr, store.Arg(2)), busy, rest)
}

// setErrno calls sqrt with a negative number. Nothing in the loop could have seen errno change sooner.
func (p *plan) setErrno(b ir.Builder) {
	root := p.roots[0]
	call := *root.Call()
	call.Attrs |= ir.Cold
	b.At(root.Pos).Call(ir.OpCall, &call, root.Arg(0), b.Float(root.Type, -1))
}

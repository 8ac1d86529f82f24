package instrument

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cover/counts"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// probe is the code that advances a counter.
type probe struct {
	counter counts.Value
	// It stands before an instruction, or else on an edge that must be split.
	before *ir.Value
	split  *edge
	// condition, if set, is added in place of 1.
	condition *ir.Value
	negated   bool
}

func (f *function) addProbe(p probe) counts.Value {
	p.counter = f.unit.description.NewCounter()
	f.probes = append(f.probes, p)
	return p.counter
}

func (f *function) probeFor(e *edge) probe {
	from, to := f.nodes[e.from].block, &f.nodes[e.to]
	switch {
	case e.from == exitNode:
		return probe{before: to.block.First()}
	case to.start != nil:
		return probe{before: to.start}
	case f.isFork(from):
		return probe{before: from.Last(), condition: from.Last().Arg(0), negated: e.successors[0] == 1}
	case len(from.Succs) == len(e.successors) && from.Last().Op != ir.OpInvoke:
		return probe{before: from.Last()}
	case len(to.in) == 1:
		return probe{before: to.block.Body()}
	}
	return probe{split: e}
}

func (f *function) placeProbes() {
	for _, p := range f.probes {
		if p.split != nil {
			p.before = f.splitEdge(p.split).Last()
		}
		b, amount := ir.Before(p.before), f.Bool(true)
		if p.negated {
			amount = b.Not(p.condition)
		} else if p.condition != nil {
			amount = p.condition
		}
		if f.Module == f.unit.host {
			f.unit.Advance(b, int64(p.counter), amount)
		} else {
			device.Emit(b, device.Count, amount).Aux = int64(p.counter)
		}
	}
}

// Advance emits host code that adds an unsigned amount to the running thread's counter.
func (u *Unit) Advance(b ir.Builder, counter int64, amount *ir.Value) {
	if amount.Op == ir.OpConst {
		amount = b.Const(ir.I64, int64(amount.Uint()))
	}
	address := b.Offset(b.ThreadAddr(u.counters), 8*counter)
	b.Store(address, b.Binary(ir.OpAdd, b.Load(ir.I64, address, 8), b.Resize(ir.OpZExt, ir.I64, amount)), 8)
}

func (f *function) splitEdge(e *edge) *ir.Block {
	from := f.nodes[e.from].block
	if len(e.successors) == 1 {
		return from.SplitEdge(e.successors[0])
	}
	indices := make([]int, len(e.successors))
	for n, i := range e.successors {
		indices[n] = from.Succs[i].Index
	}
	return from.Succ(e.successors[0]).SplitPreds(indices)
}

// publication is an intrinsic that seems to read the counters, so that they are in memory whenever it is reached.
const publication = "cover.publish"

// maxUnpublishedHeight is that of the tallest nest whose counts may all stay in registers: three loops.
const maxUnpublishedHeight = 2

// publishInLoops keeps the counts of the loops in which a run is likely to be cut short from being lost with it.
func (f *function) publishInLoops() {
	mayStop := make([]bool, len(f.nest.Loops))
	for v := range f.Values() {
		if loop := f.nest.Of(v.Block); loop != nil && f.stops.has(v) {
			mayStop[loop.Index] = true
		}
	}
	call := &ir.Call{Sig: ir.NewSignature(ir.Void, ir.Ptr), Attrs: ir.ArgMemOnly | ir.NoUnwind | ir.WillReturn, Name: publication}
	for _, loop := range f.nest.Loops {
		if mayStop[loop.Index] || loop.Height == maxUnpublishedHeight+1 || isEndless(loop) {
			b := ir.Before(loop.Header.Body())
			b.Call(ir.OpIntrinsic, call, b.ThreadAddr(f.unit.counters))
		}
	}
}

func isEndless(loop *analysis.Loop) bool { return loop.Parent == nil && len(loop.Exits()) == 0 }

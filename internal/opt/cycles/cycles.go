// Package cycles owns the prediction of how long IR takes to run, for passes
// that choose between versions of some code. It applies the bounds of
// `whet predict` before instructions are selected: the busiest ports, the
// longest chain around a loop, and the core's room to overlap iterations.
package cycles

import (
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// Prediction is the time of one run through some code, in cycles.
type Prediction struct {
	Work target.Work
	// Path is the longest chain of results within the run, and Carried that from one run to the next.
	Path, Carried float32
	// Overlapped is the time if the core runs ahead as far as it can, but is otherwise never busy.
	Overlapped float32
	// Crowding is how many times one run fills the core's queues of waiting instructions.
	Crowding float32
}

// Cycles returns the time for each run, when many follow one another.
func (p *Prediction) Cycles() float32 { return max(p.Work.Cycles(), p.Carried, p.Overlapped) }

// Stalled returns Overlapped for a run that interleaves some copies of the code. However long
// that is, its end overlaps the start of the next.
func (p *Prediction) Stalled(copies int) float32 {
	const most = 0.8
	return p.Path * min(most, float32(copies)*p.Crowding)
}

// Format writes a number of cycles as remarks do.
func Format(cycles float32) string {
	digits := 2
	if cycles >= 10 {
		digits = 1
	}
	return strconv.FormatFloat(float64(cycles), 'f', digits, 32)
}

// Estimator predicts the time of the instructions that it is given. It may be reused.
type Estimator struct {
	// Work is the sum so far. A caller may add what no instruction shows.
	Work target.Work

	model   target.Model
	steps   []step
	carried []carry
	ready   ir.Table[ir.ValueID, float32]
}

type step struct {
	*ir.Value
	latency float32
	// It waits for its arguments from firstArg on, and for gate unless that is nil.
	firstArg int
	gate     *ir.Value
}

type carry struct {
	phi, next *ir.Value
	// These are when next is ready in the latest run, and in the one from which the pace is measured.
	latest, earlier float32
}

// Start forgets all instructions.
func (e *Estimator) Start(model target.Model) {
	e.model, e.Work, e.steps, e.carried = model, target.Work{}, e.steps[:0], e.carried[:0]
}

// Add takes an instruction, after those that it needs, and the share of the runs that execute it.
func (e *Estimator) Add(v *ir.Value, share float32) {
	timing := e.model.TimingOf(v)
	e.AddAs(v, &timing, share)
}

// AddAs is Add for an instruction whose timing the caller knows better.
func (e *Estimator) AddAs(v *ir.Value, timing *target.Timing, share float32) {
	e.Work.Add(&timing.Work, share)
	e.steps = append(e.steps, step{Value: v, latency: float32(timing.Latency) * share})
}

// AddChoice is Add for a value that depends on a condition, as if a conditional
// move waited for that, or with nil as if a branch had been predicted.
func (e *Estimator) AddChoice(v, cond *ir.Value) {
	if cond == nil {
		e.steps = append(e.steps, step{Value: v, firstArg: 1})
		return
	}
	timing, own := e.model.Timing(ir.OpSelect, v.Type, v.Type), e.model.TimingOf(v)
	timing.Then(&own)
	e.AddAs(v, &timing, 1)
	e.steps[len(e.steps)-1].gate = cond
}

// Ready returns when a value arrives in the last run of the latest prediction.
func (e *Estimator) Ready(v *ir.Value) float32 { return e.ready.Get(v.ID) }

// Carry says that a phi takes a value of the run before.
func (e *Estimator) Carry(phi, next *ir.Value) {
	e.carried = append(e.carried, carry{phi: phi, next: next})
}

// AddLoop takes one iteration of an innermost loop with one latch. Code under a condition runs half of the time.
func (e *Estimator) AddLoop(loop *analysis.Loop, dom *analysis.DomTree) {
	for _, b := range loop.Blocks {
		share := float32(0.5)
		if dom.Dominates(b, loop.Latch()) {
			share = 1
		}
		for v := range b.Values() {
			if v.Op == ir.OpPhi && b == loop.Header {
				e.Carry(v, analysis.CounterOf(loop, v).Next)
			} else {
				e.Add(v, share)
			}
		}
	}
}

// Predict returns the time of what it has been given.
func (e *Estimator) Predict() Prediction {
	// Chains through several phis take a few runs to show their pace.
	const warmUp, measured = 2, 4
	// The queues of waiting instructions fill well before the window does.
	const waitingShare = 0.6
	e.ready.Clear()
	p := Prediction{Work: e.Work, Path: e.run()}
	for n := 1; n < warmUp+measured && len(e.carried) > 0; n++ {
		for i := range e.carried {
			c := &e.carried[i]
			if n == warmUp {
				c.earlier = c.latest
			}
			e.ready.Set(c.phi.ID, c.latest)
		}
		e.run()
	}
	for _, c := range e.carried {
		p.Carried = max(p.Carried, (c.latest-c.earlier)/measured)
	}
	core := e.model.Core()
	p.Crowding = e.Work.Dispatch() * float32(core.Dispatch) / (waitingShare * float32(core.Window))
	p.Overlapped = p.Stalled(1)
	return p
}

// run starts each instruction as soon as its arguments are ready, and returns when the last ends.
func (e *Estimator) run() (end float32) {
	for _, s := range e.steps {
		var start float32
		if s.gate != nil {
			start = e.ready.Get(s.gate.ID)
		}
		for i := s.firstArg; i < s.NumArgs(); i++ {
			start = max(start, e.ready.Get(s.Arg(i).ID))
		}
		e.ready.Set(s.ID, start+s.latency)
		end = max(end, start+s.latency)
	}
	for i := range e.carried {
		e.carried[i].latest = e.ready.Get(e.carried[i].next.ID)
	}
	return end
}

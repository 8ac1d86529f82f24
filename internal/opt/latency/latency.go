// Package latency owns the passes that shorten what an inner loop waits for: a
// mispredicted branch, a cache miss or a long chain of results. Each decides by
// the target's model of cycles. This file holds what they share.
package latency

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

// maxLoopSize bounds, in instructions, the loops that are predicted once for each decision.
const maxLoopSize = 200

// The shares of a branch's runs that are taken to be mispredicted.
const (
	// Values are seldom equal, and seldom set a new record.
	steadyRate = 0.05
	// Data lie mostly on one side of a fixed bound.
	biasedRate = 0.2
	// Data that are ordered by other data, and their bits, follow no pattern.
	erraticRate = 0.45
)

// tuner looks at one loop at a time.
type tuner struct {
	*loop.Tools
	loop      *analysis.Loop
	model     target.Model
	estimator cycles.Estimator
	// ready holds when each value arrives, while trees are regrouped.
	ready ir.Table[ir.ValueID, float32]
	// fromMemory holds the values that depend on a load of this iteration, or on one made ready for it.
	fromMemory ir.Table[ir.ValueID, bool]
}

// eachLoop calls tune with the tuner turned to each small loop, of at most some height, that holds a wanted instruction.
func eachLoop(ctx *pass.Context, f *ir.Func, height int, wanted func(*ir.Value) bool, tune func(*tuner) bool) (changed bool) {
	isCandidate := func(l *analysis.Loop) bool {
		size, found := 0, false
		for v := range loop.Values(l) {
			if size, found = size+1, found || wanted(v); size > maxLoopSize || l.Height > height {
				return false
			}
		}
		return found
	}
	if len(f.Blocks) == 1 || f.Attrs&(ir.Cold|ir.StrictFP) != 0 || !slices.ContainsFunc(analysis.Loops(f).Loops, isCandidate) {
		return false
	}
	t := pass.Scratch[tuner](ctx)
	t.Tools, changed = loop.Prepare(ctx, f)
	for _, l := range t.Nest.Loops {
		if isCandidate(l) {
			t.turnTo(l)
			changed = tune(t) || changed
		}
	}
	return changed
}

func (t *tuner) turnTo(l *analysis.Loop) {
	t.loop, t.model = l, t.Target.Model()
	t.fromMemory.Clear()
	for v := range loop.Values(l) {
		loaded := v.Op == ir.OpLoad || t.isCarried(v) && t.next(v).Op == ir.OpLoad
		for _, arg := range v.Args() {
			loaded = loaded || t.fromMemory.Get(arg.ID)
		}
		t.fromMemory.Set(v.ID, loaded)
	}
}

// predict returns the time of an iteration that skips any inner loop. Its instructions, but for the header's phis, go through add.
func (t *tuner) predict(add func(*ir.Value)) cycles.Prediction {
	t.estimator.Start(t.model)
	for v := range loop.Values(t.loop) {
		if t.isCarried(v) {
			t.estimator.Carry(v, t.next(v))
		} else if t.Nest.Of(v.Block) == t.loop {
			add(v)
		}
	}
	return t.estimator.Predict()
}

func (t *tuner) addAsItIs(v *ir.Value) { t.estimator.Add(v, 1) }

func (t *tuner) isCarried(v *ir.Value) bool { return v.Op == ir.OpPhi && v.Block == t.loop.Header }

func (t *tuner) next(phi *ir.Value) *ir.Value { return phi.Arg(t.loop.LatchIndex()) }

// missRate guesses how often a branch on a condition would be mispredicted.
func (t *tuner) missRate(cond *ir.Value) float32 {
	isComparison := cond.Op == ir.OpICmp || cond.Op == ir.OpFCmp
	switch order := cond.Cond() & ir.NE; {
	case !t.fromMemory.Get(cond.ID):
		return 0
	case !isComparison:
		return erraticRate
	case order != 0 && order != ir.NE && cond.Arg(1).IsConstant():
		return biasedRate
	case order != 0 && order != ir.NE, cond.Arg(0).Op == ir.OpAnd && cond.Arg(1).IsIntConst(0):
		return erraticRate
	}
	return steadyRate
}

// branchCycles returns the time of an iteration with a branch, given that time if the
// branch were always predicted, and how much longer its condition takes to arrive.
func (t *tuner) branchCycles(predicted, wait, missRate float32) float32 {
	const takenBranch = 1
	return predicted + takenBranch + float32(missRate*(float32(t.model.Core().Mispredict)+wait))
}

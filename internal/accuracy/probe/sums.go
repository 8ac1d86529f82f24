package probe

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

func signedTerm(b ir.Builder, step lift.Step, term *ir.Value) *ir.Value {
	if step.IsSubtraction {
		return b.Unary(ir.OpFNeg, widen(b, term))
	}
	return widen(b, term)
}

// track follows every rounding error of a sum.
func (in *instrumenter) track(sum *lift.Sum) *Tally {
	tally, entry := in.plan.newTally(), "add_at"
	start := ir.Before(sum.Steps[0].Result.Block.Func.Entry().First())
	var state *ir.Value
	if sum.Store != nil {
		state = sum.Store.Arg(0)
		callRuntime(start, "enter", ir.Void, start.Const(ir.I64, tally.offset))
	} else {
		entry, state = "add", start.Alloca(tallySize, wordSize)
		start.Store(state, start.Float(ir.F64, math.NaN()), wordSize)
	}
	for _, step := range sum.Steps {
		b := after(step.Result)
		if sum.Store != nil {
			b = ir.Before(sum.Store)
		}
		termError := b.Zero(ir.F64)
		if in.errorOf != nil {
			termError = signedTerm(b, step, in.errorOf(b, step.Term))
		}
		callRuntime(b, entry, ir.Void, b.Const(ir.I64, tally.offset), state, b.Const(ir.I32, int64(sum.Format.Digits())),
			widen(b, step.Before), signedTerm(b, step, step.Term), widen(b, step.Result), termError)
	}
	return tally
}

// A watched sum's state is what it has lost, its terms' magnitude and their number, a word each.
const lostWord, magnitudeWord, countWord = 0, 1, 2

func stateWord(b ir.Builder, state *ir.Value, word int64) *ir.Value {
	return b.Offset(state, word*wordSize)
}

// startWatching makes the state for watch, and clears it wherever the sum's loop is entered.
func startWatching(sum *lift.Sum) (state *ir.Value) {
	state = ir.Before(sum.Entries[0].Last()).Alloca(3*wordSize, wordSize)
	for _, entry := range sum.Entries {
		b := ir.Before(entry.Last())
		b.Store(stateWord(b, state, lostWord), b.Zero(lift.TypeOf(sum.Format)), wordSize)
		b.Store(stateWord(b, state, magnitudeWord), b.Zero(lift.TypeOf(sum.Format)), wordSize)
		b.Store(stateWord(b, state, countWord), b.Zero(ir.I64), wordSize)
	}
	return state
}

// watch is a quick track for a sum in a variable. It works in registers, and is exact once the sum is larger than its terms.
func (in *instrumenter) watch(sum *lift.Sum, state *ir.Value) *Tally {
	tally, t := in.plan.newTally(), lift.TypeOf(sum.Format)
	for _, step := range sum.Steps {
		b, term := after(step.Result), step.Term
		if step.IsSubtraction {
			term = b.Unary(ir.OpFNeg, term)
		}
		addTo := func(word int64, x *ir.Value) *ir.Value {
			total := b.Binary(ir.OpFAdd, b.Load(t, stateWord(b, state, word), wordSize), convert(b, x, t))
			b.Store(stateWord(b, state, word), total, wordSize)
			return total
		}
		lost := addTo(lostWord, b.Binary(ir.OpFSub, term, b.Binary(ir.OpFSub, convert(b, step.Result, term.Type), step.Before)))
		magnitude := addTo(magnitudeWord, b.Unary(ir.OpFAbs, term))
		count := increment(b, stateWord(b, state, countWord))
		b = whenMultiple(count, watchPeriod)
		callRuntime(b, "look", ir.Void, b.Const(ir.I64, tally.offset), b.Const(ir.I32, int64(sum.Format.Digits())),
			widen(b, step.Result), widen(b, lost), widen(b, magnitude), count)
	}
	return tally
}

// whenMultiple returns a place that is reached when a count that increment has returned is a multiple of a power of two.
func whenMultiple(count *ir.Value, period int64) ir.Builder {
	return rarely(count.Next().Next(), []func(ir.Builder) *ir.Value{func(b ir.Builder) *ir.Value {
		return b.Compare(ir.EQ, b.BinaryConst(ir.OpAnd, count, period-1), b.Zero(ir.I64))
	}})
}

// poll samples the additions to a sum in memory. Following each would cost too much: every matrix product has them.
// In a loop that has a plain copy, weight is the number of its runs that this one stands for.
func (in *instrumenter) poll(sum *lift.Sum, weight *ir.Value) *Tally {
	tally, step := in.plan.newTally(), sum.Steps[0]
	b, entry, period := after(sum.Store), "count", int64(votePeriod)
	if weight == nil {
		weight = b.Const(ir.I64, 1)
	} else {
		period = votePeriod / maxSkipped
	}
	if in.inline {
		b, entry = whenMultiple(increment(b, in.record(b, tally.offset+sumAdditions*wordSize)), period), "vote"
	}
	callRuntime(b, entry, ir.Void, b.Const(ir.I64, tally.offset), widen(b, step.Before), signedTerm(b, step, step.Term), weight)
	return tally
}

// maxSkipped is the longest gap between two runs of a loop that are polled.
const maxSkipped = 32

// copyLoops gives each inner loop whose only probes are polls a copy without them, which
// can be vectorized and does most of the work. It returns the weights for those polls.
func (in *instrumenter) copyLoops(lifted *lift.Lifted) map[*lift.Sum]*ir.Value {
	weights := map[*lift.Sum]*ir.Value{}
	if !in.inline {
		return weights
	}
	// The loops are found before any is copied.
	loopOf := func(v *ir.Value) *analysis.Loop { return analysis.Loops(v.Block.Func).Of(v.Block) }
	hasOtherProbes, loops := map[*analysis.Loop]bool{}, make([]*analysis.Loop, len(lifted.Sums))
	for _, site := range lifted.Sites {
		if mayLose(site) {
			hasOtherProbes[loopOf(site.Root.Value)] = true
		}
	}
	for _, total := range lifted.Totals {
		hasOtherProbes[loopOf(total.User.Value)] = true
	}
	for i, sum := range lifted.Sums {
		loops[i] = loopOf(sum.Steps[0].Result)
		for _, step := range sum.Steps {
			hasOtherProbes[loopOf(step.Result)] = hasOtherProbes[loopOf(step.Result)] || sum.Store == nil
		}
	}
	copied := map[*analysis.Loop]*ir.Value{}
	for i, loop := range loops {
		if loop == nil || hasOtherProbes[loop] {
			continue
		}
		if _, isKnown := copied[loop]; !isKnown {
			copied[loop] = in.copyLoop(loop)
		}
		weights[lifted.Sums[i]] = copied[loop]
	}
	return weights
}

// copyLoop lets the original take the first run, the second, the fourth and so on, and then one in maxSkipped+1.
// It returns nil if it leaves the loop alone.
func (in *instrumenter) copyLoop(loop *analysis.Loop) (weight *ir.Value) {
	isUsedOutside := func(b *ir.Block) bool {
		for v := range b.Values() {
			for use := range v.Uses() {
				if !loop.Contains(use.Block()) {
					return true
				}
			}
		}
		return b.Last().Op == ir.OpInvoke
	}
	entry := loop.EntryIndex()
	if loop.Height > 0 || entry < 0 || loop.Header.Pred(entry).Last().Op != ir.OpJump || slices.ContainsFunc(loop.Blocks, isUsedOutside) {
		return nil
	}
	var cloner ir.Cloner
	f, preheader := loop.Header.Func, loop.Header.Pred(entry)
	var starts []*ir.Value
	for phi := range loop.Header.Phis() {
		starts = append(starts, phi, phi.Arg(entry))
	}
	cloner.Start(f, f)
	cloner.CloneBlocks(loop.Blocks)
	jump := preheader.Last()
	b := ir.Before(jump)
	runs := increment(b, in.record(b, in.plan.reserve(1)))
	isZero := func(v *ir.Value) *ir.Value { return b.Compare(ir.EQ, v, b.Zero(ir.I64)) }
	isPolled := b.Binary(ir.OpOr, isZero(b.Binary(ir.OpAnd, runs, b.BinaryConst(ir.OpSub, runs, 1))), isZero(b.BinaryConst(ir.OpURem, runs, maxSkipped+1)))
	weight = b.BinaryConst(ir.OpUMin, runs, maxSkipped)
	polled, plain := preheader.SplitBefore(jump), f.NewBlock()
	ir.AtEnd(preheader).Branch(isPolled, polled, plain)
	ir.AtEnd(plain).Jump(cloner.Block(loop.Header))
	for pair := range slices.Chunk(starts, 2) {
		cloner.Value(pair[0]).AddArg(pair[1])
	}
	return weight
}

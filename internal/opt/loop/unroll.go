package loop

// Unrolling copies the body of an inner loop (Dongarra and Hinds, "Unrolling
// Loops in FORTRAN", 1979). A loop with a small constant count is replaced by
// its copies; a tiny loop with any count gets a prelude that does several
// iterations for each test. It expects rotated loops, and leaves the copies
// for other passes to simplify.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// Budgets are in instructions, for all the copies of one loop.
const (
	fullBudget = 160
	// foldingBudget is for a loop whose copies will fold, as they index a local array or a constant table.
	foldingBudget = 400
	// vectorBudget is for a loop that the vectorizer made, whose test already costs little.
	vectorBudget = 48
	// roundsBudget is for the rounds of a hash or a cipher, which pass their state on through
	// minPassedOn variables or more. Their copies lose those moves, and all that the round's number decides.
	roundsBudget  = 3200
	maxRounds     = 80
	minPassedOn   = 2
	hintedBudget  = 4000
	partialBudget = 40
	// movesWorth is added to it for each move that the copies save.
	movesWorth = 16
	// functionBudget is for all the loops of a function that carry no hint.
	functionBudget = 4000

	// vectorTrips is the count from which a loop waits for the vectorizer.
	vectorTrips      = 8
	maxFullTrips     = 32
	maxPartialCopies = 4
	// loopOverhead is the increment, comparison and branch that a copy does not need.
	loopOverhead = 3
)

// Unroll is the pass that replaces short loops, but for those that may yet become vector code.
func Unroll(ctx *pass.Context, f *ir.Func) bool { return unrollFully(ctx, f, true) }

// UnrollLate is the pass that replaces all short loops, and unrolls tiny ones in part.
func UnrollLate(ctx *pass.Context, f *ir.Func) bool {
	changed := unrollFully(ctx, f, false)
	return unrollPartly(ctx, f) || changed
}

func unrollFully(ctx *pass.Context, f *ir.Func, early bool) (changed bool) {
	type choice struct {
		loop  *analysis.Loop
		count analysis.ExitCount
	}
	budget := functionBudget
	for range maxNestRounds {
		t, prepared := Prepare(ctx, f)
		if t == nil {
			break
		}
		changed = changed || prepared
		var chosen []choice
		for loop := range t.Innermost() {
			if count := t.fullCount(loop, early, &budget); count != nil {
				chosen = append(chosen, choice{loop, *count})
			}
		}
		for _, c := range chosen {
			// A single iteration is not copied, so it may hold an invoke, which cannot be closed.
			if c.count.Max > 0 {
				Close(t.Dom, c.loop, &t.Updater)
			}
		}
		nested := false
		for _, c := range chosen {
			if early {
				ctx.Remark("unroll", f, Pos(c.loop), true, "loop replaced by its %d iterations", c.count.Max+1)
			}
			t.peelAll(c.loop, &c.count)
			nested, changed = nested || c.loop.Parent != nil, true
		}
		if len(chosen) > 0 {
			f.RemoveUnreachable()
		}
		if !nested {
			break
		}
	}
	return changed
}

// fullCount returns the constant count that ends a loop, if it should be unrolled fully.
func (t *Tools) fullCount(loop *analysis.Loop, early bool, budget *int) *analysis.ExitCount {
	hints := loop.Header.Hints
	trips := t.Focus(loop).Trips(loop)
	if hints&ir.HintNoUnroll != 0 || trips.MaxBackedges >= hintedBudget || early && hints&ir.HintVectorize != 0 {
		return nil
	}
	var count *analysis.ExitCount
	for i, c := range trips.Counts {
		if c.IsConst() && c.Max == trips.MaxBackedges {
			count = &trips.Counts[i]
		}
	}
	if count == nil {
		return nil
	}
	copies := int(count.Max) + 1
	size := (copies - 1) * max(1, t.foldedSize(loop))
	limit := fullBudget
	switch {
	case hints&ir.HintUnroll != 0 && size <= hintedBudget:
		return count
	case copies <= maxRounds && size <= min(roundsBudget, 2**budget) && countPassedOn(loop) >= minPassedOn && !makesCalls(loop):
		*budget -= size / 2
		return count
	case copies > maxFullTrips:
		return nil
	case hints&ir.HintNoVectorize != 0:
		limit = vectorBudget
	case t.indexesKnownMemory(loop, copies):
		limit = foldingBudget
	case early && t.Target.VectorBits() > 0 && (copies <= vectorTrips || carriesFloat(loop)) && isWindow(loop):
		limit = foldingBudget
	case early && copies >= vectorTrips && t.Target.VectorBits() > 0 && !carriesFloat(loop) && (copies > vectorTrips || !shiftsBytes(loop)):
		return nil
	}
	if size > min(limit, *budget) {
		return nil
	}
	*budget -= size
	return count
}

// shiftsBytes reports whether a loop may put a word together from bytes, or take one apart. Its copies then make one access.
func shiftsBytes(loop *analysis.Loop) bool {
	shifts, accessesBytes := false, false
	for v := range Values(loop) {
		shifts = shifts || (v.Op == ir.OpShl || v.Op == ir.OpLShr) && v.Type == ir.I64 && !loop.IsInvariant(v.Arg(1)) || v.Op == ir.OpShl && v.Arg(1).IsIntConst(8)
		accessesBytes = accessesBytes || (v.Op == ir.OpLoad || v.Op == ir.OpStore) && analysis.LocationOf(v).Size == 1
	}
	return shifts && accessesBytes
}

func makesCalls(loop *analysis.Loop) bool {
	for v := range Values(loop) {
		if v.Op.IsCall() {
			return true
		}
	}
	return false
}

// isWindow reports whether a loop only reads, and is all that keeps the loop around it from being an inner one,
// as a filter's window does. Its copies let that loop become vector code.
func isWindow(loop *analysis.Loop) bool {
	if loop.Parent == nil || len(loop.Parent.Children) > 1 || len(loop.Parent.Exits()) > 1 {
		return false
	}
	stores := false
	for v := range Values(loop.Parent) {
		if v.Op.IsCall() && !simplify.IsSqrtCall(v) || v.MayWrite() && loop.Contains(v.Block) {
			return false
		}
		stores = stores || v.Op == ir.OpStore
	}
	return stores
}

// carriesFloat reports whether a loop computes a float from its previous value, in an order that must be kept.
func carriesFloat(loop *analysis.Loop) bool {
	for phi := range loop.Header.Phis() {
		if phi.Type.IsFloat() && !phi.Arg(loop.LatchIndex()).Has(ir.Reassoc) {
			return true
		}
	}
	return false
}

// foldedSize estimates one copy of a loop, in which the test and arithmetic on the counter are constants or offsets.
func (t *Tools) foldedSize(loop *analysis.Loop) int {
	const test = 2
	size := t.sizeOf(loop.Blocks...) - test
	// The copies will share what does not vary, such as the clamps that unrolling an inner loop has left.
	varying := &t.live
	varying.Clear()
	for v := range Values(loop) {
		varies := !v.Op.IsPure()
		for _, arg := range v.Args() {
			varies = varies || varying.Get(arg.ID)
		}
		if varying.Set(v.ID, varies); size <= foldingBudget && isArithmetic(v) {
			if _, ok := t.Inductions.Recurrence(v, loop); ok {
				size--
				continue
			}
		}
		if !varies && v.Op != ir.OpPtrAdd && v.Op != ir.OpTrunc {
			size--
		}
	}
	return size
}

// indexesKnownMemory reports whether a loop's copies would read a constant
// table, or a small local array, at constant offsets.
func (t *Tools) indexesKnownMemory(loop *analysis.Loop, copies int) bool {
	const maxLocalElements = 16
	for v := range Values(loop) {
		if v.Op != ir.OpLoad && v.Op != ir.OpStore {
			continue
		}
		r, ok := t.Inductions.Recurrence(v.Arg(0), loop)
		if !ok || !r.Step.IsConst() || r.Step.IsZero() || len(r.Start.Terms) != 1 {
			continue
		}
		base := t.Inductions.Base(r.Start)
		if base != nil && (base.Op == ir.OpAlloca && copies <= maxLocalElements && base.Aux <= maxLocalElements*analysis.LocationOf(v).Size &&
			t.Aliases.IsPrivate(base) || t.Aliases.IsConstant(base) && (copies <= maxLocalElements || isIndex(v))) {
			return true
		}
	}
	return false
}

// isIndex reports whether a value is extended to choose an element, which no vector could do for it.
func isIndex(v *ir.Value) bool {
	for use := range v.Uses() {
		if wide := use.User(); wide.Type == ir.I64 && (wide.Op == ir.OpSExt || wide.Op == ir.OpZExt) {
			return true
		}
	}
	return false
}

// peelAll puts a copy of a closed loop before it for every iteration but the last.
func (t *Tools) peelAll(loop *analysis.Loop, count *analysis.ExitCount) {
	for range count.Max {
		t.peel(loop)
		t.Cloner.Block(count.Block).JumpToSucc(1 - count.Exit)
	}
	loop.Header.Hints = 0
	count.Block.JumpToSucc(count.Exit)
}

// peel puts a copy of a closed loop's first iteration before it, with the cloner.
func (t *Tools) peel(loop *analysis.Loop) {
	header := loop.Header
	entry, back := header.Preds[loop.EntryIndex()], header.Preds[loop.LatchIndex()]
	var incoming []*ir.Value
	for phi := range header.Phis() {
		incoming = append(incoming, phi.Arg(loop.EntryIndex()))
	}
	outgoing := t.copyIteration(loop, incoming)
	t.Cloner.Block(back.Block).Redirect(back.Index, header)
	for phi := range header.Phis() {
		phi.AddArg(outgoing[0])
		outgoing = outgoing[1:]
	}
	entry.Block.Redirect(entry.Index, t.Cloner.Block(header))
}

// copyIteration copies a loop's blocks, given the values of the header's phis,
// and returns their values for the next iteration. The back edge still leads to
// the copy's own header.
func (t *Tools) copyIteration(loop *analysis.Loop, incoming []*ir.Value) (outgoing []*ir.Value) {
	header := loop.Header
	t.Cloner.Start(header.Func, header.Func)
	for phi := range header.Phis() {
		t.Cloner.Map(phi, incoming[0])
		incoming = incoming[1:]
	}
	t.Cloner.CloneBlocks(loop.Blocks)
	t.Cloner.Block(header).Hints = 0
	for phi := range header.Phis() {
		outgoing = append(outgoing, t.Cloner.Value(phi.Arg(loop.LatchIndex())))
	}
	return outgoing
}

func unrollPartly(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil || f.Attrs&ir.Cold != 0 || t.Target.VectorBits() == 0 {
		return changed
	}
	unrolled := false
	for loop := range t.Innermost() {
		if copies := t.partialCopies(loop); copies > 1 {
			Close(t.Dom, loop, &t.Updater)
			t.addUnrolledStage(loop, copies)
			unrolled = true
		}
	}
	if unrolled {
		f.RemoveUnreachable()
	}
	return changed || unrolled
}

// partialCopies returns how many iterations a loop should do for each test.
// That pays only where the test is a good part of the work.
func (t *Tools) partialCopies(loop *analysis.Loop) int64 {
	const minTrips = 16
	hints := loop.Header.Hints
	// The vectorizer marks its loops, which it has unrolled itself, and their short remainders.
	if len(loop.Blocks) > 1 || hints&(ir.HintNoUnroll|ir.HintNoVectorize) != 0 {
		return 1
	}
	size, copies := t.sizeOf(loop.Header)-loopOverhead, int64(maxPartialCopies)
	budget := partialBudget + movesWorth*countPassedOn(loop)
	if hints&ir.HintUnroll != 0 {
		budget = foldingBudget
	}
	for copies > 1 && int(copies)*size > budget {
		copies /= 2
	}
	if copies == 1 {
		return 1
	}
	count := t.Focus(loop).Trips(loop).Exact()
	if count == nil || count.Max < minTrips || hints&ir.HintUnroll == 0 && (walksRow(loop, count) || !t.gainsByUnrolling(loop, copies)) {
		return 1
	}
	return copies
}

// countPassedOn counts the phis that take another's value, which costs a move unless the loop is unrolled.
func countPassedOn(loop *analysis.Loop) (count int) {
	for phi := range loop.Header.Phis() {
		if next := phi.Arg(loop.LatchIndex()); next.Op == ir.OpPhi && next.Block == loop.Header {
			count++
		}
	}
	return count
}

// walksRow reports whether a loop's bound is loaded anew in each iteration of the
// loop around it, as for a row of a sparse matrix. Such loops are mostly short.
func walksRow(loop *analysis.Loop, count *analysis.ExitCount) bool {
	bound := count.Bound
	if bound.Op == ir.OpSExt || bound.Op == ir.OpZExt {
		bound = bound.Arg(0)
	}
	return bound.Op == ir.OpLoad && loop.Parent != nil && !loop.Parent.IsInvariant(bound.Arg(0))
}

// gainsByUnrolling reports whether a loop is bound by the instructions that it
// issues, and not by a call, a division, a walk across rows or its own results.
func (t *Tools) gainsByUnrolling(loop *analysis.Loop, copies int64) bool {
	for v := range loop.Header.Values() {
		switch {
		case v.Op.IsCall(), v.Op.IsPure() && t.Target.Cost(v.Op, v.Type, v.Type) > loopOverhead:
			return false
		case v.Op == ir.OpLoad || v.Op == ir.OpStore:
			if r, ok := t.Inductions.Recurrence(v.Arg(0), loop); ok && !r.Step.IsConst() {
				return false
			}
		}
	}
	// Branches and moves take room from a second thread on the core even where the loop mostly waits.
	const mostlyWaiting = 2.5
	estimator := pass.Scratch[cycles.Estimator](t.Context)
	estimator.Start(t.Target.Model())
	estimator.AddLoop(loop, t.Dom)
	p := estimator.Predict()
	gains := p.Carried <= mostlyWaiting*max(p.Work.Cycles(), 1)
	if t.WantRemarks {
		verdict := map[bool]string{true: "is", false: "is not"}[gains]
		t.Remark("unrolllate", loop.Header.Func, Pos(loop), gains, "loop %s unrolled %d times: an iteration takes %s cycles to issue, and waits %s for the one before",
			verdict, copies, cycles.Format(p.Work.Cycles()), cycles.Format(p.Carried))
	}
	return gains
}

// addUnrolledStage unrolls a closed loop of one block, which is in focus.
func (t *Tools) addUnrolledStage(loop *analysis.Loop, copies int64) {
	p := NewPrelude(loop, t.Inductions.Expander(), t.Inductions.Trips(loop).Exact(), false)
	if stage, ok := p.Begin(copies); ok {
		t.fillWithCopies(p, stage)
	}
	p.Finish()
	loop.Header.Hints |= ir.HintNoUnroll
}

// fillWithCopies completes a stage with a copy of the loop's one block for each of its iterations.
func (t *Tools) fillWithCopies(p *Prelude, stage *Stage) {
	loop, header := p.loop, p.loop.Header
	phis, carried := make([]*ir.Value, len(p.Phis)), make([]*ir.Value, len(p.Phis))
	for i, phi := range p.Phis {
		phis[i] = stage.Header.NewPhi(phi.Type)
		phis[i].AddArg(p.Carried[i])
	}
	copy(carried, phis)
	for range stage.width {
		t.Cloner.Start(header.Func, header.Func)
		for i, phi := range p.Phis {
			t.Cloner.Map(phi, carried[i])
		}
		for v := header.Body(); v != header.Last(); v = v.Next() {
			t.copyInto(stage.Header, v)
		}
		for i, phi := range p.Phis {
			carried[i] = t.Cloner.Value(phi.Arg(loop.LatchIndex()))
		}
	}
	p.Repeat(stage)
	for i, phi := range phis {
		phi.AddArg(carried[i])
	}
	p.End(stage, carried, t.Cloner.Value)
}

package lanes

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// isSharedAtomic reports whether v updates memory that only its own block can reach.
func isSharedAtomic(v *ir.Value) bool {
	return (v.Op == ir.OpAtomicRMW || v.Op == ir.OpCmpXchg) && isBlockLocal(analysis.UnderlyingObject(v.Arg(0)))
}

func isBlockLocal(object *ir.Value) bool {
	return device.IsShared(object) || device.OpOf(object) == device.SharedBase
}

// makePlain replaces an atomic update by plain accesses, and returns the old value.
func makePlain(v *ir.Value) *ir.Value {
	b := ir.Before(v)
	old, updated := b.Load(v.Type, v.Arg(0), v.Align()), v.Arg(1)
	switch {
	case v.Op == ir.OpCmpXchg:
		updated = b.Select(b.Compare(ir.EQ, old, v.Arg(1)), v.Arg(2), old)
	case v.SubOp() != ir.OpInvalid:
		updated = b.Binary(v.SubOp(), old, updated)
	}
	b.Store(v.Arg(0), updated, v.Align())
	v.ReplaceWith(old)
	return old
}

// isSummable reports whether one atomic can do the work of all lanes, those that are off giving 0.
func isSummable(v *ir.Value) bool {
	return v.Op == ir.OpAtomicRMW && v.NumUses() == 0 && slices.Contains([]ir.Op{ir.OpAdd, ir.OpOr, ir.OpXor, ir.OpUMax}, v.SubOp())
}

// outlineRetries turns each loop that retries a cmpxchg into a call, which the
// lanes make in turn. Together, all but one of them would fail in every round.
func outlineRetries(f *ir.Func) (changed bool) {
	for _, l := range analysis.Loops(f).Loops {
		if swap, exit := retryOf(l); swap != nil {
			outline(l, swap, exit)
			changed = true
		}
	}
	f.RemoveUnreachable()
	return changed
}

// retryOf returns the cmpxchg that is all that a loop writes, and the loop's
// one exit block, which takes at most one value from it. Otherwise it returns nil.
func retryOf(l *analysis.Loop) (swap *ir.Value, exit *ir.Block) {
	if l.Height > 0 {
		return nil, nil
	}
	for v := range loop.Values(l) {
		switch {
		case swap == nil && isRetried(v, l):
			swap = v
		case v.MayWrite() || device.OpOf(v) != device.None:
			return nil, nil
		}
	}
	for _, e := range l.Exits() {
		to := e.Block.Succ(e.Index)
		if exit != nil && to != exit || to.HasPhis() && to.First().Next().Op == ir.OpPhi {
			return nil, nil
		}
		exit = to
	}
	if exit == nil {
		return nil, nil
	}
	return swap, exit
}

// firstGuess returns the load with which a retry starts, if it may wait until just before the loop.
func firstGuess(preheader, header *ir.Block, swap *ir.Value) *ir.Value {
	for v := preheader.Last(); v != nil; v = v.Prev() {
		if user := v.OnlyUser(); v.Op == ir.OpLoad && v.Arg(0) == swap.Arg(0) && user != nil && user.Block == header {
			return v
		}
		if v.MayWrite() {
			break
		}
	}
	return nil
}

func outline(l *analysis.Loop, swap *ir.Value, exit *ir.Block) {
	f, preheader := exit.Func, l.Preheader()
	// The function is a new block ahead of the loop, the loop, and a new exit block.
	entry := preheader.SplitBefore(preheader.Last())
	ir.AtEnd(preheader).Jump(entry)
	if guess := firstGuess(preheader, l.Header, swap); guess != nil {
		guess.MoveBefore(entry.Last())
	}
	rest := exit.SplitBefore(exit.Body())
	var results []*ir.Value
	result := ir.Void
	if exit.HasPhis() {
		results, result = []*ir.Value{exit.First()}, exit.First().Type
	}
	ir.AtEnd(exit).Return(results...)
	blocks := slices.Concat([]*ir.Block{entry}, l.Blocks, []*ir.Block{exit})

	inputs := inputsOf(blocks)
	types := make([]ir.Type, len(inputs))
	for i, input := range inputs {
		types[i] = input.Type
	}
	symbol := f.Module.NewSymbol(f.Module.UnusedName(f.Name() + ".retry"))
	symbol.Linkage, symbol.DSOLocal = ir.Internal, true
	callee := f.Module.NewFunc(symbol, ir.NewSignature(result, types...))
	callee.Attrs, callee.Subprogram, callee.Positions = ir.NoUnwind|ir.AlwaysInline, f.Subprogram, slices.Clone(f.Positions)
	cloner := copyBlocks(callee, blocks, inputs)
	if isSharedAtomic(swap) {
		makePlain(cloner.Value(swap))
	}

	preheader.ClearTerminator()
	b := ir.AtEnd(preheader).At(swap.Pos)
	call := b.Call(ir.OpCall, &ir.Call{Sig: callee.Sig}, append([]*ir.Value{f.Addr(symbol, 0)}, inputs...)...)
	b.Jump(rest)
	for _, v := range results {
		v.ReplaceUses(call)
	}
}

// inputsOf returns what some blocks take from outside, but for numbers.
func inputsOf(blocks []*ir.Block) (inputs []*ir.Value) {
	for _, b := range blocks {
		for v := range b.Values() {
			for _, arg := range v.Args() {
				isOwn := slices.Contains(blocks, arg.Block) || arg.IsConstant() && !device.IsShared(arg)
				if !isOwn && !slices.Contains(inputs, arg) {
					inputs = append(inputs, arg)
				}
			}
		}
	}
	return inputs
}

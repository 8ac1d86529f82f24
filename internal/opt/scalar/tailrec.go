package scalar

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// TailRec turns a function's calls of itself into a loop, where it only returns
// their result, or first combines it with a number by an associative operation.
//
// It assumes that local variables are SSA values where they can be. It guarantees
// that no stack slot is reused while its address may be held. See Steele, "Debunking
// the 'Expensive Procedure Call' Myth" (1977), and for the accumulator Burstall and
// Darlington, "A Transformation System for Developing Recursive Programs" (1977).
func TailRec(_ *pass.Context, f *ir.Func) bool {
	var sites []tailCall
	combine := ir.OpInvalid
	for _, b := range f.Blocks {
		site, ok := findTailCall(b)
		if ok && site.pending != nil {
			combine = cmp.Or(combine, site.pending.Op)
			ok = site.pending.Op == combine
		}
		if ok {
			sites = append(sites, site)
		}
	}
	if len(sites) == 0 || !canReuseFrame(f) {
		return false
	}
	for _, site := range sites {
		site.call.Block.ClearTerminator()
	}
	makeLoop(f, sites, combine)
	f.RemoveUnreachable()
	return true
}

type tailCall struct {
	call *ir.Value
	// pending, if set, combines the call's result with another value before it is returned.
	pending *ir.Value
}

func findTailCall(b *ir.Block) (site tailCall, ok bool) {
	end, f := b.Last(), b.Func
	if end.Op == ir.OpJump {
		end = b.Succ(0).Body()
	}
	if end.Op != ir.OpReturn || end.NumArgs() > 1 {
		return site, false
	}
	call := b.Last().Prev()
	for call != nil && call.CanSpeculate() {
		call = call.Prev()
	}
	if call == nil || call.Op != ir.OpCall || call.Callee() != f || call.KeepsCallerFrame() && !call.Has(ir.MustTail) || !call.Call().Sig.SameABI(f.Sig) {
		return site, false
	}
	if end.NumArgs() == 0 {
		return tailCall{call: call}, true
	}
	result := end.Arg(0)
	if end.Block != b {
		result = translate(result, end.Block, b.Succs[0].Index)
	}
	switch {
	case call.NumUses() != 1:
	case result == call:
		return tailCall{call: call}, true
	case call.OnlyUser() == result && result.NumUses() == 1 && result.Op.IsAssociative():
		_, ok = identity(result.Op)
	}
	return tailCall{call, result}, ok
}

func identity(op ir.Op) (int64, bool) {
	switch op {
	case ir.OpMul:
		return 1, true
	case ir.OpAnd:
		return -1, true
	}
	return 0, op == ir.OpAdd || op == ir.OpOr || op == ir.OpXor
}

// canReuseFrame reports whether a call of f is sure to run this code, and cannot see the caller's frame.
func canReuseFrame(f *ir.Func) bool {
	if f.Sig.Variadic || f.Symbol.IsInterposable() || slices.ContainsFunc(f.Sig.Params, func(p ir.Param) bool { return p.Attrs&ir.ByVal != 0 }) {
		return false
	}
	for v := range f.Values() {
		switch {
		case v.Op == ir.OpDynAlloca, v.Op == ir.OpFrameAddress, v.Op == ir.OpReturnAddress,
			v.Op.IsCall() && v.CallAttrs().Has(ir.ReturnsTwice), v.Op == ir.OpAlloca && !isOnlyAccessed(v, 3):
			return false
		}
	}
	return true
}

// isOnlyAccessed reports whether an address serves nothing but loads and stores through it.
func isOnlyAccessed(address *ir.Value, depth int) bool {
	for use := range address.Uses() {
		switch user := use.User(); user.Op {
		case ir.OpLoad, ir.OpMemcpy, ir.OpMemmove, ir.OpMemset:
		case ir.OpStore:
			if use.Index() != 0 {
				return false
			}
		default:
			if user.Op != ir.OpPtrAdd || depth == 0 || !isOnlyAccessed(user, depth-1) {
				return false
			}
		}
	}
	return true
}

// makeLoop joins the sites, whose blocks have lost their terminators, to a new header.
func makeLoop(f *ir.Func, sites []tailCall, combine ir.Op) {
	entry := f.Entry()
	header := entry.SplitBefore(entry.First())
	for v := range header.Values() {
		if v.Op == ir.OpAlloca {
			v.MoveToEnd(entry)
		}
	}
	ir.AtEnd(entry).Jump(header)
	phis := make([]*ir.Value, len(f.Params))
	for i, param := range f.Params {
		phis[i] = header.NewPhi(param.Type)
		param.ReplaceUses(phis[i])
		phis[i].AddArg(param)
	}
	var accumulator *ir.Value
	if combine != ir.OpInvalid {
		accumulator = addAccumulator(header, combine)
	}
	for _, site := range sites {
		ir.AtEnd(site.call.Block).At(site.call.Pos).Jump(header)
		for i, phi := range phis {
			phi.AddArg(site.call.Arg(i + 1))
		}
		if site.pending != nil {
			site.pending.Flags = 0
			site.call.ReplaceUses(accumulator)
		}
		if accumulator != nil {
			accumulator.AddArg(cmp.Or(site.pending, accumulator))
		}
		site.call.Remove()
	}
}

// addAccumulator returns a phi for what is still to be combined with the result, and has every return do so.
func addAccumulator(header *ir.Block, combine ir.Op) *ir.Value {
	f := header.Func
	accumulator := header.NewPhi(f.Sig.ResultType())
	neutral, _ := identity(combine)
	accumulator.AddArg(f.Const(accumulator.Type, neutral))
	for _, b := range f.Blocks {
		if last := b.Last(); last.Op == ir.OpReturn {
			last.SetArg(0, ir.Before(last).Binary(combine, accumulator, last.Arg(0)))
		}
	}
	return accumulator
}

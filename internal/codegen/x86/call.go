package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

func (s *selector) selectCall(v *ir.Value) {
	if s.isTailCall(v) {
		return
	}
	if v.Has(ir.MustTail) {
		s.unsupported("a musttail call that passes a struct in memory or forwards variadic arguments")
	}
	s.emitCall(v, kindCall)
	s.receiveResults(v)
}

// emitCall passes the arguments of a call or invoke, and makes it.
func (s *selector) emitCall(v *ir.Value, kind instrKind) {
	sig := v.Call().Sig
	plan := placeArguments(sig)
	stack := mem(isa.RSP, 0, 0)
	if kind == kindTailCall {
		stack.Reg = incomingBase
	} else {
		s.frame.outgoing, s.frame.align = max(s.frame.outgoing, plan.stackSize), max(s.frame.align, plan.stackAlign)
	}
	for i, at := range plan.locations {
		if at.reg == isa.NoReg {
			s.passOnStack(displaced(stack, at.offset, 0), v.Arg(i+1), sig.Params[i])
		}
	}
	var buffer [len(argumentRegs) + vectorArgumentRegs + 2]pin
	pins := buffer[:0]
	for i, at := range plan.locations {
		if arg := v.Arg(i + 1); at.reg != isa.NoReg && arg.Op != ir.OpUndef {
			pins = append(pins, pin{reg: s.passed(arg, sig.Params[i].Attrs), allowed: regSet(at.reg)})
		}
	}
	if sig.Variadic {
		pins = append(pins, pin{reg: s.intConstant(ir.I32, int64(plan.vector)).Reg, allowed: regSet(isa.RAX)})
	}
	var target isa.Operand
	switch callee := v.Arg(0); {
	case callee.Op == ir.OpAddr && callee.Aux == 0:
		target = s.symbolic(isa.Label, isa.PLT, callee.Symbol())
	case kind == kindTailCall:
		// The epilogue leaves this register alone.
		target = gpr(isa.R11, 8)
		pins = append(pins, pin{reg: s.reg(callee), allowed: regSet(isa.R11)})
	default:
		target = s.useOrLoad(callee)
	}
	call := s.emit(isa.CALL, target)
	if call.kind, call.clobbers = kind, callerSaved; kind == kindTailCall {
		call.Op, call.clobbers = isa.JMP, 0
	}
	for _, p := range pins {
		s.pin(p)
	}
}

func (s *selector) passOnStack(slot isa.Operand, arg *ir.Value, param ir.Param) {
	switch {
	case param.Attrs&ir.ByVal != 0 && param.Size <= maxInlineCopy:
		s.copyInline(slot, s.address(arg, 0), param.Size)
	case param.Attrs&ir.ByVal != 0:
		// A call to memcpy would need the argument area itself.
		to := s.compute(isa.LEA, ir.Ptr, slot)
		repeat := s.emit(isa.MOVSB)
		repeat.Prefix, repeat.clobbers = isa.Rep, regSet(isa.RDI, isa.RSI, isa.RCX)
		s.pinUse(to.Reg, isa.RDI)
		s.pinUse(s.reg(arg), isa.RSI)
		s.pinUse(s.intConstant(ir.I64, param.Size).Reg, isa.RCX)
	case param.Attrs&(ir.SignExt|ir.ZeroExt) != 0 && arg.Type.Bits() < 32:
		s.store(slot, ir.I32, gpr(s.passed(arg, param.Attrs), 4))
	default:
		s.storeValue(slot, arg)
	}
}

// callLibrary calls a function with integer arguments, and ignores its result.
func (s *selector) callLibrary(name string, args ...isa.Reg) {
	symbol := s.f.Module.LibraryFunc(name, ir.NewSignature(ir.Void))
	call := s.emit(isa.CALL, s.symbolic(isa.Label, isa.PLT, symbol))
	call.kind, call.clobbers = kindCall, callerSaved
	for i, arg := range args {
		s.pinUse(arg, argumentRegs[i])
	}
}

// resultsOf returns, for each result of a call, the value that stands for it, or nil.
func resultsOf(call *ir.Value) []*ir.Value {
	if call.Type != ir.Tuple {
		return []*ir.Value{call}[:len(call.Call().Sig.Results)]
	}
	results := make([]*ir.Value, len(call.Call().Sig.Results))
	for use := range call.Uses() {
		if user := use.User(); user.Op == ir.OpResult {
			results[user.Aux] = user
		}
	}
	return results
}

// receiveResults makes the latest instruction define a call's results.
func (s *selector) receiveResults(call *ir.Value) {
	var regs resultRegs
	types, results := call.Call().Sig.Results, resultsOf(call)
	for i, result := range results {
		switch at := regs.next(types[i].Type); {
		case at == isa.NoReg:
			s.unsupported("a call that returns this many values")
		case at != isa.ST0 && result != nil && s.values[result.ID].reg != isa.NoReg:
			s.pinDef(s.values[result.ID].reg, at)
		}
	}
	for i, result := range results {
		switch {
		case types[i].Type != ir.F80:
		case result == nil:
			s.emit(isa.FSTP, st0)
		default:
			s.popX87(result)
		}
	}
}

// receiveFromInvoke starts a block that an invoke returns or unwinds to.
func (s *selector) receiveFromInvoke(b *ir.Block) {
	s.emitKind(kindMarker)
	if b.Preds[0].Index == 0 {
		s.receiveResults(b.Pred(0).Last())
		return
	}
	for v := b.First(); v.Op.IsProjection(); v = v.Next() {
		at := isa.RAX
		if v.Op == ir.OpSelector {
			at = isa.RDX
		}
		s.pinDef(s.define(v).Reg, at)
	}
}

// tailCallBefore returns the call that a return can jump to, or nil.
func (s *selector) tailCallBefore(ret *ir.Value) *ir.Value {
	call := ret.Prev()
	for call != nil && call.Op == ir.OpResult {
		call = call.Prev()
	}
	if call != nil && call.Op == ir.OpCall && s.isTailCall(call) {
		return call
	}
	return nil
}

// isTailCall reports whether a call can reuse the frame: nothing in it may be
// in use, and the callee must leave the results as this function would.
func (s *selector) isTailCall(call *ir.Value) bool {
	ret := call.Next()
	for ret.Op == ir.OpResult {
		ret = ret.Next()
	}
	forced := call.Has(ir.MustTail)
	if ret.Op != ir.OpReturn || !forced && (!s.Optimize || s.frame.hasObjects || call.KeepsCallerFrame()) || !s.returnsSame(call, ret) {
		return false
	}
	sig := call.Call().Sig
	if placeArguments(sig).stackSize == 0 {
		return !forced || !s.f.Sig.Variadic
	}
	for _, param := range sig.Params {
		if param.Attrs&ir.ByVal != 0 || param.Type == ir.F80 {
			return false
		}
	}
	return forced && !sig.Variadic && sig.SameABI(s.f.Sig)
}

func (s *selector) returnsSame(call, ret *ir.Value) bool {
	sig, results := call.Call().Sig, resultsOf(call)
	if pointer := structResult(s.f); pointer != nil && (len(sig.Params) == 0 || sig.Params[0].Attrs&ir.StructRet == 0 || call.Arg(1) != pointer) {
		return false
	}
	for i, result := range sig.Results {
		if result.Type == ir.F80 && i >= ret.NumArgs() {
			return false
		}
	}
	for i, result := range ret.Args() {
		if i >= len(results) || results[i] != result || s.f.Sig.Results[i].Attrs&ir.ABIAttrs&^sig.Results[i].Attrs != 0 {
			return false
		}
	}
	return true
}

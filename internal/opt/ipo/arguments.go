package ipo

// Arguments of internal functions.
//
// It assumes nothing. In a function that is only called directly, a parameter
// that is the same constant in every call becomes that constant (Callahan,
// Cooper, Kennedy and Torczon, "Interprocedural constant propagation", 1986),
// as does a constant result in its callers. Parameters and results that are not
// needed go, and a pointer that every caller keeps to itself becomes restrict.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// maxArgumentRounds bounds how far a constant travels down a chain of calls.
const maxArgumentRounds = 4

// maxRestrictCalls bounds the calls that are examined to make one function's parameters restrict.
const maxRestrictCalls = 8

// calledFunc is a function with all of its calls.
type calledFunc struct {
	*ir.Func
	calls []*ir.Value
}

// OptimizeArguments propagates constant arguments and drops needless ones.
func OptimizeArguments(_ *pass.Context, m *ir.Module) (changed bool) {
	var funcs []calledFunc
	for _, s := range closedSymbols(m) {
		if calls := directCalls(s); len(calls) > 0 && hasFreeSignature(s.Func) {
			funcs = append(funcs, calledFunc{s.Func, calls})
		}
	}
	for range maxArgumentRounds {
		progress := false
		for _, f := range funcs {
			progress = f.propagateConstants() || progress
			progress = f.propagateResult() || progress
			progress = f.dropParams() || progress
		}
		if !progress {
			break
		}
		changed = true
	}
	var aliases callerAliases
	for _, f := range funcs {
		changed = f.dropResult() || changed
		changed = f.inferRestrict(&aliases) || changed
	}
	return changed
}

// directCalls returns a function's calls, or nil if it has any other use.
func directCalls(s closedSymbol) (calls []*ir.Value) {
	for _, address := range s.addresses {
		for use := range address.Uses() {
			call := use.User()
			if s.Func == nil || use.Index() != 0 || call.Callee() != s.Func || call.Has(ir.MustTail) || !call.Call().Sig.SameABI(s.Func.Sig) {
				return nil
			}
			calls = append(calls, call)
		}
	}
	return calls
}

func hasFreeSignature(f *ir.Func) bool {
	for _, b := range f.Blocks {
		last := b.Last().Prev()
		for last != nil && last.Op.IsProjection() {
			last = last.Prev()
		}
		if last != nil && last.Has(ir.MustTail) {
			return false
		}
	}
	return !f.Sig.Variadic && !IsNaked(f)
}

func (f calledFunc) propagateConstants() (changed bool) {
	for i, param := range f.Params {
		if param.NumUses() == 0 || f.Sig.Params[i].Attrs&ir.ByVal != 0 {
			continue
		}
		if constant := f.commonConstant(i); constant != nil {
			param.ReplaceUses(f.Import(constant))
			if mayPointToVariable(constant) {
				f.forget(ir.ArgMemOnly | ir.LibraryMemOnly)
			}
			changed = true
		}
	}
	return changed
}

func mayPointToVariable(constant *ir.Value) bool {
	if constant.Op != ir.OpAddr {
		return constant.Type.IsPtr() && !constant.IsIntConst(0)
	}
	s := constant.Symbol()
	return s.Func == nil && (s.Data == nil || !s.Data.Constant)
}

// forget withdraws attributes from the function and from each call.
func (f calledFunc) forget(attrs ir.Attrs) {
	f.Attrs &^= attrs
	for _, call := range f.calls {
		description := *call.Call()
		description.Attrs &^= attrs
		call.SetCall(&description)
	}
}

func (f calledFunc) commonConstant(i int) (common *ir.Value) {
	for _, call := range f.calls {
		switch arg := call.Arg(1 + i); {
		case arg == f.Params[i]:
		case !arg.IsConstant() || common != nil && !common.SameOperation(arg):
			return nil
		default:
			common = arg
		}
	}
	return common
}

func (f calledFunc) propagateResult() (changed bool) {
	var common *ir.Value
	for _, b := range f.Blocks {
		if end := b.Last(); end.Op == ir.OpReturn {
			if end.NumArgs() != 1 || !end.Arg(0).IsConstant() || common != nil && common != end.Arg(0) {
				return false
			}
			common = end.Arg(0)
		}
	}
	for _, call := range f.calls {
		if common != nil && call.Op == ir.OpCall && call.NumUses() > 0 {
			call.ReplaceUses(call.Block.Func.Import(common))
			changed = true
		}
	}
	return changed
}

// inferRestrict marks the parameters that are the only way in which the function can reach their objects.
func (f calledFunc) inferRestrict(aliases *callerAliases) (changed bool) {
	for i, param := range f.Sig.Params {
		if param.Attrs&(ir.NoCapture|ir.NoAlias|ir.ByVal) != ir.NoCapture || len(f.calls) > maxRestrictCalls {
			continue
		}
		if !slices.ContainsFunc(f.calls, func(call *ir.Value) bool { return !aliases.isExclusive(call, 1+i) }) {
			f.Sig, changed = cloneSignature(f.Sig), true
			f.Sig.Params[i].Attrs |= ir.NoAlias
		}
	}
	return changed
}

// callerAliases keeps what it knows for as long as the calls are in one function.
type callerAliases struct {
	analysis.Aliases
	caller *ir.Func
}

func (a *callerAliases) isExclusive(call *ir.Value, index int) bool {
	if a.caller != call.Block.Func {
		a.caller = call.Block.Func
		a.Reset(a.caller)
	}
	object := analysis.Location{Pointer: call.Arg(index), Size: analysis.UnknownSize}
	for i, arg := range call.Args() {
		if i != index && i > 0 && arg.Type.IsPtr() && !a.NeverOverlap(object, analysis.Location{Pointer: arg, Size: analysis.UnknownSize}) {
			return false
		}
	}
	return a.IsPrivate(object.Pointer)
}

// isNeeded reports whether parameter i does more than pass itself on to the next level of recursion.
func (f calledFunc) isNeeded(i int) bool {
	params := f.Sig.Params
	if params[i].Attrs&(ir.Paired|ir.StructRet) != 0 || i > 0 && params[i-1].Attrs&ir.Paired != 0 {
		return true
	}
	for use := range f.Params[i].Uses() {
		if use.User().Callee() != f.Func || use.Index() != 1+i {
			return true
		}
	}
	return false
}

func (f calledFunc) dropParams() (changed bool) {
	for i := len(f.Params) - 1; i >= 0; i-- {
		if f.isNeeded(i) {
			continue
		}
		for _, call := range f.calls {
			for arg := 1 + i; arg+1 < call.NumArgs(); arg++ {
				call.SetArg(arg, call.Arg(arg+1))
			}
			call.TruncateArgs(call.NumArgs() - 1)
		}
		f.editSignature(func(sig *ir.Signature) { sig.Params = slices.Delete(sig.Params, i, i+1) })
		f.Params, changed = slices.Delete(f.Params, i, i+1), true
	}
	for i, param := range f.Params {
		param.Aux = int64(i)
	}
	return changed
}

func (f calledFunc) dropResult() bool {
	if len(f.Sig.Results) == 0 || slices.ContainsFunc(f.calls, func(call *ir.Value) bool { return call.NumUses() > 0 }) {
		return false
	}
	f.editSignature(func(sig *ir.Signature) { sig.Results = nil })
	for _, call := range f.calls {
		if call.Op == ir.OpCall {
			call.Type = ir.Void
		}
	}
	for _, b := range f.Blocks {
		if b.Last().Op == ir.OpReturn {
			b.Last().TruncateArgs(0)
		}
	}
	return true
}

// editSignature makes one change to the function's signature and to each call's.
func (f calledFunc) editSignature(edit func(*ir.Signature)) {
	f.Sig = cloneSignature(f.Sig)
	edit(f.Sig)
	for _, call := range f.calls {
		description := *call.Call()
		description.Sig = cloneSignature(description.Sig)
		edit(description.Sig)
		call.SetCall(&description)
	}
}

package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// convention is one stage's way of passing the values that it rewrites.
type convention interface {
	// applies reports whether values of type t are passed in another form.
	applies(t ir.Type) bool
	// lower returns the parameters that stand for p.
	lower(p ir.Param) []ir.Param
	// split returns the values to pass for x, which p describes.
	split(x *ir.Value, p ir.Param) []*ir.Value
	// join replaces v, now that the values that stand for it have arrived.
	join(v *ir.Value, parts []*ir.Value)
}

func appliesToAny(c convention, params []ir.Param) bool {
	for i := range params {
		if c.applies(params[i].Type) {
			return true
		}
	}
	return false
}

// lowerParams returns the new parameters, and the index among them at which
// each old one starts, followed by their number.
func lowerParams(c convention, params []ir.Param) (lowered []ir.Param, starts []int) {
	for _, p := range params {
		starts = append(starts, len(lowered))
		if c.applies(p.Type) {
			lowered = append(lowered, c.lower(p)...)
		} else {
			lowered = append(lowered, p)
		}
	}
	return lowered, append(starts, len(lowered))
}

// repeatParam returns count parameters like p but of type t.
func repeatParam(p ir.Param, t ir.Type, count int) []ir.Param {
	p.Type = t
	return slices.Repeat([]ir.Param{p}, count)
}

// lowerOwnSignature rewrites the function's parameters and signature. It
// returns the old results, for lowerBoundary.
func (l *legalizer) lowerOwnSignature(c convention) []ir.Param {
	old := l.Sig
	if !appliesToAny(c, old.Params) && !appliesToAny(c, old.Results) {
		return old.Results
	}
	l.changed = true
	l.Builder = ir.Before(l.Entry().First())
	params, starts := lowerParams(c, old.Params)
	results, _ := lowerParams(c, old.Results)
	values := make([]*ir.Value, len(params))
	for i, v := range l.Params {
		start, end := starts[i], starts[i+1]
		if !c.applies(v.Type) {
			v.Aux, values[start] = int64(start), v
			continue
		}
		for n := start; n < end; n++ {
			values[n] = l.NewParam(n, params[n].Type)
		}
		c.join(v, values[start:end])
	}
	l.Params, l.Sig = values, &ir.Signature{Params: params, Results: results, Variadic: old.Variadic}
	return old.Results
}

// isBoundary reports whether v passes values by a signature.
func isBoundary(v *ir.Value) bool { return v.Op == ir.OpReturn || v.Op.IsCall() }

// lowerBoundary rewrites a call, or a return of the given results, and reports
// whether it had to.
func (l *legalizer) lowerBoundary(c convention, v *ir.Value, results []ir.Param) bool {
	if v.Op == ir.OpReturn {
		for _, arg := range v.Args() {
			if c.applies(arg.Type) {
				lowerArgs(c, v, 0, results)
				return true
			}
		}
		return false
	}
	sig := v.Call().Sig
	if !appliesToAny(c, sig.Params) && !appliesToAny(c, sig.Results) {
		return false
	}
	if v.Op == ir.OpIntrinsic || v.Op == ir.OpAsm {
		l.refuseOperands(c, v)
		return false
	}
	call := *v.Call()
	params, _ := lowerParams(c, sig.Params)
	lowered, starts := lowerParams(c, sig.Results)
	call.Sig = &ir.Signature{Params: params, Results: lowered, Variadic: sig.Variadic}
	lowerArgs(c, v, v.FirstCallArg(), sig.Params)
	if v.Type == ir.Tuple || !c.applies(v.Type) {
		v.SetCall(&call)
		if v.Type == ir.Tuple {
			l.lowerProjections(c, v, starts)
		}
		return true
	}
	replacement := l.Call(v.Op, &call, v.CopyArgs()...).WithFlags(v.Flags)
	replacement.Aux = v.Aux
	c.join(v, l.results(replacement, 0, len(lowered)))
	return true
}

// refuseOperands names the first type that an intrinsic or inline assembly cannot take.
func (l *legalizer) refuseOperands(c convention, v *ir.Value) {
	construct := "inline assembly"
	if v.Op == ir.OpIntrinsic {
		construct = "llvm." + v.Call().Name
	}
	for _, p := range slices.Concat(v.Call().Sig.Params, v.Call().Sig.Results) {
		if c.applies(p.Type) {
			l.fail(construct + " on " + p.Type.String() + " for this CPU")
		}
	}
}

// lowerArgs splits v's arguments from first on, which params describe.
func lowerArgs(c convention, v *ir.Value, first int, params []ir.Param) {
	var args []*ir.Value
	for i, p := range params {
		if arg := v.Arg(first + i); c.applies(p.Type) {
			args = append(args, c.split(arg, p)...)
		} else {
			args = append(args, arg)
		}
	}
	setArgs(v, first, args)
}

// setArgs replaces v's arguments from first on.
func setArgs(v *ir.Value, first int, args []*ir.Value) {
	v.TruncateArgs(first)
	for _, arg := range args {
		v.AddArg(arg)
	}
}

// projectionsOf returns the readers of a call's results.
func projectionsOf(call *ir.Value) []*ir.Value {
	var projections []*ir.Value
	for use := range call.Uses() {
		if use.User().Op == ir.OpResult {
			projections = append(projections, use.User())
		}
	}
	return projections
}

// lowerProjections points the readers of a call's results at their new places.
func (l *legalizer) lowerProjections(c convention, call *ir.Value, starts []int) {
	for _, v := range projectionsOf(call) {
		start, end := starts[v.Aux], starts[v.Aux+1]
		if !c.applies(v.Type) {
			v.Aux = int64(start)
			continue
		}
		l.Builder = ir.Before(v)
		parts := l.results(call, start, end)
		after := v
		for after.Op.IsProjection() {
			after = after.Next()
		}
		l.Builder = ir.Before(after).At(v.Pos)
		c.join(v, parts)
	}
}

// results reads a range of a call's results.
func (l *legalizer) results(call *ir.Value, start, end int) []*ir.Value {
	parts := make([]*ir.Value, end-start)
	for i := range parts {
		parts[i] = l.Result(call, start+i)
	}
	return parts
}

// intrinsic calls one of package target's intrinsics, and returns its count results of type t.
func (l *legalizer) intrinsic(name string, attrs ir.Attrs, t ir.Type, count int, args ...*ir.Value) []*ir.Value {
	sig := &ir.Signature{Params: make([]ir.Param, len(args)), Results: repeatParam(ir.Param{}, t, count)}
	for i, arg := range args {
		sig.Params[i].Type = arg.Type
	}
	return l.results(l.Call(ir.OpIntrinsic, &ir.Call{Sig: sig, Name: name, Attrs: attrs}, args...), 0, count)
}

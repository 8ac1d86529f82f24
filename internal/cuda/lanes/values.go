package lanes

// Emission of values, in the form that their shape allows.

import (
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/vectorize"
)

// lanesOf is a value of the thread in all lanes.
type lanesOf struct {
	// base is what the first lane of a strided value holds, or would if it were on.
	base *ir.Value
	// guard says whether a guarded value has its stride.
	guard *ir.Value
	// vector is that of a guarded or varying value.
	vector *ir.Value
	// offsets is a guarded phi's vector less its base. A loop that steps the
	// value changes only the base, and so carries no vector for it.
	offsets *ir.Value
}

// phiVariables carry the parts of a phi's lanesOf along edges.
type phiVariables struct{ base, guard, vector *variable }

// scalar returns a uniform value, or the base of a strided one.
func (e *emitter) scalar(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpParam:
		return e.Params[v.Aux]
	case v.Block == nil:
		return e.Import(v)
	}
	return e.values[v.ID].base
}

func (e *emitter) guard(v *ir.Value) *ir.Value {
	if e.shapes.of(v).form == guarded {
		return e.values[v.ID].guard
	}
	return e.Bool(true)
}

// steps returns the vector 0, stride, 2 * stride and so on.
func (e *emitter) steps(t ir.Type, stride int64) *ir.Value {
	numbers := make([]int64, e.lanes)
	for i := range numbers {
		numbers[i] = int64(i) * stride
	}
	return e.ConstLanes(t.AsInt().Vector(e.lanes), numbers)
}

// advance adds an integer to an integer or a pointer.
func (e *emitter) advance(x, distance *ir.Value) *ir.Value {
	switch {
	case distance.IsIntConst(0):
		return x
	case x.Type.IsPtr():
		return e.Binary(ir.OpPtrAdd, x, distance)
	}
	return e.Binary(ir.OpAdd, x, distance)
}

// widening gives a Widener the values that it need not compute.
type widening struct {
	*emitter
	// afresh computes guarded values again, so that a rare path that needs
	// their vectors does not keep them alive on the common one.
	afresh bool
}

func (widening) Varies(*ir.Value) bool { return true }

func (widening) Always(*ir.Block) bool { return true }

func (widening) Width(*ir.Value) vectorize.Width { return vectorize.Width{} }

func (w widening) Supply(v *ir.Value) *ir.Value {
	own, made := w.shapes.of(v), lanesOf{}
	if v.Block != nil {
		made = w.values[v.ID]
	}
	switch {
	case own == uniform:
		return w.Splat(w.scalar(v), w.lanes)
	case own.form == exact:
		return w.advance(w.Splat(made.base, w.lanes), w.steps(v.Type, own.stride))
	case made.vector != nil && (own.form == varying || !w.afresh):
		return made.vector
	case made.offsets != nil:
		return w.advance(w.Splat(made.base, w.lanes), made.offsets)
	case v.Op == ir.OpFreeze:
		return w.Unary(ir.OpFreeze, w.widener.Vector(v.Arg(0)))
	case !v.CanSpeculate():
		// A lane that is off must not divide by zero.
		x, y := w.widener.Vector(v.Arg(0)), w.widener.Vector(v.Arg(1))
		return w.Binary(v.Op, x, w.Select(w.mask.lanes, y, w.Const(y.Type, 1)))
	}
	return nil
}

func (w widening) vector(v *ir.Value) *ir.Value {
	w.widener.Start(w, w.lanes, w.Builder, w.Builder)
	return w.widener.Vector(v)
}

func (e *emitter) vector(v *ir.Value) *ir.Value { return widening{emitter: e}.vector(v) }

// rareVector is vector for a path that is seldom taken.
func (e *emitter) rareVector(v *ir.Value) *ir.Value { return widening{e, true}.vector(v) }

// copyWith emits v with other arguments.
func (e *emitter) copyWith(v *ir.Value, argument func(i int, arg *ir.Value) *ir.Value) *ir.Value {
	copied := e.CloneValue(v)
	for i, arg := range v.Args() {
		copied.AddArg(argument(i, arg))
	}
	// Threads may reuse memory under another type, and barriers will not stay to say so.
	copied.Tag = nil
	return e.Place(copied)
}

func (e *emitter) copyScalar(v *ir.Value) *ir.Value {
	return e.copyWith(v, func(_ int, arg *ir.Value) *ir.Value { return e.scalar(arg) })
}

func (e *emitter) emitValue(v *ir.Value) {
	made := &e.values[v.ID]
	*made = lanesOf{}
	switch own, op := e.shapes.of(v), device.OpOf(v); {
	case v.Op == ir.OpPhi:
		e.readPhi(v)
	case op != device.None:
		e.emitDeviceOperation(v, op)
	case v.Op == ir.OpAlloca:
		made.base = e.Alloca(v.Aux*int64(e.lanes), max(v.Align(), cacheLine))
		e.made.Locals = append(e.made.Locals, made.base)
	case own == uniform && !e.hasStridedArgument(v):
		made.base = e.copyScalar(v)
	case own.isStrided():
		e.emitStrided(v)
	case v.Op.IsPure() || v.Op == ir.OpFreeze:
		made.vector = e.vector(v)
	case v.Op == ir.OpLoad && hasVectorForm(v):
		made.vector = e.emitLoad(v)
	case v.Op == ir.OpStore && hasVectorForm(v):
		e.emitStore(v)
	case isSummable(v) && e.shapes.of(v.Arg(0)) == uniform:
		e.emitSummedAtomic(v)
	default:
		made.vector = e.emitPerLane(v, e.vector)
	}
}

// hasStridedArgument finds the values that are uniform only because strides cancel.
func (e *emitter) hasStridedArgument(v *ir.Value) bool {
	for _, arg := range v.Args() {
		if e.shapes.of(arg) != uniform {
			return true
		}
	}
	return false
}

func (e *emitter) emitStrided(v *ir.Value) {
	made := &e.values[v.ID]
	// The first lane may be off, and then need not keep the promises of the flags.
	made.base = e.copyScalar(v)
	made.base.Flags &^= ir.PoisonFlags
	switch {
	case v.Op == ir.OpOr && v.Has(ir.Disjoint):
		made.base.Op = ir.OpAdd
	case v.Op == ir.OpZExt && v.Has(ir.NonNeg):
		made.base.Op = ir.OpSExt
	case v.Op == ir.OpSDiv && !e.isLevel(v):
		made.base.Op = ir.OpUDiv
	case v.Op == ir.OpSRem && !e.isLevel(v):
		made.base.Op = ir.OpURem
	}
	if e.shapes.of(v).form != guarded {
		return
	}
	made.guard = e.ownGuard(v, made.base)
	for _, arg := range v.Args() {
		made.guard = e.and(made.guard, e.guard(arg))
	}
	made.vector = e.vector(v)
}

// isLevel reports whether v is simply computed once from arguments without a stride.
func (e *emitter) isLevel(v *ir.Value) bool {
	for _, arg := range v.Args() {
		if e.shapes.of(arg).stride != 0 {
			return false
		}
	}
	return v.CanSpeculate()
}

// ownGuard tests what strideOf assumed of an operation.
func (e *emitter) ownGuard(v, base *ir.Value) *ir.Value {
	if e.isLevel(v) {
		return e.Bool(true)
	}
	x, span := base.Arg(0), e.shapes.span(v.Arg(0))
	// staysBelow tests that the lanes' low bits do not carry.
	staysBelow := func(low int64) *ir.Value {
		return e.Compare(ir.ULE, e.BinaryConst(ir.OpAnd, x, low), e.Const(x.Type, low-span))
	}
	switch base.Op {
	case ir.OpSExt, ir.OpZExt:
		return e.doesNotWrap(x, span, base.Op == ir.OpSExt)
	case ir.OpLShr, ir.OpAShr:
		if e.shapes.of(v).stride == 0 {
			return staysBelow(1<<v.Arg(1).Aux - 1)
		}
		return e.doesNotWrap(x, span, base.Op == ir.OpAShr)
	case ir.OpAnd:
		return staysBelow(v.Arg(1).Aux)
	case ir.OpUDiv, ir.OpURem:
		divisor := base.Arg(1)
		last := e.BinaryConst(ir.OpAdd, e.Binary(ir.OpURem, x, divisor), span)
		isPositive := e.Compare(ir.ULE, x, e.Const(x.Type, 1<<(x.Type.Bits()-1)-1-span))
		return e.and(isPositive, e.Compare(ir.SLT, last, divisor))
	}
	return e.Bool(true)
}

// doesNotWrap tests that x + span stays in the range of its type.
func (e *emitter) doesNotWrap(x *ir.Value, span int64, signed bool) *ir.Value {
	least, order := int64(0), ir.Unsigned
	if signed {
		least, order = -1<<(x.Type.Bits()-1), 0
	}
	if span < 0 {
		return e.Compare(ir.SGE|order, x, e.Const(x.Type, least-span))
	}
	return e.Compare(ir.SLE|order, x, e.Const(x.Type, least-1-span))
}

func (e *emitter) variablesOf(phi *ir.Value) *phiVariables {
	if e.phis[phi.ID] == nil {
		variables := &phiVariables{}
		switch e.shapes.of(phi).form {
		case varying:
			variables.vector = e.newVariable(phi.Type.Vector(e.lanes))
		case guarded:
			variables.guard, variables.vector = e.newVariable(ir.I1), e.newVariable(phi.Type.AsInt().Vector(e.lanes))
			fallthrough
		default:
			variables.base = e.newVariable(phi.Type)
		}
		e.phis[phi.ID] = variables
	}
	return e.phis[phi.ID]
}

// resetPhi keeps a phi's values of an earlier iteration from seeming alive.
func (e *emitter) resetPhi(phi *ir.Value) {
	variables := e.variablesOf(phi)
	for _, v := range []*variable{variables.base, variables.guard, variables.vector} {
		if v != nil {
			e.write(v, e.Undef(v.typ))
		}
	}
}

func (e *emitter) readPhi(phi *ir.Value) {
	variables, made := e.variablesOf(phi), &e.values[phi.ID]
	switch e.shapes.of(phi).form {
	case varying:
		made.vector = e.read(variables.vector)
	case guarded:
		made.guard, made.offsets = e.read(variables.guard), e.read(variables.vector)
		fallthrough
	default:
		made.base = e.read(variables.base)
	}
}

// passArguments gives the phis at the end of an edge their values, in the lanes that take it.
func (e *emitter) passArguments(edge ir.Edge) {
	to := edge.Block
	blends := e.shapes.blocks[to.ID].mixes && !e.gates[to.ID].isEmpty
	for phi := range to.Phis() {
		arg, variables := phi.Arg(edge.Index), e.variablesOf(phi)
		switch own := e.shapes.of(phi); {
		case arg.Op == ir.OpUndef && blends:
		case arg.Op == ir.OpUndef:
			e.resetPhi(phi)
			if own.form == guarded {
				e.write(variables.guard, e.Bool(false))
			}
		case own.form == varying && blends:
			e.write(variables.vector, e.Select(e.mask.lanes, e.vector(arg), e.read(variables.vector)))
		case own.form == varying:
			e.write(variables.vector, e.vector(arg))
		case own.form == guarded:
			e.write(variables.guard, e.guard(arg))
			e.write(variables.vector, e.offsets(arg))
			fallthrough
		default:
			e.write(variables.base, e.scalar(arg))
		}
	}
}

// offsets returns a strided value's vector less its base.
func (e *emitter) offsets(v *ir.Value) *ir.Value {
	for (v.Op == ir.OpAdd || v.Op == ir.OpPtrAdd) && e.shapes.of(v.Arg(1)) == uniform {
		v = v.Arg(0)
	}
	switch own := e.shapes.of(v); {
	case own.form == exact:
		return e.steps(v.Type, own.stride)
	case v.Op == ir.OpPhi:
		return e.values[v.ID].offsets
	}
	t := v.Type.AsInt()
	return e.Binary(ir.OpSub, e.Reinterpret(t.Vector(e.lanes), e.vector(v)), e.Splat(e.Reinterpret(t, e.scalar(v)), e.lanes))
}

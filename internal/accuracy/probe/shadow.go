package probe

// The run in higher precision. Beside each float or double goes a double that
// holds what it lacks of the real value, as in EFTSanitizer (Chowdhary and
// Nagarakatte, 2022). The program itself computes, and so branches, as before.

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// Watch is part of a site to be sampled with its inputs' errors. Root and Leaves index the site's terms.
type Watch struct {
	Site, Root int
	Leaves     []int
	// Formula, if set, is computed in its place, so that what follows sees the repaired value. Its variables are the leaves.
	Formula *expr.Node
}

// Confirm makes a module compute in higher precision too, and watches some expressions and, by index, some sums and totals.
func (p *Plan) Confirm(lifted *lift.Lifted, isDevice bool, watches []Watch, sums, totals []int) Observed {
	// Until the errors are computed, a freeze of a value stands for its error.
	isRequest := map[*ir.Value]bool{}
	in := &instrumenter{plan: p, errorOf: func(b ir.Builder, v *ir.Value) *ir.Value {
		request := b.Unary(ir.OpFreeze, widen(b, v))
		isRequest[request] = true
		return request
	}}
	var observed Observed
	for _, i := range sums {
		observed.Sums = append(observed.Sums, in.track(lifted.Sums[i]))
	}
	for _, i := range totals {
		observed.Totals = append(observed.Totals, in.guard(lifted.Totals[i]))
	}
	var replacements [][2]*ir.Value
	for _, w := range watches {
		terms := lifted.Sites[w.Site].Terms
		root, leaves := terms[w.Root], make([]*lift.Term, len(w.Leaves))
		for i, leaf := range w.Leaves {
			leaves[i] = terms[leaf]
		}
		within := slices.DeleteFunc(lift.Order(root, func(t *lift.Term) bool { return slices.Contains(leaves, t) }),
			func(t *lift.Term) bool { return slices.Contains(leaves, t) })
		if observed.Sites = append(observed.Sites, in.sample(root, within, leaves)); w.Formula != nil {
			replacements = append(replacements, [2]*ir.Value{root.Value, compute(after(root.Value), w.Formula, leaves, root.Value.Type)})
		}
	}
	for _, pair := range replacements {
		pair[0].ReplaceUses(pair[1])
	}
	for _, f := range lifted.Module.Funcs() {
		(&shadower{errors: map[*ir.Value]*ir.Value{}, isRequest: isRequest, rounders: lifted.Rounders, inline: !isDevice}).function(f)
	}
	return observed
}

func convert(b ir.Builder, v *ir.Value, t ir.Type) *ir.Value {
	if v.Type == ir.F64 && t == ir.F32 {
		return b.Emit(ir.OpFPTrunc, t, v)
	} else if t == ir.F64 {
		return widen(b, v)
	}
	return v
}

// compute builds a formula, with both sides of every branch.
func compute(b ir.Builder, formula *expr.Node, leaves []*lift.Term, result ir.Type) *ir.Value {
	values := map[*expr.Node]*ir.Value{}
	t := lift.TypeOf(formula.Graph.Format)
	for _, n := range expr.Order(formula) {
		args := make([]*ir.Value, len(n.Args))
		for i, arg := range n.Args {
			args[i] = values[arg]
		}
		switch {
		case n.Op == expr.Variable:
			values[n] = convert(b, leaves[n.Index].Value, t)
		case len(args) == 0:
			values[n] = b.Float(t, n.Rounded)
		case n.Op.IsTest():
			values[n] = test(b, n.Op, args)
		case n.Op == expr.If:
			values[n] = b.Select(args[0], args[1], args[2])
		case n.Op.IsLibrary() && t == ir.F32:
			values[n] = b.CallLibrary(n.Op.String()+"f", ir.Stateless, t, args...)
		case n.Op.IsLibrary():
			values[n] = b.CallLibrary(n.Op.String(), ir.Stateless, t, args...)
		default:
			values[n] = b.Emit(lift.Instruction(n.Op), t, args...)
		}
	}
	return convert(b, values[formula], result)
}

// test builds the tests that a repair may use.
func test(b ir.Builder, op expr.Op, args []*ir.Value) *ir.Value {
	switch x := args[0]; op {
	case expr.And:
		return b.Binary(ir.OpAnd, x, args[1])
	case expr.Or:
		return b.Binary(ir.OpOr, x, args[1])
	case expr.Not:
		return b.Not(x)
	case expr.IsNaN:
		return b.Compare(ir.FUNO, x, x)
	case expr.IsFinite:
		return b.Compare(ir.FOLE, b.Unary(ir.OpFAbs, x), b.Float(x.Type, lift.FormatOf(x.Type).Max()))
	}
	return b.Compare(map[expr.Op]ir.Cond{expr.Less: ir.FOLT, expr.LessEqual: ir.FOLE, expr.Equal: ir.FOEQ}[op], args[0], args[1])
}

// shadower computes the errors in one function.
type shadower struct {
	errors              map[*ir.Value]*ir.Value
	isRequest, rounders map[*ir.Value]bool
	// inline has loads read the table of shadows themselves.
	inline bool
	table  *ir.Value
}

// The slots in which errors pass between functions are the arguments' numbers, and from here on the results'.
const firstResultSlot = 64

func isReal(v *ir.Value) bool { return lift.FormatOf(v.Type) != 0 }

func (s *shadower) errorOf(f *ir.Func, v *ir.Value) *ir.Value {
	if e := s.errors[v]; e != nil {
		return e
	}
	return f.Zero(ir.F64)
}

func (s *shadower) function(f *ir.Func) {
	f.RemoveUnreachable()
	var values, phis []*ir.Value
	for _, block := range analysis.ReversePostorder(f) {
		values = slices.AppendSeq(values, block.Values())
	}
	start := ir.Before(f.Entry().First())
	for i, parameter := range f.Params {
		if isReal(parameter) && parameter.NumUses() > 0 {
			s.errors[parameter] = callRuntime(start, "receive", ir.F64, f.Const(ir.I32, int64(i)), widen(start, parameter))
		}
	}
	for _, v := range values {
		switch {
		case s.isRequest[v]:
			v.ReplaceWith(s.errorOf(f, v.Arg(0)))
		case v.Op == ir.OpPhi && isReal(v):
			s.errors[v], phis = v.Block.NewPhi(ir.F64), append(phis, v)
		default:
			if s.send(v); isReal(v) && !s.rounders[v] {
				s.errors[v] = s.derive(after(v), v)
			}
		}
	}
	for _, phi := range phis {
		for _, arg := range phi.Args() {
			s.errors[phi].AddArg(s.errorOf(f, arg))
		}
	}
}

// isOpaque reports whether a call is of a function that has no shadow.
func isOpaque(call *ir.Value) bool {
	op, _ := lift.OperationOf(call)
	return call.Op != ir.OpCall && call.Op != ir.OpInvoke || op != expr.Number || call.Call().Sig.Variadic || isRuntime(call)
}

func isRuntime(call *ir.Value) bool {
	return call.Callee() != nil && strings.HasPrefix(call.Callee().Name(), device.ProbePrefix)
}

// send hands on the errors of what an instruction stores, copies, passes or returns.
func (s *shadower) send(v *ir.Value) {
	b := ir.Before(v)
	pass := func(slot int, value *ir.Value) {
		if isReal(value) {
			callRuntime(b, "send", ir.Void, b.Const(ir.I32, int64(slot)), widen(b, value), s.errorOf(b.Func, value))
		}
	}
	switch {
	case v.Op == ir.OpStore && isReal(v.Arg(1)):
		callRuntime(b, "store", ir.Void, v.Arg(0), b.Const(ir.I32, v.Arg(1).Type.Size()), widen(b, v.Arg(1)), s.errorOf(b.Func, v.Arg(1)))
	case v.Op == ir.OpMemcpy || v.Op == ir.OpMemmove:
		callRuntime(b, "copy", ir.Void, v.Arg(0), v.Arg(1), v.Arg(2))
	case v.Callee() != nil && v.Callee().Name() == "cudaMemcpy" && v.NumArgs() == 5:
		callRuntime(b, "copy", ir.Void, v.Arg(1), v.Arg(2), v.Arg(3))
	case v.Op == ir.OpReturn && (v.Prev() == nil || !v.Prev().Has(ir.MustTail)):
		for i, result := range v.Args() {
			pass(firstResultSlot+i, result)
		}
	case v.Op.IsCall() && !isOpaque(v):
		for i := 1; i < v.NumArgs(); i++ {
			pass(i-1, v.Arg(i))
		}
	}
}

// derive returns a value's error, or nil if it counts as exact.
func (s *shadower) derive(b ir.Builder, v *ir.Value) *ir.Value {
	errorOf := func(i int) *ir.Value { return s.errorOf(b.Func, v.Arg(i)) }
	switch op, operands := lift.OperationOf(v); {
	case operands != nil && !lift.IsStepwise(op):
		return s.operation(b, op, v, operands)
	case v.Op == ir.OpLoad:
		return s.load(b, v)
	case v.Op == ir.OpCall && !isOpaque(v) && !v.Has(ir.MustTail), v.Op == ir.OpResult && !isOpaque(v.Arg(0)):
		return callRuntime(b, "receive", ir.F64, b.Const(ir.I32, firstResultSlot+v.Aux), widen(b, v))
	case v.Op == ir.OpSelect:
		return b.Select(v.Arg(0), errorOf(1), errorOf(2))
	case v.Op == ir.OpFreeze || v.Op == ir.OpFPExt:
		return errorOf(0)
	case v.Op == ir.OpFPTrunc && isReal(v.Arg(0)):
		return b.Binary(ir.OpFAdd, b.Binary(ir.OpFSub, v.Arg(0), widen(b, v)), errorOf(0))
	}
	return nil
}

// load returns the error that was stored with a value, as the runtime's whet_probe_load does.
func (s *shadower) load(b ir.Builder, v *ir.Value) *ir.Value {
	if !s.inline {
		return callRuntime(b, "load", ir.F64, v.Arg(0), b.Const(ir.I32, v.Type.Size()), widen(b, v))
	}
	if s.table == nil {
		s.table = ir.Before(b.Entry().First()).CallLibrary(device.ProbePrefix+"shadows", ir.Stateless, ir.Ptr)
	}
	const entrySize = 2 * wordSize
	size := v.Type.Size()
	within := b.BinaryConst(ir.OpAnd, b.Reinterpret(ir.I64, v.Arg(0)), (1<<shadowBits-1)*size)
	entry := b.Binary(ir.OpPtrAdd, b.Offset(s.table, size/wordSize*entrySize<<shadowBits), b.BinaryConst(ir.OpMul, within, entrySize/size))
	isCurrent := b.Compare(ir.FOEQ, b.Load(ir.F64, entry, wordSize), widen(b, v))
	return b.Select(isCurrent, b.Load(ir.F64, b.Offset(entry, wordSize), wordSize), b.Zero(ir.F64))
}

// pair is a value and its error, as doubles.
type pair struct{ value, lack *ir.Value }

func (s *shadower) operation(b ir.Builder, op expr.Op, v *ir.Value, operands []*ir.Value) *ir.Value {
	var args [3]pair
	for i := range args {
		operand := operands[min(i, len(operands)-1)]
		args[i] = pair{widen(b, operand), s.errorOf(b.Func, operand)}
	}
	e, result := exact{b}, widen(b, v)
	var found pair
	switch x, y := args[0], args[1]; op {
	case expr.Neg:
		return e.negated(x).lack
	case expr.Add:
		found = e.sum(x, y)
	case expr.Sub:
		found = e.sum(x, e.negated(y))
	case expr.Mul:
		found = e.product(x, y)
	case expr.Div:
		found = e.quotient(x, y)
	case expr.Fma:
		found = e.sum(e.product(x, y), args[2])
	default:
		return callRuntime(b, "function", ir.F64, b.Const(ir.I32, int64(op)), result, x.value, x.lack, y.value, y.lack)
	}
	if v.Type == ir.F64 && op != expr.Fma {
		return found.lack
	}
	return e.add(e.subtract(found.value, result), found.lack)
}

// exact builds error-free sums and products of doubles.
type exact struct{ ir.Builder }

func (e exact) add(x, y *ir.Value) *ir.Value      { return e.Binary(ir.OpFAdd, x, y) }
func (e exact) subtract(x, y *ir.Value) *ir.Value { return e.Binary(ir.OpFSub, x, y) }
func (e exact) fused(x, y, z *ir.Value) *ir.Value { return e.Emit(ir.OpFMA, ir.F64, x, y, z) }

func (e exact) negated(x pair) pair {
	return pair{e.Unary(ir.OpFNeg, x.value), e.Unary(ir.OpFNeg, x.lack)}
}

func (e exact) sum(x, y pair) pair {
	total := e.add(x.value, y.value)
	part := e.subtract(total, x.value)
	lost := e.add(e.subtract(x.value, e.subtract(total, part)), e.subtract(y.value, part))
	return pair{total, e.add(e.add(lost, y.lack), x.lack)}
}

func (e exact) product(x, y pair) pair {
	value := e.Binary(ir.OpFMul, x.value, y.value)
	lost := e.fused(x.value, y.value, e.Unary(ir.OpFNeg, value))
	return pair{value, e.fused(x.lack, e.add(y.value, y.lack), e.fused(x.value, y.lack, lost))}
}

func (e exact) quotient(x, y pair) pair {
	value := e.Binary(ir.OpFDiv, x.value, y.value)
	opposite := e.Unary(ir.OpFNeg, value)
	rest := e.fused(opposite, y.lack, e.add(e.fused(opposite, y.value, x.value), x.lack))
	return pair{value, e.Binary(ir.OpFDiv, rest, e.add(y.value, y.lack))}
}

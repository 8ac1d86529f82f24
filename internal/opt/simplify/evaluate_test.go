package simplify

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/irtext"
	"github.com/whet-compiler/whet/internal/ir/verify"
)

// evaluator runs a function of one block on one lane, with poison as nil.
type evaluator struct {
	// pool holds the constants, so that results of two functions compare as pointers.
	pool      *ir.Func
	values    ir.Table[ir.ValueID, *ir.Value]
	undefined bool
}

// All pointers that InBounds speaks of lie in one object, and globals within it.
const objectStart, globalAddress, objectEnd = 1 << 8, 1 << 20, 1 << 40

func (e *evaluator) run(f *ir.Func, inputs []*ir.Value) *ir.Value {
	e.values.Clear()
	e.undefined = false
	for i, param := range f.Params {
		e.values.Set(param.ID, inputs[i])
	}
	for v := f.Entry().First(); v.Op != ir.OpReturn; v = v.Next() {
		e.values.Set(v.ID, e.instruction(v))
	}
	return e.read(f.Entry().Last().Arg(0))
}

func (e *evaluator) read(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpAddr:
		return e.pool.Const(ir.Ptr, globalAddress+v.Aux)
	case ir.OpConst, ir.OpConstData:
		return e.pool.ConstLane(v, 0)
	}
	return e.values.Get(v.ID)
}

func (e *evaluator) apply(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	return folder{f: e.pool, op: op}.fold(t, args)
}

func (e *evaluator) instruction(v *ir.Value) *ir.Value {
	var store [3]*ir.Value
	t, args, poisoned := v.Type.Elem(), store[:0], false
	for _, arg := range v.Args() {
		x := e.read(arg)
		if t == ir.I1 && x != nil && (v.Op == ir.OpAnd && x.Aux == 0 || v.Op == ir.OpOr && x.Aux != 0) {
			return x
		}
		args, poisoned = append(args, x), poisoned || x == nil
	}
	var result *ir.Value
	switch {
	case v.Op == ir.OpSelect && args[0] != nil:
		return args[2+args[0].Aux]
	case !poisoned:
		result = folder{f: e.pool, op: v.Op, aux: v.Aux}.fold(t, args)
	}
	if result == nil && v.Op >= ir.OpSDiv && v.Op <= ir.OpURem {
		e.undefined = e.undefined || args[0] != nil || args[1] == nil || args[1].IsIntConst(0) || args[1].IsIntConst(-1)
	}
	if result == nil || result.Op == ir.OpUndef || !e.flagsHold(v, args, result) {
		return nil
	}
	return result
}

func (e *evaluator) flagsHold(v *ir.Value, args []*ir.Value, result *ir.Value) bool {
	if v.Flags == 0 {
		return true
	}
	x, y, t := args[0], args[len(args)-1], result.Type
	staysExact := func(extend ir.Op) bool {
		wide := ir.Int(2*t.Bits() + 1)
		return e.apply(v.Op, wide, e.apply(extend, wide, x), e.apply(extend, wide, y)) == e.apply(extend, wide, result)
	}
	switch {
	case v.Op == ir.OpTrunc:
		return (!v.Has(ir.NSW) || e.apply(ir.OpSExt, x.Type, result) == x) && (!v.Has(ir.NUW) || e.apply(ir.OpZExt, x.Type, result) == x)
	case v.Op == ir.OpShl:
		return (!v.Has(ir.NSW) || e.apply(ir.OpAShr, t, result, y) == x) && (!v.Has(ir.NUW) || e.apply(ir.OpLShr, t, result, y) == x)
	case v.Has(ir.Exact) && (v.Op == ir.OpLShr || v.Op == ir.OpAShr):
		return e.apply(ir.OpShl, t, result, y) == x
	case v.Has(ir.Exact):
		return e.apply(ir.OpMul, t, result, y) == x
	case v.Has(ir.Disjoint):
		return e.apply(ir.OpAnd, t, x, y).IsIntConst(0)
	case v.Has(ir.NonNeg):
		return signedOf(x).Sign() >= 0
	case v.Has(ir.InBounds):
		return y.Aux == 0 || min(x.Aux, result.Aux) >= objectStart && max(x.Aux, result.Aux) < objectEnd
	}
	return (!v.Has(ir.NSW) || staysExact(ir.OpSExt)) && (!v.Has(ir.NUW) || staysExact(ir.OpZExt))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// edgeValue returns a constant of the kind at which mistakes show.
func edgeValue(random *rand.Rand, f *ir.Func, t ir.Type) *ir.Value {
	w := t.ElemBits()
	switch {
	case t.IsFloat():
		return f.Float(t, pick(random, 1., -1)*pick(random, 0, 1, 2, 0.5, 3, 0.1, 1<<24+1, 1e-45, 1e38, 5e-324, math.Inf(1), math.NaN(), random.NormFloat64()))
	case t.IsPtr():
		return f.Const(t, pick(random, 0, globalAddress, globalAddress+random.Int64N(9)-4))
	case w > 64 && random.IntN(2) == 0:
		n := powerOfTwo(random.IntN(w))
		n.Mul(n, signedOf(edgeValue(random, f, ir.I64))).Add(n, signedOf(edgeValue(random, f, ir.I64)))
		return folder{f: f, op: ir.OpSplat}.foldSplat(t, f.ConstData(t.Elem(), string(littleEndian(n, t.Elem()))))
	}
	near := pick(random, 0, 0, int64(w), int64(w/2), 1<<random.IntN(w), -1<<random.IntN(w), analysis.MinSigned(w), random.Int64N(int64(w)), int64(random.Uint64()))
	return f.Const(t, near+pick[int64](random, 0, 0, -1, 1))
}

func (o folder) foldSplat(t ir.Type, scalar *ir.Value) *ir.Value {
	if t.IsVector() {
		return o.fold(t, []*ir.Value{scalar})
	}
	return scalar
}

func newFunc(result ir.Type) *ir.Func {
	m := ir.NewModule("test")
	m.NewSymbol("global").Data = &ir.Data{Size: 64}
	f := m.NewFunc(m.NewSymbol("f"), ir.NewSignature(result))
	f.StartBody()
	return f
}

// checkRefines fails unless after gives what before does wherever that is
// defined: on all inputs if they are few, and otherwise on edge values.
func checkRefines(t *testing.T, random *rand.Rand, before, after *ir.Func) {
	t.Helper()
	if err := verify.Func(after); err != nil {
		t.Fatalf("%v\n%s%s", err, irtext.Func(before), irtext.Func(after))
	}
	e := evaluator{pool: newFunc(ir.Void)}
	inputs, inputBits := make([]*ir.Value, len(before.Params)), 0
	for _, param := range before.Params {
		inputBits += width(param)
	}
	const exhaustiveBits = 6
	for round := range int64(1) << min(inputBits, exhaustiveBits) {
		for i, param := range before.Params {
			inputs[i] = e.pool.Const(param.Type.Elem(), round)
			if round >>= width(param); inputBits > exhaustiveBits {
				inputs[i] = edgeValue(random, e.pool, param.Type.Elem())
			}
		}
		want := e.run(before, inputs)
		if want == nil || e.undefined {
			continue
		}
		if e.run(after, inputs) != want || e.undefined {
			var shown []string
			for _, input := range inputs {
				shown = append(shown, signedOf(input).String())
			}
			t.Fatalf("results differ for %v:\n%s%s", shown, irtext.Func(before), irtext.Func(after))
		}
	}
}

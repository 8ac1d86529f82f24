package llvm

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// addLibraryIntrinsics adds those that become calls of the C library.
func addLibraryIntrinsics(table map[string]intrinsic) {
	for _, name := range []string{
		"sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10",
	} {
		table[name] = intrinsic{"F>F", inLibrary(name)}
	}
	table["pow"] = intrinsic{"FF>F", inLibrary("pow")}
	table["atan2"] = intrinsic{"FF>F", inLibrary("atan2")}
	table["nearbyint"] = intrinsic{"F>F", func(p *parser, site *callSite) operand {
		// It differs from rint only in the inexact flag.
		if p.out.Attrs.Has(ir.StrictFP) {
			return inLibrary("nearbyint")(p, site)
		}
		return single(p.out.Unary(ir.OpRint, site.args[0]))
	}}
	for _, name := range []string{"lround", "llround", "lrint", "llrint"} {
		table[name] = intrinsic{"F>J", valued(func(p *parser, site *callSite) *ir.Value {
			rounded := p.callByLane(libmName(name), site.result.plain.WithElem(ir.I64), site.args[0])
			return p.out.Resize(ir.OpSExt, site.result.plain, rounded)
		})}
	}
	table["ldexp"] = intrinsic{"FJ>F | Fn>F", valued(func(p *parser, site *callSite) *ir.Value {
		return p.callByLane(libmName("ldexp"), site.result.plain, site.args[0], p.clampToInt(site.args[1]))
	})}
	table["powi"] = intrinsic{"Fn>F", valued(func(p *parser, site *callSite) *ir.Value {
		name := func(t ir.Type) string { return "__powi" + runtimeModes[t] + "2" }
		return p.callByLane(name, site.result.plain, site.args[0], p.clampToInt(site.args[1]))
	})}
	table["sincos"] = intrinsic{"F>FF", func(p *parser, site *callSite) operand {
		x := site.args[0]
		return p.pair(p.callByLane(libmName("sin"), x.Type, x), p.callByLane(libmName("cos"), x.Type, x))
	}}
	table["frexp"] = intrinsic{"F>FJ", (*parser).splitExponent}
	table["modf"] = intrinsic{"F>FF", (*parser).splitFraction}
	table["get.rounding"] = intrinsic{">w", valued((*parser).roundingMode)}
	table["flt.rounds"] = table["get.rounding"]
	table["set.rounding"] = intrinsic{"w>", (*parser).setRoundingMode}
}

var (
	libmSuffixes = map[ir.Type]string{ir.F32: "f", ir.F64: "", ir.F80: "l", ir.F128: "f128"}
	runtimeModes = map[ir.Type]string{ir.F32: "sf", ir.F64: "df", ir.F80: "xf", ir.F128: "tf"}
)

// functionFamily gives the name of the function for a floating-point type.
type functionFamily func(ir.Type) string

func libmName(stem string) functionFamily {
	return func(t ir.Type) string { return stem + libmSuffixes[t] }
}

func inLibrary(stem string) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		return p.callByLane(libmName(stem), site.result.plain, site.args...)
	})
}

// byLane builds a value of type t from the arguments' lanes, one at a time.
func (p *parser) byLane(t ir.Type, args []*ir.Value, scalar func(args []*ir.Value) *ir.Value) *ir.Value {
	results := make([]*ir.Value, max(1, t.Lanes()))
	for lane := range results {
		scalars := make([]*ir.Value, len(args))
		for i, arg := range args {
			if scalars[i] = arg; arg.Type.IsVector() {
				scalars[i] = p.out.Extract(arg, lane)
			}
		}
		results[lane] = scalar(scalars)
	}
	if !t.IsVector() {
		return results[0]
	}
	return p.out.Emit(ir.OpVector, t, results...)
}

// callByLane calls a function without effects. Its first argument's type picks the name.
func (p *parser) callByLane(name functionFamily, t ir.Type, args ...*ir.Value) *ir.Value {
	attrs := ir.Stateless
	if p.out.Attrs.Has(ir.StrictFP) {
		attrs = ir.StrictFP
	}
	return p.byLane(t, args, func(args []*ir.Value) *ir.Value { return p.callLibrary(name, attrs, t.Elem(), args...) })
}

// callLibrary computes with halves as floats, since the library has no functions for them.
func (p *parser) callLibrary(name functionFamily, attrs ir.Attrs, t ir.Type, args ...*ir.Value) *ir.Value {
	for i, arg := range args {
		if arg.Type == ir.F16 {
			args[i] = p.out.Emit(ir.OpFPExt, ir.F32, arg)
		}
	}
	if t == ir.F16 {
		return p.out.Emit(ir.OpFPTrunc, t, p.out.CallLibrary(name(ir.F32), attrs, ir.F32, args...))
	}
	return p.out.CallLibrary(name(args[0].Type), attrs, t, args...)
}

// clampToInt fits an exponent to C's int.
func (p *parser) clampToInt(n *ir.Value) *ir.Value {
	if n.Type.ElemBits() > 32 {
		n = p.out.BinaryConst(ir.OpSMax, p.out.BinaryConst(ir.OpSMin, n, math.MaxInt32), math.MinInt32)
	}
	return p.resize(ir.OpSExt, n.Type.WithElem(ir.I32), n)
}

// splitExponent translates llvm.frexp.
func (p *parser) splitExponent(site *callSite) operand {
	slot := p.atEntry().EmitAux(ir.OpAlloca, ir.Ptr, 4)
	slot.SetAlign(4)
	var exponents []*ir.Value
	t := site.results[1].Type
	fraction := p.byLane(site.args[0].Type, site.args, func(args []*ir.Value) *ir.Value {
		fraction := p.callLibrary(libmName("frexp"), ir.NoRead|ir.ArgMemOnly, args[0].Type, args[0], slot)
		exponents = append(exponents, p.out.Resize(ir.OpSExt, t.Elem(), p.out.Load(ir.I32, slot, 4)))
		return fraction
	})
	if t.IsVector() {
		return p.pair(fraction, p.out.Emit(ir.OpVector, t, exponents...))
	}
	return p.pair(fraction, exponents[0])
}

// splitFraction translates llvm.modf. The fraction of an infinity is zero.
func (p *parser) splitFraction(site *callSite) operand {
	x, b := site.args[0], p.out
	whole := b.Unary(ir.OpRoundToZero, x)
	fraction := b.Select(b.Compare(ir.FOEQ, x, whole), b.Zero(x.Type), b.Binary(ir.OpFSub, x, whole))
	return p.pair(b.Binary(ir.OpCopySign, fraction, x), whole)
}

// x86 keeps the rounding mode in two bits at roundingShift: nearest, down, up,
// to zero. FLT_ROUNDS numbers those 1, 3, 2, 0. These tables, of two bits an
// entry, convert in each direction.
const (
	roundingShift = 10
	toFltRounds   = 0b00_10_11_01
	fromFltRounds = 0b01_10_00_11
)

func (p *parser) lookUpMode(table int64, mode *ir.Value) *ir.Value {
	b := p.out
	return b.BinaryConst(ir.OpAnd, b.Binary(ir.OpLShr, b.Const(ir.I32, table), b.BinaryConst(ir.OpShl, mode, 1)), 3)
}

func (p *parser) roundingMode(*callSite) *ir.Value {
	return p.lookUpMode(toFltRounds, p.out.BinaryConst(ir.OpLShr, p.out.CallLibrary("fegetround", 0, ir.I32), roundingShift))
}

func (p *parser) setRoundingMode(site *callSite) operand {
	p.out.CallLibrary("fesetround", 0, ir.I32, p.out.BinaryConst(ir.OpShl, p.lookUpMode(fromFltRounds, site.args[0]), roundingShift))
	return operand{}
}

package legalize

import "github.com/whet-compiler/whet/internal/ir"

// mathFunctions are the C library's names for operations on double.
var mathFunctions = [ir.NumOps]string{
	ir.OpFRem: "fmod", ir.OpMinNum: "fmin", ir.OpMaxNum: "fmax", ir.OpFMA: "fma", ir.OpSqrt: "sqrt",
	ir.OpFloor: "floor", ir.OpCeil: "ceil", ir.OpRoundToZero: "trunc", ir.OpRound: "round", ir.OpRint: "rint",
	ir.OpRoundEven: "roundeven",
}

// runtimeFunctions are the stems of libgcc's names, which go on with the modes
// of the argument and, in a conversion, of the result, and end with suffix.
var runtimeFunctions = [ir.NumOps]struct{ stem, suffix string }{
	ir.OpSDiv: {"__div", "3"}, ir.OpUDiv: {"__udiv", "3"}, ir.OpSRem: {"__mod", "3"}, ir.OpURem: {"__umod", "3"},
	ir.OpFAdd: {"__add", "3"}, ir.OpFSub: {"__sub", "3"}, ir.OpFMul: {"__mul", "3"}, ir.OpFDiv: {"__div", "3"},
	ir.OpFPExt: {"__extend", "2"}, ir.OpFPTrunc: {"__trunc", "2"},
	ir.OpFPToSI: {"__fix", ""}, ir.OpFPToUI: {"__fixuns", ""}, ir.OpSIToFP: {"__float", ""}, ir.OpUIToFP: {"__floatun", ""},
}

// runtimeMode returns libgcc's name for a type.
func runtimeMode(t ir.Type) string {
	switch t {
	case ir.I32:
		return "si"
	case ir.I64:
		return "di"
	case ir.I128:
		return "ti"
	case ir.F16:
		return "hf"
	case ir.F32:
		return "sf"
	case ir.F64:
		return "df"
	case ir.F80:
		return "xf"
	}
	return "tf"
}

// callLibrary returns v's result from a library function, or nil if there is none.
func (l *legalizer) callLibrary(v *ir.Value) *ir.Value {
	args := v.CopyArgs()
	if v.Op == ir.OpFCmp {
		return l.compareInLibrary(v.Cond(), args[0], args[1])
	}
	if name := mathFunctions[v.Op]; name != "" {
		return l.callMath(name, v.Type, args...)
	}
	function := runtimeFunctions[v.Op]
	if function.stem == "" {
		return nil
	}
	name := function.stem + runtimeMode(args[0].Type)
	if v.Op.Shape() == ir.ShapeConversion {
		name += runtimeMode(v.Type)
	}
	return l.CallLibrary(name+function.suffix, 0, v.Type, args...)
}

// callMath calls the variant of a C function that suits its first argument.
func (l *legalizer) callMath(name string, result ir.Type, args ...*ir.Value) *ir.Value {
	switch args[0].Type {
	case ir.F32:
		name += "f"
	case ir.F80:
		name += "l"
	case ir.F128:
		name += "f128"
	}
	return l.CallLibrary(name, 0, result, args...)
}

// orderedComparisons name the functions whose result stands to zero as their
// arguments do to each other, and fails the condition on a NaN.
var orderedComparisons = [...]string{ir.FOEQ: "__eq", ir.FOLT: "__lt", ir.FOLE: "__le", ir.FOGT: "__gt", ir.FOGE: "__ge"}

func (l *legalizer) compareInLibrary(cond ir.Cond, x, y *ir.Value) *ir.Value {
	call := func(stem string) *ir.Value { return l.CallLibrary(stem+runtimeMode(x.Type)+"2", 0, ir.I32, x, y) }
	switch {
	case cond&ir.Unordered != 0:
		return l.not(l.compareInLibrary(cond.Negated(ir.OpFCmp), x, y))
	case cond == ir.FORD:
		return l.compareConst(ir.EQ, call("__unord"), 0)
	case cond == ir.FONE:
		return l.and(l.compareInLibrary(ir.FORD, x, y), l.compareConst(ir.NE, call("__ne"), 0))
	}
	return l.compareConst(cond, call(orderedComparisons[cond]), 0)
}

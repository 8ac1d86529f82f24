package verify

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// form is the types that an instruction should have.
type form struct {
	result ir.Type
	args   []ir.Type
}

func takes(result ir.Type, args ...ir.Type) form { return form{result, args} }

func checkTypes(v *ir.Value) string {
	want := formOf(v)
	if v.NumArgs() != len(want.args) {
		return fmt.Sprintf("it has %d arguments, not %d", v.NumArgs(), len(want.args))
	}
	for i, arg := range v.Args() {
		if arg.Type != want.args[i] {
			return fmt.Sprintf("argument %d has type %s, not %s", i+1, arg.Type, want.args[i])
		}
	}
	if v.Type != want.result {
		return fmt.Sprintf("it has type %s, not %s", v.Type, want.result)
	}
	if !suits(v) {
		return "the operation does not apply to these types or details"
	}
	return ""
}

var arity = [...]int{
	ir.ShapeIntUnary: 1, ir.ShapeIntBinary: 2, ir.ShapeIntTernary: 3,
	ir.ShapeFloatUnary: 1, ir.ShapeFloatBinary: 2, ir.ShapeFloatTernary: 3,
}

func argType(v *ir.Value, i int) ir.Type {
	if i < v.NumArgs() {
		return v.Arg(i).Type
	}
	return ir.Void
}

func paramTypes(params []ir.Param) []ir.Type {
	types := make([]ir.Type, len(params))
	for i, p := range params {
		types[i] = p.Type
	}
	return types
}

func formOf(v *ir.Value) form {
	t, first, second := v.Type, argType(v, 0), argType(v, 1)
	switch shape := v.Op.Shape(); shape {
	case ir.ShapeSpecial:
	case ir.ShapeIntTest:
		return takes(first.WithElem(ir.I1), first, first)
	case ir.ShapeConversion:
		return takes(t, first)
	default:
		return form{t, slices.Repeat([]ir.Type{t}, arity[shape])}
	}
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		return takes(first.WithElem(ir.I1), first, first)
	case ir.OpSelect:
		if first.IsVector() {
			return takes(t, t.WithElem(ir.I1), t, t)
		}
		return takes(t, ir.I1, t, t)
	case ir.OpPhi:
		return form{t, slices.Repeat([]ir.Type{t}, v.NumArgs())}
	case ir.OpFreeze:
		return takes(t, t)
	case ir.OpIsConstant:
		return takes(ir.I1, first)
	case ir.OpSplat:
		return takes(t, t.Elem())
	case ir.OpVector:
		return form{t, slices.Repeat([]ir.Type{t.Elem()}, t.Lanes())}
	case ir.OpExtract:
		return takes(first.Elem(), first, ir.I64)
	case ir.OpInsert:
		return takes(t, t, t.Elem(), ir.I64)
	case ir.OpShuffle:
		return takes(first.Vector(len(v.ShuffleMask())), first, first)
	case ir.OpReduce:
		return takes(first.Elem(), first)
	case ir.OpCall, ir.OpInvoke, ir.OpIntrinsic, ir.OpAsm:
		return callForm(v)
	case ir.OpResult:
		if results := v.Arg(0).Call().Sig.Results; uint64(v.Aux) < uint64(len(results)) {
			return takes(results[v.Aux].Type, ir.Tuple)
		}
		return takes(ir.Void, ir.Tuple)
	case ir.OpException:
		return takes(ir.Ptr, ir.Tuple)
	case ir.OpSelector:
		return takes(ir.I32, ir.Tuple)
	case ir.OpBranch:
		return takes(ir.Void, ir.I1)
	case ir.OpSwitch:
		return takes(ir.Void, first)
	case ir.OpReturn:
		return form{ir.Void, paramTypes(v.Block.Func.Sig.Results)}
	case ir.OpResume:
		return takes(ir.Void, ir.Ptr, ir.I32)
	}
	return memoryForm(v.Op, t, second)
}

func memoryForm(op ir.Op, t, stored ir.Type) form {
	switch op {
	case ir.OpPtrAdd:
		return takes(t.WithElem(ir.Ptr), t, t.WithElem(ir.I64))
	case ir.OpAlloca, ir.OpStackSave, ir.OpThreadAddr, ir.OpFrameAddress, ir.OpReturnAddress:
		return takes(ir.Ptr)
	case ir.OpDynAlloca:
		return takes(ir.Ptr, ir.I64)
	case ir.OpStackRestore, ir.OpPrefetch, ir.OpVaStart:
		return takes(ir.Void, ir.Ptr)
	case ir.OpLoad:
		return takes(t, ir.Ptr)
	case ir.OpStore:
		return takes(ir.Void, ir.Ptr, stored)
	case ir.OpMaskedLoad:
		return takes(t, ir.Ptr, t.WithElem(ir.I1), t)
	case ir.OpMaskedStore:
		return takes(ir.Void, ir.Ptr, stored, stored.WithElem(ir.I1))
	case ir.OpGather:
		return takes(t, t.WithElem(ir.Ptr), t.WithElem(ir.I1), t)
	case ir.OpScatter:
		return takes(ir.Void, stored.WithElem(ir.Ptr), stored, stored.WithElem(ir.I1))
	case ir.OpMemcpy, ir.OpMemmove:
		return takes(ir.Void, ir.Ptr, ir.Ptr, ir.I64)
	case ir.OpMemset:
		return takes(ir.Void, ir.Ptr, ir.I8, ir.I64)
	case ir.OpAtomicRMW:
		return takes(t, ir.Ptr, t)
	case ir.OpCmpXchg:
		return takes(t, ir.Ptr, t, t)
	}
	return takes(ir.Void)
}

func callForm(v *ir.Value) form {
	sig := v.Call().Sig
	want := form{sig.ResultType(), paramTypes(sig.Params)}
	if v.FirstCallArg() == 1 {
		want.args = slices.Insert(want.args, 0, ir.Ptr)
	}
	if v.Op == ir.OpInvoke {
		want.result = ir.Tuple
	}
	return want
}

// suits checks what a form cannot say: the kinds of the types, and the details.
func suits(v *ir.Value) bool {
	t, first := v.Type, argType(v, 0)
	switch v.Op.Shape() {
	case ir.ShapeIntUnary, ir.ShapeIntBinary, ir.ShapeIntTernary, ir.ShapeIntTest:
		return first.IsInt() && (v.Op != ir.OpByteSwap || t.ElemBits()%16 == 0)
	case ir.ShapeFloatUnary, ir.ShapeFloatBinary, ir.ShapeFloatTernary:
		return t.IsFloat()
	case ir.ShapeConversion:
		return converts(v.Op, first, t)
	}
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		return first.IsFloat() == (v.Op == ir.OpFCmp) && v.Cond().Name(v.Op) != ""
	case ir.OpSplat, ir.OpVector, ir.OpInsert, ir.OpMaskedLoad, ir.OpGather:
		return t.IsVector()
	case ir.OpMaskedStore, ir.OpScatter:
		return v.Arg(1).Type.IsVector()
	case ir.OpExtract:
		return first.IsVector()
	case ir.OpShuffle:
		return first.IsVector() && t.IsVector() &&
			!slices.ContainsFunc(v.ShuffleMask(), func(i int32) bool { return i < -1 || int(i) >= 2*first.Lanes() })
	case ir.OpReduce:
		return first.IsVector() && combines(v.SubOp(), t)
	case ir.OpAtomicRMW:
		return v.SubOp() == ir.OpInvalid || combines(v.SubOp(), t)
	case ir.OpLoad, ir.OpPhi:
		return t != ir.Void && t != ir.Tuple
	case ir.OpAlloca:
		return v.Aux >= 0
	case ir.OpThreadAddr:
		return v.Symbol().ThreadLocal
	case ir.OpSwitch:
		cases := slices.Sorted(slices.Values(v.Cases()))
		return first.IsInt() && !first.IsVector() && first.Bits() <= 64 && len(slices.Compact(cases)) == len(v.Cases())
	case ir.OpInvoke:
		return v.Block.Func.Personality != nil
	}
	return true
}

func combines(op ir.Op, t ir.Type) bool {
	return op < ir.NumOps && (op.Shape() == ir.ShapeIntBinary && t.IsInt() || op.Shape() == ir.ShapeFloatBinary && t.IsFloat())
}

func converts(op ir.Op, from, to ir.Type) bool {
	if op == ir.OpBitcast {
		return from.Bits() == to.Bits() && !from.IsPtr() && !to.IsPtr()
	}
	if from.Lanes() != to.Lanes() {
		return false
	}
	ints, floats := from.IsInt() && to.IsInt(), from.IsFloat() && to.IsFloat()
	switch op {
	case ir.OpTrunc:
		return ints && to.Bits() < from.Bits()
	case ir.OpZExt, ir.OpSExt:
		return ints && to.Bits() > from.Bits()
	case ir.OpFPTrunc:
		return floats && to.Bits() < from.Bits()
	case ir.OpFPExt:
		return floats && to.Bits() > from.Bits()
	case ir.OpFPToSI, ir.OpFPToUI:
		return from.IsFloat() && to.IsInt()
	case ir.OpSIToFP, ir.OpUIToFP:
		return from.IsInt() && to.IsFloat()
	case ir.OpPtrToInt:
		return from.IsPtr() && to.Elem() == ir.I64
	}
	return from.Elem() == ir.I64 && to.IsPtr()
}

package simplify

import (
	"bytes"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// libraryName returns the name of the C library function that v calls, or "".
func libraryName(v *ir.Value) string {
	callee := v.Callee()
	if callee == nil || callee.Symbol.Linkage != ir.External || !callee.IsDeclaration() || v.Has(ir.MustTail) ||
		(v.CallAttrs()|v.Block.Func.Attrs)&ir.NoBuiltin != 0 {
		return ""
	}
	return callee.Name()
}

func hasSignature(call *ir.Value, result ir.Type, params ...ir.Type) bool {
	if call.Type != result || call.NumArgs() != 1+len(params) {
		return false
	}
	for i, t := range params {
		if call.Arg(1+i).Type != t || call.Call().Sig.Params[i].Attrs&ir.ByVal != 0 {
			return false
		}
	}
	return true
}

// libraryCall replaces a call whose result the C standard fixes bit for bit.
func (s *simplifier) libraryCall(v *ir.Value) *ir.Value {
	name := libraryName(v)
	if name != "" && v.Type.IsFloat() {
		return s.mathCall(v, name)
	}
	switch name {
	case "memcpy":
		return s.blockOperation(v, ir.OpMemcpy, ir.Ptr)
	case "memmove":
		return s.blockOperation(v, ir.OpMemmove, ir.Ptr)
	case "memset":
		return s.blockOperation(v, ir.OpMemset, ir.I32)
	case "abs", "labs", "llabs":
		if hasSignature(v, ir.I32, ir.I32) && name == "abs" || hasSignature(v, ir.I64, ir.I64) && name != "abs" {
			return s.build(v, v.Type, form{op: ir.OpAbs}, v.Arg(1))
		}
	case "memcmp", "bcmp":
		if hasSignature(v, ir.I32, ir.Ptr, ir.Ptr, ir.I64) {
			return s.compareMemory(v)
		}
	case "strlen", "strcmp", "strcpy":
		return s.stringCall(v, name)
	}
	return nil
}

func (s *simplifier) blockOperation(call *ir.Value, op ir.Op, second ir.Type) *ir.Value {
	if !hasSignature(call, ir.Ptr, ir.Ptr, second, ir.I64) {
		return nil
	}
	source := call.Arg(2)
	if op == ir.OpMemset {
		source = s.build(call, ir.I8, form{op: ir.OpTrunc}, source)
	}
	ir.Before(call).Emit(op, ir.Void, call.Arg(1), source, call.Arg(3))
	return call.Arg(1)
}

func (s *simplifier) stringCall(v *ir.Value, name string) *ir.Value {
	if v.NumArgs() < 2 {
		return nil
	}
	last, known := constantString(v.Arg(v.NumArgs() - 1))
	switch {
	case !known:
	case name == "strlen" && hasSignature(v, ir.I64, ir.Ptr):
		return s.f.Const(ir.I64, int64(len(last)))
	case name == "strcpy" && hasSignature(v, ir.Ptr, ir.Ptr, ir.Ptr):
		ir.Before(v).Emit(ir.OpMemcpy, ir.Void, v.Arg(1), v.Arg(2), s.f.Const(ir.I64, int64(len(last)+1)))
		return v.Arg(1)
	case name == "strcmp" && hasSignature(v, ir.I32, ir.Ptr, ir.Ptr):
		if first, known := constantString(v.Arg(1)); known {
			return s.f.Const(ir.I32, int64(bytes.Compare(first, last)))
		}
	}
	return nil
}

// compareMemory turns a short comparison for equality into one or two loads
// from each side, which may overlap.
func (s *simplifier) compareMemory(call *ir.Value) *ir.Value {
	const longest = 16
	size, known := call.Arg(3).IntConst()
	if known && size == 0 {
		return s.f.Zero(ir.I32)
	}
	if !known || uint64(size) > longest || !isOnlyTestedForZero(call) {
		return nil
	}
	word := int64(8)
	for word > size {
		word /= 2
	}
	t := ir.Int(int(8 * word))
	difference := func(offset int64) *ir.Value {
		load := func(pointer *ir.Value) *ir.Value {
			address := s.binary(call, ir.OpPtrAdd, pointer, s.f.Const(ir.I64, offset))
			return s.adopt(ir.Before(call).Load(t, address, 1))
		}
		return s.binary(call, ir.OpXor, load(call.Arg(1)), load(call.Arg(2)))
	}
	differing := difference(0)
	if size > word {
		differing = s.binary(call, ir.OpOr, differing, difference(size-word))
	}
	return s.build(call, ir.I32, form{op: ir.OpZExt}, s.build(call, ir.I1, form{op: ir.OpICmp, cond: ir.NE}, differing, s.f.Zero(t)))
}

func isOnlyTestedForZero(v *ir.Value) bool {
	for use := range v.Uses() {
		if user := use.User(); user.Op != ir.OpICmp || !user.Cond().IsEquality() || !user.Arg(1).IsIntConst(0) {
			return false
		}
	}
	return true
}

// mathName returns the name of the double version of a function whose
// arguments and result are all f64, or all f32, or "".
func mathName(call *ir.Value, name string) string {
	for i := 1; i < call.NumArgs(); i++ {
		if call.Arg(i).Type != call.Type {
			return ""
		}
	}
	base, isSingle := strings.CutSuffix(name, "f")
	if call.Block.Func.Attrs.Has(ir.StrictFP) || isSingle && call.Type != ir.F32 || !isSingle && call.Type != ir.F64 {
		return ""
	}
	return base
}

func (s *simplifier) mathCall(v *ir.Value, name string) *ir.Value {
	var store [3]*ir.Value
	name, args := mathName(v, name), store[:0]
	for i := 1; i < v.NumArgs(); i++ {
		args = append(args, v.Arg(i))
	}
	if op, arity := mathOperation(name); op != ir.OpInvalid && arity == len(args) {
		return s.build(v, v.Type, form{op: op}, args...)
	}
	switch {
	case name == "sqrt" && len(args) == 1 && (v.CallAttrs().Has(ir.NoWrite) || isNeverNegative(args[0], signDepth)):
		return s.build(v, v.Type, form{op: ir.OpSqrt}, args[0])
	case name == "pow" && len(args) == 2 && isFloat(args[1], 0):
		return s.f.Float(v.Type, 1)
	}
	return nil
}

// mathOperation returns the operation that a function of math.h is, and its number of arguments.
// It leaves out fmin and fmax, since the library may choose the other of two zeros.
func mathOperation(name string) (ir.Op, int) {
	switch name {
	case "fabs":
		return ir.OpFAbs, 1
	case "floor":
		return ir.OpFloor, 1
	case "ceil":
		return ir.OpCeil, 1
	case "trunc":
		return ir.OpRoundToZero, 1
	case "round":
		return ir.OpRound, 1
	case "rint", "nearbyint":
		return ir.OpRint, 1
	case "roundeven":
		return ir.OpRoundEven, 1
	case "copysign":
		return ir.OpCopySign, 2
	case "fma":
		return ir.OpFMA, 3
	}
	return ir.OpInvalid, 0
}

package legalize_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// recipe writes a test of one operation on values of type t.
type recipe func(w *writer, op string, t ir.Type)

// family lists operations that one recipe tests, on element types that suit it.
type family struct {
	operations string
	elements   []ir.Type
	write      recipe
}

var (
	usualInts = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}
	oddInts   = []ir.Type{ir.I1, ir.Int(2), ir.Int(5), ir.Int(24), ir.Int(33), ir.Int(48), ir.Int(63), ir.Int(65), ir.Int(96),
		ir.I128, ir.I128, ir.I128, ir.Int(129), ir.Int(192), ir.Int(256)}
	usualFloats = []ir.Type{ir.F32, ir.F64}
	oddFloats   = []ir.Type{ir.F16, ir.F80, ir.F128}
	usualTypes  = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.F32, ir.F64}

	intConditions   = "eq ne slt sle sgt sge ult ule ugt uge"
	floatConditions = "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno"
)

// families are tested on scalars and vectors of each of their element types,
// and of some odd types of the same kind.
var families = []family{
	{"add sub mul and or xor", usualInts, func(w *writer, op string, t ir.Type) {
		w.finish(w.binary(op, w.operand(t), w.second(t)))
	}},
	{"smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat", usualInts, func(w *writer, op string, t ir.Type) {
		w.finish(w.call(op, w.operand(t), w.second(t)))
	}},
	{"sdiv udiv srem urem", usualInts, divideByVariable},
	{"sdiv udiv srem urem sdiv udiv", usualInts, divideByConstant},
	{"shl lshr ashr shl lshr ashr", usualInts, shift},
	{"fshl fshr", usualInts, func(w *writer, op string, t ir.Type) {
		if t.ElemBits() > 128 {
			t = t.WithElem(ir.Int(256)) // LLVM 19 cannot reduce the amount modulo other widths
		}
		high := w.operand(t)
		w.finish(w.call(op, high, pick(w, high, w.operand(t)), w.second(t)))
	}},
	{"sadd uadd ssub usub smul umul", usualInts, overflow},
	{"zext sext zext sext", usualInts, wideProduct},
	{"floor ceiling", usualInts, func(w *writer, rounding string, t ir.Type) {
		wide := t.WithElem(ir.Int(max(2*t.ElemBits(), pick(w, 2, 32))))
		sum := w.binary("add", w.convert("zext", w.operand(t), wide), w.convert("zext", w.operand(t), wide))
		if rounding == "ceiling" {
			sum = w.binary("add", sum, integer(wide, 1))
		}
		w.finish(w.convert("trunc", w.binary("lshr", sum, integer(wide, 1)), t))
	}},
	{"abs ctlz cttz", usualInts, func(w *writer, op string, t ir.Type) {
		w.finish(w.call(op, w.operand(t), value{"false", ir.I1}))
	}},
	{"ctpop bitreverse bswap", usualInts, func(w *writer, op string, t ir.Type) {
		if op == "bswap" {
			t = t.WithElem(ir.Int((t.ElemBits() + 15) &^ 15))
		}
		w.finish(w.call(op, w.operand(t)))
	}},
	{intConditions, usualInts, comparison},
	{floatConditions, usualFloats, comparison},
	{"zext sext zext sext zext sext", usualInts, resize},
	{"sitofp uitofp sitofp uitofp sitofp uitofp", usualInts, func(w *writer, op string, t ir.Type) {
		to := w.otherFloat(t)
		if t.ElemBits() > 128 {
			to = to.WithElem(ir.F64) // LLVM 19 gets the others wrong
		}
		w.finish(w.convert(op, w.operand(t), to))
	}},
	{"fptosi fptoui fptosi fptoui fptosi fptoui", usualInts, floatToInteger},
	{"fpext fpext", usualFloats, func(w *writer, op string, t ir.Type) {
		to := w.otherFloat(t)
		if to.ElemBits() < t.ElemBits() {
			op = "fptrunc"
		}
		w.finish(w.convert(op, w.operand(t), to))
	}},
	{"fadd fsub fmul fdiv frem fneg", usualFloats, floatArithmetic},
	{"sqrt fabs floor ceil trunc round rint roundeven copysign minnum maxnum minimum maximum fma", usualFloats, floatFunction},
	{"select select phi call call bitcast bitcast bitcast", usualTypes, movement},
	{"load", usualInts, func(w *writer, _ string, t ir.Type) {
		t = t.WithElem(ir.Int(8 * int(t.Elem().Size())))
		bytes := ir.I8.Vector(int(t.Size()))
		w.line("store %v, %v, align 1", w.binary("add", w.load(t, w.address(bytes)), integer(t, 77)), w.out(bytes))
	}},
}

func divideByVariable(w *writer, op string, t ir.Type) {
	if t.ElemBits() == 1 {
		t = t.WithElem(ir.Int(3))
	}
	x, y := w.operand(t), w.operand(t)
	isRisky := w.compare("ult", w.binary("add", y, integer(t, 1)), integer(t, 2))
	w.finish(w.binary(op, x, w.choose(isRisky, integer(t, 1), y)))
}

func divideByConstant(w *writer, op string, t ir.Type) {
	t = t.WithElem(ir.Int(max(3, t.ElemBits())))
	x, y := w.operand(t), w.constantOf(t, func() *big.Int {
		for {
			if n := w.someInteger(t); wrapped(t, n) != "0" && wrapped(t, n) != wrapped(t, big.NewInt(-1)) {
				return n
			}
		}
	})
	switch n := w.IntN(5); {
	case n == 0 && strings.HasSuffix(op, "div") && t.ElemBits() <= 128: // LLVM 19 fails on wider ones
		x, op = w.binary("sub", x, w.binary(op[:1]+"rem", x, y)), op+" exact"
	case n == 1:
		x = w.binary("lshr", x, integer(t, w.IntN(t.ElemBits())))
	}
	w.finish(w.binary(op, x, y))
}

func shift(w *writer, op string, t ir.Type) {
	width := t.ElemBits()
	x, amount := w.operand(t), w.constantOf(t, func() *big.Int { return big.NewInt(int64(pick(w, w.IntN(width), width-1))) })
	if n := w.IntN(3); n == 0 && width > 1 {
		amount = w.binary("urem", w.operand(t), integer(t, width))
	} else if n == 1 && width > 1 {
		amount = w.splat(w.binary("urem", w.operand(t.Elem()), integer(t.Elem(), width)), t)
	}
	w.finish(w.binary(op, x, amount))
}

func overflow(w *writer, op string, t ir.Type) {
	flag := t.WithElem(ir.I1)
	pair := fmt.Sprintf("{%s, %s}", typeName(t), typeName(flag))
	both := w.intrinsic(op+".with.overflow."+mangled(t), pair, t, w.operand(t), w.second(t))
	w.finish(w.emit(flag, "extractvalue %s %s, 1", pair, both.text))
}

func wideProduct(w *writer, extend string, t ir.Type) {
	wide := t.WithElem(ir.Int(max(2*t.ElemBits(), pick(w, 2, 32))))
	product := w.binary("mul", w.convert(extend, w.operand(t), wide), w.convert(pick(w, extend, extend, "zext"), w.second(t), wide))
	w.finish(pick(w, product, w.convert("trunc", w.binary("lshr", product, integer(wide, t.ElemBits())), t)))
}

func comparison(w *writer, cond string, t ir.Type) {
	x, y := w.operand(t), w.second(t)
	holds := w.compare(cond, x, pick(w, y, y, y, zero(t)))
	w.finish(pick(w, holds, w.choose(holds, x, y), w.choose(holds, y, x)))
}

func resize(w *writer, op string, t ir.Type) {
	to := t.WithElem(pick(w, pick(w, usualInts...), pick(w, usualInts...), pick(w, oddInts...)))
	if to.ElemBits() < t.ElemBits() {
		op = "trunc"
	}
	x := w.operand(t)
	if narrow := min(to.ElemBits(), 16); op == "trunc" && w.IntN(2) == 0 {
		x = w.call("smin", x, integer(t, 1<<(narrow-w.IntN(2))-w.IntN(2)))
		x = w.call("smax", x, integer(t, pick(w, 0, 0, -1, -1<<(narrow-1))))
	}
	w.finish(w.convert(op, pick(w, x, x, x, w.binary("add", x, x), w.binary(pick(w, "lshr", "ashr"), x, integer(t, t.ElemBits()/2))), to))
}

// otherFloat returns a float type of t's shape. Vectors of f80 have no layout to test.
func (w *writer) otherFloat(t ir.Type) ir.Type {
	for {
		if elem := pick(w, ir.F32, ir.F64, pick(w, oddFloats...)); elem != ir.F80 || !t.IsVector() {
			return t.WithElem(elem)
		}
	}
}

func floatToInteger(w *writer, op string, t ir.Type) {
	t = t.WithElem(ir.Int(max(3, t.ElemBits())))
	x := w.operand(w.otherFloat(t))
	exponent := t.ElemBits()
	if op == "fptosi" {
		exponent--
	} else {
		x = w.call("fabs", x)
	}
	limit := constant(t.WithElem(ir.F64), func(int) string { return fmt.Sprintf("0x%016X", (1023+exponent)<<52) })
	limit = w.convert(map[bool]string{true: "fpext", false: "fptrunc"}[x.t.ElemBits() > 64], limit, x.t)
	w.finish(w.convert(op, w.choose(w.compare("olt", w.call("fabs", x), limit), x, zero(x.t)), t))
}

func floatArithmetic(w *writer, op string, t ir.Type) {
	if x := w.operand(t); op == "fneg" {
		w.finish(w.emit(t, "fneg %v", x))
	} else {
		w.finish(w.binary(op, x, w.second(t)))
	}
}

func floatFunction(w *writer, op string, t ir.Type) {
	// LLVM 19 rounds an f16 fma twice, and cannot compile minimum on the odd types.
	if t.Elem() == ir.F16 && op == "fma" || t.Elem() != ir.F64 && strings.HasSuffix(op, "imum") {
		t = t.WithElem(ir.F32)
	}
	args := []value{w.operand(t)}
	switch op {
	case "minnum", "maxnum":
		// Either zero may win, so make them all positive.
		args = []value{w.binary("fadd", args[0], zero(t)), w.binary("fadd", w.second(t), zero(t))}
	case "copysign", "minimum", "maximum":
		args = append(args, w.second(t))
	case "fma":
		args = append(args, w.second(t), w.second(t))
	}
	w.finish(w.call(op, args...))
}

func movement(w *writer, op string, t ir.Type) {
	x := w.operand(t)
	switch op {
	case "select":
		w.finish(w.choose(w.operand(pick(w, ir.I1, t.WithElem(ir.I1))), x, pick(w, w.second(t), zero(t))))
	case "phi":
		w.finish(w.alternate(x, w.second(t)))
	case "call":
		w.finish(w.callAcross(x, w.operand(t)))
	default:
		w.finish(w.convert("bitcast", x, w.sameSize(t)))
	}
}

// alternate swaps two values in a loop, and returns the one that ends up first.
func (w *writer) alternate(x, y value) value {
	name := typeName(x.t)
	w.line("br label %%head\nhead:\n  br label %%loop\nloop:")
	w.line("%%first = phi %s [%s, %%head], [%%second, %%loop]", name, x.text)
	w.line("%%second = phi %s [%s, %%head], [%%first, %%loop]", name, y.text)
	w.line("%%round = phi i32 [0, %%head], [%%next, %%loop]\n  %%next = add i32 %%round, 1")
	again := w.compare("ult", value{"%round", ir.I32}, integer(ir.I32, 1+w.IntN(2)))
	w.line("br %v, label %%loop, label %%done\ndone:", again)
	return value{"%first", x.t}
}

// callAcross passes values, after some that use up registers, to a function
// that the other compiler built. It returns one of them.
func (w *writer) callAcross(x, y value) value {
	var args, params []value
	for range w.IntN(12) {
		args = append(args, pick(w, integer(ir.I64, 1), integer(ir.I64, 2), value{"1.0", ir.F64}))
	}
	args = append(args, x, y)
	for i, arg := range args {
		params = append(params, value{fmt.Sprintf("%%p%d", i), arg.t})
	}
	arguments, types := list(args)
	parameters, _ := list(params)
	name := typeName(x.t)
	w.definitions = fmt.Sprintf("declare %s @OTHER.helper(%s)\ndefine %s @SELF.helper(%s) {\n  ret %v\n}\n",
		name, types, name, parameters, params[len(params)-1-w.IntN(2)])
	callee := "OTHER"
	if t := x.t; t.IsVector() && (!slices.Contains(usualTypes, t.Elem()) || t.Lanes()&(t.Lanes()-1) != 0 && t != ir.F32.Vector(3)) ||
		!t.IsVector() && t.Bits() > 128 {
		callee = "SELF" // no ABI covers the type
	}
	return w.emit(x.t, "call %s @%s.helper(%s)", name, callee, arguments)
}

// sameSize returns some type with as many bits as t.
func (w *writer) sameSize(t ir.Type) ir.Type {
	choices := []ir.Type{t}
	if t.Bits() <= 1024 {
		choices[0] = ir.Int(t.Bits())
	}
	for _, elem := range []ir.Type{ir.I1, ir.I8, ir.I16, ir.Int(24), ir.I32, ir.I64, ir.I128, ir.F16, ir.F32, ir.F64, ir.F128} {
		if lanes := t.Bits() / elem.Bits(); t.Bits()%elem.Bits() == 0 && (lanes <= 32 || lanes == 64) {
			choices = append(choices, elem.Vector(lanes))
			if lanes == 1 {
				choices = append(choices, elem)
			}
		}
	}
	return pick(w, choices...)
}

// atomicOperations are tested on scalars of atomicTypes.
const atomicOperations = "xchg add sub and or xor nand max min umax umin fadd fsub cmpxchg store"

var atomicTypes = []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.I128}

func atomic(w *writer, op string, t ir.Type) {
	if op[0] == 'f' {
		t = pick(w, usualFloats...)
	}
	cell := w.emit(ir.Ptr, "alloca %s, align 16", typeName(t))
	w.line("store %v, %v", w.operand(t), cell)
	old := w.operand(t)
	switch op {
	case "store":
		w.line("store atomic %v, %v seq_cst, align 16", old, cell)
	case "cmpxchg":
		both := w.emit(t, "cmpxchg %v, %v, %v seq_cst seq_cst, align 16", cell, old, w.operand(t))
		old = w.emit(t, "extractvalue {%s, i1} %s, 0", typeName(t), both.text)
	default:
		old = w.emit(t, "atomicrmw %s %v, %v seq_cst, align 16", op, cell, old)
	}
	w.finish(pick(w, old, w.emit(t, "load atomic %s, %v acquire, align 16", typeName(t), cell)))
}

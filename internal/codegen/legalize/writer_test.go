package legalize_test

import (
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// writer writes one test function in LLVM's syntax. The function reads up to
// three operands through pointers and writes its result through a fourth.
type writer struct {
	*rand.Rand
	title string
	body  strings.Builder
	// declarations are those of intrinsics, and definitions those of helpers.
	declarations []string
	definitions  string
	count        int
	operands     []ir.Type
	result       ir.Type
}

// value is an operand in LLVM's syntax, with its type.
type value struct {
	text string
	t    ir.Type
}

func (v value) String() string { return typeName(v.t) + " " + v.text }

func typeName(t ir.Type) string {
	if t.IsVector() {
		return fmt.Sprintf("<%d x %s>", t.Lanes(), typeName(t.Elem()))
	}
	if t.IsFloat() {
		return map[ir.Type]string{ir.F16: "half", ir.F32: "float", ir.F64: "double", ir.F80: "x86_fp80", ir.F128: "fp128"}[t]
	}
	return t.String()
}

// mangled returns a type as the name of an intrinsic has it.
func mangled(t ir.Type) string {
	switch {
	case t.IsVector():
		return fmt.Sprintf("v%d%s", t.Lanes(), mangled(t.Elem()))
	case t.IsPtr():
		return "p0"
	}
	return t.String()
}

func pick[T any](w *writer, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.body, "  "+format+"\n", args...) }

func (w *writer) emit(t ir.Type, format string, args ...any) value {
	w.count++
	name := fmt.Sprintf("%%v%d", w.count)
	w.line("%s = %s", name, fmt.Sprintf(format, args...))
	return value{name, t}
}

// container returns the type in which a value is kept in memory.
func container(t ir.Type) ir.Type {
	if t.IsFloat() {
		return t
	}
	return t.WithElem(ir.Int(max(8, 1<<bits.Len(uint(t.ElemBits()-1)))))
}

// address returns the pointer to a new operand, which the driver fills as a t.
func (w *writer) address(t ir.Type) value {
	w.operands = append(w.operands, t)
	return value{fmt.Sprintf("%%operand%d", len(w.operands)-1), ir.Ptr}
}

func (w *writer) load(t ir.Type, address value) value {
	return w.emit(t, "load %s, %v, align 1", typeName(t), address)
}

func (w *writer) operand(t ir.Type) value {
	return w.convert("trunc", w.load(container(t), w.address(t)), t)
}

// out returns the pointer to the result, which the driver compares as a t.
func (w *writer) out(t ir.Type) value {
	w.result = t
	return value{"%out", ir.Ptr}
}

func (w *writer) finish(v value) {
	w.line("store %v, %v, align 1", w.convert(pick(w, "zext", "sext"), v, container(v.t)), w.out(v.t))
}

func (w *writer) convert(op string, x value, t ir.Type) value {
	if x.t == t {
		return x
	}
	return w.emit(t, "%s %v to %s", op, x, typeName(t))
}

func (w *writer) binary(op string, x, y value) value { return w.emit(x.t, "%s %v, %s", op, x, y.text) }

func (w *writer) compare(cond string, x, y value) value {
	op := "icmp"
	if x.t.IsFloat() {
		op = "fcmp"
	}
	return w.emit(x.t.WithElem(ir.I1), "%s %s %v, %s", op, cond, x, y.text)
}

func (w *writer) choose(cond, x, y value) value { return w.emit(x.t, "select %v, %v, %v", cond, x, y) }

// list returns the values, and their types, separated by commas.
func list(values []value) (arguments, types string) {
	var texts, names []string
	for _, v := range values {
		texts, names = append(texts, v.String()), append(names, typeName(v.t))
	}
	return strings.Join(texts, ", "), strings.Join(names, ", ")
}

// intrinsic calls llvm.name, whose result type is spelled result.
func (w *writer) intrinsic(name, result string, t ir.Type, args ...value) value {
	arguments, types := list(args)
	w.declarations = append(w.declarations, fmt.Sprintf("declare %s @llvm.%s(%s)\n", result, name, types))
	if t == ir.Void {
		w.line("call void @llvm.%s(%s)", name, arguments)
		return value{}
	}
	return w.emit(t, "call %s @llvm.%s(%s)", result, name, arguments)
}

// call calls an intrinsic whose result has the type of its first argument.
func (w *writer) call(name string, args ...value) value {
	t := args[0].t
	return w.intrinsic(name+"."+mangled(t), typeName(t), t, args...)
}

// constant returns the constant whose lanes have the given texts.
func constant(t ir.Type, lane func(i int) string) value {
	if !t.IsVector() {
		return value{lane(0), t}
	}
	lanes := make([]string, t.Lanes())
	for i := range lanes {
		lanes[i] = typeName(t.Elem()) + " " + lane(i)
	}
	return value{"<" + strings.Join(lanes, ", ") + ">", t}
}

// wrapped spells n modulo the range of t's elements.
func wrapped(t ir.Type, n *big.Int) string {
	return new(big.Int).Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(t.ElemBits()))).String()
}

func integer(t ir.Type, n int) value {
	return constant(t, func(int) string { return wrapped(t, big.NewInt(int64(n))) })
}

func zero(t ir.Type) value { return value{"zeroinitializer", t} }

// someInteger returns a small number, or one near a power of two, of either sign.
func (w *writer) someInteger(t ir.Type) *big.Int {
	n := big.NewInt(pick[int64](w, 0, 1, 2, 3, 5, 6, 7, 10, 14, 19, 100, 641, 1000000007, w.Int64N(1000), w.Int64()))
	if w.IntN(3) == 0 {
		n.Lsh(big.NewInt(1), uint(w.IntN(t.ElemBits()))).Add(n, big.NewInt(pick[int64](w, -1, 0, 0, 1)))
	}
	if w.IntN(4) == 0 {
		n.Neg(n)
	}
	return n
}

// constantOf returns a constant whose lanes come from next: all the same, or not.
func (w *writer) constantOf(t ir.Type, next func() *big.Int) value {
	same, first := w.IntN(4) > 0, next()
	return constant(t, func(int) string {
		if same {
			return wrapped(t, first)
		}
		return wrapped(t, next())
	})
}

func (w *writer) shuffle(x, y value, mask []int) value {
	picks := constant(ir.I32.Vector(len(mask)), func(i int) string { return fmt.Sprint(mask[i]) })
	return w.emit(x.t.Vector(len(mask)), "shufflevector %v, %v, %v", x, y, picks)
}

// splat repeats a scalar to the shape of t.
func (w *writer) splat(x value, t ir.Type) value {
	if !t.IsVector() {
		return x
	}
	t = t.WithElem(x.t)
	first := w.emit(t, "insertelement %s poison, %v, i64 0", typeName(t), x)
	return w.shuffle(first, value{"poison", t}, make([]int, t.Lanes()))
}

// second returns another operand of type t: a variable, a splat or a constant.
func (w *writer) second(t ir.Type) value {
	switch n := w.IntN(5); {
	case n == 0 && t.IsInt():
		return w.constantOf(t, func() *big.Int { return w.someInteger(t) })
	case n == 1:
		return w.splat(w.operand(t.Elem()), t)
	}
	return w.operand(t)
}

package legalize_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// vectorFamilies are tested on vectors only.
var vectorFamilies = []family{
	{"random single blend splat reverse rotate unpack interleave ways stride groups inlane shifted spread slice almost",
		slices.Concat(usualTypes, usualTypes), permutation},
	{"extract extract insert insert build", usualTypes, laneAccess},
	{"add mul and or xor smin smax umin umax", usualInts, func(w *writer, op string, t ir.Type) {
		w.finish(w.intrinsic("vector.reduce."+op+"."+mangled(t), typeName(t.Elem()), t.Elem(), w.operand(t)))
	}},
	{"select select sext count bits any all phi shuffle lane frombits", usualTypes, maskUse},
	{"load store gather scatter load store gather", usualTypes, maskedAccess},
}

// pattern returns a shuffle mask of a named kind, for sources of type t.
func (w *writer) pattern(kind string, t ir.Type) []int {
	n := t.Lanes()
	length := n
	if slices.Contains([]string{"random", "splat", "interleave", "stride", "spread", "slice"}, kind) {
		length = pick(w, n, n, max(1, n/2), max(1, n/4), min(128, 2*n), 1+w.IntN(n))
	}
	ways := pick(w, 2, 4, 4, 8)
	if kind == "ways" {
		length = 2 * n
	}
	block := max(1, min(n, 128/t.ElemBits()))
	start, step, group, half := w.IntN(n), 2+w.IntN(3), 1<<w.IntN(5), w.IntN(2)
	table := make([]int, 2*max(n, length, block))
	for i := range table {
		table[i] = w.IntN(2 * n)
	}
	lane := map[string]func(i int) int{
		"random":     func(i int) int { return table[i] },
		"single":     func(i int) int { return table[i] % n },
		"blend":      func(i int) int { return i + table[i/group]%2*n },
		"splat":      func(int) int { return half * start },
		"reverse":    func(i int) int { return n - 1 - i },
		"rotate":     func(i int) int { return (i + start) % (n + half*n) },
		"unpack":     func(i int) int { return i/block*block + half*block/2 + i%block/2 + i%2*n },
		"interleave": func(i int) int { return half*n/2 + i/2 + i%2*n },
		"ways":       func(i int) int { return i%ways*(length/ways) + i/ways },
		"stride":     func(i int) int { return i*step + start%step },
		"groups":     func(i int) int { return table[i/group]*group + i%group },
		"inlane":     func(i int) int { return i/block*block + table[i%block]%block + half*n*(2*(i%block)/block) },
		"shifted":    func(i int) int { return i/block*block + (i+start)%block + (i%block+start%block)/block*n },
		"spread":     func(i int) int { return i / step },
		"slice":      func(i int) int { return i + half*start/length*length },
		"almost":     func(i int) int { return map[bool]int{true: table[0], false: i}[i == start] },
	}[kind]
	mask := make([]int, length)
	for i := range mask {
		mask[i] = lane(i) % (2 * n)
	}
	return mask
}

func permutation(w *writer, kind string, t ir.Type) {
	x, y := w.operand(t), w.operand(t)
	mask := w.pattern(kind, t)
	shuffled := w.shuffle(x, pick(w, y, y, y, x, zero(t)), mask)
	switch n := w.IntN(4); {
	case n == 0 && t.IsInt():
		// A second, similar shuffle may share steps with the first.
		for i := range mask {
			mask[i] = (mask[i] + t.Lanes()/2) % (2 * t.Lanes())
		}
		shuffled = w.binary("sub", shuffled, w.shuffle(x, y, mask))
	case n == 1 && len(mask) > 2:
		// Leave lanes undefined, and then out of the result.
		kept := []int{0}
		for i := 1; i < len(mask); i++ {
			if w.IntN(3) > 0 {
				kept = append(kept, i)
			}
		}
		picks := constant(ir.I32.Vector(len(mask)), func(i int) string {
			return map[bool]string{true: fmt.Sprint(mask[i]), false: "poison"}[slices.Contains(kept, i)]
		})
		shuffled = w.emit(shuffled.t, "shufflevector %v, %v, %v", x, y, picks)
		shuffled = w.shuffle(shuffled, shuffled, kept)
	}
	w.finish(shuffled)
}

func laneAccess(w *writer, op string, t ir.Type) {
	x, index := w.operand(t), integer(ir.I32, w.IntN(t.Lanes()))
	if w.IntN(3) == 0 {
		index = w.binary("urem", w.operand(ir.I32), integer(ir.I32, t.Lanes()))
	}
	switch op {
	case "extract":
		x = w.emit(t.Elem(), "extractelement %v, %v", x, index)
	case "insert":
		x = w.emit(t, "insertelement %v, %v, %v", pick(w, x, x, zero(t)), w.operand(t.Elem()), index)
	default:
		built, other, choices := value{"poison", t}, w.operand(t.Elem()), pick(w, [2]int{0, 1}, [2]int{0, 3}, [2]int{2, 1})
		for i, from := range w.Perm(t.Lanes()) {
			lanes := []value{w.emit(t.Elem(), "extractelement %v, i32 %d", x, from), zero(t.Elem()), other}
			lane := pick(w, lanes[choices[0]:][:choices[1]]...)
			built = w.emit(t, "insertelement %v, %v, i32 %d", built, lane, i)
		}
		x = built
	}
	w.finish(x)
}

// someMask returns logic on comparisons of x and of an operand of another type.
func (w *writer) someMask(x value) value {
	y := w.operand(x.t.WithElem(pick(w, usualTypes...)))
	test := func(x value) value {
		conditions := intConditions
		if x.t.IsFloat() {
			conditions = floatConditions
		}
		return w.compare(pick(w, strings.Fields(conditions)...), x, pick(w, zero(x.t), w.shuffle(x, x, w.pattern("reverse", x.t))))
	}
	mask := test(pick(w, x, y))
	for range w.IntN(3) {
		other := pick(w, test(x), test(y), integer(mask.t, 1), constant(mask.t, func(int) string { return pick(w, "0", "1") }))
		mask = w.binary(pick(w, "and", "or", "xor"), mask, other)
	}
	return mask
}

func maskUse(w *writer, use string, t ir.Type) {
	if use == "frombits" && t.Lanes() > 8 {
		t = t.Vector((t.Lanes() + 15) &^ 15) // LLVM 19 miscompiles other lengths
	}
	x := w.operand(t)
	mask, set := w.someMask(x), ir.Int(t.Lanes())
	switch use {
	case "sext":
		w.finish(w.convert("sext", mask, t.AsInt()))
		return
	case "count":
		w.finish(w.binary("add", w.operand(t.AsInt()), w.convert("zext", mask, t.AsInt())))
		return
	case "bits":
		w.finish(w.convert("bitcast", mask, set))
		return
	case "any", "all":
		name := map[string]string{"any": "or", "all": "and"}[use]
		w.finish(w.intrinsic("vector.reduce."+name+"."+mangled(mask.t), "i1", ir.I1, mask))
		return
	case "lane":
		w.finish(w.emit(ir.I1, "extractelement %v, i32 %d", mask, w.IntN(t.Lanes())))
		return
	case "phi":
		mask = w.alternate(w.compare("ugt", x, zero(t)), mask)
	case "shuffle":
		mask = w.shuffle(mask, w.compare("ugt", x, zero(t)), w.pattern(pick(w, "rotate", "reverse", "blend"), t))
	case "frombits":
		mask = w.convert("bitcast", w.operand(set), mask.t)
	}
	w.finish(w.choose(mask, x, w.shuffle(x, x, w.pattern("rotate", t))))
}

func maskedAccess(w *writer, op string, t ir.Type) {
	t = container(t)
	n, align := t.Lanes(), integer(ir.I32, 1)
	data := w.operand(t)
	mask := pick(w, w.compare("ugt", data, w.shuffle(data, data, w.pattern("reverse", t))), w.operand(t.WithElem(ir.I1)))
	mask = pick(w, mask, mask, mask, integer(mask.t, 1))
	var address value
	if op == "load" || op == "gather" {
		address = w.address(t)
	} else {
		address = w.out(t)
	}
	if op == "gather" || op == "scatter" {
		indices := w.load(t.WithElem(ir.I8), value{"%operand0", ir.Ptr})
		indices = w.convert("zext", w.binary("urem", indices, integer(indices.t, n)), t.WithElem(pick(w, ir.I32, ir.I64)))
		address = w.emit(t.WithElem(ir.Ptr), "getelementptr %s, %v, %v", typeName(t.Elem()), address, indices)
	}
	name := "masked." + op + "." + mangled(t) + "." + mangled(address.t)
	if w.result == ir.Void {
		w.finish(w.intrinsic(name, typeName(t), t, address, align, mask, pick(w, data, zero(t))))
	} else {
		w.intrinsic(name, "void", ir.Void, data, address, align, mask)
	}
}

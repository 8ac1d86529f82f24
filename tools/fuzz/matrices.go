package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

var (
	//go:embed harness/matrices.h
	matrixHeader string
	//go:embed harness/matrices.c
	matrixDriver string
)

const kernelsPerCase = 20

func matrixFiles(r random) map[string]string {
	var source text
	source.line(`#include "matrices.h"`)
	for i := range kernelsPerCase {
		(&matrixKernel{random: r, text: &source}).write(i)
	}
	source.line("\nconst struct kernel kernels[] = {")
	for i := range kernelsPerCase {
		source.line("ENTRY(%d),", i)
	}
	source.line("{0}};")
	return map[string]string{"case.c": source.String(), "matrices.h": matrixHeader, "driver.c": matrixDriver}
}

// matrixKernel is a nest with affine subscripts, such as linear algebra and
// stencils have, so that its loops are interchanged, jammed, skewed, tiled and
// fused. Small changes to its subscripts make each of those wrong.
type matrixKernel struct {
	random
	*text
	// counters and sums are the variables in scope, outermost first.
	counters, sums []string
	counterType    string
	stride         string
	hasRowTable    bool
	// oddness is the chance of an unusual choice.
	oddness int
	names   int
}

func (k *matrixKernel) write(index int) {
	depth := pick(k.random, 2, 2, 2, 3, 3, 3, 4)
	k.counterType, k.oddness = pick(k.random, "int", "int", "long", "size_t", "unsigned"), pick(k.random, 3, 10, 25)
	k.stride = pick(k.random, "ld", "ld", "WIDEST", "(ld + 2)")
	if k.counterType == "unsigned" {
		// A negative stride would wrap.
		k.stride = pick(k.random, "WIDEST", "(ld & 63)")
	}
	k.line("\n#undef T\n#define T %s", pick(k.random, "double", "double", "float", "uint32_t", "uint64_t"))
	k.line("KERNEL(%d, %s, %d) {\nT total = 1;", index, pick(k.random, "", "", "restrict"), depth)
	if k.hasRowTable = k.percent(20); k.hasRowTable {
		k.line("ROW_TABLE;")
	}
	if k.percent(20) {
		k.line("if (n < %d || m < %d) return 0;\nn = %[1]d, m = %[2]d;", pick(k.random, 8, 17, 33, 70), pick(k.random, 9, 16, 37, 66))
	}
	for range pick(k.random, 1, 1, 1, 2) {
		k.loop(depth, k.header(depth))
	}
	k.line("return total;\n}")
}

func (k *matrixKernel) odd() bool { return k.percent(k.oddness) }

func (k *matrixKernel) name(prefix string) string {
	k.names++
	return fmt.Sprint(prefix, k.names)
}

// header returns what controls a loop, with # for its counter.
func (k *matrixKernel) header(depth int) string {
	low, high := pick(k.random, "0", "0", "1"), pick(k.random, "n", "n", "m")
	switch {
	case depth == 4:
		high = pick(k.random, "2", "3", "m % 4")
	case len(k.counters) > 0 && k.percent(25):
		if outer := pick(k.random, k.counters...) + pick(k.random, "", " + 1"); k.percent(50) {
			low = outer
		} else {
			high = outer
		}
		if k.percent(15) {
			high = pick(k.random, k.counters...) + pick(k.random, "", " + 3", " % 5")
		}
	case k.odd():
		high = pick(k.random, "5", "16", "33")
	}
	header := "# = L; # < H; #++"
	if k.odd() {
		header = pick(k.random, "# = H; # > L; #--", "# = H; # > L; #--", "# = L; # <= H; #++", "# = L; # < H; # += 2", "# = L; # < H; # += 3",
			"# = L; # == L || # < H; #++")
	}
	return strings.NewReplacer("L", low, "H", high).Replace(header)
}

func (k *matrixKernel) loop(depth int, header string) {
	counter := k.name("i")
	k.line("for (%s %s) {", k.counterType, strings.ReplaceAll(header, "#", counter))
	outerSums := len(k.sums)
	k.counters = append(k.counters, counter)
	if depth == 1 {
		k.statements(pick(k.random, 1, 1, 1, 2, 3))
	} else {
		k.innerLoops(depth - 1)
	}
	k.counters, k.sums = k.counters[:len(k.counters)-1], k.sums[:outerSums]
	k.line("}")
}

func (k *matrixKernel) innerLoops(depth int) {
	k.statements(pick(k.random, 0, 0, 0, 1))
	outerSums := len(k.sums)
	for range pick(k.random, 0, 0, 1, 1, 2) {
		sum := k.name("s")
		k.line("T %s = %s;", sum, pick(k.random, "0", k.element(k.array())))
		k.sums = append(k.sums, sum)
	}
	header := k.header(depth)
	for range pick(k.random, 1, 1, 2, 2, 3) {
		if k.percent(25) {
			header = k.header(depth)
		}
		if k.odd() {
			k.line("if (%s)", k.condition())
		}
		k.loop(pick(k.random, depth, depth, depth, 1), header)
	}
	for _, sum := range k.sums[outerSums:] {
		k.line("%s = MIX(%s, %s);", k.element(pick(k.random, "a", "a", "d")), sum, k.value())
	}
	k.statements(pick(k.random, 0, 0, 0, 1))
}

func (k *matrixKernel) statements(count int) {
	for range count {
		if k.odd() {
			k.line("if (%s)", k.condition())
		}
		place := k.element(pick(k.random, "a", "a", "a", "d"))
		switch {
		case len(k.sums) > 0 && k.percent(75):
			place = pick(k.random, k.sums...)
		case k.odd() && k.percent(30):
			place = "total"
		}
		k.line("%s = MIX(%s, %s);", place, pick(k.random, place, place, place, k.value()), k.value()+pick(k.random, "", " * "+k.value()))
	}
}

func (k *matrixKernel) condition() string {
	x, y := pick(k.random, k.counters...), pick(k.random, append([]string{"3", "m"}, k.counters...)...)
	return pick(k.random, x+" < "+y, x+" >= "+y, x+" != "+y, "m & 1", "IS_HIGH("+k.value()+")")
}

func (k *matrixKernel) array() string { return pick(k.random, "b", "b", "c", "c", "a") }

func (k *matrixKernel) value() string {
	switch {
	case !k.odd():
		return k.element(k.array())
	case len(k.sums) > 0 && k.percent(40):
		return pick(k.random, k.sums...)
	}
	return pick(k.random, "(T)"+pick(k.random, k.counters...), "ROOT("+k.element("b")+")", k.element("d"), "total")
}

// element mostly keeps to one way of indexing an array that is written, as dependences are otherwise everywhere.
func (k *matrixKernel) element(array string) string {
	row, column := k.counters[max(0, len(k.counters)-2)], k.counters[len(k.counters)-1]
	if array == "a" && len(k.counters) > 2 && k.names%2 == 0 {
		row, column = k.counters[len(k.counters)-3], pick(k.random, row, row, row, column)
	} else if array != "a" || k.odd() {
		counters := slices.Clone(k.counters)
		k.Shuffle(len(counters), func(i, j int) { counters[i], counters[j] = counters[j], counters[i] })
		row, column = counters[0], counters[len(counters)-1]
	}
	if array == "d" || k.odd() {
		return fmt.Sprintf("%s[%s]", array, k.subscript(column))
	}
	if array == "c" && k.hasRowTable {
		return fmt.Sprintf("rows[%s][%s]", k.subscript(row), k.subscript(column))
	}
	return fmt.Sprintf("%s[(%s) * %s + %s]", array, k.subscript(row), k.stride, k.subscript(column))
}

func (k *matrixKernel) subscript(counter string) string {
	switch {
	case k.percent(15 + k.oddness):
		return fmt.Sprintf("(long)%s + %d", counter, pick(k.random, -3, -2, -1, -1, -1, 1, 1, 2))
	case k.odd() && k.percent(40):
		return strings.ReplaceAll(pick(k.random, "n - (long)#", "0", "2", "# / 2"), "#", counter)
	}
	return counter
}

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// laneFiles are for the straight-line vectorizer, and for loops over small structs. They use the harness of loop nests.
func laneFiles(r random) map[string]string {
	return nestFiles(func(source *text, index int) { newRows(r, source).write(index) })
}

// rows is a function made of rows of statements that are alike, or nearly: one for each lane.
type rows struct {
	random
	*text
	arrays [3]number
	lanes  int
	// variables are the rows that hold a value in each lane. The first is carried around the loop.
	variables []number
	// base is the index of the first lane's elements.
	base string
}

func newRows(r random, source *text) *rows {
	usual := pick(r, floatType, floatType, doubleType, doubleType, uint32Type, pick(r, numbers...))
	w := &rows{random: r, text: source, lanes: pick(r, 2, 2, 3, 3, 4, 4, 4, 5, 8), variables: []number{usual}, base: "i"}
	for i := range w.arrays {
		if w.arrays[i] = usual; r.percent(15) {
			w.arrays[i] = pick(r, numbers...)
		}
	}
	return w
}

func (w *rows) write(index int) {
	w.line("\nNEST(%d, %s, %s, %s, %s, %s) {", index, pick(w.random, "", "restrict"), w.arrays[0].name, w.arrays[1].name, w.arrays[2].name, w.variables[0].name)
	w.line("int i = m; uint64_t sum = 0;")
	for lane := range w.lanes {
		w.line("%s v0_%d = %s;", w.variables[0].name, lane, pick(w.random, "x", "1", "2"))
	}
	w.line(pick(w.random, "{", "for (i = 0; i < n; i++) {", "for (i = 0; i < n; i++) {", "for (i = 0; i < n; i++) {", "for (i = n; i > 0; i--) {"))
	w.base = pick(w.random, "i", "(i*7&63)", fmt.Sprint("i*", w.lanes), fmt.Sprint("i*", w.lanes), fmt.Sprint("i*", w.lanes), fmt.Sprint("i*", w.lanes+1))
	for range 1 + w.IntN(5) {
		w.row(1)
	}
	w.line("}")
	for lane := range w.lanes {
		w.line("sum = sum * 31 + BITS(v0_%d);", lane)
	}
	w.line("return sum;\n}")
}

func (w *rows) row(nesting int) {
	values, statements := w.values(), make([]string, w.lanes)
	choice, array, shift := w.IntN(100), pick(w.random, 0, 0, 0, 1), pick(w.random, 0, 0, 0, w.lanes, 1)
	switch {
	case choice < 8 && nesting > 0:
		w.line("if (%s > 1) {", values[0])
		known := len(w.variables)
		w.row(0)
		w.row(0)
		w.variables = w.variables[:known]
		w.line("}")
		return
	case choice < 14:
		w.line("sum = sum * 5 + BITS(%s);", pick(w.random, values...))
		return
	case choice < 20:
		w.line("{ uint32_t all = 0;")
		defer w.line("sum += all; }")
	case choice < 40:
		w.variables = append(w.variables, values[0].number)
	}
	for lane, value := range values {
		switch carried := w.variable(0, lane); {
		case choice < 20:
			statements[lane] = fmt.Sprintf("all += %s;", value.as(uint32Type))
		case choice < 40:
			statements[lane] = fmt.Sprintf("%s %s = %s;", value.name, w.variable(len(w.variables)-1, lane), value)
		case choice < 55:
			statements[lane] = fmt.Sprintf("%s = %s;", carried, arithmetic(carried, "+", value).as(carried.number))
		default:
			statements[lane] = fmt.Sprintf("%s = %s;", w.element(array, lane+shift), value.as(w.arrays[array]))
		}
	}
	if w.percent(20) {
		w.Shuffle(w.lanes, func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	}
	w.line("%s", strings.Join(statements, "\n"))
}

// values makes the same choices for each lane, and then has some of them subtract where the others add.
func (w *rows) values() []expression {
	seed, depth, plain, flipped := w.Uint64(), 1+w.IntN(3), w.percent(60), pick(w.random, 0, 0, 0, 0x55, 0xaa, w.IntN(256))
	values := make([]expression, w.lanes)
	for lane := range values {
		same := random{rand.New(rand.NewPCG(seed, 0))}
		g := expressions{same, func() expression { return w.leaf(same, lane) }}
		if plain {
			values[lane] = sumOfProducts(g, depth)
		} else {
			values[lane] = g.expression(depth)
		}
		if flipped>>lane&1 != 0 {
			values[lane].code = strings.Replace(values[lane].code, " + ", " - ", 1)
		}
	}
	return values
}

func sumOfProducts(g expressions, depth int) expression {
	if depth == 0 {
		return g.leaf()
	}
	return arithmetic(sumOfProducts(g, depth-1), pick(g.random, "+", "-", "*", "*"), sumOfProducts(g, g.IntN(depth)))
}

func (w *rows) leaf(same random, lane int) expression {
	lane = pick(same, lane, lane, lane, lane, lane, lane, 0, w.lanes-1, w.lanes-1-lane, (lane+1)%w.lanes, lane&^1)
	switch choice := same.IntN(100); {
	case choice < 30:
		return w.variable(same.IntN(len(w.variables)), lane)
	case choice < 35:
		return expression{fmt.Sprint(lane + 2), int32Type, 4}
	case choice < 40:
		return variable("x", w.variables[0])
	case choice < 45:
		return variable(fmt.Sprintf("AT(c, %d)", lane), w.arrays[2])
	}
	return w.element(pick(same, 0, 1, 1, 2, 2), lane+pick(same, 0, 0, 0, 0, 1, w.lanes, -w.lanes))
}

func (w *rows) variable(row, lane int) expression {
	return variable(fmt.Sprintf("v%d_%d", row, lane), w.variables[row])
}

func (w *rows) element(array, offset int) expression {
	return variable(fmt.Sprintf("AT(%c, %s%+d)", "abc"[array], w.base, offset), w.arrays[array])
}

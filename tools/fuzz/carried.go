package main

import (
	"fmt"
	"strings"
)

// carriedFiles are for what the loop vectorizer must recognize: searches for an extreme, sums
// that keep their order, generators, stores under conditions, and borders. They use the harness of loop nests.
func carriedFiles(r random) map[string]string {
	return nestFiles(func(source *text, index int) { newIdioms(r, source).write(index) })
}

// idioms is a function with one loop, which carries the variables s, t and u.
type idioms struct {
	expressions
	*text
	arrays, scalars [3]number
	// borders lets indices be clamped or wrapped, and entangled lets expressions read what is carried.
	borders, entangled bool
}

func newIdioms(r random, source *text) *idioms {
	w := &idioms{text: source, borders: r.percent(25), entangled: r.percent(15)}
	w.expressions = expressions{r, w.leaf}
	usual := pick(r, floatType, doubleType, int32Type, pick(r, numbers...), pick(r, numbers[:4]...))
	for i := range 3 {
		w.arrays[i], w.scalars[i] = pick(r, usual, usual, usual, pick(r, numbers...)), pick(r, usual, usual, uint32Type, pick(r, numbers...))
	}
	return w
}

func (w *idioms) write(index int) {
	w.line("\nNEST(%d, %s, %s, %s, %s, int32_t) {", index, pick(w.random, "", "restrict"), w.arrays[0].name, w.arrays[1].name, w.arrays[2].name)
	for i, t := range w.scalars {
		w.line("%s %s = %s;", t.name, w.scalar(i), pick(w.random, w.constant(t), variable("x", int32Type), variable("AT(b, m)", w.arrays[1])).as(t))
	}
	w.line("%s best = m;", pick(w.random, "int", "int64_t"))
	w.line(pick(w.random, "for (int i = 0; i < n; i++) {", "for (int i = 0; i < n; i++) {", "for (int64_t i = 0; i < n; i++) {",
		"for (int i = n - 1; i >= 0; i--) {", "for (int i = m; i < n; i++) {", "for (int i = 0; i < 64 && n > 0; i++) {", "for (uint64_t i = 0; i < n; i++) {",
		"for (int i = 0; i < n - ((int)BITS(AT(c, m)) & 7); i++) {"))
	first := w.IntN(3)
	for i := range pick(w.random, 1, 1, 1, 2, 3) {
		if w.percent(20) {
			w.line("if %s", pick(w.random, w.condition(0), w.condition(0), "(i != m)", "(i != n - 3 * m)"))
		}
		w.line("{")
		pick(w.random, w.extreme, w.extreme, w.champion, w.detour, w.last, w.sum, w.sum, w.linear, w.branches, w.store)(first + i)
		w.line("}")
	}
	w.line("}\nreturn (BITS(s) * 31 + BITS(t)) * 31 + BITS(u) + best;\n}")
}

func (w *idioms) scalar(i int) expression { return variable(string("stu"[i%3]), w.scalars[i%3]) }

func (w *idioms) assign(place, value expression) { w.line("%s = %s;", place, value.as(place.number)) }

func (w *idioms) element(array int) expression {
	index := pick(w.random, "i", "i", "i", "i", "i", "i", "i + 1", "m", "n + i", "i + ((int)BITS(AT(c, 3)) & 7)")
	if w.borders && w.percent(60) {
		index = pick(w.random, "i > 0 ? i - 1 : 0", "i < n - 1 ? i + 1 : n - 1", "(i + 1) % n", "(i + n - 1) % n", "(i + m) % n", "((int)i - m) % n",
			"i == 0 ? n - 1 : i - 1", "i + 1 == n ? 0 : i + 1", "MIN(MAX((int)i + m - 4, 0), n - 1)", "i < m ? m : i", "(i - 1) & 63", "(i + 65) % 64", "(uint32_t)(i + 2) % (uint32_t)n")
	}
	return variable(fmt.Sprintf("AT(%c, %s)", "abc"[array], index), w.arrays[array])
}

func (w *idioms) leaf() expression {
	switch {
	case w.entangled && w.percent(20):
		return w.scalar(w.IntN(3))
	case w.percent(8):
		return expression{"(int32_t)i", int32Type, 8}
	}
	return w.element(pick(w.random, 0, 1, 1, 1, 2, 2))
}

func (w *idioms) extreme(which int) {
	best := w.scalar(which)
	w.line("%s y = %s;", best.name, w.expression(w.IntN(2)).as(best.number))
	test := fmt.Sprintf(pick(w.random, "y %s %s", "y %s %s", "%[2]s %[1]s y", "!(y %s %s)"), pick(w.random, "<", ">", "<=", ">="), best)
	if w.percent(25) {
		test = fmt.Sprintf(pick(w.random, "%s && %s", "%[2]s && %[1]s", "(%s) & %s", "%s || %s"), test, w.condition(0))
	}
	apart := w.percent(25)
	if w.line("if (%s) {", test); !apart {
		w.line("%s = y;", best)
	}
	for follower := range w.IntN(3) {
		w.assign(w.scalar(which+1+follower), pick(w.random, expression{"i", int64Type, 8}, w.leaf(), w.constant(int32Type)))
	}
	if w.line("}"); apart {
		w.assign(best, choose(pick(w.random, "MIN", "MAX"), variable("y", best.number), best))
	}
}

// champion compares with the element at the best place so far.
func (w *idioms) champion(int) {
	array := pick(w.random, "b", "c")
	w.line("if (AT(%s, i) %s AT(%s, best)) best = i;", array, pick(w.random, "<", ">", "<=", ">="), array)
}

// detour makes a rare call, which the vector loop must leave to the scalar one.
func (w *idioms) detour(int) {
	w.line("double y = %s;", w.expression(1).as(doubleType))
	w.line("if (__builtin_expect(%s, 0)) y = mend(y);", pick(w.random, "y != y", "y == 1"))
	w.assign(w.element(0), variable("y", doubleType))
}

func (w *idioms) last(which int) {
	w.line("if %s", w.condition(w.IntN(2)))
	w.assign(w.scalar(which), w.expression(1))
}

func (w *idioms) sum(which int) {
	x, y := w.leaf(), w.leaf()
	difference := arithmetic(x, "-", y)
	term := pick(w.random, x, arithmetic(x, "*", y), arithmetic(difference, "*", difference), w.expression(2), w.expression(3),
		arithmetic(w.expression(2), "*", variable(fmt.Sprintf("(1 / (%s + 0.5))", x), doubleType)), expression{w.condition(0), int32Type, 1})
	if difference.number == int32Type && difference.magnitude < 31 && w.percent(30) {
		term = expression{fmt.Sprintf("ABS(%s)", difference), int32Type, difference.magnitude}
	}
	w.assign(w.scalar(which), arithmetic(w.scalar(which), pick(w.random, "+", "+", "+", "-"), term))
	if w.percent(20) {
		w.assign(w.element(0), w.scalar(which))
	}
}

func (w *idioms) linear(which int) {
	state := w.scalar(which)
	scaled := arithmetic(state, "*", variable(pick(w.random, "31u", "33u", "2u", "1664525u"), uint32Type))
	w.assign(state, arithmetic(scaled, pick(w.random, "+", "+", "-"), pick(w.random, w.constant(int32Type), w.leaf())))
	if w.percent(50) {
		w.assign(w.element(0), arithmetic(state, "+", w.expression(1)))
	}
}

func (w *idioms) store(int) { w.assign(w.element(0), w.expression(2)) }

func (w *idioms) branches(which int) {
	place := w.element(0)
	arms := [][]string{
		{"if " + w.condition(0), "else if " + w.condition(0), "else"},
		{"", "if " + w.condition(0)},
		{"if " + w.condition(0), "if " + w.condition(0)},
		{"switch (" + w.leaf().as(uint32Type).code + " & 7) { case 1:", "break; case 2: case 5:", pick(w.random, "break; ", "") + "case 0:", "break; default:"},
	}[w.IntN(4)]
	for _, arm := range arms {
		switch w.line("%s", arm); {
		case w.percent(12):
			w.assign(w.scalar(which), arithmetic(w.scalar(which), "+", w.leaf()))
		case w.percent(30):
			w.assign(place, arithmetic(place, "+", w.leaf()))
		default:
			w.assign(place, w.expression(1))
		}
	}
	if strings.HasPrefix(arms[0], "switch") {
		w.line("}")
	}
}

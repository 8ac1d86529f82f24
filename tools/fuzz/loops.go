package main

import (
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed harness/loops.h
	loopHeader string
	//go:embed harness/loops.c
	loopDriver string
)

const nestsPerCase = 25

func loopFiles(r random) map[string]string {
	return nestFiles(func(source *text, index int) { newNest(r, source).write(index) })
}

// nestFiles returns a case's functions, as write makes them, with their harness.
func nestFiles(write func(source *text, index int)) map[string]string {
	var source text
	source.line(`#include "loops.h"`)
	for i := range nestsPerCase {
		write(&source, i)
	}
	return map[string]string{"case.c": source.String(), "loops.h": loopHeader, "driver.c": loopDriver}
}

// nest is a function with loops over the arrays a, b and c. One level counts
// to about n, at most 200, and the others to about m, at most 9. That keeps
// indices within the driver's window.
type nest struct {
	expressions
	*text
	arrays [3]number
	// scalars are the accumulators s and t, and the invariant x.
	scalars [3]number
	// counters are those of the open loops, outermost first.
	counters []counter
	// plain favours unit strides, as most real loops do.
	plain bool
}

type counter struct {
	name string
	// long says that it is the one that counts to n.
	long bool
	number
}

func newNest(r random, source *text) *nest {
	n := &nest{text: source, plain: r.percent(50)}
	n.expressions = expressions{r, n.leaf}
	usual, mixed := pick(r, numbers...), pick(r, 0, 30, 80)
	for i := range 3 {
		n.arrays[i], n.scalars[i] = usual, usual
		if r.percent(mixed) {
			n.arrays[i] = pick(r, numbers...)
		}
		if r.percent(mixed) {
			n.scalars[i] = pick(r, numbers...)
		}
	}
	return n
}

func (n *nest) write(index int) {
	restrict := pick(n.random, "", "", "restrict")
	n.line("\nNEST(%d, %s, %s, %s, %s, %s) {", index, restrict, n.arrays[0].name, n.arrays[1].name, n.arrays[2].name, n.scalars[2].name)
	n.line("%s s = %d;\n%s t = x > 0;", n.scalars[0].name, n.IntN(3), n.scalars[1].name)
	for range pick(n.random, 1, 1, 1, 2) {
		depth := pick(n.random, 1, 1, 1, 2, 2, 3)
		n.loop(depth, pick(n.random, 1, 1, 1+n.IntN(depth)))
	}
	n.line("return BITS(s) * 31 + BITS(t);\n}")
}

// loop writes depth levels. Counted from the innermost, level long counts to n.
func (n *nest) loop(depth, long int) {
	c := counter{string("ijk"[len(n.counters)]), depth == long, pick(n.random, int32Type, int32Type, int64Type, uint64Type, pick(n.random, numbers[1:6]...))}
	bound := pick(n.random, "m", "m", "m", "2", "3", "4")
	if outer := len(n.counters) - 1; c.long {
		bound = pick(n.random, "n", "n", "n", "n", "n", "n", "n / 2", fmt.Sprint(pick(n.random, 4, 8, 16, 17, 37, 64, 100)))
	} else if outer >= 0 && !n.counters[outer].long && n.percent(30) {
		bound = n.counters[outer].name
	}
	header := "i = 0; i < N; i++"
	if !n.plain || n.percent(25) {
		header = pick(n.random, header, "i = 1; i < N; i++", "i = 0; i <= N; i++", "i = 0; i != N; i++", "i = N; i > 0; i--", "i = N; i-- > 0;",
			"i = 0; i < N; i += 2", "i = m; i < N; i += 3", "i = 0; i + 3 < N; i += 4", "i = 0; i < N; i += m + 1", "i = N; i >= 2; i -= 2")
	}
	n.line("for (%s %s) {", c.number.name, strings.NewReplacer("i", c.name, "N", bound).Replace(header))
	n.counters = append(n.counters, c)
	if depth > 1 {
		n.statements(n.IntN(2), 0)
		n.loop(depth-1, long)
		n.statements(n.IntN(2), 0)
	} else {
		n.statements(pick(n.random, 1, 1, 2, 2, 3, 4), 2)
	}
	n.counters = n.counters[:len(n.counters)-1]
	n.line("}")
}

func (n *nest) statements(count, nesting int) {
	for range count {
		switch choice := n.IntN(100); {
		case choice < 15 && nesting > 0:
			n.line("if %s {", n.guard())
			if n.statements(1+n.IntN(2), nesting-1); n.percent(40) {
				n.line("} else {")
				n.statements(1, nesting-1)
			}
			n.line("}")
		case choice < 19:
			n.line("if %s %s;", n.guard(), pick(n.random, "break", "continue", "return BITS(s) + "+n.counter().name))
		case choice < 45:
			n.update(n.scalar(n.IntN(2)), 85)
		default:
			n.update(n.element(pick(n.random, 0, 0, 0, 1, 2)), 25)
		}
	}
}

func (n *nest) guard() string {
	if n.percent(25) {
		return fmt.Sprintf(pick(n.random, "(%s < m)", "(%s > m)", "(%s & 1)", "(%s == 20)", "(%s + 5 < n)"), n.counter().name)
	}
	return n.condition(n.IntN(2))
}

// update assigns to a place, and by chance combines the value with what it held.
func (n *nest) update(place expression, chance int) {
	value := n.expression(pick(n.random, 0, 1, 1, 2, 2, 3))
	if n.percent(chance) {
		switch value = value.as(place.number); {
		case n.percent(25):
			value = choose(pick(n.random, "MIN", "MAX"), place, value)
		case !place.float && n.percent(30):
			value = arithmetic(place, pick(n.random, "&", "|", "^"), value)
		default:
			value = arithmetic(place, pick(n.random, "+", "+", "+", "-", "*"), value)
		}
	}
	n.line("%s = %s;", place, value.as(place.number))
}

func (n *nest) scalar(i int) expression { return variable(string("stx"[i]), n.scalars[i]) }

func (n *nest) leaf() expression {
	switch choice := n.IntN(100); {
	case choice < 8:
		c := n.counter()
		return expression{c.name, c.number, 8}
	case choice < 18:
		return n.scalar(2)
	case choice < 22:
		return n.scalar(n.IntN(2))
	}
	return n.element(pick(n.random, 0, 1, 1, 2, 2))
}

func (n *nest) counter() counter {
	if n.percent(80) {
		return n.counters[len(n.counters)-1]
	}
	return pick(n.random, n.counters...)
}

func (n *nest) element(array int) expression {
	return variable(fmt.Sprintf("AT(%c, %s)", "abc"[array], n.index()), n.arrays[array])
}

func (n *nest) index() string {
	c, other := n.counter(), pick(n.random, n.counters...)
	signed := c.name
	if c.number == uint32Type {
		signed = "(int)" + c.name
	}
	switch choice := n.IntN(100); {
	case c.long != other.long && choice < 50:
		if c.long {
			c, other = other, c
		}
		return fmt.Sprintf(pick(n.random, "%s * n + %s", "%s * 200 + %s", "%s + %s * m", "%s + %s"), c.name, other.name)
	case n.plain && n.percent(75) || choice < 30:
		return c.name
	case choice < 60:
		return fmt.Sprintf("%s + %d", signed, pick(n.random, -17, -8, -4, -2, -1, -1, 1, 1, 2, 3, 4, 8, 32))
	case choice < 75:
		return fmt.Sprintf("%d * %s + %d", pick(n.random, 2, 2, 3, 4), c.name, n.IntN(3))
	case choice < 95:
		return strings.ReplaceAll(pick(n.random, "n - # - 1", "-#", "# + m", "# - m", "# * m", "# / 2", "# & 7", "m", "0", "(uint8_t)(# + 200)"), "#", signed)
	}
	return n.element(2).as(uint32Type).code + " & 63"
}

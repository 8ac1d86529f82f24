package main

import "fmt"

// number is an arithmetic type of C.
type number struct {
	name          string
	bits          int
	signed, float bool
}

var (
	int32Type, int64Type   = number{"int32_t", 32, true, false}, number{"int64_t", 64, true, false}
	uint32Type, uint64Type = number{"uint32_t", 32, false, false}, number{"uint64_t", 64, false, false}
	floatType, doubleType  = number{"float", 32, true, true}, number{"double", 64, true, true}

	numbers = []number{
		{"int8_t", 8, true, false}, {"uint8_t", 8, false, false}, {"int16_t", 16, true, false}, {"uint16_t", 16, false, false},
		int32Type, uint32Type, int64Type, uint64Type, floatType, doubleType,
	}
)

// expression is C text whose evaluation is always defined.
type expression struct {
	code string
	number
	// An integer's magnitude is at most 2 to the power of magnitude. That
	// lets signed arithmetic be used wherever it cannot overflow.
	magnitude int
}

func variable(code string, t number) expression { return expression{code, t, t.bits} }

func (e expression) String() string { return e.code }

// as converts, and gives 0 for a float that an integer might not hold.
func (e expression) as(t number) expression {
	switch {
	case e.number == t:
		return e
	case e.float && !t.float:
		return expression{fmt.Sprintf("TRUNCATE(%s)", e), int32Type, 20}.as(t)
	case e.signed && !t.signed:
		e.magnitude = t.bits
	}
	return expression{fmt.Sprintf("(%s)%s", t.name, e), t, min(e.magnitude, t.bits)}
}

// common converts two expressions to the type that C would compute in.
func common(x, y expression) (expression, expression) {
	t := int32Type
	for _, e := range []expression{x, y} {
		if e.float && !t.float || e.float == t.float && (e.bits > t.bits || e.bits == t.bits && !e.signed) {
			t = e.number
		}
	}
	return x.as(t), y.as(t)
}

func unsignedLike(t number) number {
	if t.bits > 32 {
		return uint64Type
	}
	return uint32Type
}

// arithmetic applies one of + - * & | ^, which must be one of the first three for floats.
func arithmetic(x expression, op string, y expression) expression {
	x, y = common(x, y)
	t, magnitude := x.number, max(x.magnitude, y.magnitude)+1
	if op == "*" {
		magnitude = x.magnitude + y.magnitude
	}
	if t.float || t.signed && magnitude < t.bits-1 {
		return expression{fmt.Sprintf("(%s %s %s)", x, op, y), t, magnitude}
	}
	wrapping := unsignedLike(t)
	return variable(fmt.Sprintf("(%s %s %s)", x.as(wrapping), op, y.as(wrapping)), wrapping).as(t)
}

// choose applies MIN or MAX.
func choose(macro string, x, y expression) expression {
	x, y = common(x, y)
	return expression{fmt.Sprintf("%s(%s, %s)", macro, x, y), x.number, max(x.magnitude, y.magnitude)}
}

// expressions makes random ones from leaves.
type expressions struct {
	random
	leaf func() expression
}

func (g expressions) constant(t number) expression {
	if t.float {
		return expression{pick(g.random, "0.0", "0.5", "1.0", "2.0", "-3.0", "0.1", "-0.0"), doubleType, 0}.as(t)
	}
	return expression{pick(g.random, "0", "1", "2", "3", "7", "16", "100", "127", "255", "(-1)", "(-128)"), int32Type, 8}
}

func (g expressions) expression(depth int) expression {
	if depth == 0 || g.percent(15) {
		return g.leaf()
	}
	x := g.expression(depth - 1)
	y := g.constant(x.number)
	if g.percent(70) {
		y = g.expression(depth - 1)
	}
	switch n := g.IntN(100); {
	case n < 45:
		return arithmetic(x, pick(g.random, "+", "+", "-", "*"), y)
	case n < 53:
		return choose(pick(g.random, "MIN", "MAX"), x, y)
	case n < 61:
		x, y = common(x, y)
		return expression{fmt.Sprintf("(%s ? %s : %s)", g.condition(depth-1), x, y), x.number, max(x.magnitude, y.magnitude)}
	case n < 68:
		return x.as(pick(g.random, numbers...))
	case n < 71:
		return expression{g.condition(depth - 1), int32Type, 1}
	case x.float || y.float:
		x, y = common(x, y)
		return variable(fmt.Sprintf(pick(g.random, "(%s / %s)", "(-%s + %s)", "(ABS(%s) - %s)", "(SQRT(%s) * %s)", "(FLOOR(%s) + %s)"), x, y), x.number)
	}
	return g.integerOperation(common(x, y))
}

func (g expressions) integerOperation(x, y expression) expression {
	same := func(format string, args ...any) expression {
		return expression{fmt.Sprintf(format, args...), x.number, x.magnitude}
	}
	wrapping := unsignedLike(x.number)
	switch g.IntN(9) {
	case 0:
		return same("(%s >> %d)", x, pick(g.random, 1, 4, 7, 8, 15, 16, x.bits-1))
	case 1:
		return same("(%s >> (%s & %d))", x, y, x.bits-1)
	case 2:
		return variable(fmt.Sprintf("(%s << (%s & 15))", x.as(wrapping), y), wrapping)
	case 3:
		return same("(%s %s %d)", x, pick(g.random, "/", "%"), pick(g.random, 2, 3, 7, 8, 255, 1000))
	case 4:
		return same("SAFE_DIVIDE(%s, %s)", x, y)
	case 5:
		return choose("MIN", choose("MAX", x, g.constant(int32Type)), g.constant(int32Type))
	case 6:
		return choose("MAX", arithmetic(x, "-", y), arithmetic(y, "-", x))
	}
	return arithmetic(x, pick(g.random, "&", "|", "^"), y)
}

func (g expressions) condition(depth int) string {
	x := g.expression(depth)
	y := g.constant(x.number)
	if g.percent(50) {
		y = g.leaf()
	}
	test := fmt.Sprintf("(%s %s %s)", x, pick(g.random, "<", "<=", ">", ">=", "<", ">", "==", "!="), y)
	if g.percent(15) {
		return fmt.Sprintf("(%s %s %s)", test, pick(g.random, "&&", "||", "&", "^"), g.condition(0))
	}
	return test
}

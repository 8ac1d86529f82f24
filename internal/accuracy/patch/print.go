package patch

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// printer writes a formula in C.
type printer struct {
	style
	// lookup gives the user's own code for a node, if there is any that can be used.
	lookup func(n *expr.Node) (code, bool)
	// declare names a value. It is nil where there is no room for a statement.
	declare func(wanted string, value code) string
	// fallback is the original formula, which must be computed only where it is used.
	fallback *expr.Node
	named    map[*expr.Node]code
	uses     map[*expr.Node]int
	// callsLibrary says that the code needs the library's header, and isIncomplete that it lacks a variable.
	callsLibrary, isIncomplete bool
}

// print returns a formula's code. What it computes twice, and is dear, is declared first.
func (p *printer) print(formula *expr.Node) code {
	p.named, p.uses = map[*expr.Node]code{}, map[*expr.Node]int{}
	var count func(n *expr.Node)
	count = func(n *expr.Node) {
		p.uses[n]++
		if _, isKnown := p.lookup(n); p.uses[n] == 1 && (!isKnown || n == formula) {
			for _, arg := range n.Args {
				count(arg)
			}
		}
	}
	count(formula)
	return p.real(formula)
}

func (p *printer) code(n *expr.Node) code {
	if c, isNamed := p.named[n]; isNamed {
		return c
	}
	c, isKnown := p.lookup(n)
	if !isKnown {
		c = p.operation(n)
	}
	const short = 12
	isDear := strings.Contains(c.text, "(") || len(c.text) > short
	if p.declare != nil && p.uses[n] > 1 && n != p.fallback && isDear && len(n.Args) > 0 && n.Op != expr.Fabs && n.Op != expr.Neg && !n.Op.IsTest() {
		c = code{p.declare(nameFor(n), c), atomLevel, p.format}
		p.named[n] = c
	}
	return c
}

// nameFor says what a value is, as far as its formula does.
func nameFor(n *expr.Node) string {
	switch n.Op {
	case expr.Sin, expr.Sinh:
		return "sine"
	case expr.Cos, expr.Cosh:
		return "cosine"
	case expr.Sqrt, expr.Cbrt, expr.Hypot:
		return "root"
	case expr.Expm1:
		return "excess"
	case expr.Exp, expr.Exp2, expr.Pow:
		return "power"
	case expr.Log, expr.Log1p:
		return "logarithm"
	case expr.Fmax:
		return "larger"
	case expr.Fmin:
		return "smaller"
	case expr.Add:
		return "sum"
	case expr.Sub:
		return "difference"
	case expr.Div:
		return "ratio"
	case expr.Mul:
		if slices.ContainsFunc(n.Args, func(arg *expr.Node) bool { return arg.Op == expr.Log || arg.Op == expr.Log1p }) {
			return "exponent"
		} else if n.Args[0] == n.Args[1] {
			return "square"
		}
		return "product"
	}
	return "value"
}

// real returns code that has the format's type, or a wider one.
func (p *printer) real(n *expr.Node) code {
	c := p.code(n)
	switch {
	case c.format >= p.format:
		return c
	case n.Op == expr.Number:
		return p.number(n, true)
	case p.typeName == "auto":
		return p.converted(c, p.format.CType(), p.format)
	}
	return p.converted(c, p.typeName, p.format)
}

func (p *printer) operation(n *expr.Node) code {
	switch n.Op {
	case expr.Variable:
		p.isIncomplete = true
		return code{"?", atomLevel, p.format}
	case expr.Number, expr.Named:
		return p.number(n, false)
	case expr.Neg:
		return p.negation(n.Args[0])
	case expr.Add, expr.Sub, expr.Mul, expr.Div:
		return p.arithmetic(n)
	case expr.Less, expr.LessEqual, expr.Equal:
		return p.comparison(n.Op.String(), n.Args[0], n.Args[1])
	case expr.And, expr.Or:
		symbol := map[expr.Op]string{expr.And: " && ", expr.Or: " || "}[n.Op]
		left := p.code(n.Args[0])
		if n.Args[0].Op == n.Op {
			left.level = comparisonLevel
		}
		return code{text: left.atLeast(comparisonLevel) + symbol + p.code(n.Args[1]).atLeast(comparisonLevel), level: logicLevel}
	case expr.Not:
		if test := n.Args[0]; test.Op == expr.Equal {
			return p.comparison("!=", test.Args[0], test.Args[1])
		}
		return code{text: "!" + p.code(n.Args[0]).atLeast(atomLevel), level: signLevel}
	case expr.If:
		return code{p.code(n.Args[0]).atLeast(logicLevel) + thenMark + p.real(n.Args[1]).atLeast(logicLevel) + elseMark + p.code(n.Args[2]).text, looseLevel, p.format}
	}
	return p.call(n)
}

// These are where a long line may be broken.
const thenMark, elseMark = " ? ", " : "

func (p *printer) negation(n *expr.Node) code {
	c := p.code(n)
	// The sign of a product is that of its first factor, to the last bit.
	if c.level == productLevel && c.format != 0 && !strings.HasPrefix(c.text, "-") && n.Op != expr.Variable {
		return code{"-" + c.text, productLevel, c.format}
	}
	if c.format == 0 {
		c = p.real(n)
	}
	return code{"-" + c.atLeast(atomLevel), signLevel, c.format}
}

func (p *printer) arithmetic(n *expr.Node) code {
	op, x, y := n.Op, n.Args[0], n.Args[1]
	if op == expr.Mul && y.Op == expr.Number || op == expr.Add && x.Op == expr.Neg && y.Op != expr.Neg && !p.isKnown(x) {
		x, y = y, x
	}
	switch {
	case op == expr.Mul && x.Rounded == 0.5 && x.Op == expr.Number && y.Op != expr.Mul:
		op, x, y = expr.Div, y, n.Graph.Int(2)
	case op == expr.Add && (y.Op == expr.Neg || y.Op == expr.Number && y.Rounded < 0):
		op, y = expr.Sub, y.Negated()
	}
	left, right := p.code(x), p.code(y)
	if max(left.format, right.format) < p.format && y.Op == expr.Number {
		right = p.real(y)
	} else if max(left.format, right.format) < p.format {
		left = p.real(x)
	}
	own := sumLevel
	if op == expr.Mul || op == expr.Div {
		own = productLevel
	}
	if op == expr.Mul && x.IsPowerOfTwo() && y.Op == expr.Mul && right.level == productLevel && max(left.format, p.code(y.Args[0]).format) >= p.format {
		// Scaling is exact, so 2 * (s * s) needs no brackets.
		right.level = signLevel
	}
	return code{left.atLeast(own) + " " + op.String() + " " + right.atLeast(own+1), own, max(left.format, right.format)}
}

func (p *printer) isKnown(n *expr.Node) bool {
	_, isKnown := p.lookup(n)
	return isKnown
}

func (p *printer) comparison(symbol string, x, y *expr.Node) code {
	if x.Op == expr.Number {
		x, y, symbol = y, x, strings.Replace(symbol, "<", ">", 1)
	}
	return code{text: p.code(x).atLeast(sumLevel) + " " + symbol + " " + p.code(y).atLeast(sumLevel), level: comparisonLevel}
}

func (p *printer) call(n *expr.Node) code {
	name := p.prefix + n.Op.String()
	if p.callsLibrary = true; !n.Op.IsTest() {
		name += p.suffix
	}
	// Overloads choose by their arguments' types.
	isOverloaded := p.suffix == "" && (p.format == expr.Binary32 || p.isGeneric) || n.Op.IsTest()
	var args []string
	for _, arg := range n.Args {
		if c := p.code(arg); isOverloaded || c.format == expr.Binary32 && p.format == expr.Binary64 && p.isCXX {
			args = append(args, p.real(arg).text)
		} else {
			args = append(args, c.text)
		}
	}
	return code{name + "(" + strings.Join(args, ", ") + ")", atomLevel, p.format}
}

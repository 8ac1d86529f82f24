package emit

import (
	"cmp"
	"embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// How tightly an expression holds together.
const (
	looseLevel = iota
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	atomLevel
)

type code struct {
	text  string
	level int
}

// atLeast returns the text, in brackets if it is looser than a level.
func (c code) atLeast(level int) string {
	if c.level < level {
		return "(" + c.text + ")"
	}
	return c.text
}

//go:embed helpers
var helperFiles embed.FS

// helper is a definition that the output may need.
type helper struct{ name, text string }

// printer writes functions in a programming language.
type printer struct {
	*language
	// helpers are all that there are, and needed says which have been called for.
	helpers []helper
	needed  map[string]bool
	// taken holds the file's names in lower case, since Fortran makes no difference.
	taken map[string]bool

	format    expr.Format
	variables []string
	layout    *layout
	// addends are the nodes that a sum uses, and dividends the constants over another, which must not look like integers.
	addends, dividends map[*expr.Node]bool
	// depthLeft is how far down an expression is shown.
	depthLeft int
	text      strings.Builder
}

func newPrinter(l *language) *printer {
	p := &printer{language: l, needed: map[string]bool{}, taken: map[string]bool{}, depthLeft: math.MaxInt}
	text, _ := helperFiles.ReadFile("helpers/" + l.name + ".txt") // most languages have none
	for _, section := range strings.Split(string(text), "-- ")[1:] {
		name, body, _ := strings.Cut(section, "\n")
		p.helpers, p.taken[strings.ToLower(name)] = append(p.helpers, helper{name, strings.TrimSpace(body)}), true
	}
	for _, word := range strings.Fields(strings.ToLower(l.reserved)) {
		p.taken[word] = true
	}
	for op := range expr.NumOps {
		for _, name := range []string{op.String(), op.String() + "f", "c_" + op.String(), "c_" + op.String() + "f"} {
			p.taken[name] = l.reserved != ""
		}
	}
	return p
}

// helperText returns the helpers that are needed, with those that they call.
func (p *printer) helperText() string {
	var texts []string
	// A helper calls only those after it.
	for _, h := range p.helpers {
		if p.needed[h.name] {
			texts = append(texts, h.text)
			p.noteCalls(h.text)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return strings.Join(texts, p.separator) + "\n"
}

func (p *printer) noteCalls(text string) {
	for _, match := range regexp.MustCompile(`(?:^|[^.\w])(\w+)\(`).FindAllStringSubmatch(strings.ReplaceAll(text, "(", "(("), -1) {
		p.needed[match[1]] = true
	}
}

func (p *printer) start(body *expr.Node, variables []string) {
	p.format, p.variables, p.addends = body.Graph.Format, variables, map[*expr.Node]bool{}
	p.layout = newLayout(body, func(name string) bool {
		return p.taken[name] || slices.ContainsFunc(variables, func(v string) bool { return strings.EqualFold(v, name) })
	})
	p.dividends = map[*expr.Node]bool{}
	for _, n := range expr.Order(body) {
		if n.Op == expr.Div && n.Uses == 0 {
			for _, part := range expr.Order(n.Args[0]) {
				p.dividends[part] = true
			}
		}
		for _, arg := range n.Args {
			p.addends[arg] = p.addends[arg] || n.Op == expr.Add || n.Op == expr.Sub || n.Op == expr.Neg || n.Op == expr.If
		}
	}
	p.text.Reset()
}

func (p *printer) function(f Function, body *expr.Node) string {
	name := identifier(cmp.Or(f.Identifier, f.Problem.Name), "formula", func(name string) bool { return p.taken[strings.ToLower(name)] })
	p.taken[strings.ToLower(name)] = true
	var variables []string
	for _, wanted := range f.Problem.Variables {
		variables = append(variables, identifier(wanted, "x", func(name string) bool {
			return p.taken[strings.ToLower(name)] || slices.ContainsFunc(variables, func(v string) bool { return strings.EqualFold(v, name) })
		}))
	}
	p.start(body, variables)
	p.block(p.layout.root, p.indent)
	p.noteCalls(p.text.String())
	return p.define(p, name, p.text.String())
}

// pick returns the spelling for the function's format.
func (p *printer) pick(single, double string) string {
	if p.format == expr.Binary32 {
		return single
	}
	return double
}

// fill puts the number type for $T, C's suffix for $F, and arguments for $1 and so on.
func (p *printer) fill(template string, args ...string) string {
	pairs := []string{"$T", p.pick(p.types[0], p.types[1]), "$F", p.pick("f", "")}
	for i, arg := range args {
		pairs = append(pairs, "$"+strconv.Itoa(i+1), arg)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

// parameters declares each variable by a template.
func (p *printer) parameters(template string) string {
	var declarations []string
	for _, variable := range p.variables {
		declarations = append(declarations, p.fill(template, variable))
	}
	return strings.Join(declarations, ", ")
}

func (p *printer) line(indent, template string, args ...string) {
	if template != "" {
		fmt.Fprintf(&p.text, "%s%s\n", indent, p.fill(template, args...))
	}
}

func (p *printer) block(b *block, indent string) {
	for _, n := range b.bindings {
		p.line(indent, p.bind, p.layout.names[n], p.operation(n).text)
	}
	if b.yes == nil {
		p.line(indent, p.give, p.expression(b.result).text)
		return
	}
	p.line(indent, p.when, p.expression(b.result).text)
	p.block(b.yes, indent+p.indent)
	if p.otherwise == "" {
		p.line(indent, p.end)
		p.block(b.no, indent)
		return
	}
	p.line(indent, p.otherwise)
	p.block(b.no, indent+p.indent)
	p.line(indent, p.end)
}

func (p *printer) expression(n *expr.Node) code {
	if name := p.layout.names[n]; name != "" {
		return code{name, atomLevel}
	}
	if p.depthLeft == 0 && len(n.Args) > 0 {
		return code{"...", atomLevel}
	}
	p.depthLeft--
	defer func() { p.depthLeft++ }()
	return p.operation(n)
}

func (p *printer) operation(n *expr.Node) code {
	if len(n.Args) == 0 {
		return p.leaf(n)
	}
	args, texts := make([]code, len(n.Args)), make([]string, len(n.Args))
	for i, arg := range n.Args {
		args[i] = p.expression(arg)
		texts[i] = args[i].text
	}
	if (n.Op == expr.Mul || n.Op == expr.Fma) && n.Args[1].Op == expr.Number {
		args[0], args[1], texts[0], texts[1] = args[1], args[0], texts[1], texts[0]
	}
	result := p.operator(n.Op, args)
	if text := p.call(p, n, texts); text != "" {
		result = code{text, atomLevel}
	}
	if p.round != nil {
		if text := p.round(p, n, result.text); text != "" {
			return code{text, atomLevel}
		}
	}
	return result
}

// operator writes the operations that have a symbol. It keeps every grouping, since sums do not associate.
func (p *printer) operator(op expr.Op, args []code) code {
	infix := func(symbol string, level, left, right int) code {
		return code{args[0].atLeast(left) + " " + symbol + " " + args[1].atLeast(right), level}
	}
	switch op {
	case expr.Add, expr.Sub:
		return infix(op.String(), sumLevel, sumLevel, productLevel)
	case expr.Mul, expr.Div:
		return infix(op.String(), productLevel, productLevel, signLevel)
	case expr.Less, expr.LessEqual, expr.Equal:
		return infix(op.String(), comparisonLevel, sumLevel, sumLevel)
	case expr.And, expr.Or:
		return infix(p.logic[op-expr.And], looseLevel, comparisonLevel, comparisonLevel)
	case expr.Not:
		return code{p.logic[2] + args[0].atLeast(atomLevel), comparisonLevel}
	case expr.If:
		return code{p.fill(p.conditional, args[0].atLeast(comparisonLevel), args[1].atLeast(comparisonLevel), args[2].atLeast(comparisonLevel)), looseLevel}
	}
	return p.negative(args[0].atLeast(atomLevel))
}

func (p *printer) negative(text string) code {
	// Fortran allows no two operators in a row.
	if p.name == "fortran" {
		return code{"(-" + text + ")", atomLevel}
	}
	return code{"-" + text, signLevel}
}

func (p *printer) leaf(n *expr.Node) code {
	if n.Op == expr.Variable {
		return code{p.variables[n.Index], atomLevel}
	}
	value := n.Rounded
	text := p.literal(p, n, math.Abs(value))
	switch {
	case n.Name == "FALSE" || n.Name == "TRUE":
		text = p.truths[int(value)]
	case math.IsNaN(value):
		text = p.fill(p.nan)
	case math.IsInf(value, 0):
		text = p.fill(p.infinity)
	}
	if value < 0 {
		return p.negative(text)
	}
	return code{text, atomLevel}
}

// decimal writes a number that no language takes for an integer.
func decimal(format expr.Format, x float64) string {
	text := format.Text(x)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// foreign returns the name of a C function for an operation, and makes its declaration a helper.
func (p *printer) foreign(op expr.Op, prefix string, declare func(name, cName string, parameters []string) string) string {
	cName := op.String() + p.pick("f", "")
	name := prefix + cName
	if !slices.ContainsFunc(p.helpers, func(h helper) bool { return h.name == name }) {
		p.helpers = slices.Insert(p.helpers, 0, helper{name, p.fill(declare(name, cName, []string{"x", "y", "z"}[:op.Arity()]))})
	}
	return name
}

func apply(name string, args []string) string { return name + "(" + strings.Join(args, ", ") + ")" }

// isFunction reports whether C spells an operation as a call.
func isFunction(op expr.Op) bool {
	return expr.Fabs <= op && op <= expr.Lgamma || expr.IsNaN <= op && op <= expr.Signbit
}

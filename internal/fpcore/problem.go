package fpcore

import (
	"math/big"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// graphBackend translates to expressions in one format.
type graphBackend struct{ *expr.Graph }

func (g graphBackend) number(r *big.Rat, _ expr.Format) *expr.Node { return g.Number(r) }

func (g graphBackend) constant(name string, _ expr.Format) *expr.Node { return g.Named(name) }

func (g graphBackend) round(x *expr.Node, _ expr.Format) *expr.Node { return x }

func (g graphBackend) apply(op expr.Op, _ expr.Format, args ...*expr.Node) *expr.Node {
	if op == expr.Neg && args[0].Op == expr.Number && !args[0].Is(0) {
		return args[0].Negated()
	}
	return g.Apply(op, args...)
}

func (g graphBackend) choose(condition *expr.Node, yes, no func() []*expr.Node) (parts []*expr.Node) {
	first := yes()
	for i, second := range no() {
		parts = append(parts, g.Apply(expr.If, condition, first[i], second))
	}
	return parts
}

func (graphBackend) repeat([]*expr.Node, func([]*expr.Node) *expr.Node, func([]*expr.Node) []*expr.Node) []*expr.Node {
	panic("refusal lets no loop through")
}

func (g graphBackend) refusal(format expr.Format, isLoop bool) string {
	switch {
	case isLoop:
		return "a loop cannot be improved, though `whet run` can run it"
	case format != g.Format:
		return "a formula that mixes precisions cannot be improved, though `whet run` can run it"
	}
	return ""
}

// Problem is a core in real arithmetic, without calls or bindings.
type Problem struct {
	expr.Problem
	// Quoted holds the :name, :pre and :spec as they were written, unless they call other cores.
	Quoted map[string]string
}

// Problem translates the core for the study of its accuracy.
func (c *Core) Problem() (_ *Problem, err error) {
	if c.Err != nil {
		return nil, c.Err
	}
	defer catch(&err)
	g := expr.NewGraph(c.format)
	t := newTranslator(c, backend[*expr.Node](graphBackend{g}))
	p := &Problem{expr.Problem{Name: c.Name, Graph: g}, map[string]string{}}
	for i, each := range c.parameters(c.format) {
		t.check(each.name, each.format, false)
		t.bind(each.name, scalar(realKind, g.Variable(i)))
		p.Variables = append(p.Variables, each.name.text)
	}
	p.Body = t.typed(c.body, realKind)[0]
	p.Spec = p.Body
	if name := property(c.properties, ":name"); name != nil {
		p.Quoted[":name"] = name.String()
	}
	if spec := property(c.properties, ":spec"); spec != nil {
		calls := *t.calls
		if p.Spec = t.typed(spec, realKind)[0]; *t.calls == calls {
			p.Quoted[":spec"] = spec.String()
		}
	}
	p.addPrecondition(t, c)
	return p, nil
}

func (p *Problem) addPrecondition(t *translator[*expr.Node], c *Core) {
	var forms []*form
	var parts []*expr.Node
	calls := *t.calls
	for i := 0; i < len(c.properties); i += 2 {
		if pre := c.properties[i+1]; c.properties[i].text == ":pre" {
			forms, parts = append(forms, pre), append(parts, t.typed(pre, truthKind)[0])
		}
	}
	for _, each := range c.conditions {
		t.source = each.source
		forms, parts = append(forms, each.form), append(parts, t.typed(each.form, truthKind)[0])
	}
	// An input that is to equal 0.1 can only be the float nearest to it.
	p.Pre = t.join(expr.And, parts).Rewrite(func(_, n *expr.Node) *expr.Node {
		for i, side := range n.Args {
			if n.Op == expr.Equal && side.Op == expr.Number && n.Args[1-i].Op == expr.Variable {
				return n.Args[1-i].Apply(expr.Equal, p.Graph.Float(side.Rounded))
			}
		}
		return n
	})
	switch {
	case len(forms) == 0 || *t.calls > calls:
	case len(forms) == 1:
		p.Quoted[":pre"] = forms[0].String()
	default:
		p.Quoted[":pre"] = call(0, "and", forms...).String()
	}
}

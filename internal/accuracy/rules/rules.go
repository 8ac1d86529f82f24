// Package rules owns the identities of real arithmetic that the search rewrites with.
package rules

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/fpcore"
)

//go:embed identities.rules
var identities string

// MaxVariables is the most that a rule may have.
const MaxVariables = 4

// Rule says that To equals From, at almost every point where From has a value.
type Rule struct {
	Name     string
	From, To *expr.Node
	// NonNegative, if not nil, is a variable of From that must not be negative.
	NonNegative *expr.Node
	// Opens says that the rule makes a function's result longer, in the hope that something then cancels.
	Opens bool
}

// All returns the rules. Goroutines share them, so only their nodes' fields may be read.
var All = sync.OnceValue(func() []Rule {
	rules, err := Parse(identities)
	if err != nil {
		panic(err)
	}
	return rules
})

// Parse reads a rule file, whose form identities.rules describes.
func Parse(text string) (rules []Rule, err error) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, rest, _ := strings.Cut(line, ":")
		rest, guarded, isGuarded := strings.Cut(rest, " if ")
		left, right, _ := strings.Cut(rest, "=>")
		left, isReversible := strings.CutSuffix(left, "<")
		// One formula holds all the parts, so that they agree on their variables.
		condition := "0 < 1"
		if isGuarded {
			condition = guarded
		}
		problem, err := fpcore.ReadInfix(name, fmt.Sprintf("(%s) ? (%s) : (%s)", condition, left, right)).Problem()
		if err != nil {
			return nil, err
		}
		parts := problem.Body.Args
		rule := Rule{Name: name, From: parts[1], To: parts[2]}
		if isGuarded {
			rule.NonNegative = parts[0].Args[1]
		}
		if rules = append(rules, rule); isReversible {
			rules = append(rules, Rule{Name: name + " backwards", From: rule.To, To: rule.From, NonNegative: rule.NonNegative})
		}
	}
	for i := range rules {
		rule := &rules[i]
		if rule.To.Uses&^rule.From.Uses != 0 || rule.From.Uses >= 1<<MaxVariables || len(rule.From.Args) == 0 {
			return nil, fmt.Errorf("rule %s must start from an operation that has all its variables", rule.Name)
		}
		hasFunction := slices.ContainsFunc(expr.Order(rule.From), func(n *expr.Node) bool { return n.Op == expr.Sqrt || n.Op.IsLibrary() })
		rule.Opens = hasFunction && rule.NonNegative == nil && rule.To.Cost() > rule.From.Cost()+2
	}
	return rules, nil
}

// Rewrite applies a rule without a condition at the top of a formula, or returns nil.
func (r *Rule) Rewrite(n *expr.Node) *expr.Node {
	var bound [MaxVariables]*expr.Node
	if !match(r.From, n, &bound) {
		return nil
	}
	return instantiate(r.To, n.Graph, &bound)
}

func match(pattern, n *expr.Node, bound *[MaxVariables]*expr.Node) bool {
	switch {
	case pattern.Op == expr.Variable:
		if bound[pattern.Index] == nil {
			bound[pattern.Index] = n
		}
		return bound[pattern.Index] == n
	case pattern.Op != n.Op || len(n.Args) == 0:
		return SameConstant(pattern, n)
	}
	before := *bound
	matchAll := func(args ...*expr.Node) bool {
		*bound = before
		return slices.EqualFunc(pattern.Args, args, func(p, arg *expr.Node) bool { return match(p, arg, bound) })
	}
	return matchAll(n.Args...) || n.Op.IsCommutative() && matchAll(slices.Concat(n.Args[1:2], n.Args[:1], n.Args[2:])...)
}

// SameConstant reports whether two nodes, of any graphs, are one constant.
func SameConstant(a, b *expr.Node) bool {
	if a.Op == expr.Number && b.Op == expr.Number {
		return float32(a.Rounded) == float32(b.Rounded) && a.Exact.Cmp(b.Exact) == 0
	}
	return a.Op == expr.Named && a.Name == b.Name
}

// Constant copies a pattern's constant into a graph.
func Constant(pattern *expr.Node, g *expr.Graph) *expr.Node {
	if pattern.Op == expr.Named {
		return g.Named(pattern.Name)
	}
	return g.Number(pattern.Exact)
}

func instantiate(pattern *expr.Node, g *expr.Graph, bound *[MaxVariables]*expr.Node) *expr.Node {
	switch pattern.Op {
	case expr.Variable:
		return bound[pattern.Index]
	case expr.Number, expr.Named:
		return Constant(pattern, g)
	}
	args := make([]*expr.Node, len(pattern.Args))
	for i, arg := range pattern.Args {
		args[i] = instantiate(arg, g, bound)
	}
	return g.Apply(pattern.Op, args...)
}

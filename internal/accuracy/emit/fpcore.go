package emit

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// corePrinter writes FPCore.
type corePrinter struct {
	*layout
	variables []string
	// isExact writes numbers as they are in the reals, not as the program rounds them.
	isExact bool
}

func coreText(n *expr.Node, variables []string, isExact bool) string {
	isTaken := func(name string) bool { return slices.Contains(variables, name) }
	p := corePrinter{newLayout(n, isTaken), variables, isExact}
	return p.block(p.root, "\n  ")
}

func writeCore(f Function) string {
	p := f.Problem
	var text strings.Builder
	text.WriteString("(FPCore ")
	if f.Identifier != "" {
		text.WriteString(f.Identifier + " ")
	}
	fmt.Fprintf(&text, "(%s)", strings.Join(p.Variables, " "))
	properties := map[string]string{":precision": p.Graph.Format.String()}
	if p.Pre.Name != "TRUE" {
		properties[":pre"] = coreText(p.Pre, p.Variables, true)
	}
	if p.Spec != p.Body {
		properties[":spec"] = coreText(p.Spec, p.Variables, true)
	}
	for _, key := range []string{":name", ":precision", ":pre", ":spec"} {
		if value := cmp.Or(f.Quoted[key], properties[key]); value != "" {
			fmt.Fprintf(&text, "\n  %s %s", key, value)
		}
	}
	fmt.Fprintf(&text, "\n  %s)\n", coreText(f.Body, p.Variables, f.Body == p.Body))
	return text.String()
}

// block writes a block whose lines start with newline.
func (p corePrinter) block(b *block, newline string) string {
	var bindings []string
	for _, n := range b.bindings {
		bindings = append(bindings, fmt.Sprintf("[%s %s]", p.names[n], p.operation(n)))
	}
	inner := newline
	if len(bindings) > 0 {
		inner += "  "
	}
	text := p.expression(b.result)
	if b.yes != nil {
		inner := inner + "  "
		text = "(if " + text + inner + p.block(b.yes, inner) + inner + p.block(b.no, inner) + ")"
	}
	if len(bindings) == 0 {
		return text
	}
	return "(let* (" + strings.Join(bindings, newline+"       ") + ")" + inner + text + ")"
}

func (p corePrinter) expression(n *expr.Node) string {
	if name := p.names[n]; name != "" {
		return name
	}
	return p.operation(n)
}

func (p corePrinter) operation(n *expr.Node) string {
	switch n.Op {
	case expr.Variable:
		return p.variables[n.Index]
	case expr.Named:
		if slices.Contains(p.variables, n.Name) {
			return "(" + n.Name + ")"
		}
		return n.Name
	case expr.Number:
		return p.number(n)
	}
	parts := []string{n.Op.String()}
	if n.Op == expr.Neg {
		parts[0] = "-"
	}
	for _, arg := range n.Args {
		parts = append(parts, p.expression(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func (p corePrinter) number(n *expr.Node) string {
	exact, decimal := n.Exact.RatString(), n.Graph.Format.Text(n.Rounded)
	read, _ := new(big.Rat).SetString(decimal)
	switch {
	case math.IsInf(n.Rounded, 0):
		return exact
	case read.Cmp(n.Exact) != 0 && (p.isExact || len(exact) < len(decimal)):
		return exact
	}
	return decimal
}

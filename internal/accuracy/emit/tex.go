package emit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// texPrinter writes LaTeX, for the package amsmath.
type texPrinter struct {
	*layout
	variables []string
}

func writeTeX(f Function) string {
	variables := f.Problem.Variables
	p := texPrinter{newLayout(f.Body, func(name string) bool { return slices.Contains(variables, name) }), variables}
	var parameters, lines []string
	for _, variable := range variables {
		parameters = append(parameters, texName(variable))
	}
	for _, n := range p.named {
		lines = append(lines, p.expression(n).text+" &= "+p.operation(n).text)
	}
	lines = append(lines, "f("+strings.Join(parameters, ", ")+") &= "+p.block(p.root))
	return "\\begin{align*}\n" + strings.Join(lines, " \\\\\n") + "\n\\end{align*}\n"
}

func texName(name string) string {
	const greek = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi rho sigma tau phi chi psi omega"
	name = identifier(name, "x", func(string) bool { return false })
	stem := strings.TrimRight(name, "0123456789")
	index := name[len(stem):]
	if stem = strings.TrimSuffix(stem, "_"); slices.Contains(strings.Fields(greek), stem) {
		stem = `\` + stem
	} else if len(stem) > 1 {
		stem = `\mathit{` + strings.ReplaceAll(stem, "_", `\_`) + "}"
	}
	if index != "" {
		return stem + "_{" + index + "}"
	}
	return stem
}

func (p texPrinter) block(b *block) string {
	if b.yes == nil {
		return p.expression(b.result).text
	}
	text := "\\begin{cases}\n"
	for ; b.yes != nil; b = b.no {
		text += p.block(b.yes) + ` & \text{if } ` + p.expression(b.result).text + " \\\\\n"
	}
	return text + p.block(b) + " & \\text{otherwise}\n\\end{cases}"
}

func (p texPrinter) expression(n *expr.Node) code {
	if name := p.names[n]; name != "" {
		return code{texName(name), atomLevel}
	}
	return p.operation(n)
}

func (p texPrinter) operation(n *expr.Node) code {
	arg := func(i, level int) string {
		c := p.expression(n.Args[i])
		if c.level < level {
			return `\left(` + c.text + `\right)`
		}
		return c.text
	}
	switch n.Op {
	case expr.Variable:
		return code{texName(p.variables[n.Index]), atomLevel}
	case expr.Named:
		return code{cmp.Or(map[string]string{"PI": `\pi`, "E": "e", "INFINITY": `\infty`}[n.Name], `\mathrm{`+strings.ReplaceAll(n.Name, "_", `\_`)+"}"), atomLevel}
	case expr.Number:
		return texNumber(n)
	case expr.Add, expr.Sub:
		return code{arg(0, sumLevel) + " " + n.Op.String() + " " + arg(1, productLevel), sumLevel}
	case expr.Mul:
		return code{arg(0, productLevel) + ` \cdot ` + arg(1, signLevel), productLevel}
	case expr.Div:
		return code{`\frac{` + arg(0, 0) + "}{" + arg(1, 0) + "}", signLevel}
	case expr.Neg:
		return code{"-" + arg(0, signLevel), sumLevel}
	case expr.Pow:
		return code{"{" + arg(0, atomLevel) + "}^{" + arg(1, 0) + "}", signLevel}
	case expr.Sqrt:
		return code{`\sqrt{` + arg(0, 0) + "}", signLevel}
	case expr.Cbrt:
		return code{`\sqrt[3]{` + arg(0, 0) + "}", signLevel}
	case expr.Fabs:
		return code{`\left|` + arg(0, 0) + `\right|`, atomLevel}
	case expr.Less, expr.LessEqual, expr.Equal:
		return code{arg(0, 0) + []string{" < ", ` \le `, " = "}[n.Op-expr.Less] + arg(1, 0), comparisonLevel}
	case expr.And, expr.Or:
		return code{arg(0, comparisonLevel) + []string{` \land `, ` \lor `}[n.Op-expr.And] + arg(1, comparisonLevel), looseLevel}
	case expr.Not:
		return code{`\lnot ` + arg(0, atomLevel), comparisonLevel}
	case expr.If:
		return code{p.block(&block{result: n.Args[0], yes: &block{result: n.Args[1]}, no: &block{result: n.Args[2]}}), looseLevel}
	}
	var args []string
	for i := range n.Args {
		args = append(args, arg(i, 0))
	}
	return code{`\operatorname{` + n.Op.String() + `}\left(` + strings.Join(args, ", ") + `\right)`, atomLevel}
}

func texNumber(n *expr.Node) code {
	text, level := n.Graph.Format.Text(n.Rounded), atomLevel
	if digits, exponent, isScaled := strings.Cut(text, "e"); isScaled {
		text, level = strings.TrimPrefix(digits+` \cdot 10^{`+exponent+"}", `1 \cdot `), productLevel
	}
	if n.Rounded < 0 {
		level = sumLevel
	}
	return code{text, level}
}

// Package emit owns the output languages. What it writes computes in each
// language what the search measured in C: where a library lacks a function,
// rounds it badly or throws, a helper stands in, and no compiler may fuse.
package emit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
)

// Function is a program for a problem.
type Function struct {
	Problem *expr.Problem
	// Body is nil for a problem that failed. Then only Comment and Verbatim are written.
	Body *expr.Node
	// Identifier is what the user called it, if anything.
	Identifier string
	// Comment is lines of any text.
	Comment []string
	// Quoted holds FPCore properties as the user wrote them, and Verbatim a whole core.
	Quoted   map[string]string
	Verbatim string
}

// Languages lists the names that File takes.
func Languages() []string {
	return []string{"fpcore", "c", "go", "rust", "python", "julia", "fortran", "js", "tex"}
}

// File returns a source file with the functions.
func File(language string, functions []Function) (string, error) {
	var parts []string
	if language == "fpcore" || language == "tex" {
		for _, f := range functions {
			parts = append(parts, writeNotation(language, f))
		}
		return strings.Join(parts, "\n"), nil
	}
	p := newPrinter(languageNamed(language))
	for _, f := range functions {
		text := comment(p.comment, f.Comment)
		if f.Body != nil {
			body, err := foldConstants(f.Body)
			if err != nil {
				return "", err
			}
			text += p.function(f, body)
		}
		parts = append(parts, text)
	}
	return p.file(p, strings.Join(parts, "\n"), p.helperText()), nil
}

func writeNotation(language string, f Function) string {
	switch {
	case language == "tex" && f.Body != nil:
		return comment("%", f.Comment) + writeTeX(f)
	case language == "tex":
		return comment("%", f.Comment)
	case f.Body != nil:
		return comment(";", f.Comment) + writeCore(f)
	}
	return comment(";", f.Comment) + f.Verbatim + "\n"
}

// comment keeps any text within line comments. A backslash could join the next line on.
func comment(marker string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(marker + " " + strings.TrimRight(strings.ReplaceAll(Printable(line), "??/", "?"), `\ `) + "\n")
	}
	return text.String()
}

// Printable replaces line breaks and control characters by spaces.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// foldConstants computes the constant parts as the search did, since compilers have their own ways.
func foldConstants(body *expr.Node) (*expr.Node, error) {
	arithmetic, err := ieee.New(body.Graph.Format)
	if err != nil {
		return nil, err
	}
	evaluator := arithmetic.On([][]float64{nil})
	return body.Rewrite(func(old, n *expr.Node) *expr.Node {
		if n.Uses != 0 || len(n.Args) == 0 || n.Op.IsTest() || n.Op == expr.If && n.Args[1].Op.IsTest() {
			return n
		}
		return n.Graph.Float(evaluator.Values(old)[0])
	}), nil
}

// Statements returns a program for people to read: one expression if it can be, and else the body of a C function.
func Statements(body *expr.Node, variables []string) string {
	p := newPrinter(plain())
	p.start(body, variables)
	if root := p.layout.root; len(root.bindings) == 0 && root.yes == nil {
		return p.expression(body).text
	}
	p.block(p.layout.root, "")
	return strings.TrimSuffix(p.text.String(), "\n")
}

// Excerpt returns a formula on one line, with its deep parts left out if it is long.
func Excerpt(formula *expr.Node, variables []string) string {
	const maxLength, maxDepth = 100, 8
	p := newPrinter(plain())
	p.format, p.variables, p.layout = formula.Graph.Format, variables, &layout{}
	for p.depthLeft = maxDepth; ; p.depthLeft-- {
		if text := p.expression(formula).text; len(text) <= maxLength || p.depthLeft == 1 {
			return text
		}
	}
}

// identifier makes a name that any of the languages accepts, and that is not taken.
func identifier(wanted, fallback string, isTaken func(string) bool) string {
	words := strings.FieldsFunc(wanted, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	const maxLength = 40
	name := strings.Join(words, "_")
	if name == "" || name[0] <= '9' {
		name = strings.Join(slices.Insert(words, 0, fallback), "_")
	}
	name = strings.TrimRight(name[:min(len(name), maxLength)], "_")
	unique := name
	for i := 2; isTaken(unique); i++ {
		unique = name + "_" + strconv.Itoa(i)
	}
	return unique
}

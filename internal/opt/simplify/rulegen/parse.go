// Package rulegen owns the syntax of simplification rules, and their
// translation to Go. docs/rules.md describes the syntax.
package rulegen

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// Kind is what a node of a pattern or a result stands for.
type Kind uint8

// The kinds of node.
const (
	Operation     Kind = iota // (op args...)
	Variable                  // x
	IntVariable               // #c
	ShiftAmount               // $k
	FloatVariable             // ~c
	IntValue                  // 1, or {Go}
	FloatValue                // 1.0, or ~{Go}
)

// Node is part of a pattern or a result.
type Node struct {
	Kind Kind
	// Name is the variable that it binds or reads, if any.
	Name string
	// Text is a value in Go, or what stands in brackets after an operation.
	Text string
	Op   ir.Op
	// Flags are names of flags, or expressions in braces.
	Flags     []string
	SingleUse bool
	Args      []*Node
}

// IsConstant reports whether the node stands for a constant.
func (n *Node) IsConstant() bool { return n.Kind > Variable }

// IsCompare reports whether the node is a comparison, whose Text is its condition.
func (n *Node) IsCompare() bool { return n.Op == ir.OpICmp || n.Op == ir.OpFCmp }

// Rule rewrites what matches Pattern to Result, if the Go expression Condition holds.
type Rule struct {
	// Source is its text, with one choice of its alternatives.
	Source          string
	Pattern, Result *Node
	Condition       string
}

// Flags names the flags that rules may require or set.
func Flags() map[string]ir.Flags {
	return map[string]ir.Flags{
		"nsw": ir.NSW, "nuw": ir.NUW, "exact": ir.Exact, "inbounds": ir.InBounds, "disjoint": ir.Disjoint, "nonneg": ir.NonNeg,
	}
}

// Load reads the rules of every .rules file, in order of name and line.
func Load(files fs.FS) ([]Rule, error) {
	names, err := fs.Glob(files, "*.rules")
	if err != nil {
		return nil, err
	}
	var rules []Rule
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(text), "\n") {
			parsed, err := parseLine(strings.TrimSpace(line))
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
			}
			rules = append(rules, parsed...)
		}
	}
	return rules, nil
}

var alternatives = regexp.MustCompile(`<[^<> ]*(,[^<> ]*)+>`)

// parseLine returns a rule for each choice among the line's alternatives.
func parseLine(line string) (rules []Rule, err error) {
	if line == "" || strings.HasPrefix(line, "//") {
		return nil, nil
	}
	count := strings.Count(alternatives.FindString(line), ",") + 1
	for choice := range count {
		source := alternatives.ReplaceAllStringFunc(line, func(group string) string {
			choices := strings.Split(group[1:len(group)-1], ",")
			if len(choices) != count {
				err = fmt.Errorf("%s should have %d alternatives", group, count)
				return ""
			}
			return choices[choice]
		})
		if err != nil {
			return nil, err
		}
		rule, err := parseRule(source)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(source string) (rule Rule, err error) {
	left, result, found := strings.Cut(source, " => ")
	if !found {
		return rule, fmt.Errorf("expected =>")
	}
	pattern, condition, _ := strings.Cut(left, " if ")
	rule = Rule{Source: source, Condition: condition}
	if rule.Pattern, err = parseTree(pattern); err != nil {
		return rule, err
	}
	if rule.Pattern.Kind != Operation {
		return rule, fmt.Errorf("a pattern must be an operation")
	}
	rule.Result, err = parseTree(result)
	return rule, err
}

// parser consumes text. After an error it consumes nothing more.
type parser struct {
	text string
	err  error
}

func parseTree(text string) (*Node, error) {
	p := parser{text: text}
	node := p.node()
	if p.text != "" {
		p.fail("the end")
	}
	return node, p.err
}

func (p *parser) fail(expected string) {
	if p.err == nil {
		p.err, p.text = fmt.Errorf("expected %s at %q", expected, p.text), ""
	}
}

func (p *parser) accept(prefix string) (found bool) {
	p.text, found = strings.CutPrefix(p.text, prefix)
	return found
}

func (p *parser) take(token *regexp.Regexp) string {
	text := token.FindString(p.text)
	p.text = p.text[len(text):]
	return text
}

var (
	nameToken     = regexp.MustCompile(`^[a-z]\w*`)
	numberToken   = regexp.MustCompile(`^-?\d+(\.\d+)?`)
	bracesToken   = regexp.MustCompile(`^\{[^{}]+\}`)
	bracketsToken = regexp.MustCompile(`^\[[^\[\]]+\]`)
)

func (p *parser) name() string {
	name := p.take(nameToken)
	if name == "" {
		p.fail("a name")
	}
	return name
}

func (p *parser) node() *Node {
	if number := p.take(numberToken); strings.Contains(number, ".") {
		return &Node{Kind: FloatValue, Text: number}
	} else if number != "" {
		return &Node{Kind: IntValue, Text: number}
	}
	isFloat := p.accept("~")
	expression := strings.Trim(p.take(bracesToken), "{}")
	switch {
	case isFloat && expression != "":
		return &Node{Kind: FloatValue, Text: expression}
	case isFloat:
		return &Node{Kind: FloatVariable, Name: p.name()}
	case expression != "":
		return &Node{Kind: IntValue, Text: expression}
	case p.accept("#"):
		return &Node{Kind: IntVariable, Name: p.name()}
	case p.accept("$"):
		return &Node{Kind: ShiftAmount, Name: p.name()}
	case p.accept("("):
		return p.operation("")
	}
	name := p.name()
	if p.accept(":(") {
		return p.operation(name)
	}
	return &Node{Kind: Variable, Name: name}
}

func (p *parser) operation(name string) *Node {
	n := &Node{Name: name}
	for opName := p.name(); n.Op.String() != opName; n.Op++ {
		if n.Op+1 == ir.NumOps {
			p.fail("an operation, not " + opName + ",")
			break
		}
	}
	n.SingleUse = p.accept("!")
	n.Text = strings.Trim(p.take(bracketsToken), "[]")
	for p.accept(".") {
		flag := p.take(bracesToken)
		if flag == "" {
			if flag = p.name(); Flags()[flag] == 0 {
				p.fail("a flag, not " + flag + ",")
			}
		}
		n.Flags = append(n.Flags, flag)
	}
	for p.accept(" ") {
		n.Args = append(n.Args, p.node())
	}
	if !p.accept(")") {
		p.fail("a closing parenthesis")
	}
	return n
}

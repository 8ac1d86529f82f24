package rulegen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// match is one way to lay a pattern over an instruction, as Go expressions.
type match struct {
	tests    []string
	bindings []binding
}

type binding struct {
	name, value string
	kind        Kind
}

func (m match) require(format string, args ...any) match {
	m.tests = append(slices.Clip(m.tests), fmt.Sprintf(format, args...))
	return m
}

func (m match) lookup(name string) (binding, bool) {
	i := slices.IndexFunc(m.bindings, func(b binding) bool { return b.name == name })
	if i < 0 {
		return binding{}, false
	}
	return m.bindings[i], true
}

// bind names a value, or requires it to equal the one that has the name.
func (m match) bind(name, value string, kind Kind) match {
	if earlier, ok := m.lookup(name); ok {
		return m.require("%s == %s", min(earlier.value, value), max(earlier.value, value))
	}
	m.bindings = append(slices.Clip(m.bindings), binding{name, value, kind})
	return m
}

// extend returns every way to match n with the value at path.
func (g *generator) extend(m match, n *Node, path string) []match {
	switch n.Kind {
	case Variable:
		m = m.bind(n.Name, path, n.Kind)
	case IntVariable:
		m = m.require("isNarrowInt(%s)", path).bind(n.Name, path+".Aux", n.Kind)
	case ShiftAmount:
		m = m.require("isShiftAmount(%s)", path).bind(n.Name, path+".Aux", n.Kind)
	case FloatVariable:
		m = m.require("isFloatConst(%s)", path).bind(n.Name, "floatOf("+path+")", n.Kind)
	case IntValue:
		m = m.require("isInt(%s, %s)", path, n.Text)
	case FloatValue:
		m = m.require("isFloat(%s, %s)", path, floatLiteral(n.Text))
	default:
		return g.extendOperation(m, n, path)
	}
	return []match{m}
}

func (g *generator) extendOperation(m match, n *Node, path string) []match {
	if path != "v" {
		m = m.require("%s.Op == %s", path, g.opName(n.Op))
	}
	if n.SingleUse {
		m = m.require("%s.NumUses() == 1", path)
	}
	if len(n.Flags) > 0 {
		m = m.require("%s.Has(%s)", path, g.flags(n))
	}
	if n.Name != "" {
		m = m.bind(n.Name, path, Variable)
	}
	matches := g.extendArgs(m, n, path, false)
	// Constants are always on the right.
	if (n.Op.IsCommutative() || n.IsCompare()) && !n.Args[1].IsConstant() {
		matches = append(matches, g.extendArgs(m, n, path, true)...)
	}
	return matches
}

func (g *generator) extendArgs(m match, n *Node, path string, swapped bool) []match {
	if cond, isLiteral := ir.CondByName(n.Op, n.Text); n.IsCompare() {
		switch {
		case isLiteral && swapped:
			m = m.require("%s.Cond() == %s", path, condName(n.Op, cond.Swapped()))
		case isLiteral:
			m = m.require("%s.Cond() == %s", path, condName(n.Op, cond))
		case swapped:
			m = m.bind(n.Text, path+".Cond().Swapped()", Variable)
		default:
			m = m.bind(n.Text, path+".Cond()", Variable)
		}
	}
	matches := []match{m}
	for i, arg := range n.Args {
		if swapped {
			i = 1 - i
		}
		argPath := fmt.Sprintf("%s.Arg(%d)", path, i)
		if path == "v" {
			argPath = fmt.Sprintf("arg%d", i)
		}
		var longer []match
		for _, m := range matches {
			longer = append(longer, g.extend(m, arg, argPath)...)
		}
		matches = longer
	}
	return matches
}

func condName(op ir.Op, cond ir.Cond) string {
	if op == ir.OpFCmp {
		return "ir.F" + strings.ToUpper(cond.Name(op))
	}
	return "ir." + strings.ToUpper(cond.Name(op))
}

func floatLiteral(text string) string {
	if text == "-0.0" {
		return "negativeZero()"
	}
	return text
}

package rulegen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// result translates the right side of a rule for one match.
type result struct {
	*generator
	match   match
	pattern *Node
	// permissions ask the target about the operations that the pattern lacks.
	permissions []string
}

// build returns the expression that makes n. The type that its place demands
// is want, or "" if there is none. A root operation reuses the instruction.
func (r *result) build(n *Node, want string, isRoot bool) string {
	kind, text := n.Kind, n.Text
	if kind == Variable {
		bound, ok := r.match.lookup(n.Name)
		if !ok {
			r.err = fmt.Errorf("the pattern does not bind %s", n.Name)
		}
		if kind, text = bound.kind, n.Name; kind == Variable {
			return text
		}
	}
	t := cmp.Or(r.typeOf(n), want)
	if t == "" {
		r.err = errors.New("cannot tell a type: give a conversion its type in brackets")
	}
	switch kind {
	case Operation:
		return r.operation(n, t, isRoot)
	case FloatValue, FloatVariable:
		return fmt.Sprintf("s.f.Float(%s, %s)", t, floatLiteral(text))
	}
	return fmt.Sprintf("s.f.Const(%s, %s)", t, text)
}

func (r *result) operation(n *Node, t string, isRoot bool) string {
	var args []string
	for i, arg := range n.Args {
		args = append(args, r.build(arg, r.argType(n, i, t), false))
	}
	fields := "op: " + r.opName(n.Op)
	cond, isLiteral := ir.CondByName(n.Op, n.Text)
	switch {
	case n.IsCompare() && isLiteral:
		fields += ", cond: " + condName(n.Op, cond)
		if cond&ir.Unsigned != 0 {
			r.ask("s.allows(ir.OpUDiv, ir.I64)")
		}
	case n.IsCompare():
		fields += ", cond: " + n.Text
	case !contains(r.pattern, n.Op):
		r.ask(fmt.Sprintf("s.allows(%s, %s)", r.opName(n.Op), t))
	}
	if len(n.Flags) > 0 {
		fields += ", flags: " + r.flags(n)
	}
	if isRoot {
		return fmt.Sprintf("s.become(v, form{%s}, %s)", fields, strings.Join(args, ", "))
	}
	return fmt.Sprintf("s.build(v, %s, form{%s}, %s)", t, fields, strings.Join(args, ", "))
}

func (r *result) ask(permission string) {
	if !slices.Contains(r.permissions, permission) {
		r.permissions = append(r.permissions, permission)
	}
}

func contains(n *Node, op ir.Op) bool {
	return n.Op == op || slices.ContainsFunc(n.Args, func(arg *Node) bool { return contains(arg, op) })
}

// argType returns the type that an operation of type t demands of argument i, or "".
func (r *result) argType(n *Node, i int, t string) string {
	switch {
	case n.IsCompare() || n.Op.Shape() == ir.ShapeIntTest:
		return r.commonType(n.Args)
	case n.Op == ir.OpPtrAdd && i == 1:
		return t + ".AsInt()"
	case n.Op == ir.OpExtract && i == 1, n.Op == ir.OpInsert && i == 2:
		return "ir.I64"
	case n.Op == ir.OpSplat, n.Op == ir.OpInsert && i == 1:
		return t + ".Elem()"
	case n.Op.Shape() == ir.ShapeConversion, n.Op == ir.OpSelect && i == 0, n.Op == ir.OpExtract:
		return ""
	}
	return t
}

// typeOf returns the type that follows from n alone, or "".
func (r *result) typeOf(n *Node) string {
	switch {
	case n.Kind == Variable:
		if bound, _ := r.match.lookup(n.Name); bound.kind == Variable {
			return n.Name + ".Type"
		}
		return ""
	case n.Kind != Operation, n.Op == ir.OpSplat:
		return ""
	case n.Op.Shape() == ir.ShapeConversion:
		return n.Text
	case n.IsCompare() || n.Op.Shape() == ir.ShapeIntTest:
		return r.commonType(n.Args) + ".WithElem(ir.I1)"
	case n.Op == ir.OpSelect:
		return r.commonType(n.Args[1:])
	case n.Op == ir.OpExtract:
		return r.typeOf(n.Args[0]) + ".Elem()"
	case n.Op.Shape() == ir.ShapeSpecial:
		return r.typeOf(n.Args[0])
	}
	return r.commonType(n.Args)
}

func (r *result) commonType(nodes []*Node) (t string) {
	for _, n := range nodes {
		t = cmp.Or(t, r.typeOf(n))
	}
	return t
}

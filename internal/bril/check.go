package bril

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Problem is a breach of the type rules.
type Problem struct {
	Source  *Source
	Pos     Pos
	Message string
}

// Line returns the problem as brilck prints it. The file's name may be empty.
func (p Problem) Line(file string) string {
	line := p.Message
	if p.Pos.Row > 0 {
		line = fmt.Sprintf("%d:%d: %s", p.Pos.Row, p.Pos.Col, line)
	}
	if file != "" {
		line = file + ":" + line
	}
	return line
}

// Problems are in the order in which brilck reports them.
type Problems []Problem

// Err returns the problems as diagnostics, or nil if there are none.
func (problems Problems) Err() error {
	const shown = 20
	var all []error
	for _, p := range problems[:min(len(problems), shown)] {
		all = append(all, p.Source.Errorf(p.Pos, "%s", p.Message))
	}
	if len(problems) > shown {
		all = append(all, fmt.Errorf("and %d more errors", len(problems)-shown))
	}
	return errors.Join(all...)
}

// Check finds what is wrong with a linked program without running it. Messages
// are worded as brilck's are, since test suites compare them.
func Check(p *Program) Problems {
	c := checker{functions: map[string]*Function{}}
	for _, c.function = range p.Functions {
		if c.functions[c.function.Name] != nil {
			c.report(c.function.Pos, "multiply defined function @%s", c.function.Name)
		}
		c.functions[c.function.Name] = c.function
	}
	for _, c.function = range p.Functions {
		c.declare()
		c.checkFunction()
	}
	return c.problems
}

type checker struct {
	functions map[string]*Function
	problems  Problems

	function  *Function
	variables map[string]Type
	labels    map[string]bool
}

func (c *checker) report(pos Pos, format string, args ...any) {
	c.problems = append(c.problems, Problem{c.function.Source, pos, fmt.Sprintf(format, args...)})
}

func (c *checker) declare() {
	c.variables, c.labels = map[string]Type{}, map[string]bool{}
	for _, param := range c.function.Params {
		c.declareVariable(param.Name, param.Type, c.function.Pos)
	}
	for i := range c.function.Instrs {
		switch in := &c.function.Instrs[i]; {
		case in.Dest != "":
			c.declareVariable(in.Dest, in.Type, in.Pos)
		case in.Op != OpLabel:
		case c.labels[in.Label]:
			c.report(in.Pos, "multiply defined label .%s", in.Label)
		default:
			c.labels[in.Label] = true
		}
	}
}

func (c *checker) declareVariable(name string, t Type, pos Pos) {
	if old := c.variables[name]; old == Void {
		c.variables[name] = t
	} else if t != old && t != Void {
		c.report(pos, "new type %s for %s conflicts with old type %s", t, name, old)
	}
}

func (c *checker) checkFunction() {
	f := c.function
	for i := range f.Instrs {
		c.checkInstruction(&f.Instrs[i])
	}
	if f.Type != Void && !slices.ContainsFunc(f.Instrs, func(in Instr) bool { return in.Op == OpRet }) {
		c.report(f.Pos, "function with return type must have at least one `ret`")
	}
	if f.Type != Void && f.Name == "main" {
		c.report(f.Pos, "@main must have no return type; found %s", f.Type)
	}
}

func (c *checker) checkInstruction(in *Instr) {
	switch in.Op {
	case OpLabel:
	case OpConst:
		c.checkConstant(in)
	case OpPrint:
		c.match(in, "print", Signature{Args: slices.Repeat([]Type{Any}, len(in.Args)), Labels: len(in.Labels)})
	case OpPhi:
		c.match(in, "phi", Signature{Args: slices.Repeat([]Type{TypeVariable}, len(in.Args)), Result: TypeVariable, Labels: len(in.Args)})
	case OpCall:
		c.checkCall(in)
	case OpRet:
		c.checkReturn(in)
	default:
		if signature, ok := in.Op.Signature(); ok {
			c.match(in, string(in.Op), signature)
		} else {
			c.report(in.Pos, "unknown opcode %s", in.Op)
		}
	}
}

func (c *checker) checkConstant(in *Instr) {
	value, err := in.Value.As(in.Type)
	switch {
	case in.Type == Void:
		c.report(in.Pos, "const missing type")
	case in.Type.Element() != Void:
		c.report(in.Pos, "const of non-primitive type %s", in.Type)
	case !slices.Contains([]Type{Int, Bool, Float, Char, Any}, in.Type):
		c.report(in.Pos, "unknown const type %s", in.Type)
	case value.Type != in.Type && in.Type != Any:
		c.report(in.Pos, "const value %s does not match type %s", in.Value, in.Type)
	case err != nil:
		c.report(in.Pos, "%v", err)
	}
}

func (c *checker) checkCall(in *Instr) {
	if len(in.Funcs) != 1 {
		c.report(in.Pos, "call should have one function, not %d", len(in.Funcs))
		return
	}
	callee := c.functions[in.Funcs[0]]
	if callee == nil {
		c.report(in.Pos, "function @%s undefined", in.Funcs[0])
		return
	}
	signature := Signature{Result: callee.Type}
	for _, param := range callee.Params {
		signature.Args = append(signature.Args, param.Type)
	}
	c.match(in, "@"+callee.Name, signature)
}

func (c *checker) checkReturn(in *Instr) {
	switch result := c.function.Type; {
	case result == Void && len(in.Args) > 0:
		c.report(in.Pos, "returning value in function without a return type")
	case result == Void:
		c.match(in, "ret", Signature{})
	case len(in.Args) == 0:
		c.report(in.Pos, "missing return value in function with return type")
	case len(in.Args) > 1:
		c.report(in.Pos, "cannot return multiple values")
	default:
		c.match(in, "ret", Signature{Args: []Type{result}})
	}
}

// match checks an instruction against a signature, calling it name.
func (c *checker) match(in *Instr, name string, signature Signature) {
	var bound binding
	switch {
	case signature.Result == Void:
		if in.Type != Void || in.Dest != "" {
			c.report(in.Pos, "%s should have no result type", name)
		}
	case in.Type == Void:
		c.report(in.Pos, "missing result type %s for %s", signature.Result, name)
	case in.Dest == "":
		c.report(in.Pos, "missing destination for %s", name)
	case !bound.unify(in.Type, signature.Result):
		c.report(in.Pos, "result type of %s should be %s, but found %s", name, bound.apply(signature.Result), in.Type)
	}
	c.matchArguments(in, name, signature.Args, &bound)
	if len(in.Labels) != signature.Labels {
		c.report(in.Pos, "%s needs %d labels; found %d", in.Op, signature.Labels, len(in.Labels))
		return
	}
	for _, label := range in.Labels {
		if !c.labels[label] {
			c.report(in.Pos, "label .%s undefined", label)
		}
	}
}

func (c *checker) matchArguments(in *Instr, name string, wanted []Type, bound *binding) {
	if len(in.Args) != len(wanted) {
		c.report(in.Pos, "%s expects %d args, not %d", name, len(wanted), len(in.Args))
		return
	}
	for i, arg := range in.Args {
		switch t, declared := c.variables[arg]; {
		case !declared && in.Op == OpPhi && arg == Undefined:
		case !declared:
			c.report(in.Pos, "%s (arg %d) undefined", arg, i)
		case !bound.unify(cmp.Or(t, Any), wanted[i]):
			c.report(in.Pos, "%s has type %s, but arg %d for %s should have type %s", arg, t, i, name, bound.apply(wanted[i]))
		}
	}
}

// binding is what TypeVariable stands for in one instruction, once that is known.
type binding struct{ to Type }

func (b *binding) apply(t Type) Type {
	if b.to == Void || t != TypeVariable && t != anyPointer {
		return t
	}
	return Type(strings.Replace(string(t), string(TypeVariable), string(b.to), 1))
}

func (b *binding) unify(found, wanted Type) bool {
	switch {
	case b.to != Void:
	case wanted == TypeVariable:
		b.to = found
	case wanted == anyPointer && found.IsPointer():
		b.to = found.Element()
	}
	return found.Fits(b.apply(wanted))
}

// Fits reports whether the types are equal, taking Any to equal every type.
func (t Type) Fits(other Type) bool {
	for t.IsPointer() && other.IsPointer() {
		t, other = t.Element(), other.Element()
	}
	return t == other || t == Any || other == Any
}

package patch

// The terms of a formula and the nodes of the source are walked side by side.
// Where the source has a variable and the formula an operation, the walk goes
// on at that operation's place, which is the variable's definition.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/csource"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Binding is a formula with the code that computes it.
type Binding struct {
	root   *lift.Term
	leaves []*lift.Term
	// scope and node are the root's. Either may be nil.
	scope *scope
	node  *csource.Node
	// mentions lists the ways in which the root's function refers to each term, and names how any function does.
	mentions map[*lift.Term][]mention
	names    map[*lift.Term]string
	// definitions has the operations that stand in another statement than their users.
	definitions map[*lift.Term]*csource.Node
	// calls are the names by which it calls the C library.
	calls []string
}

// mention is code that has a term's value.
type mention struct {
	code
	// at is where it stands, or the call of the helper where it does.
	at *csource.Node
	// isInHelper says that it was put in the caller's words.
	isInHelper bool
}

// frame is a function that the walk is in. That of a helper has the call that it was entered by.
type frame struct {
	*scope
	caller     *frame
	call       *csource.Node
	parameters []string
}

// Bind finds the code of a formula, as far as there is any.
func (s *Sources) Bind(function *lift.Function, root *lift.Term, leaves []*lift.Term) *Binding {
	b := &Binding{
		root: root, leaves: leaves, scope: s.scopeAt(root.Place, function),
		mentions: map[*lift.Term][]mention{}, names: map[*lift.Term]string{}, definitions: map[*lift.Term]*csource.Node{},
	}
	if b.scope != nil {
		top := &frame{scope: b.scope}
		if node := top.NodeAt(top.tokenAt(root.Place)); node != nil && top.agrees(root, node) {
			b.node = node
			b.bind(root, node, top)
		}
	}
	return b
}

// agrees reports whether a node at a term's place is that term, and not a macro that holds it.
func (s *scope) agrees(t *lift.Term, n *csource.Node) bool {
	switch {
	case n.Form == csource.Binary:
		return t.Kind == lift.Operation && strings.TrimSuffix(s.Tokens[n.Operator].Text, "=") == t.Op.String()
	case n.Form == csource.Negation:
		return t.Op == expr.Neg
	case t.Kind == lift.Call:
		_, isMacro := s.Macro(s.Tokens[n.First].Text)
		return !isMacro
	}
	name := strings.ToLower(s.Tokens[s.Previous(n.Operator-1)+1].Text)
	name = strings.Trim(strings.TrimSuffix(strings.TrimPrefix(name, "__builtin"), "_fun"), "_")
	isNamed := name == t.Op.String() || name == t.Op.String()+"f" || "f"+name == t.Op.String()
	return len(n.Args) == len(t.Args) && (isNamed || s.Is(n.Operator-1, ">"))
}

// isSquaring reports whether a node is a macro that multiplies its argument, which has no operator of its own, by itself.
func (s *scope) isSquaring(t *lift.Term, n *csource.Node) bool {
	if t.Op != expr.Mul || n.Form != csource.Call || len(n.Args) != 1 || t.Args[0].Place == t.Place {
		return false
	}
	rest, _ := s.Macro(s.Tokens[n.First].Text)
	parameter, body, _ := strings.Cut(strings.Join(strings.Fields(rest), ""), ")")
	return body == "("+parameter+")*"+parameter+"))"
}

// own returns the node of a term within the brackets and casts around it, or nil.
func own(n *csource.Node, place int) *csource.Node {
	for !n.IsAt(place) {
		if len(n.Args) != 1 || n.Form == csource.Negation || n.Form == csource.Operand {
			return nil
		}
		n = n.Args[0]
	}
	return n
}

func (b *Binding) bind(t *lift.Term, n *csource.Node, in *frame) {
	n = n.Bare()
	b.record(t, n, in)
	if slices.Contains(b.leaves, t) {
		return
	}
	switch t.Kind {
	case lift.Narrowing:
		b.bind(t.Args[0], n, in)
	case lift.Parameter:
		if arg := in.argument(n.Last); arg != nil && n.First == n.Last {
			b.bind(t.Args[0], arg, in.caller)
		}
	case lift.Operation, lift.Call:
		if t.IsClamp {
			b.bindClamped(t.Args[0], in)
			return
		}
		place := in.tokenAt(t.Place)
		found := own(n, place)
		if found == nil {
			if found = in.NodeAt(place); b.definitions[t] != nil {
				return
			}
		}
		if found != nil && in.isSquaring(t, found) {
			b.bind(t.Args[0], found.Args[0], in)
			b.bind(t.Args[1], found.Args[0], in)
		} else if found != nil && in.agrees(t, found) {
			if !n.Contains(place) && in.caller == nil {
				b.definitions[t] = found
			}
			b.descend(t, found, in)
		}
	}
}

// bindClamped goes on at the operation whose value a variable had before it was clamped, and has no longer.
func (b *Binding) bindClamped(t *lift.Term, in *frame) {
	if n := in.NodeAt(in.tokenAt(t.Place)); n != nil && !slices.Contains(b.leaves, t) && in.agrees(t, n) {
		b.descend(t, n, in)
	}
}

func (b *Binding) descend(t *lift.Term, n *csource.Node, in *frame) {
	if t.Kind == lift.Call {
		b.enter(t, n, in)
		return
	}
	if n.Form == csource.Call {
		b.calls = append(b.calls, in.Spell(csource.Span{First: n.First, Last: n.Operator - 1}, nil))
	}
	operands := n.Args
	// The reader of LLVM's IR puts a zero first in these two.
	if (t.Op == expr.Fmax || t.Op == expr.Fmin) && t.Args[0].Kind == lift.Constant && !in.isNumber(operands[0]) {
		if operands = []*csource.Node{operands[1], operands[0]}; !in.isNumber(operands[0]) {
			return
		}
	}
	for i, arg := range t.Args {
		if in.isNumber(operands[i]) && arg.Computed().Kind != lift.Constant {
			return
		}
	}
	for i, arg := range t.Args {
		b.bind(arg, operands[i], in)
	}
}

// isNumber reports whether a node is a literal, with or without a sign or a cast.
func (s *scope) isNumber(n *csource.Node) bool {
	for len(n.Args) == 1 && n.Form != csource.Operand && n.Form != csource.Call {
		n = n.Args[0]
	}
	return n.First == n.Last && s.Tokens[n.First].Kind == csource.Number
}

// enter goes on at a helper's result.
func (b *Binding) enter(call *lift.Term, n *csource.Node, in *frame) {
	result := call.Args[0]
	for result.Kind == lift.Narrowing {
		result = result.Args[0]
	}
	if helper := in.sources.scopeAt(result.Place, call.Callee); helper != nil {
		inner := &frame{helper, in, n, helper.Parameters(helper.body)}
		if node := inner.NodeAt(inner.tokenAt(result.Place)); node != nil {
			b.bind(call.Args[0], node, inner)
		}
	}
}

// argument returns what the caller passes for the parameter that a token names, or nil.
func (in *frame) argument(token int) *csource.Node {
	if i := slices.Index(in.parameters, in.Tokens[token].Text); i >= 0 && i < len(in.call.Args) && in.IsName(token) {
		return in.call.Args[i]
	}
	return nil
}

func (b *Binding) record(t *lift.Term, n *csource.Node, in *frame) {
	if b.names[t] == "" {
		b.names[t] = in.Spell(n.Span, nil)
	}
	if n.Form == csource.Binary && in.IsAssignment(n.Operator) || in.caller != nil && !slices.Contains(b.leaves, t) {
		return
	}
	m := mention{code: code{level: in.levelOf(n), format: in.formatOf(t, n)}, at: n, isInHelper: in.caller != nil}
	for outer := in; outer.caller != nil; outer = outer.caller {
		m.at = outer.call
	}
	if m.text = in.translate(n.Span); m.text != "" {
		b.mentions[t] = append(b.mentions[t], m)
	}
}

// translate spells some code in the words of the outermost caller, or returns nothing if that cannot see what it refers to.
func (in *frame) translate(s csource.Span) string {
	if in.caller == nil {
		return in.Spell(s, nil)
	}
	isVisible, hasObject := true, in.caller.Is(in.call.Operator-2, ".", "->") || in.caller.Declaration(in.caller.Tokens[in.call.First].Text, in.call.First) > in.caller.body.First
	text := in.Spell(s, func(token int) string {
		if arg := in.argument(token); arg != nil && len(in.Writes(in.body, in.Tokens[token].Text)) == 0 {
			passed := code{text: in.caller.translate(arg.Span), level: in.caller.levelOf(arg)}
			isVisible = isVisible && passed.text != ""
			return passed.atLeast(atomLevel)
		}
		if name := in.Tokens[token].Text; in.IsName(token) {
			isShadowed := in.caller.whole().Contains(in.caller.Declaration(name, in.call.First))
			isVisible = isVisible && !hasObject && !isShadowed && !in.whole().Contains(in.Declaration(name, token))
		}
		return ""
	})
	if !isVisible {
		return ""
	}
	return regexp.MustCompile(`\(&([\w.\[\]]+)\)->`).ReplaceAllString(text, "$1.")
}

func (s *scope) levelOf(n *csource.Node) level {
	switch {
	case n.Form == csource.Opaque || s.isLooseMacro(n):
		return looseLevel
	case n.Form == csource.Binary && s.Is(n.Operator, "+", "-"):
		return sumLevel
	case n.Form == csource.Binary:
		return productLevel
	case s.Tokens[n.First].Kind == csource.Punctuator && n.Form != csource.Brackets && !s.Is(n.First, "::"):
		return signLevel
	}
	return atomLevel
}

// isLooseMacro reports whether a node is a macro whose text needs brackets.
func (s *scope) isLooseMacro(n *csource.Node) bool {
	rest, isMacro := s.Macro(s.Tokens[n.First].Text)
	if !isMacro || n.Form == csource.Binary {
		return false
	}
	body := csource.Read(s.Name, rest)
	all := body.All()
	if strings.HasPrefix(rest, "(") {
		all.First = body.Next(0)
	}
	form := body.Parse(all).Form
	return form == csource.Opaque || form == csource.Binary
}

// formatOf returns the type of a term's code, which is 0 for an integer.
func (s *scope) formatOf(t *lift.Term, n *csource.Node) expr.Format {
	if n.Form == csource.Negation && t.Kind == lift.Constant {
		return s.formatOf(t, n.Args[0].Bare())
	}
	text := s.Tokens[n.First].Text
	isConverted := n.Form == csource.Cast || n.Form == csource.Call && s.Is(n.First, "double", "float", "static_cast")
	switch isLiteral := n.First == n.Last && s.Tokens[n.First].Kind == csource.Number; {
	case isLiteral && !strings.ContainsAny(text, ".eEpP"):
		return 0
	case isLiteral && strings.ContainsAny(text[len(text)-1:], "fF"):
		return expr.Binary32
	case isConverted && s.Mentions(csource.Span{First: n.First, Last: n.Args[0].First}, "double"):
		return expr.Binary64
	case isConverted && s.Mentions(csource.Span{First: n.First, Last: n.Args[0].First}, "float"):
		return expr.Binary32
	case t.IsInteger || t.Kind == lift.Constant && t.Number == float64(int64(t.Number)) && !s.isReal(n):
		return 0
	}
	return t.Format
}

// isReal reports whether a constant expression is surely no integer.
func (s *scope) isReal(n *csource.Node) bool {
	text := s.Spell(n.Span, nil)
	if rest, isMacro := s.Macro(text); isMacro {
		text = rest
	} else if declared := s.Declaration(text, n.First); declared >= 0 {
		return s.Type(declared) == "double" || s.Type(declared) == "float"
	}
	return strings.Contains(text, ".")
}

// IsGeneric reports whether the formula is in a template, so that its patch serves any type.
func (b *Binding) IsGeneric() bool { return b.node != nil && b.style(b.root.Format).isGeneric }

// Definition returns the code of a term's operation, or nothing.
func (b *Binding) Definition(t *lift.Term) string {
	if n := b.definitions[t]; n != nil {
		return b.scope.Spell(n.Span, nil)
	}
	return b.names[t]
}

// IsLiteral reports whether a constant is written as a number, so that it is no parameter of the program.
func (b *Binding) IsLiteral(t *lift.Term) bool {
	if t.Kind != lift.Constant {
		return false
	}
	spelled := csource.Read("", b.names[t])
	for i := range spelled.Tokens {
		isCast := spelled.Is(i+1, "(", "{", "<", ">") || spelled.Is(i+1, ")") && i+2 < len(spelled.Tokens) && spelled.Tokens[i+2].Kind == csource.Number
		if spelled.IsWord(i) && !isCast {
			return false
		}
	}
	return true
}

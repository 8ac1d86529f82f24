package csource

// Form says what a node is.
type Form uint8

// The forms. Brackets and a Cast have one argument.
const (
	// Opaque is anything that is looser than a sum.
	Opaque Form = iota
	// Operand is a name or a number, with any members and indices, or some prefix other than a minus.
	Operand
	Binary
	Negation
	Call
	Brackets
	Cast
)

// Node is an arithmetic expression, or a compound assignment.
type Node struct {
	Span
	Form Form
	// Operator is the token of a Binary or a Negation, and a Call's opening bracket.
	Operator int
	Args     []*Node
}

// Bare returns a node without the brackets around it.
func (n *Node) Bare() *Node {
	for n.Form == Brackets {
		n = n.Args[0]
	}
	return n
}

// IsAt reports whether a compiler would give a token as the node's place.
func (n *Node) IsAt(token int) bool {
	if n.Form == Call {
		return n.First <= token && token <= n.Operator
	}
	return (n.Form == Binary || n.Form == Negation) && n.Operator == token
}

// NodeAt returns the operation or call whose place is a token, or nil.
func (f *File) NodeAt(token int) *Node {
	switch {
	case token < 0:
		return nil
	case f.Is(token, "+=", "-=", "*=", "/="):
		left, right := f.Parse(Span{f.operandStart(token), token - 1}), f.Parse(Span{token + 1, f.ExpressionEnd(token + 1)})
		return &Node{Span{left.First, right.Last}, Binary, token, []*Node{left, right}}
	}
	p := &parser{File: f, at: f.operandStart(token), end: len(f.Tokens)}
	return find(p.sum(), token)
}

func find(n *Node, token int) *Node {
	if n == nil || !n.Contains(token) {
		return nil
	} else if n.IsAt(token) {
		return n
	}
	for _, arg := range n.Args {
		if found := find(arg, token); found != nil {
			return found
		}
	}
	return nil
}

// operandStart returns the first token of the sum that holds a token, or ends before it, at its level of brackets.
func (f *File) operandStart(token int) int {
	for before := token - 1; before >= 0; before = token - 1 {
		isGroup := f.Tokens[before].Partner < before && !f.Is(before, "}") && !f.closesHeader(before)
		isOperand := f.Tokens[before].Kind != Punctuator && !f.Is(before, "return", "else", "do", "case", "throw", "co_return", "co_yield")
		if !isGroup && !isOperand && !f.Is(before, "+", "-", "*", "/", "%", ".", "->", "::", "++", "--", "!", "~") {
			break
		}
		token = f.Previous(before) + 1
	}
	return token
}

// closesHeader reports whether a token is the bracket after the condition of an if, a loop or a switch.
func (f *File) closesHeader(token int) bool {
	return f.Is(token, ")") && f.Is(f.Previous(token), "if", "constexpr", "for", "while", "switch")
}

// ExpressionEnd returns the last token before the next comma, semicolon or closing bracket.
func (f *File) ExpressionEnd(token int) int {
	for token < len(f.Tokens) && !f.Is(token, ",", ";", ")", "]", "}") {
		token = f.Next(token)
	}
	return token - 1
}

// Parse reads some code as one expression.
func (f *File) Parse(s Span) *Node { return (&parser{File: f}).whole(s) }

// maxNesting bounds the recursion. What is deeper is opaque.
const maxNesting = 200

type parser struct {
	*File
	at, end, depth int
}

func (p *parser) whole(s Span) *Node {
	inner := &parser{p.File, s.First, s.Last + 1, p.depth + 1}
	if n := inner.sum(); n != nil && n.Last == s.Last {
		return n
	}
	return &Node{Span: s}
}

func (p *parser) sees(texts ...string) bool { return p.at < p.end && p.Is(p.at, texts...) }

func (p *parser) sum() *Node     { return p.chain(p.product, "+", "-") }
func (p *parser) product() *Node { return p.chain(p.prefixed, "*", "/", "%") }

func (p *parser) chain(operand func() *Node, operators ...string) *Node {
	left := operand()
	for left != nil && p.sees(operators...) {
		operator := p.at
		p.at++
		right := operand()
		if right == nil {
			return nil
		}
		left = &Node{Span{left.First, right.Last}, Binary, operator, []*Node{left, right}}
	}
	return left
}

func (p *parser) prefixed() *Node {
	first, form := p.at, Operand
	switch {
	case p.at >= p.end || p.depth > maxNesting:
		return nil
	case p.sees("-"):
		form = Negation
	case p.sees("+") || p.sees("(") && p.isCast():
		form = Cast
	case !p.sees("*", "&", "!", "~", "++", "--", "sizeof"):
		return p.postfixed()
	}
	p.at, p.depth = p.Next(p.at), p.depth+1
	operand := p.prefixed()
	if p.depth--; operand == nil {
		return nil
	}
	return &Node{Span{first, operand.Last}, form, first, []*Node{operand}}
}

// isCast guesses from what follows a bracket, and from the types that are keywords.
func (p *parser) isCast() bool {
	next := p.Next(p.at)
	if next >= p.end || p.Is(p.at-1, "sizeof") {
		return false
	}
	return p.Tokens[next].Kind != Punctuator || p.Is(next, "(") && p.IsWord(p.at+1) || p.Is(p.at+1, "double", "float", "int", "long", "unsigned", "size_t")
}

func (p *parser) postfixed() *Node {
	n := &Node{Span: Span{p.at, p.at}, Form: Operand}
	switch {
	case p.sees("("):
		n.Form, n.Args = Brackets, []*Node{p.whole(Span{p.at + 1, p.Next(p.at) - 2})}
	case p.sees("::"):
		p.at++
	case p.Tokens[p.at].Kind == Punctuator:
		return nil
	}
	for p.at < p.end {
		p.at = p.Next(p.at)
		n.Last = p.at - 1
		switch {
		case p.sees("(") || p.sees("{") && p.Next(p.at) == p.at+3 && p.Tokens[p.at+1].Kind == Number:
			n = &Node{n.Span, Call, p.at, p.arguments(p.at)}
		case p.sees(".", "->", "::") && p.IsWord(p.at+1):
			p.at++
			fallthrough
		case p.sees("[", "++", "--") || p.sees("<") && p.Next(p.at) > p.at+1:
			// A call within stays findable.
			inner := *n
			n = &Node{Span: n.Span, Form: Operand, Args: []*Node{&inner}}
		default:
			return n
		}
	}
	return nil
}

func (p *parser) arguments(open int) (args []*Node) {
	for _, s := range p.List(open) {
		args = append(args, p.whole(s))
	}
	return args
}

// List returns what stands between the commas in a pair of brackets.
func (f *File) List(open int) (items []Span) {
	for first := open + 1; first < f.Tokens[open].Partner; first = items[len(items)-1].Last + 2 {
		items = append(items, Span{first, f.ExpressionEnd(first)})
	}
	return items
}

package fpcore

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/diag"
)

// ReadInfix reads a formula as it would be written in C, Python or Go, with
// any assignments before it. Its arguments are in order of appearance.
func ReadInfix(file, text string) *Core {
	p := &infixParser{source: &source{file, diag.TrimBOM(text)}}
	core := &Core{source: p.source, whole: &form{}, format: expr.Binary64}
	core.body, core.Err = p.parse()
	if core.arguments = p.free; p.isSingle {
		core.format = expr.Binary32
	}
	return core
}

func parseInfix(s *source) (*form, error) { return (&infixParser{source: s}).parse() }

type infixParser struct {
	*source
	// token starts at start and ends at end. It is empty at the end of the text.
	token      string
	start, end int
	// startsLine says that a line break precedes the token.
	startsLine bool
	// isSingle says that a number or a function has C's suffix for float.
	isSingle bool
	depth    int
	known    map[string]bool
	free     []*form
}

func (p *infixParser) parse() (f *form, err error) {
	defer catch(&err)
	p.known = map[string]bool{}
	p.advance()
	var bindings []*form
	for {
		name := p.assignedName()
		f = p.expression(0)
		isEnded := p.accept(";") || p.startsLine
		switch {
		case p.token == "" && bindings == nil:
			return f, nil
		case p.token == "":
			return call(0, "let*", &form{items: bindings}, f), nil
		case name == nil || !isEnded:
			p.unexpected("an operator")
		}
		bindings, p.known[name.text] = append(bindings, &form{offset: name.offset, items: []*form{name, f}}), true
	}
}

// assignedName passes the start of a statement, such as "return" or "double d =".
func (p *infixParser) assignedName() *form {
	for slices.Contains(strings.Fields("return double float const auto var let"), p.token) {
		p.advance()
	}
	saved := *p
	if p.advance(); isName(saved.token) && (p.accept("=") || p.accept(":=")) {
		return &form{offset: saved.start, text: saved.token}
	}
	*p = saved
	return nil
}

func isName(token string) bool {
	first, _ := utf8.DecodeRuneInString(token)
	return first == '_' || unicode.IsLetter(first)
}

func isNumeral(token string) bool {
	token = strings.TrimPrefix(token, ".")
	return token != "" && '0' <= token[0] && token[0] <= '9'
}

func (p *infixParser) advance() {
	rest := strings.TrimLeftFunc(p.text[p.end:], unicode.IsSpace)
	for strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "/*") && strings.Contains(rest, "*/") {
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
		} else {
			_, rest, _ = strings.Cut(rest, "*/")
		}
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
	}
	p.start = len(p.text) - len(rest)
	p.startsLine = strings.Contains(p.text[p.end:p.start], "\n")
	p.token = rest[:tokenLength(rest)]
	p.end = p.start + len(p.token)
	if plain, ok := map[string]string{"−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!="}[p.token]; ok {
		p.token = plain
	}
}

func tokenLength(text string) int {
	if !isName(text) && !isNumeral(text) {
		if len(text) > 1 && slices.Contains(strings.Fields("** <= >= == != && || := //"), text[:2]) {
			return 2
		}
		_, size := utf8.DecodeRuneInString(text)
		return size
	}
	isNumber, isSubscript := isNumeral(text), false
	for i, r := range text {
		switch {
		case r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r):
		case isNumber && (r == '+' || r == '-') && strings.ContainsRune("eEpP", rune(text[i-1])):
		case !isNumber && (r == '[' || isSubscript):
			isSubscript = r != ']'
		case !isNumber && (strings.HasPrefix(text[i:], "::") || strings.HasPrefix(text[i:], "->")):
		case !isNumber && (strings.HasPrefix(text[i-1:], "::") || strings.HasPrefix(text[i-1:], "->")):
		default:
			return i
		}
	}
	return len(text)
}

func (p *infixParser) accept(token string) bool {
	if p.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *infixParser) expect(token string) {
	if !p.accept(token) {
		p.unexpected(token)
	}
}

func (p *infixParser) unexpected(wanted string) {
	switch p.token {
	case "":
		p.fail(p.start, "expected %s, but the formula ends", wanted)
	case "%", "//":
		panic(refusal{p.errorAt(p.start, "%s means different things in C and Python", p.token).WithHint("write fmod(x, y) or floor(x / y)")})
	}
	p.fail(p.start, "expected %s, not %q", wanted, p.token)
}

func call(offset int, name string, args ...*form) *form {
	return &form{offset: offset, items: append([]*form{{offset: offset, text: name}}, args...)}
}

// How tightly operators bind.
const (
	conditionalLevel = 1 + iota
	orLevel
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	powerLevel
)

// binaryOperator returns a token's operator in FPCore, and its level or 0.
func binaryOperator(token string) (string, int) {
	switch token {
	case "?", "if":
		return "if", conditionalLevel
	case "||", "or":
		return "or", orLevel
	case "&&", "and", ",":
		return "and", andLevel
	case "<", "<=", ">", ">=", "==", "!=":
		return token, comparisonLevel
	case "+", "-":
		return token, sumLevel
	case "*", "/":
		return token, productLevel
	case "**", "^":
		return "pow", powerLevel
	}
	return "", 0
}

// expression reads operators that bind more tightly than above.
func (p *infixParser) expression(above int) *form {
	if p.depth++; p.depth > maxDepth {
		p.fail(p.start, "the formula is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	left := p.operand()
	// compared is the right side of the last comparison, from which a chain goes on.
	var compared *form
	for {
		token, offset := p.token, p.start
		name, level := binaryOperator(token)
		// A comma joins conditions, but only outside all brackets.
		if level <= above || token == "," && p.depth > 1 {
			return left
		}
		p.advance()
		switch {
		case token == "?":
			yes := p.expression(0)
			p.expect(":")
			left = call(offset, name, left, yes, p.expression(0))
		case token == "if":
			condition := p.expression(level)
			p.expect("else")
			left = call(offset, name, condition, left, p.expression(0))
		case level == powerLevel:
			exponent := p.expression(signLevel)
			if left.text == "e" && exponent.number == nil {
				panic(refusal{p.errorAt(left.offset, "this e could be a variable or Euler's number").WithHint("write exp(x), or pow(e, x) for a variable")})
			}
			left = call(offset, name, left, exponent)
		case level == comparisonLevel && compared != nil:
			right := p.expression(level)
			left, compared = call(offset, "and", left, call(offset, name, compared, right)), right
		default:
			left, compared = call(offset, name, left, p.expression(level)), nil
			if level == comparisonLevel {
				compared = left.items[2]
			}
		}
	}
}

func (p *infixParser) operand() *form {
	token, offset := p.token, p.start
	switch {
	case p.accept("-"):
		return call(offset, "-", p.expression(signLevel))
	case p.accept("+"):
		return p.expression(signLevel)
	case p.accept("!"):
		return call(offset, "not", p.expression(signLevel))
	case p.accept("not"):
		return call(offset, "not", p.expression(andLevel))
	case p.accept("|"):
		inner := p.expression(0)
		p.expect("|")
		return call(offset, "fabs", inner)
	case p.accept("("):
		if p.accept("double") || p.accept("float") {
			p.expect(")")
			return p.expression(signLevel)
		}
		inner := p.expression(0)
		p.expect(")")
		return inner
	case isNumeral(token):
		p.advance()
		if lower := strings.ToLower(token); !strings.HasPrefix(lower, "0x") || strings.Contains(lower, "p") {
			token, p.isSingle = strings.TrimRight(token, "fFlL"), p.isSingle || strings.HasSuffix(lower, "f")
		}
		return p.atom(offset, strings.ReplaceAll(token, "_", ""))
	case !isName(token):
		p.unexpected("a number, a name or (")
	}
	if p.advance(); p.accept("(") {
		name := functionNamed(token)
		p.isSingle = p.isSingle || strings.HasSuffix(token, name+"f")
		return p.arguments(call(offset, name))
	}
	return p.variable(offset, token)
}

func (p *infixParser) arguments(f *form) *form {
	for !p.accept(")") {
		if len(f.items) > 1 && !p.accept(",") {
			p.unexpected(", or )")
		}
		f.items = append(f.items, p.expression(0))
	}
	if f.head() == "log" && len(f.items) == 3 {
		return call(f.offset, "/", call(f.offset, "log", f.items[1]), call(f.offset, "log", f.items[2]))
	}
	return f
}

func (p *infixParser) variable(offset int, token string) *form {
	// Names must survive as FPCore symbols.
	name := strings.NewReplacer("[", "_", "]", "", " ", "", "(", "", ")", "", `"`, "", ";", "").Replace(token)
	f := &form{offset: offset, text: name}
	if constant := constantNamed(token); constant != "" && !p.known[name] {
		f.text = constant
	} else if !p.known[name] {
		p.free, p.known[name] = append(p.free, f), true
	}
	return f
}

// unqualified drops the name of a language's mathematics library.
func unqualified(name string) (string, bool) {
	for _, prefix := range strings.Fields("math. Math. np. numpy. std::numbers:: std:: f64:: f32::") {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return rest, true
		}
	}
	return name, false
}

// constantNamed returns FPCore's name for a constant of C, Python or Go. A bare e is a variable.
func constantNamed(token string) string {
	name, isQualified := unqualified(token)
	if isQualified || name == "pi" {
		name = strings.ToUpper(name)
	}
	switch name {
	case "π":
		return "PI"
	case "INF", "HUGE_VAL":
		return "INFINITY"
	case "E":
		if !isQualified {
			return ""
		}
	}
	for _, spelling := range []string{name, strings.TrimPrefix(name, "M_")} {
		if _, ok := expr.ConstantNamed(spelling); ok {
			return spelling
		}
	}
	return ""
}

// functionNamed returns FPCore's name for a function of C, Python or Go.
func functionNamed(token string) string {
	name, _ := unqualified(token)
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "arc"); ok {
		name = "a" + rest
	}
	if alias, ok := map[string]string{
		"abs": "fabs", "ln": "log", "max": "fmax", "min": "fmin", "maximum": "fmax", "minimum": "fmin", "power": "pow",
		"gamma": "tgamma", "rint": "nearbyint", "roundtoeven": "nearbyint", "dim": "fdim",
		"float": "cast", "float64": "cast", "float32": "cast", "double": "cast",
	}[name]; ok {
		return alias
	}
	if token == "math.Mod" {
		return "fmod"
	}
	for _, spelling := range []string{name, strings.TrimSuffix(name, "f")} {
		if isOperator(spelling) {
			return spelling
		}
	}
	return token
}

package fpcore

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/diag"
)

// Core is one function.
type Core struct {
	// Identifier is what other cores call it, and Name its :name. Either may be empty.
	Identifier, Name string
	// Err says why it could not be read. Then little else is set.
	Err error

	source     *source
	whole      *form
	arguments  []*form
	properties []*form
	body       *form
	// earlier are the cores that it may call.
	earlier []*Core
	// conditions are preconditions from other texts.
	conditions []condition
	format     expr.Format
}

type condition struct {
	*form
	source *source
}

// Read returns the cores of a text. One that is malformed does not affect the others.
func Read(file, text string) []*Core {
	s := &scanner{source: &source{file, diag.TrimBOM(text)}}
	var cores []*Core
	for s.skip() {
		core := &Core{source: s.source, earlier: cores, format: expr.Binary64}
		if core.whole, core.Err = s.next(); core.Err == nil {
			core.Err = core.takeApart()
		}
		cores = append(cores, core)
	}
	if len(cores) == 0 {
		return []*Core{{Err: &diag.Error{Position: diag.Position{File: file}, Message: "there is no FPCore in it"}}}
	}
	return cores
}

// IsFPCore reports whether a text is FPCore, as opposed to an infix formula.
func IsFPCore(text string) bool {
	s := &scanner{source: &source{text: diag.TrimBOM(text)}}
	return s.skip() && s.atCore()
}

func (c *Core) takeApart() (err error) {
	defer catch(&err)
	if c.whole.head() != "FPCore" {
		c.source.fail(c.whole.offset, "expected (FPCore (ARGUMENTS) PROPERTIES BODY)")
	}
	rest := c.whole.items[1:]
	if len(rest) > 0 && rest[0].isSymbol() {
		c.Identifier, rest = rest[0].text, rest[1:]
	}
	if len(rest) < 2 || !rest[0].isList() {
		c.source.fail(c.whole.offset, "a core needs a list of arguments and a body")
	}
	c.arguments = rest[0].items
	c.properties, c.body = c.source.annotated(c.whole, rest[1:])
	if name := property(c.properties, ":name"); name != nil {
		c.Name = name.text
		if name.isString() {
			c.Name = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(name.text[1 : len(name.text)-1])
		}
	}
	c.format = c.source.formatIn(c.properties, c.format)
	return nil
}

// annotated splits properties from the expression that ends them.
func (s *source) annotated(whole *form, items []*form) (properties []*form, body *form) {
	count := 0
	for count < len(items) && strings.HasPrefix(items[count].text, ":") {
		count += 2
	}
	if count >= len(items) {
		s.fail(whole.offset, "the body is missing, or a property has no value")
	}
	if count < len(items)-1 {
		s.fail(items[count+1].offset, "expected the end after the body; properties start with a colon and come before it")
	}
	return items[:count], items[count]
}

func property(properties []*form, key string) *form {
	for pair := range slices.Chunk(properties, 2) {
		if pair[0].text == key {
			return pair[1]
		}
	}
	return nil
}

// formatIn returns the format that properties select.
func (s *source) formatIn(properties []*form, inherited expr.Format) expr.Format {
	if rounding := property(properties, ":round"); rounding != nil && rounding.text != "nearestEven" {
		s.fail(rounding.offset, "the rounding %s is not supported; whet has nearestEven", rounding)
	}
	precision := property(properties, ":precision")
	if precision == nil {
		return inherited
	}
	format, ok := FormatNamed(precision.text)
	if !ok {
		s.fail(precision.offset, "the precision %s is not supported; whet has binary64 and binary32", precision)
	}
	return format
}

// FormatNamed finds a format by its name in FPCore or in a programming language.
func FormatNamed(name string) (expr.Format, bool) {
	switch name {
	case "binary64", "double", "float64", "f64":
		return expr.Binary64, true
	case "binary32", "float", "single", "float32", "f32":
		return expr.Binary32, true
	}
	return 0, false
}

// SetFormat overrides the core's precision.
func (c *Core) SetFormat(format expr.Format) { c.format = format }

// Require adds a precondition, in infix or as an S-expression. Errors in it are said to be in file.
func (c *Core) Require(file, text string) error {
	s := &scanner{source: &source{file, text}}
	parsed, err := parseInfix(s.source)
	if err != nil && s.skip() {
		if f, failure := s.next(); failure == nil && len(f.items) > 1 && !s.skip() && isOperator(f.head()) {
			parsed, err = f, nil
		}
	}
	if err == nil {
		c.conditions = append(c.conditions, condition{parsed, s.source})
	}
	return err
}

// Errorf returns a diagnostic about the core as a whole.
func (c *Core) Errorf(format string, args ...any) *diag.Error {
	return c.source.errorAt(c.whole.offset, format, args...)
}

// Text returns the core as it was read, on one line, or nothing if it could not be.
func (c *Core) Text() string {
	if c.Err != nil || c.whole.head() != "FPCore" {
		return ""
	}
	return c.whole.String()
}

// parameter is an argument's name and format.
type parameter struct {
	name   *form
	format expr.Format
}

func (c *Core) parameters(format expr.Format) []parameter {
	parameters, seen := make([]parameter, len(c.arguments)), map[string]bool{}
	for i, argument := range c.arguments {
		p := parameter{argument, format}
		if argument.head() == "!" {
			var properties []*form
			properties, p.name = c.source.annotated(argument, argument.items[1:])
			p.format = c.source.formatIn(properties, format)
		}
		switch {
		case p.name.isList():
			c.source.fail(argument.offset, "array arguments are not supported")
		case !p.name.isSymbol():
			c.source.fail(argument.offset, "an argument must be a name")
		case seen[p.name.text]:
			c.source.fail(argument.offset, "there are two arguments named %s", p.name.text)
		}
		parameters[i], seen[p.name.text] = p, true
	}
	return parameters
}

package fpcore

import (
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// backend makes the values of type V that a core is translated to.
type backend[V any] interface {
	number(r *big.Rat, format expr.Format) V
	constant(name string, format expr.Format) V
	apply(op expr.Op, format expr.Format, args ...V) V
	round(x V, format expr.Format) V
	choose(condition V, yes, no func() []V) []V
	// repeat steps a state while test holds, and returns the last one.
	repeat(state []V, test func([]V) V, step func([]V) []V) []V
	// refusal says why a format or a loop cannot be translated, or is empty.
	refusal(format expr.Format, isLoop bool) string
}

type valueKind string

const (
	realKind    valueKind = "a real number"
	complexKind valueKind = "a complex number"
	truthKind   valueKind = "a truth value"
)

// value has two parts if it is complex, and otherwise one.
type value[V any] struct {
	kind  valueKind
	parts []V
}

func scalar[V any](kind valueKind, v V) value[V] { return value[V]{kind, []V{v}} }

// translator checks a core's expressions and hands them to a backend, with calls inlined.
type translator[V any] struct {
	*source
	backend backend[V]
	core    *Core
	format  expr.Format
	// scope holds each name's bindings, the innermost last.
	scope map[string][]value[V]
	// forms counts what has been translated, and calls the cores that were inlined.
	forms, calls *int
}

// maxForms stops calls from multiplying without end.
const maxForms = 2_000_000

func newTranslator[V any](core *Core, to backend[V]) *translator[V] {
	return &translator[V]{core.source, to, core, core.format, map[string][]value[V]{}, new(int), new(int)}
}

func (t *translator[V]) bind(name *form, v value[V]) {
	t.scope[name.text] = append(t.scope[name.text], v)
}

func (t *translator[V]) unbind(bindings []*form) {
	for _, binding := range bindings {
		name := binding.items[0].text
		t.scope[name] = t.scope[name][:len(t.scope[name])-1]
	}
}

func (t *translator[V]) check(f *form, format expr.Format, isLoop bool) {
	if reason := t.backend.refusal(format, isLoop); reason != "" {
		t.fail(f.offset, "%s", reason)
	}
}

// typed translates a form that must be of a kind.
func (t *translator[V]) typed(f *form, kind valueKind) []V {
	return t.as(f, t.expression(f), kind)
}

func (t *translator[V]) as(f *form, v value[V], kind valueKind) []V {
	if v.kind == realKind && kind == complexKind {
		return []V{v.parts[0], t.integer(0)}
	}
	if v.kind != kind {
		t.fail(f.offset, "expected %s, but this is %s", kind, v.kind)
	}
	return v.parts
}

func (t *translator[V]) integer(n int64) V { return t.backend.number(big.NewRat(n, 1), t.format) }

func (t *translator[V]) apply(op expr.Op, args ...V) V { return t.backend.apply(op, t.format, args...) }

func (t *translator[V]) expression(f *form) value[V] {
	if *t.forms++; *t.forms > maxForms {
		t.fail(f.offset, "the expression has more than %d parts once its calls are inlined", maxForms)
	}
	switch {
	case f.number != nil:
		return scalar(realKind, t.backend.number(f.number, t.format))
	case f.isSymbol():
		return t.symbol(f)
	case len(f.items) == 0 || !f.items[0].isSymbol():
		t.fail(f.offset, "expected a number, a name or (OPERATOR ARGUMENTS)")
	}
	switch head := f.head(); head {
	case "!":
		properties, body := t.annotated(f, f.items[1:])
		inner := *t
		inner.format = t.formatIn(properties, t.format)
		t.check(f, inner.format, false)
		return inner.expression(body)
	case "if":
		return t.conditional(f)
	case "let", "let*":
		t.arity(f, 2)
		bindings := t.declare(f.items[1], 2, head == "let*")
		defer t.unbind(bindings)
		return t.expression(f.items[2])
	case "while", "while*", "for", "for*":
		return t.loop(f)
	case "digits":
		return t.digits(f)
	}
	for _, callee := range slices.Backward(t.core.earlier) {
		if callee.Identifier == f.head() {
			return t.inline(f, callee)
		}
	}
	if _, isConstant := expr.ConstantNamed(f.head()); isConstant && len(f.items) == 1 {
		return t.symbol(f.items[0])
	}
	return t.operation(f)
}

func (t *translator[V]) symbol(f *form) value[V] {
	if bound := t.scope[f.text]; len(bound) > 0 {
		return bound[len(bound)-1]
	}
	constant, ok := expr.ConstantNamed(f.text)
	switch {
	case f.text == "I":
		return value[V]{complexKind, []V{t.integer(0), t.integer(1)}}
	case !ok:
		t.fail(f.offset, "unbound variable %s", f.text)
	case constant.IsTruth():
		return scalar(truthKind, t.backend.constant(f.text, t.format))
	}
	return scalar(realKind, t.backend.constant(f.text, t.format))
}

func (t *translator[V]) arity(f *form, count int) {
	if given := len(f.items) - 1; given != count {
		plural := "s"
		if count == 1 {
			plural = ""
		}
		t.fail(f.offset, "%s takes %d argument%s, not %d", f.head(), count, plural, given)
	}
}

func (t *translator[V]) digits(f *form) value[V] {
	t.arity(f, 3)
	for _, part := range f.items[1:] {
		if part.number == nil || !part.number.IsInt() {
			t.fail(part.offset, "digits takes integers")
		}
	}
	exponent, base := f.items[2].number.Num(), f.items[3].number.Num()
	if exponent.CmpAbs(big.NewInt(maxExponent)) > 0 || base.Cmp(big.NewInt(2)) < 0 || base.BitLen() > 16 {
		t.fail(f.offset, "the exponent or the base is out of range")
	}
	scale := new(big.Rat).SetInt(new(big.Int).Exp(base, new(big.Int).Abs(exponent), nil))
	if exponent.Sign() < 0 {
		scale.Inv(scale)
	}
	return scalar(realKind, t.backend.number(scale.Mul(scale, f.items[1].number), t.format))
}

func (t *translator[V]) conditional(f *form) value[V] {
	t.arity(f, 3)
	var kind valueKind
	parts := t.backend.choose(t.typed(f.items[1], truthKind)[0], func() []V {
		yes := t.expression(f.items[2])
		kind = yes.kind
		return yes.parts
	}, func() []V { return t.typed(f.items[3], kind) })
	return value[V]{kind, parts}
}

// bindings checks a list whose items are each a name and further forms, size in all.
func (t *translator[V]) bindings(list *form, size int) []*form {
	shape := map[int]string{2: "[NAME VALUE]", 3: "[NAME START UPDATE]"}[size]
	if !list.isList() {
		t.fail(list.offset, "expected a list of %s", shape)
	}
	for _, binding := range list.items {
		if len(binding.items) != size || !binding.items[0].isSymbol() {
			t.fail(binding.offset, "expected %s", shape)
		}
	}
	return list.items
}

// declare binds names to their first values, one after the other or all at once.
func (t *translator[V]) declare(list *form, size int, isSequential bool) []*form {
	bindings := t.bindings(list, size)
	values := make([]value[V], len(bindings))
	for i, binding := range bindings {
		if values[i] = t.expression(binding.items[1]); isSequential {
			t.bind(binding.items[0], values[i])
		}
	}
	for i, binding := range bindings {
		if !isSequential {
			t.bind(binding.items[0], values[i])
		}
	}
	return bindings
}

func (t *translator[V]) inline(f *form, callee *Core) value[V] {
	if callee.Err != nil {
		t.fail(f.offset, "%s cannot be called, since it is malformed", callee.Identifier)
	}
	t.arity(f, len(callee.arguments))
	inner := *t
	inner.core, inner.scope, inner.format = callee, map[string][]value[V]{}, callee.source.formatIn(callee.properties, t.format)
	inner.source = callee.source
	t.check(f, inner.format, false)
	for i, p := range callee.parameters(inner.format) {
		inner.bind(p.name, t.expression(f.items[1+i]))
	}
	*t.calls++
	return inner.expression(callee.body)
}

package fpcore

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

const (
	comparisons      = "< > <= >= == !="
	complexOperators = "complex re im conj"
)

func isAmong(name, names string) bool { return slices.Contains(strings.Fields(names), name) }

func isOperator(name string) bool {
	_, ok := expr.OpNamed(name)
	return ok || isAmong(name, comparisons) || isAmong(name, complexOperators)
}

func (t *translator[V]) operation(f *form) value[V] {
	name, operands := f.head(), f.items[1:]
	op, isOp := expr.OpNamed(name)
	switch {
	case isAmong(name, comparisons):
		return scalar(truthKind, t.comparison(f))
	case op == expr.And || op == expr.Or || op == expr.Not:
		return scalar(truthKind, t.connective(f, op))
	case !isOp && isAmong(name, complexOperators):
		return t.complexPart(f)
	case name == "cast":
		t.arity(f, 1)
		return scalar(realKind, t.backend.round(t.typed(operands[0], realKind)[0], t.format))
	case !isOp && isAmong(name, "array tensor tensor* ref dim size"):
		t.fail(f.items[0].offset, "%s is for arrays, which are not supported", name)
	case !isOp:
		t.fail(f.items[0].offset, "unknown function %s", name)
	}
	values := make([]value[V], len(operands))
	for i, operand := range operands {
		if values[i] = t.expression(operand); values[i].kind == truthKind {
			t.as(operand, values[i], realKind)
		}
	}
	isArithmetic := expr.Add <= op && op <= expr.Div
	switch {
	case op == expr.Sub && len(values) == 1:
		op = expr.Neg
	case op == expr.Div && len(values) == 1:
		values = []value[V]{scalar(realKind, t.integer(1)), values[0]}
	case (isArithmetic || op == expr.Fmax || op == expr.Fmin) && len(values) > 0:
		result := values[0]
		for _, next := range values[1:] {
			result = t.numeric(f, op, result, next)
		}
		return result
	default:
		t.arity(f, op.Arity())
	}
	return t.numeric(f, op, values...)
}

// numeric applies an operation to real or complex numbers.
func (t *translator[V]) numeric(f *form, op expr.Op, values ...value[V]) value[V] {
	args := make([]V, len(values))
	for i, v := range values {
		if args[i] = v.parts[0]; v.kind == complexKind {
			return t.complexOperation(f, op, values)
		}
	}
	if op.IsTest() {
		return scalar(truthKind, t.apply(op, args...))
	}
	return scalar(realKind, t.apply(op, args...))
}

func (t *translator[V]) connective(f *form, op expr.Op) V {
	var parts []V
	for _, operand := range f.items[1:] {
		parts = append(parts, t.typed(operand, truthKind)[0])
	}
	if op == expr.Not {
		t.arity(f, 1)
		return t.apply(op, parts[0])
	}
	return t.join(op, parts)
}

// join combines any number of truth values with And or Or.
func (t *translator[V]) join(op expr.Op, parts []V) V {
	if len(parts) == 0 {
		return t.backend.constant(map[expr.Op]string{expr.And: "TRUE", expr.Or: "FALSE"}[op], t.format)
	}
	result := parts[0]
	for _, part := range parts[1:] {
		result = t.apply(op, result, part)
	}
	return result
}

// comparison compares neighbours, or for != every pair.
func (t *translator[V]) comparison(f *form) V {
	var operands, parts []V
	for _, operand := range f.items[1:] {
		operands = append(operands, t.typed(operand, realKind)[0])
	}
	name := f.head()
	if name[0] == '>' {
		name = "<" + name[1:]
		slices.Reverse(operands)
	}
	op, isOrder := expr.OpNamed(name)
	for i := 1; i < len(operands); i++ {
		if isOrder {
			parts = append(parts, t.apply(op, operands[i-1], operands[i]))
			continue
		}
		for _, earlier := range operands[:i] {
			parts = append(parts, t.apply(expr.Not, t.apply(expr.Equal, earlier, operands[i])))
		}
	}
	return t.join(expr.And, parts)
}

func (t *translator[V]) complexPart(f *form) value[V] {
	if f.head() == "complex" {
		t.arity(f, 2)
		return value[V]{complexKind, []V{t.typed(f.items[1], realKind)[0], t.typed(f.items[2], realKind)[0]}}
	}
	t.arity(f, 1)
	z := t.typed(f.items[1], complexKind)
	switch f.head() {
	case "re":
		return scalar(realKind, z[0])
	case "im":
		return scalar(realKind, z[1])
	}
	return value[V]{complexKind, []V{z[0], t.apply(expr.Neg, z[1])}}
}

// complexOperation expands an operation into real arithmetic, by the textbook formula.
func (t *translator[V]) complexOperation(f *form, op expr.Op, values []value[V]) value[V] {
	z, w := t.as(f, values[0], complexKind), t.as(f, values[len(values)-1], complexKind)
	if op == expr.Fabs {
		return scalar(realKind, t.apply(expr.Hypot, z...))
	}
	parts := t.expandComplex(op, z, w)
	if parts == nil {
		t.fail(f.offset, "%s is not supported on complex numbers", f.head())
	}
	return value[V]{complexKind, parts}
}

func (t *translator[V]) expandComplex(op expr.Op, z, w []V) []V {
	a, b, c, d := z[0], z[1], w[0], w[1]
	times := func(x, y V) V { return t.apply(expr.Mul, x, y) }
	of := func(f expr.Op, x V, g expr.Op, y V) V { return times(t.apply(f, x), t.apply(g, y)) }
	switch op {
	case expr.Add, expr.Sub:
		return []V{t.apply(op, a, c), t.apply(op, b, d)}
	case expr.Neg:
		return []V{t.apply(op, a), t.apply(op, b)}
	case expr.Mul:
		return []V{t.apply(expr.Sub, times(a, c), times(b, d)), t.apply(expr.Add, times(a, d), times(b, c))}
	case expr.Div:
		norm := t.apply(expr.Add, times(c, c), times(d, d))
		return []V{
			t.apply(op, t.apply(expr.Add, times(a, c), times(b, d)), norm),
			t.apply(op, t.apply(expr.Sub, times(b, c), times(a, d)), norm),
		}
	case expr.Exp:
		return []V{of(expr.Exp, a, expr.Cos, b), of(expr.Exp, a, expr.Sin, b)}
	case expr.Log:
		return []V{t.apply(op, t.apply(expr.Hypot, a, b)), t.apply(expr.Atan2, b, a)}
	case expr.Pow:
		return t.expandComplex(expr.Exp, t.expandComplex(expr.Mul, w, t.expandComplex(expr.Log, z, z)), w)
	case expr.Sqrt:
		root := func(sign expr.Op) V {
			return t.apply(op, t.apply(expr.Div, t.apply(sign, t.apply(expr.Hypot, a, b), a), t.integer(2)))
		}
		return []V{root(expr.Add), t.apply(expr.Copysign, root(expr.Sub), b)}
	case expr.Sin:
		return []V{of(expr.Sin, a, expr.Cosh, b), of(expr.Cos, a, expr.Sinh, b)}
	case expr.Cos:
		return []V{of(expr.Cos, a, expr.Cosh, b), t.apply(expr.Neg, of(expr.Sin, a, expr.Sinh, b))}
	case expr.Sinh:
		return []V{of(expr.Sinh, a, expr.Cos, b), of(expr.Cosh, a, expr.Sin, b)}
	case expr.Cosh:
		return []V{of(expr.Cosh, a, expr.Cos, b), of(expr.Sinh, a, expr.Sin, b)}
	case expr.Tan:
		return t.expandComplex(expr.Div, t.expandComplex(expr.Sin, z, z), t.expandComplex(expr.Cos, z, z))
	case expr.Tanh:
		return t.expandComplex(expr.Div, t.expandComplex(expr.Sinh, z, z), t.expandComplex(expr.Cosh, z, z))
	}
	return nil
}

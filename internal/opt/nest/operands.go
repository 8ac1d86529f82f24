package nest

// A value of the IR reaches the tree as a form if counters give it, and otherwise as a variable.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// isCounted reports whether v is computed from counters where it is needed, and so has no variable.
// Arithmetic on data stays as it was written.
func (l *lifter) isCounted(v *ir.Value) bool {
	if !analysis.HasAffineType(v) || l.isInvariant(v) {
		return false
	}
	f := l.Inductions.Of(v)
	if v.Type == ir.Ptr && l.Inductions.Base(f) == nil {
		return false
	}
	return l.moves(f) && (l.isRegular(f) || v.Op == ir.OpPhi)
}

// moves reports whether a form of the IR mentions a counter.
func (l *lifter) moves(f form) bool {
	return l.mentions(f, func(v *ir.Value) bool { return v == nil })
}

// isRegular reports whether a form of the IR mentions only counters and parameters.
func (l *lifter) isRegular(f form) bool {
	return !l.mentions(f, func(v *ir.Value) bool { return v != nil && !l.isInvariant(v) })
}

func (l *lifter) mentions(f form, test func(*ir.Value) bool) bool {
	for i := range f.Terms {
		for _, u := range f.Terms[i].Unknowns() {
			if v, _ := l.Inductions.ValueOf(u); test(v) {
				return true
			}
		}
	}
	return false
}

// operand returns a variable that holds v, for the statement that is added next.
func (l *lifter) operand(v *ir.Value, pos ir.Pos) *variable {
	if !l.isCounted(v) {
		return l.variableOf(v)
	}
	x := &node{kind: evaluate, pos: pos, result: &variable{typ: v.Type}}
	if v.Type == ir.Ptr {
		x.args, x.form = l.address(v, pos)
	} else {
		x.form = l.local(l.Inductions.Of(v), pos)
	}
	return l.add(x)
}

func (l *lifter) variableOf(v *ir.Value) *variable {
	if l.variables[v] == nil {
		// Within the nest, this is a phi that is read after its loop has moved on.
		l.abandoned = l.abandoned || !l.isInvariant(v)
		l.variables[v] = &variable{typ: v.Type, outside: v}
	}
	return l.variables[v]
}

func (l *lifter) address(pointer *ir.Value, pos ir.Pos) (base []*variable, offset form) {
	f := l.Inductions.Of(pointer)
	if l.Inductions.Base(f) == nil {
		return []*variable{l.variableOf(pointer)}, form{}
	}
	return []*variable{l.variableOf(l.Inductions.Base(f))}, l.local(l.Inductions.WithoutBase(f), pos)
}

// local turns a form of the IR into one of the tree, for the statement that is added next.
func (l *lifter) local(f form, pos ir.Pos) form {
	result := f
	for i := range f.Terms {
		for _, u := range f.Terms[i].Unknowns() {
			switch v, signed := l.Inductions.ValueOf(u); {
			case v == nil:
				l.abandoned = l.abandoned || !slices.ContainsFunc(l.open, func(x *node) bool { return x.result.symbol == u })
			case l.isInvariant(v) && *l.symbol(u) == nil:
				l.symbols[u] = &variable{typ: ir.I64, outside: v, symbol: u}
			case !l.isInvariant(v) && result.Mentions(u):
				result = l.substitute(result, &variable{symbol: u}, l.extended(v, signed, pos))
			}
		}
	}
	if l.abandoned {
		return form{}
	}
	return result
}

// extended returns the form of some data, or of an index that may wrap, as an i64.
func (l *lifter) extended(v *ir.Value, signed bool, pos ir.Pos) form {
	if f := l.Inductions.Of(v); v.Type == ir.I32 && l.moves(f) && l.isRegular(f) {
		if f = l.local(f, pos); l.assumeFits(f, l.open, v.Type.Bits(), signed) {
			return f
		}
	}
	x := copyOf(l.newSymbol(false), l.operand(v, pos), pos)
	if v.Type != ir.I64 {
		x.kind, x.source = compute, l.f.NewValue(extension(v.Type, signed), ir.I64)
	}
	return l.times(1, l.add(x))
}

// extension returns the operation that turns a pointer or a narrow integer into an i64.
func extension(t ir.Type, signed bool) ir.Op {
	switch {
	case t == ir.Ptr:
		return ir.OpPtrToInt
	case signed:
		return ir.OpSExt
	}
	return ir.OpZExt
}

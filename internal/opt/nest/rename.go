package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// newSymbol returns an i64 variable that forms can mention.
func (n *nest) newSymbol(isCounter bool) *variable {
	v := &variable{typ: ir.I64, symbol: n.Inductions.Fresh(), isCounter: isCounter}
	*n.symbol(v.symbol) = v
	return v
}

// symbol returns the place of an unknown's variable, making room for it.
func (n *nest) symbol(u analysis.Unknown) **variable {
	for len(n.symbols) <= int(u) {
		n.symbols = append(n.symbols, nil)
	}
	return &n.symbols[u]
}

// times returns the form of a multiple of a symbol.
func (n *nest) times(coefficient int64, v *variable) form {
	return n.Inductions.Term(coefficient, v.symbol)
}

func (n *nest) add(a, b form) form { return n.Inductions.AddScaled(a, b, 1) }

func (n *nest) sub(a, b form) form { return n.Inductions.Sub(a, b) }

// mul and substitute give up on the nest if a form grows too large.
func (n *nest) mul(a, b form) form {
	product, fits := n.Inductions.Mul(a, b)
	n.abandoned = n.abandoned || !fits
	return product
}

func (n *nest) substitute(a form, v *variable, with form) form {
	result, fits := n.Inductions.Substitute(a, v.symbol, with)
	n.abandoned = n.abandoned || !fits
	return result
}

// factor writes a form as Start + Step*v.
func (n *nest) factor(a form, v *variable) analysis.Recurrence {
	return n.Inductions.Factor(a, v.symbol)
}

// renaming copies statements with other variables.
type renaming struct {
	*nest
	variables map[*variable]*variable
	// values holds what symbols become. None of these forms mentions a symbol that is itself replaced.
	values map[*variable]form
}

// rename starts a copy in which the given variables are new ones.
func (n *nest) rename(fresh []*variable) *renaming {
	r := &renaming{n, make(map[*variable]*variable, len(fresh)), map[*variable]form{}}
	for _, v := range fresh {
		if v.symbol == 0 {
			r.variables[v] = &variable{typ: v.typ}
			continue
		}
		r.variables[v] = n.newSymbol(v.isCounter)
		r.values[v] = n.times(1, r.variables[v])
	}
	return r
}

// putting adds a counter's replacement.
func (r *renaming) putting(counter *variable, value form) *renaming {
	r.values[counter] = value
	return r
}

func (r *renaming) variable(v *variable) *variable {
	if renamed := r.variables[v]; renamed != nil {
		return renamed
	}
	return v
}

func (r *renaming) form(f form) form {
	result := f
	r.eachSymbol(f, func(v *variable) {
		if value, replaced := r.values[v]; replaced {
			result = r.substitute(result, v, value)
		}
	})
	return result
}

func (r *renaming) forms(all []form) []form {
	all = slices.Clone(all)
	for i, f := range all {
		all[i] = r.form(f)
	}
	return all
}

// copy also decides the choices whose tests have become constants.
func (r *renaming) copy(list body) (copies body) {
	for _, x := range list {
		y := *x
		y.result, y.args = r.variable(x.result), slices.Clone(x.args)
		for i, arg := range x.args {
			y.args[i] = r.variable(arg)
		}
		y.form, y.subscripts, y.tests = r.form(x.form), r.forms(x.subscripts), r.forms(x.tests)
		y.body, y.otherwise = r.copy(x.body), r.copy(x.otherwise)
		if x.kind == choose && len(x.args) == 0 {
			copies = append(copies, decided(&y)...)
		} else {
			copies = append(copies, &y)
		}
	}
	r.steps += len(list)
	return copies
}

// decided returns a choice by tests, or the arm that it is sure to take.
func decided(x *node) body {
	x.tests = slices.DeleteFunc(slices.Clone(x.tests), func(test form) bool { return test.IsConst() && test.Const >= 0 })
	switch {
	case len(x.tests) == 0:
		return x.body
	case slices.ContainsFunc(x.tests, form.IsConst):
		return x.otherwise
	}
	return body{x}
}

// privateTo lists the variables that some statements assign, and that are not among those seen outside.
func privateTo(list body, outside variables) []*variable {
	assigned, _ := assignedIn(list...)
	return slices.DeleteFunc(assigned, outside.has)
}

func copyOf(result, value *variable, pos ir.Pos) *node {
	return &node{kind: assign, pos: pos, result: result, args: []*variable{value}}
}

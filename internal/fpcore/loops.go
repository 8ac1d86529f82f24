package fpcore

import (
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// loop translates while, for, and their forms with a star, which update one variable after the other.
func (t *translator[V]) loop(f *form) value[V] {
	t.check(f, t.format, true)
	t.arity(f, 3)
	isSequential, isCounted := strings.HasSuffix(f.head(), "*"), strings.HasPrefix(f.head(), "for")
	var indices []*form
	var limits []V
	if isCounted {
		indices = t.bindings(f.items[1], 2)
		for _, index := range indices {
			limits = append(limits, t.typed(index.items[1], realKind)[0])
		}
	}
	variables := t.declare(f.items[2], 3, isSequential)
	defer t.unbind(variables)
	update := func() { t.update(variables, isSequential) }
	if isCounted {
		t.count(indices, limits, variables, update)
	} else {
		t.iterate(variables, func() V { return t.typed(f.items[1], truthKind)[0] }, update)
	}
	return t.expression(f.items[3])
}

// current returns the innermost binding of a loop's variable.
func (t *translator[V]) current(variable *form) *value[V] {
	bound := t.scope[variable.items[0].text]
	return &bound[len(bound)-1]
}

func (t *translator[V]) update(variables []*form, isSequential bool) {
	updated := make([][]V, len(variables))
	for i, variable := range variables {
		if updated[i] = t.typed(variable.items[2], t.current(variable).kind); isSequential {
			t.current(variable).parts = updated[i]
		}
	}
	for i, variable := range variables {
		t.current(variable).parts = updated[i]
	}
}

// iterate runs a body that changes the variables' bindings, while a test holds.
func (t *translator[V]) iterate(variables []*form, test func() V, body func()) {
	save := func() (state []V) {
		for _, variable := range variables {
			state = append(state, t.current(variable).parts...)
		}
		return state
	}
	load := func(state []V) {
		for _, variable := range variables {
			v := t.current(variable)
			v.parts, state = state[:len(v.parts)], state[len(v.parts):]
		}
	}
	load(t.backend.repeat(save(), func(state []V) V {
		load(state)
		return test()
	}, func(state []V) []V {
		load(state)
		body()
		return save()
	}))
}

// count runs a body for each value of the indices, the last of which changes fastest.
func (t *translator[V]) count(indices []*form, limits []V, variables []*form, body func()) {
	if len(indices) == 0 {
		body()
		return
	}
	index := indices[0]
	t.bind(index.items[0], scalar(realKind, t.integer(0)))
	defer t.unbind(indices[:1])
	t.iterate(append([]*form{index}, variables...), func() V {
		return t.apply(expr.Less, t.current(index).parts[0], limits[0])
	}, func() {
		t.count(indices[1:], limits[1:], variables, body)
		// Binary32 could not count past 2^24.
		t.current(index).parts = []V{t.backend.apply(expr.Add, expr.Binary64, t.current(index).parts[0], t.integer(1))}
	})
}

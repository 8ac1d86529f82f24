package flow

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis/dataflow"
)

// knowledge is what is known of a variable. Above varying, it indexes the constants that have been met.
type knowledge int32

const (
	unassigned knowledge = iota
	varying
)

// environment holds the knowledge of every variable. Environments share their
// pages, which never change, since most blocks touch few of a function's variables.
type environment []*page

type page [pageSize]knowledge

const pageSize = 64

func (e environment) get(variable int) knowledge { return e[variable/pageSize][variable%pageSize] }

func (e environment) set(variable int, k knowledge) {
	if e.get(variable) != k {
		changed := *e[variable/pageSize]
		changed[variable%pageSize] = k
		e[variable/pageSize] = &changed
	}
}

func (e environment) meet(other environment) environment {
	result := slices.Clone(e)
	for i, theirs := range other {
		if *e[i] == *theirs {
			continue
		}
		met := *e[i]
		for j, k := range theirs {
			if met[j] == unassigned {
				met[j] = k
			} else if k != unassigned && k != met[j] {
				met[j] = varying
			}
		}
		result[i] = &met
	}
	return result
}

func (e environment) equal(other environment) bool {
	return slices.EqualFunc(e, other, func(a, b *page) bool { return a == b || *a == *b })
}

// propagator is Kildall's constant propagation: it follows both arms of every branch.
type propagator struct {
	*Result
	constants   []constant
	knowledgeOf map[constant]knowledge
	factOf      map[[2]int]int
}

func solveConstants(r *Result) {
	p := &propagator{r, []constant{nil, nil}, map[constant]knowledge{nil: varying}, map[[2]int]int{}}
	empty := environment(slices.Repeat([]*page{{}}, (len(r.Function.Variables)+pageSize-1)/pageSize))
	atEntry := slices.Clone(empty)
	for _, param := range r.Function.Params {
		atEntry.set(param, varying)
	}
	solve(r, lattice[environment]{
		Problem: dataflow.Problem[environment]{Boundary: atEntry, Initial: empty, Meet: environment.meet, Equal: environment.equal, Edge: p.assignPhis},
		apply:   p.apply,
		clone:   slices.Clone[environment],
		list:    p.list,
	})
}

func (p *propagator) know(value constant) knowledge {
	k, known := p.knowledgeOf[value]
	if !known {
		k = knowledge(len(p.constants))
		p.knowledgeOf[value], p.constants = k, append(p.constants, value)
	}
	return k
}

func (p *propagator) apply(in *Instr, e environment) {
	if in.dest != none && in.inputs == nil {
		e.set(in.dest, p.evaluate(in, e))
	}
}

func (p *propagator) evaluate(in *Instr, e environment) knowledge {
	if in.evaluate == nil || slices.ContainsFunc(in.uses, func(variable int) bool { return e.get(variable) == varying }) {
		return varying
	}
	values := make([]constant, len(in.uses))
	for i, variable := range in.uses {
		if values[i] = p.constants[e.get(variable)]; values[i] == nil {
			return unassigned
		}
	}
	return p.know(in.evaluate(values))
}

func (p *propagator) assignPhis(from, to int, before environment) environment {
	after := slices.Clone(before)
	p.Function.phisOn(from, to, func(phi *Instr, input phiInput) {
		switch {
		case input.variable != none:
			after.set(phi.dest, before.get(input.variable))
		case input.constant != nil || input.isOpaque:
			after.set(phi.dest, p.know(input.constant))
		default:
			after.set(phi.dest, unassigned)
		}
	})
	return after
}

func (p *propagator) list(e environment) (facts []int) {
	for variable, v := range p.Function.Variables {
		k := e.get(variable)
		// Only a trace shows what varies.
		if k == unassigned || v.IsHidden || k == varying && !p.options.Trace {
			continue
		}
		key := [2]int{variable, int(k)}
		if _, known := p.factOf[key]; !known {
			value := "?"
			if k != varying {
				value = p.constants[k].String()
			}
			p.factOf[key] = len(p.Facts)
			p.Facts = append(p.Facts, Fact{v.Text + " = " + value, v.Name, value, k == varying})
		}
		facts = append(facts, p.factOf[key])
	}
	return facts
}

package flow

import (
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis/dataflow"
)

func solveLiveness(r *Result) {
	f := r.Function
	for _, v := range f.Variables {
		r.Facts = append(r.Facts, Fact{Text: v.Text, Name: v.Name})
	}
	read := func(variable int, live dataflow.Set) {
		if variable != none && !f.Variables[variable].IsHidden {
			live.Add(variable)
		}
	}
	l := setLattice(dataflow.SomePath(len(r.Facts)), func(in *Instr, live dataflow.Set) {
		if in.dest != none {
			live.Remove(in.dest)
		}
		for _, variable := range in.uses {
			read(variable, live)
		}
	})
	l.Edge = func(from, to int, live dataflow.Set) dataflow.Set {
		live = slices.Clone(live)
		f.phisOn(from, to, func(_ *Instr, input phiInput) { read(input.variable, live) })
		return live
	}
	solve(r, l)
}

// solveReaching calls a definition x@B, or x@B#2 if it is the second of several of x in block B.
func solveReaching(r *Result) {
	f := r.Function
	definitionsOf, madeBy := make([][]int, len(f.Variables)), map[*Instr]int{}
	define := func(variable int, place string) {
		definitionsOf[variable] = append(definitionsOf[variable], len(r.Facts))
		v := f.Variables[variable]
		r.Facts = append(r.Facts, Fact{Text: v.Text + "@" + place, Name: v.Name + "@" + place})
	}
	for _, param := range f.Params {
		if !f.Variables[param].IsHidden {
			define(param, "(parameter)")
		}
	}
	parameters := len(r.Facts)
	for _, block := range f.Blocks {
		total, seen := map[int]int{}, map[int]int{}
		for _, in := range block.Instrs {
			total[in.dest]++
		}
		for i, in := range block.Instrs {
			if in.dest == none || f.Variables[in.dest].IsHidden {
				continue
			}
			place := block.Name
			if seen[in.dest]++; total[in.dest] > 1 {
				place += "#" + strconv.Itoa(seen[in.dest])
			}
			madeBy[&block.Instrs[i]] = len(r.Facts)
			define(in.dest, place)
		}
	}
	problem := dataflow.SomePath(len(r.Facts))
	for definition := range parameters {
		problem.Boundary.Add(definition)
	}
	overwritten := newMasks(definitionsOf, len(r.Facts))
	solve(r, setLattice(problem, func(in *Instr, reaching dataflow.Set) {
		if definition, defines := madeBy[in]; defines {
			overwritten.remove(in.dest, reaching)
			reaching.Add(definition)
		}
	}))
}

// solveExpressions finds available expressions forward, and very busy ones backward.
func solveExpressions(r *Result) {
	f := r.Function
	factOf, readersOf := map[string]int{}, make([][]int, len(f.Variables))
	for _, block := range f.Blocks {
		for _, in := range block.Instrs {
			e := in.expression
			if e == nil {
				continue
			}
			if _, known := factOf[e.text]; !known {
				factOf[e.text] = len(r.Facts)
				r.Facts = append(r.Facts, Fact{Text: e.text, Name: e.text})
				for _, variable := range e.variables {
					readersOf[variable] = append(readersOf[variable], factOf[e.text])
				}
			}
		}
	}
	killed := newMasks(readersOf, len(r.Facts))
	solve(r, setLattice(dataflow.EveryPath(len(r.Facts)), func(in *Instr, facts dataflow.Set) {
		// An instruction computes and then assigns, so backward the assignment comes first.
		if in.dest != none && r.Analysis.Backward {
			killed.remove(in.dest, facts)
		}
		if in.expression != nil {
			facts.Add(factOf[in.expression.text])
		}
		if in.dest != none && !r.Analysis.Backward {
			killed.remove(in.dest, facts)
		}
	}))
}

// masks are the facts that an assignment to each variable ends. A long list
// is kept as a set too, so that removing it costs no more than a set's size.
type masks struct {
	lists [][]int
	sets  []dataflow.Set
}

func newMasks(lists [][]int, size int) masks {
	m := masks{lists, make([]dataflow.Set, len(lists))}
	for variable, list := range lists {
		if len(list) > size/64 {
			m.sets[variable] = dataflow.NewSet(size)
			for _, fact := range list {
				m.sets[variable].Add(fact)
			}
		}
	}
	return m
}

func (m masks) remove(variable int, from dataflow.Set) {
	if set := m.sets[variable]; set != nil {
		from.RemoveAll(set)
		return
	}
	for _, fact := range m.lists[variable] {
		from.Remove(fact)
	}
}

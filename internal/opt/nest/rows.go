package nest

// A matrix may be a table of pointers to rows, as double** and a vector of
// vectors are. Rows that the nest only reads are compared one by one with what
// it writes, which takes a small part of the time that it spends on them.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// rowTable is where the bases of an array come from.
type rowTable struct {
	// fetch loads a base, in each iteration of loop if that is not nil.
	fetch, loop *node
}

// findRowTable returns how the nest loads an array's base, if a loop before the nest can do just the same.
func (n *nest) findRowTable(tree body, a *array) *rowTable {
	all := referencesIn(tree, nil)
	i := slices.IndexFunc(all, func(r reference) bool { return r.result == a.base })
	if i < 0 || a.written || all[i].array.base.outside == nil || !n.isLinear(all[i].form) {
		return nil
	}
	table := &rowTable{fetch: all[i].node}
	place := analysis.LocationOf(table.fetch.source)
	if slices.ContainsFunc(all, func(r reference) bool {
		return r.kind == store && !n.Aliases.NeverOverlap(analysis.LocationOf(r.source), place)
	}) {
		return nil
	}
	list := tree
	for _, x := range all[i].within {
		if x.kind == choose || !slices.Contains(list, x) {
			return nil
		}
		if table.fetch.form.Mentions(x.result.symbol) {
			if table.loop != nil || !n.ofParameters(n.factor(x.tests[0], x.result).Start) {
				return nil
			}
			table.loop = x
		}
		list = x.body
	}
	if !slices.Contains(list, table.fetch) {
		return nil
	}
	return table
}

// requireRowsApart goes on only if no row of one array overlaps another array.
func (e *emitter) requireRowsApart(rows, other *extent, require func(*ir.Value)) {
	table := rows.table
	check := func() {
		e.values[rows.base] = e.access(table.fetch)
		require(e.areApart(rows, other))
	}
	if table.loop == nil {
		check()
	} else {
		e.repeat(table.loop, nil, check)
	}
}

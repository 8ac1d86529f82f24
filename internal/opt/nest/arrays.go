package nest

// The IR has only addresses. Rows are recovered from the steps that they take,
// after Grosser et al., "Optimistic Delinearization of Parametrically Sized
// Arrays" (2015). The split is a guess, which is right whenever all that lies
// below a stride spans no more than that stride; the nest assumes so.

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/analysis/polyhedron"
)

// array is the accesses from one base pointer.
type array struct {
	base *variable
	// bytes is the size of an array that a transformation made, and otherwise 0.
	bytes    int64
	accesses []boundedAccess
	written  bool
	// unbounded says that some access depends on data.
	unbounded bool
	// table is set if its base is not a parameter, but can be known before the nest.
	table *rowTable
	// entangled holds the arrays that may overlap it, and cannot be checked.
	entangled []*array
}

// staysPut reports whether an array has the same base throughout the nest.
func (a *array) staysPut() bool { return a.base.outside != nil || a.bytes > 0 }

// isObscure reports whether the dependence test can say nothing of some of an array's accesses.
func (a *array) isObscure() bool {
	return len(a.entangled) > 0 || a.written && a.accesses[0].subscripts == nil
}

type boundedAccess struct {
	*node
	loops body
}

func (n *nest) addAccess(x *node, loops body) {
	i := slices.IndexFunc(n.arrays, func(a *array) bool { return a.base == x.args[0] })
	if i < 0 {
		i, n.arrays = len(n.arrays), append(n.arrays, &array{base: x.args[0]})
	}
	x.array = n.arrays[i]
	x.array.accesses = append(x.array.accesses, boundedAccess{x, loops})
	x.array.written = x.array.written || x.kind == store
}

// extent is the bytes that an array's accesses reach: from its base plus the
// least of lows, up to its base less the least of negatedEnds.
type extent struct {
	*array
	lows, negatedEnds []form
}

// extentOf bounds a part of each access's offset.
func (n *nest) extentOf(a *array, part func(i int) form) (extent, bool) {
	e := extent{array: a}
	for i, access := range a.accesses {
		s, known := n.spanOf(part(i), access.loops)
		if !known {
			return e, false
		}
		e.lows = keepLeast(e.lows, s.low)
		e.negatedEnds = keepLeast(e.negatedEnds, n.Inductions.Scale(s.high.Plus(access.accessType().Size()), -1))
	}
	return e, a.base.outside != nil || a.table != nil
}

// separateArrays decides for each pair of arrays whether they are apart, can be checked to be, or neither.
func (n *nest) separateArrays(tree body) {
	extents := make([]*extent, len(n.arrays))
	bound := func(i int) bool {
		if a := n.arrays[i]; extents[i] == nil {
			if a.base.outside == nil {
				a.table = n.findRowTable(tree, a)
			}
			e, known := n.extentOf(a, func(i int) form { return a.accesses[i].form })
			extents[i], a.unbounded = &e, !known
		}
		return !n.arrays[i].unbounded
	}
	check := func(i, j int) bool {
		possible := len(n.disjoint) < maxOverlapChecks && bound(i) && bound(j)
		if possible {
			n.disjoint = append(n.disjoint, [2]*extent{extents[i], extents[j]})
		}
		return possible
	}
	var apartByType [][2]int
	for j, b := range n.arrays {
		if b.written && bound(j) {
			n.findSubscripts(b)
		}
		for i, a := range n.arrays[:j] {
			switch {
			case n.neverOverlap(a, b, false):
			case n.neverOverlap(a, b, true):
				apartByType = append(apartByType, [2]int{i, j})
			case !check(i, j):
				a.entangled, b.entangled = append(a.entangled, b), append(b.entangled, a)
			}
		}
	}
	// A nest may reuse memory for another type, so types are trusted only where there can be no check.
	for _, pair := range apartByType {
		check(pair[0], pair[1])
	}
}

func (n *nest) neverOverlap(a, b *array, byType bool) bool {
	place := func(x boundedAccess) analysis.Location {
		if byType {
			return analysis.LocationOf(x.source)
		}
		return analysis.LocationOf(x.source).Untyped()
	}
	for _, x := range a.accesses {
		for _, y := range b.accesses {
			if (x.kind == store || y.kind == store) && !n.Aliases.NeverOverlap(place(x), place(y)) {
				return false
			}
		}
	}
	return true
}

// findSubscripts splits the accesses of a bounded array by its strides, unless they plainly do not keep to them.
func (n *nest) findSubscripts(a *array) {
	strides := n.stridesOf(a)
	subscripts := make([][]form, len(a.accesses))
	for i, access := range a.accesses {
		subscripts[i] = make([]form, len(strides)+1)
		subscripts[i][0] = access.form
	}
	for d, stride := range slices.Backward(strides) {
		for i, access := range a.accesses {
			subscripts[i][d+1], subscripts[i][0] = n.splitRow(subscripts[i][0], stride, access.loops)
		}
		row, known := n.extentOf(a, func(i int) form { return subscripts[i][0] })
		if !known || !n.fitsIn(row, stride) {
			return
		}
	}
	for i, access := range a.accesses {
		access.subscripts = subscripts[i]
	}
}

func (n *nest) fitsIn(row extent, stride form) bool {
	for _, low := range row.lows {
		for _, negatedEnd := range row.negatedEnds {
			if !n.assume(n.add(stride, n.add(low, negatedEnd))) {
				return false
			}
		}
	}
	return true
}

// stridesOf guesses the sizes of an array's rows, planes and so on, least first.
func (n *nest) stridesOf(a *array) (strides []form) {
	// Shorter steps are those of structs, or of every few elements.
	const leastRow, leastRatio = 64, 4
	var steps []form
	for _, access := range a.accesses {
		for _, x := range access.loops {
			step := n.factor(access.form, x.result).Step
			if step = n.Inductions.Scale(step, likelySign(step)); !step.IsConst() || step.Const >= leastRow {
				steps = append(steps, step)
			}
		}
	}
	slices.SortStableFunc(steps, func(x, y form) int {
		return cmp.Or(cmp.Compare(degree(x), degree(y)), cmp.Compare(x.Const, y.Const))
	})
	for len(steps) > 0 {
		// A diagonal's step is near a row's, but less common.
		first := steps[0]
		near := slices.IndexFunc(steps, func(s form) bool {
			return degree(s) > degree(first) || s.IsConst() && s.Const >= leastRatio*first.Const
		})
		if near < 0 {
			near = len(steps)
		}
		strides, steps = append(strides, commonest(steps[:near])), steps[near:]
	}
	return strides
}

func degree(f form) int {
	if f.IsConst() {
		return 0
	}
	return len(f.Terms[leadingTerm(f)].Unknowns())
}

func commonest(forms []form) form {
	count := func(f form) (count int) {
		for _, other := range forms {
			if other.Equal(f) {
				count++
			}
		}
		return count
	}
	return slices.MaxFunc(forms, func(x, y form) int { return cmp.Compare(count(x), count(y)) })
}

// splitRow writes an offset as row*stride + column, with the column about from 0 up to the stride.
func (n *nest) splitRow(offset, stride form, loops body) (row, column form) {
	for _, x := range loops {
		row = n.add(row, n.mul(n.quotient(n.factor(offset, x.result).Step, stride, 2), n.times(1, x.result)))
	}
	column = n.sub(offset, n.mul(row, stride))
	if s, known := n.spanOf(column, loops); known {
		// Stencils reach a little before a row, under a guard.
		const reachBefore = 16
		rows := n.quotient(s.low, stride, reachBefore)
		if end := n.sub(s.high, n.mul(rows, stride)); end.IsConst() && end.Const < 0 {
			rows = rows.Plus(-1)
		}
		row, column = n.add(row, rows), n.sub(column, n.mul(rows, stride))
	}
	return row, column
}

// quotient divides a form of parameters by a stride, as far as their leading terms go.
// What is left may fall below 0 by the stride over the given number.
func (n *nest) quotient(f, stride form, slack int64) (quotient form) {
	if stride.IsConst() {
		quotient.Const = polyhedron.FloorDivide(f.Const+stride.Const/slack, stride.Const)
		for _, t := range f.Terms {
			quotient = n.add(quotient, n.Inductions.Term(t.Coefficient/stride.Const, t.Factors[:]...))
		}
		return quotient
	}
	leading := stride.Terms[leadingTerm(stride)]
	for _, t := range f.Terms {
		rest := slices.Clone(t.Unknowns())
		for _, u := range leading.Unknowns() {
			if i := slices.Index(rest, u); i >= 0 {
				rest = slices.Delete(rest, i, i+1)
			}
		}
		if len(rest) == len(t.Unknowns())-len(leading.Unknowns()) {
			quotient = n.add(quotient, n.Inductions.Term(t.Coefficient/leading.Coefficient, rest...))
		}
	}
	return quotient
}

package nest

// Fusion lets a loop use what its neighbour has just brought into the cache or
// a register. The second may lag a few iterations behind the first, as the
// sweeps of a stencil must (Manjikian and Abdelrahman, "Fusion of Loops for
// Parallelism and Locality", 1997).

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

const maxLag = 3

// fuseWithin returns the statement at a site with those of its loops fused that gain by it, outer ones first.
func (n *nest) fuseWithin(s *site, decisions *[]decision) *node {
	x := s.node()
	fuseAll := func(list body, isOtherwise bool) body {
		for i := 0; i < len(list) && !n.isSpent(); i++ {
			if fused, d := n.bestFusion(&site{s, list, i, isOtherwise}); fused != nil {
				list, *decisions, i = fused, append(*decisions, d), -1
			}
		}
		return list
	}
	fused := s.holding(x.with(fuseAll(x.body, false), fuseAll(x.otherwise, true)))
	return fused.rewrite(func(inner *site) body {
		if !inner.node().hasInnerLoop() {
			return body{inner.node()}
		}
		return body{n.fuseWithin(inner, decisions)}
	})
}

// bestFusion returns the list of a site with its loop and the next as one, or nil if that does not pay.
func (n *nest) bestFusion(s *site) (body, decision) {
	a, rest := s.node(), s.list[s.index+1:]
	next := slices.IndexFunc(rest, func(x *node) bool { return holdsLoop(x) })
	if a.kind != repeat || next < 0 || rest[next].kind != repeat {
		return nil, decision{}
	}
	between, b := rest[:next], rest[next]
	if !n.mayFuse(a, between, b) {
		return nil, decision{}
	}
	lag := n.lagFor(s, a, b)
	if lag < 0 || a.isInnermost() && (lag > 0 || n.extraTrips(a, b) != 0) {
		return nil, decision{}
	}
	apart, together := s.list[s.index:s.index+next+2], append(slices.Clone(between), n.fuse(a, b, lag))
	before, after := n.cycles(s, apart), n.cycles(s, together)
	if before < leastCycles || after >= worthwhile*before {
		return nil, decision{}
	}
	iterations := n.iterations(apart)
	d := decision{loop: b, what: "fused with the one before", before: before / iterations, after: after / iterations}
	return slices.Concat(s.list[:s.index], together, rest[next+1:]), d
}

// extraTrips returns how many more iterations b has than a, given that this is a constant.
func (n *nest) extraTrips(a, b *node) int64 { return b.tests[0].Const - a.tests[0].Const }

// mayFuse reports whether two loops are about as long as each other, have an array but no
// variable in common, and have only such statements between them as could come before both.
func (n *nest) mayFuse(a *node, between body, b *node) bool {
	if a.allowed == 0 || b.allowed == 0 || n.stepOf(a) != 1 || n.stepOf(b) != 1 || heightOf(a.body) != heightOf(b.body) ||
		!n.factor(a.tests[0], a.result).Start.SameTerms(n.factor(b.tests[0], b.result).Start) ||
		max(n.extraTrips(a, b), -n.extraTrips(a, b)) > maxLag {
		return false
	}
	later := append(slices.Clone(between), b)
	if n.seesAssignments(later, body{a}) || n.seesAssignments(body{a}, later) {
		return false
	}
	inFirst := referencesIn(a.body, nil)
	meets := func(list body, test func(a, b *node) bool) bool {
		return slices.ContainsFunc(referencesIn(list, nil), func(r reference) bool {
			return slices.ContainsFunc(inFirst, func(q reference) bool { return test(q.node, r.node) })
		})
	}
	return !meets(between, mayConflict) && meets(b.body, func(x, y *node) bool { return x.array == y.array })
}

// seesAssignments reports whether some statements mention a variable that others assign.
func (n *nest) seesAssignments(list, others body) (sees bool) {
	_, assigned := assignedIn(others...)
	for x := range walk(list...) {
		n.eachMention(x, func(v *variable) { sees = sees || assigned[v] > 0 })
	}
	return sees
}

// lagFor returns by how many iterations b must stay behind a, or -1 if that is too many.
func (n *nest) lagFor(s *site, a, b *node) (lag int64) {
	for _, x := range referencesIn(body{a}, nil) {
		for _, y := range referencesIn(body{b}, nil) {
			for lag <= maxLag {
				m := n.meet(s, x, y)
				if m != nil {
					m.atMost(second, n.times(1, b.result).Plus(lag+1), first, n.times(1, a.result))
				}
				if !m.isPossible() {
					break
				}
				lag++
			}
		}
	}
	if lag > maxLag {
		return -1
	}
	return lag
}

// fuse returns one loop that does a's iterations and, after a lag, b's.
func (n *nest) fuse(a, b *node, lag int64) *node {
	fused := *a
	fused.result, fused.hints = n.newSymbol(true), a.hints&b.hints&ir.HintVectorize
	counter := n.times(1, fused.result)
	inFirst := n.substitute(a.tests[0], a.result, counter)
	overrun := n.extraTrips(a, b) + lag
	fused.tests = []form{inFirst.Plus(max(0, overrun))}
	var firstTests, secondTests []form
	if overrun > 0 {
		firstTests = append(firstTests, inFirst)
	} else if overrun < 0 {
		secondTests = append(secondTests, inFirst.Plus(overrun))
	}
	if lag > 0 {
		secondTests = append(secondTests, counter.Plus(-lag))
	}
	part := func(x *node, iteration form, tests []form) body {
		return decided(&node{kind: choose, pos: x.pos, tests: tests, body: n.rename(nil).putting(x.result, iteration).copy(x.body)})
	}
	fused.body = n.forwarded(slices.Concat(part(a, counter, firstTests), part(b, counter.Plus(-lag), secondTests)))
	return &fused
}

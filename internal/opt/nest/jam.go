package nest

import "slices"

// jam unrolls the loop at a site and merges the copies of its inner loops. The
// copies share the loads that they have in common, and overlap their
// recurrences. With a skew, they do so although each needs results of the one
// before (Lamport, "The Parallel Execution of DO Loops", 1974).
func (n *nest) jam(s *site, copies, skew int64) body {
	p := n.newStrip(s, copies, skew)
	for _, test := range p.lanes.tests[1:] {
		if !p.guard(test) {
			return nil
		}
	}
	l := p.inLockStep(func(*node) bool { return true })
	if l == nil {
		return nil
	}
	own := l.laneVariables(p.aligned)
	lanes := make([]*renaming, copies)
	for i := range lanes {
		lanes[i] = n.rename(own).putting(p.lanes.result, form{Const: int64(i)})
	}
	jammed := build(l.phases, allMoves, func(turn *phase) (list body) {
		for _, r := range lanes {
			list = append(list, r.copy(turn.varying)...)
		}
		return n.forwarded(list)
	})
	return p.finish(jammed, 0)
}

// hasWorkToShare reports whether the iterations of a loop load or store the same lines in some inner loop.
func (n *nest) hasWorkToShare(x *node) bool {
	return slices.ContainsFunc(innerReferences(x), func(r reference) bool {
		step, inner := n.factor(r.form, x.result).Step, n.factor(r.form, innermostLoop(r.within).result).Step
		return step.IsZero() && !inner.IsZero() || n.staysInLine(step) && !n.staysInLine(inner)
	})
}

// innerReferences lists the accesses in the loops within a loop.
func innerReferences(x *node) []reference {
	return slices.DeleteFunc(referencesIn(x.body, nil), func(r reference) bool { return innermostLoop(r.within) == nil })
}

func innermostLoop(within body) *node {
	for _, x := range slices.Backward(within) {
		if x.kind == repeat {
			return x
		}
	}
	return nil
}

func (n *nest) staysInLine(step form) bool {
	return step.IsConst() && max(step.Const, -step.Const) < int64(n.core.LineBytes)
}

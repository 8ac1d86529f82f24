package nest

import "slices"

// tile runs a block of the iterations of the loop at a site for each block of
// those of the loops just within it, so that what they reuse stays in the cache
// (Wolf and Lam, "A Data Locality Optimizing Algorithm", 1991).
func (n *nest) tile(s *site, width int64) body {
	anyCut := false
	var cutInner func(*site) body
	cutInner = func(inner *site) body {
		x := inner.node()
		if x.kind == choose {
			return body{inner.rewrite(cutInner)}
		}
		if x.kind != repeat || x.allowed == 0 || x.tests[0].Mentions(s.node().result.symbol) || !n.reusesAcross(x, s.node()) {
			return body{x}
		}
		strips, lanes := n.cut(x, width)
		iteration := n.add(n.times(width, strips.result), n.times(1, lanes.result))
		lanes.body, lanes.allowed = n.rename(nil).putting(x.result, iteration).copy(x.body), x.allowed&^canTile
		strips.isTile, anyCut = true, true
		return body{strips.with(body{lanes}, nil)}
	}
	cut := s.holding(s.rewrite(cutInner))
	if !anyCut {
		return nil
	}
	enters := func(x *node) bool { return x.kind == choose || x.isTile }
	return n.newStrip(cut, width, 0).distribute(enters, s.node().allowed&canJam)
}

// reusesAcross reports whether an inner loop passes over lines that the next iteration of an outer one needs again.
func (n *nest) reusesAcross(inner, outer *node) bool {
	return slices.ContainsFunc(referencesIn(inner.body, nil), func(r reference) bool {
		return n.staysInLine(n.factor(r.form, outer.result).Step) && r.form.Mentions(inner.result.symbol)
	})
}

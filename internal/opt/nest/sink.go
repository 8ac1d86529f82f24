package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// sink makes the loop at a site innermost, a strip at a time, and distributes
// it over the code between the other loops. That is interchange, for nests that
// need not be perfect. A variable that outlives one of the new loops becomes an
// array, so each lane keeps its own sum and adds to it in the original order;
// the vectorizer then has the outer loop to work on.
func (n *nest) sink(s *site) body {
	const longStrip, shortStrip = 256, 32
	p := n.newStrip(s, longStrip, 0)
	// Lanes of a triangle run half a strip's iterations alone.
	if sizeOf(p.aligned...) > sizeOf(s.node().body...) {
		p = n.newStrip(s, shortStrip, 0)
	}
	return p.distribute(func(*node) bool { return true }, 0)
}

// distribute gives each turn a loop over the lanes, on which some moves are allowed.
func (p *strip) distribute(enters func(*node) bool, allowed moves) body {
	l := p.inLockStep(enters)
	if l == nil {
		return nil
	}
	expanded, bytes := l.expand()
	if bytes > p.stack.limit {
		return nil
	}
	return p.finish(build(l.phases, canJam|canTile, func(turn *phase) body {
		contents := l.withExpanded(turn.varying, expanded)
		lanes := p.overLanes(contents, p.rename(l.laneVariables(contents)))
		lanes.allowed = allowed
		return body{lanes}
	}), 0)
}

// expand gives an array to each lane variable that several turns mention.
func (l *lockstep) expand() (expanded map[*variable]*array, bytes int64) {
	expanded = map[*variable]*array{}
	turnOf := map[*variable]*phase{}
	for _, turn := range l.turns {
		for x := range walk(turn.varying...) {
			l.eachMention(x, func(v *variable) {
				if turnOf[v] != nil && turnOf[v] != turn && expanded[v] == nil && v != l.lanes.result && l.varies(v) {
					a := &array{base: &variable{typ: ir.Ptr}, bytes: l.width * elementSize(v.typ)}
					expanded[v], bytes = a, bytes+a.bytes
				}
				turnOf[v] = turn
			})
		}
	}
	return expanded, bytes
}

func elementSize(t ir.Type) int64 {
	size := int64(1)
	for size < t.Size() {
		size *= 2
	}
	return size
}

// withExpanded surrounds a turn with the loads and stores of the expanded variables that it mentions.
func (l *lockstep) withExpanded(turn body, expanded map[*variable]*array) body {
	element := func(kind kind, v *variable) *node {
		a, size := expanded[v], elementSize(v.typ)
		offset := l.times(size, l.lanes.result)
		return &node{kind: kind, pos: l.lanes.pos, args: []*variable{a.base}, form: offset, array: a, align: size, subscripts: []form{offset}}
	}
	var before, after body
	held := variables{}
	fetch := func(v *variable) {
		if expanded[v] != nil && !held[v] {
			x := element(load, v)
			x.result, held[v], before = v, true, append(before, x)
		}
	}
	for _, top := range turn {
		for x := range walk(top) {
			l.eachRead(x, fetch)
			if x == top {
				held[x.result] = true
			} else {
				fetch(x.result)
			}
		}
	}
	assigned, _ := assignedIn(turn...)
	for _, v := range assigned {
		if expanded[v] != nil {
			x := element(store, v)
			x.args, after = append(x.args, v), append(after, x)
		}
	}
	return slices.Concat(before, turn, after)
}

// hasLanesToFill reports whether a loop walks along memory in some inner loop.
func (n *nest) hasLanesToFill(x *node) bool {
	return slices.ContainsFunc(innerReferences(x), func(r reference) bool { return n.staysInLine(n.factor(r.form, x.result).Step) })
}

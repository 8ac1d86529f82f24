package nest

// Scalar replacement (Callahan, Carr and Kennedy, "Improving Register Allocation
// for Subscripted Variables", 1990). Later passes could not do it, as they do not
// know what the checks before the nest have shown.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
)

func sameCell(a, b *node) bool {
	return a.array == b.array && a.form.Equal(b.form) && a.accessType() == b.accessType() && a.array.staysPut()
}

// forwarded returns statements without the loads of known values, and the stores that are overwritten unread.
func (n *nest) forwarded(list body) (kept body) {
	// known holds accesses whose variable still has the value in memory, and unread the places of stores in kept.
	var known body
	var unread []int
	for _, x := range list {
		if x.kind == load {
			if i := slices.IndexFunc(known, func(k *node) bool { return sameCell(k, x) }); i >= 0 {
				x = copyOf(x.result, known[i].value(), x.pos)
			}
		}
		switch x.kind {
		case repeat, choose:
			known, unread = nil, nil
		case load:
			unread = slices.DeleteFunc(unread, func(i int) bool { return !n.areApart(kept[i], x) })
		case store:
			if i := slices.IndexFunc(unread, func(i int) bool { return sameCell(kept[i], x) }); i >= 0 {
				kept[unread[i]] = nil
				unread = slices.Delete(unread, i, i+1)
			}
			known = slices.DeleteFunc(known, func(k *node) bool { return !n.areApart(k, x) })
			unread = append(unread, len(kept))
		}
		known = slices.DeleteFunc(known, func(k *node) bool { return k.value() == x.result })
		if kept = append(kept, x); x.isAccess() {
			known = append(known, x)
		}
	}
	n.steps += len(list)
	return slices.DeleteFunc(kept, func(x *node) bool { return x == nil })
}

// promoted returns the statement at a site with the accesses that its loops do not move taken out of them.
func (n *nest) promoted(s *site) body {
	if !holdsLoop(s.node()) {
		return body{s.node()}
	}
	x := s.rewrite(n.promoted)
	if x.kind != repeat {
		return body{x}
	}
	var before, after body
	_, assigned := assignedIn(x)
	for i := 0; i < len(x.body) && !n.isSpent(); i++ {
		access := x.body[i]
		if !access.isAccess() || access.array.base.outside == nil || n.mentionsAny(access.form, assigned) || !n.isAlone(s, x, access) {
			continue
		}
		var fetch, deposit body
		x, fetch, deposit = n.promote(x, access)
		before, after, i = append(before, fetch...), append(after, deposit...), -1
	}
	return slices.Concat(before, body{x}, after)
}

func (n *nest) mentionsAny(f form, assigned map[*variable]int) bool {
	return n.anySymbol(f, func(v *variable) bool { return assigned[v] > 0 })
}

// isAlone reports whether only accesses to the very same cell conflict with one in a loop, and
// whether every iteration stores to it if any does.
func (n *nest) isAlone(s *site, x, cell *node) bool {
	isStore := func(y *node) bool { return y.kind == store && sameCell(y, cell) }
	representative := cell
	if i := slices.IndexFunc(x.body, isStore); i >= 0 {
		representative = x.body[i]
	}
	for _, other := range referencesIn(body{x}, nil) {
		if isStore(other.node) && representative.kind != store ||
			!sameCell(other.node, cell) && n.meet(s, reference{node: representative}, other).isPossible() {
			return false
		}
	}
	return true
}

// promote turns a loop's accesses to a cell into copies, and returns it with the statements to go before and after it.
func (n *nest) promote(x, cell *node) (promoted *node, fetch, deposit body) {
	held := &variable{typ: cell.accessType()}
	var loads, stores body
	var replace func(*site) body
	replace = func(s *site) body {
		switch y := s.node(); {
		case y.kind == repeat || y.kind == choose:
			return body{s.rewrite(replace)}
		case y.kind == load && sameCell(y, cell):
			loads = append(loads, y)
			return body{copyOf(y.result, held, y.pos)}
		case y.kind == store && sameCell(y, cell):
			stores = append(stores, y)
			return body{copyOf(held, y.args[1], y.pos)}
		}
		return body{s.node()}
	}
	promoted = x.with(rewriteList(nil, x.body, false, replace), nil)
	if len(loads) > 0 {
		first := standingFor(loads[0], slices.Concat(loads, stores))
		first.result, fetch = held, body{first}
	}
	if len(stores) > 0 {
		last := standingFor(stores[len(stores)-1], slices.Concat(loads, stores))
		if carrier := carrierOf(x, last); len(loads) == 0 && len(stores) == 1 && carrier != nil {
			promoted.body = slices.DeleteFunc(promoted.body, func(y *node) bool { return y.result == held })
			held = carrier
		}
		last.args, deposit = []*variable{last.args[0], held}, body{last}
	}
	return promoted, fetch, deposit
}

// standingFor copies an access to a cell so that it claims no more than any of the others, since some may never run.
func standingFor(access *node, all body) *node {
	x := *access
	for _, y := range all {
		x.tag, x.align = analysis.CommonTag(x.tag, y.tag), min(x.align, y.align)
	}
	return &x
}

// carrierOf returns the variable that takes a stored value to a loop's next iteration, if there is one.
// A symbol will not do: lanes would share it, and equal forms would then mean different addresses.
func carrierOf(x, stored *node) *variable {
	_, times := assignedIn(x)
	for _, y := range x.body {
		if y.kind != assign || y.args[0] != stored.args[1] || y.result.symbol != 0 {
			continue
		}
		if times[y.result] == 1 && times[y.args[0]] == 1 && isDefinedBefore(x.body, y) {
			return y.result
		}
	}
	return nil
}

// isDefinedBefore reports whether a copy's source is the result of a computation earlier in its list.
func isDefinedBefore(list body, copied *node) bool {
	earlier := list[:slices.Index(list, copied)]
	return slices.ContainsFunc(earlier, func(y *node) bool { return y.kind == compute && y.result == copied.args[0] })
}

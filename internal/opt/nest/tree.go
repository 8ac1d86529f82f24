package nest

import (
	"iter"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// form is a polynomial in the symbols of variables.
type form = analysis.Affine

// variable holds a value. Unlike one of the IR it may be assigned in several
// places, so that a tree can be rearranged without a thought for phis.
type variable struct {
	typ ir.Type
	// outside is its value if that comes from before the nest, which makes it a parameter.
	outside *ir.Value
	// symbol is its name in forms, if it has one. It is then an i64.
	symbol    analysis.Unknown
	isCounter bool
	// usual is the value that predictions take a symbol to have.
	usual float64
}

func (v *variable) isData() bool { return v.outside == nil && !v.isCounter }

type kind uint8

const (
	compute  kind = iota // result = source's operation on args
	assign               // result = args[0]
	evaluate             // result = form, added to the pointer args[0] if there is one
	load                 // result = the memory at args[0] + form
	store                // the memory at args[0] + form = args[1]
	repeat               // body runs for result = 0, 1, ... while all tests hold, and at least once
	choose               // body runs if args[0] or else all tests hold, and if not, otherwise does
)

// node is a statement of a nest. It does not change once it is in a tree, so trees may share it.
type node struct {
	kind kind
	pos  ir.Pos
	// source is the instruction that it stands for, if any.
	source *ir.Value
	result *variable
	args   []*variable
	form   form

	array *array
	tag   *ir.AccessTag
	align int64
	// subscripts take an access's form apart, bytes first. They are nil if that cannot be done.
	subscripts []form

	// A test holds if it is not negative. Each of a loop's falls by a constant with its counter.
	tests           []form
	body, otherwise []*node
	// mostTrips is a loop's bound in terms of parameters, if that is not constant.
	mostTrips form
	hints     ir.LoopHints
	// allowed says which transformations may still be tried on a loop.
	allowed moves
	// isStrip marks the choice between a full strip and, otherwise, the iterations left over.
	isStrip bool
	// isTile marks a loop over the blocks of another.
	isTile bool
}

// body is statements in order.
type body = []*node

func (x *node) isAccess() bool { return x.kind == load || x.kind == store }

// value returns the variable that a statement assigns or stores.
func (x *node) value() *variable {
	if x.kind == store {
		return x.args[1]
	}
	return x.result
}

// accessType is that of the value that an access moves.
func (x *node) accessType() ir.Type { return x.value().typ }

// with returns a loop or a choice with other contents.
func (x *node) with(contents, otherwise body) *node {
	changed := *x
	changed.body, changed.otherwise = contents, otherwise
	return &changed
}

// walk yields some statements and all within them, in the order of the program.
func walk(list ...*node) iter.Seq[*node] {
	return func(yield func(*node) bool) { walkWhile(list, yield) }
}

func walkWhile(list body, yield func(*node) bool) bool {
	for _, x := range list {
		if !yield(x) || !walkWhile(x.body, yield) || !walkWhile(x.otherwise, yield) {
			return false
		}
	}
	return true
}

func holdsLoop(list ...*node) bool {
	return !walkWhile(list, func(x *node) bool { return x.kind != repeat })
}

func (x *node) hasInnerLoop() bool { return holdsLoop(x.body...) || holdsLoop(x.otherwise...) }

func (x *node) isInnermost() bool { return x.kind == repeat && !x.hasInnerLoop() }

func sizeOf(list ...*node) (size int) {
	for x := range walk(list...) {
		if x.kind != assign {
			size++
		}
	}
	return size
}

// eachSymbol visits the variables that a form mentions.
func (n *nest) eachSymbol(f form, visit func(*variable)) {
	for i := range f.Terms {
		for _, u := range f.Terms[i].Unknowns() {
			visit(n.symbols[u])
		}
	}
}

// anySymbol reports whether a form mentions a variable that passes a test.
func (n *nest) anySymbol(f form, test func(*variable) bool) (found bool) {
	n.eachSymbol(f, func(v *variable) { found = found || test(v) })
	return found
}

// eachRead visits the variables that a statement reads, but not those that its contents do.
func (n *nest) eachRead(x *node, visit func(*variable)) {
	for _, v := range x.args {
		visit(v)
	}
	n.eachSymbol(x.form, visit)
	for _, test := range x.tests {
		n.eachSymbol(test, visit)
	}
}

// eachMention is eachRead with the statement's result.
func (n *nest) eachMention(x *node, visit func(*variable)) {
	n.eachRead(x, visit)
	if x.result != nil {
		visit(x.result)
	}
}

// readsAny reports whether a statement reads a variable that passes a test.
func (n *nest) readsAny(x *node, test func(*variable) bool) (found bool) {
	n.eachRead(x, func(v *variable) { found = found || test(v) })
	return found
}

// variables is a set. Nothing iterates over one, so output does not depend on its order.
type variables map[*variable]bool

func (s variables) has(v *variable) bool { return s[v] }

// assignedIn lists the variables that some statements assign, and counts how often.
func assignedIn(list ...*node) (assigned []*variable, times map[*variable]int) {
	times = make(map[*variable]int, sizeOf(list...))
	for x := range walk(list...) {
		if x.result != nil {
			if times[x.result]++; times[x.result] == 1 {
				assigned = append(assigned, x.result)
			}
		}
	}
	return assigned, times
}

// site is the place of a statement in a tree.
type site struct {
	// outer is the place of the loop or choice that holds the list, or nil at the top.
	outer *site
	list  body
	index int
	// isOtherwise says that the list is the arm for which a choice's tests fail.
	isOtherwise bool
}

func (s *site) node() *node { return s.list[s.index] }

// holding returns the site as it would be with another statement.
func (s *site) holding(x *node) *site {
	changed := *s
	changed.list = slices.Clone(s.list)
	changed.list[s.index] = x
	return &changed
}

// around yields the loops and choices whose tests hold at a site, innermost first.
func (s *site) around() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for ; s.outer != nil; s = s.outer {
			if !s.isOtherwise && !yield(s.outer.node()) {
				return
			}
		}
	}
}

// rewrite returns a copy of the loop or choice at a site, each of whose statements has been replaced.
func (s *site) rewrite(replace func(*site) body) *node {
	return s.node().with(rewriteList(s, s.node().body, false, replace), rewriteList(s, s.node().otherwise, true, replace))
}

// rewriteList replaces statements in turn, so that each sees what became of those before it.
func rewriteList(outer *site, list body, isOtherwise bool, replace func(*site) body) body {
	list = slices.Clone(list)
	for i := 0; i < len(list); {
		replacement := replace(&site{outer, list, i, isOtherwise})
		list = slices.Replace(list, i, i+1, replacement...)
		i += len(replacement)
	}
	return list
}

// seenOutside returns the variables that something other than the statement at
// a site mentions. The rest of those that a loop assigns are private: they carry
// nothing from one of its iterations to the next, since nothing could give them
// a first value. Symbols other than counters never leave the list that assigns them.
func (n *nest) seenOutside(s *site) variables {
	seen := variables{}
	note := func(v *variable) { seen[v] = true }
	for _, r := range n.results {
		note(r.variable)
	}
	noteAll := func(list body) {
		for x := range walk(list...) {
			n.eachMention(x, note)
		}
	}
	for ; s != nil; s = s.outer {
		noteAll(s.list[:s.index])
		noteAll(s.list[s.index+1:])
		if s.outer == nil {
			break
		}
		holder := s.outer.node()
		n.eachMention(holder, note)
		if s.isOtherwise {
			noteAll(holder.body)
		} else {
			noteAll(holder.otherwise)
		}
	}
	return seen
}

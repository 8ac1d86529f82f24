package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// result is a value of the nest that later code uses.
type result struct {
	value    *ir.Value
	variable *variable
}

// lifter reads a canonical nest as a tree. Where it cannot, it abandons the
// nest and goes on, so that its callers need not check each step.
type lifter struct {
	*nest
	variables map[*ir.Value]*variable
	// joins holds the block at which the arms of a block's branch meet.
	joins map[*ir.Block]*ir.Block
	// open holds the loops around the statement in hand.
	open body
	// choices counts the choices around it.
	choices int
	// list is where statements are added.
	list    *body
	isEarly map[*ir.Value]bool
}

// isCandidate reports whether a nest is small, and holds only what a tree can.
func isCandidate(root *analysis.Loop) bool {
	size := 0
	for v := range loop.Values(root) {
		if size++; size > maxLiftedSize || v.Type.IsVector() || !isLiftable(v) {
			return false
		}
	}
	return true
}

func isLiftable(v *ir.Value) bool {
	switch v.Op {
	case ir.OpPhi, ir.OpJump, ir.OpBranch:
		return true
	case ir.OpLoad, ir.OpStore:
		return v.IsSimple() && !v.Arg(v.NumArgs()-1).Type.IsVector()
	case ir.OpCall:
		// Square roots set errno to one value, so their order cannot be seen.
		return v.Type != ir.Tuple && (simplify.IsSqrtCall(v) || !v.HasEffects() && !v.MayRead())
	}
	return v.Op.IsPure() && !v.Op.IsProjection()
}

// lift returns the tree of the root loop.
func (n *nest) lift() (tree body) {
	l := &lifter{
		nest: n, list: &tree,
		variables: map[*ir.Value]*variable{}, joins: map[*ir.Block]*ir.Block{}, isEarly: map[*ir.Value]bool{},
	}
	for _, b := range n.root.Blocks {
		if len(b.Preds) > 1 && !n.Nest.IsHeader(b) {
			fork := n.Dom.Parent(b)
			n.abandoned = n.abandoned || l.joins[fork] != nil
			l.joins[fork] = b
		}
	}
	l.loop(n.root)
	for v := range loop.Values(n.root) {
		if !n.abandoned && loop.IsUsedOutside(n.root, v) {
			n.results = append(n.results, result{v, l.operand(v, 0)})
		}
	}
	if n.abandoned {
		return nil
	}
	return n.withoutDead(tree)
}

func (l *lifter) add(x *node) *variable {
	*l.list = append(*l.list, x)
	return x.result
}

// collect returns the statements that a function adds.
func (l *lifter) collect(add func()) (list body) {
	outer := l.list
	l.list = &list
	add()
	l.list = outer
	return list
}

// loop adds a counted loop, and returns the block after it.
func (l *lifter) loop(source *analysis.Loop) *ir.Block {
	count, pos := l.Inductions.Trips(source).Exact(), loop.Pos(source)
	if count == nil || count.Block != source.Latch() || count.Divisor > maxCoefficient {
		l.abandoned = true
		return nil
	}
	counter := &variable{typ: ir.I64, symbol: l.Inductions.Iteration(source), isCounter: true}
	*l.symbol(counter.symbol) = counter
	distance, divisor := l.local(count.Distance, pos), int64(count.Divisor)
	if !l.assumeCounted(count, distance, pos) {
		l.abandoned = true
	}
	x := &node{kind: repeat, pos: pos, result: counter, hints: source.Header.Hints, allowed: allMoves}
	x.tests = []form{l.sub(distance.Plus(count.Extra*divisor), l.times(divisor, counter))}
	if x.hints&(ir.HintNoUnroll|ir.HintNoVectorize) != 0 {
		x.allowed = 0
	}
	var carried []analysis.Counter
	for phi := range source.Header.Phis() {
		if !l.isCounted(phi) {
			c := analysis.CounterOf(source, phi)
			l.variables[phi] = l.add(copyOf(&variable{typ: phi.Type}, l.operand(c.First, pos), pos))
			carried = append(carried, c)
		}
	}
	l.open = append(l.open, x)
	x.body = l.collect(func() {
		l.blocks(source.Header, nil)
		l.carry(source, carried, pos)
	})
	l.open = l.open[:len(l.open)-1]
	l.add(x)
	return count.Block.Succ(count.Exit)
}

// assumeCounted assumes what it takes for a loop's distance alone, as an integer, to give its count.
func (l *lifter) assumeCounted(count *analysis.ExitCount, distance form, pos ir.Pos) bool {
	width := count.Type.Bits()
	if !count.Guarded {
		return count.Type == ir.I64 || l.assumeFits(distance, l.open, width, false)
	}
	// The loop must not begin beyond its bound: passing counts the values from the first on that pass its test.
	passing := distance.Plus(count.Extra)
	if count.Moving.Type != ir.Ptr {
		start, limit := l.local(count.First, pos), l.local(count.Limit, pos)
		if !l.assumeFits(start, l.open, width, count.Stay.IsSigned()) || !l.assumeFits(limit, l.open, width, count.Stay.IsSigned()) {
			return false
		}
		gap := l.sub(limit, start)
		if count.Stay&ir.Greater != 0 {
			gap = l.sub(start, limit)
		}
		if count.Stay&ir.Equal != 0 {
			gap = gap.Plus(1)
		}
		// They differ if the distance's coefficients have wrapped.
		if !gap.Equal(passing) {
			return false
		}
	}
	return l.assumeFits(passing, l.open, width, false)
}

// carry ends a loop's body. From then on, a phi's variable holds its next value.
func (l *lifter) carry(source *analysis.Loop, carried []analysis.Counter, pos ir.Pos) {
	holders, values := make([]*variable, len(carried)), make([]*variable, len(carried))
	for i, c := range carried {
		holders[i], values[i] = l.variables[c.Phi], l.operand(c.Next, pos)
		if c.Next.Op == ir.OpPhi && c.Next.Block == source.Header {
			values[i] = l.add(copyOf(&variable{typ: c.Phi.Type}, values[i], pos))
		}
	}
	for i, c := range carried {
		l.add(copyOf(holders[i], values[i], pos))
		delete(l.variables, c.Phi)
	}
	for i, c := range carried {
		if source.Contains(c.Next.Block) {
			l.variables[c.Next] = holders[i]
		}
	}
}

// blocks adds the code from b up to another block or, if that is nil, to the end of the latch.
func (l *lifter) blocks(b, stop *ir.Block) {
	for !l.abandoned {
		for v := b.Body(); v != b.Last(); v = v.Next() {
			l.instruction(v)
		}
		switch join := l.joins[b]; {
		case b == l.Nest.Of(b).Latch():
			l.abandoned = l.abandoned || stop != nil
			return
		case b.Last().Op == ir.OpJump:
			if b = l.follow(b.Succs[0], stop); b == nil {
				return
			}
		case join == nil:
			// Both arms run on to where those of an outer choice meet.
			if l.abandoned = l.abandoned || stop == nil; stop != nil {
				l.choice(b, stop)
			}
			return
		default:
			l.choice(b, join)
			b = join
		}
	}
}

// follow passes an edge, and any loop that it enters. It returns the next block to add, or nil.
func (l *lifter) follow(e ir.Edge, stop *ir.Block) *ir.Block {
	if l.Nest.IsHeader(e.Block) {
		if e = (ir.Edge{Block: l.loop(l.Nest.Of(e.Block))}); e.Block == nil {
			return nil
		}
	}
	if e.Block != stop && len(e.Block.Preds) > 1 || !l.root.Contains(e.Block) {
		l.abandoned = true
		return nil
	}
	for phi := range e.Block.Phis() {
		if l.variables[phi] == nil {
			l.variables[phi] = &variable{typ: phi.Type}
		}
		pos := e.Block.Last().Pos
		l.add(copyOf(l.variables[phi], l.operand(phi.Arg(e.Index), pos), pos))
	}
	if e.Block == stop {
		return nil
	}
	return e.Block
}

func (l *lifter) choice(b, join *ir.Block) {
	if e, assumed := l.assumeGuard(b); assumed {
		l.arm(e, join)
		return
	}
	branch := b.Last()
	x := &node{kind: choose, pos: branch.Pos, source: branch, args: []*variable{l.operand(branch.Arg(0), branch.Pos)}}
	l.choices++
	x.body = l.collect(func() { l.arm(b.Succs[0], join) })
	x.otherwise = l.collect(func() { l.arm(b.Succs[1], join) })
	l.choices--
	if condition := branch.Arg(0); condition.Op == ir.OpICmp && holdsLoop(x) {
		l.noteComparison(x, condition)
	}
	l.add(x)
}

func (l *lifter) arm(e ir.Edge, join *ir.Block) {
	if first := l.follow(e, join); first != nil {
		l.blocks(first, join)
	}
}

// noteComparison keeps the two sides of a guard that moves with the counters, which may yet become a test.
func (l *lifter) noteComparison(x *node, condition *ir.Value) {
	if !analysis.HasAffineType(condition.Arg(0)) || condition.Arg(0).Type == ir.Ptr {
		return
	}
	signed := condition.Cond()&ir.Unsigned == 0
	left, right := l.Inductions.Extended(condition.Arg(0), signed), l.Inductions.Extended(condition.Arg(1), signed)
	if l.isRegular(left) && l.isRegular(right) && (l.moves(left) || l.moves(right)) {
		l.comparisons[x] = comparison{l.local(left, x.pos), l.local(right, x.pos), condition.Cond()}
	}
}

func (l *lifter) instruction(v *ir.Value) {
	x := &node{kind: compute, pos: v.Pos, source: v}
	switch {
	case l.takeEarly(v):
		return
	case v.Op == ir.OpLoad, v.Op == ir.OpStore:
		x.kind, x.tag, x.align = load, v.Tag, v.Align()
		x.args, x.form = l.address(v.Arg(0), v.Pos)
		if v.Op == ir.OpStore {
			x.kind, x.args = store, append(x.args, l.operand(v.Arg(1), v.Pos))
		}
	case l.isCounted(v):
		return
	default:
		for _, arg := range v.Args() {
			x.args = append(x.args, l.operand(arg, v.Pos))
		}
	}
	if v.Type != ir.Void {
		x.result = &variable{typ: v.Type}
		l.variables[v] = x.result
	}
	l.add(x)
}

// withoutDead drops the statements on which no store, call or result depends.
func (n *nest) withoutDead(tree body) body {
	live := variables{}
	for _, r := range n.results {
		live[r.variable] = true
	}
	isLive := func(x *node) bool {
		return x.result == nil || x.kind == repeat || live[x.result] || x.kind == compute && x.source.HasEffects()
	}
	all := slices.Collect(walk(tree...))
	for before := -1; len(live) > before; {
		before = len(live)
		for _, x := range slices.Backward(all) {
			if isLive(x) {
				n.eachRead(x, func(v *variable) { live[v] = true })
			}
		}
	}
	isDead := func(x *node) bool { return !isLive(x) }
	for _, x := range all {
		x.body, x.otherwise = slices.DeleteFunc(x.body, isDead), slices.DeleteFunc(x.otherwise, isDead)
	}
	return slices.DeleteFunc(tree, isDead)
}

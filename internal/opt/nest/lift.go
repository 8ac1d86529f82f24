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
	list *body
	// choices counts those around it.
	choices int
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
	l := &lifter{nest: n, variables: map[*ir.Value]*variable{}, joins: map[*ir.Block]*ir.Block{}, isEarly: map[*ir.Value]bool{}, list: &tree}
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
	l.symbols[counter.symbol] = counter
	distance, divisor := l.local(count.Distance, pos), int64(count.Divisor)
	if count.Guarded && !l.assumeStarted(count, distance, pos) || !count.Guarded && count.Type != ir.I64 && !l.assumeFits(distance, l.open, count.Type.Bits(), false) {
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

// assumeStarted assumes that a loop does not begin beyond its bound, so that its distance alone gives its count.
func (l *lifter) assumeStarted(count *analysis.ExitCount, distance form, pos ir.Pos) bool {
	for _, end := range [...]form{count.First, count.Limit} {
		if count.Moving.Type != ir.Ptr && !l.assumeFits(l.local(end, pos), l.open, count.Type.Bits(), count.Stay.IsSigned()) {
			return false
		}
	}
	return l.assumeFits(distance.Plus(1), l.open, count.Type.Bits(), false)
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
	case l.runEarly(v):
		return
	case v.Op == ir.OpLoad, v.Op == ir.OpStore:
		x.kind = load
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

// isCounted reports whether v is computed from counters where it is needed, and so has no variable.
// Arithmetic on data stays as it was written.
func (l *lifter) isCounted(v *ir.Value) bool {
	if !analysis.HasAffineType(v) || l.isInvariant(v) {
		return false
	}
	f := l.Inductions.Of(v)
	if v.Type == ir.Ptr && l.Inductions.Base(f) == nil {
		return false
	}
	return l.moves(f) && (l.isRegular(f) || v.Op == ir.OpPhi)
}

// moves reports whether a form of the IR mentions a counter.
func (l *lifter) moves(f form) bool {
	return l.mentions(f, func(v *ir.Value) bool { return v == nil })
}

// isRegular reports whether a form of the IR mentions only counters and parameters.
func (l *lifter) isRegular(f form) bool {
	return !l.mentions(f, func(v *ir.Value) bool { return v != nil && !l.isInvariant(v) })
}

func (l *lifter) mentions(f form, test func(*ir.Value) bool) bool {
	for i := range f.Terms {
		for _, u := range f.Terms[i].Unknowns() {
			if v, _ := l.Inductions.ValueOf(u); test(v) {
				return true
			}
		}
	}
	return false
}

// operand returns a variable that holds v, for the statement that is added next.
func (l *lifter) operand(v *ir.Value, pos ir.Pos) *variable {
	if !l.isCounted(v) {
		return l.variableOf(v)
	}
	x := &node{kind: evaluate, pos: pos, result: &variable{typ: v.Type}}
	if v.Type == ir.Ptr {
		x.args, x.form = l.address(v, pos)
	} else {
		x.form = l.local(l.Inductions.Of(v), pos)
	}
	return l.add(x)
}

func (l *lifter) variableOf(v *ir.Value) *variable {
	if l.variables[v] == nil {
		// Within the nest, this is a phi that is read after its loop has moved on.
		l.abandoned = l.abandoned || !l.isInvariant(v)
		l.variables[v] = &variable{typ: v.Type, outside: v}
	}
	return l.variables[v]
}

func (l *lifter) address(pointer *ir.Value, pos ir.Pos) (base []*variable, offset form) {
	f := l.Inductions.Of(pointer)
	if l.Inductions.Base(f) == nil {
		return []*variable{l.variableOf(pointer)}, form{}
	}
	return []*variable{l.variableOf(l.Inductions.Base(f))}, l.local(l.Inductions.WithoutBase(f), pos)
}

// local turns a form of the IR into one of the tree, for the statement that is added next.
func (l *lifter) local(f form, pos ir.Pos) form {
	result := f
	for i := range f.Terms {
		for _, u := range f.Terms[i].Unknowns() {
			switch v, signed := l.Inductions.ValueOf(u); {
			case v == nil:
				l.abandoned = l.abandoned || !slices.ContainsFunc(l.open, func(x *node) bool { return x.result.symbol == u })
			case l.isInvariant(v) && l.symbols[u] == nil:
				l.symbols[u] = &variable{typ: ir.I64, outside: v, symbol: u}
			case !l.isInvariant(v) && result.Mentions(u):
				result = l.substitute(result, &variable{symbol: u}, l.extended(v, signed, pos))
			}
		}
	}
	if l.abandoned {
		return form{}
	}
	return result
}

// extended returns the form of some data, or of an index that may wrap, as an i64.
func (l *lifter) extended(v *ir.Value, signed bool, pos ir.Pos) form {
	if f := l.Inductions.Of(v); v.Type == ir.I32 && l.moves(f) && l.isRegular(f) {
		if f = l.local(f, pos); l.assumeFits(f, l.open, v.Type.Bits(), signed) {
			return f
		}
	}
	x := copyOf(l.newSymbol(false), l.operand(v, pos), pos)
	if v.Type != ir.I64 {
		x.kind, x.source = compute, l.f.NewValue(extension(v.Type, signed), ir.I64)
	}
	return l.times(1, l.add(x))
}

// extension returns the operation that turns a pointer or a narrow integer into an i64.
func extension(t ir.Type, signed bool) ir.Op {
	switch {
	case t == ir.Ptr:
		return ir.OpPtrToInt
	case signed:
		return ir.OpSExt
	}
	return ir.OpZExt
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

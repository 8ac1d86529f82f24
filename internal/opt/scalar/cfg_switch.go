package scalar

// This part of CFG shrinks switches, and makes them of chains of tests.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// reduceSwitch drops the cases that add nothing, and makes a branch or a jump of what is left if it can.
func (c *cleaner) reduceSwitch(b *ir.Block) (changed bool) {
	last := b.Last()
	x := last.Arg(0)
	if x.Op == ir.OpConst || x.Op == ir.OpUndef {
		takeEdge(b, edgeTaken(last, x))
		return true
	}
	possible := analysis.IntervalOf(x)
	for i := len(last.Cases()) - 1; i >= 0; i-- {
		if !possible.Has(last.Cases()[i]) || b.Succs[0].SameDestination(b.Succs[i+1]) {
			b.RemoveCase(i)
			changed = true
		}
	}
	cases := last.Cases()
	if len(cases) == 0 {
		takeEdge(b, 0)
		return true
	}
	if uint64(len(cases)-1) == possible.Span && b.Succ(0).First().Op != ir.OpUnreachable {
		deadEnd := c.f.NewBlock()
		ir.AtEnd(deadEnd).At(last.Pos).Emit(ir.OpUnreachable, ir.Void)
		b.Redirect(0, deadEnd)
		return true
	}
	return c.switchToBranch(b) || changed
}

// switchToBranch handles a switch whose cases are a run of numbers with one
// destination, or two numbers of which it must be one.
func (c *cleaner) switchToBranch(b *ir.Block) bool {
	last := b.Last()
	x, cases := last.Arg(0), last.Cases()
	taken, otherwise := b.Succs[1], b.Succs[0]
	if len(cases) == 2 && otherwise.Block.First().Op == ir.OpUnreachable {
		cases, otherwise = cases[:1], b.Succs[2]
	}
	for i := range cases {
		if !taken.SameDestination(b.Succs[i+1]) {
			return false
		}
	}
	least := slices.Min(cases)
	if uint64(slices.Max(cases)-least) != uint64(len(cases)-1) {
		return false
	}
	builder := ir.Before(last)
	var test *ir.Value
	if len(cases) == 1 {
		test = builder.Compare(ir.EQ, x, builder.Const(x.Type, least))
	} else {
		test = builder.Compare(ir.ULE, builder.BinaryConst(ir.OpAdd, x, -least), builder.Const(x.Type, int64(len(cases)-1)))
	}
	fork := c.f.NewBlock()
	ir.AtEnd(fork).At(last.Pos).Emit(ir.OpBranch, ir.Void, test)
	for _, e := range []ir.Edge{taken, otherwise} {
		fork.AddSucc(e.Block)
		e.RepeatPhiArgs()
	}
	b.ClearTerminator()
	ir.AtEnd(b).Jump(fork)
	return true
}

// testedValue recognizes a terminator that compares a value with constants. It
// returns the value, or nil, and the edge taken when none is equal.
func testedValue(last *ir.Value) (x *ir.Value, otherwise int) {
	if last.Op == ir.OpSwitch {
		return last.Arg(0), 0
	}
	if last.Op != ir.OpBranch || last.Aux != 0 {
		return nil, 0
	}
	test := last.Arg(0)
	if test.Op != ir.OpICmp || !test.Cond().IsEquality() || test.Arg(1).Op != ir.OpConst || !test.Arg(0).Type.IsInt() || test.Arg(0).Type.Bits() > 64 {
		return nil, 0
	}
	if test.Cond() == ir.EQ {
		otherwise = 1
	}
	return test.Arg(0), otherwise
}

// formSwitch makes one switch of a chain of blocks that test the same value.
func (c *cleaner) formSwitch(head *ir.Block) bool {
	const fewestCases = 3
	x, otherwise := testedValue(head.Last())
	if x == nil {
		return false
	}
	c.chain = append(c.chain[:0], head)
	count, exit := len(head.Succs)-1, head.Succs[otherwise]
	for next := exit.Block; len(next.Preds) == 1 && next != head; next = exit.Block {
		y, otherwise := testedValue(next.Last())
		if first := next.First(); y != x || first != next.Last() && (first.OnlyUser() != next.Last() || first.Next() != next.Last() || first == x) {
			break
		}
		c.chain = append(c.chain, next)
		count, exit = count+len(next.Succs)-1, next.Succs[otherwise]
	}
	if len(c.chain) == 1 || count < fewestCases || !simplify.Allows(c.ctx.Target, ir.OpSwitch, x.Type) {
		return false
	}
	merged := c.f.NewBlock()
	ir.AtEnd(merged).At(head.Last().Pos).Switch(x, exit.Block)
	exit.RepeatPhiArgs()
	c.addCases(merged)
	for _, b := range c.chain {
		test := b.Last().Arg(0)
		b.ClearTerminator()
		ssa.RemoveIfDead(test)
	}
	ir.AtEnd(head).Jump(merged)
	return true
}

// addCases gives a switch the cases of the chain. Of two alike, the first counts.
func (c *cleaner) addCases(merged *ir.Block) {
	seen := map[int64]bool{}
	add := func(value int64, e ir.Edge) {
		if !seen[value] {
			seen[value] = true
			merged.AddCase(value, e.Block)
			e.RepeatPhiArgs()
		}
	}
	for _, b := range c.chain {
		last := b.Last()
		if _, otherwise := testedValue(last); last.Op == ir.OpBranch {
			add(last.Arg(0).Arg(1).Aux, b.Succs[1-otherwise])
			continue
		}
		for i, value := range last.Cases() {
			add(value, b.Succs[i+1])
		}
	}
}

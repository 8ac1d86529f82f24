package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// install puts a tree before the root loop, which stays for when an assumption
// fails, or when the loops are shorter than the tree was made for.
func (n *nest) install(tree body, longEnough []form) {
	loop.Close(n.Dom, n.root, &n.Updater)
	before, latch := n.root.Preheader(), n.root.Latch()
	exit := latch.Succs[n.Inductions.Trips(n.root).Exact().Exit]
	original := before.SplitEdge(0)
	before.ClearTerminator()
	e := &emitter{nest: n, b: ir.AtEnd(before).At(loop.Pos(n.root)), values: map[*variable]*ir.Value{}, depths: map[*variable]int{}}
	require := func(condition *ir.Value) {
		next := n.f.NewBlock()
		e.b.Branch(condition, next, original)
		e.startBlock(next)
	}
	n.stack.startNest()
	e.runEarly(require)
	if len(longEnough) > 0 {
		require(e.allHold(longEnough))
	}
	for _, l := range n.limits {
		shifted := e.b.BinaryConst(ir.OpAdd, e.value(l.parameter), 1<<l.bits)
		require(e.b.Compare(ir.ULE, shifted, n.f.Const(ir.I64, 2<<l.bits)))
	}
	if len(n.nonNegative) > 0 {
		require(e.allHold(n.nonNegative))
	}
	for _, pair := range n.disjoint {
		switch a, b := pair[0], pair[1]; {
		case a.table != nil:
			e.requireRowsApart(a, b, require)
		case b.table != nil:
			e.requireRowsApart(b, a, require)
		default:
			require(e.areApart(a, b))
		}
	}
	e.statements(nil, tree, false)
	for phi := range exit.Block.Phis() {
		v := phi.Arg(exit.Index)
		if i := slices.IndexFunc(n.results, func(r result) bool { return r.value == v }); i >= 0 {
			v = e.value(n.results[i].variable)
		}
		phi.AddArg(v)
	}
	e.b.Jump(exit.Block)
}

func (e *emitter) areApart(a, b *extent) *ir.Value {
	return e.b.Binary(ir.OpOr, e.endsBefore(a, b), e.endsBefore(b, a))
}

// endsBefore returns whether one array lies wholly below another. The two ends may lie outside
// the address space, where loops do not run, so it is their signed difference that counts.
func (e *emitter) endsBefore(lower, upper *extent) *ir.Value {
	address := func(a *extent) *ir.Value { return e.b.Emit(ir.OpPtrToInt, ir.I64, e.value(a.base)) }
	betweenBases := e.b.Binary(ir.OpSub, address(upper), address(lower))
	gap := e.b.Binary(ir.OpAdd, betweenBases, e.b.Binary(ir.OpAdd, e.least(upper.lows), e.least(lower.negatedEnds)))
	return e.b.Compare(ir.SGE, gap, e.f.Const(ir.I64, 0))
}

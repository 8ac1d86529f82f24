package lanes

// Emission of control flow. No code runs unless a lane is on, so what is the
// same in all lanes is done once, without a mask.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/vectorize"
)

// maxVersionedSize bounds the loops that get a second copy for when all lanes are on.
const maxVersionedSize = 400

// mask says which lanes are on, as a vector of i1 and as an integer.
type mask struct{ lanes, bits *ir.Value }

func (m mask) isFull() bool { return m.bits.IsIntConst(-1) }

// gate collects the lanes that have come to a block.
type gate struct {
	// lanes is a mask if the block is partial, and otherwise says whether all have come.
	lanes *variable
	// isEmpty says that no edge to it can have been taken since it was reset.
	isEmpty bool
}

// loopLabels are the blocks to which a loop's iterations jump.
type loopLabels struct{ top, end *ir.Block }

type emitter struct {
	// Builder appends to the gang's function.
	ir.Builder
	shapes *shapes
	lanes  int
	made   Gang
	// mask is that of the instruction in hand.
	mask mask

	// These are indexed by the thread's values, blocks and loops.
	values []lanesOf
	phis   []*phiVariables
	gates  []gate
	labels []loopLabels

	variables []*variable
	widener   vectorize.Widener
	// slots are stack space through which single lanes are reached.
	slots []*ir.Value
}

func emit(s *shapes, gang *ir.Func) *Gang {
	e := &emitter{
		Builder: ir.AtEnd(gang.Entry()), shapes: s, lanes: s.lanes,
		values: make([]lanesOf, len(s.table)), phis: make([]*phiVariables, len(s.table)),
		gates: make([]gate, len(s.blocks)), labels: make([]loopLabels, len(s.loops)),
	}
	left := e.Binary(ir.OpSub, device.Emit(e.Builder, device.BlockDim), device.Emit(e.Builder, device.ThreadIdx))
	e.emitTree(s.nest.Order[0], e.newMask(e.Compare(ir.SLT, e.steps(ir.I32, 1), e.Splat(left, e.lanes))))
	e.Return()
	e.resolveVariables()
	return &e.made
}

func (e *emitter) newMask(lanes *ir.Value) mask {
	return mask{lanes, e.Reinterpret(ir.Int(e.lanes), lanes)}
}

func (e *emitter) fullMask() mask {
	return mask{e.Const(ir.I1.Vector(e.lanes), -1), e.Const(ir.Int(e.lanes), -1)}
}

func (e *emitter) any(m mask) *ir.Value { return e.Compare(ir.NE, m.bits, e.Zero(m.bits.Type)) }

func (e *emitter) all(m mask) *ir.Value {
	if m.isFull() {
		return e.Bool(true)
	}
	return e.Compare(ir.EQ, m.bits, e.Const(m.bits.Type, -1))
}

// and joins two conditions or masks.
func (e *emitter) and(x, y *ir.Value) *ir.Value {
	switch {
	case x.IsIntConst(-1):
		return y
	case y.IsIntConst(-1):
		return x
	}
	return e.Binary(ir.OpAnd, x, y)
}

func (e *emitter) startBlock(b *ir.Block) { e.Builder = ir.AtEnd(b).At(e.Pos) }

// jump ends the block. What is emitted next goes to one that nothing reaches.
func (e *emitter) jump(to *ir.Block) {
	e.Jump(to)
	e.startBlock(e.NewBlock())
}

// choose emits two alternatives, and returns the value that they give, if any.
func (e *emitter) choose(cond *ir.Value, likelihood ir.Likelihood, then, otherwise func() *ir.Value) *ir.Value {
	if cond.IsIntConst(-1) {
		return then()
	}
	arms, end := [2]*ir.Block{e.NewBlock(), e.NewBlock()}, e.NewBlock()
	e.Branch(cond, arms[0], arms[1]).Aux = likelihood
	var results [2]*ir.Value
	for i, emitArm := range [2]func() *ir.Value{then, otherwise} {
		e.startBlock(arms[i])
		results[i] = emitArm()
		e.Jump(end)
	}
	e.startBlock(end)
	if results[0] == nil {
		return nil
	}
	phi := end.NewPhi(results[0].Type)
	phi.AddArg(results[0])
	phi.AddArg(results[1])
	return phi
}

func (e *emitter) either(cond *ir.Value, likelihood ir.Likelihood, then, otherwise func()) {
	e.choose(cond, likelihood, func() *ir.Value { then(); return nil }, func() *ir.Value { otherwise(); return nil })
}

func (e *emitter) when(cond *ir.Value, then func()) { e.either(cond, 0, then, func() {}) }

// emitTree emits a block and those that wait for it.
func (e *emitter) emitTree(b *ir.Block, m mask) {
	facts := &e.shapes.blocks[b.ID]
	e.resetGates(facts.merges)
	for v := b.First(); v != b.Last(); v = v.Next() {
		e.Pos, e.mask = v.Pos, m
		e.emitValue(v)
	}
	switch end := b.Last(); {
	case facts.diverges:
		e.emitDivergentBranch(b, m)
	case end.Op == ir.OpBranch:
		e.Pos = end.Pos
		e.either(e.scalar(end.Arg(0)), end.Aux, func() { e.takeEdge(b, 0, m) }, func() { e.takeEdge(b, 1, m) })
	case end.Op == ir.OpJump:
		e.takeEdge(b, 0, m)
	case end.Op != ir.OpReturn:
		e.Emit(end.Op, ir.Void)
		e.startBlock(e.NewBlock())
	}
	e.emitGated(facts.merges, m)
}

func (e *emitter) emitDivergentBranch(b *ir.Block, m mask) {
	facts, end := &e.shapes.blocks[b.ID], b.Last()
	e.Pos, e.mask = end.Pos, m
	cond := e.vector(end.Arg(0))
	if meeting := facts.meeting; meeting != nil && !e.shapes.blocks[meeting.ID].direct && !e.shapes.blocks[meeting.ID].partial {
		// Saying so now lets the test of its gate fold away.
		e.write(e.gates[meeting.ID].lanes, e.Bool(true))
	}
	for _, i := range [2]int{facts.firstArm, 1 - facts.firstArm} {
		taken := cond
		if i == 1 {
			taken = e.Not(cond)
		}
		arm := e.newMask(e.and(m.lanes, taken))
		if to := b.Succ(i); e.shapes.blocks[to.ID].direct && !e.isBackEdge(b, to) {
			e.when(e.any(arm), func() { e.takeEdge(b, i, arm) })
		} else {
			e.takeEdge(b, i, arm)
		}
	}
}

func (e *emitter) isBackEdge(from, to *ir.Block) bool {
	return e.shapes.nest.IsHeader(to) && e.shapes.nest.Of(to).Contains(from)
}

// takeEdge moves some lanes along an edge.
func (e *emitter) takeEdge(from *ir.Block, i int, m mask) {
	s, to := e.shapes, from.Succ(i)
	e.mask = m
	e.passArguments(from.Succs[i])
	within, gate := s.nest.Of(from), &e.gates[to.ID]
	switch facts := &s.blocks[to.ID]; {
	case e.isBackEdge(from, to) && s.loops[within.Index].diverges:
		e.write(gate.lanes, m.lanes)
	case e.isBackEdge(from, to):
		e.jump(e.labels[within.Index].top)
	case s.nest.IsHeader(to):
		e.emitLoop(s.nest.Of(to), m)
	case facts.direct:
		e.emitTree(to, m)
	default:
		arrived := m.lanes
		if !facts.partial {
			arrived = e.Bool(true)
		} else if !gate.isEmpty {
			arrived = e.Binary(ir.OpOr, e.read(gate.lanes), arrived)
		}
		e.write(gate.lanes, arrived)
		gate.isEmpty = false
		if within != nil && !within.Contains(to) && !s.loops[within.Index].diverges {
			e.jump(e.labels[within.Index].end)
		}
	}
}

func (e *emitter) resetGates(blocks []*ir.Block) {
	for _, b := range blocks {
		t := ir.I1
		if e.shapes.blocks[b.ID].partial {
			t = t.Vector(e.lanes)
		}
		// An edge out of a loop may be taken many times.
		isExit := slices.ContainsFunc(b.Preds, func(from ir.Edge) bool {
			within := e.shapes.nest.Of(from.Block)
			return within != nil && !within.Contains(b)
		})
		e.gates[b.ID] = gate{lanes: e.newVariable(t), isEmpty: !isExit}
		e.write(e.gates[b.ID].lanes, e.Zero(t))
		for phi := range b.Phis() {
			e.resetPhi(phi)
		}
	}
}

// emitGated emits blocks for the lanes that have come to them, out of those in m.
func (e *emitter) emitGated(blocks []*ir.Block, m mask) {
	for _, b := range blocks {
		arrived, own := e.read(e.gates[b.ID].lanes), m
		if e.shapes.blocks[b.ID].partial {
			own = e.newMask(arrived)
			arrived = e.any(own)
		}
		e.when(arrived, func() { e.emitTree(b, own) })
	}
}

func (e *emitter) emitLoop(l *analysis.Loop, m mask) {
	facts := &e.shapes.loops[l.Index]
	e.resetGates(facts.followers)
	switch {
	case facts.diverges:
		e.emitDivergentLoop(l, m)
	case !m.isFull() && l.Height == 0 && facts.waits == 0 && isWorthVersioning(l):
		var counted Gang
		e.either(e.all(m), 0, func() {
			e.emitUniformLoop(l, e.fullMask())
			counted = e.made
		}, func() { e.emitUniformLoop(l, m) })
		e.made = counted
	default:
		e.emitUniformLoop(l, m)
	}
	e.emitGated(facts.followers, m)
}

func isWorthVersioning(l *analysis.Loop) bool {
	size, accesses := 0, false
	for v := range loop.Values(l) {
		size, accesses = size+1, accesses || v.Op == ir.OpLoad || v.Op == ir.OpStore
	}
	return accesses && size <= maxVersionedSize
}

// startLoop begins a block that later passes leave as the top of a plain loop.
func (e *emitter) startLoop() *ir.Block {
	top := e.NewBlock()
	top.Hints = ir.HintNoVectorize | ir.HintNoUnroll
	e.Jump(top)
	e.startBlock(top)
	return top
}

func (e *emitter) emitUniformLoop(l *analysis.Loop, m mask) {
	end := e.NewBlock()
	e.labels[l.Index] = loopLabels{e.startLoop(), end}
	e.emitTree(l.Header, m)
	e.Jump(end)
	e.startBlock(end)
}

func (e *emitter) emitDivergentLoop(l *analysis.Loop, m mask) {
	staying := e.newVariable(m.lanes.Type)
	e.gates[l.Header.ID].lanes = staying
	e.write(staying, m.lanes)
	top := e.startLoop()
	m = e.newMask(e.read(staying))
	e.write(staying, e.Zero(staying.typ))
	e.emitTree(l.Header, m)
	end := e.NewBlock()
	e.Branch(e.any(e.newMask(e.read(staying))), top, end)
	e.startBlock(end)
}

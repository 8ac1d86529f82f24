package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/layout"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// A function of up to smallFunction instructions starts a cache line, so that a call of it fetches only one.
const (
	smallFunction = 20
	lineBytes     = 64
)

// arrange appends the whole function to code.
func (e *emitter) arrange(code []isa.Inst, profile *analysis.Profile) []isa.Inst {
	e.placePrologue()
	e.bypassEmptyBlocks()
	order := e.orderBlocks(profile)
	e.out, e.unwind, e.pos = slices.Grow(code, len(e.bodies)+3*len(order)), withoutFrame, 0
	if e.Optimize && len(e.bodies) <= smallFunction && !e.f.Attrs.Has(ir.Cold) && e.f.Symbol.Section == "" {
		e.put(isa.ALIGN, imm(lineBytes), imm(0))
	}
	aligned := make([]bool, len(e.loops.Loops))
	for i, place := range order {
		block := &e.placed[place]
		if loop := e.loops.Of(block.Block); loop != nil && !aligned[loop.Index] {
			e.alignLoop(loop, profile)
			for ; loop != nil; loop = loop.Parent {
				aligned[loop.Index] = true
			}
		}
		e.put(isa.LABEL, label(place))
		state := withoutFrame
		if block.inFrame && !block.hasPrologue {
			state = withFrame
		}
		if e.describeFrame(state); block.hasPrologue {
			e.pos = 0
			e.prologue()
		}
		next := int32(-1)
		if i+1 < len(order) {
			next = order[i+1]
		}
		e.writeBlock(block, next, profile)
	}
	return e.out
}

func (e *emitter) blockOf(b *ir.Block) *placedBlock { return &e.placed[e.loops.Place(b)] }

// placePrologue shrink-wraps: it finds the smallest part of the dominator tree
// that holds all blocks that need the frame, and that is left only by returning.
func (e *emitter) placePrologue() {
	dom := analysis.Dominators(e.f)
	var top *ir.Block
	if !e.Optimize || e.frame.hasPointer() || e.frame.needsProbes() || e.loops.Irreducible {
		top = e.f.Entry()
	}
	for i := range e.placed {
		switch block := &e.placed[i]; {
		case block.needsFrame && top == nil:
			top = block.Block
		case block.needsFrame:
			top = dom.Common(top, block.Block)
		}
	}
	if top == nil {
		return
	}
	const maxAttempts = 8
	for attempt := 0; top != e.f.Entry(); attempt++ {
		wider := e.enclose(dom, top)
		if wider == top {
			break
		}
		if top = wider; attempt == maxAttempts {
			top = e.f.Entry()
		}
	}
	e.blockOf(top).hasPrologue = true
	for _, b := range dom.Subtree(top) {
		e.blockOf(b).inFrame = true
	}
}

// enclose returns a block in no loop that dominates top and all that its subtree jumps to.
func (e *emitter) enclose(dom *analysis.DomTree, top *ir.Block) *ir.Block {
	wider := top
	for _, b := range dom.Subtree(top) {
		for _, edge := range b.Succs {
			wider = dom.Common(wider, edge.Block)
		}
	}
	for e.loops.Of(wider) != nil {
		wider = dom.Parent(e.loops.Of(wider).Header)
	}
	return wider
}

// bypassEmptyBlocks sends jumps past blocks that only jump, as most split edges do.
func (e *emitter) bypassEmptyBlocks() {
	for i := range e.placed {
		e.placed[i].target = int32(i)
	}
	for i := len(e.placed) - 1; i > 0; i-- {
		if block := &e.placed[i]; block.last.kind == kindJump && block.body.first == block.body.end && !block.hasPrologue {
			block.target = e.targetOf(block.Succ(0))
		}
	}
}

func (e *emitter) targetOf(b *ir.Block) int32 {
	target := int32(e.loops.Place(b))
	for e.placed[target].target != target {
		target = e.placed[target].target
	}
	return target
}

func (e *emitter) orderBlocks(profile *analysis.Profile) []int32 {
	blocks := make([]layout.Block, len(e.placed))
	edges := make([]layout.Edge, 0, 2*len(e.placed))
	for i := range e.placed {
		block := &e.placed[i]
		if blocks[i].Omitted = block.target != int32(i); blocks[i].Omitted {
			continue
		}
		blocks[i].Cold = profile.IsRare(block.Block)
		for n, edge := range block.Succs {
			if block.last.kind == kindTable || block.last.kind == kindInvoke && n > 0 {
				break
			}
			edges = append(edges, layout.Edge{From: int32(i), To: e.targetOf(edge.Block),
				Frequency: profile.Frequency(block.Block) * profile.Probability(block.Block, n), Only: !block.last.isBranch()})
		}
	}
	return layout.Order(blocks, edges)
}

// alignLoop starts a loop that may be hot at the start of a fetch window.
func (e *emitter) alignLoop(loop *analysis.Loop, profile *analysis.Profile) {
	switch {
	case !e.Optimize || profile.IsRare(loop.Header):
	case len(loop.Children) == 0:
		e.put(isa.ALIGN, imm(32), imm(0))
	default:
		e.put(isa.ALIGN, imm(16), imm(10))
	}
}

// writeBlock writes a block's body and what ends it, given the block that follows.
func (e *emitter) writeBlock(block *placedBlock, next int32, profile *analysis.Profile) {
	e.out = append(e.out, e.bodies[block.body.first:block.body.end]...)
	last := block.last
	switch e.pos = last.Pos; {
	case last.kind == kindReturn || last.kind == kindTailCall:
		if block.inFrame {
			e.epilogue()
		}
		e.out = append(e.out, last.Inst)
	case last.kind == kindJump || last.kind == kindInvoke:
		e.continueAt(e.targetOf(block.Succ(0)), block, next, profile)
	case last.isBranch():
		test, taken, other := flagTest{last.Cond, last.kind}, e.targetOf(block.Succ(0)), e.targetOf(block.Succ(1))
		if taken == next || other != next && profile.Probability(block.Block, 0) < 0.5 {
			test, taken, other = test.negated(), other, taken
		}
		if test.kind == kindBranchUnlessParity {
			e.jumpIf(isa.CondP, other)
		}
		if e.jumpIf(test.cond, taken); test.kind == kindBranchOrParity {
			e.jumpIf(isa.CondP, taken)
		}
		e.continueAt(other, block, next, profile)
	}
}

// maxDispatchSize bounds, in instructions, the code that is repeated for each of an interpreter's cases.
const maxDispatchSize = 20

// continueAt goes on at a block: by falling through, by jumping, or, for the
// way to an interpreter's next dispatch, by repeating it. That saves a jump,
// and gives the branch predictor one history for each case.
func (e *emitter) continueAt(target int32, from *placedBlock, next int32, profile *analysis.Profile) {
	if target == next {
		return
	}
	path := e.dispatchPath(target, from, profile)
	if path == nil {
		e.put(isa.JMP, label(target))
	}
	for i, place := range path {
		following := int32(-1)
		if i+1 < len(path) {
			following = path[i+1]
		}
		e.writeBlock(&e.placed[place], following, profile)
	}
}

// dispatchPath returns the likely blocks from target to a jump table that from's loop holds, or nil.
func (e *emitter) dispatchPath(target int32, from *placedBlock, profile *analysis.Profile) []int32 {
	if !e.Optimize || len(e.tables) == 0 || e.loops.Of(from.Block) == nil || profile.IsRare(from.Block) {
		return nil
	}
	var path []int32
	for size := int32(0); ; {
		block := &e.placed[target]
		size += block.body.end - block.body.first + 1
		if size > maxDispatchSize || block.hasLabels || block.hasPrologue {
			return nil
		}
		path = append(path, target)
		switch last := block.last; {
		case last.kind == kindTable && e.loops.Of(block.Block) != nil && analysis.Dominators(e.f).Dominates(block.Block, from.Block):
			return path
		case last.kind == kindJump || last.isBranch() && profile.Probability(block.Block, 0) >= 0.5:
			target = e.targetOf(block.Succ(0))
		case last.isBranch():
			target = e.targetOf(block.Succ(1))
		default:
			return nil
		}
	}
}

package lanes

// Where lanes part and meet again.
//
// Blocks are emitted along the dominator tree. A block with one way in is
// emitted where that edge is taken. Any other waits for its parent's other
// descendants, and a block outside a loop waits for the loop's end.
//
// The effects of a divergent branch are found by sending a label down each of
// its edges, until one block holds all the lanes again (Rosemann, Moll and Hack,
// "An Abstract Interpretation for SPMD Divergence on Reducible Control Flow
// Graphs", POPL 2021).

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

type blockFacts struct {
	// parent is the block, or the header of the loop, after which it is emitted.
	parent *ir.Block
	// direct says that it is emitted on its one edge.
	direct bool
	// merges wait for this block's descendants.
	merges []*ir.Block
	// waits has a bit for each kind of operation in it that waits for other lanes.
	waits uint32

	// partial says that some of the parent's lanes may come while others do not.
	partial bool
	// mixes says that lanes may come by different edges, or in different iterations.
	mixes bool

	// diverges says that lanes may disagree on its branch. Then firstArm is
	// emitted first, and all lanes come to meeting, unless that is nil.
	diverges bool
	firstArm int
	meeting  *ir.Block
}

type loopFacts struct {
	// diverges says that some lanes may leave while others go round again.
	diverges bool
	// followers wait for the loop's end.
	followers []*ir.Block
	waits     uint32
}

const waitsAtBarrier = 1 << device.Barrier

type flow struct {
	nest     *analysis.LoopNest
	dom      *analysis.DomTree
	blocks   []blockFacts
	loops    []loopFacts
	obstacle *Obstacle
}

func newFlow(f *ir.Func) *flow {
	nest := analysis.Loops(f)
	c := &flow{nest: nest, dom: analysis.Dominators(f), blocks: make([]blockFacts, f.NumBlocks()), loops: make([]loopFacts, len(nest.Loops))}
	for _, b := range nest.Order {
		c.blocks[b.ID].waits = waitsIn(b)
		for loop := nest.Of(b); loop != nil; loop = loop.Parent {
			c.loops[loop.Index].waits |= c.blocks[b.ID].waits
		}
		if b != f.Entry() {
			c.place(b)
		}
	}
	return c
}

func (c *flow) place(b *ir.Block) {
	facts := &c.blocks[b.ID]
	facts.parent = c.dom.Parent(b)
	var left *analysis.Loop
	for loop := c.nest.Of(facts.parent); loop != nil && !loop.Contains(b); loop = loop.Parent {
		left = loop
	}
	switch {
	case left != nil:
		facts.parent = left.Header
		c.loops[left.Index].followers = append(c.loops[left.Index].followers, b)
	case len(b.Preds) == 1 || c.nest.IsHeader(b):
		facts.direct = true
	default:
		c.blocks[facts.parent.ID].merges = append(c.blocks[facts.parent.ID].merges, b)
	}
}

func waitsIn(b *ir.Block) (waits uint32) {
	for v := range b.Values() {
		switch op := device.OpOf(v); {
		case op.IsBarrier():
			waits |= waitsAtBarrier
		case op.IsWarpWide() && op != device.ActiveMask && device.OpOf(v.Arg(0)) != device.ActiveMask:
			waits |= 1 << op
		}
	}
	return waits
}

// arrival is a block that some lanes of a divergent branch have reached.
type arrival struct {
	block *ir.Block
	// label names the last place that all those lanes have in common.
	label int
	// arms has a bit for each of the branch's edges that they may have taken.
	arms int
}

// divergence follows the lanes of one branch.
type divergence struct {
	*flow
	from *ir.Block
	// pending is in the order of the nest.
	pending []arrival
	// By set of arms: what the lanes wait at while they are apart, and whether
	// they write in a block that cannot be emitted ahead of the other arm.
	waits   [4]uint32
	delayed [4]bool
	// leavesBarrier says that some lanes may leave a loop in which others go on to a barrier.
	leavesBarrier bool
}

// diverge records what follows from a branch on which lanes may disagree.
func (c *flow) diverge(from *ir.Block) {
	facts := &c.blocks[from.ID]
	facts.diverges = true
	d := divergence{flow: c, from: from}
	for i, e := range from.Succs {
		d.follow(from, arrival{e.Block, -1 - i, 1 << i})
	}
	for ended := false; len(d.pending) > 0; {
		next := d.pending[0]
		if d.pending = d.pending[1:]; len(d.pending) == 0 && !ended {
			facts.meeting = next.block
			break
		}
		ended = ended || len(next.block.Succs) == 0
		d.visit(next)
	}
	d.orderArms()
}

func (d *divergence) visit(a arrival) {
	b, facts := a.block, &d.blocks[a.block.ID]
	facts.partial = facts.partial || d.dom.Dominates(facts.parent, d.from)
	d.waits[a.arms] |= facts.waits
	if a.arms != bothArms && !d.isWithinArm(b, d.from.Succ(a.arms>>1)) && b.Last().Op != ir.OpUnreachable {
		d.delayed[a.arms] = d.delayed[a.arms] || writes(b)
	}
	for _, e := range b.Succs {
		d.follow(b, arrival{e.Block, a.label, a.arms})
	}
}

const bothArms = 3

func writes(b *ir.Block) bool {
	for v := range b.Values() {
		if v.MayWrite() && device.OpOf(v) != device.Count {
			return true
		}
	}
	return false
}

func leadsToWrite(from *ir.Block) bool {
	seen := make([]bool, from.Func.NumBlocks())
	for work := []*ir.Block{from}; len(work) > 0; work = work[1:] {
		if writes(work[0]) {
			return true
		}
		for _, e := range work[0].Succs {
			if !seen[e.Block.ID] {
				seen[e.Block.ID], work = true, append(work, e.Block)
			}
		}
	}
	return false
}

// isWithinArm reports whether b is emitted as part of one of the branch's arms.
func (d *divergence) isWithinArm(b, arm *ir.Block) bool {
	loop := d.nest.Of(d.from)
	return d.blocks[arm.ID].direct && d.dom.Dominates(arm, b) && (loop == nil || loop.Contains(b))
}

// follow takes lanes along an edge.
func (d *divergence) follow(source *ir.Block, a arrival) {
	loop := d.nest.Of(a.block)
	if !d.nest.IsHeader(a.block) || !loop.Contains(source) {
		at, isNew := d.arrive(a)
		if !isNew && at.label != a.label {
			d.mix(at)
		}
		at.arms |= a.arms
		return
	}
	if !loop.Contains(d.from) {
		return
	}
	// These lanes go round again while others have left, so they may leave at any time, by any exit.
	d.loops[loop.Index].diverges = true
	if d.loops[loop.Index].waits&waitsAtBarrier != 0 {
		d.waits[a.arms] |= waitsAtBarrier
		d.leavesBarrier = true
	}
	for _, e := range loop.Exits() {
		at, _ := d.arrive(arrival{block: e.Block.Succ(e.Index), arms: a.arms})
		d.mix(at)
	}
}

func (d *divergence) mix(at *arrival) {
	d.blocks[at.block.ID].mixes, at.label = true, int(at.block.ID)
}

// arrive returns the pending entry for a block, adding a if there is none.
func (d *divergence) arrive(a arrival) (at *arrival, isNew bool) {
	i, found := slices.BinarySearchFunc(d.pending, a, func(x, y arrival) int { return d.nest.Place(x.block) - d.nest.Place(y.block) })
	if !found {
		d.pending = slices.Insert(d.pending, i, a)
	}
	return &d.pending[i], !found
}

// orderArms lets the lanes that return finish their work before the others
// wait at a barrier, since those may then read it.
func (d *divergence) orderArms() {
	hasBarrier := func(arms int) bool { return d.waits[arms]&waitsAtBarrier != 0 }
	if hasBarrier(1) {
		d.blocks[d.from.ID].firstArm = 1
	}
	meeting := d.blocks[d.from.ID].meeting
	writesAfterLoop := d.leavesBarrier && meeting != nil && leadsToWrite(meeting)
	switch pos := d.from.Last().Pos; {
	case d.waits[1]&d.waits[2] != 0:
		d.obstacle = &Obstacle{pos, "threads on the two sides of a branch may wait for each other"}
	case hasBarrier(1) && d.delayed[2] || hasBarrier(2) && d.delayed[1] || writesAfterLoop:
		d.obstacle = &Obstacle{pos, "some threads leave and write memory while others wait at a barrier"}
	}
}

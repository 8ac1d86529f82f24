// Package pipeline simulates an out-of-order core on a loop, cycle by cycle.
// Instructions are dispatched in order into finite schedulers, their
// micro-operations issue oldest first, and they retire in order. All memory
// hits the first-level cache, and every branch is predicted.
package pipeline

import (
	"math"

	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// measuredSlots is about how much is timed once the window has filled.
const measuredSlots = 1500

// Cycles returns the cycles per iteration in the steady state.
func Cycles(g *bounds.Graph) float64 {
	inFlight := g.Model.Window/g.Slots() + 1
	warmUp, measured := 2*inFlight+1, max(4, measuredSlots/g.Slots())
	// Later iterations still compete with the last measured one.
	c := newCore(g, warmUp+measured+inFlight)
	start := c.runUntilRetired(warmUp * len(g.Instructions))
	return float64(c.runUntilRetired((warmUp+measured)*len(g.Instructions))-start) / float64(measured)
}

// step is one node in one iteration. Steps are numbered in program order.
type step struct {
	node int32
	// blockers counts the inputs that have not started, and one more until it is dispatched.
	blockers int32
	// Its micro-operations are count from first, of which unissued have still to issue.
	first, count, unissued int32
	// start is the earliest so far known; end is 0 until it has started.
	start, end int
}

// output is an edge seen from its source: the consumer is ahead steps later.
type output struct{ ahead, latency int }

type core struct {
	*bounds.Graph
	outputs [][]output
	// offsets says, for each use of each node, how long after the first it issues on an idle core.
	offsets [][]int
	steps   []step
	backEnd

	now int
	// wake is the next cycle in which something may happen.
	wake int
	// dispatched and retired count instructions, up to total.
	dispatched, retired, total int
	// The credits are what is left of this cycle's widths; a long instruction overdraws them.
	dispatchCredit, retireCredit int
	occupied                     int
	unblocked                    []int
}

func newCore(g *bounds.Graph, iterations int) *core {
	n := len(g.Nodes)
	c := &core{Graph: g, outputs: make([][]output, n), offsets: make([][]int, n), steps: make([]step, n*iterations), total: iterations * len(g.Instructions)}
	c.backEnd = newBackEnd(g, iterations)
	for i := range g.Nodes {
		c.offsets[i] = idleOffsets(g.Nodes[i].Uses)
		for _, edge := range g.Nodes[i].Inputs {
			c.outputs[edge.From] = append(c.outputs[edge.From], output{edge.Distance*n + i - edge.From, edge.Latency})
		}
	}
	for i := range c.steps {
		c.steps[i].node = int32(i % n)
		c.steps[i].blockers++
		for _, out := range c.outputs[i%n] {
			if i+out.ahead < len(c.steps) {
				c.steps[i+out.ahead].blockers++
			}
		}
	}
	return c
}

// idleOffsets finds the waiting among a step's own micro-operations, which its latency already includes.
func idleOffsets(uses []model.Use) []int {
	var busy [64]float64
	offsets := make([]int, len(uses))
	for i, use := range uses {
		best := -1
		for port := range use.Ports.All {
			if best < 0 || busy[port] < busy[best] {
				best = port
			}
		}
		offsets[i] = int(busy[best])
		busy[best] += use.Cycles
	}
	return offsets
}

func (c *core) runUntilRetired(count int) (cycle int) {
	for c.retired < count {
		c.now, c.wake = max(c.now+1, c.wake), math.MaxInt
		c.retire()
		c.issue()
		c.dispatch()
	}
	return c.now
}

func (c *core) wakeAt(cycle int) { c.wake = min(c.wake, cycle) }

// instruction returns the instruction with a number, and the number of its iteration's first step.
func (c *core) instruction(number int) (instruction *bounds.Instruction, base int) {
	return &c.Instructions[number%len(c.Instructions)], number / len(c.Instructions) * len(c.Nodes)
}

func (c *core) retire() {
	c.retireCredit = min(c.retireCredit, 0) + c.Model.Retire
	for ; c.retired < c.dispatched; c.retired++ {
		instruction, base := c.instruction(c.retired)
		if c.retireCredit <= 0 && instruction.Slots > 0 {
			c.wakeAt(c.now)
			return
		}
		for i := base + instruction.First; i < base+instruction.End; i++ {
			if end := c.steps[i].end; end == 0 {
				return
			} else if end > c.now {
				c.wakeAt(end)
				return
			}
		}
		c.retireCredit -= instruction.Slots
		c.occupied -= instruction.Slots
	}
}

func (c *core) dispatch() {
	c.dispatchCredit = min(c.dispatchCredit, 0) + c.Model.Dispatch
	for branches := 0; c.dispatched < c.total; c.dispatched++ {
		instruction, base := c.instruction(c.dispatched)
		if !instruction.Fused {
			if c.dispatchCredit <= 0 || branches == c.Model.TakenBranches && c.endsTaken(c.dispatched) {
				c.wakeAt(c.now)
				return
			}
			if c.occupied > 0 && c.occupied+instruction.Slots > c.Model.Window || !c.hasRoom(c.Nodes[instruction.First:instruction.End]) {
				return
			}
		}
		if instruction.Taken {
			branches++
		}
		c.dispatchCredit -= instruction.Slots
		c.occupied += instruction.Slots
		for i := base + instruction.First; i < base+instruction.End; i++ {
			c.enqueue(i)
			c.unblock(i, c.now+1)
			c.settle()
		}
		c.wakeAt(c.now)
	}
}

// endsTaken reports whether an instruction is a taken branch, or is fused with one.
func (c *core) endsTaken(number int) bool {
	this, _ := c.instruction(number)
	next, _ := c.instruction(number + 1)
	return this.Taken || next.Fused && next.Taken
}

// unblock removes one of a step's blockers, which lets it start at a cycle.
func (c *core) unblock(number, cycle int) {
	s := &c.steps[number]
	s.start = max(s.start, cycle)
	if s.blockers--; s.blockers == 0 {
		c.unblocked = append(c.unblocked, number)
	}
}

// settle offers the unblocked steps to their schedulers. Those that need no port are done at once.
func (c *core) settle() {
	for len(c.unblocked) > 0 {
		number := c.unblocked[len(c.unblocked)-1]
		c.unblocked = c.unblocked[:len(c.unblocked)-1]
		s := &c.steps[number]
		for op := s.first; op < s.first+s.count; op++ {
			c.operations[op].ready = s.start
			c.offer(op)
		}
		if s.count == 0 {
			c.begin(number)
		}
	}
}

// begin records that a step's start is final.
func (c *core) begin(number int) {
	s := &c.steps[number]
	s.end = max(s.start+c.Nodes[s.node].Latency, c.now+1)
	for _, out := range c.outputs[s.node] {
		if number+out.ahead < len(c.steps) {
			c.unblock(number+out.ahead, s.start+out.latency)
		}
	}
}

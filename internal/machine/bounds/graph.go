// Package bounds owns a loop's dependence graph, and the limits on its speed
// that need no simulation: ports, front end, critical path and carried chains.
package bounds

import (
	"slices"

	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/model"
)

// Graph is one iteration of a loop on a processor.
type Graph struct {
	Model        *model.Model
	Instructions []Instruction
	// Nodes are the instructions' steps in order. Within an iteration, edges only go forward.
	Nodes []Node
}

// Instruction is what the front end sees of one.
type Instruction struct {
	*machine.Instruction
	// Its nodes are those from First up to End.
	First, End int
	Slots      int
	// Fused says that it is a branch that has become part of the instruction before.
	Fused bool
}

// Node is a step with its cost.
type Node struct {
	*machine.Step
	model.Cost
	Instruction int
	Inputs      []Edge
	// Splits is the share of iterations in which its access crosses a cache line.
	Splits float64
	// Blocked says that it loads what a store wrote only in part, which cannot be forwarded.
	Blocked bool
}

// Edge says that a node starts at least Latency cycles after From did, Distance iterations earlier.
type Edge struct {
	From, Distance, Latency int
	Memory                  bool
}

// New builds a loop's graph. A step that the model does not know costs nothing,
// so callers check Model.Runs first.
func New(m *model.Model, loop []machine.Instruction) *Graph {
	g := &Graph{Model: m, Instructions: make([]Instruction, len(loop))}
	for i := range loop {
		instruction := Instruction{Instruction: &loop[i], First: len(g.Nodes)}
		for s := range loop[i].Steps {
			cost, _ := m.StepCost(&loop[i].Steps[s])
			g.Nodes = append(g.Nodes, Node{Step: &loop[i].Steps[s], Cost: cost, Instruction: i})
			instruction.Slots += cost.Slots
		}
		if m.Unlaminates && loop[i].Unlaminates {
			instruction.Slots++
		}
		instruction.End, instruction.Slots = len(g.Nodes), max(instruction.Slots, 1)
		if g.Instructions[i] = instruction; i > 0 {
			g.fuse(&g.Instructions[i-1], &g.Instructions[i])
		}
	}
	accesses := g.traceAccesses()
	g.chargeSplits(accesses)
	g.linkRegisters()
	g.linkMemory(accesses)
	return g
}

// fuse makes one micro-operation of a comparison and its branch, on the branch's ports.
func (g *Graph) fuse(first, branch *Instruction) {
	if branch.TestsFlags && first.Fusible && slices.Contains(g.Model.Fuses, first.Mnemonic) {
		g.Nodes[first.End-1].Uses, g.Nodes[branch.First].Cost = g.Nodes[branch.First].Uses, model.Cost{}
		branch.Slots, branch.Fused = 0, true
	}
}

func (g *Graph) linkRegisters() {
	// writers holds one more than the last node to write each register; at first, in the iteration before.
	var writers [machine.NumRegs]int
	for i := range g.Nodes {
		for _, r := range g.Nodes[i].Writes {
			writers[r] = i + 1
		}
	}
	for i := range g.Nodes {
		node := &g.Nodes[i]
		for _, r := range node.Reads {
			g.link(writers[r]-1, i, false)
		}
		g.link(writers[node.Accumulator]-1, i, true)
		for _, r := range node.Writes {
			writers[r] = i + 1
		}
	}
}

func (g *Graph) link(from, to int, accumulates bool) {
	if from < 0 {
		return
	}
	producer, consumer := &g.Nodes[from], &g.Nodes[to]
	edge := Edge{From: from, Latency: producer.Latency}
	if from >= to {
		edge.Distance = 1
	}
	if accumulates && consumer.Accumulate != 0 && producer.Accumulator != machine.NoReg {
		edge.Latency = max(0, producer.Latency-consumer.Latency+consumer.Accumulate)
	}
	if !slices.Contains(consumer.Inputs, edge) {
		consumer.Inputs = append(consumer.Inputs, edge)
	}
}

// Slots counts an iteration's share of the dispatch width.
func (g *Graph) Slots() (slots int) {
	for _, instruction := range g.Instructions {
		slots += instruction.Slots
	}
	return slots
}

// TakenBranches counts the branches that are taken in an iteration.
func (g *Graph) TakenBranches() (count int) {
	for _, instruction := range g.Instructions {
		if instruction.Taken {
			count++
		}
	}
	return count
}

// FrontEnd returns the cycles that it takes to fetch and dispatch an iteration.
func (g *Graph) FrontEnd() float64 {
	return max(float64(g.Slots())/float64(g.Model.Dispatch), float64(g.TakenBranches())/float64(g.Model.TakenBranches))
}

// Clone returns a copy whose model, and whose nodes' uses and inputs, may be changed.
func (g *Graph) Clone() *Graph {
	clone := &Graph{Model: new(*g.Model), Instructions: g.Instructions, Nodes: slices.Clone(g.Nodes)}
	for i := range clone.Nodes {
		node := &clone.Nodes[i]
		node.Uses, node.Inputs = slices.Clone(node.Uses), slices.Clone(node.Inputs)
	}
	return clone
}

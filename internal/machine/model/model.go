// Package model owns the processor models: their text format, the ones that
// are built in, and what they say an instruction costs.
package model

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// PortSet is a set of indexes into Model.Ports.
type PortSet uint64

// Count returns the number of ports in the set.
func (s PortSet) Count() int { return bits.OnesCount64(uint64(s)) }

// All yields the ports in order.
func (s PortSet) All(yield func(port int) bool) {
	for ; s != 0 && yield(bits.TrailingZeros64(uint64(s))); s &= s - 1 {
	}
}

// Use is one micro-operation: it holds any one of its ports for some cycles.
type Use struct {
	Ports  PortSet
	Cycles float64
}

// Cost is what a step takes.
type Cost struct {
	Latency int
	// Accumulate, if not 0, is the latency between the accumulators of two such steps.
	Accumulate int
	// Slots counts its share of the dispatch width and of the reorder window.
	Slots int
	Uses  []Use
}

// Scheduler is a queue in which micro-operations wait for their inputs and for one of its ports.
type Scheduler struct {
	Ports PortSet
	// Size entries can issue, and Overflow more can wait in order to enter.
	Size, Overflow int
}

// Model describes one processor core. docs/models.md explains its settings.
type Model struct {
	Name         string
	Architecture machine.Architecture
	// Checked says how it has been compared with hardware, and is empty if it has not.
	Checked string
	Ports   []string

	Dispatch, Retire, Window int
	// TakenBranches is how many the front end follows in a cycle.
	TakenBranches int
	Schedulers    []Scheduler
	// BindsPorts says that a micro-operation gets its port at dispatch, not at issue.
	BindsPorts, Unlaminates bool
	Eliminates              []machine.Idiom
	// Fuses lists the mnemonics that fuse with a branch, and Lacks the extensions that it does not have.
	Fuses, Lacks           []string
	LineBytes, VectorBytes int
	// Mispredict is in cycles, and the caches are in KiB. Only the optimizer uses them.
	Mispredict, L1, L2 int

	// rows holds, by mnemonic, the lines that price it, in the order of the text.
	rows map[string][]row
}

// row gives some fields of a cost to the forms with certain operands.
type row struct {
	operands string
	change   *change
}

// change is a cost line. What it leaves out stays as an earlier line had it.
type change struct {
	Cost
	setsLatency, setsAccumulate, setsSlots, setsUses bool
}

// anyOperands in a row stands for every form of the mnemonic that is already priced.
const anyOperands = "*"

// Cost returns what a form costs, and whether the processor has it.
func (m *Model) Cost(form machine.Form) (cost Cost, known bool) {
	for _, r := range m.rows[form.Mnemonic] {
		c := r.change
		if !hasWord(r.operands, form.Operands) && (!known || r.operands != anyOperands) || !known && !c.setsUses {
			continue
		}
		known = true
		if c.setsLatency {
			cost.Latency = c.Latency
		}
		if c.setsAccumulate {
			cost.Accumulate = c.Accumulate
		}
		if c.setsSlots {
			cost.Slots = c.Slots
		}
		if c.setsUses {
			cost.Uses = c.Uses
		}
	}
	return cost, known
}

func hasWord(text, word string) bool {
	for each := range strings.FieldsSeq(text) {
		if each == word {
			return true
		}
	}
	return false
}

// Knows reports whether the model prices any form of a mnemonic.
func (m *Model) Knows(mnemonic string) bool { return len(m.rows[mnemonic]) > 0 }

// StepCost returns what a step costs, and whether the processor can do it.
func (m *Model) StepCost(step *machine.Step) (Cost, bool) {
	if step.Idiom == machine.Bookkeeping {
		return Cost{}, true
	}
	cost, known := m.Cost(step.Form)
	if !known {
		cost, known = m.Cost(step.Kin)
	}
	if slices.Contains(m.Eliminates, step.Idiom) {
		return Cost{Slots: cost.Slots}, known
	}
	if step.Lanes > 1 {
		cost.Uses = slices.Repeat(cost.Uses, step.Lanes)
	}
	return cost, known
}

// Runs reports whether the processor has an instruction.
func (m *Model) Runs(instruction *machine.Instruction) bool {
	for i := range instruction.Steps {
		if _, known := m.StepCost(&instruction.Steps[i]); !known {
			return false
		}
	}
	return !slices.Contains(m.Lacks, instruction.Extension)
}

// PortNames returns the names of the ports in a set.
func (m *Model) PortNames(set PortSet) (names []string) {
	for port := range set.All {
		names = append(names, m.Ports[port])
	}
	return names
}

// FormatCost returns the line that a model's text has for a cost.
func (m *Model) FormatCost(cost Cost) string {
	text := "cost latency=" + strconv.Itoa(cost.Latency)
	if cost.Accumulate != 0 {
		text += " accumulate=" + strconv.Itoa(cost.Accumulate)
	}
	var uses []string
	for rest := cost.Uses; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count] == rest[0] {
			count++
		}
		use := strings.Join(m.PortNames(rest[0].Ports), "|")
		if count > 1 {
			use = strconv.Itoa(count) + "*" + use
		}
		if rest[0].Cycles != 1 {
			use += ":" + strconv.FormatFloat(rest[0].Cycles, 'g', 4, 64)
		}
		uses, rest = append(uses, use), rest[count:]
	}
	if len(uses) == 0 {
		uses = []string{"none"}
	}
	return text + " slots=" + strconv.Itoa(cost.Slots) + " ports=" + strings.Join(uses, "+")
}

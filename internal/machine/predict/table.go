package predict

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/bounds"
	"github.com/whet-compiler/whet/internal/machine/listing"
)

func (a *analysis) fillTable() {
	a.fillPressure()
	a.listDependences()
	a.trace(a.critical, func(i *Instruction) **float64 { return &i.CriticalPath })
	a.Chains = []Chain{}
	for i, chain := range a.chains {
		if i == 0 {
			a.trace(chain.Path, func(i *Instruction) **float64 { return &i.LoopCarried })
		}
		row := Chain{Cycles: rounded(chain.PerIteration()), Latency: chain.Latency(), Iterations: chain.Distance()}
		for _, edge := range chain.Path {
			row.Memory = row.Memory || edge.Memory
			row.Lines = append(row.Lines, a.Instructions[a.graph.Nodes[edge.From].Instruction].Line)
		}
		row.Lines = slices.Compact(row.Lines)
		a.Chains = append(a.Chains, row)
	}
}

func (a *analysis) fillPressure() {
	used := func(loads []float64) []float64 {
		kept := []float64{}
		for port, load := range loads {
			if rounded(a.pressure.Loads[port]) > 0 {
				kept = append(kept, rounded(load))
			}
		}
		return kept
	}
	a.Ports, a.Pressure = []string{}, used(a.pressure.Loads)
	for port, load := range a.pressure.Loads {
		if rounded(load) > 0 {
			a.Ports = append(a.Ports, a.model.Ports[port])
		}
	}
	for i, instruction := range a.graph.Instructions {
		loads := make([]float64, len(a.model.Ports))
		for _, node := range a.graph.Nodes[instruction.First:instruction.End] {
			a.pressure.AddShares(loads, node.Uses)
		}
		a.Instructions[i].Pressure, a.Instructions[i].Remark = used(loads), a.remark(i)
	}
}

// remark says what is special about an instruction's cost.
func (a *analysis) remark(index int) string {
	instruction := &a.graph.Instructions[index]
	switch {
	case a.Instructions[index].Unknown:
		return "unknown"
	case instruction.Fused:
		return "fused"
	}
	for _, node := range a.graph.Nodes[instruction.First:instruction.End] {
		switch {
		case node.Blocked:
			return "store forwarding fails"
		case node.Splits > 0:
			return fmt.Sprintf("%.0f%% split", 100*node.Splits)
		case slices.Contains(a.model.Eliminates, node.Idiom):
			return "eliminated"
		}
	}
	return ""
}

// trace adds a path's latencies to a column of the table.
func (a *analysis) trace(path bounds.Path, column func(*Instruction) **float64) {
	for _, edge := range path {
		cell := column(&a.Instructions[a.graph.Nodes[edge.From].Instruction])
		if *cell == nil {
			*cell = new(float64)
		}
		**cell += float64(edge.Latency)
	}
}

// link is an edge together with the node that it leads to.
type link struct {
	bounds.Edge
	to int
}

func linksOf(path bounds.Path) map[link]bool {
	links := map[link]bool{}
	for i, edge := range path {
		links[link{edge, path[(i+1)%len(path)].From}] = true
	}
	return links
}

// listDependences turns edges between steps into edges between instructions.
func (a *analysis) listDependences() {
	critical, carried := linksOf(a.critical), linksOf(nil)
	if len(a.chains) > 0 {
		carried = linksOf(a.chains[0].Path)
	}
	a.Dependences = []Dependence{}
	for _, instruction := range a.graph.Instructions {
		first := len(a.Dependences)
		for to := instruction.First; to < instruction.End; to++ {
			for _, edge := range a.graph.Nodes[to].Inputs {
				a.addDependence(first, edge, to, critical[link{edge, to}], carried[link{edge, to}])
			}
		}
	}
}

// addDependence merges an edge into those from index first on, which lead to the same instruction.
func (a *analysis) addDependence(first int, edge bounds.Edge, to int, critical, carried bool) {
	d := Dependence{From: a.graph.Nodes[edge.From].Instruction, To: a.graph.Nodes[to].Instruction, Distance: edge.Distance, Memory: edge.Memory}
	if d.From == d.To && d.Distance == 0 {
		return
	}
	at := slices.IndexFunc(a.Dependences[first:], func(old Dependence) bool {
		return old.From == d.From && old.Distance == d.Distance && old.Memory == d.Memory
	})
	if at < 0 {
		at, a.Dependences = len(a.Dependences)-first, append(a.Dependences, d)
	}
	// A load's latency shows on the way out of its instruction.
	if from := a.graph.Instructions[d.From].First; edge.From > from && a.graph.Nodes[from].Kind == machine.Load && edge.Latency == 0 {
		edge.Latency = a.graph.Nodes[from].Latency
	}
	merged := &a.Dependences[first+at]
	merged.Latency = max(merged.Latency, edge.Latency)
	merged.CriticalPath, merged.LoopCarried = merged.CriticalPath || critical, merged.LoopCarried || carried
}

// addNotes says what the prediction leaves out.
func (a *analysis) addNotes() {
	a.Notes = []string{}
	note := func(applies bool, text string) {
		if applies {
			a.Notes = append(a.Notes, text)
		}
	}
	has := func(is func(machine.Instruction) bool) bool { return slices.ContainsFunc(a.body, is) }
	note(slices.ContainsFunc(a.Instructions, func(i Instruction) bool { return i.Unknown }), "The cost of the unknown instructions is left out.")
	note(has(func(i machine.Instruction) bool { return i.Flow == machine.Call }), "The time spent in called functions is left out.")
	note(has(func(i machine.Instruction) bool { return i.Repeats }), "The time of a repeated string instruction depends on its length.")
	aside := len(a.source.Body) - len(a.source.Statements)
	note(aside > 0, fmt.Sprintf("This is one path through the loop, with every branch predicted; its other paths have %s more.", diag.Count(aside, "instruction")))
	note(a.Origin == listing.Snippet, "There is no marker and no loop, so the whole text is taken as a loop's body.")
}

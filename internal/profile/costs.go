package profile

import (
	"cmp"
	"slices"
)

// Cost is what is charged to a function or a line.
type Cost struct {
	// Self is the cost of the samples that ended there. Total is that of the samples
	// that passed through it, each once however deep the recursion.
	Self  int64 `json:"self"`
	Total int64 `json:"total"`
}

// functionCosts returns a cost for each of the profile's functions.
func (p *Profile) functionCosts() []Cost {
	costs := make([]Cost, len(p.Functions))
	lastSeen := make([]int, len(p.Functions))
	for i, sample := range p.Samples {
		costs[sample.Stack[len(sample.Stack)-1].Function].Self += sample.Value
		for _, frame := range sample.Stack {
			if lastSeen[frame.Function] != i+1 {
				lastSeen[frame.Function] = i + 1
				costs[frame.Function].Total += sample.Value
			}
		}
	}
	return costs
}

// Line is a source line and its cost. Its Self includes the libraries and system headers that it calls.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Function is the name of one that the line is in.
	Function string `json:"function"`
	Cost
}

// OwnFrame returns the index of a stack's innermost frame that is at a line of the user's, or -1.
func (p *Profile) OwnFrame(stack []Frame) int {
	for i, frame := range slices.Backward(stack) {
		if frame.Line > 0 && p.Functions[frame.Function].IsOwn() {
			return i
		}
	}
	return -1
}

// Lines returns the user's lines that are in some stack, costliest first.
func (p *Profile) Lines() []Line {
	type counted struct {
		Line
		lastSeen int
	}
	byPlace, byFrame := map[Line]*counted{}, map[Frame]*counted{}
	find := func(frame Frame) *counted {
		line, isKnown := byFrame[frame]
		if f := &p.Functions[frame.Function]; !isKnown && frame.Line > 0 && f.IsOwn() {
			place := Line{File: f.File, Line: int(frame.Line)}
			line = cmp.Or(byPlace[place], &counted{Line: Line{File: f.File, Line: place.Line, Function: f.Name}})
			byPlace[place] = line
		}
		byFrame[frame] = line
		return line
	}
	for i, sample := range p.Samples {
		var innermost *counted
		for _, frame := range sample.Stack {
			line := find(frame)
			if innermost = cmp.Or(line, innermost); line != nil && line.lastSeen != i+1 {
				line.lastSeen = i + 1
				line.Total += sample.Value
			}
		}
		if innermost != nil {
			innermost.Self += sample.Value
		}
	}
	lines := make([]Line, 0, len(byPlace))
	for _, line := range byPlace {
		lines = append(lines, line.Line)
	}
	slices.SortFunc(lines, func(a, b Line) int {
		return cmp.Or(costlier(a.Cost, b.Cost), cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return lines
}

func costlier(a, b Cost) int {
	return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total))
}

// Summary is a profile without its stacks, in the shape that --json prints.
type Summary struct {
	Kind  string `json:"sample_type"`
	Unit  string `json:"unit"`
	Total int64  `json:"total"`
	Count int64  `json:"samples,omitempty"`
	// ProcessTime is in nanoseconds.
	ProcessTime int64             `json:"process_time,omitempty"`
	Notes       []string          `json:"notes"`
	Functions   []FunctionSummary `json:"functions"`
	Lines       []Line            `json:"lines"`
}

// FunctionSummary is a function with its cost and its neighbours, costliest first.
type FunctionSummary struct {
	Function
	Cost
	Callers []Neighbour `json:"callers"`
	Callees []Neighbour `json:"callees"`
}

// Neighbour is a caller or a callee, and the part of a function's total that goes with it.
type Neighbour struct {
	// Index is into Summary.Functions.
	Index int    `json:"index"`
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// hottestFirst returns the functions' numbers by falling cost, and each one's rank in that order.
func (p *Profile) hottestFirst(costs []Cost) (order, ranks []int) {
	order, ranks = make([]int, len(costs)), make([]int, len(costs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(costlier(costs[a], costs[b]), cmp.Compare(p.Functions[a].Name, p.Functions[b].Name))
	})
	for rank, number := range order {
		ranks[number] = rank
	}
	return order, ranks
}

// Summary returns every function and line, costliest first.
func (p *Profile) Summary() *Summary {
	s := &Summary{p.Kind, p.Unit, p.Total, p.Count, int64(p.ProcessTime), append([]string{}, p.Notes...), []FunctionSummary{}, p.Lines()}
	g := p.graph()
	order, ranks := p.hottestFirst(g.costs[:g.root])
	neighbours := func(links []link) []Neighbour {
		list := []Neighbour{}
		for _, l := range links {
			if l.neighbour != g.root {
				list = append(list, Neighbour{ranks[l.neighbour], p.Functions[l.neighbour].Name, int64(l.own + 0.5)})
			}
		}
		return list
	}
	for _, number := range order {
		s.Functions = append(s.Functions, FunctionSummary{p.Functions[number], g.costs[number], neighbours(g.callers[number]), neighbours(g.callees[number])})
	}
	return s
}

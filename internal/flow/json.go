package flow

import "encoding/json"

type object = map[string]any

// JSON returns the value to encode for some results. docs/flow.md gives its shapes.
func JSON(results []*Result) any {
	functions := object{}
	for _, r := range results {
		value := r.resultJSON()
		if r.options.Trace {
			value = object{"result": value, "worklist": r.names(r.Worklist), "steps": mapped(r.Steps, r.stepJSON)}
		}
		functions[r.Function.Name] = value
	}
	return functions
}

func (r *Result) resultJSON() any {
	if r.Analysis.Name == "loops" && !r.options.Instructions {
		return object{"loops": mapped(r.Loops, r.loopJSON), "irreducible": mapped(r.Irreducible, func(region Region) object {
			return object{"blocks": r.names(region.Blocks), "entries": r.names(region.Entries)}
		})}
	}
	blocks := object{}
	for i, block := range r.Function.Blocks {
		switch {
		case r.options.Instructions || r.Analysis.Label == "":
			blocks[block.Name] = r.blockJSON(i)
		case r.Analysis.Name == "cfg":
			blocks[block.Name] = r.names(block.Successors)
		default:
			blocks[block.Name] = r.factsJSON(r.Blocks[i].In)
		}
	}
	return blocks
}

func (r *Result) loopJSON(loop Loop) object {
	value := object{"header": r.name(loop.Header), "blocks": r.names(loop.Blocks), "latches": r.names(loop.Latches), "depth": loop.Depth, "parent": nil}
	if loop.Parent != none {
		value["parent"] = r.name(loop.Parent)
	}
	return value
}

func (r *Result) blockJSON(index int) object {
	block, facts := r.Function.Blocks[index], r.Blocks[index]
	value := object{"in": r.factsJSON(facts.In), "out": r.factsJSON(facts.Out), "reachable": facts.IsReachable, "successors": r.names(block.Successors)}
	if r.options.Instructions {
		instructions := make([]object, len(block.Instrs))
		for i, in := range block.Instrs {
			instructions[i] = object{"text": in.Text, "in": r.factsJSON(facts.Points[i]), "out": r.factsJSON(facts.Points[i+1])}
		}
		value["instructions"] = instructions
	}
	return value
}

func (r *Result) stepJSON(step Step) object {
	return object{
		"block": r.name(step.Block), "in": r.factsJSON(step.In), "out": r.factsJSON(step.Out),
		"changed": step.Changed, "queued": r.names(step.Queued), "worklist": r.names(step.Worklist),
	}
}

// factsJSON returns a list of names, or for constants an object of values.
func (r *Result) factsJSON(facts []int) any {
	if r.Analysis.Name != "constants" {
		return mapped(facts, func(fact int) string { return r.Facts[fact].Name })
	}
	values := object{}
	for _, index := range facts {
		fact := r.Facts[index]
		if values[fact.Name] = fact.Value; json.Valid([]byte(fact.Value)) {
			values[fact.Name] = json.RawMessage(fact.Value)
		}
	}
	return values
}

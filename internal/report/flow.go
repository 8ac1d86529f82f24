package report

import (
	"strings"

	"github.com/whet-compiler/whet/internal/flow"
)

// shownWorklist is how much of each step's worklist a page keeps.
const shownWorklist = 12

type object = map[string]any

// Flow returns a page that draws each function's graph and dominator tree, and
// steps through its trace. sourceName says what to call a function.
func Flow(files []string, analysis flow.Analysis, results []*flow.Result, sourceName func(string) string) ([]byte, error) {
	functions := []object{}
	for _, r := range results {
		functions = append(functions, flowFunction(r, sourceName(r.Function.Name)))
	}
	return page{
		kind:    "flow",
		modules: []string{"graph"},
		Heading: strings.ToUpper(analysis.Title[:1]) + analysis.Title[1:],
		Subject: strings.Join(files, ", "),
		Data: object{"functions": functions, "analysis": object{
			"name": analysis.Name, "meaning": analysis.Meaning, "equations": analysis.Equations,
			"backward": analysis.Backward, "label": analysis.Label,
		}},
	}.render()
}

func flowFunction(r *flow.Result, name string) object {
	facts, blocks, steps := []string{}, []object{}, []object{}
	for _, fact := range r.Facts {
		facts = append(facts, fact.Text)
	}
	for i, parent := range r.ImmediateDominators() {
		block, found := r.Function.Blocks[i], r.Blocks[i]
		code := []string{}
		for _, in := range block.Instrs {
			code = append(code, in.Text)
		}
		blocks = append(blocks, object{
			"name": block.Name, "code": code, "successors": list(block.Successors), "parent": parent,
			"reachable": found.IsReachable, "solved": r.IsSolved(i), "in": list(found.In), "out": list(found.Out), "points": found.Points,
		})
	}
	for _, step := range r.Steps {
		steps = append(steps, object{
			"block": step.Block, "in": list(step.In), "out": list(step.Out), "changed": step.Changed, "queued": list(step.Queued),
			"worklist": list(step.Worklist[:min(len(step.Worklist), shownWorklist)]), "waiting": len(step.Worklist),
		})
	}
	return object{"name": name, "facts": facts, "blocks": blocks, "worklist": r.Worklist, "steps": steps}
}

// list makes an empty list encode as one, and not as null.
func list(numbers []int) []int {
	if numbers == nil {
		return []int{}
	}
	return numbers
}

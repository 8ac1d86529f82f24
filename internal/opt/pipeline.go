package opt

import "slices"

// step is a pass in a pipeline. Steps between module passes are run together
// on one function after another.
type step struct {
	name string
	// then runs only if the pass changed the function.
	then []step
}

// run lists passes that always run.
func run(names ...string) []step {
	steps := make([]step, len(names))
	for i, name := range names {
		steps[i].name = name
	}
	return steps
}

// cleanedUp is a function pass with the steps that follow it if it changed anything.
func cleanedUp(name string, then ...[]step) []step { return []step{{name, slices.Concat(then...)}} }

var unoptimized = slices.Concat[[]step]()

var optimized = slices.Concat(
	run("sroa"),
)

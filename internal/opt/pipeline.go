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

var unoptimized = run("prune", "squares", "alwaysinline", "dropcopies", "prune")

var tidy = run("simplify", "cfg")

var afterInlining = slices.Concat(run("sroa"), tidy)

var optimized = slices.Concat(
	run("prune", "library"),
	run("squares", "sroa", "simplify", "cfg"),
	run("globals", "arguments", "specialize", "prune"),

	// Callees first: make each function small and plain before its callers judge it.
	run("dispatch"),
	cleanedUp("inline", afterInlining),
	run("gvn", "copies", "loads", "stores", "sroa", "sccp", "simplify", "cfg"),
	// Calls through pointers in memory may have become direct.
	cleanedUp("inline", afterInlining, run("gvn", "loads", "stores"), tidy),
	cleanedUp("thread", tidy),
	cleanedUp("unpack", run("simplify"), cleanedUp("unpack", run("simplify"))),
	run("armloads"),
	cleanedUp("ifconvert", tidy),
	run("tailrec"),
	run("attrs"),
	run("dropcopies", "prune", "globals", "arguments"),

	// What is left is emitted: now make it fast, at the price of size.
	cleanedUp("isconstant", tidy),
	cleanedUp("selfinline", tidy),
	run("loads", "gvn", "cfg"),
	cleanedUp("thread", tidy),
	cleanedUp("switchtable", tidy),
	cleanedUp("rotate", tidy),
	cleanedUp("tallies", run("dce"), tidy),
	run("licm"),
	cleanedUp("unswitch", run("licm")),
	run("indvars"),
	run("tabulate"),
	cleanedUp("unroll", tidy, run("sroa", "gvn", "loads", "stores"), tidy),
	run("simplify", "gvn", "ifconvert", "cfg", "licm"),
	cleanedUp("nest", run("dce"), tidy, run("gvn", "licm")),
	cleanedUp("pin", tidy, run("gvn", "licm", "indvars")),
	cleanedUp("split", tidy, run("gvn", "licm")),
	run("idioms"),
	cleanedUp("vectorize", tidy, run("licm")),
	cleanedUp("search", tidy, run("licm")),
	cleanedUp("predicate", tidy, run("gvn")),
	run("carry", "version", "pre"),
	cleanedUp("unrolllate", tidy, run("gvn", "licm", "loads")),
	run("ranges"),
	run("stores", "slp", "fills", "dce"),
	tidy,
	run("bypass"),
	cleanedUp("reciprocals", run("gvn")),
	run("branches", "balance"),
	cleanedUp("strength", run("cfg")),
	run("sqrt", "divrem", "fuse", "sink"),
	run("prune"),
)

// interpreted is for a target whose cost is the number of instructions executed.
var interpreted = slices.Concat(
	run("prune", "simplify", "cfg", "arguments"),

	// Callees first. Recursion that becomes a loop can then be inlined.
	cleanedUp("inline", tidy),
	run("gvn", "loads", "stores", "sccp"), tidy,
	cleanedUp("thread", tidy),
	cleanedUp("returns", tidy),
	cleanedUp("tailrec", tidy),
	run("attrs"),
	run("prune", "arguments"),

	cleanedUp("selfinline", tidy),
	run("gvn", "loads", "cfg"),
	cleanedUp("thread", tidy),
	cleanedUp("rotate", tidy),
	run("licm"),
	cleanedUp("unswitch", run("licm")),
	run("indvars"),
	cleanedUp("unroll", tidy, run("gvn", "loads", "stores", "sccp"), tidy, run("licm", "indvars"), cleanedUp("unroll", tidy)),
	run("simplify", "gvn", "loads", "carry", "stores", "cfg"),
	cleanedUp("thread", tidy, run("gvn", "cfg")),
	run("available", "pre", "dce"),
	tidy,
	cleanedUp("returns", tidy),
	run("sink", "prune"),
)

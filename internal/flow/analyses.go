package flow

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis/dataflow"
)

// Analysis is one of the classic analyses.
type Analysis struct {
	// Name is what the command line calls it.
	Name, Title string
	// Meaning says what a fact means, and Equations how the solver finds it.
	Meaning, Equations string
	Backward           bool
	// Label is set for an analysis of the graph alone, whose answer for a block is one list, and names that list.
	Label string
	solve func(*Result)
}

// Analyses returns every analysis.
func Analyses() []Analysis {
	return []Analysis{
		{
			Name: "cfg", Title: "control-flow graph", Label: "state", solve: solveReachability,
			Meaning:   "A block is reachable if some path from the entry leads to it.",
			Equations: "reachable(B) = B is the entry, or some predecessor is reachable",
		},
		{
			Name: "dominators", Title: "dominators", Label: "dominators", solve: solveDominators,
			Meaning:   "A dominates B if every path from the entry to B passes through A.",
			Equations: "dominators(B) = {B} ∪ ⋂ dominators(P) over predecessors P",
		},
		{
			Name: "frontiers", Title: "dominance frontiers", Label: "frontier", Backward: true, solve: solveFrontiers,
			Meaning:   "A's frontier holds each block that A does not strictly dominate, but one of whose predecessors A dominates.",
			Equations: "frontier(B) = (successors(B) ∪ ⋃ frontier(C) over children C in the dominator tree) − children(B)",
		},
		{
			Name: "loops", Title: "natural loops", Label: "in loops", Backward: true, solve: solveLoops,
			Meaning:   "A block is in H's loop if it reaches an edge back to H, from a block that H dominates, without passing H.",
			Equations: "loops(B) = ⋃ over successors S of loops(S), with S if S dominates B and without it otherwise",
		},
		{
			Name: "live", Title: "live variables", Backward: true, solve: solveLiveness,
			Meaning:   "A variable is live if some path from here reads it before assigning it.",
			Equations: "out(B) = ⋃ in(S) over successors S;  in(B) = read(B) ∪ (out(B) − assigned(B))",
		},
		{
			Name: "reaching", Title: "reaching definitions", solve: solveReaching,
			Meaning:   "A definition reaches here if some path from it does not assign its variable again.",
			Equations: "in(B) = ⋃ out(P) over predecessors P;  out(B) = made(B) ∪ (in(B) − overwritten(B))",
		},
		{
			Name: "constants", Title: "constant propagation", solve: solveConstants,
			Meaning:   "A variable is constant if it has the same value on every path that assigns it.",
			Equations: "in(B) = what out(P) agree on over predecessors P, and ? where they differ;  out(B) = B evaluated on in(B)",
		},
		{
			Name: "available", Title: "available expressions", solve: solveExpressions,
			Meaning:   "An expression is available if every path to here computes it and then leaves its operands alone.",
			Equations: "in(B) = ⋂ out(P) over predecessors P;  out(B) = computed(B) ∪ (in(B) − killed(B))",
		},
		{
			Name: "busy", Title: "very busy expressions", Backward: true, solve: solveExpressions,
			Meaning:   "An expression is very busy if every path from here computes it before changing an operand.",
			Equations: "out(B) = ⋂ in(S) over successors S;  in(B) = computed(B) ∪ (out(B) − killed(B))",
		},
	}
}

// Options ask for more than the facts at the ends of each block.
type Options struct {
	Instructions, Trace bool
}

// Result is an analysis of one function. Its lists of facts hold indices of Facts.
type Result struct {
	Analysis Analysis
	Function *Function
	Facts    []Fact
	// Blocks runs beside the function's.
	Blocks []BlockResult
	// Loops and Irreducible are found only by the analysis of loops.
	Loops       []Loop
	Irreducible []Region
	// Worklist is the solver's first, and Steps what it then did.
	Worklist []int
	Steps    []Step

	options Options
	graph   *dataflow.Graph
}

// Fact is something that may hold at a point.
type Fact struct {
	// Text is for people. Name has no sigil, and Value is a constant's.
	Text, Name, Value string
	// isWorking marks what the solver needs to know, but the answer leaves out.
	isWorking bool
}

// BlockResult is what holds in a block.
type BlockResult struct {
	IsReachable bool
	// In and Out are the same for an analysis with a Label.
	In, Out []int
	// Points has the facts before each instruction, and then after the last.
	Points [][]int
}

// Step is one visit of the solver to a block.
type Step struct {
	Block   int
	In, Out []int
	// Changed says whether the facts that flow on differ from the last visit's, or from the first guess.
	Changed          bool
	Queued, Worklist []int
}

// Run analyses a function.
func (a Analysis) Run(f *Function, options Options) *Result {
	if a.Label == "" && f.rolledBack != nil {
		f = f.rolledBack
	}
	r := &Result{Analysis: a, Function: f, Blocks: make([]BlockResult, len(f.Blocks)), options: options, graph: f.graph()}
	order, reachable := r.graph.Order()
	for _, block := range order[:reachable] {
		r.Blocks[block].IsReachable = true
	}
	a.solve(r)
	return r
}

// RunAll analyses each function.
func (a Analysis) RunAll(functions []*Function, options Options) []*Result {
	return mapped(functions, func(f *Function) *Result { return a.Run(f, options) })
}

// Predecessors returns the blocks that lead to one.
func (r *Result) Predecessors(block int) []int { return r.graph.Predecessors[block] }

// IsSolved reports whether a block has facts. One that never runs has them only if they depend on what follows it.
func (r *Result) IsSolved(block int) bool {
	return r.Blocks[block].IsReachable || r.Analysis.Backward && r.Analysis.Label == ""
}

// lattice is how the facts of an analysis are found and listed.
type lattice[F any] struct {
	dataflow.Problem[F]
	// graph is the one to solve on, if not the function's.
	graph *dataflow.Graph
	// apply changes a fact by one instruction, and clone makes the copy that it may change.
	// An analysis of the graph alone has a Transfer in their place.
	apply func(in *Instr, fact F)
	clone func(F) F
	list  func(F) []int
}

// solve fills in a result.
func solve[F any](r *Result, l lattice[F]) {
	l.Backward = r.Analysis.Backward
	if l.graph == nil {
		l.graph = r.graph
	}
	if l.apply != nil {
		l.Transfer = func(block int, fact F) F { return l.walk(r.Function.Blocks[block].Instrs, fact, func(int, F) {}) }
	}
	ends := func(in, out F) ([]int, []int) {
		switch {
		case l.apply != nil:
			return l.list(in), l.list(out)
		case l.Backward:
			out = in
		}
		answer := l.list(out)
		return answer, answer
	}
	if r.options.Trace {
		r.Worklist = r.solvedOnly(dataflow.Schedule(l.graph, l.Backward))
		l.Observe = func(step dataflow.Step[F]) {
			if in, out := ends(step.In, step.Out); r.IsSolved(step.Node) {
				r.Steps = append(r.Steps, Step{step.Node, in, out, step.Changed, r.solvedOnly(step.Queued), r.solvedOnly(step.Worklist)})
			}
		}
	}
	solution := dataflow.Solve(l.graph, l.Problem)
	for i := range r.Blocks {
		block := &r.Blocks[i]
		if r.IsSolved(i) {
			in, out := ends(solution.In[i], solution.Out[i])
			block.In, block.Out = r.answer(in), r.answer(out)
		}
		if r.options.Instructions {
			block.Points = l.points(r, i, solution)
		}
	}
}

// walk carries a fact through instructions, and tells visit of each point that it comes to.
func (l *lattice[F]) walk(instrs []Instr, fact F, visit func(point int, fact F)) F {
	fact = l.clone(fact)
	for i := range instrs {
		point := i + 1
		if l.Backward {
			i = len(instrs) - 1 - i
			point = i
		}
		l.apply(&instrs[i], fact)
		visit(point, fact)
	}
	return fact
}

func (l *lattice[F]) points(r *Result, block int, solution dataflow.Solution[F]) [][]int {
	instrs := r.Function.Blocks[block].Instrs
	start, listed := solution.In[block], r.Blocks[block].In
	if l.Backward {
		start, listed = solution.Out[block], r.Blocks[block].Out
	}
	points := slices.Repeat([][]int{listed}, len(instrs)+1)
	if l.apply != nil && r.IsSolved(block) {
		l.walk(instrs, start, func(point int, fact F) { points[point] = r.answer(l.list(fact)) })
	}
	return points
}

func (r *Result) solvedOnly(blocks []int) []int {
	return slices.DeleteFunc(slices.Clone(blocks), func(block int) bool { return !r.IsSolved(block) })
}

func (r *Result) answer(facts []int) []int {
	return slices.DeleteFunc(facts, func(fact int) bool { return r.Facts[fact].isWorking })
}

// setLattice completes a problem whose sets hold indices of the result's facts.
func setLattice(problem dataflow.Problem[dataflow.Set], apply func(*Instr, dataflow.Set)) lattice[dataflow.Set] {
	return lattice[dataflow.Set]{Problem: problem, apply: apply, clone: slices.Clone[dataflow.Set], list: members}
}

func members(s dataflow.Set) []int { return slices.Collect(s.All()) }

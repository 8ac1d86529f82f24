package egraph

import (
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
)

// choice is a formula of a class. It refers to earlier choices, so it has no cycles.
type choice struct {
	node Class
	args [3]int32
	cost int
	// score is the estimated bits of error plus the price of the cost.
	score float64
}

// Extractor picks formulas from a saturated graph, and keeps its memory between picks.
type Extractor struct {
	*Graph
	choices []choice
	// columns holds each choice's values and errors.
	columns []float64
	width   int
	// best is each class's choice, and tried the number of choices when each node was last looked at.
	best, tried []int32
}

// Extractor returns an extractor for the graph, which must not change any more.
func (g *Graph) Extractor() *Extractor {
	return &Extractor{Graph: g, best: make([]int32, len(g.nodes)), tried: make([]int32, len(g.nodes))}
}

const (
	maxPasses = 8
	// minGain is how much better a later form must be, in bits. Near ties go to the user's own form.
	minGain = 0.02
)

// Extract returns the form of a class with the least estimated error at some
// points, plus price bits for each unit of cost. All forms of a class have the same
// true value, so their errors compare without ground truth, from the leaves up.
func (e *Extractor) Extract(root Class, points *ieee.Evaluator, count int, price float64) *expr.Node {
	e.choices, e.width = append(e.choices[:0], choice{}), count
	clear(e.best)
	clear(e.tried)
	for range maxPasses {
		before := len(e.choices)
		for i := range e.nodes {
			if c := e.find(Class(i)); !e.isDuplicate[i] && (!e.facts[c].isNumber() || e.members[c][0] == Class(i)) {
				e.consider(Class(i), c, points, price)
			}
		}
		if e.Steps += 10 * len(e.nodes); len(e.choices) == before {
			break
		}
	}
	if e.best[e.find(root)] == 0 {
		return nil
	}
	return e.formula(e.best[e.find(root)], map[int32]*expr.Node{})
}

func (e *Extractor) estimate(index int32) ieee.Estimate {
	start := 2 * e.width * int(index)
	return ieee.Estimate{Values: e.columns[start : start+e.width], Errors: e.columns[start+e.width : start+2*e.width]}
}

func (e *Extractor) consider(member, class Class, points *ieee.Evaluator, price float64) {
	n := &e.nodes[member]
	op := n.operation()
	next, newest := choice{node: member, cost: op.Cost()}, int32(0)
	for i := range op.Arity() {
		if next.args[i] = e.best[n.args[i]]; next.args[i] == 0 {
			return
		}
		if newest = max(newest, next.args[i]); i == 0 || next.args[i] != next.args[0] {
			next.cost += e.choices[next.args[i]].cost
		}
	}
	index, rival := int32(len(e.choices)), e.best[class]
	if newest < e.tried[member] {
		return
	}
	if e.tried[member] = index; rival != 0 && price*float64(next.cost) >= e.choices[rival].score-minGain {
		return
	}
	for len(e.columns) < 2*e.width*int(index+1) {
		e.columns = append(e.columns, make([]float64, 1024)...)
	}
	out := e.estimate(index)
	e.evaluate(n, &next, out, points)
	for i := range e.width {
		next.score += points.Bits(out, i)
	}
	if next.score = next.score/float64(e.width) + price*float64(next.cost); rival == 0 || next.score < e.choices[rival].score-minGain {
		e.choices, e.best[class] = append(e.choices, next), index
	}
}

func (e *Extractor) evaluate(n *node, next *choice, out ieee.Estimate, points *ieee.Evaluator) {
	e.Steps += 60
	op := n.operation()
	if op == expr.Variable {
		leaf := e.formulas.Node(int(n.args[0]))
		estimate := points.Estimates(leaf)[leaf]
		copy(out.Values, estimate.Values)
		copy(out.Errors, estimate.Errors)
		return
	}
	var args [3]ieee.Estimate
	for i := range args {
		args[i] = e.estimate(next.args[min(i, op.Arity()-1)])
	}
	points.Apply(op, out.Values, args[0].Values, args[1].Values, args[2].Values)
	points.Propagate(op, out, &args)
}

func (e *Extractor) formula(index int32, built map[int32]*expr.Node) *expr.Node {
	if built[index] != nil {
		return built[index]
	}
	chosen := e.choices[index]
	n := e.nodes[chosen.node]
	op := n.operation()
	if op == expr.Variable {
		return e.formulas.Node(int(n.args[0]))
	}
	args := make([]*expr.Node, op.Arity())
	for i := range args {
		args[i] = e.formula(chosen.args[i], built)
	}
	// People write 2 * x, but x + 2.
	if op.IsCommutative() && (args[0].Op == expr.Number && op != expr.Mul && op != expr.Fma || args[1].Op == expr.Number && (op == expr.Mul || op == expr.Fma)) {
		args[0], args[1] = args[1], args[0]
	}
	built[index] = e.formulas.Apply(op, args...)
	return built[index]
}

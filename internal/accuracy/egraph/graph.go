// Package egraph owns equality saturation: it holds very many forms of one
// formula at once, and picks the one that rounds best on given inputs.
// The structure is that of egg (Willsey and others, POPL 2021).
package egraph

import (
	"math"
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/algebra"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
)

// Class names a set of equal formulas. It is also the index of the node that founded it.
type Class int32

// node is an operation on classes. A leaf has the op Variable, and an expr.Node's ID for its first argument.
type node struct {
	args [3]Class
	op   Class
}

func (n node) operation() expr.Op { return expr.Op(n.op) }

// NumProbes is the number of points at which every class is evaluated.
const NumProbes = 6

// facts is what is known of a class.
type facts struct {
	// constant is its value, if that is a Number or a Named.
	constant      *expr.Node
	isNonNegative bool
	// values and errors estimate it at the probes. A rule that holds almost everywhere can
	// still meet a divisor that is always zero; comparing these keeps the damage out.
	values, errors [NumProbes]float64
}

func (f *facts) estimate() ieee.Estimate {
	return ieee.Estimate{Values: f.values[:], Errors: f.errors[:]}
}

func (f *facts) isNumber() bool { return f.constant != nil && f.constant.Op == expr.Number }

func (f *facts) isSure(probe int) bool {
	value, err := math.Abs(f.values[probe]), f.errors[probe]
	return err < 1e-3*value && !math.IsInf(value, 0) || err == 0 && value == 0
}

// isLostBeside reports whether f has no meaning at any probe, or at a moderate one where known has.
func (f *facts) isLostBeside(known *facts) bool {
	for i, err := range f.errors[:NumProbes-1] {
		if math.IsInf(err, 1) && known.isSure(i) {
			return true
		}
	}
	return math.IsInf(slices.Min(f.errors[:]), 1)
}

// Graph is an e-graph.
type Graph struct {
	formulas *expr.Graph
	probes   *ieee.Evaluator
	// nonNegative says which variables are.
	nonNegative []bool

	nodes   []node
	parents []Class
	facts   []facts
	// isDuplicate marks the nodes that merging has made equal to an earlier one.
	isDuplicate []bool
	index       map[node]Class
	imported    map[*expr.Node]Class

	// members lists each class's nodes and byOp each operation's, as of the last rebuild.
	members [][]Class
	byOp    [expr.NumOps][]Class
	// Steps counts the work done, in floating-point additions.
	Steps int
}

// New returns an empty e-graph. The probes are NumProbes inputs. All but the last are of moderate
// size and have no special relation, so that no sound formula loses everything there.
func New(formulas *expr.Graph, probes *ieee.Evaluator, nonNegative []bool) *Graph {
	return &Graph{formulas: formulas, probes: probes, nonNegative: nonNegative, index: map[node]Class{}, imported: map[*expr.Node]Class{}}
}

func (g *Graph) find(c Class) Class {
	for g.parents[c] != c {
		g.parents[c] = g.parents[g.parents[c]]
		c = g.parents[c]
	}
	return c
}

func (g *Graph) canonical(n node) node {
	for i := range n.operation().Arity() {
		n.args[i] = g.find(n.args[i])
	}
	if n.operation().IsCommutative() && n.args[0] > n.args[1] {
		n.args[0], n.args[1] = n.args[1], n.args[0]
	}
	return n
}

// Add puts a formula in. Its conditions stay as they are.
func (g *Graph) Add(formula *expr.Node) Class {
	if c, ok := g.imported[formula]; ok {
		return c
	}
	n := node{op: Class(expr.Variable), args: [3]Class{Class(formula.ID)}}
	if len(formula.Args) > 0 && !formula.Op.IsTest() {
		n.op = Class(formula.Op)
		for i, arg := range formula.Args {
			n.args[i] = g.Add(arg)
		}
	}
	g.imported[formula] = g.insert(n, none)
	return g.imported[formula]
}

// none is no class.
const none Class = -1

// insert returns a node's class. If it is made to rewrite another class, it gets none if it is
// meaningless where that one is not, as a division by zero is: from that anything would follow.
func (g *Graph) insert(n node, rewritten Class) Class {
	n = g.canonical(n)
	if c, ok := g.index[n]; ok {
		return c
	}
	g.Steps += 400
	c := Class(len(g.nodes))
	g.facts = append(g.facts, facts{})
	if g.probe(n, &g.facts[c]); rewritten != none && g.facts[c].isLostBeside(&g.facts[g.find(rewritten)]) {
		g.facts = g.facts[:c]
		return none
	}
	g.nodes, g.parents, g.isDuplicate = append(g.nodes, n), append(g.parents, c), append(g.isDuplicate, false)
	g.index[n] = c
	g.analyze(c)
	return c
}

// probe fills in the first facts about a node.
func (g *Graph) probe(n node, f *facts) {
	op := n.operation()
	if op == expr.Variable {
		leaf := g.formulas.Node(int(n.args[0]))
		estimate := g.probes.Estimates(leaf)[leaf]
		f.values, f.errors = [NumProbes]float64(estimate.Values), [NumProbes]float64(estimate.Errors)
		if leaf.Op == expr.Number || leaf.Op == expr.Named {
			f.constant = leaf
		}
		f.isNonNegative = f.constant != nil && leaf.Rounded >= 0 || leaf.Op == expr.Variable && g.nonNegative[leaf.Index]
		return
	}
	var args [3]ieee.Estimate
	for i := range args {
		args[i] = g.facts[n.args[i%op.Arity()]].estimate()
	}
	g.probes.Apply(op, f.values[:], args[0].Values, args[1].Values, args[2].Values)
	g.probes.Propagate(op, f.estimate(), &args)
}

// analyze learns what it can of a node's class and arguments.
func (g *Graph) analyze(c Class) {
	n := g.nodes[c]
	op := n.operation()
	if op == expr.Variable {
		return
	}
	f, a, b := &g.facts[g.find(c)], &g.facts[g.find(n.args[0])], &g.facts[g.find(n.args[min(1, op.Arity()-1)])]
	switch op {
	case expr.Sqrt, expr.Acosh:
		f.isNonNegative, a.isNonNegative = true, true
	case expr.Log, expr.Log2, expr.Log10:
		a.isNonNegative = true
	case expr.Fabs, expr.Hypot, expr.Exp, expr.Exp2, expr.Cosh, expr.Acos, expr.Erfc:
		f.isNonNegative = true
	case expr.Add, expr.Mul, expr.Div, expr.Fmin, expr.Fmax:
		f.isNonNegative = f.isNonNegative || a.isNonNegative && b.isNonNegative || op == expr.Mul && a == b
	case expr.Pow:
		// A base is negative only where its exponent happens to be an integer.
		a.isNonNegative = a.isNonNegative || !b.isNumber()
		f.isNonNegative = f.isNonNegative || a.isNonNegative
	case expr.Cbrt, expr.Log1p, expr.Expm1, expr.Atan, expr.Sinh, expr.Tanh, expr.Asinh:
		f.isNonNegative = f.isNonNegative || a.isNonNegative
	}
	if !f.isNumber() && a.isNumber() && b.isNumber() {
		if value := fold(op, a.constant, b.constant); value != nil {
			g.Merge(c, g.Add(g.formulas.Number(value)))
		}
	}
}

// maxFoldedBits keeps constants from growing without end.
const maxFoldedBits = 3000

func fold(op expr.Op, x, y *expr.Node) *big.Rat {
	a, b, result := x.Exact, y.Exact, new(big.Rat)
	size := a.Num().BitLen() + a.Denom().BitLen()
	if size+b.Num().BitLen()+b.Denom().BitLen() > maxFoldedBits {
		return nil
	}
	switch k, isInteger := y.Integer(); {
	case op == expr.Add:
		return result.Add(a, b)
	case op == expr.Sub:
		return result.Sub(a, b)
	case op == expr.Mul:
		return result.Mul(a, b)
	case op == expr.Div && b.Sign() != 0:
		return result.Quo(a, b)
	case op == expr.Neg:
		return result.Neg(a)
	case op == expr.Fabs:
		return result.Abs(a)
	case op == expr.Pow && isInteger && k >= 0 && k*size <= maxFoldedBits:
		return result.SetFrac(new(big.Int).Exp(a.Num(), b.Num(), nil), new(big.Int).Exp(a.Denom(), b.Num(), nil))
	case op == expr.Sqrt:
		if root, ok := algebra.ExactRoot(a); ok {
			return root
		}
	}
	return nil
}

// Merge records that another form equals a known one, unless the probes show otherwise.
func (g *Graph) Merge(known, other Class) {
	known, other = g.find(known), g.find(other)
	a, b := &g.facts[known], &g.facts[other]
	if known == other || a.isNumber() && b.isNumber() {
		return
	}
	for i, value := range a.values {
		if a.isSure(i) && math.Abs(value-b.values[i]) > 16*(a.errors[i]+b.errors[i]) {
			return
		}
	}
	if !b.isLostBeside(a) {
		g.union(known, other)
	}
}

// union keeps the older class, so that the forms nearest to the original come first.
func (g *Graph) union(a, b Class) {
	kept, gone := &g.facts[min(a, b)], &g.facts[max(a, b)]
	g.parents[max(a, b)] = min(a, b)
	kept.isNonNegative = kept.isNonNegative || gone.isNonNegative
	if gone.isNumber() || kept.constant == nil {
		kept.constant = gone.constant
	}
	for i, err := range gone.errors {
		// A form with a wider domain must not raise what is asked of the others.
		if err < kept.errors[i] && (!math.IsNaN(kept.values[i]) || gone.isNumber()) {
			kept.values[i], kept.errors[i] = gone.values[i], err
		}
	}
}

// rebuild merges the nodes whose arguments have become equal, and lists the members afresh.
func (g *Graph) rebuild() {
	for changed := true; changed; {
		changed = false
		g.Steps += 30 * len(g.nodes)
		for c := Class(0); int(c) < len(g.nodes); c++ {
			n := g.canonical(g.nodes[c])
			if g.isDuplicate[c] || n == g.nodes[c] {
				continue
			}
			delete(g.index, g.nodes[c])
			g.nodes[c], changed = n, true
			if twin, ok := g.index[n]; !ok {
				g.index[n] = c
			} else if g.index[n], g.isDuplicate[max(c, twin)] = min(c, twin), true; g.find(c) != g.find(twin) {
				g.union(g.find(c), g.find(twin))
			}
			g.analyze(c)
		}
	}
	g.members = append(g.members, make([][]Class, len(g.nodes)-len(g.members))...)
	for op := range g.byOp {
		g.byOp[op] = g.byOp[op][:0]
	}
	for i, n := range g.nodes {
		g.members[i] = g.members[i][:0]
		// A number needs no other form.
		if c := g.find(Class(i)); !g.isDuplicate[i] && (!g.facts[c].isNumber() || g.isLeaf(n, g.facts[c].constant)) {
			g.members[c], g.byOp[n.op] = append(g.members[c], Class(i)), append(g.byOp[n.op], Class(i))
		}
	}
}

func (g *Graph) isLeaf(n node, leaf *expr.Node) bool {
	return n.operation() == expr.Variable && int(n.args[0]) == leaf.ID
}

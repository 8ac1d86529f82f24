// Package expr owns formulas: their operations, the floating-point formats,
// and a graph in which equal subexpressions are the same node.
package expr

import (
	"math"
	"math/big"
)

// Problem is a formula whose accuracy is in question.
type Problem struct {
	Name      string
	Variables []string
	Graph     *Graph
	// Body is the program, and Spec the real function that it should compute.
	Body, Spec *Node
	// Pre holds for the inputs that matter.
	Pre *Node
}

// Node is an expression. Nodes never change, and equal ones are the same pointer.
type Node struct {
	Op Op
	// ID is dense within the graph, and larger than those of the arguments.
	ID    int
	Graph *Graph
	Args  []*Node
	// Uses has bit i set if variable i occurs. The last bit stands for all from there on.
	Uses uint64
	// Index says which variable this is.
	Index int
	// Exact is a Number's value. Rounded is a Number's or a Named's, in the graph's format.
	Exact   *big.Rat
	Rounded float64
	// Name is a Named's, and Definition its real value if it has one.
	Name       string
	Definition *Node

	visited int
}

type nodeKey struct {
	op   Op
	args [3]int32
}

// Graph holds the nodes of one problem. It is for one goroutine at a time.
type Graph struct {
	Format    Format
	nodes     []*Node
	interior  map[nodeKey]*Node
	constants map[string]*Node
	visit     int
}

// NewGraph returns an empty graph whose arithmetic is in a format.
func NewGraph(format Format) *Graph {
	return &Graph{Format: format, interior: map[nodeKey]*Node{}, constants: map[string]*Node{}}
}

// Node returns the node with an ID.
func (g *Graph) Node(id int) *Node { return g.nodes[id] }

func (g *Graph) add(n *Node) *Node {
	n.ID, n.Graph = len(g.nodes), g
	g.nodes = append(g.nodes, n)
	return n
}

// Variable returns input number i.
func (g *Graph) Variable(i int) *Node {
	key := nodeKey{Variable, [3]int32{int32(i)}}
	if g.interior[key] == nil {
		g.interior[key] = g.add(&Node{Op: Variable, Index: i, Uses: 1 << min(i, 63)})
	}
	return g.interior[key]
}

// Number returns a rational constant. The caller must not change it afterwards.
func (g *Graph) Number(r *big.Rat) *Node {
	key := r.RatString()
	if g.constants[key] == nil {
		g.constants[key] = g.add(&Node{Op: Number, Exact: r, Rounded: g.Format.Nearest(r)})
	}
	return g.constants[key]
}

// Int returns an integer constant.
func (g *Graph) Int(n int) *Node { return g.Ratio(n, 1) }

// Ratio returns the constant a/b.
func (g *Graph) Ratio(a, b int) *Node { return g.Number(big.NewRat(int64(a), int64(b))) }

// Float returns the constant x, exactly.
func (g *Graph) Float(x float64) *Node {
	switch {
	case math.IsNaN(x):
		return g.Named("NAN")
	case math.IsInf(x, 1):
		return g.Named("INFINITY")
	case math.IsInf(x, -1):
		return g.Named("INFINITY").Apply(Neg)
	}
	return g.Number(new(big.Rat).SetFloat64(x))
}

// Named returns a constant that ConstantNamed knows.
func (g *Graph) Named(name string) *Node {
	if g.constants[name] == nil {
		constant, _ := ConstantNamed(name)
		n := &Node{Op: Named, Name: name, Rounded: g.Format.Round(constant.Value)}
		if constant.define != nil {
			n.Definition = constant.define(g)
		}
		g.constants[name] = g.add(n)
	}
	return g.constants[name]
}

// Apply returns an operation on arguments. If they commute, they stay in the order in which they first came.
func (g *Graph) Apply(op Op, args ...*Node) *Node {
	key, uses := nodeKey{op: op}, uint64(0)
	for i, arg := range args {
		key.args[i], uses = int32(arg.ID), uses|arg.Uses
	}
	if op.IsCommutative() && key.args[0] > key.args[1] {
		key.args[0], key.args[1] = key.args[1], key.args[0]
	}
	n := g.interior[key]
	if n == nil {
		n = g.add(&Node{Op: op, Args: append([]*Node(nil), args...), Uses: uses})
		g.interior[key] = n
	}
	return n
}

// Order lists the nodes that the roots are made of, each once and after its arguments.
func Order(roots ...*Node) []*Node {
	g := roots[0].Graph
	g.visit++
	order := make([]*Node, 0, 32)
	var visit func(n *Node)
	visit = func(n *Node) {
		if n.visited != g.visit {
			n.visited = g.visit
			for _, arg := range n.Args {
				visit(arg)
			}
			order = append(order, n)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Rewrite rebuilds an expression from the leaves up. Change gets each node and
// its copy on the new arguments, and returns what takes its place.
func (n *Node) Rewrite(change func(old, rebuilt *Node) *Node) *Node {
	order := Order(n)
	images := make(map[*Node]*Node, len(order))
	for _, old := range order {
		rebuilt := old
		if len(old.Args) > 0 {
			var args [3]*Node
			for i, arg := range old.Args {
				args[i] = images[arg]
			}
			rebuilt = n.Graph.Apply(old.Op, args[:len(old.Args)]...)
		}
		images[old] = change(old, rebuilt)
	}
	return images[n]
}

// In returns the same formula in another graph.
func (n *Node) In(g *Graph) *Node {
	images := map[*Node]*Node{}
	for _, old := range Order(n) {
		args := make([]*Node, len(old.Args))
		for i, arg := range old.Args {
			args[i] = images[arg]
		}
		switch old.Op {
		case Variable:
			images[old] = g.Variable(old.Index)
		case Number:
			images[old] = g.Number(old.Exact)
		case Named:
			images[old] = g.Named(old.Name)
		default:
			images[old] = g.Apply(old.Op, args...)
		}
	}
	return images[n]
}

// Replace substitutes for subexpressions, all at once.
func (n *Node) Replace(replacements map[*Node]*Node) *Node {
	return n.Rewrite(func(old, rebuilt *Node) *Node {
		if replacement := replacements[old]; replacement != nil {
			return replacement
		}
		return rebuilt
	})
}

// With substitutes for one subexpression.
func (n *Node) With(old, replacement *Node) *Node {
	return n.Replace(map[*Node]*Node{old: replacement})
}

// Variables lists the variables that occur, in order of appearance.
func (n *Node) Variables() (variables []*Node) {
	for _, each := range Order(n) {
		if each.Op == Variable {
			variables = append(variables, each)
		}
	}
	return variables
}

// Cost is what an operation adds to a program: one for each operand, and two for a library call.
func (op Op) Cost() int {
	if op.IsLibrary() {
		return op.Arity() + 2
	}
	return op.Arity()
}

// Cost weighs a program's length and time. A repeated subexpression counts once.
func (n *Node) Cost() int {
	cost := 1
	for _, each := range Order(n) {
		cost += each.Op.Cost()
	}
	return cost
}

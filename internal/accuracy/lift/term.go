// Package lift owns finding floating-point expressions and running sums in
// unoptimized IR. An expression reaches across statements, local variables and
// calls of small helpers, and keeps the place of each operator in the source.
package lift

import (
	"cmp"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// Place is where an operator or a call stands in the source. Without line tables only File is set.
type Place struct {
	File         string
	Line, Column int
}

// Compare orders places by file and then as they are read.
func (p Place) Compare(q Place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
}

// Function is what is known of a function's source.
type Function struct {
	// Name has its scopes, and Place is the line of its name.
	Name  string
	Place Place
	// Directory is where a relative file name starts from.
	Directory string
	// IsLibrary says that it comes from a system header, and IsAsWritten that no optimizer has been at it.
	IsLibrary, IsAsWritten bool
	// Effects are the calls and volatile accesses that may not be repeated, and Writes the stores to memory.
	Effects, Writes []Place
}

// Kind says what a term is.
type Kind uint8

// The kinds of term. The last three have one argument, whose real value they pass on.
const (
	Input Kind = iota
	Constant
	Operation
	// Narrowing rounds a double to a float.
	Narrowing
	// Call is that of a helper. Its argument is the helper's result.
	Call
	// Parameter is a helper's. Its argument is what the caller passed.
	Parameter
)

// Term is a node of an expression.
type Term struct {
	Kind   Kind
	Op     expr.Op
	Format expr.Format
	Args   []*Term
	// Number is a constant's value.
	Number float64
	// Value computes it. It is nil for the operations within a helper.
	Value *ir.Value
	Place Place
	// Name is that of a variable that holds it, if any.
	Name string
	// Callee is the helper of a Call.
	Callee *Function
	// Within is the innermost Call that it is part of.
	Within *Term
	// NumUses counts the instructions that read it.
	NumUses int
	// IsClamp marks an fmax or fmin that the source writes as a choice, and that has no operator.
	IsClamp bool
	// Guard is the last test that has passed on every way to it.
	Guard *Guard
	// An input may be a converted integer, or the total of a loop.
	IsInteger, IsTotal bool
	// ResultOf tells apart the real functions whose results are inputs, and Address the places that they are read from.
	ResultOf, Address *ir.Value
}

// Guard says that Left and Right are related by Cond, and so does each guard before.
type Guard struct {
	Left, Right *Term
	Cond        ir.Cond
	Before      *Guard
}

// Order lists the terms of an expression, each once and after its arguments. It does not look into those that are leaves.
func Order(root *Term, isLeaf func(*Term) bool) (order []*Term) {
	var visit func(t *Term)
	visit = func(t *Term) {
		if slices.Contains(order, t) {
			return
		}
		if isLeaf == nil || !isLeaf(t) {
			for _, arg := range t.Args {
				visit(arg)
			}
		}
		order = append(order, t)
	}
	visit(root)
	return order
}

// Computed returns the operation, input or constant whose value a term passes on.
func (t *Term) Computed() *Term {
	for t.Kind > Operation {
		t = t.Args[0]
	}
	return t
}

// IsSameAs reports whether two terms do the same to the same inputs.
func (t *Term) IsSameAs(other *Term) bool {
	if t == other || t.Kind == Input {
		return t == other
	}
	return t.Kind == other.Kind && t.Op == other.Op && t.Format == other.Format && t.Number == other.Number &&
		slices.EqualFunc(t.Args, other.Args, (*Term).IsSameAs)
}

// IsNeverNegative reports whether a term's form shows that.
func (t *Term) IsNeverNegative() bool {
	switch t = t.Computed(); t.Op {
	case expr.Exp, expr.Sqrt, expr.Fabs, expr.Hypot, expr.Cosh:
		return true
	case expr.Add, expr.Mul, expr.Div:
		a, b := t.Args[0].Computed(), t.Args[1].Computed()
		return t.Op == expr.Mul && a.IsSameAs(b) || a.IsNeverNegative() && (a == b || b.IsNeverNegative())
	}
	return t.Kind == Constant && t.Number >= 0
}

// Node returns a term that is no input as a real formula, given those of its arguments.
func (t *Term) Node(g *expr.Graph, nodes map[*Term]*expr.Node) *expr.Node {
	switch t.Kind {
	case Constant:
		return g.Float(t.Number)
	case Operation:
		args := make([]*expr.Node, len(t.Args))
		for i, arg := range t.Args {
			args[i] = nodes[arg]
		}
		return g.Apply(t.Op, args...)
	}
	return nodes[t.Args[0]]
}

// Outermost returns the term itself, or the call in the lifted function that it is part of.
func (t *Term) Outermost() *Term {
	for t.Within != nil {
		t = t.Within
	}
	return t
}

// Site is an expression whose value leaves the arithmetic: it is stored, returned, compared or summed.
type Site struct {
	Function *Function
	Root     *Term
	// Terms is the Order of the root, and Inputs are those of its kind.
	Terms, Inputs []*Term
	// IsOnlyCompared says that its value serves for nothing but tests.
	IsOnlyCompared bool
}

// Sum is a variable to which a loop adds, or a place in memory that is added to.
type Sum struct {
	Function *Function
	Format   expr.Format
	Name     string
	Steps    []Step
	// Store is nil for a variable. Depth is then that of the outermost loop that only adds to it.
	Store *ir.Value
	Depth int
	// Entries are the blocks from which that loop is entered.
	Entries []*ir.Block
}

// Step is one addition to a sum: Result is Before plus or minus Term, rounded.
type Step struct {
	Before, Term, Result *ir.Value
	IsSubtraction        bool
	Place                Place
	// Depth counts the loops around it.
	Depth int
}

// Lifted is what a module holds.
type Lifted struct {
	Module *ir.Module
	Sites  []*Site
	Sums   []*Sum
	Totals []*Total
	// Rounders are the values, such as (x + 0x1.8p52) - 0x1.8p52, whose rounding is their purpose.
	Rounders map[*ir.Value]bool
}

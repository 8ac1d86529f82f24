package judge

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Formula is an expression with some of its terms taken as variables.
type Formula struct {
	Root *lift.Term
	// Leaves are the variables, and Terms the rest, each after its arguments.
	Leaves, Terms []*lift.Term
	// Format is the narrowest in which it rounds, and so the one that its error is measured in.
	Format expr.Format
}

func newFormula(root *lift.Term, isLeaf func(*lift.Term) bool) *Formula {
	f := &Formula{Root: root, Format: root.Format}
	for _, t := range lift.Order(root, isLeaf) {
		if isLeaf(t) {
			f.Leaves = append(f.Leaves, t)
		} else if f.Terms = append(f.Terms, t); t.Kind != lift.Constant {
			f.Format = min(f.Format, t.Format)
		}
	}
	return f
}

// Nodes returns each term as a real formula in a graph, given those of the leaves.
func (f *Formula) Nodes(g *expr.Graph, leaf func(i int) *expr.Node) map[*lift.Term]*expr.Node {
	nodes := map[*lift.Term]*expr.Node{}
	for i, t := range f.Leaves {
		nodes[t] = leaf(i)
	}
	for _, t := range f.Terms {
		nodes[t] = t.Node(g, nodes)
	}
	return nodes
}

// Twin returns the first leaf that is the same as one. Two reads of one place are, if no row says otherwise:
// a store between them could have changed it, but only if the caller had passed overlapping pointers.
func (f *Formula) Twin(leaf int, rows [][]float64) int {
	t := f.Leaves[leaf]
	for i, other := range f.Leaves[:leaf] {
		differs := func(row []float64) bool { return row[i] != row[leaf] }
		if t.Kind != lift.Constant && t.IsSameAs(other) || t.Address != nil && t.Address == other.Address && !slices.ContainsFunc(rows, differs) {
			return i
		}
	}
	return leaf
}

// columns holds a value of each term for each of some executions.
type columns map[*lift.Term][]float64

// compute runs a formula as the program does, each operation in its own format. A term
// that is given keeps its column, and then may replace the column that a term has just got.
func (j *Judge) compute(f *Formula, count int, given columns, then func(t *lift.Term, column []float64) []float64) columns {
	values := columns{}
	for _, t := range f.Leaves {
		values[t] = given[t]
	}
	for _, t := range f.Terms {
		column := make([]float64, count)
		switch {
		case given[t] != nil:
			column = given[t]
		case t.Kind == lift.Operation:
			arg := func(i int) []float64 { return values[t.Args[i%len(t.Args)]] }
			j.arithmetic[t.Format].Apply(t.Op, column, arg(0), arg(1), arg(2))
		default:
			for i := range column {
				if column[i] = t.Number; t.Kind != lift.Constant {
					column[i] = t.Format.Round(values[t.Args[0]][i])
				}
			}
		}
		if values[t] = column; then != nil {
			values[t] = then(t, column)
		}
	}
	return values
}

func (f *Formula) columnsOf(rows [][]float64) columns {
	given := columns{}
	for i, t := range f.Leaves {
		given[t] = make([]float64, len(rows))
		for row, inputs := range rows {
			given[t][row] = inputs[i]
		}
	}
	return given
}

func (f *Formula) rowsOf(values columns, count int) [][]float64 {
	rows := make([][]float64, count)
	for row := range rows {
		for _, t := range f.Leaves {
			rows[row] = append(rows[row], values[t][row])
		}
	}
	return rows
}

// Results returns what the program computes for each row of the leaves' values.
func (j *Judge) Results(f *Formula, rows [][]float64) []float64 {
	return j.compute(f, len(rows), f.columnsOf(rows), nil)[f.Root]
}

// Bits is the error of a result. It is 0 without a finite truth, and no more than the format has digits.
func (f *Formula) Bits(got, truth float64) float64 {
	if truth = f.Format.Round(truth); !(math.Abs(truth) <= math.MaxFloat64) {
		return 0
	}
	return min(f.Format.Error(f.Format.Round(got), truth), float64(f.Format.Digits()))
}

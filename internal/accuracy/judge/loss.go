package judge

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// Fault is what an operation does wrong.
type Fault uint8

// The faults.
const (
	Cancels Fault = iota
	Overflows
	Underflows
	Magnifies
)

// Loss is the part of a site that has to be rewritten. Its root is in the site's own function.
type Loss struct {
	*Formula
	Site *lift.Site
	// Culprit is the operation whose result is wrong, and Origin the one at fault: for an overflow, where that happens.
	Culprit, Origin *lift.Term
	Fault           Fault
	// IsIllConditioned says that a repair can help only if the inputs are exact.
	IsIllConditioned bool
	// Rows has the leaves' values in each sample, and Weights the executions that it stands for.
	Rows       [][]float64
	Weights    []uint64
	Executions uint64
}

func (t *trial) newLoss(region *Formula, culprit *lift.Term) *Loss {
	l := &Loss{
		Formula: region, Site: t.site, Culprit: culprit, Origin: culprit, Executions: t.samples.Executions,
		Rows: region.rowsOf(t.compute(t.Formula, len(t.rows), t.columnsOf(t.rows), nil), len(t.rows)),
	}
	for _, sample := range t.samples.List {
		l.Weights = append(l.Weights, sample.Weight)
	}
	if !culprit.Op.IsSum() {
		l.Fault = Magnifies
	}
	return l
}

func (q *inquiry) loss(region *Formula, culprit *lift.Term) *Loss {
	l := q.newLoss(region, culprit)
	l.IsIllConditioned = q.isIllConditioned
	// A leaf that another repair will mend has its mended value.
	for column, leaf := range region.Leaves {
		if slices.ContainsFunc(lift.Order(leaf, nil), func(t *lift.Term) bool { return q.isCulprit[t] }) {
			for row, value := range q.Truths(newFormulaOver(leaf, q.Leaves), q.rows) {
				if !math.IsNaN(value) {
					l.Rows[row][column] = leaf.Format.Round(value)
				}
			}
		}
	}
	plain := q.compute(q.Formula, len(q.witnesses), q.inputs, nil)[culprit]
	worst := 0
	for i := range plain {
		if q.Bits(plain[i], q.exact[culprit][i]) > q.Bits(plain[worst], q.exact[culprit][worst]) {
			worst = i
		}
	}
	if origin := q.escape(culprit, worst); origin != nil && math.IsInf(q.exact[origin][worst], 0) {
		l.Origin, l.Fault = origin, Overflows
	} else if origin != nil && l.Fault != Cancels {
		l.Origin, l.Fault = origin, Underflows
	}
	return l
}

// newFormulaOver returns a term as a formula of the given inputs, whether or not it uses them all.
func newFormulaOver(root *lift.Term, inputs []*lift.Term) *Formula {
	f := newFormula(root, func(t *lift.Term) bool { return t.Kind == lift.Input })
	f.Leaves = inputs
	return f
}

// addends returns the terms of the sum that t is.
func addends(t *lift.Term) []*lift.Term {
	switch t = t.Computed(); t.Op {
	case expr.Add, expr.Sub:
		return append(addends(t.Args[0]), addends(t.Args[1])...)
	case expr.Neg:
		return addends(t.Args[0])
	}
	return []*lift.Term{t}
}

func (l *Loss) has(test func(*lift.Term) bool) bool {
	return slices.ContainsFunc(lift.Order(l.Culprit, nil), test)
}

func isSquare(t *lift.Term) bool {
	if t.Op == expr.Mul {
		a, b := t.Args[0].Computed(), t.Args[1].Computed()
		return a == b || b.Op == expr.Mul && slices.Contains(b.Args, a) || a.Op == expr.Mul && slices.Contains(a.Args, b)
	}
	return t.Op == expr.Pow && t.Args[1].Number == 2
}

func isNonlinear(t *lift.Term) bool { return t.Op.IsLibrary() || t.Op == expr.Sqrt || isSquare(t) }

// isWorthAsking reports whether an ill-conditioned loss is worth the run in higher precision. The zeros
// of a wave are not, nor is a residual or a relative drift, nor a stencil, a dot product or another plain sum of mixed signs.
func (t *trial) isWorthAsking(l *Loss) bool {
	op := l.Culprit.Op
	isMagnitude := slices.ContainsFunc(l.Site.Terms, func(t *lift.Term) bool {
		return t.Op == expr.Fabs && slices.Contains(lift.Order(t, nil), l.Culprit)
	})
	isDrift := slices.ContainsFunc(l.Site.Terms, func(t *lift.Term) bool {
		return t.Op == expr.Div && t.Args[0] == l.Culprit && op == expr.Sub && slices.ContainsFunc(l.Culprit.Args, t.Args[1].IsSameAs)
	})
	switch {
	case op == expr.Sin || op == expr.Cos || op == expr.Tan || l.Site.IsOnlyCompared || isDrift:
		return false
	case l.IsOnePassVariance() || l.IsFiniteDifference():
		return true
	case (isMagnitude || t.isSolvedFor(l)) && !l.isDeterminant():
		return false
	}
	return !l.IsLinear() || l.isDeterminant() || l.isTakenFromItself()
}

// IsLinear reports whether the culprit is a sum without a square or a function in it.
func (l *Loss) IsLinear() bool { return l.Culprit.Op.IsSum() && !l.has(isNonlinear) }

// isTakenFromItself reports whether the culprit subtracts an input from something made of it, as the s - a of Heron's formula.
func (l *Loss) isTakenFromItself() bool {
	taken := l.Culprit.Args[1].Computed()
	return l.Culprit.Op == expr.Sub && taken.Kind == lift.Input && slices.Contains(lift.Order(l.Culprit.Args[0], nil), taken)
}

// isSolvedFor reports whether a difference looks like the f(x) of a root finder: it is the whole result, and it starts out far from zero.
// Nobody solves f(a) - f(b) or 1 - x*x.
func (t *trial) isSolvedFor(l *Loss) bool {
	if !l.Culprit.Op.IsSum() || l.Culprit != t.Root.Computed() {
		return false
	}
	a, b := l.Culprit.Args[0].Computed(), l.Culprit.Args[1].Computed()
	isClassic := a.Op == b.Op && isNonlinear(a) || a.Number == 1 && isSquare(b)
	return !isClassic && len(t.cancelling(l.Culprit)) < len(t.rows)
}

// isDeterminant reports whether the culprit is the difference of two products of variables.
func (l *Loss) isDeterminant() bool {
	terms := addends(l.Culprit)
	return len(terms) == 2 && !slices.ContainsFunc(terms, func(t *lift.Term) bool {
		return t.Op != expr.Mul || t.Args[0].Kind == lift.Constant || t.Args[1].Kind == lift.Constant
	})
}

// IsOnePassVariance reports whether the culprit has the shape of a mean square less a squared mean, or of a covariance.
func (l *Loss) IsOnePassVariance() bool {
	terms := addends(l.Culprit)
	if len(terms) != 2 || l.has(func(t *lift.Term) bool { return t.Op.IsLibrary() && !isSquare(t) || t.Op == expr.Sqrt }) {
		return false
	}
	contains := func(t *lift.Term, test func(*lift.Term) bool) bool {
		return slices.ContainsFunc(lift.Order(t, nil), test)
	}
	isTotal := func(t *lift.Term) bool { return t.IsTotal }
	isQuotient := func(t *lift.Term) bool { return t.Op == expr.Div || t.IsInteger }
	multipliesTotals := func(t *lift.Term) bool {
		return (t.Op == expr.Mul && contains(t.Args[1], isTotal) || isSquare(t)) && contains(t.Args[0], isTotal)
	}
	return contains(terms[0], isTotal) && contains(terms[1], multipliesTotals) ||
		!contains(terms[0], isSquare) && contains(terms[1], isSquare) && l.has(isQuotient)
}

// IsFiniteDifference reports whether the culprit subtracts two values of one function, and is divided by something.
func (l *Loss) IsFiniteDifference() bool {
	if !l.Culprit.Op.IsSum() {
		return false
	}
	a, b := l.Culprit.Args[0], l.Culprit.Args[1]
	isDivided := slices.ContainsFunc(l.Site.Terms, func(t *lift.Term) bool { return t.Op == expr.Div && t.Args[0].Computed() == l.Culprit })
	return isDivided && (a.Kind == lift.Call && a.Callee == b.Callee || a.Op.IsLibrary() && a.Op == b.Op || a.ResultOf != nil && a.ResultOf == b.ResultOf)
}

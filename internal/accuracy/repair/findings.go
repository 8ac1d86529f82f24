package repair

import (
	"fmt"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/judge"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
)

// comparison sets results beside true values, for some executions.
type comparison struct {
	rows                           [][]float64
	weights                        []uint64
	results, truths, before, after []float64
	minBits                        float64
	format                         expr.Format
	isIllConditioned               bool
}

// measure takes the results that a repair gives, if any. Precise has the rows with their inputs' errors, if those are known.
func (s *study) measure(in *instance, rows, precise [][]float64, weights []uint64, repaired []float64) *comparison {
	c := &comparison{rows: rows, weights: weights, minBits: s.MinBits, format: in.Format, isIllConditioned: in.IsIllConditioned}
	c.results, c.truths = s.judge.Results(in.Formula, rows), s.judge.Truths(in.Formula, precise)
	if repaired == nil {
		repaired = c.results
	}
	for i, truth := range c.truths {
		c.before, c.after = append(c.before, in.Bits(c.results[i], truth)), append(c.after, in.Bits(repaired[i], truth))
	}
	return c
}

// compare measures a repair against the run in higher precision. Without one, it measures the best that any could do.
func (s *study) compare(in *instance, repair *expr.Node) *comparison {
	if in.precise == nil {
		return new(comparison)
	}
	var rows, precise [][]float64
	var weights []uint64
	for _, sample := range in.precise.List {
		rows, precise, weights = append(rows, sample.Inputs), append(precise, slices.Concat(sample.Inputs, sample.Errors)), append(weights, sample.Weight)
	}
	if repair == nil {
		return s.measure(in, rows, precise, weights, s.judge.Truths(in.Formula, rows))
	}
	return s.measure(in, rows, precise, weights, s.judge.Values(repair, rows))
}

// lossy lists the executions that lose too much.
func (c *comparison) lossy() (indices []int) {
	for i, bits := range c.before {
		if bits > c.minBits {
			indices = append(indices, i)
		}
	}
	return indices
}

// isConfirmed reports whether much of what is lost is won back, in nine executions of ten that lose too much.
// An unstable formula is worth repairing even if its inputs are rough, as long as the worst case gets better.
func (c *comparison) isConfirmed() bool {
	const goodBits = 3
	goodGain := float64(c.format.Digits() / 6)
	lossy := c.lossy()
	failed := slices.DeleteFunc(slices.Clone(lossy), func(i int) bool {
		return c.after[i] <= max(min(goodBits, c.minBits), c.before[i]/3)
	})
	return len(lossy) > 0 && (10*len(failed) <= len(lossy) || !c.isIllConditioned && slices.Max(c.after) <= slices.Max(c.before)-goodGain)
}

// hasShortInputs reports whether all inputs leave their last bits unused. A sum that fills them has
// been rounded, even if its error did not come along, as it does not through an atomic addition.
func (c *comparison) hasShortInputs(in *instance) bool {
	const spare = 16
	for _, row := range c.rows {
		for i, leaf := range in.Leaves {
			if leaf.Kind != lift.Constant && leaf.Format.Ordinal(row[i])%spare != 0 {
				return false
			}
		}
	}
	return true
}

// worst returns the execution that loses most.
func (c *comparison) worst() int { return slices.Index(c.before, slices.Max(c.before)) }

// mean takes the executions that no sample stands for to lose nothing.
func (c *comparison) mean(executions uint64) float64 {
	var sum, total float64
	for i, weight := range c.weights {
		sum, total = sum+float64(weight)*c.before[i], total+float64(weight)
	}
	return sum / max(1, total, float64(executions))
}

func tenths(x float64) float64 { return math.Round(10*x) / 10 }

// judgeExpressions tells a loss in a helper once: there if it is repaired there or nowhere, and else at the calls.
func (s *study) judgeExpressions() []*verdict {
	verdicts := make([]*verdict, len(s.expressions))
	for i, e := range s.expressions {
		verdicts[i] = s.judgeExpression(e)
	}
	isTold := make([]bool, len(verdicts))
	for i, atCall := range s.expressions {
		for k, inHelper := range s.expressions {
			outer, inner := atCall.instances[0].Culprit, inHelper.instances[0].Culprit
			if verdicts[i] == nil || verdicts[k] == nil || outer.Within == nil || inner.Within != nil || outer.Place != inner.Place {
				continue
			}
			if verdicts[k].Fix != nil || verdicts[i].Fix == nil {
				isTold[i] = true
			} else {
				isTold[k] = true
			}
		}
	}
	var kept []*verdict
	for i, v := range verdicts {
		if v != nil && !isTold[i] {
			kept = append(kept, v)
		}
	}
	return kept
}

func (s *study) judgeExpression(e *expression) *verdict {
	first := e.instances[0]
	best := s.compare(first, nil)
	if len(best.lossy()) > 0 && (!best.isConfirmed() || first.IsOnePassVariance() && !best.hasShortInputs(first)) {
		return s.blameUpstream(e, best)
	} else if first.IsIllConditioned && len(best.lossy()) == 0 {
		return nil
	}
	var repaired []float64
	left, isConfirmed := s.confirmRepair(e)
	if isConfirmed {
		repaired = s.judge.Values(e.repair.Formula, first.Rows)
	}
	local := s.measure(first, first.Rows, first.Rows, first.Weights, repaired)
	if len(local.lossy()) == 0 {
		return nil
	}
	v := s.describe(e, local)
	switch {
	case isConfirmed:
		if s.addFix(v, e, left); left > s.MinBits {
			v.Advice = "What is left was lost before, in computing its inputs."
		}
	case s.OnlyMeasure:
	case len(best.rows) == 0:
		v.Advice = "No repair is offered, since no run in higher precision came here to confirm one."
	default:
		v.Advice = "No rewrite was found that is accurate here and no worse elsewhere. More precision for these values would help."
	}
	return v
}

// confirmRepair returns the most error that is left in any instance, and whether the repair is good in all.
func (s *study) confirmRepair(e *expression) (left float64, isConfirmed bool) {
	for i, in := range e.instances {
		repair := e.repairFor(in)
		if repair == nil {
			continue
		}
		c := s.compare(in, repair)
		if (i == 0 || len(c.lossy()) > 0) && !c.isConfirmed() {
			return 0, false
		}
		for _, k := range c.lossy() {
			left = max(left, c.after[k])
		}
	}
	return left, e.repair.Formula != nil
}

func (s *study) addFix(v *verdict, e *expression, left float64) {
	first := e.instances[0]
	original := e.nodes(first, expr.NewGraph(first.Format))[first.Root]
	v.Fix = newFix(e.binding.Describe(e.repair.Formula), left, s.cycles(original, nil), s.cycles(e.repair.Formula, first.Loss), v.Executions)
	const maxOpened = 8
	var err error
	if opened := slices.DeleteFunc(slices.Clone(first.Terms), func(t *lift.Term) bool { return t.Within == nil || t.Kind != lift.Operation }); len(opened) > maxOpened {
		v.Fix.Obstacle = "it would copy a whole function to its call"
	} else if s.otherFormat(first.Root) != 0 && !e.binding.IsGeneric() {
		v.Fix.Obstacle = "this code is compiled for both float and double"
	} else if v.patch, err = e.binding.Rewrite(e.repair); err != nil {
		v.Fix.Obstacle = err.Error()
	}
}

// blameUpstream returns nil for a plain sum of mixed signs, and for what looks like a residual: that is small by design, and so all rounding error.
func (s *study) blameUpstream(e *expression, c *comparison) *verdict {
	const noiseMargin = 8
	first := e.instances[0]
	v := s.describe(e, c)
	v.Cause = Upstream
	for i := range v.Points {
		v.Points[i].After = v.Points[i].Before
	}
	switch {
	case first.IsOnePassVariance():
		v.Explanation = "this is a one-pass variance: its terms cancel, and the bits that it needs were lost before, when the sums were rounded"
		v.Advice = "No rewrite of this line can help. Subtract the mean before squaring, in two passes or by Welford's method."
	case first.IsFiniteDifference():
		v.Explanation = "this is a finite difference: its terms cancel, and the bits that it needs were lost before, when the function's values were rounded"
		v.Advice = "No rewrite of this line can help. Take a larger step, or compute the derivative from its formula."
	case first.IsIllConditioned && (first.IsLinear() || v.MeanBits <= s.MinBits || v.Bits > float64(first.Format.Digits()-noiseMargin)):
		return nil
	default:
		v.Explanation += ", but the bits were lost before, when its inputs were rounded"
		v.Advice = "No rewrite of this line can help. Carry the small difference itself from where it arises, or use more precision there."
	}
	return v
}

// text returns the code of a term.
func (e *expression) text(t *lift.Term) string {
	if text := e.binding.Definition(t); text != "" && t.Within == nil {
		return text
	}
	first := e.instances[0]
	nodes := e.nodes(first, expr.NewGraph(first.widest()))
	if nodes[t] == nil {
		t = first.Root
	}
	return e.binding.Describe(nodes[t])
}

func (s *study) describe(e *expression, c *comparison) *verdict {
	first, worst := e.instances[0], c.worst()
	place := first.Root.Place
	if first.Culprit.Within == nil {
		place = first.Culprit.Place
	}
	v := &verdict{Finding: Finding{
		File: place.File, Line: place.Line, Column: place.Column, Function: first.Site.Function.Name, Type: first.Format.CType(),
		Expression: e.text(first.Root), Operation: e.text(first.Origin), Bits: tenths(c.before[worst]), MeanBits: tenths(c.mean(first.Executions)),
		Example:   Example{Inputs: []string{}, Computed: first.Format.Text(c.results[worst]), Truth: first.Format.Text(c.truths[worst])},
		Variables: []Variable{},
	}}
	for _, in := range e.instances {
		v.Executions += in.Executions
	}
	v.Cause, v.Explanation = explain(first.Fault, v.Operation)
	names, nodes := e.binding.Variables(), e.nodes(first, expr.NewGraph(first.widest()))
	var shown []int
	for i, leaf := range first.Leaves {
		if leaf.Kind != lift.Constant && nodes[leaf].Index == i {
			shown = append(shown, i)
			v.Variables = append(v.Variables, Variable{names[i], math.MaxFloat64, -math.MaxFloat64})
			v.Example.Inputs = append(v.Example.Inputs, leaf.Format.Text(c.rows[worst][i]))
		}
	}
	for i, row := range c.rows {
		if slices.ContainsFunc(row, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
			continue
		}
		point := Point{Inputs: []float64{}, Before: tenths(c.before[i]), After: tenths(c.after[i])}
		for k, column := range shown {
			point.Inputs = append(point.Inputs, row[column])
			v.Variables[k].Least, v.Variables[k].Most = min(v.Variables[k].Least, row[column]), max(v.Variables[k].Most, row[column])
		}
		v.Points = append(v.Points, point)
	}
	return v
}

func explain(fault judge.Fault, operation string) (Cause, string) {
	switch fault {
	case judge.Cancels:
		return Cancellation, fmt.Sprintf("the terms of %s cancel", operation)
	case judge.Overflows:
		return Overflow, operation + " overflows, although the result is in range"
	case judge.Underflows:
		return Underflow, operation + " underflows, although the result is in range"
	}
	return Magnification, operation + " magnifies the rounding of its argument"
}

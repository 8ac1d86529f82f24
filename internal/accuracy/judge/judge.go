// Package judge owns the diagnosis of a program's expressions: their true error
// on the sampled inputs, whether it matters, and which part is to blame.
//
// An error is the formula's fault if it is far larger than the change that one
// unit in the last place of each input would make. That is reported however
// rarely it happens. Otherwise the problem is ill-conditioned at those inputs,
// as any sum of mixed signs is now and then. That counts only if it is the rule.
package judge

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/accuracy/probe"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// Judge measures expressions, for one goroutine.
type Judge struct {
	minBits    float64
	mpfr       *native.MPFR
	arithmetic map[expr.Format]*ieee.Arithmetic
}

// New returns a judge of losses above minBits.
func New(minBits float64) (*Judge, error) {
	mpfr, err := native.LoadMPFR()
	if err != nil {
		return nil, err
	}
	j := &Judge{minBits: minBits, mpfr: mpfr, arithmetic: map[expr.Format]*ieee.Arithmetic{}}
	for _, format := range []expr.Format{expr.Binary32, expr.Binary64} {
		if j.arithmetic[format], err = ieee.New(format); err != nil {
			return nil, err
		}
	}
	return j, nil
}

// Values returns a formula's result for each row.
func (j *Judge) Values(formula *expr.Node, rows [][]float64) []float64 {
	return j.arithmetic[formula.Graph.Format].On(rows).Values(formula)
}

// Truths returns a formula's real value for each row, or NaN where it has none that can be proved.
// A row may go on with an error for each leaf, which is added to it.
func (j *Judge) Truths(f *Formula, rows [][]float64) []float64 {
	g, truths := expr.NewGraph(expr.Binary64), make([]float64, len(rows))
	machine := truth.New(j.mpfr, f.Nodes(g, func(i int) *expr.Node {
		if len(rows) > 0 && len(rows[0]) > len(f.Leaves) {
			return g.Variable(i).Plus(g.Variable(len(f.Leaves) + i))
		}
		return g.Variable(i)
	})[f.Root])
	for i, row := range rows {
		truths[i] = provedValue(machine, row)
	}
	return truths
}

// maxSteps bounds the work of one machine, in additions.
const maxSteps = 200e6

func provedValue(machine *truth.Machine, row []float64) float64 {
	if machine.Steps < maxSteps {
		if value, outcome := machine.Value(row); outcome == truth.Known {
			return value
		}
	}
	return math.NaN()
}

// trial is the examination of one site.
type trial struct {
	*Judge
	*Formula
	site    *lift.Site
	samples *probe.Samples
	rows    [][]float64
	nodes   map[*lift.Term]*expr.Node
	machine *truth.Machine
}

// Examine returns the parts of a site that lose too many bits.
func (j *Judge) Examine(site *lift.Site, samples *probe.Samples) []*Loss {
	t := &trial{Judge: j, Formula: newFormula(site.Root, func(t *lift.Term) bool { return t.Kind == lift.Input }), site: site, samples: samples}
	for _, sample := range samples.List {
		t.rows = append(t.rows, sample.Inputs)
	}
	if losses := t.ownLosses(); len(losses) > 0 {
		return losses
	}
	return t.revealingDifference()
}

func (t *trial) isTheRule(indices []int) bool {
	var weight uint64
	for _, i := range indices {
		weight += t.samples.List[i].Weight
	}
	return weight > 0 && 4*weight >= t.samples.Executions
}

func (t *trial) ownLosses() []*Loss {
	doubtful := t.doubtful()
	if len(doubtful) == 0 {
		return nil
	}
	g := expr.NewGraph(expr.Binary64)
	t.nodes = t.Nodes(g, func(i int) *expr.Node { return g.Variable(t.Twin(i, t.rows)) })
	t.machine = truth.New(t.mpfr, t.nodes[t.Root])
	unstable, illConditioned := t.classify(doubtful)
	if losses := t.blame(unstable, false); len(losses) > 0 || !t.isTheRule(illConditioned) {
		return losses
	}
	return slices.DeleteFunc(t.blame(illConditioned, true), func(l *Loss) bool { return !t.isWorthAsking(l) })
}

// revealingDifference finds a finite difference or a one-pass variance that has no error of its own, but brings out that of its inputs.
func (t *trial) revealingDifference() []*Loss {
	for _, difference := range t.Terms {
		if difference.Op != expr.Sub || difference.Within != nil {
			continue
		}
		if shape := (Loss{Site: t.site, Culprit: difference}); !shape.IsFiniteDifference() && !shape.IsOnePassVariance() {
			continue
		}
		l := t.newLoss(newFormula(difference, func(t *lift.Term) bool { return t.Kind <= lift.Constant }), difference)
		if l.IsIllConditioned = true; t.isTheRule(t.cancelling(difference)) && t.isWorthAsking(l) {
			return []*Loss{l}
		}
	}
	return nil
}

// cancelling lists the samples in which a sum is smaller than its first term by more than the bits that may be lost.
func (t *trial) cancelling(sum *lift.Term) (indices []int) {
	values := t.compute(t.Formula, len(t.rows), t.columnsOf(t.rows), nil)
	for i, x := range values[sum.Args[0]] {
		if math.Abs(values[sum][i]) < math.Abs(x)*math.Exp2(-t.minBits) {
			indices = append(indices, i)
		}
	}
	return indices
}

// doubtful lists the samples whose running error estimate is high, which takes no true values.
func (t *trial) doubtful() (indices []int) {
	const slack = 2
	g, arithmetic := expr.NewGraph(t.Format), t.arithmetic[t.Format]
	root := t.Nodes(g, g.Variable)[t.Root]
	estimate := arithmetic.On(t.rows).Estimates(root)[root]
	for i := range t.rows {
		if arithmetic.Bits(estimate, i) > t.minBits-slack {
			indices = append(indices, i)
		}
	}
	return indices
}

// classify sorts the samples that lose too much by whether the formula or the problem is at fault.
func (t *trial) classify(indices []int) (unstable, illConditioned []int) {
	// margin is by how many bits an error must exceed what the inputs' last places account for.
	const margin = 6
	results := t.Results(t.Formula, t.rows)
	for _, i := range indices {
		exact := provedValue(t.machine, t.rows[i])
		bits := t.Bits(results[i], exact)
		// A result at the bottom of the range is the tail of something, and stands for nothing.
		if bits <= t.minBits || exact != 0 && math.Abs(exact) < t.Format.MinNormal()/t.Format.Epsilon() {
			continue
		}
		switch wobble := t.wobble(t.rows[i], exact); {
		case wobble == 0 && exact == 0:
			// What is zero on paper is meant to measure rounding.
		case bits-t.Bits(exact+wobble, exact) >= min(margin, t.minBits):
			unstable = append(unstable, i)
		default:
			illConditioned = append(illConditioned, i)
		}
	}
	return unstable, illConditioned
}

// wobble adds up how far the true value moves when each input moves to its neighbour.
func (t *trial) wobble(row []float64, exact float64) (total float64) {
	for i, x := range row {
		moved, change := slices.Clone(row), math.NaN()
		for _, step := range []int64{1, -1} {
			if moved[i] = t.Format.FromOrdinal(t.Format.Ordinal(x) + step); math.IsNaN(change) {
				change = math.Abs(provedValue(t.machine, moved) - exact)
			}
		}
		if !math.IsNaN(change) {
			total += change
		}
	}
	return math.Copysign(min(total, math.Max(math.Abs(exact), t.Format.Max()-math.Abs(exact))), exact)
}

package search

// A formula in a program is mended for the inputs that it really gets. The
// answer is the plainest rewrite that is accurate on those, behind a plain test
// if it would be worse than the original elsewhere.

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// Use says how a program uses a formula.
type Use struct {
	// Observed are inputs from a run.
	Observed [][]float64
	// Fixed has bit i set if variable i is a constant of the source.
	Fixed uint64
	// Cycles is the time that a formula takes.
	Cycles func(*expr.Node) float64
}

// Mended is a formula that is accurate on the observed inputs.
type Mended struct {
	Formula *expr.Node
	// IsPlain says that it has no series and recovers no rounding errors.
	IsPlain bool
}

const (
	// goodBits is the error that is good enough, and fairBits one that is not worth compensating.
	goodBits, fairBits = 3, 8
	// The formulas that are attacked are the best few.
	maxTried = 6
	// These are in units of cost: a bit of mean error on inputs like the observed, a formula
	// that is worse than fair on all of those, a cycle, and what a reader minds.
	bitWorth, gapWorth, cycleWorth                                    = 3, 150, 0.02
	seriesPenalty, compensationPenalty, remotePenalty, nestingPenalty = 12, 6, 8, 8
	// keptShare is what the user's own operations count for.
	keptShare = 0.4
	// respellingBonus breaks ties.
	respellingBonus = 0.5
)

type mender struct {
	*search
	Use
	domain
	// poor are those of the observed points at which the original is not good.
	observed, poor []sample.Point
	// needed are the observed points at which the original falls short of the goal, in bits.
	needed []sample.Point
	goal   float64
	// trials are the points at which a formula must not be worse. The first numNear are like the observed.
	trials  []sample.Point
	numNear int
	// remote are points beyond the domain, and those where the formula has no value. It is better, but not needed, to be no worse there.
	remote []sample.Point
}

// Mend returns a repair of a formula, or one without a formula if it finds none.
func Mend(problem *expr.Problem, use Use) (Mended, error) {
	m, err := newMender(problem, use)
	if m == nil {
		return Mended{}, err
	}
	m.collect()
	if chosen := m.choose(m.observed); chosen.Formula != nil {
		return chosen, nil
	}
	return m.chooseTwo(), nil
}

// choose returns the best safe formula that is accurate at some points.
func (m *mender) choose(points []sample.Point) (chosen Mended) {
	least := math.Inf(1)
	for _, c := range m.shortlist(points) {
		if m.demerit(c, c.formula) >= least+2*bitWorth {
			continue
		}
		if formula := m.secure(c); formula != nil && m.demerit(c, formula) < least {
			chosen, least = Mended{formula, c.traits&(truncated|compensated) == 0}, m.demerit(c, formula)
		}
	}
	return chosen
}

// chooseTwo is for a formula that fails in two ways, as log(cosh(x)) does near 0 and far from it.
// One repair takes the points that the best plain form mends, and the other stands where that falls back to the original.
func (m *mender) chooseTwo() Mended {
	plain := slices.DeleteFunc(m.soundest(len(m.candidates)), func(c *candidate) bool { return len(c.parts) > 0 || c.traits&(truncated|compensated) != 0 })
	var groups [2][]sample.Point
	for i, bits := range m.errorsAt(plain[0].formula, m.poor) {
		if bits <= goodBits {
			groups[0] = append(groups[0], m.poor[i])
		} else {
			groups[1] = append(groups[1], m.poor[i])
		}
	}
	if len(groups[0]) == 0 || len(groups[1]) == 0 {
		return Mended{}
	}
	repairs := [2]Mended{m.choose(groups[0]), m.choose(groups[1])}
	for i, outer := range repairs {
		if inner := repairs[1-i]; inner.Formula != nil && outer.Formula != nil && outer.Formula.Op == expr.If && outer.Formula.Args[2] == m.original.formula {
			both := outer.Formula.Args[0].Apply(expr.If, outer.Formula.Args[1], inner.Formula)
			if slices.Max(m.errorsAt(both, m.poor)) <= fairBits {
				return Mended{both, outer.IsPlain && inner.IsPlain}
			}
		}
	}
	return Mended{}
}

// Withstands reports whether no input can be found, at or well beyond the observed, on which a formula is worse than the original.
func Withstands(problem *expr.Problem, formula *expr.Node, use Use) (bool, error) {
	m, err := newMender(problem, use)
	if m == nil {
		return false, err
	}
	m.assail(m.derive(formula, m.original, "", 0))
	return !slices.Contains(m.risksAt(formula, m.trials), 1), nil
}

// newMender returns nil if no observed input has a true value.
func newMender(problem *expr.Problem, use Use) (*mender, error) {
	m := &mender{search: &search{problem: problem, graph: problem.Graph, residuals: map[*expr.Node]*expr.Node{}}, Use: use}
	if err := m.load(); err != nil {
		if m.mpfr == nil || m.arithmetic == nil {
			return nil, err
		}
		return nil, nil
	}
	if m.observed = m.labelAll(use.Observed, sample.Ordinary); len(m.observed) == 0 {
		return nil, nil
	}
	for i := range problem.Variables {
		if problem.Body.Uses>>i&1 == 0 {
			m.Fixed |= 1 << i
		}
	}
	m.domain = newDomain(m.graph.Format, m.Use)
	// The original can serve wherever it is good, so only the other points steer the search.
	for i, bits := range m.errorsAt(problem.Body, m.observed) {
		if bits > goodBits {
			m.poor = append(m.poor, m.observed[i])
		}
	}
	if len(m.poor) == 0 {
		m.poor = m.observed
	}
	m.startPool(slices.Clone(m.poor))
	m.trials = m.labelAll(m.around(nearTrials), sample.Hostile)
	m.numNear = len(m.trials)
	m.trials = slices.Concat(m.trials, m.observed, m.limits())
	m.remote = m.remotePoints()
	return m, nil
}

func (m *mender) labelAll(inputs [][]float64, kind sample.Kind) (points []sample.Point) {
	for limit, i := m.sampler.Steps()+drawSteps, 0; i < len(inputs) && m.sampler.Steps() < limit; i++ {
		if point, outcome := m.sampler.Label(inputs[i], kind); outcome == truth.Known && !math.IsInf(point.Truth, 0) {
			points = append(points, point)
		}
	}
	return points
}

// collect fills the pool: first with what holds for the signs that were observed, and then with what holds for any.
func (m *mender) collect() {
	m.rewrite()
	m.rewriteUnclamped()
	for _, c := range m.candidates {
		c.isRewritten = false
	}
	m.learn(m.trials[:min(m.numNear, nearTrials/2)])
	m.rewrite()
	m.maxSteps += finishSteps - rewriteSteps
	m.caution = firstCaution
	for _, c := range distinct([]*candidate{m.original}, m.leaders(3, price, 0), m.cover(nil, 2, price, 0, truncated)) {
		m.compensate(c)
		m.rescale(c)
	}
	m.branch(2 * price)
	m.polish()
}

// rewriteUnclamped offers the rewrites that hold while no fmax or fmin with a constant takes effect. They keep
// the clamps, so that they can use the program's variables, and a guard keeps them from where the clamps act.
func (m *mender) rewriteUnclamped() {
	clamps := map[*expr.Node]*expr.Node{}
	unclamped := m.original.formula.Rewrite(func(old, n *expr.Node) *expr.Node {
		for i, arg := range n.Args {
			if (n.Op == expr.Fmax || n.Op == expr.Fmin) && n.Args[1-i].Uses&^m.Fixed == 0 {
				clamps[arg] = old
				return arg
			}
		}
		return n
	})
	seed, known := m.offer(unclamped, m.original, "without clamps", 0), len(m.candidates)
	if seed == nil {
		return
	}
	focus := sample.Inputs(m.poor[:min(len(m.poor), focusSize)])
	m.saturate(seed, focus, m.culprits(unclamped, focus))
	for _, c := range m.candidates[known:] {
		m.offer(c.formula.Replace(clamps), c, "clamped again", 0)
		m.offer(m.withOriginalParts(unfused(c.formula)), c, "clamped again", respelled)
	}
}

func (m *mender) errorsAt(formula *expr.Node, points []sample.Point) []float64 {
	return m.measure(&candidate{formula: formula}, points).Errors
}

// shortlist sets the goal for some points, and returns the most promising of the candidates that meet it.
func (m *mender) shortlist(points []sample.Point) []*candidate {
	before, worst := m.errorsAt(m.original.formula, points), map[*candidate]float64{}
	m.needed, m.goal = nil, slices.Max(before)
	plainGoal := m.goal
	for _, c := range m.candidates {
		for i, bits := range m.errorsAt(c.formula, points) {
			worst[c] = max(worst[c], min(bits, before[i]))
		}
		if m.goal = min(m.goal, worst[c]); c.traits&compensated == 0 {
			plainGoal = min(plainGoal, worst[c])
		}
	}
	if plainGoal <= min(fairBits, slices.Max(before)/2) {
		m.goal = plainGoal
	}
	m.goal = max(goodBits, m.goal+1)
	for i, bits := range before {
		if bits > m.goal {
			m.needed = append(m.needed, points[i])
		}
	}
	merits := map[*candidate]float64{}
	fit := slices.DeleteFunc(slices.Clone(m.candidates), func(c *candidate) bool { return worst[c] > m.goal || len(m.needed) == 0 })
	for _, c := range fit {
		merits[c] = -math.Inf(1)
		if guarded := m.guarded(c.formula); guarded != nil {
			merits[c] = -m.demerit(c, guarded)
		}
	}
	return best(fit, maxTried, func(c *candidate) float64 { return merits[c] })
}

// demerit weighs a formula's length and time, and its error on the observed inputs and on those like them.
func (m *mender) demerit(c *candidate, formula *expr.Node) float64 {
	total, parts := cycleWorth*m.Cycles(formula), expr.Order(m.original.formula)
	for _, points := range [][]sample.Point{m.observed, m.trials[:m.numNear]} {
		for _, bits := range m.errorsAt(formula, points) {
			total += m.worth(bits) / float64(len(points))
		}
	}
	for _, n := range expr.Order(formula) {
		switch cost := float64(n.Op.Cost()); {
		case slices.Contains(parts, n):
			total += keptShare * cost
		case n.Op == expr.If && (n.Args[1].Op == expr.If || n.Args[2].Op == expr.If):
			total += cost + nestingPenalty
		case n.Op == expr.Less || n.Op == expr.LessEqual:
			total += cost + thresholdAwkwardness(n.Args[0].Rounded+n.Args[1].Rounded)
		case n.Op == expr.Fma:
			// Without the instruction, which few builds ask for, it is a call.
			total += cost + 3
		default:
			total += cost
		}
	}
	// This asks about the rewrite itself, or a needlessly narrow guard would pay.
	if slices.Contains(m.risksAt(c.formula, m.remote), 1) {
		total += remotePenalty
	}
	if c.traits&respelled != 0 {
		total -= respellingBonus
	}
	if c.traits&truncated != 0 {
		total += seriesPenalty
	}
	if c.traits&compensated != 0 {
		total += compensationPenalty
	}
	return total
}

// worth is the demerit of having an error at every input.
func (m *mender) worth(bits float64) float64 {
	if bits > fairBits {
		return gapWorth
	}
	return bitWorth * discounted(m.graph.Format, bits)
}

// secure attacks a candidate and guards it, until an attack finds nothing. It returns nil if that fails.
func (m *mender) secure(c *candidate) *expr.Node {
	for formula, round := m.guarded(c.formula), 0; formula != nil && round < guardRounds; round++ {
		m.assail(m.derive(formula, c, "guarded", 0))
		if !slices.Contains(m.risksAt(formula, m.trials), 1) {
			return formula
		}
		formula = m.guarded(c.formula)
	}
	return nil
}

// assail adds to the trials the inputs on which a program is likeliest to be worse than the original.
func (m *mender) assail(p *candidate) {
	const kept, neighbours = 200, 12
	inputs := m.around(4 * nearTrials)
	for _, proposal := range m.proposals(p) {
		inputs = append(inputs, m.confine(proposal))
	}
	found := m.label(m.suspects(p, inputs), attackSteps)
	risks := m.risks(p.formula, found)
	inputs = nil
	for _, i := range riskiest(risks, kept/8) {
		for n := 0; n < neighbours && risks[i] > 0; n++ {
			inputs = append(inputs, m.confine(m.sampler.Nudge(found[i].Inputs)))
		}
	}
	found = append(found, m.label(m.suspects(p, inputs), attackSteps/4)...)
	risks = m.risks(p.formula, found)
	for _, i := range riskiest(risks, kept) {
		if risks[i] > 0 {
			m.trials = append(m.trials, found[i])
		}
	}
}

// risksAt is risks for points that may have no real value. Where a NaN goes in, one must come out.
func (m *mender) risksAt(formula *expr.Node, points []sample.Point) []float32 {
	risks := m.risks(formula, points)
	for i, value := range m.arithmetic.On(sample.Inputs(points)).Values(formula) {
		if math.IsNaN(points[i].Truth) && !math.IsNaN(value) {
			risks[i] = 1
		}
	}
	return risks
}

package search

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/algebra"
	"github.com/whet-compiler/whet/internal/accuracy/egraph"
	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
	"github.com/whet-compiler/whet/internal/accuracy/reshape"
	"github.com/whet-compiler/whet/internal/accuracy/rules"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/series"
)

const (
	rewriteRounds = 3
	seedsPerRound = 2
	// Culprits are sought on focusSize points, and forms are extracted for singlePoints more, one by one.
	focusSize, singlePoints = 24, 10
	// maxRewritten is the cost beyond which only the parts at fault are rewritten.
	maxRewritten = 400
	// stepsPerCoefficient is what an operation on rational numbers is worth.
	stepsPerCoefficient = 500
)

// rewrite fills the pool with other forms of the formula, each round starting from the best so far.
func (s *search) rewrite() {
	seeds := []*candidate{s.original}
	for _, prepare := range []struct {
		how    string
		change func(*expr.Node) *expr.Node
	}{
		{"the specification", func(*expr.Node) *expr.Node { return s.problem.Spec }},
		{"angles reduced exactly", reshape.Angles},
	} {
		if c := s.offer(prepare.change(seeds[0].formula), seeds[0], prepare.how, 0); c != nil && c.meanLoss < seeds[0].meanLoss {
			seeds[0] = c
		}
	}
	s.offer(s.foldConstants(seeds[0].formula), seeds[0], "constants computed exactly", 0)
	for round := 0; round < rewriteRounds && len(seeds) > 0; round++ {
		for _, seed := range seeds {
			seed.isRewritten = true
			var focus [][]float64
			for _, i := range s.neediest(s.unsolved(seed), focusSize, 0) {
				focus = append(focus, s.points[i].Inputs)
			}
			culprits := s.culprits(seed.formula, focus)
			s.saturate(seed, focus, culprits)
			if seed.traits&truncated == 0 {
				s.expandSeries(seed, culprits)
			}
		}
		if leader := s.leaders(1, price, 0)[0]; leader.meanLoss < minGain && leader.isRewritten {
			break
		}
		seeds = distinct(s.cover(nil, 1, price/4, 0, truncated), s.cover(nil, 4, price/4, 0, 0))
		seeds = slices.DeleteFunc(seeds, func(c *candidate) bool { return c.isRewritten })
		seeds = seeds[:min(len(seeds), seedsPerRound)]
	}
}

// poor is the discounted error beyond which a point needs work.
const poor = 0.6

// unsolved returns, for each point where a candidate is poor, how poor the pool's best is, up to a ceiling.
func (s *search) unsolved(c *candidate) []float32 {
	const ceiling = 8
	need := make([]float32, len(s.points))
	for i := range need {
		if c.errors[i] > poor && s.weights[i] > 0 {
			least := min(ceiling, c.errors[i])
			for _, rival := range s.candidates {
				if rival.traits&truncated == 0 {
					least = min(least, rival.errors[i])
				}
			}
			need[i] = least + min(ceiling, c.errors[i])/4
		}
	}
	return need
}

// neediest returns up to count points that need most work, taking the kinds in turn from the given one on.
func (s *search) neediest(need []float32, count, turn int) (points []int) {
	kinds := []sample.Kind{sample.Bits, sample.Ordinary, sample.Special, sample.Bits, sample.Ordinary}
	for misses := 0; len(points) < count && misses < len(kinds); turn++ {
		chosen, most := -1, float32(0)
		for i, point := range s.points {
			if point.Kind == kinds[turn%len(kinds)] && need[i] > most {
				chosen, most = i, need[i]
			}
		}
		if misses++; chosen >= 0 {
			points, need[chosen], misses = append(points, chosen), 0, 0
		}
	}
	return points
}

// culprits returns the operations that add most to the estimated error at some points.
func (s *search) culprits(formula *expr.Node, inputs [][]float64) []*expr.Node {
	const count, noticeable = 4, 1.0
	estimates, blame := s.arithmetic.On(inputs).Estimates(formula), map[*expr.Node]float64{}
	var guilty []*expr.Node
	for _, n := range expr.Order(formula) {
		for i := range inputs {
			before := 0.0
			for _, arg := range n.Args {
				before = max(before, s.arithmetic.Bits(estimates[arg], i))
			}
			if added := s.arithmetic.Bits(estimates[n], i) - before; added > noticeable {
				blame[n] += min(added, 16)
			}
		}
		if blame[n] > 0 {
			guilty = append(guilty, n)
		}
	}
	return best(guilty, count, func(n *expr.Node) float64 { return blame[n] })
}

// probes returns inputs of moderate size and no special relation, of each sign that occurs,
// and one that is surely valid. It also says which variables are never negative.
func (s *search) probes() (*ieee.Evaluator, []bool) {
	inputs, nonNegative := make([][]float64, egraph.NumProbes), make([]bool, len(s.problem.Variables))
	for variable := range nonNegative {
		nonNegative[variable] = !slices.ContainsFunc(s.points, func(p sample.Point) bool { return p.Inputs[variable] < 0 })
		isNegative := !slices.ContainsFunc(s.points, func(p sample.Point) bool { return p.Inputs[variable] > 0 })
		for i := range inputs {
			_, fraction := math.Modf(float64(1+variable*egraph.NumProbes+i) * math.Phi)
			value := s.graph.Format.Round((0.2 + 0.7*fraction) * float64(1+3*((i/2+variable)%2)))
			// Each variable has its own pattern of signs.
			if isNegative || !nonNegative[variable] && bits.OnesCount(uint(i&(1+variable%7)))%2 == 1 {
				value = -value
			}
			inputs[i] = append(inputs[i], value)
		}
	}
	ordinary := slices.IndexFunc(s.points, func(p sample.Point) bool { return p.Kind == sample.Ordinary })
	inputs[len(inputs)-1] = s.points[max(0, ordinary)].Inputs
	return s.arithmetic.On(inputs), nonNegative
}

// saturate offers the forms of a seed that an e-graph finds best at the points in focus, together and one by one.
func (s *search) saturate(seed *candidate, focus [][]float64, culprits []*expr.Node) {
	defer s.timed("rewriting", time.Now())
	targets := []*expr.Node{seed.formula}
	if seed.cost > maxRewritten {
		targets = slices.DeleteFunc(slices.Clone(culprits), func(n *expr.Node) bool { return n.Cost() > maxRewritten })
	}
	var mixed [][]float64
	for i := 0; i < len(s.points); i += len(s.points)/8 + 1 {
		mixed = append(mixed, s.points[i].Inputs)
	}
	mixed = append(mixed, focus[:min(8, len(focus))]...)
	for _, target := range targets {
		if s.isExhausted() {
			return
		}
		probes, nonNegative := s.probes()
		graph := egraph.New(s.graph, probes, nonNegative)
		root := graph.Add(target)
		s.addExpansions(graph, target, culprits)
		graph.Saturate(rules.All(), egraph.Limits{Rounds: 7, Nodes: min(4000, 1500+40*seed.cost)})
		extractor := graph.Extractor()
		extract := func(inputs [][]float64, price float64) {
			if formula := extractor.Extract(root, s.arithmetic.On(inputs), len(inputs), price); formula != nil {
				s.offer(seed.formula.With(target, formula), seed, "rewritten by identities", 0)
			}
		}
		extract(mixed, 4*price)
		extract(mixed, price/2)
		// Each point is one that the forms so far have not mended.
		var tried []int
		for turn := range singlePoints {
			need := s.unsolved(seed)
			for _, i := range tried {
				need[i] = 0
			}
			for _, i := range s.neediest(need, 1, turn) {
				tried = append(tried, i)
				extract([][]float64{s.points[i].Inputs}, price/2)
			}
		}
		s.otherSteps += graph.Steps
	}
}

// addExpansions tells an e-graph the forms in which terms cancel on paper: those of the
// formula's sums, and those that follow when one rule opens a function near a culprit.
func (s *search) addExpansions(graph *egraph.Graph, target *expr.Node, culprits []*expr.Node) {
	const maxSums = 12
	sums := slices.DeleteFunc(expr.Order(target), func(n *expr.Node) bool { return !n.Op.IsSum() })
	for _, n := range distinct(culprits, []*expr.Node{target}, sums[max(0, len(sums)-maxSums):]) {
		for _, form := range s.expansions(n, slices.Contains(culprits, n)) {
			graph.Merge(graph.Add(n), graph.Add(form))
		}
	}
	for _, culprit := range culprits {
		if culprit.Cost() > maxRewritten {
			continue
		}
		for _, opened := range s.openings(culprit) {
			for _, form := range distinct(s.expansions(opened, false), []*expr.Node{s.withSumsExpanded(opened)}) {
				if form != opened {
					graph.Merge(graph.Add(culprit), graph.Add(form))
				}
			}
		}
	}
}

// openings returns a culprit with one opening rule applied at it or just below.
func (s *search) openings(culprit *expr.Node) (forms []*expr.Node) {
	near := []*expr.Node{culprit}
	for range 2 {
		for _, n := range near {
			near = append(near, n.Args...)
		}
	}
	for _, n := range distinct(near) {
		for _, rule := range rules.All() {
			if rule.Opens && rule.From.Op == n.Op {
				if opened := rule.Rewrite(n); opened != nil {
					forms = append(forms, culprit.With(n, opened))
				}
			}
		}
	}
	return forms
}

// expansions returns a formula's normal forms in which something cancelled, or any if isWanted.
func (s *search) expansions(n *expr.Node, isWanted bool) (forms []*expr.Node) {
	const maxSteps = 1500
	canShift := slices.ContainsFunc(expr.Order(n), func(n *expr.Node) bool { return n.Op == expr.Exp || n.Op == expr.Cos || n.Op == expr.Cosh })
	for _, isShifted := range distinct([]bool{false, canShift}) {
		ring := algebra.NewRing(s.graph, maxSteps)
		form, cancelled := ring.Normalize(n, isShifted)
		if form != nil && (cancelled || isWanted && !isShifted) && form.Cost() <= 3*n.Cost()+20 {
			forms = append(forms, form)
		}
		s.otherSteps += ring.Steps * stepsPerCoefficient
	}
	return forms
}

// withSumsExpanded replaces the outermost sums in which terms cancel.
func (s *search) withSumsExpanded(formula *expr.Node) *expr.Node {
	replacements := map[*expr.Node]*expr.Node{}
	var visit func(n *expr.Node, depth int)
	visit = func(n *expr.Node, depth int) {
		if n.Op.IsSum() {
			if forms := s.expansions(n, false); len(forms) > 0 {
				replacements[n] = forms[0]
				return
			}
		}
		for _, arg := range n.Args[:min(len(n.Args), 3*depth)] {
			visit(arg, depth-1)
		}
	}
	const maxDepth = 4
	visit(formula, maxDepth)
	return formula.Replace(replacements)
}

// expandSeries offers series for the whole formula and for the culprits, in each of their
// variables and in each function's argument.
func (s *search) expandSeries(seed *candidate, culprits []*expr.Node) {
	defer s.timed("series", time.Now())
	const maxUnknowns = 6
	for _, target := range distinct(culprits[:min(2, len(culprits))], []*expr.Node{seed.formula}) {
		unknowns := target.Variables()
		for _, n := range expr.Order(target) {
			if n.Op.IsLibrary() && n.Op.Arity() == 1 && n.Uses != 0 && len(n.Args[0].Variables()) > 1 && target.Cost() <= 60 {
				unknowns = append(unknowns, n.Args[0])
			}
		}
		unknowns = distinct(unknowns)
		for _, unknown := range unknowns[:min(len(unknowns), maxUnknowns)] {
			for _, center := range s.centers(seed, unknown) {
				if s.isExhausted() || target.Cost() > maxRewritten {
					return
				}
				s.offerSeries(seed, target, unknown, center)
			}
		}
	}
}

// centers returns those near which the seed is poor at some point.
func (s *search) centers(seed *candidate, unknown *expr.Node) (centers []series.Center) {
	for i, value := range s.evaluator.Values(unknown) {
		switch {
		case seed.errors[i] < 1:
		case math.Abs(value) < 0.5:
			centers = append(centers, series.Zero)
		case value > 4:
			centers = append(centers, series.PositiveInfinity)
		case value < -4:
			centers = append(centers, series.NegativeInfinity)
		}
	}
	return distinct(centers)
}

func (s *search) offerSeries(seed *candidate, target, unknown *expr.Node, center series.Center) {
	how := fmt.Sprintf("a series at %s", center)
	if unknown.Op == expr.Variable {
		how = fmt.Sprintf("a series in %s at %s", s.problem.Variables[unknown.Index], center)
	}
	// Long series are affordable where the coefficients are numbers.
	orders, maxSteps := []int{6, 3}, 2000
	if len(target.With(unknown, s.graph.Int(0)).Variables()) == 0 {
		orders, maxSteps = []int{26, 12, 6}, 6000
	}
	for _, order := range orders {
		ring := algebra.NewRing(s.graph, maxSteps)
		formulas := series.Expand(ring, target, unknown, center, order)
		s.otherSteps += ring.Steps * stepsPerCoefficient
		last := math.Inf(1)
		for i, formula := range formulas {
			c := s.offer(seed.formula.With(target, formula), seed, how, truncated)
			if c != nil {
				// More terms are of no use once they stop helping anywhere.
				loss := s.lossBeside(seed, c)
				if i >= 2 && loss > last-price/10 {
					break
				}
				last = loss
			}
		}
		if len(formulas) > 0 {
			return
		}
	}
}

// lossBeside is the mean error when each point has the better of two candidates.
func (s *search) lossBeside(a, b *candidate) (loss float64) {
	for i, weight := range s.weights {
		loss += weight * float64(min(a.errors[i], b.errors[i]))
	}
	return loss
}

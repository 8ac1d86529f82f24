package search

import (
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/regime"
)

// minGain is the least saving of mean error for which a formula is changed at all.
const minGain = 0.1

// branch joins the most useful candidates, at a price for cost.
func (s *search) branch(price float64) *candidate {
	joined := s.shrink(s.joinUseful(price), price)
	s.admit(joined)
	return joined
}

func (s *search) joinUseful(price float64) *candidate {
	defer s.timed("regimes", time.Now())
	only := []*candidate{s.original}
	main := s.cover(only, 5, price/4, s.caution, 0)
	choices := distinct(main, s.leaders(3, price, s.caution), s.leaders(2, price, 0),
		s.cover(only, 3, price, s.caution, 0), s.cover(nil, 4, price/4, 0, 0))
	var formulas []*expr.Node
	for _, c := range distinct(main[:min(4, len(main))], s.leaders(1, price, 0)) {
		formulas = append(formulas, c.formula)
	}
	return s.join(choices, s.features(nil, formulas), price)
}

// join infers regimes among choices, of which the first is the original.
func (s *search) join(choices []*candidate, features *regime.Features, price float64) *candidate {
	options := make([]regime.Option, len(choices))
	for i, c := range choices {
		options[i] = regime.Option{Formula: c.formula, Loss: make([]float64, len(s.points))}
		for point := range s.points {
			options[i].Loss[point] = s.loss(c, point, s.caution)
		}
	}
	inferred := regime.Infer(options, features, price)
	if inferred.Loss > s.original.meanLoss-minGain {
		return s.original
	}
	joined := &candidate{formula: inferred.Formula, cost: inferred.Formula.Cost(), how: "joined by branches"}
	for _, used := range distinct(inferred.Used) {
		if choices[used].formula == inferred.Formula {
			return choices[used]
		}
		joined.parts, joined.traits = append(joined.parts, choices[used]), joined.traits|choices[used].traits
	}
	s.score(joined, s.evaluator)
	return joined
}

// features returns what a branch may test: the given quantities, the inputs, and the parts of the formulas
// that tell of trouble. Those are results, arguments of functions, how far each sum cancels, and then the rest.
func (s *search) features(given, formulas []*expr.Node) *regime.Features {
	const maxFeatures = 72
	var arguments, cancellations, others []*expr.Node
	for _, n := range expr.Order(formulas...) {
		switch {
		case n.Uses == 0 || n.Op.IsTest() || len(n.Args) == 0 || len(others) > 4*maxFeatures:
			continue
		case n.Op.IsSum():
			// A constant term needs no dividing by, and a sum's sign is of interest too.
			if term := n.Args[len(n.Args)-1]; term.Uses != 0 && (n.Op == expr.Fma || n.Args[0].Uses != 0) {
				cancellations = append(cancellations, n.Over(term))
			} else {
				arguments = append(arguments, n)
			}
		case n.Op.IsLibrary() || n.Op == expr.Sqrt:
			arguments = append(arguments, n.Args...)
		}
		others = append(others, n)
	}
	features := new(regime.Features)
	for _, n := range distinct(s.problem.Body.Variables(), given, formulas, cancellations, arguments, others) {
		if features.Len() >= maxFeatures {
			break
		}
		if n.Uses == 0 {
			continue
		}
		values := s.evaluator.Values(n)
		isSigned := slices.ContainsFunc(values, func(x float64) bool { return x < 0 })
		if isSigned {
			features.Add(n.Abs(), s.evaluator.Values(n.Abs()))
		}
		if !isSigned || n.Op == expr.Variable || slices.Contains(arguments, n) || n.Op.IsSum() {
			features.Add(n, values)
		}
	}
	s.evaluator.Release()
	return features
}

// guard returns a program that uses another only where no known point forbids it, and else the original.
// Since the original is always allowed, the result breaches the promise at no known point.
func (s *search) guard(p *candidate) *candidate {
	defer s.timed("regimes", time.Now())
	const forbidden = 1e9
	strict := *p
	strict.risks = slices.Clone(p.risks)
	for i, risk := range strict.risks {
		if risk >= 1 {
			strict.risks[i] = forbidden
		}
	}
	agreement := p.formula.Minus(s.original.formula).Over(s.original.formula)
	features := s.features([]*expr.Node{agreement}, []*expr.Node{p.formula, s.original.formula})
	return s.join([]*candidate{s.original, &strict}, features, price)
}

// frontier returns the programs at other prices that also withstand an attack, and that no cheaper one beats.
func (s *search) frontier(result *Result) (frontier []Program) {
	programs := []Program{result.Best, result.Original}
	for _, factor := range []float64{0.1, 0.3, 3, 10, 30} {
		for range 2 {
			p := s.branch(factor * price)
			if !s.isBreached(p.formula, s.points) && !s.isBreached(p.formula, result.Points) && s.attack(p) == 0 {
				programs = append(programs, s.measure(p, result.Points))
				break
			}
		}
	}
	programs = best(programs, len(programs), func(p Program) float64 { return -float64(p.Formula.Cost()) - result.Overall(p)/100 })
	for _, p := range programs {
		last := len(frontier) - 1
		isNew := last < 0 || p.Formula != frontier[last].Formula
		if isNew && (last < 0 || p.Formula == result.Best.Formula || result.Overall(p) < result.Overall(frontier[last])-0.005) {
			frontier = append(frontier, p)
		}
	}
	return frontier
}

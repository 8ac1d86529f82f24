// Package search owns the search for a more accurate formula. It rewrites,
// finishes the best rewrites, joins them with branches, and then attacks the
// result until it can find no input on which the original was better.
//
// Budgets count steps, each about one floating-point addition, so the answer
// does not depend on the machine's speed or load.
package search

import (
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/ieee"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
)

// Options say how much is wanted.
type Options struct {
	// OnlyMeasure leaves out the search.
	OnlyMeasure bool
	// Frontier asks for programs of other costs too.
	Frontier bool
}

// Program is a formula and its errors on the points that the search never saw.
type Program struct {
	Formula *expr.Node
	// Errors has the bits of error at each of the result's points.
	Errors []float64
	// Derivations says how each of its branches was found.
	Derivations [][]Step
}

// Step is a formula and how it came from the one before.
type Step struct {
	How     string
	Formula *expr.Node
}

// Result is what the search found.
type Result struct {
	// Points were drawn after the search.
	Points         []sample.Point
	Original, Best Program
	// Frontier lists programs by rising cost, each more accurate than those before.
	Frontier []Program
	// Diagnosis is nil if the original loses little anywhere.
	Diagnosis *Diagnosis
	Timings   []Timing
}

// Timing is the time that a phase took.
type Timing struct {
	Phase string
	Time  time.Duration
}

// The budgets, in steps.
const (
	// drawSteps is for one kind of point, attackSteps for the true values of one attack.
	drawSteps   = 40e6
	attackSteps = 80e6
	// No new formulas are sought after these totals.
	rewriteSteps = 500e6
	finishSteps  = 1000e6
)

// price is the mean bits of error that one unit of cost must save. It is the
// margin within which the simpler program is preferred.
const price = 0.05

type search struct {
	problem    *expr.Problem
	graph      *expr.Graph
	mpfr       *native.MPFR
	arithmetic *ieee.Arithmetic
	sampler    *sample.Sampler
	pool
	symmetries []symmetry
	residuals  map[*expr.Node]*expr.Node
	timings    []Timing
	// otherSteps counts the work that the sampler and the arithmetic do not, and maxSteps ends a phase.
	otherSteps, maxSteps int
}

func (s *search) isExhausted() bool {
	return s.otherSteps+s.arithmetic.Steps+s.sampler.Steps() > s.maxSteps
}

// timed is deferred to add a function's time to a phase.
func (s *search) timed(phase string, start time.Time) {
	for i := range s.timings {
		if s.timings[i].Phase == phase {
			s.timings[i].Time += time.Since(start)
			return
		}
	}
	s.timings = append(s.timings, Timing{phase, time.Since(start)})
}

// Improve measures a problem and looks for a better program.
func Improve(problem *expr.Problem, options Options) (*Result, error) {
	s := &search{problem: problem, graph: problem.Graph, residuals: map[*expr.Node]*expr.Node{}}
	if err := s.start(); err != nil {
		return nil, err
	}
	result := &Result{Diagnosis: s.diagnose()}
	best := s.original
	if !options.OnlyMeasure && s.original.meanLoss > minGain {
		s.rewrite()
		best, result.Points = s.settle()
	}
	if len(result.Points) == 0 {
		result.Points = s.drawUnseen()
	}
	result.Original, result.Best = s.measure(s.original, result.Points), s.measure(best, result.Points)
	if options.Frontier {
		result.Frontier = s.frontier(result)
	}
	result.Timings = s.timings
	return result, nil
}

// start loads the libraries and draws the points that steer the search.
func (s *search) start() error {
	defer s.timed("sampling", time.Now())
	if err := s.load(); err != nil {
		return err
	}
	points := s.draw(256, 160, 160)
	if len(points) == 0 {
		return s.sampler.Failure()
	}
	s.startPool(points)
	return nil
}

func (s *search) load() (err error) {
	if s.mpfr, err = native.LoadMPFR(); err != nil {
		return err
	}
	if s.arithmetic, err = ieee.New(s.graph.Format); err != nil {
		return err
	}
	s.sampler, err = sample.New(s.mpfr, s.problem, 0)
	return err
}

func (s *search) startPool(points []sample.Point) {
	s.maxSteps = s.sampler.Steps() + rewriteSteps
	s.original = &candidate{formula: s.problem.Body, how: "the original", cost: s.problem.Body.Cost()}
	s.candidates, s.isKnown = []*candidate{s.original}, map[*expr.Node]bool{s.problem.Body: true}
	s.learn(points)
}

// draw returns so many points over bit patterns, of ordinary size, and at special places.
func (s *search) draw(counts ...int) (points []sample.Point) {
	for kind, count := range counts {
		points = append(points, s.sampler.Draw(sample.Kind(kind), count, drawSteps)...)
	}
	return points
}

func (s *search) drawUnseen() []sample.Point {
	defer s.timed("sampling", time.Now())
	if points := s.draw(512, 512, 256); len(points) > 0 {
		return points
	}
	return s.points // valid inputs are so rare that there are no others
}

func (s *search) measure(p *candidate, points []sample.Point) Program {
	measured := Program{Formula: p.formula, Derivations: p.derivations()}
	for i, value := range s.arithmetic.On(sample.Inputs(points)).Values(p.formula) {
		measured.Errors = append(measured.Errors, s.graph.Format.Error(value, points[i].Truth))
	}
	return measured
}

// Mean returns a program's mean error on the points of a kind, and their number.
func (r *Result) Mean(p Program, kind sample.Kind) (mean float64, count int) {
	for i, point := range r.Points {
		if point.Kind == kind {
			mean, count = mean+p.Errors[i], count+1
		}
	}
	return mean / float64(max(1, count)), count
}

// Overall returns a program's mean error, with the kinds of point weighed as the search weighs them.
func (r *Result) Overall(p Program) float64 {
	sum, total := 0.0, 0.0
	for i, weight := range weigh(r.Points) {
		sum, total = sum+weight*p.Errors[i], total+weight
	}
	return sum / total
}

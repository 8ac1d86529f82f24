// Package sample owns the choice of inputs: it finds the region where a formula
// is valid, and draws points from it with their true values. The same problem
// and seed always give the same points.
package sample

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
	"github.com/whet-compiler/whet/internal/accuracy/truth"
)

// Kind says how a point was chosen.
type Kind uint8

// The kinds of point.
const (
	// Bits are drawn evenly over bit patterns, so most are huge or tiny.
	Bits Kind = iota
	// Ordinary are the same, with every magnitude between 1e-3 and 1e3.
	Ordinary
	// Special lie at or near 0, 1, the formula's constants, the edges of the domain, or each other.
	Special
	// Hostile were found by looking for trouble.
	Hostile
	NumKinds
)

// Point is a valid input and the correctly rounded value there.
type Point struct {
	Inputs []float64
	Truth  float64
	Kind   Kind
}

// Inputs returns the inputs of each point.
func Inputs(points []Point) [][]float64 {
	inputs := make([][]float64, len(points))
	for i, point := range points {
		inputs[i] = point.Inputs
	}
	return inputs
}

// The reasons why a problem has no points.
var (
	ErrUnsatisfiable = errors.New("the precondition is unsatisfiable: no input meets it")
	ErrUndefined     = errors.New("the formula has no finite real value at any input under consideration")
	ErrNoneAllowed   = errors.New("the precondition seems unsatisfiable: no input that meets it could be found")
	ErrNoneDecided   = errors.New("no input could be found at which the formula has a finite real value that can be proved")
)

// Sampler draws the points of one problem.
type Sampler struct {
	format    expr.Format
	pre, spec *truth.Machine
	random    *rand.Rand
	// constrained lists the variables of the precondition.
	constrained []*expr.Node

	boxes                    []box
	shaves                   int
	sawUndefined, sawAllowed bool
	bits, ordinary           distribution
	landmarks                []float64
}

// New finds a problem's valid region, by bisection until draws from it are often valid.
func New(mpfr *native.MPFR, problem *expr.Problem, seed uint64) (*Sampler, error) {
	format := problem.Graph.Format
	s := &Sampler{
		format: format, pre: truth.New(mpfr, problem.Pre), spec: truth.New(mpfr, problem.Spec),
		random: rand.New(rand.NewPCG(1, seed)), landmarks: landmarks(problem), constrained: problem.Pre.Variables(),
	}
	top := format.Ordinal(format.Max())
	whole := make([]span, len(problem.Variables))
	for i := range whole {
		whole[i] = span{-top, top}
	}
	s.admit(whole)
	const trials, enough, firstSplits, maxSplits = 32, 12, 8, 2048
	small, large := format.Ordinal(1e-3)+1, format.Ordinal(1e3)
	for splits := firstSplits; ; splits *= 4 {
		for i := 0; i < splits && s.Steps() < regionSteps && s.splitLargest(); i++ {
		}
		s.bits = newDistribution(s.boxes, span{-top, top})
		s.ordinary = newDistribution(s.boxes, span{-large, -small}, span{small, large})
		if splits >= maxSplits || s.Steps() >= regionSteps || len(s.attempt(Bits, enough, trials, regionSteps/10)) == enough {
			break
		}
		if splits == firstSplits {
			s.tighten(problem.Spec.Variables())
		}
	}
	switch {
	case len(s.boxes) > 0:
		return s, nil
	case s.sawUndefined:
		return nil, ErrUndefined
	}
	return nil, ErrUnsatisfiable
}

// Steps counts the work done, in floating-point additions.
func (s *Sampler) Steps() int { return s.pre.Steps + s.spec.Steps }

// Failure says why no point could be drawn.
func (s *Sampler) Failure() error {
	if s.sawAllowed {
		return ErrNoneDecided
	}
	return ErrNoneAllowed
}

// Extent returns the least and the most that a variable can be.
func (s *Sampler) Extent(variable int) (low, high float64) {
	hull := s.boxes[0].spans[variable]
	for _, b := range s.boxes {
		hull = span{min(hull.low, b.spans[variable].low), max(hull.high, b.spans[variable].high)}
	}
	return s.format.FromOrdinal(hull.low), s.format.FromOrdinal(hull.high)
}

// Label tries to prove the true value at some inputs, which may be infinite.
// It is undefined where the precondition does not provably hold.
func (s *Sampler) Label(inputs []float64, kind Kind) (Point, truth.Outcome) {
	if holds, outcome := s.pre.Value(inputs); outcome != truth.Known || holds == 0 {
		return Point{}, truth.Undefined
	}
	s.sawAllowed = true
	value, outcome := s.spec.Value(inputs)
	return Point{inputs, value, kind}, outcome
}

// Draw returns up to count points with finite true values, fewer if they take more steps than given.
func (s *Sampler) Draw(kind Kind, count, steps int) []Point {
	const attemptsPerPoint = 200
	return s.attempt(kind, count, attemptsPerPoint*count, steps)
}

func (s *Sampler) attempt(kind Kind, count, attempts, steps int) (points []Point) {
	for limit := s.Steps() + steps; attempts > 0 && len(points) < count && s.Steps() < limit; attempts-- {
		inputs := s.Propose(kind)
		if inputs == nil {
			break
		}
		if point, outcome := s.Label(inputs, kind); outcome == truth.Known && !math.IsInf(point.Truth, 0) {
			points = append(points, point)
		}
	}
	return points
}

// Propose returns inputs of a kind that may well be valid, or nil if there are none.
func (s *Sampler) Propose(kind Kind) []float64 {
	switch kind {
	case Bits:
		return s.draw(s.bits)
	case Ordinary:
		return s.draw(s.ordinary)
	}
	base := s.draw(s.ordinary)
	if base == nil || s.random.IntN(3) == 0 {
		base = s.draw(s.bits)
	}
	return s.Mutate(base)
}

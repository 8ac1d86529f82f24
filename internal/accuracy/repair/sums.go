package repair

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/accuracy/probe"
)

// sum is a running sum that may lose too much.
type sum struct {
	module *module
	index  int
	// precise is from the run in higher precision.
	precise *probe.Tally
}

func ulpsToBits(ulps float64) float64 { return math.Log2(1 + ulps) }

func (s *study) findSums(m *module) {
	for i, tally := range m.observed.Sums {
		s.sources.Untrusted[m.Sums[i].Function] = !m.HasSource && !m.Sums[i].Function.IsAsWritten
		if tally.Additions > 0 {
			s.report.Expressions++
		}
		if ulpsToBits(tally.Error) > s.MinBits || tally.MayLose(s.MinBits) {
			s.sums = append(s.sums, &sum{module: m, index: i})
		}
	}
}

// tally returns the best record of a sum.
func (u *sum) tally() *probe.Tally {
	if u.precise != nil && u.precise.Additions > 0 {
		return u.precise
	}
	return u.module.observed.Sums[u.index]
}

// judgeSums reports each place once, for its worst copy.
func (s *study) judgeSums(expressions []*verdict) (verdicts []*verdict) {
	slices.SortStableFunc(s.sums, func(a, b *sum) int { return int(ulpsToBits(b.tally().Error)*10) - int(ulpsToBits(a.tally().Error)*10) })
	for i, u := range s.sums {
		place := u.module.Sums[u.index].Steps[0].Place
		isRepeat := place.Line > 0 && slices.ContainsFunc(s.sums[:i], func(other *sum) bool { return other.module.Sums[other.index].Steps[0].Place == place })
		if !isRepeat && ulpsToBits(u.tally().Error) > s.MinBits {
			verdicts = append(verdicts, s.judgeSum(u, expressions))
		}
	}
	return verdicts
}

func (s *study) judgeSum(u *sum, expressions []*verdict) *verdict {
	lifted, tally := u.module.Sums[u.index], u.tally()
	code, place, format := s.sources.BindSum(lifted), lifted.Steps[0].Place, lifted.Format
	bits, left := min(ulpsToBits(tally.Error), float64(format.Digits())), ulpsToBits(tally.Left)
	v := &verdict{Finding: Finding{
		File: place.File, Line: place.Line, Column: place.Column, Function: lifted.Function.Name, Type: typeName(format),
		Expression: code.Text(), Operation: code.Text(), Bits: tenths(bits), MeanBits: tenths(bits), Executions: tally.Additions,
		Cause: Accumulation, Explanation: fmt.Sprintf("the rounding errors of %d additions to %s add up", tally.Length, code.Name()),
		Example:   Example{[]string{strconv.FormatUint(tally.Length, 10)}, format.Text(tally.Computed), format.Text(tally.Truth)},
		Variables: []Variable{{"terms", 1, float64(tally.Length)}},
	}}
	switch spoilt := slices.IndexFunc(expressions, func(other *verdict) bool { return other.Cause == Upstream && other.reads(code.Name()) }); {
	case s.OnlyMeasure:
	case tally != u.precise:
		v.Advice = "No repair is offered, since no run in higher precision came here to confirm one."
	case spoilt >= 0:
		v.Advice = fmt.Sprintf("A compensated sum would not be enough for line %d, which has to change first.", expressions[spoilt].Line)
	case left > max(2, bits-4):
		v.Advice = "A compensated sum would not help: the terms are as inaccurate as their sum."
	default:
		before, after := s.sumCycles(format)
		v.Fix = newFix(code.Describe(), left, before, after, tally.Additions)
		var err error
		// A sum that is far longer than what one call adds to it goes on from call to call.
		if v.patch, err = code.Compensate(tally.Calls > 0 && tally.Length > 16*(tally.Additions/tally.Calls)); err != nil {
			v.Fix.Obstacle = err.Error()
		}
	}
	for i, ulps := range tally.Errors {
		if point := (Point{[]float64{math.Ldexp(1, i)}, tenths(ulpsToBits(ulps)), tenths(ulpsToBits(ulps))}); ulps > 0 {
			if v.Fix != nil {
				point.After = tenths(ulpsToBits(tally.Lefts[i]))
			}
			v.Points = append(v.Points, point)
		}
	}
	return v
}

// reads reports whether a finding has a variable that is, or is made from, the variable or member of a name.
func (v *verdict) reads(name string) bool {
	words := regexp.MustCompile(`\w+`)
	own := words.FindAllString(regexp.MustCompile(`\[.*?\]|.*(\.|->)`).ReplaceAllString(name, ""), 1)
	return len(own) > 0 && slices.ContainsFunc(v.Variables, func(variable Variable) bool { return slices.Contains(words.FindAllString(variable.Name, -1), own[0]) })
}

package repair

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/accuracy/lift"
	"github.com/whet-compiler/whet/internal/accuracy/patch"
	"github.com/whet-compiler/whet/internal/accuracy/probe"
)

func ulpsToBits(ulps float64) float64 { return math.Log2(1 + ulps) }

func (s *study) findSums(m *module) {
	for i, tally := range m.observed.Sums {
		s.sources.Untrusted[m.Sums[i].Function] = !m.HasSource && !m.Sums[i].Function.IsAsWritten
		if tally.Additions > 0 {
			s.report.Expressions++
		}
		if ulpsToBits(tally.Error) > s.MinBits || tally.MayLose(s.MinBits) {
			s.sums = append(s.sums, &suspect{module: m, index: i})
		}
	}
}

// tally returns the best record of a sum.
func (u *suspect) tally() *probe.Tally {
	if u.precise != nil && u.precise.Additions > 0 {
		return u.precise
	}
	return u.module.observed.Sums[u.index]
}

func (u *suspect) lifted() *lift.Sum { return u.module.Sums[u.index] }

// groups joins the code that adds to one sum in memory, and the copies of one piece of code. Each group starts with its worst.
func (s *study) groups() (groups [][]*suspect) {
	slices.SortStableFunc(s.sums, func(a, b *suspect) int { return cmp.Compare(b.tally().Error, a.tally().Error) })
	leaders, firsts := map[*probe.Tally]*probe.Tally{}, map[lift.Place]*probe.Tally{}
	leader := func(t *probe.Tally) *probe.Tally {
		for leaders[t] != nil {
			t = leaders[t]
		}
		return t
	}
	for _, u := range s.sums {
		place := u.lifted().Steps[0].Place
		for _, other := range []*probe.Tally{u.tally().Partner, firsts[place]} {
			if other != nil && leader(other) != leader(u.tally()) {
				leaders[leader(u.tally())] = leader(other)
			}
		}
		if place.Line > 0 {
			firsts[place] = u.tally()
		}
	}
	indices := map[*probe.Tally]int{}
	for _, u := range s.sums {
		i, isKnown := indices[leader(u.tally())]
		if !isKnown {
			i, indices[leader(u.tally())], groups = len(groups), len(groups), append(groups, nil)
		}
		if place := u.lifted().Steps[0].Place; !slices.ContainsFunc(groups[i], func(other *suspect) bool { return other.lifted().Steps[0].Place == place }) {
			groups[i] = append(groups[i], u)
		}
	}
	return groups
}

func (s *study) judgeSums(expressions []*verdict) (verdicts []*verdict) {
	for _, group := range s.groups() {
		if ulpsToBits(group[0].tally().Error) > s.MinBits {
			verdicts = append(verdicts, s.judgeSum(group, expressions))
		}
	}
	return verdicts
}

// compensate returns one patch for all the code that adds to a sum.
func (s *study) compensate(group []*suspect) (*patch.Patch, error) {
	const maxPlaces = 12
	if s.Reassociates {
		return nil, errors.New("-ffast-math would undo it")
	} else if len(group) > maxPlaces {
		return nil, fmt.Errorf("it is added to in %d places", len(group))
	}
	length, whole := group[0].tally().Length, new(patch.Patch)
	byPlace := func(a, b *suspect) int { return a.lifted().Steps[0].Place.Compare(b.lifted().Steps[0].Place) }
	for _, u := range slices.SortedFunc(slices.Values(group), byPlace) {
		// A carry that is dropped now and then does no harm.
		const maxDrops = 16
		isBrokenBy := func(events uint64) bool {
			return events > 0 && length > maxDrops*uint64(len(group))*(u.tally().Additions/events)
		}
		part, err := s.sources.BindSum(u.lifted()).Compensate(patch.Course{SpansCalls: isBrokenBy(u.tally().Calls), IsInterleaved: isBrokenBy(u.tally().Moves)})
		if err != nil {
			return nil, err
		}
		whole.Add(part)
	}
	return whole, nil
}

func (s *study) judgeSum(group []*suspect, expressions []*verdict) *verdict {
	u := group[0]
	lifted, tally := u.lifted(), u.tally()
	code, place, format := s.sources.BindSum(lifted), lifted.Steps[0].Place, lifted.Format
	bits, left := min(ulpsToBits(tally.Error), float64(format.Digits())), ulpsToBits(tally.Left)
	v := &verdict{Finding: Finding{
		File: place.File, Line: place.Line, Column: place.Column, Function: lifted.Function.Name, Type: format.CType(),
		Expression: code.Text(), Operation: code.Text(), Bits: tenths(bits), MeanBits: tenths(bits), Executions: tally.Additions,
		Cause: Accumulation, Explanation: fmt.Sprintf("the rounding errors of %d additions to %s add up", tally.Length, code.Name()),
		Example:   Example{[]string{strconv.FormatUint(tally.Length, 10)}, format.Text(tally.Computed), format.Text(tally.Truth)},
		Variables: []Variable{{"terms", 1, float64(tally.Length)}},
	}}
	for _, other := range group[1:] {
		v.Executions += other.tally().Additions
	}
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
		v.Fix = newFix(code.Describe(), left, before, after, v.Executions)
		var err error
		if v.patch, err = s.compensate(group); err != nil {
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

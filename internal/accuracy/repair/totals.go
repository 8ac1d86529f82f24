package repair

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

func (s *study) findTotals(m *module) {
	for i, tally := range m.observed.Totals {
		if tally.Additions > 0 {
			s.totals = append(s.totals, &suspect{module: m, index: i})
		}
	}
}

// judgeTotals reports those that are really out of range, and not zero or infinite on paper. A repair would take another loop.
func (s *study) judgeTotals() (verdicts []*verdict) {
	for _, u := range s.totals {
		lifted := u.module.Totals[u.index]
		place, format := lifted.User.Place, lifted.User.Args[len(lifted.User.Args)-1].Format
		if u.precise == nil || float64(format.Digits()) <= s.MinBits {
			continue
		}
		logarithm, limit := u.precise.Truth, math.Log10(format.Max())
		isOut := logarithm > limit || logarithm < math.Log10(format.MinNormal())-s.MinBits*math.Log10(2)
		isRepeat := slices.ContainsFunc(verdicts, func(v *verdict) bool { return v.File == place.File && v.Line == place.Line && v.Column == place.Column })
		if !isOut || isRepeat || lifted.User.Op == expr.Sqrt && math.Abs(logarithm) > 2*limit {
			continue
		}
		name, decade, bits := cmp.Or(lifted.Name, "total"), math.Floor(logarithm), float64(format.Digits())
		v := &verdict{Finding: Finding{
			File: place.File, Line: place.Line, Column: place.Column, Function: lifted.Function.Name, Type: format.CType(),
			Expression: name, Operation: name, Bits: bits, MeanBits: bits, Executions: u.precise.Additions, Cause: Underflow,
			Example:   Example{[]string{}, format.Text(u.precise.Computed), fmt.Sprintf("%.6ge%g", math.Pow(10, logarithm-decade), decade)},
			Variables: []Variable{}, Points: []Point{{[]float64{}, bits, bits}},
			Advice: "Scale the terms by the largest one before adding them, and put that factor back afterwards; for exponentials, subtract the largest exponent.",
		}}
		if logarithm > 0 {
			v.Cause = Overflow
		}
		if v.Explanation = fmt.Sprintf("%s %ss in the loop that computes it, before this operation can bring it back into range", name, v.Cause); lifted.IsProduct {
			v.Advice = "Add the factors' logarithms in place of multiplying them, or keep the product's exponent apart with frexp."
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

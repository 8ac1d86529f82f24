package driver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/sample"
	"github.com/whet-compiler/whet/internal/accuracy/search"
	"github.com/whet-compiler/whet/internal/fpcore"
	"github.com/whet-compiler/whet/internal/report"
)

// PointKind is a kind of input that errors are reported on.
type PointKind struct {
	sample.Kind
	// Key is its name in JSON, and Label for people.
	Key, Label string
}

// PointKinds lists the kinds.
func PointKinds() []PointKind {
	return []PointKind{
		{sample.Bits, "bits", "all bit patterns"},
		{sample.Ordinary, "ordinary", "ordinary sizes"},
		{sample.Special, "special", "special points"},
	}
}

// describer turns a search's result into a report and output.
type describer struct {
	core    *fpcore.Core
	problem *fpcore.Problem
	result  *search.Result
	options ImproveOptions
}

// accurateBits is the mean error up to which a formula is called accurate.
const accurateBits = 1

func (d describer) verdict() report.Verdict {
	isPoor := func(kind PointKind) bool {
		mean, _ := d.result.Mean(d.result.Original, kind.Kind)
		return mean > accurateBits
	}
	switch {
	case d.options.OnlyMeasure:
		return report.Measured
	case d.result.Best.Formula != d.problem.Body:
		return report.Improved
	case slices.ContainsFunc(PointKinds(), isPoor):
		return report.NotImproved
	}
	return report.AlreadyAccurate
}

func (d describer) study(name string) (Study, error) {
	formula := &report.Formula{
		Name: name, Verdict: d.verdict(), Variables: d.problem.Variables, Precision: d.problem.Graph.Format.String(),
		Points: map[string]int{}, Original: d.program(d.result.Original), Diagnosis: d.diagnosis(),
	}
	for _, kind := range PointKinds() {
		_, formula.Points[kind.Key] = d.result.Mean(d.result.Original, kind.Kind)
	}
	if formula.Verdict == report.Improved {
		formula.Improved = d.program(d.result.Best)
	}
	functions, described := []emit.Function{d.function(formula, d.result.Best)}, []*report.Program{cmp.Or(formula.Improved, formula.Original)}
	for _, program := range d.result.Frontier {
		functions, formula.Frontier = append(functions, d.function(formula, program)), append(formula.Frontier, d.program(program))
	}
	for i, program := range append(described, formula.Frontier...) {
		if d.options.Language != "" {
			var err error
			if program.Code, err = emit.File(d.options.Language, functions[i:i+1]); err != nil {
				return Study{}, err
			}
		}
	}
	if d.options.Samples {
		formula.Samples = &report.Samples{Inputs: sample.Inputs(d.result.Points), Before: rounded(d.result.Original.Errors), After: rounded(d.result.Best.Errors)}
	}
	for _, timing := range d.result.Timings {
		if d.options.Timings {
			formula.Timings = append(formula.Timings, report.Timing{Phase: timing.Phase, Seconds: timing.Time.Seconds()})
		}
	}
	return Study{Report: formula, Best: functions[0], Frontier: functions[1:]}, nil
}

func rounded(bits []float64) (short []float64) {
	for _, each := range bits {
		short = append(short, roundBits(each))
	}
	return short
}

func roundBits(bits float64) float64 { return math.Round(bits*1000) / 1000 }

func (d describer) program(program search.Program) *report.Program {
	described := &report.Program{
		Text: emit.Statements(program.Formula, d.problem.Variables), Cost: program.Formula.Cost(),
		Errors: map[string]float64{}, Overall: roundBits(d.result.Overall(program)),
	}
	for _, kind := range PointKinds() {
		if mean, count := d.result.Mean(program, kind.Kind); count > 0 {
			described.Errors[kind.Key] = roundBits(mean)
		}
	}
	for _, derivation := range program.Derivations {
		var steps []report.DerivationStep
		for _, step := range derivation {
			steps = append(steps, report.DerivationStep{How: step.How, Text: emit.Statements(step.Formula, d.problem.Variables)})
		}
		if len(steps) > 1 {
			described.Derivations = append(described.Derivations, steps)
		}
	}
	return described
}

func (d describer) diagnosis() *report.Diagnosis {
	found, format := d.result.Diagnosis, d.problem.Graph.Format
	if found == nil {
		return nil
	}
	diagnosis := &report.Diagnosis{
		Culprit: emit.Excerpt(found.Culprit, d.problem.Variables), Cause: found.Cause, Input: []string{},
		Computed: format.Text(found.Computed), Truth: format.Text(found.Worst.Truth), Bits: roundBits(format.Error(found.Computed, found.Worst.Truth)),
	}
	for _, x := range found.Worst.Inputs {
		diagnosis.Input = append(diagnosis.Input, format.Text(x))
	}
	return diagnosis
}

// function returns a program for output, under a comment that gives its errors.
func (d describer) function(formula *report.Formula, program search.Program) emit.Function {
	var errors []string
	for _, kind := range PointKinds() {
		before, count := d.result.Mean(d.result.Original, kind.Kind)
		after, _ := d.result.Mean(program, kind.Kind)
		if count > 0 {
			errors = append(errors, fmt.Sprintf("%.2f on %s (was %.2f)", after, kind.Label, before))
		}
	}
	verdict := formula.Verdict
	if program.Formula != d.result.Best.Formula {
		verdict = report.Verdict(fmt.Sprintf("an alternative of cost %d", program.Formula.Cost()))
	}
	return emit.Function{
		Problem: &d.problem.Problem, Body: program.Formula, Identifier: d.core.Identifier, Quoted: d.problem.Quoted,
		Comment: []string{fmt.Sprintf("%s: %s", formula.Name, verdict), "Mean bits of error: " + strings.Join(errors, ", ") + "."},
	}
}

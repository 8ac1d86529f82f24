package cli

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/report"
)

// formulaReport says what was found about a formula, under its name if it is one of several.
func formulaReport(formula *report.Formula, isOneOfSeveral, withFrontier bool) string {
	var text strings.Builder
	if isOneOfSeveral {
		printf(&text, "== %s\n", emit.Printable(formula.Name))
	}
	writeErrors(&text, formula)
	if d := formula.Diagnosis; d != nil {
		var inputs []string
		for i, name := range formula.Variables {
			inputs = append(inputs, name+" = "+d.Input[i])
		}
		printf(&text, "\nAt fault:    %s: %s\n", d.Culprit, d.Cause)
		if len(inputs) > 0 {
			printf(&text, "Worst input: %s\n", strings.Join(inputs, ", "))
		}
		printf(&text, "Result:      %s, and the truth is %s\n", d.Computed, d.Truth)
	}
	switch {
	case formula.Improved != nil:
		printf(&text, "\nImproved:\n%s", indented(formula.Improved.Text))
	case formula.Verdict != report.Measured:
		printf(&text, "\nUnchanged (%s):\n%s", formula.Verdict, indented(formula.Original.Text))
	}
	for _, program := range formula.Frontier {
		role := ""
		if program.Text == formula.Original.Text {
			role = " (the original)"
		} else if formula.Improved != nil && program.Text == formula.Improved.Text {
			role = " (chosen)"
		}
		if withFrontier {
			printf(&text, "\nCost %d, %.2f bits%s:\n%s", program.Cost, program.Overall, role, indented(program.Text))
		}
	}
	if isOneOfSeveral {
		text.WriteString("\n")
	}
	return text.String()
}

func writeErrors(text *strings.Builder, formula *report.Formula) {
	if formula.Improved != nil {
		printf(text, "Mean bits of error   before   after\n")
	} else {
		printf(text, "Mean bits of error\n")
	}
	for _, kind := range driver.PointKinds() {
		if formula.Points[kind.Key] == 0 {
			continue
		}
		printf(text, "  %-18s%7.2f", kind.Label, formula.Original.Errors[kind.Key])
		if formula.Improved != nil {
			printf(text, "%8.2f", formula.Improved.Errors[kind.Key])
		}
		text.WriteString("\n")
	}
}

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n" }

// timingsReport adds up each phase over all the formulas.
func timingsReport(formulas []*report.Formula) string {
	var phases []report.Timing
	total := report.Timing{Phase: "total"}
	for _, formula := range formulas {
		for _, timing := range formula.Timings {
			i := slices.IndexFunc(phases, func(phase report.Timing) bool { return phase.Phase == timing.Phase })
			if i < 0 {
				i, phases = len(phases), append(phases, report.Timing{Phase: timing.Phase})
			}
			phases[i].Seconds += timing.Seconds
			total.Seconds += timing.Seconds
		}
	}
	var text strings.Builder
	for _, phase := range append(phases, total) {
		printf(&text, "%-10s%8.3f s\n", phase.Phase, phase.Seconds)
	}
	return text.String()
}

package cli

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/driver"
)

// improveProgram is `whet improve PROGRAM`.
func (f *improveFlags) improveProgram(j job, args []string) error {
	if err := j.CheckLateOutput(f.output); err != nil {
		return err
	}
	options := driver.RepairOptions{
		Args: args, Stdin: j.streams.In, Output: j.streams.Out, Messages: j.streams.Err,
		MinBits: min(f.minBits, f.failAbove), OnlyMeasure: f.options.OnlyMeasure,
	}
	if (f.diff || f.json) && f.output == driver.StandardStream {
		options.Output = j.streams.Err
	}
	found, err := j.ImproveProgram(j.inputs, options)
	if err != nil {
		return err
	}
	if !f.options.Timings {
		found.Seconds = nil
	}
	var output bytes.Buffer
	switch {
	case f.json:
		err = writeJSON(&output, found)
	case f.diff:
		output.WriteString(found.Diff)
		printFindings(j.streams.Err, found, options.MinBits, false)
	default:
		printFindings(&output, found, options.MinBits, true)
	}
	if err == nil {
		err = j.Write(f.output, output.Bytes())
	}
	if err != nil {
		return err
	}
	for i, seconds := range found.Seconds {
		printf(j.streams.Err, "%-12s%8.3f s\n", []string{"probed run", "precise run"}[i], seconds)
	}
	return f.verdict(j, found)
}

// verdict says why the command fails, if it does.
func (f *improveFlags) verdict(j job, found *repair.Report) (err error) {
	if found.Failure != "" {
		printf(j.streams.Err, "whet: %s %s; the report is on what ran until then\n", j.inputs[0].Stem(), found.Failure)
		err = exitStatus(exitFailure)
	}
	// Figures are rounded, but whatever is reported is above the least of the two limits.
	if len(found.Findings) > 0 && (found.Findings[0].Bits > f.failAbove || f.failAbove <= f.minBits) {
		printf(j.streams.Err, "whet: %g bits are lost, and --fail-above allows %g\n", found.Findings[0].Bits, f.failAbove)
		err = exitStatus(exitFailure)
	}
	return err
}

func counted[N int | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func printFindings(to io.Writer, found *repair.Report, minBits float64, withPatches bool) {
	patches := 0
	for _, finding := range found.Findings {
		if printFinding(to, finding, withPatches); finding.Fix != nil && finding.Fix.Diff != "" {
			patches++
		}
	}
	basis := fmt.Sprintf("%s probed; the program was run %s", counted(found.Expressions, "expression"), map[int]string{1: "once", 2: "twice"}[found.Runs])
	if len(found.Findings) == 0 {
		printf(to, "Nothing loses more than %g bits (%s).\n", minBits, basis)
		return
	}
	printf(to, "%s of more than %g bits, %d with a patch (%s).\n", counted(len(found.Findings), "finding"), minBits, patches, basis)
	switch {
	case patches > 0 && withPatches:
		printf(to, "--diff prints the patches for `patch -p1` or `git apply`.\n")
	case found.IsRooted:
		printf(to, "Some source is outside this directory, so the paths start at the root: apply with `patch -p1 -d /`.\n")
	}
}

func printFinding(to io.Writer, finding repair.Finding, withPatch bool) {
	place := finding.File
	if finding.Line > 0 {
		place += fmt.Sprintf(":%d:%d", finding.Line, finding.Column)
	}
	line := func(label, format string, args ...any) {
		printf(to, "  %-12s%s\n", label, emit.Printable(fmt.Sprintf(format, args...)))
	}
	printf(to, "%s\n", emit.Printable(fmt.Sprintf("%s: %.1f bits lost in %s (%s)", place, finding.Bits, finding.Function, finding.Cause)))
	line("Expression:", "%s", finding.Expression)
	line("Cause:", "%s", finding.Explanation)
	var inputs []string
	for i, variable := range finding.Variables {
		inputs = append(inputs, variable.Name+" = "+finding.Example.Inputs[i])
	}
	if len(inputs) > 0 {
		line("Input:", "%s", strings.Join(inputs, ", "))
	}
	line("Result:", "%s, and the truth is %s", finding.Example.Computed, finding.Example.Truth)
	if finding.Cause != repair.Accumulation && len(inputs) > 0 {
		line("In all:", "%s in %s, with a mean loss of %.1f bits", counted(finding.Executions, "execution"), finding.Type, finding.MeanBits)
	}
	fix := finding.Fix
	switch {
	case fix == nil && finding.Advice != "":
		line("No patch:", "%s", finding.Advice)
	case fix != nil && fix.Diff == "":
		line("Suggested:", "%s", fix.Code)
		line("No patch:", "%s", fix.Obstacle)
	case fix != nil && withPatch:
		printf(to, "  Patch:\n")
		for _, text := range slices.DeleteFunc(strings.Split(fix.Diff, "\n"), func(text string) bool { return !isChange(text) }) {
			printf(to, "    %s\n", strings.TrimRight(emit.Printable(strings.ReplaceAll(text, "\t", "    ")), " "))
		}
	}
	if fix != nil {
		line("Confirmed:", "%.1f bits are left, against a run in higher precision", fix.Bits)
		if finding.Advice != "" {
			line("", "%s", finding.Advice)
		}
		line("Cost:", "%.3g cycles for %.3g, or %s in this run", fix.CyclesAfter, fix.CyclesBefore, timeChange(fix.Seconds))
	}
	printf(to, "\n")
}

func isChange(line string) bool {
	return strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ")
}

func timeChange(seconds float64) string {
	change, unit := time.Duration(seconds*float64(time.Second)), time.Nanosecond
	for 100*unit <= change.Abs() {
		unit *= 10
	}
	if change == 0 {
		return "no more time"
	} else if change < 0 {
		return "about " + change.Abs().Round(unit).String() + " less"
	}
	return "about " + change.Round(unit).String() + " more"
}

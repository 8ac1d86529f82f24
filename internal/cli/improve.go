package cli

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/fpcore"
	"github.com/whet-compiler/whet/internal/report"
)

// improveFlags are the flags of `whet improve`.
type improveFlags struct {
	options                 driver.ImproveOptions
	precision, page, output string
	all, json               bool
}

func newImprove(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "improve [flags] 'FORMULA' | FILE.fpcore...",
		Short: "Find a more accurate way to compute a formula",
		Long: "Measure a formula's floating-point error, and find a program that has less and is\n" +
			"nowhere worse. A formula is written as in C, Python or Go, or in FPCore.",
		Example: "  whet improve 'sqrt(x+1) - sqrt(x)'\n  whet improve 'log(1 + x) / x' --pre '0 < x < 1' --to python\n" +
			"  whet improve problems.fpcore --html accuracy.html",
	}
	f, set := new(improveFlags), command.Flags()
	set.SortFlags = false
	set.StringArrayVar(&f.options.Pre, "pre", nil, "consider only inputs that meet a `CONDITION`, such as '0 < x < 1'")
	set.StringVar(&f.precision, "precision", "", "`FORMAT` of the arithmetic: binary64 or binary32")
	set.StringVar(&f.options.Language, "to", "", "write only code, in `LANG`: "+strings.Join(emit.Languages(), ", "))
	set.BoolVar(&f.all, "all", false, "list the programs that trade accuracy for cost")
	set.BoolVar(&f.options.OnlyMeasure, "check", false, "only measure, and name the subexpression at fault")
	set.StringVar(&f.page, "html", "", "also write a `PAGE` with plots and the derivation")
	set.BoolVar(&f.json, "json", false, "report as JSON")
	set.BoolVar(&f.options.Timings, "timings", false, "split the time by phase")
	set.StringVarP(&f.output, "output", "o", driver.StandardStream, "write to `FILE`")
	for name, choices := range map[string][]string{"to": emit.Languages(), "precision": {"binary64", "binary32"}} {
		// This fails only for a flag that does not exist.
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		if err := f.resolve(args); err != nil {
			return err
		}
		return f.improve(streams, args)
	}
	return command
}

// protectFormulas keeps an argument such as "-b + d" from being read as flags.
func protectFormulas(args []string) []string {
	isFlag := regexp.MustCompile(`^(-|--.*|-h|-o([^()*+ ]*))$`)
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") && !isFlag.MatchString(arg) && strings.ContainsAny(arg[1:], " ()+*/^") {
			args[i] = " " + arg
		}
	}
	return args
}

func (f *improveFlags) resolve(args []string) error {
	options := &f.options
	format, isFormat := fpcore.FormatNamed(f.precision)
	switch {
	case len(args) == 0:
		return driver.Usagef("give a formula in quotes, or a .fpcore file")
	case f.precision != "" && !isFormat:
		return driver.Usagef("--precision takes binary64 or binary32, not %q", f.precision)
	case options.Language != "" && !slices.Contains(emit.Languages(), options.Language):
		return driver.Usagef("--to takes %s, not %q", strings.Join(emit.Languages(), ", "), options.Language)
	case options.OnlyMeasure && f.all:
		return driver.Usagef("--check does not search, so it does not go with --all")
	}
	options.Format, options.Samples = format, f.page != ""
	options.Frontier = f.all || options.Samples && !options.OnlyMeasure
	return driver.CheckApart(f.page, f.output)
}

func (f *improveFlags) improve(streams driver.Streams, args []string) error {
	files, err := driver.FormulaFiles(args)
	if err != nil {
		return err
	}
	session, err := driver.NewSession(driver.Options{CPU: driver.PortableCPU}, streams, files)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := errors.Join(session.CheckOutput(f.output), session.CheckOutput(f.page)); err != nil {
		return err
	}
	cores, err := session.ReadFormulas(args, files)
	if err != nil {
		return err
	}
	// Reports on the terminal appear as they are ready.
	var kept bytes.Buffer
	var to io.Writer = &kept
	if f.output == driver.StandardStream {
		to = streams.Out
	}
	var studies []driver.Study
	if err := driver.Improve(cores, f.options, func(study driver.Study) (err error) {
		if studies = append(studies, study); study.Err != nil {
			printError(streams.Err, study.Err)
		} else if !f.json && f.options.Language == "" {
			_, err = io.WriteString(to, formulaReport(study.Report, len(cores) > 1, f.all))
		}
		return err
	}); err != nil {
		return err
	}
	return f.conclude(session, streams, strings.Join(args, " "), studies, &kept)
}

// conclude writes what needs every study: the page, and code or JSON.
func (f *improveFlags) conclude(session *driver.Session, streams driver.Streams, subject string, studies []driver.Study, output *bytes.Buffer) error {
	var formulas []*report.Formula
	var functions []emit.Function
	failures := 0
	for _, study := range studies {
		if formulas = append(formulas, study.Report); study.Err != nil {
			failures++
		}
		if f.all && study.Err == nil {
			functions = append(functions, study.Frontier...)
		} else {
			functions = append(functions, study.Best)
		}
	}
	var err error
	if f.page != "" && failures < len(studies) {
		var page []byte
		if page, err = report.Accuracy(subject, formulas); err == nil {
			err = session.Write(f.page, page)
		}
	}
	if f.json || failures < len(studies) {
		err = errors.Join(err, f.render(output, formulas, functions))
		err = errors.Join(err, session.Write(f.output, output.Bytes()))
	}
	if f.options.Timings && !f.json {
		printf(streams.Err, "%s", timingsReport(formulas))
	}
	if err != nil || failures == 0 {
		return err
	}
	if len(studies) > 1 {
		printf(streams.Err, "whet: %d of %d formulas failed\n", failures, len(studies))
	}
	return exitStatus(exitFailure)
}

func (f *improveFlags) render(output *bytes.Buffer, formulas []*report.Formula, functions []emit.Function) error {
	if f.json {
		for _, formula := range formulas {
			formula.Samples = nil
		}
		return writeJSON(output, map[string]any{"formulas": formulas})
	}
	if f.options.Language == "" {
		return nil
	}
	code, err := emit.File(f.options.Language, functions)
	output.WriteString(code)
	return err
}

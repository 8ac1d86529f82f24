package cli

import (
	"bytes"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet-compiler/whet/internal/accuracy/emit"
	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/fpcore"
	"github.com/whet-compiler/whet/internal/report"
)

// improveFlags are the flags of `whet improve`.
type improveFlags struct {
	options                 driver.ImproveOptions
	precision, page, output string
	all, json, diff         bool
	minBits, failAbove      float64
}

func newImprove(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "improve [flags] 'FORMULA' | FILE.fpcore... | PROGRAM [-- ARGS]",
		Short: "Find a more accurate way to compute a formula, or patch a program",
		Long: "Measure a formula's floating-point error, and find a program that has less and is\n" +
			"nowhere worse. A formula is written as in C, Python or Go, or in FPCore.\n\n" +
			"Given C, C++, CUDA or LLVM IR, run it, find the lines that lose accuracy on the values\n" +
			"that really occur, and propose patches. The sources are never changed.",
		Example: "  whet improve sim.c --diff -- input.dat | patch -p1\n  whet improve 'sqrt(x+1) - sqrt(x)'\n  whet improve 'log(1 + x) / x' --pre '0 < x < 1' --to python\n" +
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
	set.BoolVar(&f.diff, "diff", false, "for a program, print only a unified diff")
	set.Float64Var(&f.minBits, "min-bits", repair.DefaultMinBits, "for a program, report losses of more than `BITS`")
	set.Float64Var(&f.failAbove, "fail-above", 0, "for a program, exit with 1 if it loses more than `BITS`")
	compiler := addCompileFlags(command, driver.HostCPU)
	for name, choices := range map[string][]string{"to": emit.Languages(), "precision": {"binary64", "binary32"}} {
		// This fails only for a flag that does not exist.
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		paths, programArgs := splitAtDash(command, args)
		isProgram := set.Changed("lang") || slices.ContainsFunc(paths, driver.NamesProgram)
		if err := f.checkKind(set, isProgram); err != nil {
			return err
		} else if isProgram {
			return compiler.withJob(streams, paths, func(j job) error { return f.improveProgram(j, programArgs) })
		} else if err := f.resolve(args); err != nil {
			return err
		}
		return f.improve(streams, args)
	}
	return command
}

// checkKind refuses the flags that are for the other kind of input, and checks those for a program.
func (f *improveFlags) checkKind(set *pflag.FlagSet, isProgram bool) (err error) {
	set.Visit(func(flag *pflag.Flag) {
		_, isCompilers := flag.Annotations[sharedFlag]
		switch {
		case isProgram && flag.Name == "html":
			err = driver.Usagef("--html is for formulas; `whet report` makes the page for a program")
		case isProgram && slices.Contains([]string{"pre", "precision", "to", "all"}, flag.Name):
			err = driver.Usagef("--%s is for formulas, not programs", flag.Name)
		case !isProgram && (isCompilers || slices.Contains([]string{"diff", "min-bits", "fail-above"}, flag.Name)):
			err = driver.Usagef("--%s is for programs, not formulas", flag.Name)
		}
	})
	if !set.Changed("fail-above") {
		f.failAbove = math.Inf(1)
	}
	switch {
	case !(f.minBits >= 0) || !(f.failAbove >= 0):
		return driver.Usagef("--min-bits and --fail-above take a number of bits, 0 or more")
	case f.diff && f.options.OnlyMeasure:
		return driver.Usagef("--check does not search, so it does not go with --diff")
	}
	return err
}

// improveArguments prepares a command line for the parser. A formula may look like flags, and a compiler's flags like a formula.
func improveArguments(args []string) []string {
	isProgram := func(arg string) bool {
		return strings.HasPrefix(arg, "--lang") || !strings.HasPrefix(arg, "-") && driver.NamesProgram(arg)
	}
	if slices.ContainsFunc(args, isProgram) {
		return doubleDashes(args)
	}
	return protectFormulas(args)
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
		return driver.Usagef("give a formula in quotes, a .fpcore file, or a program")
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
	files := driver.FormulaFiles(args)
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

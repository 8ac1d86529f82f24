package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/machine"
	"github.com/whet-compiler/whet/internal/machine/listing"
	"github.com/whet-compiler/whet/internal/machine/model"
	"github.com/whet-compiler/whet/internal/machine/predict"
	"github.com/whet-compiler/whet/internal/report"
)

type predictFlags struct {
	*compileFlags
	driver.PredictOptions
	lines, page     string
	dot, printModel bool
}

func newPredict(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "predict [flags] FILE.s | PROGRAM",
		Short: "Predict each loop's cycles per iteration and name its bottleneck",
		Long: "Predict the cycles per iteration of the marked or innermost loops in x86-64 or\n" +
			"AArch64 assembly, or of the inner loops that a program compiles to.\n\n" +
			"Processors: " + strings.Join(model.Names(""), " "),
		Example: "  whet predict --cpu znver4 kernel.s\n  whet predict --arch CSX --lines 120-134 icc.s\n  whet predict nbody.c --html loops.html",
	}
	var own predictFlags
	set := command.Flags()
	set.StringVar(&own.CPU, "arch", "", "the same as --cpu, which also takes OSACA's `NAME`s, such as CSX")
	set.StringVar(&own.File, "model", "", "read the processor's model from `FILE`")
	set.StringVar(&own.lines, "lines", "", "take these `LINES`, such as 8-18,20, as the loop")
	set.BoolVar(&own.IgnoreUnknown, "ignore-unknown", false, "mark unknown instructions in the table instead of failing")
	set.BoolVar(&own.dot, "dot", false, "print the dependence graph for Graphviz")
	set.StringVar(&own.page, "html", "", "write a `PAGE` with a heat map of the ports and the dependence graph")
	set.BoolVar(&own.printModel, "print-model", false, "print the processor's model, to read or to edit")
	own.compileFlags = addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if set.Changed("arch") && set.Changed("cpu") {
			return driver.Usagef("give only one of --arch and --cpu")
		} else if !set.Changed("arch") {
			own.CPU = own.options.CPU
		}
		if own.dot && own.json {
			return driver.Usagef("give only one of --dot and --json")
		}
		if set.Changed("lines") {
			var err error
			if own.Lines, err = listing.ParseSpans(own.lines); err != nil {
				return driver.Usagef("--lines: %v", err)
			}
		}
		return own.run(streams, paths)
	}
	return command
}

func (own *predictFlags) run(streams driver.Streams, paths []string) error {
	var inputs []driver.Input
	var err error
	if own.printModel && (len(paths) > 0 || own.File != "") {
		return driver.Usagef("--print-model takes only --cpu")
	} else if !own.printModel {
		if inputs, err = own.classify(paths); err != nil {
			return err
		}
	}
	if err := own.chooseTarget(inputs); err != nil {
		return err
	}
	session, err := driver.NewSession(own.options, streams, slices.Concat(inputs, modelInput(own.File)))
	if err != nil {
		return err
	}
	defer session.Close()
	if !own.printModel {
		return own.predict(job{session, own.compileFlags, streams, inputs})
	}
	text, err := session.ModelText(own.CPU)
	if err != nil {
		return err
	}
	return session.Write(driver.StandardStream, []byte(text))
}

// modelInput lists a model's file, if there is one, so that no output replaces it.
func modelInput(path string) []driver.Input {
	if path == "" {
		return nil
	}
	return []driver.Input{{Path: path}}
}

// classify takes standard input, and a file of no known kind such as MSVC's .asm, for assembly.
func (own *predictFlags) classify(paths []string) ([]driver.Input, error) {
	if own.language == "" && slices.ContainsFunc(paths, func(path string) bool { _, known := driver.LanguageOf(path); return !known }) {
		own.language = "s"
	}
	if err := own.resolve(); err != nil {
		return nil, err
	}
	return own.inputs(paths)
}

// chooseTarget checks the processor's name, and has sources compiled for it.
func (own *predictFlags) chooseTarget(inputs []driver.Input) error {
	compiles := slices.ContainsFunc(inputs, func(input driver.Input) bool { return input.Language.Kind != driver.Assembly })
	if own.Lines != nil && (compiles || len(inputs) > 1) {
		return driver.Usagef("--lines needs one assembly file")
	}
	options := &own.options
	options.CPU, options.Debug, options.Remarks = own.CPU, true, false
	if own.CPU != driver.HostCPU {
		cpu, err := model.Find(own.CPU)
		switch {
		case err != nil:
			return driver.UsageError{Err: err}
		case compiles && cpu.Architecture != machine.X86:
			return driver.Usagef("whet compiles only for x86-64, and the architecture of %s is %s; give it another compiler's assembly", cpu.Name, cpu.Architecture)
		case !strings.HasPrefix(own.CPU, "x86-64"):
			options.CPU = cpu.Name
		}
	}
	if !compiles {
		options.CPU = driver.PortableCPU
	}
	return nil
}

func (own *predictFlags) predict(j job) error {
	tasks, err := j.sources("whet predict")
	if err != nil {
		return err
	}
	if len(tasks) == 0 {
		return driver.Usagef("no input files")
	}
	if err := j.CheckCompiledOutput(own.page); err != nil {
		return err
	}
	result, err := j.Predict(tasks, own.PredictOptions)
	if err != nil {
		return err
	}
	if own.page != "" {
		if err := writeLoopsPage(j, own.page, result); err != nil {
			return err
		}
	}
	switch {
	case own.json:
		return writeJSON(j.streams.Out, result)
	case own.dot:
		return j.Write(driver.StandardStream, []byte(result.Dot()))
	case own.page != "":
		return nil
	}
	return j.Write(driver.StandardStream, []byte(result.Text()))
}

func writeLoopsPage(j job, path string, result *predict.Report) error {
	var files []string
	for _, input := range j.inputs {
		files = append(files, input.Name())
	}
	page, err := report.Loops(files, result)
	if err != nil {
		return err
	}
	return j.Write(path, page)
}

package cli

import (
	"bytes"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/report"
)

type profileFlags struct {
	*compileFlags
	graph, folded             bool
	output, pprof, page, kind string
	rate, top                 int
}

func newProfile(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "profile [flags] PROGRAM [-- ARGS] | FILE.pb.gz",
		Short: "Sample a run, and show where its time goes",
		Long: "Compile a program, sample all its threads as it runs, and report the hottest\n" +
			"functions and lines; or report on a file in pprof's format. The program keeps the\n" +
			"standard streams and sets the exit status. The report follows its output, but if\n" +
			"standard output is to hold JSON or folded stacks, the program's goes to standard error.",
		Example: "  whet profile nbody.c\n  whet profile --graph main.cpp kernels.c -- input.dat\n" +
			"  whet profile stencil.cu --html profile.html\n  whet profile heap.pb.gz --sample-type alloc_space",
	}
	var own profileFlags
	set := command.Flags()
	set.BoolVar(&own.graph, "graph", false, "report each function with its callers and callees")
	set.BoolVar(&own.folded, "folded", false, "report folded stacks, for flamegraph.pl or speedscope")
	set.StringVarP(&own.output, "output", "o", driver.StandardStream, "write the report to `FILE`")
	set.StringVar(&own.pprof, "pprof", "", "also write a `FILE` for pprof")
	set.StringVar(&own.page, "html", "", "also write a `PAGE` with a flame graph and annotated source")
	set.IntVar(&own.top, "top", 10, "show `N` functions and N lines")
	addRateFlag(command, &own.rate)
	set.StringVar(&own.kind, "sample-type", "", "show a pprof file's sample type `NAME`, such as alloc_space")
	own.compileFlags = addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, args []string) error {
		paths, programArgs := splitAtDash(command, args)
		if err := own.check(); err != nil {
			return err
		}
		switch isFile := own.language == "" && slices.ContainsFunc(paths, driver.IsProfile); {
		case isFile && len(paths) == 1 && (len(programArgs) > 0 || set.Changed("rate")):
			return driver.Usagef("%s is a finished profile, which takes neither arguments nor --rate", paths[0])
		case isFile && len(paths) == 1:
			return own.showFile(streams, driver.Input{Path: paths[0]})
		case isFile:
			return driver.Usagef("give one profile or the files of one program; its arguments go after --")
		case own.kind != "":
			return driver.Usagef("--sample-type is for pprof files; a run is sampled by processor time")
		}
		own.options.Debug, own.options.Profile = true, true
		return own.withJob(streams, paths, func(j job) error { return own.sample(j, programArgs) })
	}
	return command
}

func addRateFlag(command *cobra.Command, rate *int) {
	command.Flags().IntVar(rate, "rate", driver.DefaultRate, "take `N` samples in a second of processor time")
}

func checkRate(rate int) error {
	if rate < 1 || rate > driver.MaxRate {
		return driver.Usagef("--rate takes 1 to %d samples a second, not %d", driver.MaxRate, rate)
	}
	return nil
}

func (own *profileFlags) check() error {
	switch {
	case own.graph && own.folded || own.json && (own.graph || own.folded):
		return driver.Usagef("give only one of --graph, --folded and --json")
	case own.top < 1:
		return driver.Usagef("--top takes a positive number, not %d", own.top)
	case own.output == "":
		return driver.Usagef("-o needs the name of a file")
	}
	outputs := own.outputs()
	for i, path := range outputs {
		if slices.ContainsFunc(outputs[:i], func(other string) bool { return other == path || driver.IsSamePlace(other, path) }) {
			return driver.Usagef("two outputs cannot both be written to %s", path)
		}
	}
	return checkRate(own.rate)
}

// hasReport is false if a page or a pprof file takes the place of the default tables on standard output.
func (own *profileFlags) hasReport() bool {
	return own.output != driver.StandardStream || own.json || own.graph || own.folded || own.page != own.output && own.pprof != own.output
}

func (own *profileFlags) outputs() []string {
	paths := slices.DeleteFunc([]string{own.pprof, own.page}, func(path string) bool { return path == "" })
	if own.hasReport() {
		paths = append(paths, own.output)
	}
	return paths
}

func (own *profileFlags) checkOutputs(j job) error {
	for _, path := range own.outputs() {
		if err := j.CheckLateOutput(path); err != nil {
			return err
		}
	}
	return nil
}

func (own *profileFlags) showFile(streams driver.Streams, input driver.Input) error {
	inputs := []driver.Input{input}
	session, err := driver.NewSession(driver.Options{CPU: driver.PortableCPU}, streams, inputs)
	if err != nil {
		return err
	}
	defer session.Close()
	j := job{session, own.compileFlags, streams, inputs}
	if err := own.checkOutputs(j); err != nil {
		return err
	}
	sampled, err := j.ReadProfile(input, own.kind)
	if err != nil {
		return err
	}
	return own.write(j, sampled)
}

func (own *profileFlags) sample(j job, args []string) error {
	if err := own.checkOutputs(j); err != nil {
		return err
	}
	program, err := j.buildProgram(args, j.reportAskedRemarks)
	if err != nil {
		return err
	}
	streams := j.streams
	if own.output == driver.StandardStream && (own.json || own.folded) || own.page == driver.StandardStream || own.pprof == driver.StandardStream {
		streams.Out = streams.Err
	}
	sampled, err := j.Sample(program, streams, own.rate)
	if err != nil {
		return err
	}
	if err := own.write(j, sampled); err != nil {
		return err
	}
	return statusOf(sampled.Ending)
}

// statusOf makes a program's exit status whet's.
func statusOf(ending driver.Ending) error {
	if ending.Status == 0 {
		return nil
	}
	return exitStatus(ending.Status)
}

func (own *profileFlags) write(j job, sampled *driver.Sampled) error {
	type output struct {
		path     string
		contents func() ([]byte, error)
	}
	outputs := []output{
		{own.pprof, sampled.Pprof},
		{own.page, func() ([]byte, error) { return report.Profile(j.subject(), sampled.Profile, j.SourceLines) }},
	}
	if own.hasReport() {
		outputs = append(outputs, output{own.output, func() ([]byte, error) { return own.report(j, sampled) }})
	}
	for _, o := range outputs {
		if o.path == "" {
			continue
		}
		contents, err := o.contents()
		if err != nil {
			return err
		}
		if err := j.Write(o.path, contents); err != nil {
			return err
		}
	}
	return nil
}

func (own *profileFlags) report(j job, sampled *driver.Sampled) ([]byte, error) {
	switch {
	case own.json:
		var text bytes.Buffer
		err := writeJSON(&text, sampled.Summary())
		return text.Bytes(), err
	case own.graph:
		return []byte(sampled.GraphText()), nil
	case own.folded:
		for _, note := range sampled.Notes {
			printf(j.streams.Err, "whet: %s\n", note)
		}
		return []byte(sampled.Folded()), nil
	}
	return []byte(sampled.Text(own.top, j.SourceLines)), nil
}

// subject names a job's files, for a page's heading.
func (j job) subject() string {
	var names []string
	for _, input := range j.inputs {
		if input.Language.Kind != driver.LinkerFlag {
			names = append(names, input.Name())
		}
	}
	return strings.Join(names, ", ")
}

package cli

import (
	"bytes"
	"cmp"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/opt"
	"github.com/whet-compiler/whet/internal/report"
)

type optFlags struct {
	output, page, check string
	list, bisect        bool
}

func newOpt(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "opt [flags] FILE... [--html PAGE | --bisect [-- ARGS]]",
		Short: "Print the optimized IR, or show what each pass does",
		Long: "Print a program's optimized IR. With --html, write a page that shows each function\n" +
			"after each pass. With --bisect, find the pass and function that make the\n" +
			"optimized program behave unlike the unoptimized one.",
		Example: "  whet opt kernels.c --func dot\n  whet opt kernels.c --html passes.html\n  whet opt --bisect main.c -- input.dat",
	}
	var own optFlags
	set := command.Flags()
	set.SortFlags = false
	set.StringVarP(&own.output, "output", "o", "", "write to `OUT` in place of standard output")
	function := set.String("func", "", "show only the function `NAME`, mangled or as in the source")
	set.StringVar(&own.page, "html", "", "write a `PAGE` with every pass's effect")
	set.BoolVar(&own.bisect, "bisect", false, "find the step that changes the program's output or exit status")
	set.StringVar(&own.check, "check", "", "with --bisect, judge the program at $WHET_PROGRAM by this shell `COMMAND`'s success")
	set.BoolVar(&own.list, "list-passes", false, "list the passes that --passes takes")
	flags := addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, args []string) error {
		flags.options.KeepNames, flags.options.Function = !own.bisect, *function
		switch {
		case own.list:
			return listPasses(streams, flags.json)
		case own.check != "" && !own.bisect:
			return driver.Usagef("--check needs --bisect")
		case own.bisect && (own.page != "" || own.output != "" || *function != ""):
			return driver.Usagef("--bisect does not go with --html, --func or -o")
		case own.bisect:
			paths, programArgs := splitAtDash(command, args)
			return flags.withJob(streams, paths, func(j job) error { return bisect(j, programArgs, own.check) })
		}
		return flags.withJob(streams, args, own.show)
	}
	return command
}

// show writes the page, the IR, or both if -o or --json asks for the IR too.
func (own *optFlags) show(j job) error {
	tasks, err := j.sources("whet opt")
	if err != nil {
		return err
	}
	if err := driver.CheckApart(own.page, own.output); err != nil {
		return err
	}
	output := cmp.Or(own.output, driver.StandardStream)
	for _, path := range []string{output, own.page} {
		if err := j.CheckCompiledOutput(path); err != nil {
			return err
		}
	}
	results, err := j.Inspect(tasks, own.page != "")
	if err != nil {
		return err
	}
	if own.page != "" {
		if err := writePassesPage(j, own.page, results); err != nil {
			return err
		}
	}
	var text bytes.Buffer
	if j.flags.json {
		if err := writeJSON(&text, j.modulesJSON(results)); err != nil {
			return err
		}
		return j.Write(output, text.Bytes())
	}
	if err := j.reportRemarks(results, nil); err != nil || own.page != "" && own.output == "" {
		return err
	}
	for _, result := range results {
		if text.Len() > 0 && len(result.Output) > 0 {
			text.WriteByte('\n')
		}
		text.Write(result.Output)
	}
	return j.Write(output, text.Bytes())
}

func writePassesPage(j job, path string, results []driver.Result) error {
	var files []string
	var histories []*report.History
	for _, result := range results {
		files = append(files, result.Input.Name())
		histories = append(histories, result.Histories...)
	}
	page, err := report.Passes(files, histories, passSummaries())
	if err != nil {
		return err
	}
	return j.Write(path, page)
}

func (j job) modulesJSON(results []driver.Result) any {
	var modules []map[string]string
	for _, result := range results {
		modules = append(modules, map[string]string{"file": result.Input.Name(), "ir": string(result.Output)})
	}
	return map[string]any{"modules": modules, "remarks": j.remarksJSON(results)}
}

func passSummaries() map[string]string {
	summaries := map[string]string{}
	for _, pass := range opt.Passes() {
		summaries[pass.Name] = pass.Summary
	}
	return summaries
}

func listPasses(streams driver.Streams, asJSON bool) error {
	if asJSON {
		return writeJSON(streams.Out, map[string]any{"passes": passSummaries()})
	}
	table := tabwriter.NewWriter(streams.Out, 0, 0, 2, ' ', 0)
	for _, pass := range opt.Passes() {
		printf(table, "%s\t%s\n", pass.Name, pass.Summary)
	}
	return table.Flush()
}

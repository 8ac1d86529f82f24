package cli

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/flow"
	"github.com/whet-compiler/whet/internal/report"
)

type flowFlags struct {
	flow.Options
	output, page string
	dot          bool
}

func newFlow(streams driver.Streams) *cobra.Command {
	var names []string
	var described strings.Builder
	for _, analysis := range flow.Analyses() {
		names = append(names, analysis.Name)
		printf(&described, "\n  %-12s%s", analysis.Name, analysis.Title)
	}
	command := &cobra.Command{
		Use:     "flow ANALYSIS FILE... [--json | --dot] [--trace] [--html PAGE]",
		Short:   "Show a dataflow analysis of a program as it is written",
		Long:    "Analyse Bril, LLVM IR, C or C++ as it is written, in its own names. ANALYSIS is one of:\n" + described.String(),
		Example: "  whet flow live gcd.bril --instructions\n  whet flow dominators kernel.ll --json\n  whet flow reaching gcd.bril --html steps.html",
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return names, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
	}
	var own flowFlags
	set := command.Flags()
	set.SortFlags = false
	set.BoolVarP(&own.Instructions, "instructions", "i", false, "show the facts between instructions too")
	set.BoolVar(&own.Trace, "trace", false, "show each step of the worklist")
	set.StringVar(&own.page, "html", "", "write a `PAGE` that draws the graph and steps through the trace")
	set.BoolVar(&own.dot, "dot", false, "write a graph for Graphviz")
	set.StringVarP(&own.output, "output", "o", "", "write to `OUT` in place of standard output")
	function := set.String("func", "", "show only the function `NAME`, mangled or as in the source")
	flags := addCompileFlags(command, driver.PortableCPU)
	keepSharedFlags(command, "json", "lang", "include-dir", "define", "undefine", "std", "no-warnings", "fopenmp", "verbose")
	set.Lookup("json").Usage = "report as JSON"
	command.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || !slices.Contains(names, args[0]):
			return driver.Usagef("name the analysis first: %s", strings.Join(names, ", "))
		case own.dot && (flags.json || own.Trace):
			return driver.Usagef("--dot does not go with --json or --trace")
		}
		// Unoptimized, clang adds no blocks or markers for the variables' lifetimes.
		flags.level, flags.options.KeepNames, flags.options.Function = "0", true, strings.TrimPrefix(*function, "@")
		analysis := flow.Analyses()[slices.Index(names, args[0])]
		return flags.withJob(streams, args[1:], func(j job) error { return own.show(j, analysis) })
	}
	return command
}

// keepSharedFlags hides the other compiler flags from a command that compiles nothing.
func keepSharedFlags(command *cobra.Command, names ...string) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, isShared := flag.Annotations[sharedFlag]; isShared && !slices.Contains(names, flag.Name) {
			flag.Hidden = true
		}
	})
}

// show writes the page, the text, or both if a flag asks for the text too.
func (own *flowFlags) show(j job, analysis flow.Analysis) error {
	tasks, err := j.sources("whet flow")
	if err != nil {
		return err
	}
	output := cmp.Or(own.output, driver.StandardStream)
	if err := cmp.Or(driver.CheckApart(own.page, own.output), j.CheckCompiledOutput(output), j.CheckCompiledOutput(own.page)); err != nil {
		return err
	}
	functions, err := j.FlowFunctions(tasks)
	if err != nil {
		return err
	}
	if own.page != "" {
		err := own.writePage(j, tasks, analysis.RunAll(functions, flow.Options{Instructions: own.Instructions, Trace: true}), analysis)
		if err != nil || !j.flags.json && !own.dot && own.output == "" {
			return err
		}
	}
	var text bytes.Buffer
	switch results := analysis.RunAll(functions, own.Options); {
	case j.flags.json:
		err = writeJSON(&text, flow.JSON(results))
	case own.dot:
		text.WriteString(flow.Dot(results))
	default:
		text.WriteString(flow.Text(results))
	}
	if err != nil {
		return err
	}
	return j.Write(output, text.Bytes())
}

func (own *flowFlags) writePage(j job, tasks []driver.Task, results []*flow.Result, analysis flow.Analysis) error {
	var files []string
	for _, task := range tasks {
		files = append(files, task.Name())
	}
	page, err := report.Flow(files, analysis, results, driver.SourceName)
	if err != nil {
		return err
	}
	return j.Write(own.page, page)
}

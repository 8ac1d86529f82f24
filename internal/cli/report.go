package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/report"
)

func newReport(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "report [flags] PROGRAM -o PAGE [-- ARGS]",
		Short: "Show time, bottlenecks, accuracy and coverage beside the source",
		Long: "Write one page with each line's share of the time, its count and the bits that it\n" +
			"loses, and print the few things most worth doing. The program is run up to five\n" +
			"times, with the same arguments and standard input. Only the first run's output is\n" +
			"shown, and that run sets the exit status.",
		Example: "  whet report sim.c -o sim.html -- input.dat\n  whet report main.cpp kernels.cu -o page.html --skip accuracy",
	}
	var options driver.OverviewOptions
	set, parts := command.Flags(), strings.Join(driver.OverviewParts(), ", ")
	page := set.StringP("output", "o", "", "write the page to `PAGE`")
	set.StringSliceVar(&options.Skip, "skip", nil, "leave out the runs for this comma-separated `LIST` of: "+parts)
	addRateFlag(command, &options.Rate)
	flags := addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, args []string) error {
		var paths []string
		paths, options.Args = splitAtDash(command, args)
		for _, name := range options.Skip {
			if !slices.Contains(driver.OverviewParts(), name) {
				return driver.Usagef("--skip takes %s, not %q", parts, name)
			}
		}
		switch err := checkRate(options.Rate); {
		case err != nil:
			return err
		case *page == "" && !flags.json:
			return driver.Usagef("name the page with -o, or ask for --json")
		case *page == driver.StandardStream && flags.json:
			return driver.Usagef("the page and the JSON cannot both go to standard output")
		}
		flags.options.Debug, flags.options.Profile, flags.needsRemarks = true, true, true
		return flags.withJob(streams, paths, func(j job) error { return writeReport(j, *page, options) })
	}
	return command
}

func writeReport(j job, path string, options driver.OverviewOptions) error {
	if path != "" {
		if err := j.CheckLateOutput(path); err != nil {
			return err
		}
	}
	// What a script will read must not be mixed with the program's output.
	if options.Output = j.streams.Out; j.flags.json || path == driver.StandardStream {
		options.Output = j.streams.Err
	}
	observed, err := j.Observe(j.inputs, options)
	if err == nil {
		err = j.reportAskedRemarks(observed.Objects)
	}
	if err != nil {
		return err
	}
	if path != "" {
		page, err := report.Overview(j.subject(), observed.Overview, observed.Sampled.Profile, j.SourceLines)
		if err == nil {
			err = j.Write(path, page)
		}
		if err != nil {
			return err
		}
	}
	if !j.flags.json {
		printf(options.Output, "\n%s", observed.Text())
	} else if err := writeJSON(j.streams.Out, observed.Overview); err != nil {
		return err
	}
	return statusOf(observed.Sampled.Ending)
}

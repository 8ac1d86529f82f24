package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/report"
)

// tracefileFlags are the flags of every command that reads tracefiles.
type tracefileFlags struct {
	include, exclude []string
}

func addTracefileFlags(command *cobra.Command) *tracefileFlags {
	f := new(tracefileFlags)
	command.Flags().StringArrayVar(&f.include, "include", nil, "keep only the source files that match `PATTERN`, such as 'src/*'")
	command.Flags().StringArrayVar(&f.exclude, "exclude", nil, "leave out the source files that match `PATTERN`, such as '/usr/*'")
	return f
}

// withTrace adds up the tracefiles and calls work. It prints the warnings of both.
func (f *tracefileFlags) withTrace(streams driver.Streams, paths []string, work func(*driver.Session, *lcov.Trace) error) error {
	switch first := slices.Index(paths, driver.StandardStream); {
	case len(paths) == 0:
		return driver.Usagef("no tracefiles; - stands for standard input")
	case first >= 0 && slices.Contains(paths[first+1:], driver.StandardStream):
		return driver.Usagef("standard input can be read only once")
	case slices.Contains(f.include, "") || slices.Contains(f.exclude, ""):
		return driver.Usagef("a pattern must not be empty")
	}
	session, err := driver.NewSession(driver.Options{CPU: driver.PortableCPU}, streams, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	filter := lcov.NewFilter(f.include, f.exclude)
	trace := &lcov.Trace{Keep: filter.Keep}
	if err := session.ReadTracefiles(trace, paths); err != nil {
		return err
	}
	for _, pattern := range filter.Unused() {
		printf(streams.Err, "whet: warning: the pattern %q matches no source file\n", pattern)
	}
	if len(trace.Files()) == 0 {
		return &diag.Error{Message: "--include and --exclude leave no source file", Hint: "`whet cover summary --list` shows the paths"}
	}
	defer func() {
		for _, warning := range trace.Warnings() {
			printf(streams.Err, "%v\n", warning)
		}
	}()
	return work(session, trace)
}

func newCoverMerge(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:     "merge [flags] TRACEFILE... [-o OUT]",
		Short:   "Add tracefiles up",
		Long:    "Add up the counts of tracefiles, for each test name and source file. OUT may be one of them.",
		Example: "  whet cover merge unit.info system.info.gz -o all.info\n  whet cover merge all.info --exclude '/usr/*' -o all.info",
	}
	output := command.Flags().StringP("output", "o", driver.StandardStream, "write to `FILE`, compressed if it ends in .gz")
	flags := addTracefileFlags(command)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		if *output == "" {
			return driver.Usagef("-o must not be empty")
		}
		return flags.withTrace(streams, paths, func(session *driver.Session, trace *lcov.Trace) error {
			if err := session.CheckCompiledOutput(*output); err != nil {
				return err
			}
			return session.WriteTracefile(*output, trace)
		})
	}
	return command
}

func newCoverSummary(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:     "summary [flags] TRACEFILE...",
		Short:   "Print how much the tracefiles cover",
		Example: "  whet cover summary all.info --list\n  whet cover summary all.info --include 'src/*' --fail-under 80",
	}
	list := command.Flags().Bool("list", false, "show each source file too")
	flags, results := addTracefileFlags(command), addSummaryFlags(command)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		return flags.withTrace(streams, paths, func(_ *driver.Session, trace *lcov.Trace) error {
			summary := trace.Summary()
			if *list && !results.json {
				if err := printCoverFiles(streams.Out, summary); err != nil {
					return err
				}
			}
			return results.conclude(streams.Out, summary)
		})
	}
	return command
}

func newCoverHTML(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "html [flags] TRACEFILE... -o DIR",
		Short: "Write pages with the counts beside the source",
		Long: "Write indexes of the directories and files, and for each file its annotated source and a\n" +
			"table of its functions. The other files in DIR are left alone.",
		Example: "  whet cover html all.info -o coverage\n  whet cover html from-ci.info --source-root ~/project -o coverage",
	}
	var options driver.SiteOptions
	medium, high := newPercentage("75"), newPercentage("90")
	set := command.Flags()
	directory := set.StringP("output", "o", "", "write the pages into `DIR`")
	set.StringArrayVar(&options.SourceRoots, "source-root", nil, "look for the sources under `DIR`")
	set.StringVar(&options.Title, "title", "", "head the pages with `TEXT` in place of the tracefiles' names")
	set.Var(medium, "medium", "colour coverage as medium from `PERCENT`")
	set.Var(high, "high", "colour coverage as high from `PERCENT`")
	flags, results := addTracefileFlags(command), addSummaryFlags(command)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		options.Medium, options.High = medium.value, high.value
		switch {
		case *directory == "" || *directory == driver.StandardStream:
			return driver.Usagef("name a directory for the pages with -o")
		case medium.value.Cmp(high.value) > 0:
			return driver.Usagef("--medium, which is %s, must not be above --high, which is %s", medium, high)
		case options.Title == "":
			options.Title = nameTracefiles(paths)
		}
		for _, root := range options.SourceRoots {
			if info, err := os.Stat(root); err != nil || !info.IsDir() {
				return fmt.Errorf("the source root %s is not a directory", root)
			}
		}
		return flags.withTrace(streams, paths, func(session *driver.Session, trace *lcov.Trace) error {
			summary := trace.Summary()
			problems, err := session.WriteCoverageSite(*directory, summary, options)
			if err != nil {
				return err
			}
			warnOfSources(streams, problems.Missing, "cannot be read, so only counts are shown; --source-root says where to look")
			warnOfSources(streams, problems.Changed, "changed after the tests ran, so counts may stand beside the wrong lines")
			if !results.json {
				printf(streams.Out, "Wrote %s\n", filepath.Join(*directory, report.CoverageIndex))
			}
			return results.conclude(streams.Out, summary)
		})
	}
	return command
}

func nameTracefiles(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, filepath.Base(driver.Input{Path: path}.Name()))
	}
	return listSome(names)
}

func warnOfSources(streams driver.Streams, paths []string, problem string) {
	if len(paths) > 0 {
		printf(streams.Err, "whet: warning: %s %s\n", listSome(paths), problem)
	}
}

func listSome(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

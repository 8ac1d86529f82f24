package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
)

func newCoverRun(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] FILE... [-o OUT] [-- ARGS]",
		Short: "Run a program and count its functions, lines and branches",
		Long: "Compile a program with counters and run it as `whet run` does. The tracefile is written\n" +
			"however the run ends. The summary goes to standard error, or without -o to standard output.",
		Example: "  whet cover run solver.c -o run.info\n  whet cover run main.cpp kernels.cu -o run.info -- input.dat",
	}
	output := command.Flags().StringP("output", "o", "", "write the tracefile to `FILE`, compressed if it ends in .gz")
	flags := addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, args []string) error {
		if *output == "" && command.Flags().Changed("output") {
			return driver.Usagef("-o must not be empty")
		}
		paths, programArgs := splitAtDash(command, args)
		return flags.withJob(streams, paths, func(j job) error { return coverRun(j, programArgs, *output) })
	}
	return command
}

func coverRun(j job, args []string, output string) error {
	programStreams, summaryStream := j.streams, j.streams.Out
	if output != "" {
		if err := j.CheckLateOutput(output); err != nil {
			return err
		}
		if !j.flags.json || output == driver.StandardStream {
			summaryStream = j.streams.Err
		}
	}
	// What a script will read must not be mixed with the program's output.
	if j.flags.json || output == driver.StandardStream {
		programStreams.Out = j.streams.Err
	}
	coverage, err := j.Cover(j.inputs, args, programStreams)
	if err != nil {
		return err
	}
	if output != "" {
		if err := j.WriteTracefile(output, &coverage.Trace); err != nil {
			return err
		}
	}
	if err := j.reportAskedRemarks(coverage.Objects); err != nil {
		return err
	}
	err = (&summaryFlags{json: j.flags.json}).conclude(summaryStream, coverage.Trace.Summary())
	if err == nil && coverage.Status != 0 {
		return exitStatus(coverage.Status)
	}
	return err
}

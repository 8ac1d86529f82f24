package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
)

func newRun(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] FILE... [-- ARGS]",
		Short: "Compile a program and run it",
		Long: "Compile a program for this machine and run it. The program gets the arguments\n" +
			"after --, owns the standard streams, and sets the exit status. A Bril program is\n" +
			"interpreted, as by `whet bril run`.",
		Example: "  whet run nbody.c\n  whet run -std=c++20 main.cpp kernels.c -- input.dat\n  whet run --remarks stencil.c",
	}
	count := addCountFlag(command)
	flags := addCompileFlags(command, driver.HostCPU)
	command.RunE = func(command *cobra.Command, args []string) error {
		paths, programArgs := splitAtDash(command, args)
		switch inputs, err := flags.inputs(paths); {
		case err != nil:
			return err
		case slices.ContainsFunc(inputs, func(in driver.Input) bool { return in.Language.Kind == driver.Bril }):
			return runBril(streams, flags, inputs, programArgs, *count)
		case *count:
			return driver.Usagef("-p counts the instructions of Bril programs only")
		}
		return flags.withJob(streams, paths, func(j job) error { return run(j, programArgs) })
	}
	return command
}

func run(j job, args []string) error {
	if err := j.CheckHost(); err != nil {
		return err
	}
	objects, err := j.Compile(driver.Tasks(j.inputs), driver.ToObject)
	if err != nil {
		return err
	}
	if err := j.reportRemarks(objects, j.streams.Err); err != nil {
		return err
	}
	program, err := j.LinkProgram(j.inputs, objects, args)
	if err != nil {
		return err
	}
	status, err := j.Run(program)
	if err == nil && status != 0 {
		return exitStatus(status)
	}
	return err
}

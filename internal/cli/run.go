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

// buildProgram compiles and links a job's inputs for a run on this machine, and gives the objects to compiled.
func (j job) buildProgram(args []string, compiled func([]driver.Result) error) (driver.Program, error) {
	if err := j.CheckHost(); err != nil {
		return driver.Program{}, err
	}
	objects, err := j.Compile(driver.Tasks(j.inputs), driver.ToObject)
	if err != nil {
		return driver.Program{}, err
	}
	if err := compiled(objects); err != nil {
		return driver.Program{}, err
	}
	return j.LinkProgram(j.inputs, objects, args)
}

func run(j job, args []string) error {
	program, err := j.buildProgram(args, func(objects []driver.Result) error { return j.reportRemarks(objects, j.streams.Err) })
	if err != nil {
		return err
	}
	status, err := j.Run(program)
	if err == nil && status != 0 {
		return exitStatus(status)
	}
	return err
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
)

type buildFlags struct {
	output                   string
	object, assembly, shared bool
}

func newBuild(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "build [flags] FILE... [-c | -S | --shared] [-o OUT]",
		Short: "Write an executable, object, assembly or shared library",
		Long: "Compile a program and write an executable, or what -c, -S or --shared asks for.\n" +
			"Without -o, the output goes in the current directory, named after its input.",
		Example: "  whet build nbody.c\n  whet build --shared -o libkernels.so kernels.c\n  whet build -S --cpu znver4 -o - kernels.c",
	}
	var own buildFlags
	command.Flags().StringVarP(&own.output, "output", "o", "", "write to `OUT`; - is standard output")
	command.Flags().BoolVarP(&own.object, "object", "c", false, "write an object for each input")
	command.Flags().BoolVarP(&own.assembly, "assembly", "S", false, "write AT&T assembly for each input")
	command.Flags().BoolVar(&own.shared, "shared", false, "write a shared library")
	flags := addCompileFlags(command, driver.PortableCPU)
	command.RunE = func(command *cobra.Command, paths []string) error {
		if own.object && own.assembly || own.shared && (own.object || own.assembly) {
			return driver.Usagef("give only one of -c, -S and --shared")
		}
		if command.Flags().Changed("output") && own.output == "" {
			return driver.Usagef("-o needs a file name")
		}
		flags.options.Shared = flags.options.Shared || own.shared
		return flags.withJob(streams, paths, own.build)
	}
	return command
}

func (own *buildFlags) build(j job) error {
	results, err := own.write(j)
	if err != nil {
		return err
	}
	if own.output == driver.StandardStream {
		return j.reportRemarks(results, j.streams.Err)
	}
	return j.reportRemarks(results, j.streams.Out)
}

func (own *buildFlags) write(j job) ([]driver.Result, error) {
	if own.object || own.assembly {
		stage, command := driver.ToObject, "whet build -c"
		if own.assembly {
			stage, command = driver.ToAssembly, "whet build -S"
		}
		tasks, err := j.sources(command)
		if err != nil {
			return nil, err
		}
		return j.BuildEach(tasks, stage, own.output)
	}
	output := own.output
	if output == "" {
		if output = j.inputs[0].Stem(); own.shared {
			output += ".so"
		}
	}
	return j.Build(j.inputs, driver.Tasks(j.inputs), output, driver.LinkOptions{Shared: own.shared})
}

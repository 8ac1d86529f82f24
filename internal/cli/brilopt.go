package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
)

func newBrilOpt(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "opt [--passes a,b] [-I DIR]",
		Short: "Optimize a program, and write it as JSON",
		Long: "Optimize the program on standard input, so that it executes fewer instructions.\n" +
			"--passes takes those of `whet opt --list-passes`.",
		Example: "  whet bril opt < gcd.json | whet bril run -p 12 18\n  whet bril opt --passes lvn,dce,to-ssa < gcd.bril | whet bril text",
		Args:    onlyStandardInput,
	}
	passes := command.Flags().StringSlice("passes", nil, "run only the passes in this `LIST`")
	directories := addImportFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		p, err := driver.LinkBril(streams, driver.StandardStream, *directories)
		if err != nil {
			return err
		}
		if p, err = driver.OptimizeBril(p, *passes); err == nil {
			_, err = streams.Out.Write(p.JSON(p.Source.IsJSON))
		}
		return err
	}
	return command
}

package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/interp"
	"github.com/whet-compiler/whet/internal/driver"
)

// exitBrilError is brili's status for a run-time error.
const exitBrilError = 2

func newBril(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "bril",
		Short: "Convert, run, check and optimize Bril, in place of its own tools",
		Long: "Filters that stand in for Bril's tools. Each reads a program from standard input,\n" +
			"as text or as JSON.",
		Example: "  whet bril json < gcd.bril | whet bril run -p 12 18",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newBrilJSON(streams), newBrilText(streams), newBrilRun(streams), newBrilCheck(streams), newBrilOpt(streams))
	return command
}

func onlyStandardInput(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return driver.Usagef("this filter reads standard input: %s < %s", command.CommandPath(), args[0])
	}
	return nil
}

func newBrilJSON(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{Use: "json [-p]", Short: "Write the JSON form, as bril2json does", Args: onlyStandardInput}
	positions := command.Flags().BoolP("positions", "p", false, "record each instruction's line and column")
	command.RunE = func(*cobra.Command, []string) error {
		p, err := driver.ReadBril(streams, driver.StandardStream)
		if err == nil {
			_, err = streams.Out.Write(p.JSON(*positions))
		}
		return err
	}
	return command
}

func newBrilText(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{Use: "text", Short: "Write the text form, as bril2txt does", Args: onlyStandardInput}
	command.RunE = func(*cobra.Command, []string) error {
		p, err := driver.ReadBril(streams, driver.StandardStream)
		if err == nil {
			_, err = io.WriteString(streams.Out, p.Text())
		}
		return err
	}
	return command
}

func addImportFlag(command *cobra.Command) *[]string {
	return command.Flags().StringArrayP("include-dir", "I", nil, "search `DIR` for imports")
}

func addCountFlag(command *cobra.Command) *bool {
	return command.Flags().BoolP("count", "p", false, "print the number of Bril instructions executed on standard error")
}

func newBrilRun(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:     "run [-p] [-I DIR] [ARGS]",
		Short:   "Interpret a program, as brili does",
		Example: "  whet bril run -p -3 true < program.json",
		// The parser would take a negative argument for a flag.
		DisableFlagParsing: true,
	}
	count, directories := addCountFlag(command), addImportFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		flags, args := partBrilArguments(args)
		if err := command.Flags().Parse(flags); err != nil {
			return driver.UsageError{Err: err}
		}
		if command.Flags().Changed("help") {
			return command.Help()
		}
		return interpret(streams, driver.StandardStream, *directories, args, *count)
	}
	return command
}

// partBrilArguments takes the flags of `bril run` from among the program's arguments.
func partBrilArguments(words []string) (flags, args []string) {
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "--":
			return flags, append(args, words[i+1:]...)
		case (word == "-I" || word == "--include-dir") && i+1 < len(words):
			flags = append(flags, word, words[i+1])
			i++
		case word == "-p" || word == "-h" || strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-I") && word != "-Infinity":
			flags = append(flags, word)
		default:
			args = append(args, word)
		}
	}
	return flags, args
}

// runBril is `whet run` on a Bril program. As with brili, -p may stand among the arguments.
func runBril(streams driver.Streams, flags *compileFlags, inputs []driver.Input, args []string, count bool) error {
	if len(inputs) > 1 {
		return driver.Usagef("a Bril program is one file, which imports any others; its arguments go after --")
	}
	if i := slices.Index(args, "-p"); i >= 0 {
		args, count = slices.Delete(args, i, i+1), true
	}
	return interpret(streams, inputs[0].Path, flags.options.IncludeDirectories(), args, count)
}

func interpret(streams driver.Streams, path string, directories, args []string, count bool) error {
	p, err := driver.LinkBril(streams, path, directories)
	if err != nil {
		return err
	}
	executed, err := interp.Run(p, args, streams.Out)
	if _, failed := errors.AsType[*interp.Error](err); failed {
		printf(streams.Err, "%v\n", err)
		return exitStatus(exitBrilError)
	}
	if err == nil && count {
		printf(streams.Err, "total_dyn_inst: %d\n", executed)
	}
	return err
}

func newBrilCheck(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [-I DIR] [NAME]",
		Short: "Check a program's types, as brilck does",
		Long:  "Check the types of the program on standard input. Messages call it NAME.",
		Args:  cobra.MaximumNArgs(1),
	}
	directories := addImportFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		p, err := driver.LinkBril(streams, driver.StandardStream, *directories)
		if err != nil {
			return err
		}
		problems := bril.Check(p)
		for _, problem := range problems {
			name := strings.Join(args, "")
			if problem.Source != p.Source {
				name = problem.Source.Name
			}
			printf(streams.Err, "%s\n", problem.Line(name))
		}
		if len(problems) > 0 {
			return exitStatus(exitFailure)
		}
		return nil
	}
	return command
}

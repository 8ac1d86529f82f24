package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whet-compiler/whet/internal/diag"
)

// singleDashFlags are long flags that compilers have always spelled with one dash.
const singleDashFlags = "std ffp-contract ffast-math fopenmp fPIC pthread"

// doubleDashes respells the single-dash flags for the parser, up to "--".
func doubleDashes(args []string) []string {
	args = append([]string{}, args...)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if name, isFlag := strings.CutPrefix(name, "-"); isFlag && slices.Contains(strings.Fields(singleDashFlags), name) {
			args[i] = "-" + arg
		}
	}
	return args
}

// explainFlagError keeps a flag such as -march=native from being reported as an unknown letter.
func explainFlagError(_ *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return &diag.Error{Message: "unknown flag: -" + unknown.GetSpecifiedShortnames(), Hint: "`whet cc` takes gcc's flags"}
	}
	return err
}

// sharedFlag annotates the flags that every compiling command has, which help lists apart.
const sharedFlag = "shared between commands"

func printUsage(command *cobra.Command) error {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			printf(&text, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
		}
	}
	var subcommands strings.Builder
	for _, subcommand := range command.Commands() {
		if subcommand.IsAvailableCommand() {
			printf(&subcommands, "  %-12s%s\n", subcommand.Name(), subcommand.Short)
		}
	}
	if command.DisableFlagsInUseLine = true; command.HasSubCommands() {
		section("Usage", "  "+command.UseLine()+" COMMAND")
	} else {
		section("Usage", "  "+command.UseLine())
	}
	section("Commands", subcommands.String())
	section("Examples", command.Example)
	section("Flags", flagUsages(command, false))
	section("Compiler flags", flagUsages(command, true))
	_, err := command.OutOrStderr().Write([]byte(strings.TrimSuffix(text.String(), "\n")))
	return err
}

func flagUsages(command *cobra.Command, shared bool) string {
	chosen := pflag.NewFlagSet("", pflag.ContinueOnError)
	chosen.SortFlags, command.Flags().SortFlags = false, false
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, isShared := flag.Annotations[sharedFlag]; isShared == shared {
			chosen.AddFlag(flag)
		}
	})
	// An optional value must be joined by its "=".
	text := strings.Replace(chosen.FlagUsages(), ` TOPIC[="loops"]`, `[=TOPIC]        `, 1)
	spelled := regexp.MustCompile(`    --(` + strings.ReplaceAll(singleDashFlags, " ", "|") + `) [A-Z]*`)
	return spelled.ReplaceAllStringFunc(text, func(usage string) string {
		return fmt.Sprintf("%-*s", len(usage), strings.Join(strings.Fields(usage), "=")[1:])
	})
}

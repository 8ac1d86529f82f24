package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
	"github.com/whet-compiler/whet/internal/driver/gcc"
)

// newCC returns `whet cc` or `whet c++`.
func newCC(streams driver.Streams, name string) *cobra.Command {
	peer, variable := "gcc", "CC"
	if name == "c++" {
		peer, variable = "g++", "CXX"
	}
	return &cobra.Command{
		Use:   name + " [" + peer + "'s flags] FILE...",
		Short: "Compile behind " + peer + "'s flags, for make and CMake",
		Long: "Compile and link as " + peer + " does. Code is unoptimized without -O, and every higher\n" +
			"level means -O2. A flag that whet cannot honour is refused by name.\n" +
			"A link to whet named whet-" + name + " is the same command.",
		Example:            "  whet " + name + " -O2 -march=native -c kernels.c\n  make " + variable + "=\"whet " + name + "\"",
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"--help"}) || slices.Equal(args, []string{"-h"}) {
				return command.Help()
			}
			parsed, err := gcc.Parse(args, name == "c++")
			if err != nil {
				return err
			}
			return parsed.Run(streams, "whet "+Version)
		},
	}
}

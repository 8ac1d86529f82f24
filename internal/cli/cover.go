package cli

import (
	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/driver"
)

func newCover(streams driver.Streams) *cobra.Command {
	command := &cobra.Command{
		Use:   "cover",
		Short: "Collect, merge and show LCOV coverage",
		Long: "Count what a program runs, and work with LCOV tracefiles: whet's own and those of\n" +
			"lcov, llvm-cov, coverage.py and istanbul.",
		Example: "  whet cover run solver.c -o run.info\n  whet cover merge run.info unit.info -o all.info\n" +
			"  whet cover summary all.info --fail-under 80\n  whet cover html all.info -o coverage",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newCoverRun(streams), newCoverMerge(streams), newCoverSummary(streams), newCoverHTML(streams))
	return command
}

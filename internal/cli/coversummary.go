package cli

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/whet-compiler/whet/internal/cover/lcov"
	"github.com/whet-compiler/whet/internal/diag"
)

// percentage is a flag's value from 0 to 100, held exactly. It is nil until it is set.
type percentage struct {
	text  string
	value *big.Rat
}

func newPercentage(text string) *percentage {
	value, _ := new(big.Rat).SetString(text)
	return &percentage{text, value}
}

func (p *percentage) String() string { return p.text }
func (p *percentage) Type() string   { return "percentage" }

func (p *percentage) Set(text string) error {
	if text = strings.TrimSuffix(text, "%"); strings.Trim(text, "0123456789.") == "" {
		if *p = *newPercentage(text); p.value != nil && p.value.Cmp(big.NewRat(100, 1)) <= 0 {
			return nil
		}
	}
	return errors.New("it must be a percentage from 0 to 100, such as 80 or 99.5")
}

// summaryFlags are the flags of every command that ends with a coverage summary.
type summaryFlags struct {
	json bool
	// least is the coverage of each kind under which the command fails.
	least [len(lcov.Totals{})]percentage
}

func addSummaryFlags(command *cobra.Command) *summaryFlags {
	f, set := new(summaryFlags), command.Flags()
	set.Var(&f.least[lcov.Lines], "fail-under", "exit with 1 if less than `PERCENT` of the lines ran")
	set.Var(&f.least[lcov.Functions], "fail-under-functions", "likewise for `PERCENT` of the functions")
	set.Var(&f.least[lcov.Branches], "fail-under-branches", "likewise for `PERCENT` of the branches")
	set.BoolVar(&f.json, "json", false, "print the totals, and each source file's, as JSON")
	return f
}

// conclude prints a summary, and fails if it shows too little coverage.
func (f *summaryFlags) conclude(to io.Writer, summary lcov.Summary) error {
	show := printCoverSummary
	if f.json {
		show = printCoverJSON
	}
	if err := show(to, summary); err != nil {
		return err
	}
	var failures []error
	for kind, least := range f.least {
		switch tally := summary.Totals[kind]; {
		case least.value == nil || least.value.Sign() == 0:
		case tally.Found == 0:
			failures = append(failures, fmt.Errorf("%s%% of the %s must run, but the tracefiles have none", least.text, lcov.Kind(kind)))
		case !tally.Reaches(least.value):
			// Rounding down keeps the figure under the limit.
			hundredths := 10000 * tally.Hit / tally.Found
			failures = append(failures, fmt.Errorf("%d of %d %s ran, which is %d.%02d%% and under %s%%",
				tally.Hit, tally.Found, lcov.Kind(kind), hundredths/100, hundredths%100, least.text))
		}
	}
	return errors.Join(failures...)
}

// printCoverSummary prints a line for each kind of coverage.
func printCoverSummary(to io.Writer, summary lcov.Summary) error {
	var text strings.Builder
	for _, kind := range summary.Kinds() {
		if tally := summary.Totals[kind]; tally.Found == 0 {
			printf(&text, "%-10s no data\n", kind)
		} else {
			printf(&text, "%-10s %6s (%d of %d)\n", kind, tally, tally.Hit, tally.Found)
		}
	}
	_, err := io.WriteString(to, text.String())
	return err
}

func printCoverFiles(to io.Writer, summary lcov.Summary) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, kind := range summary.Kinds() {
		printf(table, "%s\t\t", kind)
	}
	printf(table, "  file\n")
	for _, file := range summary.Files {
		for _, kind := range summary.Kinds() {
			tally := file.Totals[kind]
			printf(table, "%s\t%d/%d\t", tally, tally.Hit, tally.Found)
		}
		printf(table, "  %s\n", diag.Printable(file.Path))
	}
	printf(table, "\n")
	return table.Flush()
}

type tallyJSON struct {
	Hit   uint64 `json:"hit"`
	Total uint64 `json:"total"`
	// Percent is null if there is nothing to cover.
	Percent *float64 `json:"percent"`
}

type totalsJSON struct {
	Path       string       `json:"path,omitempty"`
	Lines      tallyJSON    `json:"lines"`
	Functions  tallyJSON    `json:"functions"`
	Branches   tallyJSON    `json:"branches"`
	Conditions tallyJSON    `json:"conditions"`
	Files      []totalsJSON `json:"files,omitempty"`
}

func printCoverJSON(to io.Writer, summary lcov.Summary) error {
	convert := func(path string, totals lcov.Totals) totalsJSON {
		tally := func(kind lcov.Kind) tallyJSON {
			converted := tallyJSON{Hit: totals[kind].Hit, Total: totals[kind].Found}
			if converted.Total > 0 {
				converted.Percent = new(totals[kind].Percent())
			}
			return converted
		}
		return totalsJSON{path, tally(lcov.Lines), tally(lcov.Functions), tally(lcov.Branches), tally(lcov.Conditions), nil}
	}
	all := convert("", summary.Totals)
	for _, file := range summary.Files {
		all.Files = append(all.Files, convert(file.Path, file.Totals))
	}
	return writeJSON(to, all)
}

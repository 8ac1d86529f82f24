// Bench times whet beside clang on the programs that a manifest lists.
// docs/benchmarks.md describes the method and the manifest.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/whet-compiler/whet/internal/driver"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (err error) {
	b := bench{}
	flags := flag.NewFlagSet("bench [flags] MANIFEST", flag.ExitOnError)
	whet := flags.String("whet", "whet", "the whet to time")
	clang := flags.String("clang", "", "the clang to time, and whet's front end (default: clang-19, or else whet's choice)")
	whetFlags := flags.String("whet-flags", "-O2 -march=native", "flags for `whet cc`")
	clangFlags := flags.String("clang-flags", "-O3 -march=native -ffp-contract=off", "flags for clang, and for gcc")
	withGCC := flags.Bool("gcc", false, "time gcc too")
	flags.StringVar(&b.overhead, "overhead", "", "time whet's code with and without `coverage, profile or probes`, in place of clang's")
	only := flags.String("only", "", "time only the programs whose names match this regular expression")
	flags.IntVar(&b.runs, "runs", 5, "how often to run each program, or 0 to time only the compilers")
	flags.IntVar(&b.compiles, "compiles", 3, "how often to compile each program, or 0 to time only the runs")
	if err := flags.Parse(args); err != nil || flags.NArg() != 1 {
		flags.Usage()
		return errors.New("name one manifest")
	}
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	programs, err := readManifest(flags.Arg(0), chosen)
	if err != nil {
		return err
	}
	if *clang == "" {
		if *clang, err = referenceClang(); err != nil {
			return err
		}
	}
	if b.frontEnd, err = locate(*clang); err != nil {
		return err
	}
	measure := b.measure
	switch err = b.addCompiler(*whet, "cc "+*whetFlags); b.overhead {
	case "":
		if err = errors.Join(err, b.addCompiler(*clang, *clangFlags)); *withGCC {
			err = errors.Join(err, b.addCompiler("gcc", *clangFlags))
		}
	case coverage:
		b.compilers, b.compiles = [][]string{append(slices.Clone(b.compilers[whetSide]), "--coverage"), b.compilers[whetSide]}, 0
	case profiling, probes:
		measure = b.measureOverhead
	default:
		err = fmt.Errorf("-overhead takes %s, %s or %s", coverage, profiling, probes)
	}
	if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "whet-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	var failures []error
	for _, p := range programs {
		if err := measure(p); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.Name, err))
		}
	}
	_, err = io.WriteString(out, b.report())
	return errors.Join(append(failures, err)...)
}

// referenceClang prefers the release that the published figures use.
func referenceClang() (string, error) {
	if path, err := locate("clang-19"); err == nil && os.Getenv("WHET_CLANG") == "" {
		return path, nil
	}
	return driver.FindClang()
}

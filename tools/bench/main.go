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
	"strings"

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
	clangFlags := flags.String("clang-flags", "-O2 -ffp-contract=off", "flags for clang")
	only := flags.String("only", "", "time only the programs whose names match this regular expression")
	flags.BoolVar(&b.coverage, "coverage", false, "time the runs of `whet cc --coverage` against those of `whet cc`, in place of clang's")
	flags.IntVar(&b.runs, "runs", 5, "how often to run each program, or 0 to time only the compilers")
	flags.IntVar(&b.compiles, "compiles", 3, "how often to compile each program, or 0 to time only the runs")
	flags.BoolVar(&b.profiles, "profile", false, "time whet's code with and without `whet profile`, in place of clang's")
	flags.BoolVar(&b.probes, "probes", false, "time whet's code with and without the probes of `whet improve`, in place of clang's")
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
	if err := b.setCompilers(*whet, strings.Fields(*whetFlags), *clang, strings.Fields(*clangFlags)); err != nil {
		return err
	}
	if b.coverage {
		b.compareCoverage()
	}
	if b.scratch, err = os.MkdirTemp("", "whet-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()

	measure := b.measure
	if b.profiles {
		measure = b.measureProfiling
	} else if b.probes {
		measure = b.measureProbing
	}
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

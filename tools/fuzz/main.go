// Fuzz hunts for faults in whet. It compares random programs with what clang
// and gcc make of them, and runs Go's fuzzer on the IR readers.
// docs/testing.md describes the campaign.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "fuzz:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (err error) {
	c, all, known := campaign{out: out}, generators(), []string{"readers"}
	for _, g := range all {
		known = append(known, g.name)
	}
	flags := flag.NewFlagSet("fuzz", flag.ExitOnError)
	flags.StringVar(&c.whet, "whet", "whet", "the whet to test")
	flags.StringVar(&c.clang, "clang", "clang-19", "the clang to compare with, which is also the front end")
	flags.StringVar(&c.keep, "keep", "bin/fuzz", "the folder for failing cases")
	flags.Uint64Var(&c.firstSeed, "seed", 1, "the first seed")
	flags.IntVar(&c.count, "count", 100, "how many programs, loop nests or signatures to try of each kind")
	flags.IntVar(&c.jobs, "jobs", runtime.GOMAXPROCS(0), "how many cases to try at once")
	only := flags.String("only", strings.Join(known, ","), "the parts to run")
	readerTime := flags.Duration("time", 30*time.Second, "how long to fuzz each reader")
	if err := flags.Parse(args); err != nil || flags.NArg() > 0 || c.count < 1 || c.jobs < 1 {
		flags.Usage()
		return errors.New("give only flags, and counts of at least 1")
	}
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("unknown part %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	for _, tool := range []*string{&c.whet, &c.clang} {
		if *tool, err = exec.LookPath(*tool); err != nil {
			return err
		}
		if *tool, err = filepath.Abs(*tool); err != nil {
			return err
		}
	}
	for _, g := range all {
		if slices.Contains(chosen, g.name) {
			err = errors.Join(err, c.run(g))
		}
	}
	if slices.Contains(chosen, "readers") {
		err = errors.Join(err, c.fuzzReader("llvm", "FuzzRead", *readerTime), c.fuzzReader("ir/irtext", "FuzzParse", *readerTime),
			c.fuzzReader("ptx", "FuzzRead", *readerTime), c.fuzzReader("cuda/fatbin", "FuzzParse", *readerTime))
	}
	return err
}

// fuzzReader leaves a failing input in the package's testdata, where go test finds it.
func (c *campaign) fuzzReader(pkg, target string, duration time.Duration) error {
	// By default the fuzzer would spend up to a minute on shrinking each new input.
	command := exec.Command("go", "test", "github.com/whet-compiler/whet/internal/"+pkg, "-run=^$", "-fuzz=^"+target+"$",
		"-fuzztime="+duration.String(), "-fuzzminimizetime=20x", fmt.Sprint("-parallel=", c.jobs))
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", pkg, err, output)
	}
	_, err := fmt.Fprintf(c.out, "%s: no fault in %s\n", pkg, duration)
	return err
}

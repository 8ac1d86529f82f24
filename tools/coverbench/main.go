// Coverbench makes up a C++ project with two tracefiles, and prints what it
// costs whet and lcov 1.16 to merge them, and whet and genhtml to show one.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	whet      = flag.String("whet", "bin/whet", "the whet to measure")
	megabytes = flag.Int("size", 20, "the size of each tracefile, in MB")
	runs      = flag.Int("runs", 1, "how many tries to take the least of")
	alone     = flag.Bool("alone", false, "measure only whet")
	keep      = flag.String("keep", "", "a directory in which to keep the files")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	directory := *keep
	if directory == "" {
		if directory, err = os.MkdirTemp("", "whet-coverbench"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(directory) }()
	}
	if directory, err = filepath.Abs(directory); err != nil {
		return err
	}
	at := func(name string) string { return filepath.Join(directory, name) }
	first, second := at("first.info"), at("second.info")
	if err := generate(at("project"), [2]string{first, second}, *megabytes*1e6); err != nil {
		return err
	}
	fmt.Printf("%-16s %9s %9s\n", "", "CPU", "memory")
	if err := compare(
		[]string{*whet, "cover", "merge", first, second, "-o", at("whet.info")},
		lcovMerge(first, second, at("lcov.info")),
	); err != nil {
		return err
	}
	if err := compare(
		[]string{*whet, "cover", "html", first, "-o", at("whet-pages")},
		[]string{"genhtml", "-q", "--branch-coverage", first, "-o", at("genhtml-pages")},
	); err != nil || *alone {
		return err
	}
	return checkSameRecords(at("whet.info"), at("lcov.info"))
}

func lcovMerge(first, second, output string) []string {
	return []string{"lcov", "-q", "--rc", "lcov_branch_coverage=1", "-a", first, "-a", second, "-o", output}
}

type cost struct {
	cpu     time.Duration
	peakKiB int64
}

func compare(ours, theirs []string) error {
	own, err := measure("whet "+ours[2], ours)
	if err != nil || *alone {
		return err
	}
	peer, err := measure(theirs[0], theirs)
	if err == nil {
		fmt.Printf("%-16s %8.1fx %8.1fx\n", "  ratio", float64(peer.cpu)/float64(own.cpu), float64(peer.peakKiB)/float64(own.peakKiB))
	}
	return err
}

// measure runs a command whose last argument is its output, which it removes first.
func measure(name string, words []string) (least cost, err error) {
	for range *runs {
		if err := os.RemoveAll(words[len(words)-1]); err != nil {
			return least, err
		}
		command := exec.Command(words[0], words[1:]...)
		command.Stderr = os.Stderr
		if err := command.Run(); err != nil {
			return least, fmt.Errorf("%s: %w", name, err)
		}
		state := command.ProcessState
		cpu, peak := state.UserTime()+state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss
		least = cost{min(cpu, cmp.Or(least.cpu, cpu)), min(peak, cmp.Or(least.peakKiB, peak))}
	}
	fmt.Printf("%-16s %7.2f s %6d MB\n", name, least.cpu.Seconds(), least.peakKiB/1024)
	return least, nil
}

// checkSameRecords compares two tracefiles section by section, whatever the order of a section's records.
func checkSameRecords(ours, theirs string) error {
	var sections [2][]string
	for i, path := range []string{ours, theirs} {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for section := range strings.SplitSeq(string(text), "end_of_record\n") {
			sections[i] = append(sections[i], strings.Join(slices.Sorted(strings.Lines(section)), ""))
		}
	}
	if !slices.Equal(sections[0], sections[1]) {
		return fmt.Errorf("%s and %s have different records; -keep keeps them", ours, theirs)
	}
	fmt.Println("The two merged files have the same records.")
	return nil
}

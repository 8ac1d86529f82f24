// Scale compiles programs of many shapes in two sizes, one ten times the other,
// and prints how whet's time and memory grow.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

var (
	whet  = flag.String("whet", "bin/whet", "the compiler to measure")
	clang = flag.String("clang", cmp.Or(os.Getenv("WHET_CLANG"), "clang-19"), "the front end")
	only  = flag.String("only", "", "a regular expression for the shapes' names")
	runs  = flag.Int("runs", 3, "how many tries to take the least of")
	keep  = flag.String("keep", "", "a directory in which to keep the IR, and to look for it first")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	directory := *keep
	if directory == "" {
		if directory, err = os.MkdirTemp("", "whet-scale"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(directory) }()
	}
	fmt.Printf("%-12s %7s %9s %7s %8s %8s\n", "shape", "size", "CPU", "growth", "memory", "growth")
	for _, s := range shapes {
		if !chosen.MatchString(s.name) {
			continue
		}
		var costs [2]cost
		for i, size := range []int{s.size / 10, s.size} {
			if costs[i], err = measure(s, size, directory); err != nil {
				return fmt.Errorf("%s in size %d: %w", s.name, size, err)
			}
		}
		small, large := costs[0], costs[1]
		fmt.Printf("%-12s %7d %7.2f s %6.1fx %5d MB %7.1fx\n", s.name, s.size, large.cpu.Seconds(),
			float64(large.cpu)/float64(small.cpu), large.peakKiB/1024, float64(large.peakKiB)/float64(small.peakKiB))
	}
	return nil
}

type cost struct {
	cpu     time.Duration
	peakKiB int64
}

func measure(s shape, size int, directory string) (least cost, err error) {
	path := filepath.Join(directory, fmt.Sprintf("%s-%d.ll", s.name, size))
	if _, err := os.Stat(path); err != nil {
		frontEnd := exec.Command(*clang, "-w", "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-x", s.language, "-", "-o", path)
		frontEnd.Stdin, frontEnd.Stderr = strings.NewReader(s.generate(size)), os.Stderr
		if err := frontEnd.Run(); err != nil {
			return least, err
		}
	}
	for try := range *runs {
		compiler := exec.Command(*whet, "build", "-c", path, "-o", os.DevNull)
		compiler.Stderr = os.Stderr
		if err := compiler.Run(); err != nil {
			return least, err
		}
		state := compiler.ProcessState
		spent := cost{state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
		if try == 0 {
			least = spent
		}
		least = cost{min(least.cpu, spent.cpu), min(least.peakKiB, spent.peakKiB)}
	}
	return least, nil
}

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The sides of a comparison. Ratios are to the second, and the third is optional.
const (
	whetSide = iota
	clangSide
	gccSide
)

// cost is what some commands took, children included.
type cost struct {
	cpu, wall time.Duration
	peakKiB   int64
}

// least keeps the smaller of each figure, since noise only ever adds.
func (c cost) least(other cost) cost {
	if c == (cost{}) {
		return other
	}
	return cost{min(c.cpu, other.cpu), min(c.wall, other.wall), min(c.peakKiB, other.peakKiB)}
}

// comparison is one row of results.
type comparison struct {
	name  string
	costs []cost
}

type bench struct {
	// compilers are the start of each side's command line.
	compilers [][]string
	frontEnd  string
	// overhead names what whet's side adds, if both sides are whet's code.
	overhead       string
	runs, compiles int
	scratch        string

	running, fromIR, fromSource []comparison
}

// locate returns a path to a program that holds in any directory.
func locate(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// addCompiler adds the next side.
func (b *bench) addCompiler(name, flags string) error {
	path, err := locate(name)
	b.compilers = append(b.compilers, append([]string{path}, strings.Fields(flags)...))
	return err
}

// execute runs a command line, and returns its cost and standard output.
func (b *bench) execute(directory string, line ...string) (cost, []byte, error) {
	var output, messages bytes.Buffer
	command := exec.Command(line[0], line[1:]...)
	command.Dir, command.Stdout, command.Stderr = directory, &output, &messages
	command.Env = append(os.Environ(), "WHET_CLANG="+b.frontEnd)
	start := time.Now()
	if err := command.Run(); err != nil {
		return cost{}, nil, fmt.Errorf("%v: %w\n%s", command, err, &messages)
	}
	state := command.ProcessState
	return cost{state.UserTime() + state.SystemTime(), time.Since(start), state.SysUsage().(*syscall.Rusage).Maxrss}, output.Bytes(), nil
}

// compare times some sides in turns, changing who goes first, so that a change in the machine's load falls on all.
func compare(name string, sides, rounds int, once func(side int) (cost, error)) (comparison, error) {
	result := comparison{name, make([]cost, sides)}
	for round := range rounds {
		for turn := range result.costs {
			side := (round + turn) % len(result.costs)
			spent, err := once(side)
			if err != nil {
				return result, err
			}
			result.costs[side] = result.costs[side].least(spent)
		}
	}
	return result, nil
}

func (b *bench) measure(p program) error {
	if b.compiles > 0 {
		if err := b.measureFromIR(p); err != nil {
			return err
		}
	}
	// This also leaves the objects that are run.
	row, err := compare(p.Name, len(b.compilers), max(b.compiles, 1), func(side int) (cost, error) { return b.compile(p, side, p.Sources, p.Flags) })
	if err != nil {
		return err
	}
	if b.compiles > 0 {
		b.fromSource = append(b.fromSource, row)
	}
	if p.CompileOnly || b.runs <= 0 {
		return nil
	}
	return b.measureRuns(p)
}

func (b *bench) measureFromIR(p program) error {
	modules := make([]string, len(p.Sources))
	for i, source := range p.Sources {
		modules[i] = filepath.Join(b.scratch, fmt.Sprintf("%d.ll", i))
		frontEnd := []string{"-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", modules[i], source}
		if _, _, err := b.execute(p.directory, slices.Concat(b.compilers[clangSide], p.Flags, frontEnd)...); err != nil {
			return err
		}
	}
	row, err := compare(p.Name, gccSide, b.compiles, func(side int) (cost, error) { return b.compile(p, side, modules, nil) })
	if err == nil {
		b.fromIR = append(b.fromIR, row)
	}
	return err
}

func (b *bench) object(side, index int) string {
	return filepath.Join(b.scratch, fmt.Sprintf("%d-%d.o", side, index))
}

// compile makes an object of each file, one after another.
func (b *bench) compile(p program, side int, files, flags []string) (total cost, err error) {
	for i, file := range files {
		spent, _, err := b.execute(p.directory, slices.Concat(b.compilers[side], flags, []string{"-c", "-o", b.object(side, i), file})...)
		if err != nil {
			return total, err
		}
		total = cost{total.cpu + spent.cpu, total.wall + spent.wall, max(total.peakKiB, spent.peakKiB)}
	}
	return total, nil
}

func (b *bench) link(p program, side int) (string, error) {
	executable := filepath.Join(b.scratch, fmt.Sprintf("program-%d", side))
	line := slices.Concat(b.compilers[side], p.Flags, []string{"-o", executable})
	for i := range p.Sources {
		line = append(line, b.object(side, i))
	}
	_, _, err := b.execute(p.directory, slices.Concat(line, p.Link, []string{"-Wl,--as-needed", "-lstdc++", "-lm"})...)
	return executable, err
}

func (b *bench) measureRuns(p program) (err error) {
	executables := make([]string, len(b.compilers))
	for side := range executables {
		if executables[side], err = b.link(p, side); err != nil {
			return err
		}
	}
	for _, w := range p.Workloads {
		var outputs [][]byte
		row, err := compare(w.Name, len(executables), b.runs, func(side int) (cost, error) {
			spent, output, err := b.execute(w.Directory, append([]string{executables[side]}, w.Args...)...)
			if outputs = append(outputs[:min(len(outputs), 1)], output); err == nil && !bytes.Equal(output, outputs[0]) {
				err = fmt.Errorf("the outputs of %s differ", w.Name)
			}
			return spent, err
		})
		if err != nil {
			return err
		}
		b.running = append(b.running, row)
	}
	return nil
}

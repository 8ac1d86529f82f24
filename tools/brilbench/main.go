// Brilbench times whet's Bril interpreter and native code beside another
// interpreter. docs/bril.md describes the method.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/bril/briltest"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "brilbench:", err)
		os.Exit(1)
	}
}

type bench struct {
	whet, peer string
	runs       int
	// native is where executables go, and empty if none are wanted.
	native string
}

func run(args []string, out io.Writer) (err error) {
	var b bench
	flags := flag.NewFlagSet("brilbench", flag.ExitOnError)
	flags.StringVar(&b.whet, "whet", "whet", "the whet `PROGRAM` to time")
	flags.StringVar(&b.peer, "peer", "", "the other interpreter's `COMMAND`, which takes JSON and arguments as brili does")
	flags.IntVar(&b.runs, "runs", 7, "keep the least CPU time of `N` runs")
	native := flags.Bool("native", false, "also time the executables of whet build")
	if err := flags.Parse(args); err != nil || strings.TrimSpace(b.peer) == "" || flags.NArg() == 0 || b.runs < 1 {
		return errors.New("usage: brilbench -peer COMMAND [-whet PROGRAM] [-native] [-runs N] FILES")
	}
	heading := "| Program | Peer, ms | Interpreted, ms | Speed-up |"
	if *native {
		directory, err := os.MkdirTemp("", "brilbench-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(directory) }()
		b.native, heading = filepath.Join(directory, "program"), heading+" Native, ms | Speed-up |"
	}
	rows := []string{heading, "|" + strings.Repeat("---|", strings.Count(heading, "|")-1)}
	for _, path := range flags.Args() {
		times, err := b.measure(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		rows = append(rows, row(strings.TrimSuffix(filepath.Base(path), ".bril"), times))
	}
	_, err = fmt.Fprintln(out, strings.Join(rows, "\n"))
	return err
}

// cannotRun is the time of a peer that fails on a program, as one without an extension does.
const cannotRun time.Duration = -1

// measure returns the peer's time and then whet's. They take turns, so that a change in the machine's load falls on all.
func (b *bench) measure(path string) ([]time.Duration, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	program, err := bril.Read(path, string(text))
	if err != nil {
		return nil, err
	}
	commands := [][]string{strings.Fields(b.peer), {b.whet, "bril", "run"}}
	if b.native != "" {
		if _, _, err := execute([]string{b.whet, "build", "-o", b.native, path}, nil); err != nil {
			return nil, err
		}
		commands = append(commands, []string{b.native})
	}
	input, args := program.JSON(false), briltest.Args(string(text))
	least, outputs := make([]time.Duration, len(commands)), make([][]byte, len(commands))
	for round := range b.runs {
		for i, command := range commands {
			spent, output, err := execute(slices.Concat(command, args), input)
			if _, exited := errors.AsType[*exec.ExitError](err); exited && i == 0 {
				spent = cannotRun
			} else if err != nil {
				return nil, err
			}
			if outputs[i] = output; round == 0 || spent < least[i] {
				least[i] = spent
			}
		}
	}
	// Peers print floats in their own ways, so only whet's outputs are compared.
	if !bytes.Equal(outputs[1], outputs[len(outputs)-1]) {
		return nil, errors.New("the executable's output is not the interpreter's")
	}
	return least, nil
}

func execute(line []string, input []byte) (time.Duration, []byte, error) {
	var messages bytes.Buffer
	command := exec.Command(line[0], line[1:]...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return 0, nil, fmt.Errorf("%v: %w\n%s", command, err, &messages)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime(), output, nil
}

func row(name string, times []time.Duration) string {
	cells := []string{name}
	for i, spent := range times {
		switch milliseconds := fmt.Sprintf("%.1f", spent.Seconds()*1000); {
		case spent == cannotRun:
			cells = append(cells, "fails")
		case i == 0:
			cells = append(cells, milliseconds)
		case times[0] == cannotRun:
			cells = append(cells, milliseconds, "")
		default:
			cells = append(cells, milliseconds, fmt.Sprintf("%.2f", float64(times[0])/float64(spent)))
		}
	}
	return "| " + strings.Join(cells, " | ") + " |"
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/whet-compiler/whet/internal/parallel"
)

// campaign is the settings of one run of the tool.
type campaign struct {
	whet, clang, keep string
	firstSeed         uint64
	count, jobs       int
	out               io.Writer
}

// A program that is quick under clang has ample time under whet, however busy the machine.
const (
	quickLimit = time.Second
	runLimit   = time.Minute
	buildLimit = 5 * time.Minute
)

// tally counts a generator's programs, loop nests or signatures.
type tally struct{ passed, skipped, failedCases int }

// run tries seed after seed until enough has been compared.
func (c *campaign) run(g generator) error {
	var total tally
	var mutex sync.Mutex
	seed := c.firstSeed
	for total.passed < c.count && total.failedCases == 0 {
		cases := (c.count - total.passed + g.batch - 1) / g.batch
		err := parallel.Each(min(c.jobs, cases), cases, func(_, i int) error {
			one, report, err := c.try(g, seed+uint64(i))
			mutex.Lock()
			defer mutex.Unlock()
			total = tally{total.passed + one.passed, total.skipped + one.skipped, total.failedCases + one.failedCases}
			_, writeErr := io.WriteString(c.out, report)
			return errors.Join(err, writeErr)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		seed += uint64(cases)
	}
	_, err := fmt.Fprintf(c.out, "%s: %d passed, %d skipped (seeds %d to %d)\n", g.name, total.passed, total.skipped, c.firstSeed, seed-1)
	if total.failedCases > 0 {
		return fmt.Errorf("%s: %d of the seeds failed", g.name, total.failedCases)
	}
	return err
}

// trial is one case in its folder.
type trial struct {
	dir       string
	variables []string
}

// try returns an error only if the case itself cannot be made.
func (c *campaign) try(g generator, seed uint64) (result tally, report string, err error) {
	t := trial{variables: []string{"WHET=" + c.whet, "CLANG=" + c.clang, fmt.Sprint("SEED=", seed)}}
	if t.dir, err = os.MkdirTemp("", "whet-fuzz-"); err != nil {
		return result, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	want, err := t.prepare(g, seed)
	if g.mayBeSlow && errors.Is(err, errTooSlow) {
		return tally{skipped: 1}, "", nil
	} else if err != nil {
		return result, "", fmt.Errorf("seed %d, without whet: %w", seed, err)
	}
	for i, b := range g.builds {
		excused, fault := t.compare(b, want)
		if result.skipped = max(result.skipped, excused); fault != nil {
			kept := filepath.Join(c.keep, fmt.Sprintf("%s-%d", g.name, seed))
			report = fmt.Sprintf("%s, seed %d: %v\n  to reproduce: sh %s\n", g.name, seed, fault, filepath.Join(kept, "reproduce.sh"))
			return tally{failedCases: 1}, report, t.keep(kept, g.builds[:i+1], want)
		}
	}
	result.passed = g.batch - result.skipped
	return result, "", nil
}

// prepare writes the case, and returns what it must print.
func (t trial) prepare(g generator, seed uint64) (string, error) {
	if g.files != nil {
		for name, source := range g.files(random{rand.New(rand.NewPCG(seed, 0))}) {
			if err := t.write(name, source); err != nil {
				return "", err
			}
		}
	}
	if g.mayBeSlow {
		return t.buildAndRun(g.prepare, quickLimit)
	}
	return t.buildAndRun(g.prepare, runLimit)
}

func (t trial) write(name, contents string) error {
	return os.WriteFile(filepath.Join(t.dir, name), []byte(contents), 0o644)
}

var errTooSlow = errors.New("it did not finish")

func (t trial) execute(limit time.Duration, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Env, command.WaitDelay = t.dir, append(os.Environ(), t.variables...), time.Second
	output, err := command.CombinedOutput()
	if ctx.Err() != nil {
		err = errTooSlow
	}
	return string(output), err
}

func (t trial) buildAndRun(command string, limit time.Duration) (string, error) {
	if messages, err := t.execute(buildLimit, "sh", "-c", command); err != nil {
		return "", fmt.Errorf("%s: %v\n%.1000s", command, err, strings.TrimSpace(messages))
	}
	output, err := t.execute(limit, "./program")
	if err != nil {
		err = fmt.Errorf("the program of %s: %w", command, err)
	}
	return output, err
}

// compare returns how many wrong lines the build's witness excuses, and what else is wrong.
func (t trial) compare(b build, want string) (excused int, fault error) {
	got, err := t.buildAndRun(b.command, runLimit)
	if err != nil || got == want {
		return 0, err
	}
	wrong := missingLines(want, got)
	if b.witness != "" && len(wrong) > 0 {
		witnessed, err := t.buildAndRun(b.witness, runLimit)
		if err != nil {
			return 0, err
		}
		disputed := missingLines(want, witnessed)
		excused = len(wrong)
		if wrong = slices.DeleteFunc(wrong, func(line string) bool { return slices.Contains(disputed, line) }); len(wrong) == 0 {
			return excused, nil
		}
	}
	return 0, fmt.Errorf("the program of %s prints something else; it lacks %.200q", b.command, strings.Join(wrong, ""))
}

func missingLines(want, got string) []string {
	have := slices.Collect(strings.Lines(got))
	return slices.DeleteFunc(slices.Collect(strings.Lines(want)), func(line string) bool { return slices.Contains(have, line) })
}

// keep copies the case, with a script that repeats its builds up to the failing one.
func (t trial) keep(to string, builds []build, want string) error {
	var script text
	script.line("set -ex\ncd \"$(dirname \"$0\")\"")
	for _, variable := range t.variables {
		script.line("export '%s'", strings.ReplaceAll(variable, "'", `'\''`))
	}
	for _, b := range builds {
		script.line("%s", b.command)
	}
	script.line("./program | diff expected -")
	if err := errors.Join(t.write("expected", want), t.write("reproduce.sh", script.String()), os.RemoveAll(to)); err != nil {
		return err
	}
	return os.CopyFS(to, os.DirFS(t.dir))
}

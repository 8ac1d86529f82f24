package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
	"github.com/whet-compiler/whet/internal/profile"
)

// The things whose cost to a running program can be measured.
const (
	coverage  = "coverage"
	profiling = "profile"
	probes    = "probes"
)

// measureOverhead times whet's code with and without the overhead. Only the program's own time counts.
func (b *bench) measureOverhead(p program) error {
	if p.CompileOnly {
		return nil
	}
	if _, err := b.compile(p, whetSide, p.Sources, p.Flags); err != nil {
		return err
	}
	executable, err := b.link(p, whetSide)
	if err != nil {
		return err
	}
	observed := map[string]func(program, workload) (cost, error){profiling: b.profiled, probes: b.probed}[b.overhead]
	for _, w := range p.Workloads {
		row, err := medianPair(w.Name, b.runs, func(side int) (cost, error) {
			if side == whetSide {
				return observed(p, w)
			}
			spent, _, err := b.execute(w.Directory, append([]string{executable}, w.Args...)...)
			return spent, err
		})
		if err != nil {
			return err
		}
		b.running = append(b.running, row)
	}
	return nil
}

// medianPair runs the sides back to back, and keeps the pair with the median ratio. The least times
// of each may come from moments at which the machine differed by more than the sampler costs.
func medianPair(name string, rounds int, once func(side int) (cost, error)) (comparison, error) {
	pairs := make([]comparison, max(rounds, 1))
	for round := range pairs {
		pairs[round] = comparison{name, make([]cost, 2)}
		for _, side := range []int{round % 2, 1 - round%2} {
			var err error
			if pairs[round].costs[side], err = once(side); err != nil {
				return comparison{}, err
			}
		}
	}
	ratio := func(pair comparison) float64 { return pair.costs[0].cpu.Seconds() / pair.costs[1].cpu.Seconds() }
	slices.SortFunc(pairs, func(a, b comparison) int { return cmp.Compare(ratio(a), ratio(b)) })
	return pairs[len(pairs)/2], nil
}

func (b *bench) profiled(p program, w workload) (cost, error) {
	report := filepath.Join(b.scratch, "profile.json")
	line := []string{b.compilers[whetSide][0], "profile", "--json", "-o", report}
	for i := range p.Sources {
		line = append(line, b.object(whetSide, i))
	}
	if _, _, err := b.execute(w.Directory, slices.Concat(line, p.Link, []string{"--"}, w.Args)...); err != nil {
		return cost{}, err
	}
	text, err := os.ReadFile(report)
	if err != nil {
		return cost{}, err
	}
	var summary profile.Summary
	err = json.Unmarshal(text, &summary)
	return cost{cpu: time.Duration(summary.ProcessTime)}, err
}

func (b *bench) probed(p program, w workload) (cost, error) {
	arguments, err := p.fromAnywhere()
	if err != nil {
		return cost{}, err
	}
	line := []string{b.compilers[whetSide][0], "improve", "--check", "--json", "--timings"}
	_, output, err := b.execute(w.Directory, slices.Concat(line, arguments, p.Link, []string{"--"}, w.Args)...)
	if err != nil {
		return cost{}, err
	}
	var report repair.Report
	if err := json.Unmarshal(output, &report); err != nil || len(report.Seconds) == 0 {
		return cost{}, errors.Join(err, errors.New("whet improve gave no time"))
	}
	return cost{cpu: time.Duration(report.Seconds[0] * float64(time.Second))}, nil
}

// fromAnywhere returns a program's flags and sources with absolute paths, since it is compiled where it runs.
func (p program) fromAnywhere() (arguments []string, err error) {
	directory, err := filepath.Abs(p.directory)
	for i, argument := range slices.Concat(p.Sources, p.Flags) {
		if path, isInclude := strings.CutPrefix(argument, "-I"); (isInclude || i < len(p.Sources)) && !filepath.IsAbs(path) {
			argument = strings.TrimSuffix(argument, path) + filepath.Join(directory, path)
		}
		arguments = append(arguments, argument)
	}
	return arguments, err
}

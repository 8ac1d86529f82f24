package main

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet-compiler/whet/internal/accuracy/repair"
)

// measureProbing times a program with and without the accuracy probes. Only the program's own time counts.
func (b *bench) measureProbing(p program) error {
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
	arguments, err := p.fromAnywhere()
	if err != nil {
		return err
	}
	probed := slices.Concat([]string{b.compilers[whetSide][0], "improve", "--check", "--json", "--timings"}, arguments, p.Link)
	for _, w := range p.Workloads {
		row, err := compare(w.Name, b.runs, func(side int) (cost, error) {
			if side != whetSide {
				spent, _, err := b.execute(w.Directory, append([]string{executable}, w.Args...)...)
				return spent, err
			}
			_, output, err := b.execute(w.Directory, slices.Concat(probed, []string{"--"}, w.Args)...)
			if err != nil {
				return cost{}, err
			}
			var report repair.Report
			if err := json.Unmarshal(output, &report); err != nil || len(report.Seconds) == 0 {
				return cost{}, errors.Join(err, errors.New("whet improve gave no time"))
			}
			return cost{cpu: time.Duration(report.Seconds[0] * float64(time.Second))}, nil
		})
		if err != nil {
			return err
		}
		b.running = append(b.running, row)
	}
	return nil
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

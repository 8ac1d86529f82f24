package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet-compiler/whet/internal/profile"
)

// measureProfiling times the same objects with and without the sampler. Only the program's own time counts.
func (b *bench) measureProfiling(p program) error {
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
	report := filepath.Join(b.scratch, "profile.json")
	profiled := []string{b.compilers[whetSide][0], "profile", "--json", "-o", report}
	for i := range p.Sources {
		profiled = append(profiled, b.object(whetSide, i))
	}
	for _, w := range p.Workloads {
		row, err := compare(w.Name, b.runs, func(side int) (cost, error) {
			if side != whetSide {
				spent, _, err := b.execute(w.Directory, append([]string{executable}, w.Args...)...)
				return spent, err
			}
			if _, _, err := b.execute(w.Directory, slices.Concat(profiled, p.Link, []string{"--"}, w.Args)...); err != nil {
				return cost{}, err
			}
			return profiledCost(report)
		})
		if err != nil {
			return err
		}
		b.running = append(b.running, row)
	}
	return nil
}

func profiledCost(report string) (cost, error) {
	text, err := os.ReadFile(report)
	if err != nil {
		return cost{}, err
	}
	var summary profile.Summary
	err = json.Unmarshal(text, &summary)
	return cost{cpu: time.Duration(summary.ProcessTime)}, err
}

package main

import (
	"cmp"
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
		row, err := medianPair(w.Name, b.runs, func(side int) (cost, error) {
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

// medianPair runs the sides back to back, and keeps the pair with the median ratio. The least times
// of each may come from moments at which the machine differed by more than the sampler costs.
func medianPair(name string, rounds int, once func(side int) (cost, error)) (comparison, error) {
	pairs := make([]comparison, max(rounds, 1))
	for round := range pairs {
		pairs[round].name = name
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

func profiledCost(report string) (cost, error) {
	text, err := os.ReadFile(report)
	if err != nil {
		return cost{}, err
	}
	var summary profile.Summary
	err = json.Unmarshal(text, &summary)
	return cost{cpu: time.Duration(summary.ProcessTime)}, err
}

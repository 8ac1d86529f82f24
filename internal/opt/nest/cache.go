package nest

// A loop loads each line once if one of its iterations fits in the cache, and
// otherwise as often as its iterations do (Ferrante, Sarkar and Thrash, "On
// Estimating and Enhancing Cache Effectiveness", 1991).

import (
	"cmp"
	"math"
	"slices"
)

// level is a cache: what it holds, and the cycles that it adds for each line that it lacks, when
// lines come in order. Separate runs mostly lie in separate pages, so a TLB limits their number.
type level struct {
	footprint
	penalty float64
}

func (l level) holds(f footprint) bool { return f.lines <= l.lines && f.runs <= l.runs }

// setLevels finds the caches that a tree does not fit. The shared one is a guess, as other cores have a part of it.
func (n *nest) setLevels(tree body) {
	const sharedBytes = 16 << 20
	// Conflicts between lines keep a cache from being filled.
	const usable = 0.75
	const nearPages, farPages = 64, 1536
	lines := func(bytes int) float64 { return usable * float64(bytes/n.core.LineBytes) }
	all := n.footprintOf(tree)
	for _, l := range [...]level{
		{footprint{lines(n.core.L1Bytes), nearPages}, 1.5},
		{footprint{lines(n.core.L2Bytes), farPages}, 2},
		{footprint{lines(sharedBytes), math.Inf(1)}, 6},
	} {
		if all.lines > l.lines {
			n.levels = append(n.levels, l)
		}
	}
}

// footprint is some lines of memory, in runs of neighbours.
type footprint struct{ lines, runs float64 }

// memoryCycles is the time that some statements wait for the caches.
func (n *nest) memoryCycles(list body) (cycles float64) {
	for _, l := range n.levels {
		cycles += l.penalty * n.misses(list, l)
	}
	return cycles
}

// missesCache reports whether the loop at a site loads its lines several times over.
func (n *nest) missesCache(s *site) bool {
	n.enterAround(s)
	list := body{s.node()}
	return len(n.levels) > 0 && n.misses(list, n.levels[0]) > 2*n.footprintOf(list).weight()
}

// weight counts a run's start as several lines, since no prefetcher foresees it.
func (f footprint) weight() float64 { return f.lines + 2*f.runs }

func (n *nest) misses(list body, l level) (lines float64) {
	for _, x := range list {
		switch x.kind {
		case choose:
			if lines += n.misses(x.body, l); !x.isStrip {
				lines += n.misses(x.otherwise, l)
			}
		case repeat:
			if trips := n.enter(x); x.isInnermost() || l.holds(n.footprintOf(x.body)) {
				lines += n.footprintOf(body{x}).weight()
			} else {
				lines += trips * n.misses(x.body, l)
			}
		}
	}
	return lines
}

// sweep is an access's movement through one loop.
type sweep struct{ step, trips float64 }

// pattern is the memory that an access reaches: its sweeps, widest first, from a start.
type pattern struct {
	array  *array
	start  float64
	sweeps []sweep
}

func (n *nest) footprintOf(list body) (f footprint) {
	var patterns []pattern
	n.addPatterns(&patterns, list, nil, nil)
	line := float64(n.core.LineBytes)
	for _, p := range patterns {
		run, runs := 0.0, 1.0
		for _, s := range slices.Backward(p.sweeps) {
			if s.step <= run+line && runs == 1 {
				run += s.step * (s.trips - 1)
			} else {
				runs *= s.trips
			}
		}
		f.lines, f.runs = f.lines+runs*(run/line+1), f.runs+runs
	}
	return f
}

func (n *nest) addPatterns(patterns *[]pattern, list, loops body, trips []float64) {
	for _, x := range list {
		switch x.kind {
		case repeat:
			n.addPatterns(patterns, x.body, append(loops, x), append(trips, n.enter(x)))
		case choose:
			if n.addPatterns(patterns, x.body, loops, trips); !x.isStrip {
				n.addPatterns(patterns, x.otherwise, loops, trips)
			}
		case load, store:
			n.addPattern(patterns, n.patternOf(x, loops, trips))
		}
	}
	n.steps += len(list)
}

func (n *nest) patternOf(x *node, loops body, trips []float64) pattern {
	p, start := pattern{array: x.array}, x.form
	for i, l := range loops {
		if !start.Mentions(l.result.symbol) {
			continue
		}
		moving := n.factor(start, l.result)
		start, p.sweeps = moving.Start, append(p.sweeps, sweep{math.Abs(n.expected(moving.Step)), trips[i]})
	}
	// Rows that are reached by pointer lie anywhere.
	const anywhere = 1 << 30
	for i, l := range loops {
		if x.array.table != nil && slices.ContainsFunc(l.body, func(y *node) bool { return y.result == x.args[0] }) {
			p.sweeps = append(p.sweeps, sweep{anywhere, trips[i]})
		}
	}
	slices.SortStableFunc(p.sweeps, func(a, b sweep) int { return cmp.Compare(b.step, a.step) })
	p.start = n.expected(start)
	return p
}

// addPattern adds a pattern, unless one that is a few steps from it covers its lines.
func (n *nest) addPattern(patterns *[]pattern, p pattern) {
	const fewSteps = 8
	for i := range *patterns {
		known := &(*patterns)[i]
		if known.array != p.array || !slices.EqualFunc(known.sweeps, p.sweeps, func(a, b sweep) bool { return a.step == b.step }) {
			continue
		}
		gap := p.start - known.start
		for _, s := range p.sweeps {
			if steps := math.Round(gap / s.step); math.Abs(steps) <= fewSteps {
				gap -= steps * s.step
			}
		}
		if math.Abs(gap) < float64(n.core.LineBytes) {
			for d, s := range p.sweeps {
				known.sweeps[d].trips = max(known.sweeps[d].trips, s.trips)
			}
			return
		}
	}
	*patterns = append(*patterns, p)
}

package lcov

import (
	"iter"
	"math"
	"math/big"
	"strconv"
)

// Kind is a kind of coverage.
type Kind int

// The kinds of coverage, in the order in which reports show them.
const (
	Lines Kind = iota
	Functions
	Branches
	Conditions
	numKinds
)

// String returns the kind's name in the plural.
func (k Kind) String() string { return [...]string{"lines", "functions", "branches", "conditions"}[k] }

// Tally says how many things of one kind there are, and how many of them ran.
type Tally struct {
	Hit, Found uint64
}

// Totals has a tally for each Kind.
type Totals [numKinds]Tally

// Add adds other tallies to these.
func (t *Totals) Add(other Totals) {
	for kind, tally := range other {
		t[kind].Hit += tally.Hit
		t[kind].Found += tally.Found
	}
}

func (t *Tally) count(hit bool) {
	t.Found++
	if hit {
		t.Hit++
	}
}

// Percent returns the share that ran, unrounded. Found must not be zero.
func (t Tally) Percent() float64 { return 100 * float64(t.Hit) / float64(t.Found) }

// String returns the percentage to one decimal. Only all is 100.0%, and only none is 0.0%.
func (t Tally) String() string {
	if t.Found == 0 {
		return "-"
	}
	percent := t.Percent()
	if t.Hit > 0 && t.Hit < t.Found {
		percent = math.Min(math.Max(percent, 0.1), 99.9)
	}
	return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
}

// Reaches reports whether the exact share that ran is at least a percentage. Found must not be zero.
func (t Tally) Reaches(percent *big.Rat) bool {
	share := new(big.Rat).SetFrac(new(big.Int).SetUint64(100*t.Hit), new(big.Int).SetUint64(t.Found))
	return share.Cmp(percent) >= 0
}

// Summary is what a trace covers, by all its tests together.
type Summary struct {
	Totals Totals
	// Files are in the order of their paths.
	Files []FileSummary
}

// Kinds returns the kinds of coverage worth showing: lines, functions, and the others if there are any.
func (s Summary) Kinds() (kinds []Kind) {
	for kind := range numKinds {
		if kind <= Functions || s.Totals[kind].Found > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// FileSummary is a source file's part of a Summary.
type FileSummary struct {
	*File
	Combined *Section
	Totals   Totals
}

// Summary counts what the trace covers.
func (t *Trace) Summary() Summary {
	var summary Summary
	for _, file := range t.Files() {
		combined := t.Combined(file)
		totals := combined.Totals()
		summary.Files = append(summary.Files, FileSummary{file, combined, totals})
		summary.Totals.Add(totals)
	}
	return summary
}

// Totals counts the records of a section that comes from a trace.
func (s *Section) Totals() Totals {
	totals := s.Stated
	for _, line := range s.Lines {
		totals[Lines].count(line.Count > 0)
	}
	for names := range s.functionGroups() {
		hit := false
		for _, function := range names {
			hit = hit || function.Count > 0
		}
		totals[Functions].count(hit)
	}
	for i := range s.Branches {
		if branch := &s.Branches[i]; !branch.Unreachable {
			totals[Branches].count(branch.Count > 0)
		}
	}
	for _, condition := range s.Conditions {
		if !condition.Unreachable {
			totals[Conditions].count(condition.Count > 0)
		}
	}
	return totals
}

// functionGroups yields each function together with its aliases.
func (s *Section) functionGroups() iter.Seq[[]Function] {
	return func(yield func([]Function) bool) {
		for rest := s.Functions; len(rest) > 0; {
			first, n := rest[0], 1
			for s.Aliases && !first.Unplaced && n < len(rest) && !rest[n].Unplaced && rest[n].Line == first.Line && rest[n].End == first.End {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

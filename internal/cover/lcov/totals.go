package lcov

import (
	"iter"
	"math"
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

// Totals counts the records of a section that is in a trace.
func (s *Section) Totals() Totals {
	totals := s.Stated
	for _, line := range s.Lines {
		totals[Lines].count(line.Count > 0)
	}
	for names := range s.FunctionGroups() {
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

// FunctionGroups yields each function together with its aliases.
func (s *Section) FunctionGroups() iter.Seq[[]Function] {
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

package report

import (
	"slices"
	"strings"
)

// Edit is part of the way from one list of lines to another: keep some, drop some, then add some.
type Edit struct {
	Keep int      `json:"keep,omitempty"`
	Drop int      `json:"drop,omitempty"`
	Add  []string `json:"add,omitempty"`
}

// match pairs equal lines by their indexes.
type match struct{ before, after int }

// difference returns edits that consume before and produce after. It anchors on
// lines that occur once in each (Bram Cohen's patience diff), which in SSA are
// nearly all, and takes O(n log n) time however much has changed.
func difference(before, after []string) []Edit {
	var edits []Edit
	var done match
	keep := 0
	for _, anchor := range append(longestAscending(uniqueMatches(before, after)), match{len(before), len(after)}) {
		for done.before < anchor.before && done.after < anchor.after && before[done.before] == after[done.after] {
			done.before++
			done.after++
			keep++
		}
		end := anchor
		for end.before > done.before && end.after > done.after && before[end.before-1] == after[end.after-1] {
			end.before--
			end.after--
		}
		if end != done {
			// Cloned lines do not hold the whole of each version in memory.
			edits = append(edits, Edit{Keep: keep, Drop: end.before - done.before, Add: cloneLines(after[done.after:end.after])})
			keep = 0
		}
		keep += anchor.before - end.before
		done = anchor
	}
	if keep > 0 {
		edits = append(edits, Edit{Keep: keep})
	}
	return edits
}

func cloneLines(lines []string) []string {
	clones := make([]string, len(lines))
	for i, line := range lines {
		clones[i] = strings.Clone(line)
	}
	return clones
}

// uniqueMatches pairs the lines that occur once on each side, in the order of after.
func uniqueMatches(before, after []string) []match {
	type occurrences struct{ before, after, index int }
	counts := make(map[string]occurrences, len(before))
	for i, line := range before {
		counts[line] = occurrences{before: counts[line].before + 1, index: i}
	}
	for _, line := range after {
		if count, ok := counts[line]; ok {
			count.after++
			counts[line] = count
		}
	}
	var matches []match
	for i, line := range after {
		if count := counts[line]; count.before == 1 && count.after == 1 {
			matches = append(matches, match{count.index, i})
		}
	}
	return matches
}

// longestAscending returns the longest subsequence that is also in the order of before.
func longestAscending(matches []match) []match {
	// tails[n] is the match that ends the best sequence of length n+1.
	var tails []int
	previous := make([]int, len(matches))
	for i, m := range matches {
		length, _ := slices.BinarySearchFunc(tails, m.before, func(tail, before int) int { return matches[tail].before - before })
		if length > 0 {
			previous[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	longest := make([]match, len(tails))
	for n := len(tails) - 1; n >= 0; n-- {
		longest[n] = matches[tails[n]]
		if n > 0 {
			tails[n-1] = previous[tails[n]]
		}
	}
	return longest
}

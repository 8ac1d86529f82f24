package lcov

import (
	"cmp"
	"slices"
	"strings"
)

func compareBranches(a, b Branch) int {
	switch {
	case a.Line != b.Line:
		return cmp.Compare(a.Line, b.Line)
	case a.Block != b.Block:
		return cmp.Compare(a.Block, b.Block)
	case a.Number != b.Number:
		return cmp.Compare(a.Number, b.Number)
	case a.Kind != b.Kind:
		return cmp.Compare(a.Kind, b.Kind)
	case a.Label == b.Label:
		return 0
	}
	return strings.Compare(a.Label, b.Label)
}

func (a *adder) addBranch(to *Branch, branch Branch) {
	a.add(&to.Count, branch.Count)
	to.Skipped = to.Skipped && branch.Skipped
	to.Unreachable = to.Unreachable || branch.Unreachable
}

// mergeBranches adds by line, block and branch. Labels and kinds, which only
// lcov 2's format has, need a closer look at the lines where the sides differ.
func (a *adder) mergeBranches(to, from []Branch) []Branch {
	if len(to) == 0 || arePlain(to) && arePlain(from) || haveSameKeys(to, from) {
		return union(to, from, compareBranches, a.addBranch)
	}
	merged := make([]Branch, 0, max(len(to), len(from)))
	for len(to) > 0 && len(from) > 0 {
		line := min(to[0].Line, from[0].Line)
		isOnLine := func(b Branch) bool { return b.Line == line }
		var ours, theirs []Branch
		ours, to = cutWhile(to, isOnLine)
		theirs, from = cutWhile(from, isOnLine)
		if len(ours) > 0 && len(theirs) > 0 && !haveSameKeys(ours, theirs) {
			theirs = renumber(theirs, ours)
		}
		merged = append(merged, union(ours, theirs, compareBranches, a.addBranch)...)
	}
	return append(append(merged, to...), from...)
}

func arePlain(branches []Branch) bool {
	for i := range branches {
		if branches[i].Kind != 0 || branches[i].Label != "" {
			return false
		}
	}
	return true
}

func haveSameKeys(a, b []Branch) bool {
	return slices.EqualFunc(a, b, func(a, b Branch) bool { return compareBranches(a, b) == 0 })
}

// cutWhile parts a list before the first record that fails a test.
func cutWhile[R any](records []R, test func(R) bool) (head, rest []R) {
	n := 0
	for n < len(records) && test(records[n]) {
		n++
	}
	return records[:n:n], records[n:]
}

// renumber returns a copy of one line's branches, numbered so that those which are also among known have its keys.
func renumber(branches, known []Branch) []Branch {
	branches = slices.Clone(branches)
	if kindsConflict(branches, known) {
		matchBlocks(branches, known)
	}
	matchLabels(branches, known)
	slices.SortStableFunc(branches, compareBranches)
	return branches
}

// kindsConflict reports whether one key names different kinds of branch, so that the blocks' numbers mean nothing.
func kindsConflict(branches, known []Branch) bool {
	type key struct {
		block, number uint32
		label         string
	}
	kinds := map[key]BranchKind{}
	for _, b := range known {
		kinds[key{b.Block, b.Number, b.Label}] = b.Kind
	}
	return slices.ContainsFunc(branches, func(b Branch) bool {
		kind, found := kinds[key{b.Block, b.Number, b.Label}]
		return found && kind != b.Kind
	})
}

// matchBlocks pairs, in order, the blocks that have the same sequence of kinds. The others get unused numbers.
func matchBlocks(branches, known []Branch) {
	unmatched, used := map[string][]uint32{}, map[uint32]bool{}
	eachBlock(known, func(block []Branch, kinds string) {
		unmatched[kinds] = append(unmatched[kinds], block[0].Block)
		used[block[0].Block] = true
	})
	var unused uint32
	eachBlock(branches, func(block []Branch, kinds string) {
		for used[unused] {
			unused++
		}
		number := unused
		if candidates := unmatched[kinds]; len(candidates) > 0 {
			number, unmatched[kinds] = candidates[0], candidates[1:]
		}
		used[number] = true
		for i := range block {
			block[i].Block = number
		}
	})
}

func eachBlock(branches []Branch, visit func(block []Branch, kinds string)) {
	for len(branches) > 0 {
		number := branches[0].Block
		var block []Branch
		block, branches = cutWhile(branches, func(b Branch) bool { return b.Block == number })
		kinds := make([]byte, len(block))
		for i, b := range block {
			kinds[i] = byte(b.Kind)
		}
		visit(block, string(kinds))
	}
}

// matchLabels pairs, in order, a block's branches that have the same label. The others go to its end.
func matchLabels(branches, known []Branch) {
	type key struct {
		block uint32
		label string
	}
	unmatched, next := map[key][]uint32{}, map[uint32]uint32{}
	for _, b := range known {
		unmatched[key{b.Block, b.Label}] = append(unmatched[key{b.Block, b.Label}], b.Number)
		next[b.Block] = b.Number + 1
	}
	for i := range branches {
		b := &branches[i]
		switch candidates := unmatched[key{b.Block, b.Label}]; {
		case b.Label == "":
		case len(candidates) > 0:
			b.Number, unmatched[key{b.Block, b.Label}] = candidates[0], candidates[1:]
		default:
			b.Number = max(b.Number, next[b.Block])
			next[b.Block] = b.Number + 1
		}
	}
}

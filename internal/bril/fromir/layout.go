package fromir

// Layout. A branch names both its targets, so only jumps gain from the order of
// the blocks. Each block follows the most frequent one that jumps to it, and the
// others get a copy of it if it is short.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
)

// maxTailCopy is how many instructions may be copied to save a jump.
const maxTailCopy = 12

// block ends in a br if it has two next blocks, in a ret if it has none, and otherwise needs to get to the one.
type block struct {
	label     string
	instrs    []bril.Instr
	next      []*block
	frequency float32
	// before is the block that falls into it.
	before           *block
	placed, isTarget bool
}

func (b *block) jumps() bool { return len(b.next) == 1 }

func (b *block) fallsThrough() bool { return b.jumps() && b.next[0].before == b }

// layOut takes blocks that begin with the entry and end with the end of the function.
func (f *function) layOut(blocks []*block) []bril.Instr {
	end := blocks[len(blocks)-1]
	for _, b := range slices.Backward(blocks) {
		b.skipEmptyBlocks()
	}
	blocks = reachable(blocks)
	chooseFallThroughs(blocks)
	if f.Optimize {
		for _, b := range slices.Backward(blocks) {
			b.copyTail(end)
		}
		blocks = reachable(blocks)
		chooseFallThroughs(blocks)
	}
	return f.join(order(blocks), end)
}

func (b *block) skipEmptyBlocks() {
	// An empty loop has no end.
	const mostSteps = 8
	for i, next := range b.next {
		for step := 0; step < mostSteps && next.jumps() && len(next.instrs) == 0; step++ {
			next = next.next[0]
		}
		b.next[i] = next
	}
}

// reachable keeps the last block in any case.
func reachable(blocks []*block) []*block {
	seen := map[*block]bool{blocks[0]: true, blocks[len(blocks)-1]: true}
	for queue := []*block{blocks[0]}; len(queue) > 0; queue = queue[1:] {
		for _, next := range queue[0].next {
			if !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return slices.DeleteFunc(blocks, func(b *block) bool { return !seen[b] })
}

func chooseFallThroughs(blocks []*block) {
	for _, b := range blocks {
		b.before = nil
	}
	for _, b := range blocks {
		if b.jumps() && (b.next[0].before == nil || b.frequency >= b.next[0].before.frequency) {
			b.next[0].before = b
		}
	}
}

// copyTail replaces a jump by the instructions that follow it up to the next br or ret, if they are few.
func (b *block) copyTail(end *block) {
	if !b.jumps() || b.fallsThrough() {
		return
	}
	var tail []bril.Instr
	for next, steps := b.next[0], 0; next != end && steps < maxTailCopy; next, steps = next.next[0], steps+1 {
		if len(tail)+len(next.instrs) > maxTailCopy {
			return
		}
		if tail = append(tail, next.instrs...); !next.jumps() {
			b.instrs, b.next = append(b.instrs, tail...), next.next
			return
		}
	}
}

// order strings together the chains of blocks that fall through, with the entry's first and the end's last.
func order(blocks []*block) (ordered []*block) {
	take := func(b *block) {
		for ; !b.placed; b = b.next[0] {
			if b.placed, ordered = true, append(ordered, b); !b.fallsThrough() {
				return
			}
		}
	}
	last := blocks[len(blocks)-1]
	for last.before != nil {
		last = last.before
	}
	take(blocks[0])
	for _, b := range blocks {
		if b.before == nil && b != last {
			take(b)
		}
	}
	closing := map[*block]bool{}
	for b := blocks[len(blocks)-1]; b != nil; b = b.before {
		closing[b] = true
	}
	// What is left are the loops that consist of jumps.
	for _, b := range blocks {
		if !closing[b] {
			take(b)
		}
	}
	take(last)
	return ordered
}

func (f *function) join(blocks []*block, end *block) (instrs []bril.Instr) {
	returns := len(f.Sig.Results) == 0
	// targets returns the blocks whose labels the end of block i needs.
	targets := func(i int) []*block {
		if b := blocks[i]; !b.jumps() || (i+1 == len(blocks) || b.next[0] != blocks[i+1]) && (b.next[0] != end || !returns) {
			return b.next
		}
		return nil
	}
	labels := nameSet{}
	for i, b := range blocks {
		if b.label != "" {
			b.label = labels.claim(b.label)
		}
		for _, next := range targets(i) {
			next.isTarget = true
		}
	}
	for _, b := range blocks {
		if b.label == "" && b.isTarget {
			b.label = labels.claim("b")
		}
	}
	for i, b := range blocks {
		if b.label != "" {
			instrs = append(instrs, bril.Instr{Label: b.label})
		}
		instrs = append(instrs, b.instrs...)
		switch next := targets(i); {
		case len(next) == 2:
			instrs[len(instrs)-1].Labels = []string{next[0].label, next[1].label}
		case len(next) == 1:
			instrs = append(instrs, bril.Instr{Op: bril.OpJmp, Labels: []string{next[0].label}})
		case b.jumps() && b.next[0] != blocks[i+1]:
			instrs = append(instrs, bril.Instr{Op: bril.OpRet})
		}
	}
	return instrs
}

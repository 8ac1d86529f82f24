// Package layout orders a function's blocks so that likely edges fall through
// and cold code stays out of the way. It grows chains from the heaviest edge
// down, after Pettis and Hansen.
package layout

import (
	"math"
	"slices"
)

// Edge is a way for one block to fall into another. Blocks are numbered in an
// order in which only back edges lead to a lower number, and 0 is the entry.
type Edge struct {
	From, To  int32
	Frequency float32
	// Only says that From has no other successor, so falling through also saves a jump.
	Only bool
}

// Block is what Order must know of a block.
type Block struct {
	// Omitted blocks get no place.
	Omitted bool
	// Cold blocks go last, unless they are chained to others.
	Cold bool
}

// backShare discounts a conditional back edge. It is best taken, so that the loop's exit
// falls through, unless the loop forks so evenly that either way would then jump twice.
const backShare = 0.7

// Order returns the blocks' numbers in the order for their code.
func Order(blocks []Block, edges []Edge) []int32 {
	weight := func(e Edge) float32 {
		if e.Only {
			return 2 * e.Frequency
		}
		if e.From >= e.To {
			return backShare * e.Frequency
		}
		return e.Frequency
	}
	// Weights are not negative, so their bits sort as they do, and numbers sort far quicker than edges.
	heaviestFirst := make([]uint64, len(edges))
	for i, e := range edges {
		heaviestFirst[i] = uint64(^math.Float32bits(weight(e)))<<32 | uint64(i)
	}
	slices.Sort(heaviestFirst)
	links := newChains(len(blocks))
	for _, key := range heaviestFirst {
		if e := edges[uint32(key)]; blocks[e.From].Cold == blocks[e.To].Cold {
			links.join(e.From, e.To)
		}
	}
	order := make([]int32, 0, len(blocks))
	placed := make([]bool, len(blocks))
	for _, cold := range [...]bool{false, true} {
		for i, b := range blocks {
			if b.Omitted || placed[i] || b.Cold != cold && i > 0 {
				continue
			}
			at := int32(i)
			for links[at].previous != none {
				at = links[at].previous
			}
			for ; at != none; at = links[at].next {
				order, placed[at] = append(order, at), true
			}
		}
	}
	return order
}

const none = -1

// link is a block's place in its chain. At either end of a chain, otherEnd is the opposite one.
type link struct{ previous, next, otherEnd int32 }

type chains []link

func newChains(n int) chains {
	c := make(chains, n)
	for i := range c {
		c[i] = link{none, none, int32(i)}
	}
	return c
}

// join puts to after from, if one ends a chain and the other starts another.
func (c chains) join(from, to int32) {
	head, tail := c[from].otherEnd, c[to].otherEnd
	if c[from].next != none || c[to].previous != none || head == to || to == 0 {
		return
	}
	c[from].next, c[to].previous = to, from
	c[head].otherEnd, c[tail].otherEnd = tail, head
}

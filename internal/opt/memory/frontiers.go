package memory

import (
	"iter"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// blockList is a list within a blockLists; 0 is empty.
type blockList int32

// blockLists holds many linked lists in one reusable buffer.
type blockLists struct{ links []blockLink }

type blockLink struct {
	block *ir.Block
	next  blockList
}

func (l *blockLists) reset() { l.links = append(l.links[:0], blockLink{}) }

func (l *blockLists) push(list *blockList, b *ir.Block) {
	l.links = append(l.links, blockLink{b, *list})
	*list = blockList(len(l.links) - 1)
}

func (l *blockLists) all(list blockList) iter.Seq[*ir.Block] {
	return func(yield func(*ir.Block) bool) {
		for list != 0 && yield(l.links[list].block) {
			list = l.links[list].next
		}
	}
}

func (l *blockLists) appendTo(blocks []*ir.Block, list blockList) []*ir.Block {
	for b := range l.all(list) {
		blocks = append(blocks, b)
	}
	return blocks
}

// frontiers holds dominance frontiers, computed on demand and without allocating.
type frontiers struct {
	lists blockLists
	heads ir.Table[ir.BlockID, blockList]
	ready bool
}

func (f *frontiers) reset() { f.ready = false }

func (f *frontiers) compute(dom *analysis.DomTree) {
	if f.ready {
		return
	}
	f.ready = true
	f.lists.reset()
	f.heads.Clear()
	for _, join := range dom.Preorder {
		for _, e := range join.Preds {
			for b := e.Block; b != dom.Parent(join); b = dom.Parent(b) {
				head := f.heads.Get(b.ID)
				if f.lists.links[head].block == join {
					break
				}
				f.lists.push(&head, join)
				f.heads.Set(b.ID, head)
			}
		}
	}
}

func (f *frontiers) of(b *ir.Block) iter.Seq[*ir.Block] { return f.lists.all(f.heads.Get(b.ID)) }

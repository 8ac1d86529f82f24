package ir

// Compact moves f's blocks and instructions side by side in memory, and gives
// the room that they and the removed ones took to a pool. IDs become dense, but
// they, the blocks, the edges and the uses all keep their order. It outdates
// every side table, and every pointer to a block or an instruction.
func (f *Func) Compact(pool *Pool) {
	oldValues, oldUses, oldBlocks := f.values.restart(), f.uses.restart(), f.blocks.restart()
	pool.movedValues = append(pool.movedValues[:0], make([]*Value, f.numValues)...)
	pool.movedBlocks = append(pool.movedBlocks[:0], make([]*Block, f.numBlocks)...)
	for _, staying := range [][]*Value{f.Params, f.floating} {
		for _, v := range staying {
			pool.movedValues[v.ID] = v
		}
	}
	for i, old := range f.Blocks {
		b := f.moveBlock(old, len(f.Blocks)-i)
		f.Blocks[i], pool.movedBlocks[old.ID] = b, b
		for v := old.first; v != nil; v = v.next {
			moved := f.moveValue(v, len(f.Blocks)-i)
			b.insert(moved, nil)
			pool.movedValues[v.ID] = moved
		}
	}
	f.moveNames(pool.movedValues)
	f.relinkValues(pool.movedValues)
	f.relinkBlocks(pool.movedBlocks)
	pool.values.give(oldValues)
	pool.uses.give(oldUses)
	pool.blocks.give(oldBlocks)
}

// moveBlock returns an empty copy of a block, whose edges still lead to the old ones.
func (f *Func) moveBlock(old *Block, blocksLeft int) *Block {
	b := &f.blocks.cut(1, blocksLeft)[0]
	b.ID, b.Hints, b.Func, b.Name = old.ID, old.Hints, f, old.Name
	b.Preds, b.Succs = moveEdges(old.Preds, &b.predStore), moveEdges(old.Succs, &b.succStore)
	return b
}

func moveEdges(edges []Edge, store *[2]Edge) []Edge {
	if len(edges) > len(store) {
		return edges
	}
	return store[:copy(store[:], edges)]
}

// moveValue returns a copy of an instruction, with slots that are not linked.
// Each old slot then names the copy as its user, which is how relinkValues finds the new one.
func (f *Func) moveValue(old *Value, blocksLeft int) *Value {
	const valuesPerBlock, usesPerBlock = 6, 10
	v := &f.values.cut(1, blocksLeft*valuesPerBlock)[0]
	*v = *old
	v.args = f.uses.cut(cap(old.args), blocksLeft*usesPerBlock)[:len(old.args)]
	for i := range old.args {
		old.args[i].user = v
	}
	return v
}

func (f *Func) moveNames(moved []*Value) {
	names := f.names
	f.names = nil
	for old, name := range names {
		if v := moved[old.ID]; v != nil {
			f.SetValueName(v, name)
		}
	}
}

func (f *Func) relinkValues(moved []*Value) {
	f.numValues = 0
	for _, v := range moved {
		if v == nil {
			continue
		}
		v.ID = f.numValues
		f.numValues++
		old, link := v.firstUse, &v.firstUse
		v.firstUse, v.numUses = nil, 0
		for prev := (*Use)(nil); old != nil; old = old.next {
			if user := old.user; user.Block != nil {
				u := &user.args[old.index]
				u.def, u.user, u.prev, u.index = v, user, prev, old.index
				*link, link, prev = u, &u.next, u
				v.numUses++
			}
		}
	}
}

func (f *Func) relinkBlocks(moved []*Block) {
	f.numBlocks = 0
	for _, b := range moved {
		if b == nil {
			continue
		}
		b.ID = f.numBlocks
		f.numBlocks++
		for _, edges := range [][]Edge{b.Preds, b.Succs} {
			for i := range edges {
				edges[i].Block = moved[edges[i].Block.ID]
			}
		}
	}
	f.shape++
}

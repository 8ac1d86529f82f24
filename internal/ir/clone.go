package ir

import "slices"

// CloneValue returns a copy of an instruction of any function, without its
// arguments and in no block.
func (f *Func) CloneValue(v *Value) *Value {
	c := f.NewValue(v.Op, v.Type)
	c.Order, c.Flags, c.Pos, c.Aux, c.alignLog, c.Tag, c.detail = v.Order, v.Flags, v.Pos, v.Aux, v.alignLog, v.Tag, v.detail
	if v.Op == OpSwitch {
		c.detail = slices.Clone(v.Cases())
	}
	c.args = f.newUses(len(v.args))[:0]
	return c
}

// Repeat makes a copy of an instruction, with its position, on what other gives for each of its arguments.
func (b Builder) Repeat(v *Value, other func(arg *Value) *Value) *Value {
	copied := b.CloneValue(v)
	for i := range v.args {
		copied.AddArg(other(v.Arg(i)))
	}
	return b.Place(copied)
}

// Cloner copies blocks within a function or into another. It may be reused.
type Cloner struct {
	from, to *Func
	values   Table[ValueID, *Value]
	blocks   Table[BlockID, *Block]
}

// Start forgets earlier copies and begins a copy from one function to another,
// or to itself. It only reads from when the two differ.
func (c *Cloner) Start(from, to *Func) {
	c.from, c.to = from, to
	c.values.Clear()
	c.blocks.Clear()
}

// Map makes with stand for v in the copy. An instruction that is mapped before
// CloneBlocks is not copied.
func (c *Cloner) Map(v, with *Value) { c.values.Set(v.ID, with) }

// Value returns what stands for v in the copy.
func (c *Cloner) Value(v *Value) *Value {
	if mapped := c.values.Get(v.ID); mapped != nil {
		return mapped
	}
	if c.from == c.to {
		return v
	}
	imported := c.to.Import(v)
	c.Map(v, imported)
	return imported
}

// Block returns b's copy, or b if it has none.
func (c *Cloner) Block(b *Block) *Block {
	if mapped := c.blocks.Get(b.ID); mapped != nil {
		return mapped
	}
	return b
}

// CloneBlocks copies blocks with the edges among them and out of them; phis
// outside gain the matching arguments. Edges into the region are not copied.
// Positions are copied as they are.
func (c *Cloner) CloneBlocks(blocks []*Block) {
	first := c.to.numValues
	for _, b := range blocks {
		clone := c.to.NewBlock()
		clone.Hints = b.Hints
		c.blocks.Set(b.ID, clone)
		for v := b.first; v != nil; v = v.next {
			if !c.values.Has(v.ID) {
				copied := c.to.CloneValue(v)
				clone.insert(copied, nil)
				c.Map(v, copied)
			}
		}
	}
	// copyOf leaves out what the caller mapped.
	copyOf := func(v *Value) *Value {
		if copied := c.values.Get(v.ID); copied.ID >= first {
			return copied
		}
		return nil
	}
	for _, b := range blocks {
		for v := b.first; v != nil; v = v.next {
			if copied := copyOf(v); copied != nil && v.Op != OpPhi {
				for i := range v.args {
					copied.AddArg(c.Value(v.Arg(i)))
				}
			}
		}
		for _, e := range b.Succs {
			to := c.Block(e.Block)
			c.Block(b).AddSucc(to)
			for phi := e.Block.first; phi.Op == OpPhi; phi = phi.next {
				target := phi
				if to != e.Block {
					target = copyOf(phi)
				}
				if target != nil {
					target.AddArg(c.Value(phi.Arg(e.Index)))
				}
			}
		}
	}
}

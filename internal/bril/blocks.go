package bril

import (
	"slices"
	"strconv"
)

// Block is a basic block as it is written.
type Block struct {
	// Name is the label. A first block without one is "entry" and a later one
	// is "b" and its index, with a suffix if a label has that name.
	Name     string
	HasLabel bool
	// Instrs is the part of the function after the label. It may be empty.
	Instrs []Instr
	// Successors are indices of blocks: a jump's targets in order, and for a
	// guard the next block and then its target. A block that returns, or that
	// runs off the end of the function, has none.
	Successors []int
}

// Blocks splits the function at labels, and after jmp, br, ret and guard. The
// first block is the entry, and may be a jump's target. Unreachable blocks are
// kept, and there is always at least one block. A guard that ends the function
// is followed by an empty block.
func (f *Function) Blocks() ([]Block, error) {
	var blocks []Block
	byLabel := map[string]int{}
	for start := 0; start < len(f.Instrs) || start == 0 || f.Instrs[start-1].Op == OpGuard; {
		var block Block
		if start < len(f.Instrs) && f.Instrs[start].Op == OpLabel {
			label := &f.Instrs[start]
			if _, taken := byLabel[label.Label]; taken {
				return nil, f.Source.Errorf(label.Pos, "multiply defined label .%s", label.Label)
			}
			byLabel[label.Label] = len(blocks)
			block.Name, block.HasLabel = label.Label, true
			start++
		}
		end := f.endOfBlock(start)
		block.Instrs = f.Instrs[start:end:end]
		blocks = append(blocks, block)
		if len(block.Instrs) == 0 && !block.HasLabel {
			break
		}
		start = end
	}
	for i := range blocks {
		if err := f.connect(blocks, i, byLabel); err != nil {
			return nil, err
		}
		if !blocks[i].HasLabel {
			blocks[i].Name = blockName(i, byLabel)
		}
	}
	return blocks, nil
}

func (f *Function) endOfBlock(start int) int {
	for i := start; i < len(f.Instrs); i++ {
		switch op := f.Instrs[i].Op; {
		case op == OpLabel:
			return i
		case op.IsTerminator() || op == OpGuard:
			return i + 1
		}
	}
	return len(f.Instrs)
}

func (f *Function) connect(blocks []Block, index int, byLabel map[string]int) error {
	block, last := &blocks[index], &Instr{Op: OpNop}
	if n := len(block.Instrs); n > 0 {
		last = &block.Instrs[n-1]
	}
	if !last.Op.IsTerminator() && index+1 < len(blocks) {
		block.Successors = append(block.Successors, index+1)
	}
	if !slices.Contains([]Op{OpJmp, OpBr, OpGuard}, last.Op) {
		return nil
	}
	if wanted := signatures[last.Op].Labels; len(last.Labels) != wanted {
		return f.Source.Errorf(last.Pos, "%s needs %d labels; found %d", last.Op, wanted, len(last.Labels))
	}
	for _, label := range last.Labels {
		target, ok := byLabel[label]
		if !ok {
			return f.Source.Errorf(last.Pos, "label .%s undefined", label)
		}
		block.Successors = append(block.Successors, target)
	}
	return nil
}

func blockName(index int, labels map[string]int) string {
	stem := "entry"
	if index > 0 {
		stem = "b" + strconv.Itoa(index)
	}
	for name, suffix := stem, 1; ; suffix++ {
		if _, taken := labels[name]; !taken {
			return name
		}
		name = stem + "." + strconv.Itoa(suffix)
	}
}

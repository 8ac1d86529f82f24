package regalloc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Check proves an allocation right: the operands meet their constraints, and on
// every path each use finds its value where it reads it. It shares no analysis
// with the Allocator, and also rejects a function that breaks the rules of Func.
func Check(m *Machine, f *Func, r *Result) error {
	c := checker{machine: m, f: f, result: r, classRegs: classSets(m)}
	if err := c.checkBlocks(); err != nil {
		return err
	}
	for i := range int32(len(f.Instrs)) {
		if err := c.checkOperands(i); err != nil {
			return fmt.Errorf("instruction %d: %w", i, err)
		}
	}
	if err := c.checkEdits(); err != nil {
		return err
	}
	return c.traceUses()
}

type checker struct {
	machine   *Machine
	f         *Func
	result    *Result
	classRegs [maxClasses]RegSet
}

func (c *checker) checkBlocks() error {
	end := int32(0)
	for b, block := range c.f.Blocks {
		if block.First < end || block.End <= block.First {
			return fmt.Errorf("block %d is empty or out of order", b)
		}
		end = block.End
		if b == 0 && len(block.Preds) > 0 {
			return errors.New("the entry block has predecessors")
		}
		if len(block.Preds) < 2 && len(block.Phis) > 0 {
			return fmt.Errorf("block %d has phis but is no join", b)
		}
		for _, succ := range block.Succs {
			if len(c.f.Blocks[succ].Preds) > 1 && (len(block.Succs) > 1 || len(c.f.operands(end-1)) > 0 || c.f.Instrs[end-1].Clobbers != 0) {
				return fmt.Errorf("the edge from block %d to block %d has no room for moves", b, succ)
			}
		}
		edits := c.editsFrom(block.First)
		if c.f.arrivals(int32(b)) != 0 && len(edits) > 0 && edits[0].Before == block.First {
			return fmt.Errorf("block %d: an edit precedes the arrival of its values", b)
		}
	}
	return nil
}

// editsFrom returns the edits that precede instruction i or a later one.
func (c *checker) editsFrom(i int32) []Edit {
	first, _ := slices.BinarySearchFunc(c.result.Edits, i, func(edit Edit, i int32) int { return int(edit.Before - i) })
	return c.result.Edits[first:]
}

func (c *checker) checkOperands(i int32) error {
	operands, inMemory := c.f.operands(i), 0
	for k, op := range operands {
		info := c.f.Virts[op.Virt]
		switch {
		case op.Role != Use && info.Remat:
		case op.Reg == NoReg:
			if inMemory++; op.Role != Use || !op.MemoryOK || inMemory > 1 || !info.Remat && c.result.Slots[op.Virt] < 0 {
				return fmt.Errorf("operand %d may not be in memory", k)
			}
		case !c.classRegs[info.Class].has(op.Reg) || op.Allowed != 0 && !op.Allowed.has(op.Reg):
			return fmt.Errorf("operand %d may not be in r%d", k, op.Reg)
		case op.Role == Use:
		case op.Tie != 0 && operands[op.Tie-1].Reg != op.Reg:
			return fmt.Errorf("operand %d is not in the register it is tied to", k)
		case !c.result.Used.has(op.Reg):
			return fmt.Errorf("r%d is written but not listed as used", op.Reg)
		default:
			for j, other := range operands {
				if j != k && j != int(op.Tie)-1 && other.Reg == op.Reg && (other.Role != Use || op.Role == EarlyDef) {
					return fmt.Errorf("operands %d and %d share r%d", k, j, op.Reg)
				}
			}
		}
	}
	return nil
}

// checkEdits also makes sure that slots at different offsets never overlap, so
// that an offset identifies a slot.
func (c *checker) checkEdits() error {
	widths := map[int32]int32{}
	for k, edit := range c.result.Edits {
		info := c.f.Virts[edit.Virt]
		regs, size := c.classRegs[info.Class], int32(info.Size)
		switch {
		case k > 0 && edit.Before < c.result.Edits[k-1].Before:
			return fmt.Errorf("edit %d is out of order", k)
		case edit.Kind != Spill && !(regs & c.result.Used).has(edit.To), edit.Kind <= Spill && !regs.has(edit.From):
			return fmt.Errorf("edit %d names a register of another class, or one not listed as used", k)
		case edit.Kind == Remat && !info.Remat:
			return fmt.Errorf("edit %d recreates v%d, which is no Remat value", k, edit.Virt)
		case edit.Kind == Spill || edit.Kind == Reload:
			if edit.Slot < 0 || edit.Slot%size != 0 || edit.Slot+size > c.result.SpillSize || size > c.result.SpillAlign {
				return fmt.Errorf("edit %d names a slot that is misaligned or outside the spill area", k)
			}
			widths[edit.Slot] = max(widths[edit.Slot], size)
		}
	}
	end := int32(0)
	for _, offset := range slices.Sorted(maps.Keys(widths)) {
		if offset < end {
			return fmt.Errorf("the slot at %d overlaps the one before it", offset)
		}
		end = offset + widths[offset]
	}
	return nil
}

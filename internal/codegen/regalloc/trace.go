package regalloc

import (
	"fmt"
	"slices"
)

// demand says that a location must hold the low size bytes of a value. Here a
// slot's location is numbered by its offset.
type demand struct {
	at   location
	virt Virt
	size uint8
}

func (d demand) String() string {
	if d.at.isReg() {
		return fmt.Sprintf("v%d in r%d", d.virt, d.at)
	}
	return fmt.Sprintf("v%d in slot %d", d.virt, d.at.slot())
}

// tracer follows each use backwards through edits and phis, along every path,
// until it meets the definition of its value.
type tracer struct {
	*checker
	open      map[location][]demand // at the current point of the current block
	places    []location            // the keys of open, with repeats, in a fixed order
	queued    [][]demand            // by block: not yet traced from its end
	seen      []map[demand]bool     // by block: ever queued
	phiInputs [][]Virt              // by Virt
	definedIn []int32               // by Virt
}

func (c *checker) traceUses() error {
	blocks := c.f.Blocks
	t := tracer{
		checker: c, open: map[location][]demand{},
		queued: make([][]demand, len(blocks)), seen: make([]map[demand]bool, len(blocks)),
		phiInputs: make([][]Virt, len(c.f.Virts)), definedIn: make([]int32, len(c.f.Virts)),
	}
	for b, block := range blocks {
		t.seen[b] = map[demand]bool{}
		for _, phi := range block.Phis {
			t.phiInputs[phi.Def], t.definedIn[phi.Def] = phi.Inputs, int32(b)
		}
	}
	// A stale copy of a value from an earlier trip around a loop cannot pass:
	// its demand goes on to the first trip, and from there to the entry.
	for first, again := true, true; again; first = false {
		again = false
		for b := int32(len(blocks)) - 1; b >= 0; b-- {
			if !first && len(t.queued[b]) == 0 {
				continue
			}
			again = true
			if err := t.traceBlock(b, first); err != nil {
				return fmt.Errorf("block %d: %w", b, err)
			}
		}
	}
	return nil
}

func (t *tracer) add(d demand) {
	if !slices.Contains(t.open[d.at], d) {
		t.open[d.at] = append(t.open[d.at], d)
		t.places = append(t.places, d.at)
	}
}

func (t *tracer) take(at location) []demand {
	demands := t.open[at]
	delete(t.open, at)
	return demands
}

func (t *tracer) traceBlock(b int32, withUses bool) error {
	block := &t.f.Blocks[b]
	for _, d := range t.queued[b] {
		t.add(d)
	}
	t.queued[b] = nil
	edits := t.result.Edits[:len(t.result.Edits)-len(t.editsFrom(block.End))]
	for i := block.End - 1; i >= block.First; i-- {
		if err := t.traceInstr(i, withUses); err != nil {
			return fmt.Errorf("instruction %d %w", i, err)
		}
		for ; len(edits) > 0 && edits[len(edits)-1].Before == i; edits = edits[:len(edits)-1] {
			if err := t.traceEdit(edits[len(edits)-1]); err != nil {
				return fmt.Errorf("an edit before instruction %d %w", i, err)
			}
		}
	}
	for _, at := range t.places {
		for _, d := range t.take(at) {
			if len(block.Preds) == 0 {
				return fmt.Errorf("nothing puts %v", d)
			}
			t.passToPredecessors(b, d)
		}
	}
	t.places = t.places[:0]
	return nil
}

func (t *tracer) passToPredecessors(b int32, d demand) {
	for index, pred := range t.f.Blocks[b].Preds {
		passed := d
		if inputs := t.phiInputs[d.virt]; inputs != nil && t.definedIn[d.virt] == b {
			if passed.virt = inputs[index]; passed.virt == NoVirt {
				continue
			}
			passed.size = min(d.size, t.f.Virts[passed.virt].Size)
		}
		if !t.seen[pred][passed] {
			t.seen[pred][passed] = true
			t.queued[pred] = append(t.queued[pred], passed)
		}
	}
}

func (t *tracer) traceInstr(i int32, withUses bool) error {
	operands := t.f.operands(i)
	for _, op := range operands {
		if op.Role != Use && op.Reg != NoReg {
			if err := t.write(location(op.Reg), op.Virt); err != nil {
				return err
			}
		}
	}
	for r := range t.f.Instrs[i].Clobbers.all {
		if err := t.write(location(r), NoVirt); err != nil {
			return err
		}
	}
	for _, op := range operands {
		switch info := t.f.Virts[op.Virt]; {
		case op.Role != Use || !withUses:
		case op.Reg != NoReg:
			t.add(demand{location(op.Reg), op.Virt, info.Size})
		case !info.Remat:
			t.add(demand{slotLocation(t.result.Slots[op.Virt]), op.Virt, info.Size})
		}
	}
	return nil
}

// write settles the demands on a location that receives v.
func (t *tracer) write(at location, v Virt) error {
	for _, d := range t.take(at) {
		if d.virt != v {
			return fmt.Errorf("overwrites %v", d)
		}
	}
	return nil
}

func (t *tracer) traceEdit(edit Edit) error {
	to, from := location(edit.To), location(edit.From)
	switch edit.Kind {
	case Remat:
		return t.write(to, edit.Virt)
	case Spill:
		to = slotLocation(edit.Slot)
	case Reload:
		from = slotLocation(edit.Slot)
	}
	for _, d := range t.take(to) {
		if t.f.Virts[edit.Virt].Size < d.size {
			return fmt.Errorf("copies only part of %v", d)
		}
		d.at = from
		t.add(d)
	}
	return nil
}

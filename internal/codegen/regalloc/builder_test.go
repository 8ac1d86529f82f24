package regalloc

import (
	"fmt"
	"slices"
	"strings"
)

const (
	general Class = iota
	vector
)

// newMachine numbers the general registers from 0, the callee-saved ones last,
// and the vector registers from 32.
func newMachine(generals, calleeSaved, vectors int) *Machine {
	m := &Machine{Classes: make([][]Reg, 2)}
	for r := range Reg(generals) {
		m.Classes[general] = append(m.Classes[general], r)
		if int(r) >= generals-calleeSaved {
			m.CalleeSaved |= only(r)
		}
	}
	for r := range Reg(vectors) {
		m.Classes[vector] = append(m.Classes[vector], 32+r)
	}
	return m
}

// builder assembles a Func whose blocks are filled in order.
type builder struct {
	machine *Machine
	f       Func
}

func (b *builder) virt(class Class) Virt {
	b.f.Virts = append(b.f.Virts, VirtInfo{Class: class, Size: 8})
	return Virt(len(b.f.Virts) - 1)
}

// block starts a block; its predecessors may include later ones.
func (b *builder) block(frequency float32, loop int32, preds ...int32) int32 {
	at := int32(len(b.f.Instrs))
	b.f.Blocks = append(b.f.Blocks, Block{First: at, End: at, Preds: preds, Frequency: frequency, Loop: loop})
	return int32(len(b.f.Blocks) - 1)
}

func (b *builder) current() *Block { return &b.f.Blocks[len(b.f.Blocks)-1] }

func (b *builder) emit(instr Instr, operands ...Operand) {
	instr.First = int32(len(b.f.Operands))
	b.f.Operands = append(b.f.Operands, operands...)
	instr.End = int32(len(b.f.Operands))
	b.f.Instrs = append(b.f.Instrs, instr)
	b.current().End++
}

func use(v Virt) Operand { return Operand{Virt: v} }
func def(v Virt) Operand { return Operand{Virt: v, Role: Def} }

func fixed(op Operand, r Reg) Operand {
	op.Allowed = only(r)
	return op
}

func tied(op Operand, index uint8) Operand {
	op.Tie = index + 1
	return op
}

func (b *builder) value(class Class) Virt {
	v := b.virt(class)
	b.emit(Instr{}, def(v))
	return v
}

func (b *builder) values(class Class, count int) (virts []Virt) {
	for range count {
		virts = append(virts, b.value(class))
	}
	return virts
}

func (b *builder) constant(class Class) Virt {
	v := b.value(class)
	b.f.Virts[v].Remat = true
	return v
}

func (b *builder) read(virts ...Virt) {
	for _, v := range virts {
		b.emit(Instr{}, use(v))
	}
}

// add emits a commutative two-address instruction.
func (b *builder) add(x, y Virt) Virt {
	sum := b.virt(b.f.Virts[x].Class)
	b.emit(Instr{Commutes: true}, tied(def(sum), 1), use(x), Operand{Virt: y, MemoryOK: true})
	return sum
}

func (b *builder) call(operands ...Operand) {
	sets := classSets(b.machine)
	b.emit(Instr{Call: true, Clobbers: (sets[general] | sets[vector]) &^ b.machine.CalleeSaved}, operands...)
}

func (b *builder) end() { b.emit(Instr{}) }

// phi adds a phi to the current block; inputs from later blocks are set later.
func (b *builder) phi(class Class, inputs ...Virt) (Virt, []Virt) {
	v := b.virt(class)
	b.current().Phis = append(b.current().Phis, Phi{v, inputs})
	return v, inputs
}

func (b *builder) finish() *Func {
	for index, block := range b.f.Blocks {
		for _, pred := range block.Preds {
			b.f.Blocks[pred].Succs = append(b.f.Blocks[pred].Succs, int32(index))
		}
	}
	return &b.f
}

func cloned(f *Func) *Func {
	clone := *f
	clone.Instrs, clone.Operands = slices.Clone(f.Instrs), slices.Clone(f.Operands)
	return &clone
}

// listing prints an allocation for a failing test.
func listing(f *Func, r *Result) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(fmt.Sprintf(format, args...) + "\n") }
	edits := r.Edits
	for b, block := range f.Blocks {
		line("block %d: preds %v, frequency %g, phis %v", b, block.Preds, block.Frequency, block.Phis)
		for i := block.First; i < block.End; i++ {
			for ; len(edits) > 0 && edits[0].Before == i; edits = edits[1:] {
				line("      %s %+v", []string{"move", "spill", "reload", "remat"}[edits[0].Kind], edits[0])
			}
			line("  %3d clobbers %x %v", i, f.Instrs[i].Clobbers, f.operands(i))
		}
	}
	return text.String()
}

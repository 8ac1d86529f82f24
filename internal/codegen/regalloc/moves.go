package regalloc

import "github.com/whet-compiler/whet/internal/reuse"

// location is a register, a slot, or nowhere for a value to be recreated.
type location int32

const (
	nowhere           location = -1
	firstSlotLocation location = 64
)

// Slots are numbered until writeEdits turns the numbers into offsets.
const (
	ownSlot    int32 = iota // stands for the slot of the edit's value, not yet chosen
	cycleSlot               // breaks a cycle when no register is free
	borrowSlot              // frees a register for a copy between slots
	firstValueSlot
)

func slotLocation(slot int32) location { return firstSlotLocation + location(slot) }

func (l location) isReg() bool { return l >= 0 && l < firstSlotLocation }
func (l location) slot() int32 { return int32(l - firstSlotLocation) }

// move is one part of a parallel move.
type move struct {
	to, from location
	virt     Virt
	storedAs Virt // the owner of the slot, when to is one
	done     bool
}

// mover turns a parallel move into edits.
type mover struct {
	edits []Edit
	moves []move
	// By location, and zero between parallel moves: how many unfinished moves
	// read it, and one more than the index of the move that writes it.
	readers, writer []int32
	settled         RegSet // holds its final value
	unread          RegSet // holds a value that a move has yet to read
	contents        [64]Virt
	emergencySize   [firstValueSlot]int32
	before          int32
}

func (a *Allocator) prepareMover(slots int) {
	locations := int(firstSlotLocation) + slots
	a.readers, a.writer = reuse.Zeroed(a.readers, locations), reuse.Zeroed(a.writer, locations)
}

func (a *Allocator) addMove(m move) {
	if m.from.isReg() {
		a.contents[m.from] = m.virt
	}
	if m.to != m.from {
		a.moves = append(a.moves, m)
	} else if m.to.isReg() {
		a.settled |= only(Reg(m.to))
	}
}

// emitMoves performs the added moves as if all at once, before an instruction.
// It leaves the staying registers alone.
func (a *Allocator) emitMoves(before int32, staying RegSet) {
	a.before = before
	a.settled |= staying
	for index, m := range a.moves {
		a.writer[m.to] = int32(index + 1)
		a.startReading(m.from)
	}
	// Stores come first and loads last, which leaves the most registers free.
	for _, toRegister := range [...]bool{false, true} {
		for index := range a.moves {
			if m := &a.moves[index]; !m.done && m.to.isReg() == toRegister && a.readers[m.to] == 0 {
				a.emitChain(m)
			}
		}
	}
	for index := range a.moves {
		if m := &a.moves[index]; !m.done {
			a.breakCycle(m)
		}
	}
	a.moves, a.settled = a.moves[:0], 0
}

func (a *Allocator) startReading(from location) {
	if from == nowhere {
		return
	}
	a.readers[from]++
	if from.isReg() {
		a.unread |= only(Reg(from))
	}
}

// stopReading returns the move that was waiting to overwrite from, if any.
func (a *Allocator) stopReading(from location) *move {
	if from == nowhere {
		return nil
	}
	if a.readers[from]--; a.readers[from] > 0 {
		return nil
	}
	if from.isReg() {
		a.unread &^= only(Reg(from))
	}
	if a.writer[from] == 0 {
		return nil
	}
	return &a.moves[a.writer[from]-1]
}

// emitChain emits a move whose destination is free, and those that it unblocks.
func (a *Allocator) emitChain(m *move) {
	for ; m != nil; m = a.stopReading(m.from) {
		a.emitCopy(*m)
		m.done, a.writer[m.to] = true, 0
		if m.to.isReg() {
			a.settled |= only(Reg(m.to))
		}
	}
}

func (a *Allocator) breakCycle(m *move) {
	aside := slotLocation(cycleSlot)
	if r := a.scratchFor(m.virt); r != NoReg {
		aside = location(r)
	}
	a.emitCopy(move{to: aside, from: m.from, virt: m.virt, storedAs: m.virt})
	a.startReading(aside)
	from := m.from
	m.from = aside
	a.emitChain(a.stopReading(from))
}

func (a *Allocator) scratchFor(v Virt) Reg {
	class := a.values[v].class
	return a.cheapest(class, (a.classRegs[class] &^ (a.settled | a.unread)).preferring(^a.unsaved()))
}

func (a *Allocator) emitCopy(m move) {
	edit := Edit{Before: a.before, To: NoReg, From: NoReg, Virt: m.virt}
	switch {
	case !m.to.isReg() && !m.from.isReg():
		a.emitThroughRegister(m)
		return
	case !m.to.isReg():
		edit.Kind, edit.From, edit.Slot, edit.Virt = Spill, Reg(m.from), m.to.slot(), m.storedAs
		if edit.Slot < firstValueSlot {
			a.emergencySize[edit.Slot] = max(a.emergencySize[edit.Slot], int32(a.f.Virts[edit.Virt].Size))
		}
	case m.from.isReg():
		edit.Kind, edit.From = Move, Reg(m.from)
	case m.from == nowhere:
		edit.Kind = Remat
	default:
		edit.Kind, edit.Slot = Reload, m.from.slot()
	}
	if m.to.isReg() {
		edit.To, a.contents[m.to] = Reg(m.to), m.virt
		a.result.Used |= only(edit.To)
	}
	a.edits = append(a.edits, edit)
}

func (a *Allocator) emitThroughRegister(m move) {
	r, lender := a.scratchFor(m.virt), NoVirt
	if r == NoReg {
		r = a.machine.Classes[a.values[m.virt].class][0]
		lender = a.contents[r]
		a.emitCopy(move{to: slotLocation(borrowSlot), from: location(r), virt: lender, storedAs: lender})
	}
	a.emitCopy(move{to: location(r), from: m.from, virt: m.virt})
	a.emitCopy(move{to: m.to, from: location(r), virt: m.virt, storedAs: m.storedAs})
	if lender != NoVirt {
		a.emitCopy(move{to: location(r), from: slotLocation(borrowSlot), virt: lender})
	}
}

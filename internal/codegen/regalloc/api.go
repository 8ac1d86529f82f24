// Package regalloc assigns registers and stack slots to machine code in SSA
// form. It knows no instruction set: it sees an instruction as its operands'
// constraints, and answers with a location for each operand and the moves to
// insert.
package regalloc

// Reg is a physical register, numbered by the target from 0 to 63.
type Reg uint8

// NoReg stands for no register. As an operand's location it means memory.
const NoReg Reg = 0xff

// RegSet is a set of physical registers, one bit each.
type RegSet uint64

// Class is an index into Machine.Classes.
type Class uint8

// Machine describes the registers that may be allocated.
type Machine struct {
	// Classes lists each class's registers, cheapest first. Classes are
	// disjoint, and there are at most four.
	Classes [][]Reg
	// CalleeSaved registers survive calls, and cost a save on first use.
	CalleeSaved RegSet
}

// Virt is a virtual register: an index into Func.Virts. Each has one definition.
type Virt int32

// NoVirt as a phi input means that any contents will do.
const NoVirt Virt = -1

// VirtInfo describes a virtual register.
type VirtInfo struct {
	Class Class
	// Size is the size and alignment of its stack slot in bytes.
	Size uint8
	// Remat marks a value that the target can recreate anywhere without other
	// registers. It needs no defining instruction; if it has one, that emits no
	// code and takes no register. The value never gets a slot.
	Remat bool
}

// Role says how an instruction treats an operand.
type Role uint8

// The roles. All uses are read before any Def is written.
const (
	Use Role = iota
	Def
	// EarlyDef is written while uses are still needed, so it shares a register
	// with none of them, unless tied. One that nothing reads is a temporary.
	EarlyDef
)

// Operand is one register operand of an instruction.
type Operand struct {
	Virt Virt
	// Allowed, unless empty, narrows the class; a single register fixes it.
	Allowed RegSet
	Role    Role
	// Tie, on a definition, is one more than the index among the instruction's
	// operands of the use whose register it overwrites.
	Tie uint8
	// MemoryOK lets a use stay in its slot, or a Remat value unmaterialized.
	// At most one operand of an instruction is left in memory.
	MemoryOK bool
	// Reg is the allocator's answer.
	Reg Reg
}

// Instr is one machine instruction.
type Instr struct {
	// First and End delimit its operands in Func.Operands.
	First, End int32
	// Clobbers are destroyed after the uses are read and before the Defs are written.
	Clobbers RegSet
	// Call marks a call: all but the callee-saved registers are in Clobbers.
	Call bool
	// Copy marks an instruction whose first operand is a Def that would best
	// share the register of its second, a Use.
	Copy bool
	// Commutes says that the tied use, or without a tie the first use, may trade
	// places with the operand after it. The allocator then swaps their Virt
	// fields and sets Swapped.
	Commutes, Swapped bool
}

// Phi defines a virtual register at the head of a block.
type Phi struct {
	Def Virt
	// Inputs has one entry for each predecessor.
	Inputs []Virt
}

// Block is a basic block. Its last instruction is its terminator, which
// defines nothing and, in a block with one successor, uses nothing.
//
// If the first instruction of a block with at most one predecessor only
// defines fixed registers, nothing is inserted before it: that is how
// parameters and the results of a call that ends a block arrive.
type Block struct {
	// First and End delimit its instructions in Func.Instrs.
	First, End   int32
	Preds, Succs []int32
	Phis         []Phi
	// Frequency estimates how often it runs for each run of the entry.
	Frequency float32
	// Loop is the index of the innermost natural loop that holds it, or -1.
	Loop int32
}

// Loop is a natural loop. A parent comes before its children in Func.Loops.
type Loop struct {
	Header int32
	// Parent is the enclosing loop, or -1.
	Parent int32
}

// Func is the allocator's input. Blocks are in reverse postorder and all are
// reachable. No edge leads from a block with several successors to one with
// several predecessors, and only the latter have phis. Cycles that are not
// natural loops may occur. The entry has no predecessors, and Instrs holds the
// blocks' instructions in the order of Blocks.
type Func struct {
	Blocks   []Block
	Loops    []Loop
	Instrs   []Instr
	Operands []Operand
	Virts    []VirtInfo
	// ReturnsTwice says that the function calls setjmp or its like, so a slot
	// must outlive its value.
	ReturnsTwice bool
}

// EditKind says what an Edit does.
type EditKind uint8

// The kinds of edit. The target must not change the flags in any of them.
const (
	Move   EditKind = iota // To = From
	Spill                  // Slot = From
	Reload                 // To = Slot
	Remat                  // To = the value of Virt
)

// Edit is an instruction that the allocator inserts.
type Edit struct {
	// Before is the index of the instruction that it precedes.
	Before   int32
	Kind     EditKind
	To, From Reg
	// Virt is the value that moves, which gives its class and size.
	Virt Virt
	// Slot is an offset into the spill area.
	Slot int32
}

// Result is an allocation, apart from the Reg fields of the operands.
type Result struct {
	// Edits are in program order.
	Edits []Edit
	// Slots gives the offset of each virtual register that has a slot, else -1.
	Slots []int32
	// SpillSize and SpillAlign describe the spill area.
	SpillSize, SpillAlign int32
	// Used holds every register that an operand or edit writes.
	Used RegSet
}

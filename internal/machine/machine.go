// Package machine owns the description of instructions that its subpackages
// share. It knows no syntax and no processor: x86 and aarch64 produce it, model
// prices it, bounds and pipeline time it, and predict joins them.
package machine

import "hash/crc32"

// Architecture names an instruction set.
type Architecture string

// The architectures.
const (
	X86     Architecture = "x86-64"
	AArch64 Architecture = "AArch64"
)

// Reg is a register, or a group of flags, that the processor renames as one.
type Reg uint8

// Loaded and Computed pass values between the steps of one instruction. Each
// architecture numbers its own registers from FirstReg.
const (
	NoReg Reg = iota
	Loaded
	Computed
	FirstReg

	// NumRegs is the length of a table indexed by Reg.
	NumRegs = 256
)

// Form is what a model prices: a mnemonic and the kinds of its operands, such
// as "vaddpd" and "y,y,y".
type Form struct{ Mnemonic, Operands string }

// NoOperands is the Operands of a form without any.
const NoOperands = "-"

func (f Form) String() string {
	if f.Operands == NoOperands {
		return f.Mnemonic
	}
	return f.Mnemonic + " " + f.Operands
}

// Sum is Base + Index*Scale + Offset, plus the address of a symbol.
type Sum struct {
	Base, Index   Reg
	Symbol        Symbol
	Scale, Offset int64
}

// Symbol stands for a name; 0 is none.
type Symbol int32

// SymbolNamed returns the same symbol for the same name.
func SymbolNamed(name string) Symbol { return Symbol(crc32.ChecksumIEEE([]byte(name)) | 1) }

// Kind says what a step does with memory.
type Kind uint8

// The kinds of step.
const (
	Compute Kind = iota
	Load
	Store
)

// Idiom marks a step that a processor may finish while it renames registers.
type Idiom uint8

// The idioms.
const (
	NoIdiom Idiom = iota
	// Zeroing clears a register, as xor with itself does.
	Zeroing
	// GeneralMove and VectorMove copy a whole register.
	GeneralMove
	VectorMove
	// Bookkeeping is free everywhere, like a push's change to the stack pointer.
	Bookkeeping
)

// Access is the memory that a step touches.
type Access struct {
	Address Sum
	// Size is in bytes, and 0 if the bytes cannot be told.
	Size int
	// Vector says that the data is in a floating-point, vector or mask register.
	Vector bool
}

// Step is a part of an instruction that starts when its own inputs are ready.
// An addition from memory has two, so its load is not on the register's chain.
type Step struct {
	Kind  Kind
	Idiom Idiom
	// Form is what it costs. Kin stands in where a model does not list Form.
	Form, Kin Form
	// Lanes, if not 0, is how many times a gather or scatter repeats the step.
	Lanes         int
	Reads, Writes []Reg
	// Accumulator is an input besides Reads that some processors need late.
	Accumulator Reg
	// Value, if it is known, is the integer that is stored, or written to Writes[0].
	Value  *Sum
	Access Access
}

// Flow says where control goes after an instruction.
type Flow uint8

// The flows.
const (
	Next Flow = iota
	// Branch goes to a label or on; Jump always goes to one.
	Branch
	Jump
	Call
	// Leave is a return, a trap, or a jump through a register.
	Leave
)

// Instruction is a machine instruction, as far as timing goes.
type Instruction struct {
	Mnemonic string
	Steps    []Step
	Flow     Flow
	// Taken says that control leaves the straight line here in every iteration.
	Taken bool
	// Fusible says that its operands do not keep it from fusing with a branch on flags,
	// and TestsFlags that it is such a branch.
	Fusible, TestsFlags bool
	// Unlaminates says that some Intel cores rename its memory access apart.
	Unlaminates bool
	// Repeats says that it runs for as long as its data demands.
	Repeats bool
	// Extension, if set, is a part of the instruction set that a model may lack.
	Extension string
}

// Package isa owns the x86-64 instruction set: one table, instructions.txt, and
// the encoder, AT&T printer and parsers that it drives. The same table tells
// what each instruction reads and writes.
package isa

//go:generate go run ./gen

// Op is an Intel mnemonic without a size suffix, or a pseudo-operation.
type Op uint16

// The pseudo-operations, which have no Form; package asm gives them meaning.
// Their register operands are of kind GPR and their numbers of kind Imm.
const (
	NoOp Op = iota
	// LABEL (label) defines a label.
	LABEL
	// ALIGN (bytes, limit) pads to a multiple of bytes, unless that takes more
	// than limit bytes. A limit of 0 is no limit.
	ALIGN
	// CFIDefCFAOffset (offset) sets the distance to the canonical frame address.
	CFIDefCFAOffset
	// CFIDefCFARegister (register) sets the register that it is measured from.
	CFIDefCFARegister
	// CFIDefCFA (register, offset) sets both.
	CFIDefCFA
	// CFIOffset (register, offset) says where, from that address, a register is saved.
	CFIOffset
	// CFIRestore (register) says that a register holds the caller's value again.
	CFIRestore
	// CFIRememberState pushes the unwinding rules on a stack.
	CFIRememberState
	// CFIRestoreState pops them.
	CFIRestoreState
	// TLSCall (an operand whose Sym is a thread-local) is the general-dynamic
	// sequence: a call that leaves the variable's address in rax.
	TLSCall
	firstInstruction
)

var pseudoNames = [firstInstruction]string{
	"NoOp", "LABEL", "ALIGN", "CFIDefCFAOffset", "CFIDefCFARegister", "CFIDefCFA",
	"CFIOffset", "CFIRestore", "CFIRememberState", "CFIRestoreState", "TLSCall",
}

// IsPseudo reports whether op is not a machine instruction.
func (op Op) IsPseudo() bool { return op < firstInstruction }

// String returns the name of op's constant.
func (op Op) String() string {
	if op.IsPseudo() {
		return pseudoNames[op]
	}
	return instructions[op-firstInstruction].name
}

// Inst is one instruction.
type Inst struct {
	Op Op
	// Cond is the condition of JCC, SETCC and CMOVCC.
	Cond Cond
	// N counts the operands.
	N      uint8
	Prefix Prefix
	// IndexSize is the width in bytes of a gather's or scatter's index register.
	IndexSize uint8
	// Mask is the EVEX write mask, or NoReg.
	Mask Reg
	// Pos indexes the function's table of source positions; 0 is unknown.
	Pos uint32
	// Args are in Intel order: the destination comes first.
	Args [4]Operand
}

// New returns the instruction with the given operands.
func New(op Op, args ...Operand) Inst {
	inst := Inst{Op: op, N: uint8(len(args))}
	copy(inst.Args[:], args)
	return inst
}

// Prefix is a set of modifiers of an instruction.
type Prefix uint16

// The modifiers.
const (
	Lock Prefix = 1 << iota
	Rep
	RepNE
	// FS and GS choose the segment of the memory operand.
	FS
	GS
	// Address32 computes the address from 32-bit registers.
	Address32
	// Zeroing clears the lanes that the write mask leaves out.
	Zeroing
	// Broadcast repeats one element of the memory operand. The operand's Size is
	// that of the element or, where it decides the form, of the repeated whole.
	Broadcast
	// One of these overrides the rounding mode and suppresses exceptions.
	RoundNearest
	RoundDown
	RoundUp
	RoundZero
	// SuppressExceptions is for the instructions that do not round.
	SuppressExceptions

	roundings = RoundNearest | RoundDown | RoundUp | RoundZero
)

// Cond is a condition code, in hardware order.
type Cond uint8

// The conditions.
const (
	CondO Cond = iota
	CondNO
	CondB
	CondAE
	CondE
	CondNE
	CondBE
	CondA
	CondS
	CondNS
	CondP
	CondNP
	CondL
	CondGE
	CondLE
	CondG
)

var condNames = [...]string{"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"}

// Negate returns the condition that holds exactly when c does not.
func (c Cond) Negate() Cond { return c ^ 1 }

// Flags returns the flags that c tests.
func (c Cond) Flags() Flags {
	return [...]Flags{FlagO, FlagC, FlagZ, FlagC | FlagZ, FlagS, FlagP, FlagS | FlagO, FlagZ | FlagS | FlagO}[c>>1]
}

// String returns c as it is spelled in a mnemonic.
func (c Cond) String() string { return condNames[c] }

// Kind says what an operand is, and for a register, which file it is in.
type Kind uint8

// The kinds of operand.
const (
	None Kind = iota
	GPR
	Vec
	Mask
	X87
	Mem
	Imm
	// Label is a branch target: the label numbered Value or, with the
	// relocation PLT or PCRel, the symbol Sym.
	Label
)

// Reloc says how an operand refers to its Sym.
type Reloc uint8

// The relocations. Those up to LocalLabel make a memory operand relative to
// the instruction pointer, whether its Reg is RIP or NoReg.
const (
	NoReloc Reloc = iota
	// PCRel is the symbol's address.
	PCRel
	// PLT is the address of the function or of its stub.
	PLT
	// GOTPCRel is the address of a word that holds the symbol's address.
	GOTPCRel
	// GOTTPOff is the address of a word that holds the symbol's TPOff.
	GOTTPOff
	// TLSGD is the address of the argument for __tls_get_addr.
	TLSGD
	// LocalLabel is the address of the label numbered Sym: in the code, in the
	// constant pool or of a jump table.
	LocalLabel
	// TPOff is a thread-local's offset from the thread pointer.
	TPOff
	// Absolute is the symbol's address in position-dependent code.
	Absolute
)

// Operand is one operand of an instruction.
type Operand struct {
	Kind Kind
	// Size is the width in bytes of the register or the memory access. Memory
	// of size 0 fits any form, and a vector register of up to 16 bytes is an xmm.
	Size uint8
	// Scale multiplies Index: 1, 2, 4 or 8; 0 means 1.
	Scale uint8
	Reloc Reloc
	// Reg is the register, or the base of an address.
	Reg   Reg
	Index Reg
	// Sym indexes the function's list of symbols, if there is a Reloc.
	Sym int32
	// Value is the immediate, the displacement or the label's number.
	Value int64
}

// RIPRelative reports whether a memory operand is relative to the next instruction.
func (o *Operand) RIPRelative() bool {
	return o.Reg == RIP || o.Reloc != NoReloc && o.Reloc <= LocalLabel
}

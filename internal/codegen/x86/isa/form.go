package isa

// Form is one way to encode an Op, with its effects.
type Form struct {
	// Reads and Writes are the registers that it uses without naming them.
	Reads, Writes RegSet
	// Needs is the set of extensions that the processor must have.
	Needs Extension
	Op    Op
	// Roles tells how each operand is used; for memory, how its contents are.
	// Role also takes the write mask into account.
	Roles [4]Role
	// FlagsWritten includes those left undefined. For a conditional Op,
	// Cond.Flags is more exact than FlagsRead.
	FlagsRead, FlagsWritten Flags
	// Commutative says that the last two operands that it reads may trade
	// places, if NaN payloads and a scalar operation's upper lanes do not matter.
	Commutative bool
	// AddressOnly says that the memory operand is not accessed, as in LEA.
	AddressOnly bool

	shape  uint16 // index into shapes
	name   uint16 // index into spellings
	traits trait
	suffix byte // AT&T size suffix, or 0
	allows use

	scheme    scheme
	prefix    byte // mandatory prefix, as the pp field has it
	opcodeMap byte // as the mm field has it
	length    byte // vector length, as the L field has it
	lead      byte // the first of two opcode bytes, or 0
	opcode    byte
	digit     byte // ModRM.reg, when no operand goes there
}

// Role is a set of the ways in which an operand is used.
type Role uint8

// The roles.
const (
	Read Role = 1 << iota
	Write
	ReadWrite = Read | Write
)

// Role returns the role of inst's operand i. A destination register that keeps
// its masked-off lanes is read too.
func (f *Form) Role(inst *Inst, i int) Role {
	merges := inst.Mask != NoReg && inst.Prefix&Zeroing == 0 && f.traits&traitBlend == 0
	if i == 0 && merges && inst.Args[0].Kind == Vec {
		return f.Roles[0] | Read
	}
	return f.Roles[i]
}

// MaskRole returns the role of the write mask, which gathers and scatters clear.
func (f *Form) MaskRole() Role {
	if f.traits&traitNeedsMask != 0 {
		return ReadWrite
	}
	return Read
}

// Fixed returns the only register that operand i can be, such as RCX for a
// shift's count, or NoReg if there is a choice.
func (f *Form) Fixed(i int) Reg {
	switch shapes[f.shape].classes[i] {
	case classA8, classA16, classA32, classA64:
		return RAX
	case classCL:
		return RCX
	case classX0:
		return X0
	case classST0:
		return ST0
	}
	return NoReg
}

// MemorySize returns the bytes that a memory operand covers without Broadcast;
// for a gather or scatter, those of one element. It is 0 if any size will do.
func (f *Form) MemorySize() int { return int(shapes[f.shape].memorySize) }

// ElementSize is the width of an element that EVEX broadcasts or scales by.
func (f *Form) ElementSize() int {
	if f.traits&traitWide != 0 {
		return 8
	}
	return 4
}

// Flags is a set of bits of the flags register.
type Flags uint8

// The flags: carry, parity, adjust, zero, sign, overflow and direction.
const (
	FlagC Flags = 1 << iota
	FlagP
	FlagA
	FlagZ
	FlagS
	FlagO
	FlagD
	StatusFlags = FlagC | FlagP | FlagA | FlagZ | FlagS | FlagO
)

// Extension is a set of additions to the base instruction set.
type Extension uint32

// The extensions. ExtSSE stands for everything up to SSE4.2.
const (
	ExtSSE Extension = 1 << iota
	ExtPOPCNT
	ExtLZCNT
	ExtMOVBE
	ExtBMI1
	ExtBMI2
	ExtAVX
	ExtAVX2
	ExtFMA
	ExtF16C
	ExtAVX512F
	ExtAVX512VL
	ExtAVX512BW
	ExtAVX512DQ
	ExtAVX512CD
	ExtAVX512VBMI
	ExtAVX512VBMI2
	ExtAVX512VNNI
	ExtAVX512IFMA
	ExtAVX512BITALG
	ExtAVX512VPOPCNTDQ
	ExtADX
	ExtAES
	ExtPCLMUL
	ExtRDRAND
	ExtRDSEED
	ExtCLFLUSHOPT
	ExtCLWB
	ExtGFNI
	ExtAVX512BF16
	ExtSSE4A
	ExtAVX512FP16

	// LevelV3 and LevelV4 are the extensions of x86-64-v3 and x86-64-v4.
	LevelV3 = ExtAVX512F - 1
	LevelV4 = ExtAVX512VBMI - 1
)

// instruction names an Op and delimits its forms.
type instruction struct {
	name       string
	first, end uint16
}

func (op Op) forms() []Form {
	if op.IsPseudo() {
		return nil
	}
	entry := &instructions[op-firstInstruction]
	return forms[entry.first:entry.end]
}

// spelling says that text, in AT&T syntax, means op's forms of the given name.
type spelling struct {
	text string
	op   Op
	name uint16
}

// shape says which operands a form accepts and where it encodes them.
type shape struct {
	classes [4]class
	// Each of these is one more than an operand's index, or 0.
	reg, rm, vvvv, inOpcode, inImmediate, immediate uint8

	memorySize, immediateSize uint8
}

type scheme uint8

const (
	legacy scheme = iota
	vex
	evex
)

const (
	prefix66 = 1 + iota
	prefixF3
	prefixF2
)

const (
	map0F = 1 + iota
	map0F38
	map0F3A
	mapM5 = 5
)

// trait is a set of a form's peculiarities; instructions.txt explains them.
type trait uint16

const (
	traitWide trait = 1 << iota
	traitOperand16
	traitCondition
	traitStar
	traitNeedsMask
	traitBlend
	traitElementScale
	traitNoSuffix
)

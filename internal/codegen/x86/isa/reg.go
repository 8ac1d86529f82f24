package isa

// Reg is a register. Its width is the operand's Size.
type Reg int32

// The general registers, in hardware order.
const (
	NoReg Reg = iota
	RAX
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
)

// The vector registers: xmm, ymm or zmm by their size.
const (
	X0 Reg = R15 + 1 + iota
	X1
	X2
	X3
	X4
	X5
	X6
	X7
	X8
	X9
	X10
	X11
	X12
	X13
	X14
	X15
	X16
	X17
	X18
	X19
	X20
	X21
	X22
	X23
	X24
	X25
	X26
	X27
	X28
	X29
	X30
	X31
)

// The mask registers.
const (
	K0 Reg = X31 + 1 + iota
	K1
	K2
	K3
	K4
	K5
	K6
	K7
)

// The x87 stack, from its top.
const (
	ST0 Reg = K7 + 1 + iota
	ST1
	ST2
	ST3
	ST4
	ST5
	ST6
	ST7
)

// The instruction pointer, and the second bytes of the first four general registers.
const (
	RIP Reg = ST7 + 1 + iota
	AH
	CH
	DH
	BH
)

// FirstVirtual and the numbers above it are virtual registers. Lookup accepts
// them, taking their file from the operand's Kind.
const FirstVirtual Reg = 128

// number returns a physical register's number within its file.
func (r Reg) number() byte {
	switch {
	case r < X0:
		return byte(r - RAX)
	case r < K0:
		return byte(r - X0)
	case r < RIP:
		return byte(r-K0) & 7
	}
	return byte(r-AH) + 4
}

func (r Reg) isHighByte() bool { return AH <= r && r <= BH }

// RegSet is a set of the registers from RAX to ST7.
type RegSet uint64

// Has reports whether r is in the set.
func (s RegSet) Has(r Reg) bool { return s>>uint32(r-1)&1 != 0 }

package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// instr is a machine instruction before register allocation. Its registers are
// virtual and in SSA form. A register operand that is both read and written
// holds the output in Reg and the input in Index: see updating.
type instr struct {
	isa.Inst
	kind instrKind
	// early says that it writes a register before it has read all others.
	early bool
	// isShared says that several IR instructions read its result.
	isShared bool
	// ordered says that its sources may not trade places, whatever its form allows.
	ordered bool
	// pins delimits, in selector.pins, the registers that Args do not name.
	firstPin, endPin int32
	clobbers         regalloc.RegSet
	// traits, flagsLive and untied are set when it is described to the allocator.
	traits *traits
	// flagsLive says that the flags hold something needed when it starts.
	flagsLive bool
	// untied says that its output may take any register, since lea can stand in.
	untied bool
	// expand, if set, writes the instructions that this one stands for, given
	// the registers of its pins.
	expand func(e *emitter, regs []isa.Reg)
}

type instrKind uint8

const (
	kindPlain instrKind = iota
	// kindMarker only holds pins.
	kindMarker
	kindCall
	// The rest end blocks, and get their targets from the block's successors.
	kindJump
	kindBranch
	kindBranchUnlessParity // taken if Cond holds and the parity flag is clear
	kindBranchOrParity     // taken if Cond holds or the parity flag is set
	kindTable              // an indirect jump
	kindInvoke
	kindReturn
	kindTailCall
	kindStop // nothing follows
)

// pin is a register operand with an explicit constraint.
type pin struct {
	reg     isa.Reg
	allowed regalloc.RegSet
	role    regalloc.Role
	// tie is one more than the index of the pin whose register this one takes.
	tie uint8
}

// Addresses in the frame start from these until the frame's layout is known.
const (
	localsBase   = isa.FirstVirtual + iota // the allocas
	incomingBase                           // this function's stack arguments
	dynamicBase                            // the latest dynamic allocation
	firstVirt
)

// The register classes.
const (
	classGeneral regalloc.Class = iota
	classVector
	classMask
)

func allocReg(r isa.Reg) regalloc.Reg { return regalloc.Reg(r - isa.RAX) }

func isaReg(r regalloc.Reg) isa.Reg { return isa.Reg(r) + isa.RAX }

func virtOf(r isa.Reg) regalloc.Virt { return regalloc.Virt(r - firstVirt) }

func regSet(regs ...isa.Reg) (set regalloc.RegSet) {
	for _, r := range regs {
		set |= 1 << allocReg(r)
	}
	return set
}

const (
	allGeneral  regalloc.RegSet = 1<<(isa.X0-isa.RAX) - 1
	lowVectors  regalloc.RegSet = 0xffff << (isa.X0 - isa.RAX)
	allVectors  regalloc.RegSet = 0xffffffff << (isa.X0 - isa.RAX)
	allMasks    regalloc.RegSet = 0xff << (isa.K0 - isa.RAX)
	calleeSaved regalloc.RegSet = 1<<(isa.RBX-isa.RAX) | 1<<(isa.RBP-isa.RAX) | 0xf<<(isa.R12-isa.RAX)
	callerSaved                 = (allGeneral | allVectors | allMasks) &^ calleeSaved &^ (1 << (isa.RSP - isa.RAX))
)

func gpr(r isa.Reg, size int) isa.Operand {
	return isa.Operand{Kind: isa.GPR, Size: uint8(size), Reg: r}
}

func vec(r isa.Reg, size int) isa.Operand {
	return isa.Operand{Kind: isa.Vec, Size: uint8(max(size, 16)), Reg: r}
}

func maskReg(r isa.Reg) isa.Operand { return isa.Operand{Kind: isa.Mask, Size: 8, Reg: r} }

func imm(n int64) isa.Operand { return isa.Operand{Kind: isa.Imm, Value: n} }

func mem(base isa.Reg, offset int64, size int) isa.Operand {
	return isa.Operand{Kind: isa.Mem, Size: uint8(size), Reg: base, Value: offset}
}

func indexed(base, index isa.Reg, scale int) isa.Operand {
	return isa.Operand{Kind: isa.Mem, Reg: base, Index: index, Scale: uint8(scale)}
}

func label(n int32) isa.Operand { return isa.Operand{Kind: isa.Label, Value: int64(n)} }

// sized returns an operand with another width.
func sized(o isa.Operand, size int) isa.Operand {
	o.Size = uint8(size)
	return o
}

// displaced returns memory at an offset from an address.
func displaced(address isa.Operand, offset int64, size int) isa.Operand {
	address.Value += offset
	return sized(address, size)
}

// updating returns a register operand that is read as in and written as out.
func updating(out, in isa.Operand) isa.Operand {
	out.Index = in.Reg
	return out
}

func isRegister(o *isa.Operand) bool {
	return o.Kind == isa.GPR || o.Kind == isa.Vec || o.Kind == isa.Mask
}

func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// moveOp returns the instruction that loads or stores size bytes of a kind of register.
func moveOp(kind isa.Kind, size int) isa.Op {
	switch {
	case kind == isa.GPR:
		return isa.MOV
	case kind == isa.Mask:
		return isa.KMOVQ
	case size <= 4:
		return isa.VMOVSS
	case size == 8:
		return isa.VMOVSD
	}
	return isa.VMOVUPS
}

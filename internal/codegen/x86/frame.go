package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// frame is a function's use of the stack. From high addresses to low it holds
// the stack arguments, the return address, saved registers, padding, locals,
// spills, any dynamic allocations, and the stack arguments of its own calls.
type frame struct {
	incoming passing
	// locals and outgoing are sizes, and align is the most that either needs.
	locals, outgoing, align int64
	// saveArea and guard are offsets among the locals, or -1.
	saveArea, guard int64
	// hasObjects says that a callee might use something in the frame.
	hasObjects, dynamic, keepPointer, returnsTwice, misalignedEntry bool

	// The rest is set by finish. saved lists what is pushed, in order.
	saved []isa.Reg
	// size is how far the stack pointer moves after that.
	size int64
	// The spill area starts at base+spills, and the locals at base+localsAt.
	base             isa.Reg
	spills, localsAt int64
}

const (
	redZone  = 128
	pageSize = 4096
	// basePointer is a register that no instruction demands, as cpuid and cmpxchg16b do rbx.
	basePointer = isa.R15
)

var paddingRegs = [...]isa.Reg{isa.RBX, isa.RBP, isa.R12, isa.R13, isa.R14, isa.R15}

// reserve adds to the locals, and returns the offset there.
func (f *frame) reserve(size, align int64) int64 {
	offset := ir.AlignUp(f.locals, align)
	f.locals, f.align = offset+size, max(f.align, align)
	return offset
}

func (f *frame) realigns() bool { return f.align > stackAlign || f.misalignedEntry }

func (f *frame) hasPointer() bool { return f.keepPointer || f.dynamic || f.realigns() }

// hasBasePointer says that neither rsp nor rbp is at a known distance from the locals.
func (f *frame) hasBasePointer() bool { return f.dynamic && f.realigns() }

// reserved returns the registers that the frame takes for itself.
func (f *frame) reserved() (regs regalloc.RegSet) {
	if f.hasPointer() {
		regs |= regSet(isa.RBP)
	}
	if f.hasBasePointer() {
		regs |= regSet(basePointer)
	}
	return regs
}

// finish fixes the layout. Spills of wide vectors use unaligned moves, so
// they never force the stack to be realigned.
func (f *frame) finish(allocation *regalloc.Result, calls, mayUseRedZone bool) {
	for _, r := range [...]isa.Reg{isa.RBP, isa.R15, isa.R14, isa.R13, isa.R12, isa.RBX} {
		if (allocation.Used|f.reserved())&regSet(r) != 0 {
			f.saved = append(f.saved, r)
		}
	}
	f.outgoing = ir.AlignUp(f.outgoing, stackAlign)
	f.base, f.spills = isa.RSP, f.outgoing
	f.localsAt = ir.AlignUp(f.spills+int64(allocation.SpillSize), f.align)
	if f.size = f.localsAt + f.locals; f.size > 0 || calls || f.dynamic {
		f.size = ir.AlignUp(f.pushed()+f.size, stackAlign) - f.pushed()
	}
	// A push pads the frame more cheaply than arithmetic on the stack pointer does.
	if spare := slices.IndexFunc(paddingRegs[:], func(r isa.Reg) bool { return !slices.Contains(f.saved, r) }); spare >= 0 && f.size == 8 && f.localsAt+f.locals == 0 && !f.hasPointer() {
		f.saved, f.size = append(f.saved, paddingRegs[spare]), 0
	}
	var shift int64
	switch {
	case f.hasBasePointer():
		f.base = basePointer
	case f.dynamic:
		f.base, shift = isa.RBP, 16-f.pushed()-f.size
	case !calls && mayUseRedZone && !f.realigns() && f.size <= redZone:
		f.size, shift = 0, -f.size
	}
	f.spills, f.localsAt = f.spills+shift, f.localsAt+shift
}

// pushed returns the size of the return address and the saved registers.
func (f *frame) pushed() int64 { return 8 + 8*int64(len(f.saved)) }

func (f *frame) needsProbes() bool { return f.size+f.align > pageSize }

// resolve rewrites an address that starts from one of the symbolic bases.
func (f *frame) resolve(address *isa.Operand) {
	base, offset := isa.RSP, f.outgoing
	switch {
	case address.Reg == localsBase:
		base, offset = f.base, f.localsAt
	case address.Reg == incomingBase && f.hasPointer():
		base, offset = isa.RBP, 16
	case address.Reg == incomingBase:
		offset = f.pushed() + f.size
	case address.Reg != dynamicBase:
		return
	}
	address.Reg, address.Value = base, address.Value+offset
}

var rsp, rbp = gpr(isa.RSP, 8), gpr(isa.RBP, 8)

// unwindState is what the unwinding rules written so far describe.
type unwindState uint8

const (
	withoutFrame unwindState = iota
	withFrame
	// afterEpilogue still has the saved registers' rules.
	afterEpilogue
)

func (e *emitter) prologue() {
	f := e.frame
	for i, r := range f.saved {
		e.put(isa.PUSH, gpr(r, 8))
		depth := 16 + 8*int64(i)
		if i == 0 || !f.hasPointer() {
			e.put(isa.CFIDefCFAOffset, imm(depth))
		}
		e.put(isa.CFIOffset, gpr(r, 8), imm(-depth))
		if i == 0 && f.hasPointer() {
			e.put(isa.MOV, rbp, rsp)
			e.put(isa.CFIDefCFARegister, rbp)
		}
	}
	switch {
	case f.needsProbes():
		e.growStackInPages()
	case f.size > 0:
		e.put(isa.SUB, rsp, imm(f.size))
	}
	if f.size > 0 && !f.hasPointer() {
		e.put(isa.CFIDefCFA, rsp, imm(f.pushed()+f.size))
	}
	if f.realigns() {
		e.put(isa.AND, rsp, imm(-f.align))
	}
	if f.hasBasePointer() {
		e.put(isa.MOV, gpr(basePointer, 8), rsp)
	}
	e.unwind = withFrame
}

// growStackInPages touches each page of a large frame in turn, so that it
// cannot leap over the guard page into other memory.
func (e *emitter) growStackInPages() {
	f, limit := e.frame, gpr(isa.R11, 8)
	if pages := f.size / pageSize * pageSize; pages > 0 {
		e.put(isa.LEA, limit, mem(isa.RSP, -pages, 0))
		if !f.hasPointer() {
			e.put(isa.CFIDefCFA, limit, imm(f.pushed()+pages))
		}
		again := e.newLabel()
		e.put(isa.LABEL, label(again))
		e.probeNextPage()
		e.put(isa.CMP, rsp, limit)
		e.jumpIf(isa.CondNE, again)
	}
	e.put(isa.SUB, rsp, imm(f.size%pageSize))
}

func (e *emitter) probeNextPage() {
	e.put(isa.SUB, rsp, imm(pageSize))
	e.put(isa.OR, mem(isa.RSP, 0, 8), imm(0))
}

// growStackBy makes a dynamic allocation, and destroys the size.
func (e *emitter) growStackBy(size isa.Reg) {
	left, again, check := gpr(size, 8), e.newLabel(), e.newLabel()
	e.put(isa.JMP, label(check))
	e.put(isa.LABEL, label(again))
	e.probeNextPage()
	e.put(isa.SUB, left, imm(pageSize))
	e.put(isa.LABEL, label(check))
	e.put(isa.CMP, left, imm(pageSize))
	e.jumpIf(isa.CondAE, again)
	e.put(isa.SUB, rsp, left)
	if e.frame.realigns() {
		e.put(isa.AND, rsp, imm(-e.frame.align))
	}
	e.put(isa.OR, mem(isa.RSP, 0, 8), imm(0))
}

func (e *emitter) epilogue() {
	f := e.frame
	switch {
	case f.dynamic || f.realigns():
		e.put(isa.LEA, rsp, mem(isa.RBP, 16-f.pushed(), 0))
	case f.size > 0:
		e.put(isa.ADD, rsp, imm(f.size))
		if !f.hasPointer() {
			e.put(isa.CFIDefCFAOffset, imm(f.pushed()))
		}
	}
	for i, r := range slices.Backward(f.saved) {
		e.put(isa.POP, gpr(r, 8))
		switch {
		case !f.hasPointer():
			e.put(isa.CFIDefCFAOffset, imm(8+8*int64(i)))
		case i == 0:
			e.put(isa.CFIDefCFA, rsp, imm(8))
		}
	}
	e.unwind = afterEpilogue
}

// describeFrame corrects the unwinding rules, which follow the order of the
// code and not its jumps, at the start of a block.
func (e *emitter) describeFrame(want unwindState) {
	f, had := e.frame, e.unwind
	if e.unwind = want; had == want || f.size == 0 && len(f.saved) == 0 {
		return
	}
	switch {
	case want == withoutFrame:
		e.put(isa.CFIDefCFA, rsp, imm(8))
	case f.hasPointer():
		e.put(isa.CFIDefCFA, rbp, imm(16))
	default:
		e.put(isa.CFIDefCFAOffset, imm(f.pushed()+f.size))
	}
	for i, r := range f.saved {
		switch {
		case want == withoutFrame:
			e.put(isa.CFIRestore, gpr(r, 8))
		case had == withoutFrame:
			e.put(isa.CFIOffset, gpr(r, 8), imm(-16-8*int64(i)))
		}
	}
}

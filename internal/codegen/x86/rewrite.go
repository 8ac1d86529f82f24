package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/reuse"
)

// emitter writes instructions with physical registers: first each block's
// body, and then the blocks in their final order with the jumps between them.
type emitter struct {
	*selector
	frame      *frame
	input      *regalloc.Func
	allocation *regalloc.Result

	out, bodies []isa.Inst
	placed      []placedBlock
	pos         uint32
	unwind      unwindState
	// wideInUse says that the upper halves of vector registers may be nonzero.
	wideInUse bool
	pinRegs   []isa.Reg
	invokes   []invokeSite
}

// placedBlock is a block after register allocation.
type placedBlock struct {
	*ir.Block
	// body delimits its code in emitter.bodies, apart from its jumps and epilogue.
	body codeRange
	last *instr
	// needsFrame says that it uses the stack or a callee-saved register, and
	// inFrame that it runs after the prologue.
	needsFrame, inFrame bool
	hasPrologue         bool
	hasLabels           bool
	// target is the block that jumps to this one really go to.
	target int32
}

type invokeSite struct {
	begin, end int32
	invoke     *ir.Value
}

func (e *emitter) put(op isa.Op, args ...isa.Operand) *isa.Inst {
	e.out = append(e.out, isa.Inst{Op: op, Pos: e.pos})
	inst := &e.out[len(e.out)-1]
	inst.N = uint8(copy(inst.Args[:], args))
	return inst
}

func (e *emitter) jumpIf(cond isa.Cond, to int32) { e.put(isa.JCC, label(to)).Cond = cond }

// move copies a register of a kind, without changing the flags.
func (e *emitter) move(kind isa.Kind, size int, to, from isa.Reg) {
	switch kind {
	case isa.GPR:
		e.put(isa.MOV, gpr(to, 8), gpr(from, 8))
	case isa.Vec:
		e.put(isa.VMOVAPS, vec(to, size), vec(from, size))
	default:
		e.put(isa.KMOVQ, maskReg(to), maskReg(from))
	}
}

func (e *emitter) rewriteBlocks() {
	e.out, e.invokes = slices.Grow(e.bodies[:0], len(e.code)+len(e.allocation.Edits)), e.invokes[:0]
	e.placed = reuse.Zeroed(e.placed, len(e.blocks))
	wideAtEntry := e.findWideVectors()
	edits := e.allocation.Edits
	for place, code := range e.blocks {
		block := &e.placed[place]
		block.Block, block.body.first = e.loops.Order[place], int32(len(e.out))
		e.wideInUse = wideAtEntry != nil && wideAtEntry[place]
		for n := code.first; n < code.end; n++ {
			in := &e.code[e.order[n]]
			for e.pos = in.Pos; len(edits) > 0 && edits[0].Before == n; edits = edits[1:] {
				e.applyEdit(edits[0], in.flagsLive)
			}
			if wideAtEntry != nil {
				e.clearWideVectors(in, n)
			}
			e.rewrite(in, e.input.Instrs[n], block)
		}
		block.body.end = int32(len(e.out))
		e.surveyBody(block)
	}
	e.bodies = e.out
}

func (e *emitter) spillSlot(offset int32, size int) isa.Operand {
	return mem(e.frame.base, e.frame.spills+int64(offset), size)
}

func (e *emitter) applyEdit(edit regalloc.Edit, flagsLive bool) {
	info := e.virts[edit.Virt]
	kind, size := isa.GPR+isa.Kind(info.Class), int(info.Size)
	register := func(r regalloc.Reg) isa.Operand {
		if kind == isa.Vec {
			return vec(isaReg(r), size)
		}
		return isa.Operand{Kind: kind, Size: info.Size, Reg: isaReg(r)}
	}
	switch edit.Kind {
	case regalloc.Move:
		e.move(kind, size, isaReg(edit.To), isaReg(edit.From))
	case regalloc.Spill:
		e.put(moveOp(kind, size), e.spillSlot(edit.Slot, size), register(edit.From))
	case regalloc.Reload:
		e.put(moveOp(kind, size), register(edit.To), e.spillSlot(edit.Slot, size))
	default:
		e.rematerialize(e.recipes[firstVirt+isa.Reg(edit.Virt)], isaReg(edit.To), flagsLive)
	}
}

func (e *emitter) rematerialize(recipe isa.Inst, to isa.Reg, flagsLive bool) {
	out, source := recipe.Args[0], recipe.Args[1]
	switch out.Reg = to; {
	case source.Kind == isa.None:
		e.put(recipe.Op, out, out, out)
	case source == imm(0) && !flagsLive:
		e.put(isa.XOR, out, out)
	default:
		e.frame.resolve(&source)
		e.put(recipe.Op, out, source)
	}
}

// rewrite gives an instruction its physical registers, and writes it unless it ends the block.
func (e *emitter) rewrite(in *instr, described regalloc.Instr, block *placedBlock) {
	operands := e.input.Operands[described.First:described.End]
	var buffer [8]slot
	slots := in.slots(buffer[:0])
	for i, s := range slots {
		if operand := operands[i]; operand.Reg != regalloc.NoReg {
			*s.reg = isaReg(operand.Reg)
		} else {
			in.Args[s.arg] = sized(e.home(operand.Virt), int(in.traits.memorySize[s.arg]))
		}
	}
	e.pinRegs = e.pinRegs[:0]
	for _, operand := range operands[len(slots):] {
		e.pinRegs = append(e.pinRegs, isaReg(operand.Reg))
	}
	block.needsFrame = block.needsFrame || in.kind == kindCall || in.kind == kindInvoke || regSet(e.pinRegs...)&calleeSaved != 0
	block.last = in
	switch {
	case in.expand != nil:
		in.expand(e, e.pinRegs)
	case in.isCopy() && in.Args[0].Reg == in.Args[1].Reg:
	case in.untied:
		e.addOrLea(in.Op, in.Args[0], in.Args[1])
	case in.kind == kindInvoke:
		site := invokeSite{e.newLabel(), e.newLabel(), block.Last()}
		e.invokes = append(e.invokes, site)
		e.put(isa.LABEL, label(site.begin))
		e.putFinal(in)
		e.put(isa.LABEL, label(site.end))
	case in.Op != isa.NoOp && in.kind != kindReturn && in.kind != kindTailCall:
		e.putFinal(in)
	}
}

// home returns the memory that holds a value which is in no register.
func (e *emitter) home(virt regalloc.Virt) isa.Operand {
	if e.virts[virt].Remat {
		return e.recipes[firstVirt+isa.Reg(virt)].Args[1]
	}
	return e.spillSlot(e.allocation.Slots[virt], 0)
}

func (e *emitter) putFinal(in *instr) {
	for i := range in.N {
		if arg := &in.Args[i]; arg.Kind == isa.Mem {
			e.frame.resolve(arg)
		} else {
			arg.Index = isa.NoReg
		}
	}
	e.out = append(e.out, in.Inst)
}

// addOrLea writes an addition or small shift whose output need not be its input.
func (e *emitter) addOrLea(op isa.Op, updated, source isa.Operand) {
	out, in := gpr(updated.Reg, int(updated.Size)), gpr(updated.Index, int(updated.Size))
	switch {
	case out == in:
		e.put(op, out, source)
	case op == isa.SHL:
		e.put(isa.LEA, out, indexed(isa.NoReg, in.Reg, 1<<source.Value))
	case source.Kind == isa.Imm:
		e.put(isa.LEA, out, mem(in.Reg, source.Value, 0))
	case source.Kind == isa.Mem:
		e.put(isa.MOV, out, source)
		e.put(op, out, in)
	case source.Reg == out.Reg:
		e.put(op, out, in)
	default:
		e.put(isa.LEA, out, indexed(in.Reg, source.Reg, 1))
	}
}

func (e *emitter) surveyBody(block *placedBlock) {
	const framed = calleeSaved | 1<<(isa.RSP-isa.RAX)
	isFramed := func(r isa.Reg) bool { return r != isa.NoReg && r < isa.X0 && framed>>allocReg(r)&1 != 0 }
	for i := block.body.first; i < block.body.end; i++ {
		inst := &e.out[i]
		block.hasLabels = block.hasLabels || inst.Op == isa.LABEL
		for j := range inst.N {
			block.needsFrame = block.needsFrame || isFramed(inst.Args[j].Reg) || isFramed(inst.Args[j].Index)
		}
	}
}

package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// traits is what the instruction table says about a form beyond its roles.
type traits struct {
	*isa.Form
	// memorySize gives, for each register operand that could be memory, the bytes then read.
	memorySize [4]uint8
	// lowVectors says that it cannot name the vector registers that AVX-512 adds.
	lowVectors bool
}

type traitsKey struct {
	form      *isa.Form
	hasMemory bool
}

// describer turns selected code into the register allocator's input.
type describer struct {
	*selector
	input  regalloc.Func
	traits map[traitsKey]*traits
	edges  []int32
	phis   []regalloc.Phi
	inputs []regalloc.Virt
}

func (d *describer) traitsOf(in *isa.Inst) *traits {
	form := isa.Lookup(in)
	if form == nil {
		panic("selected " + in.Op.String() + " with operands that it does not take")
	}
	key := traitsKey{form, hasMemory(in)}
	if t := d.traits[key]; t != nil {
		return t
	}
	t := &traits{Form: form}
	for i := range in.N {
		variant := *in
		if arg := &variant.Args[i]; arg.Kind == isa.Vec {
			arg.Reg = isa.X16
			wide := isa.Lookup(&variant)
			t.lowVectors = t.lowVectors || wide == nil || wide.Needs&^(isa.LevelV4|form.Needs) != 0
		}
		t.memorySize[i] = d.memoryVariantSize(*in, int(i))
	}
	if d.traits == nil {
		d.traits = map[traitsKey]*traits{}
	}
	d.traits[key] = t
	return t
}

// memoryVariantSize returns the bytes read if register operand i were memory, or 0.
func (d *describer) memoryVariantSize(in isa.Inst, i int) uint8 {
	// With a memory operand these do something else.
	if !isRegister(&in.Args[i]) || in.Op == isa.BT || in.Op == isa.VINSERTPS || in.Op == isa.VMOVAPS {
		return 0
	}
	// A vector register may stand for less memory, but only the full size tells
	// apart the forms of a conversion that narrows.
	register := in.Args[i]
	for _, size := range [...]uint8{register.Size, 0} {
		in.Args[i] = mem(isa.RSP, 0, int(size))
		if form := isa.Lookup(&in); form != nil && form.Needs&^d.CPU.extensions() == 0 {
			return uint8(form.MemorySize())
		}
		if register.Kind == isa.GPR {
			break
		}
	}
	return 0
}

// slot is a place in an instruction that holds a virtual register.
type slot struct {
	reg  *isa.Reg
	role regalloc.Role
	// arg is the index of the register operand that it belongs to, or -1.
	arg  int
	tied bool
}

// slots appends an instruction's virtual registers, other than pins: first
// definitions, then uses in the order of the operands.
func (in *instr) slots(slots []slot) []slot {
	if in.traits == nil {
		return slots
	}
	def := regalloc.Def
	if in.early {
		def = regalloc.EarlyDef
	}
	for i := range int(in.N) {
		if arg := &in.Args[i]; isRegister(arg) && arg.Reg >= firstVirt && in.traits.Roles[i]&isa.Write != 0 {
			slots = append(slots, slot{&arg.Reg, def, i, arg.Index != isa.NoReg && !in.untied})
		}
	}
	use := func(reg *isa.Reg, arg int) {
		if *reg >= firstVirt {
			slots = append(slots, slot{reg: reg, arg: arg})
		}
	}
	for i := range int(in.N) {
		switch arg := &in.Args[i]; {
		case arg.Kind == isa.Mem:
			use(&arg.Reg, -1)
			use(&arg.Index, -1)
		case isRegister(arg) && in.traits.Roles[i]&isa.Write != 0:
			use(&arg.Index, i)
		case isRegister(arg):
			use(&arg.Reg, i)
		}
	}
	use(&in.Mask, -1)
	return slots
}

func (d *describer) describe(profile *analysis.Profile) *regalloc.Func {
	in := &d.input
	*in = regalloc.Func{Blocks: in.Blocks[:0], Loops: in.Loops[:0], ReturnsTwice: d.frame.returnsTwice,
		Instrs: slices.Grow(in.Instrs[:0], len(d.code)), Operands: slices.Grow(in.Operands[:0], 3*len(d.code))}
	d.edges, d.phis, d.inputs = d.edges[:0], d.phis[:0], d.inputs[:0]
	for _, loop := range d.loops.Loops {
		in.Loops = append(in.Loops, regalloc.Loop{Header: int32(d.loops.Place(loop.Header)), Parent: loopIndex(loop.Parent)})
	}
	for place, b := range d.loops.Order {
		code := d.blocks[place]
		d.followFlags(d.order[code.first:code.end])
		for _, i := range d.order[code.first:code.end] {
			d.describeInstr(&d.code[i])
		}
		in.Blocks = append(in.Blocks, regalloc.Block{
			First: code.first, End: code.end, Preds: d.predecessors(b), Succs: d.successors(b),
			Phis: d.describePhis(b), Frequency: profile.Frequency(b), Loop: loopIndex(d.loops.Of(b)),
		})
	}
	in.Virts = d.virts
	return in
}

func loopIndex(loop *analysis.Loop) int32 {
	if loop == nil {
		return -1
	}
	return int32(loop.Index)
}

// predecessors and successors list a jump table's many edges to one block only once.
func (d *describer) predecessors(b *ir.Block) []int32 {
	first := len(d.edges)
	for i, e := range b.Preds {
		if i == 0 || len(e.Block.Succs) == 1 {
			d.edges = append(d.edges, int32(d.loops.Place(e.Block)))
		}
	}
	return slices.Clip(d.edges[first:])
}

func (d *describer) successors(b *ir.Block) []int32 {
	first := len(d.edges)
	for _, e := range b.Succs {
		if e.Index == 0 || len(b.Succs) == 1 {
			d.edges = append(d.edges, int32(d.loops.Place(e.Block)))
		}
	}
	return slices.Clip(d.edges[first:])
}

func (d *describer) describePhis(b *ir.Block) []regalloc.Phi {
	first := len(d.phis)
	for phi := range b.Phis() {
		if phi.Type == ir.F80 {
			continue
		}
		start := len(d.inputs)
		for _, arg := range phi.Args() {
			input := regalloc.NoVirt
			if arg.Op != ir.OpUndef {
				input = virtOf(d.reg(arg))
			}
			d.inputs = append(d.inputs, input)
		}
		d.phis = append(d.phis, regalloc.Phi{Def: virtOf(d.reg(phi)), Inputs: slices.Clip(d.inputs[start:])})
	}
	return slices.Clip(d.phis[first:])
}

func (d *describer) describeInstr(in *instr) {
	first := len(d.input.Operands)
	out := regalloc.Instr{First: int32(first), Clobbers: in.clobbers, Call: in.clobbers == callerSaved, Copy: in.untied || in.isCopy()}
	var buffer [8]slot
	slots := in.slots(buffer[:0])
	for _, s := range slots {
		d.input.Operands = append(d.input.Operands, d.describeSlot(in, s, slots))
	}
	for _, p := range d.pins[in.firstPin:in.endPin] {
		operand := regalloc.Operand{Virt: virtOf(p.reg), Allowed: p.allowed, Role: p.role}
		if p.tie != 0 {
			operand.Tie = p.tie + uint8(len(slots))
		}
		d.input.Operands = append(d.input.Operands, operand)
	}
	if out.Commutes = in.commutes(slots); out.Commutes {
		// Either source may end up second.
		second := &d.input.Operands[first+2]
		second.MemoryOK = second.MemoryOK && d.hasMemoryHome(*slots[1].reg, in.traits.memorySize[slots[2].arg])
	}
	out.End = int32(len(d.input.Operands))
	d.input.Instrs = append(d.input.Instrs, out)
}

// isCopy reports whether an instruction only moves the low end of a vector register.
func (in *instr) isCopy() bool {
	return in.Op == isa.VMOVAPS && in.Args[1].Kind == isa.Vec && in.Args[0].Kind == isa.Vec
}

// commutes reports whether an instruction is a definition and two uses that may trade places.
func (in *instr) commutes(slots []slot) bool {
	return len(slots) == 3 && in.traits.Commutative && !in.ordered && in.Mask == isa.NoReg && in.firstPin == in.endPin && !in.untied &&
		slots[0].role != regalloc.Use && slots[1].role == regalloc.Use && slots[1].arg >= 0 && slots[2].arg >= 0 &&
		(!slots[0].tied || in.N == 2)
}

func (d *describer) describeSlot(in *instr, s slot, all []slot) regalloc.Operand {
	operand := regalloc.Operand{Virt: virtOf(*s.reg), Role: s.role}
	info := d.virts[operand.Virt]
	if info.Class == classVector && in.traits.lowVectors && d.CPU.AVX512 {
		operand.Allowed = lowVectors
	}
	if s.arg < 0 {
		return operand
	}
	if fixed := in.traits.Fixed(s.arg); fixed != isa.NoReg {
		operand.Allowed = regSet(fixed)
	}
	if s.tied {
		operand.Tie = uint8(1 + slices.IndexFunc(all, func(t slot) bool { return t.arg == s.arg && t.role == regalloc.Use }))
	}
	if size := in.traits.memorySize[s.arg]; s.role == regalloc.Use && s.reg == &in.Args[s.arg].Reg && size > 0 {
		operand.MemoryOK = in.Prefix&^isa.Zeroing == 0 && d.hasMemoryHome(*s.reg, size)
	}
	return operand
}

func hasMemory(in *isa.Inst) bool {
	return slices.ContainsFunc(in.Args[:in.N], func(o isa.Operand) bool { return o.Kind == isa.Mem })
}

// hasMemoryHome reports whether size bytes of a value can be read from a spill slot or the constant pool.
func (s *selector) hasMemoryHome(r isa.Reg, size uint8) bool {
	if info := s.virts[virtOf(r)]; !info.Remat {
		return size <= info.Size
	}
	recipe := s.recipes[r]
	source := recipe.Args[1]
	return source.Kind == isa.Mem && recipe.Op == moveOp(recipe.Args[0].Kind, int(source.Size)) && size <= source.Size
}

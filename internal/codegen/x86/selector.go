package x86

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/reuse"
)

// selector chooses machine instructions for one function at a time.
//
// It visits users before definitions. A user either asks for an argument's
// register or folds the argument's work into its own instruction, and a value
// without effects is selected only if something asked for its register. So
// folding needs no bookkeeping, and dead code is never selected.
type selector struct {
	Options
	f     *ir.Func
	loops *analysis.LoopNest
	// current is the IR instruction being selected.
	current *ir.Value
	// foldedPos is the position of a folded load that awaits its instruction.
	foldedPos ir.Pos
	values    []valueState
	err       error

	code []instr
	pins []pin
	// order lists code's indices in program order, and blocks delimits it by
	// each block's place in loops.Order.
	order  []int32
	blocks []codeRange
	virts  []regalloc.VirtInfo

	constantPool
	references
	tables []jumpTable
	frame  frame
	// trial selects what is only being priced.
	trial        *selector
	shufflePlans map[shuffleKey]shufflePlan
	// intrinsics remembers what the table says of each name.
	intrinsics map[string]*intrinsicForm
}

type codeRange struct{ first, end int32 }

type valueState struct {
	// reg is NoReg until something needs the value.
	reg isa.Reg
	// epoch counts the writes to memory before it in its block.
	epoch int32
	// place is where an alloca, a byval parameter or an f80 is in the frame;
	// its base is NoReg for other values.
	base   isa.Reg
	offset int64
}

func (s *selector) selectFunc(f *ir.Func) error {
	s.f, s.loops, s.err = f, analysis.Loops(f), nil
	s.values = reuse.Zeroed(s.values, f.NumValues())
	s.blocks = reuse.Zeroed(s.blocks, len(s.loops.Order))
	s.code, s.pins, s.order, s.virts = s.code[:0], s.pins[:0], s.order[:0], s.virts[:0]
	s.tables = s.tables[:0]
	s.constantPool.reset()
	s.references.reset(len(s.blocks))
	s.layOutLocals()
	size := 0
	for _, b := range s.loops.Order {
		size += s.survey(b)
	}
	s.code = slices.Grow(s.code, size+size/4)
	for place, b := range slices.Backward(s.loops.Order) {
		s.blocks[place].end = int32(len(s.order))
		s.selectBlock(b)
		s.blocks[place].first = int32(len(s.order))
	}
	slices.Reverse(s.order)
	for i, r := range s.blocks {
		s.blocks[i] = codeRange{int32(len(s.order)) - r.first, int32(len(s.order)) - r.end}
	}
	return s.err
}

// survey numbers memory epochs, and asks for the phis' registers, whose
// arguments may be selected before them. It returns the number of instructions.
func (s *selector) survey(b *ir.Block) (size int) {
	var epoch int32
	for v := b.First(); v != nil; v = v.Next() {
		size++
		s.values[v.ID].epoch = epoch
		switch {
		case v.Op == ir.OpPhi && v.Type != ir.F80:
			s.define(v)
			for _, arg := range v.Args() {
				s.reg(arg)
			}
		case !v.Op.IsPure() && (v.Op == ir.OpCall || v.HasEffects()):
			epoch++
		}
	}
	return size
}

func (s *selector) selectBlock(b *ir.Block) {
	for v := b.Last(); v != nil; v = v.Prev() {
		if s.values[v.ID].reg == isa.NoReg && v.Type != ir.F80 && v.Type != ir.Tuple && !v.HasEffects() {
			continue
		}
		first := len(s.code)
		s.current, s.foldedPos = v, 0
		s.selectValue(v)
		s.prepend(first)
	}
	first := len(s.code)
	s.current, s.foldedPos = b.First(), 0
	switch {
	case len(b.Preds) == 0:
		s.receiveParams()
	case b.Pred(0).Last().Op == ir.OpInvoke:
		s.receiveFromInvoke(b)
	}
	s.prepend(first)
}

// prepend puts the instructions from first on before all that are selected so far.
func (s *selector) prepend(first int) {
	for i := len(s.code) - 1; i >= first; i-- {
		s.order = append(s.order, int32(i))
	}
}

// unsupported records that the current instruction cannot be compiled.
func (s *selector) unsupported(construct string) {
	s.err = s.f.Unsupported(s.current.Pos, construct)
}

// emit appends an instruction. The result is valid until the next one.
func (s *selector) emit(op isa.Op, args ...isa.Operand) *instr {
	s.code = append(s.code, instr{firstPin: int32(len(s.pins)), endPin: int32(len(s.pins))})
	in := &s.code[len(s.code)-1]
	in.Op, in.N, in.Pos = op, uint8(copy(in.Args[:], args)), uint32(s.current.Pos)
	if s.foldedPos != 0 && hasMemory(&in.Inst) {
		in.Pos, s.foldedPos = uint32(s.foldedPos), 0
	}
	return in
}

// emitKind appends an instruction that has no operands but its pins.
func (s *selector) emitKind(kind instrKind) *instr {
	in := s.emit(isa.NoOp)
	in.kind = kind
	return in
}

// sequence appends instructions that the allocator must see as one, such as a
// loop. Their registers are the pins that follow.
func (s *selector) sequence(expand func(e *emitter, regs []isa.Reg)) *instr {
	in := s.emitKind(kindPlain)
	in.expand = expand
	return in
}

// pin adds an operand to the latest instruction.
func (s *selector) pin(p pin) {
	s.pins = append(s.pins, p)
	s.code[len(s.code)-1].endPin++
}

// pinUse makes the latest instruction read virt in a physical register.
func (s *selector) pinUse(virt, physical isa.Reg) { s.pin(pin{reg: virt, allowed: regSet(physical)}) }

// pinDef makes the latest instruction leave virt in a physical register.
func (s *selector) pinDef(virt, physical isa.Reg) {
	s.pin(pin{reg: virt, allowed: regSet(physical), role: regalloc.Def})
}

// registerType returns the kind of register that holds a type, and its bytes there.
func registerType(t ir.Type) (isa.Kind, int) {
	switch {
	case t.IsVector() && t.Elem() == ir.I1:
		return isa.Mask, 8
	case t.IsVector():
		return isa.Vec, max(16, int(t.Size()))
	case t.IsFloat():
		return isa.Vec, max(4, int(t.Size()))
	}
	return isa.GPR, 8
}

// operandFor returns register r as an operand for a type. Narrow integers are
// computed in 32 bits; the bits past their width hold garbage. An i1 is a byte
// that is 0 or 1.
func operandFor(r isa.Reg, t ir.Type) isa.Operand {
	switch kind, size := registerType(t); kind {
	case isa.Mask:
		return maskReg(r)
	case isa.Vec:
		return vec(r, size)
	}
	return gpr(r, max(4, int(t.Size())))
}

func (s *selector) newVirt(t ir.Type) isa.Reg {
	kind, size := registerType(t)
	s.virts = append(s.virts, regalloc.VirtInfo{Class: regalloc.Class(kind - isa.GPR), Size: uint8(size)})
	return firstVirt + isa.Reg(len(s.virts)-1)
}

// temp returns a new register for a value of type t.
func (s *selector) temp(t ir.Type) isa.Operand { return operandFor(s.newVirt(t), t) }

// compute emits an instruction that writes a new register of type t, and returns that.
func (s *selector) compute(op isa.Op, t ir.Type, sources ...isa.Operand) isa.Operand {
	args := [4]isa.Operand{s.temp(t)}
	s.emit(op, args[:1+copy(args[1:], sources)]...)
	return args[0]
}

// define returns the register into which v is computed.
func (s *selector) define(v *ir.Value) isa.Operand {
	state := &s.values[v.ID]
	if state.reg == isa.NoReg {
		state.reg = s.newVirt(v.Type)
	}
	return operandFor(state.reg, v.Type)
}

// reg returns the register that holds v, and so has v selected.
func (s *selector) reg(v *ir.Value) isa.Reg {
	for isFree(v) {
		v = v.Arg(0)
	}
	if int(v.ID) >= len(s.values) {
		return s.constant(v)
	}
	if state := &s.values[v.ID]; state.reg == isa.NoReg && (v.IsConstant() || state.base != isa.NoReg) {
		state.reg = s.constant(v)
	}
	return s.define(v).Reg
}

// use returns v's register as an operand.
func (s *selector) use(v *ir.Value) isa.Operand { return operandFor(s.reg(v), v.Type) }

// useOrLoad is use, but folds a load into the operand if it fills a register.
func (s *selector) useOrLoad(v *ir.Value) isa.Operand {
	if size := int(v.Type.Size()); s.canFold(v) && size >= 4 && (!v.Type.IsVector() || size >= 16) {
		return s.folded(v, size)
	}
	return s.use(v)
}

// folded returns the operand for a load that another instruction does. That
// instruction takes the load's position, since it is the part that may fault.
func (s *selector) folded(load *ir.Value, size int) isa.Operand {
	address := s.address(load.Arg(0), size)
	s.foldedPos = load.Pos
	return address
}

// canFold reports whether v is a load that the current instruction may do itself.
func (s *selector) canFold(v *ir.Value) bool {
	return v.Op == ir.OpLoad && v.NumUses() == 1 && s.canReload(v)
}

func (s *selector) canReload(load *ir.Value) bool {
	return load.IsSimple() && load.Block == s.current.Block && s.values[load.ID].epoch == s.values[s.current.ID].epoch
}

// absorbs reports whether v is an op that only its user, in this block, needs.
func (s *selector) absorbs(v *ir.Value, op ir.Op) bool {
	return v.Op == op && v.NumUses() == 1 && v.Block == s.current.Block
}

// isFree reports whether v is its argument's register under another type.
func isFree(v *ir.Value) bool {
	switch v.Op {
	case ir.OpPtrToInt, ir.OpIntToPtr:
		return true
	case ir.OpTrunc:
		return v.Type != ir.I1 && !v.Type.IsVector()
	case ir.OpZExt:
		return !v.Type.IsVector() && isZeroExtended(v.Arg(0), 2)
	case ir.OpBitcast:
		kind, size := registerType(v.Type)
		fromKind, fromSize := registerType(v.Arg(0).Type)
		return kind == fromKind && size <= fromSize
	}
	return false
}

// isZeroExtended reports whether the bits of v's register past its width are clear.
func isZeroExtended(v *ir.Value, depth int) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpZExt:
		return true
	case ir.OpConst:
		return v.Aux >= 0 || v.Type == ir.I32
	case ir.OpPhi:
		if depth == 0 || v.NumArgs() > 4 {
			return false
		}
		for _, arg := range v.Args() {
			if !isZeroExtended(arg, depth-1) {
				return false
			}
		}
		return true
	case ir.OpSelect, ir.OpSExt, ir.OpFPToSI:
		return v.Type == ir.I32
	}
	shape := v.Op.Shape()
	return v.Type == ir.I32 && (shape == ir.ShapeIntUnary || shape == ir.ShapeIntBinary || shape == ir.ShapeIntTernary)
}

package llvm

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// operation reads what follows an opcode that can be an instruction or a
// constant expression, and reports whether it is one.
func (p *parser) operation(opcode string, at int) (operand, bool) {
	var v *ir.Value
	switch opcode {
	case "getelementptr":
		v = p.elementPointer()
	case "icmp":
		v = p.comparison(ir.OpICmp)
	case "fcmp":
		v = p.comparison(ir.OpFCmp)
	case "select":
		return p.selection(), true
	case "fneg":
		p.flags()
		p.openOperands()
		v = p.out.Unary(ir.OpFNeg, p.value(p.operandType(ir.OpFNeg)))
	case "extractelement":
		v = p.extractElement()
	case "insertelement":
		v = p.insertElement()
	case "shufflevector":
		v = p.shuffleVector()
	default:
		if op := binaryOperation(opcode); op != ir.OpInvalid {
			v = p.binary(op)
		} else if op := conversion(opcode); op != ir.OpInvalid {
			v = p.cast(op, at)
		} else {
			return operand{}, false
		}
	}
	return single(v), true
}

func (p *parser) openOperands() {
	if p.constantDepth > 0 {
		p.expect('(')
	}
}

// secondOperand reads a comma and a value, whose type only a constant expression repeats.
func (p *parser) secondOperand(t ir.Type) *ir.Value {
	p.expect(',')
	if p.constantDepth > 0 {
		return p.valueOfType(t)
	}
	return p.value(t)
}

// flags reads any flags, and returns those that whet has and the user allows.
func (p *parser) flags() (flags ir.Flags) {
	for ; p.token == tokenWord; p.next() {
		switch p.text {
		case "nsw":
			flags |= ir.NSW
		case "nuw":
			flags |= ir.NUW
		case "exact":
			flags |= ir.Exact
		case "inbounds":
			flags |= ir.InBounds
		case "disjoint":
			flags |= ir.Disjoint
		case "nneg":
			flags |= ir.NonNeg
		case "reassoc":
			flags |= p.allowed(ir.Reassoc)
		case "contract":
			flags |= p.allowed(ir.Contract)
		case "fast":
			flags |= p.allowed(ir.Reassoc | ir.Contract)
		case "nusw", "samesign", "nnan", "ninf", "nsz", "arcp", "afn":
		default:
			return flags
		}
	}
	return flags
}

func (r *reader) allowed(flags ir.Flags) ir.Flags {
	if !r.options.Reassociate {
		flags &^= ir.Reassoc
	}
	if !r.options.Contract {
		flags &^= ir.Contract
	}
	return flags
}

// flagsOf returns the flags that mean something on an operation.
func flagsOf(op ir.Op) ir.Flags {
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl:
		return ir.NSW | ir.NUW
	case ir.OpSDiv, ir.OpUDiv, ir.OpLShr, ir.OpAShr:
		return ir.Exact
	case ir.OpOr:
		return ir.Disjoint
	case ir.OpZExt, ir.OpUIToFP:
		return ir.NonNeg
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return ir.Reassoc | ir.Contract
	case ir.OpFCmp, ir.OpMinNum, ir.OpMaxNum:
		// A search for an extreme may then take its candidates in any order.
		return ir.Reassoc
	}
	return 0
}

func binaryOperation(opcode string) ir.Op {
	switch opcode {
	case "add":
		return ir.OpAdd
	case "sub":
		return ir.OpSub
	case "mul":
		return ir.OpMul
	case "sdiv":
		return ir.OpSDiv
	case "udiv":
		return ir.OpUDiv
	case "srem":
		return ir.OpSRem
	case "urem":
		return ir.OpURem
	case "and":
		return ir.OpAnd
	case "or":
		return ir.OpOr
	case "xor":
		return ir.OpXor
	case "shl":
		return ir.OpShl
	case "lshr":
		return ir.OpLShr
	case "ashr":
		return ir.OpAShr
	case "fadd":
		return ir.OpFAdd
	case "fsub":
		return ir.OpFSub
	case "fmul":
		return ir.OpFMul
	case "fdiv":
		return ir.OpFDiv
	case "frem":
		return ir.OpFRem
	}
	return ir.OpInvalid
}

func conversion(opcode string) ir.Op {
	switch opcode {
	case "trunc":
		return ir.OpTrunc
	case "zext":
		return ir.OpZExt
	case "sext":
		return ir.OpSExt
	case "fptrunc":
		return ir.OpFPTrunc
	case "fpext":
		return ir.OpFPExt
	case "fptosi":
		return ir.OpFPToSI
	case "fptoui":
		return ir.OpFPToUI
	case "sitofp":
		return ir.OpSIToFP
	case "uitofp":
		return ir.OpUIToFP
	case "ptrtoint", "ptrtoaddr":
		return ir.OpPtrToInt
	case "inttoptr":
		return ir.OpIntToPtr
	case "bitcast", "addrspacecast":
		return ir.OpBitcast
	}
	return ir.OpInvalid
}

// operandType reads the type of an arithmetic operation's operands.
func (p *parser) operandType(op ir.Op) ir.Type {
	at := p.start
	t := p.plainType()
	suits := t.IsFloat()
	if op == ir.OpICmp {
		suits = !suits
	} else if op.Shape() == ir.ShapeIntBinary {
		suits = t.IsInt()
	}
	if !suits {
		p.failAt(at, "%s does not work on %s", op, plain(t))
	}
	return t
}

func (p *parser) binary(op ir.Op) *ir.Value {
	flags := p.flags()
	p.openOperands()
	t := p.operandType(op)
	x := p.value(t)
	return p.out.Binary(op, x, p.secondOperand(t)).WithFlags(flags & flagsOf(op))
}

var conditions = func() map[ir.Op]map[string]ir.Cond {
	byName := map[ir.Op]map[string]ir.Cond{ir.OpICmp: {}, ir.OpFCmp: {"false": never, "true": always}}
	for op, names := range byName {
		for c := range 2 * ir.Unsigned {
			if name := c.Name(op); name != "" {
				names[name] = c
			}
		}
	}
	return byName
}()

// The two conditions of fcmp that whet's IR lacks.
const (
	never  ir.Cond = 0
	always         = ir.FORD | ir.FUNO
)

func (p *parser) comparison(op ir.Op) *ir.Value {
	flags := p.flags() & flagsOf(op)
	cond, known := conditions[op][p.text]
	if !known || p.token != tokenWord {
		p.expected("a condition of " + op.String())
	}
	p.next()
	p.openOperands()
	t := p.operandType(op)
	x := p.value(t)
	v := p.compare(cond, x, p.secondOperand(t))
	if v.Op == op {
		v.Flags |= flags
	}
	return v
}

func (p *parser) compare(cond ir.Cond, x, y *ir.Value) *ir.Value {
	if cond == never || cond == always {
		return p.out.Const(x.Type.WithElem(ir.I1), int64(cond&1))
	}
	return p.out.Compare(cond, x, y)
}

func (p *parser) selection() operand {
	p.flags()
	p.openOperands()
	at := p.start
	cond := p.plainValue()
	p.expect(',')
	then := p.typedValue()
	p.expect(',')
	p.expectType(then.llvmType)
	otherwise := p.operand(then.llvmType)
	if cond.Type != ir.I1 && cond.Type != then.plain.WithElem(ir.I1) {
		p.failAt(at, "%s cannot choose between values of type %s", plain(cond.Type), then.llvmType)
	}
	return p.mapParts(then.llvmType, func(i int, _ ir.Type, _ int64) *ir.Value {
		return p.out.Select(cond, then.part(i), otherwise.part(i))
	})
}

func canConvert(op ir.Op, from, to ir.Type) bool {
	if op == ir.OpBitcast {
		return from.Bits() == to.Bits() && from.IsPtr() == to.IsPtr()
	}
	if from.Lanes() != to.Lanes() {
		return false
	}
	switch op {
	case ir.OpTrunc:
		return from.IsInt() && to.IsInt() && to.Bits() < from.Bits()
	case ir.OpZExt, ir.OpSExt:
		return from.IsInt() && to.IsInt() && to.Bits() > from.Bits()
	case ir.OpFPTrunc:
		return from.IsFloat() && to.IsFloat() && to.Bits() < from.Bits()
	case ir.OpFPExt:
		return from.IsFloat() && to.IsFloat() && to.Bits() > from.Bits()
	case ir.OpFPToSI, ir.OpFPToUI:
		return from.IsFloat() && to.IsInt()
	case ir.OpSIToFP, ir.OpUIToFP:
		return from.IsInt() && to.IsFloat()
	case ir.OpPtrToInt:
		return from.IsPtr() && to.IsInt()
	}
	return from.IsInt() && to.IsPtr()
}

func (p *parser) cast(op ir.Op, at int) *ir.Value {
	flags := p.flags()
	p.openOperands()
	x := p.plainValue()
	p.expectWord("to")
	return p.convert(op, p.plainType(), x, flags, at)
}

func (p *parser) convert(op ir.Op, t ir.Type, x *ir.Value, flags ir.Flags, at int) *ir.Value {
	if !canConvert(op, x.Type, t) {
		p.failAt(at, "%s cannot convert %s to %s", op, plain(x.Type), plain(t))
	}
	switch op {
	case ir.OpBitcast:
		return p.out.Reinterpret(t, x)
	case ir.OpPtrToInt:
		return p.resize(ir.OpZExt, t, p.reinterpret(x.Type.AsInt(), x))
	case ir.OpIntToPtr:
		return p.reinterpret(t, p.resize(ir.OpZExt, t.AsInt(), x))
	}
	return p.out.Emit(op, t, x).WithFlags(flags & flagsOf(op))
}

// reinterpret changes between pointers and i64, folding constants.
func (p *parser) reinterpret(t ir.Type, x *ir.Value) *ir.Value {
	if x.Op == ir.OpConst {
		return p.out.Const(t, x.Aux)
	}
	return p.out.Reinterpret(t, x)
}

// resize is Builder.Resize, folding constants of at most 64 bits.
func (p *parser) resize(extend ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	switch {
	case x.Op != ir.OpConst || t.ElemBits() > 64:
		return p.out.Resize(extend, t, x)
	case extend == ir.OpZExt:
		return p.out.Const(t, int64(x.Uint()))
	}
	return p.out.Const(t, x.Aux)
}

func (p *parser) vectorValue() *ir.Value {
	at := p.start
	v := p.plainValue()
	if !v.Type.IsVector() {
		p.failAt(at, "expected a vector, found %s", plain(v.Type))
	}
	return v
}

// integerValue reads a scalar integer with its type.
func (p *parser) integerValue() *ir.Value {
	at := p.start
	v := p.plainValue()
	if !v.Type.IsInt() || v.Type.IsVector() {
		p.failAt(at, "expected an integer, found %s", plain(v.Type))
	}
	return v
}

// laneIndex reads a comma and an index, and returns nil if that is surely past the end.
func (p *parser) laneIndex(vector *ir.Value) *ir.Value {
	p.expect(',')
	index := p.resize(ir.OpZExt, ir.I64, p.integerValue())
	if index.Op == ir.OpConst && index.Uint() >= uint64(vector.Type.Lanes()) {
		return nil
	}
	return index
}

func (p *parser) extractElement() *ir.Value {
	p.openOperands()
	vector := p.vectorValue()
	if index := p.laneIndex(vector); index != nil {
		return p.out.Emit(ir.OpExtract, vector.Type.Elem(), vector, index)
	}
	return p.out.Undef(vector.Type.Elem())
}

func (p *parser) insertElement() *ir.Value {
	p.openOperands()
	vector := p.vectorValue()
	p.expect(',')
	element := p.valueOfType(vector.Type.Elem())
	if index := p.laneIndex(vector); index != nil {
		return p.out.Emit(ir.OpInsert, vector.Type, vector, element, index)
	}
	return p.out.Undef(vector.Type)
}

func (p *parser) shuffleVector() *ir.Value {
	p.openOperands()
	x := p.vectorValue()
	p.expect(',')
	y := p.valueOfType(x.Type)
	p.expect(',')
	return p.out.Shuffle(x, y, p.shuffleMask(2*x.Type.Lanes()))
}

// shuffleMask reads a constant vector of indices below limit.
func (p *parser) shuffleMask(limit int) []int32 {
	at := p.start
	t := p.plainType()
	if t.Elem() != ir.I32 || !t.IsVector() {
		p.failAt(at, "a shuffle's mask must be a vector of i32")
	}
	index := func(lane *ir.Value) int32 {
		if lane.Op == ir.OpUndef {
			return -1
		}
		if lane.Op != ir.OpConst || lane.Uint() >= uint64(limit) {
			p.failAt(at, "a shuffle's mask must hold constants below %d", limit)
		}
		return int32(lane.Aux)
	}
	if !p.accept('<') {
		return slices.Repeat([]int32{index(p.value(t))}, t.Lanes())
	}
	mask := make([]int32, 0, t.Lanes())
	for p.inList(len(mask), '>') {
		mask = append(mask, index(p.constantLane(t)))
	}
	if len(mask) != t.Lanes() {
		p.failAt(at, "this constant does not have the lanes of %s", plain(t))
	}
	return mask
}

// memberPath reads the indices of extractvalue or insertvalue, and returns the
// member's type and the index of its first part.
func (p *parser) memberPath(t llvmType) (llvmType, int) {
	first := 0
	p.expect(',')
	for more := true; more; more = p.more() {
		at, c := p.start, t.composite
		index := p.count()
		if c == nil || index >= c.members() {
			p.failAt(at, "the type %s has no member %d", t, index)
		}
		if t, _ = p.member(c, index); c.kind == kindArray {
			first += int(index) * t.parts()
			continue
		}
		for _, field := range c.fields[:index] {
			first += field.parts()
		}
	}
	return t, first
}

func (p *parser) extractValue() operand {
	aggregate := p.typedValue()
	t, first := p.memberPath(aggregate.llvmType)
	return assemble(t, aggregate.pieces[first:first+t.parts()])
}

func (p *parser) insertValue() operand {
	aggregate := p.typedValue()
	p.expect(',')
	at := p.start
	member := p.typedValue()
	t, first := p.memberPath(aggregate.llvmType)
	if !t.equal(member.llvmType) {
		p.failAt(at, "expected the type %s, found %s", t, member.llvmType)
	}
	parts := slices.Clone(aggregate.pieces)
	member.appendTo(parts[:first])
	return assemble(aggregate.llvmType, parts)
}

package llvm

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
)

func (p *parser) alloca() *ir.Value {
	if p.atWord("inalloca") || p.atWord("swifterror") {
		p.refuse("an alloca that is %s", p.text)
	}
	t := p.sizedType()
	size, align, count := p.sizeOf(t), p.alignOf(t), (*ir.Value)(nil)
	for p.more() {
		switch {
		case p.acceptWord("align"):
			align = p.alignment()
		case p.atWord("addrspace"):
			p.addressSpace()
		default:
			count = p.resize(ir.OpZExt, ir.I64, p.integerValue())
		}
	}
	p.hasArray = p.hasArray || count != nil || t.composite != nil && t.composite.hasArray
	if count != nil && count.Op == ir.OpConst {
		if high, low := bits.Mul64(uint64(size), count.Uint()); high == 0 && low <= maxTypeSize {
			size, count = int64(low), nil
		}
	}
	var v *ir.Value
	switch {
	case count != nil:
		v = p.out.Emit(ir.OpDynAlloca, ir.Ptr, p.out.BinaryConst(ir.OpMul, count, size))
	case p.label == p.out.Entry():
		v = p.atEntry().EmitAux(ir.OpAlloca, ir.Ptr, size)
	default:
		v = p.out.Emit(ir.OpDynAlloca, ir.Ptr, p.out.Const(ir.I64, size))
	}
	v.SetAlign(align)
	return v
}

// access is how an instruction touches memory.
type access struct {
	isAtomic bool
	flags    ir.Flags
	order    ir.Ordering
	align    int64
}

// accessPrefix reads the words after load or store.
func (p *parser) accessPrefix() (a access) {
	a.isAtomic = p.acceptWord("atomic")
	a.flags = p.volatile()
	return a
}

func (p *parser) volatile() ir.Flags {
	if p.acceptWord("volatile") {
		return ir.Volatile
	}
	return 0
}

// accessSuffix reads the ordering and alignment of an access to a value of type t.
func (p *parser) accessSuffix(a *access, t llvmType, forbidden ir.Ordering) {
	a.align = p.alignOf(t)
	if a.isAtomic {
		at := p.start
		if size := t.plain.Bits(); size < 8 || size&(size-1) != 0 {
			p.fail("a value of type %s cannot be accessed atomically", t)
		}
		if a.order, a.align = p.ordering(), t.plain.Size(); forbidden != ir.NotAtomic && (a.order == forbidden || a.order == ir.AcqRel) {
			p.failAt(at, "this access cannot have the ordering %s", p.spelling(at))
		}
	}
	if p.more() {
		p.expectWord("align")
		a.align = p.alignment()
	}
}

// ordering reads a memory order and any scope before it. A narrower scope than
// the system's may be treated as that.
func (p *parser) ordering() ir.Ordering {
	if p.acceptWord("syncscope") {
		p.skipBrackets('(')
	}
	switch {
	case p.acceptWord("unordered") || p.acceptWord("monotonic"):
		return ir.Relaxed
	case p.acceptWord("acquire"):
		return ir.Acquire
	case p.acceptWord("release"):
		return ir.Release
	case p.acceptWord("acq_rel"):
		return ir.AcqRel
	case !p.acceptWord("seq_cst"):
		p.expected("a memory ordering")
	}
	return ir.SeqCst
}

// apply marks an instruction that touches the bytes at offset within the access.
func (a *access) apply(v *ir.Value, offset int64) *ir.Value {
	v.Flags, v.Order = a.flags, a.order
	v.SetAlign(a.align | offset)
	return v
}

func (p *parser) load() operand {
	a := p.accessPrefix()
	t := p.valueType()
	p.expect(',')
	address := p.valueOfType(ir.Ptr)
	p.accessSuffix(&a, t, ir.Release)
	return p.mapParts(t, func(_ int, part ir.Type, offset int64) *ir.Value {
		return a.apply(p.out.Emit(ir.OpLoad, part, p.addConstant(address, offset, ir.InBounds)), offset)
	})
}

func (p *parser) store() {
	a := p.accessPrefix()
	value := p.typedValue()
	p.expect(',')
	address := p.valueOfType(ir.Ptr)
	p.accessSuffix(&a, value.llvmType, ir.Acquire)
	index := 0
	p.eachPart(value.llvmType, 0, func(_ ir.Type, offset int64) {
		a.apply(p.out.Emit(ir.OpStore, ir.Void, p.addConstant(address, offset, ir.InBounds), value.part(index)), offset)
		index++
	})
}

func (p *parser) fence() {
	at := p.start
	scope := p.lexer
	order := p.ordering()
	if order == ir.Relaxed {
		p.failAt(at, "a fence needs an ordering stronger than monotonic")
	}
	scope.next()
	if scope.next(); scope.token == tokenString && scope.text == "singlethread" {
		// Against a signal handler only the compiler must keep the order, as it does for this.
		order = ir.AcqRel
	}
	p.out.Emit(ir.OpFence, ir.Void).Order = order
}

func (p *parser) compareExchange() operand {
	p.acceptWord("weak")
	a := access{isAtomic: true, flags: p.volatile()}
	address := p.valueOfType(ir.Ptr)
	p.expect(',')
	at := p.start
	expected := p.plainValue()
	if expected.Type.IsFloat() || expected.Type.IsVector() {
		p.failAt(at, "cmpxchg does not work on %s", plain(expected.Type))
	}
	p.expect(',')
	replacement := p.valueOfType(expected.Type)
	onSuccess := p.ordering()
	p.accessSuffix(&a, plain(expected.Type), ir.Release)
	if onSuccess == ir.Release && a.order == ir.Acquire {
		onSuccess = ir.AcqRel
	}
	a.order = max(a.order, onSuccess)
	old := a.apply(p.out.Emit(ir.OpCmpXchg, expected.Type, address, expected, replacement), 0)
	return p.pair(old, p.out.Compare(ir.EQ, old, expected))
}

// atomicOperations are those that OpAtomicRMW expresses.
var atomicOperations = map[string]ir.Op{
	"xchg": ir.OpInvalid, "add": ir.OpAdd, "sub": ir.OpSub, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor,
	"max": ir.OpSMax, "min": ir.OpSMin, "umax": ir.OpUMax, "umin": ir.OpUMin,
}

type combiner func(b ir.Builder, old, x *ir.Value) *ir.Value

func combineWith(op ir.Op) combiner {
	return func(b ir.Builder, old, x *ir.Value) *ir.Value { return b.Binary(op, old, x) }
}

// atomicCombiners are the rest. Those for floats start with f.
var atomicCombiners = map[string]combiner{
	"fadd": combineWith(ir.OpFAdd), "fsub": combineWith(ir.OpFSub),
	"fmax": combineWith(ir.OpMaxNum), "fmin": combineWith(ir.OpMinNum),
	"fmaximum": combineWith(ir.OpMaximum), "fminimum": combineWith(ir.OpMinimum),
	"usub_sat": combineWith(ir.OpUSubSat),
	"nand":     func(b ir.Builder, old, x *ir.Value) *ir.Value { return b.Not(b.Binary(ir.OpAnd, old, x)) },
	"usub_cond": func(b ir.Builder, old, x *ir.Value) *ir.Value {
		return b.Select(b.Compare(ir.UGE, old, x), b.Binary(ir.OpSub, old, x), old)
	},
	"uinc_wrap": func(b ir.Builder, old, x *ir.Value) *ir.Value {
		return b.Select(b.Compare(ir.UGE, old, x), b.Zero(x.Type), b.BinaryConst(ir.OpAdd, old, 1))
	},
	// Zero less one is the greatest number, so the minimum covers both ways to wrap.
	"udec_wrap": func(b ir.Builder, old, x *ir.Value) *ir.Value {
		return b.Binary(ir.OpUMin, b.BinaryConst(ir.OpSub, old, 1), x)
	},
}

func (p *parser) atomicUpdate() *ir.Value {
	a := access{isAtomic: true, flags: p.volatile()}
	at := p.start
	name := p.take(tokenWord, "an atomic operation")
	address := p.valueOfType(ir.Ptr)
	p.expect(',')
	x := p.plainValue()
	op, isDirect := atomicOperations[name]
	combine := atomicCombiners[name]
	suits := x.Type.IsInt() && !x.Type.IsVector()
	if name[0] == 'f' {
		suits = x.Type.IsFloat()
	}
	if !isDirect && combine == nil || !suits && name != "xchg" || x.Type.Bits() > ir.MaxIntBits {
		p.failAt(at, "atomicrmw has no operation %s on %s", shorten(name), plain(x.Type))
	}
	p.accessSuffix(&a, plain(x.Type), ir.NotAtomic)
	if !isDirect {
		return p.updateInLoop(a, address, x, combine)
	}
	word := ir.Int(x.Type.Bits())
	old := p.out.EmitAux(ir.OpAtomicRMW, word, int64(op), address, p.out.Reinterpret(word, x))
	return p.out.Reinterpret(x.Type, a.apply(old, 0))
}

// updateInLoop retries a cmpxchg until no other thread has come between.
func (p *parser) updateInLoop(a access, address, x *ir.Value, combine combiner) *ir.Value {
	word := ir.Int(x.Type.Bits())
	initial := a.apply(p.out.Emit(ir.OpLoad, word, address), 0)
	initial.Order = ir.Relaxed
	loop, done := p.newInnerBlock(), p.newInnerBlock()
	p.out.Jump(loop)

	b := ir.AtEnd(loop)
	expected := loop.NewPhi(word)
	old := b.Reinterpret(x.Type, expected)
	found := a.apply(b.Emit(ir.OpCmpXchg, word, address, expected, b.Reinterpret(word, combine(b, old, x))), 0)
	b.Branch(b.Compare(ir.EQ, found, expected), done, loop).Aux = ir.Likely
	expected.AddArg(initial)
	expected.AddArg(found)
	p.out = ir.AtEnd(done)
	return old
}

// The layout of System V's va_list, and of the registers that it saves.
const (
	vaIntegerOffset = 0
	vaFloatOffset   = 4
	vaStackArea     = 8
	vaRegisterArea  = 16
	vaListSize      = 24

	savedIntegersEnd = 6 * 8
	savedFloatsEnd   = savedIntegersEnd + 8*16
)

// variadicArgument expands va_arg, which takes the next saved register of the
// type's class while there is one, and otherwise the next stack slot.
func (p *parser) variadicArgument() *ir.Value {
	list := p.valueOfType(ir.Ptr)
	p.expect(',')
	at := p.start
	t, b := p.plainType(), p.out
	if t.Size() > 16 {
		p.refuseAt(at, "va_arg of type %s", plain(t))
	}
	slot := ir.AlignUp(t.Size(), 8)
	stackField := b.Offset(list, vaStackArea)
	stack := b.Load(ir.Ptr, stackField, 8)
	onStack := stack
	if slot == 16 {
		onStack = b.Binary(ir.OpPtrAdd, stack, b.BinaryConst(ir.OpAnd, b.Neg(b.Reinterpret(ir.I64, stack)), 15))
	}
	address, nextStack := onStack, b.Binary(ir.OpPtrAdd, onStack, b.Const(ir.I64, slot))
	if t != ir.F80 {
		field, step, end := b.Offset(list, vaIntegerOffset), slot, int64(savedIntegersEnd)
		if t.IsFloat() || t.IsVector() {
			field, step, end = b.Offset(list, vaFloatOffset), 16, savedFloatsEnd
		}
		used := b.Load(ir.I32, field, 4)
		fits := b.Compare(ir.ULE, used, b.Const(ir.I32, end-step))
		saved := b.Binary(ir.OpPtrAdd, b.Load(ir.Ptr, b.Offset(list, vaRegisterArea), 8), b.Resize(ir.OpZExt, ir.I64, used))
		b.Store(field, b.Select(fits, b.BinaryConst(ir.OpAdd, used, step), used), 4)
		address, nextStack = b.Select(fits, saved, onStack), b.Select(fits, stack, nextStack)
	}
	b.Store(stackField, nextStack, 8)
	return b.Load(t, address, 8)
}

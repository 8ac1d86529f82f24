package legalize

import (
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// An odd integer, one that the target promotes, is a bundle of one wider
// integer whose upper bits are arbitrary. A wide integer, one that the target
// expands, is a bundle of words, lowest first. An odd one may hold a wide one.
const (
	word     = ir.I64
	wordBits = 64
	// maxIntBits leaves room for a full product.
	maxIntBits = ir.MaxIntBits / 2 &^ (wordBits - 1)
)

// integers is the stage that legalizes scalars.
type integers struct{ *legalizer }

func (l *legalizer) legalizeScalars() {
	c := integers{l}
	results := l.lowerOwnSignature(c)
	l.walk(func(v *ir.Value) bool {
		if isBoundary(v) {
			return l.lowerBoundary(c, v, results)
		}
		return l.legalizeScalar(v)
	})
	l.finishPhis(func(input, _ *ir.Value) []*ir.Value { return l.registers(input) })
}

func (l *legalizer) legalizeScalar(v *ir.Value) bool {
	t, arg := v.Type, characteristicType(v)
	switch {
	case t.IsVector() || arg.IsVector():
		return false
	case v.Op == ir.OpFreeze:
		return l.apply(target.Expand, v)
	case v.Order != ir.NotAtomic && l.legalizeAtomic(v, arg):
		return true
	case v.Op.IsDivision() && l.divideByConstant(v):
		return true
	case l.isIllegalInt(t) || arg != t && l.isIllegalInt(arg):
		l.legalizeInteger(v, arg)
		return true
	}
	return l.apply(l.target.Action(v.Op, t, arg), v)
}

func (l *legalizer) isIllegalInt(t ir.Type) bool { return t.IsInt() && !t.IsVector() && !l.isLegal(t) }

// promotedType returns the type that holds an odd integer, and any other type itself.
func (l *legalizer) promotedType(t ir.Type) ir.Type {
	if action, wider := l.target.TypeAction(t); action == target.Promote && !t.IsVector() {
		return wider
	}
	return t
}

// registerType returns the legal type that holds an integer, and how many it takes.
func (l *legalizer) registerType(t ir.Type) (ir.Type, int) {
	if t = l.promotedType(t); l.isLegal(t) {
		return t, 1
	}
	return word, (t.Bits() + wordBits - 1) / wordBits
}

// registers returns the legal values that hold an integer.
func (l *legalizer) registers(x *ir.Value) []*ir.Value {
	if x = l.promoted(x); l.isLegal(x.Type) {
		return []*ir.Value{x}
	}
	return l.words(x)
}

// promoted returns what holds an odd integer, and any other value itself.
func (l *legalizer) promoted(x *ir.Value) *ir.Value {
	switch t := l.promotedType(x.Type); {
	case t == x.Type:
		return x
	case x.Op == ir.OpUndef:
		return l.Undef(t)
	case x.Op == ir.OpConst:
		return l.Const(t, x.Aux)
	case x.Op == ir.OpConstData:
		bytes := make([]byte, t.Size())
		copy(bytes, x.Bytes())
		return l.ConstData(t, string(bytes))
	}
	return x.Arg(0)
}

// words returns the words of a wide integer that is a bundle or a constant.
func (l *legalizer) words(x *ir.Value) []*ir.Value {
	if isBundle(x) {
		return x.CopyArgs()
	}
	_, count := l.registerType(x.Type)
	words := make([]*ir.Value, count)
	bytes := make([]byte, count*8)
	if x.Op != ir.OpUndef {
		copy(bytes, x.Bytes())
	}
	for i := range words {
		words[i] = l.Const(word, int64(binary.LittleEndian.Uint64(bytes[i*8:])))
	}
	return words
}

// define replaces the integer v with the values that registers would return for it.
func (l *legalizer) define(v *ir.Value, registers ...*ir.Value) {
	switch holder := l.promotedType(v.Type); {
	case l.isLegal(v.Type):
		v.ReplaceWith(registers[0])
	case holder == v.Type || len(registers) == 1:
		l.bundle(v, registers...)
	default:
		l.bundle(v, l.newBundle(holder, registers...))
	}
}

func (c integers) applies(t ir.Type) bool { return c.isIllegalInt(t) }

func (c integers) lower(p ir.Param) []ir.Param {
	t, count := c.registerType(p.Type)
	params := repeatParam(p, t, count)
	if count == 2 {
		params[0].Attrs |= ir.Paired
	}
	return params
}

func (c integers) split(x *ir.Value, p ir.Param) []*ir.Value {
	switch {
	case p.Attrs&ir.SignExt != 0:
		return c.extendedRegisters(ir.OpSExt, x)
	case p.Attrs&ir.ZeroExt != 0:
		return c.extendedRegisters(ir.OpZExt, x)
	}
	return c.registers(x)
}

func (c integers) join(v *ir.Value, parts []*ir.Value) { c.define(v, parts...) }

// extendedRegisters is registers with the arbitrary bits filled by an extension.
func (l *legalizer) extendedRegisters(extend ir.Op, x *ir.Value) []*ir.Value {
	registers := l.registers(x)
	last := len(registers) - 1
	top := registers[last]
	used := x.Type.Bits() - last*wordBits
	if extend == ir.OpZExt {
		registers[last] = l.and(top, l.lowBits(top.Type, used))
	} else {
		spare := top.Type.Bits() - used
		registers[last] = l.ashr(l.shl(top, spare), spare)
	}
	return registers
}

// legalizeInteger rewrites an instruction whose type, or whose characteristic
// type arg, is an illegal integer.
func (l *legalizer) legalizeInteger(v *ir.Value, arg ir.Type) {
	t := arg
	if l.isIllegalInt(v.Type) {
		t = v.Type
	}
	switch v.Op {
	case ir.OpPhi:
		register, count := l.registerType(t)
		l.define(v, l.splitPhi(v, register, count)...)
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		l.resizeInteger(v)
	case ir.OpLoad:
		l.loadInteger(v)
	case ir.OpStore:
		l.storeInteger(v)
	case ir.OpBitcast:
		l.bitcastInteger(v)
	default:
		if holder := l.promotedType(t); holder != t {
			l.promoteInteger(v, holder)
		} else {
			l.splitInteger(v, t)
		}
	}
}

func (l *legalizer) resizeInteger(v *ir.Value) {
	register, count := l.registerType(v.Type)
	extend, from := ir.OpZExt, []*ir.Value(nil)
	if v.Op == ir.OpTrunc {
		from = l.registers(v.Arg(0))
	} else {
		extend, from = v.Op, l.extendedRegisters(v.Op, v.Arg(0))
	}
	from = from[:min(len(from), count)]
	from[0] = l.resize(extend, register, from[0])
	if len(from) < count {
		filler := l.Const(word, 0)
		if extend == ir.OpSExt {
			filler = l.signs(from[len(from)-1])
		}
		for len(from) < count {
			from = append(from, filler)
		}
	}
	l.define(v, from...)
}

// memoryPiece returns the widest legal integer of at most size bytes.
func memoryPiece(size int64) ir.Type { return ir.Int(8 << (bits.Len64(uint64(min(size, 8))) - 1)) }

func (l *legalizer) loadInteger(v *ir.Value) {
	register, count := l.registerType(v.Type)
	registers := make([]*ir.Value, count)
	for offset, size := int64(0), v.Type.Size(); offset < size; {
		piece := l.loadPiece(v, memoryPiece(size-offset), offset)
		value := l.shl(l.zext(register, piece), int(offset%8)*8)
		if lower := registers[offset/8]; lower != nil {
			value = l.or(lower, value)
		}
		registers[offset/8] = value
		offset += piece.Type.Size()
	}
	l.define(v, registers...)
}

func (l *legalizer) storeInteger(v *ir.Value) {
	x := v.Arg(1)
	registers := l.registers(x)
	if x.Type.Bits()%8 != 0 {
		registers = l.extendedRegisters(ir.OpZExt, x)
	}
	for offset, size := int64(0), x.Type.Size(); offset < size; {
		piece := memoryPiece(size - offset)
		l.storePiece(v, l.trunc(piece, l.lshr(registers[offset/8], int(offset%8)*8)), offset)
		offset += piece.Size()
	}
	v.Remove()
}

// bitcastInteger converts between an illegal integer and a float.
func (l *legalizer) bitcastInteger(v *ir.Value) {
	x := v.Arg(0)
	pair := word.Vector(2)
	switch inVector := v.Type.Bits() == pair.Bits() && l.isLegal(pair); {
	case x.IsNumber():
		v.ReplaceWith(l.ConstData(v.Type, x.Bytes()))
	case !inVector:
		slot := l.scratch(v.Type.Size())
		l.Store(slot, x, scratchAlign)
		v.ReplaceWith(l.Load(v.Type, slot, scratchAlign))
	case v.Type.IsInt():
		both := l.Reinterpret(pair, x)
		l.define(v, l.Extract(both, 0), l.Extract(both, 1))
	default:
		v.ReplaceWith(l.Reinterpret(v.Type, l.Emit(ir.OpVector, pair, l.words(x)...)))
	}
}

// intType returns an integer type that some rewrite needs for its work.
func (l *legalizer) intType(width int) ir.Type {
	if width > 2*maxIntBits {
		l.fail("arithmetic that needs an integer of " + strconv.Itoa(width) + " bits")
		width = 2 * maxIntBits
	}
	return ir.Int(width)
}

package llvm

import (
	"encoding/binary"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

var littleEndian = binary.LittleEndian

// initializer reads a constant of type t into data at offset. Zeros cost nothing.
func (p *parser) initializer(data *ir.Data, t llvmType, offset int64) {
	switch at := p.start; {
	case p.acceptWord("zeroinitializer") || p.acceptWord("undef") || p.acceptWord("poison"):
	case p.atWord("c"):
		p.storeBytes(data, offset, p.byteString(t), at)
	case t.composite != nil:
		p.aggregateMembers(t, func(member llvmType, within int64) { p.initializer(data, member, offset+within) })
	case p.token == tokenNumber && t.plain.IsInt() && t.plain.Bits() <= 64 && !t.plain.IsVector():
		p.storeNumber(data, offset, t.plain, p.smallInteger(t.plain.Bits()), at)
		p.next()
	default:
		p.storeValue(data, offset, p.value(t.plain), at)
	}
}

// reserve returns the bytes of data from offset on, at least size of them.
func (p *parser) reserve(data *ir.Data, offset, size int64, at int) []byte {
	if missing := offset + size - int64(len(data.Bytes)); missing > 0 {
		if p.initializedSize += missing; p.initializedSize > maxInitializedSize {
			p.failAt(at, "the initialized data is larger than the limit of 1 GiB")
		}
		data.Bytes = append(data.Bytes, make([]byte, missing)...)
	}
	return data.Bytes[offset:]
}

func (p *parser) storeBytes(data *ir.Data, offset int64, bytes string, at int) {
	if bytes = strings.TrimRight(bytes, "\x00"); bytes != "" {
		copy(p.reserve(data, offset, int64(len(bytes)), at), bytes)
	}
}

func (p *parser) storeNumber(data *ir.Data, offset int64, t ir.Type, n int64, at int) {
	var bytes [8]byte
	littleEndian.PutUint64(bytes[:], ir.ZeroExtend(n, t.Bits()))
	p.storeBytes(data, offset, string(bytes[:t.Size()]), at)
}

func (p *parser) storeValue(data *ir.Data, offset int64, v *ir.Value, at int) {
	wholeBytes := v.Type.ElemBits()%8 == 0
	switch {
	case v.Op == ir.OpUndef:
	case v.IsNumber() && wholeBytes:
		p.storeBytes(data, offset, v.Bytes(), at)
	case v.IsNumber():
		p.storeBytes(data, offset, packLanes(v.Type, v.Bytes()), at)
	case (v.Op == ir.OpVector || v.Op == ir.OpSplat) && wholeBytes:
		for lane := range v.Type.Lanes() {
			p.storeValue(data, offset+int64(lane)*v.Type.Elem().Size(), v.Arg(lane%v.NumArgs()), at)
		}
	default:
		p.storeAddress(data, offset, v, at)
	}
}

// packLanes closes the gaps between lanes whose width is no multiple of 8.
func packLanes(t ir.Type, lanes string) string {
	packed := make([]byte, t.Size())
	width, stride := t.ElemBits(), int(t.Elem().Size())
	for bit := range t.Bits() {
		lane, within := bit/width, bit%width
		packed[bit/8] |= lanes[lane*stride+within/8] >> (within % 8) & 1 << (bit % 8)
	}
	return string(packed)
}

func (p *parser) storeAddress(data *ir.Data, offset int64, v *ir.Value, at int) {
	address, ok := link(v)
	width := v.Type.Bits()
	switch {
	case ok && address.isNumber():
		p.storeNumber(data, offset, v.Type, address.addend, at)
	case ok && address.target != nil && (width == 64 || width == 32 && address.minus != nil):
		p.reserve(data, offset, v.Type.Size(), at)
		data.Relocs = append(data.Relocs, ir.Reloc{
			Offset: offset, Size: uint8(v.Type.Size()), Target: address.target, Minus: address.minus, Addend: address.addend,
		})
	default:
		p.refuseAt(at, "an initializer that the linker cannot compute")
	}
}

func (p *parser) checkRelocations(g *global) {
	for _, reloc := range g.symbol.Data.Relocs {
		if reloc.Target.ThreadLocal || reloc.Minus != nil && reloc.Minus.ThreadLocal {
			p.refuseAt(g.contents, "the address of a thread-local variable in an initializer")
		}
	}
}

// linkedValue is target - minus + addend: what a linker can compute.
type linkedValue struct {
	target, minus *ir.Symbol
	addend        int64
}

func (v linkedValue) isNumber() bool { return v.target == nil && v.minus == nil }

func (v linkedValue) negated() linkedValue { return linkedValue{v.minus, v.target, -v.addend} }

func (v linkedValue) plus(w linkedValue) (linkedValue, bool) {
	if v.target == w.minus {
		v.target, w.minus = nil, nil
	}
	if v.minus == w.target {
		v.minus, w.target = nil, nil
	}
	ok := (v.target == nil || w.target == nil) && (v.minus == nil || w.minus == nil)
	if v.target == nil {
		v.target = w.target
	}
	if v.minus == nil {
		v.minus = w.minus
	}
	v.addend += w.addend
	return v, ok
}

// link evaluates the instructions that a constant expression became.
func link(v *ir.Value) (linkedValue, bool) {
	if v.Type.IsVector() || v.Type.Bits() > 64 {
		return linkedValue{}, false
	}
	switch v.Op {
	case ir.OpConst, ir.OpUndef:
		return linkedValue{addend: v.Aux}, true
	case ir.OpAddr, ir.OpThreadAddr:
		return linkedValue{target: v.Symbol(), addend: v.Aux}, true
	case ir.OpPtrToInt, ir.OpIntToPtr, ir.OpBitcast, ir.OpTrunc:
		return link(v.Arg(0))
	case ir.OpSExt, ir.OpZExt:
		x, ok := link(v.Arg(0))
		if x.addend = ir.SignExtend(x.addend, v.Arg(0).Type.Bits()); v.Op == ir.OpZExt {
			x.addend = int64(ir.ZeroExtend(x.addend, v.Arg(0).Type.Bits()))
		}
		return x, ok && x.isNumber()
	case ir.OpPtrAdd, ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl:
		x, okX := link(v.Arg(0))
		y, okY := link(v.Arg(1))
		result, ok := linkBinary(v.Op, x, y)
		return result, ok && okX && okY
	}
	return linkedValue{}, false
}

func linkBinary(op ir.Op, x, y linkedValue) (linkedValue, bool) {
	switch op {
	case ir.OpSub:
		return x.plus(y.negated())
	case ir.OpMul:
		return linkedValue{addend: x.addend * y.addend}, x.isNumber() && y.isNumber()
	case ir.OpShl:
		return linkedValue{addend: x.addend << uint64(y.addend)}, x.isNumber() && y.isNumber()
	}
	return x.plus(y)
}

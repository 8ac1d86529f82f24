package llvm

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
)

// addressSum is a getelementptr taken apart: base, plus scaled indices, plus a constant.
type addressSum struct {
	base     *ir.Value
	terms    []scaledIndex
	constant int64
	lanes    int
	// reordered says that a term is added before a constant that preceded it.
	// The sums on the way are then not the ones that inbounds speaks of.
	reordered bool
}

type scaledIndex struct {
	index *ir.Value
	scale int64
}

func (p *parser) elementPointer() *ir.Value {
	flags := p.flags()
	if p.acceptWord("inrange") {
		p.skipBrackets('(')
	}
	p.openOperands()
	typeAt := p.start
	t := p.anyType()
	p.expect(',')
	at := p.start
	base := p.plainValue()
	if !base.Type.IsPtr() {
		p.failAt(at, "expected a pointer, found %s", plain(base.Type))
	}
	var room [4]scaledIndex
	sum := addressSum{base: base, lanes: base.Type.Lanes(), terms: room[:0]}
	for first := true; p.more(); first = false {
		p.acceptWord("inrange")
		at := p.start
		index := p.plainValue()
		if lanes := index.Type.Lanes(); !index.Type.IsInt() || lanes != 0 && sum.lanes != 0 && lanes != sum.lanes {
			p.failAt(at, "%s cannot be an index here", plain(index.Type))
		}
		sum.lanes = max(sum.lanes, index.Type.Lanes())
		if first {
			p.checkSized(t, typeAt)
			sum = sum.plus(index, p.sizeOf(t))
		} else {
			t, sum = p.descend(t, index, sum, at)
		}
	}
	return p.emitSum(sum, flags&ir.InBounds)
}

// descend applies an index to an aggregate or vector, and returns the type that it selects.
func (p *parser) descend(t llvmType, index *ir.Value, sum addressSum, at int) (llvmType, addressSum) {
	switch {
	case t.is(kindStruct):
		if index.Op != ir.OpConst || index.Uint() >= uint64(t.composite.members()) {
			p.failAt(at, "this index is not a field of %s", t)
		}
		field, offset := p.member(t.composite, int64(index.Uint()))
		sum.constant += offset
		return field, sum
	case t.is(kindArray):
		t = t.composite.element
	case t.plain.IsVector():
		t = plain(t.plain.Elem())
	default:
		p.failAt(at, "the type %s has no members", t)
	}
	return t, sum.plus(index, p.sizeOf(t))
}

func (s addressSum) plus(index *ir.Value, scale int64) addressSum {
	if index.Op == ir.OpConst {
		s.constant += index.Aux * scale
	} else if scale != 0 {
		s.terms = append(s.terms, scaledIndex{index, scale})
		s.reordered = s.reordered || s.constant != 0
	}
	return s
}

// emitSum adds the constant last, where it can join an addressing mode or the next sum.
func (p *parser) emitSum(sum addressSum, inBounds ir.Flags) *ir.Value {
	var noWrap ir.Flags
	if inBounds != 0 {
		noWrap = ir.NSW
	}
	if sum.reordered {
		inBounds = 0
	}
	address := sum.base
	for _, term := range sum.terms {
		offset := p.out.Resize(ir.OpSExt, term.index.Type.WithElem(ir.I64), term.index)
		if term.scale&(term.scale-1) != 0 {
			offset = p.out.BinaryConst(ir.OpMul, offset, term.scale).WithFlags(noWrap)
		} else if term.scale > 1 {
			offset = p.out.BinaryConst(ir.OpShl, offset, int64(bits.TrailingZeros64(uint64(term.scale)))).WithFlags(noWrap)
		}
		lanes := max(address.Type.Lanes(), offset.Type.Lanes())
		address = p.out.Binary(ir.OpPtrAdd, p.spread(address, lanes), p.spread(offset, lanes)).WithFlags(inBounds)
	}
	return p.spread(p.addConstant(address, sum.constant, inBounds), sum.lanes)
}

func (p *parser) addConstant(address *ir.Value, bytes int64, flags ir.Flags) *ir.Value {
	switch total := address.Aux + bytes; {
	case bytes == 0:
		return address
	case address.Op == ir.OpConst:
		return p.out.Const(address.Type, total)
	case address.Op == ir.OpAddr && total == int64(int32(total)):
		return p.out.Addr(address.Symbol(), total)
	}
	return p.out.Binary(ir.OpPtrAdd, address, p.out.Const(address.Type.AsInt(), bytes)).WithFlags(flags)
}

// spread repeats a scalar where a vector is wanted.
func (p *parser) spread(v *ir.Value, lanes int) *ir.Value {
	if v.Type.Lanes() == lanes {
		return v
	}
	return p.out.Splat(v, lanes)
}

package x86

import (
	"math/bits"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

var prefetchOps = [...]isa.Op{isa.PREFETCHNTA, isa.PREFETCHT2, isa.PREFETCHT1, isa.PREFETCHT0}

// load reads exactly the bytes of a type that is not a mask. Narrow integers
// arrive zero-extended.
func (s *selector) load(out isa.Operand, t ir.Type, address isa.Operand) {
	size := int(t.Size())
	switch address = sized(address, size); {
	case size >= 4:
		s.emit(moveOp(out.Kind, size), out, address)
	case out.Kind == isa.GPR:
		s.emit(isa.MOVZX, out, address)
	default:
		s.emit(isa.VMOVD, out, s.compute(isa.MOVZX, ir.I32, address))
	}
}

// store writes exactly the bytes of a type that is not a mask.
func (s *selector) store(address isa.Operand, t ir.Type, value isa.Operand) {
	size := int(t.Size())
	switch address = sized(address, size); {
	case value.Kind == isa.GPR:
		s.emit(isa.MOV, address, sized(value, size))
	case size >= 4:
		s.emit(moveOp(isa.Vec, size), address, value)
	default:
		s.emit(isa.MOV, address, sized(s.compute(isa.VMOVD, ir.I32, value), size))
	}
}

// storeValue stores an IR value, as an immediate if it can.
func (s *selector) storeValue(address isa.Operand, v *ir.Value) {
	switch {
	case v.Type == ir.F80:
		s.pushX87(v)
		s.emit(isa.FSTP, sized(address, x87Size))
	case s.absorbs(v, ir.OpExtract) && v.Arg(0).Op != ir.OpLoad:
		s.storeLane(address, v.Arg(0), int(v.Arg(1).Aux))
	case isImmediate(v) && !v.Type.IsVector() && v.Type.Size() <= 8:
		s.emit(isa.MOV, exact(address, v.Type), imm(immediateOf(v)))
	default:
		s.store(address, v.Type, s.use(v))
	}
}

func (s *selector) selectStore(v *ir.Value) {
	value := v.Arg(1)
	if v.IsSimple() && s.updateInPlace(v.Arg(0), value) {
		return
	}
	address := s.address(v.Arg(0), int(value.Type.Size()))
	if v.Order == ir.SeqCst {
		s.emit(isa.XCHG, address, updating(exact(s.temp(value.Type), value.Type), s.use(value)))
		return
	}
	s.storeValue(address, value)
}

// updateInPlace does a load, an operation and a store in one instruction, if it can.
func (s *selector) updateInPlace(pointer, value *ir.Value) bool {
	switch value.Op {
	case ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpPtrAdd:
	default:
		return false
	}
	isOld := func(v *ir.Value) bool { return s.canFold(v) && v.Arg(0) == pointer }
	old, operand := value.Arg(0), value.Arg(1)
	if value.Op.IsCommutative() && !isOld(old) {
		old, operand = operand, old
	}
	if value.NumUses() != 1 || !isOld(old) {
		return false
	}
	op := integerOps[value.Op]
	if value.Op == ir.OpPtrAdd {
		op = isa.ADD
	}
	s.emit(op, s.address(pointer, int(value.Type.Size())), s.immediateOrRegister(operand))
	return true
}

func (s *selector) immediateOrRegister(v *ir.Value) isa.Operand {
	if isImmediate(v) {
		return imm(immediateOf(v))
	}
	return exact(s.use(v), v.Type)
}

func (s *selector) selectAtomic(v *ir.Value) {
	if v.Op == ir.OpFence {
		// Stores are already ordered, but for a later load.
		if v.Order == ir.SeqCst {
			s.emit(isa.MFENCE)
		}
		return
	}
	t := v.Type
	address, old := s.address(v.Arg(0), int(t.Size())), exact(s.define(v), t)
	switch op := v.SubOp(); {
	case v.Op == ir.OpCmpXchg:
		s.emit(isa.CMPXCHG, address, exact(s.use(v.Arg(2)), t)).Prefix = isa.Lock
		s.pinUse(s.reg(v.Arg(1)), isa.RAX)
		s.pinDef(old.Reg, isa.RAX)
	case op == ir.OpInvalid:
		s.emit(isa.XCHG, address, updating(old, s.use(v.Arg(1))))
	case v.NumUses() == 0:
		s.emit(integerOps[op], address, s.immediateOrRegister(v.Arg(1))).Prefix = isa.Lock
	case op == ir.OpAdd || op == ir.OpSub:
		addend := s.use(v.Arg(1))
		if op == ir.OpSub {
			negated := s.temp(t)
			s.emit(isa.NEG, updating(negated, addend))
			addend = negated
		}
		s.emit(isa.XADD, address, updating(old, addend)).Prefix = isa.Lock
	default:
		s.illegal(v)
	}
}

const (
	maxInlineCopy = 256
	// An overlapping copy holds all its pieces in registers at once.
	maxInlineMove = 128
)

var pieceTypes = [...]ir.Type{ir.I8, ir.I16, ir.I32, ir.I64, ir.I64.Vector(2), ir.I64.Vector(4)}

// eachPiece covers size bytes with the fewest accesses. They do not overlap
// unless that saves several, since a load that straddles earlier stores stalls.
func eachPiece(size int64, visit func(offset int64, t ir.Type)) {
	for offset := int64(0); offset < size; {
		left := size - offset
		t := pieceTypes[min(bits.Len64(uint64(left)), len(pieceTypes))-1]
		if wider := 2 * t.Size(); left < 16 && bits.OnesCount64(uint64(left)) > 1 && left%4 != 0 && wider <= size {
			t, offset = pieceTypes[bits.Len64(uint64(left))], size-wider
		}
		visit(offset, t)
		offset += t.Size()
	}
}

// copyInline copies a constant number of bytes between areas that do not overlap.
func (s *selector) copyInline(to, from isa.Operand, size int64) {
	eachPiece(size, func(offset int64, t ir.Type) {
		piece := s.temp(t)
		s.load(piece, t, displaced(from, offset, 0))
		s.store(displaced(to, offset, 0), t, piece)
	})
}

func (s *selector) selectCopy(v *ir.Value) {
	size := v.Arg(2)
	switch {
	case size.Op == ir.OpConst && v.Op == ir.OpMemcpy && size.Uint() <= maxInlineCopy:
		s.copyInline(s.address(v.Arg(0), 0), s.address(v.Arg(1), 0), size.Aux)
	case size.Op == ir.OpConst && size.Uint() <= maxInlineMove:
		to, from := s.address(v.Arg(0), 0), s.address(v.Arg(1), 0)
		var pieces []isa.Operand
		eachPiece(size.Aux, func(offset int64, t ir.Type) {
			pieces = append(pieces, s.temp(t))
			s.load(pieces[len(pieces)-1], t, displaced(from, offset, 0))
		})
		eachPiece(size.Aux, func(offset int64, t ir.Type) {
			s.store(displaced(to, offset, 0), t, pieces[0])
			pieces = pieces[1:]
		})
	default:
		s.callLibrary(v.Op.String(), s.reg(v.Arg(0)), s.reg(v.Arg(1)), s.reg(size))
	}
}

func (s *selector) selectFill(v *ir.Value) {
	value, size := v.Arg(1), v.Arg(2)
	if value.Op != ir.OpConst || size.Op != ir.OpConst || size.Uint() > maxInlineCopy {
		s.callLibrary("memset", s.reg(v.Arg(0)), s.reg(value), s.reg(size))
		return
	}
	to := s.address(v.Arg(0), 0)
	eachPiece(size.Aux, func(offset int64, t ir.Type) {
		s.storeValue(displaced(to, offset, 0), s.f.ConstData(t, strings.Repeat(value.Bytes(), int(t.Size()))))
	})
}

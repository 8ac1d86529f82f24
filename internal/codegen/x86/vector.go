package x86

import (
	"encoding/binary"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// A vector of less than 16 bytes lies at the low end of an xmm register, under
// arbitrary bytes. The functions that select vectors return the register that
// holds their result, so that they compose.

// selectVector emits an instruction that takes or gives a vector.
func (s *selector) selectVector(v *ir.Value) {
	switch v.Op {
	case ir.OpLoad:
		s.load(s.define(v), v.Type, s.address(v.Arg(0), 0))
	case ir.OpStore:
		s.store(s.address(v.Arg(0), 0), v.Arg(1).Type, s.held(v.Arg(1)))
	case ir.OpMaskedStore:
		s.maskedStore(v)
	case ir.OpScatter:
		s.scatter(v)
	default:
		first := len(s.code)
		s.assign(v, s.vectorValue(v), first)
	}
}

// assign makes result the value of v. If the last of the instructions from
// first on computed it, that one writes v's register instead.
func (s *selector) assign(v *ir.Value, result isa.Operand, first int) {
	out := s.define(v)
	switch last := len(s.code) - 1; {
	case result.Kind == isa.None:
		s.illegal(v)
	case last >= first && s.code[last].Args[0].Reg == result.Reg && s.code[last].Args[0].Kind == out.Kind && !s.code[last].isShared:
		s.code[last].Args[0].Reg = out.Reg
	case out.Kind == isa.Vec:
		s.emit(isa.VMOVAPS, out, sized(result, int(out.Size)))
	default:
		s.emit(moveOp(out.Kind, int(out.Size)), out, sized(result, int(out.Size)))
	}
}

func (s *selector) vectorValue(v *ir.Value) isa.Operand {
	if isMask(v.Type) {
		return s.maskValue(v)
	}
	switch v.Op {
	case ir.OpSelect:
		return s.blendByMask(v)
	case ir.OpSplat:
		return s.broadcast(v.Type, v.Arg(0))
	case ir.OpVector:
		return s.buildVector(v, 0, v.Type)
	case ir.OpExtract:
		return s.extractLane(v.Arg(0), int(v.Arg(1).Aux))
	case ir.OpInsert:
		return s.insertLane(v)
	case ir.OpShuffle:
		return s.selectShuffle(v)
	case ir.OpMaskedLoad:
		return s.maskedLoad(v)
	case ir.OpGather:
		return s.gather(v)
	}
	switch {
	case v.Op.Shape() == ir.ShapeConversion:
		return s.convertVector(v)
	case v.Type.IsFloat():
		return s.floatLanes(v)
	}
	return s.integerLanes(v)
}

func isMask(t ir.Type) bool { return t.IsVector() && t.Elem() == ir.I1 }

func isZeroVector(v *ir.Value) bool { return v.Op == ir.OpConst && v.Aux == 0 }

// held is use, but takes a vector that only shortens or lengthens another from
// that one's register.
func (s *selector) held(v *ir.Value) isa.Operand {
	source := v
	for source.Op == ir.OpShuffle && keepsLanes(source) {
		source = source.Arg(0)
	}
	return operandFor(s.reg(source), v.Type)
}

// keepsLanes reports whether each lane of a shuffle is that of its first argument, or arbitrary.
func keepsLanes(v *ir.Value) bool {
	for i, pick := range v.ShuffleMask() {
		if inFirst := int(pick) < v.Arg(0).Type.Lanes(); pick >= 0 && (inFirst && int(pick) != i || !inFirst && v.Arg(1).Op != ir.OpUndef) {
			return false
		}
	}
	return true
}

// vectorBytes returns the size of the register that holds a type.
func vectorBytes(t ir.Type) int { return max(16, int(t.Size())) }

// laneBytes returns the size of a type's elements.
func laneBytes(t ir.Type) int { return t.ElemBits() / 8 }

// filling returns the vector of t's elements that fills size bytes.
func filling(t ir.Type, size int) ir.Type { return t.Vector(size / laneBytes(t)) }

// lanewise emits an instruction whose result is as wide as its first source.
func (s *selector) lanewise(op isa.Op, sources ...isa.Operand) isa.Operand {
	return s.compute(op, filling(ir.I8, int(sources[0].Size)), sources...)
}

// repeated returns a register of size bytes with n in every lane of type t.
func (s *selector) repeated(t ir.Type, size int, n int64) isa.Operand {
	return s.repeatedBytes(size, string(binary.LittleEndian.AppendUint64(nil, uint64(n))[:laneBytes(t)]))
}

func (s *selector) repeatedBytes(size int, bytes string) isa.Operand {
	return s.vectorConstant(filling(ir.I8, size), strings.Repeat(bytes, size/len(bytes)))
}

// throughBitcasts returns what v reinterprets, as far as nothing else needs that.
func throughBitcasts(v *ir.Value) *ir.Value {
	for v.Op == ir.OpBitcast && v.NumUses() == 1 && v.Arg(0).Type.IsVector() {
		v = v.Arg(0)
	}
	return v
}

// vectorSource returns v as memory, if the instruction can do its load, or as a register.
func (s *selector) vectorSource(v *ir.Value) isa.Operand {
	if v = throughBitcasts(v); s.canFold(v) {
		return s.useOrLoad(v)
	}
	return s.held(v)
}

// binaryLanes emits an instruction on x and y, which may fold a load of either if it commutes.
func (s *selector) binaryLanes(op isa.Op, x, y *ir.Value, commutes bool) isa.Operand {
	if commutes && s.canFold(throughBitcasts(x)) && !s.canFold(throughBitcasts(y)) {
		x, y = y, x
	}
	return s.lanewise(op, s.held(x), s.vectorSource(y))
}

// andNot stands, among the operations of logic, for that of the second argument
// with the complement of the first.
const andNot = ir.OpInvalid

// logicOps holds each operation for floats, for integers, and for integers
// where the upper sixteen registers exist.
var logicOps = [ir.OpXor + 1]struct{ float, integer, evex, mask isa.Op }{
	ir.OpAnd: {isa.VANDPS, isa.VPAND, isa.VPANDD, isa.KANDQ},
	ir.OpOr:  {isa.VORPS, isa.VPOR, isa.VPORD, isa.KORQ},
	ir.OpXor: {isa.VXORPS, isa.VPXOR, isa.VPXORD, isa.KXORQ},
	andNot:   {isa.VANDNPS, isa.VPANDN, isa.VPANDND, isa.KANDNQ},
}

// logicOp returns the instruction for an operation of logic that suits data of type t.
func (s *selector) logicOp(op ir.Op, t ir.Type) isa.Op {
	switch ops := logicOps[op]; {
	case isMask(t):
		return ops.mask
	case t.IsFloat():
		return ops.float
	case s.CPU.AVX512:
		return ops.evex
	default:
		return ops.integer
	}
}

// intLogic emits an operation of logic on registers that hold integers.
func (s *selector) intLogic(op ir.Op, x, y isa.Operand) isa.Operand {
	return s.lanewise(s.logicOp(op, ir.I8), x, y)
}

// widths is an instruction for lanes of 1, 2, 4 and 8 bytes.
type widths [4]isa.Op

// widthIndex returns the place in a widths of lanes of a size.
func widthIndex(size int) int { return size/2 - size/8 }

func (w widths) of(t ir.Type) isa.Op { return w[widthIndex(laneBytes(t))] }

// laneOps is an instruction for integers of each width, and for the two
// precisions where they have their own.
type laneOps struct {
	widths
	floats precisions
}

func (o laneOps) of(t ir.Type) isa.Op {
	if isSSEFloat(t) && o.floats.of(t) != isa.NoOp {
		return o.floats.of(t)
	}
	return o.widths.of(t)
}

func isSSEFloat(t ir.Type) bool { return t.Elem() == ir.F32 || t.Elem() == ir.F64 }

// masked gives the latest instruction a write mask.
func (s *selector) masked(mask isa.Operand, prefix isa.Prefix) {
	in := &s.code[len(s.code)-1]
	in.Mask, in.Prefix = mask.Reg, in.Prefix|prefix
}

// update emits an instruction that overwrites a register that holds old.
func (s *selector) update(op isa.Op, old isa.Operand, sources ...isa.Operand) isa.Operand {
	out := s.temp(filling(ir.I8, int(old.Size)))
	s.emit(op, append([]isa.Operand{updating(out, old)}, sources...)...)
	return out
}

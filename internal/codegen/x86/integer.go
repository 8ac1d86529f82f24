package x86

import (
	"math"
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

var integerOps = [ir.NumOps]isa.Op{
	ir.OpAdd: isa.ADD, ir.OpSub: isa.SUB, ir.OpAnd: isa.AND, ir.OpOr: isa.OR, ir.OpXor: isa.XOR,
	ir.OpShl: isa.SHL, ir.OpLShr: isa.SHR, ir.OpAShr: isa.SAR,
	ir.OpCtlz: isa.LZCNT, ir.OpCttz: isa.TZCNT, ir.OpPopcount: isa.POPCNT,
}

var variableShiftOps = [ir.NumOps]isa.Op{ir.OpShl: isa.SHLX, ir.OpLShr: isa.SHRX, ir.OpAShr: isa.SARX}

// replacesFirst is the condition on the first argument against the second
// under which the second is the result.
var replacesFirst = [ir.NumOps]isa.Cond{ir.OpSMin: isa.CondG, ir.OpSMax: isa.CondL, ir.OpUMin: isa.CondA, ir.OpUMax: isa.CondB}

func (s *selector) selectInteger(v *ir.Value) {
	out, x := s.define(v), v.Arg(0)
	if v.Type == ir.I1 {
		// In one byte, the flags that it sets can be tested.
		s.emit(integerOps[v.Op], updating(exact(out, ir.I1), s.use(x)), s.immediateOrRegister(v.Arg(1)))
		return
	}
	switch v.Op {
	case ir.OpAdd:
		s.selectAdd(v)
	case ir.OpSub:
		if x.IsIntConst(0) {
			s.emit(isa.NEG, updating(out, s.use(v.Arg(1))))
			return
		}
		s.twoAddress(isa.SUB, out, x, v.Arg(1), false)
	case ir.OpAnd:
		s.selectAnd(out, x, v.Arg(1))
	case ir.OpOr, ir.OpXor:
		s.selectOr(v)
	case ir.OpMul:
		s.selectMul(out, x, v.Arg(1))
	case ir.OpSMulHi, ir.OpUMulHi:
		s.multiplyWide(v.Op == ir.OpSMulHi, out.Reg, x, v.Arg(1))
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		s.selectDivide(v)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		s.selectShift(v)
	case ir.OpFShl, ir.OpFShr:
		s.selectFunnel(v)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		if v.Op == ir.OpUMin && (s.subtractIfAtLeast(out, x, v.Arg(1)) || s.subtractIfAtLeast(out, v.Arg(1), x)) {
			return
		}
		first, second := s.use(x), s.use(v.Arg(1))
		s.emit(isa.CMP, exact(first, v.Type), exact(second, v.Type))
		s.emit(isa.CMOVCC, updating(out, first), second).Cond = replacesFirst[v.Op]
	case ir.OpAbs:
		value, negated := s.extended(x, true), s.temp(v.Type)
		s.emit(isa.NEG, updating(negated, value))
		s.emit(isa.CMOVCC, updating(out, negated), value).Cond = isa.CondS
	case ir.OpCtlz, ir.OpCttz, ir.OpPopcount:
		s.emit(integerOps[v.Op], out, s.useOrLoad(x))
	case ir.OpByteSwap:
		s.emit(isa.BSWAP, updating(out, s.use(x)))
	default:
		s.illegal(v)
	}
}

// subtractIfAtLeast handles the lesser of x and x - y, as in modular arithmetic: the borrow tells which that is.
func (s *selector) subtractIfAtLeast(out isa.Operand, x, difference *ir.Value) bool {
	isSum := s.absorbs(difference, ir.OpAdd)
	if !isSum && !s.absorbs(difference, ir.OpSub) || difference.Arg(0) != x || x.Type.Bits() < 32 {
		return false
	}
	reduced := s.temp(x.Type)
	if isSum {
		s.twoAddress(isa.ADD, reduced, x, difference.Arg(1), false)
		s.emit(isa.CMOVCC, updating(out, reduced), s.use(x)).Cond = isa.CondAE
	} else {
		s.twoAddress(isa.SUB, reduced, x, difference.Arg(1), false)
		s.emit(isa.CMOVCC, updating(out, reduced), s.use(x)).Cond = isa.CondB
	}
	return true
}

// exact narrows a general register to the width of its type.
func exact(o isa.Operand, t ir.Type) isa.Operand { return sized(o, int(t.Size())) }

func isImmediate(v *ir.Value) bool { return v.Op == ir.OpConst && fitsInt32(v.Aux) }

// source returns v as an immediate, memory or a register, for arithmetic in 32 or 64 bits.
func (s *selector) source(v *ir.Value) isa.Operand {
	if isImmediate(v) {
		return imm(immediateOf(v))
	}
	return s.useOrLoad(v)
}

// twoAddress emits out = x op y.
func (s *selector) twoAddress(op isa.Op, out isa.Operand, x, y *ir.Value, commutes bool) {
	if commutes && (isImmediate(x) || s.canFold(x) && !isImmediate(y) && !s.canFold(y)) {
		x, y = y, x
	}
	s.emit(op, updating(out, s.use(x)), s.source(y))
}

// extended returns a narrow integer widened to 32 bits, and any other as it is.
func (s *selector) extended(v *ir.Value, signed bool) isa.Operand {
	if v.Type.Bits() >= 32 || !signed && isZeroExtended(v, 2) {
		return s.use(v)
	}
	if v.Op == ir.OpConst && signed {
		return s.intConstant(ir.I32, v.Aux)
	}
	wide := s.temp(ir.I32)
	s.extend(wide, v, signed)
	return wide
}

// extend widens v into out.
func (s *selector) extend(out isa.Operand, v *ir.Value, signed bool) {
	from := s.narrowSource(v)
	switch {
	case signed && v.Type == ir.I1:
		s.emit(isa.NEG, updating(out, s.compute(isa.MOVZX, ir.I32, from)))
	case signed && from.Size == 4:
		s.emit(isa.MOVSXD, out, from)
	case signed:
		s.emit(isa.MOVSX, out, from)
	case from.Size == 4:
		s.emit(isa.MOV, sized(out, 4), from)
	default:
		s.emit(isa.MOVZX, sized(out, 4), from)
	}
}

// narrowSource returns v as memory or a register of exactly its width.
func (s *selector) narrowSource(v *ir.Value) isa.Operand {
	if s.canFold(v) {
		return s.folded(v, int(v.Type.Size()))
	}
	return exact(s.use(v), v.Type)
}

func (s *selector) selectAnd(out isa.Operand, x, y *ir.Value) {
	if y.Op == ir.OpConst {
		s.andConstant(out, x, y)
		return
	}
	for range 2 {
		switch {
		case s.absorbs(y, ir.OpAdd) && y.Arg(0) == x && y.Arg(1).IsIntConst(-1):
			s.emit(isa.BLSR, out, s.use(x))
			return
		case s.absorbs(y, ir.OpSub) && y.Arg(1) == x && y.Arg(0).IsIntConst(0):
			s.emit(isa.BLSI, out, s.use(x))
			return
		case lowMaskWidth(y) != nil && y.Block == s.current.Block:
			s.emit(isa.BZHI, out, s.useOrLoad(x), s.use(lowMaskWidth(y)))
			return
		case s.absorbs(y, ir.OpXor) && y.IsNot():
			s.emit(isa.ANDN, out, s.use(y.Arg(0)), s.useOrLoad(x))
			return
		}
		x, y = y, x
	}
	s.twoAddress(isa.AND, out, x, y, true)
}

// lowMaskWidth returns n if v is the mask of the low n bits.
func lowMaskWidth(v *ir.Value) *ir.Value {
	if v.Op != ir.OpAdd && v.Op != ir.OpXor || !v.Arg(1).IsIntConst(-1) || v.Arg(0).Op != ir.OpShl {
		return nil
	}
	shifted := v.Arg(0).Arg(0)
	if v.Op == ir.OpAdd && shifted.IsIntConst(1) || v.Op == ir.OpXor && shifted.IsIntConst(-1) {
		return v.Arg(0).Arg(1)
	}
	return nil
}

func (s *selector) andConstant(out isa.Operand, x, mask *ir.Value) {
	low := func(size int) isa.Operand {
		if s.canFold(x) {
			return s.folded(x, size)
		}
		return gpr(s.reg(x), size)
	}
	switch n := mask.Uint(); {
	case n == math.MaxUint8:
		s.emit(isa.MOVZX, sized(out, 4), low(1))
	case n == math.MaxUint16:
		s.emit(isa.MOVZX, sized(out, 4), low(2))
	case n == math.MaxUint32:
		s.emit(isa.MOV, sized(out, 4), low(4))
	case n < math.MaxUint32:
		s.emit(isa.AND, updating(sized(out, 4), s.use(x)), imm(int64(int32(n))))
	default:
		s.twoAddress(isa.AND, out, x, mask, true)
	}
}

func (s *selector) selectOr(v *ir.Value) {
	out, x, y := s.define(v), v.Arg(0), v.Arg(1)
	switch {
	case v.IsNot():
		s.emit(isa.NOT, updating(out, s.use(x)))
	case isAddition(v):
		s.selectAdd(v)
	default:
		s.twoAddress(integerOps[v.Op], out, x, y, true)
	}
}

func (s *selector) selectMul(out isa.Operand, x, y *ir.Value) {
	if !isImmediate(y) {
		if s.canFold(x) || isImmediate(x) {
			x, y = y, x
		}
		s.emit(isa.IMUL, updating(out, s.use(x)), s.useOrLoad(y))
		return
	}
	if y.Aux <= 1 || !s.multiplyCheaply(out, x, y.Aux) {
		s.emit(isa.IMUL, out, s.useOrLoad(x), imm(y.Aux))
	}
}

func isLeaFactor(n int64) bool { return n == 3 || n == 5 || n == 9 }

// multiplyCheaply multiplies by n in at most two instructions of one cycle each, if it can.
func (s *selector) multiplyCheaply(out isa.Operand, x *ir.Value, n int64) bool {
	t := x.Type
	times := func(o isa.Operand, factor int64) isa.Operand { return indexed(o.Reg, o.Reg, int(factor-1)) }
	shift := int64(bits.TrailingZeros64(uint64(n)))
	switch odd := n >> shift; {
	case odd == 1:
		s.emit(isa.SHL, updating(out, s.use(x)), imm(shift))
		return true
	case isLeaFactor(n):
		s.emit(isa.LEA, out, times(s.use(x), n))
		return true
	case isLeaFactor(odd):
		s.emit(isa.SHL, updating(out, s.compute(isa.LEA, t, times(s.use(x), odd))), imm(shift))
		return true
	}
	for _, factor := range [...]int64{3, 5, 9} {
		switch scale := (n - 1) / factor; {
		case n%factor == 0 && isLeaFactor(n/factor):
			s.emit(isa.LEA, out, times(s.compute(isa.LEA, t, times(s.use(x), factor)), n/factor))
			return true
		case (n-1)%factor == 0 && isLeaFactor(scale+1):
			s.emit(isa.LEA, out, indexed(s.reg(x), s.compute(isa.LEA, t, times(s.use(x), factor)).Reg, int(scale)))
			return true
		}
	}
	for _, step := range [...]struct {
		op    isa.Op
		power int64
	}{{isa.ADD, n - 1}, {isa.SUB, n + 1}} {
		if step.power&(step.power-1) == 0 {
			shifted := s.temp(t)
			s.emit(isa.SHL, updating(shifted, s.use(x)), imm(int64(bits.TrailingZeros64(uint64(step.power)))))
			s.emit(step.op, updating(out, shifted), s.use(x))
			return true
		}
	}
	return false
}

// multiplyWide leaves the upper half of a product in high, and the flags
// saying whether that matters.
func (s *selector) multiplyWide(signed bool, high isa.Reg, x, y *ir.Value) {
	op := isa.MUL
	if signed {
		op = isa.IMUL
	}
	if y.IsConstant() {
		x, y = y, x
	}
	first := s.reg(x)
	s.emit(op, s.narrowSource(y)).clobbers = regSet(isa.RAX)
	s.pinUse(first, isa.RAX)
	s.pinDef(high, isa.RDX)
}

func (s *selector) selectDivide(v *ir.Value) {
	signed := v.Op.IsSignedDivision()
	low, divisor := s.extended(v.Arg(0), signed), s.extended(v.Arg(1), signed)
	op, high := isa.DIV, s.intConstant(v.Type, 0)
	if signed {
		op, high = isa.IDIV, s.temp(v.Type)
		spread := isa.CDQ
		if v.Type == ir.I64 {
			spread = isa.CQO
		}
		s.emit(spread)
		s.pinUse(low.Reg, isa.RAX)
		s.pinDef(high.Reg, isa.RDX)
	}
	result, other := isa.RAX, isa.RDX
	if v.Op == ir.OpSRem || v.Op == ir.OpURem {
		result, other = other, result
	}
	s.emit(op, divisor).clobbers = regSet(other)
	s.pinUse(low.Reg, isa.RAX)
	s.pinUse(high.Reg, isa.RDX)
	s.pinDef(s.define(v).Reg, result)
}

// shiftCount skips what changes none of the bits that the hardware looks at.
func shiftCount(count *ir.Value, width int) *ir.Value {
	for {
		switch used := int64(max(width, 32) - 1); {
		case count.Op == ir.OpAnd && count.Arg(1).Op == ir.OpConst && count.Arg(1).Aux&used == used:
		case (count.Op == ir.OpZExt || count.Op == ir.OpSExt) && count.Arg(0).Type != ir.I1:
		default:
			return count
		}
		count = count.Arg(0)
	}
}

func (s *selector) selectShift(v *ir.Value) {
	out, count := s.define(v), v.Arg(1)
	var x isa.Operand
	if v.Op == ir.OpShl {
		x = s.use(v.Arg(0))
	} else {
		x = s.extended(v.Arg(0), v.Op == ir.OpAShr)
	}
	switch {
	case count.Op != ir.OpConst:
		s.emit(variableShiftOps[v.Op], out, x, gpr(s.reg(shiftCount(count, v.Type.Bits())), int(out.Size)))
	case v.Op == ir.OpShl && count.Aux == 1:
		s.emit(isa.LEA, out, indexed(x.Reg, x.Reg, 1))
	default:
		s.emit(integerOps[v.Op], updating(out, x), imm(count.Aux&63))
	}
}

func (s *selector) selectFunnel(v *ir.Value) {
	out, high, low, count := s.define(v), s.use(v.Arg(0)), s.use(v.Arg(1)), v.Arg(2)
	width := int64(v.Type.Bits())
	rotates := v.Arg(0) == v.Arg(1)
	rotate, double := isa.ROL, isa.SHLD
	if v.Op == ir.OpFShr {
		rotate, double, high, low = isa.ROR, isa.SHRD, low, high
	}
	amount := imm(count.Aux & (width - 1))
	if count.Op != ir.OpConst {
		amount = gpr(s.reg(shiftCount(count, int(width))), 1)
	}
	switch {
	case rotates && amount.Kind == isa.Imm && width >= 32:
		if v.Op == ir.OpFShl {
			amount.Value = -amount.Value & (width - 1)
		}
		s.emit(isa.RORX, out, high, amount)
	case rotates:
		s.emit(rotate, updating(exact(out, v.Type), high), amount)
	case width >= 32:
		s.emit(double, updating(out, high), low, amount)
	default:
		s.funnelNarrow(v)
	}
}

// funnelNarrow joins the two halves in one register and shifts that.
func (s *selector) funnelNarrow(v *ir.Value) {
	width := int64(v.Type.Bits())
	high, joined, count := s.temp(ir.I32), s.temp(ir.I32), s.temp(ir.I32)
	s.emit(isa.SHL, updating(high, s.use(v.Arg(0))), imm(width))
	s.emit(isa.OR, updating(joined, high), s.extended(v.Arg(1), false))
	s.emit(isa.AND, updating(count, s.use(v.Arg(2))), imm(width-1))
	if v.Op == ir.OpFShr {
		s.emit(isa.SHRX, s.define(v), joined, count)
		return
	}
	s.emit(isa.SHR, updating(s.define(v), s.compute(isa.SHLX, ir.I32, joined, count)), imm(width))
}

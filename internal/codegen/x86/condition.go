package x86

import (
	"math"
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// flagTest is how to read a truth value from the flags.
type flagTest struct {
	cond isa.Cond
	// kind is the branch that does so; equality of floats also needs the parity flag.
	kind instrKind
}

func when(cond isa.Cond) flagTest { return flagTest{cond, kindBranch} }

func (t flagTest) negated() flagTest {
	switch t.cond = t.cond.Negate(); t.kind {
	case kindBranchOrParity:
		t.kind = kindBranchUnlessParity
	case kindBranchUnlessParity:
		t.kind = kindBranchOrParity
	}
	return t
}

var intConds = [2 * ir.Unsigned]isa.Cond{
	ir.EQ: isa.CondE, ir.NE: isa.CondNE, ir.SLT: isa.CondL, ir.SLE: isa.CondLE, ir.SGT: isa.CondG,
	ir.SGE: isa.CondGE, ir.ULT: isa.CondB, ir.ULE: isa.CondBE, ir.UGT: isa.CondA, ir.UGE: isa.CondAE,
}

// An unordered result sets the zero, parity and carry flags. The conditions
// that are missing here are had by exchanging the arguments.
var floatTests = [ir.Unsigned]flagTest{
	ir.FOGT: when(isa.CondA), ir.FOGE: when(isa.CondAE), ir.FULT: when(isa.CondB), ir.FULE: when(isa.CondBE),
	ir.FONE: when(isa.CondNE), ir.FUEQ: when(isa.CondE), ir.FORD: when(isa.CondNP), ir.FUNO: when(isa.CondP),
	ir.FOEQ: {isa.CondE, kindBranchUnlessParity}, ir.FUNE: {isa.CondNE, kindBranchOrParity},
}

// test sets the flags from an i1. Comparisons are redone at each user, which
// is cheaper than keeping their result in a register.
func (s *selector) test(v *ir.Value) flagTest {
	negate := false
	for ; v.IsNot(); v = v.Arg(0) {
		negate = !negate
	}
	result := when(isa.CondNE)
	switch {
	case s.isComparison(v):
		result = s.compare(v)
	case v.Op == ir.OpTrunc:
		s.emit(isa.TEST, gpr(s.reg(v.Arg(0)), 1), imm(1))
	default:
		value := gpr(s.reg(v), 1)
		s.emit(isa.TEST, value, value)
	}
	if negate {
		return result.negated()
	}
	return result
}

func (s *selector) isComparison(v *ir.Value) bool {
	if v.Op == ir.OpICmp {
		return v.Block == s.current.Block || v.Arg(1).IsConstant() || s.loops.Of(v.Block) == s.loops.Of(s.current.Block)
	}
	return (v.Op == ir.OpFCmp || v.Op.Shape() == ir.ShapeIntTest) && v.Block == s.current.Block
}

// testOneFlag is test for users that can read only one condition.
func (s *selector) testOneFlag(v *ir.Value) isa.Cond {
	t := s.test(v)
	if t.kind == kindBranch {
		return t.cond
	}
	value := sized(s.temp(ir.I1), 1)
	s.setFromFlags(value, t)
	s.emit(isa.TEST, value, value)
	return isa.CondNE
}

// setFromFlags makes an i1 of a test.
func (s *selector) setFromFlags(out isa.Operand, t flagTest) {
	if t.kind == kindBranch {
		s.emit(isa.SETCC, sized(out, 1)).Cond = t.cond
		return
	}
	combine, parityCond := isa.AND, isa.CondNP
	if t.kind == kindBranchOrParity {
		combine, parityCond = isa.OR, isa.CondP
	}
	main, parity := s.temp(ir.I1), s.temp(ir.I1)
	s.setFromFlags(main, when(t.cond))
	s.setFromFlags(parity, when(parityCond))
	s.emit(combine, updating(sized(out, 1), main), sized(parity, 1))
}

// compare sets the flags from a comparison or an overflow test.
func (s *selector) compare(v *ir.Value) flagTest {
	cond, x, y := v.Cond(), v.Arg(0), v.Arg(1)
	switch v.Op {
	case ir.OpICmp:
		return when(s.compareInts(cond, x, y, v.NumUses() == 1))
	case ir.OpFCmp:
		if floatTests[cond].kind == kindPlain {
			cond, x, y = cond.Swapped(), y, x
		}
		if x.Type == ir.F80 {
			s.compareX87(x, y)
		} else {
			s.emit(floatOps[ir.OpFCmp].of(x.Type), s.use(x), s.useOrLoad(y))
		}
		return floatTests[cond]
	}
	return when(s.testOverflow(v.Op, x, y))
}

// compareInts may do its arguments' work itself if it is their only user's only use.
func (s *selector) compareInts(cond ir.Cond, x, y *ir.Value, once bool) isa.Cond {
	if isImmediate(x) || once && s.canFold(y) && !s.canFold(x) {
		cond, x, y = cond.Swapped(), y, x
	}
	t := x.Type
	if y.IsIntConst(0) && cond.IsEquality() && s.absorbs(x, ir.OpAnd) {
		isSet := s.testBits(x.Arg(0), x.Arg(1))
		if cond == ir.EQ {
			return isSet.Negate()
		}
		return isSet
	}
	var first isa.Operand
	if once {
		first = s.narrowSource(x)
	} else {
		first = exact(s.use(x), t)
	}
	switch {
	case first.Kind == isa.GPR && y.IsIntConst(0):
		s.emit(isa.TEST, first, first)
	case first.Kind == isa.GPR && (cond == ir.SGT && y.IsIntConst(-1) || cond == ir.SLT && y.IsIntConst(1)):
		s.emit(isa.TEST, first, first)
		cond |= ir.Equal
	case isImmediate(y):
		s.emit(isa.CMP, first, imm(y.Aux))
	default:
		s.emit(isa.CMP, first, exact(s.use(y), t))
	}
	return intConds[cond]
}

// testBits returns the condition that holds if x and mask share a bit.
func (s *selector) testBits(x, mask *ir.Value) isa.Cond {
	t := x.Type
	if x.Op == ir.OpShl && x.Arg(0).IsIntConst(1) {
		x, mask = mask, x
	}
	isVariable := func(shift *ir.Value, op ir.Op) bool {
		return s.absorbs(shift, op) && shift.Arg(1).Op != ir.OpConst && t.Bits() >= 32
	}
	bitNumber := func(shift *ir.Value) isa.Operand { return operandFor(s.reg(shiftCount(shift.Arg(1), t.Bits())), t) }
	switch {
	case isVariable(mask, ir.OpShl) && mask.Arg(0).IsIntConst(1):
		s.emit(isa.BT, s.use(x), bitNumber(mask))
		return isa.CondB
	case isVariable(x, ir.OpLShr) && mask.IsIntConst(1):
		s.emit(isa.BT, s.use(x.Arg(0)), bitNumber(x))
		return isa.CondB
	case mask.Op != ir.OpConst:
		s.emit(isa.TEST, s.narrowSource(x), exact(s.use(mask), t))
	case mask.Uint() <= math.MaxUint8:
		s.emit(isa.TEST, sized(s.narrowSource(x), 1), imm(int64(int8(mask.Aux))))
	case mask.Uint() <= math.MaxUint32:
		s.emit(isa.TEST, sized(s.useOrLoad(x), 4), imm(int64(int32(mask.Uint()))))
	case bits.OnesCount64(mask.Uint()) == 1:
		s.emit(isa.BT, s.use(x), imm(int64(bits.TrailingZeros64(mask.Uint()))))
		return isa.CondB
	case isImmediate(mask):
		s.emit(isa.TEST, s.useOrLoad(x), imm(mask.Aux))
	default:
		s.emit(isa.TEST, s.useOrLoad(x), s.use(mask))
	}
	return isa.CondNE
}

func (s *selector) testOverflow(op ir.Op, x, y *ir.Value) isa.Cond {
	t := x.Type
	if op == ir.OpUMulOverflow || op == ir.OpSMulOverflow && t == ir.I8 {
		s.multiplyWide(op == ir.OpSMulOverflow, s.newVirt(t), x, y)
		return isa.CondO
	}
	first, second := exact(s.use(x), t), exact(s.use(y), t)
	switch op {
	case ir.OpSSubOverflow:
		s.emit(isa.CMP, first, second)
	case ir.OpSMulOverflow:
		s.emit(isa.IMUL, updating(exact(s.temp(t), t), first), second)
	default:
		s.emit(isa.ADD, updating(exact(s.temp(t), t), first), second)
	}
	if op == ir.OpUAddOverflow {
		return isa.CondB
	}
	return isa.CondO
}

// selectChoice handles a select on one condition, of any type but f80.
func (s *selector) selectChoice(v *ir.Value) {
	cond, then, otherwise := v.Arg(0), v.Arg(1), v.Arg(2)
	out := s.define(v)
	if (v.Type == ir.F32 || v.Type == ir.F64) && cond.Op == ir.OpFCmp && cond.Block == v.Block && cond.Arg(0).Type == v.Type {
		s.chooseFloat(v)
		return
	}
	holds := s.testOneFlag(cond)
	if v.Type == ir.F32 || v.Type == ir.F64 {
		s.blendOnFlags(v, holds)
		return
	}
	if out.Kind != isa.GPR {
		s.skipMove(out, holds.Negate(), then, otherwise)
		return
	}
	// The overwritten side should be the one whose register is free to go.
	if otherwise.IsConstant() && !then.IsConstant() || then.Op == ir.OpPhi && otherwise.Op != ir.OpPhi {
		holds, then, otherwise = holds.Negate(), otherwise, then
	}
	s.emit(isa.CMOVCC, updating(out, s.use(otherwise)), s.use(then)).Cond = holds
}

// skipMove stands in for the conditional move that vector and mask registers lack.
func (s *selector) skipMove(out isa.Operand, skip isa.Cond, then, otherwise *ir.Value) {
	s.sequence(func(e *emitter, regs []isa.Reg) {
		done := e.newLabel()
		e.jumpIf(skip, done)
		e.move(out.Kind, int(out.Size), regs[0], regs[2])
		e.put(isa.LABEL, label(done))
	})
	s.pin(pin{reg: out.Reg, role: regalloc.Def, tie: 2})
	s.pin(pin{reg: s.reg(otherwise)})
	s.pin(pin{reg: s.reg(then)})
}

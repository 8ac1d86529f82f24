package x86

import (
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// selectLegalizerIntrinsic emits an intrinsic if it is one that package target
// names, and reports whether it is.
func (s *selector) selectLegalizerIntrinsic(v *ir.Value) bool {
	switch first := len(s.code); v.Call().Name {
	case target.MaskToBits:
		s.assign(v, s.maskToBits(v.Arg(0)), first)
	case target.SumByteDistances:
		s.assign(v, s.binaryLanes(isa.VPSADBW, v.Arg(0), v.Arg(1), true), first)
	case target.SumProductPairs:
		s.assign(v, s.binaryLanes(isa.VPMADDWD, v.Arg(0), v.Arg(1), true), first)
	case target.BitsToMask:
		s.emit(isa.KMOVQ, s.define(v), s.use(v.Arg(0)))
	case target.AddWords:
		s.addWords(v, isa.ADD, isa.ADC)
	case target.SubtractWords:
		s.addWords(v, isa.SUB, isa.SBB)
	case target.SignedLessWords:
		s.compareWords(v, isa.CondL)
	case target.UnsignedLessWords:
		s.compareWords(v, isa.CondB)
	case target.SignedProduct, target.UnsignedProduct:
		s.multiplyWords(v)
	case target.CmpXchgPair:
		s.exchangePair(v)
	default:
		return false
	}
	return true
}

func (s *selector) exchangePair(v *ir.Value) {
	s.emit(isa.CMPXCHG16B, mem(s.reg(v.Arg(0)), 0, 16)).Prefix = isa.Lock
	places := [...]isa.Reg{isa.RAX, isa.RDX, isa.RBX, isa.RCX}
	for i, place := range places {
		s.pinUse(s.reg(v.Arg(1+i)), place)
	}
	results, _ := s.resultRegisters(v)
	for i, result := range results {
		s.pinDef(result.Reg, places[i])
	}
}

// resultRegisters returns a register for each result of an intrinsic that gives
// words, and how many there are up to the last that something needs.
func (s *selector) resultRegisters(v *ir.Value) (registers []isa.Operand, needed int) {
	for i, result := range resultsOf(v) {
		if result != nil && s.values[result.ID].reg != isa.NoReg {
			registers, needed = append(registers, s.define(result)), i+1
		} else {
			registers = append(registers, s.temp(ir.I64))
		}
	}
	return registers, needed
}

// addWords emits first on the lowest words, and carrying on the others.
func (s *selector) addWords(v *ir.Value, first, carrying isa.Op) {
	results, needed := s.resultRegisters(v)
	for i, op := 0, first; i < needed; i, op = i+1, carrying {
		s.twoAddress(op, results[i], v.Arg(i), v.Arg(len(results)+i), first == isa.ADD)
	}
}

// compareWords subtracts for the flags alone.
func (s *selector) compareWords(v *ir.Value, less isa.Cond) {
	count := v.NumArgs() / 2
	s.emit(isa.CMP, s.use(v.Arg(0)), s.source(v.Arg(count)))
	for i := 1; i < count; i++ {
		s.twoAddress(isa.SBB, s.temp(ir.I64), v.Arg(i), v.Arg(count+i), false)
	}
	s.setFromFlags(s.define(v), when(less))
}

func (s *selector) multiplyWords(v *ir.Value) {
	results, needed := s.resultRegisters(v)
	x, y := v.Arg(0), v.Arg(1)
	if s.canFold(x) || y.IsConstant() {
		x, y = y, x
	}
	switch low, high := results[0], results[1]; {
	case needed == 0:
	case needed == 1:
		s.selectMul(low, x, y)
	case v.Call().Name == target.UnsignedProduct:
		s.emit(isa.MULX, high, low, s.useOrLoad(y))
		s.pinUse(s.reg(x), isa.RDX)
	default:
		s.emit(isa.IMUL, s.useOrLoad(y))
		s.pinUse(s.reg(x), isa.RAX)
		s.pinDef(low.Reg, isa.RAX)
		s.pinDef(high.Reg, isa.RDX)
	}
}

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
	case target.BitsToMask:
		s.emit(isa.KMOVQ, s.define(v), s.use(v.Arg(0)))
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
	for i, result := range resultsOf(v) {
		if result != nil {
			s.pinDef(s.define(result).Reg, places[i])
		} else {
			s.pinDef(s.newVirt(ir.I64), places[i])
		}
	}
}

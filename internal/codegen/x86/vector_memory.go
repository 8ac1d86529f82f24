package x86

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

var (
	signMaskedMoveOps = laneOps{widths{2: isa.VPMASKMOVD, 3: isa.VPMASKMOVQ}, precisions{isa.VMASKMOVPS, isa.VMASKMOVPD}}
	// gatherOps and scatterOps take indices of 32 bits, and of 64.
	gatherOps = [2]laneOps{
		{widths{2: isa.VPGATHERDD, 3: isa.VPGATHERDQ}, precisions{isa.VGATHERDPS, isa.VGATHERDPD}},
		{widths{2: isa.VPGATHERQD, 3: isa.VPGATHERQQ}, precisions{isa.VGATHERQPS, isa.VGATHERQPD}},
	}
	scatterOps = [2]laneOps{
		{widths{2: isa.VPSCATTERDD, 3: isa.VPSCATTERDQ}, precisions{isa.VSCATTERDPS, isa.VSCATTERDPD}},
		{widths{2: isa.VPSCATTERQD, 3: isa.VPSCATTERQQ}, precisions{isa.VSCATTERQPS, isa.VSCATTERQPD}},
	}
)

// accessMask returns a mask for an access to a t, with the lanes past its end off.
func (s *selector) accessMask(mask *ir.Value, t ir.Type) isa.Operand {
	switch register := s.signsOf(s.carrierOf(mask)); {
	case t.Size() >= 16:
		return register
	case s.CPU.AVX512:
		return s.firstLanes(register, t.Lanes())
	default:
		return s.lanewise(isa.VMOVQ, register)
	}
}

func (s *selector) maskedLoad(v *ir.Value) isa.Operand {
	t, others := v.Type, v.Arg(2)
	mask, address := s.accessMask(v.Arg(1), t), s.address(v.Arg(0), vectorBytes(t))
	zeroWillDo := others.Op == ir.OpUndef || isZeroVector(others)
	if !s.CPU.AVX512 {
		loaded := s.lanewise(signMaskedMoveOps.of(t), mask, address)
		if zeroWillDo {
			return loaded
		}
		return s.blend(t, mask, loaded, s.held(others))
	}
	if !zeroWillDo {
		return s.blend(t, mask, address, s.held(others))
	}
	loaded := s.lanewise(maskedMoveOps.of(t), address)
	s.masked(mask, isa.Zeroing)
	return loaded
}

func (s *selector) maskedStore(v *ir.Value) {
	t, data := v.Arg(1).Type, s.held(v.Arg(1))
	mask, address := s.accessMask(v.Arg(2), t), s.address(v.Arg(0), vectorBytes(t))
	if s.CPU.AVX512 {
		s.emit(maskedMoveOps.of(t), address, data).Mask = mask.Reg
	} else {
		s.emit(signMaskedMoveOps.of(t), address, mask, data)
	}
}

// laneAddresses returns the memory operand for a vector of pointers to lanes
// of type t, and the vector whose register is its index.
func (s *selector) laneAddresses(pointers *ir.Value, t ir.Type) (isa.Operand, *ir.Value) {
	address, index := indexed(isa.NoReg, isa.NoReg, 1), pointers
	if pointers.Op == ir.OpPtrAdd && pointers.Arg(0).Op == ir.OpSplat {
		address.Reg, index = s.reg(pointers.Arg(0).Arg(0)), pointers.Arg(1)
		if scale := scaleOf(index); scale > 1 {
			address.Scale, index = uint8(scale), index.Arg(0)
		} else if index.Op == ir.OpMul && index.Arg(1).Op == ir.OpConst && index.Arg(1).Uint() <= 8 && bits.OnesCount64(index.Arg(1).Uint()) == 1 {
			address.Scale, index = uint8(index.Arg(1).Aux), index.Arg(0)
		}
		if (index.Op == ir.OpSExt || index.Op == ir.OpZExt && index.Has(ir.NonNeg)) && index.Arg(0).Type.Elem() == ir.I32 {
			index = index.Arg(0)
		}
	}
	address.Index = s.held(index).Reg
	return sized(address, laneBytes(t)), index
}

// spentMask returns a copy of a mask register, for an instruction that clears it.
func (s *selector) spentMask(mask *ir.Value, t ir.Type) isa.Reg {
	return s.compute(isa.KMOVQ, mask.Type, s.accessMask(mask, t)).Reg
}

func (s *selector) gather(v *ir.Value) isa.Operand {
	t := v.Type
	address, index := s.laneAddresses(v.Arg(0), t)
	op, out := gatherOps[laneBytes(index.Type)/8].of(t), s.temp(t)
	var in *instr
	if s.CPU.AVX512 {
		mask, others := s.spentMask(v.Arg(1), t), s.held(v.Arg(2))
		in = s.emit(op, updating(out, others), address)
		in.Mask = mask
	} else {
		mask, others := s.accessMask(v.Arg(1), t), s.held(v.Arg(2))
		in = s.emit(op, updating(out, others), address, updating(s.temp(t), mask))
	}
	in.IndexSize, in.early = uint8(vectorBytes(index.Type)), true
	return out
}

func (s *selector) scatter(v *ir.Value) {
	t, data := v.Arg(1).Type, s.held(v.Arg(1))
	address, index := s.laneAddresses(v.Arg(0), t)
	mask := s.spentMask(v.Arg(2), t)
	in := s.emit(scatterOps[laneBytes(index.Type)/8].of(t), address, data)
	in.Mask, in.IndexSize = mask, uint8(vectorBytes(index.Type))
}

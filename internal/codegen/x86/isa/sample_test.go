package isa

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// sampler makes seeded instructions that favour the corners of the encoding.
type sampler struct{ *rand.Rand }

func pick[T any](s sampler, choices ...T) T { return choices[s.IntN(len(choices))] }

// sample returns an instruction that probably fits f; a shorter form may too.
func (s sampler) sample(f *Form) Inst {
	inst := Inst{Op: f.Op}
	if f.traits&traitCondition != 0 {
		inst.Cond = Cond(s.IntN(16))
	}
	// Distinct registers, because gathers demand them.
	vectors := s.Perm(16)
	if f.scheme == evex {
		vectors = s.Perm(32)
	}
	for i, accepted := range shapes[f.shape].classes {
		if accepted == classNone {
			break
		}
		c := class(1) << pick(s, bits.TrailingZeros64(uint64(accepted)), bits.Len64(uint64(accepted))-1)
		if vector := X0 + Reg(vectors[i]); classM8 <= c && c <= classIndexZ {
			inst.Args[i] = s.memory(f, &inst, c, vector)
		} else {
			inst.Args[i] = s.operand(c, vector)
		}
		inst.N++
	}
	s.decorate(f, &inst)
	return inst
}

func (s sampler) decorate(f *Form, inst *Inst) {
	maybe := func(u use, prefix Prefix) {
		if f.allows&u != 0 && s.IntN(3) == 0 {
			inst.Prefix |= prefix
		}
	}
	if f.allows&useMask != 0 && s.IntN(3) != 0 {
		inst.Mask = K1 + Reg(s.IntN(7))
		maybe(useZeroing, Zeroing)
	}
	maybe(useBroadcast, Broadcast)
	maybe(useRounding, RoundNearest<<s.IntN(4))
	maybe(useSuppress, SuppressExceptions)
	maybe(useLock, Lock)
	if f.FlagsRead == FlagD {
		inst.Prefix = pick(s, 0, Rep, RepNE)
	}
}

func (s sampler) general() Reg { return RAX + Reg(s.IntN(16)) }

func (s sampler) operand(c class, vector Reg) Operand {
	step := func(first class) int { return bits.TrailingZeros64(uint64(c / first)) }
	switch {
	case c == classR8 && s.IntN(8) == 0:
		return Operand{Kind: GPR, Size: 1, Reg: AH + Reg(s.IntN(4))}
	case c <= classR64:
		return Operand{Kind: GPR, Size: 1 << step(classR8), Reg: s.general()}
	case c <= classA64:
		return Operand{Kind: GPR, Size: 1 << step(classA8), Reg: RAX}
	case c <= classNotA64:
		return Operand{Kind: GPR, Size: 2 << step(classNotA16), Reg: s.general()}
	case c == classCL:
		return Operand{Kind: GPR, Size: 1, Reg: RCX}
	case c <= classZ:
		return Operand{Kind: Vec, Size: 16 << step(classX), Reg: vector}
	case c == classX0:
		return Operand{Kind: Vec, Size: 16, Reg: X0}
	case c <= classUpperY:
		return Operand{Kind: Vec, Size: 16 << (step(classLowX) % 2), Reg: X0 + Reg(step(classLowX)/2*8+s.IntN(8))}
	case c == classK:
		return Operand{Kind: Mask, Reg: K0 + Reg(s.IntN(8))}
	case c == classST || c == classNotST0:
		return Operand{Kind: X87, Reg: ST0 + Reg(s.IntN(8))}
	case c == classST0:
		return Operand{Kind: X87, Reg: ST0}
	case c == classLabel:
		return Operand{Kind: Label, Reloc: pick(s, PLT, PCRel)}
	}
	return Operand{Kind: Imm, Value: pick(s, immediateSamples[c]...)}
}

var immediateSamples = map[class][]int64{
	classOne:      {1},
	classByteIn16: {0, -128, 127, 0xff80},
	classByteIn32: {0, -128, 127, 0xffffffff},
	classByteIn64: {0, -128, 127},
	classI8:       {0, 1, 7, 127, 128, 255},
	classI16:      {128, 0x1234, 0x8000},
	classI32:      {128, -129, math.MinInt32, 0x87654321},
	classSigned32: {128, -129, math.MinInt32, math.MaxInt32},
	classI64:      {1 << 31, math.MinInt64, 0x123456789abcdef},
}

func (s sampler) memory(f *Form, inst *Inst, c class, vector Reg) Operand {
	o := Operand{Kind: Mem, Size: uint8(f.MemorySize())}
	o.Reg = pick(s, s.general(), s.general(), RSP, RBP, R12, R13, NoReg)
	unit := pick(s, 1, 4, 8, int64(o.Size))
	o.Value = unit * pick[int64](s, 0, 1, -1, 127, 128, -128, -129, 0x12345)
	switch {
	case c >= classIndexX:
		o.Index, inst.IndexSize = vector, uint8(16*(c/classIndexX))
	case s.IntN(8) == 0:
		o.Reg, o.Reloc = RIP, pick(s, NoReloc, PCRel)
	case s.IntN(2) == 0:
		o.Index = s.general()
	}
	if o.Index != NoReg {
		o.Scale = pick[uint8](s, 0, 2, 4, 8)
	}
	if s.IntN(8) == 0 && !f.AddressOnly && o.Reg != NoReg && o.Reg != RIP {
		inst.Prefix |= pick(s, FS, GS, Address32)
	}
	return o
}

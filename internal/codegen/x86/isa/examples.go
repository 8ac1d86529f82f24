package isa

import "math/bits"

// Examples returns an instruction for each form, and a second one where the
// form takes either a register or memory. No register appears twice in one.
func Examples() []Inst {
	var examples []Inst
	for i := range forms {
		inRegisters, inMemory := forms[i].example(false), forms[i].example(true)
		if Lookup(&inRegisters) != nil {
			examples = append(examples, inRegisters)
		}
		if inMemory != inRegisters && Lookup(&inMemory) != nil {
			examples = append(examples, inMemory)
		}
	}
	return examples
}

func (f *Form) example(preferMemory bool) Inst {
	inst := Inst{Op: f.Op}
	if f.traits&traitCondition != 0 {
		inst.Cond = CondNE
	}
	if f.traits&traitNeedsMask != 0 {
		inst.Mask = K7
	}
	for i, accepted := range shapes[f.shape].classes {
		if accepted == classNone {
			break
		}
		if preferMemory && accepted&classAnyMemory != 0 {
			accepted &= classAnyMemory
		}
		c := accepted & -accepted
		inst.Args[i] = exampleOperand(c, Reg(i))
		if classM8 <= c && c <= classIndexZ {
			inst.Args[i] = Operand{Kind: Mem, Size: uint8(f.MemorySize()), Reg: RSI}
		}
		if classIndexX <= c && c <= classIndexZ {
			inst.Args[i].Index, inst.IndexSize = X7, uint8(16*(c/classIndexX))
		}
		inst.N++
	}
	return inst
}

func exampleOperand(c class, position Reg) Operand {
	step := func(first class) int { return bits.TrailingZeros64(uint64(c / first)) }
	switch {
	case c <= classR64:
		return Operand{Kind: GPR, Size: 1 << step(classR8), Reg: R8 + position}
	case c <= classA64:
		return Operand{Kind: GPR, Size: 1 << step(classA8), Reg: RAX}
	case c <= classNotA64:
		return Operand{Kind: GPR, Size: 2 << step(classNotA16), Reg: R8 + position}
	case c == classCL:
		return Operand{Kind: GPR, Size: 1, Reg: RCX}
	case c <= classZ:
		return Operand{Kind: Vec, Size: 16 << step(classX), Reg: X1 + position}
	case c == classX0:
		return Operand{Kind: Vec, Size: 16, Reg: X0}
	case c <= classUpperY:
		return Operand{Kind: Vec, Size: 16 << (step(classLowX) % 2), Reg: X1 + Reg(step(classLowX)/2*8) + position}
	case c == classK:
		return Operand{Kind: Mask, Reg: K1 + position}
	case c == classST0:
		return Operand{Kind: X87, Reg: ST0}
	case c <= classNotST0:
		return Operand{Kind: X87, Reg: ST2}
	case c == classLabel:
		return Operand{Kind: Label, Reloc: PCRel}
	}
	return Operand{Kind: Imm, Value: 3}
}

package isa

import "math"

// class is a set of descriptions of an operand. An operand fits a form when the
// descriptions that are true of it meet those that the form accepts.
type class uint64

const (
	classNone class = 1 << iota
	classR8
	classR16
	classR32
	classR64
	classA8 // the accumulator
	classA16
	classA32
	classA64
	classNotA16 // physical, and not the accumulator
	classNotA32
	classNotA64
	classCL
	classX
	classY
	classZ
	classX0
	classLowX // registers 0 to 7
	classLowY
	classUpperX // registers 8 to 15
	classUpperY
	classK
	classST
	classST0
	classNotST0
	classM8
	classM16
	classM32
	classM64
	classM80
	classM128
	classM256
	classM512
	classMemory
	classIndexX // memory with a vector index
	classIndexY
	classIndexZ
	classLabel
	classOne
	classByteIn16 // a sign-extended byte, at this operand size
	classByteIn32
	classByteIn64
	classI8 // fits, signed or unsigned
	classI16
	classI32
	classSigned32
	classI64

	classAnyMemory = classMemory<<1 - classM8
)

// use is a set of things that an instruction asks of its form.
type use uint8

const (
	useHighVector use = 1 << iota // registers 16 to 31
	useMask
	useZeroing
	useBroadcast
	useRounding
	useSuppress
	useLock
	useImpossible
)

// Lookup returns the form with the shortest encoding that fits inst, or nil.
// It chooses EVEX only when the operands need it, and treats a virtual register
// as one that needs no special encoding.
func Lookup(inst *Inst) *Form {
	var q query
	q.describe(inst)
	candidates := inst.Op.forms()
	for i := range candidates {
		if f := &candidates[i]; q.fits(f) && q.allowedBy(f, inst) {
			return f
		}
	}
	return nil
}

// query is an instruction in the terms that forms are matched by.
type query struct {
	classes  [4]class
	uses     use
	highByte bool
}

func (q *query) fits(f *Form) bool {
	accepts := &shapes[f.shape].classes
	return accepts[1]&q.classes[1] != 0 && accepts[0]&q.classes[0] != 0 &&
		accepts[2]&q.classes[2] != 0 && accepts[3]&q.classes[3] != 0
}

func (q *query) allowedBy(f *Form, inst *Inst) bool {
	return q.uses&^f.allows == 0 && (f.traits&traitNeedsMask == 0 || q.uses&useMask != 0) &&
		(!q.highByte || f.scheme == legacy && f.rex(inst) == 0)
}

func (q *query) describe(inst *Inst) {
	q.classes = [4]class{classNone, classNone, classNone, classNone}
	hasMemory := false
	for i := range inst.Args[:inst.N] {
		var c class
		switch o := &inst.Args[i]; o.Kind {
		case GPR:
			c = generalClass(o)
			q.highByte = q.highByte || o.Reg.isHighByte()
		case Vec:
			c = vectorClass(o)
			q.noteVector(o.Reg)
		case Mem:
			c, hasMemory = memoryClass(inst, o), true
			q.noteVector(o.Index)
		case Imm:
			c = immediateClass(o)
		case Label:
			c = classLabel
		case Mask:
			c = classK
		case X87:
			if c = classST | classNotST0; o.Reg == ST0 {
				c = classST | classST0
			}
		}
		q.classes[i] = c
	}
	if inst.Prefix != 0 || inst.Mask != NoReg {
		q.uses |= modifierUses(inst, hasMemory)
	}
}

func (q *query) noteVector(r Reg) {
	if X16 <= r && r <= X31 {
		q.uses |= useHighVector
	}
}

func modifierUses(inst *Inst, hasMemory bool) use {
	var uses use
	ask := func(asked bool, u use, possible bool) {
		if asked && possible {
			uses |= u
		} else if asked {
			uses |= useImpossible
		}
	}
	stores := inst.Args[0].Kind == Mem
	ask(inst.Mask != NoReg, useMask, inst.Mask != K0)
	ask(inst.Prefix&Zeroing != 0, useZeroing, inst.Mask != NoReg && !stores)
	ask(inst.Prefix&Broadcast != 0, useBroadcast, hasMemory)
	ask(inst.Prefix&roundings != 0, useRounding, !hasMemory)
	ask(inst.Prefix&SuppressExceptions != 0, useSuppress, !hasMemory)
	ask(inst.Prefix&Lock != 0, useLock, stores || hasMemory && inst.Op == XCHG)
	return uses
}

func generalClass(o *Operand) class {
	var all, accumulator, other class
	switch o.Size {
	case 1:
		all, accumulator = classR8, classA8
		if o.Reg == RCX || o.Reg >= FirstVirtual {
			all |= classCL
		}
	case 2:
		all, accumulator, other = classR16, classA16, classNotA16
	case 4:
		all, accumulator, other = classR32, classA32, classNotA32
	case 8:
		all, accumulator, other = classR64, classA64, classNotA64
	}
	switch {
	case o.Reg == RAX:
		return all | accumulator
	case o.Reg < FirstVirtual:
		return all | other
	}
	return all
}

func vectorClass(o *Operand) class {
	var c class
	switch {
	case o.Size == 64:
		return classZ
	case o.Reg == X0 && o.Size <= 16:
		return classX | classLowX | classX0
	case o.Reg < X8:
		c = classX | classLowX
	case o.Reg < X16:
		c = classX | classUpperX
	default:
		c = classX
	}
	if o.Size == 32 {
		return c << 1
	}
	return c
}

func memoryClass(inst *Inst, o *Operand) class {
	if !validAddress(o) {
		return 0
	}
	if inst.IndexSize != 0 {
		return classIndexX << (inst.IndexSize / 32)
	}
	if inst.Prefix&Broadcast != 0 && o.Size <= 8 {
		return classAnyMemory
	}
	switch o.Size {
	case 0:
		return classAnyMemory
	case 1:
		return classMemory | classM8
	case 2:
		return classMemory | classM16
	case 4:
		return classMemory | classM32
	case 8:
		return classMemory | classM64
	case 10:
		return classMemory | classM80
	case 16:
		return classMemory | classM128
	case 32:
		return classMemory | classM256
	case 64:
		return classMemory | classM512
	}
	return classMemory
}

func validAddress(o *Operand) bool {
	if o.Value != int64(int32(o.Value)) {
		return false
	}
	if o.RIPRelative() {
		return o.Index == NoReg && (o.Reg == NoReg || o.Reg == RIP)
	}
	return o.Index != RSP && o.Scale <= 8 && o.Scale&(o.Scale-1) == 0
}

func immediateClass(o *Operand) class {
	v := o.Value
	switch {
	case o.Reloc != NoReloc:
		return classI32 | classSigned32 | classI64
	case v == int64(int8(v)):
		const everything = classI64<<1 - classByteIn16
		if v == 1 {
			return everything | classOne
		}
		return everything
	}
	c := classI64
	if v == int64(int32(v)) {
		c |= classSigned32
	}
	if math.MinInt32 <= v && v <= math.MaxUint32 {
		c |= classI32
		if int32(v) == int32(int8(v)) {
			c |= classByteIn32
		}
	}
	if math.MinInt16 <= v && v <= math.MaxUint16 {
		c |= classI16
		if int16(v) == int16(int8(v)) {
			c |= classByteIn16
		}
	}
	if 0 <= v && v <= math.MaxUint8 {
		c |= classI8
	}
	return c
}

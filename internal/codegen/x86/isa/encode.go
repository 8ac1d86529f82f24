package isa

import (
	"encoding/binary"
	"math/bits"
)

// Encode appends inst, which must fit f and have physical registers, to code.
// An operand that names a symbol or label is encoded as four zero bytes: field
// is their offset in the result, or 0 if there is no such operand.
func (f *Form) Encode(code []byte, inst *Inst) (result []byte, field int) {
	s := &shapes[f.shape]
	if inst.Prefix&(FS|GS|Address32) != 0 {
		code = appendAddressPrefixes(code, inst.Prefix)
	}
	switch f.scheme {
	case legacy:
		code = f.appendLegacyPrefixes(code, inst)
	case vex:
		code = f.appendVEX(code, inst)
	case evex:
		code = f.appendEVEX(code, inst)
	}
	if f.lead != 0 {
		code = append(code, f.lead)
	}
	opcode := f.opcode + inst.number(s.inOpcode)&7
	if f.traits&traitCondition != 0 {
		opcode += byte(inst.Cond)
	}
	code = append(code, opcode)
	if s.rm != 0 {
		reg := (f.digit | inst.number(s.reg)&7) << 3
		if o := &inst.Args[s.rm-1]; o.Kind != Mem {
			code = append(code, 0xc0|reg|o.Reg.number()&7)
		} else if code = appendAddress(code, reg, o, f.displacementScale(inst)); o.Reloc != NoReloc {
			field = len(code) - 4
		}
	}
	if s.immediate != 0 {
		o := &inst.Args[s.immediate-1]
		value := o.Value
		if o.Kind == Label || o.Reloc != NoReloc {
			value, field = 0, len(code)
		}
		code = binary.LittleEndian.AppendUint64(code, uint64(value))[:len(code)+int(s.immediateSize)]
	} else if s.inImmediate != 0 {
		code = append(code, inst.number(s.inImmediate)<<4)
	}
	return code, field
}

// number returns the hardware number of the register that a field of a shape
// points to, or 0 if it points to none.
func (inst *Inst) number(slot uint8) byte {
	if slot == 0 {
		return 0
	}
	return inst.Args[(slot-1)&3].Reg.number()
}

// The bits of a REX prefix. VEX and EVEX hold the same ones.
const (
	rexB = 1 << iota
	rexX
	rexR
	rexW
	rexPrefix = 0x40
)

// extensionBits returns the fourth bits of the register numbers, and W.
func (f *Form) extensionBits(inst *Inst) byte {
	s := &shapes[f.shape]
	rex := inst.number(s.reg)&8>>1 | inst.number(s.inOpcode)&8>>3
	if f.traits&traitWide != 0 {
		rex |= rexW
	}
	if s.rm != 0 {
		o := &inst.Args[s.rm-1]
		if o.Reg != NoReg && o.Reg != RIP {
			rex |= o.Reg.number() & 8 >> 3
		}
		if o.Kind == Mem && o.Index != NoReg {
			rex |= o.Index.number() & 8 >> 2
		}
	}
	return rex
}

// rex returns a legacy form's REX prefix, or 0 if it needs none.
func (f *Form) rex(inst *Inst) byte {
	if rex := f.extensionBits(inst); rex != 0 {
		return rexPrefix | rex
	}
	for i := range inst.Args[:inst.N] {
		// Without a prefix these numbers mean ah, ch, dh and bh.
		if o := &inst.Args[i]; o.Size == 1 && o.Kind == GPR && RSP <= o.Reg && o.Reg <= RDI {
			return rexPrefix
		}
	}
	return 0
}

func appendAddressPrefixes(code []byte, prefix Prefix) []byte {
	if prefix&FS != 0 {
		code = append(code, 0x64)
	} else if prefix&GS != 0 {
		code = append(code, 0x65)
	}
	if prefix&Address32 != 0 {
		code = append(code, 0x67)
	}
	return code
}

func (f *Form) appendLegacyPrefixes(code []byte, inst *Inst) []byte {
	if f.traits&traitOperand16 != 0 || f.prefix == prefix66 {
		code = append(code, 0x66)
	}
	switch {
	case f.prefix == prefixF2 || inst.Prefix&RepNE != 0:
		code = append(code, 0xf2)
	case f.prefix == prefixF3 || inst.Prefix&Rep != 0:
		code = append(code, 0xf3)
	case inst.Prefix&Lock != 0:
		code = append(code, 0xf0)
	}
	if rex := f.rex(inst); rex != 0 {
		code = append(code, rex)
	}
	switch f.opcodeMap {
	case map0F:
		code = append(code, 0x0f)
	case map0F38:
		code = append(code, 0x0f, 0x38)
	case map0F3A:
		code = append(code, 0x0f, 0x3a)
	}
	return code
}

func (f *Form) appendVEX(code []byte, inst *Inst) []byte {
	rex := f.extensionBits(inst)
	last := ^inst.number(shapes[f.shape].vvvv)&15<<3 | f.length<<2 | f.prefix
	if rex&^rexR == 0 && f.opcodeMap == map0F {
		return append(code, 0xc5, ^rex&rexR<<5|last)
	}
	return append(code, 0xc4, ^rex<<5|f.opcodeMap, rex&rexW<<4|last)
}

func (f *Form) appendEVEX(code []byte, inst *Inst) []byte {
	s := &shapes[f.shape]
	rex, vvvv := f.extensionBits(inst), inst.number(s.vvvv)
	// The fifth bit of a register in ModRM.rm goes in X, and that of an index in V'.
	if o := &inst.Args[s.rm-1]; o.Kind != Mem {
		rex |= o.Reg.number() & 16 >> 3
	} else if inst.IndexSize != 0 {
		vvvv |= o.Index.number() & 16
	}
	const embedded = 0x10
	last := f.length << 5
	switch {
	case inst.Prefix&roundings != 0:
		last = byte(bits.TrailingZeros16(uint16(inst.Prefix&roundings/RoundNearest)))<<5 | embedded
	case inst.Prefix&SuppressExceptions != 0:
		last = embedded
	case inst.Prefix&Broadcast != 0:
		last |= embedded
	}
	if inst.Prefix&Zeroing != 0 {
		last |= 0x80
	}
	if inst.Mask != NoReg {
		last |= inst.Mask.number()
	}
	return append(code, 0x62,
		^rex<<5|^inst.number(s.reg)&16|f.opcodeMap,
		rex&rexW<<4|^vvvv&15<<3|4|f.prefix,
		last|^vvvv&16>>1)
}

// displacementScale returns the unit in which a one-byte displacement counts.
func (f *Form) displacementScale(inst *Inst) int32 {
	switch {
	case f.scheme != evex:
		return 1
	case inst.Prefix&Broadcast != 0 || f.traits&traitElementScale != 0:
		return int32(f.ElementSize())
	}
	return int32(f.MemorySize())
}

// appendAddress appends ModRM, SIB and displacement for a memory operand.
func appendAddress(code []byte, modRM byte, o *Operand, unit int32) []byte {
	const (
		hasSIB, noIndex    = 4, 4
		noBase             = 5
		hasByte, hasDouble = 0x40, 0x80
	)
	displacement := int32(o.Value)
	if o.Reloc != NoReloc {
		displacement = 0
	}
	if o.RIPRelative() {
		return binary.LittleEndian.AppendUint32(append(code, modRM|noBase), uint32(displacement))
	}
	sib := byte(noIndex << 3)
	if o.Index != NoReg {
		sib = byte(bits.TrailingZeros8(max(o.Scale, 1)))<<6 | o.Index.number()&7<<3
	}
	if o.Reg == NoReg {
		return binary.LittleEndian.AppendUint32(append(code, modRM|hasSIB, sib|noBase), uint32(displacement))
	}
	base := o.Reg.number() & 7
	scaled := displacement >> bits.TrailingZeros32(uint32(unit))
	switch {
	case o.Reloc != NoReloc || displacement != int32(int8(scaled))*unit:
		modRM |= hasDouble
	case displacement != 0 || base == noBase:
		modRM |= hasByte
	}
	if o.Index != NoReg || base == hasSIB {
		code = append(code, modRM|hasSIB, sib|base)
	} else {
		code = append(code, modRM|base)
	}
	switch {
	case modRM&hasByte != 0:
		return append(code, byte(scaled))
	case modRM&hasDouble != 0:
		return binary.LittleEndian.AppendUint32(code, uint32(displacement))
	}
	return code
}

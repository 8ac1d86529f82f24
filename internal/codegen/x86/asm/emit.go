package asm

import (
	"debug/elf"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

func (a *Assembler) encode(inst *isa.Inst, form *isa.Form) {
	if target := &inst.Args[0]; target.Kind == isa.Label && target.Reloc == isa.NoReloc && inst.Op != isa.CALL {
		s := stretch{kind: jump, target: int32(target.Value), size: shortBranchSize}
		if inst.Op == isa.JCC {
			s.kind, s.cond = conditionalJump, inst.Cond
		}
		a.addStretch(s)
		return
	}
	var field int
	if a.bytes, field = form.Encode(a.bytes, inst); field == 0 {
		return
	}
	for i := range inst.Args[:inst.N] {
		if o := inst.Args[i]; o.Kind == isa.Label || o.Reloc != isa.NoReloc {
			a.relocate(inst, o, field)
		}
	}
}

var relocationKinds = [...]struct {
	kind elf.R_X86_64
	use  object.Use
}{
	isa.PCRel:      {elf.R_X86_64_PC32, object.UseAddress},
	isa.PLT:        {elf.R_X86_64_PLT32, object.UseAddress},
	isa.GOTPCRel:   {elf.R_X86_64_GOTPCREL, object.UseSymbol},
	isa.GOTTPOff:   {elf.R_X86_64_GOTTPOFF, object.UseThreadLocal},
	isa.TLSGD:      {elf.R_X86_64_TLSGD, object.UseThreadLocal},
	isa.LocalLabel: {elf.R_X86_64_PC32, object.UseLabel},
	isa.TPOff:      {elf.R_X86_64_TPOFF32, object.UseThreadLocal},
}

// relocate records that the field of the instruction just encoded refers to o.
func (a *Assembler) relocate(inst *isa.Inst, o isa.Operand, field int) {
	if o.Reloc == isa.NoReloc {
		o = isa.Operand{Reloc: isa.LocalLabel, Sym: int32(o.Value)}
	}
	kind, addend := relocationKinds[o.Reloc].kind, o.Value
	if o.Reloc != isa.TPOff {
		// The processor measures from the instruction's end, the linker from the field.
		addend -= int64(len(a.bytes) - field)
	}
	// The X kinds let the linker bypass the table for a symbol that turns out to be near.
	switch inTable := o.Reloc == isa.GOTPCRel && o.Value == 0; {
	case o.Kind == isa.Label && o.Reloc == isa.PCRel:
		kind = elf.R_X86_64_PLT32
	case inTable && (inst.Op == isa.CALL || inst.Op == isa.JMP):
		kind = elf.R_X86_64_GOTPCRELX
	case inTable && inst.Op == isa.MOV && inst.Args[0].Kind == isa.GPR && inst.Args[0].Size == 8:
		kind = elf.R_X86_64_REX_GOTPCRELX
	}
	a.relocations = append(a.relocations, object.Relocation{
		Offset: int32(field), Target: o.Sym, Kind: uint32(kind), Use: relocationKinds[o.Reloc].use, Addend: addend,
	})
}

func (a *Assembler) print(inst *isa.Inst, form *isa.Form) {
	a.bytes = append(form.Print(append(a.bytes, '\t'), inst, (*nameMarker)(a)), '\n')
}

// nameMarker notes where names go in the text, and leaves it to the file to spell them.
type nameMarker Assembler

func (m *nameMarker) AppendSymbol(text []byte, symbol int32) []byte {
	m.relocations = append(m.relocations, object.Relocation{Offset: int32(len(text)), Target: symbol})
	return text
}

func (m *nameMarker) AppendLabel(text []byte, label int32) []byte {
	m.relocations = append(m.relocations, object.Relocation{Offset: int32(len(text)), Target: label, Use: object.UseLabel})
	return text
}

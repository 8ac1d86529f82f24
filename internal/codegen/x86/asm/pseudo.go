package asm

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

func (a *Assembler) addPseudo(inst *isa.Inst) error {
	first, second := &inst.Args[0], &inst.Args[1]
	switch inst.Op {
	case isa.LABEL:
		return a.defineLabel(first.Value)
	case isa.ALIGN:
		return a.align(first.Value, second.Value)
	case isa.CFIDefCFAOffset:
		return a.addFrameStep(object.DefCFAOffset, isa.RSP, first.Value)
	case isa.CFIDefCFARegister:
		return a.addFrameStep(object.DefCFARegister, first.Reg, 0)
	case isa.CFIDefCFA:
		return a.addFrameStep(object.DefCFA, first.Reg, second.Value)
	case isa.CFIOffset:
		return a.addFrameStep(object.SavedAt, first.Reg, second.Value)
	case isa.CFIRestore:
		return a.addFrameStep(object.Restore, first.Reg, 0)
	case isa.CFIRememberState:
		return a.addFrameStep(object.RememberState, isa.RSP, 0)
	case isa.CFIRestoreState:
		return a.addFrameStep(object.RestoreState, isa.RSP, 0)
	}
	return errors.New("the operation is missing")
}

func (a *Assembler) defineLabel(number int64) error {
	if number < 0 || number != int64(int32(number)) {
		return errors.New("the label's number is out of range")
	}
	for int64(len(a.labels)) <= number {
		a.labels = append(a.labels, label{offset: object.NoLabel})
	}
	if a.labels[number].offset != object.NoLabel {
		return errors.New("the label is defined twice")
	}
	a.labels[number] = label{offset: a.offset(), stretches: int32(len(a.stretches))}
	return nil
}

func (a *Assembler) align(boundary, limit int64) error {
	const largest = 1 << 16
	if boundary <= 0 || boundary > largest || boundary&(boundary-1) != 0 {
		return fmt.Errorf("the alignment is not a power of two up to %d", largest)
	}
	if limit <= 0 || limit >= boundary {
		limit = boundary - 1
	}
	a.result.Align = max(a.result.Align, int(boundary))
	if a.Format == object.Text {
		a.bytes = fmt.Appendf(a.bytes, "\t.p2align %d,,%d\n", bits.TrailingZeros64(uint64(boundary)), limit)
	} else {
		a.addStretch(stretch{kind: padding, boundary: int32(boundary), limit: int32(limit)})
	}
	return nil
}

// dwarfNumber returns the System V ABI's number for a general register.
func dwarfNumber(r isa.Reg) uint8 {
	return [...]uint8{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}[r-isa.RAX]
}

func (a *Assembler) addFrameStep(kind object.FrameKind, r isa.Reg, distance int64) error {
	if r < isa.RAX || r > isa.R15 {
		return errors.New("unwinding describes only general registers")
	}
	if kind == object.SavedAt && distance%8 != 0 || kind != object.SavedAt && distance < 0 {
		return errors.New("unwinding cannot describe this offset")
	}
	a.frame = append(a.frame, object.FrameStep{Offset: a.offset(), Kind: kind, Register: dwarfNumber(r), Distance: int(distance)})
	return nil
}

// addTLSCall emits the ABI's exact sequence. Its idle prefixes make room for
// the faster code that the linker may put in its place.
func (a *Assembler) addTLSCall(variable int32) {
	const resolver = "__tls_get_addr"
	if symbols := a.result.Symbols; len(symbols) == 0 || symbols[len(symbols)-1] != resolver {
		a.result.Symbols = append(symbols, resolver)
	}
	argument := isa.New(isa.LEA, isa.Operand{Kind: isa.GPR, Size: 8, Reg: isa.RDI}, isa.Operand{Kind: isa.Mem, Reloc: isa.TLSGD, Sym: variable})
	call := isa.New(isa.CALL, isa.Operand{Kind: isa.Label, Reloc: isa.PLT, Sym: int32(len(a.result.Symbols) - 1)})
	a.addBytes(0x66)
	a.emit(&argument, isa.Lookup(&argument))
	a.addBytes(0x66, 0x66, 0x48)
	a.emit(&call, isa.Lookup(&call))
}

func (a *Assembler) addBytes(bytes ...byte) {
	if a.Format == object.ELF {
		a.bytes = append(a.bytes, bytes...)
		return
	}
	for _, b := range bytes {
		a.bytes = fmt.Appendf(a.bytes, "\t.byte\t%#x\n", b)
	}
}

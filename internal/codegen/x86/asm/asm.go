// Package asm assembles one x86-64 function at a time, from instructions with
// physical registers to the machine code or AT&T text that package object adds
// to a file. It owns labels, branch sizes, padding and the choice of relocations.
package asm

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/whet-compiler/whet/internal/codegen/object"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
)

// NewFile returns an empty x86-64 file.
func NewFile(options object.Options) *object.File {
	const returnAddress = 16
	return object.NewFile(object.Architecture{
		Machine:    elf.EM_X86_64,
		Absolute32: uint32(elf.R_X86_64_32), Absolute64: uint32(elf.R_X86_64_64),
		Relative32: uint32(elf.R_X86_64_PC32), Relative64: uint32(elf.R_X86_64_PC64),
		Trap:          0xcc,
		ReturnAddress: returnAddress,
		EntryFrame: []object.FrameStep{
			{Kind: object.DefCFA, Register: dwarfNumber(isa.RSP), Distance: 8},
			{Kind: object.SavedAt, Register: returnAddress, Distance: -8},
		},
	}, options)
}

// Assembler assembles functions, reusing its buffers. Each goroutine needs its own.
type Assembler struct {
	// Format must be that of the file which the code is for.
	Format object.Format

	result *object.Code
	// In machine code, each of the stretches takes one byte until it is sized.
	bytes       []byte
	stretches   []stretch
	labels      []label
	relocations []object.Relocation
	frame       []object.FrameStep
	lines       []object.Line
}

// label is where a label is defined.
type label struct {
	// offset is object.NoLabel until it is defined.
	offset int32
	// stretches counts those before it.
	stretches int32
}

// Assemble returns the code of a function. It keeps no reference to its arguments.
func (a *Assembler) Assemble(fn *object.Function, insts []isa.Inst) (*object.Code, error) {
	a.result = &object.Code{Function: fn.Clone()}
	a.bytes, a.stretches, a.labels = a.bytes[:0], a.stretches[:0], a.labels[:0]
	a.relocations, a.frame, a.lines = a.relocations[:0], a.frame[:0], a.lines[:0]
	if len(fn.Positions) > 0 {
		a.notePosition(entryPosition(fn, insts))
	}
	for i := range insts {
		if err := a.add(&insts[i]); err != nil {
			return nil, fmt.Errorf("function %q, instruction %d (%s): %w", fn.Name, i, describe(&insts[i]), err)
		}
	}
	if len(a.bytes) == 0 {
		// An empty function would share its address with the next one.
		a.emit(&isa.Inst{Op: isa.UD2}, isa.Lookup(&isa.Inst{Op: isa.UD2}))
	}
	if err := a.finish(); err != nil {
		return nil, fmt.Errorf("function %q: %w", fn.Name, err)
	}
	return a.result, nil
}

func describe(inst *isa.Inst) string {
	return fmt.Sprintf("%v %+v", inst.Op, inst.Args[:min(int(inst.N), len(inst.Args))])
}

// entryPosition returns the position for a prologue that has none of its own.
func entryPosition(fn *object.Function, insts []isa.Inst) uint32 {
	pos := fn.Pos
	for i := 0; pos == 0 && i < len(insts); i++ {
		pos = insts[i].Pos
	}
	for range fn.Positions {
		if int(pos) >= len(fn.Positions) || fn.Positions[pos].InlinedAt == 0 {
			break
		}
		pos = fn.Positions[pos].InlinedAt
	}
	return pos
}

func (a *Assembler) offset() int32 { return int32(len(a.bytes)) }

// notePosition starts a row of the line table. Code of unknown position
// continues the row before it.
func (a *Assembler) notePosition(pos uint32) {
	last := len(a.lines) - 1
	switch {
	case pos == 0 || last >= 0 && a.lines[last].Pos == pos:
	case last >= 0 && a.lines[last].Offset == a.offset():
		a.lines[last].Pos = pos
	default:
		a.lines = append(a.lines, object.Line{Offset: a.offset(), Pos: pos})
	}
}

func (a *Assembler) add(inst *isa.Inst) error {
	if inst.Op.IsPseudo() && inst.Op != isa.TLSCall {
		return a.addPseudo(inst)
	}
	if err := a.checkOperands(inst); err != nil {
		return err
	}
	if len(a.result.Positions) > 0 {
		a.notePosition(inst.Pos)
	}
	if inst.Op == isa.TLSCall {
		a.addTLSCall(inst.Args[0].Sym)
		return nil
	}
	form := isa.Lookup(inst)
	if form == nil {
		return errors.New("no form takes these operands")
	}
	a.emit(inst, form)
	return nil
}

// checkOperands finds the mistakes that isa.Lookup lets pass.
func (a *Assembler) checkOperands(inst *isa.Inst) error {
	registers, references := inst.Mask, 0
	for i := range inst.Args[:inst.N] {
		o := &inst.Args[i]
		registers |= o.Reg | o.Index
		switch {
		case o.Reg == isa.NoReg && isa.GPR <= o.Kind && o.Kind <= isa.X87:
			return errors.New("a register is missing")
		case o.Reloc == isa.NoReloc:
			continue
		case o.Reloc != isa.LocalLabel && uint(o.Sym) >= uint(len(a.result.Symbols)):
			return errors.New("the symbol is not in the function's list")
		case o.Kind == isa.Imm && o.Reloc != isa.TPOff, o.Reloc == isa.Absolute:
			return errors.New("an absolute address is not position-independent")
		}
		references++
	}
	switch {
	case registers >= isa.FirstVirtual:
		return errors.New("a register is still virtual")
	case references > 1:
		return errors.New("two operands refer to symbols")
	case int(inst.Pos) >= len(a.result.Positions) && len(a.result.Positions) > 0:
		return errors.New("the position is not in the function's table")
	}
	return nil
}

func (a *Assembler) emit(inst *isa.Inst, form *isa.Form) {
	if a.Format == object.Text {
		a.print(inst, form)
	} else {
		a.encode(inst, form)
	}
}

// finish gives the result its own copy of the buffers.
func (a *Assembler) finish() error {
	code := a.result
	if err := a.sizeStretches(); err != nil {
		return err
	}
	code.Bytes = a.expandStretches()
	code.Labels = make([]int32, len(a.labels))
	for i, l := range a.labels {
		code.Labels[i] = a.finalOffset(l)
	}
	code.Relocations = shifted(a.stretches, a.relocations, func(r *object.Relocation) *int32 { return &r.Offset })
	code.Frame = shifted(a.stretches, a.frame, func(s *object.FrameStep) *int32 { return &s.Offset })
	code.Lines = shifted(a.stretches, a.lines, func(l *object.Line) *int32 { return &l.Offset })
	return nil
}

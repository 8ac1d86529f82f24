// Package aarch64 reads AArch64 assembly, with NEON and SVE, and describes its
// instructions for the machine model. It checks operands' syntax only: the
// models list which instructions exist.
package aarch64

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// Parser reads instructions for a processor whose SVE registers have VectorBytes.
type Parser struct{ VectorBytes int }

// description is one instruction on its way to steps.
type description struct {
	Parser
	mnemonic string
	traits   trait
	operands []operand
	// address is the memory operand, and increment what follows it in a post-indexed access.
	address, increment *operand
}

// Parse describes one instruction, given without label or comment.
func (p Parser) Parse(text string) (machine.Instruction, error) {
	d, err := p.split(text)
	if err != nil {
		return machine.Instruction{}, err
	}
	d.traits = traitsOf(d.mnemonic)
	result := machine.Instruction{Mnemonic: d.mnemonic, Flow: FlowOf(d.mnemonic), Fusible: true, TestsFlags: d.mnemonic == "b.cond"}
	step := machine.Step{Form: d.form()}
	step.Kin = kinOf(step.Form)
	d.addRegisters(&step)
	if result.Flow == machine.Call {
		for r := range machine.Reg(8) {
			step.Writes = append(step.Writes, firstGeneral+r, firstVector+r)
		}
	}
	if d.address != nil && d.traits&(loads|stores) != 0 {
		d.addAccess(&step)
	} else {
		step.Value, step.Idiom = d.value(), d.idiom()
	}
	result.Steps = []machine.Step{step}
	if d.increment != nil || d.address != nil && d.address.updates {
		result.Steps = append(result.Steps, d.writeBack())
	}
	return result, nil
}

// FormOf returns the name under which models price an instruction. The update
// of a base register is priced apart, so it reports whether there is one.
func FormOf(text string) (form machine.Form, updatesBase bool, err error) {
	d, err := Parser{}.split(text)
	return d.form(), d.increment != nil || d.address != nil && d.address.updates, err
}

func (p Parser) split(text string) (d description, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	end := strings.IndexAny(text+" ", " \t")
	d = description{Parser: p, mnemonic: canonical(text[:end])}
	arrangement := ""
	if dot := strings.IndexByte(d.mnemonic, '.'); dot > 1 {
		d.mnemonic, arrangement = d.mnemonic[:dot], d.mnemonic[dot:]
	}
	if d.operands, err = parseOperands(text[end:], arrangement); err != nil {
		return d, err
	}
	if at := slices.IndexFunc(d.operands, func(o operand) bool { return o.kind == memory }); at >= 0 {
		if d.address = &d.operands[at]; at+2 == len(d.operands) {
			d.increment, d.operands = &d.operands[at+1], d.operands[:at+1]
		}
	}
	return d, nil
}

func (d *description) form() machine.Form {
	shapes := make([]string, 0, len(d.operands))
	for i, o := range d.operands {
		isTarget := o.kind == immediate && i == len(d.operands)-1 && (FlowOf(d.mnemonic) != machine.Next || strings.HasPrefix(d.mnemonic, "adr"))
		switch {
		case isTarget:
			shapes = append(shapes, "name")
		case o.shape == "", o.kind == modifier && (i > 0 && d.operands[i-1].kind == immediate || o.word == "lsl" && o.value == 0):
		case o.kind != register && i > 0 && traitsOf(d.mnemonic)&takesPattern != 0:
		default:
			shapes = append(shapes, o.shape)
		}
	}
	return machine.Form{Mnemonic: d.mnemonic, Operands: cmp.Or(strings.Join(shapes, ","), machine.NoOperands)}
}

func appendRegisters(to []machine.Reg, o *operand) []machine.Reg {
	for _, r := range o.registers {
		if r != machine.NoReg {
			to = append(to, r)
		}
	}
	for i := range o.parts {
		to = appendRegisters(to, &o.parts[i])
	}
	return to
}

func (d *description) writes(position int) bool {
	if d.traits&writesSecond != 0 {
		return position == 1
	}
	return d.traits&writesNothing == 0 && position == 0 || d.traits&writesTwo != 0 && position == 1
}

// keepsDestination reports whether part of the first operand's old value survives or is an input.
func (d *description) keepsDestination() bool {
	isLogicWithImmediate := (d.mnemonic == "orr" || d.mnemonic == "bic") && len(d.operands) > 1 && d.operands[1].kind == immediate
	return d.traits&keepsDestination != 0 || d.operands[0].isLane || isLogicWithImmediate ||
		slices.ContainsFunc(d.operands, func(o operand) bool { return o.merges })
}

func (d *description) addRegisters(step *machine.Step) {
	for i := range d.operands {
		o := &d.operands[i]
		accumulates := i == 0 && d.traits&accumulatesFirst != 0 || i == 3 && d.traits&accumulatesLast != 0
		writes := o.kind == register && d.writes(i)
		switch {
		case o.kind == condition:
			step.Reads = append(step.Reads, flags)
		case accumulates && o.kind == register:
			step.Accumulator = o.registers[0]
		case !writes || d.keepsDestination():
			step.Reads = appendRegisters(step.Reads, o)
		}
		if writes {
			step.Writes = appendRegisters(step.Writes, o)
		}
	}
	if d.traits&readsFlags != 0 {
		step.Reads = append(step.Reads, flags)
	}
	if d.traits&setsFlags != 0 {
		step.Writes = append(step.Writes, flags)
	}
}

func (d *description) idiom() machine.Idiom {
	if len(d.operands) != 2 || d.mnemonic != "mov" && d.mnemonic != "fmov" && d.mnemonic != "movi" {
		return machine.NoIdiom
	}
	switch to, from := &d.operands[0], &d.operands[1]; {
	case to.kind != register || to.isLane || to.size == 0:
	case from.kind == immediate && from.value == 0 && from.symbol == 0, from.isGeneral() && from.registers[0] == machine.NoReg:
		return machine.Zeroing
	case to.shape == from.shape && to.isGeneral():
		return machine.GeneralMove
	case to.shape == from.shape:
		return machine.VectorMove
	}
	return machine.NoIdiom
}

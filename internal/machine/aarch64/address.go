package aarch64

import (
	"cmp"
	"strings"

	"github.com/whet-compiler/whet/internal/machine"
)

// sum adds to a base register, with the given sign, a register or immediate and its modifier.
// It returns nil for a modifier that does not multiply.
func sum(base machine.Reg, sign int64, rest []operand) *machine.Sum {
	result := &machine.Sum{Base: base}
	if len(rest) > 1 && rest[1].word != "mul" {
		if word := rest[1].word; word != "lsl" && !strings.HasSuffix(word, "xtw") && !strings.HasSuffix(word, "xtx") {
			return nil
		}
		sign <<= rest[1].value & 63
	}
	switch {
	case len(rest) == 0:
	case rest[0].kind == register:
		result.Index, result.Scale = rest[0].registers[0], sign
	default:
		result.Offset, result.Symbol = sign*rest[0].value, rest[0].symbol
	}
	return result
}

// value returns the result as a sum, for the operations that addresses are made with.
func (d *description) value() *machine.Sum {
	if len(d.operands) == 0 || !d.operands[0].isGeneral() || d.operands[0].registers[0] == machine.NoReg {
		return nil
	}
	target, sources := d.operands[0].registers[0], d.operands[1:]
	if count, ok := d.elementCount(); ok {
		switch d.mnemonic[:3] {
		case "inc":
			return &machine.Sum{Base: target, Offset: count}
		case "dec":
			return &machine.Sum{Base: target, Offset: -count}
		}
		return &machine.Sum{Offset: count}
	}
	if len(sources) == 1 && (sources[0].isGeneral() || sources[0].kind != register) {
		switch d.mnemonic {
		case "mov", "sxtw", "uxtw", "adrp", "adr":
			return sum(machine.NoReg, 1, sources)
		case "neg":
			return sum(machine.NoReg, -1, sources)
		}
	}
	if len(sources) < 2 || !sources[0].isGeneral() {
		return nil
	}
	switch first := sources[0].registers[0]; d.mnemonic {
	case "add", "adds":
		return sum(first, 1, sources[1:])
	case "sub", "subs":
		return sum(first, -1, sources[1:])
	case "addvl":
		return sum(first, int64(d.VectorBytes), sources[1:])
	case "lsl", "sbfiz", "ubfiz":
		if sources[1].kind == immediate {
			return &machine.Sum{Index: first, Scale: 1 << (sources[1].value & 63)}
		}
	}
	return nil
}

// memorySize returns the bytes that a mnemonic's last letter stands for, or 0.
func memorySize(mnemonic string) int {
	return 1 << (strings.IndexByte("bhwd", mnemonic[len(mnemonic)-1]) + 1) >> 1
}

// elementCount returns the number that incd, cntw and the like work with.
func (d *description) elementCount() (int64, bool) {
	size := memorySize(d.mnemonic)
	if d.traits&takesPattern == 0 || len(d.mnemonic) != 4 || size == 0 || len(d.operands) > 1 && d.operands[1].word != "all" {
		return 0, false
	}
	return int64(d.VectorBytes/size) * max(d.operands[len(d.operands)-1].value, 1), true
}

func (d *description) addAccess(step *machine.Step) {
	if step.Kind = machine.Load; d.traits&stores != 0 {
		step.Kind = machine.Store
	}
	data, parts := &d.operands[0], d.address.parts
	address := sum(parts[0].registers[0], 1, parts[1:])
	if data.kind != register || address == nil || strings.Contains(d.address.shape, "z") {
		return
	}
	step.Access = machine.Access{Address: *address, Size: d.accessSize(data), Vector: !data.isGeneral()}
	if parts[len(parts)-1].word == "mul" {
		step.Access.Address.Offset *= int64(step.Access.Size / len(data.registers))
	}
	if step.Kind == machine.Store && data.isGeneral() && len(d.operands) == 2 {
		step.Value = &machine.Sum{Base: data.registers[0]}
	}
}

func (d *description) accessSize(data *operand) int {
	size, named := data.size, memorySize(d.mnemonic)
	switch {
	case d.mnemonic == "ldpsw":
		size = 4
	case data.isGeneral() && named != 8:
		size = cmp.Or(named, size)
	case data.shape == "p":
		size = d.VectorBytes / 8
	case data.shape == "z":
		size = d.VectorBytes
	case strings.HasPrefix(d.mnemonic, "ld1rq"):
		size = 16
	case len(d.mnemonic) > 3 && d.mnemonic[3] == 'r' && !data.isGeneral():
		size = cmp.Or(named, data.element)
	case size == 0 && data.element != 0:
		size = d.VectorBytes / data.element * named
	}
	if len(d.operands) == 3 && d.operands[1].shape == data.shape {
		size *= 2
	}
	return size * len(data.registers)
}

// writeBack is the update of the base register, which waits neither for memory nor for the data.
func (d *description) writeBack() machine.Step {
	base, amount := d.address.parts[0].registers[0], d.address.parts[1:]
	step := machine.Step{Form: machine.Form{Mnemonic: "add", Operands: "x,x,i"}, Reads: []machine.Reg{base}, Writes: []machine.Reg{base}}
	if d.increment != nil {
		amount, step.Reads = []operand{*d.increment}, appendRegisters(step.Reads, d.increment)
	}
	step.Value = sum(base, 1, amount)
	return step
}

package isa

import (
	"math/bits"
	"strconv"
)

// Names spells the symbols and labels that operands refer to by number.
type Names interface {
	AppendSymbol(text []byte, symbol int32) []byte
	AppendLabel(text []byte, label int32) []byte
}

// Print appends inst, which must fit f, in AT&T syntax. A virtual register
// shows as %v and its number.
func (f *Form) Print(text []byte, inst *Inst, names Names) []byte {
	for _, p := range prefixWords[:3] {
		if inst.Prefix&p.prefix != 0 {
			text = append(append(text, p.word...), ' ')
		}
	}
	text = append(text, spellings[f.name].text...)
	if f.traits&traitCondition != 0 {
		text = append(text, inst.Cond.String()...)
	}
	if f.suffix != 0 && f.traits&traitNoSuffix == 0 {
		text = append(text, f.suffix)
	}
	separator := "\t"
	rounding := inst.Prefix & (roundings | SuppressExceptions)
	for i := int(inst.N) - 1; i >= 0; i-- {
		text, separator = append(text, separator...), ", "
		if rounding != 0 && inst.Args[i].Kind == Vec {
			text = append(text, '{')
			text = append(text, roundingNames[bits.TrailingZeros16(uint16(rounding/RoundNearest))]...)
			text, rounding = append(text, "}, "...), 0
		}
		if f.traits&traitStar != 0 {
			text = append(text, '*')
		}
		text = f.appendOperand(text, inst, &inst.Args[i], names)
	}
	if inst.Mask != NoReg {
		text = append(AppendRegister(append(text, '{'), inst.Mask, 0), '}')
	}
	if inst.Prefix&Zeroing != 0 {
		text = append(text, "{z}"...)
	}
	return text
}

// prefixWords lists the printed spellings first.
var prefixWords = [...]struct {
	word   string
	prefix Prefix
}{{"lock", Lock}, {"rep", Rep}, {"repne", RepNE}, {"repe", Rep}, {"repz", Rep}, {"repnz", RepNE}}

// roundingNames is in the order of the prefixes, from RoundNearest.
var roundingNames = [...]string{"rn-sae", "rd-sae", "ru-sae", "rz-sae", "sae"}

var relocSuffixes = [Absolute + 1]string{
	PLT: "@PLT", GOTPCRel: "@GOTPCREL", GOTTPOff: "@GOTTPOFF", TLSGD: "@TLSGD", TPOff: "@TPOFF",
}

func (f *Form) appendOperand(text []byte, inst *Inst, o *Operand, names Names) []byte {
	switch o.Kind {
	case Imm:
		return appendExpression(append(text, '$'), o, names)
	case Label:
		if o.Reloc == NoReloc {
			return names.AppendLabel(text, int32(o.Value))
		}
		return appendExpression(text, o, names)
	case Mem:
		text = appendMemory(text, inst, o, names)
		if inst.Prefix&Broadcast != 0 {
			text = strconv.AppendInt(append(text, "{1to"...), int64(f.MemorySize()/f.ElementSize()), 10)
			text = append(text, '}')
		}
		return text
	}
	return AppendRegister(text, o.Reg, o.Size)
}

func appendExpression(text []byte, o *Operand, names Names) []byte {
	switch o.Reloc {
	case NoReloc:
		return strconv.AppendInt(text, o.Value, 10)
	case LocalLabel:
		text = names.AppendLabel(text, o.Sym)
	default:
		text = append(names.AppendSymbol(text, o.Sym), relocSuffixes[o.Reloc]...)
	}
	if o.Value == 0 {
		return text
	}
	if o.Value > 0 {
		text = append(text, '+')
	}
	return strconv.AppendInt(text, o.Value, 10)
}

func appendMemory(text []byte, inst *Inst, o *Operand, names Names) []byte {
	if inst.Prefix&FS != 0 {
		text = append(text, "%fs:"...)
	} else if inst.Prefix&GS != 0 {
		text = append(text, "%gs:"...)
	}
	if o.Value != 0 || o.Reloc != NoReloc || o.Reg == NoReg {
		text = appendExpression(text, o, names)
	}
	if o.RIPRelative() {
		return append(text, "(%rip)"...)
	}
	if o.Reg == NoReg && o.Index == NoReg {
		return text
	}
	size := uint8(8)
	if inst.Prefix&Address32 != 0 {
		size = 4
	}
	text = append(text, '(')
	if o.Reg != NoReg {
		text = AppendRegister(text, o.Reg, size)
	}
	if o.Index != NoReg {
		if inst.IndexSize != 0 {
			size = inst.IndexSize
		}
		text = AppendRegister(append(text, ','), o.Index, size)
		if o.Scale > 1 {
			text = append(text, ',', '0'+o.Scale)
		}
	}
	return append(text, ')')
}

// generalNames is indexed by the logarithm of the size, then by hardware number.
var generalNames = [4][16]string{
	{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"},
	{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"},
	{"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"},
	{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"},
}

// specialNames starts at RIP.
var specialNames = [...]string{"rip", "ah", "ch", "dh", "bh"}

// AppendRegister appends the AT&T name of r at the given width in bytes.
func AppendRegister(text []byte, r Reg, size uint8) []byte {
	text = append(text, '%')
	switch {
	case r >= FirstVirtual || r == NoReg:
		return strconv.AppendInt(append(text, 'v'), int64(r), 10)
	case r < X0:
		return append(text, generalNames[bits.TrailingZeros8(size|8)][r.number()]...)
	case r < K0:
		return strconv.AppendInt(append(text, "xyz"[size/32], 'm', 'm'), int64(r.number()), 10)
	case r < ST0:
		return append(text, 'k', '0'+r.number())
	case r == ST0:
		return append(text, "st"...)
	case r < RIP:
		return append(text, 's', 't', '(', '0'+r.number(), ')')
	}
	return append(text, specialNames[r-RIP]...)
}

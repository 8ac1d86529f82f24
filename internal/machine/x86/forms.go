package x86

import (
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/machine"
)

// FormOf returns the name under which models price an instruction's operation.
func FormOf(inst *isa.Inst) machine.Form {
	operands := make([]string, inst.N)
	for i := range operands {
		operands[i] = operandKind(inst, &inst.Args[i])
	}
	form := machine.Form{Mnemonic: strings.ToLower(inst.Op.String()), Operands: strings.Join(operands, ",")}
	if inst.N == 0 {
		form.Operands = machine.NoOperands
	}
	return form
}

func operandKind(inst *isa.Inst, o *isa.Operand) string {
	switch {
	case o.Kind == isa.GPR:
		return "r" + strconv.Itoa(8*int(o.Size))
	case o.Kind == isa.Vec:
		return vectorKind(int(o.Size))
	case o.Kind != isa.Mem:
		return [...]string{isa.Mask: "k", isa.X87: "st", isa.Imm: "i", isa.Label: "label"}[o.Kind]
	case inst.IndexSize != 0:
		return "m" + vectorKind(int(inst.IndexSize))
	case inst.Op == isa.LEA && o.Reg != isa.NoReg && o.Index != isa.NoReg && (o.Value != 0 || o.Reloc != isa.NoReloc):
		return "full"
	case inst.Op == isa.LEA && o.Scale > 1:
		return "scaled"
	}
	if size := isa.Lookup(inst).MemorySize(); size != 0 {
		return "m" + strconv.Itoa(8*size)
	}
	return "m"
}

func vectorKind(size int) string { return [...]string{"x", "y", "z"}[size/32] }

func memoryOperand(inst *isa.Inst) int {
	return slices.IndexFunc(inst.Args[:inst.N], func(o isa.Operand) bool { return o.Kind == isa.Mem })
}

// RegisterForm returns the form that has a register in place of inst's memory operand, if there is one.
func RegisterForm(inst *isa.Inst) (machine.Form, bool) {
	at := memoryOperand(inst)
	if at < 0 || inst.IndexSize != 0 {
		return machine.Form{}, false
	}
	size := uint8(isa.Lookup(inst).MemorySize())
	twin := *inst
	twin.Prefix &^= isa.Broadcast | isa.Lock
	for _, twin.Args[at] = range [...]isa.Operand{
		{Kind: isa.Vec, Size: max(size, 16), Reg: isa.X1},
		{Kind: isa.GPR, Size: size, Reg: isa.RBX},
		{Kind: isa.GPR, Size: 4, Reg: isa.RBX},
		{Kind: isa.Mask, Reg: isa.K1},
		{Kind: isa.X87, Reg: isa.ST1},
	} {
		if isa.Lookup(&twin) != nil {
			return FormOf(&twin), true
		}
	}
	return machine.Form{}, false
}

// gatherLanes counts the elements of a gather or scatter.
func gatherLanes(inst *isa.Inst, form *isa.Form, mnemonic string) int {
	indexSize, data := 4, inst.Args[1-memoryOperand(inst)]
	if strings.Contains(mnemonic, "erq") {
		indexSize = 8
	}
	return min(int(inst.IndexSize)/indexSize, int(data.Size)/form.MemorySize())
}

// selfCancelling tells whether an operation's result is the same for any two
// equal inputs, and whether it is then zero at no cost.
func selfCancelling(mnemonic string) (independent, zero bool) {
	switch strings.TrimPrefix(mnemonic, "v") {
	case "xor", "sub", "pxor", "pxord", "pxorq", "xorps", "xorpd", "psubb", "psubw", "psubd", "psubq":
		return true, true
	case "pcmpeqb", "pcmpeqw", "pcmpeqd", "pcmpeqq", "pcmpgtb", "pcmpgtw", "pcmpgtd", "pcmpgtq", "pandn", "andnps", "andnpd":
		return true, false
	}
	return false, false
}

// IsVectorMove reports whether a mnemonic copies a whole vector.
func IsVectorMove(mnemonic string) bool {
	name := strings.TrimPrefix(mnemonic, "v")
	return strings.HasPrefix(name, "movap") || strings.HasPrefix(name, "movup") || strings.HasPrefix(name, "movdq")
}

// stackEffect is how many values an x87 instruction pushes, or minus how many it pops.
func stackEffect(mnemonic string) int {
	switch {
	case mnemonic[0] != 'f' || mnemonic == "fldcw" || mnemonic == "fldenv":
		return 0
	case strings.HasPrefix(mnemonic, "fld") || slices.Contains([]string{"fild", "fptan", "fsincos", "fxtract", "fdecstp"}, mnemonic):
		return 1
	case strings.HasSuffix(mnemonic, "compp"):
		return -2
	case strings.HasSuffix(mnemonic, "p") || slices.Contains([]string{"fpatan", "fyl2x", "fyl2xp1"}, mnemonic):
		return -1
	}
	return 0
}

// Print returns an instruction in AT&T syntax, with one name for every symbol and label.
func Print(inst *isa.Inst) string { return string(isa.Lookup(inst).Print(nil, inst, anonymous{})) }

type anonymous struct{}

func (anonymous) AppendSymbol(text []byte, _ int32) []byte { return append(text, "target"...) }
func (anonymous) AppendLabel(text []byte, _ int32) []byte  { return append(text, "target"...) }

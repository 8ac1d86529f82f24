package x86

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// asmOperand is an input or output of inline assembly.
type asmOperand struct {
	output, early bool
	// codes is its constraint without modifiers: alternatives separated by bars.
	codes string
	// t is Void for an aggregate in memory.
	t ir.Type
	// An indirect operand has a pointer. Otherwise an input has a value, and
	// an output the index of its result.
	pointer, value *ir.Value
	result         int

	asmPlace
	// location is its register, memory or immediate. Registers are numbered as pins.
	location isa.Operand
}

// asmPlace is where a constraint puts an operand.
type asmPlace struct {
	// kind is None for a condition of the flags.
	kind    isa.Kind
	allowed regalloc.RegSet
	cond    isa.Cond
	// partner is the operand at the other end of a tie.
	partner *asmOperand
}

// parseConstraints pairs LLVM's constraints with a call's arguments and results.
func parseConstraints(v *ir.Value) (operands []*asmOperand, clobbers regalloc.RegSet, err error) {
	call, args, results := v.Call(), 0, 0
	for _, text := range strings.FieldsFunc(call.Constraints, func(c rune) bool { return c == ',' }) {
		if name, ok := strings.CutPrefix(text, "~"); ok {
			// Memory, the flags and the x87 stack hold nothing across the call anyway.
			if r := namedRegister(name); isRegister(&r) && r.Reg != isa.RSP {
				clobbers |= regSet(r.Reg)
			}
			continue
		}
		o := &asmOperand{codes: strings.TrimLeft(text, "=*&%")}
		modifiers := strings.TrimSuffix(text, o.codes)
		o.output, o.early = strings.Contains(modifiers, "="), strings.Contains(modifiers, "&")
		switch indirect := strings.Contains(modifiers, "*"); {
		case o.output && !indirect && results < len(call.Sig.Results):
			o.t, o.result = call.Sig.Results[results].Type, results
			results++
		case o.output && !indirect || args == v.NumArgs() || indirect && v.Arg(args).Type != ir.Ptr:
			return nil, 0, errConstraintCount
		case indirect:
			if o.pointer = v.Arg(args); args < len(call.Elements) {
				o.t = call.Elements[args]
			}
			args++
		default:
			o.value, o.t = v.Arg(args), v.Arg(args).Type
			args++
		}
		operands = append(operands, o)
	}
	if args != v.NumArgs() || results != len(call.Sig.Results) {
		return nil, 0, errConstraintCount
	}
	return operands, clobbers, nil
}

var errConstraintCount = errors.New("constraints that do not match its operands")

// namedRegister reads a name in braces; a high byte stands for its whole register.
func namedRegister(code string) isa.Operand {
	r, _ := isa.ParseRegister(strings.Trim(code, "{}"))
	if r.Reg >= isa.AH {
		r.Reg += isa.RAX - isa.AH
	}
	return r
}

// placeOperands takes the first alternative that suits every operand.
func placeOperands(operands []*asmOperand, cpu *CPU) (err error) {
	alternatives := 1
	for _, o := range operands {
		alternatives = max(alternatives, 1+strings.Count(o.codes, "|"))
	}
	for n := range alternatives {
		if err = placeAlternative(operands, n, cpu); err == nil {
			break
		}
	}
	return err
}

func placeAlternative(operands []*asmOperand, n int, cpu *CPU) error {
	codes := make([]string, len(operands))
	for i, o := range operands {
		alternatives := strings.Split(o.codes, "|")
		o.asmPlace, codes[i] = asmPlace{}, alternatives[min(n, len(alternatives)-1)]
		if tie, err := strconv.Atoi(codes[i]); err == nil && 0 <= tie && tie < i && o.value != nil && operands[tie].output && operands[tie].partner == nil {
			o.partner, operands[tie].partner = operands[tie], o
		}
	}
	for i, o := range operands {
		var placed bool
		if o.partner != nil && !o.output {
			o.kind = o.partner.kind
			placed = o.kind == isa.Mem && o.t == o.partner.t || cpu.fitsRegister(o.t, o.kind)
		} else {
			placed = o.place(codes[i], cpu)
		}
		if !placed {
			return fmt.Errorf("the constraint %q on this operand of type %s", o.codes, o.t)
		}
	}
	return nil
}

// place picks the cheapest of the places that the codes allow.
func (o *asmOperand) place(codes string, cpu *CPU) bool {
	if name, ok := strings.CutPrefix(codes, "{@cc"); ok {
		o.cond, ok = isa.CondNamed(strings.TrimSuffix(name, "}"))
		return ok && o.output && o.partner == nil && o.t.IsInt() && !o.t.IsVector()
	}
	var immediate, symbolic, memory bool
	// These hold the registers of the operand's own kind, and of any other.
	var native, foreign asmPlace
	ownKind, _ := registerType(o.t)
	for codes = strings.ReplaceAll(codes, "X", "irvm"); codes != ""; {
		var code string
		code, codes = cutCode(codes)
		kind, allowed := registersFor(code, cpu)
		switch {
		case strings.Contains("moV", code):
			memory = o.pointer != nil || !o.output
		case kind == isa.None:
			immediate = immediate || o.value != nil && fitsImmediate(o.value, code)
			symbolic = symbolic || o.value != nil && o.value.Op == ir.OpAddr && (code == "i" || code == "s")
		case kind == ownKind && cpu.fitsRegister(o.t, kind):
			native.kind, native.allowed = kind, native.allowed|allowed
		case cpu.fitsRegister(o.t, kind):
			foreign.kind, foreign.allowed = kind, allowed
		}
	}
	if native.kind == isa.None {
		native = foreign
	}
	switch isInMemory := o.pointer != nil && o.partner == nil; {
	case immediate, symbolic && native.kind == isa.None:
		o.kind = isa.Imm
	case memory && (isInMemory || native.kind == isa.None):
		o.kind = isa.Mem
	default:
		o.kind, o.allowed = native.kind, native.allowed
	}
	return o.kind != isa.None
}

// cutCode splits off a letter, two letters after a caret, or a name in braces.
func cutCode(codes string) (code, rest string) {
	length := 1
	switch codes[0] {
	case '^':
		length = min(3, len(codes))
	case '{':
		length = max(1, 1+strings.IndexByte(codes, '}'))
	}
	return codes[:length], codes[length:]
}

// withHighByte are the registers whose second byte has a name.
const withHighByte regalloc.RegSet = 0xf

func registersFor(code string, cpu *CPU) (isa.Kind, regalloc.RegSet) {
	const general = allGeneral &^ (1 << (isa.RSP - isa.RAX))
	switch code {
	case "r", "q", "l", "p":
		return isa.GPR, general
	case "R":
		return isa.GPR, general & 0xff
	case "Q":
		return isa.GPR, withHighByte
	case "a", "b", "c", "d":
		code = "{" + code + "x}"
	case "S", "D":
		code = "{" + code + "i}"
	case "x", "^Yi", "^Yt", "^Y2":
		return isa.Vec, lowVectors
	case "v":
		return isa.Vec, allVectors
	case "^Yz":
		code = "{xmm0}"
	case "k", "^Yk":
		if cpu.AVX512 {
			return isa.Mask, allMasks
		}
	}
	if r := namedRegister(code); code[0] == '{' && isRegister(&r) && r.Reg != isa.RSP {
		return r.Kind, regSet(r.Reg)
	}
	return isa.None, 0
}

func (c *CPU) fitsRegister(t ir.Type, kind isa.Kind) bool {
	own, _ := registerType(t)
	if action, _ := c.TypeAction(t); action != target.Legal || t == ir.Void || t == ir.F80 || !isRegister(&isa.Operand{Kind: kind}) {
		return false
	}
	return own == kind || t.Size() <= 8 && (own == isa.GPR || kind == isa.GPR)
}

// immediateRanges has the bounds of the constraints on integer constants.
var immediateRanges = map[string][2]int64{
	"I": {0, 31}, "J": {0, 63}, "K": {-128, 127}, "M": {0, 3}, "N": {0, 255}, "O": {0, 127},
	"e": {-1 << 31, 1<<31 - 1}, "Z": {0, 1<<32 - 1}, "L": {0xff, 1<<32 - 1},
}

func fitsImmediate(v *ir.Value, code string) bool {
	n, isInteger := v.IntConst()
	if !isInteger || v.Type.IsVector() {
		return false
	}
	bounds, bounded := immediateRanges[code]
	if bounds[0] >= 0 {
		n = int64(v.Uint())
	}
	return code == "i" || code == "n" || bounded && bounds[0] <= n && n <= bounds[1]
}

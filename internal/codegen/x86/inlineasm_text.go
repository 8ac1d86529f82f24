package x86

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// asmSyntax finds the parts of inline assembly that are not instructions.
var asmSyntax = sync.OnceValue(func() (syntax struct{ variants, escape, comment, label, prefix *regexp.Regexp }) {
	syntax.variants = regexp.MustCompile(`(?s)\$\$|\$\((.*?)(?:\$\|.*?)?\$\)`)
	syntax.escape = regexp.MustCompile(`\$(?:\$|\d+|\{[^}]*\})?`)
	syntax.comment = regexp.MustCompile(`(?s)/\*.*?\*/|(?:#|//)[^\n]*`)
	syntax.label = regexp.MustCompile(`^([\w.$]+)\s*:\s*`)
	syntax.prefix = regexp.MustCompile(`(?i)^(?:lock|rep|repn?[ez])$`)
	return syntax
})

// symbolPrefix starts the name by which the text refers to one of the function's numbered symbols.
const symbolPrefix = ".Lwhet.symbol."

func (a *inlineAsm) expand(e *emitter, regs []isa.Reg) {
	if a.call.Call().Name == "" {
		return
	}
	text, err := a.substitute(e, regs)
	if err == nil {
		err = e.assembleText(text)
	}
	if err != nil && e.err == nil {
		e.err = e.f.Unsupported(a.call.Pos, "inline assembly with "+err.Error())
	}
}

// substitute returns the AT&T variant of the text, with its operands spelled out.
func (a *inlineAsm) substitute(e *emitter, regs []isa.Reg) (text string, err error) {
	syntax := asmSyntax()
	text = syntax.variants.ReplaceAllStringFunc(a.call.Call().Name, func(match string) string {
		if match == "$$" {
			return match
		}
		return syntax.variants.FindStringSubmatch(match)[1]
	})
	text = syntax.escape.ReplaceAllStringFunc(text, func(escape string) string {
		// Labels never leave their statement, so ${:uid} need not be unique.
		if plain, ok := map[string]string{"$$": "$", "${:uid}": "0", "${:comment}": "#", "${:private}": ".L"}[escape]; ok {
			return plain
		}
		number, modifier, _ := strings.Cut(strings.Trim(escape, "${}"), ":")
		spelled := ""
		if n, failure := strconv.Atoi(number); failure == nil && 0 <= n && n < len(a.operands) {
			spelled = spellOperand(a.operands[n].resolve(e.frame, regs), modifier)
		}
		if spelled == "" {
			err = fmt.Errorf("the operand %s", escape)
		}
		return spelled
	})
	return text, err
}

// resolve returns an operand's location with physical registers, in the width of its type.
func (o *asmOperand) resolve(f *frame, regs []isa.Reg) isa.Operand {
	location := o.location
	for _, r := range []*isa.Reg{&location.Reg, &location.Index} {
		if *r >= firstVirt {
			*r = regs[*r-firstVirt]
		}
	}
	if location.Kind == isa.Mem {
		f.resolve(&location)
	}
	return sized(location, int(o.t.Size()))
}

// modifierSizes has the widths in which modifiers name general and vector registers.
var modifierSizes = map[string]isa.Operand{
	"b": gpr(0, 1), "w": gpr(0, 2), "k": gpr(0, 4), "q": gpr(0, 8), "x": vec(0, 16), "t": vec(0, 32), "g": vec(0, 64),
}

// spellOperand returns "" if the modifier does not apply to the operand.
func spellOperand(o isa.Operand, modifier string) string {
	width, resizes := modifierSizes[modifier]
	plain := modifier == "" || modifier == "h" || resizes
	switch {
	case o.Kind == isa.Imm && plain:
		return "$" + spellExpression(o)
	case o.Kind == isa.Imm && modifier == "n" && o.Reloc == isa.NoReloc:
		return spellExpression(imm(-o.Value))
	case o.Kind == isa.Imm && (modifier == "c" || modifier == "P" || modifier == "p"):
		return spellExpression(o)
	case o.Kind == isa.Imm && modifier == "a", o.Kind == isa.Mem && (plain || modifier == "P"):
		return spellMemory(o)
	case o.Kind == isa.Mem && modifier == "H":
		return spellMemory(displaced(o, 8, 0))
	case o.Kind == isa.GPR && modifier == "a":
		return spellMemory(mem(o.Reg, 0, 0))
	case o.Kind == isa.GPR && modifier == "A":
		return "*" + spellRegister(o.Reg, 8)
	case o.Kind == isa.GPR && modifier == "h" && regSet(o.Reg)&withHighByte != 0:
		return spellRegister(o.Reg+isa.AH-isa.RAX, 1)
	case isRegister(&o) && modifier == "":
		return spellRegister(o.Reg, o.Size)
	case resizes && o.Kind == width.Kind:
		return spellRegister(o.Reg, width.Size)
	}
	return ""
}

func spellRegister(r isa.Reg, size uint8) string { return string(isa.AppendRegister(nil, r, size)) }

func spellExpression(o isa.Operand) string {
	if o.Reloc != isa.NoReloc {
		return fmt.Sprintf("%s%d%+d", symbolPrefix, o.Sym, o.Value)
	}
	return strconv.FormatInt(o.Value, 10)
}

func spellMemory(o isa.Operand) string {
	// Without a displacement the text may put its own in front.
	displacement := strings.TrimPrefix(spellExpression(o), "0")
	switch {
	case o.Reloc != isa.NoReloc:
		return displacement + "(%rip)"
	case o.Reg == isa.NoReg:
		return spellExpression(o)
	case o.Index == isa.NoReg:
		return displacement + "(" + spellRegister(o.Reg, 8) + ")"
	}
	return fmt.Sprintf("%s(%s,%s,%d)", displacement, spellRegister(o.Reg, 8), spellRegister(o.Index, 8), max(1, o.Scale))
}

// asmStatement is a label, or else an instruction or directive.
type asmStatement struct {
	text    string
	isLabel bool
	number  int32
}

func (e *emitter) splitStatements(text string) (statements []asmStatement) {
	syntax, prefix := asmSyntax(), ""
	for _, line := range strings.FieldsFunc(syntax.comment.ReplaceAllString(text, " "), func(c rune) bool { return c == '\n' || c == ';' }) {
		line = strings.TrimSpace(line)
		for match := syntax.label.FindStringSubmatch(line); match != nil; match = syntax.label.FindStringSubmatch(line) {
			statements, line = append(statements, asmStatement{match[1], true, e.newLabel()}), line[len(match[0]):]
		}
		if syntax.prefix.MatchString(line) {
			prefix += line + " "
		} else if line != "" {
			statements, prefix = append(statements, asmStatement{text: prefix + line}), ""
		}
	}
	if prefix != "" {
		statements = append(statements, asmStatement{text: prefix})
	}
	return statements
}

func (e *emitter) assembleText(text string) (err error) {
	statements := e.splitStatements(text)
	for i := 0; i < len(statements) && err == nil; i++ {
		switch statement := statements[i]; {
		case statement.isLabel:
			e.put(isa.LABEL, label(statement.number))
		case statement.text[0] == '.':
			err = e.assembleDirective(statement.text)
		default:
			err = e.assembleInstruction(statements, i)
		}
	}
	return err
}

// assembleDirective accepts only alignment.
func (e *emitter) assembleDirective(text string) error {
	words := strings.Fields(text)
	bytes, err := strconv.ParseUint(words[len(words)-1], 0, 8)
	switch words[0] {
	case ".p2align":
		bytes = 1 << bytes
	case ".align", ".balign":
	default:
		bytes = 0
	}
	const cacheLine = 64
	if err != nil || len(words) != 2 || bytes == 0 || bytes > cacheLine || bytes&(bytes-1) != 0 {
		return fmt.Errorf("the directive %q", text)
	}
	e.put(isa.ALIGN, imm(int64(bytes)), imm(0))
	return nil
}

func (e *emitter) assembleInstruction(statements []asmStatement, at int) error {
	var undefined error
	// The statement's own labels get the complements of their numbers.
	inst, err := isa.Parse(statements[at].text, func(name string) int32 {
		if number, found := findLabel(statements, at, name); found {
			return ^number
		}
		number, found := e.symbolNumber(name)
		if !found {
			undefined = fmt.Errorf("the label %s of another statement", name)
		}
		return number
	})
	if err := errors.Join(err, undefined); err != nil {
		return err
	}
	for i := range inst.N {
		switch o := &inst.Args[i]; {
		case o.Reloc == isa.Absolute || o.Sym < 0 && (o.Reloc != isa.PCRel || o.Kind == isa.Label && o.Value != 0):
			return fmt.Errorf("an address that is not position-independent in %q", inst.Op)
		case o.Sym < 0 && o.Kind == isa.Label:
			*o = label(^o.Sym)
		case o.Sym < 0:
			o.Reloc, o.Sym = isa.LocalLabel, ^o.Sym
		case o.Kind == isa.Label:
			o.Reloc = isa.PLT
		}
	}
	inst.Pos = e.pos
	e.out = append(e.out, inst)
	return nil
}

// findLabel looks for a name, or forward or backward for a number such as 1f or 1b.
func findLabel(statements []asmStatement, at int, name string) (int32, bool) {
	step := 1
	switch direction := strings.TrimLeft(name, "0123456789"); direction {
	case name:
		at = 0
	case "b":
		step = -1
		fallthrough
	default:
		name = strings.TrimSuffix(name, direction)
	}
	for ; 0 <= at && at < len(statements); at += step {
		if statements[at].isLabel && statements[at].text == name {
			return statements[at].number, true
		}
	}
	return 0, false
}

// symbolNumber numbers an operand's symbol, or one that the text names.
func (e *emitter) symbolNumber(name string) (int32, bool) {
	if digits, ok := strings.CutPrefix(name, symbolPrefix); ok {
		number, err := strconv.ParseUint(digits, 10, 31)
		return int32(number), err == nil && int(number) < len(e.symbols)
	}
	if name == "" || name == "." || strings.HasPrefix(name, ".L") || strings.TrimLeft(name, "0123456789") != name {
		return 0, false
	}
	return e.symbolic(isa.Mem, isa.PCRel, &ir.Symbol{Name: name}).Sym, true
}

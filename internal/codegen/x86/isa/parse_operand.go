package isa

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseRegister returns the register with the given name, which has no %.
func ParseRegister(name string) (Operand, bool) {
	name = strings.ToLower(name)
	for width := range generalNames {
		if i := slices.Index(generalNames[width][:], name); i >= 0 {
			return Operand{Kind: GPR, Size: 1 << width, Reg: RAX + Reg(i)}, true
		}
	}
	if i := slices.Index(specialNames[:], name); i > 0 {
		return Operand{Kind: GPR, Size: 1, Reg: RIP + Reg(i)}, true
	}
	if name == "st" {
		name = "st(0)"
	}
	for _, file := range numberedFiles {
		digits, opens := strings.CutPrefix(name, file.before)
		digits, closes := strings.CutSuffix(digits, file.after)
		if n, err := strconv.ParseUint(digits, 10, 8); opens && closes && err == nil && n < file.count {
			file.first.Reg += Reg(n)
			return file.first, true
		}
	}
	return Operand{}, false
}

var numberedFiles = [...]struct {
	before, after string
	count         uint64
	first         Operand
}{
	{"xmm", "", 32, Operand{Kind: Vec, Size: 16, Reg: X0}},
	{"ymm", "", 32, Operand{Kind: Vec, Size: 32, Reg: X0}},
	{"zmm", "", 32, Operand{Kind: Vec, Size: 64, Reg: X0}},
	{"k", "", 8, Operand{Kind: Mask, Reg: K0}},
	{"st(", ")", 8, Operand{Kind: X87, Reg: ST0}},
}

func parsePercentRegister(text string) (Operand, error) {
	name, marked := strings.CutPrefix(strings.TrimSpace(text), "%")
	o, ok := ParseRegister(name)
	if !marked || !ok {
		return Operand{}, fmt.Errorf("unknown register %q", text)
	}
	return o, nil
}

// operandText takes in an operand's decorations. It returns the rest, which is
// empty for a rounding mode, if the instruction has room for it.
func (p *parser) operandText(whole string) (string, error) {
	if whole == "" {
		return "", errors.New("an operand is missing")
	}
	text, err := p.cutDecorations(whole)
	if text != "" && int(p.inst.N) == len(p.inst.Args) {
		return "", errors.New("too many operands")
	}
	return text, err
}

func (p *parser) addOperand(whole string) error {
	text, err := p.operandText(whole)
	if err != nil || text == "" {
		return err
	}
	if text[0] == '*' {
		p.indirect, text = true, strings.TrimSpace(text[1:])
	}
	o := &p.inst.Args[p.inst.N]
	p.inst.N++
	switch {
	case strings.HasPrefix(text, "$"):
		o.Kind = Imm
		return p.parseExpression(text[1:], o)
	case strings.HasPrefix(text, "%fs:"):
		p.inst.Prefix, text = p.inst.Prefix|FS, text[4:]
	case strings.HasPrefix(text, "%gs:"):
		p.inst.Prefix, text = p.inst.Prefix|GS, text[4:]
	case strings.HasPrefix(text, "%"):
		*o, err = parsePercentRegister(text)
		return err
	}
	o.Kind = Mem
	return p.parseMemory(text, o)
}

func (p *parser) parseMemory(text string, o *Operand) error {
	open := strings.LastIndexByte(text, '(')
	if open < 0 || !strings.HasSuffix(text, ")") || !strings.Contains(text[open:], "%") {
		return p.parseExpression(text, o)
	}
	if displacement := strings.TrimSpace(text[:open]); displacement != "" {
		if err := p.parseExpression(displacement, o); err != nil {
			return err
		}
	}
	base, rest, _ := strings.Cut(text[open+1:len(text)-1], ",")
	index, scale, _ := strings.Cut(rest, ",")
	if strings.EqualFold(strings.TrimSpace(base), "%rip") && rest == "" {
		if o.Reg = RIP; o.Reloc == Absolute {
			o.Reloc = PCRel
		}
		return nil
	}
	if o.RIPRelative() {
		return errors.New("this relocation needs (%rip)")
	}
	if scale = strings.TrimSpace(scale); scale != "" && scale != "1" {
		if scale != "2" && scale != "4" && scale != "8" {
			return fmt.Errorf("bad scale %q", scale)
		}
		o.Scale = scale[0] - '0'
	}
	var err error
	if o.Reg, err = p.parseAddressRegister(base, false); err == nil {
		o.Index, err = p.parseAddressRegister(index, true)
	}
	return err
}

func (p *parser) parseAddressRegister(text string, isIndex bool) (Reg, error) {
	if strings.TrimSpace(text) == "" {
		return NoReg, nil
	}
	o, err := parsePercentRegister(text)
	switch {
	case err != nil:
		return NoReg, err
	case o.Kind == Vec && isIndex:
		p.inst.IndexSize = o.Size
	case o.Kind == GPR && o.Size == 4:
		p.inst.Prefix |= Address32
	case o.Kind != GPR || o.Size != 8:
		return NoReg, fmt.Errorf("%s cannot be part of an address", text)
	}
	return o.Reg, nil
}

// parseExpression reads a sum of products of numbers, and at most one added
// symbol. Parentheses may only enclose the whole.
func (p *parser) parseExpression(text string, o *Operand) error {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "(") && strings.HasSuffix(rest, ")") {
		rest = rest[1 : len(rest)-1]
	}
	for term := int64(1); ; {
		rest = strings.TrimLeft(rest, " \t+")
		if strings.HasPrefix(rest, "-") {
			term, rest = -term, rest[1:]
			continue
		}
		word, isName, after := cutWord(rest)
		rest = strings.TrimSpace(after)
		multiplied := strings.HasPrefix(rest, "*")
		if isName && term == 1 && !multiplied && o.Reloc == NoReloc {
			o.Sym, term = p.symbol(word), 0
			o.Reloc, rest = cutReloc(rest)
		} else if number, err := strconv.ParseUint(word, 0, 64); err == nil && !isName {
			term *= int64(number)
		} else {
			break
		}
		if multiplied {
			rest = rest[1:]
			continue
		}
		if o.Value, term = o.Value+term, 1; rest == "" {
			return nil
		}
		if rest[0] != '+' && rest[0] != '-' {
			break
		}
	}
	return fmt.Errorf("unsupported expression %q", text)
}

// cutWord splits off a number or a name. Names include 1f and 1b, which refer
// to numbered labels.
func cutWord(text string) (word string, isName bool, rest string) {
	if strings.HasPrefix(text, `"`) {
		word, rest, isName = cutQuoted(text)
		return word, isName, rest
	}
	end := strings.IndexAny(text, " \t+-*/@()%<>&|^~!,\":")
	if end < 0 {
		end = len(text)
	}
	word = text[:end]
	afterDigits := strings.TrimLeft(word, "0123456789")
	return word, word != "" && (afterDigits == word || afterDigits == "f" || afterDigits == "b"), text[end:]
}

// cutQuoted splits off the quoted name that text starts with.
func cutQuoted(text string) (name, rest string, closed bool) {
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return string(unquoted), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", "", false
}

func cutReloc(text string) (Reloc, string) {
	for reloc, suffix := range relocSuffixes {
		if suffix != "" && len(text) >= len(suffix) && strings.EqualFold(text[:len(suffix)], suffix) {
			return Reloc(reloc), strings.TrimSpace(text[len(suffix):])
		}
	}
	return Absolute, text
}

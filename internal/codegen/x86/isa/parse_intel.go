package isa

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseIntel is Parse for Intel syntax, in the dialects of GNU as, LLVM, icc and MASM.
func ParseIntel(text string, symbol func(name string) int32) (Inst, error) {
	p := parser{symbol: symbol}
	inst, err := p.parseIntel(text)
	if err != nil {
		return Inst{}, &ParseError{err, strings.TrimSpace(text)}
	}
	return inst, nil
}

func (p *parser) parseIntel(text string) (Inst, error) {
	mnemonic, rest := p.cutMnemonic(text)
	op, predicate := p.intelOp(mnemonic)
	if op == NoOp {
		return Inst{}, fmt.Errorf("unknown instruction %q", mnemonic)
	}
	for _, operand := range splitOperands(rest) {
		if err := p.addIntelOperand(operand); err != nil {
			return Inst{}, err
		}
	}
	if inst, ok := p.fitIntel(op); ok && predicate < 0 {
		return inst, nil
	}
	if predicate >= 0 && p.inst.N < 4 {
		p.inst.Args[p.inst.N] = Operand{Kind: Imm, Value: int64(predicate)}
		p.inst.N++
		if inst, ok := p.fitIntel(op); ok {
			return inst, nil
		}
	}
	return Inst{}, fmt.Errorf("no form of %s takes these operands", mnemonic)
}

var intelSynonyms = [...][2]string{{"sal", "shl"}, {"movabs", "mov"}, {"wait", "fwait"}, {"fcompi", "fcomip"}, {"fucompi", "fucomip"}}

// intelOp finds a mnemonic's operation, and the predicate that is spelled in it, or -1.
func (p *parser) intelOp(mnemonic string) (op Op, predicate int) {
	for _, synonym := range intelSynonyms {
		if mnemonic == synonym[0] {
			mnemonic = synonym[1]
		}
	}
	if stem, cond, conditional := cutCondition(mnemonic); conditional {
		p.inst.Cond, mnemonic = cond, stem+"cc"
	}
	if op = OpNamed(mnemonic); op != NoOp {
		return op, -1
	}
	if name, predicate, ok := cutPredicate(mnemonic); ok {
		return OpNamed(name), predicate
	}
	return NoOp, -1
}

// fitIntel completes the parsed instruction with the first of op's forms that it can be.
func (p *parser) fitIntel(op Op) (Inst, bool) {
	memory := slices.IndexFunc(p.inst.Args[:], func(o Operand) bool { return o.Kind == Mem })
	if op == MOVSX && p.inst.Args[1].Size == 4 {
		op = MOVSXD
	}
	// MASM writes the address that lea takes with OFFSET.
	if op == LEA && p.inst.Args[1].Kind == Imm {
		p.inst.Args[1].Kind, memory = Mem, 1
	}
	// Without a size, only a form that has one size can be meant.
	var found Inst
	candidates := op.forms()
	for i := range candidates {
		f := &candidates[i]
		p.indirect = f.traits&traitStar != 0
		inst, ok := p.fit(f)
		switch {
		case !ok:
		case memory < 0 || inst.Args[memory].Kind == Label && p.inst.Args[memory].Size == 0:
			return inst, true
		case inst.Args[memory].Kind == Label:
		case p.inst.Args[memory].Size == 0 || p.inst.Prefix&Broadcast != 0 || p.inst.IndexSize != 0:
			if found.Op != NoOp && found != inst {
				return Inst{}, false
			}
			found = inst
		case p.inst.Args[memory].Size == inst.Args[memory].Size || f.MemorySize() == 0:
			return inst, true
		}
	}
	return found, found.Op != NoOp
}

func (p *parser) addIntelOperand(whole string) error {
	text, err := p.operandText(whole)
	if err != nil || text == "" {
		return err
	}
	o := &p.inst.Args[p.inst.N]
	p.inst.N++
	if register, ok := ParseRegister(text); ok {
		*o = register
		return nil
	}
	e := intelExpression{parser: p, operand: o, sign: 1}
	for rest := text; rest != ""; rest = strings.TrimLeft(rest, " \t") {
		if rest, err = e.next(rest); err != nil {
			return err
		}
	}
	return e.finish(text)
}

// intelExpression collects an operand that is not a register. Brackets only say that
// it is memory, so 8[rax][rcx*4] and [rax+4*rcx+8] are the same sum.
type intelExpression struct {
	*parser
	operand            *Operand
	sign               int64
	terms, depth       int
	isMemory, isOffset bool
}

var intelSizes = [...]struct {
	word string
	size uint8
}{
	{"byte", 1}, {"word", 2}, {"dword", 4}, {"qword", 8}, {"mmword", 8}, {"tbyte", 10}, {"xword", 10},
	{"oword", 16}, {"xmmword", 16}, {"ymmword", 32}, {"zmmword", 64},
}

// next takes in one token, or one product.
func (e *intelExpression) next(text string) (rest string, err error) {
	switch text[0] {
	case '[':
		e.isMemory = true
		e.depth++
	case ']':
		e.depth--
	case '-':
		e.sign = -e.sign
	case '+', '(', ')', ':':
	default:
		word, rest := cutIntelWord(text)
		if e.takeKeyword(strings.ToLower(word), rest) {
			return rest, nil
		}
		factor := "1"
		if after, multiplied := strings.CutPrefix(rest, "*"); multiplied {
			if factor, rest = cutIntelWord(strings.TrimSpace(after)); !startsWithDigit(factor) {
				word, factor = factor, word
			}
		}
		return rest, e.addTerm(word, factor)
	}
	return text[1:], nil
}

func (e *intelExpression) takeKeyword(word, rest string) bool {
	for _, s := range intelSizes {
		if word == s.word {
			e.operand.Size, e.isMemory = s.size, true
			return true
		}
	}
	switch segment := strings.HasPrefix(rest, ":"); {
	case word == "bcst":
		e.inst.Prefix |= Broadcast
	case word == "offset":
		e.isOffset = true
	case word == "fs" && segment:
		e.inst.Prefix, e.isMemory = e.inst.Prefix|FS, true
	case word == "gs" && segment:
		e.inst.Prefix, e.isMemory = e.inst.Prefix|GS, true
	default:
		return segment || word == "ptr" || word == "short" || word == "near"
	}
	return true
}

func (e *intelExpression) addTerm(word, factor string) error {
	o := e.operand
	scale, isNumber := intelNumber(factor)
	scale, e.sign = scale*e.sign, 1
	e.terms++
	register, isRegister := ParseRegister(word)
	switch number, ok := intelNumber(word); {
	case !isNumber || word == "":
	case ok:
		o.Value += number * scale
		return nil
	case isRegister:
		return e.addRegister(register, scale)
	case scale == 1 && strings.EqualFold(word, "rip"):
		o.Reg = RIP
		return nil
	case scale == 1 && o.Reloc == NoReloc:
		name, reloc := word, Absolute
		if at := strings.LastIndexByte(word, '@'); at > 0 {
			if found, rest := cutReloc(word[at:]); rest == "" {
				name, reloc = word[:at], found
			}
		}
		o.Sym, o.Reloc = e.symbol(name), reloc
		return nil
	}
	return errors.New("unsupported expression")
}

func (e *intelExpression) addRegister(register Operand, scale int64) error {
	o := e.operand
	switch {
	case e.depth == 0 || register.Kind != Vec && (register.Kind != GPR || register.Size < 4):
		return errors.New("this register cannot be part of an address")
	case register.Kind == Vec:
		e.inst.IndexSize = register.Size
	case register.Size == 4:
		e.inst.Prefix |= Address32
	}
	switch {
	case scale == 1 && o.Reg == NoReg && register.Kind == GPR:
		o.Reg = register.Reg
	case o.Index != NoReg || scale != 1 && scale != 2 && scale != 4 && scale != 8:
		return errors.New("an address takes one base, and one index times 1, 2, 4 or 8")
	case scale == 1 && register.Reg == RSP:
		o.Reg, o.Index = RSP, o.Reg
	default:
		o.Index, o.Scale = register.Reg, uint8(scale&^1)
	}
	return nil
}

func (e *intelExpression) finish(text string) error {
	o := e.operand
	if e.terms == 0 || e.depth != 0 {
		return fmt.Errorf("unsupported expression %q", text)
	}
	if o.Kind = Mem; !e.isMemory && (o.Reloc == NoReloc || e.isOffset) {
		o.Kind = Imm
	}
	if o.Reg == RIP && o.Reloc == Absolute {
		o.Reloc = PCRel
	}
	return nil
}

func cutIntelWord(text string) (word, rest string) {
	if strings.HasPrefix(text, `"`) {
		word, rest, _ = cutQuoted(text)
		return word, strings.TrimSpace(rest)
	}
	end := strings.IndexAny(text, " \t+-*/[]():%&|^~!,{}")
	if end < 0 {
		end = len(text)
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func startsWithDigit(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }

// intelNumber reads C's notation, and MASM's with a trailing H.
func intelNumber(word string) (int64, bool) {
	base := 0
	if digits := strings.TrimRight(word, "hH"); len(digits) == len(word)-1 {
		word, base = digits, 16
	}
	number, err := strconv.ParseUint(word, base, 64)
	return int64(number), err == nil && startsWithDigit(word)
}

package isa

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Parse reads one instruction in AT&T syntax, without label or comment. It calls
// symbol for the number of each name; a label is a symbol like any other. In the
// result a memory operand has its form's size, and Lookup finds a form.
func Parse(text string, symbol func(name string) int32) (Inst, error) {
	p := parser{symbol: symbol}
	inst, err := p.parse(text)
	if err != nil {
		return Inst{}, &ParseError{err, strings.TrimSpace(text)}
	}
	return inst, nil
}

// ParseError says why a text is no instruction.
type ParseError struct {
	Reason error
	Text   string
}

func (e *ParseError) Error() string { return fmt.Sprintf("%v in %q", e.Reason, e.Text) }

type parser struct {
	symbol func(name string) int32
	inst   Inst
	// indirect notes a *, and lanes the count in a {1toN}.
	indirect bool
	lanes    int
}

func (p *parser) parse(text string) (Inst, error) {
	mnemonic, rest := p.cutMnemonic(text)
	operands := splitOperands(rest)
	for _, operand := range slices.Backward(operands) {
		if err := p.addOperand(operand); err != nil {
			return Inst{}, err
		}
	}
	inst, known, err := p.resolve(mnemonic)
	if known {
		return inst, err
	}
	// The same name can be an instruction and a shorthand, as vpcmpeqd is.
	if name, predicate, ok := cutPredicate(mnemonic); ok && p.inst.N < 4 {
		p.inst.Args[p.inst.N] = Operand{Kind: Imm, Value: int64(predicate)}
		p.inst.N++
		if inst, known, err = p.resolve(name); known {
			return inst, err
		}
	}
	return Inst{}, fmt.Errorf("unknown instruction %q", mnemonic)
}

// cutMnemonic takes in the prefixes, and returns the next word and what follows.
func (p *parser) cutMnemonic(text string) (mnemonic, rest string) {
	text = strings.TrimLeft(text, " \t;")
	end := strings.IndexAny(text, " \t;\r\n")
	if end < 0 {
		end = len(text)
	}
	mnemonic, rest = strings.ToLower(text[:end]), strings.TrimSpace(text[end:])
	for _, w := range prefixWords {
		if w.word == mnemonic && p.inst.Prefix&w.prefix == 0 {
			p.inst.Prefix |= w.prefix
			return p.cutMnemonic(rest)
		}
	}
	return mnemonic, rest
}

// splitOperands splits at the commas outside parentheses and quotes.
func splitOperands(text string) []string {
	if text == "" {
		return nil
	}
	var operands []string
	start, nested := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			_, rest, _ := cutQuoted(text[i:])
			i = len(text) - len(rest) - 1
		case c == '(' || c == ')':
			nested = c == '('
		case c == ',' && !nested:
			operands, start = append(operands, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(operands, strings.TrimSpace(text[start:]))
}

// resolve finds the instruction that a mnemonic and the parsed operands mean.
func (p *parser) resolve(mnemonic string) (inst Inst, known bool, err error) {
	if stem, ok := strings.CutSuffix(mnemonic, "ll"); ok && (stem == "fild" || strings.HasPrefix(stem, "fist")) {
		mnemonic = stem + "q"
	}
	var fitting []Inst
	for cut := 0; cut < min(2, len(mnemonic)) && len(fitting) == 0; cut++ {
		name, cond, conditional := cutCondition(mnemonic[:len(mnemonic)-cut])
		p.inst.Cond = cond
		for _, f := range formsNamed(name) {
			if cut == 1 && f.suffix != mnemonic[len(mnemonic)-1] || conditional != (f.traits&traitCondition != 0) {
				continue
			}
			known = true
			if inst, ok := p.fit(f); ok {
				fitting = append(fitting, inst)
			}
		}
	}
	switch {
	case len(fitting) == 0:
		return Inst{}, known, fmt.Errorf("no form of %s takes these operands", mnemonic)
	case slices.ContainsFunc(fitting, func(other Inst) bool { return other != fitting[0] }):
		return Inst{}, true, errors.New("the operand size is ambiguous without a suffix")
	}
	return fitting[0], true, nil
}

func formsNamed(name string) []*Form {
	var named []*Form
	i, _ := slices.BinarySearchFunc(spellings[:], name, func(s spelling, name string) int {
		return strings.Compare(s.text, name)
	})
	for ; i < len(spellings) && spellings[i].text == name; i++ {
		candidates := spellings[i].op.forms()
		for j := range candidates {
			if candidates[j].name == spellings[i].name {
				named = append(named, &candidates[j])
			}
		}
	}
	return named
}

// fit completes the parsed instruction as one of form f, if it can be that.
func (p *parser) fit(f *Form) (Inst, bool) {
	inst := p.inst
	inst.Op = f.Op
	for i := range inst.Args[:inst.N] {
		switch o := &inst.Args[i]; {
		case o.Kind != Mem:
		case shapes[f.shape].classes[i] == classLabel && o.Reg == NoReg && o.Index == NoReg && o.Reloc == Absolute:
			o.Kind, o.Reloc = Label, PCRel
		case shapes[f.shape].classes[i] == classLabel && o.Reg == NoReg && o.Reloc == PLT:
			o.Kind = Label
		default:
			o.Size = uint8(f.MemorySize())
		}
	}
	if p.indirect != (f.traits&traitStar != 0) || p.lanes != 0 && p.lanes != f.MemorySize()/f.ElementSize() {
		return inst, false
	}
	var q query
	q.describe(&inst)
	return inst, q.fits(f) && q.allowedBy(f, &inst)
}

var condAliases = [...]struct {
	name string
	cond Cond
}{
	{"c", CondB}, {"nae", CondB}, {"nc", CondAE}, {"nb", CondAE}, {"z", CondE}, {"nz", CondNE}, {"na", CondBE},
	{"nbe", CondA}, {"pe", CondP}, {"po", CondNP}, {"nge", CondL}, {"nl", CondGE}, {"ng", CondLE}, {"nle", CondG},
}

// cutCondition splits a conditional mnemonic, and returns any other whole.
func cutCondition(mnemonic string) (name string, cond Cond, found bool) {
	for _, stem := range [...]string{"j", "set", "cmov"} {
		rest, ok := strings.CutPrefix(mnemonic, stem)
		if !ok {
			continue
		}
		if i := slices.Index(condNames[:], rest); i >= 0 {
			return stem, Cond(i), true
		}
		for _, alias := range condAliases {
			if alias.name == rest {
				return stem, alias.cond, true
			}
		}
	}
	return mnemonic, 0, false
}

// The comparisons' immediates by name, with alternative spellings after a bar.
const (
	floatPredicates = "eq|eq_oq lt|lt_os le|le_os unord|unord_q neq|neq_uq nlt|nlt_us nle|nle_us ord|ord_q " +
		"eq_uq nge|nge_us ngt|ngt_us false|false_oq neq_oq ge|ge_os gt|gt_os true|true_uq " +
		"eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os neq_os ge_oq gt_oq true_us"
	integerPredicates = "eq lt le false neq nlt nle true"
)

// cutPredicate turns a shorthand such as vcmpltpd into vcmppd and its immediate.
func cutPredicate(mnemonic string) (name string, predicate int, found bool) {
	stem, rest, ok := strings.Cut(mnemonic, "cmp")
	if !ok {
		return "", 0, false
	}
	predicates, types := floatPredicates, "ps pd ss sd"
	if stem == "vp" {
		predicates, types = integerPredicates, "b w d q ub uw ud uq"
	}
	for i, spelled := range strings.Fields(predicates) {
		for word := range strings.SplitSeq(spelled, "|") {
			if element, ok := strings.CutPrefix(rest, word); ok && slices.Contains(strings.Fields(types), element) {
				return stem + "cmp" + element, i, stem != "" || i < 8
			}
		}
	}
	return "", 0, false
}

// cutDecorations takes in the {...} groups at the end of an operand.
func (p *parser) cutDecorations(text string) (string, error) {
	for strings.HasSuffix(text, "}") && strings.Contains(text, "{") {
		open := strings.LastIndexByte(text, '{')
		word := strings.ToLower(strings.TrimSpace(text[open+1 : len(text)-1]))
		text = strings.TrimSpace(text[:open])
		count, _ := strings.CutPrefix(word, "1to")
		if mask, ok := ParseRegister(strings.TrimPrefix(word, "%")); ok && mask.Kind == Mask {
			p.inst.Mask = mask.Reg
		} else if i := slices.Index(roundingNames[:], word); i >= 0 {
			p.inst.Prefix |= RoundNearest << i
		} else if lanes, err := strconv.Atoi(count); err == nil && count != word && lanes > 0 {
			p.inst.Prefix, p.lanes = p.inst.Prefix|Broadcast, lanes
		} else if word == "z" {
			p.inst.Prefix |= Zeroing
		} else {
			return "", fmt.Errorf("unknown decoration {%s}", word)
		}
	}
	return text, nil
}

package llvm

import (
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// localName is how the text names a value or block: by text, by number, or not at all.
type localName struct {
	text   string
	number int64
	offset int
}

// local is a value or block that a function has defined or used.
type local struct {
	operand
	// block is the label's own, or holds the value's definition. It is nil for a parameter.
	block            *ir.Block
	isLabel, defined bool
	// offset is that of its first use, and later of the end of its definition.
	offset int
}

// localUse is a use that its definition may not dominate.
type localUse struct {
	local  int32
	block  *ir.Block
	offset int
}

// placeholder stands for one part of a value until that is defined. It is an
// OpInvalid whose Aux indexes body.placeholders.
type placeholder struct {
	value, meaning *ir.Value
	visited        bool
}

func (p *parser) optionalName(kind token) localName {
	name := localName{number: notNumber, offset: p.start}
	if p.token == kind {
		name.text, name.number = p.text, p.number
		p.next()
	}
	return name
}

// findLocal returns the index of a name's entry, which is new if it was not found.
func (p *parser) findLocal(text string, number int64, offset int) (index int32, found bool) {
	if index, found = p.localNames.find(text, number); !found {
		index = int32(len(p.locals))
		p.localNames.set(text, number, len(p.locals))
		p.locals = append(p.locals, local{offset: offset})
	}
	return index, found
}

// claim returns the entry that a definition fills. It numbers what has no name.
func (p *parser) claim(name *localName) (entry *local, wasUsed bool) {
	if name.text == "" {
		name.number = p.nextNumber
	}
	index, found := p.findLocal(name.text, name.number, name.offset)
	entry = &p.locals[index]
	if entry.defined {
		p.failAt(name.offset, "%s is defined twice", p.spelling(name.offset))
	}
	if name.number != notNumber {
		if name.number < p.nextNumber {
			p.failAt(name.offset, "numbers must rise: expected %%%d or more", p.nextNumber)
		}
		p.nextNumber = name.number + 1
	}
	entry.defined = true
	return entry, found
}

// defineValue names a value that is available from the current place on.
func (p *parser) defineValue(name localName, value operand, block *ir.Block) {
	entry, wasUsed := p.claim(&name)
	if wasUsed {
		p.checkLocalType(entry.offset, value.llvmType, entry)
		for i := range value.parts() {
			p.placeholders[entry.part(i).Aux].meaning = value.part(i)
		}
	}
	entry.operand, entry.block, entry.offset = value, block, p.start
	if p.options.KeepNames {
		p.keepName(name, value)
	}
}

// checkLocalType compares a definition's type with that of the uses before it.
func (p *parser) checkLocalType(offset int, defined llvmType, used *local) {
	if used.isLabel {
		p.failAt(offset, "%s is a value, not a label", p.spelling(offset))
	}
	if !defined.equal(used.llvmType) {
		p.failAt(offset, "%s has type %s, not %s", p.spelling(offset), defined, used.llvmType)
	}
}

func (p *parser) keepName(name localName, value operand) {
	if name.text == "" {
		name.text = strconv.FormatInt(name.number, 10)
	}
	for i := range value.parts() {
		part, text := value.part(i), name.text
		if value.composite != nil {
			text += "." + strconv.Itoa(i)
		}
		if !part.IsConstant() && p.out.ValueName(part) == "" {
			p.out.SetValueName(part, text)
		}
	}
}

// useLocal reads a %name of type t.
func (p *parser) useLocal(t llvmType) *local {
	if p.constantDepth > 0 || p.definition == nil {
		p.fail("a constant cannot use the local %s", p.spelling(p.start))
	}
	index, found := p.findLocal(p.text, p.number, p.start)
	entry := &p.locals[index]
	switch {
	case !found:
		entry.operand = p.mapParts(t, p.newPlaceholder)
	case entry.isLabel:
		p.fail("%s is a label, not a value", p.spelling(p.start))
	case entry.llvmType != t && !entry.equal(t):
		p.fail("%s has type %s, not %s", p.spelling(p.start), entry.llvmType, t)
	}
	if here := p.out.Block(); p.inPhi || !entry.defined || entry.block != here && entry.block != nil && entry.block != p.out.Entry() {
		p.uses = append(p.uses, localUse{index, here, p.start})
	}
	if p.outlining {
		name := localName{text: p.text, number: p.number}
		p.outliner.operands = append(p.outliner.operands, Operand{Name: name.String(), Value: entry.scalar()})
	}
	p.next()
	return entry
}

func (p *parser) newPlaceholder(_ int, t ir.Type, _ int64) *ir.Value {
	v := p.out.NewValue(ir.OpInvalid, t)
	v.Aux = int64(len(p.placeholders))
	p.placeholders = append(p.placeholders, placeholder{value: v})
	return v
}

// resolve returns what a value stands for. A placeholder may stand for another,
// since some instructions only rename a value. Only unreachable code can close a cycle.
func (p *parser) resolve(v *ir.Value) *ir.Value {
	end := v
	for end.Op == ir.OpInvalid && !p.placeholders[end.Aux].visited {
		p.placeholders[end.Aux].visited = true
		end = p.placeholders[end.Aux].meaning
	}
	if end.Op == ir.OpInvalid {
		if end = p.placeholders[end.Aux].meaning; end.Op == ir.OpInvalid {
			end = p.out.Undef(v.Type)
		}
	}
	for v.Op == ir.OpInvalid {
		entry := &p.placeholders[v.Aux]
		v, entry.meaning = entry.meaning, end
	}
	return end
}

// labelName reads a %name that is a block.
func (p *parser) labelName() *ir.Block {
	if p.token != tokenLocal {
		p.expected("a label")
	}
	index, found := p.findLocal(p.text, p.number, p.start)
	entry := &p.locals[index]
	if !found {
		entry.isLabel, entry.block = true, p.newLabelBlock()
	} else if !entry.isLabel {
		p.fail("%s is a value, not a label", p.spelling(p.start))
	}
	p.next()
	return entry.block
}

// defineLabel names a block. It makes one unless it is given the entry.
func (p *parser) defineLabel(name localName, block *ir.Block) *ir.Block {
	entry, wasUsed := p.claim(&name)
	switch {
	case wasUsed && !entry.isLabel:
		p.failAt(entry.offset, "%s is a label, not a value", p.spelling(entry.offset))
	case block != nil:
		entry.block = block
	case !wasUsed:
		entry.block = p.newLabelBlock()
	}
	entry.isLabel = true
	if p.options.KeepNames {
		if entry.block.Name = name.text; name.text == "" && block == nil {
			entry.block.Name = strconv.FormatInt(name.number, 10)
		}
	}
	return entry.block
}

// checkDefined stops at the first name that was only used.
func (p *parser) checkDefined() {
	for i := range p.locals {
		if entry := &p.locals[i]; !entry.defined {
			p.failAt(entry.offset, "%s is not defined", p.spelling(entry.offset))
		}
	}
}

// checkDominance notes each use that can run before its definition.
func (p *parser) checkDominance() {
	if len(p.uses) == 0 {
		return
	}
	tree := analysis.Dominators(p.out.Func)
	for _, use := range p.uses {
		entry := &p.locals[use.local]
		if entry.block == nil || use.block == nil || !tree.Contains(use.block) {
			continue
		}
		if entry.block == use.block && entry.offset > use.offset || !tree.Dominates(entry.block, use.block) {
			p.noteUndominated(use.offset)
		}
	}
}

func (p *parser) noteUndominated(offset int) {
	p.note(offset, "the definition of %s does not dominate this use", offset)
}

// note records a problem that is found out of the file's order. Its message
// names the token at subject.
func (p *parser) note(offset int, format string, subject int) {
	if p.noted == nil || offset < p.noted.offset {
		p.noted = problemAt(offset, format, p.spelling(subject))
	}
}

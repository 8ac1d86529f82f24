package llvm

import (
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// Outline is a function as it is written: with its unreachable blocks, and one
// statement for each instruction of the text. Names have no sigil.
type Outline struct {
	Name   string
	Params []string
	Blocks []OutlineBlock
	// Func owns the values in the statements. It is unfinished, and not fit for a pass.
	Func *ir.Func
}

// OutlineBlock is a basic block. A first block without a label has no name.
type OutlineBlock struct {
	Name       string
	Statements []Statement
	// Successors index the blocks, in the order that the terminator names them.
	Successors []int
}

// Statement is one instruction of the text.
type Statement struct {
	// Name is the result's, and empty if there is none.
	Name string
	// Opcode is the operation's first word.
	Opcode string
	// Text and Operation, which is the part after '=', are on one line and without metadata.
	Text, Operation string
	// Operands are the local values that it reads, or for a phi all its inputs.
	Operands []Operand
	// Instructions are what it became in its first block, and Result is its value unless that is an aggregate.
	Instructions []*ir.Value
	Result       *ir.Value
}

// Operand is a local value, or a phi's constant input, which has no name.
type Operand struct {
	Name string
	// Value stands for it in the statement's instructions. It is nil for an aggregate.
	Value *ir.Value
	// From indexes the block that a phi's input comes from.
	From int
}

// ReadOutlines checks a module as Read does, but for any target, and returns its definitions.
func ReadOutlines(file, source string) (outlines []*Outline, err error) {
	r := &reader{outlining: true}
	if err := r.readFile(file, source); err != nil {
		return nil, err
	}
	for _, g := range r.globals.entries {
		if g.definition != nil {
			outlines = append(outlines, g.definition.outline)
		}
	}
	return outlines, nil
}

// outliner records the function being read. Until finish, a block is known by the ID of its first IR block.
type outliner struct {
	Outline
	indexOf  map[ir.BlockID]int
	operands []Operand
}

func (name localName) String() string {
	if name.number != notNumber {
		return strconv.FormatInt(name.number, 10)
	}
	return name.text
}

// lastDefined returns the name of what has just been defined, which may have been given a number.
func (p *parser) lastDefined(name localName) string {
	if name.text == "" {
		name.number = p.nextNumber - 1
	}
	return name.String()
}

func (p *parser) outlineBlock(label localName) {
	o := p.outliner
	block := OutlineBlock{}
	if label.text != "" || len(o.Blocks) > 0 {
		block.Name = p.lastDefined(label)
	}
	o.indexOf[p.label.ID] = len(o.Blocks)
	o.Blocks = append(o.Blocks, block)
}

func (o *outliner) current() *OutlineBlock { return &o.Blocks[len(o.Blocks)-1] }

// outlineStatement records the statement whose operation began at offset and has just ended.
func (p *parser) outlineStatement(name localName, offset int, start place, result operand) {
	o := p.outliner
	s := Statement{Operation: p.oneLine(offset, p.start), Operands: o.operands, Result: result.scalar()}
	first := lexer{source: p.source}
	first.seek(offset)
	s.Opcode = first.text
	s.Text, o.operands = s.Operation, nil
	if !result.isVoid() {
		s.Name = p.lastDefined(name)
		s.Text = "%" + s.Name + " = " + s.Operation
	}
	if name.text != "" {
		s.Text = p.oneLine(name.offset, p.start)
	}
	if s.Opcode == "phi" {
		s.Operands = p.phiOperands(s.Operands)
	}
	for v := start.next(); v != nil; v = v.Next() {
		s.Instructions = append(s.Instructions, v)
	}
	o.current().Statements = append(o.current().Statements, s)
}

// phiOperands returns the inputs of the last phi, given those that are locals.
func (p *parser) phiOperands(locals []Operand) (all []Operand) {
	for _, input := range p.phiInputs[p.phis[len(p.phis)-1].first:] {
		each := Operand{Value: input.scalar()}
		if input.local >= 0 {
			each, locals = locals[0], locals[1:]
		}
		each.From = int(input.from.ID)
		all = append(all, each)
	}
	return all
}

func (o operand) scalar() *ir.Value {
	if o.composite != nil {
		return nil
	}
	return o.value
}

// oneLine returns the tokens between two offsets, with one space wherever anything parts them.
func (p *parser) oneLine(start, end int) string {
	var text strings.Builder
	at := lexer{source: p.source}
	for at.seek(start); at.start < end; at.next() {
		if at.start > start {
			text.WriteByte(' ')
		}
		text.WriteString(p.source[at.start:at.end])
		start = at.end
	}
	return text.String()
}

func (o *outliner) finish() *Outline {
	for _, block := range o.Blocks {
		for i, id := range block.Successors {
			block.Successors[i] = o.indexOf[ir.BlockID(id)]
		}
		for _, s := range block.Statements {
			for i := range s.Operands {
				s.Operands[i].From = o.indexOf[ir.BlockID(s.Operands[i].From)]
			}
		}
	}
	return &o.Outline
}

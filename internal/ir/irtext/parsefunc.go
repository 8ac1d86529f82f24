package irtext

import (
	"errors"
	"math"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/ir/verify"
)

type bodyParser struct {
	*parser
	f *ir.Func
	// values holds a placeholder for each instruction that is yet to come.
	values    map[string]*ir.Value
	blocks    map[string]*ir.Block
	positions map[string]ir.Pos
	phis      []pendingPhi
	// The offsets of instructions and labels, for the verifier's errors.
	valueOffsets ir.Table[ir.ValueID, int]
	blockOffsets ir.Table[ir.BlockID, int]
}

// pendingPhi waits for all edges to be known.
type pendingPhi struct {
	phi    *ir.Value
	inputs map[*ir.Block][]*ir.Value
	count  int
}

func (p *parser) body(f *ir.Func, paramNames []string) *bodyParser {
	b := &bodyParser{parser: p, f: f, values: map[string]*ir.Value{}, blocks: map[string]*ir.Block{}, positions: map[string]ir.Pos{}}
	block := f.StartBody()
	for i, name := range paramNames {
		b.declareValue(name, f.Params[i], p.offset)
		b.keepName(f.Params[i], name)
	}
	p.endLine()
	b.declareNames()
	for !p.accept("}") {
		switch {
		case p.at("^"):
			b.positionDefinition()
		case !p.at("%") && p.atLabel():
			block = b.label()
			p.expect(":")
			block.Hints = ir.LoopHints(p.bits(hintWords))
		case block.Last() != nil && block.Last().Op.IsTerminator():
			p.expected("a label after the block's terminator")
		default:
			b.instruction(block)
		}
		p.endLine()
	}
	b.fillPhis()
	return b
}

// declareNames looks ahead for the labels, values and positions that lines define.
func (p *bodyParser) declareNames() {
	ahead := p.scanner
	for first := true; ahead.token != "}"; first = false {
		switch offset := ahead.offset; {
		case ahead.token == "":
			ahead.expected(`"}"`)
		case ahead.at("^"):
			p.positions[ahead.token] = p.f.AddPosition(ir.Position{})
		case ahead.at("%"):
			name := ahead.name("%", "a value")
			ahead.expect(":")
			p.declareValue(name, p.f.NewValue(ir.OpInvalid, ahead.resultType()), offset)
		case ahead.atLabel():
			p.declareBlock(ahead.name("", "a label"), first, offset)
		}
		for ahead.token != "" && ahead.token != "\n" {
			ahead.next()
		}
		ahead.skipBlankLines()
	}
}

func (s *scanner) resultType() ir.Type {
	if s.accept("tuple") {
		return ir.Tuple
	}
	return s.valueType()
}

func (p *bodyParser) declareValue(name string, v *ir.Value, offset int) {
	if name != "" && p.values[name] != nil {
		p.failAt(offset, "%%%s is defined twice", name)
	}
	p.values[name] = v
}

func (p *bodyParser) declareBlock(name string, isEntry bool, offset int) {
	if p.blocks[name] != nil {
		p.failAt(offset, "the label %s is defined twice", name)
	}
	block := p.f.Entry()
	if !isEntry {
		block = p.f.NewBlock()
	}
	if !isNumber(strings.TrimPrefix(name, "b")) || name == "b" {
		block.Name = name
	}
	p.blocks[name] = block
	p.blockOffsets.Set(block.ID, offset)
}

func isNumber(name string) bool { return strings.Trim(name, "0123456789") == "" }

func (p *bodyParser) keepName(v *ir.Value, name string) {
	if !isNumber(name) {
		p.f.SetValueName(v, name)
	}
}

func (p *bodyParser) label() *ir.Block {
	offset := p.offset
	name := p.name("", "a label")
	if p.blocks[name] == nil {
		p.failAt(offset, "the label %s is not defined", name)
	}
	return p.blocks[name]
}

func (p *bodyParser) position() ir.Pos {
	if !p.at("^") {
		return 0
	}
	if p.positions[p.token] == 0 {
		p.expected("a position that is defined")
	}
	return p.positions[p.next()]
}

func (p *bodyParser) positionDefinition() {
	offset := p.offset
	pos := p.position()
	p.expect("=")
	p.f.Positions[pos] = ir.Position{
		File: p.text(), Line: int32(p.count(math.MaxInt32)), Column: int32(p.count(math.MaxInt32)),
		Subprogram: p.subprogram(p.f.Subprogram), InlinedAt: p.position(),
	}
	for at := p.f.Positions[pos].InlinedAt; at != 0; at = p.f.Positions[at].InlinedAt {
		if at == pos {
			p.failAt(offset, "this position is inlined in itself")
		}
	}
}

func (p *bodyParser) fillPhis() {
	for _, pending := range p.phis {
		phi := pending.phi
		for _, e := range phi.Block.Preds {
			if inputs := pending.inputs[e.Block]; len(inputs) > 0 {
				phi.AddArg(p.resolved(inputs[0]))
				pending.inputs[e.Block] = inputs[1:]
			}
		}
		if phi.NumArgs() != len(phi.Block.Preds) || phi.NumArgs() != pending.count {
			p.failAt(p.valueOffsets.Get(phi.ID), "the phi's labels are not the block's predecessors")
		}
	}
}

// resolved returns the instruction that has taken a placeholder's place.
func (p *bodyParser) resolved(v *ir.Value) *ir.Value {
	if v.Op == ir.OpInvalid {
		return v.Arg(0)
	}
	return v
}

func (p *bodyParser) verify() {
	for _, v := range p.values {
		if v.Op == ir.OpInvalid {
			v.TruncateArgs(0)
		}
	}
	var broken *verify.Error
	if errors.As(verify.Func(p.f), &broken) {
		offset := p.blockOffsets.Get(broken.Block.ID)
		if broken.Value != nil {
			offset = p.valueOffsets.Get(broken.Value.ID)
		}
		p.failAt(offset, "%s", broken.Problem)
	}
}

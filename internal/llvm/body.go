package llvm

import (
	"github.com/whet-compiler/whet/internal/ir"
)

// body is the state of translating one function. Its buffers serve the next one too.
type body struct {
	out        ir.Builder
	definition *definition
	// outliner is nil unless the reader is outlining.
	outliner *outliner

	localNames   nameTable
	locals       []local
	nextNumber   int64
	placeholders []placeholder
	uses         []localUse
	noted        *problem

	// blocks is indexed by block ID, and order lists them as the text does.
	blocks []blockFacts
	order  []*ir.Block
	// label is the first block of the LLVM block being read.
	label *ir.Block
	// pastPhis and terminated say how far that block has come.
	pastPhis, terminated bool

	phis      []pendingPhi
	phiInputs []phiInput
	invokes   []pendingInvoke
	latches   []attachedNode
	accesses  []attachedNode
	// expectations holds what llvm.expect said of a value.
	expectations map[*ir.Value]int64
	hasArray     bool

	// constantDepth counts the constants around the current token.
	constantDepth int
	inPhi         bool

	call      callSite
	seenCases ir.Table[ir.ValueID, bool]
	inputFrom ir.Table[ir.BlockID, int32]
}

// blockFacts is what is known of a block beyond the IR.
type blockFacts struct {
	// origin is the first block of the LLVM block that it is part of.
	origin *ir.Block
	// edges counts the edges that the text leads to it.
	edges int
	// jumpedTo is where an edge that is no unwinding first names it, or 0.
	jumpedTo int
	// landing is set for a block that starts with landingpad.
	landing *landingPad
}

// attachedNode is an instruction with some of its metadata.
type attachedNode struct {
	value *ir.Value
	node  node
}

func (b *body) reset(g *global) {
	b.localNames.reset(g.end - g.start)
	*b = body{
		definition: g.definition, localNames: b.localNames, call: b.call, seenCases: b.seenCases, inputFrom: b.inputFrom,
		locals: b.locals[:0], placeholders: b.placeholders[:0], uses: b.uses[:0], blocks: b.blocks[:0], order: b.order[:0],
		phis: b.phis[:0], phiInputs: b.phiInputs[:0], invokes: b.invokes[:0], latches: b.latches[:0], accesses: b.accesses[:0],
	}
}

func (p *parser) functionBody(g *global) {
	p.function = g.name
	p.reset(g)
	f := g.symbol.Func
	entry := f.StartBody()
	p.out = ir.AtEnd(entry)
	p.blocks = append(p.blocks, blockFacts{origin: entry})
	p.startPositions(g)
	if p.outlining {
		p.outliner = &outliner{Outline: Outline{Name: g.name, Func: f}, indexOf: map[ir.BlockID]int{}}
	}
	params := f.Params
	for _, param := range g.definition.params {
		count := param.parts()
		p.defineValue(param.localName, assemble(param.llvmType, params[:count]), nil)
		params = params[count:]
		if p.outlining {
			p.outliner.Params = append(p.outliner.Params, p.lastDefined(param.localName))
		}
	}
	p.expect('{')
	p.basicBlock(entry)
	for p.token != '}' && !p.atWord("uselistorder") {
		p.basicBlock(nil)
	}
	for p.token != '}' && p.token != tokenEnd {
		p.skipToken()
	}
	p.expect('}')
	p.endStatement()
	p.finishBody(g)
}

func (p *parser) finishBody(g *global) {
	f := p.out.Func
	p.checkDefined()
	copy(f.Blocks, p.order)
	p.connectLandingPads()
	p.fillPhis()
	p.checkDominance()
	if p.noted != nil {
		panic(p.noted)
	}
	if p.outlining {
		p.markBlockAddresses(g)
		g.definition.outline = p.outliner.finish()
		return
	}
	for _, entry := range p.placeholders {
		entry.value.ReplaceUses(p.resolve(entry.value))
	}
	p.markBlockAddresses(g)
	f.RemoveUnreachable()
	p.hintLoops()
	if p.hasArray && p.definition.guardArrays {
		f.Attrs |= ir.StackGuard
	}
}

// newLabelBlock makes the first block of an LLVM block.
func (p *parser) newLabelBlock() *ir.Block {
	b := p.out.NewBlock()
	p.blocks = append(p.blocks, blockFacts{origin: b})
	return b
}

// newInnerBlock makes a further block of the LLVM block being read.
func (p *parser) newInnerBlock() *ir.Block {
	b := p.out.NewBlock()
	p.blocks = append(p.blocks, blockFacts{origin: p.label})
	p.order = append(p.order, b)
	return b
}

// atEntry returns a builder for the end of the entry block, finished or not.
func (p *parser) atEntry() ir.Builder {
	if last := p.out.Entry().Last(); last != nil && last.Op.IsTerminator() {
		return ir.Before(last)
	}
	return ir.AtEnd(p.out.Entry())
}

func (p *parser) basicBlock(entry *ir.Block) {
	name := p.optionalName(tokenLabel)
	p.label = p.defineLabel(name, entry)
	if p.outlining {
		p.outlineBlock(name)
	}
	p.order = append(p.order, p.label)
	p.out = ir.AtEnd(p.label)
	for p.pastPhis, p.terminated = false, false; !p.terminated; {
		if p.accept(tokenRecord) {
			// Debug records describe variables, which whet does not track.
			p.skipBrackets('(')
		} else {
			p.statement()
		}
	}
}

// statement reads one instruction with its name and metadata.
func (p *parser) statement() {
	if p.token == tokenLabel || p.token == '}' {
		p.fail("the block before this has no terminator, such as br or ret")
	}
	name := p.optionalName(tokenLocal)
	if name.text != "" {
		p.expect('=')
	}
	start, offset := p.mark(), p.start
	result := p.instruction()
	if !result.isVoid() {
		p.defineValue(name, result, p.out.Block())
	} else if name.text != "" {
		p.failAt(name.offset, "%s names an instruction that has no value", p.spelling(name.offset))
	}
	if p.outlining {
		p.outlineStatement(name, offset, start, result)
	}
	if p.token == ',' {
		p.annotate(start, p.attachments())
	} else if p.usesTextPositions() {
		p.annotate(start, attachments{})
	}
}

func (p *parser) instruction() operand {
	at := p.start
	opcode := p.take(tokenWord, "an instruction")
	if opcode == "phi" {
		return p.phi(at)
	}
	first := !p.pastPhis
	p.pastPhis = true
	switch opcode {
	case "load":
		return p.load()
	case "store":
		p.store()
	case "tail", "notail", "musttail":
		p.expectWord("call")
		return p.callInstruction(opcode)
	case "call":
		return p.callInstruction("")
	case "alloca":
		return single(p.alloca())
	case "extractvalue":
		return p.extractValue()
	case "insertvalue":
		return p.insertValue()
	case "freeze":
		x := p.typedValue()
		return p.mapParts(x.llvmType, func(i int, _ ir.Type, _ int64) *ir.Value { return p.out.Unary(ir.OpFreeze, x.part(i)) })
	case "atomicrmw":
		return single(p.atomicUpdate())
	case "cmpxchg":
		return p.compareExchange()
	case "fence":
		p.fence()
	case "va_arg":
		return single(p.variadicArgument())
	case "landingpad":
		return p.landingPad(first, at)
	case "br", "switch", "indirectbr", "ret", "unreachable", "invoke", "resume":
		p.terminated = true
		return p.terminator(opcode, at)
	case "callbr", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret":
		p.refuseAt(at, "the instruction %s", opcode)
	default:
		result, known := p.operation(opcode, at)
		if !known {
			p.failAt(at, "expected an instruction, found '%s'", shorten(opcode))
		}
		return result
	}
	return operand{}
}

// place is a point in the output, after which one statement's instructions stand.
type place struct {
	block  *ir.Block
	last   *ir.Value
	blocks int
	// offset is where the statement is in the text.
	offset int
}

func (p *parser) mark() place {
	return place{p.out.Block(), p.out.Block().Last(), len(p.order), p.start}
}

// next returns the first instruction after the place in its block, or nil.
func (at place) next() *ir.Value {
	if at.last != nil {
		return at.last.Next()
	}
	return at.block.First()
}

// annotate applies a statement's metadata to the instructions that it became.
func (p *parser) annotate(start place, attached attachments) {
	first := start.next()
	if first == nil {
		return
	}
	if len(p.order) == start.blocks {
		p.annotateOnly(first, start.block.Last(), attached)
	}
	pos := p.position(attached.location)
	if p.usesTextPositions() {
		pos = p.out.AddPosition(ir.Position{File: p.textName, Line: p.lineAt(start.offset), Subprogram: p.out.Subprogram})
	}
	apply := func(v *ir.Value) {
		for ; v != nil; v = v.Next() {
			v.Pos = pos
			if attached.accessGroups.exists() {
				p.accesses = append(p.accesses, attachedNode{v, attached.accessGroups})
			}
			if attached.loop.exists() && v.Op.IsTerminator() {
				p.latches = append(p.latches, attachedNode{v, attached.loop})
			}
		}
	}
	apply(first)
	for _, b := range p.order[start.blocks:] {
		apply(b.First())
	}
}

// annotateOnly applies the metadata that is about one access or branch.
func (p *parser) annotateOnly(first, last *ir.Value, attached attachments) {
	switch last.Op {
	case ir.OpBranch:
		if attached.weights.exists() {
			last.Aux = p.likelihood(attached.weights)
		}
	case ir.OpMemcpy, ir.OpMemmove:
		if last.Tag = p.accessTag(attached.aliasTag); last.Tag == nil {
			last.Tag = p.copyTag(attached.memberTags)
		}
	case ir.OpLoad, ir.OpStore, ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather, ir.OpScatter:
		// An aggregate's tag does not describe its parts.
		for v := first; v != last; v = v.Next() {
			if v.Op == last.Op {
				return
			}
		}
		last.Tag = p.accessTag(attached.aliasTag)
	}
}

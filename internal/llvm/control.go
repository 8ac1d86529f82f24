package llvm

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

func (p *parser) terminator(opcode string, at int) operand {
	switch opcode {
	case "br":
		p.branch()
	case "switch":
		p.switchInstruction()
	case "indirectbr":
		p.indirectBranch()
	case "ret":
		p.returnInstruction()
	case "invoke":
		return p.invoke(at)
	case "resume":
		p.resume()
	default:
		p.out.Emit(ir.OpUnreachable, ir.Void)
	}
	return operand{}
}

// edge reads "label %name" as the end of an edge.
func (p *parser) edge() (to *ir.Block, at int) {
	p.expectWord("label")
	at = p.start
	if to = p.labelName(); to == p.out.Entry() {
		p.failAt(at, "nothing may branch to the entry block")
	}
	p.blocks[to.ID].edges++
	if p.outlining {
		block := p.outliner.current()
		block.Successors = append(block.Successors, int(to.ID))
	}
	return to, at
}

// successor is edge for one that does not unwind.
func (p *parser) successor() *ir.Block {
	to, at := p.edge()
	if facts := &p.blocks[to.ID]; facts.jumpedTo == 0 {
		facts.jumpedTo = at
	}
	return to
}

func (p *parser) branch() {
	if p.atWord("label") {
		p.out.Jump(p.successor())
		return
	}
	cond := p.valueOfType(ir.I1)
	p.expect(',')
	then := p.successor()
	p.expect(',')
	p.out.Branch(cond, then, p.successor()).Aux = p.expectation(cond)
}

// expectation returns what llvm.expect has said about a condition.
func (p *parser) expectation(cond *ir.Value) ir.Likelihood {
	if len(p.expectations) == 0 {
		return 0
	}
	expected, known := p.expectations[cond]
	holds := expected != 0
	if !known && cond.Op == ir.OpICmp && cond.Cond().IsEquality() && cond.Arg(1).Op == ir.OpConst {
		expected, known = p.expectations[cond.Arg(0)]
		holds = (expected == cond.Arg(1).Aux) == (cond.Cond() == ir.EQ)
	}
	switch {
	case !known:
		return 0
	case holds:
		return ir.Likely
	}
	return ir.Unlikely
}

func (p *parser) switchInstruction() {
	x := p.integerValue()
	p.expect(',')
	otherwise := p.successor()
	isWide := x.Type.Bits() > 64
	if !isWide {
		p.out.Switch(x, otherwise)
	}
	p.seenCases.Clear()
	for p.expect('['); !p.accept(']'); {
		p.expectType(plain(x.Type))
		at := p.start
		if p.token != tokenNumber && !p.atWord("true") && !p.atWord("false") {
			p.expected("an integer")
		}
		value := p.value(x.Type)
		if p.seenCases.Has(value.ID) {
			p.failAt(at, "the switch has two cases for %s", p.spelling(at))
		}
		p.seenCases.Set(value.ID, true)
		p.expect(',')
		if to := p.successor(); isWide {
			next := p.newInnerBlock()
			p.out.Branch(p.out.Compare(ir.EQ, x, value), to, next)
			p.out = ir.AtEnd(next)
		} else {
			p.out.Block().AddCase(value.Aux, to)
		}
	}
	if isWide {
		p.out.Jump(otherwise)
	}
}

func (p *parser) returnInstruction() {
	t := p.definition.result
	at := p.start
	if found := p.anyType(); !found.equal(t) {
		p.failAt(at, "the function returns %s, not %s", t, found)
	}
	if t.isVoid() {
		p.out.Return()
	} else if result := p.operand(t); result.value != nil {
		p.out.Return(result.value)
	} else {
		p.out.Return(result.pieces...)
	}
}

// pendingPhi waits for its block's predecessors. Its inputs are phiInputs[first:end].
type pendingPhi struct {
	operand
	block              *ir.Block
	first, end, offset int
}

type phiInput struct {
	operand
	from *ir.Block
	// local indexes body.locals, or is -1 for a constant.
	local                   int32
	valueOffset, fromOffset int
	used                    bool
}

func (p *parser) phi(at int) operand {
	if p.pastPhis || p.label == p.out.Entry() {
		p.failAt(at, "a phi must stand at the start of a block other than the entry")
	}
	p.flags()
	t := p.valueType()
	phi := pendingPhi{operand: p.newPhis(t), block: p.label, first: len(p.phiInputs), offset: at}
	// What a constant input needs computed must precede every predecessor.
	here := p.out
	p.out, p.inPhi = p.atEntry(), true
	for more := p.token == '['; more; more = p.more() {
		p.phiInputs = append(p.phiInputs, p.phiInput(t))
	}
	p.out, p.inPhi = here, false
	phi.end = len(p.phiInputs)
	p.phis = append(p.phis, phi)
	return phi.operand
}

func (p *parser) newPhis(t llvmType) operand {
	return p.mapParts(t, func(_ int, part ir.Type, _ int64) *ir.Value {
		phi := p.label.NewPhi(part)
		phi.MoveToEnd(p.label)
		return phi
	})
}

func (p *parser) phiInput(t llvmType) phiInput {
	p.expect('[')
	input := phiInput{local: -1, valueOffset: p.start}
	uses := len(p.uses)
	if input.operand = p.operand(t); len(p.uses) > uses {
		// The use is at the end of the predecessor, which fillPhi knows.
		input.local, p.uses = p.uses[uses].local, p.uses[:uses]
	}
	p.expect(',')
	input.fromOffset = p.start
	input.from = p.labelName()
	p.expect(']')
	return input
}

func (p *parser) fillPhis() {
	for i := range p.phis {
		p.fillPhi(&p.phis[i])
	}
}

func (p *parser) fillPhi(phi *pendingPhi) {
	inputs := p.phiInputs[phi.first:phi.end]
	p.inputFrom.Clear()
	for i := range inputs {
		input := &inputs[i]
		if !p.inputFrom.Has(input.from.ID) {
			p.inputFrom.Set(input.from.ID, int32(i))
			continue
		}
		if earlier := &inputs[p.inputFrom.Get(input.from.ID)]; !earlier.agrees(input) {
			p.note(input.fromOffset, "the phi has two different values for %s", input.fromOffset)
		}
		input.used = true
	}
	complete := len(inputs) == p.blocks[phi.block.ID].edges
	for _, edge := range phi.block.Preds {
		if origin := p.blocks[edge.Block.ID].origin; p.inputFrom.Has(origin.ID) {
			p.addInput(phi, &inputs[p.inputFrom.Get(origin.ID)], edge.Block)
		} else {
			complete = false
		}
	}
	for i := range inputs {
		if input := &inputs[i]; !input.used {
			p.note(input.fromOffset, "%s is not a predecessor of the phi's block", input.fromOffset)
			return
		}
	}
	if !complete {
		p.note(phi.offset, "this %s does not have one value for each predecessor of its block", phi.offset)
	}
}

// agrees reports whether two inputs may be the same value. Each mention of a
// constant expression has its own instructions, so those are trusted.
func (a *phiInput) agrees(b *phiInput) bool {
	if a.local != b.local || a.local >= 0 {
		return a.local == b.local
	}
	return a.value == b.value || !a.value.IsConstant()
}

func (p *parser) addInput(phi *pendingPhi, input *phiInput, pred *ir.Block) {
	input.used = true
	for i := range phi.parts() {
		phi.part(i).AddArg(input.part(i))
	}
	if input.local < 0 {
		return
	}
	if home := p.locals[input.local].block; home != nil && home != pred {
		if tree := analysis.Dominators(p.out.Func); tree.Contains(pred) && !tree.Dominates(home, pred) {
			p.noteUndominated(input.valueOffset)
		}
	}
}

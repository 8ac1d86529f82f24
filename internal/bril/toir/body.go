package toir

import (
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/diag"
	"github.com/whet-compiler/whet/internal/ir"
)

// body translates one function. Its Builder is at the end of the block in hand.
type body struct {
	ir.Builder
	program *translator
	source  *bril.Function
	blocks  []sourceBlock
	// queue lists the blocks that can be reached, as they are found.
	queue []*sourceBlock

	types map[string]bril.Type
	// names lists the user's variables, and assignments counts where each is assigned.
	names       []string
	assignments map[string]int
	variables   map[variableKey]*variable
	ordered     []*variable

	// start is where the source block in hand begins; checks in native code split it.
	start    *ir.Block
	assigned []*variable
	// depth is how many speculations are open.
	depth   int
	refusal *diag.Error
}

type sourceBlock struct {
	bril.Block
	// label is the last one passed, by which a phi knows the block.
	label string
	phis  []*bril.Instr
	start *ir.Block
	depth int
}

// translate gives a function its body, or says why it cannot.
func (t *translator) translate(f *bril.Function) *diag.Error {
	if pos, found := t.findAny(f); found {
		return refuse(f, pos, "the type any")
	}
	b := &body{
		Builder: ir.AtEnd(t.Funcs[f].StartBody()), program: t, source: f,
		types: map[string]bril.Type{}, assignments: map[string]int{}, variables: map[variableKey]*variable{},
	}
	if b.survey(); b.refusal != nil {
		return b.refusal
	}
	b.enter()
	for i := 0; i < len(b.queue) && b.refusal == nil; i++ {
		b.translateBlock(b.queue[i])
	}
	if b.refusal != nil {
		return b.refusal
	}
	b.resolveVariables()
	b.keepSourceOrder()
	if entry := b.Entry(); len(entry.Succs) == 1 && len(entry.Succ(0).Preds) == 1 {
		entry.Name = entry.Succ(0).Name
		entry.MergeSucc()
		b.RemoveUnreachable()
	}
	return nil
}

// keepSourceOrder lists the blocks as the user did, for a back end that wants to keep that.
func (b *body) keepSourceOrder() {
	places := make([]int, b.NumBlocks())
	for i, block := range b.blocks {
		if block.start != nil {
			places[block.start.ID] = i + 1
		}
	}
	slices.SortStableFunc(b.Blocks, func(x, y *ir.Block) int { return places[x.ID] - places[y.ID] })
}

func (b *body) refuse(pos bril.Pos, construct string) {
	if b.refusal == nil {
		b.refusal = refuse(b.source, pos, construct)
	}
}

// survey finds the variables, the blocks and their phis.
func (b *body) survey() {
	declare := func(name string, t bril.Type) {
		if b.assignments[name]++; b.assignments[name] == 1 {
			b.types[name], b.names = t, append(b.names, name)
		}
	}
	for _, param := range b.source.Params {
		declare(param.Name, param.Type)
	}
	blocks, err := b.source.Blocks()
	if err != nil {
		panic(err) // The checker has seen the labels.
	}
	label := ""
	for _, block := range blocks {
		if block.HasLabel {
			label = block.Name
		}
		b.blocks = append(b.blocks, sourceBlock{Block: block, label: label, phis: b.findPhis(block)})
		for _, in := range block.Instrs {
			if in.Dest != "" {
				declare(in.Dest, in.Type)
			}
		}
	}
}

// findPhis returns a block's phis. Their arguments are read on the way in, so none may have changed since.
func (b *body) findPhis(block bril.Block) (phis []*bril.Instr) {
	if !slices.ContainsFunc(block.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpPhi }) {
		return nil
	}
	changed, group := map[string]bool{}, 0
	for i := range block.Instrs {
		switch in := &block.Instrs[i]; {
		case in.Op != bril.OpPhi:
			for ; group <= i; group++ {
				changed[block.Instrs[group].Dest] = true
			}
		case !block.HasLabel || slices.ContainsFunc(in.Args, func(arg string) bool { return changed[arg] }):
			b.refuse(in.Pos, "a phi that does not begin a labelled block")
		default:
			phis = append(phis, in)
		}
	}
	return phis
}

// enter fills the entry block, which no jump may lead to.
func (b *body) enter() {
	b.start, b.Subprogram = b.Block(), &ir.Subprogram{Name: b.source.Name, LinkageName: b.Name(), Line: int32(b.source.Pos.Row)}
	if b.source.Source != nil {
		b.Subprogram.File = b.source.Source.Name
	}
	b.moveTo(b.source.Pos)
	if b.program.native {
		b.checkDepth()
		for _, name := range b.names {
			b.write(b.isAssigned(name), b.Bool(false))
		}
	}
	for i, param := range b.source.Params {
		b.assign(param.Name, b.Params[i])
	}
	b.closeVariables()
	b.Jump(b.reach(0, b.source.Pos))
}

func (b *body) moveTo(pos bril.Pos) {
	if pos.Row > 0 {
		b.Pos = b.AddPosition(ir.Position{File: b.Subprogram.File, Line: int32(pos.Row), Column: int32(pos.Col), Subprogram: b.Subprogram})
	}
}

// reach returns the start of a block that the one in hand leads to.
func (b *body) reach(index int, pos bril.Pos) *ir.Block {
	to := &b.blocks[index]
	if to.start == nil {
		to.start, to.depth, b.queue = b.NewBlock(), b.depth, append(b.queue, to)
		if to.HasLabel {
			to.start.Name = to.Name
		}
	}
	if to.depth != b.depth {
		b.refuse(pos, "a block that is reached at different depths of speculation")
	}
	return to.start
}

func (b *body) open(start *ir.Block) { b.Builder, b.start = ir.AtEnd(start).At(b.Pos), start }

func (b *body) translateBlock(block *sourceBlock) {
	b.open(block.start)
	b.depth = block.depth
	last := &bril.Instr{Op: bril.OpNop, Pos: b.source.Pos}
	for i := range block.Instrs {
		last = &block.Instrs[i]
		if b.moveTo(last.Pos); b.program.marked {
			b.Unary(ir.OpFreeze, b.Undef(ir.I1))
		}
		if b.program.native {
			b.checkAssigned(last)
		}
		b.translateInstruction(last)
	}
	var operand *ir.Value
	if len(last.Args) > 0 && (last.Op.IsTerminator() || last.Op == bril.OpGuard) {
		operand = b.arg(last, 0)
	}
	for _, next := range block.Successors {
		b.feedPhis(block, next)
	}
	b.closeVariables()
	switch {
	case last.Op == bril.OpBr:
		b.Branch(operand, b.reach(block.Successors[0], last.Pos), b.reach(block.Successors[1], last.Pos))
	case last.Op == bril.OpGuard:
		b.guard(block, last, operand)
	case len(block.Successors) == 1:
		b.Jump(b.reach(block.Successors[0], last.Pos))
	case b.depth > 0:
		b.misuseSpeculation(last.Pos)
		b.Emit(ir.OpUnreachable, ir.Void)
	case operand != nil:
		b.Return(operand)
	case b.source.Type == bril.Void:
		b.Return()
	case b.program.native:
		b.fail(missingResult, b.Const(ir.I64, 0))
	default:
		b.Emit(ir.OpUnreachable, ir.Void)
	}
}

func (b *body) phiInput(phi *bril.Instr) *variable {
	return b.variable(variableKey{name: phi.Dest, phi: phi}, typeOf(phi.Type))
}

func (b *body) feedPhis(from *sourceBlock, to int) {
	for _, phi := range b.blocks[to].phis {
		input := b.Undef(typeOf(phi.Type))
		if i := slices.Index(phi.Labels, from.label); i >= 0 && b.types[phi.Args[i]] != bril.Void {
			input = b.arg(phi, i)
		}
		b.write(b.phiInput(phi), input)
	}
}

// Speculation is a matter of names: speculate copies every variable, a guard
// that fails copies them back, and in SSA form such copies cost nothing.

// misuseSpeculation stands for a call or a return within speculation, or a commit
// or an abort outside it. That is an error only if it is reached.
func (b *body) misuseSpeculation(pos bril.Pos) {
	if b.program.native {
		b.failIf(b.Bool(true), badSpeculation, b.Const(ir.I64, int64(b.depth)))
	} else {
		b.refuse(pos, "a misuse of speculation")
	}
}

// visitSaved pairs each variable that speculation restores with its copy at this depth.
func (b *body) visitSaved(visit func(current, saved *variable)) {
	for _, name := range b.names {
		visit(b.named(name), b.variable(variableKey{name: name, savedAt: b.depth}, typeOf(b.types[name])))
		if b.program.native {
			visit(b.isAssigned(name), b.variable(variableKey{name: name, isAssigned: true, savedAt: b.depth}, ir.I1))
		}
	}
}

func (b *body) speculate() {
	b.depth++
	b.visitSaved(func(current, saved *variable) { b.write(saved, b.read(current)) })
}

func (b *body) guard(block *sourceBlock, in *bril.Instr, condition *ir.Value) {
	if len(b.blocks[block.Successors[1]].phis) > 0 {
		b.refuse(in.Pos, "a guard that leads to a phi")
	}
	abort := b.NewBlock()
	b.Branch(condition, b.reach(block.Successors[0], in.Pos), abort)
	if b.open(abort); b.depth == 0 {
		b.misuseSpeculation(in.Pos)
		b.Emit(ir.OpUnreachable, ir.Void)
		return
	}
	b.visitSaved(func(current, saved *variable) { b.write(current, b.read(saved)) })
	b.closeVariables()
	b.depth--
	b.Jump(b.reach(block.Successors[1], in.Pos))
}

package llvm

import "github.com/whet-compiler/whet/internal/ir"

// landingPad is a landingpad instruction. Its value is a phi of the exception
// and the selector that each invoke's own unwind block projects.
type landingPad struct {
	operand
	clauses []ir.Clause
}

// pendingInvoke waits for its landing pad, which the text names at offset.
type pendingInvoke struct {
	invoke *ir.Value
	pad    *ir.Block
	offset int
}

// typeID stands for a type's selector until the module's types are numbered.
type typeID struct {
	value    *ir.Value
	typeInfo *ir.Symbol
}

func (p *parser) invoke(at int) operand {
	site := p.callSite()
	if site.callee == nil {
		p.refuseAt(at, "an invoke of an intrinsic or of inline assembly")
	}
	if p.out.Personality == nil {
		p.failAt(at, "a function with an invoke needs a personality")
	}
	p.expectWord("to")
	next := p.successor()
	p.expectWord("unwind")
	pad, padOffset := p.edge()

	call, normal := p.describeCall(site), next
	if !site.result.isVoid() {
		normal = p.newInnerBlock()
	}
	unwind := ir.AtEnd(p.newInnerBlock())
	invoke := p.out.Invoke(call, normal, unwind.Block(), site.calleeAndArguments()...)
	p.invokes = append(p.invokes, pendingInvoke{invoke, pad, padOffset})
	unwind.Emit(ir.OpException, ir.Ptr, invoke)
	unwind.Emit(ir.OpSelector, ir.I32, invoke)
	unwind.Jump(pad)
	if normal == next {
		return operand{}
	}
	p.out = ir.AtEnd(normal)
	result := p.callResult(site, invoke)
	p.out.Jump(next)
	return result
}

func (p *parser) exceptionType() llvmType {
	at := p.start
	t := p.valueType()
	if !t.is(kindStruct) || len(t.composite.fields) != 2 || t.composite.fields[0].plain != ir.Ptr || t.composite.fields[1].plain != ir.I32 {
		p.refuseAt(at, "an exception of type %s", t)
	}
	return t
}

func (p *parser) landingPad(isFirst bool, at int) operand {
	if !isFirst || p.label == p.out.Entry() {
		p.failAt(at, "a landingpad must be first after the phis of a block other than the entry")
	}
	pad := &landingPad{operand: p.newPhis(p.exceptionType())}
	cleanup := p.acceptWord("cleanup")
	for p.atWord("catch") || p.atWord("filter") {
		pad.clauses = append(pad.clauses, p.clause())
	}
	if cleanup {
		pad.clauses = append(pad.clauses, ir.Clause{Kind: ir.Cleanup})
	}
	if len(pad.clauses) == 0 {
		p.expected("'cleanup', 'catch' or 'filter'")
	}
	p.blocks[p.label.ID].landing = pad
	return pad.operand
}

func (p *parser) clause() ir.Clause {
	clause := ir.Clause{Kind: ir.Catch}
	if p.text == "filter" {
		clause.Kind = ir.Filter
	}
	p.next()
	at := p.start
	types := p.typedValue()
	if types.is(kindArray) != (clause.Kind == ir.Filter) || clause.Kind == ir.Catch && types.value == nil {
		p.failAt(at, "a catch takes one type descriptor, and a filter an array of them")
	}
	for i := range types.parts() {
		clause.Types = append(clause.Types, p.symbolOf(types.part(i), at))
	}
	p.definition.typeInfos = append(p.definition.typeInfos, clause.Types...)
	return clause
}

func (p *parser) resume() {
	exception := p.operand(p.exceptionType())
	p.out.Emit(ir.OpResume, ir.Void, exception.pieces...)
}

// connectLandingPads gives invokes their clauses, and landing pads their values.
func (p *parser) connectLandingPads() {
	for _, pending := range p.invokes {
		if pad := p.blocks[pending.pad.ID].landing; pad != nil {
			pending.invoke.Call().Clauses = pad.clauses
		} else {
			p.note(pending.offset, "an invoke cannot unwind to %s, which does not start with landingpad", pending.offset)
		}
	}
	for _, facts := range p.blocks {
		switch {
		case facts.landing == nil:
		case facts.jumpedTo != 0:
			p.note(facts.jumpedTo, "only unwinding may lead to the landing pad %s", facts.jumpedTo)
		default:
			for _, edge := range facts.origin.Preds {
				exception := edge.Block.First()
				facts.landing.pieces[0].AddArg(exception)
				facts.landing.pieces[1].AddArg(exception.Next())
			}
		}
	}
}

// typeIDFor translates llvm.eh.typeid.for.
func (p *parser) typeIDFor(site *callSite) operand {
	id := typeID{p.out.Unary(ir.OpFreeze, p.out.Undef(ir.I32)), p.symbolOf(site.args[0], site.offset)}
	p.definition.typeInfos = append(p.definition.typeInfos, id.typeInfo)
	p.definition.typeIDs = append(p.definition.typeIDs, id)
	return single(id.value)
}

// numberTypeInfos lists the caught types in the file's order, and settles their selectors.
func (r *reader) numberTypeInfos() {
	selectors := map[*ir.Symbol]int{}
	for _, g := range r.globals.entries {
		if g.definition == nil {
			continue
		}
		for _, typeInfo := range g.definition.typeInfos {
			if selectors[typeInfo] == 0 {
				r.module.TypeInfos = append(r.module.TypeInfos, typeInfo)
				selectors[typeInfo] = len(r.module.TypeInfos)
			}
		}
		for _, id := range g.definition.typeIDs {
			id.value.ReplaceWith(g.symbol.Func.Const(ir.I32, int64(selectors[id.typeInfo])))
		}
	}
}

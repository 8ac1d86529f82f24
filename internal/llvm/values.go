package llvm

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// operand is an LLVM value: one of whet's, or the parts of an aggregate.
type operand struct {
	llvmType
	value *ir.Value
	// pieces are never modified, so operands may share them.
	pieces []*ir.Value
}

func single(v *ir.Value) operand { return operand{llvmType: plain(v.Type), value: v} }

// assemble returns the operand of type t that consists of parts, which it may keep.
func assemble(t llvmType, parts []*ir.Value) operand {
	if t.plain != ir.Void {
		return single(parts[0])
	}
	return operand{llvmType: t, pieces: parts}
}

// pair returns a literal struct of two values.
func (p *parser) pair(first, second *ir.Value) operand {
	t := llvmType{composite: &composite{kind: kindStruct, fields: []llvmType{plain(first.Type), plain(second.Type)}}}
	p.layOut(t)
	return assemble(t, []*ir.Value{first, second})
}

func (o *operand) part(i int) *ir.Value {
	if o.value != nil {
		return o.value
	}
	return o.pieces[i]
}

func (o *operand) appendTo(list []*ir.Value) []*ir.Value {
	if o.value != nil {
		return append(list, o.value)
	}
	return append(list, o.pieces...)
}

// mapParts returns an operand of type t, made part by part.
func (p *parser) mapParts(t llvmType, build func(index int, part ir.Type, offset int64) *ir.Value) operand {
	if t.plain != ir.Void {
		return single(build(0, t.plain, 0))
	}
	parts := make([]*ir.Value, 0, t.parts())
	p.eachPart(t, 0, func(part ir.Type, offset int64) { parts = append(parts, build(len(parts), part, offset)) })
	return assemble(t, parts)
}

func (p *parser) typedValue() operand { return p.operand(p.valueType()) }

// plainValue reads a scalar or vector with its type.
func (p *parser) plainValue() *ir.Value { return p.value(p.plainType()) }

// expectType reads a type that the context has already settled.
func (p *parser) expectType(want llvmType) {
	at := p.start
	if t := p.anyType(); !t.equal(want) {
		p.failAt(at, "expected the type %s, found %s", want, t)
	}
}

// valueOfType reads a value with its type, which must be t.
func (p *parser) valueOfType(t ir.Type) *ir.Value {
	p.expectType(plain(t))
	return p.value(t)
}

// operand reads a value whose type has been read.
func (p *parser) operand(t llvmType) operand {
	if t.composite == nil {
		return single(p.value(t.plain))
	}
	switch {
	case p.token == tokenLocal:
		return p.useLocal(t).operand
	case p.acceptWord("zeroinitializer"):
		return p.mapParts(t, func(_ int, part ir.Type, _ int64) *ir.Value { return p.out.Zero(part) })
	case p.acceptWord("undef") || p.acceptWord("poison"):
		return p.mapParts(t, func(_ int, part ir.Type, _ int64) *ir.Value { return p.out.Undef(part) })
	case p.atWord("c"):
		text := p.byteString(t)
		return p.mapParts(t, func(i int, part ir.Type, _ int64) *ir.Value { return p.out.Const(part, int64(text[i])) })
	}
	var parts []*ir.Value
	p.constantDepth++
	p.aggregateMembers(t, func(member llvmType, _ int64) {
		constant := p.operand(member)
		parts = constant.appendTo(parts)
	})
	p.constantDepth--
	return assemble(t, parts)
}

// aggregateMembers reads a bracketed constant of type t. It checks each
// member's type and calls read for the value, with its byte offset.
func (p *parser) aggregateMembers(t llvmType, read func(member llvmType, offset int64)) {
	c, at := t.composite, p.start
	opener := token('{')
	if c.kind == kindArray {
		opener = '['
	}
	if c.packed && !p.accept('<') || !p.accept(opener) {
		p.expected("a value of type " + t.String())
	}
	p.enter()
	count := 0
	for ; p.inList(count, token(opener.closer())); count++ {
		if int64(count) == c.members() {
			p.fail("the type %s has no more members", t)
		}
		member, offset := p.member(c, int64(count))
		p.expectType(member)
		read(member, offset)
	}
	if int64(count) != c.members() {
		p.failAt(at, "this constant has too few members for the type %s", t)
	}
	if p.leave(); c.packed {
		p.expect('>')
	}
}

// value reads a scalar or vector whose type has been read.
func (p *parser) value(t ir.Type) *ir.Value {
	at := p.start
	var v *ir.Value
	switch p.token {
	case tokenLocal:
		return p.useLocal(plain(t)).value
	case tokenNumber:
		return p.literal(t)
	case tokenGlobal:
		v = p.globalAddress()
	case tokenWord:
		v = p.wordConstant(t)
	case '<':
		v = p.vectorConstant(t)
	default:
		p.expected("a value of type " + plain(t).String())
	}
	if v.Type != t {
		p.failAt(at, "this constant has type %s, not %s", plain(v.Type), plain(t))
	}
	return v
}

func (p *parser) globalAddress() *ir.Value {
	if p.token != tokenGlobal {
		p.expected("a global")
	}
	g, at := p.globals.lookup(&p.lexer), p.start
	p.next()
	switch {
	case g == nil:
		p.undefined(at, "the global")
		return p.out.Undef(ir.Ptr)
	case isReserved(g.name):
		p.failAt(at, "@%s has no address", shorten(g.name))
	case g.symbol.ThreadLocal:
		return p.out.ThreadAddr(g.symbol)
	}
	return p.out.Addr(g.symbol, 0)
}

func (p *parser) wordConstant(t ir.Type) *ir.Value {
	switch {
	case p.acceptWord("null"):
		return p.out.Zero(ir.Ptr)
	case p.acceptWord("true"):
		return p.out.Bool(true)
	case p.acceptWord("false"):
		return p.out.Bool(false)
	case p.acceptWord("zeroinitializer"):
		return p.out.Zero(t)
	case p.acceptWord("undef") || p.acceptWord("poison"):
		return p.out.Undef(t)
	case p.acceptWord("dso_local_equivalent") || p.acceptWord("no_cfi"):
		return p.globalAddress()
	case p.atWord("blockaddress"):
		return p.blockAddress()
	case p.atWord("splat") && t.IsVector():
		p.next()
		p.expect('(')
		lane := p.constantLane(t)
		p.expect(')')
		return p.vectorOf(t, slices.Repeat([]*ir.Value{lane}, t.Lanes()))
	case !isConstantOperation(p.text):
		p.expected("a value of type " + plain(t).String())
	}
	return p.constantExpression().value
}

func (p *parser) constantLane(t ir.Type) *ir.Value {
	p.constantDepth++
	lane := p.valueOfType(t.Elem())
	p.constantDepth--
	return lane
}

func (p *parser) vectorConstant(t ir.Type) *ir.Value {
	at := p.start
	p.enter()
	p.next()
	lanes := make([]*ir.Value, 0, t.Lanes())
	for p.inList(len(lanes), '>') {
		lanes = append(lanes, p.constantLane(t))
	}
	p.leave()
	if len(lanes) != t.Lanes() || !t.IsVector() {
		p.failAt(at, "this constant does not have the lanes of %s", plain(t))
	}
	return p.vectorOf(t, lanes)
}

// vectorOf makes a vector of scalars, as a constant if they are numbers. Then
// an undefined lane repeats a defined one, which keeps a splat a splat.
func (p *parser) vectorOf(t ir.Type, lanes []*ir.Value) *ir.Value {
	var filler *ir.Value
	for _, lane := range lanes {
		switch {
		case lane.Op == ir.OpUndef:
		case !lane.IsNumber():
			return p.out.Emit(ir.OpVector, t, lanes...)
		case filler == nil:
			filler = lane
		}
	}
	if filler == nil {
		return p.out.Undef(t)
	}
	var bytes strings.Builder
	for _, lane := range lanes {
		if lane.Op == ir.OpUndef {
			lane = filler
		}
		bytes.WriteString(lane.Bytes())
	}
	return p.out.ConstData(t, bytes.String())
}

func isConstantOperation(word string) bool {
	switch word {
	case "getelementptr", "icmp", "fcmp", "select", "fneg", "extractelement", "insertelement", "shufflevector":
		return true
	}
	return binaryOperation(word) != ir.OpInvalid || conversion(word) != ir.OpInvalid
}

// constantExpression emits the instructions that compute one. Its operands
// stand in parentheses, and each has its type.
func (p *parser) constantExpression() operand {
	at, opcode := p.start, p.text
	p.enter()
	p.constantDepth++
	p.next()
	result, _ := p.operation(opcode, at)
	p.expect(')')
	p.constantDepth--
	p.leave()
	if result.value == nil {
		p.refuseAt(at, "a constant expression of type %s", result.llvmType)
	}
	return result
}

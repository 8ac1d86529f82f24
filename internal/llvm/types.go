package llvm

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// llvmType is one of whet's own types, or a composite. The zero value is void.
// All pointers are the same type, as they are from LLVM 15 on.
type llvmType struct {
	plain     ir.Type
	composite *composite
}

type compositeKind uint8

const (
	kindArray compositeKind = iota
	kindStruct
	kindOpaque
	kindFunction
)

type layoutState uint8

const (
	layoutPending layoutState = iota
	layoutBusy
	layoutDone
)

// composite is a type that whet's IR has no name for.
type composite struct {
	kind             compositeKind
	packed, variadic bool
	// name is set for a struct that is equal only to itself.
	name string
	// element is an array's, or a function's result.
	element llvmType
	length  int64
	// fields are a struct's, or a function's parameters.
	fields []llvmType
	// offset is where the text spells it.
	offset int

	state           layoutState
	sized, hasArray bool
	size, align     int64
	offsets         []int64
	// parts is how many plain values it consists of, or more than maxParts.
	parts, depth int
}

// namedType is the definition of a %name.
type namedType struct {
	llvmType
	offset int
}

func plain(t ir.Type) llvmType { return llvmType{plain: t} }

func (t llvmType) isVoid() bool { return t == llvmType{} }

func (t llvmType) is(kind compositeKind) bool { return t.composite != nil && t.composite.kind == kind }

func (t llvmType) equal(u llvmType) bool {
	a, b := t.composite, u.composite
	if a == b || a == nil || b == nil {
		return t == u
	}
	return a.name == "" && b.name == "" && a.kind == b.kind && a.packed == b.packed && a.variadic == b.variadic &&
		a.length == b.length && a.element.equal(b.element) && slices.EqualFunc(a.fields, b.fields, llvmType.equal)
}

var floatNames = map[ir.Type]string{ir.F16: "half", ir.F32: "float", ir.F64: "double", ir.F80: "x86_fp80", ir.F128: "fp128"}

// String spells the type as LLVM does, leaving out what nests deeply.
func (t llvmType) String() string { return t.spell(3) }

func (t llvmType) spell(levels int) string {
	c := t.composite
	switch {
	case t.plain.IsVector():
		return fmt.Sprintf("<%d x %s>", t.plain.Lanes(), plain(t.plain.Elem()))
	case t.plain.IsFloat():
		return floatNames[t.plain]
	case c == nil:
		return t.plain.String()
	case c.name != "":
		return "%" + shorten(c.name)
	case levels == 0:
		return "..."
	case c.kind == kindArray:
		return fmt.Sprintf("[%d x %s]", c.length, c.element.spell(levels-1))
	}
	fields := make([]string, len(c.fields))
	for i, field := range c.fields {
		fields[i] = field.spell(levels - 1)
	}
	list := shorten(strings.Join(fields, ", "))
	switch {
	case c.kind == kindFunction:
		return c.element.spell(levels-1) + " (" + list + ")"
	case c.packed:
		return "<{ " + list + " }>"
	}
	return "{ " + list + " }"
}

// readTypes reads the definitions of named types, and then lays them out.
func (p *parser) readTypes() {
	for i := range p.types.entries {
		named := &p.types.entries[i]
		p.seek(named.offset)
		// A type whose definition is bad stays an empty struct.
		named.composite = &composite{kind: kindStruct, name: p.text, offset: named.offset}
	}
	for i := range p.types.entries {
		named := &p.types.entries[i]
		p.attempt(named.offset, func() { p.typeDefinition(named) })
	}
	for _, named := range p.types.entries {
		p.attempt(named.offset, func() { p.layOut(named.llvmType) })
	}
}

func (p *parser) typeDefinition(named *namedType) {
	p.next()
	p.expect('=')
	p.expectWord("type")
	c := named.composite
	if p.acceptWord("opaque") {
		c.kind = kindOpaque
	} else if t := p.anyType(); t.is(kindStruct) && t.composite.name == "" {
		c.fields, c.packed = t.composite.fields, t.composite.packed
	} else {
		// Earlier uses hold the struct that was assumed, and are told that it has no size.
		c.kind, named.llvmType = kindOpaque, t
	}
	p.endStatement()
}

// layOut computes a type's size, and those of the types within it.
func (p *parser) layOut(t llvmType) {
	c := t.composite
	if c == nil || c.state == layoutDone {
		return
	}
	if c.state == layoutBusy {
		p.failAt(c.offset, "the type %s contains itself", t)
	}
	p.enter()
	c.state, c.align = layoutBusy, 1
	// After a failure the type counts as having no size.
	defer func() { c.state = layoutDone }()
	switch c.kind {
	case kindArray:
		p.layOutArray(c)
	case kindStruct:
		p.layOutStruct(c)
	}
	if c.depth > maxNesting {
		p.failAt(c.offset, "nesting is deeper than the limit of %d", maxNesting)
	}
	p.leave()
}

func (p *parser) layOutArray(c *composite) {
	if p.layOut(c.element); !c.element.isSized() {
		return
	}
	size := p.sizeOf(c.element)
	if size != 0 && c.length > maxTypeSize/size {
		p.failAt(c.offset, "this type is larger than the limit of 2^61 bytes")
	}
	c.sized, c.size, c.align, c.depth = true, size*c.length, p.alignOf(c.element), c.element.depth()+1
	c.hasArray = true
	c.parts = int(min(min(c.length, maxParts+1)*int64(c.element.parts()), maxParts+1))
}

func (p *parser) layOutStruct(c *composite) {
	c.offsets = make([]int64, len(c.fields))
	for i, field := range c.fields {
		if p.layOut(field); !field.isSized() {
			return
		}
		if !c.packed {
			c.align = max(c.align, p.alignOf(field))
			c.size = ir.AlignUp(c.size, p.alignOf(field))
		}
		c.offsets[i] = c.size
		c.hasArray = c.hasArray || field.composite != nil && field.composite.hasArray
		if c.size += p.sizeOf(field); c.size > maxTypeSize {
			p.failAt(c.offset, "this type is larger than the limit of 2^61 bytes")
		}
		c.parts, c.depth = min(c.parts+field.parts(), maxParts+1), max(c.depth, field.depth()+1)
	}
	c.sized, c.size = true, ir.AlignUp(c.size, c.align)
}

func (t llvmType) isSized() bool {
	return t.plain != ir.Void || t.composite != nil && t.composite.sized
}

func (t llvmType) depth() int {
	if t.composite == nil {
		return 0
	}
	return t.composite.depth
}

// parts returns how many plain values a value of the type consists of.
func (t llvmType) parts() int {
	switch {
	case t.composite != nil:
		return t.composite.parts
	case t.plain == ir.Void:
		return 0
	}
	return 1
}

// sizeOf returns the distance between neighbours in an array.
func (r *reader) sizeOf(t llvmType) int64 {
	if t.composite != nil {
		return t.composite.size
	}
	return ir.AlignUp(t.plain.Size(), r.alignOf(t))
}

func (r *reader) alignOf(t llvmType) int64 {
	if t.composite != nil {
		return t.composite.align
	}
	natural := int64(1) << bits.Len64(uint64(max(t.plain.Size(), 1)-1))
	if t.plain.IsInt() && !t.plain.IsVector() {
		return min(natural, r.alignOfI128)
	}
	return natural
}

// members returns how many fields or elements an aggregate has.
func (c *composite) members() int64 {
	if c.kind == kindArray {
		return c.length
	}
	return int64(len(c.fields))
}

// member returns the type and byte offset of an aggregate's field or element.
func (r *reader) member(c *composite, index int64) (llvmType, int64) {
	if c.kind == kindArray {
		return c.element, index * r.sizeOf(c.element)
	}
	return c.fields[index], c.offsets[index]
}

// eachPart visits the plain values within a type, with their byte offsets from base.
func (r *reader) eachPart(t llvmType, base int64, visit func(part ir.Type, offset int64)) {
	switch {
	case t.parts() == 0:
	case t.composite == nil:
		visit(t.plain, base)
	default:
		for i := range t.composite.members() {
			member, offset := r.member(t.composite, i)
			r.eachPart(member, base+offset, visit)
		}
	}
}

// sizedType reads a type that memory can hold.
func (p *parser) sizedType() llvmType {
	at := p.start
	t := p.anyType()
	if t.plain == ir.Void {
		p.checkSized(t, at)
	}
	return t
}

func (p *parser) checkSized(t llvmType, offset int) {
	if p.layOut(t); !t.isSized() {
		p.failAt(offset, "the type %s has no size", t)
	}
}

// valueType reads a type that a value can have.
func (p *parser) valueType() llvmType {
	at := p.start
	t := p.anyType()
	if t.plain == ir.Void {
		p.checkValueType(t, at)
	}
	return t
}

func (p *parser) checkValueType(t llvmType, offset int) {
	if p.checkSized(t, offset); t.parts() > maxParts {
		p.failAt(offset, "a value of type %s has more parts than the limit of %d", t, maxParts)
	}
}

// plainType reads the type of a scalar or vector.
func (p *parser) plainType() ir.Type {
	at := p.start
	t := p.anyType()
	if t.plain == ir.Void {
		p.failAt(at, "expected a scalar or vector type, found %s", t)
	}
	return t.plain
}

// anyType reads a type, which is not laid out yet.
func (p *parser) anyType() llvmType {
	t, pointee := p.baseType(), llvmType{}
	for {
		switch {
		case p.token == '*':
			p.next()
			t, pointee = plain(ir.Ptr), t
		case p.token == '(' && !t.is(kindFunction):
			t = p.functionType(t)
		case p.atWord("addrspace"):
			p.addressSpace()
		default:
			p.pointee = pointee
			return t
		}
	}
}

func (p *parser) baseType() llvmType {
	switch p.token {
	case tokenWord:
		t := p.wordType()
		p.next()
		return plain(t)
	case tokenLocal:
		return p.typeName()
	case '[':
		c := &composite{kind: kindArray, offset: p.start}
		c.length, c.element = p.sequenceType(']')
		return llvmType{composite: c}
	case '<':
		if p.peek() != '{' {
			return plain(p.vectorType())
		}
		p.next()
		t := p.structType()
		t.composite.packed = true
		p.expect('>')
		return t
	case '{':
		return p.structType()
	}
	p.expected("a type")
	return llvmType{}
}

func (p *parser) typeName() llvmType {
	t := plain(ir.I8)
	if named := p.types.lookup(&p.lexer); named != nil {
		t = named.llvmType
	} else {
		p.undefined(p.start, "the type")
	}
	p.next()
	return t
}

func (p *parser) wordType() ir.Type {
	switch p.text {
	case "ptr":
		return ir.Ptr
	case "i32":
		return ir.I32
	case "i64":
		return ir.I64
	case "i8":
		return ir.I8
	case "i1":
		return ir.I1
	case "void":
		return ir.Void
	case "double":
		return ir.F64
	case "float":
		return ir.F32
	case "half":
		return ir.F16
	case "x86_fp80":
		return ir.F80
	case "fp128":
		return ir.F128
	case "x86_mmx":
		return ir.I64.Vector(1)
	case "bfloat", "ppc_fp128", "x86_amx", "token", "target":
		p.refuse("the type %s", p.text)
	}
	if len(p.text) < 2 || p.text[0] != 'i' || strings.Trim(p.text[1:], "0123456789") != "" {
		p.expected("a type")
	}
	width, err := strconv.Atoi(p.text[1:])
	if err != nil || width < 1 || width > ir.MaxIntBits {
		p.fail("an integer's width must be from 1 to the limit of %d bits", ir.MaxIntBits)
	}
	return ir.Int(width)
}

// sequenceType reads the bracketed "length x element" of an array or vector.
func (p *parser) sequenceType(closer token) (int64, llvmType) {
	p.enter()
	p.next()
	if p.atWord("vscale") {
		p.refuse("a scalable vector")
	}
	length := p.count()
	p.expectWord("x")
	element := p.memberType()
	p.expect(closer)
	p.leave()
	return length, element
}

func (p *parser) memberType() llvmType {
	at := p.start
	t := p.anyType()
	if t.isVoid() || t.is(kindFunction) {
		p.failAt(at, "the type %s has no size", t)
	}
	return t
}

func (p *parser) vectorType() ir.Type {
	at := p.start
	lanes, element := p.sequenceType('>')
	if element.composite != nil || element.plain.IsVector() {
		p.failAt(at, "a vector cannot hold %s", element)
	}
	if lanes < 1 || lanes > ir.MaxLanes {
		p.failAt(at, "a vector's length must be from 1 to the limit of %d lanes", ir.MaxLanes)
	}
	if int(lanes)*element.plain.Bits() > maxVectorBits {
		p.failAt(at, "this vector is wider than the limit of 2^20 bits")
	}
	return element.plain.Vector(int(lanes))
}

func (p *parser) structType() llvmType {
	c := &composite{kind: kindStruct, offset: p.start}
	p.enter()
	p.next()
	for i := 0; p.inList(i, '}'); i++ {
		c.fields = append(c.fields, p.memberType())
	}
	p.leave()
	return llvmType{composite: c}
}

func (p *parser) functionType(result llvmType) llvmType {
	c := &composite{kind: kindFunction, element: result, offset: p.start}
	p.enter()
	p.next()
	for i := 0; p.inList(i, ')'); i++ {
		if c.variadic = p.acceptWord("..."); c.variadic {
			p.expect(')')
			break
		}
		if !p.acceptWord("metadata") {
			c.fields = append(c.fields, p.memberType())
		}
	}
	p.leave()
	return llvmType{composite: c}
}

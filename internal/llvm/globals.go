package llvm

import (
	"strings"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// global is the definition or declaration of an @name.
type global struct {
	name                string
	unnamed, isFunction bool
	// isKernel says that nvvm.annotations calls it one.
	isKernel bool
	// The statement lies from start to end. contents is where its body,
	// initializer or aliasee starts, or 0.
	start, contents, end int
	// symbol is nil for an intrinsic. Other llvm.* names get one outside the module.
	symbol *ir.Symbol
	// contentType is a variable's.
	contentType llvmType
	definition  *definition
	// takenLabels are the labels whose addresses the module takes.
	takenLabels []localName
	// intrinsic is the declaration of an llvm.* function.
	intrinsic *intrinsicName
}

// definition is what a function's body needs from its header, and leaves for the module.
type definition struct {
	functionAttributes
	result     llvmType
	params     []parameter
	subprogram node
	// typeInfos are the types that it mentions, and typeIDs stand for their selectors.
	typeInfos []*ir.Symbol
	typeIDs   []typeID
	outline   *Outline
}

type parameter struct {
	llvmType
	localName
}

// isReserved reports whether a name is one of LLVM's own.
func isReserved(name string) bool { return strings.HasPrefix(name, "llvm.") }

func (p *parser) readGlobals() {
	p.makeSymbols()
	// Constants are read as the instructions that compute them, even out here.
	p.out = ir.AtEnd((&ir.Func{Module: p.module}).NewBlock())
	entries := p.globals.entries
	for i := range entries {
		g := &entries[i]
		p.attempt(g.start, func() { p.globalHeader(g) })
	}
	for i := range entries {
		if g := &entries[i]; !g.isFunction && g.contents != 0 {
			p.attempt(g.contents, func() { p.globalContents(g) })
		}
	}
	p.checkAliases()
}

func (p *parser) makeSymbols() {
	for i := range p.globals.entries {
		g := &p.globals.entries[i]
		// A leading \01 forbids a prefix that ELF does not have.
		name := strings.TrimPrefix(g.name, "\x01")
		if g.unnamed {
			name = p.unusedName("__unnamed_" + name)
		}
		switch {
		case isReserved(g.name) && g.isFunction:
			g.intrinsic = findIntrinsic(g.name)
		case isReserved(g.name):
			g.symbol = &ir.Symbol{Name: name}
		case name == "" || strings.Contains(name, "\x00") || p.module.Lookup(name) != nil:
			p.report(problemAt(g.start, "no symbol of its own can be named \"%s\"", shorten(name)))
			g.symbol = &ir.Symbol{Name: name}
		default:
			g.symbol = p.module.NewSymbol(name)
		}
	}
}

func (r *reader) unusedName(name string) string {
	for {
		if _, taken := r.globals.names.find(name, notNumber); !taken {
			return name
		}
		name += "_"
	}
}

func (p *parser) globalHeader(g *global) {
	if g.isFunction {
		p.functionHeader(g)
		return
	}
	p.next()
	p.expect('=')
	s := g.symbol
	declared := p.symbolProperties(s)
	switch {
	case p.atWord("alias") || p.atWord("ifunc"):
		s.Alias = &ir.Alias{Resolver: p.text == "ifunc"}
		p.next()
		p.anyType()
		p.expect(',')
	case p.atWord("global") || p.atWord("constant"):
		s.Data = &ir.Data{Defined: !declared, Constant: p.text == "constant"}
		p.next()
		p.variableType(g)
		if s.Data.Constant && !s.Retained {
			// The host cannot write it, so its address space does not matter.
			s.Section = ""
		}
	default:
		p.expected("'global', 'constant' or 'alias'")
	}
	g.contents = p.start
}

func (p *parser) variableType(g *global) {
	at, s := p.start, g.symbol
	g.contentType = p.anyType()
	if p.layOut(g.contentType); s.Data.Defined || g.contentType.isSized() {
		p.checkSized(g.contentType, at)
		s.Data.Size, s.Align = p.sizeOf(g.contentType), p.alignOf(g.contentType)
	}
}

var linkages = map[string]ir.Linkage{
	"external": ir.External, "appending": ir.External, "internal": ir.Internal, "private": ir.Private,
	"weak": ir.Weak, "extern_weak": ir.Weak, "weak_odr": ir.WeakODR, "linkonce": ir.LinkOnce,
	"linkonce_odr": ir.LinkOnceODR, "common": ir.Common, "available_externally": ir.AvailableExternally,
}

// symbolProperties reads the words before a global's kind, and reports whether
// its linkage is that of a declaration.
func (p *parser) symbolProperties(s *ir.Symbol) (declared bool) {
	if linkage, known := linkages[p.text]; known && p.token == tokenWord {
		if p.text == "appending" && !isReserved(s.Name) {
			p.refuse("appending linkage")
		}
		s.Linkage, declared = linkage, p.text == "external" || p.text == "extern_weak"
		p.next()
	}
	for p.symbolProperty(s) {
	}
	s.DSOLocal = s.DSOLocal || s.IsInternal() || s.Visibility != ir.Visible && (!declared || s.Linkage != ir.Weak)
	return declared
}

func (p *parser) symbolProperty(s *ir.Symbol) bool {
	if p.token != tokenWord {
		return false
	}
	switch p.text {
	case "default", "dso_preemptable", "local_unnamed_addr":
	case "dso_local":
		s.DSOLocal = true
	case "hidden":
		s.Visibility = ir.Hidden
	case "protected":
		s.Visibility = ir.Protected
	case "unnamed_addr":
		s.UnnamedAddr = true
	case "externally_initialized":
		s.Retained = true
	case "thread_local":
		s.ThreadLocal = true
		if p.next(); p.token == '(' {
			p.skipBrackets('(')
		}
		return true
	case "addrspace":
		s.Section = deviceSections[p.addressSpace()]
		return true
	default:
		return false
	}
	p.next()
	return true
}

// placement reads the current word if it says where a symbol goes.
func (p *parser) placement(g *global, s *ir.Symbol) bool {
	switch at := p.start; {
	case p.acceptWord("align"):
		s.Align = p.alignment()
	case p.acceptWord("section"):
		// What stands in llvm.metadata is for annotations, and goes when they do.
		if section := p.string(); section != "llvm.metadata" {
			s.Section = section
		}
	case p.acceptWord("comdat"):
		s.Comdat = g.name
		if p.accept('(') {
			s.Comdat = p.take(tokenComdat, "a comdat's name")
			p.expect(')')
		}
		if _, found := p.comdats.names.find(s.Comdat, notNumber); !found && !p.brokenOff {
			p.failAt(at, "the comdat $%s is not defined", shorten(s.Comdat))
		}
	case p.acceptWord("partition") || p.acceptWord("code_model"):
		p.string()
	case p.acceptWord("no_sanitize_address") || p.acceptWord("no_sanitize_hwaddress") || p.acceptWord("sanitize_address_dyninit"):
	default:
		return false
	}
	return true
}

func (p *parser) globalContents(g *global) {
	s := g.symbol
	if s.Alias != nil {
		p.aliasee(s.Alias)
	} else if s.Data.Defined {
		p.initializer(s.Data, g.contentType, 0)
	}
	for p.more() {
		if !p.placement(g, s) {
			p.expected("'align', 'section' or 'comdat'")
		}
	}
	p.attachments()
	p.functionAttributes(&functionAttributes{})
	p.endStatement()
	if isReserved(g.name) {
		p.reservedVariable(g)
	} else if s.Data != nil {
		p.checkRelocations(g)
	}
}

func (p *parser) aliasee(alias *ir.Alias) {
	at := p.start
	var target operand
	if p.token == tokenWord && isConstantOperation(p.text) {
		target = p.constantExpression()
	} else {
		target = p.typedValue()
	}
	if target.plain != ir.Ptr {
		p.failAt(at, "an alias must name an address")
	}
	address, ok := link(target.value)
	if !ok || address.target == nil || address.minus != nil {
		p.failAt(at, "an alias must name an address within a global")
	}
	alias.Target, alias.Offset = address.target, address.addend
}

// checkAliases checks that each alias leads to a definition.
func (p *parser) checkAliases() {
	if p.first != nil {
		return
	}
	defined := map[*ir.Symbol]bool{}
	for _, g := range p.globals.entries {
		defined[g.symbol] = g.definition != nil || g.symbol != nil && g.symbol.Data != nil && g.symbol.Data.Defined
	}
	for _, g := range p.globals.entries {
		if g.symbol == nil || g.symbol.Alias == nil {
			continue
		}
		s := g.symbol
		for steps := 0; s.Alias != nil && steps < maxNesting; steps++ {
			s = s.Alias.Target
		}
		if !defined[s] || g.symbol.Alias.Resolver && s.Func == nil || s.ThreadLocal != g.symbol.ThreadLocal {
			p.report(problemAt(g.start, "@%s does not lead to a definition of its own kind", shorten(g.name)))
		}
	}
}

// reservedVariable acts on the lists that LLVM keeps in variables.
func (p *parser) reservedVariable(g *global) {
	data := g.symbol.Data
	switch {
	case data == nil:
		p.refuseAt(g.start, "an alias named @%s", shorten(g.name))
	case g.name == "llvm.used" || g.name == "llvm.compiler.used":
		for _, reloc := range data.Relocs {
			reloc.Target.Retained = true
		}
	case g.name == "llvm.global_ctors":
		p.module.Constructors = p.initializers(g)
	case g.name == "llvm.global_dtors":
		p.module.Destructors = p.initializers(g)
	case g.name != "llvm.global.annotations":
		p.refuseAt(g.start, "@%s", shorten(g.name))
	}
}

// initializers decodes an array of { i32 priority, ptr function, ptr key }.
func (p *parser) initializers(g *global) (list []ir.Initializer) {
	const functionOffset, entrySize = 8, 24
	entry := llvmType{composite: &composite{kind: kindStruct, fields: []llvmType{plain(ir.I32), plain(ir.Ptr), plain(ir.Ptr)}}}
	if !g.contentType.is(kindArray) || !g.contentType.composite.element.equal(entry) {
		p.failAt(g.start, "@%s must be an array of %s", g.name, entry)
	}
	data := g.symbol.Data
	for i, reloc := range data.Relocs {
		if reloc.Offset%entrySize != functionOffset {
			continue
		}
		if reloc.Target.Data != nil || reloc.Addend != 0 || reloc.Minus != nil {
			p.failAt(g.start, "@%s must list functions", g.name)
		}
		initializer := ir.Initializer{Priority: int(littleEndian.Uint32(data.Bytes[reloc.Offset-functionOffset:])), Func: reloc.Target}
		if i+1 < len(data.Relocs) && data.Relocs[i+1].Offset == reloc.Offset+8 {
			initializer.Key = data.Relocs[i+1].Target
		}
		list = append(list, initializer)
	}
	return list
}

func (p *parser) functionHeader(g *global) {
	p.function = g.name
	isDefinition := p.text == "define"
	p.next()
	if !isDefinition && isReserved(g.name) {
		p.intrinsicDeclaration(g)
		return
	}
	if isReserved(g.name) {
		p.failAt(g.start, "the intrinsic @%s cannot be defined", shorten(g.name))
	}
	s, d := g.symbol, &definition{}
	p.functionMetadata(d)
	if p.symbolProperties(s); s.ThreadLocal || s.Linkage == ir.Common || !isDefinition && s.Linkage != ir.External && s.Linkage != ir.Weak {
		p.failAt(g.start, "@%s cannot have this linkage", shorten(g.name))
	}
	if p.options.Device && p.acceptWord("ptx_kernel") || g.isKernel {
		s.Section = device.Kernel
	}
	p.callingConvention()
	f := p.module.NewFunc(s, p.signature(d))
	p.functionTrailer(g, d)
	if f.Attrs = d.effective(); returnsTwice(s.Name) && !isDefinition {
		f.Attrs |= ir.ReturnsTwice
	}
	s.Align = max(s.Align, d.align)
	switch {
	case !isDefinition:
		p.endStatement()
	case d.unsupported != "":
		p.refuseAt(g.start, "the attribute %s", shorten(d.unsupported))
	case p.token != '{':
		p.expected("'{'")
	default:
		g.contents, g.definition = p.start, d
	}
}

// intrinsicDeclaration keeps only the attributes: each call is checked against
// what the intrinsic really takes.
func (p *parser) intrinsicDeclaration(g *global) {
	for p.token != tokenGlobal {
		p.skipToken()
	}
	p.next()
	p.skipBrackets('(')
	var d definition
	for p.symbolProperty(&ir.Symbol{}) {
	}
	p.functionAttributes(&d.functionAttributes)
	g.intrinsic.attrs = d.attrs
	p.endStatement()
}

// signature reads from the result's attributes to the end of the parameters.
func (p *parser) signature(d *definition) *ir.Signature {
	sig := &ir.Signature{}
	result, _ := p.parameterAttributes(llvmType{})
	at := p.start
	if d.result = p.anyType(); !d.result.isVoid() {
		p.checkValueType(d.result, at)
	}
	sig.Results = p.appendParams(nil, d.result, result, at)
	p.take(tokenGlobal, "the function's name")
	p.expect('(')
	for i := 0; p.inList(i, ')'); i++ {
		if sig.Variadic = p.acceptWord("..."); sig.Variadic {
			p.expect(')')
			break
		}
		at, t := p.start, p.valueType()
		param, _ := p.parameterAttributes(p.pointee)
		sig.Params = p.appendParams(sig.Params, t, param, at)
		d.params = append(d.params, parameter{t, p.optionalName(tokenLocal)})
	}
	return sig
}

func (p *parser) functionTrailer(g *global, d *definition) {
	s := g.symbol
	for {
		p.functionAttributes(&d.functionAttributes)
		switch {
		case p.atWord("gc") || p.atWord("prefix") || p.atWord("prologue"):
			p.refuse("the %s of a function", p.text)
		case p.acceptWord("personality"):
			at := p.start
			s.Func.Personality = p.symbolOf(p.plainValue(), at)
		case p.atWord("unnamed_addr") || p.atWord("local_unnamed_addr") || p.atWord("addrspace"):
			p.symbolProperty(s)
		case !p.placement(g, s):
			p.functionMetadata(d)
			return
		}
	}
}

func (p *parser) functionMetadata(d *definition) {
	for p.token == tokenMetadataName && !p.atStatement() {
		if kind, attached := p.attachment(); kind == "dbg" {
			d.subprogram = attached
		}
	}
}

package llvm

import (
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// functionAttributes is what the text says of a function or a call.
type functionAttributes struct {
	attrs                 ir.Attrs
	optNone, mustProgress bool
	// guardArrays asks for a stack guard if the function has an array.
	guardArrays bool
	// unsupported names an attribute that whet cannot honour in a definition.
	unsupported string
	align       int64
}

// attributeGroup is the definition of a #number.
type attributeGroup struct {
	functionAttributes
	offset int
}

func (a *functionAttributes) merge(other *functionAttributes) {
	a.attrs |= other.attrs
	a.optNone = a.optNone || other.optNone
	a.mustProgress = a.mustProgress || other.mustProgress
	a.guardArrays = a.guardArrays || other.guardArrays
	a.unsupported = max(a.unsupported, other.unsupported)
	a.align = max(a.align, other.align)
}

// effective leaves the choice of optimization to whet: clang -O0 writes
// noinline only because optnone needs it.
func (a *functionAttributes) effective() ir.Attrs {
	if a.optNone {
		return a.attrs &^ ir.NoInline
	}
	return a.attrs
}

func (p *parser) readAttributeGroups() {
	for i := range p.groups.entries {
		group := &p.groups.entries[i]
		p.attempt(group.offset, func() {
			p.expect('=')
			p.expect('{')
			p.functionAttributes(&group.functionAttributes)
			if !p.accept('}') {
				p.expected("an attribute or '}'")
			}
			p.endStatement()
		})
	}
}

// functionAttributes reads as many as there are.
func (p *parser) functionAttributes(a *functionAttributes) {
	for {
		switch p.token {
		case tokenGroup:
			if group := p.groups.lookup(&p.lexer); group != nil {
				a.merge(&group.functionAttributes)
			} else {
				p.undefined(p.start, "the attribute group")
			}
			p.next()
		case tokenString:
			a.addString(p.stringAttribute())
		case tokenWord:
			if !p.functionAttribute(a) {
				return
			}
		default:
			return
		}
	}
}

func (p *parser) stringAttribute() (key, value string) {
	key = p.string()
	if p.accept('=') {
		value = p.string()
	}
	return key, value
}

func (a *functionAttributes) addString(key, value string) {
	switch {
	case key == "frame-pointer" && (value == "all" || value == "non-leaf"), key == "no-frame-pointer-elim" && value == "true":
		a.attrs |= ir.KeepFrame
	case key == "disable-tail-calls" && value == "true":
		a.attrs |= ir.NoTailCalls
	case key == "stackrealign":
		// A jump would pass the misaligned stack on.
		a.attrs |= ir.RealignStack | ir.NoTailCalls
	case strings.HasPrefix(key, "no-builtin"):
		a.attrs |= ir.NoBuiltin
	case strings.HasPrefix(key, "instrument-function-"), key == "split-stack", key == "no_caller_saved_registers",
		key == "fentry-call" && value == "true":
		a.unsupported = key
	}
}

// functionAttribute reads the current word if it is an attribute.
func (p *parser) functionAttribute(a *functionAttributes) bool {
	switch p.text {
	case "memory":
		a.attrs |= p.memoryEffects()
		return true
	case "align":
		p.next()
		p.accept('=')
		a.align = p.alignment()
		return true
	case "optnone":
		a.optNone = true
	case "mustprogress":
		a.mustProgress = true
	case "ssp", "sspstrong":
		a.guardArrays = true
	case "naked", "safestack", "shadowcallstack", "sanitize_address", "sanitize_hwaddress", "sanitize_memory",
		"sanitize_memtag", "sanitize_numerical_stability", "sanitize_realtime", "sanitize_thread", "sanitize_type":
		a.unsupported = p.text
	case "alignstack", "allockind", "allocsize", "convergent", "coro_elide_safe",
		"coro_only_destroy_when_complete", "denormal_fpenv", "disable_sanitizer_instrumentation", "flatten",
		"fn_ret_thunk_extern", "hot", "hybrid_patchable", "jumptable", "minsize",
		"nocallback", "nocf_check", "nocreateundeforpoison", "nodivergencesource", "noduplicate", "nofree",
		"noimplicitfloat", "noipa", "nomerge", "nonlazybind", "nooutline", "noprofile", "norecurse",
		"nosanitize_bounds", "nosanitize_coverage", "nosync", "null_pointer_is_valid", "optdebug", "optforfuzzing",
		"optsize", "presplitcoroutine", "sanitize_alloc_token", "sanitize_realtime_blocking", "skipprofile",
		"speculatable", "speculative_load_hardening", "uwtable", "vscale_range":
	default:
		attrs := keptFunctionAttribute(p.text)
		if attrs == 0 {
			return false
		}
		a.attrs |= attrs
	}
	p.next()
	if p.accept('=') {
		p.count()
	} else if p.token == '(' {
		p.skipBrackets('(')
	}
	return true
}

func keptFunctionAttribute(word string) ir.Attrs {
	switch word {
	case "alwaysinline":
		return ir.AlwaysInline
	case "argmemonly":
		return ir.ArgMemOnly
	case "builtin":
		return ir.Builtin
	case "cold":
		return ir.Cold
	case "inaccessiblememonly", "inaccessiblemem_or_argmemonly":
		return ir.LibraryMemOnly
	case "inlinehint":
		return ir.InlineHint
	case "nobuiltin":
		return ir.NoBuiltin
	case "noinline":
		return ir.NoInline
	case "noredzone":
		return ir.NoRedZone
	case "noreturn":
		return ir.NoReturn
	case "nounwind":
		return ir.NoUnwind
	case "readnone":
		return ir.NoRead | ir.NoWrite
	case "readonly":
		return ir.NoWrite
	case "returns_twice":
		return ir.ReturnsTwice
	case "sspreq":
		return ir.StackGuard
	case "strictfp":
		return ir.StrictFP
	case "willreturn":
		return ir.WillReturn
	case "writeonly":
		return ir.NoRead
	}
	return 0
}

// denied holds ir.NoRead and ir.NoWrite for one kind of memory.
type denied = ir.Attrs

const untouched denied = ir.NoRead | ir.NoWrite

// memoryEffects reads memory(default, location: access, ...). The locations
// other than argmem are errno and memory that the module cannot reach.
func (p *parser) memoryEffects() ir.Attrs {
	p.next()
	p.expect('(')
	arguments, library, other := untouched, untouched, untouched
	for i := 0; p.inList(i, ')'); i++ {
		switch {
		case p.token != tokenLabel:
			other = p.memoryAccess()
			arguments = other
		case p.take(tokenLabel, "") == "argmem":
			arguments = p.memoryAccess()
		default:
			library &= p.memoryAccess()
		}
	}
	switch all := arguments & library & other; {
	case other != untouched || all == untouched:
		return all
	case library != untouched:
		return all | ir.LibraryMemOnly
	default:
		return all | ir.ArgMemOnly
	}
}

func (p *parser) memoryAccess() denied {
	switch {
	case p.acceptWord("none"):
		return untouched
	case p.acceptWord("read"):
		return ir.NoWrite
	case p.acceptWord("write"):
		return ir.NoRead
	}
	p.expectWord("readwrite")
	return 0
}

// returnsTwice knows the functions that need the attribute even under -fno-builtin.
func returnsTwice(name string) bool {
	switch strings.TrimLeft(name, "_") {
	case "setjmp", "sigsetjmp", "savectx", "vfork", "getcontext":
		return true
	}
	return false
}

// parameterAttributes reads those of a parameter, argument or result. The type
// that it returns is what a pointer is said to point to.
func (p *parser) parameterAttributes(pointee llvmType) (ir.Param, llvmType) {
	var param ir.Param
	at := p.start
	for p.token == tokenWord || p.token == tokenString {
		if p.token == tokenString {
			p.stringAttribute()
		} else if !p.parameterAttribute(&param, &pointee) {
			break
		}
	}
	if param.Attrs&ir.ByVal != 0 {
		p.checkSized(pointee, at)
		param.Size = p.sizeOf(pointee)
		if param.Align == 0 {
			param.Align = p.alignOf(pointee)
		}
	}
	return param, pointee
}

func (p *parser) parameterAttribute(param *ir.Param, pointee *llvmType) bool {
	switch word := p.text; word {
	case "noundef", "immarg", "returned", "writeonly", "nofree", "writable", "dead_on_unwind", "allocalign", "allocptr", "noext":
	case "nonnull":
		param.Attrs |= ir.NonNull
	case "noalias":
		param.Attrs |= ir.NoAlias
	case "nocapture":
		param.Attrs |= ir.NoCapture
	case "readonly", "readnone":
		param.Attrs |= ir.ReadOnly
	case "signext":
		param.Attrs |= ir.SignExt
	case "zeroext":
		param.Attrs |= ir.ZeroExt
	case "align", "dereferenceable", "captures", "byval", "sret", "elementtype",
		"dereferenceable_or_null", "range", "nofpclass", "initializes", "alignstack", "dead_on_return":
		p.next()
		p.attributeArgument(word, param, pointee)
		return true
	case "inreg", "nest", "inalloca", "preallocated", "byref", "swiftself", "swiftasync", "swifterror":
		p.refuse("the parameter attribute %s", word)
	default:
		return false
	}
	p.next()
	return true
}

func (p *parser) attributeArgument(word string, param *ir.Param, pointee *llvmType) {
	switch word {
	case "byval":
		param.Attrs |= ir.ByVal
	case "sret":
		param.Attrs |= ir.StructRet
	}
	if p.token != '(' {
		if word == "align" {
			param.Align = p.alignment()
		}
		return
	}
	opening := p.lexer
	p.next()
	switch {
	case word == "align":
		param.Align = p.alignment()
	// A larger size comes from a new[] that is made to fail, and says nothing.
	case word == "dereferenceable" && p.token == tokenNumber && p.number != notNumber:
		param.Size = p.count()
	case word == "byval" || word == "sret" || word == "elementtype":
		*pointee = p.anyType()
	case word == "captures" && p.atWord("none") && p.peek() == ')':
		param.Attrs |= ir.NoCapture
		p.next()
	default:
		p.lexer = opening
		p.skipBrackets('(')
		return
	}
	p.expect(')')
}

// appendParams appends the parameters that pass a value of type t.
func (p *parser) appendParams(params []ir.Param, t llvmType, param ir.Param, offset int) []ir.Param {
	const extensions = ir.SignExt | ir.ZeroExt
	var allowed ir.ParamAttrs
	switch {
	case t.plain == ir.Ptr:
		allowed = ^extensions
	case t.plain.IsInt():
		allowed = extensions
	}
	if param.Attrs&ir.ABIAttrs&^allowed != 0 || param.Attrs&extensions == extensions {
		p.failAt(offset, "these attributes do not suit the type %s", t)
	}
	if t.plain != ir.Void {
		param.Type, param.Attrs = t.plain, param.Attrs&allowed
		return append(params, param)
	}
	p.eachPart(t, 0, func(part ir.Type, _ int64) { params = append(params, ir.Param{Type: part}) })
	return params
}

// callingConvention reads an optional one. Only calls within a module can use
// fastcc and coldcc, so C's serves for them.
func (p *parser) callingConvention() {
	switch {
	case p.token != tokenWord:
	case p.text == "fastcc" || p.text == "ccc" || p.text == "coldcc" || p.text == "x86_64_sysvcc":
		p.next()
	case strings.HasSuffix(p.text, "cc") || strings.HasPrefix(p.text, "cc") || strings.HasSuffix(p.text, "_kernel"):
		p.refuse("the calling convention %s", shorten(p.text))
	}
}

package llvm

import (
	"slices"
	"strings"

	"github.com/whet-compiler/whet/internal/ir"
)

// callSite is the text of a call or invoke, up to its labels.
type callSite struct {
	functionAttributes
	// One of callee, intrinsic and assembly is set. offset is where it stands.
	callee    *ir.Value
	intrinsic *intrinsicName
	assembly  *ir.Call
	offset    int

	flags    ir.Flags
	result   llvmType
	variadic bool
	// args, params and pointees have an entry for each part of each argument.
	args            []*ir.Value
	params, results []ir.Param
	pointees        []ir.Type
	// notes are the arguments that are metadata strings.
	notes []string
}

func (s *callSite) calleeAndArguments() []*ir.Value {
	s.args = slices.Insert(s.args, 0, s.callee)
	return s.args
}

// callInstruction reads a call, given the word about tail calls that stood before it, if any.
func (p *parser) callInstruction(marker string) operand {
	site := p.callSite()
	if marker == "notail" {
		site.attrs |= ir.NoTailCalls
	}
	switch {
	case site.intrinsic != nil:
		return p.intrinsicCall(site)
	case site.assembly != nil:
		return p.assemblyCall(site)
	}
	call := p.out.Call(ir.OpCall, p.describeCall(site), site.calleeAndArguments()...)
	if marker == "musttail" {
		call.Flags |= ir.MustTail
	}
	return p.callResult(site, call)
}

func (p *parser) callResult(site *callSite, call *ir.Value) operand {
	return p.mapParts(site.result, func(i int, _ ir.Type, _ int64) *ir.Value { return p.out.Result(call, i) })
}

// callSite reads a call. The result is valid until the next one.
func (p *parser) callSite() *callSite {
	site := &p.call
	*site = callSite{args: site.args[:0], params: site.params[:0], results: site.results[:0], pointees: site.pointees[:0], notes: site.notes[:0]}
	site.flags = p.flags()
	p.callingConvention()
	result, _ := p.parameterAttributes(llvmType{})
	p.addressSpace()
	at := p.start
	var declared *composite
	if site.result = p.resultType(); site.result.is(kindFunction) {
		declared = site.result.composite
		site.result, site.variadic = declared.element, declared.variadic
	}
	if !site.result.isVoid() {
		p.checkValueType(site.result, at)
	}
	site.results = p.appendParams(site.results, site.result, result, at)
	p.callee(site)
	p.arguments(site, declared)
	p.functionAttributes(&site.functionAttributes)
	if p.token == '[' {
		if site.intrinsic == nil || site.intrinsic.name != "assume" {
			p.refuse("an operand bundle")
		}
		p.skipBrackets('[')
	}
	return site
}

// resultType reads a call's type. An intrinsic that gives a token is refused by its own name.
func (p *parser) resultType() llvmType {
	if p.atWord("token") {
		p.next()
		p.refuse("%s", p.spelling(p.start))
	}
	return p.anyType()
}

func (p *parser) callee(site *callSite) {
	site.offset = p.start
	if p.acceptWord("asm") {
		site.assembly = p.inlineAssembly()
		return
	}
	if p.token == tokenGlobal {
		if g := p.globals.lookup(&p.lexer); g != nil {
			site.intrinsic = g.intrinsic
		} else if isReserved(p.text) {
			// From LLVM 21 on, an intrinsic needs no declaration.
			site.intrinsic = findIntrinsic(p.text)
		}
	}
	switch {
	case site.intrinsic == nil:
		site.callee = p.value(ir.Ptr)
	case site.intrinsic.translate == nil || !p.options.Device && strings.HasPrefix(site.intrinsic.name, "nvvm."):
		p.refuse("the intrinsic %s", shorten(p.text))
	default:
		p.next()
	}
}

// arguments reads the list, and checks it against the call's function type if that is spelled out.
func (p *parser) arguments(site *callSite, declared *composite) {
	if site.intrinsic != nil && site.intrinsic.ignoresArguments() {
		p.skipBrackets('(')
		return
	}
	p.expect('(')
	count := 0
	for i := 0; p.inList(i, ')'); i++ {
		if site.intrinsic != nil && p.acceptWord("metadata") {
			p.expect('!')
			site.notes = append(site.notes, p.string())
			continue
		}
		if p.atWord("...") {
			p.refuse("forwarding variadic arguments")
		}
		at, t := p.start, p.valueType()
		if declared != nil && count < len(declared.fields) && !t.equal(declared.fields[count]) {
			p.failAt(at, "expected the type %s, found %s", declared.fields[count], t)
		}
		count++
		param, pointee := p.parameterAttributes(p.pointee)
		argument := p.operand(t)
		site.args, site.params = argument.appendTo(site.args), p.appendParams(site.params, t, param, at)
		for len(site.pointees) < len(site.args) {
			site.pointees = append(site.pointees, pointee.plain)
		}
	}
	if declared != nil && (count < len(declared.fields) || count > len(declared.fields) && !declared.variadic) {
		p.failAt(site.offset, "the number of arguments is %d, but the call's type has %d", count, len(declared.fields))
	}
}

// describeCall returns a call's description. What the callee's header says of
// a parameter holds for the call too, so most calls share its signature.
func (p *parser) describeCall(site *callSite) *ir.Call {
	call := &ir.Call{Attrs: site.effective()}
	if site.callee != nil && site.callee.Op == ir.OpAddr && site.callee.Aux == 0 && site.callee.Symbol().Func != nil {
		declared := site.callee.Symbol().Func.Sig
		if sameTypes(site.results, declared.Results) && sameTypes(site.params[:min(len(site.params), len(declared.Params))], declared.Params) {
			inherit(site.params, declared.Params)
			inherit(site.results, declared.Results)
		}
		if site.variadic == declared.Variadic && slices.Equal(site.params, declared.Params) && slices.Equal(site.results, declared.Results) {
			call.Sig = declared
			return call
		}
	}
	call.Sig = &ir.Signature{Params: slices.Clone(site.params), Results: slices.Clone(site.results), Variadic: site.variadic}
	return call
}

func sameTypes(a, b []ir.Param) bool {
	return slices.EqualFunc(a, b, func(x, y ir.Param) bool { return x.Type == y.Type })
}

// inherit adds the callee's facts to the call's, where both pass the value alike.
func inherit(params, declared []ir.Param) {
	for i, from := range declared {
		param := &params[i]
		switch passing := param.Attrs & ir.ABIAttrs; {
		case passing == 0 && from.Attrs&ir.ByVal != 0:
			*param = from
		case passing == 0 || passing == from.Attrs&ir.ABIAttrs:
			param.Attrs |= from.Attrs
			if passing&ir.ByVal == 0 {
				param.Size, param.Align = max(param.Size, from.Size), max(param.Align, from.Align)
			}
		}
	}
}

// inlineAssembly reads what follows "asm". Its Attrs are those that the call may not have.
func (p *parser) inlineAssembly() *ir.Call {
	call := &ir.Call{}
	if p.acceptWord("sideeffect") {
		call.Attrs = ir.NoRead | ir.NoWrite | ir.ArgMemOnly | ir.LibraryMemOnly | ir.WillReturn
	}
	p.acceptWord("alignstack")
	if p.atWord("inteldialect") || p.atWord("unwind") {
		p.refuse("inline assembly marked %s", p.text)
	}
	call.Name = p.string()
	p.expect(',')
	call.Constraints = p.string()
	return call
}

func (p *parser) assemblyCall(site *callSite) operand {
	call := site.assembly
	call.Sig = p.describeCall(site).Sig
	call.Attrs = (site.attrs | ir.NoUnwind | ir.WillReturn) &^ call.Attrs
	call.Elements = slices.Clone(site.pointees)
	return p.callResult(site, p.out.Call(ir.OpAsm, call, site.args...))
}

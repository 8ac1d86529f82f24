package llvm

import (
	"strings"
	"sync"

	"github.com/whet-compiler/whet/internal/ir"
)

type translator func(p *parser, site *callSite) operand

// intrinsic says how to translate one of LLVM's.
type intrinsic struct {
	// signature lists its forms, such as "II>Im | IIb>I": a letter for each
	// argument and each result. The method matchLetter explains them.
	signature string
	// translate is nil for an intrinsic that whet does not know.
	translate translator
}

// intrinsicName is an intrinsic as one module names and declares it.
type intrinsicName struct {
	intrinsic
	name  string
	attrs ir.Attrs
	// constrained says that it is the strict form of an operation.
	constrained bool
}

// ignored is the signature of an intrinsic whose arguments are not even read.
const ignored = "ignored"

func (i *intrinsic) ignoresArguments() bool { return i.signature == ignored }

// intrinsics is keyed by name, without "llvm.", "experimental." or the types that follow.
var intrinsics = sync.OnceValue(func() map[string]intrinsic {
	table := map[string]intrinsic{}
	for _, add := range []func(map[string]intrinsic){
		addHints, addStackIntrinsics, addMemoryIntrinsics, addIntegerIntrinsics, addFloatIntrinsics, addVectorIntrinsics,
	} {
		add(table)
	}
	return table
})

func findIntrinsic(name string) *intrinsicName {
	found := &intrinsicName{name: strings.TrimPrefix(name, "llvm.")}
	if strings.HasPrefix(found.name, "x86.") {
		found.intrinsic = intrinsic{"*>*", (*parser).targetIntrinsic}
		return found
	}
	if name, isDevice := strings.CutPrefix(found.name, "nvvm."); isDevice {
		found.intrinsic = deviceIntrinsics()[name]
		return found
	}
	stem, constrained := strings.CutPrefix(strings.TrimPrefix(found.name, "experimental."), "constrained.")
	found.constrained = constrained
	// The types that follow may hold dots of their own, in the names of structs.
	for end := range min(len(stem), maxIntrinsicName) + 1 {
		if end == len(stem) || startsWithType(stem[end:]) {
			if found.intrinsic = intrinsics()[stem[:end]]; found.translate != nil {
				break
			}
		}
	}
	return found
}

// maxIntrinsicName bounds the keys of intrinsics.
const maxIntrinsicName = 64

// startsWithType reports whether the rest of a name spells a type, as .i32, .v4f64 and .p0 do.
func startsWithType(rest string) bool {
	return len(rest) > 2 && rest[0] == '.' && strings.IndexByte("ifvp", rest[1]) >= 0 && isDigit(rest[2])
}

func (p *parser) intrinsicCall(site *callSite) operand {
	called := site.intrinsic
	if called.ignoresArguments() && !site.result.isVoid() || !called.ignoresArguments() && !matchSignature(called.signature, site) {
		p.failAt(site.offset, "these are not the arguments and result that llvm.%s has", shorten(called.name))
	}
	if called.constrained {
		p.out.Attrs |= ir.StrictFP
	}
	result := called.translate(p, site)
	if site.result.composite != nil {
		result.llvmType = site.result
	}
	return result
}

func (p *parser) targetIntrinsic(site *callSite) operand {
	call := p.describeCall(site)
	call.Name = site.intrinsic.name
	call.Attrs |= site.intrinsic.attrs | ir.NoUnwind | ir.WillReturn
	return p.callResult(site, p.out.Call(ir.OpIntrinsic, call, site.args...))
}

func nothing(*parser, *callSite) operand { return operand{} }

func firstArgument(_ *parser, site *callSite) operand { return single(site.args[0]) }

// valued adapts a translation that gives one value.
func valued(translate func(p *parser, site *callSite) *ir.Value) translator {
	return func(p *parser, site *callSite) operand { return single(translate(p, site)) }
}

// direct translates to one operation on the first arguments.
func direct(op ir.Op, arguments int) translator {
	return func(p *parser, site *callSite) operand {
		v := p.out.Emit(op, site.result.plain, site.args[:arguments]...).WithFlags(site.flags & flagsOf(op))
		if v.Type == ir.Void {
			return operand{}
		}
		return single(v)
	}
}

// addHints adds the intrinsics that only inform an optimizer or a debugger.
func addHints(table map[string]intrinsic) {
	for _, name := range []string{
		"dbg.declare", "dbg.value", "dbg.addr", "dbg.assign", "dbg.label", "noalias.scope.decl", "var.annotation",
		"codeview.annotation", "pseudoprobe", "fake.use", "invariant.end",
	} {
		table[name] = intrinsic{ignored, nothing}
	}
	for _, name := range []string{"lifetime.start", "lifetime.end", "assume", "donothing", "sideeffect", "clear_cache", "va_end"} {
		table[name] = intrinsic{"*>", nothing}
	}
	for _, name := range []string{"annotation", "ptr.annotation", "ssa.copy", "launder.invariant.group", "strip.invariant.group", "threadlocal.address"} {
		table[name] = intrinsic{"A*>A", firstArgument}
	}
	table["invariant.start"] = intrinsic{"cp>p", valued(func(p *parser, _ *callSite) *ir.Value { return p.out.Undef(ir.Ptr) })}
	table["expect"] = intrinsic{"II>I", (*parser).expectValue}
	table["expect.with.probability"] = intrinsic{"IId>I", (*parser).expectValue}
	table["is.constant"] = intrinsic{"*>b", valued(func(p *parser, site *callSite) *ir.Value {
		all := p.out.Bool(true)
		for _, part := range site.args {
			if !part.IsNumber() {
				all = p.out.Binary(ir.OpAnd, p.out.Emit(ir.OpIsConstant, ir.I1, part), all)
			}
		}
		return all
	})}
	table["objectsize"] = intrinsic{"pc*>n", valued((*parser).objectSize)}
}

func (p *parser) expectValue(site *callSite) operand {
	x, expected := site.args[0], site.args[1]
	probability, stated := site.args[len(site.args)-1].FloatConst()
	if expected.Op == ir.OpConst && !x.IsConstant() && (!stated || probability > 0.8) {
		remember(&p.expectations, x, expected.Aux)
	}
	return single(x)
}

// objectSize gives the bytes left in an object that is plain to see, and
// otherwise the bound that says nothing.
func (p *parser) objectSize(site *callSite) *ir.Value {
	pointer, size := site.args[0], int64(-1)
	if site.args[1].Aux != 0 {
		size = 0
	}
	switch pointer.Op {
	case ir.OpAlloca:
		size = pointer.Aux
	case ir.OpAddr:
		if s := pointer.Symbol(); s.Data != nil && s.Data.Defined && !s.IsInterposable() && pointer.Aux >= 0 {
			size = max(0, s.Data.Size-pointer.Aux)
		}
	}
	return p.out.Const(site.result.plain, size)
}

// addStackIntrinsics adds those about frames and control.
func addStackIntrinsics(table map[string]intrinsic) {
	table["stacksave"] = intrinsic{">p", direct(ir.OpStackSave, 0)}
	table["stackaddress"] = table["stacksave"]
	table["stackrestore"] = intrinsic{"p>", direct(ir.OpStackRestore, 1)}
	table["va_start"] = intrinsic{"p>", func(p *parser, site *callSite) operand {
		if !p.out.Sig.Variadic {
			p.failAt(site.offset, "llvm.va_start needs a variadic function")
		}
		return direct(ir.OpVaStart, 1)(p, site)
	}}
	table["frameaddress"] = intrinsic{"c>p", callerAddress(ir.OpFrameAddress)}
	table["returnaddress"] = intrinsic{"c>p", callerAddress(ir.OpReturnAddress)}
	table["addressofreturnaddress"] = intrinsic{">p", aboveFrame(8)}
	table["eh.dwarf.cfa"] = intrinsic{"c>p", aboveFrame(16)}
	table["eh.typeid.for"] = intrinsic{"p>w", (*parser).typeIDFor}
	table["trap"] = intrinsic{">", (*parser).trap}
	table["ubsantrap"] = intrinsic{"c>", (*parser).trap}
	table["debugtrap"] = intrinsic{">", assembled("int3", "")}
	table["thread.pointer"] = intrinsic{">p", assembled("movq %fs:0, $0", "=r")}
	table["readcyclecounter"] = intrinsic{">q", func(p *parser, site *callSite) operand {
		site.intrinsic = &intrinsicName{name: "x86.rdtsc"}
		return p.targetIntrinsic(site)
	}}
}

func callerAddress(op ir.Op) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		if levels := site.args[0].Uint(); levels > maxNesting {
			p.failAt(site.offset, "%d levels of callers are more than the limit of %d", levels, maxNesting)
		}
		return p.out.EmitAux(op, ir.Ptr, int64(site.args[0].Uint()))
	})
}

func aboveFrame(bytes int64) translator {
	return valued(func(p *parser, _ *callSite) *ir.Value {
		return p.addConstant(p.out.Emit(ir.OpFrameAddress, ir.Ptr), bytes, 0)
	})
}

func assembled(text, constraints string) translator {
	return func(p *parser, site *callSite) operand {
		site.assembly = &ir.Call{Name: text, Constraints: constraints}
		return p.assemblyCall(site)
	}
}

// trap ends the block. What follows it in the text goes to one that nothing reaches.
func (p *parser) trap(*callSite) operand {
	p.out.Emit(ir.OpTrap, ir.Void)
	p.out = ir.AtEnd(p.newInnerBlock())
	return operand{}
}

func addMemoryIntrinsics(table map[string]intrinsic) {
	table["memcpy"] = intrinsic{"ppnc>", bulkMemory(ir.OpMemcpy)}
	table["memcpy.inline"] = table["memcpy"]
	table["memmove"] = intrinsic{"ppnc>", bulkMemory(ir.OpMemmove)}
	table["memset"] = intrinsic{"pync>", bulkMemory(ir.OpMemset)}
	table["memset.inline"] = table["memset"]
	table["va_copy"] = intrinsic{"pp>", func(p *parser, site *callSite) operand {
		p.out.Emit(ir.OpMemcpy, ir.Void, site.args[0], site.args[1], p.out.Const(ir.I64, vaListSize)).SetAlign(8)
		return operand{}
	}}
	table["prefetch"] = intrinsic{"pccc>", func(p *parser, site *callSite) operand {
		if isData := site.args[3].Aux != 0; isData {
			p.out.EmitAux(ir.OpPrefetch, ir.Void, site.args[2].Aux&3, site.args[0])
		}
		return operand{}
	}}
	table["ptrmask"] = intrinsic{"PJ>P", valued(func(p *parser, site *callSite) *ir.Value {
		// Subtracting the cleared bits keeps the pointer in its object.
		pointer, b := site.args[0], p.out
		keep := p.resize(ir.OpZExt, pointer.Type.AsInt(), site.args[1])
		return b.Binary(ir.OpPtrAdd, pointer, b.Neg(b.Binary(ir.OpAnd, b.Reinterpret(keep.Type, pointer), b.Not(keep))))
	})}
	table["load.relative"] = intrinsic{"pn>p", valued(func(p *parser, site *callSite) *ir.Value {
		base, b := site.args[0], p.out
		distance := b.Load(ir.I32, b.Binary(ir.OpPtrAdd, base, p.resize(ir.OpSExt, ir.I64, site.args[1])), 4)
		// The result lies in another object than the table, which a ptradd could not say.
		return b.Reinterpret(ir.Ptr, b.Binary(ir.OpAdd, b.Reinterpret(ir.I64, base), b.Resize(ir.OpSExt, ir.I64, distance)))
	})}
}

func bulkMemory(op ir.Op) translator {
	return func(p *parser, site *callSite) operand {
		v := p.out.Emit(op, ir.Void, site.args[0], site.args[1], p.resize(ir.OpZExt, ir.I64, site.args[2]))
		align := site.params[0].Align
		if op != ir.OpMemset {
			align = min(align, site.params[1].Align)
		}
		if v.SetAlign(align); site.args[3].Aux != 0 {
			v.Flags |= ir.Volatile
		}
		return operand{}
	}
}

func addIntegerIntrinsics(table map[string]intrinsic) {
	for name, op := range map[string]ir.Op{
		"smin": ir.OpSMin, "smax": ir.OpSMax, "umin": ir.OpUMin, "umax": ir.OpUMax,
		"sadd.sat": ir.OpSAddSat, "uadd.sat": ir.OpUAddSat, "ssub.sat": ir.OpSSubSat, "usub.sat": ir.OpUSubSat,
	} {
		table[name] = intrinsic{"II>I", direct(op, 2)}
	}
	for name, op := range map[string]ir.Op{"abs": ir.OpAbs, "ctlz": ir.OpCtlz, "cttz": ir.OpCttz} {
		table[name] = intrinsic{"Ic>I", direct(op, 1)}
	}
	table["ctpop"] = intrinsic{"I>I", direct(ir.OpPopcount, 1)}
	table["bitreverse"] = intrinsic{"I>I", direct(ir.OpBitReverse, 1)}
	table["bswap"] = intrinsic{"I>I", func(p *parser, site *callSite) operand {
		if site.result.plain.ElemBits()%16 != 0 {
			p.failAt(site.offset, "llvm.bswap needs an even number of bytes")
		}
		return direct(ir.OpByteSwap, 1)(p, site)
	}}
	table["fshl"] = intrinsic{"III>I", direct(ir.OpFShl, 3)}
	table["fshr"] = intrinsic{"III>I", direct(ir.OpFShr, 3)}
	for name, ops := range map[string][2]ir.Op{
		"sadd": {ir.OpAdd, ir.OpSAddOverflow}, "uadd": {ir.OpAdd, ir.OpUAddOverflow},
		"ssub": {ir.OpSub, ir.OpSSubOverflow}, "usub": {ir.OpSub, ir.OpICmp},
		"smul": {ir.OpMul, ir.OpSMulOverflow}, "umul": {ir.OpMul, ir.OpUMulOverflow},
	} {
		table[name+".with.overflow"] = intrinsic{"II>Im", withOverflow(ops[0], ops[1])}
	}
	table["scmp"] = intrinsic{"II>J", threeWay(ir.SGT)}
	table["ucmp"] = intrinsic{"II>J", threeWay(ir.UGT)}
	table["sshl.sat"] = intrinsic{"II>I", saturatingShift(ir.OpAShr)}
	table["ushl.sat"] = intrinsic{"II>I", saturatingShift(ir.OpLShr)}
}

func withOverflow(op, test ir.Op) translator {
	return func(p *parser, site *callSite) operand {
		x, y := site.args[0], site.args[1]
		result, overflow := p.out.Binary(op, x, y), p.out.Emit(test, x.Type.WithElem(ir.I1), x, y)
		if test == ir.OpICmp {
			overflow.Aux = int64(ir.ULT)
		}
		return p.pair(result, overflow)
	}
}

func threeWay(greater ir.Cond) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		x, y, t, b := site.args[0], site.args[1], site.result.plain, p.out
		return b.Binary(ir.OpSub, b.Resize(ir.OpZExt, t, b.Compare(greater, x, y)), b.Resize(ir.OpZExt, t, b.Compare(greater, y, x)))
	})
}

// saturatingShift gives the limit where shifting back does not restore the value.
func saturatingShift(back ir.Op) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		x, amount, b := site.args[0], site.args[1], p.out
		shifted, limit := b.Binary(ir.OpShl, x, amount), b.Const(x.Type, -1)
		if back == ir.OpAShr {
			least := p.constantFromBits(x.Type, powerOfTwo(x.Type.ElemBits()-1))
			limit = b.Select(b.Compare(ir.SLT, x, b.Zero(x.Type)), least, b.Not(least))
		}
		return b.Select(b.Compare(ir.EQ, b.Binary(back, shifted, amount), x), shifted, limit)
	})
}

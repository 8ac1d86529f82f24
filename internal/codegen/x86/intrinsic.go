package x86

import (
	"strings"

	"github.com/whet-compiler/whet/internal/codegen/regalloc"
	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
)

// intrinsicCall builds the instruction for a call of an llvm.x86 intrinsic.
// The call's types are not trusted: an instruction that has no form is refused.
type intrinsicCall struct {
	*selector
	*intrinsicForm
	call *ir.Value
	inst isa.Inst
	pins []pin
	// results counts those that have been given a register.
	results int
	// otherwise is what masked-off lanes get, or nil for zero.
	otherwise *ir.Value
	// merges says that they keep the destination's instead.
	merges, early, malformed bool
	// finish, if set, takes the result from where the instruction leaves it.
	finish func()
}

func (s *selector) selectIntrinsic(v *ir.Value) {
	name := v.Call().Name
	form, seen := s.intrinsics[name]
	if !seen {
		form = findIntrinsic(name)
		s.intrinsics[name] = form
	}
	if form == nil {
		s.unsupported("the intrinsic llvm." + name)
		return
	}
	c := intrinsicCall{selector: s, intrinsicForm: form, call: v, inst: isa.Inst{Op: form.op}}
	for _, operand := range form.operands {
		switch operand {
		case "indexed":
			c.gatherOrScatter()
		case "convert":
			c.convertRounding()
		case "carry":
			c.withCarry()
		case "random":
			c.random()
		case "counter":
			c.readCounter()
		default:
			c.addOperand(operand)
		}
	}
	c.emitInstruction()
}

// arg returns an argument, or a stand-in if there is none.
func (c *intrinsicCall) arg(n int) *ir.Value {
	if n >= c.call.NumArgs() {
		c.malformed = true
		return c.f.Zero(ir.I64)
	}
	return c.call.Arg(n)
}

// result returns a result's register, or a stand-in if there is none.
func (c *intrinsicCall) result(n int) isa.Operand {
	if n >= len(c.call.Call().Sig.Results) {
		c.malformed = true
		return c.temp(ir.I64)
	}
	c.results++
	return c.defineResult(c.call, n)
}

// general checks that an operand is a general register.
func (c *intrinsicCall) general(o isa.Operand) isa.Operand {
	c.malformed = c.malformed || o.Kind != isa.GPR
	return o
}

func (c *intrinsicCall) constantArg(n int) int64 {
	v := c.arg(n)
	c.malformed = c.malformed || v.Op != ir.OpConst
	return int64(v.Uint())
}

func (c *intrinsicCall) memoryArg(n int) isa.Operand {
	c.malformed = c.malformed || c.arg(n).Type != ir.Ptr
	return c.address(c.arg(n), 0)
}

func (c *intrinsicCall) add(o isa.Operand) {
	c.inst.Args[c.inst.N] = o
	c.inst.N++
}

// addOperand takes in one word of a row's operands.
func (c *intrinsicCall) addOperand(word string) {
	n := int(word[len(word)-1] - '0')
	switch word[0] {
	case '=':
		c.addResult(word[1:])
	case '?':
		c.addCondition(word[1:])
	case '+':
		out, in := c.result(0), c.use(c.arg(n))
		c.merges, c.malformed = true, c.malformed || out.Kind != in.Kind
		c.add(updating(out, in))
	case '@':
		c.add(c.memoryArg(n))
	case 'i':
		c.add(imm(c.constantArg(n) & 0xff))
	case 's':
		c.add(c.shiftAmount(c.arg(n)))
	case 'k':
		c.inst.Mask = c.writeMask(c.arg(n))
	case 'p':
		c.addPassthrough(word, n)
	case 'r':
		c.addRounding(n)
	case 'm':
		if c.roundingArg() == nil {
			c.add(c.useOrLoad(c.arg(n)))
		} else {
			c.add(c.use(c.arg(n)))
		}
	default:
		c.addRegister(c.arg(int(word[0]-'0')), word[min(2, len(word)):])
	}
}

func (c *intrinsicCall) addRegister(v *ir.Value, implicit string) {
	switch o := c.use(v); {
	case implicit != "":
		c.pins = append(c.pins, pin{reg: c.general(o).Reg, allowed: regSet(namedRegister(implicit).Reg)})
	case o.Kind == isa.GPR:
		c.add(exact(o, v.Type))
	default:
		c.add(o)
	}
}

func (c *intrinsicCall) addResult(through string) {
	switch out := c.result(0); {
	case through == "" || through == "k" && out.Kind == isa.Mask:
		c.add(out)
	case through == "k":
		bits := c.temp(ir.I1.Vector(8))
		c.add(bits)
		c.general(out)
		c.finish = func() { c.emit(isa.KMOVW, sized(out, 4), bits) }
	default:
		fixed := namedRegister(through)
		c.malformed = c.malformed || fixed.Kind != out.Kind
		c.pins = append(c.pins, pin{reg: out.Reg, allowed: regSet(fixed.Reg), role: regalloc.Def})
	}
}

func (c *intrinsicCall) addCondition(name string) {
	cond, _ := isa.CondNamed(name)
	out, test := c.general(c.result(0)), when(cond)
	switch name {
	case "eq":
		test = floatTests[ir.FOEQ]
	case "neq":
		test = floatTests[ir.FUNE]
	}
	c.finish = func() { c.widenFlag(out, test) }
}

func (c *intrinsicCall) addPassthrough(word string, n int) {
	if c.merges = false; word != "pz" && c.arg(n).Op != ir.OpUndef && c.arg(n) != c.f.Zero(c.arg(n).Type) {
		c.otherwise, c.merges = c.arg(n), true
		c.malformed = c.malformed || c.otherwise.Type != c.call.Type
	}
}

// shiftAmount saturates, as the instructions do.
func (c *intrinsicCall) shiftAmount(count *ir.Value) isa.Operand {
	switch {
	case count.Type != ir.I32:
		c.malformed = true
		return imm(0)
	case count.Op == ir.OpConst:
		return imm(int64(min(count.Uint(), 0xff)))
	}
	return c.compute(isa.VMOVD, ir.I64.Vector(2), c.use(count))
}

// writeMask returns NoReg for a mask that leaves no lane out.
func (c *intrinsicCall) writeMask(mask *ir.Value) isa.Reg {
	if mask.IsIntConst(-1) {
		return isa.NoReg
	}
	return c.maskRegister(mask).Reg
}

// maskRegister takes an integer or a vector of i1.
func (c *intrinsicCall) maskRegister(mask *ir.Value) isa.Operand {
	o := c.use(mask)
	if o.Kind == isa.Mask {
		return o
	}
	bits := c.temp(ir.I1.Vector(64))
	c.transfer(bits, c.general(o))
	return bits
}

// The bits of a rounding argument, above the mode.
const (
	roundAsUsual = 4
	noExceptions = 8
)

// roundingArg returns the argument that overrides the rounding mode or hides exceptions, or nil.
func (c *intrinsicCall) roundingArg() *ir.Value {
	word := c.operands[len(c.operands)-1]
	if n := int(word[len(word)-1] - '0'); word[0] == 'r' && n < c.call.NumArgs() && !c.arg(n).IsIntConst(roundAsUsual) {
		return c.arg(n)
	}
	return nil
}

func (c *intrinsicCall) addRounding(n int) {
	if n >= c.call.NumArgs() || c.constantArg(n) == roundAsUsual {
		return
	}
	mode := c.constantArg(n)
	c.malformed = c.malformed || mode&noExceptions == 0
	rounding, quiet := c.inst, c.inst
	rounding.Prefix |= isa.RoundNearest << (mode & 3)
	quiet.Prefix |= isa.SuppressExceptions
	// A conversion that is always exact takes neither.
	if mode&roundAsUsual == 0 && isa.Lookup(&rounding) != nil {
		c.inst = rounding
	} else if isa.Lookup(&quiet) != nil {
		c.inst = quiet
	}
}

func (c *intrinsicCall) applyMask() {
	switch out := &c.inst.Args[0]; {
	case c.inst.Mask == isa.NoReg || out.Kind != isa.Vec:
	case !c.merges:
		c.inst.Prefix |= isa.Zeroing
	case c.otherwise != nil:
		*out = updating(*out, c.use(c.otherwise))
	}
}

func (c *intrinsicCall) emitInstruction() {
	c.applyMask()
	form, name := isa.Lookup(&c.inst), "the intrinsic llvm."+c.call.Call().Name
	switch {
	case form == nil || c.malformed || c.results != len(c.call.Call().Sig.Results):
		c.unsupported(name + " with these arguments")
		return
	case form.Needs&^c.CPU.intrinsicExtensions() != 0:
		c.unsupported(name + " on the CPU " + c.CPU.Name)
		return
	}
	in := c.emit(c.inst.Op)
	c.inst.Pos = in.Pos
	in.Inst, in.early = c.inst, c.early
	// A scalar operation keeps the upper lanes of its first source.
	in.ordered = strings.HasSuffix(c.mnemonic, "ss") || strings.HasSuffix(c.mnemonic, "sd")
	if in.clobbers = regalloc.RegSet(form.Writes); in.Op == isa.VZEROUPPER || in.Op == isa.VZEROALL {
		in.clobbers = lowVectors
	}
	for _, p := range c.pins {
		c.pin(p)
	}
	if c.finish != nil {
		c.finish()
	}
}

// intrinsicExtensions adds those, such as AES, that CPU does not record:
// clang writes their intrinsics only for a processor that has them.
func (c *CPU) intrinsicExtensions() isa.Extension {
	const optional = isa.ExtADX | isa.ExtAES | isa.ExtPCLMUL | isa.ExtRDRAND | isa.ExtRDSEED | isa.ExtCLFLUSHOPT | isa.ExtCLWB
	switch {
	case c.VBMI:
		return ^isa.Extension(0)
	case c.AVX512:
		return c.extensions() | isa.ExtAVX512VNNI | optional
	}
	return c.extensions() | optional
}

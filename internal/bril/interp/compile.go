package interp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/bril"
)

type opcode uint8

// In these, dest, a and b are slots unless a comment says otherwise.
const (
	opNop   opcode = iota
	opConst        // a is the kind, and b indexes the constants
	opCopy
	opUndef
	opAdd
	opSub
	opMul
	opDiv
	opEq
	opLt
	opLe
	opNot
	opAnd
	opOr
	opFAdd
	opFSub
	opFMul
	opFDiv
	opFEq
	opFLt
	opFLe
	opCEq
	opCLt
	opCLe
	opFloat2Bits
	opBits2Float
	opChar2Int
	opInt2Char
	opLoad
	opStore
	opPtrAdd
	opJump   // to dest
	opBranch // to dest if a, and else to b
	opCall   // a indexes the call sites, and b is the size of the caller's frame
	opReturn
	opReturnNothing
	opEnd // of the function, which is no instruction

	// The inner loop leaves these to others.
	opPrint // b operands, from a on
	opAlloc
	opFree
	opSpeculate
	opCommit
	opGuard // to dest unless a
	opLabel // a is its number; only where there are phis
	opPhi   // a indexes the groups of phis
	opFail  // a indexes the messages
)

// directOps are the operations that need only their operands' slots.
var directOps = map[bril.Op]opcode{
	bril.OpNop: opNop, bril.OpID: opCopy, bril.OpUndef: opUndef,
	bril.OpAdd: opAdd, bril.OpSub: opSub, bril.OpMul: opMul, bril.OpDiv: opDiv,
	bril.OpEq: opEq, bril.OpLt: opLt, bril.OpLe: opLe, bril.OpNot: opNot, bril.OpAnd: opAnd, bril.OpOr: opOr,
	bril.OpFAdd: opFAdd, bril.OpFSub: opFSub, bril.OpFMul: opFMul, bril.OpFDiv: opFDiv,
	bril.OpFEq: opFEq, bril.OpFLt: opFLt, bril.OpFLe: opFLe, bril.OpCEq: opCEq, bril.OpCLt: opCLt, bril.OpCLe: opCLe,
	bril.OpFloat2Bits: opFloat2Bits, bril.OpBits2Float: opBits2Float, bril.OpChar2Int: opChar2Int, bril.OpInt2Char: opInt2Char,
	bril.OpLoad: opLoad, bril.OpStore: opStore, bril.OpPtrAdd: opPtrAdd, bril.OpAlloc: opAlloc, bril.OpFree: opFree,
	bril.OpSpeculate: opSpeculate, bril.OpCommit: opCommit,
}

// swappedOps are the comparisons that are others with their operands swapped.
var swappedOps = map[bril.Op]opcode{
	bril.OpGt: opLt, bril.OpGe: opLe, bril.OpFGt: opFLt, bril.OpFGe: opFLe, bril.OpCGt: opCLt, bril.OpCGe: opCLe,
}

type instruction struct {
	op         opcode
	dest, a, b uint32
}

type program struct {
	code []instruction
	// origins runs beside code.
	origins   []origin
	functions map[string][]*function
	constants []uint64
	operands  []uint32
	calls     []callSite
	phis      [][]phi
	messages  []string
}

// origin is where an instruction came from. The end of a function has no Instr.
type origin struct {
	function *function
	instr    *bril.Instr
}

type function struct {
	*bril.Function
	start int
	// A frame holds the parameters first. slots has the other variables, and
	// the shadow variables and labels of the two kinds of SSA.
	slots     map[slotName]uint32
	frameSize int
	shadows   []uint32
}

type slotName struct {
	name  string
	space namespace
}

type namespace uint8

const (
	variables namespace = iota
	shadowVariables
	hidden
)

// A function with phis keeps the numbers of the last two labels that it passed.
var currentLabel, previousLabel = slotName{"current", hidden}, slotName{"previous", hidden}

type callSite struct {
	callee *function
	args   []argument
	// results are the kinds that the callee may return, and wantsNothing says that it may return none.
	results      tag
	wantsNothing bool
}

type argument struct {
	slot  uint32
	kinds tag
}

type phi struct {
	instr        *bril.Instr
	dest         uint32
	labels, args []uint32
}

// compile never fails: an error counts only if it is reached, so it becomes an opFail.
func compile(source *bril.Program) *program {
	p := &program{functions: map[string][]*function{}}
	var all []*function
	for _, f := range source.Functions {
		compiled := &function{Function: f, slots: map[slotName]uint32{}, frameSize: len(f.Params)}
		p.functions[f.Name] = append(p.functions[f.Name], compiled)
		all = append(all, compiled)
	}
	for _, f := range all {
		c := compiler{program: p, function: f, labels: map[string]*label{}}
		c.compileFunction()
	}
	return p
}

func (p *program) lookup(name string) (*function, error) {
	switch matches := p.functions[name]; len(matches) {
	case 0:
		return nil, fmt.Errorf("no function of name %s found", name)
	case 1:
		return matches[0], nil
	}
	return nil, fmt.Errorf("multiple functions of name %s found", name)
}

type compiler struct {
	*program
	function *function
	labels   map[string]*label
	// jumps are the instructions whose targets are still to be filled in.
	jumps []int
}

type label struct {
	// number counts from 1, and address is negative until the label is placed.
	number  uint32
	address int
}

func (c *compiler) compileFunction() {
	f := c.function
	f.start = len(c.code)
	for i, param := range f.Params {
		f.slots[slotName{name: param.Name}] = uint32(i)
	}
	hasPhis := slices.ContainsFunc(f.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpPhi })
	for i := range f.Instrs {
		if in := &f.Instrs[i]; in.Op == bril.OpLabel {
			c.place(in, hasPhis)
		} else if err := c.compileInstruction(in); err != nil {
			c.emitFailure(in, err)
		}
	}
	c.emit(nil, instruction{op: opEnd})
	for at := f.start; at < len(c.code); at++ {
		if c.code[at].op == opCall {
			c.code[at].b = uint32(f.frameSize)
		}
	}
	for _, at := range c.jumps {
		in := c.origins[at].instr
		target := c.target(in, 0)
		c.code[at].dest = target
		if in.Op == bril.OpBr {
			target = c.target(in, 1)
			c.code[at].b = target
		}
	}
}

func (c *compiler) emit(from *bril.Instr, in instruction) {
	c.code = append(c.code, in)
	c.origins = append(c.origins, origin{c.function, from})
}

func (c *compiler) emitFailure(from *bril.Instr, err error) {
	c.emit(from, instruction{op: opFail, a: uint32(len(c.messages))})
	c.messages = append(c.messages, err.Error())
}

func (c *compiler) label(name string) *label {
	if c.labels[name] == nil {
		c.labels[name] = &label{number: uint32(len(c.labels) + 1), address: -1}
	}
	return c.labels[name]
}

func (c *compiler) place(in *bril.Instr, hasPhis bool) {
	l := c.label(in.Label)
	if l.address < 0 {
		l.address = len(c.code)
	}
	if hasPhis {
		c.emit(in, instruction{op: opLabel, dest: c.slot(currentLabel), a: l.number, b: c.slot(previousLabel)})
	}
}

// target returns the address of a jump's label, or of a failure if there is no such label.
func (c *compiler) target(in *bril.Instr, index int) uint32 {
	switch {
	case index >= len(in.Labels):
		c.emitFailure(in, fmt.Errorf("expecting %d labels; found %d", index+1, len(in.Labels)))
	case c.label(in.Labels[index]).address < 0:
		c.emitFailure(in, fmt.Errorf("label %s not found", in.Labels[index]))
	default:
		return uint32(c.label(in.Labels[index]).address)
	}
	return uint32(len(c.code) - 1)
}

func (c *compiler) slot(name slotName) uint32 {
	f := c.function
	slot, ok := f.slots[name]
	if !ok {
		slot = uint32(f.frameSize)
		f.slots[name] = slot
		f.frameSize++
		if name.space == shadowVariables {
			f.shadows = append(f.shadows, slot)
		}
	}
	return slot
}

func (c *compiler) variable(name string) uint32 { return c.slot(slotName{name: name}) }

func (c *compiler) variables(names []string) []uint32 {
	slots := make([]uint32, len(names))
	for i, name := range names {
		slots[i] = c.variable(name)
	}
	return slots
}

func (c *compiler) compileInstruction(in *bril.Instr) error {
	signature, isFixed := in.Op.Signature()
	if !isFixed {
		return c.compileIrregular(in)
	}
	if len(in.Args) != len(signature.Args) {
		return fmt.Errorf("%s takes %d argument(s); got %d", in.Op, len(signature.Args), len(in.Args))
	}
	code := instruction{op: directOps[in.Op]}
	if signature.Result != bril.Void {
		code.dest = c.variable(in.Dest)
	}
	if args := c.variables(in.Reads()); len(args) > 0 {
		code.a, code.b = args[0], args[len(args)-1]
	}
	if swapped, ok := swappedOps[in.Op]; ok {
		code.op, code.a, code.b = swapped, code.b, code.a
	}
	switch in.Op {
	case bril.OpSet:
		code.op, code.dest = opCopy, c.slot(slotName{in.Args[0], shadowVariables})
	case bril.OpGet:
		code.op, code.a = opCopy, c.slot(slotName{in.Dest, shadowVariables})
	case bril.OpJmp:
		code.op = opJump
	case bril.OpBr:
		code.op = opBranch
	case bril.OpGuard:
		code.op = opGuard
	}
	if signature.Labels > 0 {
		c.jumps = append(c.jumps, len(c.code))
	}
	c.emit(in, code)
	return nil
}

func (c *compiler) compileIrregular(in *bril.Instr) error {
	switch in.Op {
	case bril.OpConst:
		constant, err := in.Value.As(in.Type)
		if err != nil {
			return err
		}
		c.emit(in, instruction{opConst, c.variable(in.Dest), uint32(kindsOf(constant.Type)), uint32(len(c.constants))})
		c.constants = append(c.constants, constant.Bits)
	case bril.OpPrint:
		c.emit(in, instruction{op: opPrint, a: uint32(len(c.operands)), b: uint32(len(in.Args))})
		c.operands = append(c.operands, c.variables(in.Args)...)
	case bril.OpRet:
		return c.compileReturn(in)
	case bril.OpCall:
		return c.compileCall(in)
	case bril.OpPhi:
		return c.compilePhi(in)
	default:
		return fmt.Errorf("unknown opcode %s", in.Op)
	}
	return nil
}

func (c *compiler) compileReturn(in *bril.Instr) error {
	switch len(in.Args) {
	case 0:
		c.emit(in, instruction{op: opReturnNothing})
	case 1:
		c.emit(in, instruction{op: opReturn, a: c.variable(in.Args[0])})
	default:
		return fmt.Errorf("ret takes 0 or 1 argument(s); got %d", len(in.Args))
	}
	return nil
}

func (c *compiler) compileCall(in *bril.Instr) error {
	if len(in.Funcs) == 0 {
		return errors.New("missing functions; expected at least 1")
	}
	callee, err := c.lookup(in.Funcs[0])
	if err != nil {
		return err
	}
	if len(in.Args) != len(callee.Params) {
		return fmt.Errorf("function expected %d arguments, got %d", len(callee.Params), len(in.Args))
	}
	site := callSite{callee: callee, wantsNothing: in.Dest == "" && callee.Type == bril.Void}
	for i, slot := range c.variables(in.Args) {
		site.args = append(site.args, argument{slot, kindsOf(callee.Params[i].Type)})
	}
	code := instruction{op: opCall, a: uint32(len(c.calls))}
	if in.Dest != "" && callee.Type != bril.Void && in.Type.Fits(callee.Type) {
		site.results, code.dest = kindsOf(in.Type), c.variable(in.Dest)
	}
	c.calls = append(c.calls, site)
	c.emit(in, code)
	return nil
}

// compilePhi puts phis that follow each other in one group, which reads all its arguments before it assigns.
func (c *compiler) compilePhi(in *bril.Instr) error {
	if len(in.Args) != len(in.Labels) {
		return fmt.Errorf("phi has %d argument(s) and %d label(s)", len(in.Args), len(in.Labels))
	}
	if len(c.code) == 0 || c.code[len(c.code)-1].op != opPhi {
		c.emit(in, instruction{op: opPhi, a: uint32(len(c.phis)), b: c.slot(previousLabel)})
		c.phis = append(c.phis, nil)
	}
	compiled := phi{instr: in, dest: c.variable(in.Dest), args: c.variables(in.Args)}
	for _, name := range in.Labels {
		compiled.labels = append(compiled.labels, c.label(name).number)
	}
	group := &c.phis[len(c.phis)-1]
	*group = append(*group, compiled)
	return nil
}

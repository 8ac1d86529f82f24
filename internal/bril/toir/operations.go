package toir

import (
	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
)

// Operation is a Bril operation that is one of the IR's.
type Operation struct {
	Bril bril.Op
	IR   ir.Op
	// Operand is the type of the first argument, and Cond a comparison's condition.
	Operand ir.Type
	Cond    ir.Cond
}

// Operations returns the table that serves both directions.
func Operations() []Operation { return operations }

var operations = []Operation{
	{bril.OpAdd, ir.OpAdd, ir.I64, 0}, {bril.OpSub, ir.OpSub, ir.I64, 0},
	{bril.OpMul, ir.OpMul, ir.I64, 0}, {bril.OpDiv, ir.OpSDiv, ir.I64, 0},
	{bril.OpAnd, ir.OpAnd, ir.I1, 0}, {bril.OpOr, ir.OpOr, ir.I1, 0},
	{bril.OpFAdd, ir.OpFAdd, ir.F64, 0}, {bril.OpFSub, ir.OpFSub, ir.F64, 0},
	{bril.OpFMul, ir.OpFMul, ir.F64, 0}, {bril.OpFDiv, ir.OpFDiv, ir.F64, 0},
	{bril.OpFloat2Bits, ir.OpBitcast, ir.F64, 0}, {bril.OpBits2Float, ir.OpBitcast, ir.I64, 0},
	{bril.OpPtrAdd, ir.OpPtrAdd, ir.Ptr, 0},

	{bril.OpEq, ir.OpICmp, ir.I64, ir.EQ},
	{bril.OpLt, ir.OpICmp, ir.I64, ir.SLT}, {bril.OpLe, ir.OpICmp, ir.I64, ir.SLE},
	{bril.OpGt, ir.OpICmp, ir.I64, ir.SGT}, {bril.OpGe, ir.OpICmp, ir.I64, ir.SGE},
	{bril.OpCEq, ir.OpICmp, ir.I32, ir.EQ},
	{bril.OpCLt, ir.OpICmp, ir.I32, ir.SLT}, {bril.OpCLe, ir.OpICmp, ir.I32, ir.SLE},
	{bril.OpCGt, ir.OpICmp, ir.I32, ir.SGT}, {bril.OpCGe, ir.OpICmp, ir.I32, ir.SGE},
	{bril.OpFEq, ir.OpFCmp, ir.F64, ir.FOEQ},
	{bril.OpFLt, ir.OpFCmp, ir.F64, ir.FOLT}, {bril.OpFLe, ir.OpFCmp, ir.F64, ir.FOLE},
	{bril.OpFGt, ir.OpFCmp, ir.F64, ir.FOGT}, {bril.OpFGe, ir.OpFCmp, ir.F64, ir.FOGE},
}

// touchesNoCell describes printing and allocating, whose order matters but which leave other memory alone.
const touchesNoCell = ir.NoUnwind | ir.WillReturn | ir.LibraryMemOnly

func (b *body) arg(in *bril.Instr, i int) *ir.Value { return b.read(b.named(in.Args[i])) }

func (b *body) args(in *bril.Instr) []*ir.Value {
	args := make([]*ir.Value, len(in.Args))
	for i := range args {
		args[i] = b.arg(in, i)
	}
	return args
}

// assign also names the value. Equal constants are one value, which only a variable that never changes may name.
func (b *body) assign(name string, value *ir.Value) {
	if b.ValueName(value) == "" && (!value.IsConstant() || b.assignments[name] == 1) {
		b.SetValueName(value, name)
	}
	b.write(b.named(name), value)
	if b.program.native {
		b.write(b.isAssigned(name), b.Bool(true))
	}
}

func (b *body) translateInstruction(in *bril.Instr) {
	switch in.Op {
	case bril.OpNop, bril.OpJmp, bril.OpBr, bril.OpRet, bril.OpGuard:
	case bril.OpSpeculate:
		b.speculate()
	case bril.OpCommit:
		if b.depth == 0 {
			b.misuseSpeculation(in.Pos)
		}
		b.depth = 0
	case bril.OpSet:
		value := b.arg(in, 1)
		b.write(b.variable(variableKey{name: in.Args[0], shadow: true}, value.Type), value)
	case bril.OpPrint:
		b.print(b.args(in))
	case bril.OpStore:
		element := b.types[in.Args[1]]
		b.Store(b.arg(in, 0), b.arg(in, 1), b.sizeOf(element)).Tag = b.program.tag(element)
	case bril.OpFree:
		sig := &ir.Signature{Params: []ir.Param{{Type: ir.Ptr, Attrs: ir.NoCapture}}}
		b.callLibrary(Free, sig, b.arg(in, 0))
	default:
		if value := b.compute(in); in.Dest != "" {
			b.assign(in.Dest, value)
		}
	}
}

func (b *body) compute(in *bril.Instr) *ir.Value {
	t := typeOf(in.Type)
	switch in.Op {
	case bril.OpConst:
		value, _ := in.Value.As(in.Type) // The checker has tried it.
		return b.Const(t, int64(value.Bits))
	case bril.OpID:
		return b.arg(in, 0)
	case bril.OpUndef:
		return b.Undef(t)
	case bril.OpGet:
		return b.read(b.variable(variableKey{name: in.Dest, shadow: true}, t))
	case bril.OpPhi:
		return b.read(b.phiInput(in))
	case bril.OpNot:
		return b.Not(b.arg(in, 0))
	case bril.OpCall:
		return b.call(in)
	case bril.OpAlloc:
		return b.allocate(in.Type, b.arg(in, 0))
	case bril.OpLoad:
		load := b.Load(t, b.arg(in, 0), b.sizeOf(in.Type))
		load.Tag = b.program.tag(in.Type)
		return load
	}
	args := b.args(in)
	if b.program.native {
		if value := b.computeNatively(in, args); value != nil {
			return value
		}
	}
	for _, o := range operations {
		if o.Bril == in.Op {
			return b.EmitAux(o.IR, t, int64(o.Cond), args...)
		}
	}
	if x := args[0]; x.Op == ir.OpConst && bril.IsCharacter(x.Aux) {
		return b.Const(t, x.Aux)
	}
	return b.intrinsic(in.Op, ir.Stateless, t, args)
}

func (b *body) intrinsic(op bril.Op, attrs ir.Attrs, result ir.Type, args []*ir.Value) *ir.Value {
	sig := ir.NewSignature(result)
	for _, arg := range args {
		sig.Params = append(sig.Params, ir.Param{Type: arg.Type})
	}
	return b.Call(ir.OpIntrinsic, &ir.Call{Name: string(op), Sig: sig, Attrs: attrs}, args...)
}

func (b *body) print(args []*ir.Value) {
	if b.program.native {
		b.printNatively(args)
	} else {
		b.intrinsic(bril.OpPrint, touchesNoCell, ir.Void, args)
	}
}

func (b *body) call(in *bril.Instr) *ir.Value {
	if b.depth > 0 {
		b.misuseSpeculation(in.Pos)
	}
	callee := b.program.Funcs[b.program.byName[in.Funcs[0]]]
	args := append([]*ir.Value{b.Addr(callee.Symbol, 0)}, b.args(in)...)
	if b.program.native {
		args = append(args, b.BinaryConst(ir.OpAdd, b.callDepth(), 1))
	}
	return b.Call(ir.OpCall, &ir.Call{Sig: callee.Sig}, args...)
}

func (b *body) allocate(pointer bril.Type, count *ir.Value) *ir.Value {
	result := b.program.param(pointer)
	result.Attrs = ir.NoAlias
	sig := &ir.Signature{Params: []ir.Param{{Type: ir.I64}}, Results: []ir.Param{result}}
	if b.program.native {
		return b.allocateNatively(sig, count, b.sizeOf(pointer.Element()))
	}
	return b.callLibrary(Allocate, sig, count)
}

func (b *body) callLibrary(name string, sig *ir.Signature, arg *ir.Value) *ir.Value {
	callee := b.Addr(b.Module.LibraryFunc(name, sig), 0)
	return b.Call(ir.OpCall, &ir.Call{Sig: sig, Attrs: touchesNoCell}, callee, arg)
}

// sizeOf returns the units of address that a cell takes.
func (b *body) sizeOf(t bril.Type) int64 {
	if b.program.native {
		return typeOf(t).Size()
	}
	return 1
}

package toir

// Native code makes the checks that are cheap, and calls the run-time support
// to print, to read arguments and to report errors.

import (
	_ "embed"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
)

//go:embed runtime/bril.c
var runtimeSource string

// Runtime returns the C source of what native code calls.
func Runtime() string { return runtimeSource }

// RuntimeMark is a symbol that every program needs from the run-time support.
const RuntimeMark = "bril_expect_arguments"

// failure is the name of a function of the run-time support that takes one value and ends the program.
type failure string

const (
	divisionByZero   failure = "bril_fail_division"
	badCharacter     failure = "bril_fail_character"
	badAllocation    failure = "bril_fail_allocation"
	badSpeculation   failure = "bril_fail_speculation"
	missingResult    failure = "bril_fail_result"
	missingValue     failure = "bril_fail_variable"
	runawayRecursion failure = "bril_fail_recursion"
)

const (
	// maxDepth is the interpreter's. Counting calls still finds runaway recursion once it has become a loop.
	maxDepth = 1 << 22
	// maxCells keeps the size of an allocation from overflowing.
	maxCells = 1 << 48
)

func (b *body) fail(kind failure, value *ir.Value) {
	symbol := b.Module.Imply(string(kind), func(s *ir.Symbol) {
		b.Module.NewFunc(s, ir.NewSignature(ir.Void, value.Type)).Attrs = ir.NoUnwind | ir.NoReturn | ir.Cold | ir.LibraryMemOnly
	})
	b.Call(ir.OpCall, &ir.Call{Sig: symbol.Func.Sig}, b.Addr(symbol, 0), value)
	b.Emit(ir.OpUnreachable, ir.Void)
}

// branchRarely goes on in the block for a condition that seldom holds, and returns the other.
func (b *body) branchRarely(condition *ir.Value) (usual *ir.Block) {
	rare, usual := b.NewBlock(), b.NewBlock()
	b.Branch(condition, rare, usual).Aux = ir.Unlikely
	b.continueIn(rare)
	return usual
}

func (b *body) continueIn(block *ir.Block) { b.Builder = ir.AtEnd(block).At(b.Pos) }

func (b *body) failIf(condition *ir.Value, kind failure, value *ir.Value) {
	usual := b.branchRarely(condition)
	b.fail(kind, value)
	b.continueIn(usual)
}

// isOutside tests whether x is below first or above last.
func (b *body) isOutside(x *ir.Value, first, last int64) *ir.Value {
	return b.Compare(ir.UGT, b.BinaryConst(ir.OpAdd, x, -first), b.Const(ir.I64, last-first))
}

func (b *body) callDepth() *ir.Value { return b.Params[len(b.Params)-1] }

func (b *body) checkDepth() {
	if slices.ContainsFunc(b.source.Instrs, func(in bril.Instr) bool { return in.Op == bril.OpCall }) {
		b.failIf(b.Compare(ir.SGT, b.callDepth(), b.Const(ir.I64, maxDepth)), runawayRecursion, b.Const(ir.I64, maxDepth))
	}
}

// checkAssigned fails if an instruction reads a variable that the path here has not
// assigned. The optimizer removes the check wherever every path has.
func (b *body) checkAssigned(in *bril.Instr) {
	names := in.Args
	switch in.Op {
	case bril.OpPhi:
		return
	case bril.OpSet:
		names = names[1:]
	}
	for _, name := range names {
		companion := b.isAssigned(name)
		if isAssigned := b.read(companion); isAssigned != b.Bool(true) {
			b.failIf(b.Not(isAssigned), missingValue, b.nameText(name))
			b.write(companion, b.Bool(true))
		}
	}
}

// nameText returns the address of a variable's name as a C string.
func (b *body) nameText(name string) *ir.Value {
	return b.Addr(b.Module.Imply("bril_name$"+hex.EncodeToString([]byte(name)), func(s *ir.Symbol) {
		s.Linkage, s.DSOLocal = ir.Internal, true
		s.Data = &ir.Data{Defined: true, Constant: true, Size: int64(len(name)) + 1, Bytes: []byte(name)}
	}), 0)
}

// computeNatively returns nil for an operation that is simply one of the IR's.
func (b *body) computeNatively(in *bril.Instr, args []*ir.Value) *ir.Value {
	const firstSurrogate, lastSurrogate = 0xd800, 0xdfff
	switch x := args[0]; in.Op {
	case bril.OpDiv:
		return b.divide(x, args[1])
	case bril.OpPtrAdd:
		return b.Binary(ir.OpPtrAdd, x, b.BinaryConst(ir.OpMul, args[1], b.sizeOf(in.Type.Element())))
	case bril.OpChar2Int:
		return b.Emit(ir.OpZExt, ir.I64, x)
	case bril.OpInt2Char:
		invalid := b.Binary(ir.OpOr, b.isOutside(x, 0, utf8.MaxRune), b.Not(b.isOutside(x, firstSurrogate, lastSurrogate)))
		b.failIf(invalid, badCharacter, x)
		return b.Emit(ir.OpTrunc, ir.I32, x)
	}
	return nil
}

// divide keeps 0 and -1 from the machine, which traps where Bril wraps.
func (b *body) divide(x, y *ir.Value) *ir.Value {
	usual, join := b.branchRarely(b.Not(b.isOutside(y, -1, 0))), b.NewBlock()
	b.failIf(b.Compare(ir.EQ, y, b.Const(ir.I64, 0)), divisionByZero, b.Const(ir.I64, 0))
	quotient := join.NewPhi(ir.I64)
	quotient.AddArg(b.Neg(x))
	b.Jump(join)
	b.continueIn(usual)
	quotient.AddArg(b.Binary(ir.OpSDiv, x, y))
	b.Jump(join)
	b.continueIn(join)
	return quotient
}

func (b *body) allocateNatively(sig *ir.Signature, count *ir.Value, size int64) *ir.Value {
	b.failIf(b.isOutside(count, 1, maxCells), badAllocation, count)
	pointer := b.callLibrary(Allocate, sig, b.BinaryConst(ir.OpMul, count, size))
	b.failIf(b.Compare(ir.EQ, pointer, b.Zero(ir.Ptr)), badAllocation, count)
	return pointer
}

// kindNames end the names of the functions that print and read each type.
var kindNames = map[ir.Type]string{ir.I64: "int", ir.I1: "bool", ir.F64: "float", ir.I32: "char", ir.Ptr: "pointer"}

func (b *body) printNatively(args []*ir.Value) {
	for i, arg := range args {
		name, separator := "bril_print_"+kindNames[arg.Type], ' '
		if i == len(args)-1 {
			separator = '\n'
		}
		if arg.Type == ir.I1 {
			arg = b.Emit(ir.OpZExt, ir.I32, arg)
		}
		b.CallLibrary(name, touchesNoCell, ir.Void, arg, b.Const(ir.I32, int64(separator)))
	}
	if len(args) == 0 {
		b.CallLibrary("bril_print_nothing", touchesNoCell, ir.Void)
	}
}

// addMain adds the function that the run-time support calls, which reads the arguments of the user's main.
func (t *translator) addMain() error {
	main := t.byName["main"]
	if main == nil {
		return t.Program.Source.Errorf(bril.Pos{}, "there is no @main to build a program from")
	}
	b := ir.AtEnd(t.NewFunc(t.NewSymbol("bril_main"), ir.NewSignature(ir.Void)).StartBody())
	b.CallLibrary(RuntimeMark, touchesNoCell, ir.Void, b.Const(ir.I32, int64(len(main.Params))))
	args := []*ir.Value{b.Addr(t.Funcs[main].Symbol, 0)}
	for _, param := range main.Params {
		if param.Type.IsPointer() {
			return refuse(main, main.Pos, "a pointer as an argument")
		}
		wanted := typeOf(param.Type)
		given := wanted
		if wanted == ir.I1 {
			given = ir.I32
		}
		arg := b.CallLibrary("bril_read_"+kindNames[wanted], touchesNoCell, given)
		args = append(args, b.Resize(ir.OpZExt, wanted, arg))
	}
	b.Call(ir.OpCall, &ir.Call{Sig: t.Funcs[main].Sig}, append(args, b.Const(ir.I64, 0))...)
	b.Return()
	return nil
}

package bril

// Op is an opcode as it is written. A program may hold unknown ones.
type Op string

// The opcodes of the core language and of every extension.
const (
	OpLabel Op = ""

	OpConst Op = "const"
	OpID    Op = "id"
	OpNop   Op = "nop"
	OpPrint Op = "print"
	OpJmp   Op = "jmp"
	OpBr    Op = "br"
	OpCall  Op = "call"
	OpRet   Op = "ret"

	OpAdd Op = "add"
	OpSub Op = "sub"
	OpMul Op = "mul"
	OpDiv Op = "div"
	OpEq  Op = "eq"
	OpLt  Op = "lt"
	OpGt  Op = "gt"
	OpLe  Op = "le"
	OpGe  Op = "ge"
	OpNot Op = "not"
	OpAnd Op = "and"
	OpOr  Op = "or"

	OpFAdd Op = "fadd"
	OpFSub Op = "fsub"
	OpFMul Op = "fmul"
	OpFDiv Op = "fdiv"
	OpFEq  Op = "feq"
	OpFLt  Op = "flt"
	OpFGt  Op = "fgt"
	OpFLe  Op = "fle"
	OpFGe  Op = "fge"

	OpFloat2Bits Op = "float2bits"
	OpBits2Float Op = "bits2float"

	OpCEq      Op = "ceq"
	OpCLt      Op = "clt"
	OpCGt      Op = "cgt"
	OpCLe      Op = "cle"
	OpCGe      Op = "cge"
	OpChar2Int Op = "char2int"
	OpInt2Char Op = "int2char"

	OpAlloc  Op = "alloc"
	OpFree   Op = "free"
	OpLoad   Op = "load"
	OpStore  Op = "store"
	OpPtrAdd Op = "ptradd"

	OpSet   Op = "set"
	OpGet   Op = "get"
	OpUndef Op = "undef"
	OpPhi   Op = "phi"

	OpSpeculate Op = "speculate"
	OpCommit    Op = "commit"
	OpGuard     Op = "guard"
)

// Signature is what an operation takes and gives.
type Signature struct {
	Args   []Type
	Result Type
	Labels int
}

// TypeVariable stands for the same type wherever it appears in a signature.
const TypeVariable Type = "T"

const anyPointer = "ptr<" + TypeVariable + ">"

var (
	intArithmetic   = Signature{Args: []Type{Int, Int}, Result: Int}
	intComparison   = Signature{Args: []Type{Int, Int}, Result: Bool}
	floatArithmetic = Signature{Args: []Type{Float, Float}, Result: Float}
	floatComparison = Signature{Args: []Type{Float, Float}, Result: Bool}
	charComparison  = Signature{Args: []Type{Char, Char}, Result: Bool}
	logic           = Signature{Args: []Type{Bool, Bool}, Result: Bool}
)

var signatures = map[Op]Signature{
	OpAdd: intArithmetic, OpSub: intArithmetic, OpMul: intArithmetic, OpDiv: intArithmetic,
	OpEq: intComparison, OpLt: intComparison, OpGt: intComparison, OpLe: intComparison, OpGe: intComparison,
	OpFAdd: floatArithmetic, OpFSub: floatArithmetic, OpFMul: floatArithmetic, OpFDiv: floatArithmetic,
	OpFEq: floatComparison, OpFLt: floatComparison, OpFGt: floatComparison, OpFLe: floatComparison, OpFGe: floatComparison,
	OpCEq: charComparison, OpCLt: charComparison, OpCGt: charComparison, OpCLe: charComparison, OpCGe: charComparison,
	OpAnd: logic, OpOr: logic,

	OpNot:        {Args: []Type{Bool}, Result: Bool},
	OpFloat2Bits: {Args: []Type{Float}, Result: Int},
	OpBits2Float: {Args: []Type{Int}, Result: Float},
	OpChar2Int:   {Args: []Type{Char}, Result: Int},
	OpInt2Char:   {Args: []Type{Int}, Result: Char},
	OpID:         {Args: []Type{TypeVariable}, Result: TypeVariable},
	OpNop:        {},
	OpJmp:        {Labels: 1},
	OpBr:         {Args: []Type{Bool}, Labels: 2},
	OpAlloc:      {Args: []Type{Int}, Result: anyPointer},
	OpFree:       {Args: []Type{anyPointer}},
	OpLoad:       {Args: []Type{anyPointer}, Result: TypeVariable},
	OpStore:      {Args: []Type{anyPointer, TypeVariable}},
	OpPtrAdd:     {Args: []Type{anyPointer, Int}, Result: anyPointer},
	OpSet:        {Args: []Type{TypeVariable, TypeVariable}},
	OpGet:        {Result: TypeVariable},
	OpUndef:      {Result: TypeVariable},
	OpSpeculate:  {},
	OpCommit:     {},
	OpGuard:      {Args: []Type{Bool}, Labels: 1},
}

// Signature reports false for const, print, call, ret and phi, which have no
// single one, and for an unknown opcode.
func (op Op) Signature() (Signature, bool) {
	signature, ok := signatures[op]
	return signature, ok
}

// IsTerminator reports whether control never passes to the next instruction.
func (op Op) IsTerminator() bool { return op == OpJmp || op == OpBr || op == OpRet }

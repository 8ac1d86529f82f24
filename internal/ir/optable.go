package ir

// Shape is the pattern of an operation's argument and result types.
type Shape uint8

// The shapes. In the unary, binary and ternary ones all types are the same.
const (
	ShapeSpecial Shape = iota
	ShapeIntUnary
	ShapeIntBinary
	ShapeIntTernary
	ShapeIntTest // two integers give an i1
	ShapeFloatUnary
	ShapeFloatBinary
	ShapeFloatTernary
	ShapeConversion
)

type traits uint16

const (
	floating traits = 1 << iota
	pure
	commutative
	associative
	traps
	raises
	reads
	writes
	effects
	calls
	projection
	terminator
)

var opTable = [NumOps]struct {
	name   string
	shape  Shape
	traits traits
}{
	OpInvalid:       {"invalid", ShapeSpecial, 0},
	OpConst:         {"const", ShapeSpecial, floating},
	OpConstData:     {"data", ShapeSpecial, floating},
	OpUndef:         {"undef", ShapeSpecial, floating},
	OpAddr:          {"addr", ShapeSpecial, floating},
	OpParam:         {"param", ShapeSpecial, floating},
	OpAdd:           {"add", ShapeIntBinary, pure | commutative | associative},
	OpSub:           {"sub", ShapeIntBinary, pure},
	OpMul:           {"mul", ShapeIntBinary, pure | commutative | associative},
	OpSDiv:          {"sdiv", ShapeIntBinary, pure | traps},
	OpUDiv:          {"udiv", ShapeIntBinary, pure | traps},
	OpSRem:          {"srem", ShapeIntBinary, pure | traps},
	OpURem:          {"urem", ShapeIntBinary, pure | traps},
	OpAnd:           {"and", ShapeIntBinary, pure | commutative | associative},
	OpOr:            {"or", ShapeIntBinary, pure | commutative | associative},
	OpXor:           {"xor", ShapeIntBinary, pure | commutative | associative},
	OpShl:           {"shl", ShapeIntBinary, pure},
	OpLShr:          {"lshr", ShapeIntBinary, pure},
	OpAShr:          {"ashr", ShapeIntBinary, pure},
	OpSMin:          {"smin", ShapeIntBinary, pure | commutative | associative},
	OpSMax:          {"smax", ShapeIntBinary, pure | commutative | associative},
	OpUMin:          {"umin", ShapeIntBinary, pure | commutative | associative},
	OpUMax:          {"umax", ShapeIntBinary, pure | commutative | associative},
	OpSMulHi:        {"smulhi", ShapeIntBinary, pure | commutative},
	OpUMulHi:        {"umulhi", ShapeIntBinary, pure | commutative},
	OpSAddSat:       {"saddsat", ShapeIntBinary, pure | commutative},
	OpUAddSat:       {"uaddsat", ShapeIntBinary, pure | commutative},
	OpSSubSat:       {"ssubsat", ShapeIntBinary, pure},
	OpUSubSat:       {"usubsat", ShapeIntBinary, pure},
	OpSAddOverflow:  {"saddoverflow", ShapeIntTest, pure | commutative},
	OpUAddOverflow:  {"uaddoverflow", ShapeIntTest, pure | commutative},
	OpSSubOverflow:  {"ssuboverflow", ShapeIntTest, pure},
	OpSMulOverflow:  {"smuloverflow", ShapeIntTest, pure | commutative},
	OpUMulOverflow:  {"umuloverflow", ShapeIntTest, pure | commutative},
	OpFShl:          {"fshl", ShapeIntTernary, pure},
	OpFShr:          {"fshr", ShapeIntTernary, pure},
	OpAbs:           {"abs", ShapeIntUnary, pure},
	OpCtlz:          {"ctlz", ShapeIntUnary, pure},
	OpCttz:          {"cttz", ShapeIntUnary, pure},
	OpPopcount:      {"popcount", ShapeIntUnary, pure},
	OpByteSwap:      {"byteswap", ShapeIntUnary, pure},
	OpBitReverse:    {"bitreverse", ShapeIntUnary, pure},
	OpFAdd:          {"fadd", ShapeFloatBinary, pure | commutative | raises},
	OpFSub:          {"fsub", ShapeFloatBinary, pure | raises},
	OpFMul:          {"fmul", ShapeFloatBinary, pure | commutative | raises},
	OpFDiv:          {"fdiv", ShapeFloatBinary, pure | raises},
	OpFRem:          {"frem", ShapeFloatBinary, pure | raises},
	OpCopySign:      {"copysign", ShapeFloatBinary, pure},
	OpMinNum:        {"minnum", ShapeFloatBinary, pure | raises},
	OpMaxNum:        {"maxnum", ShapeFloatBinary, pure | raises},
	OpMinimum:       {"minimum", ShapeFloatBinary, pure | raises},
	OpMaximum:       {"maximum", ShapeFloatBinary, pure | raises},
	OpFMA:           {"fma", ShapeFloatTernary, pure | raises},
	OpFNeg:          {"fneg", ShapeFloatUnary, pure},
	OpFAbs:          {"fabs", ShapeFloatUnary, pure},
	OpSqrt:          {"sqrt", ShapeFloatUnary, pure | raises},
	OpFloor:         {"floor", ShapeFloatUnary, pure | raises},
	OpCeil:          {"ceil", ShapeFloatUnary, pure | raises},
	OpRoundToZero:   {"roundtozero", ShapeFloatUnary, pure | raises},
	OpRound:         {"round", ShapeFloatUnary, pure | raises},
	OpRint:          {"rint", ShapeFloatUnary, pure | raises},
	OpRoundEven:     {"roundeven", ShapeFloatUnary, pure | raises},
	OpICmp:          {"icmp", ShapeSpecial, pure},
	OpFCmp:          {"fcmp", ShapeSpecial, pure},
	OpSelect:        {"select", ShapeSpecial, pure},
	OpPhi:           {"phi", ShapeSpecial, 0},
	OpFreeze:        {"freeze", ShapeSpecial, pure},
	OpIsConstant:    {"isconstant", ShapeSpecial, 0},
	OpTrunc:         {"trunc", ShapeConversion, pure},
	OpZExt:          {"zext", ShapeConversion, pure},
	OpSExt:          {"sext", ShapeConversion, pure},
	OpFPTrunc:       {"fptrunc", ShapeConversion, pure | raises},
	OpFPExt:         {"fpext", ShapeConversion, pure | raises},
	OpFPToSI:        {"fptosi", ShapeConversion, pure | raises},
	OpFPToUI:        {"fptoui", ShapeConversion, pure | raises},
	OpSIToFP:        {"sitofp", ShapeConversion, pure | raises},
	OpUIToFP:        {"uitofp", ShapeConversion, pure | raises},
	OpPtrToInt:      {"ptrtoint", ShapeConversion, pure},
	OpIntToPtr:      {"inttoptr", ShapeConversion, pure},
	OpBitcast:       {"bitcast", ShapeConversion, pure},
	OpSplat:         {"splat", ShapeSpecial, pure},
	OpVector:        {"vector", ShapeSpecial, pure},
	OpExtract:       {"extract", ShapeSpecial, pure},
	OpInsert:        {"insert", ShapeSpecial, pure},
	OpShuffle:       {"shuffle", ShapeSpecial, pure},
	OpReduce:        {"reduce", ShapeSpecial, pure},
	OpPtrAdd:        {"ptradd", ShapeSpecial, pure},
	OpAlloca:        {"alloca", ShapeSpecial, 0},
	OpDynAlloca:     {"dynalloca", ShapeSpecial, effects},
	OpStackSave:     {"stacksave", ShapeSpecial, effects},
	OpStackRestore:  {"stackrestore", ShapeSpecial, effects | reads | writes},
	OpThreadAddr:    {"threadaddr", ShapeSpecial, pure},
	OpLoad:          {"load", ShapeSpecial, reads | traps},
	OpStore:         {"store", ShapeSpecial, writes | traps},
	OpMaskedLoad:    {"maskedload", ShapeSpecial, reads | traps},
	OpMaskedStore:   {"maskedstore", ShapeSpecial, writes | traps},
	OpGather:        {"gather", ShapeSpecial, reads | traps},
	OpScatter:       {"scatter", ShapeSpecial, writes | traps},
	OpMemcpy:        {"memcpy", ShapeSpecial, reads | writes | traps},
	OpMemmove:       {"memmove", ShapeSpecial, reads | writes | traps},
	OpMemset:        {"memset", ShapeSpecial, writes | traps},
	OpAtomicRMW:     {"atomicrmw", ShapeSpecial, effects | reads | writes},
	OpCmpXchg:       {"cmpxchg", ShapeSpecial, effects | reads | writes},
	OpFence:         {"fence", ShapeSpecial, effects | reads | writes},
	OpPrefetch:      {"prefetch", ShapeSpecial, effects},
	OpVaStart:       {"vastart", ShapeSpecial, effects | writes},
	OpFrameAddress:  {"frameaddress", ShapeSpecial, effects},
	OpReturnAddress: {"returnaddress", ShapeSpecial, effects},
	OpCall:          {"call", ShapeSpecial, calls},
	OpIntrinsic:     {"intrinsic", ShapeSpecial, calls},
	OpAsm:           {"asm", ShapeSpecial, calls},
	OpResult:        {"result", ShapeSpecial, projection},
	OpException:     {"exception", ShapeSpecial, projection},
	OpSelector:      {"selector", ShapeSpecial, projection},
	OpJump:          {"jump", ShapeSpecial, terminator},
	OpBranch:        {"branch", ShapeSpecial, terminator},
	OpSwitch:        {"switch", ShapeSpecial, terminator},
	OpReturn:        {"return", ShapeSpecial, terminator},
	OpInvoke:        {"invoke", ShapeSpecial, terminator | calls},
	OpResume:        {"resume", ShapeSpecial, terminator},
	OpTrap:          {"trap", ShapeSpecial, terminator},
	OpUnreachable:   {"unreachable", ShapeSpecial, terminator},
}

func (op Op) String() string { return opTable[op].name }

// Shape returns the pattern of op's types.
func (op Op) Shape() Shape { return opTable[op].shape }

func (op Op) has(t traits) bool { return opTable[op].traits&t != 0 }

// IsFloating reports whether op is a constant or parameter, which stands in no block.
func (op Op) IsFloating() bool { return op.has(floating) }

// IsPure reports whether the result depends only on the arguments. Division is
// pure but may trap: see Value.CanSpeculate.
func (op Op) IsPure() bool { return op.has(pure) }

// IsCommutative reports whether the two arguments may trade places.
func (op Op) IsCommutative() bool { return op.has(commutative) }

// IsAssociative reports whether chains of op may be regrouped exactly.
func (op Op) IsAssociative() bool { return op.has(associative) }

// IsDivision reports whether op gives the quotient or the remainder of integers.
func (op Op) IsDivision() bool { return op.IsSignedDivision() || op == OpUDiv || op == OpURem }

// IsSignedDivision is IsDivision for signed integers.
func (op Op) IsSignedDivision() bool { return op == OpSDiv || op == OpSRem }

// IsCall reports whether values of op carry a Call.
func (op Op) IsCall() bool { return op.has(calls) }

// IsProjection reports whether op reads one part of a Tuple. Projections stand
// directly after their call, or first in a successor of their invoke, which
// then has no other predecessor and no phis.
func (op Op) IsProjection() bool { return op.has(projection) }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.has(terminator) }

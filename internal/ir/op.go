package ir

// Op is an operation. Poison and undefined behaviour are as in LLVM.
type Op uint8

// The operations. A comment gives the arguments in parentheses.
const (
	// Values that stand in no block.
	OpInvalid   Op = iota
	OpConst        // Aux holds an integer sign-extended from its width, or the bits of an f16, f32 or f64; a vector repeats it
	OpConstData    // any other constant, given by Bytes
	OpUndef        // any bits, possibly different at each use; also stands for poison
	OpAddr         // the address of Symbol plus Aux
	OpParam        // parameter number Aux

	// Integer arithmetic. All of it wraps, and works on vectors lane by lane.
	OpAdd
	OpSub
	OpMul
	OpSDiv
	OpUDiv
	OpSRem
	OpURem
	OpAnd
	OpOr
	OpXor
	OpShl // shifting by the width or more gives poison
	OpLShr
	OpAShr
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpSMulHi // the upper half of the full product
	OpUMulHi
	OpSAddSat
	OpUAddSat
	OpSSubSat
	OpUSubSat
	OpSAddOverflow // whether the exact result does not fit
	OpUAddOverflow
	OpSSubOverflow
	OpSMulOverflow
	OpUMulOverflow
	OpFShl // (high, low, amount modulo the width); a rotation if high is low
	OpFShr
	OpAbs
	OpCtlz // the width for zero
	OpCttz // the width for zero
	OpPopcount
	OpByteSwap
	OpBitReverse

	// IEEE 754 arithmetic, rounding to nearest.
	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpCopySign
	OpMinNum // C's fmin: a NaN loses, and of two zeros the first wins
	OpMaxNum
	OpMinimum // a NaN wins, and -0 is less than +0
	OpMaximum
	OpFMA
	OpFNeg
	OpFAbs
	OpSqrt
	OpFloor
	OpCeil
	OpRoundToZero
	OpRound // ties away from zero
	OpRint  // in the current rounding mode
	OpRoundEven

	// Comparison and choice.
	OpICmp // integers or pointers, by Cond
	OpFCmp
	OpSelect     // (condition, then, else); a scalar condition may choose between vectors
	OpPhi        // one argument for each predecessor, in order
	OpFreeze     // its argument, or some fixed value if that is undefined
	OpIsConstant // whether the optimizer finds its argument to be a number

	// Conversions.
	OpTrunc
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToSI // poison when out of range
	OpFPToUI
	OpSIToFP
	OpUIToFP
	OpPtrToInt // to i64
	OpIntToPtr // from i64
	OpBitcast  // between types of equal Bits, neither a pointer

	// Vectors.
	OpSplat
	OpVector  // one argument for each lane
	OpExtract // (vector, i64 lane)
	OpInsert  // (vector, element, i64 lane)
	OpShuffle // lanes of two vectors of one type, picked by ShuffleMask
	OpReduce  // combines the lanes, in any order, with SubOp

	// Memory. The address is always the first argument.
	OpPtrAdd    // (pointer, i64 bytes), or vectors of both
	OpAlloca    // Aux bytes for the life of the function; only in the entry block
	OpDynAlloca // (i64 bytes)
	OpStackSave
	OpStackRestore
	OpThreadAddr // the running thread's copy of Symbol
	OpLoad
	OpStore       // (address, value)
	OpMaskedLoad  // (address, mask, value of the other lanes)
	OpMaskedStore // (address, value, mask)
	OpGather      // (addresses, mask, value of the other lanes)
	OpScatter     // (addresses, values, mask), lowest lane first
	OpMemcpy      // (destination, source, i64 bytes); the two are equal or disjoint
	OpMemmove
	OpMemset    // (destination, i8 value, i64 bytes)
	OpAtomicRMW // (address, value), combined by SubOp, or swapped if that is OpInvalid; gives the old value
	OpCmpXchg   // (address, expected, new); never fails spuriously, and gives the old value
	OpFence
	OpPrefetch     // (address); Aux is the locality, 0 to 3
	OpVaStart      // (address of a va_list)
	OpFrameAddress // of the caller Aux levels up
	OpReturnAddress

	// Calls. Call describes each.
	OpCall      // (callee, arguments...); its type is Void, its one result's, or Tuple
	OpIntrinsic // (arguments...); the target's operation Call.Name
	OpAsm       // (arguments...); inline assembly
	OpResult    // result Aux of a Tuple
	OpException // the exception object of the invoke that unwound to this block
	OpSelector  // the i32 type id of the clause that matched it

	// Terminators.
	OpJump
	OpBranch // (condition); to the first successor if true; Aux is a Likelihood
	OpSwitch // (integer of at most 64 bits); to successor i+1 for Cases[i], else the first
	OpReturn // (results...)
	OpInvoke // a call of type Tuple that returns to its first successor and unwinds to its second
	OpResume // (exception, selector); goes on unwinding
	OpTrap   // stops the program with a signal
	OpUnreachable

	// NumOps is one more than the largest Op.
	NumOps
)

package bril

import (
	"math"
	"unicode/utf8"
)

// IsCharacter reports whether int2char accepts n.
func IsCharacter(n int64) bool { return n == int64(rune(n)) && utf8.ValidRune(rune(n)) }

// Evaluate applies an operation on ints, bools, floats or chars to constants.
// It reports false for any other operation, and for one that would fail.
func Evaluate(op Op, args []Literal) (Literal, bool) {
	signature := signatures[op]
	if len(args) == 0 || len(args) != len(signature.Args) {
		return Literal{}, false
	}
	x, y := args[0], args[len(args)-1]
	if op == OpID {
		return x, true
	}
	if x.Type != signature.Args[0] || y.Type != x.Type {
		return Literal{}, false
	}
	if x.Type == Float {
		return evaluateFloats(op, x.Float(), y.Float())
	}
	return evaluateIntegers(op, x.Int(), y.Int())
}

func evaluateIntegers(op Op, x, y int64) (Literal, bool) {
	switch op {
	case OpAdd:
		return IntLiteral(x + y), true
	case OpSub:
		return IntLiteral(x - y), true
	case OpMul:
		return IntLiteral(x * y), true
	case OpDiv:
		if y != 0 {
			return IntLiteral(x / y), true
		}
	case OpEq, OpCEq:
		return BoolLiteral(x == y), true
	case OpLt, OpCLt:
		return BoolLiteral(x < y), true
	case OpGt, OpCGt:
		return BoolLiteral(x > y), true
	case OpLe, OpCLe:
		return BoolLiteral(x <= y), true
	case OpGe, OpCGe:
		return BoolLiteral(x >= y), true
	case OpNot:
		return BoolLiteral(x == 0), true
	case OpAnd:
		return BoolLiteral(x&y != 0), true
	case OpOr:
		return BoolLiteral(x|y != 0), true
	case OpChar2Int:
		return IntLiteral(x), true
	case OpInt2Char:
		return CharLiteral(rune(x)), IsCharacter(x)
	case OpBits2Float:
		return Literal{Type: Float, Bits: uint64(x)}, true
	}
	return Literal{}, false
}

func evaluateFloats(op Op, x, y float64) (Literal, bool) {
	switch op {
	case OpFAdd:
		return FloatLiteral(x + y), true
	case OpFSub:
		return FloatLiteral(x - y), true
	case OpFMul:
		return FloatLiteral(x * y), true
	case OpFDiv:
		return FloatLiteral(x / y), true
	case OpFEq:
		return BoolLiteral(x == y), true
	case OpFLt:
		return BoolLiteral(x < y), true
	case OpFGt:
		return BoolLiteral(x > y), true
	case OpFLe:
		return BoolLiteral(x <= y), true
	case OpFGe:
		return BoolLiteral(x >= y), true
	case OpFloat2Bits:
		// Which NaN an operation gives depends on the processor.
		return IntLiteral(int64(math.Float64bits(x))), !math.IsNaN(x)
	}
	return Literal{}, false
}

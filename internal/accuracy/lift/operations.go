package lift

import (
	"strings"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/ir"
)

// FormatOf returns the format of a float or a double, and otherwise 0.
func FormatOf(t ir.Type) expr.Format {
	switch t {
	case ir.F32:
		return expr.Binary32
	case ir.F64:
		return expr.Binary64
	}
	return 0
}

// TypeOf undoes FormatOf.
func TypeOf(format expr.Format) ir.Type {
	if format == expr.Binary32 {
		return ir.F32
	}
	return ir.F64
}

// instructions pairs the operations with the instructions that compute them.
var instructions = [expr.NumOps]ir.Op{
	expr.Add: ir.OpFAdd, expr.Sub: ir.OpFSub, expr.Mul: ir.OpFMul, expr.Div: ir.OpFDiv, expr.Neg: ir.OpFNeg,
	expr.Fabs: ir.OpFAbs, expr.Sqrt: ir.OpSqrt, expr.Fma: ir.OpFMA, expr.Fmax: ir.OpMaxNum, expr.Fmin: ir.OpMinNum,
	expr.Copysign: ir.OpCopySign, expr.Floor: ir.OpFloor, expr.Ceil: ir.OpCeil, expr.Trunc: ir.OpRoundToZero,
	expr.Round: ir.OpRound, expr.Nearbyint: ir.OpRint,
}

// Instruction returns the instruction for an operation, or ir.OpInvalid if there is none.
func Instruction(op expr.Op) ir.Op { return instructions[op] }

// OperationOf returns the operation on floats or doubles that an instruction or a call of the C library is, with its operands.
func OperationOf(v *ir.Value) (op expr.Op, operands []*ir.Value) {
	if FormatOf(v.Type) == 0 || v.NumArgs() == 0 {
		return 0, nil
	}
	first := 0
	if callee := v.Callee(); callee != nil && callee.IsDeclaration() {
		op, first = libraryOperation(callee.Name(), v.Type), 1
	} else {
		for each := expr.Add; each <= expr.Nearbyint; each++ {
			if instructions[each] == v.Op {
				op = each
			}
		}
	}
	if op == 0 || v.NumArgs()-first != op.Arity() {
		return 0, nil
	}
	for i := first; i < v.NumArgs(); i++ {
		if operands = append(operands, v.Arg(i)); v.Arg(i).Type != v.Type {
			return 0, nil
		}
	}
	return op, operands
}

func libraryOperation(name string, t ir.Type) expr.Op {
	hasSuffix := true
	if t == ir.F32 {
		name, hasSuffix = strings.CutSuffix(name, "f")
	}
	if op, isKnown := expr.OpNamed(name); isKnown && hasSuffix && expr.Fabs <= op && op <= expr.Lgamma {
		return op
	}
	return 0
}

// IsStepwise reports whether an operation jumps, so that rounding before it is part of what the program means.
func IsStepwise(op expr.Op) bool {
	return expr.Floor <= op && op <= expr.Nearbyint || op == expr.Fmod || op == expr.Remainder
}

// isConversion reports whether v turns a float into a double, or the reverse.
func isConversion(v *ir.Value) bool {
	return (v.Op == ir.OpFPExt || v.Op == ir.OpFPTrunc) && FormatOf(v.Type) != 0 && FormatOf(v.Arg(0).Type) != 0
}

func isAddition(v *ir.Value) bool {
	return (v.Op == ir.OpFAdd || v.Op == ir.OpFSub) && FormatOf(v.Type) != 0
}

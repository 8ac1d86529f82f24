package fromir

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// Target is Bril as a machine: it has few operations, and each costs one.
type Target struct{}

// TypeAction implements target.Target. No pass makes a type that the program did not have.
func (Target) TypeAction(t ir.Type) (target.Action, ir.Type) { return target.Legal, t }

// Action implements target.Target.
func (Target) Action(op ir.Op, t, arg ir.Type) target.Action {
	var legal bool
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpSDiv:
		legal = t == ir.I64
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		legal = t == ir.I1
	case ir.OpICmp:
		legal = arg == ir.I64 || arg == ir.I32
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFCmp, ir.OpBitcast, ir.OpPtrAdd, ir.OpLoad, ir.OpStore,
		ir.OpPhi, ir.OpCall, ir.OpIntrinsic, ir.OpJump, ir.OpBranch, ir.OpReturn, ir.OpUnreachable:
		legal = true
	}
	if legal {
		return target.Legal
	}
	return target.Expand
}

// Cost implements target.Target.
func (m Target) Cost(op ir.Op, t, arg ir.Type) int {
	const missing = 64
	if m.Action(op, t, arg) != target.Legal {
		return missing
	}
	return 1
}

// Model implements target.Target.
func (Target) Model() target.Model { return nil }

// LegalAddress implements target.Target.
func (Target) LegalAddress(a target.Address) bool { return a == target.Address{} }

// Registers implements target.Target.
func (Target) Registers(ir.Type) int { return math.MaxInt32 }

// ReturnsInRegisters implements target.Target.
func (Target) ReturnsInRegisters([]ir.Param) bool { return true }

// VectorBits implements target.Target.
func (Target) VectorBits() int { return 0 }

// IsInterpreted implements target.Target.
func (Target) IsInterpreted() bool { return true }

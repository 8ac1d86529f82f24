package x86

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/codegen/x86/isa"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// TypeAction implements target.Target. A legal vector has a power of two lanes
// and fits a register, of which it may fill only the low end.
func (c *CPU) TypeAction(t ir.Type) (target.Action, ir.Type) {
	if t.IsVector() {
		return c.vectorTypeAction(t)
	}
	switch width := t.Bits(); {
	case classOf(t) != 0 || !t.IsInt():
		return target.Legal, t
	case width < 32:
		return target.Promote, ir.I32
	case width%64 != 0 && width < ir.MaxIntBits&^63:
		return target.Promote, ir.Int((width + 63) &^ 63)
	}
	return target.Expand, ir.I64
}

func (c *CPU) vectorTypeAction(t ir.Type) (target.Action, ir.Type) {
	class := classOf(t)
	if t.Lanes() == 1 || class&(anyLane|bit) == 0 {
		return target.Expand, t.Elem()
	}
	if class == bit && !c.AVX512 {
		return target.Promote, t.WithElem(ir.I32)
	}
	most := c.registerBits() / max(8, t.ElemBits())
	switch lanes := 1 << bits.Len(uint(t.Lanes()-1)); {
	case lanes > most:
		return target.Expand, t.Vector(most)
	case lanes > t.Lanes():
		return target.Promote, t.Vector(lanes)
	}
	return target.Legal, t
}

// registerBits returns the width of the widest vector register.
func (c *CPU) registerBits() int {
	if c.AVX512 {
		return 512
	}
	return 256
}

// Action implements target.Target.
func (c *CPU) Action(op ir.Op, t, arg ir.Type) target.Action {
	action, _ := c.lookup(op, t, arg)
	return action
}

// Cost implements target.Target.
func (c *CPU) Cost(op ir.Op, t, arg ir.Type) int {
	action, cost := c.lookup(op, t, arg)
	lanes := max(t.Lanes(), arg.Lanes())
	parts := max(c.countParts(t), c.countParts(arg))
	switch {
	case lanes == 0 && parts > 1:
		return wideCost(op, parts, cost)
	case lanes == 0:
		return cost
	case op == ir.OpExtract || op == ir.OpInsert || op == ir.OpSplat:
		return cost
	case op == ir.OpVector:
		return lanes
	case op == ir.OpReduce:
		return parts + 2*bits.Len(uint((lanes-1)/parts))
	case op == ir.OpGather || op == ir.OpScatter:
		return lanes * c.indexedLaneCost(op, action)
	case action == target.Call || parts >= lanes:
		return lanes * (c.Cost(op, t.Elem(), arg.Elem()) + laneTrafficCost)
	}
	return parts * cost
}

// laneTrafficCost is the price of taking one lane's arguments out of vectors
// and putting its result back.
const laneTrafficCost = 3

func (c *CPU) indexedLaneCost(op ir.Op, action target.Action) int {
	switch {
	case action != target.Legal || op == ir.OpScatter:
		return 1 + laneTrafficCost
	case c.FastGather:
		return 1
	}
	return laneTrafficCost
}

// wideCost prices an operation on an integer that takes several registers.
func wideCost(op ir.Op, parts, cost int) int {
	switch op {
	case ir.OpMul:
		return parts * parts * cost
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem, ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		return parts * callCost
	}
	return parts * (cost + 1)
}

// countParts returns how many registers a value takes. A mask counts as one,
// since the data that it goes with decides.
func (c *CPU) countParts(t ir.Type) int {
	if t.IsVector() && t.Elem() != ir.I1 {
		_, part := c.vectorTypeAction(t)
		lanes := max(1, part.Lanes())
		return (t.Lanes() + lanes - 1) / lanes
	}
	if t.IsInt() && !t.IsVector() {
		return (t.Bits() + 63) / 64
	}
	return 1
}

// LegalAddress implements target.Target.
func (c *CPU) LegalAddress(a target.Address) bool {
	return a.Offset == int64(int32(a.Offset)) && a.Scale >= 0 && a.Scale <= 8 && a.Scale&(a.Scale-1) == 0
}

// Registers implements target.Target.
func (c *CPU) Registers(t ir.Type) int {
	switch {
	case t == ir.F80:
		return 1
	case !t.IsVector() && !t.IsFloat():
		return 15
	case !c.AVX512:
		return 16
	case t.Elem() == ir.I1:
		return 7
	}
	return 32
}

// The most registers that LLVM returns one value in.
const (
	generalRegsPerResult = 3
	vectorRegsPerResult  = 4
)

// ReturnsInRegisters implements target.Target.
func (c *CPU) ReturnsInRegisters(results []ir.Param) bool {
	var regs resultRegs
	for _, result := range results {
		t, parts := result.Type, c.countParts(result.Type)
		switch _, part := c.TypeAction(t); {
		case isMask(t):
			t = ir.I8.Vector(t.Lanes())
			parts = c.countParts(t)
		case t.IsVector() && !part.IsVector():
			t, parts = part, parts*c.countParts(part)
		}
		if kind, _ := registerType(t); parts > vectorRegsPerResult || kind == isa.GPR && parts > generalRegsPerResult {
			return false
		}
		for range parts {
			if regs.next(t) == isa.NoReg {
				return false
			}
		}
	}
	return true
}

// VectorBits implements target.Target.
func (c *CPU) VectorBits() int {
	if c.FullSpeed512 {
		return 512
	}
	return 256
}

// IsInterpreted implements target.Target.
func (c *CPU) IsInterpreted() bool { return false }

package ptx

// The IR only rounds to nearest. A result in another direction is that one or
// its neighbour, by the sign of the rounding error, which wider arithmetic or
// Dekker's two-sum gives exactly. There are no branches and no change of mode.

import "github.com/whet-compiler/whet/internal/ir"

type direction uint8

const (
	toNearest direction = iota
	toZero
	downward
	upward
)

// Approximate division and roots get the nearest result, which every bound allows.
var directions = map[string]direction{
	".rn": toNearest, ".rz": toZero, ".rm": downward, ".rp": upward, ".approx": toNearest, ".full": toNearest,
}

// wider has more than twice the digits: products are exact in it, and a quotient
// or root that rounds to a number of the narrow type is that number.
var wider = map[ir.Type]ir.Type{ir.F32: ir.F64, ir.F64: ir.F128}

// rounded is an arithmetic operation in the direction that the instruction asks for.
func rounded(op ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		way, _ := choice(t, directions)
		switch {
		case way == toNearest:
			return t.b.Emit(op, x[0].Type, x...)
		case halves.has(t.typ):
			t.unsupported()
		case op == ir.OpFSub:
			return t.roundSum(x[0].Type, x[0], t.b.Unary(ir.OpFNeg, x[1]), way)
		case op == ir.OpFAdd:
			return t.roundSum(x[0].Type, x[0], x[1], way)
		}
		narrow, wide := x[0].Type, wider[x[0].Type]
		for i := range x {
			x[i] = t.resizeFloat(wide, x[i])
		}
		if op == ir.OpFMA {
			return t.roundSum(narrow, t.b.Binary(ir.OpFMul, x[0], x[1]), x[2], way)
		}
		return t.round(narrow, t.b.Emit(op, wide, x...), nil, way)
	}
}

// roundSum rounds the exact sum of two numbers to their type or a narrower one.
func (t *translator) roundSum(to ir.Type, x, y *ir.Value, way direction) *ir.Value {
	b := t.b
	if way == downward { // mirrored, which also makes a sum that cancels -0
		return b.Unary(ir.OpFNeg, t.roundSum(to, b.Unary(ir.OpFNeg, x), b.Unary(ir.OpFNeg, y), upward))
	}
	// Taking the larger first keeps the steps from overflowing.
	isOrdered := b.Compare(ir.FOGE, b.Unary(ir.OpFAbs, x), b.Unary(ir.OpFAbs, y))
	larger, smaller := b.Select(isOrdered, x, y), b.Select(isOrdered, y, x)
	sum := b.Binary(ir.OpFAdd, larger, smaller)
	return t.round(to, sum, b.Binary(ir.OpFSub, smaller, b.Binary(ir.OpFSub, sum, larger)), way)
}

// round rounds x plus a rest, which is nil or too small to change x, to a type that is not wider.
func (t *translator) round(to ir.Type, x, rest *ir.Value, way direction) *ir.Value {
	b := t.b
	nearest := t.resizeFloat(to, x)
	if way == toNearest {
		return nearest
	}
	lost := rest
	if to != x.Type {
		if lost = b.Binary(ir.OpFSub, x, t.resizeFloat(x.Type, nearest)); rest != nil {
			lost = b.Binary(ir.OpFAdd, lost, rest)
		}
	}
	bits := b.Reinterpret(to.AsInt(), nearest)
	isNegative := t.is(ir.SLT, bits, 0)
	isTooLow, isTooHigh := t.compareFloat(ir.FOGT, lost, 0), t.compareFloat(ir.FOLT, lost, 0)
	inward, outward := b.Const(bits.Type, -1), b.Const(bits.Type, 1)
	isWrong, step := b.Select(isNegative, isTooLow, isTooHigh), inward
	switch way {
	case upward:
		isWrong, step = isTooLow, b.Select(isNegative, inward, outward)
	case downward:
		isWrong, step = isTooHigh, b.Select(isNegative, outward, inward)
	}
	return b.Reinterpret(to, b.Binary(ir.OpAdd, bits, b.Select(isWrong, step, b.Zero(bits.Type))))
}

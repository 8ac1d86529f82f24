package ptx

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// floating is pure for floating point: it adds .ftz, .sat and .relu, and halves, alone or in pairs.
func floating(types typeSet, letters string, compute computation) form {
	return pure(types, letters, func(t *translator, x []*ir.Value) *ir.Value {
		if t.typ != f16x2 {
			return t.computeFloat(compute, x)
		}
		return t.pack(t.computeFloat(compute, t.halvesAt(0, x)), t.computeFloat(compute, t.halvesAt(1, x)))
	})
}

// halvesAt takes one half out of each pair.
func (t *translator) halvesAt(index int, pairs []*ir.Value) []*ir.Value {
	parts := make([]*ir.Value, len(pairs))
	for i, both := range pairs {
		parts[i] = t.field(both, 16*index, ir.F16)
	}
	return parts
}

func (t *translator) computeFloat(compute computation, x []*ir.Value) *ir.Value {
	typ, working := x[0].Type, x[0].Type
	// Halves are computed with so many more digits that rounding twice does no harm.
	if typ == ir.F16 {
		if working = ir.F32; len(x) == 3 {
			working = ir.F64
		}
	}
	for i := range x {
		x[i] = t.resizeFloat(working, t.flushIfAsked(x[i]))
	}
	return t.flushIfAsked(t.resizeFloat(typ, t.clampIfAsked(compute(t, x))))
}

func (t *translator) resizeFloat(to ir.Type, x *ir.Value) *ir.Value {
	switch {
	case to == x.Type:
		return x
	case to.Bits() < x.Type.Bits():
		return t.b.Emit(ir.OpFPTrunc, to, x)
	}
	return t.b.Emit(ir.OpFPExt, to, x)
}

// float gives a constant of any floating-point type.
func (t *translator) float(typ ir.Type, x float64) *ir.Value {
	if typ == ir.F32 || typ == ir.F64 {
		return t.b.Float(typ, x)
	}
	return t.resizeFloat(typ, t.b.Float(ir.F32, x))
}

func (t *translator) compareFloat(cond ir.Cond, x *ir.Value, y float64) *ir.Value {
	return t.b.Compare(cond, x, t.float(x.Type, y))
}

var smallestNormal = map[ir.Type]float64{ir.F16: 0x1p-14, ir.F32: 0x1p-126, ir.F64: 0x1p-1022}

func (t *translator) flushIfAsked(x *ir.Value) *ir.Value {
	if t.has(".ftz") {
		return t.flush(x)
	}
	return x
}

// flush turns a subnormal number into a zero of its sign.
func (t *translator) flush(x *ir.Value) *ir.Value {
	isTiny := t.compareFloat(ir.FOLT, t.b.Unary(ir.OpFAbs, x), smallestNormal[x.Type])
	return t.b.Select(isTiny, t.b.Binary(ir.OpCopySign, t.b.Zero(x.Type), x), x)
}

// bound replaces x by a limit if the two compare in some way.
func (t *translator) bound(cond ir.Cond, x *ir.Value, limit float64) *ir.Value {
	return t.b.Select(t.compareFloat(cond, x, limit), t.float(x.Type, limit), x)
}

func (t *translator) clampIfAsked(x *ir.Value) *ir.Value {
	switch {
	case t.has(".sat"):
		return t.bound(ir.FOGT, t.bound(ir.FULE, x, 0), 1)
	case t.has(".relu"):
		return t.bound(ir.FOLE, x, 0)
	}
	return x
}

// floatExtreme orders -0 before +0, and lets a NaN lose unless the instruction says otherwise.
func floatExtreme(op ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		unlessNaN := func(x, other *ir.Value) *ir.Value { return t.b.Select(t.b.Compare(ir.FUNO, x, x), other, x) }
		if t.has(".NaN") {
			return t.b.Binary(op, x[0], x[1])
		}
		return t.b.Binary(op, unlessNaN(x[0], x[1]), unlessNaN(x[1], x[0]))
	}
}

func reciprocal(t *translator, x []*ir.Value) *ir.Value {
	return rounded(ir.OpFDiv)(t, []*ir.Value{t.float(x[0].Type, 1), x[0]})
}

func reciprocalRoot(t *translator, x []*ir.Value) *ir.Value {
	t.has(".approx")
	return t.b.Binary(ir.OpFDiv, t.float(x[0].Type, 1), t.b.Unary(ir.OpSqrt, x[0]))
}

// library stands a function of the C library in for an approximation.
func library(name string) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		t.has(".approx")
		return t.b.CallLibrary(name, ir.Stateless, ir.F32, x[0])
	}
}

// powerOfTwo is within 1 ULP, where PTX allows 2. It is inline so that expf and
// powf, which nvcc builds on it, can be vectorized.
func powerOfTwo(t *translator, x []*ir.Value) *ir.Value {
	t.has(".approx")
	const degree, beyondRange, bias, fractionBits = 7, 160, 127, 23
	b := t.b
	limited := t.bound(ir.FOGT, t.bound(ir.FULT, x[0], -beyondRange), beyondRange)
	whole := b.Unary(ir.OpRoundEven, limited)
	fraction := b.Binary(ir.OpFSub, limited, whole)
	coefficients := [degree + 1]float64{1} // of Taylor's series
	for k := 1; k <= degree; k++ {
		coefficients[k] = coefficients[k-1] * math.Ln2 / float64(k)
	}
	result := b.Float(ir.F32, coefficients[degree])
	for k := degree - 1; k >= 0; k-- {
		result = b.Emit(ir.OpFMA, ir.F32, result, fraction, b.Float(ir.F32, coefficients[k]))
	}
	// Two factors reach the subnormal numbers and infinity.
	exponent := b.Emit(ir.OpFPToSI, ir.I32, whole)
	half := b.BinaryConst(ir.OpAShr, exponent, 1)
	for _, part := range []*ir.Value{half, b.Binary(ir.OpSub, exponent, half)} {
		factor := b.BinaryConst(ir.OpShl, b.BinaryConst(ir.OpAdd, part, bias), fractionBits)
		result = b.Binary(ir.OpFMul, result, b.Reinterpret(ir.F32, factor))
	}
	return b.Select(b.Compare(ir.FUNO, x[0], x[0]), x[0], result)
}

func copySign(t *translator, x []*ir.Value) *ir.Value { return t.b.Binary(ir.OpCopySign, x[1], x[0]) }

// properties compare a number's magnitude with infinity.
var properties = map[string]ir.Cond{
	".finite": ir.FOLT, ".infinite": ir.FOEQ, ".number": ir.FORD, ".notanumber": ir.FUNO, ".normal": ir.FOLT, ".subnormal": ir.FOLT,
}

func testProperty(t *translator, x []*ir.Value) *ir.Value {
	size := t.b.Unary(ir.OpFAbs, x[0])
	holds := t.compareFloat(requiredChoice(t, properties), size, math.Inf(1))
	isSubnormal := t.b.Binary(ir.OpAnd, t.compareFloat(ir.FOGT, size, 0), t.compareFloat(ir.FOLT, size, smallestNormal[size.Type]))
	switch {
	case t.has(".subnormal"):
		return isSubnormal
	case t.has(".normal"): // which PTX says of zero too
		return t.b.Binary(ir.OpAnd, holds, t.b.Not(isSubnormal))
	}
	return holds
}

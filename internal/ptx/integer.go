package ptx

import "github.com/whet-compiler/whet/internal/ir"

func add(t *translator, x []*ir.Value) *ir.Value {
	if t.typ == s32 && t.has(".sat") {
		return t.b.Binary(ir.OpSAddSat, x[0], x[1])
	}
	return t.chain(ir.OpAdd, x[0], x[1], nil)
}

func subtract(t *translator, x []*ir.Value) *ir.Value {
	if t.typ == s32 && t.has(".sat") {
		return t.b.Binary(ir.OpSSubSat, x[0], x[1])
	}
	return t.chain(ir.OpSub, x[0], x[1], nil)
}

func addWithCarry(t *translator, x []*ir.Value) *ir.Value {
	return t.chain(ir.OpAdd, x[0], x[1], t.load(&t.carry, 0))
}

func subtractWithBorrow(t *translator, x []*ir.Value) *ir.Value {
	return t.chain(ir.OpSub, x[0], x[1], t.load(&t.carry, 0))
}

// chain adds or subtracts y and then carry, which may be nil. With .cc it keeps the carry or borrow that results.
func (t *translator) chain(op ir.Op, x, y, carry *ir.Value) *ir.Value {
	partial := t.b.Binary(op, x, y)
	result := partial
	if carry != nil {
		result = t.b.Binary(op, partial, t.b.Emit(ir.OpZExt, x.Type, carry))
	}
	if t.has(".cc") {
		wrapped := ir.ULT
		if op == ir.OpSub {
			wrapped = ir.UGT
		}
		t.store(&t.carry, 0, t.b.Binary(ir.OpOr, t.b.Compare(wrapped, partial, x), t.b.Compare(wrapped, result, partial)))
	}
	return result
}

// thenAdd adds the third source to what the first two give.
func thenAdd(first, add computation) computation {
	return func(t *translator, x []*ir.Value) *ir.Value { return add(t, []*ir.Value{first(t, x), x[2]}) }
}

// upperHalf says, by modifier, which half of a product is wanted.
var upperHalf = map[string]bool{".lo": false, ".hi": true}

func multiply(t *translator, x []*ir.Value) *ir.Value {
	if wide := t.typeOfLetter('w'); wide != t.typ {
		extension := t.typ.extension()
		return t.b.Binary(ir.OpMul, t.b.Emit(extension, wide.ir(), x[0]), t.b.Emit(extension, wide.ir(), x[1]))
	}
	if requiredChoice(t, upperHalf) {
		return t.b.Binary(t.typ.bySign(ir.OpSMulHi, ir.OpUMulHi), x[0], x[1])
	}
	return t.b.Binary(ir.OpMul, x[0], x[1])
}

func multiply24(t *translator, x []*ir.Value) *ir.Value {
	low24 := func(v *ir.Value) *ir.Value {
		return t.b.BinaryConst(t.typ.bySign(ir.OpAShr, ir.OpLShr), t.b.BinaryConst(ir.OpShl, v, 8), 8)
	}
	if !requiredChoice(t, upperHalf) {
		return t.b.Binary(ir.OpMul, low24(x[0]), low24(x[1]))
	}
	extension := t.typ.extension()
	return t.field(t.b.Binary(ir.OpMul, t.b.Emit(extension, ir.I64, low24(x[0])), t.b.Emit(extension, ir.I64, low24(x[1]))), 16, ir.I32)
}

// divide never traps. PTX leaves the result for a divisor of zero open, and here it is all ones.
func divide(signed, unsigned ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		b, typ := t.b, t.typ.ir()
		byZero := t.is(ir.EQ, x[1], 0)
		traps := byZero
		if t.typ.isSigned() {
			traps = b.Binary(ir.OpOr, traps, b.Binary(ir.OpAnd, t.is(ir.EQ, x[1], -1), t.is(ir.EQ, x[0], -1<<(typ.Bits()-1))))
		}
		result := b.Binary(t.typ.bySign(signed, unsigned), x[0], b.Select(traps, b.Const(typ, 1), x[1]))
		return b.Select(byZero, b.Const(typ, -1), result)
	}
}

// is compares an integer with a constant.
func (t *translator) is(cond ir.Cond, x *ir.Value, n int64) *ir.Value {
	return t.b.Compare(cond, x, t.b.Const(x.Type, n))
}

func negate(t *translator, x []*ir.Value) *ir.Value { return t.b.Neg(x[0]) }

func extreme(signed, unsigned ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		result := t.b.Binary(t.typ.bySign(signed, unsigned), x[0], x[1])
		if t.typ == s32 && t.has(".relu") {
			return t.b.BinaryConst(ir.OpSMax, result, 0)
		}
		return result
	}
}

func distance(t *translator, x []*ir.Value) *ir.Value {
	larger := t.b.Binary(t.typ.bySign(ir.OpSMax, ir.OpUMax), x[0], x[1])
	return t.b.Binary(ir.OpSub, larger, t.b.Binary(t.typ.bySign(ir.OpSMin, ir.OpUMin), x[0], x[1]))
}

// dotProduct multiplies the parts of the first source by as many bytes of the second.
func dotProduct(count int) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		firstByte, width, sum := 0, 32/count, x[2]
		if count == 2 && requiredChoice(t, upperHalf) {
			firstByte = 2
		}
		for i := range count {
			left := t.b.Emit(t.types[0].extension(), ir.I32, t.field(x[0], i*width, ir.Int(width)))
			right := t.b.Emit(t.types[1].extension(), ir.I32, t.field(x[1], 8*(firstByte+i), ir.I8))
			sum = t.b.Binary(ir.OpAdd, sum, t.b.Binary(ir.OpMul, left, right))
		}
		return sum
	}
}

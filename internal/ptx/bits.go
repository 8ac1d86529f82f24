package ptx

import "github.com/whet-compiler/whet/internal/ir"

func not(t *translator, x []*ir.Value) *ir.Value { return t.b.Not(x[0]) }

func logicalNot(t *translator, x []*ir.Value) *ir.Value {
	return t.b.Emit(ir.OpZExt, x[0].Type, t.is(ir.EQ, x[0], 0))
}

// lookUpLogic builds any function of three bits from its truth table.
func lookUpLogic(t *translator, x []*ir.Value) *ir.Value {
	var build func(table int64, inputs []*ir.Value) *ir.Value
	build = func(table int64, inputs []*ir.Value) *ir.Value {
		if len(inputs) == 0 {
			return t.b.Const(ir.I32, -(table & 1))
		}
		// f = f0 ^ input & (f0 ^ f1), where most of the constants fold away.
		ifSet := table >> (1 << (len(inputs) - 1))
		change := t.b.Binary(ir.OpAnd, inputs[0], build(table^ifSet, inputs[1:]))
		return t.b.Binary(ir.OpXor, change, build(table, inputs[1:]))
	}
	return build(t.immediate(t.operands[4]), x[:3])
}

// shift takes an amount of any size, in 32 bits.
func (t *translator) shift(op ir.Op, x, amount *ir.Value) *ir.Value {
	last := int64(x.Type.Bits() - 1)
	if amount.Op == ir.OpConst && amount.Uint() <= uint64(last) {
		return t.b.BinaryConst(op, x, amount.Aux)
	}
	shifted := t.b.Binary(op, x, t.b.Resize(ir.OpZExt, x.Type, t.b.BinaryConst(ir.OpUMin, amount, last)))
	if op == ir.OpAShr {
		return shifted
	}
	return t.b.Select(t.is(ir.UGT, amount, last), t.b.Zero(x.Type), shifted)
}

func shiftLeft(t *translator, x []*ir.Value) *ir.Value { return t.shift(ir.OpShl, x[0], x[1]) }

func shiftRight(t *translator, x []*ir.Value) *ir.Value {
	return t.shift(t.typ.bySign(ir.OpAShr, ir.OpLShr), x[0], x[1])
}

var wraps = map[string]bool{".wrap": true, ".clamp": false}

// limitAmount brings a count of bits into the range 0 to 32, in the way that the instruction says.
func (t *translator) limitAmount(amount *ir.Value) *ir.Value {
	if requiredChoice(t, wraps) {
		return t.b.BinaryConst(ir.OpAnd, amount, 31)
	}
	return t.b.BinaryConst(ir.OpUMin, amount, 32)
}

var funnelShifts = map[string]ir.Op{".l": ir.OpFShl, ".r": ir.OpFShr}

func funnelShift(t *translator, x []*ir.Value) *ir.Value {
	low, high, amount := x[0], x[1], t.limitAmount(x[2])
	op, byWholeWord := requiredChoice(t, funnelShifts), low
	if op == ir.OpFShr {
		byWholeWord = high
	}
	return t.b.Select(t.is(ir.EQ, amount, 32), byWholeWord, t.b.Emit(op, ir.I32, high, low, amount))
}

func countBits(op ir.Op) computation {
	return func(t *translator, x []*ir.Value) *ir.Value {
		return t.b.Resize(ir.OpZExt, ir.I32, t.b.Unary(op, x[0]))
	}
}

// findHighestBit finds the highest bit that differs from the sign, or gives all ones.
func findHighestBit(t *translator, x []*ir.Value) *ir.Value {
	value, last := x[0], int64(t.typ.bits()-1)
	if t.typ.isSigned() {
		value = t.b.Binary(ir.OpXor, value, t.b.BinaryConst(ir.OpAShr, value, last))
	}
	zeros := t.b.Resize(ir.OpZExt, ir.I32, t.b.Unary(ir.OpCtlz, value))
	if t.has(".shiftamt") {
		return t.b.Select(t.is(ir.EQ, value, 0), t.b.Const(ir.I32, -1), zeros)
	}
	return t.b.Binary(ir.OpSub, t.b.Const(ir.I32, last), zeros)
}

// lowBits gives a mask of a number of bits.
func (t *translator) lowBits(count *ir.Value) *ir.Value {
	return t.b.Not(t.shift(ir.OpShl, t.b.Const(t.typ.ir(), -1), count))
}

func (t *translator) extract(x, start, length *ir.Value) *ir.Value {
	if !t.typ.isSigned() {
		return t.b.Binary(ir.OpAnd, t.shift(ir.OpLShr, x, start), t.lowBits(length))
	}
	above := t.b.Binary(ir.OpUSubSat, t.b.Const(ir.I32, int64(t.typ.bits())), t.b.Binary(ir.OpAdd, start, length))
	field := t.shift(ir.OpAShr, t.shift(ir.OpShl, x, above), t.b.Binary(ir.OpAdd, above, start))
	return t.b.Select(t.is(ir.EQ, length, 0), t.b.Zero(x.Type), field)
}

func (t *translator) lowByte(x *ir.Value) *ir.Value { return t.b.BinaryConst(ir.OpAnd, x, 0xff) }

func extractBits(t *translator, x []*ir.Value) *ir.Value {
	return t.extract(x[0], t.lowByte(x[1]), t.lowByte(x[2]))
}

func extendBits(t *translator, x []*ir.Value) *ir.Value {
	return t.extract(x[0], t.b.Zero(ir.I32), t.limitAmount(x[1]))
}

func insertBits(t *translator, x []*ir.Value) *ir.Value {
	start := t.lowByte(x[2])
	mask := t.shift(ir.OpShl, t.lowBits(t.lowByte(x[3])), start)
	inserted := t.b.Binary(ir.OpAnd, t.shift(ir.OpShl, x[0], start), mask)
	return t.b.Binary(ir.OpOr, t.b.Binary(ir.OpAnd, x[1], t.b.Not(mask)), inserted)
}

func bitMask(t *translator, x []*ir.Value) *ir.Value {
	return t.shift(ir.OpShl, t.lowBits(t.limitAmount(x[1])), t.limitAmount(x[0]))
}

// permutations holds each mode's four ordinary selectors, of which two bits pick one.
var permutations = map[string]int64{
	".f4e": 0x6543_5432_4321_3210, ".b4e": 0x0123_7012_6701_5670, ".rc8": 0x3333_2222_1111_0000,
	".ecl": 0x3333_3222_3211_3210, ".ecr": 0x3210_2210_1110_0000, ".rc16": 0x3232_1010_3232_1010,
}

// permuteBytes fills each byte with the one of eight that a digit of the selector picks, or with its sign.
func permuteBytes(t *translator, x []*ir.Value) *ir.Value {
	b, selector := t.b, x[2]
	if selectors, found := choice(t, permutations); found {
		start := b.BinaryConst(ir.OpShl, b.BinaryConst(ir.OpAnd, selector, 3), 4)
		selector = t.field(t.shift(ir.OpLShr, b.Const(ir.I64, selectors), start), 0, ir.I32)
	}
	result := b.Zero(ir.I32)
	for i := range int64(4) {
		digit := b.BinaryConst(ir.OpLShr, selector, 4*i)
		isSet := func(bit int64) *ir.Value { return t.is(ir.NE, b.BinaryConst(ir.OpAnd, digit, bit), 0) }
		start := b.BinaryConst(ir.OpShl, b.BinaryConst(ir.OpAnd, digit, 3), 3)
		picked := b.Binary(ir.OpLShr, b.Select(isSet(4), x[1], x[0]), start)
		sign := b.BinaryConst(ir.OpAShr, b.BinaryConst(ir.OpShl, picked, 24), 31)
		result = b.Binary(ir.OpOr, result, b.BinaryConst(ir.OpShl, t.lowByte(b.Select(isSet(8), sign, picked)), 8*i))
	}
	return result
}

package legalize

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// splitInteger does an operation on the wide integer type t word by word.
func (l *legalizer) splitInteger(v *ir.Value, t ir.Type) {
	if t.Bits()%wordBits != 0 {
		l.refuse(v)
		return
	}
	switch v.Op {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		l.define(v, zip(l.words(v.Arg(0)), l.words(v.Arg(1)), func(x, y *ir.Value) *ir.Value { return l.binary(v.Op, x, y) })...)
	case ir.OpSelect:
		l.define(v, l.chooseWords(v.Arg(0), l.words(v.Arg(1)), l.words(v.Arg(2)))...)
	case ir.OpAdd, ir.OpSub:
		l.define(v, l.addWords(v.Op, l.words(v.Arg(0)), l.words(v.Arg(1)))...)
	case ir.OpMul:
		l.define(v, l.multiplyWords(l.words(v.Arg(0)), l.words(v.Arg(1)))...)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		l.define(v, l.shiftWords(v.Op, l.words(v.Arg(0)), l.words(v.Arg(1))[0])...)
	case ir.OpICmp:
		l.define(v, l.compareWords(v.Cond(), l.words(v.Arg(0)), l.words(v.Arg(1))))
	case ir.OpCtlz, ir.OpCttz, ir.OpPopcount:
		v.ReplaceWith(l.zext(t, l.countBits(v.Op, l.words(v.Arg(0)))))
	case ir.OpByteSwap, ir.OpBitReverse:
		words := l.words(v.Arg(0))
		slices.Reverse(words)
		l.define(v, each(words, func(x *ir.Value) *ir.Value { return l.Unary(v.Op, x) })...)
	case ir.OpSMulHi, ir.OpUMulHi:
		l.promoteInteger(v, t)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		v.ReplaceWith(l.divideWords(v))
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		l.convertWords(v, t)
	default:
		l.replace(v, l.expand(v))
	}
}

// each returns the results of f on the values.
func each(values []*ir.Value, f func(*ir.Value) *ir.Value) []*ir.Value {
	results := make([]*ir.Value, len(values))
	for i, x := range values {
		results[i] = f(x)
	}
	return results
}

// zip returns the results of f on corresponding values.
func zip(xs, ys []*ir.Value, f func(x, y *ir.Value) *ir.Value) []*ir.Value {
	results := make([]*ir.Value, len(xs))
	for i, x := range xs {
		results[i] = f(x, ys[i])
	}
	return results
}

func (l *legalizer) chooseWords(cond *ir.Value, then, otherwise []*ir.Value) []*ir.Value {
	return zip(then, otherwise, func(x, y *ir.Value) *ir.Value { return l.choose(cond, x, y) })
}

func isZero(x *ir.Value) bool { return x.IsIntConst(0) }

// addWords adds or subtracts.
func (l *legalizer) addWords(op ir.Op, xs, ys []*ir.Value) []*ir.Value {
	// No carry arises until the first words that are both other than zero.
	var sum []*ir.Value
	for len(xs) > 0 && (len(xs) == 1 || isZero(ys[0]) || op == ir.OpAdd && isZero(xs[0])) {
		sum, xs, ys = append(sum, l.binary(op, xs[0], ys[0])), xs[1:], ys[1:]
	}
	if len(xs) == 0 {
		return sum
	}
	name := target.AddWords
	if op == ir.OpSub {
		name = target.SubtractWords
	}
	return append(sum, l.intrinsic(name, ir.Stateless, word, len(xs), slices.Concat(xs, ys)...)...)
}

// isSignExtended reports whether a pair of words is its low word, sign-extended.
func isSignExtended(words []*ir.Value) bool {
	low, high := words[0], words[1]
	if low.Op == ir.OpConst {
		return high.IsIntConst(low.Aux >> (wordBits - 1))
	}
	return isSignSplat(high) && high.Arg(0) == low
}

// multiplyWords returns as many words of the product as each factor has.
func (l *legalizer) multiplyWords(xs, ys []*ir.Value) []*ir.Value {
	count := len(xs)
	if count == 2 && isSignExtended(xs) && isSignExtended(ys) {
		return l.intrinsic(target.SignedProduct, ir.Stateless, word, 2, xs[0], ys[0])
	}
	zero := l.Const(word, 0)
	product := slices.Repeat([]*ir.Value{zero}, count)
	for i, x := range xs {
		high, last := zero, count-1-i
		for j, y := range ys[:last] {
			// A product plus two words still fits two words.
			pair := l.wordProduct(x, y)
			pair = l.addWords(ir.OpAdd, pair, []*ir.Value{product[i+j], zero})
			pair = l.addWords(ir.OpAdd, pair, []*ir.Value{high, zero})
			product[i+j], high = pair[0], pair[1]
		}
		product[count-1] = l.add(l.add(l.mul(x, ys[last]), product[count-1]), high)
	}
	return product
}

// wordProduct returns both words of an unsigned product.
func (l *legalizer) wordProduct(x, y *ir.Value) []*ir.Value {
	if activeBits(x)+activeBits(y) <= wordBits || x.IsIntConst(1) || y.IsIntConst(1) {
		return []*ir.Value{l.mul(x, y), l.Const(word, 0)}
	}
	return l.intrinsic(target.UnsignedProduct, ir.Stateless, word, 2, x, y)
}

// shiftWords shifts by whole words, one bit of the amount at a time, and by the rest.
func (l *legalizer) shiftWords(op ir.Op, words []*ir.Value, amount *ir.Value) []*ir.Value {
	filler := l.Const(word, 0)
	if op == ir.OpAShr {
		filler = l.signs(words[len(words)-1])
	}
	if op == ir.OpShl {
		slices.Reverse(words) // so that bits always move toward the front
	}
	within := l.binaryConst(ir.OpAnd, amount, wordBits-1)
	last := len(words) - 1
	for i := range last {
		words[i] = l.shiftIn(op, words[i], words[i+1], within)
	}
	words[last] = l.binary(op, words[last], within)
	for step := 1; step < len(words) && bits.Len(uint(step*wordBits)) <= activeBits(amount); step *= 2 {
		moved := append(slices.Clone(words[step:]), slices.Repeat([]*ir.Value{filler}, step)...)
		words = l.chooseWords(l.compareConst(ir.NE, l.binaryConst(ir.OpAnd, amount, int64(step*wordBits)), 0), moved, words)
	}
	if op == ir.OpShl {
		slices.Reverse(words)
	}
	return words
}

// shiftIn shifts a word by less than its width, filling it from its neighbour.
func (l *legalizer) shiftIn(op ir.Op, x, neighbour, amount *ir.Value) *ir.Value {
	toward, away := ir.OpLShr, ir.OpShl
	if op == ir.OpShl {
		toward, away = away, toward
	}
	switch {
	case amount.IsIntConst(0) || neighbour.IsIntConst(0):
		return l.binary(toward, x, amount)
	case amount.Op == ir.OpConst && (x.Op == ir.OpConst || neighbour.Op == ir.OpConst):
		return l.or(l.binary(toward, x, amount), l.binaryConst(away, neighbour, wordBits-amount.Aux))
	case op == ir.OpShl:
		return l.Emit(ir.OpFShl, word, x, neighbour, amount)
	}
	return l.Emit(ir.OpFShr, word, neighbour, x, amount)
}

func (l *legalizer) compareWords(cond ir.Cond, xs, ys []*ir.Value) *ir.Value {
	if cond.IsEquality() {
		difference := l.Const(word, 0)
		for i, x := range xs {
			difference = l.or(difference, l.xor(x, ys[i]))
		}
		return l.compareConst(cond, difference, 0)
	}
	// Low words at the end of their range cannot tip the result, as in x < 0.
	extreme := int64(-1)
	if order := cond &^ ir.Unsigned; order == ir.SLT || order == ir.SGE {
		extreme = 0
	}
	for len(ys) > 1 && ys[0].IsIntConst(extreme) {
		xs, ys = xs[1:], ys[1:]
	}
	if len(xs) == 1 {
		return l.compare(cond, xs[0], ys[0])
	}
	name := target.UnsignedLessWords
	if cond.IsSigned() {
		name = target.SignedLessWords
	}
	if extreme != 0 {
		xs, ys = ys, xs
	}
	less := l.intrinsic(name, ir.Stateless, ir.I1, 1, slices.Concat(xs, ys)...)[0]
	if cond&ir.Equal != 0 {
		return l.not(less)
	}
	return less
}

// countBits returns a word that holds ctlz, cttz or popcount of all the words.
func (l *legalizer) countBits(op ir.Op, words []*ir.Value) *ir.Value {
	if op == ir.OpCttz {
		slices.Reverse(words)
	}
	count := l.Unary(op, words[0])
	for _, x := range words[1:] {
		if op == ir.OpPopcount {
			count = l.add(count, l.Unary(op, x))
		} else {
			count = l.choose(l.compareConst(ir.EQ, x, 0), l.binaryConst(ir.OpAdd, count, wordBits), l.Unary(op, x))
		}
	}
	return count
}

// divideWords divides two words by two; anything wider has become a loop.
func (l *legalizer) divideWords(v *ir.Value) *ir.Value {
	xs, ys := l.words(v.Arg(0)), l.words(v.Arg(1))
	if !isZero(xs[1]) || !isZero(ys[1]) {
		return l.callLibrary(v)
	}
	op := ir.OpUDiv
	if isRemainder(v.Op) {
		op = ir.OpURem
	}
	return l.zext(v.Type, l.Binary(op, xs[0], ys[0]))
}

// libraryPrecision is how many bits of an integer go to the library's
// conversions, with room for a sign. No float has as many.
const libraryPrecision = 126

// convertWords converts between a float and the wide integer type t. Beyond
// what the library takes, it converts the leading bits and scales them.
func (l *legalizer) convertWords(v *ir.Value, t ir.Type) {
	x := v.Arg(0)
	excess := func(length *ir.Value) *ir.Value {
		return l.binaryConst(ir.OpAdd, l.binaryConst(ir.OpSMax, length, libraryPrecision), -libraryPrecision)
	}
	switch {
	case v.Type == ir.F16 || x.Type == ir.F16:
		l.promoteHalf(v)
	case t == ir.I128:
		v.ReplaceWith(l.callLibrary(v))
	case v.Type.IsInt():
		shift := excess(l.callMath("ilogb", ir.I32, x))
		leading := l.Emit(ir.OpFPToSI, ir.I128, l.callMath("ldexp", x.Type, x, l.neg(shift)))
		v.ReplaceWith(l.binary(ir.OpShl, l.sext(t, leading), l.zext(t, shift)))
	default:
		magnitude, shiftRight := x, ir.OpLShr
		if v.Op == ir.OpSIToFP {
			magnitude, shiftRight = l.Unary(ir.OpAbs, x), ir.OpAShr
		}
		shift := excess(l.sub(l.Const(ir.I32, int64(t.Bits())), l.trunc(ir.I32, l.Unary(ir.OpCtlz, magnitude))))
		leading := l.binary(shiftRight, x, l.zext(t, shift))
		// The last bit records any that fell off, so that rounding sees them.
		inexact := l.compare(ir.NE, l.binary(ir.OpShl, leading, l.zext(t, shift)), x)
		rounded := l.Emit(ir.OpSIToFP, v.Type, l.or(l.trunc(ir.I128, leading), l.zext(ir.I128, inexact)))
		v.ReplaceWith(l.callMath("ldexp", v.Type, rounded, shift))
	}
}

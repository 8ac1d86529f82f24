package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// needsLoop reports whether v is a division too wide for the library, or an
// atomic update that only a compare-and-exchange can do.
func needsLoop(v *ir.Value) bool {
	switch v.Op {
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return v.Type.Bits() > ir.I128.Bits() && !v.Type.IsVector()
	case ir.OpStore:
		return v.Order != ir.NotAtomic && v.Arg(1).Type.Bits() == 2*wordBits
	case ir.OpAtomicRMW:
		switch v.SubOp() {
		case ir.OpInvalid, ir.OpAdd, ir.OpSub:
			return v.Type.Bits() > wordBits
		case ir.OpAnd, ir.OpOr, ir.OpXor:
			return v.Type.Bits() > wordBits || v.NumUses() > 0
		}
		return true
	}
	return false
}

func (l *legalizer) buildLoops() {
	// Going backward, no instruction moves to a new block twice.
	for _, b := range slices.Clone(l.Blocks) {
		for v := range b.Backward() {
			if !needsLoop(v) {
				continue
			}
			l.Builder, l.changed = ir.Before(v), true
			if !v.Op.IsDivision() {
				l.updateInLoop(v)
			} else if !l.divideByConstant(v) {
				l.divideInLoop(v)
			}
		}
	}
}

// loopBefore puts a loop of one block before v. Its phis start with the given
// values; body returns their next values, and whether to go round again.
func (l *legalizer) loopBefore(v *ir.Value, start []*ir.Value, body func(phis []*ir.Value) (next []*ir.Value, again *ir.Value)) {
	head := v.Block
	tail, loop := head.SplitBefore(v), l.NewBlock()
	ir.AtEnd(head).At(v.Pos).Jump(loop)
	l.Builder = ir.AtEnd(loop).At(v.Pos)
	phis := each(start, func(x *ir.Value) *ir.Value { return l.Emit(ir.OpPhi, x.Type, x) })
	next, again := body(phis)
	l.Branch(again, loop, tail)
	for i, phi := range phis {
		phi.AddArg(next[i])
	}
	l.Builder = ir.Before(v)
}

// updateInLoop retries an atomic update or store until no other thread comes between.
func (l *legalizer) updateInLoop(v *ir.Value) {
	address, operand := v.Arg(0), v.Arg(1)
	t := operand.Type
	// The first guess may be torn: then the exchange fails and corrects it.
	guess := l.Load(t.AsInt(), address, v.Align()).WithFlags(ir.Volatile)
	var old *ir.Value
	l.loopBefore(v, []*ir.Value{guess}, func(phis []*ir.Value) ([]*ir.Value, *ir.Value) {
		expected, updated := phis[0], operand
		old = l.Reinterpret(t, expected)
		if v.Op == ir.OpAtomicRMW && v.SubOp() != ir.OpInvalid {
			updated = l.Binary(v.SubOp(), old, operand)
		}
		found := accessLike(l.Emit(ir.OpCmpXchg, expected.Type, address, expected, l.Reinterpret(expected.Type, updated)), v, 0)
		return []*ir.Value{found}, l.Compare(ir.NE, found, expected)
	})
	v.ReplaceWith(old)
}

// legalizeAtomic rewrites an atomic access of type t that is not to a legal
// integer or a pointer, and reports whether v was one.
func (l *legalizer) legalizeAtomic(v *ir.Value, t ir.Type) bool {
	switch {
	case v.Op == ir.OpFence || !t.IsFloat() && l.isLegal(t):
		return false
	case t.IsFloat():
		l.accessAsInteger(v, t)
	case t.Bits() != 2*wordBits:
		l.refuse(v)
	case v.Op == ir.OpLoad:
		zero := l.Const(t, 0)
		v.ReplaceWith(accessLike(l.Emit(ir.OpCmpXchg, t, v.Arg(0), zero, zero), v, 0))
	default:
		args := slices.Concat([]*ir.Value{v.Arg(0)}, l.words(v.Arg(1)), l.words(v.Arg(2)))
		l.define(v, l.intrinsic(target.CmpXchgPair, ir.NoUnwind|ir.WillReturn, word, 2, args...)...)
	}
	return true
}

// accessAsInteger turns an access to a value of type t into one to an integer as wide.
func (l *legalizer) accessAsInteger(v *ir.Value, t ir.Type) {
	integer := l.intType(t.Bits())
	if l.err != nil {
		return
	}
	args := v.CopyArgs()
	for i := 1; i < len(args); i++ {
		args[i] = l.Reinterpret(integer, args[i])
	}
	if v.Type == ir.Void {
		accessLike(l.repeat(v, ir.Void, args...), v, 0)
		v.Remove()
		return
	}
	v.ReplaceWith(l.Reinterpret(t, accessLike(l.repeat(v, integer, args...), v, 0)))
}

// divideInLoop is long division, one bit a round, from the dividend's leading one.
func (l *legalizer) divideInLoop(v *ir.Value) {
	t, x, y := v.Type, v.Arg(0), v.Arg(1)
	dividend, divisor := x, y
	if v.Op.IsSignedDivision() {
		dividend, divisor = l.Unary(ir.OpAbs, x), l.Unary(ir.OpAbs, y)
	}
	skipped := l.Unary(ir.OpCtlz, l.binaryConst(ir.OpOr, dividend, 1))
	start := []*ir.Value{l.binary(ir.OpShl, dividend, skipped), l.Const(t, 0), l.trunc(ir.I32, skipped)}
	var quotient, rest *ir.Value
	// The quotient's bits enter at the bottom as the dividend's leave at the top.
	l.loopBefore(v, start, func(phis []*ir.Value) ([]*ir.Value, *ir.Value) {
		rest = l.or(l.shl(phis[1], 1), l.lshr(phis[0], t.Bits()-1))
		goesIn := l.compare(ir.UGE, rest, divisor)
		rest = l.choose(goesIn, l.sub(rest, divisor), rest)
		quotient = l.or(l.shl(phis[0], 1), l.zext(t, goesIn))
		done := l.binaryConst(ir.OpAdd, phis[2], 1)
		return []*ir.Value{quotient, rest, done}, l.compareConst(ir.NE, done, int64(t.Bits()))
	})
	result, sign := rest, x
	if !isRemainder(v.Op) {
		result, sign = quotient, l.xor(x, y)
	}
	if v.Op.IsSignedDivision() {
		result = l.choose(l.compareConst(ir.SLT, sign, 0), l.neg(result), result)
	}
	v.ReplaceWith(result)
}

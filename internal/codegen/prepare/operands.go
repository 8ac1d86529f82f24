package prepare

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/ir"
)

// shapeOperands rewrites values so that instructions can take more of them as operands.
func shapeOperands(f *ir.Func) {
	for v := range f.Values() {
		switch v.Op {
		case ir.OpMul:
			splitScale(v)
		case ir.OpFMul:
			if factor, known := v.Arg(1).FloatConst(); known && factor == 2 && v.Arg(0).Op != ir.OpLoad {
				v.Reset(ir.OpFAdd, v.Arg(0), v.Arg(0))
			}
		case ir.OpICmp:
			testNextValue(v)
		case ir.OpSExt:
			extendOnLoad(v)
		}
	}
}

// splitScale leaves the last doublings of an index, such as that of 12-byte records, to the address.
func splitScale(v *ir.Value) {
	factor, known := v.Arg(1).IntConst()
	user := v.OnlyUser()
	if !known || v.Type != ir.I64 || user == nil || user.Op != ir.OpPtrAdd || user.Block != v.Block {
		return
	}
	shift := min(bits.TrailingZeros64(uint64(factor)), 3)
	if rest := factor >> shift; shift > 0 && (rest == 3 || rest == 5 || rest == 9) {
		v.Reset(ir.OpShl, ir.Before(v).BinaryConst(ir.OpMul, v.Arg(0), rest), v.Block.Func.Const(ir.I64, int64(shift)))
	}
}

// extendOnLoad lets a load extend its sign itself though it has other users, which take the low half.
func extendOnLoad(v *ir.Value) {
	load := v.Arg(0)
	if load.Op != ir.OpLoad || load.Type != ir.I32 || v.Type != ir.I64 || load.NumUses() == 1 || load.Block != v.Block || !load.IsSimple() {
		return
	}
	next := load.Next()
	if next == v {
		next = v.Next()
	}
	v.MoveBefore(next)
	low := ir.Before(next).Emit(ir.OpTrunc, ir.I32, v)
	load.ReplaceUses(low)
	v.SetArg(0, load)
}

// testNextValue makes a latch test a counter's next value in place of its old one, which can then be overwritten.
func testNextValue(test *ir.Value) {
	counter, bound, latch := test.Arg(0), test.Arg(1), test.Block
	if counter.Op != ir.OpPhi || counter.NumArgs() != 2 || bound.Op != ir.OpConst || !test.Cond().IsEquality() || test.OnlyUser() != latch.Last() {
		return
	}
	for _, next := range counter.Args() {
		if next.Block != latch || next.Op != ir.OpAdd || next.Arg(1).Op != ir.OpConst || next.Arg(0) != counter {
			continue
		}
		test.MoveBefore(latch.Last())
		test.SetArg(0, next)
		test.SetArg(1, latch.Func.Const(bound.Type, bound.Aux+next.Arg(1).Aux))
		return
	}
}

package source

import "github.com/whet-compiler/whet/internal/ir"

// saturateShifts makes a shift by the width or more push out every bit. C++
// leaves that undefined, but a GPU does it, and kernels that pack bits count on it.
func saturateShifts(f *ir.Func) {
	for v := range f.Values() {
		if v.Op != ir.OpShl && v.Op != ir.OpLShr && v.Op != ir.OpAShr {
			continue
		}
		amount, last := v.Arg(1), int64(v.Type.ElemBits()-1)
		if amount.Op == ir.OpConst && amount.Uint() <= uint64(last) {
			continue
		}
		b := ir.Before(v)
		if v.Op == ir.OpAShr {
			v.SetArg(1, b.BinaryConst(ir.OpUMin, amount, last))
			continue
		}
		isTooFar := b.Compare(ir.UGT, amount, b.Const(amount.Type, last))
		v.ReplaceWith(b.Select(isTooFar, b.Zero(v.Type), b.Binary(v.Op, v.Arg(0), amount)))
	}
}

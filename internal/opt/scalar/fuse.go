package scalar

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

// Fuse joins a product and the sum or difference that uses it into one
// multiply-add, where the Contract flag on both allows the single rounding.
//
// It runs late, so that other passes need only know plain arithmetic. It
// guarantees that no product is computed twice, or more often than before.
func Fuse(ctx *pass.Context, f *ir.Func) (changed bool) {
	for v := range f.Values() {
		if v.Op != ir.OpFAdd && v.Op != ir.OpFSub || v.Flags&ir.Contract == 0 || f.Attrs.Has(ir.StrictFP) {
			continue
		}
		if element := v.Type.Elem(); ctx.Target.Action(ir.OpFMA, element, element) != target.Legal {
			continue
		}
		for side := range 2 {
			if product := v.Arg(side); product.Op == ir.OpFMul && product.Flags&ir.Contract != 0 &&
				product.NumUses() == 1 && product.Block == v.Block {
				fuse(v, side)
				changed = true
				break
			}
		}
	}
	return changed
}

// fuse replaces a sum or difference whose argument on one side is a product.
func fuse(sum *ir.Value, side int) {
	b := ir.Before(sum)
	product, addend := sum.Arg(side), sum.Arg(1-side)
	factor := product.Arg(0)
	switch {
	case sum.Op == ir.OpFAdd:
	case side == 0:
		addend = b.Unary(ir.OpFNeg, addend)
	default:
		factor = b.Unary(ir.OpFNeg, factor)
	}
	fused := b.Emit(ir.OpFMA, sum.Type, factor, product.Arg(1), addend)
	fused.Flags = sum.Flags & product.Flags
	sum.ReplaceWith(fused)
	product.Remove()
}

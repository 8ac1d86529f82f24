package kernel

// The instrumentation of --check.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// checkAccesses puts a check before each access that may be out of bounds, and
// marks the writes that show a thread to have gone past a barrier.
func (c *compiler) checkAccesses(f *ir.Func) {
	past := c.numberBarriers(f)
	for _, block := range f.Blocks {
		marked := false
		for v := range block.Values() {
			b := ir.Before(v)
			switch v.Op {
			case ir.OpLoad:
				c.checkAccess(v, false, v.Arg(0), b.Const(ir.I64, v.Type.Size()))
				continue
			case ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
				c.checkAccess(v, true, v.Arg(0), b.Const(ir.I64, v.Arg(1).Type.Size()))
			case ir.OpMemcpy, ir.OpMemmove:
				c.checkAccess(v, false, v.Arg(1), v.Arg(2))
				fallthrough
			case ir.OpMemset:
				c.checkAccess(v, true, v.Arg(0), v.Arg(2))
			default:
				continue
			}
			if !marked && past[block.ID] != 0 && analysis.UnderlyingObject(v.Arg(0)).Op != ir.OpAlloca {
				callSupport(b, "whet_check_past", ir.Void, b.Const(ir.I64, int64(past[block.ID])))
				marked = true
			}
		}
	}
}

func (c *compiler) checkAccess(v *ir.Value, writes bool, address, size *ir.Value) {
	b, object := ir.Before(v), analysis.UnderlyingObject(address)
	f := b.Func
	check := func(name string, bounds ...*ir.Value) {
		kind := b.Zero(ir.I32)
		if writes {
			kind = b.Const(ir.I32, 1)
		}
		callSupport(b, name, ir.Void, append([]*ir.Value{c.site(v), kind, address, size}, bounds...)...)
	}
	isKernelArgument := object.Op == ir.OpParam && f.Symbol.Section == device.Kernel
	switch {
	case object.Op == ir.OpAlloca:
		if base, offset := analysis.SplitOffset(address); base != object || offset < 0 || size.Op != ir.OpConst || offset+size.Aux > object.Aux {
			check("whet_check_object", object, b.Const(ir.I64, object.Aux))
		}
	case object.Op == ir.OpAddr && object.Symbol().Data != nil:
		s := object.Symbol()
		length := b.Const(ir.I64, s.Data.Size)
		if !s.Data.Defined {
			length = b.Resize(ir.OpZExt, ir.I64, device.Emit(b, device.DynamicSharedSize))
		}
		check("whet_check_object", b.Addr(s, 0), length)
	case isKernelArgument && f.Sig.Params[object.Aux].Attrs&ir.ByVal != 0:
		// This is the copy of a struct that copyStructArguments made.
	case isKernelArgument:
		check("whet_check_pointer", object)
	default:
		check("whet_check_pointer", b.Zero(ir.Ptr))
	}
}

// numberBarriers gives a kernel's barriers their bits, and returns for each
// block those that lead to it and to which it cannot lead back. Barriers in
// other functions, or beyond the 63rd, share a bit that is never in such a set.
func (c *compiler) numberBarriers(f *ir.Func) (past []uint64) {
	const untracked = unchecked - 1
	nest := analysis.Loops(f)
	past = make([]uint64, f.NumBlocks())
	behind, inLoop := make([]uint64, f.NumBlocks()), make([]uint64, len(nest.Loops))
	outermost := func(b *ir.Block) (loop *analysis.Loop) {
		for loop = nest.Of(b); loop != nil && loop.Parent != nil; {
			loop = loop.Parent
		}
		return loop
	}
	next := int64(0)
	if f.Symbol.Section != device.Kernel || nest.Irreducible {
		next = untracked
	}
	for _, b := range nest.Order {
		loop := outermost(b)
		for v := range b.Values() {
			if !device.OpOf(v).IsBarrier() {
				continue
			}
			if c.barrierBits[v] = next; next < untracked {
				if behind[b.ID] |= 1 << next; loop != nil {
					inLoop[loop.Index] |= 1 << next
				}
				next++
			}
		}
	}
	for _, b := range nest.Order {
		for _, e := range b.Preds {
			past[b.ID] |= past[e.Block.ID] | behind[e.Block.ID]
			if from := outermost(e.Block); from != nil {
				past[b.ID] |= inLoop[from.Index]
			}
		}
		if loop := outermost(b); loop != nil {
			past[b.ID] &^= inLoop[loop.Index]
		}
	}
	return past
}

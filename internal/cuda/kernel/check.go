package kernel

// The instrumentation of --check.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// checkAccesses puts a check before each access that may be out of bounds, and
// marks the writes that show a thread to have gone past a barrier.
func (c *compiler) checkAccesses(f *ir.Func) {
	past := barriersBehind(f, c.numberBarriers(f))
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

// numberBarriers gives a function's barriers their bits, and returns those that
// have one of their own. Barriers outside kernels, or beyond the 63rd, share the last.
func (c *compiler) numberBarriers(f *ir.Func) (tracked []*ir.Value) {
	const untracked = unchecked - 1
	for v := range f.Values() {
		switch {
		case !device.OpOf(v).IsBarrier():
		case len(tracked) < untracked && f.Symbol.Section == device.Kernel && !analysis.Loops(f).Irreducible:
			c.barrierBits[v], tracked = int64(len(tracked)), append(tracked, v)
		default:
			c.barrierBits[v] = untracked
		}
	}
	return tracked
}

// barriersBehind returns, for each block, a bit for each barrier that leads to
// it and to which it cannot lead back.
func barriersBehind(f *ir.Func, barriers []*ir.Value) []uint64 {
	nest, behind := analysis.Loops(f), make([]uint64, f.NumBlocks())
	for bit, barrier := range barriers {
		loop := nest.Of(barrier.Block)
		if loop == nil {
			for _, e := range barrier.Block.Succs {
				behind[e.Block.ID] |= 1 << bit
			}
			continue
		}
		for loop.Parent != nil {
			loop = loop.Parent
		}
		// Only the source tells the code after a loop from that before a return within it.
		for _, e := range loop.Exits() {
			if to := e.Block.Succ(e.Index); precedes(f, e.Block.Last().Pos, barrier.Pos) && precedes(f, barrier.Pos, to.Last().Pos) {
				behind[to.ID] |= 1 << bit
			}
		}
	}
	for _, b := range nest.Order {
		for _, e := range b.Preds {
			behind[b.ID] |= behind[e.Block.ID]
		}
	}
	return behind
}

// precedes reports whether two places are known, and the first comes earlier once calls are written out.
func precedes(f *ir.Func, first, second ir.Pos) bool {
	path := func(pos ir.Pos) (steps []int32) {
		for ; pos != 0; pos = f.Positions[pos].InlinedAt {
			steps = append(steps, f.Positions[pos].Column, f.Positions[pos].Line)
		}
		slices.Reverse(steps)
		return steps
	}
	return first != 0 && slices.Compare(path(first), path(second)) < 0
}

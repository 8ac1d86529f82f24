package kernel

// Kernels that run one thread at a time. Each thread has a stack of its own
// (support/threads.c), so device operations simply become calls.

import (
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// unchecked is a barrier's bit without --check.
const unchecked = 64

// runThreads ends a kernel's run function by running its threads one at a time.
func (c *compiler) runThreads(b ir.Builder, k *kernel) {
	dropParamAttrs(k.thread, ir.ByVal)
	entry := c.newFunc(k.name+".thread", ir.NewSignature(ir.Void, ir.Ptr), k.thread)
	body := ir.AtEnd(entry.Entry())
	call(body, k.thread, loadArguments(body, entry.Params[0], k.parameters)...)
	body.Return()

	var program record
	program.pointer(entry.Symbol)
	program.pointer(c.defineText(k.name+".title", sourceName(k.name)))
	program.uint64(stackSize(k.thread))
	program.pointer(c.define(k.name+".ranges", c.variableRanges))
	program.uint64(c.variableRanges.count)
	program.uint64(c.sharedSize)
	b.Return(callSupport(b, "whet_run_threads", ir.I32, b.Params[0], b.Addr(c.define(k.name+".program", program), 0)))
}

// stackSize bounds the local variables of a function and its callees, but for recursion.
func stackSize(f *ir.Func) (size int64) {
	for _, s := range reach(f) {
		if s.Func != nil && !s.Func.IsDeclaration() {
			// Unoptimized code may keep every value on the stack.
			size += 16 * int64(s.Func.NumValues())
			for v := range s.Func.Entry().Values() {
				if v.Op == ir.OpAlloca {
					size += v.Aux + v.Align()
				}
			}
		}
	}
	return size
}

// runsInLockstep reports whether programs expect the lanes of a warp to take
// this step together: old ones exchange data through volatile shared memory,
// and the lines that a warp prints come in the order of the statements.
func runsInLockstep(v *ir.Value) bool { return v.Has(ir.Volatile) || calls(v, printf) }

func isAtomic(v *ir.Value) bool { return v.Order != ir.NotAtomic && v.Op != ir.OpFence }

// needsThread reports whether lowerThread makes v ask for the running thread.
func needsThread(v *ir.Value) bool {
	for _, arg := range v.Args() {
		if device.IsShared(arg) {
			return true
		}
	}
	op := device.OpOf(v)
	return op != device.None && op != device.Count || runsInLockstep(v) || isAtomic(v) || calls(v, abortBlock)
}

// lowerThread leaves no device operation or shared variable in a function.
func (c *compiler) lowerThread(f *ir.Func) {
	if find(f, needsThread) == nil {
		return
	}
	// Values that never change are read once, ahead of all that may use them.
	start := ir.Before(f.Entry().First())
	thread := start.CallLibrary("whet_current_thread", ir.Stateless, ir.Ptr)
	block := start.Load(ir.Ptr, start.Offset(thread, threadBlock), 8)
	c.lowerShared(start, blockValue(start, block, device.SharedBase), start.Load(ir.Ptr, start.Offset(block, blockDynamicShared), 8))
	for _, b := range analysis.Loops(f).Order {
		for v := range b.Values() {
			start = ir.Before(block.Next())
			switch op := device.OpOf(v); {
			case op >= device.ThreadIdx && op < device.BlockDim:
				v.ReplaceWith(start.Load(ir.I32, start.Offset(thread, threadIndex+4*int64(op-device.ThreadIdx)), 4))
			case op == device.Lane:
				v.ReplaceWith(start.Load(ir.I32, start.Offset(thread, threadLane), 4))
			case op != device.None && op < device.Lane:
				v.ReplaceWith(blockValue(start, block, op))
			case op != device.None:
				v.ReplaceWith(c.callForOperation(v, op))
			case isAtomic(v):
				callSupport(ir.Before(v), "whet_relax", ir.Void)
			case runsInLockstep(v):
				c.converge(v)
			}
		}
	}
}

func (c *compiler) converge(v *ir.Value) *ir.Value {
	c.numSites++
	b := ir.Before(v)
	return callSupport(b, "whet_converge", ir.I32, b.Const(ir.I32, int64(c.numSites)))
}

func (c *compiler) callForOperation(v *ir.Value, op device.Op) *ir.Value {
	b := ir.Before(v)
	switch op {
	case device.Clock:
		return callClock(b)
	case device.Barrier:
		return callSupport(b, "whet_barrier", ir.I32, c.site(v), b.Zero(ir.I32))
	case device.BarrierCount:
		return callSupport(b, "whet_barrier", ir.I32, c.site(v), b.Resize(ir.OpZExt, ir.I32, v.Arg(0)))
	case device.SyncWarp:
		return callSupport(b, "whet_sync_warp", ir.Void, v.Arg(0))
	case device.Exchange:
		return callSupport(b, "whet_exchange", ir.I32, v.Arg(0), v.Arg(1), v.Arg(2))
	case device.Ballot:
		return callSupport(b, "whet_ballot", ir.I32, v.Arg(0), b.Resize(ir.OpZExt, ir.I32, v.Arg(1)))
	}
	return c.converge(v)
}

func callClock(b ir.Builder) *ir.Value { return b.CallLibrary("whet_clock", 0, ir.I64) }

// lowerShared computes the addresses of the shared variables that a function uses.
func (c *compiler) lowerShared(b ir.Builder, static, dynamic *ir.Value) {
	for _, address := range b.Constants() {
		if !device.IsShared(address) || address.NumUses() == 0 {
			continue
		}
		base := static
		if !address.Symbol().Data.Defined {
			base = dynamic
		}
		address.ReplaceUses(b.Binary(ir.OpPtrAdd, base, b.Const(ir.I64, c.sharedOffsets[address.Symbol()]+address.Aux)))
	}
}

// site returns the address of a struct whet_site for an instruction.
func (c *compiler) site(v *ir.Value) *ir.Value {
	f := v.Block.Func
	c.numSites++
	name := "site." + strconv.Itoa(c.numSites)
	bit, checked := c.barrierBits[v]
	if !checked {
		bit = unchecked
	}
	var site record
	site.pointer(c.defineText(name+".position", f.Where(v.Pos).String()))
	site.uint64(bit)
	return f.Addr(c.define(name, site), 0)
}

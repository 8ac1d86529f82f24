package ptx

import (
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

func query(op device.Op) func(ir.Builder) *ir.Value {
	return func(b ir.Builder) *ir.Value { return device.Emit(b, op) }
}

func fixed(n int64) func(ir.Builder) *ir.Value {
	return func(b ir.Builder) *ir.Value { return b.Const(ir.I32, n) }
}

// laneMask shifts a pattern to the thread's lane, and flips some of its bits.
func laneMask(pattern, flipped int64) func(ir.Builder) *ir.Value {
	return func(b ir.Builder) *ir.Value {
		return b.BinaryConst(ir.OpXor, b.Binary(ir.OpShl, b.Const(ir.I32, pattern), device.Emit(b, device.Lane)), flipped)
	}
}

func warpIndex(b ir.Builder) *ir.Value {
	index := device.Emit(b, device.ThreadIdx+2)
	for _, axis := range []device.Op{1, 0} {
		index = b.Binary(ir.OpAdd, b.Binary(ir.OpMul, index, device.Emit(b, device.BlockDim+axis)), device.Emit(b, device.ThreadIdx+axis))
	}
	return b.BinaryConst(ir.OpUDiv, index, device.WarpSize)
}

var specialRegisters = map[string]func(ir.Builder) *ir.Value{
	"%tid.x": query(device.ThreadIdx), "%tid.y": query(device.ThreadIdx + 1), "%tid.z": query(device.ThreadIdx + 2),
	"%ntid.x": query(device.BlockDim), "%ntid.y": query(device.BlockDim + 1), "%ntid.z": query(device.BlockDim + 2),
	"%ctaid.x": query(device.BlockIdx), "%ctaid.y": query(device.BlockIdx + 1), "%ctaid.z": query(device.BlockIdx + 2),
	"%nctaid.x": query(device.GridDim), "%nctaid.y": query(device.GridDim + 1), "%nctaid.z": query(device.GridDim + 2),
	"%laneid": query(device.Lane), "%warpid": warpIndex, "%nwarpid": fixed(64), "WARP_SZ": fixed(device.WarpSize),
	"%lanemask_eq": laneMask(1, 0), "%lanemask_ge": laneMask(-1, 0), "%lanemask_gt": laneMask(-2, 0),
	"%lanemask_lt": laneMask(-1, -1), "%lanemask_le": laneMask(-2, -1),
	"%clock": query(device.Clock), "%clock64": query(device.Clock), "%globaltimer": query(device.Clock),
	"%smid": fixed(0), "%nsmid": fixed(1), "%dynamic_smem_size": query(device.DynamicSharedSize),
}

// expectWholeBlock refuses a barrier that has a count of threads among its operands.
func (t *translator) expectWholeBlock(operands int) {
	t.has(".cta", ".aligned")
	t.checkModifiers()
	if len(t.operands) == operands+1 {
		t.refuse(t.name.offset, "a barrier for part of a block")
	}
	t.expectOperands(operands)
}

func barrier(t *translator) {
	if !t.has(".sync") {
		t.unsupported()
	}
	if t.has(".warp") {
		t.expectOperands(1)
		device.Emit(t.b, device.SyncWarp, t.read(t.operands[0], b32))
		return
	}
	t.expectWholeBlock(1)
	device.Emit(t.b, device.Barrier)
}

var barrierReductions = map[string]func(b ir.Builder, predicate *ir.Value) *ir.Value{
	".and": device.BarrierAnd, ".or": device.BarrierOr,
	".popc": func(b ir.Builder, predicate *ir.Value) *ir.Value {
		return device.Emit(b, device.BarrierCount, predicate)
	},
}

func reducingBarrier(t *translator) {
	t.has(".red")
	reduce := requiredChoice(t, barrierReductions)
	t.expectWholeBlock(3)
	t.setResult(reduce(t.b, t.sources("up")[1]))
}

// warpSources reads the sources and then the members, which before .sync were the lanes that happened to be active.
func (t *translator) warpSources(letters string) (x []*ir.Value, members *ir.Value) {
	if !t.has(".sync") {
		return t.sources(letters), device.Emit(t.b, device.ActiveMask)
	}
	x = t.sources(letters + "u")
	return x, x[len(letters)]
}

var shuffleModes = map[string]device.ShuffleMode{
	".idx": device.ShuffleIndex, ".up": device.ShuffleUp, ".down": device.ShuffleDown, ".bfly": device.ShuffleButterfly,
}

func shuffle(t *translator) {
	x, members := t.warpSources("tuu")
	t.setResults(device.Shuffle(t.b, requiredChoice(t, shuffleModes), members, x[0], x[1], x[2]))
}

var votes = map[string]func(b ir.Builder, members, predicate *ir.Value) *ir.Value{
	".all": device.All, ".any": device.Any, ".uni": device.Unanimous,
	".ballot": func(b ir.Builder, members, predicate *ir.Value) *ir.Value {
		return device.Emit(b, device.Ballot, members, predicate)
	},
}

func vote(t *translator) {
	x, members := t.warpSources("p")
	t.setResult(requiredChoice(t, votes)(t.b, members, x[0]))
}

func match(t *translator) {
	switch x, members := t.warpSources("t"); {
	case t.has(".any"):
		t.setResult(device.MatchAny(t.b, members, x[0]))
	case t.has(".all"):
		t.setResults(device.MatchAll(t.b, members, x[0]))
	default:
		t.unsupported()
	}
}

func reduceWarp(t *translator, x []*ir.Value) *ir.Value {
	t.has(".sync")
	return device.Reduce(t.b, t.combiner(), x[1], x[0])
}

func activeMask(t *translator, _ []*ir.Value) *ir.Value { return device.Emit(t.b, device.ActiveMask) }

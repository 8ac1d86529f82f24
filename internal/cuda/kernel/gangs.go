package kernel

// Kernels whose threads run in vector lanes. A gang is some neighbours in a row
// of the block. Its function runs them up to their next barrier, and the
// kernel's run function calls it for every gang, round after round.

import (
	"fmt"
	"slices"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/cuda/lanes"
	"github.com/whet-compiler/whet/internal/ir"
)

// A gang's parameters after the kernel's own. The first are the values of the
// operations from ThreadIdx to SharedBase.
const (
	gangDynamicShared = int(device.Lane-device.ThreadIdx) + iota
	// gangFrame is what it keeps from one round to the next.
	gangFrame
	// gangState is 0 at first, and then what it returned in the round before:
	// the number of the barrier at which it waits, or 0 if it has finished. A
	// negative result is an error code.
	gangState
	// gangCounter is where it adds to a BarrierCount, and gangCount is the sum of the round before.
	gangCounter
	gangCount
	numGangParams
)

// gang is a kernel's code for some lanes.
type gang struct {
	*ir.Func
	lanes int
	// isWarp says that its lanes must be the threads of one warp.
	isWarp bool
	// context holds the parameters after the kernel's own.
	context []*ir.Value
	// frameSize is 0 if it has no barriers.
	frameSize, frameAlign int64
}

// vectorize returns a kernel's gang, or nil. A remark says which, and why.
func (c *compiler) vectorize(k *kernel) *gang {
	obstacle := c.findObstacle(k.thread)
	if obstacle == nil {
		g := c.newGang(k)
		var made *lanes.Gang
		if made, obstacle = lanes.Vectorize(&c.context, k.thread, g.Func, g.lanes); obstacle == nil {
			c.lowerCounts(g.Func)
			c.lowerGang(g)
			barriers := g.splitAtBarriers(made.Locals)
			c.remark(k, 0, true, g.describe(made, barriers))
			return g
		}
		g.DropBody()
	}
	c.remark(k, obstacle.Pos, false, "kernel not vectorized, so its threads run one at a time: "+obstacle.Reason)
	return nil
}

func (c *compiler) findObstacle(f *ir.Func) *lanes.Obstacle {
	switch {
	case c.Check:
		return &lanes.Obstacle{Reason: "it is being checked"}
	case !c.Optimize:
		return &lanes.Obstacle{Reason: "optimization is off"}
	}
	dependsOnThread := func(v *ir.Value) bool { return needsThread(v) || isIndirectCall(v) }
	for v := range f.Values() {
		switch callee := v.Callee(); {
		case isIndirectCall(v):
			return &lanes.Obstacle{Pos: v.Pos, Reason: "it calls a function through a pointer"}
		case callee != nil && mayRun(callee, dependsOnThread):
			return &lanes.Obstacle{Pos: v.Pos, Reason: sourceName(callee.Name()) + " uses the state of its thread, and is recursive or too large to inline"}
		}
	}
	return nil
}

func (c *compiler) newGang(k *kernel) *gang {
	var types []ir.Type
	for _, p := range k.parameters {
		types = append(types, p.Type)
	}
	context := slices.Repeat([]ir.Type{ir.I32}, numGangParams)
	for _, i := range []int{contextIndex(device.SharedBase), gangDynamicShared, gangFrame, gangCounter} {
		context[i] = ir.Ptr
	}
	g := &gang{Func: c.newFunc(k.name+gangSuffix, ir.NewSignature(ir.I32, append(types, context...)...), k.thread), frameAlign: cacheLine}
	g.Attrs |= ir.AlwaysInline
	g.context = g.Params[len(types):]
	if g.lanes, g.isWarp = device.WarpSize, find(k.thread, needsWarp) != nil; !g.isWarp {
		g.lanes = c.chooseLanes(k.thread)
	}
	return g
}

// chooseLanes prefers a whole warp, which hides latency best. Two registers
// of 32-bit lanes suit rows that are often short, as those of tiles are, and
// values that would fill the registers.
func (c *compiler) chooseLanes(f *ir.Func) int {
	prefersFew := func(v *ir.Value) bool {
		op := device.OpOf(v)
		return op == device.ThreadIdx+1 || op == device.ThreadIdx+2 || op.IsBarrier() || v.Type == ir.F64
	}
	if find(f, prefersFew) == nil {
		return device.WarpSize
	}
	return min(2*c.Target.VectorBits()/32, device.WarpSize)
}

func contextIndex(op device.Op) int { return int(op - device.ThreadIdx) }

// needsWarp reports whether v can tell which threads form a warp.
func needsWarp(v *ir.Value) bool {
	op := device.OpOf(v)
	return op.IsWarpWide() || op == device.Lane || runsInLockstep(v)
}

func (g *gang) describe(made *lanes.Gang, barriers int) string {
	text := fmt.Sprintf("kernel vectorized: %d threads at a time; accesses: %d contiguous, %d scattered", g.lanes, made.Contiguous, made.Scattered)
	if barriers > 0 {
		text += fmt.Sprintf("; barriers: %d", barriers)
	}
	if g.isWarp {
		text += "; in a block of several rows, only if blockDim.x is a multiple of 32"
	}
	return text
}

// lowerGang leaves no device operation but barriers.
func (c *compiler) lowerGang(g *gang) {
	c.lowerShared(ir.Before(g.Entry().First()), g.context[contextIndex(device.SharedBase)], g.context[gangDynamicShared])
	for v := range g.Values() {
		switch op, b := device.OpOf(v), ir.Before(v); {
		case op == device.ThreadIdx:
			// The mask changes nothing, but shows that tests on the lanes' indices must pass.
			v.ReplaceWith(b.BinaryConst(ir.OpAnd, g.context[0], int64(maxBlockThreads-g.lanes)))
		case op == device.Clock:
			v.ReplaceWith(callClock(b))
		case op != device.None && !op.IsBarrier():
			v.ReplaceWith(g.context[contextIndex(op)])
		case v.Op == ir.OpReturn:
			v.AddArg(g.Zero(ir.I32))
		case calls(v, abortBlock):
			head := v.Block
			head.SplitBefore(v)
			b = ir.AtEnd(head)
			b.Return(b.Neg(v.Arg(1)))
		}
	}
	g.RemoveUnreachable()
}

const maxBlockThreads = 1024

// runGangs ends a kernel's run function by running its gangs.
func (c *compiler) runGangs(b ir.Builder, k *kernel, g *gang) {
	block := b.Params[0]
	arguments := loadArguments(b, b.Load(ir.Ptr, b.Offset(block, blockArguments), 8), k.parameters)
	context := make([]*ir.Value, numGangParams)
	for op := device.BlockDim; op < device.Lane; op++ {
		context[contextIndex(op)] = blockValue(b, block, op)
	}
	context[gangDynamicShared] = b.Load(ir.Ptr, b.Offset(block, blockDynamicShared), 8)
	r := rounds{Builder: b, gang: g, arguments: arguments, context: context}
	// The frames follow the shared variables in the scratch.
	framesOffset := ir.AlignUp(c.sharedSize, g.frameAlign)
	k.scratchSize, k.frameSize = framesOffset, ir.AlignUp(g.frameSize, int64(g.lanes))/int64(g.lanes)
	r.emit(b.Offset(context[contextIndex(device.SharedBase)], framesOffset))
}

// rounds builds the loops around a gang. Its variables are allocas, which the optimizer removes.
type rounds struct {
	ir.Builder
	gang               *gang
	arguments, context []*ir.Value
}

func (r *rounds) variable(initial *ir.Value) *ir.Value {
	address := r.Alloca(initial.Type.Size(), initial.Type.Size())
	r.set(address, initial)
	return address
}

func (r *rounds) set(variable, value *ir.Value) { r.Store(variable, value, value.Type.Size()) }

func (r *rounds) get(t ir.Type, variable *ir.Value) *ir.Value { return r.Load(t, variable, t.Size()) }

// repeat runs body until the condition that it returns is false.
func (r *rounds) repeat(body func() *ir.Value) {
	top, end := r.NewBlock(), r.NewBlock()
	top.Hints = ir.HintNoVectorize | ir.HintNoUnroll
	r.Jump(top)
	r.Builder = ir.AtEnd(top)
	again := body()
	r.Branch(again, top, end)
	r.Builder = ir.AtEnd(end)
}

// eachGang runs body with the context set for every gang, from an axis down.
func (r *rounds) eachGang(axis int, body func()) {
	if axis < 0 {
		body()
		return
	}
	index, step := r.variable(r.Zero(ir.I32)), int64(1)
	if axis == 0 {
		step = int64(r.gang.lanes)
	}
	r.repeat(func() *ir.Value {
		r.context[axis] = r.get(ir.I32, index)
		r.eachGang(axis-1, body)
		next := r.BinaryConst(ir.OpAdd, r.context[axis], step)
		r.set(index, next)
		return r.Compare(ir.ULT, next, r.context[contextIndex(device.BlockDim)+axis])
	})
}

func (r *rounds) emit(frames *ir.Value) {
	const lastAxis = 2
	zero := r.Zero(ir.I32)
	r.context[gangFrame], r.context[gangState], r.context[gangCounter], r.context[gangCount] = frames, zero, r.variable(zero), zero
	if r.gang.frameSize == 0 {
		r.eachGang(lastAxis, func() { r.step() })
		r.Return(zero)
		return
	}
	isFirst := r.variable(r.Bool(true))
	r.repeat(func() *ir.Value {
		frame, waiting := r.variable(frames), r.variable(zero)
		r.context[gangCount] = r.get(ir.I32, r.context[gangCounter])
		r.set(r.context[gangCounter], zero)
		r.eachGang(lastAxis, func() { r.resume(frame, waiting, r.get(ir.I1, isFirst)) })
		r.set(isFirst, r.Bool(false))
		return r.Compare(ir.NE, r.get(ir.I32, waiting), zero)
	})
	r.Return(zero)
}

// resume gives a gang its turn in a round, unless it has finished. Its frame starts with its state.
func (r *rounds) resume(nextFrame, waiting, isFirst *ir.Value) {
	frame, zero := r.get(ir.Ptr, nextFrame), r.Zero(ir.I32)
	r.set(nextFrame, r.Offset(frame, r.gang.frameSize))
	state := r.Select(isFirst, zero, r.get(ir.I32, frame))
	turn, end := r.NewBlock(), r.NewBlock()
	r.Branch(r.Binary(ir.OpOr, isFirst, r.Compare(ir.NE, state, zero)), turn, end)
	r.Builder = ir.AtEnd(turn)
	r.context[gangFrame], r.context[gangState] = frame, state
	state = r.step()
	r.set(frame, state)
	r.set(waiting, r.Binary(ir.OpOr, r.get(ir.I32, waiting), state))
	r.Jump(end)
	r.Builder = ir.AtEnd(end)
}

// step calls the gang, and returns from the block if it fails.
func (r *rounds) step() *ir.Value {
	state := call(r.Builder, r.gang.Func, slices.Concat(r.arguments, r.context)...)
	failed, rest := r.NewBlock(), r.NewBlock()
	r.Branch(r.Compare(ir.SLT, state, r.Zero(ir.I32)), failed, rest).Aux = ir.Unlikely
	ir.AtEnd(failed).Return(ir.AtEnd(failed).Neg(state))
	r.Builder = ir.AtEnd(rest)
	return state
}

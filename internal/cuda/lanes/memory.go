package lanes

// Emission of loads and stores. No lane that is off touches memory.

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// hasVectorForm reports whether the lanes of a load or store can go together.
func hasVectorForm(access *ir.Value) bool {
	t := access.DataType()
	return access.Order == ir.NotAtomic && t.Bits() >= 8 && t.Bits() <= 64 && bits.OnesCount(uint(t.Bits())) == 1
}

// access is a load or store whose address may differ from lane to lane.
type access struct {
	*emitter
	source *ir.Value
	shape
	// data is the vector type that it moves.
	data ir.Type
}

func (e *emitter) newAccess(v *ir.Value) access {
	a := access{e, v, e.shapes.of(v.Arg(0)), v.DataType().Vector(e.lanes)}
	if a.isContiguous() {
		e.made.Contiguous++
	} else if !a.isStrided() || a.stride != 0 {
		e.made.Scattered++
	}
	return a
}

func (a access) isContiguous() bool { return a.isStrided() && a.stride == a.data.Elem().Size() }

// isMaskable reports whether a mask costs little: machines have none for bytes and shorts.
func (a access) isMaskable() bool { return a.isContiguous() && a.data.ElemBits() >= 32 }

func (a access) make(op ir.Op, t ir.Type, args ...*ir.Value) *ir.Value {
	v := a.Emit(op, t, args...)
	v.SetAlign(min(a.source.Align(), a.data.Elem().Size()))
	return v
}

func (a access) address(lane int) *ir.Value {
	return a.advance(a.scalar(a.source.Arg(0)), a.Const(ir.I64, int64(lane)*a.stride))
}

// addresses returns all lanes' addresses, for when their stride is of no use.
func (a access) addresses(v *ir.Value) *ir.Value {
	if v == a.source.Arg(0) {
		return a.rareVector(v)
	}
	return a.vector(v)
}

func (e *emitter) emitLoad(v *ir.Value) *ir.Value {
	a := e.newAccess(v)
	a.prefetch()
	gather := func() *ir.Value {
		return a.make(ir.OpGather, a.data, a.addresses(v.Arg(0)), e.mask.lanes, e.Zero(a.data))
	}
	switch {
	case !a.isStrided():
		return gather()
	case a.stride == 0:
		broadcast := func() *ir.Value { return e.Splat(a.make(ir.OpLoad, v.Type, a.address(0)), e.lanes) }
		return e.choose(e.guard(v.Arg(0)), ir.Likely, broadcast, gather)
	case a.isMaskable() && !e.mask.isFull():
		masked := func() *ir.Value { return a.make(ir.OpMaskedLoad, a.data, a.address(0), e.mask.lanes, e.Zero(a.data)) }
		return e.choose(e.guard(v.Arg(0)), ir.Likely, masked, gather)
	}
	return e.choose(e.and(e.guard(v.Arg(0)), e.all(e.mask)), ir.Likely, a.loadAll, gather)
}

// prefetch fetches what a later gang will load. A GPU's threads walk down
// columns side by side, in steps too long for a processor to follow, and each
// step's neighbours along the row are wanted only when this gang has finished.
func (a access) prefetch() {
	const distance, everyLevel = 2 * cacheLine, 3
	address, loop := a.source.Arg(0), a.shapes.nest.Of(a.source.Block)
	object := analysis.UnderlyingObject(address)
	if !a.isContiguous() || loop == nil || loop.IsInvariant(address) || object.Op == ir.OpAlloca || isBlockLocal(object) {
		return
	}
	size := a.data.Size()
	for offset := int64(0); offset < size; offset += cacheLine {
		a.EmitAux(ir.OpPrefetch, ir.Void, everyLevel, a.advance(a.address(0), a.Const(ir.I64, max(size, distance)+offset)))
	}
}

const cacheLine = 64

func (a access) loadAll() *ir.Value {
	if a.isContiguous() {
		return a.make(ir.OpLoad, a.data, a.address(0))
	}
	elements := make([]*ir.Value, a.lanes)
	for lane := range elements {
		elements[lane] = a.make(ir.OpLoad, a.data.Elem(), a.address(lane))
	}
	return a.Emit(ir.OpVector, a.data, elements...)
}

// emitStore tests for a full mask first, since a masked store can cost as much as one for each lane.
func (e *emitter) emitStore(v *ir.Value) {
	a, address := e.newAccess(v), v.Arg(0)
	if a.shape == uniform {
		last := e.Binary(ir.OpSub, e.Const(ir.I64, 63), e.Unary(ir.OpCtlz, e.Resize(ir.OpZExt, ir.I64, e.mask.bits)))
		a.make(ir.OpStore, ir.Void, a.address(0), e.Emit(ir.OpExtract, a.data.Elem(), e.vector(v.Arg(1)), last))
		return
	}
	inTurn := func() { e.emitPerLane(v, a.addresses) }
	partly := inTurn
	if a.isMaskable() && !e.mask.isFull() {
		masked := func() { a.make(ir.OpMaskedStore, ir.Void, a.address(0), e.vector(v.Arg(1)), e.mask.lanes) }
		partly = func() { e.either(e.guard(address), ir.Likely, masked, inTurn) }
	}
	e.either(e.and(e.guard(address), e.all(e.mask)), ir.Likely, a.storeAll, partly)
}

func (a access) storeAll() {
	values := a.vector(a.source.Arg(1))
	switch {
	case !a.isStrided():
		a.make(ir.OpScatter, ir.Void, a.vector(a.source.Arg(0)), values, a.fullMask().lanes)
	case a.isContiguous():
		a.make(ir.OpStore, ir.Void, a.address(0), values)
	default:
		for lane := range a.lanes {
			a.make(ir.OpStore, ir.Void, a.address(lane), a.Extract(values, lane))
		}
	}
}

func (e *emitter) emitSummedAtomic(v *ir.Value) {
	operands := e.vector(v.Arg(1))
	total := e.Reduce(v.SubOp(), e.Select(e.mask.lanes, operands, e.Zero(operands.Type)))
	arguments := []*ir.Value{e.scalar(v.Arg(0)), total}
	if update := e.copyWith(v, func(i int, _ *ir.Value) *ir.Value { return arguments[i] }); isSharedAtomic(v) {
		makePlain(update)
	}
}

// emitPerLane does an instruction for each lane that is on, lowest first, and returns the results, if any.
func (e *emitter) emitPerLane(v *ir.Value, vectorOf func(*ir.Value) *ir.Value) *ir.Value {
	for i, arg := range v.Args() {
		if e.shapes.of(arg).form != exact {
			e.Store(e.slot(i+1), e.convert(vectorOf(arg), storedType(arg.Type).Vector(e.lanes)), slotAlign)
		}
	}
	wanted := e.Resize(ir.OpZExt, ir.I64, e.mask.bits)
	top := e.startLoop()
	left := top.NewPhi(ir.I64)
	lane := e.Unary(ir.OpCttz, left)
	element := func(slot int, t ir.Type) *ir.Value {
		return e.advance(e.slot(slot), e.BinaryConst(ir.OpMul, lane, storedType(t).Size()))
	}
	result := e.copyWith(v, func(i int, arg *ir.Value) *ir.Value {
		switch own := e.shapes.of(arg); {
		case own == uniform:
			return e.scalar(arg)
		case own.form == exact:
			return e.advance(e.scalar(arg), e.Resize(ir.OpZExt, arg.Type.AsInt(), e.BinaryConst(ir.OpMul, lane, own.stride)))
		}
		return e.convert(e.Load(storedType(arg.Type), element(i+1, arg.Type), 1), arg.Type)
	})
	if isSharedAtomic(v) {
		result = makePlain(result)
	}
	if v.NumUses() > 0 {
		e.Store(element(0, v.Type), e.convert(result, storedType(v.Type)), 1)
	}
	rest, end := e.Binary(ir.OpAnd, left, e.BinaryConst(ir.OpAdd, left, -1)), e.NewBlock()
	e.Branch(e.Compare(ir.NE, rest, e.Zero(ir.I64)), top, end)
	left.AddArg(wanted)
	left.AddArg(rest)
	e.startBlock(end)
	if v.NumUses() == 0 {
		return nil
	}
	return e.convert(e.Load(storedType(v.Type).Vector(e.lanes), e.slot(0), slotAlign), v.Type.Vector(e.lanes))
}

const slotAlign = 16

func (e *emitter) slot(i int) *ir.Value {
	for len(e.slots) <= i {
		e.slots = append(e.slots, e.Alloca(maxElementBytes*int64(e.lanes), slotAlign))
	}
	return e.slots[i]
}

// storedType returns a type that holds a scalar in a power of two of bytes.
func storedType(t ir.Type) ir.Type {
	if !t.IsInt() {
		return t
	}
	return ir.Int(max(8, 1<<bits.Len(uint(t.Bits()-1))))
}

// convert goes to or from a stored type.
func (e *emitter) convert(v *ir.Value, t ir.Type) *ir.Value { return e.Resize(ir.OpZExt, t, v) }

package lanes

// Emission of device operations. A gang that has warp operations is a warp.

import (
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

// permutation is an intrinsic (values, source lanes) that lasts until it is
// known whether the source lanes are constants.
const permutation = "lanes.permute"

func (e *emitter) emitDeviceOperation(v *ir.Value, op device.Op) {
	made, isUniform := &e.values[v.ID], e.shapes.of(v) == uniform
	switch op {
	case device.Lane:
		made.base = e.Zero(ir.I32)
	case device.SyncWarp:
	case device.ActiveMask:
		made.base = e.mask.bits
	case device.BarrierCount:
		made.base = device.Emit(e.Builder, op, e.Unary(ir.OpPopcount, e.votes(v.Arg(0))))
	case device.Count:
		device.Emit(e.Builder, op, e.Unary(ir.OpPopcount, e.votes(v.Arg(0)))).Aux = v.Aux
	case device.Ballot:
		if votes := e.votes(v.Arg(1)); isUniform {
			made.base = e.Binary(ir.OpAnd, votes, e.scalar(v.Arg(0)))
		} else {
			made.vector = e.Binary(ir.OpAnd, e.Splat(votes, e.lanes), e.vector(v.Arg(0)))
		}
	case device.Exchange:
		if isUniform {
			made.base = e.scalar(v.Arg(1))
		} else {
			made.vector = e.exchange(e.vector(v.Arg(0)), e.vector(v.Arg(1)), e.vector(v.Arg(2)))
		}
	default:
		made.base = e.copyScalar(v)
	}
}

// votes returns an i32 with a bit for each lane that is on and holds true.
func (e *emitter) votes(predicate *ir.Value) *ir.Value {
	return e.Resize(ir.OpZExt, ir.I32, e.newMask(e.and(e.mask.lanes, e.vector(predicate))).bits)
}

func (e *emitter) exchange(members, values, sources *ir.Value) *ir.Value {
	sources = e.BinaryConst(ir.OpAnd, sources, device.WarpSize-1)
	call := &ir.Call{Sig: ir.NewSignature(values.Type, values.Type, sources.Type), Attrs: ir.Stateless, Name: permutation}
	permuted := e.Call(ir.OpIntrinsic, call, values, sources)
	present := e.Binary(ir.OpAnd, members, e.Splat(e.mask.bits, e.lanes))
	wanted := e.Binary(ir.OpShl, e.Const(sources.Type, 1), sources)
	return e.Select(e.Compare(ir.EQ, e.Binary(ir.OpAnd, present, wanted), e.Zero(sources.Type)), values, permuted)
}

func lowerPermutations(f *ir.Func) {
	var table *ir.Value
	for v := range f.Values() {
		if v.Op != ir.OpIntrinsic || v.Call().Name != permutation {
			continue
		}
		b, values, sources, lanes := ir.Before(v), v.Arg(0), v.Arg(1), v.Type.Lanes()
		if sources.IsConstant() {
			picks := make([]int32, lanes)
			for i := range picks {
				picks[i] = int32(f.ConstLane(sources, i).Aux)
			}
			v.ReplaceWith(b.Shuffle(values, f.Undef(v.Type), picks))
			continue
		}
		if table == nil {
			table = b.Alloca(v.Type.Size(), slotAlign)
		}
		b.Store(table, values, slotAlign)
		size := v.Type.Elem().Size()
		offsets := b.Resize(ir.OpSExt, ir.I64.Vector(lanes), sources)
		addresses := b.Binary(ir.OpPtrAdd, b.Splat(table, lanes), b.BinaryConst(ir.OpMul, offsets, size))
		gathered := b.Emit(ir.OpGather, v.Type, addresses, f.Const(ir.I1.Vector(lanes), -1), values)
		gathered.SetAlign(size)
		v.ReplaceWith(gathered)
	}
}

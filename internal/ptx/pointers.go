package ptx

// Recovery of pointers.
//
// PTX computes addresses as integers, which hide from the optimizer what they
// point into. An integer that is one pointer plus numbers, on every path, is
// rebuilt here as a pointer. Any other stays as it is, which is always right.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

type originKind uint8

const (
	unseen originKind = iota
	// plainNumber owes nothing to a pointer, as far as this function shows.
	plainNumber
	// displaced is a pointer plus a number.
	displaced
	mixed
)

type origin struct {
	kind originKind
	// base is the variable that a displaced value of 32 bits starts from.
	base *ir.Value
}

func (o origin) meet(other origin) origin {
	switch {
	case o.kind == unseen || o == other:
		return other
	case other.kind == unseen:
		return o
	}
	return origin{kind: mixed}
}

type recovery struct {
	origins []origin
	// twins holds, for each displaced value, the pointer or, in 32 bits, the distance from its base.
	twins []*ir.Value
}

// recoverPointers returns the pointer behind each widened address of 32 bits that it could trace.
func recoverPointers(f *ir.Func) map[*ir.Value]*ir.Value {
	r := recovery{make([]origin, f.NumValues()), make([]*ir.Value, f.NumValues())}
	var values []*ir.Value
	for _, block := range analysis.ReversePostorder(f) {
		for v := range block.Values() {
			values = append(values, v)
		}
	}
	r.trace(values)
	for _, v := range values {
		if r.originOf(v).kind == displaced {
			r.twins[v.ID] = r.makeTwin(v)
		}
	}
	widened := map[*ir.Value]*ir.Value{}
	for _, v := range values {
		if twin := r.twins[v.ID]; twin != nil && v.Op == ir.OpPhi {
			for _, arg := range v.Args() {
				twin.AddArg(r.twins[arg.ID])
			}
		} else if v.Op == ir.OpZExt && v.Type == ir.I64 && r.originOf(v.Arg(0)).kind == displaced {
			b, short := ir.Before(v), v.Arg(0)
			widened[v] = b.Binary(ir.OpPtrAdd, r.originOf(short).base, b.Emit(ir.OpSExt, ir.I64, r.twins[short.ID]))
		}
	}
	r.replace(values)
	return widened
}

func (r *recovery) originOf(v *ir.Value) origin {
	if v.Block == nil {
		return origin{kind: plainNumber}
	}
	return r.origins[v.ID]
}

// trace is optimistic about loops. Each value's origin only falls, so it is visited a few times.
func (r *recovery) trace(values []*ir.Value) {
	work := append([]*ir.Value(nil), values...)
	for i := 0; i < len(work); i++ {
		v := work[i]
		old := r.origins[v.ID]
		if r.origins[v.ID] = old.meet(r.derive(v)); r.origins[v.ID] == old {
			continue
		}
		for use := range v.Uses() {
			if user := use.User(); i >= len(values) || r.origins[user.ID].kind != unseen {
				work = append(work, user)
			}
		}
	}
}

func (r *recovery) derive(v *ir.Value) origin {
	switch {
	case v.Op == ir.OpPtrToInt:
		return origin{kind: displaced}
	case !v.Type.IsInt() || v.Type == ir.I1:
		return origin{kind: plainNumber}
	case v.Op == ir.OpTrunc && v.Type == ir.I32 && v.Arg(0).Op == ir.OpPtrToInt && v.Arg(0).Arg(0).Op == ir.OpAddr:
		return origin{displaced, v.Arg(0).Arg(0)}
	case v.Op == ir.OpSelect:
		return r.originOf(v.Arg(1)).meet(r.originOf(v.Arg(2)))
	case v.Op == ir.OpPhi:
		var merged origin
		for _, arg := range v.Args() {
			merged = merged.meet(r.originOf(arg))
		}
		return merged
	}
	if start, _ := r.asSum(v); start != nil {
		return r.originOf(start)
	}
	for _, arg := range v.Args() {
		if r.originOf(arg).kind > plainNumber {
			return origin{kind: mixed}
		}
	}
	return origin{kind: plainNumber}
}

// asSum takes apart a value that moves a displaced one by a number.
func (r *recovery) asSum(v *ir.Value) (start, distance *ir.Value) {
	if v.Op != ir.OpAdd && v.Op != ir.OpSub && (v.Op != ir.OpOr || !fillsAlignment(v.Arg(0), v.Arg(1))) {
		return nil, nil
	}
	start, distance = v.Arg(0), v.Arg(1)
	if v.Op == ir.OpAdd && r.originOf(distance).kind == displaced {
		start, distance = distance, start
	}
	if r.originOf(start).kind != displaced || r.originOf(distance).kind != plainNumber {
		return nil, nil
	}
	return start, distance
}

// fillsAlignment reports whether bits are clear in an address within a frame, so that or-ing them adds them.
func fillsAlignment(address, bits *ir.Value) bool {
	const maxSteps = 8
	if bits.Op != ir.OpConst {
		return false
	}
	offset := int64(0)
	for range maxSteps {
		switch {
		case address.Op == ir.OpAlloca:
			return bits.Uint() < uint64(address.Align()) && offset&bits.Aux == 0
		case address.Op == ir.OpAdd && address.Arg(1).Op == ir.OpConst:
			offset += address.Arg(1).Aux
		case address.Op != ir.OpPtrToInt && address.Op != ir.OpIntToPtr:
			return false
		}
		address = address.Arg(0)
	}
	return false
}

func (r *recovery) makeTwin(v *ir.Value) *ir.Value {
	b, typ := ir.Before(v), ir.Ptr
	if v.Type == ir.I32 {
		typ = ir.I32
	}
	switch v.Op {
	case ir.OpPtrToInt:
		if pointer := v.Arg(0); pointer.Op == ir.OpIntToPtr && r.twins[pointer.Arg(0).ID] != nil {
			return r.twins[pointer.Arg(0).ID]
		}
		return v.Arg(0)
	case ir.OpTrunc:
		return b.Zero(ir.I32)
	case ir.OpPhi:
		return v.Block.NewPhi(typ)
	case ir.OpSelect:
		return b.Select(v.Arg(0), r.twins[v.Arg(1).ID], r.twins[v.Arg(2).ID])
	}
	start, distance := r.asSum(v)
	if v.Op == ir.OpSub {
		distance = b.Neg(distance)
	}
	if typ == ir.I32 {
		return b.Binary(ir.OpAdd, r.twins[start.ID], distance)
	}
	return b.Binary(ir.OpPtrAdd, r.twins[start.ID], distance)
}

// replace makes the twins the only chain of additions. What still wants an integer converts one.
func (r *recovery) replace(values []*ir.Value) {
	for _, v := range values {
		if v.Op == ir.OpIntToPtr && r.originOf(v.Arg(0)).kind == displaced {
			v.ReplaceWith(r.twins[v.Arg(0).ID])
		}
	}
	var conversions []*ir.Value
	for _, v := range values {
		twin := r.twins[v.ID]
		if twin == nil {
			continue
		}
		b := ir.Before(v)
		if v.Op == ir.OpPhi {
			b = ir.Before(v.Block.Body())
		}
		var asInteger *ir.Value
		if base := r.origins[v.ID].base; base != nil {
			asInteger = b.Binary(ir.OpAdd, b.Emit(ir.OpTrunc, ir.I32, b.Reinterpret(ir.I64, base)), twin)
		} else {
			asInteger = b.Reinterpret(ir.I64, twin)
		}
		v.ReplaceWith(asInteger)
		conversions = append(conversions, asInteger)
	}
	for _, v := range conversions {
		if v.NumUses() == 0 && v.Op == ir.OpPtrToInt {
			v.Remove() // but not what it converts, which may be wanted in resolveShared
		}
	}
}

// resolveShared finishes the pointers into shared memory. An address that could
// not be traced takes its upper half from the base, since the runtime
// keeps all shared memory within one such half.
func resolveShared(f *ir.Func, widened map[*ir.Value]*ir.Value) {
	var unused []*ir.Value
	for marker := range f.Values() {
		if marker.Op != ir.OpFreeze || marker.Type != ir.Ptr {
			continue
		}
		pointer := marker.Arg(0)
		unused = append(unused, pointer)
		if pointer.Op == ir.OpIntToPtr && widened[pointer.Arg(0)] != nil {
			pointer = widened[pointer.Arg(0)]
		} else if pointer.Op == ir.OpIntToPtr {
			b := ir.Before(marker)
			upper := b.BinaryConst(ir.OpAnd, b.Reinterpret(ir.I64, device.Emit(b, device.SharedBase)), -1<<32)
			lower := b.BinaryConst(ir.OpAnd, pointer.Arg(0), 1<<32-1)
			pointer = b.Reinterpret(ir.Ptr, b.Binary(ir.OpAdd, upper, lower))
		}
		marker.ReplaceWith(pointer)
	}
	for _, v := range unused {
		ssa.RemoveIfDead(v)
	}
}

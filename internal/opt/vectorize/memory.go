package vectorize

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// address returns where an affine access goes in the first of the iterations, plus some bytes.
func (b *body) address(a *access, bytes int64) *ir.Value {
	at, start := b.Body.At(a.Pos), a.address.Start
	moving := analysis.Recurrence{Start: start.Plus(-start.Const), Step: a.address.Step}
	return at.Binary(ir.OpPtrAdd, b.valueAt(at, moving, b.index, ir.Ptr), at.Const(ir.I64, start.Const+bytes))
}

// lowest returns the address of a contiguous or reversed access's vector.
func (b *body) lowest(a *access) *ir.Value {
	if a.pattern == reversed {
		return b.address(a, -a.size()*int64(b.Lanes-1))
	}
	return b.address(a, 0)
}

// ordered turns lanes from their own order to that of addresses, or back.
func (b *body) ordered(a *access, vector *ir.Value) *ir.Value {
	if (a.pattern == reversed) == b.plan.mirrored || vector.Op == ir.OpConst || vector.Op == ir.OpSplat {
		return vector
	}
	return b.Shuffle(vector, nil, b.Lanes, func(i int) int { return b.Lanes - 1 - i })
}

// eachLane calls visit with a strided access's addresses in turn.
func (b *body) eachLane(a *access, visit func(lane int, address *ir.Value)) {
	address, step := b.address(a, 0), b.expand(a.address.Step, ir.I64)
	for lane := range b.Lanes {
		visit(lane, address)
		address = b.Body.At(a.Pos).Binary(ir.OpPtrAdd, address, step)
	}
}

// like gives a new access the alignment and alias tag of the one that it stands for.
func like(a *access, v *ir.Value) *ir.Value {
	v.SetAlign(min(a.Align(), a.size()))
	// A group spans fields of other tags.
	if a.pattern != interleaved {
		v.Tag = a.Tag
	}
	return v
}

func (b *body) maskOf(a *access) *ir.Value {
	if a.masked {
		return b.Mask(a.Block)
	}
	return b.Body.Const(ir.I1.Vector(b.Lanes), -1)
}

func (b *body) load(a *access) *ir.Value {
	at, t := b.Body.At(a.Pos), a.Type.Vector(b.Lanes)
	switch {
	case a.pattern == scattered:
		return like(a, at.Emit(ir.OpGather, t, b.Vector(a.Arg(0)), b.maskOf(a), at.Zero(t)))
	case a.masked:
		return b.ordered(a, like(a, at.Emit(ir.OpMaskedLoad, t, b.lowest(a), b.ordered(a, b.maskOf(a)), at.Zero(t))))
	case a.pattern == uniform:
		// The dependence tests have shown that no store of the loop reaches it.
		before := b.Setup.At(a.Pos)
		return before.Splat(like(a, before.Emit(ir.OpLoad, a.Type, b.expand(a.address.Start, ir.Ptr))), b.Lanes)
	case a.pattern == strided:
		lanes := make([]*ir.Value, b.Lanes)
		b.eachLane(a, func(lane int, address *ir.Value) { lanes[lane] = like(a, at.Emit(ir.OpLoad, a.Type, address)) })
		return at.Emit(ir.OpVector, t, lanes...)
	case a.pattern == interleaved:
		factor := a.factor()
		if b.groups[a.position] == nil {
			b.groups[a.position] = like(a, at.Emit(ir.OpLoad, t.Vector(b.Lanes*factor), b.address(a, -int64(a.field)*a.size())))
		}
		return b.Shuffle(b.groups[a.position], nil, b.Lanes, func(i int) int { return i*factor + a.field })
	}
	return b.ordered(a, like(a, at.Emit(ir.OpLoad, t, b.lowest(a))))
}

func (b *body) store(a *access) {
	at, value := b.Body.At(a.Pos), b.Vector(a.Arg(1))
	switch {
	case a.pattern == scattered:
		like(a, at.Emit(ir.OpScatter, ir.Void, b.Vector(a.Arg(0)), value, b.maskOf(a)))
	case a.masked:
		like(a, at.Emit(ir.OpMaskedStore, ir.Void, b.lowest(a), b.ordered(a, value), b.ordered(a, b.maskOf(a))))
	case a.pattern == uniform:
		// Only the last one counts, and is made after the loop.
	case a.pattern == strided:
		b.eachLane(a, func(lane int, address *ir.Value) {
			element := a.Arg(1)
			if b.Varies(element) {
				element = at.Extract(value, lane)
			}
			like(a, at.Emit(ir.OpStore, ir.Void, address, element))
		})
	case a.pattern == interleaved:
		like(a, at.Emit(ir.OpStore, ir.Void, b.address(a, -int64(a.field)*a.size()), b.interleave(a)))
	default:
		like(a, at.Emit(ir.OpStore, ir.Void, b.lowest(a), b.ordered(a, value)))
	}
}

// interleave returns the values of a group's stores in the order of their addresses.
func (b *body) interleave(last *access) *ir.Value {
	var fields [maxFactor]*ir.Value
	for _, a := range b.plan.accesses {
		if a.position == last.position {
			fields[a.field] = b.Vector(a.Arg(1))
		}
	}
	zip := func(x, y *ir.Value) *ir.Value {
		lanes := x.Type.Lanes()
		return b.Shuffle(x, y, 2*lanes, func(i int) int { return i%2*lanes + i/2 })
	}
	switch last.factor() {
	case 2:
		return zip(fields[0], fields[1])
	case 4:
		return zip(zip(fields[0], fields[2]), zip(fields[1], fields[3]))
	}
	join := func(x, y *ir.Value) *ir.Value { return b.Shuffle(x, y, 2*b.Lanes, func(i int) int { return i }) }
	return b.Shuffle(join(fields[0], fields[1]), join(fields[2], nil), 3*b.Lanes, func(i int) int { return i%3*b.Lanes + i/3 })
}

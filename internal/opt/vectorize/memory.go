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

// eachLane calls visit with a strided access's addresses in turn, plus some bytes.
func (b *body) eachLane(a *access, bytes int64, visit func(lane int, address *ir.Value)) {
	address, step := b.address(a, bytes), b.expand(a.address.Step, ir.I64)
	for lane := range b.Lanes {
		visit(lane, address)
		address = b.Body.At(a.Pos).Binary(ir.OpPtrAdd, address, step)
	}
}

// like gives a new access the alignment and alias tag of the one that it stands for.
func like(a *access, v *ir.Value) *ir.Value {
	v.SetAlign(min(a.Align(), a.size()))
	// A group spans fields of other tags.
	if a.pattern != interleaved && !a.merged {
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
		b.eachLane(a, 0, func(lane int, address *ir.Value) { lanes[lane] = like(a, at.Emit(ir.OpLoad, a.Type, address)) })
		return at.Emit(ir.OpVector, t, lanes...)
	case a.pattern == interleaved:
		return b.loadField(a)
	}
	return b.ordered(a, like(a, at.Emit(ir.OpLoad, t, b.lowest(a))))
}

// stored returns what a store writes, with those that were merged into it, and in which lanes.
func (b *body) stored(last *access) (value, mask *ir.Value) {
	if !last.merged {
		return b.Vector(last.Arg(1)), b.maskOf(last)
	}
	for _, a := range b.plan.accesses {
		switch {
		case a.position != last.position:
		case value == nil || b.Always(a.Block):
			value, mask = b.Vector(a.Arg(1)), b.Mask(a.Block)
		default:
			value = b.Body.At(a.Pos).Select(b.Mask(a.Block), b.Vector(a.Arg(1)), value)
			if last.masked {
				mask = b.Body.Binary(ir.OpOr, mask, b.Mask(a.Block))
			}
		}
	}
	if !last.masked {
		mask = b.maskOf(last)
	}
	return value, mask
}

func (b *body) store(a *access) {
	if a.pattern == uniform {
		// Only the last one counts, and is made after the loop.
		return
	}
	at := b.Body.At(a.Pos)
	switch value, mask := b.stored(a); {
	case a.pattern == scattered:
		like(a, at.Emit(ir.OpScatter, ir.Void, b.Vector(a.Arg(0)), value, mask))
	case a.masked:
		like(a, at.Emit(ir.OpMaskedStore, ir.Void, b.lowest(a), b.ordered(a, value), b.ordered(a, mask)))
	case a.pattern == strided:
		b.eachLane(a, 0, func(lane int, address *ir.Value) {
			element := a.Arg(1)
			if b.Varies(element) || a.merged {
				element = at.Extract(value, lane)
			}
			like(a, at.Emit(ir.OpStore, ir.Void, address, element))
		})
	case a.pattern == interleaved:
		b.storeGroup(a)
	default:
		like(a, at.Emit(ir.OpStore, ir.Void, b.lowest(a), b.ordered(a, value)))
	}
}

package slp

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// sources says from which one or two vectors a shuffle could pick some lanes. The count is 0 if none could.
type sources struct {
	count      int
	vectorType ir.Type
	from       [2]source
	mask       []int32
}

// source is a pack that is to be built, or a vector that exists.
type source struct {
	pack   *pack
	vector *ir.Value
}

func (g *graph) sourcesOf(p *pack) (found sources) {
	for i, v := range p.lanes {
		var from source
		t, lane := v.Type.Vector(g.width), 0
		switch {
		case p.kind == gathered && len(p.operands) > 0 && p.operands[0].isBuilt():
			from.pack = p.operands[0]
		case v.Op == ir.OpExtract && v.Arg(1).Op == ir.OpConst && v.Arg(1).Uint() < uint64(v.Arg(0).Type.Lanes()):
			from.vector, t, lane = v.Arg(0), v.Arg(0).Type, int(v.Arg(1).Aux)
		case g.builder(v) != nil && g.builder(v).kind < reducing:
			from.pack = g.builder(v)
		default:
			return sources{}
		}
		if from.pack != nil {
			lane = slices.Index(from.pack.lanes, v)
		}
		index := slices.Index(found.from[:found.count], from)
		switch {
		case i == 0:
			found.vectorType, found.mask = t, make([]int32, len(p.lanes))
		case t != found.vectorType || index < 0 && found.count == len(found.from):
			return sources{}
		}
		if index < 0 {
			index, found.from[found.count] = found.count, from
			found.count++
		}
		found.mask[i] = int32(index*t.Lanes() + lane)
	}
	return found
}

func (s *sources) shuffle(b ir.Builder, first, second *ir.Value) *ir.Value {
	return b.Shuffle(first, second, s.mask)
}

// build makes a pack's own instruction, of its operands' vectors.
func (g *graph) build(b ir.Builder, p *pack, args []*ir.Value) *ir.Value {
	first, flags := p.lanes[0], p.lanes[0].Flags
	for _, v := range p.lanes {
		flags &= v.Flags
	}
	switch b = b.At(first.Pos); p.kind {
	case loading, storing:
		return g.access(b, p, args)
	case assembling:
		return args[0]
	case reducing:
		flags &^= ir.PoisonFlags
		all := args[0]
		for _, more := range args[1:] {
			all = b.Binary(first.Op, all, more).WithFlags(flags)
		}
		all = b.Reduce(first.Op, all)
		for _, more := range p.rest {
			all = b.Binary(first.Op, all, more).WithFlags(flags)
		}
		return all
	}
	t := first.Type.Vector(g.width)
	other := slices.IndexFunc(p.lanes, func(v *ir.Value) bool { return v.Op != first.Op })
	if other < 0 {
		return b.EmitAux(first.Op, t, first.Aux, args...).WithFlags(flags)
	}
	mask := make([]int32, g.width)
	for i, v := range p.lanes {
		if mask[i] = int32(i); v.Op != first.Op {
			mask[i] += int32(g.width)
		}
	}
	flags &^= ir.PoisonFlags
	return b.Shuffle(b.Emit(first.Op, t, args...).WithFlags(flags), b.Emit(p.lanes[other].Op, t, args...).WithFlags(flags), mask)
}

// access goes by the address of the earliest lane, which is ready soonest.
func (g *graph) access(b ir.Builder, p *pack, args []*ir.Value) (v *ir.Value) {
	first := p.lanes[0]
	earliest, _ := g.ends(p.lanes)
	address := earliest.Arg(0)
	if back := int64(slices.Index(p.lanes, earliest)) * first.DataType().Size(); back != 0 {
		address = b.Binary(ir.OpPtrAdd, address, b.Const(ir.I64, -back))
	}
	if p.kind == loading {
		v = b.Load(first.Type.Vector(g.width), address, first.Align())
	} else {
		v = b.Store(address, args[0], first.Align())
	}
	if !slices.ContainsFunc(p.lanes, func(lane *ir.Value) bool { return lane.Tag != first.Tag }) {
		v.Tag = first.Tag
	}
	return v
}

// emit replaces the scalars of some parts. If their blocks cannot then be put in
// order, it returns a pack that is to blame, and the edit must be undone.
func (g *graph) emit(parts []*part) (stuck *pack) {
	var built []*pack
	for _, each := range parts {
		for _, p := range each.packs {
			if p.vector = nil; p.isBuilt() {
				built = append(built, p)
			}
		}
	}
	g.edit.start()
	for _, p := range built {
		p.inHand = true
		g.edit.touch(p.lanes[0].Block)
		// New instructions have no place, so the old ones get theirs first.
		g.placeOf(p.lanes[0])
	}
	for _, p := range built {
		if p.kind == merging {
			p.vector = g.edit.made(p.lanes[0].Block.NewPhi(p.lanes[0].Type.Vector(g.width)))
		}
	}
	for _, p := range built {
		if p.kind != merging {
			g.vectorOf(p, nil)
			continue
		}
		for i, operand := range p.operands {
			p.vector.AddArg(g.vectorOf(operand, p.useBlock(i).Last()))
		}
	}
	for _, p := range built {
		g.serveScalarUses(p)
	}
	stuck, g.cyclic = g.cyclic, nil
	for _, b := range g.edit.blocks {
		if stuck == nil {
			stuck = g.scheduler.run(g, b, built)
		}
		g.numbered.Set(b.ID, false)
	}
	if stuck == nil {
		g.removeScalars(built)
	}
	for _, p := range built {
		p.inHand = false
	}
	return stuck
}

// vectorOf returns a pack's vector, for an instruction that will stand before use.
// It may stand too late in that block, until the block is scheduled.
func (g *graph) vectorOf(p *pack, use *ir.Value) *ir.Value {
	if !p.isBuilt() {
		return g.gather(p, use)
	}
	if p.isBuilding {
		// One of its lanes needs another, by way of a gathered operand.
		g.cyclic = p
		return g.f.Undef(p.lanes[0].Type.Vector(g.width))
	}
	if p.vector == nil {
		p.isBuilding = true
		_, last := g.ends(p.lanes)
		args := make([]*ir.Value, len(p.operands))
		for i, operand := range p.operands {
			args[i] = g.vectorOf(operand, last)
		}
		g.edit.before(last, func(b ir.Builder) { p.vector = g.build(b, p, args) })
		p.isBuilding = false
	}
	return p.vector
}

func (g *graph) gather(p *pack, use *ir.Value) *ir.Value {
	if b := g.gatherBlock(p, use.Block); b != use.Block {
		use = b.Last()
	}
	if p.vector != nil && p.builtIn == use.Block {
		return p.vector
	}
	t, from := p.lanes[0].Type.Vector(g.width), g.sourcesOf(p)
	vectors := [2]*ir.Value{}
	for i, each := range from.from[:from.count] {
		if vectors[i] = each.vector; each.pack != nil {
			vectors[i] = g.vectorOf(each.pack, use)
		}
	}
	g.edit.touch(use.Block)
	g.edit.before(use, func(b ir.Builder) {
		switch {
		case from.count == 1:
			p.vector = from.shuffle(b, vectors[0], b.Undef(from.vectorType))
		case from.count == 2:
			p.vector = from.shuffle(b, vectors[0], vectors[1])
		case isUniform(p.lanes):
			p.vector = b.Splat(p.lanes[0], g.width)
		case !slices.ContainsFunc(p.lanes, func(v *ir.Value) bool { return v.Op != ir.OpConst }):
			numbers := make([]int64, g.width)
			for i, v := range p.lanes {
				numbers[i] = v.Aux
			}
			p.vector = b.ConstLanes(t, numbers)
		default:
			p.vector = b.Emit(ir.OpVector, t, p.lanes...)
		}
	})
	p.builtIn = use.Block
	return p.vector
}

// serveScalarUses gives the lanes of a vector to what still needs them one by one.
func (g *graph) serveScalarUses(p *pack) {
	if p.kind == loading || p.kind == storing {
		return
	}
	for i, v := range p.lanes {
		var nearby *ir.Value
		for use := range v.Uses() {
			switch user := use.User(); {
			case g.isReplaced(user):
			case p.kind >= reducing:
				g.edit.set(use, p.vector)
			case g.frequency(use.Block()) < g.frequency(v.Block)/2 && use.Block() != v.Block:
				if user.Op == ir.OpPhi {
					user = use.Block().Last()
				}
				g.edit.touch(use.Block())
				g.edit.before(user, func(b ir.Builder) { g.edit.set(use, b.Extract(p.vector, i)) })
			default:
				if after := p.vector.Next(); nearby == nil {
					if p.kind == merging {
						after = v.Block.Body()
					}
					g.edit.before(after, func(b ir.Builder) { nearby = b.At(v.Pos).Extract(p.vector, i) })
				}
				g.edit.set(use, nearby)
			}
		}
	}
}

// isReplaced reports whether the edit in hand builds a vector for an instruction.
func (g *graph) isReplaced(v *ir.Value) bool {
	p := g.builder(v)
	return p != nil && p.inHand
}

// removeScalars also takes what has become dead, unless another part is yet to replace that.
func (g *graph) removeScalars(built []*pack) {
	for _, p := range built {
		for _, v := range p.lanes {
			if p.kind != loading {
				g.edit.remove(v)
			}
		}
	}
	for _, b := range g.edit.blocks {
		for v := range b.Backward() {
			if g.steps--; v.NumUses() == 0 && g.builder(v) == nil && (v.Op.IsPure() || v.Op == ir.OpLoad && v.IsSimple()) {
				g.edit.remove(v)
			}
		}
	}
}

package llvm

import "github.com/whet-compiler/whet/internal/ir"

func addVectorIntrinsics(table map[string]intrinsic) {
	for name, op := range map[string]ir.Op{
		"add": ir.OpAdd, "mul": ir.OpMul, "and": ir.OpAnd, "or": ir.OpOr, "xor": ir.OpXor,
		"smin": ir.OpSMin, "smax": ir.OpSMax, "umin": ir.OpUMin, "umax": ir.OpUMax,
		"fmin": ir.OpMinNum, "fmax": ir.OpMaxNum, "fminimum": ir.OpMinimum, "fmaximum": ir.OpMaximum,
	} {
		table["vector.reduce."+name] = intrinsic{"V>e", valued(func(p *parser, site *callSite) *ir.Value {
			p.checkReduction(op, site.args[0], site)
			return p.out.Reduce(op, site.args[0])
		})}
	}
	for name, op := range map[string]ir.Op{"fadd": ir.OpFAdd, "fmul": ir.OpFMul} {
		table["vector.reduce."+name] = intrinsic{"sV>e", orderedReduction(op)}
		table["vector.reduce.v2."+name] = table["vector.reduce."+name]
	}
	// Up to LLVM 21 the alignment is an argument, and from 22 on an attribute.
	table["masked.load"] = intrinsic{"pcmV>V | pmV>V", maskedAccess(ir.OpMaskedLoad)}
	table["masked.gather"] = intrinsic{"PcmV>V | PmV>V", maskedAccess(ir.OpGather)}
	table["masked.store"] = intrinsic{"Vpcm> | Vpm>", maskedAccess(ir.OpMaskedStore)}
	table["masked.scatter"] = intrinsic{"VPcm> | VPm>", maskedAccess(ir.OpScatter)}
	table["masked.expandload"] = intrinsic{"pmV>V", valued(func(p *parser, site *callSite) *ir.Value {
		addresses := p.packedAddresses(site.args[0], site.args[1], site.args[2].Type, site)
		return p.out.Emit(ir.OpGather, site.result.plain, addresses, site.args[1], site.args[2])
	})}
	table["masked.compressstore"] = intrinsic{"Vpm>", func(p *parser, site *callSite) operand {
		p.compressTo(site.args[1], site.args[0], site.args[2], site)
		return operand{}
	}}
	table["vector.compress"] = intrinsic{"VmV>V", valued((*parser).compress)}
	table["stepvector"] = intrinsic{">V", valued(func(p *parser, site *callSite) *ir.Value { return p.stepVector(site.result.plain, site) })}
	table["get.active.lane.mask"] = intrinsic{"nn>m", valued((*parser).activeLaneMask)}
	table["cttz.elts"] = intrinsic{"Vc>n", valued((*parser).firstNonzeroLane)}
	table["vector.extract.last.active"] = intrinsic{"Vme>e", valued((*parser).lastActiveLane)}
	addShuffleIntrinsics(table)
}

func (p *parser) checkReduction(op ir.Op, vector *ir.Value, site *callSite) {
	if vector.Type.IsPtr() || vector.Type.IsInt() != (op.Shape() == ir.ShapeIntBinary) || site.args[0].Type.Elem() != vector.Type.Elem() {
		p.failAt(site.offset, "llvm.%s does not work on these types", shorten(site.intrinsic.name))
	}
}

// orderedReduction combines the lanes from first to last, unless the user allows any order.
func orderedReduction(op ir.Op) translator {
	return valued(func(p *parser, site *callSite) *ir.Value {
		result, vector := site.args[0], site.args[1]
		p.checkReduction(op, vector, site)
		if site.flags&ir.Reassoc != 0 {
			return p.out.Binary(op, result, p.out.Reduce(op, vector).WithFlags(ir.Reassoc)).WithFlags(ir.Reassoc)
		}
		for lane := range vector.Type.Lanes() {
			result = p.out.Binary(op, result, p.out.Extract(vector, lane))
		}
		return result
	})
}

func maskedAccess(op ir.Op) translator {
	return func(p *parser, site *callSite) operand {
		args, isStore := site.args, site.result.isVoid()
		address, rest := 0, args[len(args)-2:]
		if isStore {
			address, rest = 1, []*ir.Value{args[0], args[len(args)-1]}
		}
		align := site.params[address].Align
		if len(args) == 4 {
			align = args[address+1].Aux
		}
		v := p.out.Emit(op, site.result.plain, args[address], rest[0], rest[1])
		if v.SetAlign(align); isStore {
			return operand{}
		}
		return single(v)
	}
}

// packedAddresses gives each active lane its address, were they stored next to each other from base.
func (p *parser) packedAddresses(base, mask *ir.Value, t ir.Type, site *callSite) *ir.Value {
	if t.ElemBits()%8 != 0 {
		p.refuseAt(site.offset, "llvm.%s on lanes that are not whole bytes", shorten(site.intrinsic.name))
	}
	lanes, b := t.Lanes(), p.out
	active := b.Resize(ir.OpZExt, ir.I32.Vector(lanes), mask)
	// Each round doubles how many lanes back the count reaches.
	count := active
	for reach := 1; reach < lanes; reach *= 2 {
		count = b.Binary(ir.OpAdd, count, p.pickLanes(b.Zero(count.Type), count, lanes, func(lane int) int { return lanes + lane - reach }))
	}
	offsets := b.BinaryConst(ir.OpMul, b.Binary(ir.OpSub, count, active), t.Elem().Size())
	return b.Binary(ir.OpPtrAdd, b.Splat(base, lanes), b.Resize(ir.OpSExt, ir.I64.Vector(lanes), offsets))
}

func (p *parser) compressTo(base, vector, mask *ir.Value, site *callSite) {
	p.out.Emit(ir.OpScatter, ir.Void, p.packedAddresses(base, mask, vector.Type, site), vector, mask)
}

func (p *parser) compress(site *callSite) *ir.Value {
	t := site.result.plain
	slot := p.atEntry().EmitAux(ir.OpAlloca, ir.Ptr, t.Size())
	p.out.Store(slot, site.args[2], 1)
	p.compressTo(slot, site.args[0], site.args[1], site)
	return p.out.Load(t, slot, 1)
}

// stepVector returns 0, 1, 2 and so on.
func (p *parser) stepVector(t ir.Type, site *callSite) *ir.Value {
	if !t.IsInt() || !t.IsVector() {
		p.failAt(site.offset, "llvm.%s does not work on these types", shorten(site.intrinsic.name))
	}
	steps := make([]int64, t.Lanes())
	for lane := range steps {
		steps[lane] = int64(lane)
	}
	return p.out.ConstLanes(t, steps)
}

// activeLaneMask tests base + lane < limit without letting the sum wrap.
func (p *parser) activeLaneMask(site *callSite) *ir.Value {
	base, lanes, b := site.args[0], site.result.plain.Lanes(), p.out
	left := b.Binary(ir.OpUSubSat, b.Resize(ir.OpZExt, base.Type, site.args[1]), base)
	if left.Type.Bits() < 16 {
		left = b.Resize(ir.OpZExt, ir.I16, left)
	}
	return b.Compare(ir.ULT, p.stepVector(left.Type.Vector(lanes), site), b.Splat(left, lanes))
}

func (p *parser) firstNonzeroLane(site *callSite) *ir.Value {
	vector, b := site.args[0], p.out
	p.checkReduction(ir.OpOr, vector, site)
	bits := b.Reinterpret(ir.Int(vector.Type.Lanes()), b.Compare(ir.NE, vector, b.Zero(vector.Type)))
	return b.Resize(ir.OpZExt, site.result.plain, b.Unary(ir.OpCttz, bits))
}

func (p *parser) lastActiveLane(site *callSite) *ir.Value {
	vector, mask, b := site.args[0], site.args[1], p.out
	indices := ir.I16.Vector(vector.Type.Lanes())
	last := b.Reduce(ir.OpUMax, b.Select(mask, p.stepVector(indices, site), b.Zero(indices)))
	return b.Select(b.Reduce(ir.OpOr, mask), b.Emit(ir.OpExtract, vector.Type.Elem(), vector, b.Resize(ir.OpZExt, ir.I64, last)), site.args[2])
}

// pickLanes shuffles x and y into a number of lanes, each taken from where source says.
func (p *parser) pickLanes(x, y *ir.Value, lanes int, source func(lane int) int) *ir.Value {
	mask := make([]int32, lanes)
	for lane := range mask {
		mask[lane] = int32(source(lane))
	}
	return p.out.Shuffle(x, y, mask)
}

func (p *parser) permute(x *ir.Value, lanes int, source func(lane int) int) *ir.Value {
	return p.pickLanes(x, p.out.Undef(x.Type), lanes, source)
}

// checkLanes stops unless a condition on an intrinsic's lanes holds.
func (p *parser) checkLanes(holds bool, site *callSite) {
	if !holds {
		p.failAt(site.offset, "the lanes that llvm.%s names do not fit its vectors", shorten(site.intrinsic.name))
	}
}

func addShuffleIntrinsics(table map[string]intrinsic) {
	table["vector.reverse"] = intrinsic{"V>V", valued(func(p *parser, site *callSite) *ir.Value {
		lanes := site.result.plain.Lanes()
		return p.permute(site.args[0], lanes, func(lane int) int { return lanes - 1 - lane })
	})}
	table["vector.extract"] = intrinsic{"Vc>v", valued(func(p *parser, site *callSite) *ir.Value {
		lanes, first := site.result.plain.Lanes(), int(site.args[1].Aux)
		p.checkLanes(first >= 0 && first <= site.args[0].Type.Lanes()-lanes, site)
		return p.permute(site.args[0], lanes, func(lane int) int { return first + lane })
	})}
	table["vector.insert"] = intrinsic{"Vvc>V", valued((*parser).insertSubvector)}
	table["vector.splice"] = intrinsic{"VVc>V", valued(func(p *parser, site *callSite) *ir.Value {
		lanes, first := site.result.plain.Lanes(), int(site.args[2].Aux)
		p.checkLanes(first >= -lanes && first < lanes, site)
		return p.pickLanes(site.args[0], site.args[1], lanes, func(lane int) int { return (first+lanes)%lanes + lane })
	})}
	table["vector.interleave2"] = intrinsic{"VV>v", valued(func(p *parser, site *callSite) *ir.Value {
		lanes := site.args[0].Type.Lanes()
		p.checkLanes(site.result.plain.Lanes() == 2*lanes, site)
		return p.pickLanes(site.args[0], site.args[1], 2*lanes, func(lane int) int { return lane/2 + lane%2*lanes })
	})}
	table["vector.deinterleave2"] = intrinsic{"V>vv", func(p *parser, site *callSite) operand {
		x, lanes := site.args[0], site.results[0].Type.Lanes()
		p.checkLanes(x.Type.Lanes() == 2*lanes && site.results[1].Type.Lanes() == lanes, site)
		return p.pair(p.permute(x, lanes, func(lane int) int { return 2 * lane }), p.permute(x, lanes, func(lane int) int { return 2*lane + 1 }))
	}}
}

func (p *parser) insertSubvector(site *callSite) *ir.Value {
	vector, part, first := site.args[0], site.args[1], int(site.args[2].Aux)
	lanes, length := vector.Type.Lanes(), part.Type.Lanes()
	p.checkLanes(first >= 0 && first <= lanes-length, site)
	widened := p.permute(part, lanes, func(lane int) int { return min(lane, length-1) })
	return p.pickLanes(vector, widened, lanes, func(lane int) int {
		if lane >= first && lane < first+length {
			return lanes + lane - first
		}
		return lane
	})
}

package vectorize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// blockBytes is the size within which machines shuffle lanes most cheaply.
const blockBytes = 16

// style is a way to get from groups of fields to vectors of one field, and back.
type style uint8

const (
	// inOrder loads a group as it lies in memory, and picks each field's lanes from it.
	inOrder style = iota
	// byBlocks loads each block where no lane then has to leave it.
	byBlocks
	// woven does not take the fields apart, where the loop does the same to all that it stores.
	woven
)

// loadField returns one field of a group.
func (b *body) loadField(a *access) *ir.Value {
	if b.groups[a.position] == nil {
		b.groups[a.position] = b.loadGroup(a)
	}
	return b.Shuffle(b.groups[a.position], nil, b.Lanes, func(i int) int { return b.placeOf(a, i*a.fields+a.field) })
}

// blocksPerRegister returns how many blocks a group's layout deals out, or 1 if it keeps their order.
func (b *body) blocksPerRegister(a *access) int {
	if b.style != byBlocks {
		return 1
	}
	return max(1, min(b.Lanes*int(a.size()), b.plan.Target.VectorBits()/8)/blockBytes)
}

// placeOf returns where an element of a group lies in its wide vector.
func (b *body) placeOf(a *access, element int) int {
	perBlock, blocks := blockBytes/int(a.size()), b.blocksPerRegister(a)
	block, round := element/perBlock, blocks*a.fields
	within := block % round
	return (block-within+within%a.fields*blocks+within/a.fields)*perBlock + element%perBlock
}

// eachPiece calls visit with the address of each run of a group's elements that is loaded or stored at once.
func (b *body) eachPiece(a *access, elements int, visit func(first int, address *ir.Value)) {
	start := -int64(a.field) * a.size()
	if a.isDense() {
		for first := 0; first < b.Lanes*a.fields; first += elements {
			visit(first, b.address(a, start+int64(first)*a.size()))
		}
		return
	}
	b.eachLane(a, start, func(lane int, address *ir.Value) { visit(lane*a.fields, address) })
}

// pieceLength returns how many of a group's elements are loaded at once.
func (b *body) pieceLength(a *access) int {
	switch {
	case !a.isDense():
		return a.fields
	case b.blocksPerRegister(a) > 1:
		return blockBytes / int(a.size())
	}
	return b.Lanes * a.fields
}

func (b *body) loadGroup(a *access) *ir.Value {
	length := b.pieceLength(a)
	pieces := make([]*ir.Value, b.Lanes*a.fields/length)
	b.eachPiece(a, length, func(first int, address *ir.Value) {
		pieces[b.placeOf(a, first)/length] = like(a, b.Body.At(a.Pos).Emit(ir.OpLoad, a.Type.Vector(length), address))
	})
	return b.concatenate(pieces)
}

// concatenate joins vectors of one type. The result may have lanes to spare at its end.
func (b *body) concatenate(pieces []*ir.Value) *ir.Value {
	for len(pieces) > 1 {
		var pairs []*ir.Value
		for pair := range slices.Chunk(pieces, 2) {
			lanes, second := pair[0].Type.Lanes(), (*ir.Value)(nil)
			if len(pair) == 2 {
				second = pair[1]
			}
			pairs = append(pairs, b.Shuffle(pair[0], second, 2*lanes, func(i int) int {
				if i >= lanes*len(pair) {
					return -1
				}
				return i
			}))
		}
		pieces = pairs
	}
	return pieces[0]
}

func (b *body) storeGroup(last *access) {
	fields := make([]*ir.Value, last.fields)
	for _, a := range b.plan.accesses {
		if a.position == last.position {
			fields[a.field] = b.Vector(a.Arg(1))
		}
	}
	var wide *ir.Value
	if b.style == woven {
		wide = b.weave(fields, maxWeaveDepth)
	} else {
		wide = b.interleave(last, fields)
	}
	length := last.fields
	if last.isDense() {
		length *= b.Lanes
	}
	b.eachPiece(last, length, func(first int, address *ir.Value) {
		like(last, b.Body.At(last.Pos).Emit(ir.OpStore, ir.Void, address, b.subvector(wide, first, length)))
	})
}

// interleave returns the lanes of a group's fields in the order of their addresses.
func (b *body) interleave(a *access, fields []*ir.Value) *ir.Value {
	count := len(fields)
	if count&(count-1) == 0 || b.blocksPerRegister(a) == 1 {
		return b.zip(fields)
	}
	elements := make([]int, count*b.Lanes)
	for i := range elements {
		elements[b.placeOf(a, i)] = i
	}
	dealt := b.Shuffle(b.concatenate(fields), nil, len(elements), func(i int) int { return elements[i]%count*b.Lanes + elements[i]/count })
	return b.Shuffle(dealt, nil, len(elements), func(i int) int { return b.placeOf(a, i) })
}

// zip takes a lane of each vector in turn.
func (b *body) zip(fields []*ir.Value) *ir.Value {
	count, lanes := len(fields), fields[0].Type.Lanes()
	if count == 1 {
		return fields[0]
	}
	if count%2 != 0 {
		return b.Shuffle(b.concatenate(fields), nil, count*lanes, func(i int) int { return i%count*lanes + i/count })
	}
	var halves [2][]*ir.Value
	for i, field := range fields {
		halves[i%2] = append(halves[i%2], field)
	}
	half := count / 2 * lanes
	return b.Shuffle(b.zip(halves[0]), b.zip(halves[1]), 2*half, func(i int) int { return i%2*half + i/2 })
}

const maxWeaveDepth = 40

// weaving is a row of vectors that has been woven.
type weaving struct {
	fields []*ir.Value
	wide   *ir.Value
}

// weave is zip, but as far as the vectors are computed alike it computes their zip from the zips of their arguments.
func (b *body) weave(fields []*ir.Value, depth int) *ir.Value {
	known := b.weavings.Get(fields[0].ID)
	if i := slices.IndexFunc(known, func(w weaving) bool { return slices.Equal(w.fields, fields) }); i >= 0 {
		return known[i].wide
	}
	wide := b.weaveSources(fields)
	if wide == nil && depth > 0 {
		wide = b.weaveOperation(fields, depth)
	}
	if wide == nil {
		wide = b.zip(fields)
	}
	for _, field := range fields {
		b.wovenInto.Set(field.ID, wide)
	}
	b.weavings.Set(fields[0].ID, append(b.weavings.Get(fields[0].ID), weaving{fields, wide}))
	return wide
}

func every(values []*ir.Value, test func(*ir.Value) bool) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !test(v) })
}

// weaveSources is for vectors that are invariant, or are all picked from one other.
func (b *body) weaveSources(fields []*ir.Value) *ir.Value {
	first, count := fields[0], len(fields)
	t := first.Type.Vector(count * b.Lanes)
	switch {
	case every(fields, func(v *ir.Value) bool { return v.Op == ir.OpConst }):
		numbers := make([]int64, t.Lanes())
		for i := range numbers {
			numbers[i] = fields[i%count].Aux
		}
		return b.Setup.ConstLanes(t, numbers)
	case every(fields, func(v *ir.Value) bool { return v.Op == ir.OpConst || v.Op == ir.OpSplat }):
		lanes, mask := make([]*ir.Value, count), make([]int32, t.Lanes())
		for i, field := range fields {
			if field.Op == ir.OpSplat {
				lanes[i] = field.Arg(0)
			} else {
				lanes[i] = b.Setup.Const(t.Elem(), field.Aux)
			}
		}
		for i := range mask {
			mask[i] = int32(i % count)
		}
		once := b.Setup.Emit(ir.OpVector, t.Vector(count), lanes...)
		return b.Setup.Shuffle(once, b.Setup.Undef(once.Type), mask)
	case every(fields, func(v *ir.Value) bool {
		return v.Op == ir.OpShuffle && v.Arg(0) == first.Arg(0) && v.Arg(1) == first.Arg(1)
	}):
		return b.Shuffle(first.Arg(0), first.Arg(1), t.Lanes(), func(i int) int { return int(fields[i%count].ShuffleMask()[i/count]) })
	case every(fields, func(v *ir.Value) bool { return v == first }):
		return b.Shuffle(first, nil, t.Lanes(), func(i int) int { return i / count })
	}
	return nil
}

// opposite pairs the operations that may alternate from field to field.
var opposite = [ir.NumOps]ir.Op{ir.OpFAdd: ir.OpFSub, ir.OpFSub: ir.OpFAdd, ir.OpAdd: ir.OpSub, ir.OpSub: ir.OpAdd}

func areAlike(x, y *ir.Value) bool {
	return (x.Op == y.Op || opposite[x.Op] == y.Op) && x.Aux == y.Aux && x.NumArgs() == y.NumArgs() && x.NumArgs() > 0 && x.Arg(0).Type == y.Arg(0).Type
}

func (b *body) weaveOperation(fields []*ir.Value, depth int) *ir.Value {
	first, count := fields[0], len(fields)
	shape := first.Op.Shape()
	if !every(fields, func(v *ir.Value) bool { return areAlike(first, v) }) ||
		shape == ir.ShapeSpecial && first.Op != ir.OpSelect && first.Op != ir.OpICmp && first.Op != ir.OpFCmp {
		return nil
	}
	model := fields[max(0, slices.IndexFunc(fields, func(v *ir.Value) bool { return !v.Op.IsCommutative() }))]
	args, flags := make([]*ir.Value, first.NumArgs()), first.Flags
	for index := range args {
		column := make([]*ir.Value, count)
		for i, v := range fields {
			column[i], flags = v.Arg(index), flags&v.Flags
			if v.Op.IsCommutative() && resemblance(v.Arg(0), model.Arg(1), 2)+resemblance(v.Arg(1), model.Arg(0), 2) >
				resemblance(v.Arg(0), model.Arg(0), 2)+resemblance(v.Arg(1), model.Arg(1), 2) {
				column[i] = v.Arg(1 - index)
			}
		}
		args[index] = b.weave(column, depth-1)
	}
	at, t := b.Body.At(first.Pos), first.Type.Vector(count*b.Lanes)
	wide := at.EmitAux(first.Op, t, first.Aux, args...).WithFlags(flags)
	if every(fields, func(v *ir.Value) bool { return v.Op == first.Op }) {
		return wide
	}
	return b.Shuffle(wide, at.Emit(opposite[first.Op], t, args...).WithFlags(flags), t.Lanes(), func(i int) int {
		if fields[i%count].Op == first.Op {
			return i
		}
		return t.Lanes() + i
	})
}

// resemblance says how cheaply two vectors could be woven.
func resemblance(x, y *ir.Value, depth int) int {
	switch {
	case x == y:
		return 4
	case x.Op == ir.OpShuffle && y.Op == ir.OpShuffle && x.Arg(0) == y.Arg(0), x.Op == y.Op && (x.Op == ir.OpConst || x.Op == ir.OpSplat):
		return 3
	case !areAlike(x, y) || x.Op == ir.OpShuffle:
		return 0
	case depth == 0 || x.NumArgs() > 2:
		return 1
	case x.NumArgs() == 1:
		return resemblance(x.Arg(0), y.Arg(0), depth)
	}
	return 1 + resemblance(x.Arg(0), y.Arg(0), depth-1) + resemblance(x.Arg(1), y.Arg(1), depth-1)
}

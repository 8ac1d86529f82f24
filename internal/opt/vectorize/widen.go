package vectorize

import (
	"github.com/whet-compiler/whet/internal/ir"
)

// Region is code without cycles whose instructions a Widener runs in all lanes at once.
type Region interface {
	// Varies reports whether v may differ from lane to lane.
	Varies(v *ir.Value) bool
	// Always reports whether every lane runs a block.
	Always(b *ir.Block) bool
	// Supply returns the vector of a varying value that is not simply computed
	// from its arguments, such as a load or a loop's phi, and otherwise nil.
	Supply(v *ir.Value) *ir.Value
	// Width says in what lanes an integer instruction may be computed.
	Width(v *ir.Value) Width
}

// Widener makes the vector forms of scalar instructions, as they are asked for,
// in straight-line code: branches become masks, and phis selects (Allen,
// Kennedy, Porterfield and Warren, "Conversion of Control Dependence to Data
// Dependence", 1983). It knows nothing of loops or memory. It may be reused.
type Widener struct {
	// Setup builds what is the same in all lanes, and Body the rest.
	Setup, Body ir.Builder
	// Lanes is 0 to make scalars.
	Lanes int

	region Region
	// vectors holds a value in lanes of its own type, and of 8 and 16 bits.
	vectors ir.Table[ir.ValueID, [3]*ir.Value]
	masks   ir.Table[ir.BlockID, *ir.Value]
}

// Start forgets all vectors and begins a region.
func (w *Widener) Start(region Region, lanes int, setup, body ir.Builder) {
	w.region, w.Lanes, w.Setup, w.Body = region, lanes, setup, body
	w.vectors.Clear()
	w.masks.Clear()
}

// Vector returns v's value in every lane.
func (w *Widener) Vector(v *ir.Value) *ir.Value { return w.as(v, v.Type) }

// as returns v in lanes of its own type, or its low bits in narrower ones.
func (w *Widener) as(v *ir.Value, elem ir.Type) *ir.Value {
	slot := 0
	if elem != v.Type {
		slot = elem.Bits() / 8
	}
	if made := w.vectors.Get(v.ID)[slot]; made != nil {
		return made
	}
	made := w.make(v, elem)
	all := w.vectors.Get(v.ID)
	all[slot] = made
	w.vectors.Set(v.ID, all)
	return made
}

func (w *Widener) make(v *ir.Value, elem ir.Type) *ir.Value {
	t := elem.Vector(w.Lanes)
	switch {
	case v.Op == ir.OpConst:
		return w.Body.Const(t, v.Aux)
	case !w.region.Varies(v):
		return w.Setup.Splat(w.Setup.Resize(ir.OpZExt, elem, v), w.Lanes)
	case elem != v.Type && (v.Op == ir.OpZExt || v.Op == ir.OpSExt):
		return resize(w.Body.At(v.Pos), v.Op, t, w.Vector(v.Arg(0)))
	}
	own, extend := v.Type, ir.OpZExt
	if width := w.region.Width(v); width.Bits != 0 && v.Op != ir.OpICmp {
		if own = ir.Int(width.Bits); width.Signed {
			extend = ir.OpSExt
		}
	}
	if elem != own {
		return w.Body.At(v.Pos).Resize(extend, t, w.as(v, own))
	}
	if supplied := w.region.Supply(v); supplied != nil {
		return supplied
	}
	return w.compute(v, elem)
}

func (w *Widener) compute(v *ir.Value, elem ir.Type) *ir.Value {
	b, t, width := w.Body.At(v.Pos), elem.Vector(w.Lanes), w.region.Width(v)
	switch {
	case v.Op == ir.OpPhi:
		return w.blend(v, elem)
	case v.Op == ir.OpTrunc && v.Arg(0).Type == ir.I32 && elem != ir.I1:
		return w.as(v.Arg(0), elem)
	}
	if v.Op == ir.OpZExt || v.Op == ir.OpSExt {
		return resize(b, v.Op, t, w.Vector(v.Arg(0)))
	}
	var store [3]*ir.Value
	args := store[:0]
	for i, arg := range v.Args() {
		if width.Bits != 0 && (v.Op != ir.OpSelect || i > 0) {
			args = append(args, w.as(arg, ir.Int(width.Bits)))
		} else {
			args = append(args, w.Vector(arg))
		}
	}
	if !v.CanSpeculate() {
		if mask := w.Mask(v.Block); mask != nil {
			args[1] = b.Select(mask, args[1], b.Const(t, 1))
		}
	}
	if w.Lanes > 0 && elem.IsInt() && elem != ir.I1 && elem.Bits() <= 32 && !v.CanSpeculate() && !v.MayRaise() && v.Arg(1).Op != ir.OpConst {
		return divideAsFloats(b, v.Op, args[0], args[1])
	}
	op, aux := v.Op, v.Aux
	if width.Bits != 0 {
		op, aux = narrowed(v, width.Signed)
	}
	return b.EmitAux(op, t, aux, args...).WithFlags(v.Flags &^ ir.PoisonFlags)
}

// resize is Builder.Resize, but shifts a field out of the words that hold it, where that spares a shuffle.
func resize(b ir.Builder, extend ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	width := x.Type.ElemBits()
	if x.Op != ir.OpShuffle || width < 8 || t.ElemBits() <= width || x.Arg(0).Type.Lanes()%t.Lanes() != 0 {
		return b.Resize(extend, t, x)
	}
	fields, field := x.Arg(0).Type.Lanes()/t.Lanes(), int(x.ShuffleMask()[0])
	for i, pick := range x.ShuffleMask() {
		if fields != 2 && fields != 4 || fields*width > 64 || field < 0 || field >= fields || int(pick) != i*fields+field {
			return b.Resize(extend, t, x)
		}
	}
	words := b.Reinterpret(t.WithElem(ir.Int(fields*width)), x.Arg(0))
	switch above := int64((fields - 1 - field) * width); {
	case extend == ir.OpZExt && field == 0:
		return b.Resize(extend, t, b.BinaryConst(ir.OpAnd, words, 1<<width-1))
	case above > 0:
		words = b.BinaryConst(ir.OpShl, words, above)
	}
	shift := ir.OpLShr
	if extend == ir.OpSExt {
		shift = ir.OpAShr
	}
	return b.Resize(extend, t, b.BinaryConst(shift, words, int64((fields-1)*width)))
}

// divideAsFloats does an integer division in a type so precise that rounding cannot reach the next whole number.
func divideAsFloats(b ir.Builder, op ir.Op, x, y *ir.Value) *ir.Value {
	t, real, toFloat, toInt := x.Type, ir.F64, ir.OpSIToFP, ir.OpFPToSI
	if t.ElemBits() <= 16 {
		real = ir.F32
	}
	if op == ir.OpUDiv || op == ir.OpURem {
		toFloat, toInt = ir.OpUIToFP, ir.OpFPToUI
	}
	quotient := b.Emit(toInt, t, b.Binary(ir.OpFDiv, b.Emit(toFloat, t.WithElem(real), x), b.Emit(toFloat, t.WithElem(real), y)))
	if op == ir.OpSDiv || op == ir.OpUDiv {
		return quotient
	}
	return b.Binary(ir.OpSub, x, b.Binary(ir.OpMul, quotient, y))
}

// narrowed returns the operation that does v's work on narrow lanes of a signedness.
func narrowed(v *ir.Value, signed bool) (ir.Op, int64) {
	switch {
	case v.Op == ir.OpICmp && !signed && v.Cond().IsSigned():
		return v.Op, int64(v.Cond() | ir.Unsigned)
	case v.Op == ir.OpAShr && !signed:
		return ir.OpLShr, 0
	case v.Op == ir.OpSDiv && !signed:
		return ir.OpUDiv, 0
	case v.Op == ir.OpSRem && !signed:
		return ir.OpURem, 0
	case v.Op == ir.OpSMin && !signed:
		return ir.OpUMin, 0
	case v.Op == ir.OpSMax && !signed:
		return ir.OpUMax, 0
	}
	return v.Op, v.Aux
}

// blend gives each lane the phi's argument for the edge that it took.
func (w *Widener) blend(phi *ir.Value, elem ir.Type) *ir.Value {
	last := phi.NumArgs() - 1
	blended := w.as(phi.Arg(last), elem)
	for i := last - 1; i >= 0; i-- {
		incoming := w.as(phi.Arg(i), elem)
		if mask := w.edgeMask(phi.Block.Preds[i]); mask != nil {
			incoming = w.Body.At(phi.Pos).Select(mask, incoming, blended)
		}
		blended = incoming
	}
	return blended
}

// Mask returns which lanes run a block, or nil if all do.
func (w *Widener) Mask(b *ir.Block) (mask *ir.Value) {
	if w.region.Always(b) || w.masks.Has(b.ID) {
		return w.masks.Get(b.ID)
	}
	for _, e := range b.Preds {
		taken := w.edgeMask(e)
		if mask != nil {
			taken = w.Body.Binary(ir.OpOr, mask, taken)
		}
		mask = taken
	}
	w.masks.Set(b.ID, mask)
	return mask
}

// edgeMask returns which lanes take an edge out of a block, or nil if all do.
func (w *Widener) edgeMask(from ir.Edge) *ir.Value {
	mask, branch := w.Mask(from.Block), from.Block.Last()
	if branch.NumArgs() == 0 {
		return mask
	}
	b, taken := w.Body.At(branch.Pos), w.Vector(branch.Arg(0))
	switch {
	case branch.Op == ir.OpSwitch:
		taken = caseMask(b, taken, branch.Cases(), from.Index)
	case from.Index == 1:
		taken = b.Not(taken)
	}
	if mask == nil {
		return taken
	}
	return b.Binary(ir.OpAnd, mask, taken)
}

// caseMask returns the lanes of x for which a switch takes an edge.
func caseMask(b ir.Builder, x *ir.Value, cases []int64, edge int) *ir.Value {
	if edge > 0 {
		return b.Compare(ir.EQ, x, b.Const(x.Type, cases[edge-1]))
	}
	none := b.Const(x.Type.WithElem(ir.I1), -1)
	for _, n := range cases {
		none = b.Binary(ir.OpAnd, b.Compare(ir.NE, x, b.Const(x.Type, n)), none)
	}
	return none
}

// Shuffle makes a vector of the given length whose lane i is lane pick(i) of x and y laid end to end.
func (w *Widener) Shuffle(x, y *ir.Value, lanes int, pick func(i int) int) *ir.Value {
	mask := make([]int32, lanes)
	for i := range mask {
		mask[i] = int32(pick(i))
	}
	if y == nil {
		y = w.Body.Undef(x.Type)
	}
	return w.Body.Shuffle(x, y, mask)
}

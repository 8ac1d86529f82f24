package vectorize

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// C promotes bytes and shorts to int before it computes with them. Narrowing
// finds the arithmetic that could have stayed in 8 or 16 bits, because its
// values are small or only their low bits are wanted, and so fills each
// register with more lanes.

// Width is the size of lane in which an integer instruction is computed.
type Width struct {
	// Bits is 0 for the instruction's own.
	Bits int
	// Signed says how to extend the result, and for an operation that orders or
	// shifts right, how to read its arguments.
	Signed bool
}

// span is the range of a promoted value, as a signed number.
type span struct{ low, high int64 }

// anySpan stands for every value of a type of 32 bits or more.
var anySpan = span{-1 << 31, 1<<31 - 1}

type narrowing struct {
	loop *analysis.Loop
	// spans has the values that come from narrow ones and invariants alone.
	spans    ir.Table[ir.ValueID, span]
	demanded ir.Table[ir.ValueID, int]
	widths   ir.Table[ir.ValueID, Width]
	// folded has the values that a sum may take in narrow lanes, whatever their type.
	folded ir.Table[ir.ValueID, bool]
}

func (n *narrowing) run(p *plan) {
	n.loop = p.loop
	n.spans.Clear()
	n.demanded.Clear()
	n.widths.Clear()
	for _, v := range p.needed {
		if p.facts.Get(v.ID).role != computed || v.Type != ir.I32 {
			continue
		}
		if s, ok := n.derive(v); ok {
			if s.low < anySpan.low || s.high > anySpan.high {
				s = anySpan
			}
			n.spans.Set(v.ID, s)
		}
	}
	for _, v := range p.results {
		n.demand(v, v.Type.Bits())
	}
	// The masks of a switch compare all the bits of its argument.
	for _, b := range p.loop.Blocks {
		if jump := b.Last(); jump.Op == ir.OpSwitch {
			n.demand(jump.Arg(0), jump.Arg(0).Type.Bits())
		}
	}
	n.folded.Clear()
	for i := range p.reductions {
		for _, term := range termsOf(&p.reductions[i]) {
			n.folded.Set(term.ID, true)
			for _, arg := range term.Args() {
				n.folded.Set(arg.ID, true)
			}
		}
	}
	for _, v := range slices.Backward(p.needed) {
		wanted := n.choose(v)
		for _, arg := range v.Args() {
			n.demand(arg, wanted)
		}
	}
}

func (n *narrowing) demand(v *ir.Value, bits int) {
	n.demanded.Set(v.ID, max(n.demanded.Get(v.ID), bits))
}

// spanOf returns the span of an i32, and whether it is cheap to have in narrow lanes.
func (n *narrowing) spanOf(v *ir.Value) (span, bool) {
	switch {
	case v.Op == ir.OpConst:
		return span{v.Aux, v.Aux}, true
	case v.Op == ir.OpZExt:
		return span{0, 1<<v.Arg(0).Type.Bits() - 1}, true
	case v.Op == ir.OpSExt:
		return span{analysis.MinSigned(v.Arg(0).Type.Bits()), analysis.MaxSigned(v.Arg(0).Type.Bits())}, true
	case n.spans.Has(v.ID):
		return n.spans.Get(v.ID), true
	}
	return anySpan, n.loop.IsInvariant(v)
}

func (s span) union(t span) span { return span{min(s.low, t.low), max(s.high, t.high)} }

// joined returns the union of the spans of v's arguments from the given one on.
func (n *narrowing) joined(v *ir.Value, first int) (span, bool) {
	all, cheap := n.spanOf(v.Arg(first))
	for i := first + 1; i < v.NumArgs(); i++ {
		s, ok := n.spanOf(v.Arg(i))
		all, cheap = all.union(s), cheap && ok
	}
	return all, cheap
}

func (n *narrowing) derive(v *ir.Value) (span, bool) {
	switch v.Op {
	case ir.OpZExt, ir.OpSExt:
		return n.spanOf(v)
	case ir.OpSelect:
		return n.joined(v, 1)
	case ir.OpPhi:
		return n.joined(v, 0)
	case ir.OpAbs:
		x, ok := n.spanOf(v.Arg(0))
		return span{0, max(x.high, -x.low)}, ok
	}
	if v.Op.Shape() != ir.ShapeIntBinary {
		return span{}, false
	}
	x, cheapX := n.spanOf(v.Arg(0))
	y, cheapY := n.spanOf(v.Arg(1))
	s, ok := combine(v, x, y)
	if v.Op == ir.OpAdd {
		s.high = min(s.high, n.blendLimit(v.Arg(0), v.Arg(1)))
	}
	return s, ok && cheapX && cheapY
}

// blendLimit returns a bound on x + y, which is low if that is a*t + b*(whole - t).
func (n *narrowing) blendLimit(x, y *ir.Value) int64 {
	natural := func(v *ir.Value) int64 {
		if s, _ := n.spanOf(v); s.low >= 0 {
			return s.high
		}
		return anySpan.high
	}
	limit := int64(math.MaxInt64)
	for choice := 0; choice < 4 && x.Op == ir.OpMul && y.Op == ir.OpMul; choice++ {
		a, t, b, rest := x.Arg(choice&1), x.Arg(1-choice&1), y.Arg(choice>>1), y.Arg(1-choice>>1)
		whole := max(wholeOf(t, rest), wholeOf(rest, t))
		if largest := max(natural(a), natural(b)); whole > 0 && max(natural(t), natural(rest), largest) < anySpan.high {
			limit = min(limit, largest*whole)
		}
	}
	return limit
}

// wholeOf returns the constant that t and the rest add up to, or 0.
func wholeOf(t, rest *ir.Value) int64 {
	const allBits = 255
	switch isByte := t.Op == ir.OpZExt && t.Arg(0).Type == ir.I8; {
	case rest.Op == ir.OpSub && rest.Arg(1) == t && rest.Arg(0).Op == ir.OpConst:
		return rest.Arg(0).Aux
	case isByte && rest.Op == ir.OpXor && rest.Arg(0) == t && rest.Arg(1).IsIntConst(allBits),
		isByte && rest.Op == ir.OpZExt && rest.Arg(0).Op == ir.OpXor && rest.Arg(0).Arg(0) == t.Arg(0) && rest.Arg(0).Arg(1).IsIntConst(-1):
		return allBits
	}
	return 0
}

func combine(v *ir.Value, x, y span) (span, bool) {
	shift, isShift := 0, false
	if v.Op == ir.OpShl || v.Op == ir.OpLShr || v.Op == ir.OpAShr {
		shift, isShift = analysis.ShiftAmount(v)
	}
	natural := x.low >= 0 && y.low >= 0
	switch {
	case v.Op == ir.OpAdd:
		return span{x.low + y.low, x.high + y.high}, true
	case v.Op == ir.OpSub:
		return span{x.low - y.high, x.high - y.low}, true
	case v.Op == ir.OpMul:
		a, b, c, d := x.low*y.low, x.low*y.high, x.high*y.low, x.high*y.high
		return span{min(a, b, c, d), max(a, b, c, d)}, true
	case v.Op == ir.OpShl:
		return span{x.low << shift, x.high << shift}, isShift
	case v.Op == ir.OpAShr, v.Op == ir.OpLShr && natural:
		return span{x.low >> shift, x.high >> shift}, isShift
	case v.Op == ir.OpLShr:
		return anySpan, isShift
	case dividesByConstant(v) && natural:
		if v.Op == ir.OpSRem || v.Op == ir.OpURem {
			return span{0, y.high - 1}, true
		}
		return span{x.low / y.low, x.high / y.low}, true
	case v.Op == ir.OpAnd && y.low >= 0:
		return span{0, y.high}, true
	case v.Op == ir.OpAnd, v.Op == ir.OpOr, v.Op == ir.OpXor:
		return x.union(y).width().span(), true
	case v.Op == ir.OpSMin, v.Op == ir.OpUMin && natural:
		return span{min(x.low, y.low), min(x.high, y.high)}, true
	case v.Op == ir.OpSMax, v.Op == ir.OpUMax && natural:
		return span{max(x.low, y.low), max(x.high, y.high)}, true
	}
	return span{}, false
}

// dividesByConstant reports whether v divides by a positive constant.
func dividesByConstant(v *ir.Value) bool {
	return v.Op.IsDivision() && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux > 0
}

// width returns the narrowest lane that holds every value of a span.
func (s span) width() Width {
	for _, w := range [...]Width{{8, false}, {8, true}, {16, false}, {16, true}} {
		if s.union(w.span()) == w.span() {
			return w
		}
	}
	return Width{32, true}
}

func (w Width) span() span {
	if w.Signed {
		return span{analysis.MinSigned(w.Bits), analysis.MaxSigned(w.Bits)}
	}
	return span{0, 1<<w.Bits - 1}
}

// isOneStep reports whether v combines a load with a constant. Extending the load is cheaper than extending the result.
func (n *narrowing) isOneStep(v *ir.Value) bool {
	if v.NumArgs() != 2 || v.Arg(1).Op != ir.OpConst || v.Op == ir.OpPhi {
		return false
	}
	x := v.Arg(0)
	return (x.Op == ir.OpZExt || x.Op == ir.OpSExt) && x.Arg(0).Op == ir.OpLoad || n.spans.Has(x.ID) && x.Op == ir.OpAdd && n.isOneStep(x)
}

// choose sets v's width, and returns how many low bits of its arguments it needs.
func (n *narrowing) choose(v *ir.Value) int {
	const full, all = 32, 64
	if v.Op == ir.OpTrunc {
		return max(8, v.Type.Bits())
	}
	var w Width
	switch s, demanded := n.spans.Get(v.ID), n.demanded.Get(v.ID); {
	case v.Op == ir.OpICmp && v.Arg(0).Type == ir.I32:
		args, cheap := n.joined(v, 0)
		if !cheap {
			return all
		}
		w = args.width()
	case !n.spans.Has(v.ID) || v.Op == ir.OpZExt || v.Op == ir.OpSExt:
		return all
	case demanded >= full && !n.folded.Get(v.ID) && n.isOneStep(v):
		return all
	case v.Op == ir.OpLShr || v.Op == ir.OpAShr:
		x, _ := n.spanOf(v.Arg(0))
		shift, _ := analysis.ShiftAmount(v)
		if w = x.width(); demanded+shift <= 16 {
			w.Bits = 16
		} else if v.Op == ir.OpLShr && x.low < 0 {
			return all
		}
	case dividesByConstant(v):
		args, _ := n.joined(v, 0)
		w = args.union(span{0, 1 << 8}).width()
	case v.Op == ir.OpAbs:
		x, _ := n.spanOf(v.Arg(0))
		w = x.union(span{-x.high - 1, -x.low}).union(span{-1, 0}).width()
	case v.Op == ir.OpSMin || v.Op == ir.OpSMax || v.Op == ir.OpUMin || v.Op == ir.OpUMax:
		args, _ := n.joined(v, 0)
		w = args.width()
	default:
		w = s.width()
		w.Bits = min(w.Bits, max(8, demanded))
	}
	// Machines are slow to multiply and shift bytes.
	if v.Op == ir.OpMul || v.Op == ir.OpShl || v.Op == ir.OpLShr || v.Op == ir.OpAShr {
		w.Bits = max(w.Bits, 16)
		if v.Op != ir.OpMul && v.Arg(1).Aux >= int64(w.Bits) {
			return all
		}
	}
	if w.Bits >= full {
		return all
	}
	n.widths.Set(v.ID, w)
	return w.Bits
}

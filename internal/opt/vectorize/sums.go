package vectorize

import (
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/target"
)

// A sum does not care which lane a term goes to. So narrow terms can be added to
// their neighbours as they are widened, which machines do in one instruction.

// termsOf returns what a reduction adds, if that is all it does.
func termsOf(r *reduction) (terms []*ir.Value) {
	if r.op != ir.OpAdd || r.factor != 0 {
		return nil
	}
	links := []*ir.Value{r.Next}
	for len(links) > 0 {
		v := links[len(links)-1]
		links = links[:len(links)-1]
		switch {
		case v == r.Phi:
		case !r.isLink(v):
			terms = append(terms, v)
		case v.Op != ir.OpAdd:
			return nil
		default:
			links = append(links, v.Arg(0), v.Arg(1))
		}
	}
	return terms
}

// folding is an intrinsic whose result sums to the sum of a term's lanes, and its arguments.
type folding struct {
	name string
	x, y *ir.Value
	elem ir.Type
}

func (b *body) foldingOf(term *ir.Value) (folding, bool) {
	n, f, t := &b.plan.narrowing, b.plan.f, term.Type
	fits := func(v *ir.Value, w Width) bool {
		s, cheap := n.spanOf(v)
		return cheap && (v.Type == ir.I32 || v.Op == ir.OpZExt && v.Arg(0).Type.Bits() <= 16) && s.union(w.span()) == w.span()
	}
	if (term.Op == ir.OpZExt || term.Op == ir.OpSExt) && term.Arg(0).Type == ir.I32 && fits(term.Arg(0), Width{Bits: 8}) {
		term = term.Arg(0)
	}
	bytes, shorts := Width{Bits: 8}, Width{Bits: 16, Signed: true}
	switch {
	case t != ir.I32 && t != ir.I64 || !b.Varies(term) || b.Lanes*16 < minFoldedBits:
	case term.Op == ir.OpAbs && term.Arg(0).Op == ir.OpSub && fits(term.Arg(0).Arg(0), bytes) && fits(term.Arg(0).Arg(1), bytes) && b.Lanes*8 >= minFoldedBits:
		return folding{target.SumByteDistances, term.Arg(0).Arg(0), term.Arg(0).Arg(1), ir.I8}, true
	case fits(term, bytes) && b.Lanes*8 >= minFoldedBits && b.plan.narrowest == 8:
		return folding{target.SumByteDistances, term, f.Const(ir.I32, 0), ir.I8}, true
	case t != ir.I32 || b.plan.narrowest > 16:
	case term.Op == ir.OpMul && fits(term.Arg(0), shorts) && fits(term.Arg(1), shorts):
		return folding{target.SumProductPairs, term.Arg(0), term.Arg(1), ir.I16}, true
	case fits(term, shorts):
		return folding{target.SumProductPairs, term, f.Const(ir.I32, 1), ir.I16}, true
	}
	return folding{}, false
}

// minFoldedBits is the least that the intrinsics take.
const minFoldedBits = 128

// foldedSums returns accumulators whose lanes add up to what a reduction has gained, or nil if its terms are not narrow.
func (b *body) foldedSums(r *reduction) (sums []*ir.Value) {
	terms := termsOf(r)
	var totals []*ir.Value
	add := func(x *ir.Value) {
		for i, total := range totals {
			if total.Type == x.Type {
				totals[i] = b.Body.Binary(ir.OpAdd, total, x)
				return
			}
		}
		totals = append(totals, x)
	}
	var plain []*ir.Value
	for _, term := range terms {
		if f, ok := b.foldingOf(term); ok {
			b.fold(f, b.Body.At(term.Pos), func(x *ir.Value) { add(b.Body.Reinterpret(r.Phi.Type.Vector(x.Type.Bits()/r.Phi.Type.Bits()), x)) })
		} else {
			plain = append(plain, term)
		}
	}
	if len(totals) == 0 {
		return nil
	}
	for _, term := range plain {
		add(b.Vector(term))
	}
	for _, total := range totals {
		b.carryOn(b.Setup.Const(total.Type, 0), func(phi *ir.Value) *ir.Value {
			sums = append(sums, b.Body.Binary(ir.OpAdd, phi, total))
			return sums[len(sums)-1]
		})
	}
	return sums
}

// fold applies an intrinsic to each register of its arguments.
func (b *body) fold(f folding, at ir.Builder, each func(*ir.Value)) {
	x, y := b.as(f.x, f.elem), b.as(f.y, f.elem)
	_, part := b.plan.Target.TypeAction(f.elem.Vector(min(b.Lanes, b.plan.Target.VectorBits()/f.elem.Bits())))
	result := ir.I32.Vector(part.Bits() / 32)
	if f.elem == ir.I8 {
		result = ir.I64.Vector(part.Bits() / 64)
	}
	call := &ir.Call{Name: f.name, Sig: ir.NewSignature(result, part, part), Attrs: ir.Stateless}
	for first := 0; first < b.Lanes; first += part.Lanes() {
		each(at.Call(ir.OpIntrinsic, call, b.subvector(x, first, part.Lanes()), b.subvector(y, first, part.Lanes())))
	}
}

func (b *body) subvector(x *ir.Value, first, lanes int) *ir.Value {
	switch {
	case lanes == x.Type.Lanes():
		return x
	case x.Op == ir.OpConst:
		return b.Body.Const(x.Type.Vector(lanes), x.Aux)
	}
	return b.Shuffle(x, nil, lanes, func(i int) int { return first + i })
}

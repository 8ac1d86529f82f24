package vectorize

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// knot is some carried values that depend on each other in a cycle, such as a
// sum of floats that must keep its order. The instructions on the cycle run as
// scalars, for one lane after another. All else in the loop may still be vectors.
type knot struct {
	members phiSet
	// inputs are what those instructions take from others in the loop.
	inputs []*ir.Value
	// isSum says that it would be a reduction if floats could be regrouped.
	isSum bool
}

func (p *plan) tieKnot(index int, reach *[maxCarried]phiSet, isSum bool) refusal {
	k := knot{isSum: isSum}
	var work []*ir.Value
	for i := range reach[index].all {
		if reach[i]>>index&1 != 0 {
			k.members, work = k.members|1<<i, append(work, p.carried[i].Next)
			p.facts.Set(p.carried[i].Phi.ID, fact{role: serial, index: len(p.knots)})
		}
	}
	p.marked.Clear()
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; p.marked.Has(v.ID) || p.loop.IsInvariant(v) {
			continue
		}
		p.marked.Set(v.ID, true)
		switch {
		case p.sources.Get(v.ID)&k.members == 0:
			k.inputs = append(k.inputs, v)
			continue
		case v.Op == ir.OpPhi && v.Block == p.loop.Header:
			continue
		case v.Op != ir.OpPhi && !v.Op.IsPure():
			return p.dependsOnLast(v)
		case v.Op == ir.OpPhi || !v.CanSpeculate():
			work = p.appendConditions(work, v.Block)
		}
		for _, arg := range v.Args() {
			work = append(work, arg)
		}
	}
	p.knots = append(p.knots, k)
	return ""
}

func (p *plan) dependsOnLast(v *ir.Value) refusal {
	return "each iteration needs the result" + p.at(v) + " of the one before, and it is not a sum, product, minimum or maximum"
}

// appendConditions adds those that decide by which edge a block is entered.
func (p *plan) appendConditions(conditions []*ir.Value, b *ir.Block) []*ir.Value {
	var seen []*ir.Block
	for work := []*ir.Block{b}; len(work) > 0; work = work[1:] {
		for _, e := range work[0].Preds {
			if from := e.Block; work[0] != p.loop.Header && !slices.Contains(seen, from) {
				if seen = append(seen, from); from.Last().NumArgs() > 0 {
					conditions = append(conditions, from.Last().Arg(0))
				}
				if !p.always(from) {
					work = append(work, from)
				}
			}
		}
	}
	return conditions
}

// knotAdvice says why a loop with knots stays scalar.
func (p *plan) knotAdvice() refusal {
	var next *ir.Value
	for _, k := range p.knots {
		for i := range k.members.all {
			if next = p.carried[i].Next; !k.isSum {
				return p.dependsOnLast(next)
			}
		}
	}
	return "the floating-point reduction" + p.at(next) +
		" could round differently in another order; allow that with -ffast-math, or keep several partial results"
}

// unraveller runs a knot's instructions for one lane. It is the Region of a Widener that has no lanes.
type unraveller struct {
	scalars Widener
	body    *body
	members phiSet
	lane    int
	// current holds each carried value as this lane's iteration starts.
	current [maxCarried]*ir.Value
	terms   map[*ir.Value]*ir.Value
}

func (*unraveller) Varies(*ir.Value) bool { return true }

func (u *unraveller) Always(b *ir.Block) bool { return u.body.Always(b) }

func (*unraveller) Width(*ir.Value) Width { return Width{} }

func (u *unraveller) Supply(v *ir.Value) *ir.Value {
	p := u.body.plan
	switch {
	case p.loop.IsInvariant(v):
		return v
	case p.sources.Get(v.ID)&u.members == 0:
		return u.laneOf(u.body.Vector(v))
	case v.Op == ir.OpPhi && v.Block == p.loop.Header:
		return u.current[slices.IndexFunc(p.carried, func(c analysis.Counter) bool { return c.Phi == v })]
	case v.Type.IsFloat() && (v.Op == ir.OpPhi || v.Op == ir.OpSelect):
		return u.conditionalSum(v)
	}
	return nil
}

func (u *unraveller) laneOf(vector *ir.Value) *ir.Value {
	if vector.Op == ir.OpVector {
		return vector.Arg(u.lane)
	}
	return u.body.Body.Extract(vector, u.lane)
}

// conditionalSum adds a zero that changes nothing, in place of choosing whether to add. It returns nil if v is no such choice.
func (u *unraveller) conditionalSum(v *ir.Value) *ir.Value {
	b, p := u.body, u.body.plan
	for _, old := range v.Args() {
		change := p.updateOf(v, old)
		sum := change.value
		if len(change.when) == 0 || sum.Op != ir.OpFAdd && sum.Op != ir.OpFSub || p.loop.IsInvariant(sum) {
			continue
		}
		term, nothing := sum.Arg(1), 0.0
		if sum.Op == ir.OpFAdd {
			if nothing = math.Copysign(0, -1); term == old {
				term = sum.Arg(0)
			}
		}
		if sum.Arg(0) != old && (sum.Op == ir.OpFSub || sum.Arg(1) != old) || p.dependsOn(update{term, change.when}, u.members) {
			continue
		}
		at := b.Body.At(sum.Pos)
		if u.terms[v] == nil {
			u.terms[v] = at.Select(b.maskWhen(change.when), b.Vector(term), at.Splat(at.Float(v.Type, nothing), b.Lanes))
		}
		return at.Binary(sum.Op, u.scalars.Vector(old), u.laneOf(u.terms[v]))
	}
	return nil
}

// unravel runs some knots for all lanes, unless that is done. Their chains go side by side.
func (b *body) unravel(knots []knot) {
	// This comes first, since it may lead to another knot.
	var members phiSet
	for _, k := range knots {
		for _, v := range k.inputs {
			b.Vector(v)
		}
		members |= k.members
	}
	members &^= b.unravelled
	b.unravelled |= members
	p, u := b.plan, &b.unraveller
	if members == 0 {
		return
	}
	u.body, u.members, u.terms = b, members, map[*ir.Value]*ir.Value{}
	first := len(b.carried)
	for i := range members.all {
		u.current[i], b.histories[i] = b.carry(b.entering(p.carried[i].Phi), nil, nil), make([]*ir.Value, b.Lanes)
	}
	for iteration := range b.Lanes {
		u.lane = b.laneOf(iteration)
		u.scalars.Start(u, 0, b.Setup, b.Body)
		next := u.current
		for i := range members.all {
			b.histories[i][u.lane], next[i] = u.current[i], u.scalars.Vector(p.carried[i].Next)
		}
		u.current = next
	}
	for i := range members.all {
		b.carried[first].next, b.finals[i] = u.current[i], u.current[i]
		first++
	}
}

// geometricStep reports whether a carried integer only multiplies and adds constants, as a linear congruential generator does.
func (p *plan) geometricStep(c analysis.Counter) (factor, offset int64, ok bool) {
	line, ok := p.lineOf(c.Next, c.Phi, maxLineDepth)
	return line.factor, line.offset, ok && !line.varies
}

// line is factor times a phi, plus offset, plus something that varies.
type line struct {
	factor, offset int64
	varies         bool
}

const maxLineDepth = 6

// lineOf returns how an integer depends on a carried one, if it does so linearly.
func (p *plan) lineOf(v, phi *ir.Value, depth int) (line, bool) {
	switch {
	case !v.Type.IsInt() || v.Type == ir.I1:
		return line{}, false
	case v == phi:
		return line{factor: 1}, true
	case v.Op == ir.OpConst:
		return line{offset: v.Aux}, true
	case p.sources.Get(v.ID)&p.sources.Get(phi.ID) == 0:
		return line{varies: true}, true
	case depth == 0 || v.Op.Shape() != ir.ShapeIntBinary:
		return line{}, false
	}
	x, okX := p.lineOf(v.Arg(0), phi, depth-1)
	y, okY := p.lineOf(v.Arg(1), phi, depth-1)
	isConst := v.Arg(1).Op == ir.OpConst
	switch ok := okX && okY; {
	case v.Op == ir.OpAdd:
		return line{x.factor + y.factor, x.offset + y.offset, x.varies || y.varies}, ok
	case v.Op == ir.OpSub:
		return line{x.factor - y.factor, x.offset - y.offset, x.varies || y.varies}, ok
	case v.Op == ir.OpMul && isConst:
		return line{x.factor * y.offset, x.offset * y.offset, x.varies}, ok
	case v.Op == ir.OpShl && isConst && v.Arg(1).Uint() < uint64(v.Type.Bits()):
		return line{x.factor << y.offset, x.offset << y.offset, x.varies}, ok
	}
	return line{}, false
}

// progression returns the vector of a geometric phi. Each lane leaps over the others' iterations.
func (b *body) progression(phi *ir.Value, f fact) *ir.Value {
	factors, offsets := make([]int64, b.Lanes+1), make([]int64, b.Lanes+1)
	factors[0] = 1
	for i := range b.Lanes {
		factors[i+1], offsets[i+1] = factors[i]*f.factor, offsets[i]*f.factor+f.offset
	}
	s, t := b.Setup, phi.Type.Vector(b.Lanes)
	lanes := func(numbers []int64) *ir.Value {
		return s.ConstLanes(t, b.perLane(func(i int) int64 { return numbers[i] }))
	}
	first := s.Binary(ir.OpAdd, s.Binary(ir.OpMul, s.Splat(b.entering(phi), b.Lanes), lanes(factors)), lanes(offsets))
	return b.carryOn(first, func(phi *ir.Value) *ir.Value {
		return b.Body.BinaryConst(ir.OpAdd, b.Body.BinaryConst(ir.OpMul, phi, factors[b.Lanes]), offsets[b.Lanes])
	})
}

package vectorize

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// phiSet has a bit for each of the plan's carried values.
type phiSet uint64

const maxCarried = 64

func (s phiSet) all(yield func(int) bool) {
	for ; s != 0 && yield(bits.TrailingZeros64(uint64(s))); s &= s - 1 {
	}
}

// classifyCarried decides how each phi of the header that is not a counter becomes a vector.
func (p *plan) classifyCarried() refusal {
	p.carried, p.reductions, p.choices, p.knots = p.carried[:0], p.reductions[:0], p.choices[:0], p.knots[:0]
	for phi := range p.loop.Header.Phis() {
		if !p.isAffine(phi) {
			p.carried = append(p.carried, analysis.CounterOf(p.loop, phi))
		}
	}
	if len(p.carried) > maxCarried {
		return "its body is too large; split it into several loops"
	}
	p.traceSources()
	var found [maxCarried]reduction
	var reducible, chosen phiSet
	for i, c := range p.carried {
		if found[i] = p.findReduction(c); found[i].op != ir.OpInvalid && !found[i].ordered {
			reducible |= 1 << i
		}
	}
	// What follows a minimum may look like a reduction by itself.
	for _, leaders := range [...]bool{true, false} {
		for i := range p.carried {
			if (reducible|chosen)>>i&1 == 0 {
				chosen |= p.findChoice(i, leaders)
			}
		}
	}
	reach := p.closure()
	for i, c := range p.carried {
		switch factor, offset, isGeometric := p.geometricStep(c); {
		case chosen>>i&1 != 0 || p.facts.Get(c.Phi.ID).role == serial:
		case reducible>>i&1 != 0:
			p.facts.Set(c.Phi.ID, fact{role: reducing, index: len(p.reductions)})
			p.reductions = append(p.reductions, found[i])
		case reach[i]>>i&1 == 0:
			p.facts.Set(c.Phi.ID, fact{role: recurring})
		case isGeometric:
			p.facts.Set(c.Phi.ID, fact{role: geometric, factor: factor, offset: offset})
		default:
			if why := p.tieKnot(i, &reach, found[i].ordered); why != "" {
				return why
			}
		}
	}
	return ""
}

// traceSources finds the carried values on which each instruction depends
// within an iteration, through its arguments or through the masks that it needs.
func (p *plan) traceSources() {
	p.sources.Clear()
	p.controls.Clear()
	if len(p.carried) == 0 {
		return
	}
	for i, c := range p.carried {
		p.sources.Set(c.Phi.ID, 1<<i)
	}
	for _, b := range p.loop.Blocks {
		var entering phiSet
		if b != p.loop.Header {
			for _, e := range b.Preds {
				entering |= p.controls.Get(e.Block.ID) | p.sources.Get(e.Block.Last().ID)
			}
		}
		if !p.always(b) {
			p.controls.Set(b.ID, entering)
		}
		for v := range b.Values() {
			var from phiSet
			switch {
			case v.Op == ir.OpPhi && b == p.loop.Header:
				continue
			case v.Op == ir.OpPhi:
				from = entering
			case !v.CanSpeculate():
				from = p.controls.Get(b.ID)
			}
			for _, arg := range v.Args() {
				from |= p.sources.Get(arg.ID)
			}
			p.sources.Set(v.ID, from)
		}
	}
}

// closure returns the carried values on which each depends after any number of iterations.
func (p *plan) closure() (reach [maxCarried]phiSet) {
	for i, c := range p.carried {
		reach[i] = p.sources.Get(c.Next.ID)
	}
	for through := range p.carried {
		for i := range p.carried {
			if reach[i]>>through&1 != 0 {
				reach[i] |= reach[through]
			}
		}
	}
	return reach
}

// isPrivate reports whether nothing but their own next values depends on some carried values.
func (p *plan) isPrivate(members phiSet) bool {
	var nexts []*ir.Value
	for i, c := range p.carried {
		if members>>i&1 != 0 {
			nexts = append(nexts, c.Next)
		} else if p.sources.Get(c.Next.ID)&members != 0 {
			return false
		}
	}
	for v := range loop.Values(p.loop) {
		isEffect := v.Op == ir.OpStore || v.Op == ir.OpLoad || v.Op == ir.OpCall
		if p.sources.Get(v.ID)&members != 0 && (isEffect || loop.IsUsedOutside(p.loop, v) && !slices.Contains(nexts, v)) {
			return false
		}
	}
	return true
}

// literal is a condition that holds or fails, or else the running of a block.
type literal struct {
	cond  *ir.Value
	holds bool
	block *ir.Block
}

// update is an assignment that is made when all of some literals are true.
type update struct {
	value *ir.Value
	when  []literal
}

// updateOf takes apart the selects and phis by which v is either an old value or one other.
func (p *plan) updateOf(v, old *ir.Value) (u update) {
	for !p.loop.IsInvariant(v) {
		var other int
		switch {
		case v.Op == ir.OpSelect && (v.Arg(1) == old) != (v.Arg(2) == old):
			if other = 1; v.Arg(1) == old {
				other = 2
			}
			u.require(v.Arg(0), other == 1)
		case v.Op == ir.OpPhi && v.Block != p.loop.Header && onlyOtherArg(v, old) >= 0:
			other = onlyOtherArg(v, old)
			p.requireEdge(&u, v.Block.Preds[other])
		default:
			u.value = v
			return u
		}
		v = v.Arg(other)
	}
	u.value = v
	return u
}

// onlyOtherArg returns the index of the one argument that is not old, or -1.
func onlyOtherArg(phi, old *ir.Value) int {
	found := -1
	for i, arg := range phi.Args() {
		if arg != old && found >= 0 {
			return -1
		} else if arg != old {
			found = i
		}
	}
	return found
}

func (p *plan) requireEdge(u *update, edge ir.Edge) {
	for {
		from := edge.Block
		switch last := from.Last(); last.Op {
		case ir.OpBranch:
			u.require(last.Arg(0), edge.Index == 0)
		case ir.OpSwitch:
			// It stands for itself, so that no user of literals takes it for a known form.
			u.when = append(u.when, literal{cond: last})
		}
		switch {
		case p.always(from):
			return
		case len(from.Preds) > 1:
			u.when = append(u.when, literal{block: from})
			return
		}
		edge = from.Preds[0]
	}
}

func (u *update) require(cond *ir.Value, holds bool) {
	const maxLiterals = 16
	switch {
	case len(u.when) < maxLiterals && (cond.Op == ir.OpAnd && holds || cond.Op == ir.OpOr && !holds):
		u.require(cond.Arg(0), holds)
		u.require(cond.Arg(1), holds)
	case len(u.when) < maxLiterals && cond.Op == ir.OpSelect && holds && cond.Arg(2).IsIntConst(0):
		u.require(cond.Arg(0), true)
		u.require(cond.Arg(1), true)
	case cond.Op == ir.OpXor && cond.Arg(1).IsIntConst(-1):
		u.require(cond.Arg(0), !holds)
	case !slices.Contains(u.when, literal{cond: cond, holds: holds}):
		u.when = append(u.when, literal{cond: cond, holds: holds})
	}
}

// sourcesOf returns the carried values on which a literal depends, and all of them if it cannot be had as a mask.
func (p *plan) sourcesOf(l literal) phiSet {
	switch {
	case l.block != nil:
		return p.controls.Get(l.block.ID)
	case l.cond.Op == ir.OpSwitch:
		return ^phiSet(0)
	}
	return p.sources.Get(l.cond.ID)
}

// maskWhen returns the lanes in which all of some literals are true.
func (b *body) maskWhen(literals []literal) *ir.Value {
	all := b.Body.Const(ir.I1.Vector(b.Lanes), -1)
	for i, l := range literals {
		var mask *ir.Value
		switch {
		case l.block != nil:
			mask = b.Mask(l.block)
		case l.holds:
			mask = b.Vector(l.cond)
		default:
			mask = b.Body.Not(b.Vector(l.cond))
		}
		if i > 0 {
			mask = b.Body.Binary(ir.OpAnd, all, mask)
		}
		all = mask
	}
	return all
}

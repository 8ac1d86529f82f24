package vectorize

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// choice is some phis that keep the values of one iteration: the last in which a
// condition holds, or the one with the best candidate, as in "if (x < least)
// least = x, where = i". Each lane makes its own choice and notes the iteration,
// so that ties, and zeros of either sign, come out as they would in order.
type choice struct {
	// members starts with the phi that holds the best candidate, if there is one.
	members []analysis.Counter
	// when says in which iterations a lane chooses anew.
	when []literal
	// extreme finds the best of the lanes, and is OpInvalid if the last one wins.
	extreme ir.Op
	// keepsFirst says that a tie does not change the choice.
	keepsFirst bool
	// implied says that the first member is an fmin or an fmax, with no comparison to put in when.
	implied bool
}

// findChoice adds a choice that starts with a carried value, and returns its members.
func (p *plan) findChoice(index int, leads bool) (members phiSet) {
	first := p.carried[index]
	u := p.updateOf(first.Next, first.Phi)
	c := choice{members: []analysis.Counter{first}, when: u.when}
	members = 1 << index
	if leads {
		members = p.findFollowers(&c, u, members)
	} else if len(u.when) == 0 || p.dependsOn(u, members) {
		return 0
	}
	if members == 0 || !p.isPrivate(members) {
		return 0
	}
	for _, m := range c.members {
		p.facts.Set(m.Phi.ID, fact{role: choosing})
	}
	p.choices = append(p.choices, c)
	return members
}

func (p *plan) dependsOn(u update, members phiSet) bool {
	return p.sources.Get(u.value.ID)&members != 0 || slices.ContainsFunc(u.when, func(l literal) bool { return p.sourcesOf(l)&members != 0 })
}

// contest is an update that takes a candidate only if it beats the best so far.
type contest struct {
	candidate *ir.Value
	// beats compares the candidate with the best, and guards are the other literals.
	beats  ir.Cond
	guards []literal
}

// contestOf finds the one literal of an update that depends on the best so far, if that is a comparison with it.
func (p *plan) contestOf(u update, best *ir.Value) (c contest, ok bool) {
	own := p.sources.Get(best.ID)
	for _, l := range u.when {
		if p.sourcesOf(l)&own == 0 {
			c.guards = append(c.guards, l)
			continue
		}
		if c.candidate != nil || l.cond == nil || l.cond.Op != ir.OpICmp && l.cond.Op != ir.OpFCmp {
			return c, false
		}
		if c.candidate, c.beats = l.cond.Arg(0), l.cond.Cond(); !l.holds {
			c.beats = c.beats.Negated(l.cond.Op)
		}
		if c.candidate == best {
			c.candidate, c.beats = l.cond.Arg(1), c.beats.Swapped()
		} else if l.cond.Arg(1) != best {
			return c, false
		}
	}
	return c, true
}

// ranking returns the operation that finds the winner of a comparison, or OpInvalid, and whether a tie fails it.
func ranking(beats ir.Cond, t ir.Type) (extreme ir.Op, strict bool) {
	type row struct {
		strict, loose ir.Cond
		extreme       ir.Op
	}
	rows := []row{{ir.SLT, ir.SLE, ir.OpSMin}, {ir.SGT, ir.SGE, ir.OpSMax}, {ir.ULT, ir.ULE, ir.OpUMin}, {ir.UGT, ir.UGE, ir.OpUMax}}
	if t.IsFloat() {
		rows = []row{{ir.FOLT, ir.FOLE, ir.OpMinNum}, {ir.FOGT, ir.FOGE, ir.OpMaxNum}}
	}
	for _, r := range rows {
		if (beats == r.strict || beats == r.loose) && t != ir.Ptr && t != ir.I1 {
			return r.extreme, beats == r.strict
		}
	}
	return ir.OpInvalid, false
}

// findFollowers completes a choice whose first member keeps an extreme. It returns all members, or none.
func (p *plan) findFollowers(c *choice, u update, leader phiSet) phiSet {
	best := c.members[0].Phi
	own, ok := p.contestOf(u, best)
	switch op := u.value.Op; {
	case !ok:
		return 0
	case own.candidate == u.value:
		c.extreme, c.keepsFirst = ranking(own.beats, best.Type)
	case own.candidate == nil && slices.Contains([]ir.Op{ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpMinNum, ir.OpMaxNum}, op):
		if own.candidate, c.keepsFirst = u.value.Arg(0), u.value.Arg(0) == best; c.keepsFirst {
			own.candidate = u.value.Arg(1)
		} else if u.value.Arg(1) != best {
			return 0
		}
		c.extreme, c.implied = op, true
	}
	members := leader
	for i, follower := range p.carried {
		if c.extreme == ir.OpInvalid || leader>>i&1 != 0 || p.sources.Get(follower.Next.ID)&leader == 0 {
			continue
		}
		theirs := p.updateOf(follower.Next, follower.Phi)
		same, ok := p.contestOf(theirs, best)
		extreme, strict := ranking(same.beats, best.Type)
		if c.implied && best.Type.IsInt() {
			c.when, c.keepsFirst, c.implied = theirs.when, strict, false
		}
		if !ok || c.implied || same.candidate != own.candidate || extreme != c.extreme || strict != c.keepsFirst || !sameLiterals(same.guards, own.guards) {
			return 0
		}
		c.members, members = append(c.members, follower), members|1<<i
	}
	if c.extreme == ir.OpInvalid || c.implied && best.Type.IsInt() || p.dependsOn(update{own.candidate, own.guards}, members) ||
		slices.ContainsFunc(c.members[1:], func(m analysis.Counter) bool { return p.sources.Get(p.updateOf(m.Next, m.Phi).value.ID)&members != 0 }) {
		return 0
	}
	return members
}

func sameLiterals(x, y []literal) bool {
	return len(x) == len(y) && !slices.ContainsFunc(x, func(l literal) bool { return !slices.Contains(y, l) }) &&
		!slices.ContainsFunc(y, func(l literal) bool { return !slices.Contains(x, l) })
}

// stamp returns a vector that holds, for each lane, one more than the number
// of the iteration that it has chosen, or 0.
func (b *body) stamp(c *choice) *ir.Value {
	t, first := ir.I64.Vector(b.Lanes), c.members[0]
	if b.plan.count.Max < math.MaxInt32 && first.Phi.Type.Bits() <= 32 {
		t = t.WithElem(ir.I32)
	}
	chooses := b.maskWhen(c.when)
	if c.implied {
		old, next := b.Vector(first.Phi), b.Vector(first.Next)
		changes := b.Body.Compare(ir.FUNE, next, old)
		if !c.keepsFirst {
			changes = b.Body.Compare(ir.FOEQ, next, b.Vector(b.plan.updateOf(first.Next, first.Phi).value.Arg(0)))
		}
		chooses = b.Body.Binary(ir.OpAnd, changes, chooses)
	}
	numbers := b.carryOn(b.Setup.ConstLanes(t, b.perLane(func(i int) int64 { return int64(i + 1) })), func(phi *ir.Value) *ir.Value {
		return b.Body.BinaryConst(ir.OpAdd, phi, int64(b.Lanes))
	})
	var next *ir.Value
	b.carryOn(b.Setup.Const(t, 0), func(phi *ir.Value) *ir.Value {
		next = b.Body.Select(chooses, numbers, phi)
		return next
	})
	return next
}

// winner returns the mask of the lane whose choice stands. If no lane has chosen, all hold the same.
func (c *choice) winner(at ir.Builder, stamps, best *ir.Value) *ir.Value {
	lanes, pick, loser := stamps.Type.Lanes(), ir.OpSMax, int64(-1)
	if c.keepsFirst {
		pick, loser = ir.OpSMin, analysis.MaxSigned(stamps.Type.ElemBits())
	}
	if c.extreme != ir.OpInvalid {
		extreme := at.Splat(at.Reduce(c.extreme, best), lanes)
		var ties *ir.Value
		if best.Type.IsFloat() {
			ties = at.Binary(ir.OpOr, at.Compare(ir.FOEQ, best, extreme), at.Compare(ir.FUNO, extreme, extreme))
		} else {
			ties = at.Compare(ir.EQ, best, extreme)
		}
		ranked := at.Select(ties, stamps, at.Const(stamps.Type, loser))
		return at.Binary(ir.OpAnd, ties, at.Compare(ir.EQ, stamps, at.Splat(at.Reduce(pick, ranked), lanes)))
	}
	return at.Compare(ir.EQ, stamps, at.Splat(at.Reduce(pick, stamps), lanes))
}

// pickLane returns what the lanes of a mask hold, which is the same in all.
func pickLane(at ir.Builder, mask, vector *ir.Value) *ir.Value {
	bits := at.Reinterpret(vector.Type.AsInt(), vector)
	return at.Reinterpret(vector.Type.Elem(), at.Reduce(ir.OpOr, at.Select(mask, bits, at.Const(bits.Type, 0))))
}

package vectorize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// maxChampionDepth bounds the instructions between a place and the value that is compared.
const maxChampionDepth = 8

// carryChampion rewrites a search such as "if (a[i] < a[best]) best = i" to keep
// a[best] in a phi, which makes it a choice. It reports whether it did.
func (p *plan) carryChampion() bool {
	if len(p.loop.Blocks) > 1 {
		return false
	}
	for phi := range p.loop.Header.Phis() {
		c := analysis.CounterOf(p.loop, phi)
		if c.Next.Op != ir.OpSelect || c.Next.Block != phi.Block || (c.Next.Arg(1) == phi) == (c.Next.Arg(2) == phi) {
			continue
		}
		compare, other := c.Next.Arg(0), 1
		if c.Next.Arg(1) == phi {
			other = 2
		}
		if compare.Op != ir.OpICmp && compare.Op != ir.OpFCmp || compare.Arg(0) == compare.Arg(1) || !p.onlyReads() {
			continue
		}
		p.Focus(p.loop)
		for side := range 2 {
			champion, challenger := compare.Arg(side), compare.Arg(1-side)
			if champion == phi || !p.mirrors(champion, challenger, phi, c.Next.Arg(other), maxChampionDepth) {
				continue
			}
			first := p.substitute(champion, phi, phi.Arg(p.loop.EntryIndex()), p.loop.Preheader().Last())
			kept, args := phi.Block.NewPhi(champion.Type), [2]*ir.Value{}
			next := ir.Before(c.Next).Select(compare, challenger, challenger)
			next.SetArg(3-other, kept)
			args[p.loop.EntryIndex()], args[p.loop.LatchIndex()] = first, next
			kept.AddArg(args[0])
			kept.AddArg(args[1])
			compare.SetArg(side, kept)
			ssa.RemoveIfDead(champion)
			return true
		}
	}
	return false
}

func (p *plan) onlyReads() bool {
	return !slices.ContainsFunc(slices.Collect(loop.Values(p.loop)), func(v *ir.Value) bool { return v.HasEffects() && !v.Op.IsTerminator() })
}

// mirrors reports whether y is what x would be if the phi held the candidate. Then x is a function of the phi alone.
func (p *plan) mirrors(x, y, phi, candidate *ir.Value, depth int) bool {
	switch {
	case x == phi || p.loop.IsInvariant(x):
		return y == x && x != phi || x == phi && y == candidate
	case depth == 0 || !x.SameOperation(y) || !x.CanSpeculate() && x.Op != ir.OpLoad || x.Flags != y.Flags:
		return false
	case x.Op == ir.OpLoad:
		if !p.isFunctionOf(x.Arg(0), phi, depth-1) {
			return false
		}
		// The candidate's address may be computed from a wider counter.
		address := p.substitute(x.Arg(0), phi, candidate, p.latch.Last())
		defer ssa.RemoveIfDead(address)
		return p.Inductions.Of(address).Equal(p.Inductions.Of(y.Arg(0)))
	}
	for i, arg := range x.Args() {
		if !p.mirrors(arg, y.Arg(i), phi, candidate, depth-1) {
			return false
		}
	}
	return true
}

func (p *plan) isFunctionOf(v, phi *ir.Value, depth int) bool {
	if v == phi || p.loop.IsInvariant(v) {
		return true
	}
	for _, arg := range v.Args() {
		if depth == 0 || !p.isFunctionOf(arg, phi, depth-1) {
			return false
		}
	}
	return v.CanSpeculate()
}

// substitute computes, before an instruction, what v would be if the phi held another value.
func (p *plan) substitute(v, phi, other, before *ir.Value) *ir.Value {
	switch {
	case v == phi:
		return other
	case p.loop.IsInvariant(v):
		return v
	}
	return ir.Before(before).Repeat(v, func(arg *ir.Value) *ir.Value { return p.substitute(arg, phi, other, before) })
}

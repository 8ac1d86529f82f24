package vectorize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
)

// A detour is code that the source calls unlikely, and that has no vector form:
// the library's mending of a complex product that came out as NaN. The vector
// loop leaves it out. It makes its stores last, and before them leaves the rest
// to the scalar loop if some lane would have taken a detour.

// findDetours lists the unlikely edges behind which a call hides, and notes the blocks that they lead to.
func (p *plan) findDetours() refusal {
	p.detours = p.detours[:0]
	p.avoided.Clear()
	for _, b := range p.loop.Blocks {
		branch := b.Last()
		if branch.Op != ir.OpBranch || branch.Aux == 0 || b == p.latch || p.avoided.Get(b.ID) {
			continue
		}
		edge := 0
		if branch.Aux == ir.Likely {
			edge = 1
		}
		entry := b.Succ(edge)
		behind := func(block *ir.Block) bool { return p.Dom.Dominates(entry, block) }
		if len(entry.Preds) > 1 || p.always(entry) || !slices.ContainsFunc(p.loop.Blocks, func(block *ir.Block) bool { return behind(block) && hasCall(block) }) {
			continue
		}
		p.detours = append(p.detours, entry)
		for _, block := range p.loop.Blocks {
			p.avoided.Set(block.ID, p.avoided.Get(block.ID) || behind(block))
		}
	}
	// A block that only detours lead to is part of them.
	for _, b := range p.loop.Blocks[1:] {
		if !p.avoided.Get(b.ID) && !slices.ContainsFunc(b.Preds, func(e ir.Edge) bool { return !p.avoided.Get(e.Block.ID) }) {
			p.detours = p.detours[:0]
			p.avoided.Clear()
		}
	}
	return ""
}

func hasCall(b *ir.Block) bool {
	for v := range b.Values() {
		if v.Op == ir.OpCall {
			return true
		}
	}
	return false
}

// values yields the instructions of the loop, but for those of detours.
func (p *plan) values(yield func(*ir.Value) bool) {
	for v := range loop.Values(p.loop) {
		if !p.avoided.Get(v.Block.ID) && !yield(v) {
			return
		}
	}
}

// usualArg returns the one value that a phi takes from outside detours, or nil if it takes several or none is involved.
func (p *plan) usualArg(phi *ir.Value) (usual *ir.Value) {
	if len(p.detours) == 0 || phi.Op != ir.OpPhi || phi.Block == p.loop.Header {
		return nil
	}
	for i, arg := range phi.Args() {
		if !p.avoided.Get(phi.Block.Pred(i).ID) {
			if usual != nil && usual != arg {
				return nil
			}
			usual = arg
		}
	}
	return usual
}

// checkDetours makes sure that the scalar loop can take over at the start of any vector iteration, and puts the stores last.
func (p *plan) checkDetours() refusal {
	if len(p.detours) == 0 {
		return ""
	}
	resumable := len(p.carried) == 0 && len(p.roots) == 0
	for v := range p.values {
		fromDetour := v.Op == ir.OpPhi && slices.ContainsFunc(v.Block.Preds, func(e ir.Edge) bool { return p.avoided.Get(e.Block.ID) })
		resumable = resumable && (!fromDetour || p.usualArg(v) != nil) && (v.CanSpeculate() || !v.Op.IsPure())
	}
	// Later lanes run ahead of a detour, so it must not be what makes them safe.
	for v := range loop.Values(p.loop) {
		if p.avoided.Get(v.Block.ID) {
			resumable = resumable && !v.MayWrite() && !v.MayNotContinue() &&
				!slices.ContainsFunc(v.Block.Succs, func(e ir.Edge) bool { return !p.avoided.Get(e.Block.ID) && !p.always(e.Block) })
		}
	}
	if !resumable || slices.ContainsFunc(p.accesses, func(a access) bool { return a.masked || a.pattern == scattered || a.isFinalStore() }) {
		return "it holds a rare call" + p.at(p.detours[0].Last()) + ", which has no vector form; for complex products, -ffast-math removes it"
	}
	return ""
}

// order returns when an access is made, among those of a vector iteration.
func (p *plan) order(a *access) int {
	if len(p.detours) > 0 && a.Op == ir.OpStore {
		return len(p.accesses) + a.position
	}
	return a.position
}

// strays returns whether some lane may take a detour.
func (b *body) strays() (some *ir.Value) {
	for _, entry := range b.plan.detours {
		var mask *ir.Value
		// To test more lanes for a NaN is safe, and saves taking a woven vector apart.
		var entering update
		b.plan.requireEdge(&entering, entry.Preds[0])
		for _, l := range entering.when {
			if test := l.cond; mask == nil && l.holds && isNaNTest(test) {
				if wide := b.wovenInto.Get(b.Vector(test.Arg(0)).ID); wide != nil {
					mask = b.Body.Compare(ir.FUNO, wide, wide)
				}
			}
		}
		if mask == nil {
			mask = b.Mask(entry)
		}
		if here := b.Body.Reduce(ir.OpOr, mask); some == nil {
			some = here
		} else {
			some = b.Body.Binary(ir.OpOr, some, here)
		}
	}
	return some
}

func isNaNTest(v *ir.Value) bool {
	return v.Op == ir.OpFCmp && v.Cond() == ir.FUNO && (v.Arg(1) == v.Arg(0) || v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux == 0)
}

// leaveIfStraying moves a stage's stores behind its test for detours.
func (p *plan) leaveIfStraying(prelude *loop.Prelude, stage *loop.Stage, resumed func(at ir.Builder, phi *ir.Value) *ir.Value) {
	var stores []*ir.Value
	for v := range stage.Header.Values() {
		if v.Op == ir.OpStore {
			stores = append(stores, v)
		}
	}
	rest := prelude.LeaveIf(stage, p.body.straying, resumed)
	for _, v := range stores {
		v.MoveToEnd(rest)
	}
}

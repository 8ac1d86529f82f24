package scalar

import (
	"cmp"

	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// SCCP finds the values that are constant along every path that can be taken,
// and removes the other paths.
//
// It assumes nothing. It guarantees that no branch on a constant is left. It is
// Wegman and Zadeck, "Constant Propagation with Conditional Branches" (1991).
func SCCP(ctx *pass.Context, f *ir.Func) bool {
	p := pass.Scratch[propagator](ctx)
	p.solve(f)
	changed, shape := false, f.Shape()
	for _, b := range f.Blocks {
		if !p.firstEdge.Has(b.ID) {
			continue
		}
		for v := range b.Values() {
			if constant := p.states.Get(v.ID); constant != nil && constant != v {
				v.ReplaceWith(constant)
				changed = true
			}
		}
	}
	for _, b := range f.Blocks {
		if last := b.Last(); isChoice(last) && last.Arg(0).Op == ir.OpConst {
			b.JumpToSucc(edgeTaken(last, last.Arg(0)))
		}
	}
	if f.Shape() != shape {
		f.RemoveUnreachable()
	}
	return changed || f.Shape() != shape
}

func isChoice(terminator *ir.Value) bool {
	return terminator.Op == ir.OpBranch || terminator.Op == ir.OpSwitch
}

type propagator struct {
	f *ir.Func
	// states holds nothing for a value not yet computed, then a constant, then the value itself.
	states ir.Table[ir.ValueID, *ir.Value]
	// firstEdge gives each reached block its place in taken, which has an entry for each predecessor.
	firstEdge ir.Table[ir.BlockID, int]
	taken     []bool
	blocks    []*ir.Block
	values    []*ir.Value
	args      []*ir.Value
}

func (p *propagator) solve(f *ir.Func) {
	p.f, p.taken = f, p.taken[:0]
	p.states.Clear()
	p.firstEdge.Clear()
	p.reach(f.Entry())
	for len(p.values)+len(p.blocks) > 0 {
		if last := len(p.values) - 1; last >= 0 {
			v := p.values[last]
			p.values = p.values[:last]
			p.propagate(v)
			continue
		}
		b := p.blocks[len(p.blocks)-1]
		p.blocks = p.blocks[:len(p.blocks)-1]
		for v := b.First(); v != nil; v = v.Next() {
			if v.Op != ir.OpPhi {
				p.visit(v)
			}
		}
	}
}

func (p *propagator) reach(b *ir.Block) {
	p.firstEdge.Set(b.ID, len(p.taken))
	p.taken = append(p.taken, make([]bool, len(b.Preds))...)
	p.blocks = append(p.blocks, b)
}

func (p *propagator) take(e ir.Edge) {
	if !p.firstEdge.Has(e.Block.ID) {
		p.reach(e.Block)
	}
	if taken := &p.taken[p.firstEdge.Get(e.Block.ID)+e.Index]; !*taken {
		*taken = true
		for phi := range e.Block.Phis() {
			p.lower(phi, p.state(phi.Arg(e.Index)))
		}
	}
}

func (p *propagator) state(v *ir.Value) *ir.Value {
	if v.Block == nil {
		return v
	}
	return p.states.Get(v.ID)
}

// lower merges a state into v's. An undefined value gives way to any constant.
func (p *propagator) lower(v, state *ir.Value) {
	old := p.states.Get(v.ID)
	if state == nil || old == v || old == state || old != nil && state.Op == ir.OpUndef {
		return
	}
	if !state.IsConstant() || old != nil && old.Op != ir.OpUndef {
		state = v
	}
	p.states.Set(v.ID, state)
	p.values = append(p.values, v)
}

func (p *propagator) propagate(v *ir.Value) {
	for use := range v.Uses() {
		switch user := use.User(); {
		case !p.firstEdge.Has(user.Block.ID) || p.states.Get(user.ID) == user:
		case user.Op != ir.OpPhi:
			p.visit(user)
		case p.taken[p.firstEdge.Get(user.Block.ID)+use.Index()]:
			p.lower(user, p.state(v))
		}
	}
}

func (p *propagator) visit(v *ir.Value) {
	if !v.Op.IsTerminator() {
		p.lower(v, p.evaluate(v))
		return
	}
	if isChoice(v) {
		switch cond := p.state(v.Arg(0)); {
		case cond == nil:
			return
		case cond.Op == ir.OpConst:
			p.take(v.Block.Succs[edgeTaken(v, cond)])
			return
		}
	}
	p.states.Set(v.ID, v)
	for _, e := range v.Block.Succs {
		p.take(e)
	}
}

func (p *propagator) evaluate(v *ir.Value) *ir.Value {
	if !v.Op.IsPure() && (v.Op != ir.OpLoad || !v.IsSimple()) {
		return v
	}
	p.args = p.args[:0]
	for _, arg := range v.Args() {
		state := p.state(arg)
		if state == nil {
			return nil
		}
		p.args = append(p.args, state)
	}
	var constant *ir.Value
	switch {
	case v.Op == ir.OpLoad:
		constant = simplify.LoadConstant(p.f, v.Type, p.args[0])
	case v.Op == ir.OpSelect && (p.args[0].Op == ir.OpConst || p.args[1] == p.args[2]):
		if constant = p.args[1]; p.args[0].IsIntConst(0) {
			constant = p.args[2]
		}
	case len(p.args) == 2 && absorbs(v.Op, p.args[0]):
		constant = p.args[0]
	case len(p.args) == 2 && absorbs(v.Op, p.args[1]):
		constant = p.args[1]
	default:
		constant = simplify.Fold(v, p.args...)
	}
	return cmp.Or(constant, v)
}

// absorbs reports whether op gives x whatever its other argument.
func absorbs(op ir.Op, x *ir.Value) bool {
	return (op == ir.OpAnd || op == ir.OpMul) && x.IsIntConst(0) || op == ir.OpOr && x.IsIntConst(-1)
}

package memory

// SSA construction for slots that are only loaded and stored whole: phis go in
// the iterated dominance frontier of the stores, where the slot is live (Cytron
// et al., "Efficiently computing static single assignment form and the control
// dependence graph", 1991; Choi, Cytron and Ferrante, POPL 1991).

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

type variable struct {
	slot *ir.Value
	typ  ir.Type
	// stores lists the blocks that write it, and exposed those that read it first.
	stores, exposed blockList
	// lastSeen and lastStore are blocks, for the scan; current is for renaming.
	lastSeen, lastStore *ir.Block
	current             *ir.Value
}

// assignment is a value that a variable had, to be restored after a subtree of the dominator tree.
type assignment struct {
	variable *variable
	old      *ir.Value
	depth    int
}

type promoter struct {
	// exposedSlot says that the last run freed a slot's address from memory.
	exposedSlot bool

	dom       *analysis.DomTree
	variables []variable
	// number gives one more than the index of the variable of a slot or a new phi.
	number   ir.Table[ir.ValueID, int32]
	accesses []*ir.Value
	phis     []*ir.Value
	undo     []assignment

	lists         blockLists
	frontiers     frontiers
	live, defines ir.Table[ir.BlockID, bool]
	work          []*ir.Block
}

// wholeType returns the one type in which a slot is accessed, if nothing else is done with it.
func wholeType(slot *ir.Value) (t ir.Type, ok bool) {
	for use := range slot.Uses() {
		user := use.User()
		accessed := user.Type
		if user.Op == ir.OpStore && use.Index() == 0 {
			accessed = user.Arg(1).Type
		} else if user.Op != ir.OpLoad {
			return t, false
		}
		if t != ir.Void && t != accessed || !user.IsSimple() {
			return t, false
		}
		t = accessed
	}
	return t, true
}

func (p *promoter) promote(f *ir.Func) bool {
	p.variables, p.exposedSlot = p.variables[:0], false
	p.number.Clear()
	for v := f.Entry().First(); v != nil; v = v.Next() {
		if v.Op != ir.OpAlloca {
			continue
		}
		if t, ok := wholeType(v); ok {
			p.variables = append(p.variables, variable{slot: v, typ: t})
			p.number.Set(v.ID, int32(len(p.variables)))
		}
	}
	if len(p.variables) == 0 {
		return false
	}
	p.dom, p.phis = analysis.Dominators(f), p.phis[:0]
	p.lists.reset()
	p.frontiers.reset()
	p.scan()
	for i := range p.variables {
		p.placePhis(i)
	}
	p.rename(f)
	for _, v := range p.variables {
		v.slot.Remove()
	}
	for _, phi := range p.phis {
		if only := ssa.TrivialPhiValue(phi); only != nil {
			phi.ReplaceWith(only)
		}
	}
	return true
}

// scan lists the accesses in dominator order, and each variable's blocks.
func (p *promoter) scan() {
	p.accesses = p.accesses[:0]
	for _, b := range p.dom.Preorder {
		for v := b.First(); v != nil; v = v.Next() {
			if v.Op != ir.OpLoad && v.Op != ir.OpStore || !p.number.Has(v.Arg(0).ID) {
				continue
			}
			p.accesses = append(p.accesses, v)
			x := p.variableOf(v.Arg(0))
			if v.Op == ir.OpStore && x.lastStore != b {
				x.lastStore = b
				p.lists.push(&x.stores, b)
			} else if x.lastSeen != b {
				p.lists.push(&x.exposed, b)
			}
			x.lastSeen = b
		}
	}
}

func (p *promoter) variableOf(v *ir.Value) *variable { return &p.variables[p.number.Get(v.ID)-1] }

// needsPhis is false when one block's store comes before every load.
func (p *promoter) needsPhis(x *variable) bool {
	if x.exposed == 0 || x.stores == 0 {
		return false
	}
	for b := range p.lists.all(x.stores) {
		if b != x.lastStore {
			return true
		}
	}
	for b := range p.lists.all(x.exposed) {
		if b == x.lastStore || !p.dom.Dominates(x.lastStore, b) {
			return true
		}
	}
	return false
}

func (p *promoter) placePhis(index int) {
	x := &p.variables[index]
	if !p.needsPhis(x) {
		return
	}
	p.frontiers.compute(p.dom)
	p.defines.Clear()
	for b := range p.lists.all(x.stores) {
		p.defines.Set(b.ID, true)
	}
	p.findLive(x)
	p.work = p.lists.appendTo(p.work[:0], x.stores)
	undef := x.slot.Block.Func.Undef(x.typ)
	for i := 0; i < len(p.work); i++ {
		for join := range p.frontiers.of(p.work[i]) {
			if !p.live.Get(join.ID) {
				continue
			}
			p.live.Set(join.ID, false)
			phi := join.NewPhi(x.typ)
			for range join.Preds {
				phi.AddArg(undef)
			}
			p.number.Set(phi.ID, int32(index+1))
			p.phis = append(p.phis, phi)
			if !p.defines.Has(join.ID) {
				p.work = append(p.work, join)
			}
		}
	}
}

// findLive marks the blocks at whose start the variable's value is needed.
func (p *promoter) findLive(x *variable) {
	p.live.Clear()
	p.work = p.lists.appendTo(p.work[:0], x.exposed)
	for _, b := range p.work {
		p.live.Set(b.ID, true)
	}
	for i := 0; i < len(p.work); i++ {
		for _, e := range p.work[i].Preds {
			if pred := e.Block; !p.live.Has(pred.ID) && !p.defines.Has(pred.ID) {
				p.live.Set(pred.ID, true)
				p.work = append(p.work, pred)
			}
		}
	}
}

func (p *promoter) rename(f *ir.Func) {
	p.undo = p.undo[:0]
	accesses := p.accesses
	for _, b := range p.dom.Preorder {
		depth := p.dom.Depth(b)
		for n := len(p.undo); n > 0 && p.undo[n-1].depth >= depth; n-- {
			p.undo[n-1].variable.current, p.undo = p.undo[n-1].old, p.undo[:n-1]
		}
		for phi := b.First(); phi.Op == ir.OpPhi && p.number.Has(phi.ID); phi = phi.Next() {
			p.assign(p.variableOf(phi), phi, depth)
		}
		for ; len(accesses) > 0 && accesses[0].Block == b; accesses = accesses[1:] {
			v := accesses[0]
			switch x := p.variableOf(v.Arg(0)); {
			case v.Op == ir.OpStore:
				p.exposedSlot = p.exposedSlot || x.typ == ir.Ptr && analysis.UnderlyingObject(v.Arg(1)).Op == ir.OpAlloca
				p.assign(x, v.Arg(1), depth)
				v.Remove()
			case x.current == nil:
				v.ReplaceWith(f.Undef(x.typ))
			default:
				v.ReplaceWith(x.current)
			}
		}
		for _, e := range b.Succs {
			for phi := e.Block.First(); phi.Op == ir.OpPhi && p.number.Has(phi.ID); phi = phi.Next() {
				if current := p.variableOf(phi).current; current != nil {
					phi.SetArg(e.Index, current)
				}
			}
		}
	}
}

func (p *promoter) assign(x *variable, value *ir.Value, depth int) {
	p.undo = append(p.undo, assignment{x, x.current, depth})
	x.current = value
}

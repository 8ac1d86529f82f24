package loop

// Promotion, a part of invariant motion, keeps a location that a loop stores to
// in a register (Cooper and Lu, "Register Promotion in C Programs", 1997). The
// stores sink to the exits only if nothing else may see them and the loop was
// sure to store, so no store is added that another thread could race with.
// Otherwise they stay, and only the loads go.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// maxPromotions bounds the locations tried in one loop.
const maxPromotions = 32

// cell is a location at an invariant address, with its accesses in the order of the loop's blocks.
type cell struct {
	analysis.Location
	typ      ir.Type
	align    int64
	accesses []*ir.Value
	// observed says that something else in the loop may read it.
	observed bool
}

func (m *mover) promoteAll() (changed bool) {
	if len(m.writers) > maxWriters {
		return false
	}
	var store [maxPromotions]*ir.Value
	tried := store[:0]
	for _, w := range m.writers {
		if w.Op != ir.OpStore || !m.loop.IsInvariant(w.Arg(0)) || slices.Contains(tried, w.Arg(0)) || !m.isWorthwhile(w.Block) {
			continue
		}
		tried = append(tried, w.Arg(0))
		if c, ok := m.findCell(w); ok && m.promote(&c) {
			changed, m.changed = true, true
		}
		if len(tried) == maxPromotions {
			break
		}
	}
	return changed
}

// findCell collects the accesses to a store's location, unless something else may change it.
func (m *mover) findCell(store *ir.Value) (cell, bool) {
	c := cell{Location: analysis.LocationOf(store), typ: store.Arg(1).Type, align: store.Align(), observed: m.leavesByCall}
	isMember := func(v *ir.Value) bool {
		return v.IsSimple() && (v.Op == ir.OpLoad && v.Type == c.typ || v.Op == ir.OpStore && v.Arg(1).Type == c.typ) &&
			m.loop.IsInvariant(v.Arg(0)) && m.Aliases.Alias(analysis.LocationOf(v), c.Location) == analysis.MustAlias
	}
	// Most cells fail at one of the first writers, before all accesses need be looked at.
	if slices.ContainsFunc(m.writers, func(v *ir.Value) bool { return m.loop.Contains(v.Block) && !isMember(v) && m.mayModify(v, c.Location) }) {
		return cell{}, false
	}
	m.accesses = slices.DeleteFunc(m.accesses, func(v *ir.Value) bool { return !m.loop.Contains(v.Block) })
	for _, v := range m.accesses {
		if isMember(v) {
			c.accesses = append(c.accesses, v)
			c.Tag, c.align = analysis.CommonTag(c.Tag, v.Tag), min(c.align, v.Align())
		}
	}
	members := c.accesses
	for _, v := range m.accesses {
		switch {
		case len(members) > 0 && v == members[0]:
			members = members[1:]
		case m.mayModify(v, c.Location):
			return cell{}, false
		case !c.observed:
			c.observed = m.Aliases.MayEverRead(v, c.Location) && !m.staysClear(v, c.Location)
		}
	}
	return c, true
}

func (m *mover) promote(c *cell) bool {
	f := m.preheader.Func
	readable := analysis.Dereferenceable(f, c.Pointer, c.Size)
	writable := readable && (m.isOwn(c.Pointer) || m.isCheapTally(c.Pointer))
	hasLoad := false
	for _, v := range c.accesses {
		readable = readable || m.certain.Has(v.ID)
		writable = writable || m.certain.Has(v.ID) && v.Op == ir.OpStore
		hasLoad = hasLoad || v.Op == ir.OpLoad
	}
	if m.Target.IsInterpreted() {
		// The cell may hold nothing yet, so the load before the loop must be one that was sure to come first, or go unused.
		readable = m.certain.Has(c.accesses[0].ID)
	}
	sink := writable && !c.observed && !m.mayBeReused(c)
	if !readable || !sink && !hasLoad {
		return false
	}
	first := m.outside(c.accesses[0]).Load(c.typ, c.Pointer, c.align)
	first.Tag = c.Tag
	m.forwardStores(c, first)
	if sink {
		for _, exit := range exitBlocks(m.loop) {
			ir.Before(exit.Body()).At(first.Pos).Store(c.Pointer, m.Updater.AtStart(exit), c.align).Tag = c.Tag
		}
	}
	for _, v := range c.accesses {
		switch {
		case v.Op == ir.OpFreeze:
			v.ReplaceWith(v.Arg(0))
		case sink:
			v.Remove()
		}
	}
	if first.NumUses() == 0 {
		first.Remove()
	}
	return true
}

// mayBeReused reports whether a store of another type may take over the cell's
// memory between its last access and an exit, where the sunk store would undo that.
func (m *mover) mayBeReused(c *cell) bool {
	m.searched.Clear()
	var work []*ir.Block
	search := func(b *ir.Block) {
		if m.loop.Contains(b) && !m.searched.Has(b.ID) {
			m.searched.Set(b.ID, true)
			work = append(work, b)
		}
	}
	for _, exit := range m.loop.Exits() {
		search(exit.Block)
	}
	for i := 0; i < len(work); i++ {
		v := work[i].Last()
		for ; v != nil && (v.Op.IsPure() || !slices.Contains(c.accesses, v)); v = v.Prev() {
			if m.mayModify(v, c.Untyped()) {
				return true
			}
		}
		for n := 0; v == nil && n < len(work[i].Preds); n++ {
			search(work[i].Pred(n))
		}
	}
	return false
}

// isOwn reports whether a store that the program would not make can do no harm. Until
// it is written, what a restrict parameter points to may be read-only, or shared.
func (m *mover) isOwn(pointer *ir.Value) bool {
	params := m.preheader.Func.Sig.Params
	return m.Aliases.IsPrivate(pointer) && m.Aliases.AllObjects(pointer, func(object *ir.Value) bool {
		return object.Op != ir.OpParam || params[object.Aux].Attrs&(ir.ByVal|ir.StructRet) != 0
	})
}

// isCheapTally is isOwn for a variable that no other thread can find, as coverage counters are.
// There may be many of those, so only a loop that could be vectorized is given their registers.
func (m *mover) isCheapTally(pointer *ir.Value) bool {
	const maxBlocks = 10
	return m.loop.Height == 0 && len(m.loop.Blocks) <= maxBlocks && isThreadsOwn(pointer)
}

// forwardStores turns a cell's loads into copies of the values stored. They
// cannot go yet, since one may itself be stored.
func (m *mover) forwardStores(c *cell, first *ir.Value) {
	m.Updater.Start(m.preheader.Func, c.typ)
	m.Updater.Define(m.preheader, first)
	for _, v := range c.accesses {
		if v.Op == ir.OpStore {
			m.Updater.Define(v.Block, v.Arg(1))
		}
	}
	var stored *ir.Value
	for _, v := range c.accesses {
		switch {
		case v.Op == ir.OpStore:
			stored = v
		case stored != nil && stored.Block == v.Block:
			v.Reset(ir.OpFreeze, stored.Arg(1))
		default:
			v.Reset(ir.OpFreeze, m.Updater.AtStart(v.Block))
		}
	}
}

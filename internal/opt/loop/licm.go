package loop

// Invariant motion moves what a loop computes the same in every iteration to
// its preheader, inner loops first (Aho, Lam, Sethi and Ullman, 9.1.7). It
// works best on rotated loops. It never makes a program trap or touch memory
// that it would not have, and changes no edges beyond the canonical form.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

const (
	// maxWriters bounds the alias questions for one load.
	maxWriters = 200
	// In a loop of more instructions than this, such as an interpreter's, values
	// from conditional code would crowd the hot ones out of the registers.
	largeLoop = 150
	// oftenShare is the part of a large loop's iterations in which a block must run to be hoisted from.
	oftenShare = 0.3
)

type mover struct {
	*Tools
	loop      *analysis.Loop
	preheader *ir.Block
	latch     *ir.Block
	large     bool
	// leavesByCall says that some call may not return.
	leavesByCall      bool
	accesses, writers []*ir.Value
	// certain holds the instructions that run whenever the preheader does.
	certain  ir.Table[ir.ValueID, bool]
	searched ir.Table[ir.BlockID, bool]
	// profile is made when it is first needed.
	profile *analysis.Profile
	changed bool
}

// LICM is the pass that moves invariant code, and memory that can live in a register, out of loops.
func LICM(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil {
		return false
	}
	m := pass.Scratch[mover](ctx)
	m.Tools, m.profile, m.changed = t, nil, changed
	for loop := range t.insideOut() {
		m.survey(loop)
		m.hoistAll()
		if m.promoteAll() {
			// Stores that have left no longer hold loads back.
			m.survey(loop)
			m.hoistAll()
		}
	}
	return m.changed
}

func (m *mover) survey(loop *analysis.Loop) {
	m.loop, m.preheader, m.latch, m.leavesByCall = loop, loop.Preheader(), loop.Latch(), false
	m.accesses, m.writers = m.accesses[:0], m.writers[:0]
	m.certain.Clear()
	m.Focus(loop)
	size, mayHaveLeft := 0, false
	for _, b := range loop.Blocks {
		mayHaveLeft = mayHaveLeft || b != loop.Header && m.startsUncertainCycle(b)
		always := m.Dom.Dominates(b, m.latch)
		for v := range b.Values() {
			size++
			if always && !mayHaveLeft {
				m.certain.Set(v.ID, true)
			}
			if v.Op.IsPure() {
				continue
			}
			if v.MayNotContinue() {
				mayHaveLeft, m.leavesByCall = true, true
			}
			if v.MayWrite() {
				m.writers = append(m.writers, v)
			}
			if v.MayWrite() || v.MayRead() {
				m.accesses = append(m.accesses, v)
			}
		}
		mayHaveLeft = mayHaveLeft || slices.ContainsFunc(b.Succs, func(e ir.Edge) bool { return !loop.Contains(e.Block) })
	}
	m.large = size > largeLoop || m.Target.IsInterpreted()
}

// startsUncertainCycle reports whether an edge leads back to b, in a cycle that
// may never end, or that may be entered elsewhere and left without passing b.
func (m *mover) startsUncertainCycle(b *ir.Block) bool {
	return slices.ContainsFunc(b.Preds, func(e ir.Edge) bool {
		return m.Nest.Place(e.Block) >= m.Nest.Place(b) && (b.Hints&ir.HintFinite == 0 || !m.Dom.Dominates(b, e.Block))
	})
}

// isWorthwhile reports whether b runs often enough for its values to hold registers throughout the loop.
func (m *mover) isWorthwhile(b *ir.Block) bool {
	if !m.large || m.Dom.Dominates(b, m.latch) {
		return true
	}
	return m.runsOften(b)
}

func (m *mover) runsOften(b *ir.Block) bool {
	if m.profile == nil {
		m.profile = analysis.EstimateProfile(b.Func)
	}
	return m.profile.Frequency(b) >= oftenShare*m.profile.Frequency(m.loop.Header)
}

func (m *mover) hoistAll() {
	for _, b := range m.loop.Blocks {
		if m.Nest.Of(b) != m.loop || !m.isWorthwhile(b) {
			continue
		}
		for v := range b.Values() {
			switch {
			case v.Op == ir.OpPhi:
			case !m.hasInvariantArgs(v):
				m.reassociate(v)
			case m.canHoist(v):
				v.MoveBefore(m.preheader.Last())
				m.changed = true
			case v.Op >= ir.OpSDiv && v.Op <= ir.OpURem && (v.Type == ir.I32 || v.Type == ir.I64) && !m.Target.IsInterpreted() && m.runsOften(b):
				m.hoistDivision(v)
			}
		}
	}
}

// hoistDivision moves a division that the loop might not have made. Where that would trap, it divides by 1.
func (m *mover) hoistDivision(v *ir.Value) {
	b := m.outside(v)
	x, y := b.Unary(ir.OpFreeze, v.Arg(0)), b.Unary(ir.OpFreeze, v.Arg(1))
	is := func(v *ir.Value, n int64) *ir.Value { return b.Compare(ir.EQ, v, b.Const(v.Type, n)) }
	traps := is(y, 0)
	if v.Op.IsSignedDivision() {
		traps = b.Binary(ir.OpOr, traps, b.Binary(ir.OpAnd, is(y, -1), is(x, analysis.MinSigned(v.Type.Bits()))))
	}
	v.ReplaceWith(b.Binary(v.Op, x, b.Select(traps, b.Const(v.Type, 1), y)))
	m.changed = true
}

func (m *mover) hasInvariantArgs(v *ir.Value) bool {
	for _, arg := range v.Args() {
		if m.loop.Contains(arg.Block) {
			return false
		}
	}
	return true
}

func (m *mover) canHoist(v *ir.Value) bool {
	f := v.Block.Func
	switch {
	case v.Op.IsPure():
		return v.CanSpeculate() || m.certain.Has(v.ID) && !v.MayRaise()
	case v.Op == ir.OpLoad:
		safe := m.certain.Has(v.ID) || analysis.Dereferenceable(f, v.Arg(0), v.Type.Size())
		return safe && v.IsSimple() && !m.isClobbered(analysis.LocationOf(v))
	case v.Op == ir.OpCall || v.Op == ir.OpIntrinsic:
		return !f.Attrs.Has(ir.StrictFP) && v.Type != ir.Tuple && !v.HasEffects() && m.certain.Has(v.ID) && !m.readsClobbered(v)
	}
	return false
}

func (m *mover) isClobbered(l analysis.Location) bool {
	if len(m.writers) > maxWriters {
		return !m.Aliases.IsConstant(l.Pointer)
	}
	return slices.ContainsFunc(m.writers, func(w *ir.Value) bool { return m.mayModify(w, l) })
}

func (m *mover) mayModify(v *ir.Value, l analysis.Location) bool {
	return m.Aliases.MayEverModify(v, l) && !m.staysClear(v, l)
}

// staysClear reports whether v is an access that moves through the same array
// as an invariant location, as a[j] does for j > i, and never reaches it.
func (m *mover) staysClear(v *ir.Value, l analysis.Location) bool {
	if v.Op != ir.OpLoad && v.Op != ir.OpStore || !v.IsSimple() || len(m.loop.Children) > 0 ||
		!analysis.SameObject(analysis.UnderlyingObject(v.Arg(0)), analysis.UnderlyingObject(l.Pointer)) {
		return false
	}
	moving, isAffine := m.Inductions.Footprint(analysis.LocationOf(v), m.loop)
	fixed, isFixed := m.Inductions.Footprint(l, m.loop)
	return isAffine && isFixed && m.Inductions.Misses(moving, fixed, m.loop)
}

func (m *mover) readsClobbered(call *ir.Value) bool {
	return call.MayRead() && (len(m.writers) > maxWriters || slices.ContainsFunc(m.writers, func(w *ir.Value) bool {
		return w.Op != ir.OpStore || !w.IsSimple() || m.Aliases.MayEverRead(call, analysis.LocationOf(w))
	}))
}

// reassociate regroups "(varying op invariant) op invariant", and a pointer
// plus a scaled "varying + invariant", so that the invariants combine outside.
// Constants stay outermost, where addresses take them for free.
func (m *mover) reassociate(v *ir.Value) {
	if v.Op == ir.OpPtrAdd && v.Type == ir.Ptr {
		m.reassociateAddress(v)
		return
	}
	if !v.Op.IsAssociative() {
		return
	}
	inner, outer, ok := m.splitArgs(v)
	if !ok || inner.Op != v.Op || inner.NumUses() != 1 {
		return
	}
	varying, fixed, ok := m.splitArgs(inner)
	// A narrow sum's flags are what lets it be widened, and they do not survive regrouping.
	if !ok || v.Type.Bits() < 64 && v.Flags&inner.Flags&(ir.NSW|ir.NUW) != 0 || v.Op == ir.OpAdd && outer.Op == ir.OpConst {
		return
	}
	v.Reset(v.Op, varying, m.outside(v).Binary(v.Op, fixed, outer))
	inner.Remove()
	m.changed = true
}

func (m *mover) reassociateAddress(v *ir.Value) {
	base, offset := v.Arg(0), v.Arg(1)
	if m.loop.IsInvariant(offset) {
		if offset.Op != ir.OpConst && base.Op == ir.OpPtrAdd && base.NumUses() == 1 && m.loop.IsInvariant(base.Arg(0)) {
			v.Reset(ir.OpPtrAdd, m.outside(v).Binary(ir.OpPtrAdd, base.Arg(0), offset), base.Arg(1))
			base.Remove()
			m.changed = true
		}
		return
	}
	sum := offset
	scaled := (offset.Op == ir.OpShl || offset.Op == ir.OpMul) && offset.Arg(1).Op == ir.OpConst
	if scaled {
		sum = offset.Arg(0)
	}
	if !m.loop.IsInvariant(base) || sum.Op != ir.OpAdd || sum.NumUses() != 1 || offset.NumUses() != 1 {
		return
	}
	varying, fixed, ok := m.splitArgs(sum)
	if !ok || fixed.Op == ir.OpConst {
		return
	}
	if scaled {
		varying = ir.Before(v).Binary(offset.Op, varying, offset.Arg(1))
		fixed = m.outside(v).Binary(offset.Op, fixed, offset.Arg(1))
	}
	v.Reset(ir.OpPtrAdd, m.outside(v).Binary(ir.OpPtrAdd, base, fixed), varying)
	ssa.RemoveIfDead(offset)
	m.changed = true
}

// splitArgs returns a commutative operation's arguments if just one of them varies.
func (m *mover) splitArgs(v *ir.Value) (varying, fixed *ir.Value, ok bool) {
	varying, fixed = v.Arg(0), v.Arg(1)
	if m.loop.IsInvariant(varying) {
		varying, fixed = fixed, varying
	}
	return varying, fixed, !m.loop.IsInvariant(varying) && m.loop.IsInvariant(fixed)
}

// outside returns a builder in the preheader, with v's position.
func (m *mover) outside(v *ir.Value) ir.Builder { return ir.Before(m.preheader.Last()).At(v.Pos) }

package loop

// Splitting divides a loop's iterations among copies of it (Wolfe's index set
// splitting, "High Performance Compilers for Parallel Computing", 1996). The
// tests, clamps and remainders that treat an array's borders do the same in
// all the iterations between, so the copy for those goes without them, and may
// become vector code. A loop that skips one iteration, or in one overwrites an
// element which it keeps reading, is cut around that iteration. It expects rotated loops with wide counters.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

const (
	maxSplitSize  = 450
	minSplitTrips = 24
	// maxBorder is how far from either end of a loop a border may reach.
	maxBorder = 16
	// modest bounds the numbers of a condition, so that their sums do not wrap.
	modest = 1 << 60

	leftover = ir.HintLeftover | ir.HintNoVectorize | ir.HintNoUnroll
)

// settled is an instruction whose value is simple between the borders: another value, less a third if that is not nil.
type settled struct{ v, is, less *ir.Value }

type splitter struct {
	*Tools
	loop  *analysis.Loop
	count *analysis.ExitCount

	settled []settled
	// conditions are not negative between the borders. Each changes by at most 1 in an iteration.
	conditions []analysis.Recurrence
}

// Split is the pass that gives a loop's irregular iterations to copies of it.
func Split(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil || t.Nest.Irreducible {
		return changed
	}
	s := pass.Scratch[splitter](ctx)
	s.Tools = t
	split := false
	for s.loop = range t.Innermost() {
		if !s.isCandidate() {
			continue
		}
		if s.findBorders(); len(s.settled) > 0 {
			ctx.Remark("split", f, Pos(s.loop), true, "loop split: the iterations between its borders need no tests of the counter")
			s.splitBorders()
			split = true
		} else if pivot, found := s.findPivot(); found {
			ctx.Remark("split", f, Pos(s.loop), true, "loop split around the one iteration that differs from the others")
			s.splitAround(pivot)
			split = true
		}
	}
	if split {
		f.RemoveUnreachable()
	}
	return changed || split
}

func (s *splitter) isCandidate() bool {
	if s.loop.Header.Hints&(ir.HintNoVectorize|ir.HintNoUnroll) != 0 {
		return false
	}
	// The loop's own test is one.
	tests, readsOnePlace := 0, false
	for v := range Values(s.loop) {
		switch v.Op {
		case ir.OpCall, ir.OpInvoke, ir.OpAsm:
			if !simplify.IsSqrtCall(v) {
				return false
			}
		case ir.OpICmp, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpAbs, ir.OpSRem, ir.OpURem:
			tests++
		case ir.OpAnd:
			if mask := v.Arg(1); mask.Op == ir.OpConst && mask.Aux >= minSplitTrips {
				tests++
			}
		case ir.OpLoad:
			readsOnePlace = readsOnePlace || s.loop.IsInvariant(v.Arg(0))
		}
	}
	if tests < 2 && !readsOnePlace || len(s.loop.Exits()) != 1 {
		return false
	}
	s.count = s.Focus(s.loop).Trips(s.loop).Exact()
	return s.count != nil && s.count.Block == s.loop.Latch() && s.count.Divisor == 1 && s.count.Max >= minSplitTrips &&
		s.sizeOf(s.loop.Blocks...) <= maxSplitSize
}

func (s *splitter) findBorders() {
	s.settled, s.conditions = s.settled[:0], s.conditions[:0]
	for v := range Values(s.loop) {
		before := len(s.conditions)
		if found := s.settle(v); found.is != nil {
			s.settled = append(s.settled, found)
		} else {
			s.conditions = s.conditions[:before]
		}
	}
}

// arg returns what an argument is between the borders.
func (s *splitter) arg(v *ir.Value, index int) *ir.Value {
	if i := slices.IndexFunc(s.settled, func(known settled) bool { return known.v == v.Arg(index) && known.less == nil }); i >= 0 {
		return s.settled[i].is
	}
	return v.Arg(index)
}

func (s *splitter) settle(v *ir.Value) settled {
	f := v.Block.Func
	either := func(cond ir.Cond, x, y, then, otherwise *ir.Value) settled {
		switch holds, known := s.decide(cond, x, y); {
		case !known:
			return settled{}
		case holds:
			return settled{v: v, is: then}
		}
		return settled{v: v, is: otherwise}
	}
	switch v.Op {
	case ir.OpICmp:
		if !v.Type.IsVector() && s.loop.Latch().Last().Arg(0) != v {
			return either(v.Cond(), s.arg(v, 0), s.arg(v, 1), f.Bool(true), f.Bool(false))
		}
	case ir.OpSelect:
		if cond := s.arg(v, 0); cond.Op == ir.OpConst {
			return settled{v: v, is: s.arg(v, 2-int(cond.Uint()))}
		}
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		x, y := s.arg(v, 0), s.arg(v, 1)
		return either(winsIf[v.Op], x, y, x, y)
	case ir.OpAbs:
		return either(ir.SGE, s.arg(v, 0), f.Const(v.Type, 0), s.arg(v, 0), nil)
	case ir.OpSRem, ir.OpURem:
		return s.settleRemainder(v, v.Arg(1))
	case ir.OpAnd:
		if mask := v.Arg(1); mask.Op == ir.OpConst && mask.Aux >= minSplitTrips && mask.Aux&(mask.Aux+1) == 0 && mask.Aux < 1<<30 {
			return s.settleRemainder(v, f.Const(v.Type, mask.Aux+1))
		}
	}
	return settled{}
}

var winsIf = [...]ir.Cond{ir.OpSMin: ir.SLE, ir.OpSMax: ir.SGE, ir.OpUMin: ir.ULE, ir.OpUMax: ir.UGE}

// number returns the recurrence that an integer is, as a signed or an unsigned number. It may add conditions.
func (s *splitter) number(v *ir.Value, signed bool) (r analysis.Recurrence, ok bool) {
	in, width := &s.Inductions, v.Type.Bits()
	if !analysis.HasAffineType(v) || v.Type == ir.Ptr || width < 32 {
		return r, false
	}
	exact := false
	if width < 64 {
		r, exact = in.Split(in.Extended(v, signed), s.loop)
	}
	if ok = exact; !exact {
		r, ok = in.Recurrence(v, s.loop)
	}
	if !ok || !r.Step.IsConst() || r.Step.Const < -1 || r.Step.Const > 1 {
		return r, false
	}
	if !exact {
		low, high := int64(-modest), int64(modest)
		s.requireBetween(analysis.Recurrence{Start: r.Start}, low, high)
		if width < 64 {
			low, high = analysis.MinSigned(width), analysis.MaxSigned(width)
		}
		if !signed {
			low = 0
		}
		s.requireBetween(r, low, high)
	}
	return r, true
}

func (s *splitter) difference(x, y analysis.Recurrence) analysis.Recurrence {
	return analysis.Recurrence{Start: s.Inductions.Sub(x.Start, y.Start), Step: s.Inductions.Sub(x.Step, y.Step)}
}

// require adds the condition that x is at least y plus a margin.
func (s *splitter) require(x, y analysis.Recurrence, margin int64) {
	d := s.difference(x, y)
	d.Start = d.Start.Plus(-margin)
	if !slices.ContainsFunc(s.conditions, func(c analysis.Recurrence) bool { return c.Start.Equal(d.Start) && c.Step.Equal(d.Step) }) {
		s.conditions = append(s.conditions, d)
	}
}

func (s *splitter) requireBetween(r analysis.Recurrence, low, high int64) {
	s.require(r, analysis.Recurrence{}, low)
	s.require(analysis.Recurrence{}, r, -high)
}

// usualSign returns the sign that a recurrence has in most iterations, if it passes zero near an end of the loop, and otherwise 0.
func (s *splitter) usualSign(r analysis.Recurrence) int64 {
	isNear := func(a analysis.Affine) bool { return a.IsConst() && max(a.Const, -a.Const) <= maxBorder }
	switch step := r.Step.Const; {
	case step != 1 && step != -1:
	case isNear(r.Start):
		return step
	case isNear(s.Inductions.AddScaled(r.Start, s.count.Distance, step)):
		return -step
	}
	return 0
}

// decide says how a comparison comes out between the borders, and adds the conditions for that.
func (s *splitter) decide(cond ir.Cond, left, right *ir.Value) (holds, known bool) {
	signed := cond.IsSigned() || cond == ir.EQ || cond == ir.NE
	x, okX := s.number(left, signed)
	y, okY := s.number(right, signed)
	if !okX || !okY {
		return false, false
	}
	switch s.usualSign(s.difference(x, y)) {
	case 0:
		return false, false
	case -1:
		x, y, cond = y, x, cond.Swapped()
	}
	holds, margin := cond&ir.Greater != 0, int64(1)
	if holds == (cond&ir.Equal != 0) {
		margin = 0
	}
	s.require(x, y, margin)
	return holds, true
}

// settleRemainder is for an index that wraps around at one end, such as (i + 1) % n or (i + n - 1) % n.
func (s *splitter) settleRemainder(v, modulus *ir.Value) settled {
	x, okX := s.number(s.arg(v, 0), v.Op != ir.OpURem)
	n, okN := s.number(modulus, v.Op != ir.OpURem)
	if !okX || !okN || !n.Step.IsZero() {
		return settled{}
	}
	found := settled{v: v, is: s.arg(v, 0)}
	if s.usualSign(s.difference(x, n)) > 0 {
		x, found.less = s.difference(x, n), modulus
	}
	if s.usualSign(x) <= 0 || s.usualSign(s.difference(x, n)) >= 0 {
		return settled{}
	}
	s.require(x, analysis.Recurrence{}, 0)
	s.require(n, x, 1)
	return found
}

// interior returns the number of the first iteration between the borders, and of the first after them.
func (s *splitter) interior(e analysis.Expander) (first, end *ir.Value) {
	f, trips := s.loop.Header.Func, e.Count(s.count, 1)
	zero := f.Const(ir.I64, 0)
	first, end = zero, e.Binary(ir.OpSMin, trips, f.Const(ir.I64, modest))
	for _, c := range s.conditions {
		switch c.Step.Const {
		case 1:
			first = e.Binary(ir.OpSMax, first, e.Expand(s.Inductions.Scale(c.Start, -1), ir.I64))
		case -1:
			end = e.Binary(ir.OpSMin, end, e.Expand(c.Start.Plus(1), ir.I64))
		default:
			// All ones if it fails.
			fails := e.Binary(ir.OpAShr, e.Expand(c.Start, ir.I64), f.Const(ir.I64, 63))
			end = e.Binary(ir.OpOr, end, fails)
		}
	}
	first = e.Binary(ir.OpUMin, first, trips)
	return first, e.Binary(ir.OpSMax, end, first)
}

func (s *splitter) splitBorders() {
	Close(s.Dom, s.loop, &s.Updater)
	e := s.Inductions.Expander()
	first, end := s.interior(e)
	p := NewPrelude(s.loop, e, s.count, false)
	p.Span(s.Tools, first, leftover, nil)
	p.Span(s.Tools, end, s.loop.Header.Hints, s.simplifyCopy)
	p.Finish()
	s.loop.Header.Hints |= leftover
}

func (s *splitter) simplifyCopy() {
	for _, known := range s.settled {
		v, is := s.Cloner.Value(known.v), s.Cloner.Value(known.is)
		if known.less != nil {
			if is = ir.Before(v).Binary(ir.OpSub, is, s.Cloner.Value(known.less)).WithFlags(ir.NUW); v.Op != ir.OpURem {
				is.Flags |= ir.NSW
			}
		}
		v.ReplaceUses(is)
		s.Cloner.Map(known.v, is)
	}
}

// findPivot returns the number of an iteration, anywhere in the loop, that keeps the others from being vector code.
func (s *splitter) findPivot() (pivot analysis.Affine, found bool) {
	if pivot, found = s.findException(); !found {
		pivot, found = s.findOverwrite()
	}
	return pivot, found
}

// findException is for numerical work that leaves out one iteration, as in "if (j == i) continue". It settles the test.
func (s *splitter) findException() (pivot analysis.Affine, found bool) {
	branch := s.loop.Header.Last()
	if branch.Op != ir.OpBranch || len(s.loop.Blocks) == 1 || !slices.ContainsFunc(slices.Collect(Values(s.loop)), func(v *ir.Value) bool { return v.Op == ir.OpFMul }) {
		return pivot, false
	}
	test := branch.Arg(0)
	if test.Op != ir.OpICmp || !test.Cond().IsEquality() || !analysis.HasAffineType(test.Arg(0)) {
		return pivot, false
	}
	// These are equal modulo 2^64 just when the arguments are equal.
	in := &s.Inductions
	gap, ok := in.Split(in.Sub(in.Extended(test.Arg(0), true), in.Extended(test.Arg(1), true)), s.loop)
	if step := gap.Step.Const; !ok || !gap.Step.IsConst() || step != 1 && step != -1 || test.Arg(0).Type == ir.Ptr {
		return pivot, false
	}
	s.settled = append(s.settled, settled{v: test, is: branch.Block.Func.Bool(test.Cond() == ir.NE)})
	return in.Scale(gap.Start, -gap.Step.Const), true
}

// findOverwrite is for a store that reaches what a load reads in every iteration, where an outer loop's counter or the like says.
func (s *splitter) findOverwrite() (pivot analysis.Affine, found bool) {
	in := &s.Inductions
	var loads, stores []analysis.Recurrence
	for v := range Values(s.loop) {
		if v.Op != ir.OpStore && (v.Op != ir.OpLoad || !s.loop.IsInvariant(v.Arg(0))) {
			continue
		}
		switch r, ok := in.Recurrence(v.Arg(0), s.loop); {
		case ok && v.Op == ir.OpLoad:
			loads = append(loads, r)
		case ok && r.Step.IsConst() && r.Step.Const == v.Arg(1).Type.Size():
			stores = append(stores, r)
		case v.Op == ir.OpStore:
			return pivot, false
		}
	}
	for _, store := range stores {
		for _, load := range loads {
			gap := in.Sub(load.Start, store.Start)
			if len(gap.Terms) == 1 && gap.Terms[0].Coefficient == store.Step.Const && gap.Const%store.Step.Const == 0 && in.Base(gap) == nil {
				term := analysis.AffineTerm{Coefficient: 1, Factors: gap.Terms[0].Factors}
				pivot = analysis.Affine{Const: gap.Const / store.Step.Const, Terms: []analysis.AffineTerm{term}}
				return pivot, !pivot.SameTerms(s.count.Distance)
			}
		}
	}
	return pivot, false
}

// splitAround leaves the original only a count so large that it wraps to none.
func (s *splitter) splitAround(pivot analysis.Affine) {
	Close(s.Dom, s.loop, &s.Updater)
	e := s.Inductions.Expander()
	trips, at := e.Count(s.count, 1), e.Expand(pivot, ir.I64)
	before := e.Binary(ir.OpUMin, at, trips)
	after := e.Binary(ir.OpAdd, before, e.Resize(e.Compare(ir.ULT, at, trips), ir.I64, false))
	p := NewPrelude(s.loop, e, s.count, false)
	p.Span(s.Tools, before, s.loop.Header.Hints, s.simplifyCopy)
	p.Span(s.Tools, after, leftover, nil)
	p.Span(s.Tools, trips, s.loop.Header.Hints, s.simplifyCopy)
	p.Finish()
	s.loop.Header.Hints |= leftover
}

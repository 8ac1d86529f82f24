package loop

// Strength reduction gives an inner loop as few counters as its addresses need
// (Cocke and Kennedy, "An Algorithm for Reduction of Operator Strength", 1977).
// Accesses that move at one speed share an index, scaled as the target allows,
// or a pointer; products of a counter become counters; and the exit test moves
// to a counter that is needed anyway. It runs last, since simplification would
// undo it. Addresses come out as ptradd(ptradd(base, shl(index, k)), constant),
// and each increment follows the last use of the value that it replaces.

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

// maxStreams bounds the search for an access's stream.
const maxStreams = 64

// stream is the accesses whose addresses differ by constants. Its Start has no constant.
type stream struct {
	analysis.Recurrence
	// The address is base + counter<<shift + offset; base is nil if the counter is a pointer.
	counter *runningCounter
	base    *ir.Value
	shift   int64
	offset  int64
}

type streamAccess struct {
	stream int
	offset int64
}

type runningCounter struct {
	analysis.Counter
	analysis.Recurrence
	needed bool
	// incremented says that the rewriting of accesses has passed Next.
	incremented bool
}

type reducer struct {
	*Tools
	loop     *analysis.Loop
	expander analysis.Expander
	streams  []stream
	accesses ir.Table[ir.ValueID, streamAccess]
	products []*ir.Value
	counters []*runningCounter
	// test is the latch's count, if another counter could make the test.
	test *analysis.ExitCount
}

// Strength is the pass that chooses counters for addresses.
func Strength(ctx *pass.Context, f *ir.Func) bool {
	t, changed := Prepare(ctx, f)
	if t == nil || !t.canExpand() {
		return changed
	}
	r := pass.Scratch[reducer](ctx)
	r.Tools = t
	for loop := range t.Innermost() {
		changed = r.reduce(loop) || changed
	}
	return changed
}

func (r *reducer) reduce(loop *analysis.Loop) bool {
	r.loop, r.expander = loop, r.Focus(loop).Expander()
	r.findStreams()
	r.findTest()
	r.findCounters()
	if len(r.counters) == 0 {
		return false
	}
	r.serveStreams()
	r.reduceProducts()
	r.rewriteTest()
	r.markLive(loop, r.isStreamAddress)
	for _, c := range r.counters {
		if c.needed {
			r.sinkIncrement(c)
		}
	}
	r.rewriteAccesses()
	r.removeDead(loop)
	return true
}

func (r *reducer) findStreams() {
	r.streams, r.products = r.streams[:0], r.products[:0]
	r.accesses.Clear()
	for v := range Values(r.loop) {
		switch v.Op {
		case ir.OpLoad, ir.OpStore, ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpPrefetch:
			if moving, ok := r.Inductions.Recurrence(v.Arg(0), r.loop); ok && !moving.Step.IsZero() {
				r.addAccess(v, moving)
			}
		}
	}
}

func (r *reducer) addAccess(v *ir.Value, moving analysis.Recurrence) {
	offset := moving.Start.Const
	if !r.Target.LegalAddress(target.Address{Offset: offset}) {
		offset = 0
	}
	moving.Start.Const -= offset
	i := slices.IndexFunc(r.streams, func(s stream) bool { return s.Step.Equal(moving.Step) && s.Start.Equal(moving.Start) })
	if i < 0 {
		if i = len(r.streams); i == maxStreams {
			return
		}
		r.streams = append(r.streams, stream{Recurrence: moving})
	}
	r.accesses.Set(v.ID, streamAccess{i, offset})
}

func (r *reducer) isStreamAddress(user *ir.Value, arg int) bool {
	return arg == 0 && r.accesses.Has(user.ID)
}

func (r *reducer) findTest() {
	r.test = r.Inductions.Trips(r.loop).CountAt(r.loop.Latch())
	// The few iterations that a faster loop leaves over do not repay a count that takes a select.
	isRemainder := r.loop.Header.Hints&(ir.HintNoUnroll|ir.HintNoVectorize) != 0
	if r.test != nil && (r.test.Block.Last().Arg(0).NumUses() > 1 || r.test.Guarded && isRemainder) {
		r.test = nil
	}
}

// findCounters lists the loop's counters, and the products that should become
// counters. One is needed if more than addresses, products and the test use it.
func (r *reducer) findCounters() {
	latch := r.loop.Latch()
	spare := r.Target.Registers(ir.I64)/2 - len(r.streams)
	r.markLive(r.loop, func(user *ir.Value, arg int) bool {
		if user.Op == ir.OpMul && arg == 0 && len(r.products) < spare && r.Dom.Dominates(user.Block, latch) {
			if moving, ok := r.Inductions.Recurrence(user, r.loop); ok && !moving.Step.IsZero() {
				r.products = append(r.products, user)
			}
		}
		return r.isStreamAddress(user, arg) || r.test != nil && user == latch.Last() || slices.Contains(r.products, user)
	})
	r.counters = r.counters[:0]
	for phi := range r.loop.Header.Phis() {
		c := analysis.CounterOf(r.loop, phi)
		if moving, ok := r.Inductions.Recurrence(phi, r.loop); ok && len(r.counters) < maxCounters && !moving.Step.IsZero() {
			r.counters = append(r.counters, &runningCounter{Counter: c, Recurrence: moving, needed: r.live.Has(phi.ID)})
		}
	}
}

func (r *reducer) isTested(c *runningCounter) bool {
	return r.test != nil && (r.test.Moving == c.Next || r.test.Moving == c.Phi)
}

// serveStreams gives each stream a counter. Slow streams go first, since a
// counter made for them may be scaled for faster ones.
func (r *reducer) serveStreams() {
	var store [maxStreams]*stream
	order := store[:0]
	for i := range r.streams {
		order = append(order, &r.streams[i])
	}
	speed := func(s *stream) int64 { return max(s.Step.Const, -s.Step.Const) }
	slices.SortStableFunc(order, func(s, t *stream) int { return cmp.Compare(speed(s), speed(t)) })
	for i, s := range order {
		shared := slices.ContainsFunc(order[i+1:], func(other *stream) bool {
			_, ok := r.shiftBetween(s.Step, other.Step)
			return ok
		})
		if r.serveFrom(s, func(c *runningCounter) bool { return c.needed }) ||
			r.serveFrom(s, func(c *runningCounter) bool { return r.isTested(c) && (c.Phi.Type != ir.Ptr || !shared) }) {
			continue
		}
		moving, t := s.Recurrence, ir.Ptr
		if shared {
			moving.Start, t = analysis.Affine{}, ir.I64
		}
		added := r.addCounter(moving, t)
		r.serveFrom(s, func(c *runningCounter) bool { return c == added })
	}
}

func (r *reducer) addCounter(moving analysis.Recurrence, t ir.Type) *runningCounter {
	first, step := r.expander.Expand(moving.Start, t), r.expander.Expand(moving.Step, t.AsInt())
	c := &runningCounter{Counter: newCounter(r.loop, first, step), Recurrence: moving, needed: true}
	r.counters = append(r.counters, c)
	return c
}

// shiftBetween returns the scaling by which an address turns an index's step into its own.
func (r *reducer) shiftBetween(index, address analysis.Affine) (int64, bool) {
	for shift := int64(0); shift < bits.UintSize && r.Target.LegalAddress(target.Address{Scale: 1 << shift}); shift++ {
		if r.Inductions.Scale(index, 1<<shift).Equal(address) {
			return shift, true
		}
	}
	return 0, false
}

// serveFrom ties a stream to the first eligible counter that can address it.
func (r *reducer) serveFrom(s *stream, eligible func(*runningCounter) bool) bool {
	for _, c := range r.counters {
		if !eligible(c) {
			continue
		}
		if c.Phi.Type == ir.Ptr && c.Step.Equal(s.Step) && c.Start.SameTerms(s.Start) {
			s.counter, s.offset, c.needed = c, s.Start.Const-c.Start.Const, true
			return true
		}
		if shift, ok := r.shiftBetween(c.Step, s.Step); ok && c.Phi.Type == ir.I64 {
			base := r.Inductions.AddScaled(s.Start, c.Start, -1<<shift)
			if r.Target.LegalAddress(target.Address{Offset: base.Const}) {
				s.offset, base.Const = base.Const, 0
			}
			s.counter, s.shift, s.base, c.needed = c, shift, r.expander.Expand(base, ir.Ptr), true
			return true
		}
	}
	return false
}

func (r *reducer) reduceProducts() {
	for _, v := range r.products {
		moving, _ := r.Inductions.Recurrence(v, r.loop)
		v.ReplaceUses(r.addCounter(moving, v.Type).Phi)
	}
}

// rewriteTest makes the latch test the next value of a counter that is needed anyway.
func (r *reducer) rewriteTest() {
	if r.test == nil {
		return
	}
	var chosen *runningCounter
	for _, c := range r.counters {
		if c.needed && r.test.Moving == c.Next {
			return
		}
		if c.needed && chosen == nil && r.takesDistinctValues(c) {
			chosen = c
		}
	}
	if chosen == nil {
		for _, c := range r.counters {
			c.needed = c.needed || r.isTested(c)
		}
		return
	}
	next := analysis.Recurrence{Start: chosen.Start.Plus(chosen.Step.Const), Step: chosen.Step}
	cond, branch := ir.NE, r.test.Block.Last()
	if r.test.Exit == 0 {
		cond = ir.EQ
	}
	branch.SetArg(0, ir.Before(branch).Compare(cond, chosen.Next, r.expander.After(next, r.test, chosen.Phi.Type)))
}

// takesDistinctValues reports whether a counter cannot come round to its last value early.
func (r *reducer) takesDistinctValues(c *runningCounter) bool {
	// A loop that steps by less than this cannot go round 64 bits in any time that matters.
	const shortStep = 1 << 16
	if !c.Step.IsConst() || !isPlain(c.Counter) {
		return false
	}
	speed := uint64(max(c.Step.Const, -c.Step.Const))
	if bits.Len64(r.test.Max)+bits.Len64(speed) <= c.Phi.Type.Bits() {
		return true
	}
	return c.Phi.Type.Bits() == 64 && speed < shortStep && r.Inductions.Trips(r.loop).NumExits == 1 && analysis.AlwaysContinues(r.loop)
}

// sinkIncrement moves an increment down the latch, so that the old value and
// the new can share a register. The counter's new uses forbid its flags.
func (r *reducer) sinkIncrement(c *runningCounter) {
	for v := c.Next; v != c.Phi && r.loop.Contains(v.Block) && v.NumArgs() == 2 && v.Op != ir.OpPhi; v = v.Arg(0) {
		v.Flags &^= ir.NSW | ir.NUW | ir.InBounds
	}
	latch := r.loop.Latch()
	if !isPlain(c.Counter) {
		return
	}
	place := latch.Last()
	if place.Op == ir.OpBranch && place.Arg(0).Op == ir.OpICmp && place.Arg(0).NumUses() == 1 && place.Arg(0).Block == latch {
		place.Arg(0).MoveBefore(place)
		place = place.Arg(0)
	}
	for use := range c.Next.Uses() {
		user := use.User()
		switch inside := r.loop.Contains(user.Block); {
		case user == c.Phi || user == place || user == latch.Last():
		case !inside && c.Next.Block == latch:
		case !inside || r.live.Has(user.ID):
			return
		}
	}
	c.Next.MoveBefore(place)
	r.useNextAfterLoop(c)
}

// useNextAfterLoop computes the counter's last value from the next, after the latch's exit.
func (r *reducer) useNextAfterLoop(c *runningCounter) {
	out := exitIndex(r.loop, c.Next.Block)
	if out < 0 || !c.Step.IsConst() || !IsUsedOutside(r.loop, c.Phi) {
		return
	}
	exit := c.Next.Block.Succ(out)
	if len(exit.Preds) > 1 {
		return
	}
	exit.RemoveSinglePhis()
	var last *ir.Value
	for use := range c.Phi.Uses() {
		if t := c.Phi.Type; r.Dom.Dominates(exit, use.Block()) {
			if last == nil {
				last = ir.Before(exit.Body()).Binary(Addition(t), c.Next, exit.Func.Const(t.AsInt(), -c.Step.Const))
			}
			use.Set(last)
		}
	}
}

func (r *reducer) rewriteAccesses() {
	for v := range Values(r.loop) {
		for _, c := range r.counters {
			c.incremented = c.incremented || v == c.Next
		}
		if !r.accesses.Has(v.ID) {
			continue
		}
		access := r.accesses.Get(v.ID)
		s, b := &r.streams[access.stream], ir.Before(v)
		address, offset := s.counter.Phi, s.offset+access.offset
		if c := s.counter; c.incremented && s.Step.IsConst() && r.Dom.Dominates(c.Next.Block, v.Block) {
			address, offset = c.Next, offset-s.Step.Const
		}
		if s.shift > 0 {
			address = b.BinaryConst(ir.OpShl, address, s.shift)
		}
		if s.base != nil {
			address = b.Binary(ir.OpPtrAdd, s.base, address)
		}
		if offset != 0 {
			address = b.Binary(ir.OpPtrAdd, address, b.Const(ir.I64, offset))
		}
		v.SetArg(0, address)
	}
}

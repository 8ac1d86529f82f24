package analysis

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// ExitTest is a branch that stays in a loop while "Moving Stay Bound" holds.
type ExitTest struct {
	Block         *ir.Block
	Moving, Bound *ir.Value
	Stay          ir.Cond
	// Exit is the index of the successor outside the loop.
	Exit int
}

// ExitTestOf returns b's exit test, if it compares with an invariant.
func ExitTestOf(loop *Loop, b *ir.Block) (ExitTest, bool) {
	branch := b.Last()
	if branch.Op != ir.OpBranch || branch.Arg(0).Op != ir.OpICmp || loop.Contains(b.Succ(0)) == loop.Contains(b.Succ(1)) {
		return ExitTest{}, false
	}
	compare := branch.Arg(0)
	test := ExitTest{b, compare.Arg(0), compare.Arg(1), compare.Cond(), 1}
	if loop.Contains(b.Succ(1)) {
		test.Stay, test.Exit = test.Stay.Negated(ir.OpICmp), 0
	}
	if loop.IsInvariant(test.Moving) {
		test.Moving, test.Bound, test.Stay = test.Bound, test.Moving, test.Stay.Swapped()
	}
	return test, HasAffineType(test.Moving) && loop.IsInvariant(test.Bound)
}

// ExitCount is how often an exit test stays in the loop before it first
// leaves: Distance, as an unsigned number of Type, over Divisor, plus Extra.
type ExitCount struct {
	ExitTest
	Type     ir.Type
	Distance Affine
	Divisor  uint64
	Extra    int64
	// Guarded says that the count is instead 0 unless "First Stay Bound" holds.
	Guarded bool
	First   Affine
	// Max is an upper bound.
	Max uint64
}

// IsConst reports whether the count is always Max.
func (c *ExitCount) IsConst() bool { return c.Distance.IsConst() && !c.Guarded }

// Trips is what is known of how often a loop's back edge is taken, which is
// one less than the number of times that its header runs.
type Trips struct {
	// Counts are those of the tests that every iteration passes.
	Counts []ExitCount
	// NumExits counts all the edges that leave the loop.
	NumExits int
	// MaxBackedges is math.MaxUint64 if there is no bound.
	MaxBackedges uint64
}

// Exact returns the count of the loop's only exit, or nil.
func (t *Trips) Exact() *ExitCount {
	if t.NumExits == 1 && len(t.Counts) == 1 {
		return &t.Counts[0]
	}
	return nil
}

// CountAt returns the count of the test that ends b, or nil.
func (t *Trips) CountAt(b *ir.Block) *ExitCount {
	for i := range t.Counts {
		if t.Counts[i].Block == b {
			return &t.Counts[i]
		}
	}
	return nil
}

// Trips returns the trip counts of a loop in focus.
func (in *Inductions) Trips(loop *Loop) *Trips {
	const maxCounts = 4
	if trips := in.trips.Get(loop.Header.ID); trips != nil {
		return trips
	}
	// Counting may ask for bounds on the iteration number, and gets those found so far.
	trips := &Trips{MaxBackedges: math.MaxUint64}
	in.trips.Set(loop.Header.ID, trips)
	exits, latch := loop.Exits(), loop.Latch()
	trips.NumExits = len(exits)
	for i := len(exits) - 1; i >= 0 && latch != nil && len(trips.Counts) < maxCounts; i-- {
		b := exits[i].Block
		if loop.nest.Of(b) != loop || !in.dom.Dominates(b, latch) {
			continue
		}
		if test, ok := ExitTestOf(loop, b); ok {
			if count, ok := in.count(loop, test, len(exits) == 1); ok {
				trips.Counts = append(trips.Counts, count)
				trips.MaxBackedges = min(trips.MaxBackedges, count.Max)
			}
		}
	}
	return trips
}

// ordering returns the strict condition under which a value that rises or falls has not reached a bound.
func ordering(rising, signed bool) ir.Cond {
	cond := ir.Greater
	if rising {
		cond = ir.Less
	}
	if !signed {
		cond |= ir.Unsigned
	}
	return cond
}

// lastValue returns the number that comes before no other, by an ordering.
func lastValue(width int, before ir.Cond) int64 {
	last := int64(-1)
	if before.IsSigned() {
		last = typeInterval(width, true).high
	}
	if before&ir.Greater != 0 {
		return ^last
	}
	return last
}

func (in *Inductions) count(loop *Loop, test ExitTest, onlyExit bool) (ExitCount, bool) {
	r, ok := in.Recurrence(test.Moving, loop)
	if !ok || !r.Step.IsConst() || r.Step.Const == 0 || r.Step.Const == math.MinInt64 {
		return ExitCount{}, false
	}
	step := r.Step.Const
	c := ExitCount{ExitTest: test, Type: test.Moving.Type.AsInt(), Divisor: uint64(max(step, -step)), First: r.Start}
	c.Distance = in.Sub(in.Address(in.Of(test.Bound)), in.Address(r.Start))
	// Until the end, Max is a bound on the distance.
	c.Max = ir.ZeroExtend(-1, c.Type.Bits())
	if step < 0 {
		c.Distance = in.Scale(c.Distance, -1)
	}
	if test.Stay == ir.NE {
		ok = in.meetsBound(loop, &c, onlyExit)
	} else {
		ok = test.Stay&ir.NE == ordering(step > 0, true) && in.passesBound(loop, &c, step, onlyExit)
	}
	if !ok {
		return ExitCount{}, false
	}
	c.Distance = in.wrap(c.Distance, c.Type.Bits())
	if r, ok := in.bounds(c.Distance); c.Distance.IsConst() {
		c.Max = ir.ZeroExtend(c.Distance.Const, c.Type.Bits())
	} else if ok && r.low >= 0 {
		c.Max = min(c.Max, uint64(r.high))
	}
	if c.Max /= c.Divisor; c.Max == math.MaxUint64 {
		return c, !c.IsConst() || c.Extra == 0
	}
	c.Max += uint64(c.Extra)
	if c.Divisor == 1 && c.Extra == 1 && test.Stay&ir.Equal == 0 {
		c.Distance, c.Extra = c.Distance.Plus(1), 0
	}
	return c, true
}

// meetsBound reports whether a counter tested with != lands on its bound.
func (in *Inductions) meetsBound(loop *Loop, c *ExitCount, onlyExit bool) bool {
	width := c.Type.Bits()
	if c.Distance.IsConst() {
		return ir.ZeroExtend(c.Distance.Const, width)%c.Divisor == 0
	}
	powerOfTwo := c.Divisor&(c.Divisor-1) == 0
	if c.Divisor == 1 || powerOfTwo && in.isMultiple(c.Distance, int64(c.Divisor)) {
		return true
	}
	// Otherwise a miss must be undefined, with no other way out before it shows.
	if !onlyExit || !AlwaysContinues(loop) {
		return false
	}
	return endsBeforeWrapping(loop, c) || in.movesSteadily(c.Moving, loop, true) || in.movesSteadily(c.Moving, loop, false)
}

// endsBeforeWrapping reports whether a loop must end, and would repeat its
// counter's values for ever if that once went round without meeting the test.
func endsBeforeWrapping(loop *Loop, c *ExitCount) bool {
	return loop.Header.Hints&ir.HintFinite != 0 && c.Divisor&(c.Divisor-1) == 0 && !holdsAny(loop, func(v *ir.Value) bool {
		return v.Op.IsCall() && v.HasEffects() || v.Op == ir.OpFence || !v.IsSimple()
	})
}

// isMultiple reports whether a power of two divides a form.
func (in *Inductions) isMultiple(a Affine, n int64) bool {
	for _, t := range a.Terms {
		multiple := t.Coefficient
		if v := in.unknowns[t.Factors[0]].value; v != nil && v.Op == ir.OpAnd && v.Arg(1).Op == ir.OpConst {
			multiple *= v.Arg(1).Aux & -v.Arg(1).Aux
		}
		if multiple%n != 0 {
			return false
		}
	}
	return a.Const%n == 0
}

// AlwaysContinues reports whether a loop is left only through its exit edges.
func AlwaysContinues(loop *Loop) bool { return !holdsAny(loop, (*ir.Value).MayNotContinue) }

func holdsAny(loop *Loop, matches func(*ir.Value) bool) bool {
	for _, b := range loop.Blocks {
		for v := range b.Values() {
			if matches(v) {
				return true
			}
		}
	}
	return false
}

// passesBound completes the count of an ordered test, whose Distance is so far
// that from the first value to the bound.
func (in *Inductions) passesBound(loop *Loop, c *ExitCount, step int64, onlyExit bool) bool {
	width, bound := c.Type.Bits(), in.Of(c.Bound)
	strict := c.Stay&ir.Equal == 0
	steady := in.movesSteadily(c.Moving, loop, c.Stay.IsSigned())
	if !steady && (!strict || c.Divisor != 1) && !in.leavesRoom(c, bound) && (!onlyExit || !endsBeforeWrapping(loop, c)) {
		return false
	}
	if strict {
		c.Distance = c.Distance.Plus(-1)
	}
	// A rotated loop's guard tests the value one step before the first.
	counter, isCounter := Counter{}, false
	if addendSign(c.Moving) != 0 {
		counter, isCounter = in.counter(c.Moving.Arg(0))
	}
	earlier := in.wrap(c.First.Plus(-step), width)
	c.Max = in.maxDistance(c, c.First)
	switch {
	case (strict && c.Divisor == 1 || !steady || isCounter && counter.Next == c.Moving) &&
		in.holdsOnEntry(loop, c.Stay, c.Moving.Type, earlier, bound):
		c.Distance, c.Max = c.Distance.Plus(int64(c.Divisor)), in.maxDistance(c, earlier)
	case in.holdsOnEntry(loop, c.Stay, c.Moving.Type, c.First, bound):
		c.Extra = 1
	case c.First.IsConst() && bound.IsConst():
		c.Distance = Affine{}
	default:
		c.Extra, c.Guarded = 1, true
	}
	return true
}

// leavesRoom reports whether a step from any value that passes the test stays within the type.
func (in *Inductions) leavesRoom(c *ExitCount, bound Affine) bool {
	width, signed := c.Type.Bits(), c.Stay.IsSigned()
	if width < 64 {
		bound = in.Extended(c.Bound, signed)
	}
	overshoot := int64(c.Divisor)
	if c.Stay&ir.Equal == 0 {
		overshoot--
	}
	r, ok := in.bounds(bound)
	all := typeInterval(width, signed)
	if c.Stay&ir.Less != 0 {
		return ok && r.within(interval{all.low, all.high - overshoot})
	}
	return ok && r.within(interval{all.low + overshoot, all.high})
}

// movesSteadily reports whether flags make v poison once it has wrapped around.
func (in *Inductions) movesSteadily(v *ir.Value, loop *Loop, signed bool) bool {
	ext := extensionFor(signed)
	origin, _, exact := in.addedTo(v, loop, ext)
	c, ok := in.counter(origin)
	if !ok || !exact {
		return false
	}
	origin, step, exact := in.addedTo(c.Next, loop, ext)
	// An unsigned step in the upper half of the range rises, though it looks as if it fell.
	rising := c.Next.Op != ir.OpSub
	plain := signed || v.Type == ir.Ptr || step.IsConst() && (ir.SignExtend(step.Const, v.Type.Bits()) > 0) == rising
	return origin == c.Phi && exact && plain
}

// maxDistance bounds how far a value that passes an ordered test is from the last that does.
func (in *Inductions) maxDistance(c *ExitCount, passing Affine) uint64 {
	width, signed := c.Type.Bits(), c.Stay.IsSigned()
	lower, upper := passing, in.Of(c.Bound)
	if c.Stay&ir.Greater != 0 {
		lower, upper = upper, lower
	}
	low, high := uint64(0), ir.ZeroExtend(-1, width)
	if signed {
		low, high = uint64(MinSigned(width)), uint64(MaxSigned(width))
	}
	if r, _ := in.bounds(lower); in.fits(lower, width, signed) {
		low = uint64(r.low)
	}
	if r, _ := in.bounds(upper); in.fits(upper, width, signed) {
		high = uint64(r.high)
	}
	// If the ranges do not meet, no value passes, and any bound is right.
	most := ir.ZeroExtend(int64(high-low), width)
	if c.Stay&ir.Equal == 0 && most > 0 {
		most--
	}
	return most
}

// claim is "low < high", or "low <= high", between numbers of one type.
type claim struct {
	low, high      Affine
	width          int
	strict, signed bool
}

// holdsOnEntry reports whether "a cond b" is known whenever a loop is entered.
// The condition is an ordering.
func (in *Inductions) holdsOnEntry(loop *Loop, cond ir.Cond, t ir.Type, a, b Affine) bool {
	const maxDominators = 16
	if cond&ir.Greater != 0 {
		a, b = b, a
	}
	c := claim{a, b, t.Bits(), cond&ir.Equal == 0, cond.IsSigned()}
	if a.IsConst() && b.IsConst() {
		if c.signed {
			return a.Const < b.Const || !c.strict && a.Const == b.Const
		}
		return uint64(a.Const) < uint64(b.Const) || !c.strict && a.Const == b.Const
	}
	if !c.strict && a.IsConst() && a.Const == lastValue(c.width, ordering(false, c.signed)) || in.follows(c, Affine{}) {
		return true
	}
	block := loop.Header
	for range maxDominators {
		if block = in.dom.Parent(block); block == nil {
			break
		}
		if len(block.Preds) == 1 && block.Pred(0).Last().Op == ir.OpBranch &&
			in.implies(block.Pred(0).Last().Arg(0), block.Preds[0].Index == 0, c) {
			return true
		}
	}
	return false
}

// implies reports whether a claim follows from a condition's outcome.
func (in *Inductions) implies(condition *ir.Value, outcome bool, c claim) bool {
	if condition.Op == ir.OpAnd && outcome || condition.Op == ir.OpOr && !outcome {
		x, y := condition.Arg(0), condition.Arg(1)
		return x.Op == ir.OpICmp && in.implies(x, outcome, c) || y.Op == ir.OpICmp && in.implies(y, outcome, c)
	}
	if condition.Op != ir.OpICmp || !HasAffineType(condition.Arg(0)) {
		return false
	}
	cond, low, high := condition.Cond(), condition.Arg(0), condition.Arg(1)
	if !outcome {
		cond = cond.Negated(ir.OpICmp)
	}
	if cond == ir.NE && high.IsIntConst(0) {
		cond = ir.UGT
	}
	if cond.IsEquality() {
		return false
	}
	if cond&ir.Greater != 0 {
		low, high = high, low
	}
	width, strict, signed := low.Type.Bits(), cond&ir.Equal == 0, cond.IsSigned()
	if width == c.width && signed == c.signed && in.Of(high).Equal(c.high) {
		known := in.Of(low)
		if known.Equal(c.low) && (strict || !c.strict) {
			return true
		}
		if known.IsConst() && c.low.IsConst() && c.low.Const >= 0 && c.low.Const < known.Const {
			return true
		}
	}
	a, b := in.Extended(low, signed), in.Extended(high, signed)
	if !in.fits(a, 64, signed || width < 64) || !in.fits(b, 64, signed || width < 64) {
		return false
	}
	slack := in.Sub(b, a)
	if strict {
		slack = slack.Plus(-1)
	}
	return in.follows(c, slack)
}

// follows reports whether a claim holds given that slack is not negative.
func (in *Inductions) follows(c claim, slack Affine) bool {
	if !in.fits(c.low, c.width, c.signed) || !in.fits(c.high, c.width, c.signed) {
		return false
	}
	// Constants near the ends of the range would overflow below.
	if !in.fits(c.low, 61, true) || !in.fits(c.high, 61, true) || !in.fits(slack, 61, true) {
		return false
	}
	margin, ok := in.bounds(in.Sub(in.Sub(c.high, c.low), slack))
	return ok && (margin.low > 0 || margin.low == 0 && !c.strict)
}

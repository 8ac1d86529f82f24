package analysis

import (
	"math"

	"github.com/whet-compiler/whet/internal/ir"
)

// ExitTest is a branch that stays in a loop while "Moving Stay Bound" holds.
// In a test by order, the bound may move too, to meet the other.
type ExitTest struct {
	Block         *ir.Block
	Moving, Bound *ir.Value
	Stay          ir.Cond
	// Exit is the index of the successor outside the loop.
	Exit int
}

// exitTestOf returns b's exit test. If one side is invariant, that is the bound.
func exitTestOf(loop *Loop, b *ir.Block) (ExitTest, bool) {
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
	return test, HasAffineType(test.Moving)
}

// ExitCount is how often an exit test stays in the loop before it first
// leaves: Distance, as an unsigned number of Type, over Divisor, plus Extra.
type ExitCount struct {
	ExitTest
	Type     ir.Type
	Distance Affine
	Divisor  uint64
	Extra    int64
	// Guarded says that the count is instead 0 unless "First Stay Limit" holds.
	Guarded bool
	// First and Limit are the first values of Moving and Bound.
	First, Limit Affine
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
		if test, ok := exitTestOf(loop, b); ok {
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
	moving, movingOK := in.Recurrence(test.Moving, loop)
	bound, ok := in.Recurrence(test.Bound, loop)
	step, boundStep := moving.Step.Const, bound.Step.Const
	if !ok || !movingOK || !moving.Step.IsConst() || !bound.Step.IsConst() || step == 0 || step == math.MinInt64 {
		return ExitCount{}, false
	}
	// Until the end, Max is a bound on the distance.
	c := ExitCount{ExitTest: test, Type: test.Moving.Type.AsInt(), First: moving.Start, Limit: bound.Start}
	c.Divisor, c.Max = uint64(max(step, -step))+uint64(max(boundStep, -boundStep)), ir.ZeroExtend(-1, c.Type.Bits())
	c.Distance = in.Sub(in.Address(c.Limit), in.Address(c.First))
	if step < 0 {
		c.Distance = in.Scale(c.Distance, -1)
	}
	switch {
	case test.Stay == ir.NE:
		ok = loop.IsInvariant(test.Bound) && in.meetsBound(loop, &c, onlyExit)
	case test.Stay&ir.NE != ordering(step > 0, true):
		ok = false
	case loop.IsInvariant(test.Bound):
		ok = in.passesBound(loop, &c, step, onlyExit)
	default:
		ok = in.converges(loop, &c, step, boundStep)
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

// passesBound completes the count of a test by order with an invariant.
func (in *Inductions) passesBound(loop *Loop, c *ExitCount, step int64, onlyExit bool) bool {
	switch {
	case c.Stay&ir.Equal == 0 && c.Divisor == 1, in.leavesRoom(c), onlyExit && endsBeforeWrapping(loop, c):
		in.measure(loop, c, step, 0, true)
	case in.movesSteadily(c.Moving, loop, c.Stay.IsSigned()):
		in.measure(loop, c, step, 0, in.isIncrement(c.Moving))
	default:
		return false
	}
	return true
}

// converges completes the count of a test between two counters that approach each other.
func (in *Inductions) converges(loop *Loop, c *ExitCount, step, boundStep int64) bool {
	signed := c.Stay.IsSigned()
	if !isSmall(step) || !isSmall(boundStep) || step*boundStep >= 0 ||
		!in.movesSteadily(c.Moving, loop, signed) || !in.movesSteadily(c.Bound, loop, signed) {
		return false
	}
	in.measure(loop, c, step, boundStep, in.isIncrement(c.Moving) && in.isIncrement(c.Bound))
	return true
}

func (in *Inductions) isIncrement(v *ir.Value) bool {
	if addendSign(v) == 0 {
		return false
	}
	counter, ok := in.counter(v.Arg(0))
	return ok && counter.Next == v
}

// measure turns the Distance between a test's first values, which do not wrap,
// into its count. A rotated loop's guard tests the values one step earlier;
// lookBack says that the step from those does not wrap either.
func (in *Inductions) measure(loop *Loop, c *ExitCount, step, boundStep int64, lookBack bool) {
	if c.Stay&ir.Equal == 0 {
		c.Distance = c.Distance.Plus(-1)
	}
	width := c.Type.Bits()
	earlier, earlierLimit := in.wrap(c.First.Plus(-step), width), in.wrap(c.Limit.Plus(-boundStep), width)
	if lookBack && in.holdsOnEntry(loop, c.Stay, c.Moving.Type, earlier, earlierLimit) {
		c.Distance, c.Max = c.Distance.Plus(int64(c.Divisor)), in.maxDistance(c, earlier, earlierLimit)
		return
	}
	switch c.Max = in.maxDistance(c, c.First, c.Limit); {
	case in.holdsOnEntry(loop, c.Stay, c.Moving.Type, c.First, c.Limit):
		c.Extra = 1
	case c.First.IsConst() && c.Limit.IsConst():
		c.Distance = Affine{}
	default:
		c.Extra, c.Guarded = 1, true
	}
}

// leavesRoom reports whether a step from any value that passes the test stays within the type.
func (in *Inductions) leavesRoom(c *ExitCount) bool {
	width, signed := c.Type.Bits(), c.Stay.IsSigned()
	overshoot := int64(c.Divisor)
	if c.Stay&ir.Equal == 0 {
		overshoot--
	}
	r, ok := in.bounds(in.Extended(c.Bound, signed))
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
func (in *Inductions) maxDistance(c *ExitCount, passing, bound Affine) uint64 {
	width, signed := c.Type.Bits(), c.Stay.IsSigned()
	lower, upper := passing, bound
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

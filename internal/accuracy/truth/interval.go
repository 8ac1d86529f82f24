package truth

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
)

// interval holds a real number. An infinite end only means that no bound is known.
type interval struct {
	low, high *native.Float
	flags
}

type flags struct {
	// undefined says that there is no value, and doubtful that there may be none.
	undefined, doubtful bool
	// stuck says that the interval is wide because MPFR's exponents ran out, so precision cannot help.
	stuck bool
}

func (x *interval) set(low, high float64) {
	x.low.SetFloat(low)
	x.high.SetFloat(high)
}

func (x *interval) setWhole() { x.set(math.Inf(-1), math.Inf(1)) }

func (x *interval) setTruth(isCertain, isPossible bool) {
	switch {
	case isCertain:
		x.set(1, 1)
	case isPossible:
		x.set(0, 1)
	default:
		x.set(0, 0)
	}
}

func (x *interval) copyFrom(y *interval) {
	x.low.Set(y.low)
	x.high.Set(y.high)
	x.flags = y.flags
}

func (x *interval) isPoint() bool { return x.low.Compare(x.high) == 0 }

func (x *interval) hasZero() bool { return x.low.Sign() <= 0 && x.high.Sign() >= 0 }

// isWide reports whether not even the leading bit is known.
func (x *interval) isWide() bool {
	gap := x.high.Exponent() - x.low.Exponent()
	return x.low.Sign() != x.high.Sign() || gap > 1 || gap < -1
}

// sign is 1 if no value is negative, -1 if none is positive, and otherwise 0.
func (x *interval) sign() int {
	switch {
	case x.low.Sign() >= 0:
		return 1
	case x.high.Sign() <= 0:
		return -1
	}
	return 0
}

func (x *interval) rounded(format expr.Format) (float64, Outcome) {
	if x.undefined {
		return 0, Undefined
	}
	if value := x.low.Nearest(format); !x.doubtful && value == x.high.Nearest(format) {
		return value, Known
	}
	return 0, Undecided
}

// include widens x to hold y.
func (x *interval) include(y *interval) {
	if y.low.Compare(x.low) < 0 {
		x.low.Set(y.low)
	}
	if y.high.Compare(x.high) > 0 {
		x.high.Set(y.high)
	}
}

func (x *interval) setNegated(y *interval) {
	x.low.SetNegated(y.high)
	x.high.SetNegated(y.low)
}

func (x *interval) setAbs(y *interval) {
	x.low.Set(y.low)
	x.high.Set(y.high)
	if y.sign() < 0 {
		x.setNegated(y)
	} else if y.sign() == 0 {
		x.low.SetNegated(y.low)
		if x.low.Compare(x.high) > 0 {
			x.high.Set(x.low)
		}
		x.low.SetFloat(0)
	}
}

// level is a machine's registers at one precision.
type level struct {
	machine   *Machine
	precision int
	registers []interval
	// The rest is scratch space: corner is for bound, limit for compare, and temporary for one operation.
	corner, limit *interval
	temporary     []interval
}

func newLevel(m *Machine, count, precision int) *level {
	const numScratch = 5
	intervals := make([]interval, count+numScratch)
	floats := native.NewFloats(2*len(intervals), precision)
	for i := range intervals {
		intervals[i] = interval{low: &floats[2*i], high: &floats[2*i+1]}
	}
	return &level{m, precision, intervals[:count], &intervals[count], &intervals[count+1], intervals[count+2:]}
}

// compare orders x and a float.
func (l *level) compare(x *native.Float, value float64) int {
	l.limit.low.SetFloat(value)
	return x.Compare(l.limit.low)
}

func (l *level) call(op expr.Op, out, x, y *native.Float, rounding native.Rounding) bool {
	limbs := l.precision / 64
	switch {
	case op == expr.Tgamma || op == expr.Lgamma || op == native.Digamma || op == expr.Erfc:
		l.machine.Steps += 4000 * limbs * limbs
	case op.IsLibrary():
		l.machine.Steps += limbs * (800 + 16*limbs)
	default:
		l.machine.Steps += 100 + limbs*limbs/4
	}
	return l.machine.mpfr.Apply(op, out, x, y, rounding)
}

// between sets out from op at the arguments where it is least and most.
func (l *level) between(op expr.Op, out *interval, leastX, leastY, mostX, mostY *native.Float) {
	isExact := l.call(op, out.low, leastX, leastY, native.Down)
	if leastX.Compare(mostX) != 0 || leastY != nil && leastY.Compare(mostY) != 0 {
		l.call(op, out.high, mostX, mostY, native.Up)
	} else if out.high.Set(out.low); !isExact {
		l.machine.mpfr.NextAbove(out.high)
	}
	// A NaN comes of a zero and a missing bound, or of two missing bounds.
	if out.low.IsNaN() {
		out.low.SetFloat(math.Inf(-1))
	}
	if out.high.IsNaN() {
		out.high.SetFloat(math.Inf(1))
	}
}

func (l *level) rising(op expr.Op, out, x *interval) { l.between(op, out, x.low, nil, x.high, nil) }

func (l *level) falling(op expr.Op, out, x *interval) { l.between(op, out, x.high, nil, x.low, nil) }

// bound applies an operation whose extremes are at the corners of its arguments.
// A slope is 1 where it rises with that argument, -1 where it falls, and 0 if that varies.
func (l *level) bound(op expr.Op, out, x, y *interval, slopeX, slopeY int) {
	xs, ys := [2]*native.Float{x.low, x.high}, [2]*native.Float{y.low, y.high}
	into := out
	for i := range 2 {
		for j := range 2 {
			if slopeX == 2*i-1 || slopeY == 2*j-1 {
				continue
			}
			if l.between(op, into, xs[i], ys[j], xs[1-i], ys[1-j]); into != out {
				out.include(into)
			}
			into = l.corner
		}
	}
}

func (l *level) constant(out *interval, n *expr.Node) {
	switch {
	case n.Op == expr.Named && math.IsNaN(n.Rounded):
		out.undefined = true
	case n.Op == expr.Named || n.IsRepresentable():
		out.set(n.Rounded, n.Rounded)
	default:
		for i, digits := range []string{n.Exact.Num().Text(16), n.Exact.Denom().Text(16)} {
			l.machine.mpfr.SetHex(l.temporary[i].low, digits, native.Down)
			l.machine.mpfr.SetHex(l.temporary[i].high, digits, native.Up)
		}
		l.divide(out, &l.temporary[0], &l.temporary[1])
	}
}

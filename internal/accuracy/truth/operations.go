package truth

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
)

// apply sets out to an interval that holds op of every value in the arguments.
func (l *level) apply(op expr.Op, out, x, y, z *interval) {
	out.flags = flags{}
	all := [3]*interval{x, y, z}
	args := all[:op.Arity()]
	// What follows a condition counts only where it is reached.
	if op == expr.If || op == expr.And || op == expr.Or {
		if x.undefined || x.isPoint() {
			l.follow(op, out, x, y, z)
			return
		}
	}
	isStuck, canImprove := false, false
	for _, arg := range args {
		out.undefined = out.undefined || arg.undefined
		out.doubtful = out.doubtful || arg.doubtful
		isStuck = isStuck || arg.stuck
		canImprove = canImprove || !arg.stuck && arg.isWide()
	}
	switch {
	case out.undefined && (op == expr.If || op == expr.And || op == expr.Or):
		out.setWhole()
		out.flags = flags{doubtful: true}
		return
	case out.undefined:
		return
	case op.IsTest():
		l.test(op, out, x, y)
	default:
		l.compute(op, out, x, y, z)
	}
	for _, end := range [2]*native.Float{out.low, out.high} {
		isStuck = isStuck || end.IsExtreme()
		if end.Sign() == 0 {
			end.SetFloat(0) // the reals have one zero
		}
	}
	out.stuck = isStuck && !canImprove && out.isWide()
}

// follow takes the branch that a decided condition selects.
func (l *level) follow(op expr.Op, out, condition, y, z *interval) {
	holds := condition.low.Sign() > 0
	switch {
	case condition.undefined || op != expr.If && holds == (op == expr.Or):
		out.copyFrom(condition)
	case holds || op != expr.If:
		out.copyFrom(y)
	default:
		out.copyFrom(z)
	}
	out.doubtful = out.doubtful || condition.doubtful
}

func (l *level) test(op expr.Op, out, x, y *interval) {
	switch op {
	case expr.Less:
		out.setTruth(x.high.Compare(y.low) < 0, x.low.Compare(y.high) < 0)
	case expr.LessEqual:
		out.setTruth(x.high.Compare(y.low) <= 0, x.low.Compare(y.high) <= 0)
	case expr.Equal:
		overlap := x.low.Compare(y.high) <= 0 && y.low.Compare(x.high) <= 0
		out.setTruth(overlap && x.isPoint() && y.isPoint(), overlap)
	case expr.IsNaN:
		out.set(0, 0)
	case expr.IsInf, expr.IsFinite:
		holds := (x.low.IsInf() && x.isPoint()) == (op == expr.IsInf)
		out.setTruth(holds, holds)
	case expr.IsNormal:
		magnitude, least := &l.temporary[0], l.machine.format.MinNormal()
		magnitude.setAbs(x)
		out.setTruth(l.compare(magnitude.low, least) >= 0, l.compare(magnitude.high, least) >= 0)
	case expr.Signbit:
		out.setTruth(x.high.Sign() < 0, x.low.Sign() < 0)
	case expr.And:
		out.setTruth(false, y.high.Sign() > 0)
	case expr.Or:
		out.setTruth(y.low.Sign() > 0, true)
	case expr.Not:
		out.setTruth(x.high.Sign() == 0, x.low.Sign() == 0)
	}
}

func (l *level) compute(op expr.Op, out, x, y, z *interval) {
	first, second := &l.temporary[0], &l.temporary[1]
	switch op {
	case expr.Add:
		l.bound(op, out, x, y, 1, 1)
	case expr.Sub, expr.Fdim:
		l.bound(op, out, x, y, 1, -1)
	case expr.Mul:
		l.multiply(out, x, y)
	case expr.Div:
		l.divide(out, x, y)
	case expr.Fma:
		l.multiply(second, x, y)
		l.bound(expr.Add, out, second, z, 1, 1)
	case expr.Neg:
		out.setNegated(x)
	case expr.Fabs:
		out.setAbs(x)
	case expr.Hypot:
		first.setAbs(x)
		second.setAbs(y)
		l.bound(op, out, first, second, 1, 1)
	case expr.Fmax, expr.Fmin:
		out.low.Set(extreme(op, x.low, y.low))
		out.high.Set(extreme(op, x.high, y.high))
	case expr.Copysign:
		l.copySign(out, x, y)
	case expr.Fmod, expr.Remainder:
		l.remainder(op, out, x, y)
	case expr.Pow:
		l.power(out, x, y)
	case expr.Atan2:
		l.angle(out, x, y)
	case expr.If:
		out.low.Set(y.low)
		out.high.Set(y.high)
		out.include(z)
	default:
		l.function(op, out, x)
	}
}

func extreme(op expr.Op, x, y *native.Float) *native.Float {
	if (x.Compare(y) > 0) == (op == expr.Fmax) {
		return x
	}
	return y
}

func (l *level) multiply(out, x, y *interval) {
	if x == y {
		x = &l.temporary[0]
		x.setAbs(y)
		y = x
	}
	if x.hasZero() && x.isPoint() || y.hasZero() && y.isPoint() {
		out.set(0, 0)
		return
	}
	l.bound(expr.Mul, out, x, y, y.sign(), x.sign())
}

// atPole gives up on an argument that may be at a pole.
func (x *interval) atPole(isCertain bool) {
	x.setWhole()
	x.undefined, x.doubtful = isCertain, true
}

func (l *level) divide(out, x, y *interval) {
	if y.hasZero() {
		out.atPole(y.isPoint())
		return
	}
	l.bound(expr.Div, out, x, y, y.sign(), -x.sign())
}

func (l *level) copySign(out, x, y *interval) {
	negative := &l.temporary[0]
	out.setAbs(x)
	negative.setNegated(out)
	if y.high.Sign() < 0 {
		out.high.Set(negative.high)
	}
	if y.low.Sign() < 0 {
		out.low.Set(negative.low)
	}
}

// maxReducible is the exponent beyond which reducing an argument by a period would take too long.
const maxReducible = 1 << 14

func (l *level) remainder(op expr.Op, out, x, y *interval) {
	if y.hasZero() {
		out.atPole(y.isPoint())
		return
	}
	if x.isPoint() && y.isPoint() && x.low.Exponent() < maxReducible {
		l.between(op, out, x.low, y.low, x.low, y.low)
		return
	}
	scratch, quotient, toInteger := &l.temporary[1], &l.temporary[2], expr.Trunc
	if op == expr.Remainder {
		toInteger = expr.Nearbyint
	}
	l.divide(scratch, x, y)
	if l.rising(toInteger, quotient, scratch); quotient.isPoint() {
		l.multiply(scratch, quotient, y)
		l.bound(expr.Sub, out, x, scratch, 1, -1)
		return
	}
	out.setAbs(y)
	out.low.SetNegated(out.high)
}

func (l *level) power(out, x, y *interval) {
	base := &l.temporary[0]
	if y.isPoint() && y.low.LowestBit() >= 0 {
		isOdd := y.low.LowestBit() == 0
		if base.copyFrom(x); !isOdd {
			base.setAbs(x)
		}
		if y.sign() < 0 && x.hasZero() {
			out.atPole(x.isPoint())
		} else {
			l.bound(expr.Pow, out, base, y, y.sign(), 1)
		}
		return
	}
	if x.low.Sign() < 0 {
		// A negative base is allowed only under an integer.
		if l.rising(expr.Floor, base, y); base.high.Compare(y.low) >= 0 {
			out.atPole(false)
			return
		}
	}
	if x = l.restrict(out, x, 0, math.Inf(1), y.low.Sign() < 0); out.undefined {
		out.undefined = x.high.Sign() < 0 || y.high.Sign() < 0
		out.atPole(out.undefined)
		return
	}
	slopeY := 0
	if l.compare(x.low, 1) >= 0 {
		slopeY = 1
	} else if l.compare(x.high, 1) <= 0 {
		slopeY = -1
	}
	l.bound(expr.Pow, out, x, y, y.sign(), slopeY)
}

// angle is atan2(y, x), which jumps along the negative x axis.
func (l *level) angle(out, y, x *interval) {
	switch {
	case x.hasZero() && y.hasZero():
		out.atPole(x.isPoint() && y.isPoint())
	case x.low.Sign() < 0 && y.low.Sign() < 0 && y.high.Sign() >= 0:
		out.set(-4, 4)
	default:
		l.bound(expr.Atan2, out, y, x, x.sign(), -y.sign())
	}
}

package truth

import (
	"math"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
	"github.com/whet-compiler/whet/internal/accuracy/native"
)

// function applies a function of one argument.
func (l *level) function(op expr.Op, out, x *interval) {
	infinity := math.Inf(1)
	switch op {
	case expr.Sqrt:
		x = l.restrict(out, x, 0, infinity, false)
	case expr.Log, expr.Log2, expr.Log10:
		x = l.restrict(out, x, 0, infinity, true)
	case expr.Log1p:
		x = l.restrict(out, x, -1, infinity, true)
	case expr.Asin, expr.Acos, expr.Atanh:
		x = l.restrict(out, x, -1, 1, op == expr.Atanh)
	case expr.Acosh:
		x = l.restrict(out, x, 1, infinity, false)
	case expr.Cosh:
		l.temporary[0].setAbs(x)
		x = &l.temporary[0]
	}
	switch {
	case out.undefined:
	case op == expr.Acos || op == expr.Erfc:
		l.falling(op, out, x)
	case op == expr.Sin || op == expr.Cos || op == expr.Tan:
		l.periodic(op, out, x)
	case op == expr.Tgamma || op == expr.Lgamma:
		l.gamma(op, out, x)
	default:
		l.rising(op, out, x)
	}
}

// restrict returns the part of x within a domain, and marks out if there is another part.
func (l *level) restrict(out, x *interval, low, high float64, isOpen bool) *interval {
	inside := &l.temporary[0]
	inside.copyFrom(x)
	isOutside := func(order int) bool { return order > 0 || order == 0 && isOpen }
	if isOutside(-l.compare(x.low, low)) {
		inside.low.SetFloat(low)
		out.doubtful, out.undefined = true, isOutside(-l.compare(x.high, low))
	}
	if !math.IsInf(high, 1) && isOutside(l.compare(x.high, high)) {
		inside.high.SetFloat(high)
		out.doubtful, out.undefined = true, out.undefined || isOutside(l.compare(x.low, high))
	}
	if out.undefined {
		return x
	}
	return inside
}

func (l *level) periodic(op expr.Op, out, x *interval) {
	width := l.temporary[0].low
	l.call(expr.Sub, width, x.high, x.low, native.Up)
	isLost := width.IsNaN() || width.Exponent() > 0 || x.low.Exponent() > maxReducible
	if op == expr.Tan {
		// Over less than 1, the tangent falls only across a pole.
		if !isLost {
			l.rising(op, out, x)
		}
		if isLost || out.low.Compare(out.high) > 0 {
			out.atPole(false)
		}
		return
	}
	if isLost {
		out.set(-1, 1)
		return
	}
	if width.Sign() == 0 {
		l.rising(op, out, x)
		return
	}
	// The slope is at most 1, so the middle and the radius bound the rest.
	middle, radius := l.temporary[1].low, l.temporary[1].high
	radius.SetFloat(0.5)
	l.call(expr.Mul, width, width, radius, native.Up)
	l.call(expr.Add, middle, x.low, width, native.Up)
	l.call(expr.Sub, radius, middle, x.low, native.Up)
	l.between(op, out, middle, nil, middle, nil)
	l.call(expr.Sub, out.low, out.low, radius, native.Down)
	l.call(expr.Add, out.high, out.high, radius, native.Up)
	if l.compare(out.low, -1) < 0 {
		out.low.SetFloat(-1)
	}
	if l.compare(out.high, 1) > 0 {
		out.high.SetFloat(1)
	}
}

// gamma relies on log|gamma| being convex between poles: it is monotonic where
// its derivative has one sign at both ends.
func (l *level) gamma(op expr.Op, out, x *interval) {
	scratch := &l.temporary[0]
	if x.low.Sign() <= 0 {
		if l.rising(expr.Floor, scratch, x); scratch.high.Compare(x.low) >= 0 {
			out.atPole(x.isPoint())
			return
		}
	}
	isNegative := op == expr.Tgamma && x.low.Sign() < 0 && scratch.low.LowestBit() == 0
	slope := 1
	if !x.isPoint() && l.compare(x.low, 2) < 0 {
		l.rising(native.Digamma, scratch, x)
		slope = scratch.sign()
	}
	switch {
	case slope == 0:
		out.setWhole()
	case slope > 0 != isNegative:
		l.rising(op, out, x)
	default:
		l.falling(op, out, x)
	}
}

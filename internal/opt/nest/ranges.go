package nest

// Forms hold modulo 2^64, but dependences are found in the integers. The two
// agree if parameters are small, which is checked before the nest, as is
// everything else that this file assumes.

import (
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// exactBits bounds each term of an exact form, so that a sum of many still fits.
	exactBits      = 56
	maxCoefficient = 1 << 40
)

// span is the least and the most that a form can be, in terms of parameters.
type span struct{ low, high form }

// comparison is a guard's condition on two forms.
type comparison struct {
	left, right form
	cond        ir.Cond
}

// parameterLimit says that a parameter's magnitude is at most 2^bits.
type parameterLimit struct {
	parameter *variable
	bits      int
}

// assumptions are what must hold for the tree to mean what the IR does.
type assumptions struct {
	limits      []parameterLimit
	nonNegative []form
}

// assume notes that a form of parameters is not negative. It reports false if that cannot be so.
func (n *nest) assume(f form) bool {
	if f.IsConst() {
		return f.Const >= 0
	}
	n.nonNegative = keepLeast(n.nonNegative, f)
	return n.keepExact(f)
}

// keepLeast adds a form to some of which only the least matters.
func keepLeast(forms []form, f form) []form {
	i := slices.IndexFunc(forms, f.SameTerms)
	if i < 0 {
		return append(forms, f)
	}
	forms[i].Const = min(forms[i].Const, f.Const)
	return forms
}

// keepExact limits the parameters of a form so that it cannot wrap, if any limits would do.
func (n *nest) keepExact(f form) bool {
	const leastUsefulBits = 6
	for _, t := range f.Terms {
		if !isModest(t.Coefficient) {
			return false
		}
		room := (exactBits - bits.Len64(uint64(max(t.Coefficient, -t.Coefficient)))) / len(t.Unknowns())
		if room < leastUsefulBits {
			return false
		}
		for _, u := range t.Unknowns() {
			p := n.symbols[u]
			if i := slices.IndexFunc(n.limits, func(l parameterLimit) bool { return l.parameter == p }); i >= 0 {
				n.limits[i].bits = min(n.limits[i].bits, room)
			} else if p.outside.Type.Bits() > room {
				n.limits = append(n.limits, parameterLimit{p, room})
			}
		}
	}
	return -1<<exactBits < f.Const && f.Const < 1<<exactBits
}

func isModest(coefficient int64) bool {
	return -maxCoefficient <= coefficient && coefficient <= maxCoefficient
}

func (n *nest) ofParameters(f form) bool {
	return !n.anySymbol(f, func(v *variable) bool { return v.outside == nil })
}

// leadingTerm returns the index of a form's term of the highest degree.
func leadingTerm(f form) (leading int) {
	for i := range f.Terms {
		if len(f.Terms[i].Unknowns()) > len(f.Terms[leading].Unknowns()) {
			leading = i
		}
	}
	return leading
}

// likelySign returns the sign that a form has for large parameters, taking 0 as positive.
func likelySign(f form) int64 {
	if f.IsConst() {
		return f.Const>>63 | 1
	}
	return f.Terms[leadingTerm(f)].Coefficient>>63 | 1
}

// spanOf bounds a form within some loops of the lifted tree, given outermost first.
func (n *nest) spanOf(f form, loops body) (span, bool) {
	low, lowKnown := n.extreme(f, loops, -1)
	high, highKnown := n.extreme(f, loops, 1)
	return span{low, high}, lowKnown && highKnown
}

// extreme returns a bound from above if the direction is 1, and from below if it is -1.
func (n *nest) extreme(f form, loops body, direction int64) (form, bool) {
	for _, x := range slices.Backward(loops) {
		moving, test := n.factor(f, x.result), n.factor(x.tests[0], x.result)
		sign := likelySign(moving.Step)
		if !n.ofParameters(moving.Step) || !n.keepExact(moving.Step) || !n.assume(n.Inductions.Scale(moving.Step, sign)) {
			return form{}, false
		}
		if f = moving.Start; sign != direction || moving.Step.IsZero() {
			continue
		}
		lastCounter, step, ok := n.divideEither(test.Start, moving.Step, -test.Step.Const)
		travel, fits := n.Inductions.Mul(step, lastCounter)
		if !ok || !fits || !productIsExact(step, lastCounter) {
			return form{}, false
		}
		f = n.add(f, travel)
	}
	return f, n.ofParameters(f) && n.keepExact(f)
}

// divideEither divides the product of a loop's distance and a step, so that its magnitude gets no less
// than that of the step times the loop's last counter.
func (n *nest) divideEither(distance, step form, divisor int64) (form, form, bool) {
	if distance.IsConst() && distance.Const >= 0 {
		return form{Const: distance.Const / divisor}, step, true
	}
	quotient := form{Const: step.Const / divisor}
	for _, t := range step.Terms {
		quotient = n.add(quotient, n.Inductions.Term(t.Coefficient/divisor, t.Factors[:]...))
	}
	return distance, quotient, n.Inductions.Scale(quotient, divisor).Equal(step)
}

// productIsExact reports whether no coefficient of a product wraps.
func productIsExact(a, b form) bool { return coefficientBits(a)+coefficientBits(b) <= exactBits }

func coefficientBits(f form) int {
	all := uint64(max(f.Const, -f.Const))
	for _, t := range f.Terms {
		all |= uint64(max(t.Coefficient, -t.Coefficient))
	}
	return bits.Len64(all)
}

// survey bounds the loops, guards and accesses of the lifted tree, and completes their nodes.
func (n *nest) survey(list, loops body) {
	for _, x := range list {
		switch x.kind {
		case repeat:
			n.surveyLoop(x, loops)
			n.survey(x.body, append(slices.Clip(loops), x))
		case choose:
			if c, ok := n.comparisons[x]; ok {
				n.turnIntoTest(x, c, loops)
			}
			n.survey(x.body, loops)
			n.survey(x.otherwise, loops)
		case load, store:
			n.addAccess(x, loops)
		}
	}
}

func (n *nest) surveyLoop(x *node, loops body) {
	test := n.factor(x.tests[0], x.result)
	distance, known := n.spanOf(test.Start, loops)
	// The tests of a loop that depends on data tell the dependence test nothing, and so may wrap.
	n.abandoned = n.abandoned || !known && n.isLinear(test.Start)
	if known && test.Step.Const == -1 {
		x.mostTrips = distance.high.Plus(1)
	}
}

// assumeFits assumes that a form which is congruent to a narrow integer, within some loops, is that integer.
func (n *nest) assumeFits(f form, loops body, width int, signed bool) bool {
	var least int64
	if signed {
		least = analysis.MinSigned(width)
	}
	s, known := n.spanOf(f, loops)
	if width > exactBits {
		return known && (signed || n.assume(s.low))
	}
	return known && n.assume(s.low.Plus(-least)) && n.assume(n.sub(form{Const: least + 1<<width - 1}, s.high))
}

// turnIntoTest makes a guard's comparison the test of its choice, with the loops in the first arm.
func (n *nest) turnIntoTest(x *node, c comparison, loops body) {
	swapped := !holdsLoop(x.body...)
	if swapped {
		c.cond = c.cond.Negated(ir.OpICmp)
	}
	for _, side := range [...]form{c.left, c.right} {
		if s, known := n.spanOf(side, loops); !known || c.cond&ir.Unsigned != 0 && !n.assume(s.low) {
			return
		}
	}
	test := n.sub(c.left, c.right)
	switch s, known := n.spanOf(test, loops); {
	case !known || c.cond == ir.EQ:
		return
	case c.cond == ir.NE && s.low.IsConst() && s.low.Const >= 0:
	case c.cond == ir.NE && (!s.high.IsConst() || s.high.Const > 0):
		return
	case c.cond&ir.Less != 0:
		test = n.Inductions.Scale(test, -1)
	}
	if c.cond&ir.Equal == 0 {
		test = test.Plus(-1)
	}
	x.args, x.tests = nil, []form{test}
	if swapped {
		x.body, x.otherwise, x.source = x.otherwise, x.body, nil
	}
}

// isLinear reports whether each term of a form is one counter, or a product of parameters.
func (n *nest) isLinear(f form) bool {
	for i := range f.Terms {
		factors := f.Terms[i].Unknowns()
		for _, u := range factors {
			if v := n.symbols[u]; v.outside == nil && (!v.isCounter || len(factors) > 1) {
				return false
			}
		}
	}
	return true
}

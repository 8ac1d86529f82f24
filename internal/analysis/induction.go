package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Inductions describes integers and pointers as affine forms over a loop nest,
// in the manner of the chains of recurrences of Bachmann, Wang and Zima (1994)
// but multiplied out, so that forms can be compared and subtracted.
//
// A form equals its value wherever that is not poison. Only loops with one
// entry and one latch have counters. The zero value is ready for Focus, and
// keeps its buffers from one loop to the next.
type Inductions struct {
	dom   *DomTree
	scope *Loop
	depth int

	terms       []AffineTerm
	unknowns    []unknown
	unknownOf   ir.Table[ir.ValueID, [numUnknownKinds]Unknown]
	iterationOf ir.Table[ir.BlockID, Unknown]
	forms       [numExtensions]ir.Table[ir.ValueID, Affine]
	trips       ir.Table[ir.BlockID, *Trips]
	// assumed is nil unless Assuming is under way.
	assumed *[]Assumption
}

// extension says what the bits of a form above its value's width mean.
type extension uint8

const (
	anyExtension extension = iota
	signExtension
	zeroExtension
	numExtensions
)

func extensionFor(signed bool) extension {
	if signed {
		return signExtension
	}
	return zeroExtension
}

// MaxNestHeight is the Height above which passes leave a loop's own blocks
// alone, so that they visit no instruction more than a few times.
const MaxNestHeight = 12

// maxAffineDepth bounds the work for one value, and the recursion.
const maxAffineDepth = 20

// Focus forgets all forms and turns to a loop. Its counters and those of the
// loops within it are recurrences; those of other loops are opaque. The tree
// and the loop may be older than edits to other loops.
func (in *Inductions) Focus(dom *DomTree, scope *Loop) {
	in.dom, in.scope = dom, scope
	in.terms, in.unknowns = in.terms[:0], append(in.unknowns[:0], unknown{})
	in.unknownOf.Clear()
	in.iterationOf.Clear()
	in.trips.Clear()
	for i := range in.forms {
		in.forms[i].Clear()
	}
}

// HasAffineType reports whether v is a pointer or an integer of at most 64 bits.
func HasAffineType(v *ir.Value) bool {
	return v.Type == ir.Ptr || v.Type.IsInt() && !v.Type.IsVector() && v.Type.Bits() <= 64
}

// Of returns a form congruent to v, which has an affine type, at v's width.
func (in *Inductions) Of(v *ir.Value) Affine { return in.form(v, anyExtension) }

// Extended returns the form of v after sign or zero extension to 64 bits.
func (in *Inductions) Extended(v *ir.Value, signed bool) Affine {
	return in.form(v, extensionFor(signed))
}

// Recurrence returns how a value of any type changes in a loop, if it does so evenly.
func (in *Inductions) Recurrence(v *ir.Value, loop *Loop) (Recurrence, bool) {
	if !HasAffineType(v) {
		return Recurrence{}, false
	}
	return in.Split(in.Of(v), loop)
}

func (in *Inductions) form(v *ir.Value, ext extension) Affine {
	width := v.Type.Bits()
	if width == 64 {
		ext = anyExtension
	}
	if v.Op == ir.OpConst {
		if ext == zeroExtension {
			return Affine{Const: int64(v.Uint())}
		}
		return Affine{Const: v.Aux}
	}
	if in.forms[ext].Has(v.ID) {
		return in.forms[ext].Get(v.ID)
	}
	if in.depth == maxAffineDepth {
		return in.opaque(v, ext)
	}
	in.depth++
	a, ok := in.derive(v, ext)
	if !ok && ext != anyExtension {
		a = in.Of(v)
		ok = in.fits(a, width, ext == signExtension) || in.assume(a, width, ext == signExtension)
	}
	in.depth--
	switch {
	case !ok || len(a.Terms) > maxAffineTerms:
		a = in.opaque(v, ext)
	case ext == anyExtension && width < 64:
		a = in.wrap(a, width)
	}
	in.forms[ext].Set(v.ID, a)
	return a
}

// Assumption says that a recurrence of the loop in focus stays between 0 and
// 2^32, which it does if it starts and ends there.
type Assumption = Recurrence

// Assuming calls ask, during which 32-bit recurrences are taken not to wrap
// when they are extended. Until the next Focus, forms hold only if the
// assumptions that it returns do. Trip counts that were known before still hold.
func (in *Inductions) Assuming(ask func()) (assumed []Assumption) {
	for i := range in.forms {
		in.forms[i].Clear()
	}
	in.assumed = &assumed
	ask()
	in.assumed = nil
	return assumed
}

func (in *Inductions) assume(a Affine, width int, signed bool) bool {
	if in.assumed == nil || width != 32 {
		return false
	}
	r, ok := in.Split(a, in.scope)
	if !ok || !r.Step.IsConst() || r.Step.IsZero() {
		return false
	}
	if signed {
		r.Start = r.Start.Plus(-MinSigned(width))
	}
	*in.assumed = append(*in.assumed, r)
	return true
}

func (in *Inductions) opaque(v *ir.Value, ext extension) Affine {
	kind := signExtended
	switch {
	case v.Type == ir.Ptr:
		kind = pointerBase
	case ext == zeroExtension:
		kind = zeroExtended
	}
	return in.single(in.valueUnknown(v, kind))
}

// derive finds a form from those of v's arguments.
func (in *Inductions) derive(v *ir.Value, ext extension) (Affine, bool) {
	switch v.Op {
	case ir.OpAddr:
		return in.opaque(in.scope.Header.Func.Addr(v.Symbol(), 0), ext).Plus(v.Aux), true
	case ir.OpPhi:
		return in.derivePhi(v, ext)
	case ir.OpPtrToInt:
		return in.Address(in.Of(v.Arg(0))), true
	case ir.OpZExt:
		return in.Extended(v.Arg(0), v.Has(ir.NonNeg)), true
	case ir.OpSExt:
		return in.Extended(v.Arg(0), true), ext != zeroExtension
	case ir.OpTrunc:
		if HasAffineType(v.Arg(0)) && flagsExclude(v, ext) {
			return in.form(v.Arg(0), ext), true
		}
	case ir.OpXor:
		if v.Arg(1).IsIntConst(-1) && ext != zeroExtension {
			return in.Scale(in.form(v.Arg(0), ext), -1).Plus(-1), true
		}
	case ir.OpAdd, ir.OpSub, ir.OpPtrAdd, ir.OpOr:
		if sign := addendSign(v); sign != 0 {
			return in.deriveSum(v, sign, ext)
		}
	case ir.OpMul:
		if flagsExclude(v, ext) {
			return in.Mul(in.form(v.Arg(0), ext), in.form(v.Arg(1), ext))
		}
	case ir.OpShl:
		if n, ok := v.Arg(1).IntConst(); ok && uint64(n) < uint64(v.Type.Bits()) && flagsExclude(v, ext) {
			return in.Scale(in.form(v.Arg(0), ext), 1<<n), true
		}
	}
	return Affine{}, false
}

func (in *Inductions) deriveSum(v *ir.Value, sign int64, ext extension) (Affine, bool) {
	if flagsExclude(v, ext) {
		return in.AddScaled(in.form(v.Arg(0), ext), in.form(v.Arg(1), ext), sign), true
	}
	if c, ok := in.counter(v.Arg(0)); ok && c.Next == v {
		if _, next := in.testExcludesWrap(c, ext == signExtension); next {
			return in.form(c.Phi, ext).Plus(sign * v.Arg(1).Aux), true
		}
	}
	return Affine{}, false
}

// addendSign returns 1 if v adds its arguments, -1 if it subtracts, and otherwise 0.
func addendSign(v *ir.Value) int64 {
	switch {
	case v.Op == ir.OpAdd, v.Op == ir.OpPtrAdd, v.Op == ir.OpOr && v.Has(ir.Disjoint):
		return 1
	case v.Op == ir.OpSub:
		return -1
	}
	return 0
}

// flagsExclude reports whether v's flags rule out the wrap that would change its extension.
func flagsExclude(v *ir.Value, ext extension) bool {
	switch {
	case ext == anyExtension, v.Op == ir.OpOr:
		return true
	case v.Op == ir.OpPtrAdd:
		return ext == zeroExtension && v.Has(ir.InBounds)
	case ext == signExtension:
		return v.Has(ir.NSW)
	}
	return v.Has(ir.NUW)
}

// Counter is a phi in a loop's header, with its values from the entry and the latch.
type Counter struct {
	Loop             *Loop
	Phi, First, Next *ir.Value
}

// CounterOf returns the parts of a phi in the header of a loop with one entry and one latch.
func CounterOf(loop *Loop, phi *ir.Value) Counter {
	entry := loop.EntryIndex()
	return Counter{loop, phi, phi.Arg(entry), phi.Arg(1 - entry)}
}

func (in *Inductions) counter(v *ir.Value) (Counter, bool) {
	if v.Op != ir.OpPhi || v.NumArgs() != 2 || !in.scope.Contains(v.Block) {
		return Counter{}, false
	}
	loop := in.scope.nest.Of(v.Block)
	if loop.Header != v.Block || loop.EntryIndex() < 0 {
		return Counter{}, false
	}
	return CounterOf(loop, v), true
}

// addedTo follows sums with invariants back from v. It returns where they
// start and the total added, and whether flags rule out wrapping on the way.
func (in *Inductions) addedTo(v *ir.Value, loop *Loop, ext extension) (origin *ir.Value, total Affine, exact bool) {
	exact = true
	for range maxAffineDepth {
		sign := addendSign(v)
		if sign == 0 || loop.IsInvariant(v) {
			break
		}
		rest, addend := v.Arg(0), v.Arg(1)
		if loop.IsInvariant(rest) && v.Op.IsCommutative() {
			rest, addend = addend, rest
		}
		if !loop.IsInvariant(addend) {
			break
		}
		total = in.AddScaled(total, in.form(addend, ext), sign)
		exact = exact && flagsExclude(v, ext)
		v = rest
	}
	return v, total, exact
}

func (in *Inductions) derivePhi(phi *ir.Value, ext extension) (Affine, bool) {
	if phi.NumArgs() == 1 && !in.scope.Contains(phi.Block) {
		return in.form(phi.Arg(0), ext), true
	}
	c, ok := in.counter(phi)
	if !ok {
		return Affine{}, false
	}
	origin, step, exact := in.addedTo(c.Next, c.Loop, ext)
	if origin != phi {
		return in.deriveFollower(c, ext)
	}
	if !exact {
		if exact, _ = in.testExcludesWrap(c, ext == signExtension); !exact {
			return Affine{}, false
		}
		_, step, _ = in.addedTo(c.Next, c.Loop, anyExtension)
	}
	travelled, ok := in.Mul(step, in.single(in.Iteration(c.Loop)))
	return in.AddScaled(in.form(c.First, ext), travelled, 1), ok
}

// deriveFollower handles a phi that trails another recurrence by one iteration.
func (in *Inductions) deriveFollower(c Counter, ext extension) (Affine, bool) {
	// If the next value depends on the phi, this ends the search.
	in.forms[ext].Set(c.Phi.ID, in.opaque(c.Phi, ext))
	next := in.form(c.Next, ext)
	r, ok := in.Split(next, c.Loop)
	if !ok || !in.Sub(r.Start, r.Step).Equal(in.form(c.First, ext)) {
		return Affine{}, false
	}
	return in.Sub(next, r.Step), true
}

// testExcludesWrap reports whether an exit test stops a counter that moves by
// one before its phi wraps, and before its next value does.
func (in *Inductions) testExcludesWrap(c Counter, signed bool) (phi, next bool) {
	sign := addendSign(c.Next)
	if sign == 0 || c.Next.Arg(0) != c.Phi || c.Next.Arg(1).Op != ir.OpConst {
		return false, false
	}
	step := sign * c.Next.Arg(1).Aux
	if step != 1 && step != -1 {
		return false, false
	}
	before := ordering(step > 0, signed)
	for _, b := range [...]*ir.Block{c.Loop.Latch(), c.Loop.Header} {
		test, ok := exitTestOf(c.Loop, b)
		if !ok || !c.Loop.IsInvariant(test.Bound) || test.Moving != c.Phi && test.Moving != c.Next || test.Stay != before && test.Stay != ir.NE {
			continue
		}
		if test.Stay == before && test.Moving == c.Phi {
			phi = true
			continue
		}
		// The counter cannot pass the bound, if it starts on the near side.
		first, bound := in.Of(c.First), in.Of(test.Bound)
		switch {
		case test.Moving == c.Phi:
			phi = phi || in.holdsOnEntry(c.Loop, before|ir.Equal, c.Phi.Type, first, bound)
		case test.Stay == before && first.IsConst() && first.Const != lastValue(c.Phi.Type.Bits(), before),
			in.holdsOnEntry(c.Loop, before, c.Phi.Type, first, bound):
			return true, true
		}
	}
	return phi, false
}

// NeverWraps reports whether the exact result of a narrow sum, difference,
// product or shift fits its type, so that it may be given NSW or NUW.
func (in *Inductions) NeverWraps(v *ir.Value, signed bool) bool {
	if flagsExclude(v, extensionFor(signed)) {
		return true
	}
	x, y := in.Extended(v.Arg(0), signed), in.Extended(v.Arg(1), signed)
	exact, ok := in.AddScaled(x, y, addendSign(v)), true
	switch v.Op {
	case ir.OpMul:
		exact, ok = in.Mul(x, y)
	case ir.OpShl:
		exact, ok = in.Scale(x, 1<<(y.Const&63)), y.IsConst()
	}
	width := v.Type.Bits()
	if ok && width <= 32 && in.fits(exact, width, signed) {
		return true
	}
	c, ok := in.counter(v.Arg(0))
	if !ok || c.Next != v || v.Op != ir.OpAdd || v.Arg(1).Op != ir.OpConst || !signed && v.Arg(1).Aux < 0 {
		return false
	}
	_, next := in.testExcludesWrap(c, signed)
	return next || !signed && v.Has(ir.NSW) && c.First.Op == ir.OpConst && c.First.Aux >= 0
}

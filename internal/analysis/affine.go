package analysis

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Affine is a constant plus a sum of terms, modulo 2^64. It is affine in each
// loop's iteration number; the coefficients may be products of invariants, as
// in a[(i*n+j)*m+k]. It belongs to the Inductions that made it, lasts until
// their next Focus, and is never modified.
type Affine struct {
	Const int64
	// Terms are sorted by their factors, and have no zero coefficient.
	Terms []AffineTerm
}

// AffineTerm is a coefficient times a product of unknowns.
type AffineTerm struct {
	Coefficient int64
	// Factors are in descending order, and 0 is none.
	Factors [maxFactors]Unknown
}

// Unknown names an opaque value, or the number of a loop's current iteration.
type Unknown int32

const (
	maxFactors     = 4
	maxAffineTerms = 12
)

// unknownKind says how a value becomes a 64-bit number.
type unknownKind uint8

const (
	signExtended unknownKind = iota // also the address in a pointer, as an integer
	zeroExtended
	pointerBase // a pointer from which others derive
	numUnknownKinds
)

// unknown has either a value or a loop, unless it is Fresh.
type unknown struct {
	value *ir.Value
	kind  unknownKind
	loop  *Loop
}

// IsConst reports whether a has no terms.
func (a Affine) IsConst() bool { return len(a.Terms) == 0 }

// IsZero reports whether a is the constant 0.
func (a Affine) IsZero() bool { return a.IsConst() && a.Const == 0 }

// Plus adds a constant.
func (a Affine) Plus(n int64) Affine { return Affine{a.Const + n, a.Terms} }

// Equal reports whether two forms are the same.
func (a Affine) Equal(b Affine) bool { return a.Const == b.Const && a.SameTerms(b) }

// SameTerms reports whether two forms differ by a constant.
func (a Affine) SameTerms(b Affine) bool { return slices.Equal(a.Terms, b.Terms) }

func (in *Inductions) newUnknown(u unknown) Unknown {
	in.unknowns = append(in.unknowns, u)
	return Unknown(len(in.unknowns) - 1)
}

func (in *Inductions) valueUnknown(v *ir.Value, kind unknownKind) Unknown {
	ids := in.unknownOf.Get(v.ID)
	if ids[kind] == 0 {
		ids[kind] = in.newUnknown(unknown{value: v, kind: kind})
		in.unknownOf.Set(v.ID, ids)
	}
	return ids[kind]
}

// Iteration returns the unknown that numbers a loop's iterations from 0.
func (in *Inductions) Iteration(loop *Loop) Unknown {
	if !in.iterationOf.Has(loop.Header.ID) {
		in.iterationOf.Set(loop.Header.ID, in.newUnknown(unknown{loop: loop}))
	}
	return in.iterationOf.Get(loop.Header.ID)
}

func (in *Inductions) single(u Unknown) Affine {
	start := len(in.terms)
	in.terms = append(in.terms, AffineTerm{1, [maxFactors]Unknown{u}})
	return Affine{Terms: slices.Clip(in.terms[start:])}
}

// collect makes a form of the terms appended since start, in any order.
func (in *Inductions) collect(constant int64, start int) Affine {
	terms := in.terms[start:]
	slices.SortFunc(terms, func(a, b AffineTerm) int { return slices.Compare(a.Factors[:], b.Factors[:]) })
	kept := terms[:0]
	for i, t := range terms {
		switch {
		case i+1 < len(terms) && terms[i+1].Factors == t.Factors:
			terms[i+1].Coefficient += t.Coefficient
		case t.Factors[0] == 0:
			constant += t.Coefficient
		case t.Coefficient != 0:
			kept = append(kept, t)
		}
	}
	in.terms = in.terms[:start+len(kept)]
	return Affine{constant, slices.Clip(kept)}
}

func (in *Inductions) appendScaled(a Affine, n int64) {
	for _, t := range a.Terms {
		in.terms = append(in.terms, AffineTerm{t.Coefficient * n, t.Factors})
	}
}

// AddScaled returns a + n*b.
func (in *Inductions) AddScaled(a, b Affine, n int64) Affine {
	switch {
	case b.IsConst():
		return a.Plus(n * b.Const)
	case a.IsConst() && n == 1:
		return b.Plus(a.Const)
	}
	start := len(in.terms)
	in.appendScaled(a, 1)
	in.appendScaled(b, n)
	return in.collect(a.Const+n*b.Const, start)
}

// Sub returns a - b.
func (in *Inductions) Sub(a, b Affine) Affine { return in.AddScaled(a, b, -1) }

// Scale returns n*a.
func (in *Inductions) Scale(a Affine, n int64) Affine { return in.AddScaled(Affine{}, a, n) }

// Mul returns a*b, unless that has too many terms or factors.
func (in *Inductions) Mul(a, b Affine) (Affine, bool) {
	if len(a.Terms)*len(b.Terms) > maxAffineTerms {
		return Affine{}, false
	}
	start := len(in.terms)
	in.appendScaled(a, b.Const)
	in.appendScaled(b, a.Const)
	for _, s := range a.Terms {
		for _, t := range b.Terms {
			var all [2 * maxFactors]Unknown
			copy(all[:], s.Factors[:])
			copy(all[maxFactors:], t.Factors[:])
			sortFactors(all[:])
			if all[maxFactors] != 0 {
				in.terms = in.terms[:start]
				return Affine{}, false
			}
			in.terms = append(in.terms, AffineTerm{s.Coefficient * t.Coefficient, [maxFactors]Unknown(all[:])})
		}
	}
	return in.collect(a.Const*b.Const, start), true
}

func sortFactors(factors []Unknown) {
	slices.SortFunc(factors, func(a, b Unknown) int { return cmp.Compare(b, a) })
}

// wrap reduces a form modulo 2^width, so that congruent forms are equal.
func (in *Inductions) wrap(a Affine, width int) Affine {
	a.Const = ir.SignExtend(a.Const, width)
	if !slices.ContainsFunc(a.Terms, func(t AffineTerm) bool { return ir.SignExtend(t.Coefficient, width) != t.Coefficient }) {
		return a
	}
	start := len(in.terms)
	for _, t := range a.Terms {
		in.terms = append(in.terms, AffineTerm{ir.SignExtend(t.Coefficient, width), t.Factors})
	}
	return in.collect(a.Const, start)
}

// baseTerm returns the index of the term that is a pointer's base, or -1.
func (in *Inductions) baseTerm(a Affine) int {
	return slices.IndexFunc(a.Terms, func(t AffineTerm) bool { return in.unknowns[t.Factors[0]].kind == pointerBase })
}

// Base returns the pointer from which the form of a pointer derives, or nil.
func (in *Inductions) Base(a Affine) *ir.Value {
	if i := in.baseTerm(a); i >= 0 {
		return in.unknowns[a.Terms[i].Factors[0]].value
	}
	return nil
}

// Address turns the form of a pointer into that of its address, which may be
// added to other pointers and multiplied.
func (in *Inductions) Address(a Affine) Affine {
	i := in.baseTerm(a)
	if i < 0 {
		return a
	}
	start := len(in.terms)
	in.appendScaled(a, 1)
	in.terms[start+i].Factors[0] = in.valueUnknown(in.Base(a), signExtended)
	return in.collect(a.Const, start)
}

// Recurrence is the value Start + Step*n in iteration n of a loop, counting from 0.
type Recurrence struct {
	Start, Step Affine
}

// Split writes a form as a recurrence whose parts do not change within a loop.
func (in *Inductions) Split(a Affine, loop *Loop) (Recurrence, bool) {
	counter := in.Iteration(loop)
	for _, t := range a.Terms {
		for i, id := range t.Factors {
			switch u := &in.unknowns[id]; {
			case id == counter:
				if i > 0 && t.Factors[i-1] == counter {
					return Recurrence{}, false
				}
			case u.value != nil && loop.Contains(u.value.Block), u.loop != nil && loop.Contains(u.loop.Header):
				return Recurrence{}, false
			}
		}
	}
	return in.Factor(a, counter), true
}

// interval is a range of signed numbers, ends included.
type interval struct{ low, high int64 }

// typeInterval returns the numbers of a width that an int64 can hold.
func typeInterval(width int, signed bool) interval {
	if signed {
		return interval{-1 << (width - 1), 1<<(width-1) - 1}
	}
	return interval{0, 1<<min(width, 63) - 1}
}

func (r interval) within(s interval) bool { return s.low <= r.low && r.high <= s.high }

func (r interval) magnitudeBits() int {
	return bits.Len64(uint64(r.low^r.low>>63) | uint64(r.high^r.high>>63))
}

// bounds returns the range of a form over the integers, if an int64 holds it.
func (in *Inductions) bounds(a Affine) (interval, bool) {
	const roomyBits = 62
	sum := interval{a.Const, a.Const}
	for _, t := range a.Terms {
		product := interval{t.Coefficient, t.Coefficient}
		for _, id := range t.Factors {
			if id == 0 {
				break
			}
			r := in.unknownBounds(in.unknowns[id])
			if product.magnitudeBits()+r.magnitudeBits() >= roomyBits {
				return interval{}, false
			}
			w, x, y, z := product.low*r.low, product.low*r.high, product.high*r.low, product.high*r.high
			product = interval{min(w, x, y, z), max(w, x, y, z)}
		}
		if sum.magnitudeBits() >= roomyBits {
			return interval{}, false
		}
		sum = interval{sum.low + product.low, sum.high + product.high}
	}
	return sum, true
}

// fits reports whether a form that is congruent to a number of some width is that number.
func (in *Inductions) fits(a Affine, width int, signed bool) bool {
	r, ok := in.bounds(a)
	return ok && r.within(typeInterval(width, signed))
}

func (in *Inductions) unknownBounds(u unknown) interval {
	if u.loop != nil {
		return interval{0, int64(min(in.Trips(u.loop).MaxBackedges, 1<<63-1))}
	}
	v, width := u.value, u.value.Type.Bits()
	if v.NumArgs() == 2 && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux > 0 {
		switch n := v.Arg(1).Aux; {
		case v.Op == ir.OpAnd || v.Op == ir.OpUMin:
			return interval{0, n}
		case v.Op == ir.OpURem:
			return interval{0, n - 1}
		case v.Op == ir.OpLShr && n < int64(width):
			return typeInterval(width-int(n), false)
		}
	}
	return typeInterval(width, u.kind != zeroExtended)
}

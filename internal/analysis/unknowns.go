package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Fresh returns an unknown whose meaning the caller keeps. Forms that mention
// one serve only for arithmetic.
func (in *Inductions) Fresh() Unknown { return in.newUnknown(unknown{}) }

// ValueOf returns the value for which an unknown stands, or nil, and how that becomes 64 bits wide.
func (in *Inductions) ValueOf(u Unknown) (v *ir.Value, signed bool) {
	return in.unknowns[u].value, in.unknowns[u].kind != zeroExtended
}

// Term returns the form of a coefficient times some unknowns.
func (in *Inductions) Term(coefficient int64, factors ...Unknown) Affine {
	t := AffineTerm{Coefficient: coefficient}
	copy(t.Factors[:], factors)
	sortFactors(t.Factors[:])
	in.terms = append(in.terms, t)
	return in.collect(0, len(in.terms)-1)
}

// Unknowns returns a term's factors.
func (t *AffineTerm) Unknowns() []Unknown {
	if end := slices.Index(t.Factors[:], 0); end >= 0 {
		return t.Factors[:end]
	}
	return t.Factors[:]
}

// Mentions reports whether u is a factor of some term.
func (a Affine) Mentions(u Unknown) bool {
	return slices.ContainsFunc(a.Terms, func(t AffineTerm) bool { return slices.Contains(t.Factors[:], u) })
}

// Factor writes a form as Start + Step*u. The step mentions u if the form has a higher power of it.
func (in *Inductions) Factor(a Affine, u Unknown) Recurrence {
	if !a.Mentions(u) {
		return Recurrence{Start: a}
	}
	start := len(in.terms)
	for _, t := range a.Terms {
		if !slices.Contains(t.Factors[:], u) {
			in.terms = append(in.terms, t)
		}
	}
	r := Recurrence{Start: Affine{a.Const, slices.Clip(in.terms[start:])}}
	start = len(in.terms)
	for _, t := range a.Terms {
		if i := slices.Index(t.Factors[:], u); i >= 0 {
			t.Factors[i] = 0
			sortFactors(t.Factors[:])
			in.terms = append(in.terms, t)
		}
	}
	r.Step = in.collect(0, start)
	return r
}

// Substitute puts another form in the place of u, unless the result has too many terms or factors.
func (in *Inductions) Substitute(a Affine, u Unknown, with Affine) (Affine, bool) {
	if !a.Mentions(u) {
		return a, true
	}
	r := in.Factor(a, u)
	step, stepFits := in.Substitute(r.Step, u, with)
	product, productFits := in.Mul(step, with)
	return in.AddScaled(r.Start, product, 1), stepFits && productFits
}

// WithoutBase returns the form of a pointer as an offset from its Base.
func (in *Inductions) WithoutBase(a Affine) Affine {
	i := in.baseTerm(a)
	return in.Sub(a, Affine{Terms: a.Terms[i : i+1]})
}

// Package algebra owns exact arithmetic on polynomials whose unknowns are
// subexpressions. Expanding a formula makes equal terms cancel on paper, which
// an e-graph would find only after trying every order of a sum.
package algebra

import (
	"math/big"
	"slices"

	"github.com/whet-compiler/whet/internal/accuracy/expr"
)

// Beyond these limits a ring gives up.
const (
	maxAtoms           = 24
	maxTerms           = 48
	maxPower           = 60
	maxCoefficientBits = 4096
)

// monomial is a power of each atom. Powers may be negative.
type monomial [maxAtoms]int8

type term struct {
	powers      monomial
	coefficient *big.Rat
}

// Poly is a sum of terms, in falling order of monomials. It never changes, and nil is zero.
type Poly []term

// atom is a subexpression that is treated as an unknown. If degree is not 0, node^degree is base.
type atom struct {
	node   *expr.Node
	degree int
	base   Poly
}

// Ring holds the atoms that some polynomials share.
type Ring struct {
	graph *expr.Graph
	atoms []atom
	known map[*expr.Node]Poly
	// isShifted writes exp and cos as 1 plus something small, so that the ones can cancel.
	isShifted bool
	// Steps counts the operations on coefficients.
	Steps, maxSteps int
	// Failed says that a limit was passed. All results are then meaningless.
	Failed bool
	// cancelled says that some term has vanished from a sum.
	cancelled bool
}

// NewRing returns a ring that fails after so many steps.
func NewRing(g *expr.Graph, maxSteps int) *Ring {
	return &Ring{graph: g, known: map[*expr.Node]Poly{}, maxSteps: maxSteps}
}

// Constant returns a rational number.
func Constant(c *big.Rat) Poly {
	if c.Sign() == 0 {
		return nil
	}
	return Poly{{coefficient: c}}
}

// Ratio returns the constant a/b.
func Ratio(a, b int) Poly { return Constant(big.NewRat(int64(a), int64(b))) }

// Rational returns the value of a polynomial that is a constant.
func (p Poly) Rational() (*big.Rat, bool) {
	switch {
	case len(p) == 0:
		return new(big.Rat), true
	case len(p) == 1 && p[0].powers == monomial{}:
		return p[0].coefficient, true
	}
	return nil, false
}

func compareTerms(a, b term) int { return slices.Compare(b.powers[:], a.powers[:]) }

func (p Poly) equals(q Poly) bool {
	return slices.EqualFunc(p, q, func(a, b term) bool { return a.powers == b.powers && a.coefficient.Cmp(b.coefficient) == 0 })
}

// collect sorts terms and adds up the like ones.
func (r *Ring) collect(terms []term) Poly {
	slices.SortFunc(terms, compareTerms)
	sum := terms[:0]
	for _, t := range terms {
		last := len(sum) - 1
		if last < 0 || sum[last].powers != t.powers {
			sum = append(sum, t)
			continue
		}
		r.Steps++
		if sum[last].coefficient = new(big.Rat).Add(sum[last].coefficient, t.coefficient); sum[last].coefficient.Sign() == 0 {
			sum, r.cancelled = sum[:last], true
		}
	}
	if r.Failed = r.Failed || len(sum) > maxTerms || r.Steps > r.maxSteps; r.Failed {
		return nil
	}
	return sum
}

// Add returns p + q.
func (r *Ring) Add(p, q Poly) Poly {
	switch {
	case len(p) == 0:
		return q
	case len(q) == 0:
		return p
	}
	return r.collect(slices.Concat(p, q))
}

// Sub returns p - q.
func (r *Ring) Sub(p, q Poly) Poly { return r.Add(p, r.Mul(q, Ratio(-1, 1))) }

// Mul returns p * q.
func (r *Ring) Mul(p, q Poly) Poly {
	if r.Failed || len(p) == 0 || len(q) == 0 {
		return nil
	}
	terms := make([]term, 0, len(p)*len(q))
	r.Steps += cap(terms)
	for _, a := range p {
		for _, b := range q {
			product := term{a.powers, multiply(a.coefficient, b.coefficient)}
			for i := range r.atoms {
				product.powers[i] += b.powers[i]
				r.Failed = r.Failed || max(product.powers[i], -product.powers[i]) > maxPower
			}
			r.Failed = r.Failed || product.coefficient.Num().BitLen()+product.coefficient.Denom().BitLen() > maxCoefficientBits
			terms = append(terms, product)
		}
	}
	return r.collect(terms)
}

// multiply spares the commonest case a greatest common divisor.
func multiply(a, b *big.Rat) *big.Rat {
	isOne := func(c *big.Rat) bool { return c.IsInt() && c.Sign() > 0 && c.Num().BitLen() == 1 }
	switch {
	case isOne(a):
		return b
	case isOne(b):
		return a
	}
	return new(big.Rat).Mul(a, b)
}

// Power returns p to any integer power.
func (r *Ring) Power(p Poly, k int) Poly {
	if k < 0 {
		p, k = r.Inverse(p), -k
	}
	result := Ratio(1, 1)
	for range k {
		result = r.Mul(result, p)
	}
	return result
}

func (t term) inverse() Poly {
	inverse := term{coefficient: new(big.Rat).Inv(t.coefficient)}
	for i, power := range t.powers {
		inverse.powers[i] = -power
	}
	return Poly{inverse}
}

// Inverse returns 1/p. A sum becomes an atom with the power -1.
func (r *Ring) Inverse(p Poly) Poly {
	sum, common := r.factor(p)
	if len(sum) == 0 {
		r.Failed = true
		return nil
	}
	if len(sum) == 1 {
		return r.Mul(sum[0].inverse(), common.inverse())
	}
	return r.Mul(r.sumAtom(sum)[0].inverse(), common.inverse())
}

func (r *Ring) sumAtom(sum Poly) Poly {
	for _, a := range r.atoms {
		if a.degree == 1 && a.base.equals(sum) {
			return r.Atom(a.node)
		}
	}
	return r.define(atom{r.horner(sum), 1, sum})
}

// Atom returns an unknown that stands for a node.
func (r *Ring) Atom(n *expr.Node) Poly { return r.define(atom{node: n}) }

// Root returns an unknown that stands for a node whose power degree is base.
func (r *Ring) Root(n *expr.Node, degree int, base Poly) Poly { return r.define(atom{n, degree, base}) }

func (r *Ring) define(a atom) Poly {
	index := slices.IndexFunc(r.atoms, func(b atom) bool { return a.node == b.node })
	if index < 0 && len(r.atoms) == maxAtoms {
		index, r.Failed = 0, true
	} else if index < 0 {
		index, r.atoms = len(r.atoms), append(r.atoms, a)
	}
	p := Ratio(1, 1)
	p[0].powers[index] = 1
	return p
}

// factor brings p over one denominator, and returns it as a sum whose terms have
// nothing in common, times one term. The sum leads with a positive coefficient.
func (r *Ring) factor(p Poly) (Poly, term) {
	common := Ratio(1, 1)[0]
	// An atom's base holds only earlier atoms.
	for i := len(r.atoms) - 1; i >= 0 && len(p) > 0; i-- {
		if p = p.withoutCommon(i, &common); r.atoms[i].degree > 0 {
			p = r.expand(p, i)
		}
	}
	for i, a := range r.atoms {
		for p = p.withoutCommon(i, &common); a.degree == 1 && common.powers[i] < 0; common.powers[i]++ {
			quotient := r.divide(p, a.base)
			if quotient == nil {
				break
			}
			p = quotient
		}
	}
	if len(p) > 0 && p[0].coefficient.Sign() < 0 {
		p, common.coefficient = r.Mul(p, Ratio(-1, 1)), big.NewRat(-1, 1)
	}
	return p, common
}

// withoutCommon moves the least power of an atom from p to common.
func (p Poly) withoutCommon(index int, common *term) Poly {
	least := int8(maxPower)
	for _, t := range p {
		least = min(least, t.powers[index])
	}
	if len(p) == 0 || least == 0 {
		return p
	}
	p = slices.Clone(p)
	for i := range p {
		p[i].powers[index] -= least
	}
	common.powers[index] += least
	return p
}

// expand replaces the powers of an atom by those of its base.
func (r *Ring) expand(p Poly, index int) Poly {
	a := r.atoms[index]
	var terms []term
	for _, t := range p {
		power := int(t.powers[index])
		if t.powers[index] = int8(power % a.degree); power < a.degree {
			terms = append(terms, t)
		} else {
			terms = append(terms, r.Mul(Poly{t}, r.Power(a.base, power/a.degree))...)
		}
	}
	return r.collect(terms)
}

// divide returns p/q, or nil if that leaves a remainder.
func (r *Ring) divide(p, q Poly) (quotient Poly) {
	defer func(cancelled bool) { r.cancelled = cancelled || quotient != nil }(r.cancelled)
	for len(p) > 0 {
		step := r.Mul(p[:1], q[0].inverse())
		if len(step) == 0 || slices.Min(step[0].powers[:]) < 0 || len(p) > maxTerms-len(q) || len(quotient) > maxTerms/2 {
			return nil
		}
		quotient, p = r.Add(quotient, step), r.Sub(p, r.Mul(step, q))
	}
	return quotient
}

// IsZero reports whether p is zero once its fractions and roots are worked out.
func (r *Ring) IsZero(p Poly) bool {
	if len(p) > 1 {
		p, _ = r.factor(p)
	}
	return len(p) == 0
}

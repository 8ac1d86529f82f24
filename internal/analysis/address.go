package analysis

import "github.com/whet-compiler/whet/internal/ir"

const (
	maxTerms   = 4
	maxObjects = 4
	// maxSteps bounds the instructions that are looked through for one pointer.
	maxSteps = 32
	// maxRange keeps sums of a few offsets far from overflow.
	maxRange = 1 << 56
)

// term is an integer, extended to 64 bits by OpSExt or OpZExt, times a scale.
type term struct {
	value  *ir.Value
	extend ir.Op
	scale  int64
}

// address is a pointer taken apart: base + offset + the terms, modulo 2^64.
type address struct {
	base   *ir.Value
	offset int64
	terms  [maxTerms]term
	// count is of the terms, and steps of the index operations looked through.
	count, steps int8
	// mayWrap says that the sum may differ from the true one by a multiple of 2^64.
	mayWrap bool
	// objects is what it may point into; there are none if that is unknown.
	numObjects int8
	objects    [maxObjects]*ir.Value
}

// addressOf returns an entry that stays readable when more are added.
func (a *Aliases) addressOf(pointer *ir.Value) *address {
	if n := a.known.Get(pointer.ID); n != 0 && !a.addresses[n-1].isStale() {
		return &a.addresses[n-1]
	}
	a.addresses = append(a.addresses, address{})
	a.known.Set(pointer.ID, int32(len(a.addresses)))
	p := &a.addresses[len(a.addresses)-1]
	p.decompose(a.f, pointer)
	p.findObjects()
	return p
}

func (a *Aliases) resolve(l Location) *address {
	if l.translated != nil {
		return l.translated
	}
	return a.addressOf(l.Pointer)
}

func (p *address) isStale() bool {
	for _, t := range p.terms[:p.count] {
		if t.value.Op == ir.OpInvalid {
			return true
		}
	}
	return p.base.Op == ir.OpInvalid
}

func (p *address) decompose(f *ir.Func, pointer *ir.Value) {
	for steps := 0; pointer.Op == ir.OpPtrAdd && pointer.Type == ir.Ptr && steps < maxSteps; steps++ {
		index := pointer.Arg(1)
		if index.Op == ir.OpConst {
			p.offset += index.Aux
		} else if p.count == maxTerms {
			break
		} else {
			p.mayWrap = p.mayWrap || !pointer.Has(ir.InBounds)
			p.addIndex(term{index, ir.OpInvalid, 1}, 0)
		}
		pointer = pointer.Arg(0)
	}
	p.base = pointer
	if pointer.Op == ir.OpAddr && pointer.Aux != 0 {
		p.base, p.offset = f.Addr(pointer.Symbol(), 0), p.offset+pointer.Aux
	}
}

// addIndex adds a term, taken apart as far as it is linear. It leaves room for reserved more.
func (p *address) addIndex(t term, reserved int8) {
	for p.steps < maxSteps && p.peel(&t) {
		p.steps++
	}
	switch v := t.value; {
	case v.Op == ir.OpConst && t.extend == ir.OpZExt:
		p.addProduct(int64(v.Uint()), t.scale)
	case v.Op == ir.OpConst:
		p.addProduct(v.Aux, t.scale)
	case v.Op == ir.OpAdd && p.count+reserved+2 < maxTerms && (t.extend == ir.OpInvalid || v.Has(t.noWrap())) && p.steps < maxSteps:
		p.steps++
		p.mayWrap = p.mayWrap || !v.Has(t.noWrap())
		p.addIndex(term{v.Arg(0), t.extend, t.scale}, reserved+1)
		p.addIndex(term{v.Arg(1), t.extend, t.scale}, reserved)
	default:
		p.count = int8(len(addTerm(p.terms[:p.count], t)))
	}
}

func (p *address) addProduct(n, scale int64) {
	p.offset += n * scale
	p.mayWrap = p.mayWrap || !isSmall(n) || !isSmall(scale)
}

// noWrap returns the flag that lets the term's extension pass through an operation.
func (t term) noWrap() ir.Flags {
	if t.extend == ir.OpZExt {
		return ir.NUW
	}
	return ir.NSW
}

// peel looks through the operation that computes a term, if it is linear.
func (p *address) peel(t *term) bool {
	v := t.value
	switch v.Op {
	case ir.OpSExt:
		if t.extend == ir.OpZExt {
			return false
		}
		t.value, t.extend = v.Arg(0), ir.OpSExt
		return true
	case ir.OpZExt:
		t.value, t.extend = v.Arg(0), ir.OpZExt
		if v.Has(ir.NonNeg) {
			t.extend = ir.OpSExt
		}
		return true
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpOr:
	default:
		return false
	}
	n, known := v.Arg(1).IntConst()
	noWrap := t.noWrap()
	if t.extend == ir.OpZExt {
		n = int64(v.Arg(1).Uint())
	}
	if v.Op == ir.OpOr {
		noWrap = ir.Disjoint
	}
	if !known || !v.Has(noWrap) && (t.extend != ir.OpInvalid || v.Op == ir.OpOr) || v.Op == ir.OpShl && uint64(n) > 30 {
		return false
	}
	p.mayWrap = p.mayWrap || !v.Has(noWrap) || !isSmall(n) || !isSmall(t.scale)
	switch v.Op {
	case ir.OpSub:
		p.offset -= n * t.scale
	case ir.OpMul:
		t.scale *= n
	case ir.OpShl:
		t.scale <<= n
	default:
		p.offset += n * t.scale
	}
	t.value = v.Arg(0)
	return true
}

// isSmall reports whether the product of two such numbers is within maxRange.
func isSmall(n int64) bool { return -1<<28 < n && n < 1<<28 }

func addTerm(terms []term, t term) []term {
	for i := range terms {
		if terms[i].value == t.value && terms[i].extend == t.extend {
			t.scale += terms[i].scale
			terms[i] = terms[len(terms)-1]
			terms = terms[:len(terms)-1]
			break
		}
	}
	if t.scale == 0 {
		return terms
	}
	return append(terms, t)
}

// difference appends the terms of q - p.
func difference(p, q *address, terms []term) []term {
	terms = append(terms, q.terms[:q.count]...)
	for _, t := range p.terms[:p.count] {
		t.scale = -t.scale
		terms = addTerm(terms, t)
	}
	return terms
}

// compareOffsets compares two accesses with the same base.
func compareOffsets(p, q *address, sizeP, sizeQ int64) (result AliasResult, certain bool) {
	var buffer [2 * maxTerms]term
	terms, gap := difference(p, q, buffer[:0]), q.offset-p.offset
	switch {
	case len(terms) == 0 && gap == 0:
		return MustAlias, true
	case sizeP == UnknownSize || sizeQ == UnknownSize || gap > maxRange || gap < -maxRange:
		return MayAlias, false
	case len(terms) == 0 && (gap >= sizeP || -gap >= sizeQ):
		return NoAlias, true
	case len(terms) == 0:
		return MayAlias, true
	}
	if stride := commonStride(terms, p.mayWrap || q.mayWrap); stride > 0 {
		if within := (gap%stride + stride) % stride; within >= sizeP && stride-within >= sizeQ {
			return NoAlias, true
		}
	}
	if low, high, bounded := rangeOf(terms); bounded && (gap+low >= sizeP || -(gap+high) >= sizeQ) {
		return NoAlias, true
	}
	return MayAlias, false
}

// commonStride returns a number that divides the sum of the terms.
func commonStride(terms []term, mayWrap bool) int64 {
	var stride int64
	for _, t := range terms {
		if !isSmall(t.scale) {
			return 1
		}
		for n := max(t.scale, -t.scale); n != 0; {
			stride, n = n, stride%n
		}
	}
	if mayWrap {
		return stride & -stride
	}
	return stride
}

// rangeOf bounds a sum of terms that are masked or narrow and unsigned.
func rangeOf(terms []term) (low, high int64, bounded bool) {
	for _, t := range terms {
		var limit int64
		switch v := t.value; {
		case v.Op == ir.OpAnd && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux >= 0:
			limit = v.Arg(1).Aux
		case t.extend == ir.OpZExt && v.Type.Bits() <= 32:
			limit = 1<<v.Type.Bits() - 1
		default:
			return 0, 0, false
		}
		if !isSmall(t.scale) || limit > maxRange/max(t.scale, -t.scale) {
			return 0, 0, false
		}
		low, high = low+min(0, limit*t.scale), high+max(0, limit*t.scale)
	}
	return low, high, true
}

// SplitOffset returns a pointer as a base plus a constant. The offset of an
// OpAddr is included, so compare bases with SameObject.
func SplitOffset(pointer *ir.Value) (base *ir.Value, offset int64) {
	for steps := 0; pointer.Op == ir.OpPtrAdd && pointer.Arg(1).Op == ir.OpConst && steps < maxSteps; steps++ {
		offset += pointer.Arg(1).Aux
		pointer = pointer.Arg(0)
	}
	if pointer.Op == ir.OpAddr {
		offset += pointer.Aux
	}
	return pointer, offset
}

// Dereferenceable reports whether size bytes at the pointer can be read
// without a fault, wherever the pointer is defined.
func Dereferenceable(f *ir.Func, pointer *ir.Value, size int64) bool {
	base, offset := SplitOffset(pointer)
	var room int64
	switch base.Op {
	case ir.OpAlloca:
		room = base.Aux
	case ir.OpParam:
		room = f.Sig.Params[base.Aux].Size
	case ir.OpAddr, ir.OpThreadAddr:
		if s := base.Symbol(); s.Data != nil && (s.Data.Defined || s.Linkage != ir.Weak) {
			room = s.Data.Size
		}
	}
	return size >= 0 && offset >= 0 && offset <= room-size
}

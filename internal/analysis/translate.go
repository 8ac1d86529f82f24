package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Fingerprint returns a hash that is equal for locations whose Gap is known,
// and the offset by which they differ.
func (a *Aliases) Fingerprint(l Location) (family uint32, offset int64) {
	const golden = 0x9e3779b1
	p := a.resolve(l)
	family = uint32(p.base.ID+1) * golden
	for _, t := range p.terms[:p.count] {
		family += (uint32(t.value.ID)*golden ^ uint32(t.scale)) * golden
	}
	return family, p.offset
}

// DependsOn reports whether a location is computed from a value that passes the test.
func (a *Aliases) DependsOn(l Location, test func(*ir.Value) bool) bool {
	p := a.resolve(l)
	for _, t := range p.terms[:p.count] {
		if test(t.value) {
			return true
		}
	}
	return test(p.base)
}

// Translate returns a location in terms of the values at the end of b's
// predecessor i. It fails if anything in b but a phi is needed.
func (a *Aliases) Translate(l Location, b *ir.Block, i int) (_ Location, ok bool) {
	if !a.DependsOn(l, func(v *ir.Value) bool { return v.Block == b }) {
		return l, true
	}
	if a.DependsOn(l, func(v *ir.Value) bool { return v.Block == b && v.Op != ir.OpPhi }) {
		return l, false
	}
	incoming := func(v *ir.Value) *ir.Value {
		if v.Block == b {
			return v.Arg(i)
		}
		return v
	}
	old := a.resolve(l)
	p := *a.addressOf(incoming(old.base))
	if p.count+old.count > maxTerms {
		return l, false
	}
	p.offset, p.mayWrap, p.steps = p.offset+old.offset, p.mayWrap || old.mayWrap, 0
	for n, t := range old.terms[:old.count] {
		t.value = incoming(t.value)
		p.addIndex(t, old.count-int8(n)-1)
	}
	a.addresses = append(a.addresses, p)
	l.translated = &a.addresses[len(a.addresses)-1]
	return l, true
}

// EmitPointer computes the start of a location from the values that it DependsOn.
func (a *Aliases) EmitPointer(b ir.Builder, l Location) *ir.Value {
	p := a.resolve(l)
	pointer := p.base
	for _, t := range p.terms[:p.count] {
		index := b.Resize(t.extend, ir.I64, t.value)
		if t.scale != 1 {
			index = b.BinaryConst(ir.OpMul, index, t.scale)
		}
		pointer = b.Binary(ir.OpPtrAdd, pointer, index)
	}
	if p.offset != 0 {
		pointer = b.Binary(ir.OpPtrAdd, pointer, b.Const(ir.I64, p.offset))
	}
	return pointer
}

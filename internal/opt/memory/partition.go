package memory

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// maxUntyped is the most bytes that go in registers although they are only copied.
	maxUntyped = 16
	// maxPieces is the most loads and stores that one copy or fill may become.
	maxPieces = 64
)

// part is a range of a slot that becomes a slot of its own.
type part struct {
	span
	// typ is Void if it stays in memory.
	typ           ir.Type
	read, written bool
	inMemory      bool
	slot          *ir.Value
}

// partition divides the slot in hand and gives each part a type.
func (r *replacer) partition() {
	slices.SortStableFunc(r.accesses, func(a, b access) int { return cmp.Compare(a.begin, b.begin) })
	r.findParts()
	tooFine := false
	for i := range r.accesses {
		if a := &r.accesses[i]; a.kind == bulk && len(r.partsOf(a.span)) > maxPieces {
			a.kind, tooFine = pinned, true
		}
	}
	if tooFine {
		r.findParts()
	}
	for i := range r.accesses {
		r.proposeTypes(&r.accesses[i])
	}
	for i := range r.parts {
		if p := &r.parts[i]; p.typ == ir.Void && p.size() <= wordSize {
			p.typ = ir.Int(int(8 * p.size()))
		}
	}
	for i := range r.accesses {
		r.checkTypes(&r.accesses[i])
	}
}

// findParts cuts wherever an access begins or ends, but not inside one that must stay whole.
func (r *replacer) findParts() {
	r.cuts, r.parts = r.cuts[:0], r.parts[:0]
	for _, a := range r.accesses {
		r.cuts = append(r.cuts, a.begin, a.end)
	}
	slices.Sort(r.cuts)
	r.cuts = slices.Compact(r.cuts)
	var begin, uncutEnd, usedEnd int64
	next := 0
	for _, cut := range r.cuts {
		for ; next < len(r.accesses) && r.accesses[next].begin < cut; next++ {
			a := &r.accesses[next]
			usedEnd = max(usedEnd, a.end)
			if a.kind == whole || a.kind == pinned {
				uncutEnd = max(uncutEnd, a.end)
			}
		}
		if cut < uncutEnd {
			continue
		}
		if begin < usedEnd {
			r.addParts(span{begin, cut}, cut != uncutEnd && cut-begin <= maxUntyped)
		}
		begin = cut
	}
}

// addParts adds a span, as one part or as words and fractions of words.
func (r *replacer) addParts(s span, inWords bool) {
	if !inWords || s.size() <= wordSize && s.size()&(s.size()-1) == 0 {
		r.parts = append(r.parts, part{span: s})
		return
	}
	for s.size() > 0 {
		size := min(int64(1)<<(bits.Len64(uint64(s.size()))-1), (s.begin|wordSize)&-(s.begin|wordSize))
		r.parts = append(r.parts, part{span: span{s.begin, s.begin + size}})
		s.begin += size
	}
}

func (r *replacer) partsOf(s span) []part {
	parts := r.parts[sort.Search(len(r.parts), func(i int) bool { return r.parts[i].end > s.begin }):]
	return parts[:sort.Search(len(parts), func(i int) bool { return parts[i].begin >= s.end })]
}

func (r *replacer) proposeTypes(a *access) {
	parts := r.partsOf(a.span)
	for i := range parts {
		p := &parts[i]
		p.read, p.written = p.read || !a.writes, p.written || a.writes
		p.inMemory = p.inMemory || a.kind == pinned
		t := a.typ
		if t.IsVector() && p.size() == t.Elem().Size() {
			t = t.Elem()
		}
		if t != ir.Void && t.Size() == p.size() && a.size() >= p.size() && typeRank(t) > typeRank(p.typ) {
			p.typ = t
		}
	}
}

// typeRank prefers the types that say most about which registers suit a value.
func typeRank(t ir.Type) int {
	switch {
	case t == ir.Void:
		return 0
	case t.IsVector():
		return 4
	case t.IsPtr():
		return 3
	case t.IsFloat():
		return 2
	}
	return 1
}

// checkTypes leaves in memory the parts that the access cannot reach in a register.
func (r *replacer) checkTypes(a *access) {
	parts := r.partsOf(a.span)
	for i := range parts {
		p := &parts[i]
		if p.typ == ir.Void {
			continue
		}
		piece := a.intersect(p.span)
		if p.inMemory || !canExtract(p.typ, piece.begin-p.begin, pieceType(a, p)) || a.kind == bulk && p.typ.ElemBits()%8 != 0 {
			p.typ = ir.Void
		}
	}
}

// pieceType returns the type in which an access moves its share of a part.
func pieceType(a *access, p *part) ir.Type {
	piece := a.intersect(p.span)
	switch {
	case piece == a.span && a.typ != ir.Void:
		return a.typ
	case piece == p.span && p.typ != ir.Void:
		return p.typ
	case piece.size() > wordSize:
		return ir.I8.Vector(int(piece.size()))
	}
	return ir.Int(int(8 * piece.size()))
}

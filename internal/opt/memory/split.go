package memory

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// rewrite replaces the slot in hand by one for each of its parts.
func (r *replacer) rewrite() {
	for i := range r.parts {
		p := &r.parts[i]
		p.slot = ir.Before(r.slot).Alloca(p.size(), r.slot.Align()|p.begin)
	}
	for i := range r.accesses {
		a := &r.accesses[i]
		parts := r.partsOf(a.span)
		switch {
		case a.kind == pinned:
			a.user.SetArg(a.arg, ir.Before(a.user).Offset(parts[0].slot, a.begin-parts[0].begin))
			continue
		case a.kind == bulk:
			r.rewriteBulk(a, parts)
		case a.writes:
			r.rewriteStore(a, parts)
		default:
			r.rewriteLoad(a, parts)
		}
		a.user.Remove()
	}
	for _, pointer := range slices.Backward(r.pointers) {
		pointer.value.Remove()
	}
}

// load reads a value of type t at an offset in the old slot.
func (p *part) load(b ir.Builder, offset int64, t ir.Type) *ir.Value {
	offset -= p.begin
	if p.typ == ir.Void {
		return b.Load(t, b.Offset(p.slot, offset), p.slot.Align()|offset)
	}
	return extractBits(b, b.Load(p.typ, p.slot, p.slot.Align()), offset, t)
}

// store writes a value at an offset in the old slot.
func (p *part) store(b ir.Builder, offset int64, value *ir.Value) {
	offset -= p.begin
	switch {
	case p.typ == ir.Void:
	case value.Type.Size() == p.size():
		value = b.Reinterpret(p.typ, value)
	default:
		value, offset = insertBits(b, b.Load(p.typ, p.slot, p.slot.Align()), offset, value), 0
	}
	b.Store(b.Offset(p.slot, offset), value, p.slot.Align()|offset)
}

// loadBeside reads at an offset from argument arg of a memory operation.
func loadBeside(v *ir.Value, arg int, offset int64, t ir.Type) *ir.Value {
	b := ir.Before(v)
	load := b.Load(t, b.Offset(v.Arg(arg), offset), v.Align()|offset)
	load.Tag = analysis.PartTag(v.Tag, offset, t.Size())
	return load
}

// storeBeside writes at an offset from the destination of a memory operation.
func storeBeside(v *ir.Value, offset int64, value *ir.Value) {
	b := ir.Before(v)
	b.Store(b.Offset(v.Arg(0), offset), value, v.Align()|offset).Tag = analysis.PartTag(v.Tag, offset, value.Type.Size())
}

// copyPieceType is pieceType for an access whose other end can be retyped to suit the part.
func copyPieceType(a *access, p *part) ir.Type {
	if a.intersect(p.span) == p.span && typeRank(p.typ) > typeRank(a.typ) {
		return p.typ
	}
	return pieceType(a, p)
}

// isHalfOfCopy reports whether a moved access and another, to memory elsewhere,
// form a copy that is better made part by part.
func (r *replacer) isHalfOfCopy(a *access, parts []part, load, store *ir.Value) bool {
	return a.kind == moved && store != nil && store.Op == ir.OpStore && load.Op == ir.OpLoad && load.NumUses() == 1 &&
		load.IsSimple() && store.IsSimple() && r.isOwn(load.Arg(0)) != r.isOwn(store.Arg(0)) &&
		(len(parts) > 1 || copyPieceType(a, &parts[0]) != a.typ)
}

func (r *replacer) rewriteLoad(a *access, parts []part) {
	load, b := a.user, ir.Before(a.user)
	if store := load.OnlyUser(); r.isHalfOfCopy(a, parts, load, store) {
		for i := range parts {
			begin := max(a.begin, parts[i].begin)
			storeBeside(store, begin-a.begin, parts[i].load(b, begin, copyPieceType(a, &parts[i])))
		}
		r.touch(store.Arg(0))
		store.Remove()
		return
	}
	if len(parts) == 1 {
		load.ReplaceUses(parts[0].load(b, a.begin, a.typ))
		return
	}
	var buffer [wordSize]*ir.Value
	pieces := buffer[:0]
	for i := range parts {
		pieces = append(pieces, parts[i].load(b, max(a.begin, parts[i].begin), pieceType(a, &parts[i])))
	}
	load.ReplaceUses(joinBits(b, a.typ, pieces))
}

func (r *replacer) rewriteStore(a *access, parts []part) {
	value, b := a.user.Arg(1), ir.Before(a.user)
	isCopy := r.isHalfOfCopy(a, parts, value, a.user)
	for i := range parts {
		p := &parts[i]
		switch begin := max(a.begin, p.begin); {
		case !p.read:
		case isCopy:
			p.store(b, begin, loadBeside(value, 0, begin-a.begin, copyPieceType(a, p)))
		default:
			p.store(b, begin, extractBits(b, value, begin-a.begin, pieceType(a, p)))
		}
	}
	if isCopy {
		r.touch(value.Arg(0))
		value.Remove()
	}
}

func (r *replacer) rewriteBulk(a *access, parts []part) {
	v, b := a.user, ir.Before(a.user)
	// A copy that stays as it was must not bring the other slot back, or two slots would take turns forever.
	if isCopy(v) && (len(parts) > 1 || parts[0].typ != ir.Void) {
		r.touch(v.Arg(1 - a.arg))
	}
	for i := range parts {
		p := &parts[i]
		piece := a.intersect(p.span)
		switch offset := piece.begin - a.begin; {
		case !p.read || !p.written:
		case p.typ == ir.Void:
			r.narrowBulk(a, p)
		case v.Op == ir.OpMemset:
			p.store(b, piece.begin, repeatedByte(r.f, pieceType(a, p), byte(v.Arg(1).Aux)))
		case a.writes:
			p.store(b, piece.begin, loadBeside(v, 1, offset, pieceType(a, p)))
		default:
			storeBeside(v, offset, p.load(b, piece.begin, pieceType(a, p)))
		}
	}
}

// narrowBulk makes the copy or fill of a part that stays in memory.
func (r *replacer) narrowBulk(a *access, p *part) {
	v, b, piece := a.user, ir.Before(a.user), a.intersect(p.span)
	args := [3]*ir.Value{v.Arg(0), v.Arg(1), b.Const(ir.I64, piece.size())}
	args[a.arg] = b.Offset(p.slot, piece.begin-p.begin)
	if isCopy(v) {
		args[1-a.arg] = b.Offset(args[1-a.arg], piece.begin-a.begin)
	}
	narrow := b.Emit(v.Op, ir.Void, args[:]...)
	narrow.Tag = analysis.PartTag(v.Tag, piece.begin-a.begin, piece.size())
	narrow.SetAlign(v.Align() | (piece.begin - a.begin) | p.slot.Align() | (piece.begin - p.begin))
}

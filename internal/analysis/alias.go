package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Location is some bytes of memory.
type Location struct {
	Pointer *ir.Value
	// Size is a number of bytes, Onward or UnknownSize.
	Size int64
	// Tag may be nil.
	Tag *ir.AccessTag
	// translated, if set, is where Pointer will lead once some edges are taken.
	translated *address
}

// The sizes that are not exact.
const (
	// Onward is any number of bytes that start at the pointer.
	Onward int64 = 1 << 60
	// UnknownSize is any bytes of the object, before or after the pointer.
	UnknownSize int64 = -1
)

// IsExact reports whether the location is a known number of bytes.
func (l Location) IsExact() bool { return l.Size >= 0 && l.Size < Onward }

// Untyped returns the location without its tag. Memory may be reused for another type,
// so types do not let a store move ahead of a read, nor a read behind a store.
func (l Location) Untyped() Location {
	l.Tag = nil
	return l
}

// LocationOf returns what a memory operation touches through its first argument.
func LocationOf(v *ir.Value) Location {
	size := UnknownSize
	switch v.Op {
	case ir.OpLoad, ir.OpAtomicRMW, ir.OpCmpXchg:
		size = v.Type.Size()
	case ir.OpStore:
		size = v.Arg(1).Type.Size()
	case ir.OpMemcpy, ir.OpMemmove, ir.OpMemset:
		size = Onward
		if n, known := v.Arg(2).IntConst(); known && n >= 0 {
			size = min(n, Onward)
		}
	case ir.OpVaStart:
		size = Onward
	}
	if size > 1 && v.Block != nil && v.Block.Func.Module.CellAddressed {
		size = 1
	}
	return Location{Pointer: v.Arg(0), Size: size, Tag: v.Tag}
}

// SourceOf returns what a memcpy or memmove reads.
func SourceOf(v *ir.Value) Location {
	source := LocationOf(v)
	source.Pointer = v.Arg(1)
	return source
}

// AliasResult says how two locations lie.
type AliasResult uint8

// The results.
const (
	NoAlias AliasResult = iota
	MayAlias
	// MustAlias says that they start at the same byte; their sizes may differ.
	MustAlias
)

// Aliases answers questions about one function's memory accesses. It remembers
// what it learns of each pointer, which stays true while instructions are added,
// moved, removed or replaced by equal values. After any other edit, such as one
// that lets an address escape, call Reset.
type Aliases struct {
	f *ir.Func
	// known gives one more than a pointer's index in addresses.
	known     ir.Table[ir.ValueID, int32]
	addresses []address
	escapes   ir.Table[ir.ValueID, bool]
	walker    PointerWalker

	// The rest serves UseOrder.
	nest                   *LoopNest
	numbered               bool
	position, firstCapture ir.Table[ir.ValueID, int32]
}

// Reset forgets everything, and must precede the first question about f.
func (a *Aliases) Reset(f *ir.Func) {
	a.f, a.addresses, a.nest, a.numbered = f, a.addresses[:0], nil, false
	a.position.Clear()
	a.firstCapture.Clear()
	a.known.Clear()
	a.escapes.Clear()
}

// Alias compares two locations, taking each SSA value to mean the same in both.
func (a *Aliases) Alias(x, y Location) AliasResult {
	if x.Pointer == y.Pointer && x.translated == y.translated {
		return MustAlias
	}
	p, q := a.resolve(x), a.resolve(y)
	if SameObject(p.base, q.base) {
		if result, certain := compareOffsets(p, q, x.Size, y.Size); certain {
			return result
		}
	}
	if a.distinctObjects(p, q, x, y) || !TagsMayAlias(x.Tag, y.Tag) {
		return NoAlias
	}
	return MayAlias
}

// NeverOverlap reports whether two locations are apart even when their pointers
// come from different iterations of a loop.
func (a *Aliases) NeverOverlap(x, y Location) bool {
	p, q := a.resolve(x), a.resolve(y)
	if SameObject(p.base, q.base) && (p.base.Block == nil || p.base.Op == ir.OpAlloca) && p.count+q.count == 0 {
		if result, certain := compareOffsets(p, q, x.Size, y.Size); certain {
			return result == NoAlias
		}
	}
	return a.distinctObjects(p, q, x, y) || !TagsMayAlias(x.Tag, y.Tag)
}

// Distance returns how many bytes to lies after from, if that is a constant.
func (a *Aliases) Distance(from, to *ir.Value) (bytes int64, known bool) {
	return a.Gap(Location{Pointer: from}, Location{Pointer: to})
}

// Gap is Distance for the starts of two locations.
func (a *Aliases) Gap(from, to Location) (bytes int64, known bool) {
	p, q := a.resolve(from), a.resolve(to)
	if p.count != q.count || !SameObject(p.base, q.base) {
		return 0, false
	}
	var buffer [2 * maxTerms]term
	return q.offset - p.offset, len(difference(p, q, buffer[:0])) == 0
}

// MayModify reports whether v may change the location.
func (a *Aliases) MayModify(v *ir.Value, l Location) bool {
	return v.MayWrite() && a.mayTouch(v, l, true, false)
}

// MayRead reports whether v may read the location.
func (a *Aliases) MayRead(v *ir.Value, l Location) bool {
	return v.MayRead() && a.mayTouch(v, l, false, false)
}

// MayEverModify is MayModify for a location from any iteration, as in NeverOverlap.
func (a *Aliases) MayEverModify(v *ir.Value, l Location) bool {
	return v.MayWrite() && a.mayTouch(v, l, true, true)
}

// MayEverRead is MayRead for a location from any iteration, as in NeverOverlap.
func (a *Aliases) MayEverRead(v *ir.Value, l Location) bool {
	return v.MayRead() && a.mayTouch(v, l, false, true)
}

func (a *Aliases) overlap(x, y Location, ever bool) bool {
	if ever {
		return !a.NeverOverlap(x, y)
	}
	return a.Alias(x, y) != NoAlias
}

func (a *Aliases) mayTouch(v *ir.Value, l Location, write, ever bool) bool {
	switch {
	case write && a.IsConstant(l.Pointer):
		return false
	case v.Op.IsCall():
		return a.callMayTouch(v, l, write, ever)
	case v.Op == ir.OpStackRestore:
		return !a.AllObjects(l.Pointer, func(object *ir.Value) bool { return IsIdentified(object) && object.Op != ir.OpDynAlloca })
	case v.Op == ir.OpFence:
		return !a.IsPrivate(l.Pointer)
	case v.Order > ir.Relaxed && !a.IsPrivate(l.Pointer):
		return true
	case !write && (v.Op == ir.OpMemcpy || v.Op == ir.OpMemmove):
		return a.overlap(SourceOf(v), l, ever)
	}
	return a.overlap(LocationOf(v), l, ever)
}

func (a *Aliases) callMayTouch(call *ir.Value, l Location, write, ever bool) bool {
	attrs := call.CallAttrs()
	switch {
	case attrs&ir.ReturnsTwice != 0:
		return true
	case attrs&ir.ArgMemOnly != 0:
	case attrs&ir.LibraryMemOnly != 0:
		if a.mayBeErrno(l) {
			return true
		}
	case !a.AllObjects(l.Pointer, func(object *ir.Value) bool { return a.isPrivateAt(object, call) }):
		return true
	}
	if write && !a.AllObjects(l.Pointer, func(object *ir.Value) bool { return object != call }) {
		return true // An allocator gives its result its first contents.
	}
	for i := call.FirstCallArg(); i < call.NumArgs(); i++ {
		arg := call.Arg(i)
		if !arg.Type.IsPtr() || write && ArgAttrs(call, i)&(ir.ReadOnly|ir.ByVal) != 0 {
			continue
		}
		if a.overlap(Location{Pointer: arg, Size: UnknownSize}, l, ever) {
			return true
		}
	}
	return false
}

// mayBeErrno relies on errno being an int of its own, which the C library defines.
func (a *Aliases) mayBeErrno(l Location) bool {
	const errnoSize = 4
	if l.IsExact() && l.Size > errnoSize {
		return false
	}
	if tag := l.Tag; tag != nil && (tag.Base != tag.Access || tag.Access.Name != "int" && typeDepth(tag.Access) > 1) {
		return false
	}
	return !a.AllObjects(l.Pointer, func(object *ir.Value) bool {
		return isLocal(object) || isGlobal(object) && object.Symbol().IsDefined()
	})
}

// ArgAttrs returns what the call and its callee say of the call's argument i.
func ArgAttrs(call *ir.Value, i int) ir.ParamAttrs {
	i -= call.FirstCallArg()
	if i < 0 {
		return 0
	}
	attrs := call.Call().Sig.Params[i].Attrs
	if callee := call.Callee(); callee != nil && i < len(callee.Sig.Params) {
		attrs |= callee.Sig.Params[i].Attrs &^ ir.ABIAttrs
	}
	return attrs
}

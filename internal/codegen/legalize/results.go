package legalize

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// Results that do not fit the target's registers go to memory, through a
// pointer that the caller passes before the other arguments.

func (l *legalizer) returnsInMemory(sig *ir.Signature) bool {
	return len(sig.Results) > 0 && !l.target.ReturnsInRegisters(sig.Results)
}

// isCallInMemory reports whether v calls a function that returnsInMemory.
func (l *legalizer) isCallInMemory(v *ir.Value) bool {
	return (v.Op == ir.OpCall || v.Op == ir.OpInvoke) && l.returnsInMemory(v.Call().Sig)
}

// resultLayout places results as a struct would hold them.
type resultLayout struct {
	offsets     []int64
	size, align int64
}

// maxResultAlign is that of a cache line, which no access needs more than.
const maxResultAlign = 64

func layOutResults(results []ir.Param) resultLayout {
	layout := resultLayout{align: 1}
	for _, result := range results {
		align := min(maxResultAlign, int64(ceilPowerOfTwo(int(result.Type.Size()))))
		offset := (layout.size + align - 1) &^ (align - 1)
		layout = resultLayout{append(layout.offsets, offset), offset + result.Type.Size(), max(layout.align, align)}
	}
	return layout
}

func withResultPointer(sig *ir.Signature) *ir.Signature {
	return &ir.Signature{Params: slices.Concat([]ir.Param{{Type: ir.Ptr, Attrs: ir.StructRet}}, sig.Params), Variadic: sig.Variadic}
}

func (l *legalizer) moveResultsToMemory() {
	var room *ir.Value
	own := layOutResults(l.Sig.Results)
	if l.returnsInMemory(l.Sig) {
		room = l.NewParam(0, ir.Ptr)
		for _, param := range l.Params {
			param.Aux++
		}
		l.Params, l.Sig = slices.Insert(l.Params, 0, room), withResultPointer(l.Sig)
	}
	l.walk(func(v *ir.Value) bool {
		switch {
		case l.isCallInMemory(v):
			l.receiveInMemory(v)
			return true
		case v.Op == ir.OpReturn && room != nil:
			for i, result := range v.Args() {
				l.Store(l.Offset(room, own.offsets[i]), result, 1)
			}
			v.TruncateArgs(0)
		}
		return false
	})
}

// receiveInMemory gives a call room for its results, and loads them from there.
func (l *legalizer) receiveInMemory(v *ir.Value) {
	if v.Has(ir.MustTail) {
		l.fail("a musttail call whose results do not fit registers")
		return
	}
	call := *v.Call()
	layout := layOutResults(call.Sig.Results)
	room := l.Alloca(layout.size, layout.align)
	args := slices.Insert(v.CopyArgs(), 1, room)
	call.Sig, call.Attrs = withResultPointer(call.Sig), call.Attrs&^ir.NoWrite
	results := []*ir.Value{v}
	if v.Type == ir.Tuple {
		results = projectionsOf(v)
	}
	if v.Op == ir.OpInvoke {
		v.SetCall(&call)
		setArgs(v, 0, args)
	} else {
		l.Call(ir.OpCall, &call, args...)
	}
	for _, result := range results {
		offset := int64(0)
		if result != v {
			offset = layout.offsets[result.Aux]
		}
		l.Builder = ir.Before(result)
		result.ReplaceWith(l.Load(result.Type, l.Offset(room, offset), layout.align|offset))
	}
	if v.Op == ir.OpCall {
		v.Remove()
	}
}

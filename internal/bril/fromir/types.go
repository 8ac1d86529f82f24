package fromir

import (
	"cmp"

	"github.com/whet-compiler/whet/internal/bril"
	"github.com/whet-compiler/whet/internal/ir"
)

// findPointerTypes follows the type of each pointer from where it arises.
func (f *function) findPointerTypes() {
	f.pointers = make([]bril.Type, f.NumValues())
	var work []*ir.Value
	learn := func(v *ir.Value, t bril.Type) {
		if v.Type == ir.Ptr && f.pointers[v.ID] == bril.Void && t != bril.Void && !v.IsConstant() {
			f.pointers[v.ID], work = t, append(work, v)
		}
	}
	for i, param := range f.Params {
		learn(param, pointerTo(f.Sig.Params[i].Pointee))
	}
	for v := range f.Values() {
		switch v.Op {
		case ir.OpCall:
			for i, param := range v.Call().Sig.Params {
				learn(v.Arg(1+i), pointerTo(param.Pointee))
			}
			for _, result := range v.Call().Sig.Results {
				learn(v, pointerTo(result.Pointee))
			}
		case ir.OpLoad:
			learn(v.Arg(0), pointerTo(v.Tag))
			learn(v, pointerTo(v.Tag).Element())
		case ir.OpStore:
			learn(v.Arg(0), pointerTo(v.Tag))
			learn(v.Arg(1), pointerTo(v.Tag).Element())
		case ir.OpReturn:
			for i, result := range v.Args() {
				learn(result, pointerTo(f.Sig.Results[i].Pointee))
			}
		}
	}
	for i := 0; i < len(work); i++ {
		v, t := work[i], f.pointers[work[i].ID]
		for use := range v.Uses() {
			if user := use.User(); user.Op == ir.OpPhi || user.Op == ir.OpPtrAdd {
				learn(user, t)
			}
		}
		if v.Op == ir.OpPhi || v.Op == ir.OpPtrAdd {
			for _, arg := range v.Args() {
				learn(arg, t)
			}
		}
	}
}

func pointerTo(cell *ir.AccessTag) bril.Type {
	if cell == nil {
		return bril.Void
	}
	return bril.PointerTo(bril.Type(cell.Access.Name))
}

func (f *function) typeOf(v *ir.Value) bril.Type {
	if v.Type != ir.Ptr {
		return scalarTypes[v.Type]
	}
	// A pointer without a type is never defined, and never followed.
	return cmp.Or(f.pointers[v.ID], bril.PointerTo(bril.Int))
}

var scalarTypes = map[ir.Type]bril.Type{ir.I64: bril.Int, ir.I1: bril.Bool, ir.F64: bril.Float, ir.I32: bril.Char}

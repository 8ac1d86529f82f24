package lanes

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// maxPieces bounds the accesses that replace a copy or a fill.
const maxPieces = 64

// normalize leaves branches of two ways only, one return, and loops that are canonical and closed.
func normalize(f *ir.Func) {
	var returns []*ir.Block
	for v := range f.Values() {
		switch v.Op {
		case ir.OpSwitch:
			expandSwitch(v)
		case ir.OpReturn:
			returns = append(returns, v.Block)
		case ir.OpMemcpy, ir.OpMemset:
			expandBulkAccess(v)
		case ir.OpPrefetch:
			v.Remove()
		}
	}
	if len(returns) > 1 {
		end := f.NewBlock()
		ir.AtEnd(end).Return()
		for _, b := range returns {
			b.ClearTerminator()
			ir.AtEnd(b).Jump(end)
		}
	}
	closeLoops(f)
	if outlineRetries(f) {
		closeLoops(f)
	}
}

func closeLoops(f *ir.Func) {
	loop.Canonicalize(f)
	var updater ssa.Updater
	for _, l := range analysis.Loops(f).Loops {
		loop.Close(analysis.Dominators(f), l, &updater)
	}
}

// expandSwitch tests for each target in turn.
func expandSwitch(v *ir.Value) {
	from, x := v.Block, v.Arg(0)
	f := from.Func
	type arm struct {
		edge  ir.Edge
		taken *ir.Value
	}
	var arms []arm
	b := ir.Before(v)
	for i, n := range v.Cases() {
		e, equal := from.Succs[i+1], b.Compare(ir.EQ, x, f.Const(x.Type, n))
		if at := slices.IndexFunc(arms, func(a arm) bool { return a.edge.SameDestination(e) }); at >= 0 {
			arms[at].taken = b.Binary(ir.OpOr, arms[at].taken, equal)
		} else {
			arms = append(arms, arm{e, equal})
		}
	}
	first := f.NewBlock()
	b = ir.AtEnd(first).At(v.Pos)
	for _, a := range arms {
		next := f.NewBlock()
		b.Branch(a.taken, a.edge.Block, next)
		a.edge.RepeatPhiArgs()
		b = ir.AtEnd(next).At(v.Pos)
	}
	b.Jump(from.Succ(0))
	from.Succs[0].RepeatPhiArgs()
	from.ClearTerminator()
	ir.AtEnd(from).Jump(first)
}

// expandBulkAccess turns a short copy or fill into loads and stores, which have vector forms.
func expandBulkAccess(v *ir.Value) {
	size, known := v.Arg(2).IntConst()
	piece := min(v.Align(), 8, size&-size)
	if piece == 8 && v.Align() > 8 {
		// Only vector types are aligned so, and most hold 32-bit elements.
		piece = 4
	}
	if !known || size <= 0 || size/piece > maxPieces {
		return
	}
	b, t := ir.Before(v), ir.Int(8*int(piece))
	var value *ir.Value
	if v.Op == ir.OpMemset && v.Arg(1).Op == ir.OpConst {
		value = b.Const(t, int64(v.Arg(1).Uint())*everyByte)
	} else if v.Op == ir.OpMemset {
		value = b.BinaryConst(ir.OpMul, b.Resize(ir.OpZExt, t, v.Arg(1)), everyByte)
	}
	for offset := int64(0); offset < size; offset += piece {
		if v.Op == ir.OpMemcpy {
			value = b.Load(t, b.Offset(v.Arg(1), offset), piece)
		}
		b.Store(b.Offset(v.Arg(0), offset), value, piece)
	}
	v.Remove()
}

const everyByte = 0x0101010101010101

// layOutLocals decides where each lane's copy of a variable lies, and returns
// the distances between lanes. If all accesses to an array have one size, its
// elements are interleaved, so that a[i] is contiguous when the lanes agree on i.
func layOutLocals(f *ir.Func, lanes int) map[*ir.Value]int64 {
	strides := map[*ir.Value]int64{}
	var walker analysis.PointerWalker
	for v := range f.Entry().Values() {
		if v.Op != ir.OpAlloca {
			continue
		}
		v.Aux = (max(v.Aux, 1) + v.Align() - 1) &^ (v.Align() - 1)
		strides[v] = v.Aux
		walker.Walk(v, 0)
		size := elementSize(walker.Derived)
		if size == 0 || size > v.Align() {
			continue
		}
		strides[v] = size
		for _, step := range walker.Derived[1:] {
			step.SetArg(1, ir.Before(step).BinaryConst(ir.OpMul, step.Arg(1), int64(lanes)))
		}
	}
	return strides
}

// elementSize returns the size of all accesses through some pointers, or 0 if
// there are several, or if anything else is done with the pointers.
func elementSize(pointers []*ir.Value) (size int64) {
	for _, pointer := range pointers {
		for use := range pointer.Uses() {
			user := use.User()
			if user.Op == ir.OpPtrAdd {
				continue
			}
			if user.Op != ir.OpLoad && user.Op != ir.OpStore || use.Index() != 0 {
				return 0
			}
			own := user.DataType().Size()
			if size != 0 && own != size || own&(own-1) != 0 || user.Align() < own {
				return 0
			}
			size = own
		}
	}
	return size
}

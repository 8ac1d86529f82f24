package memory

// Copy optimization.
//
// It assumes that scalar replacement has taken the slots that it can. Copies
// read from the earliest place that has their bytes, which leaves temporaries
// for dead store elimination; a temporary that is built only to be copied is
// built in place; and small copies and fills become loads and stores. This is
// copy propagation and coalescing (Aho, Lam, Sethi and Ullman, "Compilers",
// 9.1.5) for memory, over a bounded stretch of straight code.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// windowSize is the most instructions that are searched before a copy.
const windowSize = 128

// maxMoveBytes is the most that is moved through registers, where overlap costs nothing.
const maxMoveBytes = 64

type copyOptimizer struct {
	f           *ir.Func
	aliases     analysis.Aliases
	walker      analysis.PointerWalker
	callsSetjmp bool
	// window holds the instructions before a copy, last first.
	window []*ir.Value
	marks  ir.Table[ir.ValueID, bool]
}

// OptimizeCopies removes and narrows copies and fills.
func OptimizeCopies(ctx *pass.Context, f *ir.Func) (changed bool) {
	c := pass.Scratch[copyOptimizer](ctx)
	c.f, c.callsSetjmp = f, callsSetjmp(f)
	c.aliases.Reset(f)
	for v := range f.Values() {
		switch {
		case !v.IsSimple():
		case isCopy(v):
			changed = c.visitCopy(v) || changed
		case v.Op == ir.OpMemset:
			changed = narrowFill(v) || changed
		case v.Op == ir.OpCall || v.Op == ir.OpInvoke:
			changed = c.forwardByValue(v) || changed
		}
	}
	return changed
}

func (c *copyOptimizer) visitCopy(v *ir.Value) (changed bool) {
	if c.useConstant(v) || c.buildInPlace(v) {
		return true
	}
	if changed = c.forwardSource(v); v.Op == ir.OpMemset {
		narrowFill(v)
		return true
	}
	to, from := analysis.LocationOf(v).Untyped(), analysis.SourceOf(v).Untyped()
	switch overlap := c.aliases.Alias(to, from); {
	case overlap == analysis.MustAlias || to.Size == 0:
		v.Remove()
	case isWordOrLess(to.Size):
		b := ir.Before(v)
		load := b.Load(ir.Int(8*int(to.Size)), from.Pointer, v.Align())
		load.Tag = analysis.PartTag(v.Tag, 0, to.Size)
		b.Store(to.Pointer, load, v.Align()).Tag = load.Tag
		v.Remove()
	case v.Op == ir.OpMemmove && (overlap == analysis.NoAlias || c.aliases.IsConstant(from.Pointer)):
		v.Op = ir.OpMemcpy
	default:
		return changed
	}
	return true
}

func isWordOrLess(size int64) bool { return size > 0 && size <= wordSize && size&(size-1) == 0 }

func narrowFill(v *ir.Value) bool {
	size := analysis.LocationOf(v).Size
	if isWordOrLess(size) && v.Arg(1).Op == ir.OpConst {
		b := ir.Before(v)
		b.Store(v.Arg(0), repeatedByte(b.Func, ir.Int(8*int(size)), byte(v.Arg(1).Aux)), v.Align()).Tag = v.Tag
	} else if size != 0 {
		return false
	}
	v.Remove()
	return true
}

// previous returns the instruction that always runs just before v, or nil.
func previous(v *ir.Value) *ir.Value {
	if v.Prev() == nil && len(v.Block.Preds) == 1 {
		return v.Block.Pred(0).Last()
	}
	return v.Prev()
}

// lastWrite returns the fill or copy that wrote all of a location before at,
// and the location's offset in it. A copy's source is still as it was.
func (c *copyOptimizer) lastWrite(at *ir.Value, l analysis.Location) (write *ir.Value, offset int64) {
	c.window = c.window[:0]
	for write = previous(at); write != nil && !c.aliases.MayModify(write, l); write = previous(write) {
		if c.window = append(c.window, write); len(c.window) == windowSize {
			return nil, 0
		}
	}
	if write == nil || write.Op == ir.OpStore || !isPlainWrite(write) {
		return nil, 0
	}
	written := analysis.LocationOf(write)
	offset, known := c.aliases.Gap(written, l)
	if !known || !written.IsExact() || offset < 0 || offset > written.Size-l.Size {
		return nil, 0
	}
	if write.Op == ir.OpMemset {
		return write, offset
	}
	origin := analysis.SourceOf(write).Untyped()
	if write.Op == ir.OpMemmove && c.aliases.MayModify(write, origin) {
		return nil, 0
	}
	for _, v := range c.window {
		if c.aliases.MayModify(v, origin) {
			return nil, 0
		}
	}
	return write, offset
}

// forwardSource makes a copy of a copy read the original, and a copy of a fill a fill.
func (c *copyOptimizer) forwardSource(v *ir.Value) bool {
	write, offset := c.lastWrite(v, analysis.SourceOf(v))
	if write == nil {
		return false
	}
	if write.Op == ir.OpMemset {
		v.Op = ir.OpMemset
		v.SetArg(1, write.Arg(1))
		return true
	}
	origin := analysis.Location{Pointer: write.Arg(1), Size: analysis.LocationOf(write).Size}
	if c.aliases.Alias(origin, analysis.LocationOf(v)) == analysis.MayAlias && origin.Size > maxMoveBytes {
		return false
	}
	v.SetArg(1, ir.Before(v).Offset(write.Arg(1), offset))
	v.SetAlign(v.Align() | write.Align() | offset)
	v.Op, v.Tag = ir.OpMemmove, nil
	return true
}

// forwardByValue passes the original in place of a copy, since the call copies it again.
func (c *copyOptimizer) forwardByValue(call *ir.Value) (changed bool) {
	for i, param := range call.Call().Sig.Params {
		if param.Attrs&ir.ByVal == 0 {
			continue
		}
		write, offset := c.lastWrite(call, analysis.Location{Pointer: call.Arg(1 + i), Size: param.Size})
		if write != nil && isCopy(write) && !call.Has(ir.MustTail) {
			call.SetArg(1+i, ir.Before(call).Offset(write.Arg(1), offset))
			changed = true
		}
	}
	return changed
}

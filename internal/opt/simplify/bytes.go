package simplify

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// assembleBytes recognizes an or whose bytes are those of one value in reverse,
// or those of a run of memory in either order.
func (s *simplifier) assembleBytes(v *ir.Value) *ir.Value {
	if v.Type.IsVector() || width(v)%16 != 0 {
		return nil
	}
	var store [8]field
	bytes := store[:0]
	for offset := 0; offset < width(v); offset += 8 {
		part := field{v, offset, 8}.origin()
		switch {
		case part.value == nil && offset > 0:
			continue
		case part.value == nil || part.value == v || part.offset%8 != 0 || offset != 8*len(bytes):
			return nil
		}
		bytes = append(bytes, part)
	}
	if len(bytes) < 2 || !isPowerOfTwo(int64(len(bytes)), 64) {
		return nil
	}
	t := ir.Int(8 * len(bytes))
	whole, reversed := bytes[0].value, true
	for i, part := range bytes {
		reversed = reversed && part.value == whole && part.offset == 8*(len(bytes)-1-i)
	}
	if !reversed {
		if whole, reversed = s.loadTogether(v, bytes); whole == nil {
			return nil
		}
	}
	if whole = s.build(v, t, form{op: ir.OpZExt}, whole); reversed {
		whole = s.build(v, t, form{op: ir.OpByteSwap}, whole)
	}
	return s.become(v, form{op: ir.OpZExt}, whole)
}

// loadTogether returns one load of bytes that several loads, just before v, take
// from a run of memory, and whether they come in reverse order.
func (s *simplifier) loadTogether(v *ir.Value, bytes []field) (load *ir.Value, reversed bool) {
	var base *ir.Value
	var first, step int64
	for i, part := range bytes {
		if part.value.Op != ir.OpLoad || !part.value.IsSimple() || part.value.NumUses() != 1 || !isUndisturbed(part.value, v) {
			return nil, false
		}
		from, offset := analysis.SplitOffset(part.value.Arg(0))
		switch offset += int64(part.offset / 8); i {
		case 0:
			base, first = from, offset
		case 1:
			step = offset - first
		}
		if !analysis.SameObject(from, base) || offset != first+int64(i)*step {
			return nil, false
		}
	}
	if step != 1 && step != -1 {
		return nil, false
	}
	lowest := bytes[0]
	if step < 0 {
		lowest = bytes[len(bytes)-1]
	}
	address := s.binary(v, ir.OpPtrAdd, lowest.value.Arg(0), s.f.Const(ir.I64, int64(lowest.offset/8)))
	return s.adopt(ir.Before(v).Load(ir.Int(8*len(bytes)), address, 1)), step < 0
}

// isUndisturbed reports whether a load stands shortly before v, with no write in between.
func isUndisturbed(load, v *ir.Value) bool {
	const mostSteps = 64
	for step := 0; step < mostSteps && v != nil && !v.MayWrite(); step, v = step+1, v.Prev() {
		if v == load {
			return true
		}
	}
	return false
}

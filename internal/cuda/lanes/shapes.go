package lanes

// How values differ from lane to lane. The analysis is optimistic, and goes
// round until nothing changes.

import (
	"math/bits"

	"github.com/whet-compiler/whet/internal/cuda/device"
	"github.com/whet-compiler/whet/internal/ir"
)

type form uint8

const (
	unknown form = iota
	// exact says that each lane that is on holds base + stride * lane, for a scalar base.
	exact
	// guarded says the same, provided that a scalar test passes at run time. The
	// test rules out such things as a 32-bit index that wraps between two lanes.
	guarded
	varying
)

type shape struct {
	form   form
	stride int64
}

var uniform = shape{form: exact}

func (s shape) isStrided() bool { return s.form == exact || s.form == guarded }

// meet returns a shape that covers two.
func meet(x, y shape) shape {
	switch {
	case x.form == unknown:
		return y
	case y.form == unknown:
		return x
	case x.stride != y.stride:
		return shape{form: varying}
	}
	return shape{max(x.form, y.form), x.stride}
}

type shapes struct {
	*flow
	lanes int
	// locals holds the distance between the lanes' copies of each alloca.
	locals map[*ir.Value]int64
	table  []shape
}

func inferShapes(f *ir.Func, lanes int, locals map[*ir.Value]int64) *shapes {
	s := &shapes{flow: newFlow(f), lanes: lanes, locals: locals, table: make([]shape, f.NumValues())}
	for changed := true; changed && s.obstacle == nil; {
		changed = false
		for _, b := range s.nest.Order {
			for v := range b.Values() {
				if found := s.infer(v); found != s.table[v.ID] {
					s.table[v.ID], changed = found, true
				}
			}
			if end := b.Last(); end.Op == ir.OpBranch && s.of(end.Arg(0)) != uniform && !s.blocks[b.ID].diverges {
				s.diverge(b)
				changed = true
			}
		}
	}
	return s
}

func (s *shapes) of(v *ir.Value) shape {
	if v.Block == nil {
		return uniform
	}
	return s.table[v.ID]
}

// span returns how far the last lane of a strided value is from the first.
func (s *shapes) span(v *ir.Value) int64 { return s.of(v).stride * int64(s.lanes-1) }

func (s *shapes) infer(v *ir.Value) shape {
	worst := exact
	allUniform, allLevel := true, true
	for _, arg := range v.Args() {
		own := s.of(arg)
		worst, allUniform, allLevel = max(worst, own.form), allUniform && own == uniform, allLevel && own.stride == 0
	}
	switch op := device.OpOf(v); {
	case v.Op == ir.OpPhi:
		return s.inferPhi(v)
	case v.Op == ir.OpAlloca:
		return shape{exact, s.locals[v]}
	case op == device.ThreadIdx || op == device.Lane:
		return shape{exact, 1}
	case op == device.Exchange && s.of(v.Arg(1)) != uniform, op == device.Ballot && s.of(v.Arg(0)) != uniform:
		return shape{form: varying}
	case op != device.None || allUniform && isRepeatable(v):
		return uniform
	case worst == varying || !v.Op.IsPure() || v.Type.IsFloat() || v.Type.Bits() < 8 || v.Type.Bits() > 64:
		return shape{form: varying}
	case allLevel && v.CanSpeculate():
		return shape{form: guarded}
	}
	stride, own := s.strideOf(v)
	const maxStride = 1 << 40
	if stride = ir.SignExtend(stride, v.Type.Bits()); own == varying || stride > maxStride || stride < -maxStride {
		return shape{form: varying}
	}
	return shape{max(worst, own), stride}
}

// isRepeatable reports whether doing v once is as good as doing it in every lane with the same arguments.
func isRepeatable(v *ir.Value) bool {
	if v.Op.IsCall() {
		return v.CallAttrs().Has(ir.NoWrite)
	}
	return v.Op != ir.OpAtomicRMW && v.Op != ir.OpCmpXchg && v.Op != ir.OpMemmove
}

func (s *shapes) inferPhi(phi *ir.Value) shape {
	if s.blocks[phi.Block.ID].mixes {
		return shape{form: varying}
	}
	merged := s.table[phi.ID]
	for _, arg := range phi.Args() {
		if arg.Op != ir.OpUndef {
			merged = meet(merged, s.of(arg))
		}
	}
	if merged.form == unknown {
		return uniform
	}
	return merged
}

// strideOf returns the stride of an integer operation on strided arguments, and what it needs to hold.
func (s *shapes) strideOf(v *ir.Value) (int64, form) {
	x := s.of(v.Arg(0)).stride
	// A guard cannot pass if the lanes cover much of their type's range.
	span := s.span(v.Arg(0))
	fits := bits.Len64(uint64(max(span, -span))) < v.Arg(0).Type.Bits()-1
	switch v.Op {
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpIntToPtr:
		return x, exact
	case ir.OpSExt, ir.OpZExt:
		return x, formIf(fits, guarded)
	case ir.OpAdd, ir.OpPtrAdd:
		return x + s.of(v.Arg(1)).stride, exact
	case ir.OpOr:
		return x + s.of(v.Arg(1)).stride, formIf(v.Has(ir.Disjoint), exact)
	case ir.OpSub:
		return x - s.of(v.Arg(1)).stride, exact
	case ir.OpSDiv, ir.OpUDiv:
		return 0, formIf(fits && s.mayShareQuotient(v), guarded)
	case ir.OpSRem, ir.OpURem:
		return x, formIf(fits && s.mayShareQuotient(v), guarded)
	}
	if v.NumArgs() != 2 || v.Arg(1).Op != ir.OpConst {
		return 0, varying
	}
	n := v.Arg(1).Aux
	isShift := uint64(n) < uint64(min(v.Type.Bits(), 62))
	switch {
	case v.Op == ir.OpMul:
		return x * n, exact
	case v.Op == ir.OpShl && isShift:
		return x << n, exact
	case v.Op == ir.OpXor && n == -1:
		return -x, exact
	case (v.Op == ir.OpLShr || v.Op == ir.OpAShr) && isShift && fits && (x%(1<<n) == 0 || x > 0 && span < 1<<n):
		return x >> n, guarded
	case v.Op == ir.OpAnd && n&(n+1) == 0 && x > 0 && span <= n:
		return x, guarded
	}
	return 0, varying
}

// mayShareQuotient reports whether all lanes may lie between two multiples of a divisor.
func (s *shapes) mayShareQuotient(v *ir.Value) bool {
	divisor, span := v.Arg(1), s.span(v.Arg(0))
	return s.of(divisor) == uniform && span >= 0 && (divisor.Op != ir.OpConst || divisor.Aux > span)
}

func formIf(condition bool, f form) form {
	if condition {
		return f
	}
	return varying
}

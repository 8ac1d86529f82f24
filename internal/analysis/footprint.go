package analysis

import "github.com/whet-compiler/whet/internal/ir"

// Footprint is the bytes from Low up to High beyond a pointer, in each iteration
// of a loop. As no object wraps around the address space, neither does it.
type Footprint struct {
	Recurrence
	Low, High int64
}

// Footprint returns how a location of an exact size moves in a loop, if it does so evenly.
func (in *Inductions) Footprint(l Location, loop *Loop) (Footprint, bool) {
	r, ok := in.Recurrence(l.Pointer, loop)
	return Footprint{r, 0, l.Size}, ok
}

// Misses reports whether a footprint is sure to start beyond one that stands
// still, or to end short of it.
func (in *Inductions) Misses(moving, fixed Footprint, loop *Loop) bool {
	if !moving.Step.IsConst() || !fixed.Step.IsZero() {
		return false
	}
	// isClear tells whether the footprint at an address is wholly above, or below, the fixed one.
	isClear := func(address Affine, above bool) bool {
		gap := in.Sub(address, fixed.Start)
		if !gap.IsConst() || !isSmall(gap.Const) {
			return false
		}
		return above && gap.Const+moving.Low >= fixed.High || !above && gap.Const+moving.High <= fixed.Low
	}
	step := moving.Step.Const
	if isClear(moving.Start, step >= 0) || step == 0 && isClear(moving.Start, false) {
		return true
	}
	count := in.Trips(loop).Exact()
	if count == nil {
		return false
	}
	backedges, ok := in.CountForm(count)
	return ok && isClear(in.AddScaled(moving.Start, backedges, step), step < 0)
}

// Overlap returns whether the memory that two footprints span, over a whole loop, has a byte in common.
func (e Expander) Overlap(x, y Footprint, count *ExitCount) *ir.Value {
	xLow, xHigh := e.extent(x, count)
	yLow, yHigh := e.extent(y, count)
	return e.Binary(ir.OpAnd, e.Compare(ir.ULT, xLow, yHigh), e.Compare(ir.ULT, yLow, xHigh))
}

// Either returns whether one of two conditions holds. The first may be nil.
func (e Expander) Either(x, y *ir.Value) *ir.Value {
	if x == nil {
		return y
	}
	return e.Binary(ir.OpOr, x, y)
}

func (e Expander) extent(f Footprint, count *ExitCount) (low, high *ir.Value) {
	end := func(offset int64, last bool) *ir.Value {
		moving := Recurrence{e.in.Address(f.Start).Plus(offset), f.Step}
		if last {
			return e.After(moving, count, ir.I64)
		}
		return e.Expand(moving.Start, ir.I64)
	}
	if f.Step.IsConst() {
		return end(f.Low, f.Step.Const < 0), end(f.High, f.Step.Const > 0)
	}
	return e.Binary(ir.OpUMin, end(f.Low, false), end(f.Low, true)), e.Binary(ir.OpUMax, end(f.High, false), end(f.High, true))
}

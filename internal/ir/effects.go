package ir

import "slices"

// IsSimple reports whether a memory access is neither volatile nor atomic.
func (v *Value) IsSimple() bool { return v.Flags&Volatile == 0 && v.Order == NotAtomic }

// MayRead reports whether v may read memory.
func (v *Value) MayRead() bool {
	if v.Op.IsCall() {
		return v.CallAttrs()&NoRead == 0
	}
	return v.Op.has(reads) || !v.IsSimple()
}

// MayWrite reports whether v may write memory, or orders accesses as if it did.
func (v *Value) MayWrite() bool {
	if v.Op.IsCall() {
		return v.CallAttrs()&NoWrite == 0
	}
	return v.Op.has(writes) || !v.IsSimple()
}

// MayNotContinue reports whether v is a call that may throw, exit or never end.
func (v *Value) MayNotContinue() bool {
	return v.Op.IsCall() && !v.CallAttrs().Has(NoUnwind|WillReturn)
}

// MayRaise reports whether v may set a floating-point exception flag that its function can read.
// Comparisons are quiet, and do not count.
func (v *Value) MayRaise() bool {
	return v.Op.has(raises) && v.Block != nil && v.Block.Func.Attrs.Has(StrictFP)
}

// HasEffects reports whether v must stay even when nothing uses it.
func (v *Value) HasEffects() bool {
	return v.Op.has(effects|terminator) || v.MayWrite() || v.MayNotContinue() || v.MayRaise()
}

// CanSpeculate reports whether v may run where the program would not run it.
// It is false for loads, whose safety depends on their address.
func (v *Value) CanSpeculate() bool {
	if !v.Op.IsPure() || v.MayRaise() {
		return false
	}
	if !v.Op.has(traps) {
		return true
	}
	divisor, known := v.Arg(1).IntConst()
	return known && divisor != 0 && (divisor != -1 || v.Op == OpUDiv || v.Op == OpURem)
}

// SameOperation reports whether two instructions do the same to their
// arguments, apart from flags, alignment and alias tags.
func (v *Value) SameOperation(w *Value) bool {
	if v.Op != w.Op || v.Type != w.Type || v.Aux != w.Aux || v.Order != w.Order || len(v.args) != len(w.args) {
		return false
	}
	switch detail := v.detail.(type) {
	case []int32:
		return slices.Equal(detail, w.ShuffleMask())
	case []int64:
		return slices.Equal(detail, w.Cases())
	case *Call:
		return detail.equal(w.Call())
	}
	return v.detail == w.detail
}

package ssa

import "github.com/whet-compiler/whet/internal/ir"

// IsDead reports whether v is an instruction that nothing uses and that has no effect.
func IsDead(v *ir.Value) bool { return v.NumUses() == 0 && v.Block != nil && !v.HasEffects() }

// RemoveIfDead deletes v if it is dead, and then what only it used. It reports
// whether v went.
func RemoveIfDead(v *ir.Value) bool {
	if !IsDead(v) {
		return false
	}
	var store [16]*ir.Value
	for work := append(store[:0], v); len(work) > 0; {
		v, work = work[len(work)-1], work[:len(work)-1]
		if !IsDead(v) {
			continue
		}
		for i := range v.NumArgs() {
			if arg := v.Arg(i); arg.Block != nil {
				work = append(work, arg)
			}
		}
		v.Remove()
	}
	return true
}

// TrivialPhiValue returns the one value, besides itself, that a phi merges, or nil.
func TrivialPhiValue(phi *ir.Value) *ir.Value {
	var only *ir.Value
	for _, arg := range phi.Args() {
		if arg != phi && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

package isa

import (
	"slices"
	"strings"
)

// OpNamed returns the instruction with an Intel mnemonic, or NoOp.
func OpNamed(mnemonic string) Op {
	i := slices.IndexFunc(instructions[:], func(entry instruction) bool { return strings.EqualFold(entry.name, mnemonic) })
	if i < 0 {
		return NoOp
	}
	return firstInstruction + Op(i)
}

// CondNamed returns the condition that a mnemonic spells so, such as "nz".
func CondNamed(name string) (Cond, bool) {
	_, cond, found := cutCondition("j" + name)
	return cond, found
}

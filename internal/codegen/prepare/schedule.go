package prepare

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// schedule moves instructions down to their first user where that cannot
// lengthen more live ranges than it shortens. Above all, a loop counter's next
// value then follows the last use of the old one, and can take its register.
func schedule(f *ir.Func) {
	// An instruction that moves joins the group of the one that it moves before.
	group := make([]int32, f.NumValues())
	var leaders []*ir.Value
	for _, b := range f.Blocks {
		leaders = leaders[:0]
		for v := range b.Backward() {
			first := int32(len(leaders))
			if isWorthSinking(v) {
				first = firstUserGroup(v, group)
			}
			if int(first) == len(leaders) {
				leaders = append(leaders, v)
			} else {
				v.MoveBefore(leaders[first])
				leaders[first] = v
			}
			group[v.ID] = first
		}
	}
}

// firstUserGroup counts from the terminator, so the first group has the highest number.
func firstUserGroup(v *ir.Value, group []int32) (first int32) {
	for use := range v.Uses() {
		if user := use.User(); user.Block == v.Block && user.Op != ir.OpPhi {
			first = max(first, group[user.ID])
		}
	}
	return first
}

func isWorthSinking(v *ir.Value) bool {
	if !v.CanSpeculate() || v.NumUses() == 0 {
		return false
	}
	if v.Op == ir.OpICmp || v.Op == ir.OpFCmp {
		return v.OnlyUser() == v.Block.Last() && v.Arg(0).Op != ir.OpLoad && v.Arg(1).Op != ir.OpLoad
	}
	if analysis.IsIncrement(v) && v.Arg(1).Block != v.Block || stepsIntoPhi(v) {
		return true
	}
	if user := v.OnlyUser(); user == nil || user.Block != v.Block || v.Type.IsFloat() || sharesCondition(user) {
		return false
	}
	inputs := 0
	for _, arg := range v.Args() {
		switch {
		case arg.Op == ir.OpLoad || arg.Op == ir.OpPhi && arg.Block == v.Block && !isAddressPart(v):
			return false
		case !arg.IsConstant():
			inputs++
		}
	}
	return inputs <= 1
}

// sharesCondition reports whether v is a select that should stay next to others, to use the same flags.
func sharesCondition(v *ir.Value) bool { return v.Op == ir.OpSelect && v.Arg(0).NumUses() > 1 }

// stepsIntoPhi reports whether v adds a constant for a phi alone, as an interpreter advances its counter.
func stepsIntoPhi(v *ir.Value) bool {
	user := v.OnlyUser()
	return user != nil && user.Op == ir.OpPhi && (v.Op == ir.OpAdd || v.Op == ir.OpPtrAdd) && v.Arg(1).IsConstant() && v.Arg(0).Op != ir.OpLoad
}

func isAddressPart(v *ir.Value) bool { return v.Op == ir.OpPtrAdd || v.Op == ir.OpShl }

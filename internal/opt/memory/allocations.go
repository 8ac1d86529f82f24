package memory

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// The library's functions that allocate, and those that free their first argument.
var (
	allocators = []string{"malloc", "calloc", "aligned_alloc", "_Znwm", "_Znam", "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t"}
	releasers  = []string{"free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t",
		"_ZdlPvmSt11align_val_t", "_ZdaPvmSt11align_val_t"}
)

// isCallTo reports whether v calls one of the library's functions, for its standard meaning.
func isCallTo(v *ir.Value, names ...string) bool {
	callee := v.Callee()
	return callee != nil && v.NumArgs() > 1 && slices.Contains(names, callee.Name()) &&
		v.CallAttrs()&(ir.NoBuiltin|ir.Builtin) != ir.NoBuiltin && callee.IsDeclaration()
}

func isRelease(v *ir.Value) bool {
	return v.Op == ir.OpCall && isCallTo(v, releasers...) && v.NumUses() == 0
}

// allocationOf returns the library call that gives a pointer, or nil.
func allocationOf(v *ir.Value) *ir.Value {
	if v.Op == ir.OpResult {
		v = v.Arg(0)
	}
	if analysis.IsAllocation(v) && isCallTo(v, allocators...) {
		return v
	}
	return nil
}

// removeUnread deletes a slot or an allocation that is never read, with its writes.
func (e *storeRemover) removeUnread(object *ir.Value) bool {
	e.pointers, e.users = append(e.pointers[:0], object), e.users[:0]
	for i := 0; i < len(e.pointers); i++ {
		for use := range e.pointers[i].Uses() {
			switch user := use.User(); {
			case user.Op == ir.OpPtrAdd:
				e.pointers = append(e.pointers, user)
			case analysis.ClassifyUse(use) == analysis.WrittenThrough, i == 0 && (isRelease(user) || isNullTest(user)):
				e.users = append(e.users, user)
			default:
				return false
			}
		}
	}
	for _, user := range e.users {
		if user.Op == ir.OpICmp {
			user.ReplaceUses(e.f.Bool(user.Cond() == ir.NE))
		}
		user.Remove()
	}
	call := allocationOf(object)
	for _, pointer := range slices.Backward(e.pointers) {
		pointer.Remove()
	}
	if call != nil && call.Op == ir.OpInvoke {
		for use := range call.Uses() {
			use.User().ReplaceWith(e.f.Undef(use.User().Type))
		}
		call.Block.JumpToSucc(0)
		e.lostEdges = true
	}
	return true
}

func isNullTest(v *ir.Value) bool {
	return v.Op == ir.OpICmp && v.Cond().IsEquality() && v.Arg(1).IsIntConst(0)
}

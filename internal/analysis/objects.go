package analysis

import (
	"slices"

	"github.com/whet-compiler/whet/internal/ir"
)

// UnderlyingObject returns the pointer from which another is computed by offsets alone.
func UnderlyingObject(pointer *ir.Value) *ir.Value {
	for steps := 0; pointer.Op == ir.OpPtrAdd && steps < maxSteps; steps++ {
		pointer = pointer.Arg(0)
	}
	return pointer
}

// SameObject reports whether two bases are one value, or lie in one global.
func SameObject(x, y *ir.Value) bool {
	return x == y || x.Op == y.Op && isGlobal(x) && x.Symbol() == y.Symbol()
}

// findObjects follows the base through offsets, phis and selects.
func (p *address) findObjects() {
	var buffer [maxSteps]*ir.Value
	seen := append(buffer[:0], UnderlyingObject(p.base))
	for i := 0; i < len(seen); i++ {
		v := seen[i]
		if v.Op != ir.OpPhi && v.Op != ir.OpSelect && v.Op != ir.OpSplat {
			if p.numObjects == maxObjects {
				p.numObjects = 0
				return
			}
			p.objects[p.numObjects] = v
			p.numObjects++
			continue
		}
		for n, arg := range v.Args() {
			if len(seen) == maxSteps || n == maxSteps {
				p.numObjects = 0
				return
			}
			if arg = UnderlyingObject(arg); arg.Type.IsPtr() && !slices.Contains(seen, arg) {
				seen = append(seen, arg)
			}
		}
	}
}

// AllObjects reports whether the pointer's objects are known, and each passes the test.
func (a *Aliases) AllObjects(pointer *ir.Value, test func(object *ir.Value) bool) bool {
	p := a.addressOf(pointer)
	for _, object := range p.objects[:p.numObjects] {
		if !test(object) {
			return false
		}
	}
	return p.numObjects > 0
}

// IsConstant reports whether the pointer leads to memory that never changes.
func (a *Aliases) IsConstant(pointer *ir.Value) bool { return a.AllObjects(pointer, isConstantGlobal) }

// IsPrivate reports whether the pointer leads to memory that other code can
// reach only while it is passed the address.
func (a *Aliases) IsPrivate(pointer *ir.Value) bool { return a.AllObjects(pointer, a.isPrivate) }

func (a *Aliases) isPrivate(object *ir.Value) bool {
	if !a.isLocalOrRestrict(object) {
		return object.Op == ir.OpUndef
	}
	if !a.escapes.Has(object.ID) {
		a.escapes.Set(object.ID, a.walker.Walk(object, Captured)&Captured != 0)
	}
	return !a.escapes.Get(object.ID)
}

func isGlobal(object *ir.Value) bool { return object.Op == ir.OpAddr || object.Op == ir.OpThreadAddr }

func isConstantGlobal(object *ir.Value) bool {
	return object.Op == ir.OpAddr && object.Symbol().Data != nil && object.Symbol().Data.Constant
}

// isLocal reports whether the function itself allocates the object.
func isLocal(object *ir.Value) bool {
	return object.Op == ir.OpAlloca || object.Op == ir.OpDynAlloca || IsAllocation(object)
}

// IsAllocation reports whether v is the result of a call that returns fresh memory.
func IsAllocation(v *ir.Value) bool {
	if v.Op == ir.OpResult {
		v = v.Arg(0)
	}
	if v.Op != ir.OpCall && v.Op != ir.OpInvoke {
		return false
	}
	fresh := func(sig *ir.Signature) bool { return len(sig.Results) == 1 && sig.Results[0].Attrs&ir.NoAlias != 0 }
	return fresh(v.Call().Sig) || v.Callee() != nil && fresh(v.Callee().Sig)
}

// IsIdentified reports whether a pointer is a variable or an allocation, and so overlaps no other such.
func IsIdentified(object *ir.Value) bool {
	return isLocal(object) || isGlobal(object) && object.Symbol().Alias == nil
}

func (a *Aliases) isLocalOrRestrict(object *ir.Value) bool {
	return isLocal(object) || object.Op == ir.OpParam && a.f.Sig.Params[object.Aux].Attrs&(ir.NoAlias|ir.ByVal) != 0
}

func (a *Aliases) distinctObjects(p, q *address, x, y Location) bool {
	for _, first := range p.objects[:p.numObjects] {
		for _, second := range q.objects[:q.numObjects] {
			if SameObject(first, second) || !a.excludes(first, second, y) && !a.excludes(second, first, x) {
				return false
			}
		}
	}
	return p.numObjects > 0 && q.numObjects > 0
}

// excludes reports whether an access based on other, a different value, cannot lie in the object.
func (a *Aliases) excludes(object, other *ir.Value, access Location) bool {
	switch {
	case object.Op == ir.OpUndef || object.IsIntConst(0) && IsIdentified(other):
		return true
	case isGlobal(object):
		data := object.Symbol().Data
		if data == nil {
			return false
		}
		return IsIdentified(other) || data.Unescaped && a.comesFromOutside(other) ||
			data.Defined && !object.Symbol().IsInterposable() && access.IsExact() && access.Size > data.Size
	case !a.isLocalOrRestrict(object):
		return false
	case other.Op == ir.OpParam || isGlobal(other) || isLocal(other):
		return true
	case object.Op == ir.OpAlloca && access.IsExact() && access.Size > object.Aux:
		return true
	}
	switch other.Op {
	case ir.OpLoad, ir.OpCall, ir.OpResult, ir.OpIntToPtr, ir.OpException:
		return a.isPrivateAt(object, other)
	}
	return false
}

// comesFromOutside reports whether a pointer can only be an address that has
// escaped. Passes may put others in constant tables.
func (a *Aliases) comesFromOutside(v *ir.Value) bool {
	return v.Op == ir.OpParam || v.Op == ir.OpCall || v.Op == ir.OpResult ||
		v.Op == ir.OpLoad && a.AllObjects(v.Arg(0), func(object *ir.Value) bool { return !isConstantGlobal(object) })
}

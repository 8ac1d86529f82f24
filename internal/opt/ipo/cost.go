package ipo

import (
	"math"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/simplify"
)

// Costs, in instructions.
const (
	unlimited = math.MaxInt32
	// callCost is that of a call without its arguments, with the registers that it spoils.
	callCost = 5
	// directCallBonus is the worth of learning which function a pointer leads to.
	directCallBonus = 40
	// maxSwitchCost is that of a jump table.
	maxSwitchCost = 12
)

// allSuccessors says that a terminator's choice is not known.
const allSuccessors = -1

// liveBody is what is left of a callee at one call. Finding it takes time in
// proportion to the limit on its cost, not to the callee's size.
type liveBody struct {
	call           *ir.Value
	caller, callee *ir.Func
	// blocks can be reached; each comes after its dominators.
	blocks []*ir.Block
	// taken gives each of those blocks' one live successor, or allSuccessors.
	taken ir.Table[ir.BlockID, int]
	// values maps the callee's values to the caller's: at first only the
	// parameters and what they make constant, and in the end everything.
	values ir.Table[ir.ValueID, *ir.Value]
	// slotParam gives the parameter through which a value points into a caller's slot.
	slotParam ir.Table[ir.ValueID, *ir.Value]
	// savings counts, by parameter, the accesses that go if its slot is promoted; -1 if it cannot be.
	savings []int
	// hasSlots and hasConstants say that the call passes some.
	hasSlots, hasConstants bool

	cost, size    int
	frame         int64
	needsOwnFrame bool
	loadsPointers bool
	operands      []*ir.Value
	seenPreds     ir.Table[ir.BlockID, int]
}

// measure finds the live body, or returns why the call cannot be inlined within a limit.
func (l *liveBody) measure(call *ir.Value, callee *ir.Func, limit int) (refusal string) {
	l.start(call, callee)
	for i := 0; i < len(l.blocks); i++ {
		b := l.blocks[i]
		for v := b.First(); v != nil; v = v.Next() {
			if l.hasConstants && l.fold(v) {
				continue
			}
			if refusal := l.obstacle(v); refusal != "" {
				return refusal
			}
			l.size++
			l.loadsPointers = l.loadsPointers || v.Op == ir.OpLoad && v.Type == ir.Ptr
			if l.cost += l.costOf(v); l.cost > limit || l.size > 8*(limit+plainLimit) {
				return "it is too large"
			}
		}
		l.follow(b)
	}
	return ""
}

func (l *liveBody) start(call *ir.Value, callee *ir.Func) {
	l.call, l.caller, l.callee, l.blocks = call, call.Block.Func, callee, append(l.blocks[:0], callee.Entry())
	l.cost, l.size, l.frame, l.needsOwnFrame, l.loadsPointers = -callCost-call.NumArgs(), 0, 0, false, false
	l.taken.Clear()
	l.values.Clear()
	l.slotParam.Clear()
	l.taken.Set(callee.Entry().ID, allSuccessors)
	l.savings = append(l.savings[:0], make([]int, len(callee.Params))...)
	l.hasSlots, l.hasConstants = false, false
	for i, param := range callee.Params {
		arg := call.Arg(1 + i)
		base, _ := analysis.SplitOffset(arg)
		byValue := callee.Sig.Params[i].Attrs&ir.ByVal != 0
		if byValue || base.Op == ir.OpAlloca {
			l.slotParam.Set(param.ID, param)
			l.hasSlots = true
		}
		if !byValue {
			l.values.Set(param.ID, arg)
			l.hasConstants = l.hasConstants || arg.IsConstant()
		}
	}
}

// constant returns the constant that one of the callee's values is at this call, or nil.
func (l *liveBody) constant(v *ir.Value) *ir.Value {
	if known := l.values.Get(v.ID); known != nil && known.IsConstant() {
		return known
	}
	return nil
}

// fold reports whether the call's constants decide an instruction's value.
func (l *liveBody) fold(v *ir.Value) bool {
	if !v.Op.IsPure() && (v.Op != ir.OpLoad || !v.IsSimple()) || !l.gatherConstants(v) {
		return false
	}
	var folded *ir.Value
	if v.Op == ir.OpLoad {
		folded = simplify.LoadConstant(l.caller, v.Type, l.operands[0])
	} else if l.callee.Attrs&ir.StrictFP == 0 {
		folded = simplify.FoldIn(l.caller, v, l.operands...)
	}
	if folded != nil {
		l.values.Set(v.ID, folded)
	}
	return folded != nil
}

// gatherConstants puts v's arguments in l.operands, if the call makes them all constant.
func (l *liveBody) gatherConstants(v *ir.Value) bool {
	fromCall := false
	for _, arg := range v.Args() {
		if l.constant(arg) != nil {
			fromCall = true
		} else if !arg.IsConstant() {
			return false
		}
	}
	l.operands = l.operands[:0]
	for i := 0; fromCall && i < v.NumArgs(); i++ {
		l.operands = append(l.operands, l.value(v.Arg(i)))
	}
	return fromCall
}

// value returns what stands in the caller for a constant, or a value that has been mapped.
func (l *liveBody) value(v *ir.Value) *ir.Value {
	if mapped := l.values.Get(v.ID); mapped != nil {
		return mapped
	}
	return l.caller.Import(v)
}

// obstacle returns why an instruction cannot move to another function, or "".
func (l *liveBody) obstacle(v *ir.Value) string {
	switch v.Op {
	case ir.OpVaStart:
		return "it reads variable arguments"
	case ir.OpAlloca:
		l.frame += v.Aux
	case ir.OpDynAlloca, ir.OpFrameAddress, ir.OpReturnAddress:
		l.needsOwnFrame = true
	case ir.OpCall, ir.OpInvoke:
		switch {
		case v.Callee() == l.callee:
			return "it is recursive"
		case v.Has(ir.MustTail):
			return "it makes a guaranteed tail call"
		case v.CallAttrs()&ir.ReturnsTwice != 0:
			return "it calls setjmp"
		}
	}
	return ""
}

func (l *liveBody) costOf(v *ir.Value) int {
	if !l.hasSlots {
		return l.plainCost(v)
	}
	cost, free := l.slotCost(v)
	if !free {
		cost += l.plainCost(v)
	}
	return cost
}

// slotCost follows pointers into the caller's slots. Accesses through them are
// free until some use shows that the slot will stay in memory.
func (l *liveBody) slotCost(v *ir.Value) (cost int, free bool) {
	for i, arg := range v.Args() {
		param := l.slotParam.Get(arg.ID)
		if param == nil || l.savings[param.Aux] < 0 {
			continue
		}
		saved := &l.savings[param.Aux]
		switch {
		case v.Op == ir.OpPtrAdd && (v.Arg(1).IsConstant() || l.constant(v.Arg(1)) != nil):
			l.slotParam.Set(v.ID, param)
			free = true
		case v.IsSimple() && (v.Op == ir.OpLoad || v.Op == ir.OpStore && i == 0):
			*saved, free = *saved+1, true
		case v.Op != ir.OpMemcpy && v.Op != ir.OpMemset && v.Op != ir.OpICmp:
			cost, *saved = cost+*saved, -1
		}
	}
	return cost, free
}

func (l *liveBody) plainCost(v *ir.Value) int {
	switch v.Op {
	case ir.OpPhi, ir.OpJump, ir.OpReturn, ir.OpUnreachable, ir.OpAlloca, ir.OpResult, ir.OpException, ir.OpSelector,
		ir.OpTrunc, ir.OpZExt, ir.OpBitcast, ir.OpPtrToInt, ir.OpIntToPtr, ir.OpFreeze:
		return 0
	case ir.OpPtrAdd:
		if v.Arg(1).IsConstant() {
			return 0
		}
	case ir.OpShl, ir.OpMul:
		if user := v.OnlyUser(); user != nil && user.Op == ir.OpPtrAdd && v.Arg(1).IsConstant() {
			return 0
		}
	case ir.OpBranch, ir.OpSwitch:
		if l.successor(v) != allSuccessors {
			return 0
		}
		return min(2*len(v.Block.Succs)-3, maxSwitchCost)
	case ir.OpMemcpy, ir.OpMemmove, ir.OpMemset:
		if !v.Arg(2).IsConstant() {
			return callCost + v.NumArgs()
		}
		return 2
	case ir.OpCall, ir.OpInvoke:
		if l.constant(v.Arg(0)) != nil {
			return -directCallBonus
		}
		return callCost + v.NumArgs()
	}
	return 1
}

// successor returns the index of the edge that a terminator takes at this call, or allSuccessors.
func (l *liveBody) successor(end *ir.Value) int {
	if end.Op != ir.OpBranch && end.Op != ir.OpSwitch {
		return allSuccessors
	}
	switch choice := l.constant(end.Arg(0)); {
	case choice == nil || choice.Op != ir.OpConst:
		return allSuccessors
	case end.Op == ir.OpSwitch:
		return slices.Index(end.Cases(), choice.Aux) + 1
	case choice.Aux != 0:
		return 0
	}
	return 1
}

func (l *liveBody) follow(b *ir.Block) {
	l.taken.Set(b.ID, l.successor(b.Last()))
	for _, e := range l.liveSuccs(b) {
		if !l.taken.Has(e.Block.ID) {
			l.taken.Set(e.Block.ID, allSuccessors)
			l.blocks = append(l.blocks, e.Block)
		}
	}
}

func (l *liveBody) liveSuccs(b *ir.Block) []ir.Edge {
	if taken := l.taken.Get(b.ID); taken != allSuccessors {
		return b.Succs[taken : taken+1]
	}
	return b.Succs
}

// losesRestrict reports whether the callee has a loop, and a restrict parameter
// whose argument the caller could not tell from all else that the callee reaches.
func (l *liveBody) losesRestrict() bool {
	for i, param := range l.callee.Sig.Params {
		if param.Attrs&(ir.NoAlias|ir.StructRet|ir.ByVal) == ir.NoAlias && !l.standsApart(i) {
			return l.hasCycle()
		}
	}
	return false
}

func (l *liveBody) standsApart(param int) bool {
	isRestrict := func(object *ir.Value) bool {
		return object.Op == ir.OpParam && l.caller.Sig.Params[object.Aux].Attrs&ir.NoAlias != 0
	}
	object := analysis.UnderlyingObject(l.call.Arg(1 + param))
	if !isRestrict(object) && (l.loadsPointers || !analysis.IsIdentified(object)) {
		return false
	}
	for i, taken := range l.callee.Sig.Params {
		if i == param || !taken.Type.IsPtr() || taken.Attrs&(ir.StructRet|ir.ByVal) != 0 {
			continue
		}
		other := analysis.UnderlyingObject(l.call.Arg(1 + i))
		isApart := analysis.IsIdentified(other) || isRestrict(other) || other.Op == ir.OpParam && object.Op != ir.OpAddr
		if !isApart || analysis.SameObject(object, other) {
			return false
		}
	}
	return true
}

// hasCycle uses Kahn's algorithm, since a callee's cached analyses are not the caller's to fill.
func (l *liveBody) hasCycle() bool {
	l.seenPreds.Clear()
	ready := []*ir.Block{l.callee.Entry()}
	for i := 0; i < len(ready); i++ {
		for _, e := range ready[i].Succs {
			seen := l.seenPreds.Get(e.Block.ID) + 1
			if l.seenPreds.Set(e.Block.ID, seen); seen == len(e.Block.Preds) {
				ready = append(ready, e.Block)
			}
		}
	}
	return len(ready) < len(l.callee.Blocks)
}

package scalar

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/simplify"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// GVN replaces each instruction with an equal one that dominates it. On the way
// it simplifies, and uses what the branches that lead to a block have tested.
//
// It assumes nothing. It guarantees that a surviving instruction has only the
// flags of all that it stands for; branches that it decides are left for CFG. It
// is the dominator-based method of Briggs, Cooper and Simpson, "Value Numbering" (1997).
func GVN(ctx *pass.Context, f *ir.Func) bool {
	n := pass.Scratch[numberer](ctx)
	n.ctx, n.dom, n.changed = ctx, analysis.Dominators(f), false
	n.facts.reset(n.dom)
	n.slots, n.filled = n.slots[:0], 0
	n.resize(f.NumValues())
	for _, b := range n.dom.Preorder {
		n.facts.enter(b)
		for v := b.First(); v != nil; {
			v = n.visit(v)
		}
	}
	return n.changed
}

type numberer struct {
	ctx   *pass.Context
	dom   *analysis.DomTree
	facts facts
	// slots is an open hash table. Blocks come in preorder, so an entry that
	// does not dominate the current block is never needed again.
	slots   []*ir.Value
	filled  int
	oldArgs []*ir.Value
	changed bool
}

// visit numbers v, and returns the instruction to visit next.
func (n *numberer) visit(v *ir.Value) *ir.Value {
	next := v.Next()
	if ssa.RemoveIfDead(v) {
		n.changed = true
		return survivor(next)
	}
	n.oldArgs = n.oldArgs[:0]
	for _, arg := range v.Args() {
		n.oldArgs = append(n.oldArgs, arg)
	}
	firstNew := ir.ValueID(v.Block.Func.NumValues())
	result := n.improve(v)
	if result == nil {
		result = n.number(v)
	} else if result == v {
		// What the simplifier has put before v is numbered first, since v uses it.
		for made := firstMade(v, firstNew); made != v; made = made.Next() {
			if equal := n.number(made); equal != nil {
				made.ReplaceWith(equal)
			}
		}
		result = cmp.Or(n.number(v), v)
	} else if made := firstMade(v, firstNew); made != v && v.Op != ir.OpPhi {
		next = made
	}
	if result == nil {
		return next
	}
	if n.changed = true; result != v {
		v.ReplaceWith(result)
	}
	for _, arg := range n.oldArgs {
		ssa.RemoveIfDead(arg)
	}
	return survivor(next)
}

// survivor returns v or, if it has been removed, the first instruction after it that has not.
func survivor(v *ir.Value) *ir.Value {
	for v != nil && v.Block == nil {
		v = v.Next()
	}
	return v
}

// firstMade returns the first of the new instructions that stand just before v, or v.
func firstMade(v *ir.Value, firstNew ir.ValueID) *ir.Value {
	for v.Prev() != nil && v.Prev().ID >= firstNew {
		v = v.Prev()
	}
	return v
}

// improve returns nil, v if it has changed, or what should replace it.
func (n *numberer) improve(v *ir.Value) *ir.Value {
	if v.Op == ir.OpPhi {
		if only := simplify.OnlyDefinedInput(v); only != nil && only.Block != v.Block && (only.Block == nil || n.dom.Dominates(only.Block, v.Block)) {
			return only
		}
		return simplify.Value(n.ctx, v)
	}
	var result *ir.Value
	for i, arg := range v.Args() {
		if constant := n.facts.constant(arg); constant != nil {
			v.SetArg(i, constant)
			result = v
		}
	}
	if simpler := simplify.Value(n.ctx, v); simpler != nil {
		if result = simpler; result != v {
			return result
		}
	}
	return cmp.Or(n.useFacts(v), result)
}

func (n *numberer) useFacts(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp:
		if result, known := n.facts.decide(analysis.ComparisonOf(v, true)); known {
			return v.Block.Func.Bool(result)
		}
	case ir.OpSDiv, ir.OpSRem:
		if v.Type.Bits() <= 64 && simplify.Allows(n.ctx.Target, ir.OpUDiv, v.Type) &&
			n.facts.interval(v.Arg(1)).IsNonNegative() && n.facts.interval(v.Arg(0)).IsNonNegative() {
			if v.Op == ir.OpSDiv {
				v.Op = ir.OpUDiv
			} else {
				v.Op = ir.OpURem
			}
			return cmp.Or(simplify.Value(n.ctx, v), v)
		}
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		if first, known := n.facts.decide(analysis.Comparison{Op: ir.OpICmp, Cond: choosesFirst(v.Op), X: v.Arg(0), Y: v.Arg(1)}); known && first {
			return v.Arg(0)
		} else if known {
			return v.Arg(1)
		}
	}
	return nil
}

// choosesFirst returns the condition under which a minimum or maximum is its first argument.
func choosesFirst(op ir.Op) ir.Cond {
	return [...]ir.Cond{ir.SLE, ir.SGE, ir.ULE, ir.UGE}[op-ir.OpSMin]
}

// isRepeatable reports whether v gives the same result whenever its arguments are the same.
func isRepeatable(v *ir.Value) bool {
	if v.Op == ir.OpCall || v.Op == ir.OpIntrinsic {
		return v.Type != ir.Tuple && v.Type != ir.Void && v.CallAttrs().Has(ir.NoRead|ir.NoWrite) && !isPinned(v) && !v.Has(ir.MustTail)
	}
	return v.Op.IsPure() && !isPinned(v)
}

// number returns an instruction that can stand for v, or else enters v in the table.
func (n *numberer) number(v *ir.Value) *ir.Value {
	if v.Op != ir.OpPhi && !isRepeatable(v) {
		return nil
	}
	slot := n.find(v)
	if found := *slot; found != nil && found != v && n.dom.Dominates(found.Block, v.Block) {
		weaken(found, v)
		return found
	}
	if *slot == nil {
		n.filled++
	}
	if *slot = v; 2*n.filled > len(n.slots) {
		n.resize(2 * len(n.slots))
	}
	return nil
}

// find returns the slot that holds v's equal, or an empty one.
func (n *numberer) find(v *ir.Value) **ir.Value {
	for i := hash(v); ; i++ {
		slot := &n.slots[i&uint64(len(n.slots)-1)]
		if w := *slot; w == nil || sameComputation(v, w) && (v.Op != ir.OpPhi || v.Block == w.Block) {
			return slot
		}
	}
}

func (n *numberer) resize(least int) {
	old := slices.Clone(n.slots)
	size := 1 << bits.Len(uint(least))
	n.slots = slices.Grow(n.slots[:0], size)[:size]
	clear(n.slots)
	for _, v := range old {
		if v != nil && v.Block != nil {
			*n.find(v) = v
		}
	}
}

// hash does not depend on the order of two arguments, nor so on a comparison's direction.
func hash(v *ir.Value) uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	h := uint64(v.Op) | uint64(v.Type)<<8
	if v.Op == ir.OpPhi {
		h += uint64(v.Block.ID) << 32
	}
	if v.NumArgs() == 2 {
		x, y := v.Arg(0).ID, v.Arg(1).ID
		h = (h*multiplier+uint64(min(x, y)))*multiplier + uint64(max(x, y))
	} else {
		for _, arg := range v.Args() {
			h = h*multiplier + uint64(arg.ID)
		}
	}
	return h * multiplier >> 32
}

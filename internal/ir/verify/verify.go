// Package verify checks the invariants of the IR:
//
//   - The entry block has no predecessors, and reaches every block.
//   - A block is phis or an invoke's projections, then other instructions,
//     then one terminator with the successors that it needs.
//   - Both ends of each edge agree, and a phi has an argument for each.
//   - Every argument belongs to the function, lists its use, and is defined
//     where it dominates that use.
//   - Arguments and results have the types that their operation demands.
//   - Projections follow their call, and allocas are in the entry block.
package verify

import (
	"fmt"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

// Error is a broken invariant.
type Error struct {
	Block *ir.Block
	// Value is the instruction at fault, if one is.
	Value   *ir.Value
	Problem string
}

func (e *Error) Error() string {
	place := fmt.Sprintf("b%d", e.Block.ID)
	if e.Value != nil {
		place += fmt.Sprintf(", %%%d = %s", e.Value.ID, e.Value.Op)
	}
	return fmt.Sprintf("in function %s (%s): %s", e.Block.Func.Name(), place, e.Problem)
}

// Module checks every function.
func Module(m *ir.Module) error {
	for _, f := range m.Funcs() {
		if err := Func(f); err != nil {
			return err
		}
	}
	return nil
}

// Func returns an *Error for the first broken invariant.
func Func(f *ir.Func) error {
	for _, b := range f.Blocks {
		if problem := checkBlock(f, b); problem != "" {
			return &Error{Block: b, Problem: problem}
		}
	}
	c := checker{f: f, dom: analysis.Dominators(f), byID: make([]*ir.Value, f.NumValues()),
		place: make([]int32, f.NumValues()), uses: make([]int, f.NumValues())}
	if problem := c.collect(); problem != "" {
		return &Error{Block: f.Entry(), Problem: problem}
	}
	for _, check := range []func(*ir.Value) string{c.checkArgs, checkPlace, checkTypes, c.checkUses} {
		for v := range f.Values() {
			if problem := check(v); problem != "" {
				return &Error{v.Block, v, problem}
			}
		}
	}
	return nil
}

type checker struct {
	f     *ir.Func
	dom   *analysis.DomTree
	byID  []*ir.Value
	place []int32
	uses  []int
}

func checkBlock(f *ir.Func, b *ir.Block) string {
	switch {
	case b.Func != f:
		return "the block belongs to another function"
	case b.Last() == nil || !b.Last().Op.IsTerminator():
		return "the block has no terminator"
	case b == f.Entry() && len(b.Preds) > 0:
		return "the entry block has a predecessor"
	case !analysis.Dominators(f).Contains(b):
		return "the block is unreachable"
	case len(b.Succs) != successors(b.Last()):
		return "the terminator has the wrong number of successors"
	}
	for i, e := range b.Succs {
		if e.Index >= len(e.Block.Preds) || e.Block.Preds[e.Index] != (ir.Edge{Block: b, Index: i}) {
			return "a successor does not know its edge"
		}
	}
	for i, e := range b.Preds {
		if e.Index >= len(e.Block.Succs) || e.Block.Succs[e.Index] != (ir.Edge{Block: b, Index: i}) {
			return "a predecessor does not know its edge"
		}
	}
	return ""
}

func successors(terminator *ir.Value) int {
	switch terminator.Op {
	case ir.OpJump:
		return 1
	case ir.OpBranch, ir.OpInvoke:
		return 2
	case ir.OpSwitch:
		return len(terminator.Cases()) + 1
	}
	return 0
}

func (c *checker) collect() string {
	if len(c.f.Params) != len(c.f.Sig.Params) {
		return "the parameters do not match the signature"
	}
	for i, p := range c.f.Params {
		if p.Type != c.f.Sig.Params[i].Type || p.Aux != int64(i) {
			return "a parameter does not match the signature"
		}
		c.byID[p.ID] = p
	}
	for _, v := range c.f.Constants() {
		c.byID[v.ID] = v
	}
	var place int32
	for v := range c.f.Values() {
		if c.byID[v.ID] != nil {
			return "two values share an ID"
		}
		place++
		c.byID[v.ID], c.place[v.ID] = v, place
	}
	return ""
}

func (c *checker) checkArgs(v *ir.Value) string {
	if v.Op == ir.OpPhi && v.NumArgs() != len(v.Block.Preds) {
		return "the phi does not have one argument for each predecessor"
	}
	if v.Pos != 0 && int(v.Pos) >= len(c.f.Positions) {
		return "its position is not in the function's table"
	}
	for i, arg := range v.Args() {
		if int(arg.ID) >= len(c.byID) || c.byID[arg.ID] != arg {
			return fmt.Sprintf("argument %d is not in the function", i+1)
		}
		c.uses[arg.ID]++
		if arg.Type == ir.Void || (arg.Type == ir.Tuple) != v.Op.IsProjection() {
			return fmt.Sprintf("argument %d has type %s", i+1, arg.Type)
		}
		if !c.dominates(arg, v, i) {
			return fmt.Sprintf("the definition of argument %d does not dominate it", i+1)
		}
	}
	return ""
}

func (c *checker) dominates(arg, user *ir.Value, index int) bool {
	switch {
	case arg.Block == nil:
		return true
	case user.Op == ir.OpPhi:
		return c.dom.Dominates(arg.Block, user.Block.Pred(index))
	case arg.Block == user.Block:
		return c.place[arg.ID] < c.place[user.ID]
	}
	return c.dom.Dominates(arg.Block, user.Block)
}

func (c *checker) checkUses(v *ir.Value) string {
	if v.NumUses() != c.uses[v.ID] {
		return "it is used by an instruction that is not in the function"
	}
	return ""
}

func checkPlace(v *ir.Value) string {
	switch prev := v.Prev(); {
	case v.Op.IsFloating():
		return "a constant or parameter stands in a block"
	case v.Op.IsTerminator() && v.Next() != nil:
		return "a terminator is not last"
	case v.Op == ir.OpPhi && prev != nil && prev.Op != ir.OpPhi:
		return "a phi follows another kind of instruction"
	case v.Op == ir.OpAlloca && v.Block != v.Block.Func.Entry():
		return "an alloca is outside the entry block"
	case v.Op.IsProjection():
		return checkProjection(v)
	}
	return ""
}

func checkProjection(v *ir.Value) string {
	if v.NumArgs() != 1 || !v.Arg(0).Op.IsCall() {
		return "a projection needs a call"
	}
	call, prev := v.Arg(0), v.Prev()
	for prev != nil && prev.Op.IsProjection() && prev.Arg(0) == call {
		prev = prev.Prev()
	}
	if call.Op != ir.OpInvoke {
		if prev != call || v.Op != ir.OpResult {
			return "a projection does not directly follow its call"
		}
		return ""
	}
	edge := ir.Edge{Block: call.Block, Index: 1}
	if v.Op == ir.OpResult {
		edge.Index = 0
	}
	if prev != nil || len(v.Block.Preds) != 1 || v.Block.Preds[0] != edge {
		return "a projection is not first in a block that only its invoke's edge enters"
	}
	return ""
}

// Package simplify owns constant folding and the local rewrites that put
// instructions in canonical form. Most are one-line rules in the rules folder;
// docs/rules.md says how to write one.
//
// It assumes valid IR. It guarantees that each value keeps its result wherever
// that was defined, bit for bit for floats, and that no edge is added or
// removed. The rules follow Davidson and Fraser, "The Design and Application of
// a Retargetable Peephole Optimizer" (1980), applied from a worklist.
package simplify

//go:generate go run ./rulegen/cmd

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/opt/ssa"
	"github.com/whet-compiler/whet/internal/target"
)

// Limits that bound the work on one instruction, whatever the rules do.
const (
	mostSteps   = 16
	mostNesting = 6
)

type simplifier struct {
	f      *ir.Func
	target target.Target
	// created lists the instructions made since the last call to settle began.
	created []*ir.Value
	nesting int
	// lastRule numbers the rule that applied last, so that tests can tell that each does.
	lastRule int

	work []*ir.Value
	// swept has an entry for each instruction that the sweep has reached.
	swept   ir.Table[ir.ValueID, progress]
	oldArgs []*ir.Value
	changed bool
}

type progress struct {
	queued bool
	// reach is how many instructions further a change at or above this one may matter.
	reach uint8
}

// fullReach covers the deepest pattern.
const fullReach = 3

func start(ctx *pass.Context, f *ir.Func) *simplifier {
	s := pass.Scratch[simplifier](ctx)
	s.f, s.target, s.nesting = f, ctx.Target, 0
	return s
}

// Value simplifies one instruction. It returns nil if it finds nothing, v if it
// changed v in place, or else a value with which the caller must replace v. It
// may add instructions just before v or at the start of a block; it removes none.
func Value(ctx *pass.Context, v *ir.Value) *ir.Value {
	if isAtRest(v) {
		return nil
	}
	s := start(ctx, v.Block.Func)
	s.created = s.created[:0]
	result := s.settle(v)
	for _, made := range slices.Backward(s.created) {
		if made != result && ssa.IsDead(made) {
			made.Remove()
		}
	}
	return result
}

// isAtRest reports whether nothing has happened to v or its arguments since the
// pass last saw them. A call, or a load from a symbol, may gain from news of it.
func isAtRest(v *ir.Value) bool {
	if !v.Settled || v.Op == ir.OpLoad && v.Arg(0).Op == ir.OpAddr || v.Op.IsCall() {
		return false
	}
	for i := range v.NumArgs() {
		if arg := v.Arg(i); !arg.Settled && arg.Block != nil {
			return false
		}
	}
	return true
}

// Func is the pass that simplifies every instruction and deletes the dead ones.
func Func(ctx *pass.Context, f *ir.Func) bool {
	s := start(ctx, f)
	s.swept.Clear()
	s.changed, s.work = false, s.work[:0]
	budget := mostSteps * f.NumValues()
	for _, b := range analysis.ReversePostorder(f) {
		for v := range b.Values() {
			s.sweep(v)
			for ; len(s.work) > 0 && budget > 0; budget-- {
				next := s.work[len(s.work)-1]
				s.work = s.work[:len(s.work)-1]
				s.visit(next, fullReach)
			}
		}
	}
	return s.changed
}

// sweep visits v if a change is near enough to matter.
func (s *simplifier) sweep(v *ir.Value) {
	if !v.Settled {
		s.visit(v, fullReach)
		return
	}
	var reach uint8
	for i := range v.NumArgs() {
		reach = max(reach, s.swept.Get(v.Arg(i).ID).reach)
	}
	if reach > 0 || !isAtRest(v) {
		s.visit(v, max(reach, 1)-1)
	} else {
		s.swept.Set(v.ID, progress{})
	}
}

func (s *simplifier) visit(v *ir.Value, reach uint8) {
	if v.Block == nil {
		return
	}
	s.swept.Set(v.ID, progress{reach: reach})
	s.created, s.oldArgs = s.created[:0], s.oldArgs[:0]
	for _, arg := range v.Args() {
		if arg.Block != nil {
			s.oldArgs = append(s.oldArgs, arg)
		}
	}
	if ssa.IsDead(v) {
		v.Remove()
	} else if result := s.settle(v); result == nil {
		v.Settled = true
		return
	} else {
		for use := range v.Uses() {
			s.revisit(use.User())
		}
		if result != v {
			v.ReplaceWith(result)
		}
	}
	s.changed = true
	// Rules that want a single use get their chance once the dead are gone, so those go on top.
	s.revisit(v)
	for _, made := range s.created {
		s.swept.Set(made.ID, progress{})
		s.revisit(made)
	}
	for _, arg := range s.oldArgs {
		if user := arg.OnlyUser(); user != nil {
			s.revisit(user)
		}
	}
	for _, arg := range s.oldArgs {
		if arg.NumUses() == 0 {
			s.revisit(arg)
		}
	}
}

// revisit queues v, unless the sweep has yet to reach it.
func (s *simplifier) revisit(v *ir.Value) {
	if s.swept.Has(v.ID) && !s.swept.Get(v.ID).queued {
		s.swept.Set(v.ID, progress{queued: true})
		s.work = append(s.work, v)
	}
}

// settle rewrites v until nothing applies. Its result is that of Value.
func (s *simplifier) settle(v *ir.Value) (result *ir.Value) {
	for range mostSteps {
		next := s.step(v)
		if next == nil {
			break
		}
		if result = next; next != v {
			break
		}
	}
	return result
}

func (s *simplifier) step(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return s.phi(v)
	case ir.OpIsConstant:
		if v.Arg(0).IsNumber() {
			return s.f.Bool(true)
		}
		return nil
	case ir.OpLoad:
		if v.IsSimple() {
			return LoadConstant(s.f, v.Type, v.Arg(0))
		}
	case ir.OpCall:
		return s.libraryCall(v)
	case ir.OpBranch:
		if cond := v.Arg(0); cond.Op == ir.OpXor && cond.Arg(1).IsIntConst(-1) {
			v.SetArg(0, cond.Arg(0))
			v.Block.SwapSuccs()
			return v
		}
	}
	if !v.Op.IsPure() || v.NumArgs() == 0 {
		return nil
	}
	if v.Arg(0).IsConstant() {
		var store [3]*ir.Value
		if folded := Fold(v, appendArgs(store[:0], v)...); folded != nil {
			return folded
		}
	}
	if s.normalizeArgs(v) {
		return v
	}
	if s.f.Attrs.Has(ir.StrictFP) && (v.Type.IsFloat() || v.Arg(0).Type.IsFloat()) {
		return nil
	}
	if result := s.applyRules(v); result != nil {
		return result
	}
	if result := s.applyProcedures(v); result != nil {
		return result
	}
	return s.distribute(v)
}

// applyProcedures tries the rewrites that look further than a pattern can.
func (s *simplifier) applyProcedures(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpAnd, ir.OpOr:
		if v.Type.Elem() == ir.I1 {
			return s.mergeComparisons(v)
		}
		return s.useKnownBits(v)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.useKnownBits(v)
	case ir.OpTrunc:
		return s.truncation(v)
	case ir.OpICmp:
		return s.comparison(v)
	case ir.OpExtract:
		return s.extraction(v)
	case ir.OpInsert:
		return s.insertion(v)
	case ir.OpVector, ir.OpSplat:
		return s.assembly(v)
	case ir.OpShuffle:
		return s.shuffle(v)
	}
	return nil
}

func appendArgs(list []*ir.Value, v *ir.Value) []*ir.Value {
	for _, arg := range v.Args() {
		list = append(list, arg)
	}
	return list
}

// normalizeArgs puts a constant on the right, and chooses zero for an undefined integer operand.
func (s *simplifier) normalizeArgs(v *ir.Value) bool {
	if v.NumArgs() != 2 {
		return false
	}
	x, y := v.Arg(0), v.Arg(1)
	isCompare := v.Op == ir.OpICmp || v.Op == ir.OpFCmp
	switch {
	case constancy(x) > constancy(y) && (isCompare || v.Op.IsCommutative()):
		v.SwapArgs(0, 1)
		if isCompare {
			v.Aux = int64(v.Cond().Swapped())
		}
	case y.Op == ir.OpUndef && y.Type.IsInt() && v.Op != ir.OpShuffle && v.Op != ir.OpVector:
		v.SetArg(1, s.f.Zero(y.Type))
	default:
		return false
	}
	return true
}

func constancy(v *ir.Value) int {
	switch {
	case !v.IsConstant():
		return 0
	case v.Op == ir.OpAddr:
		return 1
	}
	return 2
}

package ipo

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Specialization gives a call its own copy of a callee that is too large to
// inline, if the call's constants would make that much faster: the function that
// it calls back, a divisor, a stride, a short count, or a flag that a loop tests.
//
// It assumes that local variables have been promoted, and leaves the arguments
// for OptimizeArguments to drop. Growth is bounded for each function and for the
// module. See Cooper, Hall and Kennedy, "Procedure Cloning" (1992).

// Sizes are in instructions.
const (
	minSpecialized = 30
	maxSpecialized = 600
	// The module may grow by baseGrowth, and by its size over growthDivisor.
	baseGrowth    = 2000
	growthDivisor = 50
	maxCopies     = 3
	// tightLoop is the most blocks in a loop that gains much by losing a test.
	tightLoop = 12
	// shortCount is the bound up to which a constant count lets a loop be unrolled.
	shortCount = 32
)

// gain is what a constant parameter is good for.
type gain uint8

const (
	noGain gain = iota
	gainIfShort
	sureGain
)

// generic is a function that may be copied.
type generic struct {
	size   int
	gains  []gain
	copies []specialized
}

// specialized is a copy with the constant that it has for each parameter, or nil.
type specialized struct {
	*ir.Func
	constants []*ir.Value
}

type specializer struct {
	ctx      *pass.Context
	generics map[*ir.Func]*generic
	// pending holds the functions whose calls are yet to be looked at.
	pending []*ir.Func
	budget  int
}

// Specialize copies functions for the constants that their callers pass.
func Specialize(ctx *pass.Context, m *ir.Module) (changed bool) {
	s := specializer{ctx: ctx, generics: map[*ir.Func]*generic{}, pending: m.Funcs(), budget: baseGrowth}
	for _, f := range s.pending {
		s.budget += f.NumValues() / growthDivisor
	}
	for ; len(s.pending) > 0; s.pending = s.pending[1:] {
		for v := range s.pending[0].Values() {
			if callee := v.Callee(); callee != nil && !callee.IsDeclaration() && passesConstant(v) && !isCold(v) {
				changed = s.redirect(v, callee) || changed
			}
		}
	}
	return changed
}

func isSpecializing(arg *ir.Value) bool {
	return arg.Op == ir.OpConst && arg.Type.IsInt() || arg.Op == ir.OpAddr && arg.Symbol().Func != nil
}

func passesConstant(call *ir.Value) bool {
	for i, arg := range call.Args() {
		if i > 0 && isSpecializing(arg) {
			return true
		}
	}
	return false
}

func (s *specializer) redirect(call *ir.Value, callee *ir.Func) bool {
	if s.generics[callee] == nil {
		s.generics[callee] = survey(callee)
	}
	g := s.generics[callee]
	if g.gains == nil || call.Has(ir.MustTail) || !call.Call().Sig.SameABI(callee.Sig) {
		return false
	}
	constants, wanted := make([]*ir.Value, len(g.gains)), false
	for i, gain := range g.gains {
		if arg := call.Arg(1 + i); isSpecializing(arg) && (gain == sureGain || gain == gainIfShort && uint64(arg.Aux) <= shortCount) {
			constants[i], wanted = arg, true
		}
	}
	same := func(x, y *ir.Value) bool { return x == y || x != nil && y != nil && x.SameOperation(y) }
	i := slices.IndexFunc(g.copies, func(c specialized) bool { return slices.EqualFunc(c.constants, constants, same) })
	if i < 0 {
		if !wanted || len(g.copies) == maxCopies || g.size > s.budget {
			return false
		}
		i, g.copies = len(g.copies), append(g.copies, specialized{copyFor(callee, constants), constants})
		s.pending, s.budget = append(s.pending, g.copies[i].Func), s.budget-g.size
		s.generics[g.copies[i].Func] = &generic{}
	}
	s.ctx.Remark("specialize", call.Block.Func, call.Pos, true, "%s is copied for this call's constants", callee.Name())
	call.SetArg(0, call.Block.Func.Addr(g.copies[i].Symbol, 0))
	return true
}

func copyFor(f *ir.Func, constants []*ir.Value) *ir.Func {
	copied := snapshot(f)
	copied.Positions, copied.Subprogram = slices.Clone(f.Positions), f.Subprogram
	copied.Symbol = f.Module.NewSymbol(f.Module.UnusedName(f.Name() + ".specialized"))
	copied.Symbol.Func, copied.Symbol.Linkage, copied.Symbol.DSOLocal = copied, ir.Internal, true
	for i, constant := range constants {
		if constant != nil {
			copied.Params[i].ReplaceUses(copied.Import(constant))
		}
	}
	return copied
}

// survey finds what a function's parameters are good for. It has no gains if it cannot be copied.
func survey(f *ir.Func) *generic {
	g := &generic{}
	if s := f.Symbol; f.Attrs&(ir.NoInline|ir.AlwaysInline|ir.Cold) != 0 || s.IsInterposable() || s.Section != "" ||
		s.Linkage == ir.AvailableExternally || !hasFreeSignature(f) {
		return g
	}
	var ownCalls []*ir.Value
	for v := range f.Values() {
		if g.size++; g.size > maxSpecialized || v.Op == ir.OpAsm {
			return g
		}
		if v.Callee() == f {
			ownCalls = append(ownCalls, v)
		}
	}
	if g.size < minSpecialized && len(ownCalls) == 0 {
		return g
	}
	for i, param := range f.Params {
		varies := slices.ContainsFunc(ownCalls, func(call *ir.Value) bool { return call.NumArgs() <= 1+i || call.Arg(1+i) != param })
		if g.gains = append(g.gains, noGain); !varies && f.Sig.Params[i].Attrs&ir.ByVal == 0 {
			g.gains[i] = gainOf(param, analysis.Loops(f), 2)
		}
	}
	return g
}

// gainOf returns the best that a value's users would make of a constant.
func gainOf(v *ir.Value, nest *analysis.LoopNest, depth int) (best gain) {
	for use := range v.Uses() {
		user := use.User()
		inLoop := nest.Of(user.Block) != nil
		switch op := user.Op; {
		case op == ir.OpCall || op == ir.OpInvoke:
			if use.Index() == 0 {
				return sureGain
			}
		case depth > 0 && op.IsPure() && (user.NumArgs() == 1 || user.NumArgs() == 2 && user.Arg(1).IsConstant()):
			best = max(best, gainOf(user, nest, depth-1))
		case !inLoop:
		case (op == ir.OpBranch || op == ir.OpSwitch || op == ir.OpSelect) && use.Index() == 0 && len(nest.Of(user.Block).Blocks) <= tightLoop,
			op == ir.OpMul && nest.Depth(user.Block) > 1,
			op >= ir.OpSDiv && op <= ir.OpURem && use.Index() == 1:
			return sureGain
		case op == ir.OpICmp && nest.IsHeader(user.Block):
			best = max(best, gainIfShort)
		}
	}
	return best
}

package ipo

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

const (
	maxSelfLevels = 3
	// selfBudget is the size in instructions that a function may reach.
	selfBudget = 200
)

// InlineSelf replaces a function's calls of itself by its body, a few levels deep.
//
// It assumes that tail calls have become loops. It guarantees that all the
// calls of a level are inlined or none, and leaves alone a function with stack
// slots, whose frame would multiply. See Rugina and Rinard, "Recursion Unrolling
// for Divide and Conquer Programs" (2000).
func InlineSelf(ctx *pass.Context, f *ir.Func) (changed bool) {
	var calls []*ir.Value
	size := 0
	for v := range f.Values() {
		if size++; v.Callee() == f && isCompatible(v, f) {
			calls = append(calls, v)
		}
	}
	if len(calls) == 0 || size*(1+len(calls)) > selfBudget || f.Symbol.IsInterposable() || f.Attrs&ir.NoInline != 0 {
		return false
	}
	original, n, room := snapshot(f), pass.Scratch[inliner](ctx), selfBudget-size
	n.copier.keepsNames = ctx.Target.IsInterpreted()
	for level := 0; level < maxSelfLevels && size*len(calls) <= room; level++ {
		room -= size * len(calls)
		var deeper []*ir.Value
		for _, call := range calls {
			if n.body.measure(call, original, unlimited) != "" || n.body.frame > 0 || n.body.needsOwnFrame {
				continue
			}
			for _, copied := range n.copier.inline(call, &n.body) {
				if copied.Callee() == f && isCompatible(copied, f) {
					deeper = append(deeper, copied)
				}
			}
			changed = true
		}
		calls = deeper
	}
	f.RemoveUnreachable()
	return changed
}

// snapshot returns a copy of f that no symbol leads to.
func snapshot(f *ir.Func) *ir.Func {
	copied := &ir.Func{Symbol: f.Symbol, Module: f.Module, Sig: f.Sig, Attrs: f.Attrs, Personality: f.Personality, Positions: f.Positions}
	var cloner ir.Cloner
	cloner.Start(f, copied)
	for i, param := range f.Params {
		copied.Params = append(copied.Params, copied.NewParam(i, param.Type))
		cloner.Map(param, copied.Params[i])
	}
	cloner.CloneBlocks(analysis.ReversePostorder(f))
	for v := range f.Values() {
		cloner.Block(v.Block).Name = v.Block.Name
		copied.SetValueName(cloner.Value(v), f.ValueName(v))
	}
	return copied
}

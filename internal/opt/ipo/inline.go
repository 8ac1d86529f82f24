package ipo

// Inlining.
//
// It assumes that callees are optimized before their callers, and reads only
// those that are finished. Each call is judged by the part of its callee that
// would be left once the call's constants were folded in (Ayers, Schooler and
// Gottlieb, "Aggressive inlining", PLDI 1997), and only that part is copied.
// A function's size and frame grow by bounded amounts, but for AlwaysInline.

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/pass"
)

// Limits on a callee's cost, in instructions.
const (
	coldLimit  = 6
	plainLimit = 45
	hintLimit  = 100
	// A call in a loop may cost loopBonus more, while the caller is smaller than smallCaller.
	loopBonus    = 60
	smallCaller  = 400
	onlyUseLimit = 1000
	// interpretedLimit is for a machine with no cache for code, where only the reader minds its size.
	interpretedLimit = 150
	// A caller beyond largeCaller takes only callees that are cheap or used once,
	// and one beyond hugeCaller only those that make it smaller.
	largeCaller = 3000
	hugeCaller  = 12000
	// maxNesting bounds how often a call that came with a callee is inlined in turn.
	maxNesting = 8
)

// Limits on the bytes that inlining adds to a frame.
const (
	frameLimit          = 16 << 10
	recursiveFrameLimit = 256
)

// site is a call that may be inlined.
type site struct {
	call *ir.Value
	// origin is the index of the site whose inlining brought it here, or -1.
	origin int
	// callee is set once it is inlined.
	callee    *ir.Func
	loopDepth int
	cold      bool
}

type inliner struct {
	ctx        *pass.Context
	f          *ir.Func
	onlyAlways bool
	sites      []site
	// size counts the caller's instructions, and frame the bytes added to its frame.
	size  int
	frame int64
	// body is the callee in hand.
	body   liveBody
	copier copier
}

// Inline replaces calls by their callees' bodies where that pays.
func Inline(ctx *pass.Context, f *ir.Func) bool { return pass.Scratch[inliner](ctx).run(ctx, f, false) }

// InlineAlways inlines only the callees that demand it.
func InlineAlways(ctx *pass.Context, f *ir.Func) bool {
	return pass.Scratch[inliner](ctx).run(ctx, f, true)
}

func (n *inliner) run(ctx *pass.Context, f *ir.Func, onlyAlways bool) (changed bool) {
	n.ctx, n.f, n.onlyAlways, n.frame = ctx, f, onlyAlways, 0
	n.findSites()
	n.copier.keepsNames = ctx.Target.IsInterpreted()
	n.copier.sharedSlots = n.copier.sharedSlots[:0]
	for i := 0; i < len(n.sites); i++ {
		s := n.sites[i]
		callee := s.call.Callee()
		refusal := n.judge(s, callee)
		if refusal != "" {
			if ctx.WantRemarks {
				ctx.Remark("inline", f, s.call.Pos, false, "%s is not inlined: %s", callee.Name(), refusal)
			}
			continue
		}
		if ctx.WantRemarks {
			ctx.Remark("inline", f, s.call.Pos, true, "%s is inlined", callee.Name())
		}
		n.sites[i].callee, changed = callee, true
		n.size, n.frame = n.size+n.body.size, n.frame+n.body.frame
		for _, call := range slices.Backward(n.copier.inline(s.call, &n.body)) {
			if n.isCandidate(call) {
				n.sites = append(n.sites, site{call: call, origin: i, loopDepth: s.loopDepth, cold: s.cold || isCold(call)})
			}
		}
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

// findSites lists the calls, those in deep loops first, since the caller's
// budget may run out. Within a block the last is first, so that splitting the
// block at each moves no instruction twice.
func (n *inliner) findSites() {
	n.sites, n.size = n.sites[:0], 0
	if !slices.ContainsFunc(n.f.Constants(), n.isCandidateCallee) {
		return
	}
	for _, b := range n.f.Blocks {
		for v := b.Last(); v != nil; v = v.Prev() {
			if n.size++; n.isCandidate(v) {
				n.sites = append(n.sites, site{call: v, origin: -1, cold: isCold(v)})
			}
		}
	}
	if len(n.sites) == 0 || len(n.f.Blocks) == 1 {
		return
	}
	nest := analysis.Loops(n.f)
	for i := range n.sites {
		n.sites[i].loopDepth = nest.Depth(n.sites[i].call.Block)
	}
	slices.SortStableFunc(n.sites, func(a, b site) int { return b.loopDepth - a.loopDepth })
}

func (n *inliner) isCandidateCallee(constant *ir.Value) bool {
	if constant.Op != ir.OpAddr || constant.Symbol().Func == nil {
		return false
	}
	for use := range constant.Uses() {
		if n.isCandidate(use.User()) {
			return true
		}
	}
	return false
}

func (n *inliner) isCandidate(v *ir.Value) bool {
	callee := v.Callee()
	return callee != nil && (!n.onlyAlways || v.CallAttrs()&ir.AlwaysInline != 0) && n.ctx.Finished(callee)
}

// isCold reports whether a call is on the way to an error, or marked as rare.
func isCold(call *ir.Value) bool {
	b := call.Block
	if call.Op == ir.OpInvoke {
		b = b.Succ(0)
	}
	if end := b.Last().Op; end == ir.OpUnreachable || end == ir.OpResume || call.CallAttrs()&ir.Cold != 0 {
		return true
	}
	if b = call.Block; len(b.Preds) != 1 {
		return false
	}
	edge := b.Preds[0]
	choice := edge.Block.Last()
	return choice.Op == ir.OpInvoke && edge.Index == 1 || choice.Op == ir.OpBranch && choice.Aux == ir.Likelihood(2*edge.Index-1)
}

// judge returns why a call stays, or "" with the callee's live part in n.body.
func (n *inliner) judge(s site, callee *ir.Func) string {
	attrs := s.call.CallAttrs()
	always := attrs&ir.AlwaysInline != 0 && s.call.Call().Attrs&ir.NoInline == 0
	switch {
	case attrs&ir.NoInline != 0 && !always:
		return "it is marked noinline"
	case callee.Symbol.IsInterposable() && !always:
		return "the linker may replace it"
	case !isCompatible(s.call, callee):
		return "it is called with another signature"
	case callee.Attrs&^n.f.Attrs&(ir.StrictFP|ir.NoBuiltin) != 0 && !always,
		callee.Personality != nil && n.f.Personality != nil && callee.Personality != n.f.Personality:
		return "it is compiled under other rules"
	case n.isNestedTooDeep(s, callee):
		return "it is recursive"
	}
	if always {
		return n.body.measure(s.call, callee, unlimited)
	}
	if refusal := n.body.measure(s.call, callee, n.limit(s, callee)); refusal != "" {
		return refusal
	}
	room := int64(frameLimit)
	if n.ctx.Recursive {
		room = recursiveFrameLimit
	}
	switch {
	case n.body.needsOwnFrame:
		return "it needs a frame of its own"
	case n.body.frame > 0 && n.frame+n.body.frame > room:
		return "the caller's frame would grow too large"
	case n.body.losesRestrict():
		return "its loops would lose what restrict says"
	}
	return ""
}

func (n *inliner) isNestedTooDeep(s site, callee *ir.Func) bool {
	for depth := 0; s.origin >= 0; depth++ {
		if s = n.sites[s.origin]; s.callee == callee || depth == maxNesting {
			return true
		}
	}
	return false
}

// limit returns the highest cost at which a call is worth inlining.
func (n *inliner) limit(s site, callee *ir.Func) int {
	switch {
	case n.size > hugeCaller:
		return 0
	case n.ctx.Target.IsInterpreted() && n.size < largeCaller && n.ctx.OnlyUser(callee) != n.f:
		return interpretedLimit
	case s.origin < 0 && !s.cold && callee.Symbol.IsInternal() && n.ctx.OnlyUser(callee) == n.f:
		return onlyUseLimit
	case s.cold && !passesSlot(s.call), n.size > largeCaller && s.loopDepth == 0 && !passesSlot(s.call):
		return coldLimit
	}
	limit := plainLimit
	if callee.Attrs&ir.InlineHint != 0 && !s.cold {
		limit = hintLimit
	}
	if len(callee.Blocks) == 1 {
		limit += limit / 2
	}
	if !s.cold && s.loopDepth > 0 && n.size < smallCaller {
		limit += loopBonus
	}
	return limit
}

// passesSlot reports whether a call keeps a local variable in memory. Even a
// cold one, such as a destructor's during unwinding, then slows the hot path.
func passesSlot(call *ir.Value) bool {
	for _, arg := range call.Args() {
		if analysis.UnderlyingObject(arg).Op == ir.OpAlloca {
			return true
		}
	}
	return false
}

// isCompatible reports whether a call gives a callee what it takes, and takes what it gives.
func isCompatible(call *ir.Value, callee *ir.Func) bool {
	passed, taken := call.Call().Sig, callee.Sig
	same := func(p, q ir.Param) bool { return p.Type == q.Type && (p.Attrs^q.Attrs)&ir.ByVal == 0 }
	return len(passed.Params) >= len(taken.Params) && slices.EqualFunc(passed.Params[:len(taken.Params)], taken.Params, same) &&
		slices.EqualFunc(passed.Results, taken.Results, same)
}

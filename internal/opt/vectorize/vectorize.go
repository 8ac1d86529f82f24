// Package vectorize owns the loop vectorizer: the decision whether an inner
// loop's iterations may run side by side and how many at once, and the Widener,
// which turns scalar instructions into vector ones for any such client.
//
// It follows Allen and Kennedy, "Automatic Translation of FORTRAN Programs to
// Vector Form" (1987), with the interleaved accesses of Nuzman, Rosen and Zaks
// (2006). It assumes rotated loops with wide counters, whose invariants have
// left. It guarantees the same bits: floats are regrouped only under Reassoc,
// and no store is made that the loop would not have made.
package vectorize

import (
	"slices"
	"strconv"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

// refusal says why a loop stays scalar, and what the user can do. It is empty if there is no obstacle.
type refusal string

// plan is what is known of the loop in hand.
type plan struct {
	*loop.Tools
	f     *ir.Func
	loop  *analysis.Loop
	latch *ir.Block
	count *analysis.ExitCount

	// needed lists the values that must become vectors, each after those that it needs.
	needed     []*ir.Value
	facts      ir.Table[ir.ValueID, fact]
	maskEpochs ir.Table[ir.BlockID, int]
	obstacle   refusal
	accesses   []access
	// carried lists the header's phis, but for counters. Sources and controls
	// give those on which an instruction depends, and a block's mask.
	carried    []analysis.Counter
	sources    ir.Table[ir.ValueID, phiSet]
	controls   ir.Table[ir.BlockID, phiSet]
	reductions []reduction
	choices    []choice
	knots      []knot
	// detours has the first block of each, and avoided all their blocks.
	detours []*ir.Block
	avoided ir.Table[ir.BlockID, bool]
	// roots are the sqrt calls, which may set errno.
	roots []*ir.Value
	// results are the values that the next iteration or the code after the loop takes.
	results []*ir.Value

	assumed []analysis.Assumption
	// A region is the accesses that are always the same distance apart.
	regions []analysis.Footprint
	checks  []check
	// maxLanes is the most iterations that the dependences allow at once.
	maxLanes int
	// smoothLanes is the most in one register for which no load straddles a recent store.
	smoothLanes int
	// overreads says that a load passes the end of an iteration's data, so the last must be scalar.
	overreads bool
	// mirrored says that the first lane holds the last iteration, which suits a loop that runs backward.
	mirrored bool

	// mergesStores lets the stores to one element under several conditions become one.
	mergesStores bool
	// These are the sizes in bits of the elements that the loop moves or carries.
	narrowest, widest int

	narrowing         narrowing
	body              body
	marked, invariant ir.Table[ir.ValueID, bool]
	passed            ir.Table[ir.BlockID, bool]
	model             target.Model
	estimator         cycles.Estimator
	// scalarPath is the longest chain within an iteration as it stands.
	scalarPath float32
	// timings lists, for a remark, the predictions that were weighed.
	timings string
}

// Loops is the pass that vectorizes inner loops.
func Loops(ctx *pass.Context, f *ir.Func) bool {
	if ctx.Target.VectorBits() == 0 {
		return false
	}
	tools, changed := loop.Prepare(ctx, f)
	if tools == nil {
		return false
	}
	p := pass.Scratch[plan](ctx)
	p.Tools, p.f = tools, f
	vectorized := false
	for inner := range tools.Innermost() {
		if inner.Header.Hints&ir.HintLeftover != 0 {
			continue
		}
		pos := loop.Pos(inner)
		p.loop, p.latch = inner, inner.Latch()
		changed = p.carryChampion() || changed
		shape, why := p.decide()
		if why != "" {
			ctx.Remark("vectorize", f, pos, false, "loop not vectorized: %s", why)
			continue
		}
		if ctx.WantRemarks {
			ctx.Remark("vectorize", f, pos, true, "loop vectorized: %s; %s", p.describe(shape), p.describeTimings())
		}
		p.transform(shape)
		vectorized = true
	}
	if vectorized {
		f.RemoveUnreachable()
	}
	return changed || vectorized
}

func (p *plan) decide() (shape, refusal) {
	p.mergesStores = true
	why := p.analyze()
	if why != "" && slices.ContainsFunc(p.accesses, func(a access) bool { return a.merged }) {
		p.mergesStores = false
		why = p.analyze()
	}
	if why != "" {
		return shape{}, why
	}
	p.mirrored = p.prefersMirror()
	p.narrowest, p.widest = p.laneBits()
	p.narrowing.run(p)
	return p.chooseShape()
}

func (p *plan) analyze() refusal {
	p.Focus(p.loop)
	p.accesses = p.accesses[:0]
	for _, step := range [...]func(*plan) refusal{
		(*plan).checkControl, (*plan).findDetours, (*plan).checkInstructions, (*plan).classifyAccesses, (*plan).classifyCarried,
		(*plan).checkDetours, (*plan).findNeeded, (*plan).checkDependences,
	} {
		if why := step(p); why != "" {
			return why
		}
	}
	return ""
}

func (p *plan) describe(s shape) string {
	text := strconv.Itoa(s.lanes) + " lanes"
	if s.interleave > 1 {
		text += ", interleaved " + strconv.Itoa(s.interleave) + " times"
	}
	if s.epilogue > 0 {
		text += ", then " + strconv.Itoa(s.epilogue) + " lanes for the remainder"
	}
	if len(p.knots) > 0 {
		text += ", keeping the order of what one iteration passes to the next"
	}
	if len(p.assumed) > 0 {
		text += ", unless an index wraps"
	}
	switch len(p.checks) {
	case 0:
		return text + "; no overlap checks"
	case 1:
		return text + "; 1 run-time overlap check"
	}
	return text + "; " + strconv.Itoa(len(p.checks)) + " run-time overlap checks"
}

// at names an instruction's line, if that is known.
func (p *plan) at(v *ir.Value) refusal {
	if !p.WantRemarks || v.Pos == 0 {
		return ""
	}
	return refusal(" at line " + strconv.Itoa(p.f.Where(v.Pos).Line))
}

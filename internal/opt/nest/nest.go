// Package nest owns the transformations of whole loop nests. It lifts a nest
// to a tree of counted loops whose addresses are polynomials, searches for the
// arrangement with the fewest predicted cycles, and puts that before the
// original, behind checks of what it had to assume. docs/loop-nests.md has more.
//
// It expects rotated loops with wide counters, whose invariants have left. It
// reorders only operations that do not depend on each other, so every result
// keeps its bits.
package nest

import (
	"slices"

	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/analysis/polyhedron"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/cycles"
	"github.com/whet-compiler/whet/internal/opt/loop"
	"github.com/whet-compiler/whet/internal/opt/pass"
	"github.com/whet-compiler/whet/internal/target"
)

const (
	maxHeight = 4
	// These count instructions of the IR, and statements of a tree.
	maxLiftedSize, maxTransformedSize = 500, 700
	maxOverlapChecks                  = 32
	// nestSteps bounds the search in one nest, and functionSteps that in all of a function's.
	nestSteps, functionSteps = 1 << 20, 1 << 23
)

// nest is what is known of the loop nest in hand.
type nest struct {
	*loop.Tools
	f     *ir.Func
	root  *analysis.Loop
	core  *target.Core
	stack *stack
	// abandoned says that something could not be represented, so no tree is to be trusted.
	abandoned bool

	// symbols is indexed by analysis.Unknown.
	symbols     []*variable
	early       []earlyStep
	results     []result
	comparisons map[*node]comparison

	assumptions
	arrays   []*array
	disjoint [][2]*extent

	solver  polyhedron.Solver
	meeting meeting
	steps   int

	paces  map[*node]pace
	levels []level
}

func (n *nest) isSpent() bool { return n.abandoned || n.steps+n.solver.Steps > nestSteps }

// Optimize is the pass that rearranges loop nests.
func Optimize(ctx *pass.Context, f *ir.Func) bool {
	if len(f.Blocks) == 1 || f.Attrs&(ir.StrictFP|ir.Cold) != 0 || ctx.Target.VectorBits() == 0 ||
		!slices.ContainsFunc(analysis.Loops(f).Loops, isRoot) {
		return false
	}
	tools, changed := loop.Prepare(ctx, f)
	if tools.Nest.Irreducible {
		return changed
	}
	var done *analysis.Loop
	spent, stack := 0, newStack(ctx.Recursive)
	for _, root := range tools.Nest.Loops {
		if done != nil && done.Contains(root.Header) || spent > functionSteps || !isRoot(root) {
			continue
		}
		n := &nest{
			Tools: tools, f: f, root: root, stack: stack,
			comparisons: map[*node]comparison{},
		}
		transformed, settled := n.optimize()
		if spent += n.steps + n.solver.Steps; settled {
			done = root
		}
		changed = changed || transformed
	}
	if changed {
		f.RemoveUnreachable()
	}
	return changed
}

func isRoot(l *analysis.Loop) bool { return l.Height > 0 && l.Height <= maxHeight && isCandidate(l) }

// optimize reports whether it changed the nest, and whether the nests within need no try of their own.
func (n *nest) optimize() (transformed, settled bool) {
	n.Focus(n.root)
	tree := n.lift()
	if n.survey(tree, nil); n.abandoned || n.mayTouchErrno(tree) {
		return false, false
	}
	n.separateArrays(tree)
	// Fewer things change within an inner nest, so more of its arrays may be told apart.
	obscure := slices.ContainsFunc(n.arrays, (*array).isObscure)
	if obscure && n.root.Height > 1 {
		return false, false
	}
	n.core, n.paces = n.Target.Model().Core(), map[*node]pace{}
	n.guessParameters(tree)
	tree = rewriteList(nil, tree, false, n.promoted)
	n.setLevels(tree)
	var decisions []decision
	tree = rewriteList(nil, tree, false, func(s *site) body { return body{n.fuseWithin(s, &decisions)} })
	tree = rewriteList(nil, tree, false, func(s *site) body {
		p := n.improve(s, maxCopies)
		decisions = append(decisions, p.decisions...)
		return p.list
	})
	if len(decisions) == 0 || n.abandoned {
		return false, !n.abandoned
	}
	var longEnough []form
	for i, d := range decisions {
		// A jammed loop that is too short only leaves everything over, which does no harm if others gain.
		if !d.longEnough.IsConst() && (i == 0 || d.move == canSink) {
			longEnough = keepLeast(longEnough, d.longEnough)
		}
	}
	n.install(tree, longEnough)
	n.remark(decisions)
	return true, true
}

// mayTouchErrno reports whether an access may see what a square root does.
func (n *nest) mayTouchErrno(tree body) bool {
	references := referencesIn(tree, nil)
	for x := range walk(tree...) {
		if x.kind != compute || !x.source.MayWrite() {
			continue
		}
		for _, r := range references {
			if n.Aliases.MayEverModify(x.source, analysis.LocationOf(r.source)) {
				return true
			}
		}
	}
	return false
}

func (n *nest) remark(decisions []decision) {
	for _, d := range decisions {
		n.Remark("nest", n.f, d.loop.pos, true, "loop %s: predicted %s cycles for each innermost iteration, down from %s",
			d.what, cycles.Format(float32(d.after)), cycles.Format(float32(d.before)))
		for x := range walk(d.loop.body...) {
			if x.kind == repeat && d.move == canSink {
				n.Supersede(n.f, x.pos)
			}
		}
	}
}

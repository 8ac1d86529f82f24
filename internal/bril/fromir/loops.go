package fromir

// These rewrites spare loops the copies that overlapping values of one variable would need.

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
	"github.com/whet-compiler/whet/internal/opt/ssa"
)

// recomputeCounters lets the code after a loop step a counter back, where
// keeping its old value beside the new would cost a copy in every iteration.
func recomputeCounters(f *ir.Func) {
	nest, dom := analysis.Loops(f), analysis.Dominators(f)
	for _, loop := range nest.Loops {
		latch := loop.LatchIndex()
		if latch < 0 {
			continue
		}
		for phi := range loop.Header.Phis() {
			next := phi.Arg(latch)
			inverse := ir.OpAdd
			if next.Op == ir.OpAdd {
				inverse = ir.OpSub
			}
			if next.Op != ir.OpAdd && next.Op != ir.OpSub || next.Arg(0) != phi || !loop.IsInvariant(next.Arg(1)) {
				continue
			}
			if exit := onlyExitUsing(nest, dom, loop, phi); exit != nil && dom.Dominates(next.Block, exit) {
				old := ir.Before(exit.Body()).At(next.Pos).Binary(inverse, next, next.Arg(1))
				for use := range phi.Uses() {
					if !loop.Contains(use.Block()) {
						use.Set(old)
					}
				}
			}
		}
	}
}

// onlyExitUsing returns a block just outside a loop that dominates the uses of v outside it, or nil.
func onlyExitUsing(nest *analysis.LoopNest, dom *analysis.DomTree, loop *analysis.Loop, v *ir.Value) (exit *ir.Block) {
	for use := range v.Uses() {
		switch b := use.Block(); {
		case loop.Contains(b):
		case exit == nil:
			exit = b
		default:
			exit = dom.Common(exit, b)
		}
	}
	if exit == nil || loop.Contains(exit) {
		return nil
	}
	for nest.Depth(exit) >= loop.Depth && !loop.Contains(dom.Parent(exit)) {
		exit = dom.Parent(exit)
	}
	return exit
}

// copyEarly handles "previous = x; x = f(x)" in a latch. One copy before x is
// assigned does the work of two on the back edge. It is an OpFreeze.
func copyEarly(f *ir.Func) {
	for _, loop := range analysis.Loops(f).Loops {
		latch := loop.LatchIndex()
		if latch < 0 {
			continue
		}
		last := loop.Latch()
		if last.First() == last.Last() && len(last.Preds) == 1 {
			last = last.Pred(0)
		}
		for previous := range loop.Header.Phis() {
			x := previous.Arg(latch)
			if x == previous || x.Op != ir.OpPhi || x.Block != loop.Header {
				continue
			}
			next := x.Arg(latch)
			if next.Block == last && next.Op != ir.OpPhi && diesBefore(loop, previous, next, nil) && diesBefore(loop, x, next.Next(), previous) {
				previous.SetArg(latch, ir.Before(next).Unary(ir.OpFreeze, x))
			}
		}
	}
}

// diesBefore reports whether all of v's users but one come before an instruction of the loop's last block.
func diesBefore(loop *analysis.Loop, v, limit, except *ir.Value) bool {
	for use := range v.Uses() {
		switch user := use.User(); {
		case user == except:
		case !loop.Contains(user.Block) && len(limit.Block.Succs) > 1, user.Op == ir.OpPhi && user.Block == loop.Header,
			user.Block == limit.Block && (user == limit || !ssa.Precedes(user, limit)):
			return false
		}
	}
	return true
}

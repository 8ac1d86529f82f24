package lanes

import (
	"github.com/whet-compiler/whet/internal/analysis"
	"github.com/whet-compiler/whet/internal/ir"
)

const (
	// maxLocalBytes bounds a thread's variables, which every lane has on one stack.
	maxLocalBytes = 32 << 10
	// maxCases bounds a switch, which becomes a chain of tests.
	maxCases = 256
	// maxElementBytes is the size of the widest scalar that a lane may hold.
	maxElementBytes = 16
)

// findObstacle finds what stands in the way whichever values vary.
func findObstacle(f *ir.Func) *Obstacle {
	nest := analysis.Loops(f)
	if nest.Irreducible {
		return &Obstacle{Reason: "it jumps into the middle of a loop"}
	}
	var localBytes int64
	for v := range f.Values() {
		if v.Op == ir.OpAlloca {
			localBytes += v.Aux
		}
		if reason := whyNoLanes(v); reason != "" {
			return &Obstacle{v.Pos, reason}
		}
	}
	if localBytes > maxLocalBytes {
		return &Obstacle{Reason: "a thread has more than 32 KB of local variables"}
	}
	for _, loop := range nest.Loops {
		if v := awaited(loop); v != nil {
			return &Obstacle{v.Pos, "a loop ends on what an atomic or volatile access finds, so it may wait for another lane"}
		}
	}
	return nil
}

func whyNoLanes(v *ir.Value) string {
	unfit := func(t ir.Type) bool { return t.IsVector() || t.Size() > maxElementBytes || t == ir.F80 }
	for _, arg := range v.Args() {
		if unfit(arg.Type) {
			return "it has a value of type " + arg.Type.String()
		}
	}
	switch {
	case unfit(v.Type):
		return "it has a value of type " + v.Type.String()
	case v.Type == ir.Tuple:
		return "it calls a function with several results that is not inlined"
	case v.Op == ir.OpDynAlloca:
		return "it has a local array whose size is not a constant"
	case v.Op == ir.OpSwitch && len(v.Cases()) > maxCases:
		return "it has a switch with more than 256 cases"
	}
	return ""
}

// awaited returns an access by which a loop may be waiting for another thread,
// or nil. In a gang, that thread could be a lane that is off until the loop ends.
func awaited(loop *analysis.Loop) *ir.Value {
	var work []*ir.Value
	for _, exit := range loop.Exits() {
		work = append(work, exit.Block.Last())
	}
	seen := map[*ir.Value]bool{}
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; seen[v] || loop.IsInvariant(v) || isRetried(v, loop) || takesTicket(v) {
			continue
		}
		if !v.IsSimple() {
			return v
		}
		seen[v] = true
		for _, arg := range v.Args() {
			work = append(work, arg)
		}
	}
	return nil
}

// isRetried reports whether v is a cmpxchg that a loop tests for success and
// tries again with a new expectation. It fails only when another thread succeeds.
func isRetried(v *ir.Value, loop *analysis.Loop) bool {
	if v.Op != ir.OpCmpXchg || loop.IsInvariant(v.Arg(1)) {
		return false
	}
	for use := range v.Uses() {
		if test := use.User(); test.Op == ir.OpICmp && test.Cond().IsEquality() && test.Arg(1-use.Index()) == v.Arg(1) {
			return true
		}
	}
	return false
}

// takesTicket reports whether v advances a counter, as when threads draw work from a queue.
func takesTicket(v *ir.Value) bool {
	return v.Op == ir.OpAtomicRMW && v.SubOp() == ir.OpAdd && v.Arg(1).Op == ir.OpConst && v.Arg(1).Aux > 0
}
